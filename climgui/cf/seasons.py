"""Seasons, including those that cross the new year, and the season that a record covers."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from climgui.cf.calendars import days_in_month, to_dates, to_time
from climgui.cf.time_axis import Frequency, TimeAxis, sorted_distinct
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError

SHORTEST_OFF_SEASON = 20  # days of the year without data that make a record seasonal
SEASONS = ("DJF", "MAM", "JJA", "SON")
WHOLE = 0.9  # of a year, a season or a month: with less, its figures would stand for a part of it
DAY_KEYS = 12 * 31
_BY_HEMISPHERE = {"winter": ("DJF", "JJA"), "spring": ("MAM", "SON"), "summer": ("JJA", "DJF")}
_BY_HEMISPHERE |= dict.fromkeys(("autumn", "fall"), ("SON", "MAM"))
_INITIALS = "JFMAMJJASOND"


def season_of(months: np.ndarray) -> np.ndarray:
    """Each month's position in `SEASONS`. Months count from 0 at any January."""
    return (months + 1) % 12 // 3


def day_keys(axis: TimeAxis) -> np.ndarray:
    """(time,) the day of the year from 0, in months of 31 days so that every calendar fits. Months give their first."""
    dates = to_dates(axis.times, axis.calendar)
    return 31 * (dates.month - 1) + (0 if axis.frequency.months else dates.day - 1)


def nearly_whole(counts: np.ndarray, full: np.ndarray | float | None = None) -> np.ndarray:
    """Which years or seasons count, from the values that each holds as (year, ...) and the number in a `full` one.

    Left out, that is the upper quartile of the years that hold any, so that gaps which all years have cost nothing.
    """
    if full is None:
        ordered, held = np.sort(counts, axis=0), np.count_nonzero(counts, axis=0, keepdims=True)
        full = np.take_along_axis(ordered, len(counts) - 1 - np.maximum(held - 1, 0) // 4, axis=0)
    return (counts > 0) & (counts >= WHOLE * full)


@dataclass(frozen=True)
class Season:
    first: tuple[int, int]  # month and day, both ends included
    last: tuple[int, int]

    @classmethod
    def parse(cls, text: str) -> "Season":
        initials = text.strip().upper()
        start = (_INITIALS * 2).find(initials)
        if 2 <= len(initials) <= 12 and start >= 0:
            return cls((start + 1, 1), ((start + len(initials) - 1) % 12 + 1, 31))
        if match := re.fullmatch(r"(\d\d?)-(\d\d?)/(\d\d?)-(\d\d?)", initials):
            month, day, last_month, last_day = map(int, match.groups())
            if 1 <= month <= 12 and 1 <= last_month <= 12 and 1 <= day <= 31 and 1 <= last_day <= 31:
                return cls((month, day), (last_month, last_day))
        if both := _BY_HEMISPHERE.get(text.strip().lower()):
            raise ClimguiError(f"{text!r} is {both[0]} north of the equator, and {both[1]} south of it. Choose one.")
        dates = "dates as MM-DD/MM-DD" if re.search(r"\d", text) else "a first and a last date"
        raise ClimguiError(
            f"{text!r} is not a season. Give the initials of two or more months in a row, such as DJF, or {dates}."
        )

    @property
    def crosses_new_year(self) -> bool:
        return self.last < self.first

    def locate(self, times: np.ndarray, calendar: str) -> tuple[np.ndarray, np.ndarray]:
        """Whether each time is in the season, and the year in which its season began."""
        dates = to_dates(times, calendar)
        date = dates.month * 100 + dates.day
        begun = date >= self.first[0] * 100 + self.first[1]
        running = date <= self.last[0] * 100 + self.last[1]
        if self.crosses_new_year:
            return begun | running, dates.year - ~begun
        return begun & running, dates.year

    def bounds(self, year: ArrayLike, calendar: str) -> tuple[np.ndarray, np.ndarray]:
        """The first second of the season that begins in `year`, and the first second after it."""
        last_year = np.asarray(year) + self.crosses_new_year
        last_day = np.minimum(self.last[1], days_in_month(last_year, self.last[0], calendar))
        return to_time(year, *self.first, 0, calendar), to_time(last_year, self.last[0], last_day + 1, 0, calendar)

    def label(self, year: int) -> str:
        return f"{year}/{(year + 1) % 100:02}" if self.crosses_new_year else str(year)


WHOLE_YEAR = Season((1, 1), (12, 31))


def season_covered(times: np.ndarray, calendar: str) -> Season:
    """The part of the year that a record with these times usually covers: all, unless it skips the same weeks.

    A day or a month is usual if it has data in at least half as many years as the fullest.
    """
    frequency = Frequency.of(times, calendar)
    if frequency.months > 1 or frequency.spans_a_year or not len(times):
        return WHOLE_YEAR
    days = day_keys(TimeAxis(sorted_distinct(times // DAY) * DAY, calendar, frequency))
    between_stamps = frequency.seconds / DAY
    if frequency.months:
        days, between_stamps = (days[:, None] + np.arange(31)).ravel(), 0
    years_seen = np.bincount(days)
    # Steps such as weeks fall on other dates each year, so there one year is enough.
    usual = np.flatnonzero(years_seen >= (1 if between_stamps > 1 else years_seen.max() / 2))
    first, length = covered_part(usual, DAY_KEYS)
    if DAY_KEYS - length + 1 <= SHORTEST_OFF_SEASON + between_stamps:
        return WHOLE_YEAR
    last = (first + length - 1) % DAY_KEYS
    return Season((first // 31 + 1, first % 31 + 1), (last // 31 + 1, last % 31 + 1))


def covered_part(days: np.ndarray, year_days: int) -> tuple[int, int]:
    """The first day and the length of the year less its longest stretch without data, which may cross the new year.

    `days` are those of the year that have data: distinct, ascending and counted from 0.
    """
    gaps = np.diff(days, prepend=days[-1] - year_days) - 1
    return int(days[gaps.argmax()]), year_days - int(gaps.max())
