"""Where a table's header, units and data lie, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from climgui.core.errors import ClimguiError
from climgui.io.read_options import ReadOptions
from climgui.io.tables.findings import Findings
from climgui.io.tables.header import SAMPLE_CELLS, Header, names_a_time
from climgui.io.tables.lines import is_comment, split_line
from climgui.io.tables.vocabulary import is_clock, is_date, is_number

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "|": "|", "space": " "}
_SAMPLE_ROWS = 30


@dataclass(frozen=True)
class Layout:
    separator: str
    preamble: list[str]
    titles: list[str]  # one for each column; empty where it has none
    units: list[str]
    first_line: int  # of the data, from 0


def find_layout(lines: list[str], reading: ReadOptions, findings: Findings) -> Layout:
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
    header = Header(lines, separator, rows[first], first, width)
    row = header.find() if reading.header_row is None else reading.header_row - 1
    findings.assumed["header_row"] = row + 1
    titles = header.titles(row) if row >= 0 else [""] * width
    if row < 0 and reading.header_row is None:
        findings.notes.append("No line names the columns, so they are numbered. If one does, give --header-row.")
    units = header.units(row, len(titles)) if row >= 0 else [""] * width
    # Rows of numbers whose time is damaged belong to the data, where they are reported.
    first = next((n for n in filled if 0 <= row < n < first and header.holds_numbers(n)), first)
    preamble = [line for n, line in enumerate(lines[:first]) if n != row]
    return Layout(separator, preamble, titles, units, first)


def _separator(sample: list[str], lines: list[str], reading: ReadOptions) -> str:
    """The one that leaves the most digits in cells that are whole numbers or dates."""
    if reading.separator:
        mark = SEPARATORS.get(reading.separator, reading.separator.replace("\\t", "\t"))
        if len(mark) != 1 or not mark.isascii() or mark in '"\n\r':
            raise ClimguiError(f"the separator {mark!r} is not one of comma, semicolon, tab, space or a character.")
        return mark

    # Spaces also stand beside other separators, and commas that no header has may be decimal marks.
    worded = [line for line in lines if re.search(r"[^\W\d]{3}", line)]
    weights = {" ": 0.7, ",": 0.5 if worded and not any("," in line for line in worded) else 1}

    def score(mark: str) -> float:
        rows = [split_line(line[:2000], mark) for line in sample]
        digits = sum(sum(map(str.isdigit, cell)) for row in rows if len(row) > 1 for cell in row if _is_value(cell))
        return digits * weights.get(mark, 1)

    return max(SEPARATORS.values(), key=score)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or is_clock(cell)


def _data_lines(rows: dict[int, list[str]]) -> list[int]:
    """Rows like the last ones: with a date where those have one, or else with their first number."""
    counts = {n: sum(map(_is_value, row[:SAMPLE_CELLS])) for n, row in list(rows.items())[-3 * _SAMPLE_ROWS :]}
    by_width: Counter[int] = Counter()
    for n in reversed(counts):
        by_width[len(rows[n])] += counts[n] * (len(rows[n]) > 1)
    if not any(by_width.values()):
        raise ClimguiError("no rows with both a time and a value were found. If it has some, give its --separator.")
    width = by_width.most_common(1)[0][0]
    anchor, test = _anchor([rows[n] for n in counts if counts[n] and len(rows[n]) == width][-_SAMPLE_ROWS:])
    fitting = [n for n, row in rows.items() if len(row) > max(anchor, 1) and test(row[anchor])]
    if len(fitting) > 1 and len(rows[fitting[0]]) == 2 and width == 13:  # climate indices start with their span
        del fitting[0]
    if not fitting:
        raise ClimguiError("no rows of times and numbers were found. Give the --separator and the --header-row.")
    # A few lines above a plain header, such as a location or a date of export, may look like data.
    for n, row in rows.items():
        if n > fitting[min(5, len(fitting) - 1)]:
            break
        is_full = len(row) >= width - 1 and 2 * sum(map(bool, row)) > width
        if is_full and n not in fitting[:6] and names_a_time(row) and not any(map(is_date, row[:SAMPLE_CELLS])):
            return [line for line in fitting if line > n]
    return fitting


def _anchor(rows: list[list[str]]) -> tuple[int, Callable[[str], bool]]:
    dates, numbers = (
        Counter(i for row in rows for i, cell in enumerate(row[:SAMPLE_CELLS]) if test(cell))
        for test in (is_date, is_number)
    )
    counts, test = (dates, is_date) if dates and 3 * max(dates.values()) >= len(rows) else (numbers, is_number)
    return min((i for i, count in counts.items() if count >= 0.6 * max(counts.values())), default=0), test
