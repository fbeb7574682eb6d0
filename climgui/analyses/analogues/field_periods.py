"""The weather that the analogues of a map brought, in an early and in a late period."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.analogues.field_search import MapSearch
from climgui.analyses.analogues.params import AnalogueParams
from climgui.cf.calendars import parse_time, year_length
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.time_axis import TimeAxis, align
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.core.timestamps import time_attrs
from climgui.data.field_matrix import GridCells, relative_areas
from climgui.data.inputs import Inputs
from climgui.data.placing import at_step_of
from climgui.stats.climatology import group_sums
from climgui.stats.significance import benjamini_hochberg, t_test_p_value

_FALSE_DISCOVERY_RATE = 0.1
_LEAST_IN_A_PERIOD = 5

Maps = Callable[[np.ndarray], np.ndarray]  # from the field's steps to (step, cell) values in their own units


class WeatherMaps(NamedTuple):
    """What is averaged over the analogues."""

    variable: xr.DataArray
    cells: GridCells
    at: Maps
    present: np.ndarray | None = None  # (step,) whether it has values then; `None` for the field itself


def read_weather(inputs: Inputs, params: AnalogueParams, axis: TimeAxis) -> WeatherMaps | None:
    """The composite variable, at the field's step."""
    if params.composite_file:
        given = inputs.roles["composite_file"][0]
        source, selection = given.source, given.selection
    elif params.composite_var or inputs.selection.var[1:]:
        source, selection = inputs.source, inputs.selection.replace(var=inputs.selection.var[1:])
    else:
        return None
    names = (params.composite_var,) if params.composite_var else source.variables_of(selection)
    if len(names) > 1:
        raise ClimguiError(f"{source.name} holds {listed(names)}. Choose one with --composite-var.", "composite_var")
    try:
        selection = at_step_of(source, selection.replace(var=names), axis.frequency)
        weather = source.read(selection, inputs.reading_progress)[names[0]]
    except ClimguiError as error:
        raise ClimguiError(f"{source.name}: {error}", *error.options, "composite_var") from None
    if "member" in weather.dims or quantity_of(weather).is_direction or quantity_of(weather).is_label:
        raise ClimguiError(
            f"{weather.name} has members, or is a direction or a label, so it has no plain mean. Choose one member of "
            "another variable.",
            "composite_var",
        )
    values, steps = weather.to_numpy().reshape(weather.sizes["time"], -1), align(axis, TimeAxis.of(weather))
    present = (steps >= 0) & np.isfinite(values).any(axis=1)[steps]
    if not present.any():
        raise ClimguiError(
            f"{weather.name} runs from {TimeAxis.of(weather).span()} and the maps from {axis.span()}, so they share "
            "no time.",
            "composite_file",
        )
    return WeatherMaps(
        weather, GridCells.of(weather, np.arange(values.shape[1])), lambda days: values[steps[days]], present
    )


def compare_periods(
    weather: WeatherMaps,
    search: MapSearch,
    day: int,
    params: AnalogueParams,
    score_attrs: dict[str, str],
    progress: Progress,
) -> dict[str, Any]:
    """The mean weather of equally many analogues from each period, and Welch's test of the difference."""
    axis, present = search.axis, weather.present
    candidates = search.whole if present is None else search.whole[present[search.whole]]
    is_late = axis.times[candidates] >= _late_start(axis.take(candidates), params)
    periods = [candidates[~is_late], candidates[is_late]]
    searched = [search.find(np.array([day]), period, progress) for period in periods]
    found, scores = map(np.vstack, zip(*searched, strict=True))
    count = int((found >= 0).sum(axis=1).min())
    if count < min(_LEAST_IN_A_PERIOD, params.count):
        too_few = f"The early or the late period holds only {count} analogues"
        if present is not None or params.late_from:
            raise ClimguiError(
                f"{too_few}: the days to choose from run from {axis.take(candidates).span()}. Move --late-from, or "
                "widen --season-window.",
                "late_from",
                "season_window",
            )
        progress.note(f"{too_few}, so they are not compared.")
        return {}
    found, times = found[:, :count], time_attrs(axis.calendar)
    first, last = np.transpose([axis.times[period[[0, -1]]] for period in periods])
    years = np.rint((axis.times[found] - axis.times[day]) / year_length(axis.calendar)).astype(int)
    return {
        "period": ("period", np.array(["early", "late"])),
        "period_start": ("period", first, times | {"long_name": "First day"}),
        "period_end": ("period", last, times | {"long_name": "Last day"}),
        "period_time": (("period", "analogue"), axis.times[found], times | {"long_name": "Time of the analogue"}),
        "period_score": (("period", "analogue"), scores[:, :count], score_attrs),
        **_composites(weather, found, years, day),
    }


