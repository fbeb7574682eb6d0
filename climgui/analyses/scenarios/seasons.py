"""Laying a time axis out as one row a season, with the same date in each column."""

from typing import NamedTuple

import numpy as np

from climgui.cf import calendars
from climgui.cf.seasons import WHOLE_YEAR, Season
from climgui.cf.time_axis import Frequency
from climgui.core.durations import DAY


class Layout(NamedTuple):
    years: np.ndarray
    positions: np.ndarray  # (year, step) along the time axis, or -1 where the record has no such time
    leap_days: int  # left out

    @property
    def whole(self) -> int:
        return int((self.positions >= 0).all(axis=1).sum())


def lay_out(times: np.ndarray, calendar: str, season: Season) -> Layout:
    """Columns that no year has are left out, and so is 29 February."""
    frequency = Frequency.of(times, calendar)
    step = frequency.seconds or DAY
    inside, year = season.locate(times, calendar)
    leap = np.zeros(len(times), bool)
    if frequency.spans_a_year:
        inside, column = np.ones_like(inside), np.zeros_like(year)
    elif frequency.months:
        column = (calendars.to_dates(times, calendar).month - season.first[0]) % 12
    elif DAY % step:  # such as weeks, which start on other dates each year
        start, end = season.bounds(year, calendar)
        column = (times - start) // step
        inside &= column < (end - start).min() // step
    else:
        dates, leap = calendars.to_dates(times, calendar), calendars.is_leap_day(times, calendar) & inside
        day = (31 * (dates.month - season.first[0]) + dates.day - season.first[1]) % 372
        column, inside = (day * DAY + dates.second) // step, inside & ~leap
    years, rows = np.unique(year[inside], return_inverse=True)
    used, columns = np.unique(column[inside], return_inverse=True)
    positions = np.full((len(years), len(used)), -1)
    positions[rows[::-1], columns[::-1]] = np.flatnonzero(inside)[::-1]  # of two times in one step, the first
    return Layout(years, positions, len(np.unique(year[leap])))


def describe(season: Season) -> str:
    if season == WHOLE_YEAR:
        return "is a calendar year"
    first, last = (f"{day} {calendars.MONTH_NAMES[month - 1]}" for month, day in (season.first, season.last))
    return f"runs from {first} to {last.replace('31', 'the end of')}"
