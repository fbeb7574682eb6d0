"""Checks that a single step or day can fail: impossible values, the very highest and lowest, leaps and repeats."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from climgui.analyses.generate import verdicts as uses
from climgui.analyses.generate.record import RecordColumn
from climgui.analyses.generate.tails import HEAVIEST, LIGHT_TAILED
from climgui.analyses.generate.validation.comparison import RecordComparison
from climgui.analyses.generate.validation.statistics import TAIL_SIGNS
from climgui.analyses.generate.verdicts import DIFFERS, HOLDS, ValidationCheck
from climgui.core.durations import DAY
from climgui.stats.extremes import TailLaw, cluster_peaks, fit_peaks, thresholds_for

_LONGEST_STRETCH = 7.0  # days
_LARGEST_CHANGE = 1.5  # times the record's
_PEAKS_A_YEAR, _FEWEST_PEAKS = 3, 20
_SEPARATION = 2 * DAY
_RARER = 100  # a run's highest value may have a return period of so many times its length
_SHAPE_DOUBT = 0.2  # by which the tail may be heavier than the fit to so few peaks
_SURE = 7  # peaks expected in a run, so that only one in a thousand has none


def plausibility_checks(comparison: RecordComparison) -> list[ValidationCheck]:
    made, checks = comparison.made, []
    for series, column in enumerate(comparison.chosen.columns):
        if column.variable:
            count = made.impossible[:, series].sum()
            checks.append(_check("Impossible values", uses.ANY_USE, column.name, 0, count, 0, "1"))
        # A formula can magnify a tail without bound, and its variables are checked themselves.
        if not (column.coded or column.is_direction or "formula" in column.attrs):
            checks += _extreme_checks(comparison, series, column)
    return [
        *checks,
        _check("Repeated days", uses.NEW_WEATHER, "", 0, made.repeats.sum(), 0, "1"),
        _check("Copied stretch (d)", uses.NEW_WEATHER, "", np.nan, mean_stretch(comparison), _LONGEST_STRETCH, "d"),
    ]


def mean_stretch(comparison: RecordComparison) -> float:
    """The mean length in days of what is copied in one piece."""
    made = comparison.made
    return float(made.steps.sum() / comparison.series.timeline.steps_per_day / made.stretches.sum())


def _check(
    title: str, use: str, subject: str, observed: float, synthetic: float, tolerance: float, units: str
) -> ValidationCheck:
    verdict = HOLDS if abs(synthetic - np.nan_to_num(observed)) <= tolerance else DIFFERS
    numbers = float(observed), float(synthetic), float(tolerance), 0.0
    return ValidationCheck(title, subject or "all", *numbers, verdict, units, use, subject)


def _extreme_checks(comparison: RecordComparison, series: int, column: RecordColumn) -> Iterator[ValidationCheck]:
    seen, made, sample = comparison.seen, comparison.made, comparison.sample
    if column.is_continuous and not column.intermittent:
        theirs, ours = (each.largest_change[:, series].max() for each in (seen, made))
        allowed = (_LARGEST_CHANGE - 1) * theirs if ours > theirs else theirs
        yield _check("Largest change over a step", uses.RATES, column.name, theirs, ours, allowed, column.units)
    times = np.flatnonzero(sample.known) * comparison.series.timeline.step
    values = sample.values[series][sample.known]
    ramp = 0.0
    if comparison.basis.ramps:  # the record's extreme may meet any part of it
        ramp = float(np.nanmax(np.abs(seen.extreme[:, series] - comparison.observed_years.extreme[:, series])))
    for tail, (sign, title) in enumerate(zip(TAIL_SIGNS, ("Highest value", "Lowest value"), strict=True)):
        ends = _plausible_extremes(sign * values, times, column, comparison.record_years, len(made))
        if ends is not None:
            theirs, ours = (np.nanmax(each.extreme[:, series, tail]) for each in (seen, made))
            allowed = ramp + (ends[1] - theirs if ours > theirs else theirs - ends[0])
            yield _check(title, uses.EXTREMES, column.name, sign * theirs, sign * ours, allowed, column.units)


def _plausible_extremes(
    values: np.ndarray, times: np.ndarray, column: RecordColumn, years: float, run_years: int
) -> tuple[float, float] | None:
    """The least and most that the highest value of a run can be, from the peaks of a record of (step,) `values`.

    It must reach the peak that it should pass seven times. It may pass the highest by as much as a generalised Pareto
    law rises from the record's length to a hundred times the run's. `None` where the values end at a bound.
    """
    wanted = np.array([max(round(_PEAKS_A_YEAR * years), _FEWEST_PEAKS)])
    (threshold,) = thresholds_for(values, times, _SEPARATION, wanted)
    if np.isnan(threshold):
        return None
    peaks = np.sort(values[cluster_peaks(values, times, threshold, _SEPARATION)])[::-1]
    scale, shape = float(peaks.mean() - threshold), 0.0
    if column.quantity.family not in (*LIGHT_TAILED, "eastward_wind", "northward_wind"):
        shape = float(np.clip(fit_peaks(peaks, threshold, 1).shape + _SHAPE_DOUBT, 0, HEAVIEST))
    law = TailLaw(threshold, scale * (1 - shape), shape, len(peaks) / years)
    rise = np.diff(law.levels(np.array([years, _RARER * max(run_years, years)])))[0]
    rank = math.ceil(_SURE * years / run_years)
    return (peaks[rank - 1] - scale / 2 if rank <= len(peaks) else float(np.median(values))), peaks[0] + rise
