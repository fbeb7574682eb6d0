"""The level of each season, set so that seasons and years vary as they do in the record.

Stretches from many years average out, so resampled seasons vary too little. Part of each source season's level is
taken out. A generated season with the mean anomaly R is then brought to k (R + a Z), where Z comes from the annual
model. A pilot run sets a so that annual means vary as observed, and k so that each season's means do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from climgui.analyses.generate.annual import AnnualModel, between_years
from climgui.analyses.generate.joins import JoinFade
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import GeneratedSeason
from climgui.analyses.generate.soft_range import SoftRange, block_sensitivity, change_blocks
from climgui.cf.seasons import nearly_whole
from climgui.stats.climatology import group_sums
from climgui.stats.jit import kernel

FEWEST_MODEL_YEARS = 3
_MOST_MODEL_YEARS = 300  # a large ensemble's further years would add only periods longer than its members
_RAMP = 30  # days over which one season's level gives way to the next
_PIECES = 6  # of a season, among which the weather's own variation is measured
_SHARES = (-0.8, 2.0)  # the least and most that a level adds to a skewed column
_GAINS = (0.4, 3.0)
_STRENGTHS = (-0.8, 1.5)
_OWN_PILOT_YEARS = 100
_WATER_YEAR = 92  # days by which it starts before the calendar year


@dataclass(frozen=True, eq=False)
class SeasonPeriods:
    """Days grouped into periods that share a level: DJF, MAM, JJA and SON, or each year's one season."""

    parts: int  # periods in a year
    period: np.ndarray  # (day,) `parts` times the year, plus the part
    position: np.ndarray  # (day,) from 0 to 1 within its period
    count: int  # a whole number of years

    @classmethod
    def of(cls, season: GeneratedSeason, year: np.ndarray, day: np.ndarray) -> SeasonPeriods:
        """From each day's year, counted from 0, and its day in the season."""
        years = int(year.max()) + 1
        if not season.is_whole_year:
            return cls(1, year, (day + 0.5) / season.length, years)
        days, months = np.arange(season.length), season.month_of(np.arange(season.length))
        part, december = (months + 1) // 3, np.count_nonzero(months == 11)
        lengths = np.bincount(part % 4)
        since = (days + december) % season.length - (np.cumsum(lengths) - lengths)[part % 4]
        return cls(4, 4 * year + part[day], ((since + 0.5) / lengths[part % 4])[day], 4 * (years + 1))

    def by_year(self, values: np.ndarray) -> np.ndarray:
        """(period, column) as (year, part, column)."""
        return values.reshape(-1, self.parts, values.shape[-1])

    def on_days(self, levels: np.ndarray, days: slice) -> np.ndarray:
        """(column, day) from (period, column), with a ramp from each season to the next."""
        period, position = self.period[days], self.position[days]
        if self.parts == 1:
            return levels.T[:, period]
        neighbour = np.clip(period + np.where(position < 0.5, -1, 1), 0, self.count - 1)
        weight = _of_neighbour(position)
        return levels.T[:, period] * (1 - weight) + levels.T[:, neighbour] * weight


def _of_neighbour(position: np.ndarray) -> np.ndarray:
    """The share of a day's level that comes from the nearer of the seasons on either side."""
    return np.maximum(0.5 - np.minimum(position, 1 - position) * 91 / _RAMP, 0)


