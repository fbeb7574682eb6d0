"""Which columns hold a table's time, and which rows have one."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import (
    COMPACT_STAMP,
    STAMP,
    Findings,
    TableColumn,
    column_named,
    distinct,
    is_clock,
    is_date,
    is_number,
    matches,
    month_number,
    names_part,
    names_time,
    plain_name,
)

PARTS = ("year", "month", "day", "hour", "minute", "second")
_LIMITS = {"month": 12, "day": 31, "day of year": 366, "hour": 2400, "minute": 59, "second": 60}
_CLOCK_NAME = re.compile(
    r"(local|start|obs|utc)?(time|clock|zeit|uhrzeit|tid|tijd)(utc|local|lst|ofday)?|utc|gmt|[ecmpl]st"
)
_EXCEL_DAYS = "days since 1899-12-30"
_SERIAL = r"[1-6]\d{4}([.,]\d*)?"


class NoTimeColumn(ClimguiError):
    """No column of a table holds dates."""


@dataclass(frozen=True)
class TimeColumns:
    """By role: "stamp", "count", "year", "year and month" or "year and day", and further parts."""

    roles: dict[str, TableColumn] = field(default_factory=dict)
    units: str = ""  # of a count

    @property
    def leading(self) -> TableColumn:
        return next(iter(self.roles.values()))


def find_time_columns(columns: list[TableColumn], reading: ReadOptions) -> TimeColumns:
    if reading.time_column:
        return _as_given([column_named(columns, name, "time_column") for name in reading.time_column], reading)
    near = columns[:60] + columns[60:][-10:]
    named = [
        c for c in near if names_time(c.title) or "since" in (c.title + c.units).lower() or plain_name(c.title) == "mjd"
    ]
    parts = _named_parts(near)
    dated = [c for c in near if c.mostly(is_date)]
    if not dated and not reading.time_units:
        likely = named + [c for c in near[:3] if not c.title or names_part(c.title, "day")]
        dated = [c for c in likely if c.mostly(is_compact)]
    if len(parts) > 1:  # a date further right, without a fitting name, is a remark
        dated = [c for c in dated if c in named or c.number < parts["year"].number]
    if dated:
        stamp = min(dated, key=lambda c: _unlikeliness(c, named))
        return TimeColumns({"stamp": stamp} | _clock_columns(stamp, near))
    if len(parts) > 1 or (parts and not reading.time_units and not named):
        return TimeColumns(parts)
    for column in named + ([] if named else columns[:1]):
        if found := _single(column, reading):
            return found
    if parts := parts or _unnamed_parts(columns):
        return TimeColumns(parts)
    raise no_time((named or columns)[0])


def _unlikeliness(column: TableColumn, named: list[TableColumn]) -> tuple[bool, ...]:
    """Orders columns of dates. Among equals, the first is taken."""
    name = plain_name(column.title)
    is_plain = name in ("date", "datetime", "timestamp") or (column.number == 1 and "start" not in name)
    return name != "time", len(set(column.sample)) == 1 and not is_plain, not is_plain, column not in named


def no_time(column: TableColumn) -> NoTimeColumn:
    is_serial = names_time(column.title) and column.mostly(lambda cell: re.fullmatch(_SERIAL, cell))
    example = f'"{_EXCEL_DAYS}" for a spreadsheet' if is_serial else '"hours since 1989-01-01"'
    return NoTimeColumn(
        f"no column holds dates; {column.label} starts with {', '.join(column.sample[:3]) or 'nothing'}. If it counts "
        f"time, give its units, such as --time-units {example}. Otherwise give --time-column.",
        "time_units",
        "time_column",
    )


def is_compact(cell: str) -> bool:
    return bool(re.match(COMPACT_STAMP, cell)) and len(cell.removesuffix(".0")) in (8, 10, 12, 14) and cell < "2400"


def _as_given(given: list[TableColumn], reading: ReadOptions) -> TimeColumns:
    first, *rest = given
    if first.mostly(is_date) or (first.mostly(is_compact) and not reading.time_units):
        roles = ("clock",) if rest and rest[0].mostly(is_clock) else PARTS[3:]
        return TimeColumns({"stamp": first, **dict(zip(roles, rest, strict=False))})
    if not rest:
        if found := _single(first, reading, is_given=True):
            return found
        raise no_time(first)
    counts_days = names_part(rest[0].title, "day of year") or names_part(rest[0].title, "day")
    order = ("year", "day of year", *PARTS[3:]) if counts_days else PARTS
    return TimeColumns({"clock" if c.mostly(is_clock) else role: c for role, c in zip(order, given, strict=False)})


def _single(column: TableColumn, reading: ReadOptions, is_given: bool = False) -> TimeColumns | None:
    """One column of numbers: a count from some origin, or years."""
    if not column.mostly(is_number):
        return None
    stated = re.search(r"(?i)[a-z]+ since [^)\]）］]+", f"{column.title} {column.units}")
    if (reading.time_units or "").upper() in ("YYDDD", "YYYYDDD"):
        return TimeColumns({"year and day": column})
    if units := reading.time_units or (stated and stated[0]):
        return TimeColumns({"count": column}, units)
    if not (is_given or names_time(column.title) or plain_name(column.title) == "mjd"):
        return None
    if column.mostly(lambda cell: re.fullmatch(r"(1[6-9]|2[0-3])\d\d(0[1-9]|1[0-2])", cell)):
        return TimeColumns({"year and month": column})
    if column.mostly(lambda cell: re.fullmatch(r"(1[6-9]|2[0-3])\d\d([0-2]\d\d|3[0-6]\d)", cell)):
        return TimeColumns({"year and day": column})
    if re.search(r"(?i)\bmjd\b|modified julian", f"{column.title} {column.units}"):
        return TimeColumns({"count": column}, "days since 1858-11-17")
    if _holds_years_and_days(column):
        return TimeColumns({"year and day": column})
    for pattern, units in {
        r"-?\d{9,10}(\.\d*)?": "seconds since 1970-01-01",
        r"-?\d{12,13}": "milliseconds since 1970-01-01",
        _SERIAL: _EXCEL_DAYS if "dat" in column.title.lower() or _holds_clock_fractions(column) else "",
    }.items():
        if units and all(re.fullmatch(pattern, cell) for cell in column.sample if is_number(cell)):
            return TimeColumns({"count": column}, units)
    return TimeColumns({"year": column}) if column.mostly(_is_year) else None


def _holds_years_and_days(column: TableColumn) -> bool:
    """Whether numbers such as 55001 are a year and its day, and not a spreadsheet's count of days."""
    if not column.mostly(re.compile(r"\d{4,5}").fullmatch) or not re.search(r"(?i)dat|ddd", column.title):
        return False
    numbers = np.array([int(cell) for cell in distinct(column.text)[0].to_pylist() if cell.isdecimal()])
    years, days = np.divmod(numbers, 1000)
    if days.min() < 1 or days.max() > 366:
        return False
    if column.title.startswith("@") or "ddd" in column.title.lower() or years.min() < years.max():
        return True
    if years[0] < 10:
        return column.sample[0].startswith("0")
    if years[0] >= 70:  # no spreadsheet's date, for decades to come
        return True
    if 30 <= years[0] < 50 and days[0] != 1:  # a spreadsheet's 1982 to 2036
        return False
    raise ClimguiError(
        f"{numbers[0]} in {column.label} may be day {days[0]} of the year '{years[0]}, or a spreadsheet's count of "
        f'days. Give --time-units YYDDD or --time-units "{_EXCEL_DAYS}".',
        "time_units",
    )


