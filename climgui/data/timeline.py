"""Which time steps a selection takes. All of it follows from the times alone."""

from dataclasses import dataclass

import numpy as np

from climgui.cf import calendars
from climgui.cf.calendars import month_numbers
from climgui.cf.seasons import Season
from climgui.core.durations import DAY, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.data.selection import Selection

ABSENT = -1  # in `steps`: a time that no file holds, put in to be filled


@dataclass(frozen=True)
class Timeline:
    times: np.ndarray
    steps: np.ndarray  # each time's position in the source's times
    step: int  # of the whole record, in seconds
    calendar: str

    def keep(self, which: np.ndarray | slice) -> "Timeline":
        return Timeline(self.times[which], self.steps[which], self.step, self.calendar)

    @property
    def months(self) -> int:
        """The step in months; 0 if it is shorter."""
        return round(self.step / calendars.year_length(self.calendar) * 12) if self.step >= 28 * DAY else 0

    def step_seconds(self) -> np.ndarray:
        """How long each time lasts: months differ."""
        if not self.months:
            return np.full(len(self.times), self.step)
        first = month_numbers(self.times, self.calendar) + 1
        start, end = (calendars.to_time(0, month, 1, 0, self.calendar) for month in (first, first + self.months))
        return end - start

    def span(self) -> str:
        return " to ".join(calendars.format_time(time, self.calendar) for time in self.times[[0, -1]])


def format_step(step: int) -> str:
    if 360 * DAY <= step <= 366 * DAY:
        return "1 year"
    return "1 month" if 28 * DAY <= step <= 31 * DAY else format_duration(step)


def select_times(record: Timeline, selection: Selection, notes: list[str], whole_seasons: bool = True) -> Timeline:
    line = _in_period(record, selection.period) if selection.period else record
    if selection.fill_gaps:
        line = _with_short_gaps_opened(line, parse_duration(selection.fill_gaps))
    if selection.season:
        line = _in_season(line, selection.season, notes, whole_seasons)
    if selection.skip_leap_day and not line.months and line.calendar != "360_day":
        dates = calendars.to_dates(line.times, line.calendar)
        leap = (dates.month == 2) & (dates.day == 29)
        if leap.all():
            raise ClimguiError("Only 29 February is selected, and it is to be skipped. Choose a longer period.")
        if leap.any():
            notes.append(f"29 February is left out, in {counted(len(np.unique(dates.year[leap])), 'year')}.")
            line = line.keep(~leap)
    return line


def _in_period(line: Timeline, period: str) -> Timeline:
    """Either end may be left open, and one date stands for all of its year, month or day."""
    parts = [part.strip() for part in period.split("/")]
    if len(parts) > 2:
        raise ClimguiError(f"The period {period!r} has too many slashes. Write it as 1991-01-01/2020-12-31.")
    first = calendars.parse_time(parts[0], line.calendar) if parts[0] else line.times[0]
    last = calendars.parse_time(parts[-1], line.calendar, end=True) if parts[-1] else line.times[-1]
    if all(parts) and last < first:
        raise ClimguiError(f"The period {period} ends before it starts. Give it as START/END.")
    chosen = line.keep(slice(*np.searchsorted(line.times, (first, last + 1))))
    if not len(chosen.times):
        raise ClimguiError(f"There are no data in {period}: the record runs from {line.span()}. Choose another period.")
    return chosen


def _with_short_gaps_opened(line: Timeline, longest: int) -> Timeline:
    if not line.step:
        return line
    missing = np.maximum(np.rint(np.diff(line.times) / line.step).astype(np.int64) - 1, 0)
    missing[missing * line.step > longest] = 0
    before = np.repeat(np.arange(len(missing)), missing)
    count = 1 + np.arange(len(before)) - np.repeat(np.cumsum(missing) - missing, missing)
    if line.months:
        year, month, day, second = calendars.to_dates(line.times[before], line.calendar)
        added = calendars.to_time(year, month + count * line.months, np.minimum(day, 28), second, line.calendar)
    else:
        added = line.times[before] + count * line.step
    times, steps = np.insert(line.times, before + 1, added), np.insert(line.steps, before + 1, ABSENT)
    return Timeline(times, steps, line.step, line.calendar)


def _in_season(line: Timeline, name: str, notes: list[str], whole_only: bool) -> Timeline:
    season = Season.parse(name)
    if line.months >= 12:
        raise ClimguiError(f"The data have one value a year, so the season {name} cannot be taken. Leave it out.")
    inside, years = season.locate(line.times, line.calendar)
    if not inside.any():
        raise ClimguiError(f"There are no data in the season {name} from {line.span()}. Choose another season.")
    line, years = line.keep(inside), years[inside]
    if not whole_only:
        return line
    firsts = np.flatnonzero(np.diff(years, prepend=years[0] - 1))
    lasts = np.append(firsts[1:], len(years)) - 1
    whole = _are_whole(line, season, years[firsts], line.times[firsts], line.times[lasts])
    parts = listed([season.label(year) for year in years[firsts][~whole]])
    if not whole.any():
        raise ClimguiError(f"The data hold no whole season {name}, only parts of {parts}. Choose a longer period.")
    if parts:
        notes.append(f"Part seasons are left out: {parts}.")
    return line.keep(np.repeat(whole, lasts - firsts + 1))


def _are_whole(line: Timeline, season: Season, years: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    begin, end = season.bounds(years, line.calendar)
    if line.months:
        late = month_numbers(firsts, line.calendar) - month_numbers(begin, line.calendar)
        early = month_numbers(end - 1, line.calendar) - month_numbers(lasts, line.calendar)
        # A season given by dates may hold only the unstamped part of its outer months.
        return (late < line.months + (season.first[1] > 1)) & (early < line.months + (season.last[1] < 28))
    # Inside the record, a few steps missing at a season's edge are a gap like any other.
    late_limit, early_limit = (np.maximum((end - begin) // 10, line.step) for _ in range(2))
    late_limit[0] = early_limit[-1] = line.step
    last_day = calendars.to_dates(end - 1, line.calendar)
    leap = (last_day.month == 2) & (last_day.day == 29) & (line.calendar != "360_day")
    return (firsts - begin < late_limit) & (end - DAY * leap - lasts <= early_limit)
