"""Bringing the model, its historical run and the reference to the same variables, step, places and units."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.adjust.params import AdjustParams
from climgui.cf.calendars import format_time, year_fraction
from climgui.cf.grids import space_dims
from climgui.cf.time_axis import Frequency, TimeAxis, align, times_in
from climgui.core.durations import DAY, HOUR
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs, OpenInput
from climgui.data.matching import at_places, counterparts, in_units_of, offered_by, read_like
from climgui.data.selection import Selection
from climgui.io.layout.fields import sample_positions
from climgui.stats.climatology import group_sums

_LEAST_HINDCAST_CORRELATION = 0.3
_PLACES_CORRELATED = 25


class TimedValues(NamedTuple):
    values: np.ndarray  # (member, time, place); one member stands for all
    axis: TimeAxis
    season: np.ndarray  # (time,) how far through its year each time lies

    def take(self, times: np.ndarray) -> TimedValues:
        """`times` is a (time,) mask."""
        if times.all():
            return self
        axis = TimeAxis.from_times(self.axis.times[times], self.axis.calendar)  # a buoy has waves on one row in six
        return TimedValues(self.values[:, times], axis, self.season[times])

    def series(self, members: np.ndarray, places: np.ndarray) -> np.ndarray:
        """(series, time) for these pairs of member and place."""
        return self.values[np.minimum(members, len(self.values) - 1), :, places]


@dataclass(frozen=True)
class Calibration:
    """One variable of the model, with the reference and the historical run over the period that those two share."""

    variable: xr.DataArray  # of the model, in the reference's units
    reference_name: str
    model: TimedValues
    historical: TimedValues
    reference: TimedValues
    keeps_change: bool


def matched(inputs: Inputs, params: AdjustParams, progress: Progress) -> tuple[xr.Dataset, list[Calibration]]:
    """The model's data, and what each of its variables that has a counterpart is adjusted by."""
    selection, data = inputs.selection, inputs.data
    role = "observed" if params.observed else "reference"
    if params.observed:
        given = OpenInput(inputs.source, selection.replace(var=(params.observed,), period=None), progress)
    else:
        given = inputs.roles["reference"][0]
    pairs = _pairs(data, given, role)
    if left := [str(name) for name in data if name not in pairs]:
        progress.note(f"Left as they are, with no counterpart that can be mapped in the reference: {listed(left)}.")
    reference = _read_like(given, tuple(dict.fromkeys(pairs.values())), data, selection, role, progress)
    if len(space_dims(data)) == 2 and len(space_dims(reference)) < 2:
        progress.note("The model is taken at the cells nearest to the reference's places.")
        data = at_places(data, reference, role, progress)
    elif space_dims(data) and not space_dims(reference):
        raise ClimguiError("The reference is one series, and the data have several sites. Choose its --site.", "site")
    historical = _historical_run(inputs, tuple(pairs), data, reference, progress)
    reference = at_places(reference, data, role, progress)
    keeps_change = params.method == "delta" or (params.method == "auto" and params.historical is not None)
    if params.method == "auto" and not keeps_change:
        keeps_change = _runs_free([(historical[name], reference[own]) for name, own in pairs.items()], role, progress)
    calibrations, roles = [], ("", "" if params.observed else role)
    for name, theirs in pairs.items():
        model, run = (in_units_of(each[name], reference[theirs], progress, roles) for each in (data, historical))
        _check_members(model, run, reference[theirs])
        past, observed = _shared_period(_timed(run), _timed(reference[theirs]), not keeps_change, role)
        calibrations.append(Calibration(model, theirs, _timed(model), past, observed, keeps_change))
    return data, calibrations


def _runs_free(pairs: list[tuple[xr.DataArray, xr.DataArray]], role: str, progress: Progress) -> bool:
    """Whether the model has weather of its own, as a climate run has, in all pairs of its and the observed variable."""
    shared = [_shared_period(_first_member(run), _first_member(observed), True, role) for run, observed in pairs]
    if all(np.ptp(run.axis.times) < 365 * DAY for run, _ in shared):
        progress.note("Under a year is shared, which is too little to keep a change. The data are taken as a hindcast.")
        return False
    best = np.fmax.reduce([_weather_correlation(*each) for each in shared])
    if not best >= _LEAST_HINDCAST_CORRELATION:
        progress.note(
            f"The data do not follow the observed weather (correlation {best:z.2f}), so they are taken for a climate "
            "run, whose change is kept."
        )
        return True
    progress.note(f"The data follow the observed weather (correlation {best:.2f}), and are calibrated as a hindcast.")
    return False


def _first_member(variable: xr.DataArray) -> TimedValues:
    timed = _timed(variable)
    return timed._replace(values=timed.values[:1])


