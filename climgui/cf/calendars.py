"""Dates in every CF calendar, to and from the seconds of `core.timestamps`."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from climgui.core.durations import DAY, HOUR, MINUTE
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN

NO_TIME = np.iinfo(np.int64).min  # a time that was never written, or that a calendar lacks

_ALIASES = {"gregorian": "standard", "365_day": "noleap", "no_leap": "noleap", "366_day": "all_leap"}
_YEAR_DAYS = {
    GREGORIAN: 365.2425,
    "standard": 365.2425,
    "julian": 365.25,
    "noleap": 365,
    "all_leap": 366,
    "360_day": 360,
}
_DAYS_BEFORE_MONTH = np.array([0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334])
_JULIAN_LAG = 13  # days by which the Julian 1970-01-01 follows the Gregorian one


class Dates(NamedTuple):
    year: np.ndarray
    month: np.ndarray
    day: np.ndarray
    second: np.ndarray  # of the day


def calendar_named(name: str) -> str:
    known = _ALIASES.get(name.strip().lower(), name.strip().lower())
    if known not in _YEAR_DAYS:
        raise ClimguiError(f"The calendar {name!r} is unknown. Give one of {', '.join(_YEAR_DAYS)}.")
    return known


def year_length(calendar: str) -> float:
    """The mean year, in seconds."""
    return _YEAR_DAYS[calendar] * DAY


def _month_start(months: np.ndarray, calendar: str) -> np.ndarray:
    """The day on which a month starts, both counted from January 1970."""
    if calendar == GREGORIAN:
        return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    if calendar == "360_day":
        return 30 * months
    if calendar == "standard":
        julian = _month_start(months, "julian") + _JULIAN_LAG
        return np.where(months <= (1582 - 1970) * 12 + 9, julian, _month_start(months, GREGORIAN))
    years, month = np.divmod(months, 12)
    days = 365 * years + _DAYS_BEFORE_MONTH[month]
    februaries = years + (month >= 2)
    return days + {"noleap": 0, "all_leap": februaries, "julian": (februaries + 1) // 4}[calendar]


def to_time(year: ArrayLike, month: ArrayLike, day: ArrayLike, second: ArrayLike, calendar: str) -> np.ndarray:
    """Times from dates. A month past 12, or a day past the month's end, rolls over."""
    months = np.asarray((np.asarray(year, np.int64) - 1970) * 12 + np.asarray(month, np.int64) - 1)
    days = _month_start(months, calendar) + np.asarray(day, np.int64) - 1
    if calendar == "standard":  # 4 October 1582 was followed by the 15th
        days = days - 10 * ((months == (1582 - 1970) * 12 + 9) & (np.asarray(day) >= 15))
    return days * DAY + np.asarray(second, np.int64)


def to_dates(times: ArrayLike, calendar: str) -> Dates:
    days, second = np.divmod(np.asarray(times).astype(np.int64, copy=False), DAY)
    month_days = _YEAR_DAYS[calendar] / 12
    # The margin covers the drift of the Julian part of the standard calendar.
    first, last = (int(days.min() / month_days) - 9, int(days.max() / month_days) + 9) if days.size else (0, 0)
    starts = _month_start(np.arange(first, last + 1), calendar)
    position = np.searchsorted(starts, days, side="right") - 1
    years, month = np.divmod(position + first, 12)
    day = days - starts[position] + 1
    if calendar == "standard":
        day = day + 10 * ((years == 1582 - 1970) & (month == 9) & (day > 4))
    return Dates(years + 1970, month + 1, day, second)


def days_in_month(year: ArrayLike, month: ArrayLike, calendar: str) -> np.ndarray:
    return (to_time(year, np.asarray(month) + 1, 1, 0, calendar) - to_time(year, month, 1, 0, calendar)) // DAY


