"""The time of each row, from the columns that hold it."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from climgui.cf import calendars
from climgui.core.durations import DAY, HOUR, MINUTE
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.timestamps import GREGORIAN, TIME_UNITS
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import Column
from climgui.io.tables.findings import Findings
from climgui.io.tables.numerals import DecimalMark, distinct, matches, read_numbers
from climgui.io.tables.stamps import Times, from_dates, full_years, read_clock, read_stamps
from climgui.io.tables.time_columns import PARTS, TimeColumns, no_time
from climgui.io.tables.vocabulary import (
    STAMP,
    month_number,
    names_part,
    plain_name,
)


def timed_rows(time: TimeColumns, findings: Findings) -> np.ndarray | None:
    """Which rows have a time, as against blank rows, totals and repeated headers. None if all do."""
    column = time.leading
    if column.parsed.type != pa.string() and not column.parsed.null_count:
        return None
    extremes = pc.min_max(column.cells).as_py()
    if all(cell and cell[0].isdigit() and cell[0].isascii() for cell in extremes.values()):
        return None
    timed = matches(column.cells, r'^[\s"]*[-+]?\d')
    if timed.all():
        return None
    if "stamp" in time.roles:
        timed |= matches(column.text, STAMP)
    others = pc.filter(column.text, ~timed & ~matches(column.text, r"^($|[#%!`])")).to_pylist()
    if others:
        findings.notes.append(f"Left out {counted(len(others), 'row')} without a time, such as {others[0][:60]!r}.")
    if not timed.any():
        raise no_time(column)
    return timed


def read_times(time: TimeColumns, decimal: DecimalMark, reading: ReadOptions, findings: Findings) -> Times:
    roles = time.roles
    if "count" in roles:
        return _counted_times(_numbers(roles["count"], decimal), time.units, reading, findings)
    second, offsets = read_clock(roles["clock"]) if "clock" in roles else (_seconds(roles, decimal), None)
    if "stamp" in roles:
        times = read_stamps(roles["stamp"], reading, findings)
    else:
        times = _from_parts(roles, decimal, reading, findings)
    return replace(times, seconds=times.seconds + second, offsets=times.offsets if offsets is None else offsets)


def _numbers(column: Column, decimal: DecimalMark) -> np.ndarray:
    values = read_numbers(column, decimal).values
    if (wrong := np.flatnonzero(~(np.abs(values) < 1e15))).size:
        raise ClimguiError(
            f"row {wrong[0] + 1:,} of the data has {column.text[int(wrong[0])].as_py()!r} in {column.label}, "
            "which is part of its time. Mend it, or give --time-column."
        )
    return values


def _seconds(roles: dict[str, Column], decimal: DecimalMark) -> np.ndarray | int:
    if "hour" not in roles:
        return 0
    hour, minute, second = (_numbers(roles[p], decimal) if p in roles else np.zeros(1) for p in PARTS[3:])
    if hour.max() >= 100 and "minute" not in roles:  # 0130 is half past one
        hour, minute = np.divmod(hour, 100)
    if hour.min() < 0 or hour.max() > 24 or minute.min() < 0 or minute.max() > 59:
        raise ClimguiError(
            f"{roles['hour'].label} runs from {hour.min():g} to {hour.max():g}, with minutes up to {minute.max():g}, "
            "which are not clock times. Mend them, or give --time-column."
        )
    return np.rint(hour * HOUR + minute * MINUTE + second).astype(np.int64)


def _from_parts(roles: dict[str, Column], decimal: DecimalMark, reading: ReadOptions, findings: Findings) -> Times:
    def whole(part: str) -> np.ndarray:
        if part not in roles:
            return np.ones(len(year), np.int64)
        if part == "month" and roles[part].mostly(month_number):
            spellings, which = distinct(roles[part].text)
            return np.array([month_number(word) for word in spellings.to_pylist()])[which]
        return _numbers(roles[part], decimal).astype(np.int64)

    first = next(iter(roles.values()))
    exact = _numbers(first, decimal)
    year = exact.astype(np.int64)
    if "year and month" in roles:
        return from_dates((year // 100, year % 100, whole("day")), 0, reading, findings)
    days = whole("day of year")
    if "year and day" in roles:
        year, days = np.divmod(year, 1000)
    if year.max() < 100 and (plain_name(first.title) == "yy" or year[0] > 1):
        year = full_years(year, findings)
    times = from_dates((year, whole("month"), whole("day")), 0, reading, findings)
    length = calendars.to_time(year + 1, 1, 1, 0, times.calendar) - times.seconds
    if roles.keys() & {"day of year", "year and day"}:
        into = (days - 1) * DAY
        if (wrong := np.flatnonzero((into < 0) | (into >= length))).size:
            day = into[wrong[0]] // DAY + 1
            raise ClimguiError(f"the year {year[wrong[0]]} has no day {day}. Mend it, or give the --calendar.")
        return replace(times, seconds=times.seconds + into)
    if len(roles) == 1 and not names_part(first.title, "year"):
        findings.notes.append(f"{first.label} is read as years. If it counts something else, give --time-units.")
    if len(roles) > 1 or not (exact % 1).any():
        return times
    if len(exact) > 1 and np.allclose(np.median(np.abs(np.diff(exact))), 1 / 12, atol=0.01):
        return from_dates((year, (exact % 1 * 12 + 0.1).astype(np.int64) + 1, whole("day")), 0, reading, findings)
    return replace(times, seconds=times.seconds + np.rint(exact % 1 * length / HOUR).astype(np.int64) * HOUR)


def _counted_times(counts: np.ndarray, units: str, reading: ReadOptions, findings: Findings) -> Times:
    import cftime

    calendar = reading.calendar or GREGORIAN
    try:
        if match := re.fullmatch(r"(month|year)s? since (.+)", units.strip()):
            start = calendars.to_dates([calendars.parse_time(match[2], calendar)], calendar)
            months = np.floor(counts * (12 if match[1] == "year" else 1)).astype(np.int64)
            return Times(calendars.to_time(start.year, start.month + months, start.day, 0, calendar), calendar)
        origin, later = cftime.date2num(cftime.num2date([0, 1000], units, calendar), TIME_UNITS, calendar)
    except (ValueError, TypeError):
        raise ClimguiError(f"{units!r} are not units of time. Write them like 'hours since 1989-01-01'.") from None
    step = (later - origin) / 1000
    seconds = origin + counts * step
    if np.abs(seconds).max() > 100_000 * calendars.year_length(calendar):
        raise ClimguiError(f"{counts.max():g} {units} is past the year 100,000. Check --time-units.")
    minutes = np.rint(seconds / MINUTE) * MINUTE
    # Fractions of a day are written with too few digits to hit the minute.
    seconds = minutes if step > MINUTE and np.abs(seconds - minutes).max() < 5 else np.rint(seconds)
    findings.assumed["time_units"] = units
    if not reading.time_units:
        findings.notes.append(f"Time is read as {units}. If that is wrong, give --time-units.")
    return Times(seconds.astype(np.int64), calendar)