class SlowComponents:
    """Each column's seasonal cycle, as (day of the season, column), and the mean anomaly of each observed season."""

    def __init__(self, record: GeneratorRecord, season: GeneratedSeason, anchor: np.ndarray) -> None:
        """A skewed column is scaled above its `anchor`. That of any other is NaN, and it is shifted."""
        self.record, self.season, self.anchor = record, season, anchor
        year, day = season.locate(record.days)
        self.day = np.minimum(day, season.length - 1)
        # An empty year keeps ensemble members apart.
        year = year - year.min() + record.member[:: record.steps_per_day] * (np.ptp(year) + 2)
        self.year, self.periods = year, SeasonPeriods.of(season, year, self.day)
        drawn = record.complete if record.cluster is not None else record.usable
        self.known = record.by_day(drawn).all(axis=1) & (day < season.length)
        self.skewed = ~np.isnan(anchor)
        self.has_level = np.array([column.has_level for column in record.columns])
        self.seasonal_cycle = season.seasonal_means(self.day[self.known], record.daily_means[self.known])
        self.observed = self._season_means(record.daily_means - self.seasonal_cycle[self.day])

    def _season_means(self, daily: np.ndarray) -> np.ndarray:
        """(year, part, column) from (day, column), and NaN for a season with too few days."""
        sums, counts = group_sums(self.periods.period[self.known], daily[self.known], self.periods.count)
        return self.periods.by_year(
            sums / np.where(nearly_whole(counts, np.median(counts[counts > 0])), counts, np.nan)
        )

    def part_means(self, daily: np.ndarray) -> np.ndarray:
        """(part, column) the means of (day, column) values in each season of the year."""
        parts = self.periods.parts
        sums, counts = group_sums(self.periods.period[self.known] % parts, daily[self.known], parts)
        return sums / np.maximum(counts, 1)

    def leaks(self, sensitivities: np.ndarray) -> np.ndarray:
        """(2, part, column) the share of a season's change that is set by the one before, and by the one after.

        It follows the (day, column) `sensitivities`: a dry season's level does little to the first days of a wet one.
        """
        position = self.periods.position[:, None]
        ramped = sensitivities * _of_neighbour(position)
        sides = np.array([self.part_means(ramped * side) for side in (position < 0.5, position >= 0.5)])
        return sides / np.maximum(self.part_means(sensitivities), 1e-300)

    @property
    def annual_means(self) -> np.ndarray:
        """(year, column) anomalies, NaN for a year that lacks over a quarter of its seasons."""
        held = np.isfinite(self.observed).sum(axis=1)
        return np.nansum(_centred(self.observed), axis=1) / np.where(held >= 0.75 * self.periods.parts, held, np.nan)

    def annual_variance(self) -> np.ndarray:
        """(column,) over calendar years and water years alike, since users count either. NaN for too few."""
        anomalies, variances = (self.record.daily_means - self.seasonal_cycle[self.day])[self.known], []
        for offset in (0, _WATER_YEAR):
            year = self.year + (self.day + offset >= self.season.length)
            sums, counts = group_sums(year[self.known], anomalies, self.year.max() + 2)
            variances.append(_variance(sums / np.where(nearly_whole(counts), counts, np.nan)))
        return _mean(np.array(variances), axis=0)

    def sensitivity(self, values: np.ndarray, position: int, soft: SoftRange) -> np.ndarray:
        """(day,) how far each day's mean moves for a small change of level."""
        return block_sensitivity(self.record.by_day(values), self.anchor[position], soft)

    def remove_levels(self, series: np.ndarray, ranges: Sequence[SoftRange]) -> None:
        """From (column, step) `series`, take the part of each season's level that its weather does not explain.

        The variance that is added later then leaves that of the single steps as it was.
        """
        periods, known = self.periods, self.known
        piece = (_PIECES * (periods.period + periods.position)).astype(int)
        for position in np.flatnonzero(self.has_level).tolist():
            own, soft = self.observed[:, :, position, None], ranges[position]
            anomalies = self.record.daily_means[:, position] - self.seasonal_cycle[self.day, position]
            sums, counts = group_sums(piece[known], anomalies[known, None], _PIECES * periods.count)
            pieces = (sums / np.where(counts > 0, counts, np.nan)).reshape(*own.shape[:2], _PIECES)
            weather = _mean(_mean((_centred(pieces - own)) ** 2, axis=2), axis=0) / (_PIECES - 1)
            share = 1 - np.sqrt(np.minimum(weather / np.maximum(_variance(own)[:, 0], 1e-300), 1))
            sensitivity = self._season_means(self.sensitivity(series[position], position, soft)[:, None])
            change = _as_change(np.nan_to_num(-share[:, None] * _centred(own)), sensitivity, self.skewed[position])
            daily = periods.on_days(change.reshape(-1, 1), slice(None))[0]
            change_blocks(self.record.by_day(series[position]), daily, self.anchor[position], soft)


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    """Of the values that are known, and NaN without a warning where none is."""
    count = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(count > 0, count, np.nan)