def _composites(weather: WeatherMaps, found: np.ndarray, years: np.ndarray, day: int) -> dict[str, Any]:
    """Over the (period, analogue) steps `found`. The weather's own places are under names that start with other_."""
    variable, cells, name, units = (
        weather.variable,
        weather.cells,
        str(weather.variable.name),
        units_of(weather.variable),
    )
    samples = np.array([weather.at(each) for each in found], float)  # (period, analogue, cell)
    has_day = weather.present is None or weather.present[day]
    own = weather.at(np.array([day]))[0].astype(float) if has_day else np.full(samples.shape[2], np.nan)
    area = relative_areas(variable, cells.index) if cells.dims else np.ones(1)
    area_means = _mean(samples * area, 2) / _mean(np.where(np.isnan(samples), np.nan, area), 2)
    means, p_values = _welch(samples, years)
    significant = benjamini_hochberg(p_values, _FALSE_DISCOVERY_RATE).astype(np.float32)
    other = replace(cells, dims=tuple(f"other_{dim}" for dim in cells.dims))
    return {
        **{
            f"other_{key}": (tuple(f"other_{dim}" for dim in value.dims), value.values, value.attrs)
            for key, value in cells.coords.items()
            if value.dims
        },
        "period_value": (("period", "analogue"), area_means, described(f"{name}, mean over the area", units)),
        "period_p_value": (
            (),
            _welch(area_means[..., None], years)[1][0],
            described("p-value of the change in that mean"),
        ),
        "composite": other.on_grid(
            ("period",), means, described(name, units) | {"quantity": quantity_of(variable).key}
        ),
        "composite_observed": other.on_grid((), own, described(f"{name} on the day", units)),
        "composite_significant": other.on_grid((), significant, described("1 where the periods differ significantly")),
    }


def _late_start(axis: TimeAxis, params: AnalogueParams) -> int:
    """By default the whole number of years nearest to half way, so that both periods have every season alike."""
    if params.late_from:
        try:
            return parse_time(params.late_from, axis.calendar)
        except ClimguiError as error:
            raise ClimguiError(f"late_from: {error}", "late_from") from None
    year, half = year_length(axis.calendar), np.ptp(axis.times) / 2
    return int(axis.times[0] + (round(half / year) * year or half) - min(axis.step, DAY) / 2 - DAY / 4)


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    """Of those that are there; NaN where none is."""
    counts = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts > 0, counts, np.nan)


def _welch(samples: np.ndarray, years: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (period, cell) means of (period, analogue, cell) `samples`, and the (cell,) p-values of their difference.

    The analogues of one winter share its warmth, so the errors are clustered by their (period, analogue) `years`.
    """
    means, errors, freedoms = _mean(samples, 1), [], []
    for values, mean, year in zip(samples, means, years, strict=True):
        group = np.unique(year, return_inverse=True)[1]
        sums, counts = group_sums(group, values - mean, group.max() + 1)
        shares = counts / np.maximum(counts.sum(axis=0), 1)
        rest = np.where(shares < 1, 1 - shares, np.nan)
        errors.append((sums**2 / rest).sum(axis=0) / np.maximum(counts.sum(axis=0), 1) ** 2)
        freedoms.append(np.maximum(1 / np.maximum((shares**2).sum(axis=0), 1e-9) - 1, 1))
    total = np.where(errors[0] + errors[1] > 0, errors[0] + errors[1], np.nan)
    freedom = total**2 / (errors[0] ** 2 / freedoms[0] + errors[1] ** 2 / freedoms[1])
    return means, t_test_p_value((means[1] - means[0]) / np.sqrt(total), freedom)
