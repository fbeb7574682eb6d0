"""A table's rows parsed into columns, once its layout is known."""

import csv
import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.csv

from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.io.tables.cells import (
    ISO_TIME,
    Findings,
    TableColumn,
    is_date,
    is_number,
)
from climgui.io.tables.layout import TableLayout
from climgui.io.tables.lines import is_comment, split_line

_DECIMAL = re.compile(r"-?(0\.\d+|\d{1,7}\.(\d{,2}|\d{4,}))")  # not 1.234, which may be a thousand


def read_columns(
    text: bytes, layout: TableLayout, keep_text: bool, findings: Findings
) -> tuple[list[TableColumn], list[str]]:
    """The columns, and the lines of text among or below them."""
    if text[text.rfind(b"\n") + 1 :].count(b'"') % 2:
        raise ClimguiError("it is cut short inside a quoted value. Download it again, or delete its last line.")
    start = _line_start(text, layout.first_line)
    body = pa.py_buffer(text)[start:]
    body = _single_spaced(body) if layout.separator == " " else body
    skipped: list[str] = []
    as_text = [pa.string()] * len(layout.titles)
    for types in ([] if keep_text else [_likely_types(text[start : start + 200_000], layout)]) + [as_text]:
        try:
            table = parse_rows(body, types, layout.separator, skipped)
            break
        except pa.ArrowInvalid:
            skipped.clear()
    else:
        table = parse_rows(_evened(text[start:], layout, skipped, findings), as_text, ",", skipped)
    if remarks := [line for line in skipped if re.search(r"\w", line) and not is_comment(line)]:
        findings.notes.append(f"Left out {counted(len(remarks), 'line')} of text, such as {remarks[0][:60]!r}.")
    described = enumerate(zip(layout.titles, layout.units, table.columns, layout.long_names, strict=True), 1)
    columns = [TableColumn(title, units, number, cells, name) for number, (title, units, cells, name) in described]
    return columns, remarks


def _likely_types(text: bytes, layout: TableLayout) -> list[pa.DataType]:
    """By the first rows. Parsing straight to numbers saves the time and memory of the text."""
    lines = text.split(b"\n", 9)[:-1]
    rows = [split_line(line.decode(), layout.separator) for line in lines]
    types = [pa.string()] * len(layout.titles)
    for place, cells in enumerate(zip(*(row for row in rows if len(row) == len(types)), strict=True)):
        if all(map(ISO_TIME.fullmatch, cells)):
            types[place] = pa.timestamp("s")
        elif any(map(_DECIMAL.fullmatch, cells)):
            types[place] = pa.float64()
    return types


def parse_rows(body: pa.Buffer, types: list[pa.DataType], separator: str, skipped: list[str]) -> pa.Table:
    """Lines of text among the rows are added to `skipped`. Any other uneven row raises `ArrowInvalid`."""

    def on_uneven_row(row: pyarrow.csv.InvalidRow) -> str:
        if _holds_data(row.text, separator):
            return "error"
        skipped.append(row.text)
        return "skip"

    names = [str(number) for number in range(len(types))]
    block = max(1 << 20, 2000 * len(names))
    return pyarrow.csv.read_csv(
        body,
        pyarrow.csv.ReadOptions(column_names=names, block_size=block, use_threads=body.size > block),
        pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=on_uneven_row),
        pyarrow.csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), check_utf8=False),
    )


def _holds_data(line: str, separator: str) -> bool:
    if is_comment(line):
        return False
    cells = split_line(line, separator)
    values = [is_number(cell) or is_date(cell) for cell in cells]
    return line.lstrip(' "')[:1].isdigit() or (len(cells) > 2 and 2 * sum(values) >= len(cells)) or line.count('"') == 1


def _single_spaced(body: pa.Buffer) -> pa.Buffer:
    """One space between cells, and none at the ends of a line."""
    codes = np.frombuffer(body, np.uint8)
    codes = np.where(codes == ord("\t"), np.uint8(ord(" ")), codes)
    codes = codes[(codes != ord(" ")) | np.append(codes[1:] > ord(" "), False)]
    return pa.py_buffer(codes[(codes != ord(" ")) | np.append(False, codes[:-1] != ord("\n"))])


def _evened(text: bytes, layout: TableLayout, skipped: list[str], findings: Findings) -> pa.Buffer:
    """The slow way, for rows of differing length: comma-separated, each as wide as the header."""
    width, separator = len(layout.titles), layout.separator
    lines = _whole_rows(text.decode().replace("\r\n", "\n").split("\n"), layout.first_line + 1)
    even = io.StringIO()
    writer = csv.writer(even, lineterminator="\n")
    short: list[int] = []
    edges: list[int] = []
    for number, line in lines.items():
        cells = split_line(line, separator)
        if len(cells) != width and not _holds_data(line, separator):
            skipped.append(line)
            continue
        if any(map(is_number, cells[width:])):
            raise ClimguiError(
                f"line {number} has {len(cells)} values for {width} columns: {line[:80]!r}. "
                "Mend the line, or give the --separator.",
                "separator",
            )
        if len(cells) < width:
            if not short and number == max(lines) and not text.endswith(b"\n"):
                raise ClimguiError(f"it is cut short in line {number}. Download it again, or delete that line.")
            short.append(number)
            if separator == " ":
                edges = edges or _right_edges(list(lines.values()), width)
                cells = _placed(line, number, edges, width)
        writer.writerow((cells + [""] * width)[:width])
    if short:
        findings.notes.append(
            f"In {counted(len(short), 'short line')}, the first being line {short[0]}, absent values count as missing."
        )
    return pa.py_buffer(even.getvalue().encode())


def _whole_rows(lines: list[str], first: int) -> dict[int, str]:
    """Rows by their line number. A quoted cell may run over several lines."""
    rows: dict[int, str] = {}
    begun = 0
    for number, line in enumerate(lines, first):
        if begun:
            rows[begun] += " " + line
            begun = 0 if line.count('"') % 2 else begun
            if begun and number > begun + 20:
                break
        else:
            rows[number] = line
            begun = number if line.count('"') % 2 and re.search(r'(^|[,;\t| ])"', line) and not is_comment(line) else 0
    if begun:
        raise ClimguiError(f"a quote in line {begun} is never closed, so the file may be cut short. Mend that line.")
    return rows


def _right_edges(lines: list[str], width: int) -> list[int]:
    """Where the cells of a full row end."""
    full = next((line for line in lines if len(line.split()) == width and not is_comment(line)), "")
    return [word.end() for word in re.finditer(r"\S+", full)]


def _placed(line: str, number: int, edges: list[int], width: int) -> list[str]:
    """Aligned cells, by where they end. Only their place can tell which one is blank."""
    words = {word.end(): word[0] for word in re.finditer(r"\S+", line)}
    if not words.keys() <= set(edges) or "  " not in line:
        raise ClimguiError(
            f"line {number} has {len(words)} values for {width} columns, and which is absent cannot be told: "
            f"{line[:80]!r}. Write NA in its place."
        )
    return [words.get(edge, "") for edge in edges]


def _line_start(text: bytes, line: int) -> int:
    """In bytes, of a line counted from 0."""
    start = 0
    for _ in range(line):
        start = text.index(b"\n", start) + 1
    return start