def _weather_correlation(run: TimedValues, reference: TimedValues) -> float:
    """Of paired values' departures from the mean of their half-month and hour, by its median over the places."""
    groups = (run.season * 24).astype(int) * 24 + run.axis.times % DAY // HOUR
    places = np.flatnonzero(np.isfinite(run.values[0]).any(axis=0))
    places = places[sample_positions(len(places), _PLACES_CORRELATED)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of groups with no value
        both = (each.values[0][:, places].astype(float) for each in (run, reference))
        a, b = (each - np.divide(*group_sums(groups, each, 24 * 24))[groups] for each in both)
        return float(np.nanmedian(np.nansum(a * b, 0) / np.sqrt(np.nansum(a * a, 0) * np.nansum(b * b, 0))))


def _pairs(data: xr.Dataset, given: OpenInput, role: str) -> dict[str, str]:
    pairs = counterparts(data, offered_by(given), chosen=bool(given.selection.var))
    if not pairs:
        raise ClimguiError(
            f"None of {listed(data, 8)} has a counterpart among the reference's {listed(offered_by(given), 8)}. "
            "Choose one variable of each, or rename them alike. Directions are not adjusted.",
            role,
        )
    return pairs


def _read_like(
    given: OpenInput, names: tuple[str, ...], data: xr.Dataset, like: Selection, role: str, progress: Progress
) -> xr.Dataset:
    """Another input at the model's step and, if it has no place of its own, at the model's."""
    step = TimeAxis.of(data).frequency
    read = read_like(given, names, data, like, step, role, role.capitalize(), progress)
    if _is_coarser(theirs := TimeAxis.of(read).frequency, step):
        longer = theirs.period if theirs.months else theirs
        raise ClimguiError(
            f"The {role} has a step of {theirs} and the data of {step}, so their extremes are not alike. "
            f"Give --resample {longer}.",
            "resample",
        )
    return read


def _is_coarser(first: Frequency, second: Frequency) -> bool:
    """Values at 3-hourly and hourly instants are alike. Daily means and hourly values are not."""
    return first.period is not None and first.seconds > 1.2 * second.seconds


def _historical_run(
    inputs: Inputs, names: tuple[str, ...], data: xr.Dataset, reference: xr.Dataset, progress: Progress
) -> xr.Dataset:
    """It is prepared as the model is, unless it has options of its own."""
    selection = inputs.selection
    if runs := inputs.roles["historical"]:
        like = Selection(**selection.replace(period=None).changed() | runs[0].selection.changed())
        run = _read_like(OpenInput(runs[0].source, like, progress), names, data, selection, "historical", progress)
    elif selection.period:
        axis = TimeAxis.of(reference)
        years = [format_time(time, axis.calendar).partition("-")[0] for time in axis.times[[0, -1]]]
        try:
            run = inputs.source.read(selection.replace(period="/".join(years)), progress.without_notes())
        except ClimguiError:
            run = data  # for the refusal that gives both periods
    else:
        return data
    return at_places(run, data, "historical", progress)


def _check_members(model: xr.DataArray, run: xr.DataArray, reference: xr.DataArray) -> None:
    if "member" in reference.dims:
        raise ClimguiError(f"The reference has {reference.sizes['member']} members. Choose one.", "reference")
    if "member" in run.dims and list(run["member"].values) != list(np.atleast_1d(model.coords.get("member", ()))):
        raise ClimguiError(
            f"The historical run has the members {listed(run['member'].values, 8)}, and the data have others. "
            "Choose the same members of both, or one of the historical run.",
            "historical",
        )


def _timed(variable: xr.DataArray) -> TimedValues:
    axis = TimeAxis.of(variable)
    values = variable.to_numpy().reshape(variable.sizes.get("member", 1), len(axis), -1)
    return TimedValues(values, axis, year_fraction(axis.middles(), axis.calendar))


def _shared_period(run: TimedValues, reference: TimedValues, paired: bool, role: str) -> tuple[TimedValues, ...]:
    """With `paired`, both keep only the very steps at which both have a value: a buoy often fails in storms."""
    run, reference = (each.take(~np.isnan(np.fmax.reduce(each.values, axis=(0, 2)))) for each in (run, reference))
    if not (len(run.axis) and len(reference.axis)):
        raise ClimguiError(f"The {role if len(run.axis) else 'model'} has no values at these places.", role)
    finer, coarser = sorted((run, reference), key=lambda each: each.axis.frequency)
    # Partners lie within half of the finer step, and not half of the longer one.
    partners = align(replace(coarser.axis, frequency=finer.axis.frequency), finer.axis)
    if not (partners >= 0).any():
        raise ClimguiError(
            f"The model runs from {run.axis.span()} and the reference from {reference.axis.span()}, so they share no "
            "time. Give the model's run for the reference's years as --historical.",
            "historical",
        )
    if not paired:
        return _within(run, reference.axis), _within(reference, run.axis)
    kept = coarser.take(partners >= 0)
    other = kept._replace(values=finer.values[:, partners[partners >= 0]])
    run, reference = (kept, other) if coarser is run else (other, kept)
    lacking = np.isnan(reference.values) | np.isnan(run.values).all(axis=0)
    return tuple(each._replace(values=np.where(lacking, np.nan, each.values)) for each in (run, reference))


def _within(series: TimedValues, other: TimeAxis) -> TimedValues:
    times = times_in(other, series.axis.calendar, other.frequency.period)
    times, slack = times[times > np.iinfo(np.int64).min], other.step - 1
    return series.take((series.axis.times >= times[0] - slack) & (series.axis.times <= times[-1] + slack))
