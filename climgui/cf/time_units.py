"""Times that are stored as counts, in units such as `hours since 1900-01-01`."""

import re

import cftime
import numpy as np

from climgui.cf import calendars
from climgui.core.durations import DAY, HOUR, MINUTE, parse_duration
from climgui.core.errors import ClimguiError

SINCE = re.compile(r"\s*(\w+)\s+since\s+(.+?)\s*", re.I)
_PER_SECOND = {"milli": 10**3, "ms": 10**3, "micro": 10**6, "us": 10**6, "nano": 10**9, "ns": 10**9}
_MOST_YEARS = 1e6  # a time further from its reference is no date
_JITTER = 5  # seconds; a fraction of a day that is written with four decimals misses by up to 4.3


def decode_offsets(counts: np.ndarray, units: str, calendar: str, stored: np.dtype | None = None) -> np.ndarray | None:
    """Finite `counts` of `units` as seconds since 1970. `None` if those are no units of time, or give no dates.

    `stored` is the type that the counts had in their file, if not their own. It tells how exact they are.
    """
    if not (match := SINCE.fullmatch(units)):
        return None
    unit, largest = match[1].lower(), float(np.abs(counts).max(initial=0))
    in_months = unit.startswith(("month", "year"))
    try:
        start = _reference(match[2], calendar, in_months)
        seconds = _seconds_in(unit)
    except (ClimguiError, ValueError, TypeError):
        return None
    if largest * seconds > _MOST_YEARS * 366 * DAY:
        return None
    if in_months:
        return _months_after(start, counts * (12 if unit.startswith("year") else 1), calendar)
    times = start + np.rint(counts * seconds if seconds >= 1 else counts / round(1 / seconds)).astype(np.int64)
    stored = counts.dtype if stored is None else stored
    if stored.kind == "f" and counts.size and (seconds > 1 or (seconds == 1 and stored.itemsize == 4)):
        return _without_jitter(times, seconds, float(np.spacing(stored.type(largest))) * seconds)
    return times


def _seconds_in(unit: str) -> float:
    """A month and a year have their least length."""
    if unit.startswith(("month", "year", "common_year")):
        return 28 * DAY if unit.startswith("month") else 365 * DAY
    per_second = next((count for name, count in _PER_SECOND.items() if unit.startswith(name)), None)
    return 1 / per_second if per_second else parse_duration(f"1{unit}")


def _reference(text: str, calendar: str, in_months: bool) -> int:
    """The date that is counted from. Raises `ValueError` or `ClimguiError` if it is none."""
    text = re.sub(r"\s*(UTC|GMT|Z)$", "", " ".join(text.upper().split()))
    if re.fullmatch(r"\d{1,4}(-\d\d?)?" if in_months else r"\d{4}(-\d\d?)?", text):  # `hours since 00` names no year
        return calendars.parse_time(text, calendar)
    text = re.sub(r"^(\d{4})/?(\d\d)/?(\d\d)\b", r"\1-\2-\3", text)
    if not re.match(r"-?\d{1,4}-\d\d?-\d\d?(?!\d)", text):  # cftime would take 01-01-1900 for the 19th, in year 1
        raise ValueError(text)
    # cftime would ignore a clock time without a colon, such as 06 or 0630,
    text = re.sub(r"^([\d-]+[ T])(\d\d??)(\d\d)?(\d\d)?(?![\d:])", _with_colons, text)
    text = re.sub(r"(\d\s*[+-])(\d:\d\d)$", r"\g<1>0\2", text)  # and a zone of one digit
    date = cftime.num2date(0, f"seconds since {text}", calendar, has_year_zero=text.startswith("0000-") or None)
    year = date.year + (date.year < 0 and not date.has_year_zero)
    clock = date.hour * HOUR + date.minute * MINUTE + date.second
    return int(calendars.to_time(year, date.month, date.day, clock, calendar))


def _with_colons(clock: re.Match[str]) -> str:
    return f"{clock[1]}{clock[2]}:{clock[3] or '00'}:{clock[4] or '00'}"


def _months_after(start: int, months: np.ndarray, calendar: str) -> np.ndarray:
    """Calendar months, which is what the makers of such files mean."""
    date = calendars.to_dates(start, calendar)
    whole = np.floor(months + 1e-3)
    month = date.month + whole.astype(np.int64)
    days = calendars.days_in_month(date.year, month, calendar)
    part = np.rint(np.maximum(months - whole, 0) * days) * DAY
    return calendars.to_time(date.year, month, np.minimum(date.day, days), date.second + part, calendar)


def _without_jitter(times: np.ndarray, unit: float, resolution: float) -> np.ndarray:
    """Hours stored as fractions of a day miss the clock by a little, and as float32 by minutes.

    Times that repeat exactly, as for several sites, may do so still. Rounding makes no others the same.
    """
    for tick in (HOUR, 10 * MINUTE, MINUTE):
        rounded = (times + tick // 2) // tick * tick
        if np.abs(times - rounded).max() <= max(resolution, min(_JITTER, max(tick, unit) / 60)):
            merged = (np.diff(rounded.ravel()) == 0) & (np.diff(times.ravel()) != 0)
            if not merged.any():
                return rounded
    return times
