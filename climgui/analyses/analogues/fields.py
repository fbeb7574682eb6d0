"""The analogues of one day's map: their dates and maps, what followed, and the weather that they brought."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.analogues.field_search import MapDistance, MapSearch
from climgui.analyses.analogues.params import AnalogueParams
from climgui.cf.calendars import format_time, parse_time, year_length
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.time_axis import TimeAxis, align
from climgui.core.durations import DAY, HOUR, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.core.timestamps import time_attrs
from climgui.data.field_components import leading_components
from climgui.data.field_matrix import FEWEST_CELLS, FieldMatrix, GridCells, mask_and_fill, relative_areas
from climgui.data.inputs import Inputs
from climgui.data.merging import at_step_of
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.stats.climatology import group_sums
from climgui.stats.significance import benjamini_hochberg, t_test_p_value

FALSE_DISCOVERY_RATE = 0.1
SCORE_NAMES = {"rmse": "RMSE", "correlation": "Pattern correlation", "gradient": "Teweles-Wobus score"}
_LEAST_IN_A_PERIOD = 5
_MOST_PRODUCTS = 1e11  # of cells, in giving every day its analogues
_SAMPLE = 250  # days of the season that the day is compared with, where not all are searched
_MOST_LEADS = 40
_USUAL_LEADS = 5

Maps = Callable[[np.ndarray], np.ndarray]  # from steps to (step, cell) values in the field's units


def select_field(source: Source, selection: Selection, name: str, params: AnalogueParams) -> Selection:
    """One member of the field. Another selected variable stands for the composite variable."""
    others = [each for each in selection.var if each != name]
    if len(others) > (0 if params.composite_file else 1) or (others and params.composite_var not in (None, *others)):
        raise ClimguiError(
            f"Maps are compared in one variable, but {listed([name, *others])} are selected. Choose one, and give the "
            "weather to show as --composite-var.",
            "var",
            "composite_var",
        )
    sizes = source.size_of(selection.replace(var=(name,)))
    if sizes.get("member", 1) > 1:
        raise ClimguiError(f"{name} has {sizes['member']} members. Choose one with --member.", "member")
    space = [size for dim, size in sizes.items() if dim != "time"]
    if np.prod(space) < FEWEST_CELLS:
        raise ClimguiError(
            f"--like compares maps, which need {FEWEST_CELLS} cells, but {name} has {np.prod(space, dtype=int)} here. "
            "Choose a box of a field, or forecast the series from a day with --at.",
            "like",
            "at",
        )
    if params.similarity == "gradient" and len(space) < 2:
        raise ClimguiError(f"Gradients need a grid, but {name} is at sites. Choose another similarity.", "similarity")
    if quantity_of((source.variables | source.derived)[name].attrs, name).is_direction:
        raise ClimguiError(f"{name} is a direction, whose maps cannot be subtracted. Use the wind's components.", "var")
    if not selection.resample:
        _step_of(params.like or "", TimeAxis.from_times(source.times_of(name), source.calendar), name, "like")
    return selection.replace(var=(name, *others))


def _step_of(date: str, axis: TimeAxis, name: str, option: str) -> int:
    """The first step within a date, or else the one whose interval holds it."""
    try:
        first, last = (parse_time(date, axis.calendar, end=end) for end in (False, True))
    except ClimguiError as error:
        raise ClimguiError(f"{option}: {error}", option) from None
    starts, ends = axis.intervals()
    within = np.flatnonzero((first <= axis.times) & (axis.times <= last))
    holding = within if len(within) else np.flatnonzero((starts <= first) & (first < ends))
    if not len(holding):
        nearest = format_time(axis.times[np.abs(axis.times - first).argmin()], axis.calendar)
        raise ClimguiError(
            f"{name} has no map on {date}. Its maps run from {axis.span()}, and the nearest is on {nearest}.", option
        )
    return int(holding[0])


def compute_like(inputs: Inputs, params: AnalogueParams, progress: Progress) -> xr.Dataset:
    name = inputs.selection.var[0]
    variable = inputs.source.read(inputs.selection.replace(var=(name,)), inputs.reading_progress)[name]
    filled = mask_and_fill(variable, progress.part(0, 0.1))
    axis, cells = TimeAxis.of(variable).take(filled.days), GridCells.of(variable, filled.cells)
    day = _step_of(params.like or "", axis, name, "like")
    area = relative_areas(variable, filled.cells)
    if params.similarity == "correlation":
        field = FieldMatrix.standardised(filled.matrix, area, progress.part(0.1, 0.15))
    else:
        field = FieldMatrix.centred(filled.matrix, area)
    search = _search(field, cells, axis, params)
    if day not in search.whole:
        raise ClimguiError(
            f"{name} has no {search.length} maps in a row up to {params.like}. They run from {axis.span()}. "
            "Choose a later day or a shorter --history.",
            "like",
            "history",
        )
    found, scores = (each[0] for each in search.find(np.array([day]), search.whole, progress.part(0.15, 0.2)))
    found, scores = found[found >= 0], scores[found >= 0]
    if len(found) < 2:
        raise ClimguiError(
            f"The maps from {axis.span()} hold {len(found)} analogues within {params.season_window} of that time of "
            f"year and {params.apart} apart. Widen --season-window, or choose a longer period.",
            "season_window",
            "period",
        )
    if len(found) < params.count:
        progress.note(f"The season holds only {len(found)} separate analogues, of the {params.count} asked for.")

    def maps(steps: np.ndarray) -> np.ndarray:
        part = field.take(steps)
        return part.z * part.spread[:, None] / part.root_area + part.mean[:, None] + part.origin

    units, times = units_of(variable), time_attrs(axis.calendar)
    score_attrs = described(
        SCORE_NAMES[params.similarity], {"rmse": units, "gradient": "%"}.get(params.similarity, "1")
    )
    season = search.in_season(day)
    usual = field.weighted_means(
        np.isin(np.arange(len(axis)), season)[:, None] / len(season), progress.part(0.2, 0.25)
    )[0]
    components = leading_components(field, 2, progress.part(0.25, 0.35))
    variables = {
        "like_time": ((), axis.times[day], times | {"long_name": "The day"}),
        "analogue_time": ("member", axis.times[found], times | {"long_name": "Time of the analogue"}),
        "analogue_score": ("member", scores, score_attrs),
        "analogue_map": cells.on_grid(("member",), maps(found).astype(np.float32), described("Analogue", units)),
        "like_map": cells.on_grid((), maps(np.array([day]))[0].astype(np.float32), described("The day's map", units)),
        "season_map": cells.on_grid((), usual.astype(np.float32), described("Mean of the season window", units)),
        "in_season": (
            "time",
            np.isin(np.arange(len(axis)), season).astype(np.int8),
            described("1 in the season window"),
        ),
        "loading": (("time", "component"), components.loadings[:, :2], described("Loading on a leading component")),
        "component_variance": ("component", 100 * components.variance[:2], described("Variance held", "%")),
        **_what_followed(maps, day, found, search, params, cells, area, usual, units),
        **_every_day(search, day, score_attrs, progress.part(0.35, 0.8)),
        **_composites(inputs, params, search, day, variable, maps, cells, score_attrs, progress.part(0.8, 1)),
    }
    coords = {**cells.coords, "time": ("time", axis.times, times), "member": np.arange(1, len(found) + 1)}
    attrs = {"field": name, "history_steps": search.length, "cursor_time": int(axis.times[day])}
    return xr.Dataset(variables, coords, attrs)


def _search(field: FieldMatrix, cells: GridCells, axis: TimeAxis, params: AnalogueParams) -> MapSearch:
    columns = np.full(cells.shape, -1)
    columns.flat[cells.index] = np.arange(field.cells)
    distance, length = MapDistance.of(params.similarity, field, columns), params.history or 1
    if not distance.rows.shape[1]:
        raise ClimguiError("No two cells with data are neighbours, so there are no gradients.", "similarity")
    apart = max(parse_duration(params.apart), (length - 1) * axis.step + 1)  # sequences must not overlap
    return MapSearch(distance, axis, length, parse_duration(params.season_window), apart, params.count)


def _what_followed(
    maps: Maps,
    day: int,
    found: np.ndarray,
    search: MapSearch,
    params: AnalogueParams,
    cells: GridCells,
    area: np.ndarray,
    usual: np.ndarray,
    units: str,
) -> dict[str, Any]:
    """The analogues' mean map at each lead, and how far it and two plain forecasts were from what came."""
    axis = search.axis
    horizon = (
        axis.frequency.steps_in(params.horizon, "horizon")
        if params.horizon
        else max(_USUAL_LEADS, 2 * DAY // axis.step)
    )
    leads = np.unique(np.linspace(0, horizon, _MOST_LEADS + 1).round()).astype(int)
    means, came = np.full((2, len(leads), len(area)), np.nan)
    counts = np.zeros(len(leads), np.int32)
    for row, lead in enumerate(leads):
        own, later = (axis.at_positions(axis.positions[each] + lead) for each in (np.array([day]), found))
        # An analogue from shortly before the day is followed by the day's own future, which it must not foretell.
        later = later[(later >= 0) & ((found > day) | (later <= day))]
        counts[row] = len(later)
        if len(later):
            means[row] = maps(later).mean(axis=0)
        if own[0] >= 0:
            came[row] = maps(own)[0]
    differences = np.array([each - came for each in (means, came[0], usual)])
    if params.similarity != "rmse":  # they match no level, so none is asked of them
        differences -= (differences @ area / area.sum())[..., None]
    errors = np.sqrt(differences**2 @ area / area.sum())
    return {
        "lead": ("lead", leads, {"long_name": "time steps after the day"}),
        "lead_time": ("lead", leads * axis.step / HOUR, described("time after the day", "h")),
        "forecaster": ("forecaster", np.array(["analogues", "persistence", "climatology"])),
        "followed_map": cells.on_grid(("lead",), means.astype(np.float32), described("Mean of what followed", units)),
        "followed_count": ("lead", counts, described("Analogues with a map at this lead")),
        "observed_map": cells.on_grid(("lead",), came.astype(np.float32), described("What followed the day", units)),
        "rmse": (("forecaster", "lead"), errors, described("RMSE against what followed the day", units)),
    }


def _every_day(search: MapSearch, day: int, score_attrs: dict[str, str], progress: Progress) -> dict[str, Any]:
    """The analogues of all steps, or in a large field of some in the day's season. They tell how unusual the day is."""
    axis, queries, season = search.axis, search.whole, search.in_season(day)
    products = len(queries) * len(season) * search.distance.rows.shape[1] * search.length
    if products * (5 if search.distance.similarity == "gradient" else 1) > _MOST_PRODUCTS:
        queries = np.union1d(season[:: len(season) // _SAMPLE + 1], [day])
        progress.note(f"The field is large, so the catalogue has only {len(queries)} days of the season.")
    found, scores = search.find(queries, search.whole, progress)
    offsets = np.where(found < 0, np.nan, (axis.times[found] - axis.times[queries, None]) / DAY)
    return {
        "day": ("day", axis.times[queries], time_attrs(axis.calendar)),
        "rank": ("rank", np.arange(1, found.shape[1] + 1)),
        "catalogue_offset": (("day", "rank"), offsets, described("Time from the day to its analogue", "d")),
        "catalogue_score": (("day", "rank"), scores, score_attrs),
    }


def _weather(inputs: Inputs, params: AnalogueParams, axis: TimeAxis) -> xr.DataArray | None:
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
    return weather


def _composites(
    inputs: Inputs,
    params: AnalogueParams,
    search: MapSearch,
    day: int,
    field: xr.DataArray,
    maps: Maps,
    cells: GridCells,
    score_attrs: dict[str, str],
    progress: Progress,
) -> dict[str, Any]:
    """The mean weather of the closest analogues in an early and in a late period, each searched by itself.

    Without a composite variable it is that of the field. The difference is put to Welch's t-test, cell by cell.
    """
    axis, weather, candidates = search.axis, _weather(inputs, params, search.axis), search.whole
    values_at, has_day = maps, True
    if weather is not None:
        values, steps = weather.to_numpy().reshape(weather.sizes["time"], -1), align(axis, TimeAxis.of(weather))
        has_values = (steps >= 0) & np.isfinite(values).any(axis=1)[steps]
        candidates, has_day = candidates[has_values[candidates]], bool(has_values[day])
        if not len(candidates):
            raise ClimguiError(
                f"{weather.name} runs from {TimeAxis.of(weather).span()} and the maps from {axis.span()}, so they "
                "share no time.",
                "composite_file",
            )
        cells, values_at = GridCells.of(weather, np.arange(values.shape[1])), lambda days: values[steps[days]]
    shown = field if weather is None else weather
    split = _late_start(axis.take(candidates), params)
    periods = [candidates[axis.times[candidates] < split], candidates[axis.times[candidates] >= split]]
    found, scores = (
        np.vstack(each)
        for each in zip(*(search.find(np.array([day]), period, progress) for period in periods), strict=True)
    )
    count = int((found >= 0).sum(axis=1).min())  # equally many, or the longer period would take worse ones
    if count < min(_LEAST_IN_A_PERIOD, params.count):
        found_text = f"The early or the late period holds only {count} analogues"
        if weather is not None or params.late_from:
            raise ClimguiError(
                f"{found_text}: the days to choose from run from {axis.take(candidates).span()}. Move --late-from, or "
                "widen --season-window.",
                "late_from",
                "season_window",
            )
        progress.note(f"{found_text}, so they are not compared.")
        return {}
    found, scores = found[:, :count], scores[:, :count]
    samples = np.array([values_at(each) for each in found], float)  # (period, analogue, cell)
    area = relative_areas(shown, cells.index) if cells.dims else np.ones(1)
    own = values_at(np.array([day]))[0] if has_day else np.full(samples.shape[2], np.nan)
    years = np.rint((axis.times[found] - axis.times[day]) / year_length(axis.calendar)).astype(int)
    means, p_values = _welch(samples, years)
    area_means = _mean(samples * area, 2) / _mean(np.where(np.isnan(samples), np.nan, area), 2)
    units, times = units_of(shown), time_attrs(axis.calendar)
    significant = benjamini_hochberg(p_values, FALSE_DISCOVERY_RATE).astype(np.float32)
    cells = GridCells(
        tuple(f"other_{dim}" for dim in cells.dims),
        cells.shape,
        {key: value for key, value in cells.coords.items() if value.dims},
        cells.index,
    )
    coords = {
        f"other_{key}": (tuple(f"other_{dim}" for dim in value.dims), value.values, value.attrs)
        for key, value in cells.coords.items()
    }
    return {
        **coords,
        "period": ("period", np.array(["early", "late"])),
        "period_start": (
            "period",
            np.array([axis.times[each[0]] for each in periods]),
            times | {"long_name": "First day"},
        ),
        "period_end": (
            "period",
            np.array([axis.times[each[-1]] for each in periods]),
            times | {"long_name": "Last day"},
        ),
        "period_time": (("period", "analogue"), axis.times[found], times | {"long_name": "Time of the analogue"}),
        "period_score": (("period", "analogue"), scores, score_attrs),
        "period_value": (("period", "analogue"), area_means, described(f"{shown.name}, mean over the area", units)),
        "period_p_value": (
            (),
            _welch(area_means[..., None], years)[1][0],
            described("p-value of the change in that mean"),
        ),
        "composite": cells.on_grid(
            ("period",),
            means,
            described(str(shown.name), units) | {"is_difference": int(quantity_of(shown).is_difference)},
        ),
        "composite_observed": cells.on_grid((), own.astype(float), described(f"{shown.name} on the day", units)),
        "composite_significant": cells.on_grid((), significant, described("1 where the periods differ significantly")),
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