def _centred(by_year: np.ndarray) -> np.ndarray:
    return by_year - _mean(by_year, axis=0)


def _variance(by_year: np.ndarray) -> np.ndarray:
    """Over the first axis, and NaN where too few years are known."""
    count = np.isfinite(by_year).sum(axis=0)
    return np.nansum(_centred(by_year) ** 2, axis=0) / np.where(count >= FEWEST_MODEL_YEARS, count - 1, np.nan)


def _running_years(seasons: np.ndarray) -> np.ndarray:
    """From (year, part, column), the means of the years that begin with each part."""
    parts, flat = seasons.shape[1], seasons.reshape(-1, seasons.shape[2])
    running = sum(flat[first : len(flat) - parts + first] for first in range(parts)) / parts
    return np.reshape(running, (-1, *seasons.shape[1:]))


def _as_change(anomaly: np.ndarray, sensitivity: np.ndarray, skewed: np.ndarray | bool) -> np.ndarray:
    """The change of level that moves a season's mean by `anomaly`. A column that can hardly move is not forced to."""
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.clip(np.nan_to_num(anomaly / sensitivity, posinf=0, neginf=0), *_SHARES)
    return np.where(skewed, share, anomaly / np.fmax(sensitivity, 0.25))


@dataclass(frozen=True, eq=False)
class SeasonSums:
    """Gives the mean of each generated season from the days that were drawn, without making their values."""

    days: np.ndarray  # (column, day, 4) mean anomaly, sensitivity, anomaly of the last step and of the step before it
    fades: list[np.ndarray]  # for each column (day after a join, 2): the mean share that is carried, and the last

    @classmethod
    def of(
        cls, slow: SlowComponents, series: np.ndarray, sensitivities: np.ndarray, fades: Sequence[JoinFade]
    ) -> SeasonSums:
        record, steps = slow.record, slow.record.steps_per_day
        by_day, cycle = series.reshape(len(series), -1, steps), slow.seasonal_cycle[slow.day].T
        last = by_day[:, :, -1] - cycle
        before = np.where(record.follows[::steps], np.roll(last, 1, axis=1), by_day[:, :, 0] - cycle)
        shares = [np.append(fade.shares, np.zeros(-len(fade.shares) % steps)).reshape(-1, steps) for fade in fades]
        return cls(
            np.stack([by_day.mean(axis=2) - cycle, sensitivities, last, before], axis=2, dtype=np.float32),
            [np.column_stack([each.mean(axis=1), each[:, -1]]) for each in shares],
        )

    def __call__(self, days: np.ndarray, joins: np.ndarray, periods: SeasonPeriods) -> tuple[np.ndarray, np.ndarray]:
        """Each (year, part, column): the mean anomaly of the drawn `days`, and its sensitivity. NaN for no day."""
        sums = np.zeros((len(self.days), periods.count, 2))
        for own, fade, total in zip(self.days, self.fades, sums, strict=True):
            _sum_periods(own, fade, days, joins, periods.period, total)
        counts = np.bincount(periods.period, minlength=periods.count)[:, None]
        anomaly, sensitivity = sums.T / np.where(counts > 0, counts, np.nan)
        return periods.by_year(anomaly), periods.by_year(sensitivity)


@kernel
def _sum_periods(
    record: np.ndarray, fade: np.ndarray, days: np.ndarray, joins: np.ndarray, period: np.ndarray, sums: np.ndarray
) -> None:
    """What is carried over joins counts too: it gives a persistent column much of its variation."""
    difference, last, age = 0.0, record[days[0], 3], 0
    for step, day in enumerate(days):
        if joins[step]:
            difference, age = last - record[day, 3], 0
        mean, last = record[day, 0], record[day, 2]
        if age < len(fade):
            mean, last = mean + difference * fade[age, 0], last + difference * fade[age, 1]
        age += 1
        sums[period[step], 0] += mean
        sums[period[step], 1] += record[day, 1]


