"""The time steps of one place, member after member, and the figures by month and year that follow from them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from climgui.cf.calendars import month_numbers, to_dates, to_time
from climgui.cf.reports import is_even, local_steps, reported
from climgui.cf.seasons import Season, season_covered
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY
from climgui.stats.sampling import mean_interval, quantile_interval, share_interval

_MEMBERS_APART = 10**7 * DAY  # on the clock, so that nothing runs from one member into the next


@dataclass(frozen=True, eq=False)
class RecordSteps:
    """A block is one year of one member. Figures by month have 13 columns, of which the last is the whole year."""

    clock: TimeAxis  # ascending; the first member's are the true times
    months: np.ndarray  # (step,) counted from January of `years[0]`, and on through the members
    seconds: np.ndarray  # (step,) that each stands for, or (1,) if all are alike
    years: range  # from the one before the first, so that a year can start in any month
    season: Season  # the part of the year that the record covers
    weights: np.ndarray  # (member,)
    evidence: float  # as in `stats.sampling`
    counted: np.ndarray | None = None  # (step,) those in one cluster. The others still join runs and count as time

    @classmethod
    def of(cls, axis: TimeAxis, weights: np.ndarray, evidence: float) -> RecordSteps:
        first, last = month_numbers(axis.times[[0, -1]], axis.calendar) // 12
        years, members = range(first - 1, last + 1), np.arange(len(weights), dtype=np.int32)[:, None]
        edges = to_time(years[0], np.arange(1, 12 * len(years) + 2), 1, 0, axis.calendar)
        months = np.repeat(np.arange(len(edges) - 1, dtype=np.int32), np.diff(np.searchsorted(axis.times, edges)))
        season = season_covered(axis.times[:1_000_000], axis.calendar)
        if len(weights) > 1:
            months = (months + 12 * len(years) * members).ravel()
            axis = replace(axis, times=(axis.times + _MEMBERS_APART * members.astype(np.int64)).ravel())
        if 12 * len(years) * (len(weights) + 1) < 2**15:
            months = months.astype(np.int16)
        return cls(axis, months, _seconds_of(axis), years, season, weights, evidence)

    def where(self, known: np.ndarray) -> RecordSteps:
        """The steps that are `known`, at their own step: a buoy may give waves on one row in six."""
        if known.all():
            return self
        clock, counted = reported(self.clock, known), None if self.counted is None else self.counted[known]
        return replace(self, clock=clock, months=self.months[known], seconds=_seconds_of(clock), counted=counted)

    def __len__(self) -> int:
        return len(self.months)

    def steps_for(self, seconds: int) -> int:
        """The fewest steps that last so long."""
        return max(-(-seconds // max(self.clock.step, 1)), 1)

    def member_at(self, positions: np.ndarray) -> np.ndarray:
        return self.months[positions] // (12 * len(self.years))

    def times_at(self, positions: np.ndarray) -> np.ndarray:
        return self.clock.times[positions] - _MEMBERS_APART * self.member_at(positions).astype(np.int64)

    @cached_property
    def month(self) -> np.ndarray:
        """(step,) from 0."""
        return self.spread(self.months[self.month_starts] % 12, np.int8)

    @cached_property
    def month_starts(self) -> np.ndarray:
        """The position of the first step of each month that has any."""
        return np.flatnonzero(np.append(len(self) > 0, self.months[1:] != self.months[:-1]))

    def spread(self, by_month: np.ndarray, dtype: type) -> np.ndarray:
        """(step,) from a value for each of `month_starts`."""
        return np.repeat(by_month.astype(dtype), np.diff(self.month_starts, append=len(self)))

    @property
    def first_month(self) -> int:
        """From 0: January, unless the record is of a season that crosses the new year."""
        return self.season.first[0] - 1 if self.season.crosses_new_year else 0

    @cached_property
    def block(self) -> np.ndarray:
        """(step,) the number of each one's block."""
        return (self.months - self.first_month) // 12

    @cached_property
    def block_weights(self) -> np.ndarray:
        return np.repeat(self.weights, len(self.years))

    def by_month(self, function: np.ufunc, values: np.ndarray, first_month: int | None = None) -> np.ndarray:
        """(block, 12) sums of (step,) `values` with `np.add`, or else such as maxima, with NaN for no value."""
        table = np.full(12 * len(self.block_weights), 0 if function is np.add else np.nan, float)
        if len(self):
            dtype = np.int32 if values.dtype == bool else float
            table[self.months[self.month_starts]] = function.reduceat(values, self.month_starts, dtype=dtype)
        first = self.first_month if first_month is None else first_month
        return np.roll(np.roll(table, -first).reshape(-1, 12), first, axis=1)

    def totals(self, values: np.ndarray | None = None) -> np.ndarray:
        """(block, 13) the sums of (step,) `values` times their seconds over the counted steps; or the seconds alone."""
        values = np.broadcast_to(True, len(self)) if values is None else values
        if self.counted is not None:
            values = values * self.counted
        if len(self.seconds) > 1:
            return with_year(self.by_month(np.add, values * self.seconds))
        return with_year(self.by_month(np.add, values) * self.seconds)

    def coverage(self, first_month: int | None = None) -> np.ndarray:
        """(block, 13) the share of each month and year that has data. Only the record's season counts."""
        if self.clock.frequency.months:
            held = with_year(self.by_month(np.add, np.ones(len(self), bool), first_month))
            return held / np.maximum(held.max(axis=0), 1)
        if len(self.seconds) > 1:
            seconds = self.by_month(np.add, self.seconds, first_month)
        else:
            seconds = self.by_month(np.add, np.broadcast_to(True, len(self)), first_month) * self.seconds
        usual = self.month_seconds
        year = seconds[:, usual > 0].sum(axis=1) / usual.sum()
        return np.column_stack([seconds / np.where(usual > 0, usual, 30 * DAY), year])

    @cached_property
    def month_seconds(self) -> np.ndarray:
        """(12,) of each month that lie in the season, in a mean year."""
        calendar = self.clock.calendar
        days = np.arange(int(to_time(2001, 1, 1, 0, calendar)), int(to_time(2005, 1, 1, 0, calendar)), DAY)
        return np.bincount(to_dates(days, calendar).month - 1, self.season.locate(days, calendar)[0], 12) * DAY / 4

    @cached_property
    def years_covered(self) -> np.ndarray:
        """(13,) how many of each month, and how many years, the steps of all members add up to."""
        return self.coverage().sum(axis=0)

    def means(self, values: np.ndarray) -> np.ndarray:
        """(3, 13) of (step,) `values`, with their intervals."""
        return mean_interval(self.totals(values), self.totals(), self.block_weights, self.evidence)

    def shares(self, hits: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        """(3, 13) the % of the time `among` these steps that are `hits`, with their intervals."""
        return 100 * share_interval(self.totals(hits), self.totals(among), self.block_weights, self.evidence)

    def class_totals(self, classes: np.ndarray, count: int, values: np.ndarray | None = None) -> np.ndarray:
        """(block, class) as `totals`, for (step,) `classes` from 0 up to `count`."""
        totals = np.zeros((len(self.block_weights), count))
        for block, steps in self._block_slices():
            weights = np.broadcast_to(self.seconds, len(self))[steps]
            for factor in (values, self.counted):
                weights = weights if factor is None else weights * factor[steps]
            totals[block] = np.bincount(classes[steps], weights, count)
        return totals

    def class_shares(self, totals: np.ndarray) -> np.ndarray:
        """(3, class) the % of the time in each class of `class_totals`, with their intervals."""
        return 100 * share_interval(totals, totals.sum(axis=1, keepdims=True), self.block_weights, self.evidence)

    def _block_slices(self) -> Iterator[tuple[int, slice]]:
        edges = np.searchsorted(self.block, np.arange(len(self.block_weights) + 1, dtype=self.block.dtype))
        return ((int(block), slice(*edges[block : block + 2])) for block in np.flatnonzero(np.diff(edges)))

    def step_weights(self, chosen: np.ndarray | slice) -> np.ndarray | None:
        """(chosen step,) how much each counts, by its member and by how long it lasts. `None` if all count alike."""
        if len(self.seconds) == 1 and not np.ptp(self.weights):
            return None
        return self.block_weights[self.block[chosen]] * np.broadcast_to(self.seconds, len(self))[chosen]

    def counted_among(self, among: np.ndarray | None) -> np.ndarray | slice:
        """An index of the counted steps that are `among` these."""
        if self.counted is None:
            return slice(None) if among is None else among
        return self.counted if among is None else among & self.counted

    def quantiles(self, values: np.ndarray, probabilities: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        """(3, probability) of the counted (step,) `values` that are `among` these, with their intervals."""
        chosen = self.counted_among(among)
        weights = self.step_weights(chosen)
        return quantile_interval(values[chosen], self.block[chosen], probabilities, weights, self.evidence)

    def monthly_quantiles(self, values: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """(3, 13, probability) as `quantiles`."""
        found = [self.quantiles(values, probabilities, self.month == month) for month in range(12)]
        return np.stack([*found, self.quantiles(values, probabilities)], axis=1)

    def member_means(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """(member, ...) the ratio of two `totals` in each member."""
        sums, counts = (each.reshape(len(self.weights), -1, *each.shape[1:]).sum(axis=1) for each in (sums, counts))
        return sums / np.where(counts > 0, counts, np.nan)

    def on_years(self, by_block: np.ndarray, years: np.ndarray) -> np.ndarray:
        """(year,) a figure of each block for these `years`, as a mean over the members that have it."""
        values = by_block.reshape(len(self.weights), -1)
        weights = self.weights @ ~np.isnan(values)
        means = self.weights @ np.nan_to_num(values) / np.where(weights > 0, weights, np.nan)
        held = (years >= self.years.start) & (years < self.years.stop)
        return np.where(held, means[np.where(held, years - self.years.start, 0)], np.nan)


def with_year(by_month: np.ndarray) -> np.ndarray:
    return np.column_stack([by_month, by_month.sum(axis=1)])


def quietest_month(activity: np.ndarray) -> int:
    """From 0: the middle of the part of the year in which (12,) `activity` is lowest, taken from its first harmonic."""
    phase = np.angle(np.nan_to_num(activity) @ np.exp(2j * np.pi * (np.arange(12) + 0.5) / 12))
    return round(phase * 6 / np.pi + 6) % 12


def _seconds_of(axis: TimeAxis) -> np.ndarray:
    """A value stands for the step at which the record then runs, or for the time to the next if that is shorter."""
    if len(axis) < 2 or axis.frequency.months or np.count_nonzero(axis.follows) == len(axis) - 1:
        return np.array([max(axis.step, 1)])
    seconds = local_steps(axis)
    if not is_even(axis):
        seconds[:-1] = np.minimum(seconds[:-1], np.diff(axis.times))
    return seconds if np.ptp(seconds) else seconds[:1].copy()
