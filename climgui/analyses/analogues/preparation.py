"""From the selection to a record in which every step holds only what was known by then.

The target decides the times. A predictor is brought to them, and never changes which there are.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.record import AnalogueRecord
from climgui.cf.intervals import interval_of
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.time_axis import TimeAxis, align, step_of
from climgui.core.durations import DAY, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.timestamps import period_ends
from climgui.data.availability import Deadlines, known_times, latest_known
from climgui.data.day_kinds import DayKinds, public_holidays
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.timeline import SelectedTimes
from climgui.data.transforms.interpolation import covering, is_held

_AS_STORED = {"fill_gaps": None, "resample": None, "interpolate": None}


class _Readings:
    """The selection with some of its options changed. Each variant is read once."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.selection = inputs, inputs.selection
        self._read: dict[Selection, xr.Dataset] = {inputs.selection: inputs.data}

    def series(self, name: str, **changes: str | bool | None) -> xr.DataArray:
        selection = self.selection.replace(**changes)
        if selection not in self._read:
            self._read[selection] = self.inputs.source.read(selection, self.inputs.reading_progress.without_notes())
        variable = self._read[selection][name]
        return variable.squeeze([dim for dim in variable.dims if dim != "time"], drop=True)

    def stored_axis(self, name: str) -> TimeAxis:
        """The times at which the variable has values, before any are filled in or combined."""
        stored = self.series(name, **_AS_STORED, anomaly=False, detrend=False)
        if not stored.notnull().any():
            raise ClimguiError(f"{name} has no values in this selection. Choose another variable or period.", "var")
        return TimeAxis.of(stored.dropna("time"))


def read_record(inputs: Inputs, params: AnalogueParams, progress: Progress) -> AnalogueRecord:
    """The first selected variable, up to its last value, and the others as its predictors."""
    readings, first = _Readings(inputs), inputs.selection.var[0]
    name = first if first in inputs.data else str(next(iter(inputs.data)))  # u and v may have become speed
    target = _target(readings, name)
    axis, issue_times = TimeAxis.of(target), _issue_times(readings, target, progress)
    measured = readings.series(name, fill_gaps=None).reindex(time=axis.times).notnull().to_numpy()
    if not measured.any():
        raise ClimguiError(f"{name} has no values once it is prepared. Choose a longer period.", "period")
    values = target.to_numpy().astype(float)
    horizon = horizon_of(axis, params)
    end = np.flatnonzero(measured)[-1] + 1
    later = axis.later(axis.times[end - 1], np.arange(1, horizon + 1 if params.known else 1))
    axis = replace(axis, times=np.append(axis.times[:end], later))
    issue_times = np.append(issue_times[:end], later + issue_times[end - 1] - axis.times[end - 1])

    others = [str(each) for each in inputs.data if each != name]
    known = inputs.source.variables_of(inputs.selection.replace(var=params.known)) if params.known else ()
    deadlines = _deadlines(readings, target, axis, issue_times)
    predictors = [_predictor(readings, each, deadlines, each in known, progress) for each in others]
    zone = inputs.source.read_options.time_zone if axis.step < DAY else None
    holidays = public_holidays(params.holidays, axis.times[0], axis.times[-1]) if params.holidays else None
    return AnalogueRecord(
        name,
        units_of(target),
        quantity_of(target),
        axis,
        np.append(values[:end], np.full(len(later), np.nan)),
        tuple(others),
        np.array(predictors, float).reshape(len(others), len(axis)),
        tuple(units_of(inputs.data[each]) for each in others),
        np.array([quantity_of(inputs.data[each]).is_direction for each in others], bool),
        np.array([each in known for each in others], bool),
        np.append(measured[:end], np.zeros(len(later), bool)),
        issue_times,
        DayKinds(holidays, zone),
    )


def horizon_of(axis: TimeAxis, params: AnalogueParams) -> int:
    """In steps."""
    if not params.horizon:
        return 12 if axis.frequency.months == 1 else DAY // axis.step if 2 * axis.step <= DAY else 7
    if not (steps := axis.frequency.steps_in(params.horizon, "horizon")):
        raise ClimguiError(f"horizon is {params.horizon}, but it must be at least one time step.", "horizon")
    if steps >= len(axis):
        raise ClimguiError(
            f"The record is too short: the horizon is {steps:,} steps, and it has {len(axis):,}, from {axis.span()}. "
            "Shorten the horizon.",
            "horizon",
        )
    return steps


