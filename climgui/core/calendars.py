"""Dates in every CF calendar.

Inside climgui a time is an int64 count of seconds since 1970-01-01 in the data's own calendar. That holds
any year, costs no object per step, and is already valid CF, so it is saved as it is.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from climgui.core.durations import DAY, HOUR, MINUTE
from climgui.core.errors import ClimguiError

if TYPE_CHECKING:
    import xarray as xr

GREGORIAN = "proleptic_gregorian"
TIME_UNITS = "seconds since 1970-01-01"
MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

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
    """Whether each time comes one step after the one before. Months and years may differ in length."""
    step = step_of(times) if step is None else step
    slack = 4 * DAY if step >= 28 * DAY else step // 10
    return np.concatenate([[False], np.abs(np.diff(times) - step) <= slack])[: len(times)]


def time_attrs(calendar: str) -> dict[str, str]:
    """The attributes that mark a variable as holding times."""
    return {"units": TIME_UNITS, "calendar": calendar}


def holds_times(variable: xr.DataArray | xr.Variable) -> bool:
    return variable.attrs.get("units") == TIME_UNITS


def calendar_of(data: xr.Dataset | xr.DataArray, name: str = "time") -> str:
    return str(data[name].attrs["calendar"])


def decode_times(data: xr.Dataset) -> xr.Dataset:
    """For users of the API: times as numpy dates where the calendar allows, and as cftime dates elsewhere."""
    import cftime

    decoded = data.copy()
    for name, variable in data.variables.items():
        if holds_times(variable):
            calendar, seconds = variable.attrs["calendar"], variable.to_numpy()
            values: Any = (
                seconds.astype("datetime64[s]")
                if calendar == GREGORIAN
                else cftime.num2date(seconds, TIME_UNITS, calendar)
            )
            attrs = {key: value for key, value in variable.attrs.items() if key not in ("units", "calendar")}
            decoded[name] = (variable.dims, values, attrs)
    return decoded
