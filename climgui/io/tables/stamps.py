"""Written dates and clock times to times."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from climgui.cf import calendars
from climgui.cf.time_axis import follows_on
from climgui.core.distinct import sorted_distinct
from climgui.core.durations import DAY, HOUR, MINUTE
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import Column
from climgui.io.tables.findings import Findings
from climgui.io.tables.numerals import distinct
from climgui.io.tables.vocabulary import CLOCK, COMPACT_STAMP, STAMP, month_number

_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_Date = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Times:
    seconds: np.ndarray  # as the clock showed them
    calendar: str
    offsets: np.ndarray | None = None  # from UTC, where the file states them


def from_dates(date: _Date, second: np.ndarray | int, reading: ReadOptions, findings: Findings) -> Times:
    year, month, day = date
    calendar = reading.calendar or GREGORIAN
    if not reading.calendar and day.max() == 30 and {29, 30} <= set(day[month == 2][:1000].tolist()):
        calendar = findings.assumed["calendar"] = "360_day"
        findings.notes.append("30 February occurs and no 31st does, so the calendar is taken as 360-day.")
    if (wrong := np.flatnonzero(~_exists(date, calendar))).size:
        first = wrong[0]
        raise ClimguiError(
            f"row {first + 1:,} of the data has year {year[first]}, month {month[first]}, day {day[first]}, which is "
            f"no date in the {calendar} calendar. Mend it, or give --date-order, --time-column or --calendar."
        )
    return Times(calendars.to_time(year, month, day, second, calendar), calendar)


def _exists(date: _Date, calendar: str) -> np.ndarray:
    year, month, day = date
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (year >= 0) & (year < 100_000)
    late = exists & (day > 28)
    exists[late] = day[late] <= calendars.days_in_month(year[late], month[late], calendar)
    return exists


def read_stamps(column: Column, reading: ReadOptions, findings: Findings) -> Times:
    if reading.calendar in (None, GREGORIAN) and (times := _quick_stamps(column)):
        return times
    cells = column.text
    if column.mostly(lambda cell: re.match(COMPACT_STAMP, cell)):
        cells = pc.utf8_rtrim_whitespace(pc.replace_substring_regex(cells, COMPACT_STAMP, r"\1-\2-\3 \4"))
    fields = _fields(cells, STAMP, column, "date")
    second, offsets = _clock(fields, column)
    times = from_dates(_date(fields, second, column, reading, findings), second, reading, findings)
    return Times(times.seconds, times.calendar, offsets)


def _quick_stamps(column: Column) -> Times | None:
    """For a column of valid Gregorian dates that start with their year, in UTC or without a zone."""
    first, cells = column.sample[0], column.parsed
    is_utc = first.endswith(("Z", "+00:00"))
    if first.isdecimal():
        for place, mark in ((4, "-"), (7, "-"), (10, " "), (13, ":"), (16, ":"))[: len(first) // 2 - 2]:
            cells = pc.binary_replace_slice(cells, place, place, mark)
    elif first[4:5] == "/":
        cells = pc.replace_substring(cells, "/", "-")
    kind = pa.timestamp("ms" if "." in first else "s", "UTC" if is_utc else None)
    try:
        pc.cast(cells[:100], kind)  # a failing cast is slow, so fail on a few
        seconds = pc.cast(pc.cast(cells, kind), pa.timestamp("s", kind.tz)).to_numpy().view(np.int64)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    return Times(seconds, GREGORIAN, np.zeros(1, np.int64) if is_utc else None)


def read_clock(column: Column) -> tuple[np.ndarray, np.ndarray | None]:
    """Seconds of the day, and offsets from UTC."""
    spellings, which = distinct(column.text)
    second, offsets = _clock(
        _fields(pa.chunked_array([spellings]), f"(?i)^{CLOCK}(?: - .*)?$", column, "clock time"), column
    )
    return second[which], None if offsets is None else offsets[which]


def _fields(cells: pa.ChunkedArray, pattern: str, column: Column, kind: str) -> dict[str, pa.ChunkedArray]:
    found = pc.extract_regex(cells, pattern)
    if found.null_count:
        wrong = cells.filter(pc.is_null(found))[0].as_py()
        raise ClimguiError(f"{wrong!r} in {column.label} is not a {kind}. Mend it, or give another --time-column.")
    return {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}


def _each(cells: pa.ChunkedArray, convert: Callable[[str], float]) -> np.ndarray:
    """A part of a date has few spellings, so each is converted once."""
    spellings, which = distinct(cells)
    return np.array([convert(word) for word in spellings.to_pylist()])[which]


def _clock(fields: dict[str, pa.ChunkedArray], column: Column) -> tuple[np.ndarray, np.ndarray | None]:
    hour, minute, second = (
        _each(fields[name], lambda word: round(float(word.replace(",", ".") or 0)))
        for name in ("hour", "minute", "second")
    )
    half = _each(fields["half"], lambda word: {"a": 0, "p": 12}.get(word[:1].lower(), -1))
    hour = np.where((half >= 0) & (hour <= 12), hour % 12 + half, hour)
    if (wrong := np.flatnonzero((hour > 24) | (minute > 59) | (second > 60))).size:
        clock = f"{hour[wrong[0]]:02}:{minute[wrong[0]]:02}:{second[wrong[0]]:02}"
        raise ClimguiError(f"{clock} in {column.label} is not a clock time. Mend it, or give another --time-column.")
    offsets = _each(fields["offset"], offset_seconds)
    return hour * HOUR + minute * MINUTE + second, offsets if offsets.any() else None


def offset_seconds(text: str) -> int:
    """Of `+01:00`, `-0530` or `+1`; 0 for anything else."""
    match = re.fullmatch(r"([+-])(\d\d?):?(\d\d)?", text)
    return int(match[1] + "1") * (int(match[2]) * HOUR + int(match[3] or 0) * MINUTE) if match else 0


def _date(
    fields: dict[str, pa.ChunkedArray], second: np.ndarray, column: Column, reading: ReadOptions, findings: Findings
) -> _Date:
    names = ("first", "middle", "last")
    first, middle, last = (_each(fields[n], lambda w: int(w) if w.isdigit() else month_number(w) or -1) for n in names)
    words = [fields[name][0].as_py() for name in names]
    leads_with_year = _each(fields["first"], lambda word: word.isdigit() and len(word) > 2)
    if (last < 0).all():  # months
        year, month = (first, middle) if leads_with_year[0] else (middle, first)
        is_short = len(words[0 if leads_with_year[0] else 1]) < 3
        return full_years(year, findings) if is_short else year, month, np.ones_like(year)
    if leads_with_year.all():
        return first, middle, last
    # A spreadsheet may have rewritten only some dates, so those that start with their year stay as they are.
    is_short = _each(fields["last"], len)[~leads_with_year].max() < 3
    year = full_years(last, findings) if is_short else last
    candidates = {
        order: tuple(
            np.where(leads_with_year, iso, part) for iso, part in zip((first, middle, last), date, strict=True)
        )
        for order, date in {"dmy": (year, middle, first), "mdy": (year, first, middle)}.items()
    }
    if is_short:
        candidates["ymd"] = (full_years(first, Findings()), middle, last)
    order = reading.date_order or _stated_order(words, fields["mark"][0].as_py(), column, candidates)
    order = order or _settled_order(candidates, second, column, reading, findings)
    if order not in candidates:
        raise ClimguiError(f"{column.sample[0]!r} in {column.label} does not start with a year. Give dmy or mdy.")
    findings.assumed["date_order"] = order
    findings.notes.append(f"Dates such as {column.sample[0]} are read {_ORDER_WORDS[order]}.")
    return candidates[order]  # type: ignore[return-value]


def full_years(year: np.ndarray, findings: Findings) -> np.ndarray:
    """Two-digit years. A record that runs through 99 and 00 shows by its gap where it starts."""
    seen = np.unique(year)
    pivot = seen[np.diff(seen).argmax()] if len(seen) > 1 and seen[-1] - seen[0] > 50 else 40 if seen[-1] <= 40 else -1
    full = np.where(year > 99, year, year + np.where(year <= pivot, 2000, 1900))
    findings.notes.append(f"Two-digit years are taken as {full.min()} to {full.max()}.")
    return full


def _stated_order(words: list[str], mark: str, column: Column, candidates: dict) -> str | None:
    if not words[0].isdigit():
        return "mdy"
    if not words[1].isdigit():
        return "dmy"
    title = f"{column.title} {column.units}".lower()
    for order, pattern in {"ymd": r"yy\Wmm\Wdd", "dmy": r"dd\Wmm|tt\.mm|jj/mm", "mdy": r"mm\Wdd"}.items():
        if re.search(pattern, title) and order in candidates:
            return order
    # Nobody writes the month first between points.
    return "dmy" if mark == "." and _exists(candidates["dmy"], "all_leap").all() else None


def _settled_order(
    candidates: dict, second: np.ndarray, column: Column, reading: ReadOptions, findings: Findings
) -> str:
    """The order in which every date exists, or failing that the only one without gaps."""
    calendar = reading.calendar or GREGORIAN
    wrong = {order: (~_exists(date, calendar)).sum() for order, date in candidates.items()}
    times = {
        order: sorted_distinct(calendars.to_time(*candidates[order], second, calendar))  # type: ignore[call-arg]
        for order in candidates
        if wrong[order] == min(wrong.values())
    }
    gaps = {order: (~follows_on(seconds)).sum() - 1 for order, seconds in times.items()}
    if "ymd" in gaps and gaps["ymd"] > min(gaps.values()):
        del gaps["ymd"], times["ymd"]
    first, *others = times
    if min(wrong.values()) or all(np.array_equal(times[first], times[order]) for order in others):
        return first
    unbroken = [order for order in gaps if not gaps[order]]
    if len(unbroken) == 1 and len(times[first]) > 12:
        return unbroken[0]
    if findings.partial:
        findings.notes.append("The order of day and month is settled once the whole file is read.")
        return min(times, key=lambda order: np.ptp(times[order]) // DAY)
    raise ClimguiError(
        f"dates such as {column.sample[-1]} in {column.label} can be read "
        f"{' or '.join(_ORDER_WORDS[order] for order in times)}. "
        f"Give {' or '.join(f'--date-order {order}' for order in times)}."
    )
