"""Composites of another variable, on its own grid, over the days of each type."""

from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.params import CirculationParams
from climgui.cf.calendars import format_time
from climgui.cf.grids import space_dims
from climgui.cf.time_axis import TimeAxis, align
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs, OpenInput
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.stats.significance import benjamini_hochberg, block_starts, composite_test

_FEWEST_DAYS = 30


def read_other(inputs: Inputs, params: CirculationParams, progress: Progress) -> xr.DataArray | None:
    """Its anomalies on the dates that it shares with the field, with `time` as the field counts it."""
    if not (params.composite_file or params.composite_var):
        return None
    given = inputs.roles["composite_file"][0] if params.composite_file else None
    source, axis = (given or inputs).source, TimeAxis.of(inputs.data)
    name = _variable(source, params)
    reading = progress.part(0, 1)
    reading.notes = []
    other = source.read(_selection(name, axis, inputs, given), reading)[name]
    if given and len(source.members) > 1 and not given.selection.member:
        progress.note(f"{name} has {len(source.members)} members, and the first is averaged.")
    if "member" in other.dims:
        raise ClimguiError(f"{name} is selected with {other.sizes['member']} members. Choose one.", "composite_file")
    for note in reading.notes:  # named, so that none is taken to be about the classified field
        progress.note(note if note.startswith(name) else f"{name}: {note}")
    theirs = align(axis, TimeAxis.of(other))
    shared = theirs >= 0
    progress.note(
        f"{name} is averaged as anomalies from its seasonal cycle, on {shared.sum():,} of {len(axis):,} dates."
    )
    return other.isel(time=theirs[shared]).assign_coords(time=axis.times[shared])


def _selection(name: str, axis: TimeAxis, inputs: Inputs, given: OpenInput | None) -> Selection:
    """Anomalies at the step of the types, over the dates shared with them. A given input's own choices stand."""
    source, frequency = (given or inputs).source, axis.frequency
    own = TimeAxis.from_times(source.times_of(name), source.calendar)
    if own.step > 1.1 * axis.step:
        raise ClimguiError(
            f"{name} has a step of {own.frequency}, longer than the types' {frequency}. "
            "Give data with the same step or a shorter one."
        )
    matches = align(axis, own)
    if len(shared := own.times[matches[matches >= 0]]) < _FEWEST_DAYS:
        raise ClimguiError(
            f"{name} runs from {own.span()} and shares {len(shared)} dates with the types. "
            f"Give a file that shares at least {_FEWEST_DAYS}."
        )
    whole = {"month": 7, "year": 4}.get(frequency.period or "", 10)  # characters of a date that name its whole step
    longer = frequency.period if frequency.period in ("month", "year") else format_duration(axis.step)
    selection = Selection(
        period="/".join(format_time(time, own.calendar)[:whole] for time in shared[[0, -1]]),
        box=None if given else inputs.selection.box,
        level=inputs.selection.level if len((source.variables | source.derived)[name].levels) > 1 else None,
        member=source.members[:1] if given else inputs.selection.member,
        resample=longer if own.step < 0.9 * axis.step else None,
        anomaly=True,
        anomaly_smoothing=None if frequency.months else "31d",
    )
    return selection.replace(**(given.selection.changed() if given else {}) | {"var": (name,)})


def _variable(source: Source, params: CirculationParams) -> str:
    chosen = params.composite_file.selection if params.composite_file else Selection()
    names = source.variables_of(chosen.replace(var=(params.composite_var,)) if params.composite_var else chosen)
    if len(names) > 1:
        raise ClimguiError(
            f"The composite file holds {', '.join(names)}. Name one as --composite-var.", "composite_var"
        )
    if (source.variables | source.derived)[names[0]].attrs.get("quantity") in ("direction", "label"):
        raise ClimguiError(f"{names[0]} holds directions or labels, which have no anomalies. Choose another variable.")
    return names[0]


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
