"""How well an adjustment did, on a sample of its series: distributions, seasonal cycles, the change, held-out years."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from climgui.analyses.adjust.fitting import CLIMATE_YEARS, MappingSettings
from climgui.analyses.adjust.matching import Calibration, TimedValues
from climgui.cf.calendars import month_numbers, year_length
from climgui.cf.seasons import SEASONS, Season, season_of
from climgui.cf.time_axis import TimeAxis
from climgui.stats.climatology import group_sums
from climgui.stats.quantile_mapping import SeasonalSeries

LEVELS = np.array([0.001, 0.01, 0.02, *np.arange(5, 96, 5) / 100, 0.98, 0.99, 0.999])
SOURCES = ("reference", "model", "adjusted")
_SCORED = (LEVELS >= 0.01) & (LEVELS <= 0.99)
_LEAST_YEARS_FOR_FOLDS = 3.5


class Checks(NamedTuple):
    """Sources are `SOURCES`, over the calibration period. Of two, the reference is left out."""

    quantiles: np.ndarray  # (series, source, level)
    cycle: np.ndarray  # (series, source, month)
    dry_share: np.ndarray  # (series, source) in %; NaN but for precipitation
    change: np.ndarray  # (series, 2, season, level) from the calibration period to `last_period`; a ratio is in %
    held_out_error: np.ndarray  # (series, 2)
    held_out_bias: np.ndarray  # (series, 2)


def last_period(axis: TimeAxis) -> np.ndarray:
    """(time,) the times whose climate is compared with that of the calibration period."""
    years = (axis.times[-1] - axis.times) / year_length(axis.calendar)
    return years < (CLIMATE_YEARS if years[0] > 1.5 * CLIMATE_YEARS else np.inf)


def checked(
    calibration: Calibration, settings: MappingSettings, outcome: np.ndarray, members: np.ndarray, places: np.ndarray
) -> Checks:
    """For the series at these `members` and `places` of the (member, time, place) `outcome`."""
    timed = (calibration.reference, calibration.historical, calibration.historical)
    reference, historical = (SeasonalSeries(each.series(members, places), each.season) for each in timed[:2])
    fitted = np.clip(settings.fitted(reference, historical, 0).apply(historical), *settings.bounds)
    sources = (reference.values, historical.values, fitted)
    quantiles = np.stack([_quantiles(values) for values in sources], axis=1)
    before = _by_season(sources[1:], calibration.historical.axis)
    last = last_period(calibration.model.axis)
    later = _by_season(
        [each[members, :, places][:, last] for each in (calibration.model.values, outcome)],
        calibration.model.axis.take(last),
    )
    with np.errstate(all="ignore"):
        ratios = np.where((before > 0).all(axis=1, keepdims=True), later / before, np.nan)
        dry = np.stack([100 * (values <= 0).sum(axis=1) / np.isfinite(values).sum(axis=1) for values in sources], 1)
        return Checks(
            quantiles,
            np.stack([_monthly_means(values, each.axis) for values, each in zip(sources, timed, strict=True)], axis=1),
            dry if settings.has_dry_steps else np.full(dry.shape, np.nan),
            100 * (ratios - 1) if settings.ratio else later - before,
            *_held_out(reference, historical, timed[0], timed[1], settings),
        )


def _quantiles(values: np.ndarray) -> np.ndarray:
    """(series, level); NaN for a series with no value."""
    ordered, counts = np.sort(values), np.isfinite(values).sum(axis=1)
    return np.array(
        [
            np.interp(LEVELS * (count - 1), np.arange(count), row[:count]) if count else np.full(len(LEVELS), np.nan)
            for row, count in zip(ordered, counts, strict=True)
        ]
    )


def _by_season(stages: Sequence[np.ndarray], axis: TimeAxis) -> np.ndarray:
    """(series, stage, season, level) quantiles."""
    masks = [
        np.ones(len(axis), bool),
        *(Season.parse(name).locate(axis.times, axis.calendar)[0] for name in SEASONS),
    ]
    return np.array([[_quantiles(values[:, mask]) for mask in masks] for values in stages]).transpose(2, 0, 1, 3)


def _monthly_means(values: np.ndarray, axis: TimeAxis) -> np.ndarray:
    sums, counts = group_sums(month_numbers(axis.times, axis.calendar) % 12, values.T, 12)
    return (sums / counts).T


def _held_out(
    reference: SeasonalSeries, run: SeasonalSeries, of_reference: TimedValues, of_run: TimedValues, fit: MappingSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Each (series, 2): the error of the quantiles and the bias, before and after, on years that were not fitted.

    Odd and even years take turns, or months where there are few years. The error is the root mean square over the
    quantiles from 1 to 99% of each of the four seasons.
    """
    by_year = np.median(fit.years[fit.years > 0]) >= _LEAST_YEARS_FOR_FOLDS
    months = [month_numbers(each.axis.times, each.axis.calendar) for each in (of_reference, of_run)]
    folds = [(each // 12 if by_year else each) % 2 for each in months]
    mapped = np.empty_like(run.values)
    for fold in (0, 1):
        used = [_part(series, own != fold) for series, own in zip((reference, run), folds, strict=True)]
        held = _part(run, folds[1] == fold)
        mapped[:, folds[1] == fold] = fit.fitted(used[0], used[1], 1 + fold).apply(
            held, held if fit.keeps_change else None
        )
    mapped = np.clip(mapped, *fit.bounds)
    # Each fold is scored against its own years. Pooled, the two halves would give back the reference that they swapped.
    groups = [season_of(each) * 2 + own for each, own in zip(months, folds, strict=True)]
    errors, biases = [], []
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of series with no value
        for group in np.intersect1d(*groups):
            observed = _quantiles(reference.values[:, groups[0] == group])
            both = np.stack([_quantiles(each[:, groups[1] == group]) for each in (run.values, mapped)], axis=1)
            errors.append(((both - observed[:, None])[..., _SCORED] ** 2).mean(axis=2))
        for fold in (0, 1):
            means = np.stack([np.nanmean(each[:, folds[1] == fold], 1, float) for each in (run.values, mapped)], 1)
            biases.append(np.abs(means - np.nanmean(reference.values[:, folds[0] == fold], 1, float)[:, None]))
        return np.sqrt(np.nanmean(errors, axis=0)), np.nanmean(biases, axis=0)


def _part(series: SeasonalSeries, times: np.ndarray) -> SeasonalSeries:
    return SeasonalSeries(series.values[:, times], series.season[times])
