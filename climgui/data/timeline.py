"""Which time steps a selection takes. All of it follows from the times alone."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from climgui.cf import calendars
from climgui.cf.calendars import month_numbers
from climgui.cf.intervals import Bounds
from climgui.cf.seasons import Season
from climgui.cf.time_axis import Frequency, TimeAxis
from climgui.core.durations import DAY, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of, period_ends, period_in_words
from climgui.data.selection import Selection

if TYPE_CHECKING:
    import xarray as xr

ABSENT = -1  # in `steps`: a time that no file holds, put in to be filled


@dataclass(frozen=True, eq=False)
class SelectedTimes(TimeAxis):
    """A time axis that knows where in the source each of its times is stored."""

    steps: np.ndarray  # (time,) positions in the source's times
    lengths: np.ndarray | None = None  # (time,) seconds that resampled values cover: a winter is no year
    gaps_opened: bool = False  # the absent times that are to be filled are in it already

    @staticmethod
    def of_steps(times: np.ndarray, steps: np.ndarray, calendar: str) -> SelectedTimes:
        """These `steps` of a source's `times`."""
        own = times[steps]
        return SelectedTimes(own, calendar, Frequency.of(own, calendar), steps)

    @staticmethod
    def of(data: xr.Dataset | xr.DataArray) -> SelectedTimes:
        """Of a dataset in memory. One that was resampled remembers what its values cover, in `encoding`."""
        times, known = data["time"].to_numpy(), data["time"].encoding.get("timeline")
        steps = np.arange(len(times))
        if known is not None and np.isin(times, known.times).all():
            return replace(known.take(np.searchsorted(known.times, times)), steps=steps)
        return SelectedTimes.of_steps(times, steps, calendar_of(data))

    def encoding(self) -> dict[str, Any]:
        """For a dataset's time coordinate: what its stamps alone do not tell."""
        return {} if self.lengths is None else {"timeline": self, "resampled": Bounds(self.times, *self.intervals())}

    def take(self, which: np.ndarray | slice) -> Self:
        lengths = None if self.lengths is None else self.lengths[which]
        return replace(self, times=self.times[which], steps=self.steps[which], lengths=lengths)

    @property
    def has_own_lengths(self) -> bool:
        return self.lengths is not None

    def intervals(self, stamped_at_end: bool = False) -> tuple[np.ndarray, np.ndarray]:
        return super().intervals(stamped_at_end) if self.lengths is None else (self.times, self.times + self.lengths)

    def has_step(self, frequency: Frequency) -> bool:
        """Whether this is the step throughout, with no stamps between."""
        same = frequency.months == self.frequency.months and (frequency.months or frequency.seconds == self.step)
        return bool(same) and not (np.diff(self.times) < 0.9 * self.step).any()

    def in_period(self, period: str, option: str) -> Self:
        """From START/END. Either end may be left open, and one date stands for all of its year, month or day."""
        parts = period_ends(period, option)
        try:
            first = calendars.parse_time(parts[0], self.calendar) if parts[0] else self.times[0]
            last = calendars.parse_time(parts[-1], self.calendar, end=True) if parts[-1] else self.times[-1]
        except ClimguiError as error:
            raise ClimguiError(str(error), option) from None
        if all(parts) and last < first:
            raise ClimguiError(
                f"The period {period_in_words(period)} ends before it starts. Exchange its ends.", option
            )
        chosen = self.take(slice(*np.searchsorted(self.times, (first, last + 1))))
        if not len(chosen):
            raise ClimguiError(
                f"There are no data {period_in_words(period)}: the record runs from {self.span()}. "
                "Choose another period.",
                option,
            )
        return chosen

    def with_gaps_opened(self, longest: int) -> Self:
        """With `ABSENT` steps put into the gaps that last up to `longest` seconds."""
        if not self.step:
            return self
        missing = np.maximum(np.rint(np.diff(self.times) / self.step).astype(np.int64) - 1, 0)
        missing[missing * self.step > longest] = 0
        before = np.repeat(np.arange(len(missing)), missing)
        count = 1 + np.arange(len(before)) - np.repeat(np.cumsum(missing) - missing, missing)
        if months := self.frequency.months:
            year, month, day, second = calendars.to_dates(self.times[before], self.calendar)
            added = calendars.to_time(year, month + count * months, np.minimum(day, 28), second, self.calendar)
        else:
            added = self.times[before] + count * self.step
        return replace(self._with_added(before, added, ABSENT), gaps_opened=True)

    def with_next_steps(self, stored: np.ndarray) -> Self:
        """With the step that follows each period or season, where the source's times, `stored`, have it."""
        ends = np.flatnonzero(np.append(np.diff(self.times) > self.step, True) & (self.steps != ABSENT))
        following = np.minimum(np.searchsorted(stored, self.times[ends] + self.step), len(stored) - 1)
        held = stored[following] == self.times[ends] + self.step
        return self._with_added(ends[held], stored[following[held]], following[held])

    def _with_added(self, after: np.ndarray, times: np.ndarray, steps: np.ndarray | int) -> Self:
        lengths = None if self.lengths is None else np.insert(self.lengths, after + 1, self.lengths[after])
        times, steps = np.insert(self.times, after + 1, times), np.insert(self.steps, after + 1, steps)
        return replace(self, times=times, steps=steps, lengths=lengths)

    def leap_days(self) -> np.ndarray:
        """(time,) which are on a 29 February that other years lack."""
        if self.frequency.months or self.calendar == "360_day":
            return np.zeros(len(self), bool)
        dates = calendars.to_dates(self.times, self.calendar)
        return (dates.month == 2) & (dates.day == 29)


