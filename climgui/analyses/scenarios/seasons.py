"""Laying a time axis out as one row a season, with the same date in each column."""

from typing import NamedTuple

import numpy as np

from climgui.cf import calendars
from climgui.cf.seasons import Season
from climgui.cf.time_axis import step_of
from climgui.core.distinct import sorted_distinct
from climgui.core.durations import DAY

WHOLE_YEAR = Season((1, 1), (12, 31))
MONTH, YEAR = 28 * DAY, 359 * DAY  # the shortest steps that count as such
_SHORTEST_OFF_SEASON = 20  # days


class Layout(NamedTuple):
    years: np.ndarray
    positions: np.ndarray  # (year, step) along the time axis, or -1 where the record has no such time
    leap_days: int  # left out

    @property
    def whole(self) -> int:
        return int((self.positions >= 0).all(axis=1).sum())


def is_leap_day(times: np.ndarray, calendar: str) -> np.ndarray:
    """29 February, in calendars where only some years have it."""
    dates = calendars.to_dates(times, calendar)
    return (dates.month == 2) & (dates.day == 29) & (calendar not in ("360_day", "all_leap"))


def season_held(times: np.ndarray, calendar: str) -> Season:
    """The part of the year that the record usually covers: the whole year, unless it skips the same weeks."""
    step = step_of(times)
    if step > 31 * DAY or not len(times):
        return WHOLE_YEAR
    dates = calendars.to_dates(sorted_distinct(times // DAY) * DAY, calendar)
    # Days are counted in months of 31, so that every calendar fits.
    days = 31 * (dates.month - 1) + dates.day - 1
    if step >= MONTH:
        days = (31 * (dates.month[:, None] - 1) + np.arange(31)).ravel()
    years_seen = np.bincount(days, minlength=372)
    usual = np.flatnonzero(years_seen >= (years_seen.max() / 2 if step <= DAY or step >= MONTH else 1))
    holes = np.diff(usual, append=usual[0] + 372)
    if holes.max() <= _SHORTEST_OFF_SEASON + (step < MONTH) * step / DAY:
        return WHOLE_YEAR
    first, last = (divmod(int(usual[(holes.argmax() + shift) % len(usual)]), 31) for shift in (1, 0))
    return Season((first[0] + 1, first[1] + 1), (last[0] + 1, last[1] + 1))


def lay_out(times: np.ndarray, calendar: str, season: Season) -> Layout:
    """Columns that no year has are left out, and so is 29 February."""
    step = step_of(times) or DAY
    inside, year = season.locate(times, calendar)
    leap = np.zeros(len(times), bool)
    if step >= YEAR:
        inside, column = np.ones_like(inside), np.zeros_like(year)
    elif step >= MONTH:
        column = (calendars.to_dates(times, calendar).month - season.first[0]) % 12
    elif DAY % step:  # such as weeks, which start on other dates each year
        start, end = season.bounds(year, calendar)
        column = (times - start) // step
        inside &= column < (end - start).min() // step
    else:
        dates, leap = calendars.to_dates(times, calendar), is_leap_day(times, calendar) & inside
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
