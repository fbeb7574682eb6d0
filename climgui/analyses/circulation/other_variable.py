"""Composites of another variable, on its own grid, over the days of each type."""

from contextlib import ExitStack, closing
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.params import CirculationParams
from climgui.analyses.inputs import Inputs
from climgui.cf.calendars import format_time, to_dates
from climgui.cf.grids import space_dims
from climgui.cf.time_axis import step_of
from climgui.core.durations import DAY, format_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.stats.significance import benjamini_hochberg, block_starts, composite_test

_MONTH = 28 * DAY
_FEWEST_DAYS = 30


def read_other(inputs: Inputs, params: CirculationParams, progress: Progress) -> xr.DataArray | None:
    """Its anomalies on the dates that it shares with the field, with `time` as the field counts it."""
    if not (params.composite_file or params.composite_var):
        return None
    times, calendar = inputs.data["time"].to_numpy(), calendar_of(inputs.data)
    with ExitStack() as stack:
        source = inputs.source
        if params.composite_file:
            source = stack.enter_context(closing(Source.from_files([params.composite_file], progress=progress)))
        name, step = _variable(source, params), step_of(times)
        own_times, info = source.times_of(name), (source.variables | source.derived)[name]
        if step_of(own_times) > 1.1 * step:
            raise ClimguiError(
                f"{name} has a step of {format_duration(step_of(own_times))}, longer than the types' "
                f"{format_duration(step)}. Give data with the same step or a shorter one."
            )
        shared = own_times[np.isin(_stamps(own_times, source.calendar, step), _stamps(times, calendar, step))]
        if len(shared) < _FEWEST_DAYS:
            raise ClimguiError(
                f"{name} runs from {format_time(own_times[0], source.calendar)} to "
                f"{format_time(own_times[-1], source.calendar)} and shares {len(shared)} dates with the types. "
                f"Give a file that shares at least {_FEWEST_DAYS}."
            )
        longer = "year" if step > 300 * DAY else "month" if step >= _MONTH else format_duration(step)
        selection = Selection(
            var=(name,),
            period="/".join(format_time(time, source.calendar)[:10] for time in shared[[0, -1]]),
            box=None if params.composite_file else inputs.selection.box,
            level=inputs.selection.level if len(info.levels) > 1 else None,
            member=source.members[:1] if params.composite_file else inputs.selection.member,
            resample=longer if step_of(own_times) < 0.9 * step else None,
            anomaly=True,
            anomaly_smoothing="31d" if step < _MONTH else None,
        )
        reading = progress.part(0, 1)
        reading.notes = []
        other = source.read(selection, reading)[name]
        if params.composite_file and len(source.members) > 1:
            progress.note(f"{name} has {len(source.members)} members, and the first is averaged.")
    for note in reading.notes:  # named, so that none is taken to be about the classified field
        progress.note(note if note.startswith(name) else f"{name}: {note}")
    stamps = _stamps(times, calendar, step), _stamps(other["time"].to_numpy(), calendar_of(other), step)
    _, ours, theirs = np.intersect1d(*stamps, return_indices=True)
    progress.note(f"{name} is averaged as anomalies from its seasonal cycle, on {len(ours):,} of {len(times):,} dates.")
    return other.isel(time=theirs).assign_coords(time=times[ours])


def _variable(source: Source, params: CirculationParams) -> str:
    if not params.composite_var and len(source.default_variables) > 1:
        raise ClimguiError(
            f"The composite file holds {', '.join(source.default_variables)}. Name one as composite_var."
        )
    name = source.variables_of(Selection(var=(params.composite_var,) if params.composite_var else ()))[0]
    if (source.variables | source.derived)[name].attrs.get("quantity") in ("direction", "label"):
        raise ClimguiError(f"{name} holds directions or labels, which have no anomalies. Choose another variable.")
    return name


def _stamps(times: np.ndarray, calendar: str, step: int) -> np.ndarray:
    """Numbers that are equal for one date in any calendar. Daily means are stamped at noon as often as at midnight."""
    dates = to_dates(times, calendar)
    months = dates.year * 12 + dates.month * (step <= 300 * DAY)
    return months if step >= _MONTH else (months * 31 + dates.day) * DAY + dates.second * (step < DAY)


def other_composites(
    other: xr.DataArray, times: np.ndarray, weights: np.ndarray, rate: float, progress: Progress
) -> dict[str, Any]:
    """Result variables. `weights` is (classifier, time, type), and each classifier's tests are one family."""
    _, ours, theirs = np.intersect1d(times, other["time"].to_numpy(), return_indices=True)
    if not len(ours):
        raise ClimguiError(f"{other.name} has no values on the days that have types. Choose another file.")
    columns, starts = np.hstack(list(weights[:, ours])), block_starts(times[ours])
    anomalies = other.to_numpy().reshape(len(other), -1)
    width = max(4_000_000 // (len(starts) * columns.shape[1]), 1)
    parts = progress.map(
        lambda first: composite_test(columns, anomalies[theirs, first : first + width], starts),
        range(0, anomalies.shape[1], width),
    )
    mean, p = (np.hstack(part).reshape(len(weights), -1, *other.shape[1:]) for part in zip(*parts, strict=True))
    dims = ("classifier", "type", *(f"other_{dim}" for dim in space_dims(other)))
    variables: dict[str, Any] = {
        "other_composite": (dims, mean, {"units": other.attrs.get("units", ""), "long_name": str(other.name)}),
        "other_p_value": (dims, p, {"units": "1"}),
        "other_significant": (dims, np.array([benjamini_hochberg(family, rate) for family in p], np.int8)),
    }
    for name in (name for name in ("lat", "lon", "site") if name in other.coords):
        axis = other[name]
        variables[f"other_{name}"] = (tuple(f"other_{dim}" for dim in axis.dims), axis.to_numpy(), axis.attrs)
    return variables
