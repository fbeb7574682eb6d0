"""A time axis: its stamps, calendar and frequency, the interval that each value covers, and how two axes match."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from climgui.cf.calendars import NO_TIME, days_in_month, format_time, in_calendar, month_numbers, to_dates, to_time
from climgui.core.durations import DAY, format_duration, parse_duration, parse_months, steps_in
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import calendar_of

if TYPE_CHECKING:
    import xarray as xr

_SHORTEST_MONTH, _MEAN_MONTH = 28 * DAY, 30.436875 * DAY
_SHORTEST_YEAR = 359 * DAY
_MONTH_SLACK = 4 * DAY  # by which months, and the stamps in them, may differ


@dataclass(frozen=True, order=True)
class Frequency:
    """The step of a time axis: a fixed duration, or whole calendar months."""

    seconds: int  # the usual distance between stamps; 0 for a single time
    months: int = 0

    @classmethod
    def of(cls, times: np.ndarray, calendar: str) -> Frequency:
        """Stamps about a month apart are calendar months, unless they drift through the month, as every 30th day."""
        step = step_of(times)
        if step >= _SHORTEST_MONTH and (np.diff(times) == step).all():
            day = to_dates(times, calendar).day
            if min(np.ptp(day), np.ptp((day + 15) % 30)) * DAY > _MONTH_SLACK:
                return cls(step)
        return cls.of_step(step)

    @classmethod
    def of_step(cls, step: int) -> Frequency:
        """From the usual distance alone, in seconds."""
        return cls(step, round(step / _MEAN_MONTH) if step >= _SHORTEST_MONTH else 0)

    @classmethod
    def parse(cls, text: str) -> Frequency:
        """From `month`, `year` or a duration such as `6h`."""
        return {"month": cls(30 * DAY, 1), "year": cls(365 * DAY, 12)}.get(text) or cls(parse_duration(text))

    @property
    def period(self) -> str | None:
        """The `day`, `month` or `year` that a value stands for, wherever in it the stamp lies; else `None`."""
        return {1: "month", 12: "year"}.get(self.months, "day" if self.seconds == DAY else None)

    @property
    def spans_a_year(self) -> bool:
        """Whether a step lasts a year or more, so that there are no seasons."""
        return self.seconds >= _SHORTEST_YEAR

    @property
    def slack(self) -> int:
        """The seconds by which two stamps may be more or less than a step apart, and still be neighbours."""
        return _MONTH_SLACK if self.months else self.seconds // 10

    def steps_in(self, duration: str, subject: str) -> int:
        """How many steps a duration holds, which may be in months or years. `subject` names the option in a refusal."""
        months = parse_months(duration)
        if not self.months:
            return steps_in(duration, self.seconds, subject) if months is None else self._in_months(months)
        seconds = parse_duration(duration) if months is None else months * _MEAN_MONTH
        steps = round(seconds / (self.months * _MEAN_MONTH))
        if (
            abs(seconds - steps * self.months * _MEAN_MONTH) > max(_MONTH_SLACK, 0.015 * seconds)
            or (months or 0) % self.months
        ):
            raise ClimguiError(
                f"{subject} is {duration}, but the data's time step is {self}. "
                f"Give a multiple of the step, such as {self.times(max(steps, 1))}.",
                subject,
            )
        return steps

    def _in_months(self, months: int) -> int:
        return round(months * _MEAN_MONTH / DAY) * DAY // self.seconds

    def times(self, count: int) -> Frequency:
        """The length of so many steps."""
        return Frequency(count * self.seconds, count * self.months)

    def __str__(self) -> str:
        if self.months > 12 and not self.months % 12:
            return f"{self.months // 12} years"
        if not self.months:
            return format_duration(self.seconds)
        return {1: "1 month", 12: "1 year"}.get(self.months, f"{self.months} months")


@dataclass(frozen=True, eq=False)
class TimeAxis:
    times: np.ndarray  # (time,) seconds, ascending and without repeats; there may be gaps
    calendar: str
    frequency: Frequency

    @staticmethod
    def of(data: xr.Dataset | xr.DataArray) -> TimeAxis:
        return TimeAxis.from_times(data["time"].to_numpy(), calendar_of(data))

    @staticmethod
    def from_times(times: np.ndarray, calendar: str) -> TimeAxis:
        return TimeAxis(times, calendar, Frequency.of(times, calendar))

    def __len__(self) -> int:
        return len(self.times)

    def take(self, which: np.ndarray | slice) -> Self:
        """Some of the times. They keep the frequency of the whole."""
        return replace(self, times=self.times[which])

    @property
    def step(self) -> int:
        """The usual distance between stamps, in seconds."""
        return self.frequency.seconds

    @property
    def has_own_lengths(self) -> bool:
        """Whether `intervals` knows more than the stamps tell, as after resampling."""
        return False

    @cached_property
    def follows(self) -> np.ndarray:
        """(time,) whether each time comes one step after the one before."""
        return _follows(self.times, self.frequency)

    @cached_property
    def positions(self) -> np.ndarray:
        """(time,) the nearest whole number of steps from the first time."""
        step = max(self.step, 1)
        if self.frequency.months:
            return np.concatenate([[0], np.cumsum((np.diff(self.times) + step // 2) // step)])
        return (self.times - self.times[0] + step // 2) // step

    def at_positions(self, wanted: np.ndarray) -> np.ndarray:
        """The index of the time at each of these `positions`, or -1 where there is none."""
        found = np.minimum(np.searchsorted(self.positions, wanted), len(self) - 1)
        return np.where(self.positions[found] == wanted, found, -1)

    def later(self, time: int, steps: np.ndarray) -> np.ndarray:
        """The stamps so many `steps` after one. Months keep their day, or their last day where the axis has those."""
        if not self.frequency.months:
            return time + steps * self.step
        year, month, day, second = to_dates(time, self.calendar)
        month = month + steps * self.frequency.months
        at_ends = (to_dates(self.times[:12] + DAY, self.calendar).day == 1).all()
        day = np.minimum(31 if at_ends else day, days_in_month(year, month, self.calendar))
        return to_time(year, month, day, second, self.calendar)

    def intervals(self, stamped_at_end: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The first second that each value covers, and the first after it, each as (time,).

        A daily, monthly or yearly value covers its calendar day, month or year, wherever in it the stamp lies. Any
        other covers the step from its stamp. With `stamped_at_end`, as for accumulations, it is the step before.
        """
        months, calendar = self.frequency.months, self.calendar
        if months:
            first = month_numbers(self.times, calendar) - months * stamped_at_end
            first -= first % 12 if months == 12 else 0
            return to_time(0, first + 1, 1, 0, calendar), to_time(0, first + 1 + months, 1, 0, calendar)
        start = self.times - self.step if stamped_at_end else period_starts(self.times, calendar, self.frequency.period)
        return start, start + self.step

    def durations(self) -> np.ndarray:
        """(time,) the seconds that each value covers. Months differ."""
        start, end = self.intervals()
        return end - start

    def middles(self) -> np.ndarray:
        """(time,) the middle of the time that each value covers."""
        return np.add(*self.intervals()) // 2

    def span(self) -> str:
        return " to ".join(format_time(time, self.calendar) for time in self.times[[0, -1]])


