"""Figures of each year, cheap enough to take of a whole long run, and the statistics that follow from them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.limits import PhysicalLimits
from climgui.analyses.generate.season import SyntheticTimeline
from climgui.analyses.generate.validation.samples import ValidatedSeries, WeatherSample
from climgui.analyses.generate.validation.statistics import LONGEST_SPELL, TAIL_SIGNS, step_changes
from climgui.analyses.generate.validation.windows import WeatherWindow
from climgui.cf.seasons import nearly_whole, season_of
from climgui.core.durations import DAY, HOUR
from climgui.stats.extremes import empirical_levels
from climgui.stats.runs import follows_among, running_means
from climgui.stats.windows import kaplan_meier

RETURN_PERIODS = np.array([1.1, 1.5, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000])
MULTI_DAY = 5
FEWEST_YEARS = 3
_SEASON_DAYS = 90
_UNREPEATED = 3  # days within which none may be drawn again
_MOST_UNTOLD = 0.05  # of the waits; they are the longest, so the mean of the rest would be too short
_PRECISION = 1e-5  # relative, of a stored value


@dataclass(frozen=True, eq=False)
class AnnualFigures:
    """A tail is high and then low, and the low one's values are negated."""

    covered: np.ndarray  # (year,) whether it has enough days for its mean and extremes to count
    mean: np.ndarray  # (year, series)
    seasons: np.ndarray  # (year, series, season) means of DJF, MAM, JJA and SON; NaN for one with too few days
    extreme: np.ndarray  # (year, series, tail)
    multi_day: np.ndarray  # (year, series, tail) the extreme mean of `MULTI_DAY` days
    largest_change: np.ndarray  # (year, series) over a step
    impossible: np.ndarray  # (year, series) steps outside the physical limits
    repeats: np.ndarray  # (year,) days drawn again too soon
    stretches: np.ndarray  # (year, length) how many copied stretches last up to 1, 2, ... days
    steps: np.ndarray  # (year, month)
    windows: np.ndarray  # (year, month) steps at which a weather window opens
    chances: np.ndarray  # (year, month) steps at which one could
    waits: np.ndarray  # (year, month) the weight of the waits whose length can be told, in steps
    waited: np.ndarray  # (year, month) the weighted sum of those waits, in hours

    @classmethod
    def of(
        cls,
        sample: WeatherSample,
        chosen: ValidatedSeries,
        timeline: SyntheticTimeline,
        window: WeatherWindow,
        limits: PhysicalLimits,
    ) -> AnnualFigures:
        starts, known = sample.year_starts, sample.known
        year = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(known)))

        def by_month(steps: np.ndarray) -> np.ndarray:
            days = steps.reshape(known.shape).sum(axis=1)
            return np.bincount(12 * year + sample.month, days, 12 * len(starts)).reshape(-1, 12)

        sums, steps, edges = sample.values.sum(axis=2), by_month(known), starts * known.shape[1]
        opens, judged, *seen = window.openings(sample, chosen.columns)
        waits, weights = _told_waits(sample, *seen)
        changes = (
            step_changes(*each) * sample.follows.ravel() for each in zip(sample.values, chosen.columns, strict=True)
        )
        year_day = (sample.season_day + timeline.season.first) % timeline.season.year_days
        return cls(
            nearly_whole(steps.sum(axis=1), np.median(np.diff(timeline.spans)) * known.shape[1]),
            (np.add.reduceat(sums, starts, axis=1) / steps.sum(axis=1)).T,
            _season_means(sample, sums, year),
            _extremes(sample.flat if known.all() else np.where(known.ravel(), sample.flat, np.nan), edges),
            _extremes(_multi_day_means(sample, sums), starts),
            np.transpose([np.maximum.reduceat(change, edges) for change in changes]),
            np.add.reduceat(_impossible(sample, chosen, limits, year_day), starts, axis=1).T,
            np.add.reduceat(_repeated(sample.source), starts),
            _stretches(sample, year),
            steps,
            by_month(opens),
            by_month(judged),
            by_month(weights),
            by_month(weights * waits) * timeline.step / HOUR,
        )

    @classmethod
    def joined(cls, parts: list[AnnualFigures]) -> AnnualFigures:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.covered)

    def __getitem__(self, years: slice | np.ndarray) -> AnnualFigures:
        return AnnualFigures(*(array[years] for array in vars(self).values()))

    def statistics(self) -> dict[str, np.ndarray]:
        """By name, as `dataset` lists them. NaN for what so few years cannot show."""
        steps, windows, chances, waits, waited = (
            each.sum(axis=0) for each in (self.steps, self.windows, self.chances, self.waits, self.waited)
        )
        whole = waits >= (1 - _MOST_UNTOLD) * steps
        extreme, multi_day = (_means(each[self.covered]) * TAIL_SIGNS for each in (self.extreme, self.multi_day))
        return {
            "window_cycle": 100 * windows / chances,
            "window_share": 100 * windows.sum() / chances.sum(),
            "waiting_time": np.where(whole, waited / waits, np.nan),
            "annual_deviation": _deviations(self.mean[self.covered]),
            "season_deviation": _deviations(self.seasons),
            "annual_maximum": extreme[:, 0],
            "annual_minimum": extreme[:, 1],
            "multi_day_maximum": multi_day[:, 0],
            "multi_day_minimum": multi_day[:, 1],
            "return_level": _return_levels(self.extreme[self.covered, :, 0]),
            "low_return_level": -_return_levels(self.extreme[self.covered, :, 1]),
        }