class SideEffect(NamedTuple):
    """A change of one column's level moves the mean of another, as a stronger wind has larger components."""

    changed: int
    moved: int
    sensitivity: np.ndarray  # (part,)


@dataclass(eq=False)
class SeasonLevels:
    """Brings drawn seasons to k (R + a Z). Where years would vary too much, a is negative and damps their own mean."""

    model: AnnualModel
    skewed: np.ndarray  # (column,)
    has_level: np.ndarray  # (column,)
    deviation: np.ndarray  # (part, column) of the observed seasons
    centre: np.ndarray  # (part, column) the mean of R
    mixing: np.ndarray  # (factor, column) what each factor of the annual model adds to Z
    strength: np.ndarray  # (column,) a, in units of `deviation`
    gain: np.ndarray  # (part, column) k
    offset: np.ndarray  # (part, column) keeps the mean where a factor is held within its bounds
    leaks: np.ndarray  # as `SlowComponents.leaks`
    side_effects: Sequence[SideEffect]

    @classmethod
    def fit(
        cls,
        slow: SlowComponents,
        leaks: np.ndarray,
        side_effects: Sequence[SideEffect],
        drawn: np.ndarray,
        sensitivity: np.ndarray,
    ) -> SeasonLevels:
        """From a pilot run's seasons, as `SeasonSums` gives them."""
        annual = slow.annual_means
        counted = np.flatnonzero(np.isfinite(annual[:, 0]))
        model = AnnualModel.fit(annual[counted[0] : counted[-1] + 1][:_MOST_MODEL_YEARS], slow.record.drivers)
        variance = _variance(slow.observed)
        deviation = np.sqrt(np.where(np.isnan(variance), drawn.var(axis=0), variance))
        ones, none = np.ones_like(deviation), np.zeros(deviation.shape[1])
        untuned = model.loadings, none, ones, 0 * ones
        levels = cls(model, slow.skewed, slow.has_level, deviation, drawn.mean(axis=0), *untuned, leaks, side_effects)
        factors = model.factors(len(drawn), np.random.default_rng(0))
        factors = (factors - factors.mean(axis=0)) / factors.std(axis=0)
        wanted = slow.annual_variance()
        levels._match_variances(drawn, factors, wanted)
        if len(none) > 1:
            resampled = (levels.gain * drawn).mean(axis=1) / np.maximum(np.nanstd(annual, axis=0, ddof=1), 1e-300)
            levels.mixing = _lacking_covariance(model.loadings, resampled)
            levels._match_variances(drawn, factors, wanted)
        for _ in range(4):
            made = levels._match_seasons(drawn, sensitivity, factors)
            levels.offset = levels.offset - made.mean(axis=0) + levels.centre
        return levels

    def _match_seasons(self, drawn: np.ndarray, sensitivity: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """Correct k for what the ramps and bounds take away. Returns the seasons as they were before that."""
        changes = _spread(self._changes(drawn, sensitivity, factors), *self.leaks)
        made = drawn + sensitivity * changes + self._side_effects(changes)
        self.gain = np.clip(self.gain * self.deviation / np.maximum(np.sqrt(_variance(made[1:-1])), 1e-300), *_GAINS)
        return made

    def _match_variances(self, drawn: np.ndarray, factors: np.ndarray, annual_variance: np.ndarray) -> None:
        """Set a by bisection, and for each a the k that gives the seasons their variance."""
        own = drawn - self.centre
        if drawn.shape[1] == 1:
            lacking = 1 - own.var(axis=0)[0] / np.maximum(self.deviation[0] ** 2, 1e-300)
            self.strength = np.sqrt(np.maximum(lacking, 0))
            return
        (low, high), annual = np.multiply.outer(_STRENGTHS, np.ones(own.shape[2])), self._annual(factors)
        for _ in range(8):
            self.strength = (low + high) / 2
            seasons = self._with_years(own, annual)
            self.gain = np.clip(self.deviation / np.maximum(seasons.std(axis=0), 1e-300), *_GAINS)
            variance = _running_years(self.gain * seasons).var(axis=(0, 1))
            # Where the record has too few whole years to tell, a goes to 0.
            too_even = np.where(np.isnan(annual_variance), self.strength < 0, variance < annual_variance)
            low, high = np.where(too_even, self.strength, low), np.where(too_even, high, self.strength)

    def _annual(self, factors: np.ndarray) -> np.ndarray:
        """Z as (year, part, column), on a smooth curve through the years."""
        knots, parts = factors @ self.mixing, len(self.deviation)
        return knots[:, None] if parts == 1 else between_years(knots, range(len(knots)), parts)

    def _with_years(self, own: np.ndarray, annual: np.ndarray) -> np.ndarray:
        yearly = _spread(_spread(own, 0.25, 0.25), 0.3, 0.3)
        return own + np.maximum(self.strength, 0) * self.deviation * annual + np.minimum(self.strength, 0) * yearly

    def _changes(self, drawn: np.ndarray, sensitivity: np.ndarray, factors: np.ndarray) -> np.ndarray:
        own = np.nan_to_num(drawn - self.centre)
        lacking = self.gain * self._with_years(own, self._annual(factors)) - own + self.offset
        changes = _as_change(lacking, sensitivity, self.skewed) * self.has_level
        for _ in range(2 if self.side_effects else 0):
            changes = _as_change(lacking - self._side_effects(changes), sensitivity, self.skewed) * self.has_level
        return changes

    def _side_effects(self, changes: np.ndarray) -> np.ndarray:
        moved = np.zeros_like(changes)
        for effect in self.side_effects:
            moved[:, :, effect.moved] += effect.sensitivity * changes[:, :, effect.changed]
        return moved

    def simulate(self, drawn: np.ndarray, sensitivity: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """(period, column) changes of level for these drawn seasons: shares for skewed columns, else shifts.

        A long realisation is its own pilot for k, and its Z has the mean 0: a slow Z would leave it another climate.
        """
        levels, factors = replace(self), self.model.factors(len(drawn), random)
        if len(drawn) >= _OWN_PILOT_YEARS:
            factors -= factors.mean(axis=0)
            for _ in range(3):
                levels._match_seasons(drawn, sensitivity, factors)
        return levels._changes(drawn, sensitivity, factors).reshape(-1, drawn.shape[2])


def _spread(seasons: np.ndarray, before: np.ndarray | float, after: np.ndarray | float) -> np.ndarray:
    """(year, part, column) where each season takes these shares from the one before and after, if it has any."""
    if seasons.shape[1] == 1:
        return seasons
    flat = np.pad(seasons.reshape(-1, seasons.shape[2]), ((1, 1), (0, 0)))
    earlier, later = flat[:-2].reshape(seasons.shape), flat[2:].reshape(seasons.shape)
    return (1 - before - after) * seasons + before * earlier + after * later


def _lacking_covariance(loadings: np.ndarray, resampled: np.ndarray) -> np.ndarray:
    """Loadings, of unit variance, for the covariance that the `resampled` annual means lack.

    Weather is often local where the years are shared, so what is added must be more alike than the years are.
    """
    scores, sizes, axes = np.linalg.svd(loadings, full_matrices=False)
    rank = np.count_nonzero(sizes > 1e-6 * sizes[0])
    scores, sizes, axes = scores[:, :rank], sizes[:rank], axes[:rank]
    within = (resampled - resampled.mean(axis=0)) @ axes.T
    variances, directions = np.linalg.eigh(np.diag(sizes**2) - within.T @ within / len(within))
    # A little of the observed covariance remains, for a column that lacks nothing in common with the others.
    root = (directions * np.sqrt(np.maximum(variances, 0))) @ directions.T + 0.02 * np.diag(sizes)
    mixing = scores @ root @ axes
    return mixing / np.maximum(np.linalg.norm(mixing, axis=0), 1e-12)