def step_of(times: np.ndarray) -> int:
    """The usual distance between times, in seconds; 0 for a single time."""
    if len(times) < 2:
        return 0
    distances = np.diff(times)
    # Partitioning is slow on values that are nearly all equal, which is the usual case.
    if 2 * np.count_nonzero(distances == distances[0]) > len(distances):
        return int(distances[0])
    return int(np.partition(distances, (len(distances) - 1) // 2)[(len(distances) - 1) // 2])


def follows_on(times: np.ndarray, step: int | None = None) -> np.ndarray:
    """`TimeAxis.follows`, for bare times."""
    return _follows(times, Frequency.of_step(step_of(times) if step is None else step))


def _follows(times: np.ndarray, frequency: Frequency) -> np.ndarray:
    return np.concatenate([[False], np.abs(np.diff(times) - frequency.seconds) <= frequency.slack])[: len(times)]


def period_starts(times: np.ndarray, calendar: str, period: str | None) -> np.ndarray:
    """Each time moved to the start of its `day`, `month` or `year`; with `None`, left as it is."""
    if period in (None, "day"):
        return times // DAY * DAY if period else times
    year, month, _, _ = to_dates(times, calendar)
    return to_time(year, month if period == "month" else 1, 1, 0, calendar)


def times_in(axis: TimeAxis, calendar: str, period: str | None) -> np.ndarray:
    """An axis's times in another calendar, with `NO_TIME` for days that it lacks. No month or year is lost."""
    if period in ("month", "year") and calendar != axis.calendar:
        year, month, day, second = to_dates(axis.times, axis.calendar)
        return to_time(year, month, np.minimum(day, 28), second, calendar)
    return in_calendar(axis.times, axis.calendar, calendar)


def align(target: TimeAxis, other: TimeAxis) -> np.ndarray:
    """For each time of `target`, the position in `other` of the value that goes with it, or -1.

    Dates are matched across calendars by `in_calendar`. If the longer of the two steps is a day, a month or a year,
    the value is the nearest in the same one. Otherwise it is the nearest within half that step, and of two the
    earlier. So nothing is taken from across a gap. A finer `other` is sampled, not averaged: resample it first.
    """
    found = np.full(len(target), -1)
    longer = max(target.frequency, other.frequency)
    times = times_in(target, other.calendar, longer.period)
    exists = np.flatnonzero(times != NO_TIME)
    if not len(other) or not len(exists):
        return found
    times = times[exists]
    after = np.searchsorted(other.times, times)
    candidates = np.clip([after - 1, after], 0, len(other) - 1)
    distances = np.abs(other.times[candidates] - times).astype(float)
    if longer.period:
        own, theirs = (period_starts(each, other.calendar, longer.period) for each in (times, other.times))
        distances[theirs[candidates] != own] = np.inf
    else:
        distances[distances > longer.seconds / 2] = np.inf
    nearest = np.where(distances[1] < distances[0], candidates[1], candidates[0])
    found[exists] = np.where(np.isfinite(distances.min(axis=0)), nearest, -1)
    return found


def nearest_step(times: np.ndarray, time: int | None) -> int:
    """The position of the nearest of the sorted `times`; the first if there is no `time`."""
    if time is None:
        return 0
    after = min(int(np.searchsorted(times, time)), len(times) - 1)
    return after - int(after > 0 and time - times[after - 1] < times[after] - time)


def sorted_distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique` for a flat array without NaN. That hashes integers, which is far slower on a long time axis."""
    ordered = np.sort(values)
    return ordered[np.concatenate([np.ones(min(len(ordered), 1), bool), ordered[1:] != ordered[:-1]])]