def _holds_clock_fractions(column: TableColumn) -> bool:
    """Whether numbers have the fractions that a spreadsheet's times of day have, each on a whole minute."""
    days = np.array([float(cell.replace(",", ".")) for cell in column.sample if re.fullmatch(_SERIAL, cell)])
    minutes = days % 1 * 1440
    return bool(minutes.any() and np.abs(minutes - minutes.round()).max() < 0.1 and days.min() > 25_000)


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(1[6-9]|2[0-3])\d\d([.,]\d*)?", cell))


def _within(column: TableColumn, part: str) -> bool:
    """Whether the cells can be that part of a time."""
    if part == "month" and column.mostly(month_number):
        return True
    whole = r"\d{1,5}([.,]0*)?" if part != "year" else r"\d{1,5}([.,]\d*)?"
    limit = _LIMITS.get(part, 99_999)
    cells = [cell for cell in column.sample if is_number(cell)]
    fitting = [cell for cell in cells if re.fullmatch(whole, cell) and int(re.split("[.,]", cell)[0]) <= limit]
    return bool(cells) and 3 * len(fitting) >= 2 * len(cells)  # a row of totals may be among them


def _part(columns: list[TableColumn], part: str, taken: dict[str, TableColumn]) -> TableColumn | None:
    free = [c for c in columns if c not in taken.values() and names_part(c.title, part) and _within(c, part)]
    if taken:  # a name of a letter or three counts only beside the other parts
        numbers = [c.number for c in taken.values()]
        free = [c for c in free if len(plain_name(c.title)) > 3 or min(abs(c.number - n) for n in numbers) <= 2]
    return next((column for column in free if not _may_be_measured(column, taken)), None)


def _may_be_measured(column: TableColumn, taken: dict[str, TableColumn]) -> bool:
    """Sunshine `hours`, a wave height `H`, a `min` or rain in `mm`: time only if the rows need telling apart."""
    if len(taken.keys() - {"year", "month"}) == 0 or plain_name(column.title) not in ("h", "hours", "min", "mm"):
        return False
    is_spelled_alike = any(other.title in ("hh", "D", "d") for other in taken.values())
    return not (is_spelled_alike or _repeats(list(taken.values())) or len(distinct(column.cells)[0]) == 1)