def year_fraction(times: ArrayLike, calendar: str) -> np.ndarray:
    """How far through its year each time lies, from 0 up to 1."""
    year = to_dates(times, calendar).year
    start = to_time(year, 1, 1, 0, calendar)
    return (np.asarray(times) - start) / (to_time(year + 1, 1, 1, 0, calendar) - start)


def parse_time(text: str, calendar: str, *, end: bool = False) -> int:
    """The first second of `2003`, `2003-08`, `2003-08-02` or `2003-08-02 04:00`; with `end`, the last."""
    match = re.fullmatch(r"(\d{1,5})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](\d\d?)(?::(\d\d)(?::(\d\d))?)?)?)?)?Z?", text.strip())
    given = [int(part) for part in match.groups() if part] if match else []
    year, month, day, hour, minute, second = given + [1, 1, 1, 0, 0, 0][len(given) :]
    if not (given and 1 <= month <= 12 and 1 <= day <= 31 and hour <= 24 and minute < 60 and second < 60):
        raise ClimguiError(f"{text!r} is not a date. Write it as 2003, 2003-08, 2003-08-02 or 2003-08-02 04:00.")
    next_month = int(to_time(year, month + 1, 1, 0, calendar))
    start = int(to_time(year, month, day, hour * HOUR + minute * MINUTE + second, calendar))
    if day > days_in_month(year, month, calendar):  # 12-31 in a 360-day year
        return next_month - end
    if not end:
        return start
    next_year = int(to_time(year + 1, 1, 1, 0, calendar))
    return (next_year, next_month, start + DAY, start + HOUR, start + MINUTE, start + 1)[len(given) - 1] - 1


def format_times(times: ArrayLike, calendar: str, *, clock: bool | None = None) -> np.ndarray:
    """ISO text. The clock is left out when every time is midnight, unless `clock` decides."""
    dates = to_dates(np.ravel(times), calendar)
    if not dates.year.size:
        return np.empty(np.shape(times), str)
    # Each distinct year, day and clock time is formatted once.
    years, year_index = np.unique(dates.year, return_inverse=True)
    days = np.array([f"-{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 32)])
    text = np.array([f"{year:04}" for year in years])[year_index] + days[(dates.month - 1) * 31 + dates.day - 1]
    if dates.second.any() if clock is None else clock:
        seconds, second_index = np.unique(dates.second, return_inverse=True)
        text = text + np.array([f" {s // HOUR:02}:{s // MINUTE % 60:02}:{s % 60:02}" for s in seconds])[second_index]
    return text.reshape(np.shape(times))


def format_time(time: float, calendar: str) -> str:
    """One time for a label or a message."""
    return str(format_times([time], calendar)[0]).removesuffix(":00")


def month_numbers(times: ArrayLike, calendar: str) -> np.ndarray:
    """Months counted from January of the year 0."""
    dates = to_dates(times, calendar)
    return dates.year * 12 + dates.month - 1


def is_leap_day(times: ArrayLike, calendar: str) -> np.ndarray:
    """29 February, in the calendars where only some years have it."""
    dates = to_dates(times, calendar)
    return (dates.month == 2) & (dates.day == 29) & (calendar not in ("360_day", "all_leap"))


def in_calendar(times: np.ndarray, old: str, new: str) -> np.ndarray:
    """The same dates in another calendar, with `NO_TIME` for those that it lacks."""
    if old == new:
        return times
    year, month, day, second = to_dates(times, old)
    if new == "360_day":
        # Days are left out evenly over the year, since leaving out each 31st would give February a gap.
        start, end = to_time(year, 1, 1, 0, old), to_time(year + 1, 1, 1, 0, old)
        number, days = (times - start) // DAY, (end - start) // DAY
        kept = number * 360 // days != (number - 1) * 360 // days
        return np.where(kept, to_time(year, 1, 1 + number * 360 // days, second, new), NO_TIME)
    return np.where(day <= days_in_month(year, month, new), to_time(year, month, day, second, new), NO_TIME)