def select_times(
    record: SelectedTimes, selection: Selection, progress: Progress, base_period: str | None = None
) -> SelectedTimes:
    """The selected times of a record, or those of a `base_period`, which may hold parts of seasons."""
    line = record
    if base_period:
        line = line.in_period(base_period, "base_period")
    elif selection.period:
        line = line.in_period(selection.period, "period")
    if selection.fill_gaps:  # first, so that a season is whole if it lacks only steps that will be filled
        line = line.with_gaps_opened(parse_duration(selection.fill_gaps))
    if selection.season:
        line, years = _in_season(line, selection.season)
        if not base_period or selection.resample == "year":
            line = _whole_seasons(line, years, selection.season, progress)
    return _without_leap_days(line, progress) if selection.skip_leap_day else line


def _without_leap_days(line: SelectedTimes, progress: Progress) -> SelectedTimes:
    leap = line.leap_days()
    if leap.all():
        raise ClimguiError(
            "Only 29 February is selected, and it is to be skipped. Choose a longer period.", "period", "skip_leap_day"
        )
    if leap.any():
        progress.note(f"29 February is left out, in {counted(len(np.unique(line.times[leap] // DAY)), 'year')}.")
    return line.take(~leap)


def _in_season(line: SelectedTimes, name: str) -> tuple[SelectedTimes, np.ndarray]:
    """The times in the season, and the year in which each one's season began."""
    if line.frequency.months >= 12:
        raise ClimguiError(
            f"The data have one value a year, so the season {name} cannot be taken. Leave it out.", "season"
        )
    inside, years = Season.parse(name).locate(line.times, line.calendar)
    if not inside.any():
        raise ClimguiError(
            f"There are no data in the season {name} from {line.span()}. Choose another season.", "season"
        )
    return line.take(inside), years[inside]


def _whole_seasons(line: SelectedTimes, years: np.ndarray, name: str, progress: Progress) -> SelectedTimes:
    season = Season.parse(name)
    firsts = np.flatnonzero(np.diff(years, prepend=years[0] - 1))
    lasts = np.append(firsts[1:], len(years)) - 1
    whole = _are_whole(line, season, years[firsts], line.times[firsts], line.times[lasts])
    parts = listed([season.label(year) for year in years[firsts][~whole]])
    if not whole.any():
        raise ClimguiError(
            f"The data hold no whole season {name}, only parts of {parts}. Choose a longer period.", "period", "season"
        )
    if parts:
        progress.note(f"Part seasons are left out: {parts}.")
    return line.take(np.repeat(whole, lasts - firsts + 1))


def _are_whole(
    line: SelectedTimes, season: Season, years: np.ndarray, firsts: np.ndarray, lasts: np.ndarray
) -> np.ndarray:
    begin, end = season.bounds(years, line.calendar)
    if months := line.frequency.months:
        late = month_numbers(firsts, line.calendar) - month_numbers(begin, line.calendar)
        early = month_numbers(end - 1, line.calendar) - month_numbers(lasts, line.calendar)
        # A season given by dates may hold only the unstamped part of its outer months.
        return (late < months + (season.first[1] > 1)) & (early < months + (season.last[1] < 28))
    # Inside the record, a few steps missing at a season's edge are a gap like any other.
    late_limit, early_limit = (np.maximum((end - begin) // 10, line.step) for _ in range(2))
    late_limit[0] = early_limit[-1] = line.step
    last_day = calendars.to_dates(end - 1, line.calendar)
    leap = (last_day.month == 2) & (last_day.day == 29) & (line.calendar != "360_day")
    return (firsts - begin < late_limit) & (end - DAY * leap - lasts <= early_limit)