def _named_parts(columns: list[TableColumn]) -> dict[str, TableColumn]:
    parts: dict[str, TableColumn] = {}
    if not (year := _part(columns, "year", parts)) or (len(year.title) == 1 and not year.mostly(_is_year)):
        return parts
    parts["year"] = year
    if month := _part(columns, "month", parts):
        parts["month"] = month
    if month and (day := _part(columns, "day", parts)):
        parts["day"] = day
    elif day := _part(columns, "day of year", parts) or _part(columns, "day", parts) or _counts_days(columns, month):
        parts = {"year": year, "day of year": day}
    return parts | _clock_parts(columns, parts) if day else parts


def _counts_days(columns: list[TableColumn], month: TableColumn | None) -> TableColumn | None:
    named = (c for c in columns if not month and names_part(c.title, "day") and _within(c, "day of year"))
    return next(named, None)


def _clock_columns(stamp: TableColumn, columns: list[TableColumn]) -> dict[str, TableColumn]:
    has_clock = any(re.search(r"[1-9]", _clock_text(cell)) for cell in stamp.sample)
    return {} if has_clock else _clock_parts(columns, {"stamp": stamp})


def _clock_text(cell: str) -> str:
    match = re.match(STAMP, re.sub(COMPACT_STAMP, r"\1-\2-\3 \4", cell).strip())
    return f"{match['hour'] or ''}{match['minute'] or ''}" if match else ""


def _clock_parts(columns: list[TableColumn], date: dict[str, TableColumn]) -> dict[str, TableColumn]:
    last = max(column.number for column in date.values())
    repeats = _repeats(list(date.values()))
    for column in columns:
        is_time = bool(_CLOCK_NAME.fullmatch(plain_name(column.title)))
        # The time of sunrise may follow a date too, but then no date repeats.
        follows = column.number == last + 1 and (repeats or not column.title)
        if (is_time or follows or names_part(column.title, "hour")) and column.mostly(is_clock):
            return {"clock": column}
        if is_time and column not in date.values() and _within(column, "hour"):
            return {"hour": column}
    found: dict[str, TableColumn] = {}
    for part in PARTS[3:]:
        if not (part_column := _part(columns, part, date | found)):
            break
        found[part] = part_column
    if not found and (following := [c for c in columns if c.number == last + 1 and not c.title]):
        is_hour = _within(following[0], "day") or following[0].mostly(re.compile(r"[0-2]\d[0-5]\d").fullmatch)
        return {"hour": following[0]} if repeats and is_hour else {}
    return found


def _repeats(columns: list[TableColumn]) -> bool:
    rows = list(zip(*(column.head(40).to_pylist() for column in columns), strict=True))
    return len(set(rows)) < len(rows)


def _unnamed_parts(columns: list[TableColumn]) -> dict[str, TableColumn]:
    """Years, then as many further columns as it takes to tell the rows apart."""
    if columns[0].title or not columns[0].mostly(_is_year):
        return {}
    parts = {"year": columns[0]}
    for part, column in zip(PARTS[1:], columns[1:], strict=False):
        if column.title or not _repeats(list(parts.values())) or not _within(column, part):
            break
        parts[part] = column
    return parts if len(parts) > 1 or not any(column.title for column in columns) else {}


def without_untimed_rows(
    time: TimeColumns, columns: list[TableColumn], findings: Findings
) -> tuple[TimeColumns, list[TableColumn]]:
    """The time columns and the others, without the rows that have no time."""
    others = [column for column in columns if column not in time.roles.values()]
    kept = _timed_rows(time, findings)
    if kept is None:
        return time, others
    _check_untimed(time.leading, others, ~kept, findings)
    roles = {role: column.rows(kept) for role, column in time.roles.items()}
    return replace(time, roles=roles), [column.rows(kept) for column in others]


def _timed_rows(time: TimeColumns, findings: Findings) -> np.ndarray | None:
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


def _check_untimed(time: TableColumn, others: list[TableColumn], untimed: np.ndarray, findings: Findings) -> None:
    stamps = time.text.filter(untimed)
    is_header = pc.equal(stamps, time.title).to_numpy() & bool(time.title)
    has_values = np.zeros(len(stamps), bool)
    for column in others:
        cells = column.rows(untimed).text
        has_values |= matches(cells, r"\d")
        if changed := {cell.lower() for cell in cells.filter(is_header).to_pylist()} - {column.title.lower()}:
            raise ClimguiError(
                f"a second header has {changed.pop()!r} in place of {column.label}. Save each table as its own file."
            )
    if lost := int((has_values & matches(stamps, "^$")).sum()):
        findings.notes.append(f"Left out {counted(lost, 'row')} with values but an empty {time.label}.")