def _target(readings: _Readings, name: str) -> xr.DataArray:
    target = readings.series(name)
    if quantity_of(target).is_direction:
        raise ClimguiError(
            f"{name} is a direction, which has no quantiles. Use it as a predictor of another variable.", "target"
        )
    readings.stored_axis(name)
    times, present = target["time"].to_numpy(), target.notnull().to_numpy()
    if step_of(times[present]) > step_of(times):  # measured less often than the rest
        target = target.isel(time=present)
    if target.sizes["time"] < 2:
        raise ClimguiError(f"{name} has {target.sizes['time']} time step. Choose a longer record.")
    return target


def _issue_times(readings: _Readings, target: xr.DataArray, progress: Progress) -> np.ndarray:
    """(time,) when the last stored value on which each step rests is known."""
    name, axis = str(target.name), SelectedTimes.of(target)
    if axis.has_own_lengths:
        return _resampled_by(readings, name, axis)
    stored = readings.stored_axis(name)
    if not readings.selection.interpolate or stored.step <= axis.step:
        return axis.times
    progress.note(f"Forecasts start only from the stored values of {name}, but are scored on interpolated ones too.")
    attrs = readings.series(name, **_AS_STORED).attrs
    if is_held(attrs):
        rests_on = covering(interval_of(attrs), stored, axis)[0]
    else:
        rests_on = np.minimum(np.searchsorted(stored.times, axis.times), len(stored) - 1)
    return np.maximum(known_times(interval_of(attrs), stored, stored.frequency)[rests_on], axis.times)


def _resampled_by(readings: _Readings, name: str, axis: SelectedTimes) -> np.ndarray:
    """(time,) the end of each new step, or the stamp of the last value that reaches into it."""
    ends, stored = axis.intervals()[1], readings.stored_axis(name)
    starts = interval_of(readings.series(name, **_AS_STORED)).bounds(stored)[0]
    return np.maximum(ends, stored.times[np.maximum(np.searchsorted(starts, ends) - 1, 0)])


def _deadlines(readings: _Readings, target: xr.DataArray, axis: TimeAxis, issue_times: np.ndarray) -> Deadlines:
    if SelectedTimes.of(target).has_own_lengths:
        return Deadlines(axis, issue_times, axis.times)
    return Deadlines.of(interval_of(target), axis)


def _predictor(readings: _Readings, name: str, deadlines: Deadlines, is_known: bool, progress: Progress) -> np.ndarray:
    """(time,) its values at the target's times: those that hold then if it `is_known`, and else the latest by then."""
    axis, selection, stored = deadlines.axis, readings.selection, readings.stored_axis(name)
    # What is known of the time after a period serves a forecast from its end.
    changes = {"period": period_ends(selection.period, "period")[0] + "/"} if is_known and selection.period else {}
    is_coarser = stored.step > 1.1 * axis.step
    if is_coarser and not (is_known and selection.interpolate):
        series = readings.series(name, **_AS_STORED, **changes).dropna("time")
        if not is_known:
            progress.note(f"{name} has a step of {stored.frequency}. Each value is used from when it is known.")
    else:
        is_sparse = stored.step > 1.1 * step_of(readings.series(name, **_AS_STORED)["time"].to_numpy())
        filling = {"fill_gaps": None} if is_sparse and selection.resample else {}
        series = readings.series(name, **filling, **changes, **({} if is_known else {"interpolate": None}))
    if not series.notnull().any():
        raise ClimguiError(f"{name} has no values once it is prepared. Leave it out, or choose a longer period.", "var")
    theirs, interval = SelectedTimes.of(series), interval_of(series)
    found = align(axis, theirs)
    if theirs.step > 1.1 * axis.step and (is_held(series.attrs) or theirs.step >= DAY):
        found, shares = covering(interval, theirs, axis)
        found[np.isnan(shares)] = -1
    if not is_known:
        known = (
            _resampled_by(readings, name, theirs)
            if theirs.has_own_lengths
            else known_times(interval, theirs, axis.frequency)
        )
        patience = parse_duration(selection.fill_gaps) if is_coarser and selection.fill_gaps else 0
        found = latest_known(found, theirs, known, deadlines, patience)
    return np.where(found < 0, np.nan, series.to_numpy()[found])
