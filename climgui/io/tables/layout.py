"""Where a table's header, units and data lie, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from climgui.cf.quantities import identify
from climgui.cf.units import looks_like_units
from climgui.core.errors import ClimguiError
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import (
    Findings,
    is_clock,
    is_date,
    is_number,
    month_number,
    names_part,
    names_time,
)
from climgui.io.tables.descriptions import numbered_titles
from climgui.io.tables.lines import is_comment, split_line

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "|": "|", "space": " "}
_SAMPLE_ROWS = 30
_SAMPLE_CELLS = 60  # of a row; a table of scenarios has thousands

_RDB_FORMAT = re.compile(r"\d+[sdn]")  # under the header of a USGS table
_LIST_ITEM = re.compile(r"[#*%!]+ *\d\d?[.:)]? +[^\W\d]")
_LEVEL = re.compile(r"(?i)(hub.?)?(height|level|depth|altitude|elevation|h[öo]e?he)")


@dataclass(frozen=True)
class TableLayout:
    separator: str
    preamble: list[str]
    titles: list[str]  # one for each column; empty where it has none
    units: list[str]
    first_line: int  # of the data, from 0
    long_names: list[str]


def find_layout(lines: list[str], reading: ReadOptions, findings: Findings) -> TableLayout:
    filled = [n for n, line in enumerate(lines) if re.search(r"\w", line) and not is_comment(line)]
    if reading.header_row:
        filled = [n for n in filled if n >= reading.header_row]
    if not any(line.strip() for line in lines):
        raise ClimguiError("it is empty. Download or save it again.")
    separator = _separator([lines[n] for n in filled[-_SAMPLE_ROWS:]], lines, reading)
    findings.assumed["separator"] = next((name for name, mark in SEPARATORS.items() if mark == separator), separator)
    rows = {n: split_line(lines[n], separator) for n in filled}
    data = _data_lines(rows)
    first, width = data[0], Counter(len(rows[n]) for n in data).most_common(1)[0][0]
    header = _Header(lines, separator, rows[first], first, width)
    row = header.find() if reading.header_row is None else reading.header_row - 1
    findings.assumed["header_row"] = row + 1
    below = header.qualifying_rows(row) if row >= 0 else []
    titles = header.titles(row, below) if row >= 0 else numbered_titles(lines[:first], width) or [""] * width
    if row < 0 and reading.header_row is None and not any(titles):
        findings.notes.append("No line names the columns, so they are numbered. If one does, state the header row.")
    units = header.units(row, len(titles)) if row >= 0 else [""] * width
    # Rows of numbers whose time is damaged belong to the data, where they are reported.
    first = next((n for n in filled if 0 <= row < n < first and n not in below and header.holds_numbers(n)), first)
    preamble = [line for n, line in enumerate(lines[:first]) if n != row]
    is_aligned = separator == " " and row > 0 and lines[row].split() == titles
    long_names = _under_headings(lines[row], lines[row - 1]) if is_aligned else [""] * len(titles)
    return TableLayout(separator, preamble, titles, units, first, long_names)


def _under_headings(header: str, above: str) -> list[str]:
    """Long names, such as `wave period, swell`, for aligned titles that repeat under different headings."""
    headings, titles = list(re.finditer(r"[^\W\d]\S*( \S+)*", above)), list(re.finditer(r"\S+", header))
    if not headings:
        return [""] * len(titles)

    def nearest(title: re.Match[str]) -> str:
        return min(headings, key=lambda each: max(each.start() - title.end(), title.start() - each.end()))[0]

    pairs = [(title[0], nearest(title)) for title in titles]
    repeats, told_apart = Counter(title for title, _ in pairs), Counter(title for title, _ in set(pairs))
    return [_long_name(title, heading) if 1 < repeats[title] == told_apart[title] else "" for title, heading in pairs]


def _long_name(title: str, heading: str) -> str:
    quantity = identify(title, {})
    subject = title if quantity.key == "other" else quantity.label
    return f"{subject}, {heading.lower() if heading.isupper() else heading}"


def _separator(sample: list[str], lines: list[str], reading: ReadOptions) -> str:
    """The one that leaves the most digits in cells that are whole numbers or dates."""
    if reading.separator:
        mark = SEPARATORS.get(reading.separator, reading.separator.replace("\\t", "\t"))
        if len(mark) != 1 or not mark.isascii() or mark in '"\n\r':
            raise ClimguiError(
                f"the separator {mark!r} is not one of comma, semicolon, tab, space or a character.", "separator"
            )
        return mark

    # Spaces also stand beside other separators, and commas that no header has may be decimal marks.
    worded = [line for line in lines if re.search(r"[^\W\d]{3}", line)]
    weights = {" ": 0.7, ",": 0.5 if worded and not any("," in line for line in worded) else 1}

    def score(mark: str) -> float:
        rows = [split_line(line[:2000], mark) for line in sample if mark in line or mark == " "]
        digits = sum(sum(map(str.isdigit, cell)) for row in rows if len(row) > 1 for cell in row if _is_value(cell))
        return digits * weights.get(mark, 1)

    best = max(SEPARATORS.values(), key=score)
    return " " if best == "\t" and _mixes_spaces_and_tabs(sample, worded) else best


def _mixes_spaces_and_tabs(sample: list[str], worded: list[str]) -> bool:
    """Whether a header has a word for each value only if spaces part the values too."""
    rows = [line for line in sample if line not in worded and "\t" in line]
    if not rows or any(line.count("\t") == rows[-1].count("\t") for line in worded):
        return False
    words = rows[-1].split()
    return all(map(is_number, words)) and len(words) > len(rows[-1].split("\t"))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or is_clock(cell)


def _data_lines(rows: dict[int, list[str]]) -> list[int]:
    """Rows like the last ones: with a date where those have one, or else with their first number."""
    counts = {n: sum(map(_is_value, row[:_SAMPLE_CELLS])) for n, row in list(rows.items())[-3 * _SAMPLE_ROWS :]}
    by_width: Counter[int] = Counter()
    for n in reversed(counts):
        by_width[len(rows[n])] += counts[n] * (len(rows[n]) > 1)
    if not any(by_width.values()):
        raise ClimguiError(
            "no rows with both a time and a value were found. If it has some, give its --separator and --header-row.",
            "separator",
            "header_row",
        )
    width = by_width.most_common(1)[0][0]
    anchor, test = _anchor([rows[n] for n in counts if counts[n] and len(rows[n]) == width][-_SAMPLE_ROWS:])
    fitting = [n for n, row in rows.items() if len(row) > max(anchor, 1) and test(row[anchor])]
    if len(fitting) > 1 and len(rows[fitting[0]]) == 2 and width == 13:  # climate indices start with their span
        del fitting[0]
    if len(fitting) > 2 and _is_position(rows[fitting[0]], rows[fitting[1]]):
        del fitting[0]
    if not fitting:
        raise ClimguiError(
            "no rows of times and numbers were found. Give the --separator and the --header-row.",
            "separator",
            "header_row",
        )
    # A few lines above a plain header, such as a location or a date of export, may look like data.
    for n, row in rows.items():
        if n > fitting[min(5, len(fitting) - 1)]:
            break
        is_full = len(row) >= width - 1 and 2 * sum(map(bool, row)) > width
        if is_full and n not in fitting[:6] and _names_a_time(row) and not any(map(is_date, row[:_SAMPLE_CELLS])):
            return [line for line in fitting if line > n]
    return fitting


def _is_position(first: list[str], second: list[str]) -> bool:
    """A short first row that starts with a decimal where the others count is about the station."""
    return len(first) < len(second) and is_number(first[0]) and "." in first[0] and second[0].isdecimal()


def _anchor(rows: list[list[str]]) -> tuple[int, Callable[[str], bool]]:
    dates, numbers = (
        Counter(i for row in rows for i, cell in enumerate(row[:_SAMPLE_CELLS]) if test(cell))
        for test in (is_date, is_number)
    )
    counts, test = (dates, is_date) if dates and 3 * max(dates.values()) >= len(rows) else (numbers, is_number)
    return min((i for i, count in counts.items() if count >= 0.6 * max(counts.values())), default=0), test


def _names_a_time(cells: list[str]) -> bool:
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
        above = [n for n in above if not all(map(_RDB_FORMAT.fullmatch, self._cells(n)))]
        above = [n for n in above if not _LIST_ITEM.match(self.lines[n])]
        # Between spaces, some sentence far above always has as many words as the table has columns.
        fitting = [n for n in above if self._fits(self._cells(n)) and (self.separator != " " or n in above[:4])]
        timed = [n for n in fitting[:3] if _names_a_time(self._cells(n))]
        if candidates := timed or fitting[:2]:
            row = next((n for n in candidates if not self._holds_units(n)), candidates[-1])
            while row - 1 in fitting and not is_comment(self.lines[row - 1]) and self._qualifies(row, row - 1):
                row -= 1
            return row
        for n in above[:2]:
            if len(cells := self._cells(n)) > 1 and _names_a_time(cells) and not is_comment(self.lines[n]):
                raise self._mismatch(n)
        return -1

    def qualifying_rows(self, header: int) -> list[int]:
        """Further rows of the header, which give each name its height or tell repeated names apart."""
        below = (row for row in range(header + 1, self.first) if not self._holds_units(row))
        return list(takewhile(lambda row: self._qualifies(row, header), below))

    def _qualifies(self, row: int, header: int) -> bool:
        cells, names = self._cells(row), self._cells(header)
        if len(cells) != len(names) or len(cells) < 2 or is_comment(self.lines[row]) or not all(names[1:]):
            return False
        if any(map(_is_value, names[1:])) or _names_a_time(cells[:1]):
            return False
        if _LEVEL.match(cells[0]) and all(re.match(r"-?\d", cell) for cell in cells[1:]):
            return True
        if all(re.fullmatch(r"-?[\d.]+ ?(c?m|hPa)", cell) for cell in cells[1:]):
            return not _is_value(cells[0])
        if all(map(is_number, cells[1:])):
            return not (_names_a_time(names) or _is_value(cells[0]))
        is_repeated = len(set(names[1:])) < len(set(zip(names[1:], cells[1:], strict=True)))
        return is_repeated and not any(map(_is_value, cells)) and all(cells[1:]) and not self._holds_units(row)

    def titles(self, row: int, below: list[int]) -> list[str]:
        cells = self._cells(row)
        for further in below:
            cells[1:] = map(_qualified, cells[1:], self._cells(further)[1:])
        if len(cells) < len(_without_blank_end(self.sample)) and not self._fits(cells):
            raise self._mismatch(row)
        return cells + [""] * (self.width - len(cells))

    def units(self, header: int, width: int) -> list[str]:
        units = [""] * width
        row = next((n for n in range(header + 1, self.first) if self._holds_units(n)), None)
        if row is None:
            return units
        cells = self._cells(row)
        if len(cells) == width - 1 and is_date(self.sample[0]) and looks_like_units(cells[0].strip("[]()")):
            cells = ["", *cells]  # a date has no units
        if self.separator != " " or len(cells) == width:
            return [cell.strip("[]()") for cell in cells + units][:width]
        # Aligned units stand under their names, and some columns have none.
        ends = [word.end() for word in re.finditer(r"\S+", self.lines[header].replace("#", " "))][:width]
        for word in re.finditer(r"[^\s#]+", self.lines[row]):
            units[min(range(len(ends)), key=lambda i: abs(ends[i] - word.end()))] = word[0].strip("[]()")
        return units

    def holds_numbers(self, row: int) -> bool:
        cells = split_line(self.lines[row], self.separator)
        under = [is_number(cell) for cell, value in zip(cells, self.sample, strict=False) if is_number(value)]
        return len(cells) == self.width and 2 * sum(under) > len(under) and not self._holds_units(row)

    def _cells(self, row: int) -> list[str]:
        line = re.sub(r"^\s*(#+|%(?![,;\t])|!|//|@(?= )) *", "", self.lines[row])
        cells = split_line(line, self.separator)
        if self.separator == " " and len(cells) > self.width:
            spellings = (re.split(r"\s{2,}|\t", line.strip()), re.findall(r"\S+(?: +[(\[][^)\]]*[)\]])?", line))
            cells = next((c for c in spellings if len(self._completed(c)) == self.width), cells)
        return self._completed(cells)

    def _completed(self, cells: list[str]) -> list[str]:
        """Name what a header may leave unnamed: years, a clock that a space parts from its date, R's row names."""
        if self.separator == "\t" and len(cells) > self.width == sum(map(bool, cells)) and all(self.sample):
            return [cell for cell in cells if cell]  # tabs doubled to line the names up
        if len(cells) == 12 and self.width == 13 and all(map(month_number, cells)):
            return ["year", *cells]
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
        under = [cell for cell, value in pairs if cell and is_number(value)][:_SAMPLE_CELLS]
        votes = [looks_like_units(c) or c[0] + c[-1] in ("[]", "()") or c in ("yr", "mo", "dy", "mn") for c in under]
        return bool(votes) and 2 * sum(votes) >= len(votes)

    def _mismatch(self, row: int) -> ClimguiError:
        return ClimguiError(
            f"line {row + 1} names {len(self._cells(row))} columns, but line {self.first + 1} has {self.width} values. "
            "Check for decimal commas between commas, or spaces in names, or give --separator and --header-row.",
            "separator",
            "header_row",
        )


def _qualified(title: str, qualifier: str) -> str:
    """`wind (m/s)` at 80 is `wind_80 (m/s)`."""
    return re.sub(r"(?= ?[(\[])|$", lambda _: f"_{qualifier}", title, count=1)


def _without_blank_end(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)]
