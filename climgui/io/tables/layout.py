"""Where a table's header, units and data lie, judged from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from climgui.core.errors import ClimguiError
from climgui.core.reading import Reading
from climgui.io.tables.findings import Findings
from climgui.io.tables.vocabulary import is_clock, is_date, is_number, is_units, names_part, names_time

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "|": "|", "space": " "}
COMMENT_MARKS = ("#", "%", "!", "//", "```")
_HEAD_LINES, _HEAD_BYTES = 600, 400_000
_SAMPLE_ROWS, _SAMPLE_CELLS = 30, 60


@dataclass(frozen=True)
class Layout:
    separator: str
    preamble: list[str]
    titles: list[str]  # one for each column; empty where it has none
    units: list[str]
    first_line: int  # of the data, from 0
    start: int  # the same place, in bytes


def head_lines(text: bytes) -> list[str]:
    lines, start = [], 0
    while start < len(text) and len(lines) < _HEAD_LINES and (start < _HEAD_BYTES or len(lines) < 12):
        end = text.find(b"\n", start) + 1 or len(text)
        lines.append(text[start:end].decode().removesuffix("\n"))
        start = end
    return lines


def split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return [line]


def is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith(COMMENT_MARKS) and not line.startswith("#N/A")


def find_layout(lines: list[str], reading: Reading, findings: Findings) -> Layout:
    filled = [n for n, line in enumerate(lines) if re.search(r"\w", line) and not is_comment(line)]
    if reading.header_row:
        filled = [n for n in filled if n >= reading.header_row]
    if not any(line.strip() for line in lines):
        raise ClimguiError("it is empty. Download or save it again.")
    separator = _separator([lines[n] for n in filled[-_SAMPLE_ROWS:]], reading)
    findings.assumed["separator"] = next((name for name, mark in SEPARATORS.items() if mark == separator), separator)
    rows = {n: split_line(lines[n], separator) for n in filled}
    data = _data_lines(rows)
    first, width = data[0], Counter(len(rows[n]) for n in data).most_common(1)[0][0]
    header = _Header(lines, separator, rows[first], first, width)
    row = header.find() if reading.header_row is None else reading.header_row - 1
    findings.assumed["header_row"] = row + 1
    titles = header.titles(row) if row >= 0 else [""] * width
    if row < 0 and reading.header_row is None:
        findings.notes.append("No line names the columns, so they are numbered. If one does, give --header-row.")
    units = header.units(row, len(titles)) if row >= 0 else [""] * width
    start = sum(len(line.encode()) + 1 for line in lines[:first])
    preamble = [line for n, line in enumerate(lines[:first]) if n != row]
    return Layout(separator, preamble, titles, units, first, start)


def _separator(lines: list[str], reading: Reading) -> str:
    """The one that leaves the most digits in cells that are whole numbers or dates."""
    if reading.separator:
        mark = SEPARATORS.get(reading.separator, reading.separator.replace("\\t", "\t"))
        if len(mark) != 1 or not mark.isascii() or mark in '"\n\r':
            raise ClimguiError(f"the separator {mark!r} is not one of comma, semicolon, tab, space or a character.")
        return mark

    def score(mark: str) -> float:
        rows = [split_line(line[:2000], mark) for line in lines]
        digits = sum(sum(map(str.isdigit, cell)) for row in rows if len(row) > 1 for cell in row if _is_value(cell))
        return digits * (0.7 if mark == " " else 1)  # spaces also stand beside other separators

    return max(SEPARATORS.values(), key=score)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or is_clock(cell)


def _data_lines(rows: dict[int, list[str]]) -> list[int]:
    """Rows like the last ones: with a date where those have one, or else with their first number."""
    last = [row[:_SAMPLE_CELLS] for row in rows.values() if len(row) > 1 and any(map(_is_value, row))][-_SAMPLE_ROWS:]
    if not last:
        raise ClimguiError("no rows of times and numbers were found. If it is a table with data, give its --separator.")
    dates, numbers = (
        Counter(i for row in last for i, cell in enumerate(row) if test(cell)) for test in (is_date, is_number)
    )
    has_dates = bool(dates) and 3 * max(dates.values()) >= len(last)
    counts, test = (dates, is_date) if has_dates else (numbers, is_number)
    anchor = min((i for i, count in counts.items() if count >= 0.7 * max(counts.values())), default=0)
    order = list(rows)
    fits = [len(row) > max(anchor, 1) and test(row[anchor]) for row in rows.values()]
    for k, n in enumerate(order):
        # A row of a location table is followed by a header, and a row of data by another.
        if fits[k] and not (fits[k + 1 : k + 3] == [False, True] and _names_a_time(rows[order[k + 1]], rows, n)):
            return [line for line, fit in zip(order[k:], fits[k:], strict=True) if fit]
    raise ClimguiError("no rows of times and numbers were found. Give the --separator and the --header-row.")


def _names_a_time(cells: list[str], rows: dict[int, list[str]] | None = None, before: int = 0) -> bool:
    """With `rows`, a header that repeats one above the line `before` does not count."""
    if rows and any(row == cells for n, row in rows.items() if n < before):
        return False
    return any(len(cell) < 60 and (names_time(cell) or names_part(cell, "year")) for cell in cells[:_SAMPLE_CELLS])


@dataclass(frozen=True)
class _Header:
    """The lines above the data."""

    lines: list[str]
    separator: str
    sample: list[str]  # the first row of data
    first: int
    width: int

    def find(self) -> int:
        """The nearest line as wide as the data, or one just above it that names a time. -1 if there is none."""
        above = [n for n in range(self.first - 1, -1, -1) if re.search(r"[^\W_]", self.lines[n])]
        fitting = [n for n in above if self._fits(self._cells(n))]
        timed = [n for n in fitting[:3] if _names_a_time(self._cells(n))]
        for candidates in (timed, fitting[:2]):
            named = [n for n in candidates if not self._holds_units(n)]
            if named or (candidates and not (candidates is timed and len(fitting) > len(timed))):
                return (named or candidates[-1:])[0]
        if timed:
            return timed[-1]
        for n in above[:2]:
            if len(cells := self._cells(n)) > 1 and _names_a_time(cells) and not is_comment(self.lines[n]):
                raise self._mismatch(n)
        return -1

    def titles(self, row: int) -> list[str]:
        cells = self._cells(row)
        if len(cells) < len(_without_blank_end(self.sample)) and not self._fits(cells):
            raise self._mismatch(row)
        return cells + [""] * (self.width - len(cells))

    def units(self, header: int, width: int) -> list[str]:
        units = [""] * width
        row = next((n for n in range(header + 1, self.first) if self._holds_units(n)), None)
        if row is None:
            return units
        cells = self._cells(row)
        if self.separator != " " or len(cells) == width:
            return [cell.strip("[]()") for cell in cells + units][:width]
        # Aligned units stand under their names, and some columns have none.
        ends = [word.end() for word in re.finditer(r"\S+", self.lines[header].replace("#", " "))][:width]
        for word in re.finditer(r"[^\s#]+", self.lines[row]):
            units[min(range(len(ends)), key=lambda i: abs(ends[i] - word.end()))] = word[0].strip("[]()")
        return units

    def _cells(self, row: int) -> list[str]:
        line = re.sub(r"^\s*(#+|%(?![,;\t])|!|//) *", "", self.lines[row])
        cells = split_line(line, self.separator)
        if self.separator == " " and len(cells) > self.width:
            spellings = (re.split(r"\s{2,}|\t", line.strip()), re.findall(r"\S+(?: +[(\[][^)\]]*[)\]])?", line))
            cells = next((c for c in spellings if len(self._completed(c)) == self.width), cells)
        return self._completed(cells)

    def _completed(self, cells: list[str]) -> list[str]:
        """Name the clock that a space has parted from its date, or the row names that R writes."""
        if len(cells) != self.width - 1 or not self.sample[-1]:
            return cells
        clock = next((i for i, cell in enumerate(self.sample) if is_clock(cell)), 0)
        if clock and self.separator == " " and is_date(self.sample[clock - 1]):
            return [*cells[:clock], "clock", *cells[clock:]]
        is_numbered = self.sample[0] == "1" and self.lines[self.first].startswith('"')
        is_dated = is_date(self.sample[0]) and not _names_a_time(cells) and self.lines[self.first].startswith('"')
        return ["", *cells] if is_numbered or is_dated else cells

    def _fits(self, cells: list[str]) -> bool:
        needed = len(_without_blank_end(self.sample))
        if self.separator == " ":
            return len(cells) == self.width or (len(cells) > self.width and self._has_blanks(cells))
        return len(cells) >= min(needed, self.width) and 2 * sum(map(bool, cells)) >= sum(map(bool, self.sample))

    def _has_blanks(self, cells: list[str]) -> bool:
        """An aligned table whose rows mostly leave a column blank."""
        below = self.lines[self.first :]
        return any(len(split_line(line, " ")) == len(cells) and not is_comment(line) for line in below)

    def _holds_units(self, row: int) -> bool:
        cells = self._cells(row)
        pairs = zip(cells, self.sample, strict=False) if len(cells) >= self.width else ((c, "0") for c in cells)
        under = [cell for cell, value in pairs if cell and is_number(value)]
        votes = [is_units(c) or c[0] + c[-1] in ("[]", "()") or c in ("yr", "mo", "dy", "mn") for c in under]
        return bool(votes) and 2 * sum(votes) >= len(votes)

    def _mismatch(self, row: int) -> ClimguiError:
        return ClimguiError(
            f"line {row + 1} names {len(self._cells(row))} columns, but line {self.first + 1} has {self.width} values. "
            "Check for decimal commas between commas, or spaces in names, or give --separator and --header-row."
        )


def _without_blank_end(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)]