def _told_waits(sample: WeatherSample, waits: np.ndarray, watched: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each (step,): the wait and its weight in the month's `kaplan_meier`, both 0 where its length cannot be told."""
    lengths, weights = np.zeros((2, len(waits)))
    for month in range(12):
        own = np.flatnonzero(sample.known & (sample.month == month)[:, None])
        lengths[own], weights[own] = kaplan_meier(waits[own], watched[own])
    return np.where(np.isinf(lengths), 0, lengths), np.where(np.isinf(lengths), 0, weights)


def _means(yearly: np.ndarray) -> np.ndarray:
    count = np.isfinite(yearly).sum(axis=0)
    return np.nansum(yearly, axis=0) / np.where(count > 0, count, np.nan)


def _deviations(yearly: np.ndarray) -> np.ndarray:
    count = np.isfinite(yearly).sum(axis=0)
    return np.sqrt(np.nansum((yearly - _means(yearly)) ** 2, axis=0) / np.where(count > 1, count - 1, np.nan))


def _return_levels(maxima: np.ndarray) -> np.ndarray:
    """(series, period) from (year, series)."""
    if not len(maxima):
        return np.full((maxima.shape[1], len(RETURN_PERIODS)), np.nan)
    return np.array([empirical_levels(own, RETURN_PERIODS) for own in maxima.T])


def _extremes(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """(year, series, tail) of (series, time) values."""
    return np.array([np.fmax.reduceat(values, starts, axis=1), -np.fmin.reduceat(values, starts, axis=1)]).T


def _multi_day_means(sample: WeatherSample, sums: np.ndarray) -> np.ndarray:
    follows = follows_among(sample.follows[:, 0], np.all(sample.known, axis=1))
    return running_means(sums, follows, MULTI_DAY) / sample.known.shape[1]


def _season_means(sample: WeatherSample, sums: np.ndarray, year: np.ndarray) -> np.ndarray:
    """A winter counts in the year in which it ends."""
    season, apart = season_of(sample.month), np.diff(sample.time, prepend=0)
    starts = np.flatnonzero((np.diff(season, prepend=-1) != 0) | (apart <= 0) | (apart > _SEASON_DAYS * DAY))
    lasts, steps = np.append(starts[1:], len(season)) - 1, np.add.reduceat(sample.known.sum(axis=1), starts)
    whole = nearly_whole(steps, _SEASON_DAYS * sample.known.shape[1])
    means = np.full((year[-1] + 1, len(sums), 4), np.nan)
    means[year[lasts[whole]], :, season[lasts[whole]]] = (
        np.add.reduceat(sums, starts, axis=1)[:, whole] / steps[whole]
    ).T
    return means


def _impossible(
    sample: WeatherSample, chosen: ValidatedSeries, limits: PhysicalLimits, year_day: np.ndarray
) -> np.ndarray:
    """(series, day) the steps that are missing, out of bounds, out of order with another variable, or too steep."""
    rows = {n: row for row, n in enumerate(chosen.positions) if "formula" not in chosen.columns[row].attrs}
    values, wrong = sample.values, np.isnan(sample.values)
    for position, row in rows.items():
        floor, ceiling = limits.bounds(position, year_day)
        wrong[row] |= values[row] < floor - _PRECISION * abs(floor)
        wrong[row] |= values[row] > ceiling + _PRECISION * np.abs(ceiling)
    for order in (order for order in limits.orders if {order.lower, order.upper} <= rows.keys()):
        lower, upper = rows[order.lower], rows[order.upper]
        highest = chosen.columns[upper].in_units_of(chosen.columns[lower], values[upper])
        wrong[lower] |= values[lower] > highest + _PRECISION * np.abs(highest)
    for height, period, steepest in limits.steepness:
        if {height, period} <= rows.keys():
            highest = (1 + _PRECISION) * steepest * values[rows[period]] ** 2
            wrong[rows[height]] |= (values[rows[height]] > highest) & (highest > 0)
    return np.count_nonzero(wrong & sample.known, axis=2)


def _repeated(source: np.ndarray) -> np.ndarray:
    """(day,) 1 where the same day was drawn just before."""
    again = np.zeros(len(source), int)
    for lag in range(1, _UNREPEATED + 1):
        again[lag:] |= source[lag:] == source[:-lag]
    return again


def _stretches(sample: WeatherSample, year: np.ndarray) -> np.ndarray:
    joins, steps_per_day = np.flatnonzero(sample.joins), sample.joins.shape[1]
    days = np.minimum((np.diff(joins, append=sample.joins.size) - 1) // steps_per_day, LONGEST_SPELL - 1)
    cells = year[joins // steps_per_day] * LONGEST_SPELL + days
    return np.bincount(cells, minlength=(year[-1] + 1) * LONGEST_SPELL).reshape(-1, LONGEST_SPELL)
