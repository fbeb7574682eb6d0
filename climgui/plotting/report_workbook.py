"""A report's numbers as one workbook: a sheet for each table, and for each figure that is a table of numbers.

Each sheet says at its top what it holds. Text is written as text, and never as a formula or a link.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xlsxwriter

from climgui.core.formatting import quantity_title, value_text
from climgui.core.progress import Progress
from climgui.core.views import HeatMap, Rose, Table
from climgui.io.table_columns import MOST_COLUMNS
from climgui.io.workbook_writer import LONGEST_NAME, MOST_ROWS, NOT_IN_NAMES, name_length, write_about
from climgui.plotting.document import Bullets, Document, Paragraph, ReportFigure, ReportHeading, ReportTable
from climgui.plotting.estimates import Estimate, estimate_columns, estimates_in
from climgui.plotting.saving import cell_labels
from climgui.plotting.styling import finished
from climgui.plotting.surface import printable
from climgui.plotting.table import FormattedColumn, columns_of, row_count

_LEAST_WIDTH, _WIDEST_COLUMN = 110, 45  # in letters, of the lines at a sheet's top and of a column
_LINE_POINTS = 15
Cell = float | str


@dataclass(frozen=True)
class _Sheet:
    name: str
    lines: list[str]  # what it holds; the first is its title
    tables: list[Table]  # one below the other, each under its title if it has one


def write_tables(document: Document, path: Path, progress: Progress) -> None:
    sheets = list(_sheets(document))
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        book.set_properties({"title": printable(document.title), "author": printable(document.author)})
        writer = _SheetWriter(book)
        writer.about(document, sheets)
        for done, sheet in enumerate(sheets):
            progress.report(done / len(sheets), "Writing tables")
            writer.numbers(sheet, progress)


def _sheets(document: Document) -> Iterator[_Sheet]:
    part = ""
    for block in document.body:
        if isinstance(block, ReportHeading):
            part = block.text
        elif isinstance(block, ReportTable | ReportFigure) and (tables := _tables_in(block)):
            caption = block.caption
            lines = [f"{block.label}. {caption.title}", caption.explanation, f"{document.title}. {part}.", caption.data]
            yield _Sheet(_sheet_name(block, part), [line for line in lines if line], tables)


def _sheet_name(block: ReportTable | ReportFigure, part: str) -> str:
    """As in "T4 Return levels, high HS" or "F30 Roses, part 4". Words that do not fit are left out whole."""
    numbered = re.match(r"Part \d+", part)
    number, subject = (
        f"{block.label[0]}{block.number}",
        block.caption.subject or (numbered[0].lower() if numbered else ""),
    )
    subject = _first_words(subject, 14)
    name = _first_words(block.caption.name, LONGEST_NAME - len(number) - name_length(subject) - 3)
    return f"{number} {', '.join(filter(None, [name, subject]))}".strip()


def _first_words(text: str, most: int) -> str:
    words = re.sub(f"{NOT_IN_NAMES}|'", " ", printable(text)).split()
    while words and (name_length(" ".join(words)) > most or words[-1] in ("and", "by", "in", "of", "the", "their")):
        words.pop()
    return " ".join(words).rstrip(",")


def _tables_in(block: ReportTable | ReportFigure) -> list[Table]:
    if isinstance(block, ReportTable):
        return [replace(block.table, title="")]
    if not any(isinstance(panel, HeatMap | Rose) for panel in block.panels):
        return []
    panels = replace(block, view=finished(block.view)).panels
    return [
        _of_rose(each) if isinstance(each, Rose) else _of_heat_map(each)
        for each in panels
        if isinstance(each, HeatMap | Rose)
    ]


def _of_rose(rose: Rose) -> Table:
    strength = quantity_title(rose.colours.label, rose.colours.units) or "class"
    calm = "" if rose.calm is None else f" Calm, with no direction: {rose.calm:.2f}%."
    columns = {"Middle of the sector (°)": np.arange(len(rose.shares)) * 360 / len(rose.shares)}
    columns |= dict(zip(rose.colours.names, rose.shares.T, strict=True)) | {"All": rose.shares.sum(axis=1)}
    return Table(f"{rose.title}: share of all the time (%). Columns: {strength}.{calm}".removeprefix(": "), columns)


def _of_heat_map(view: HeatMap) -> Table:
    values, across = np.atleast_2d(view.values), quantity_title(view.x.label, view.x.units)
    words = [view.title, f"Cells: {quantity_title(view.colours.label or 'value', view.colours.units)}"]
    title = ". ".join(filter(None, [*words, across and f"Columns: {across}"])) + "."
    names = [value_text(name) for name in cell_labels(view.x, values.shape[1]).tolist()]
    if len(set(names)) < len(names):
        names = [f"{number}: {name}" for number, name in enumerate(names, 1)]
    first = {quantity_title(view.y.label, view.y.units) or " ": cell_labels(view.y, len(values)).tolist()}
    return Table(title, first | dict(zip(names, values.T, strict=True)))


@dataclass(frozen=True)
class _Column:
    title: str
    cells: Sequence[Cell]
    decimals: int | None = None  # that are shown


def _columns(table: Table) -> Iterator[_Column]:
    """A row's name stays text."""
    rows = range(row_count(table))
    for position, column in enumerate(columns_of(table)):
        if column.is_numeric:
            yield _Column(column.title, [*map(column.number, rows)], _decimals(map(column.text, rows[:200])))
        elif position:
            yield from _numbers_in(column, rows)
        else:
            yield _Column(column.title, [*map(column.text, rows)])


def _numbers_in(column: FormattedColumn, rows: range) -> Iterator[_Column]:
    """Numbers that were written as text become numbers, and the ends of an interval get columns of their own."""
    title, texts = column.title, [*map(column.text, rows)]
    found_in = [own[0] if (own := estimates_in([column.value(row)])) else None for row in rows]
    if not any(found_in) or any(re.match(r"0\d", text) for text in texts):  # such as a station's code
        yield _Column(title, texts)
        return
    decimals = _decimals(text for text, each in zip(texts, found_in, strict=True) if each)
    (_, values), *others = estimate_columns(title, [each or Estimate(math.nan) for each in found_in])
    cells = [value if each else text.strip("–") for value, each, text in zip(values, found_in, texts, strict=True)]
    yield _Column(title, cells, decimals)
    yield from (_Column(name, own.tolist(), decimals) for name, own in others)


def _decimals(texts: Iterable[str]) -> int | None:
    """The most that the report prints; `None` if it prints powers of ten."""
    numbers = [found for text in texts if (found := re.search(r"\d[\d,]*(?:\.(\d+))?(e| ?×)?", text))]
    return None if any(each[2] for each in numbers) else max((len(each[1] or "") for each in numbers), default=None)


class _SheetWriter:
    def __init__(self, book: Any) -> None:
        self._book, self._formats = book, dict[int | None, Any]()
        wrapped = {"text_wrap": True, "valign": "top"}
        self._text, self._bold = book.add_format(wrapped), book.add_format(wrapped | {"bold": True})
        heading = {"bold": True, "text_wrap": True, "bottom": 1}
        self._left, self._right = book.add_format(heading), book.add_format(heading | {"align": "right"})

    def about(self, document: Document, sheets: Sequence[_Sheet]) -> None:
        """The report's title and summary, and a list of the sheets."""
        rows = [("Report", document.title), ("By", document.byline), ("", "")]
        name = "Summary"
        for block in document.summary:
            if isinstance(block, ReportHeading):
                name = block.text
            elif isinstance(block, Paragraph | Bullets):
                rows.append((name, block.text if isinstance(block, Paragraph) else "\n".join(block.points)))
                name = ""
        rows += [("", ""), *((sheet.name, sheet.lines[0]) for sheet in sheets)]
        write_about(self._book, "About", rows)

    def numbers(self, sheet: _Sheet, progress: Progress) -> None:
        page, tables = self._book.add_worksheet(sheet.name), [list(_columns(table)) for table in sheet.tables]
        widths = [max(_width(each[at]) for each in tables if each[at:]) for at in range(max(map(len, tables)))]
        for at, width in enumerate(widths[:MOST_COLUMNS]):
            page.set_column(at, at, width)
        row = 0
        for line in sheet.lines:
            self._line(page, row, line, widths, self._text if row else self._bold)
            row += 1
        for table, columns in zip(sheet.tables, tables, strict=True):
            row += 1
            if row + row_count(table) + 1 > MOST_ROWS or len(columns) > MOST_COLUMNS:
                self._line(page, row, f"Left out, as it is more than a sheet holds. {table.title}", widths, self._bold)
                progress.note(f"{sheet.name} is more than a sheet holds, and is left out of the workbook.")
                continue
            if table.title:
                self._line(page, row, table.title, widths, self._bold)
                row += 1
            if len(tables) == 1:
                page.freeze_panes(row + 1, 1)
            row = self._table(page, row, columns, progress)

    def _line(self, page: Any, row: int, text: str, widths: list[int], style: Any) -> None:
        """Across enough columns to be read. Excel does not fit the height of merged cells by itself."""
        last = int(np.searchsorted(np.cumsum([*widths, *[9] * 13]), _LEAST_WIDTH - 20))
        page.set_row(row, _LINE_POINTS * math.ceil(len(text) / (_LEAST_WIDTH - 25)))
        page.merge_range(row, 0, row, last, "", style)
        page.write_string(row, 0, text, style)

    def _table(self, page: Any, row: int, columns: list[_Column], progress: Progress) -> int:
        """Gives the row below it."""
        for at, column in enumerate(columns):
            is_text = all(isinstance(cell, str) for cell in column.cells)
            page.write_string(row, at, column.title, self._left if is_text else self._right)
        styles = [self._format(column.decimals) for column in columns]
        for cells in zip(*(column.cells for column in columns), strict=True):
            row += 1
            progress.check()
            for at, cell in enumerate(cells):
                if not isinstance(cell, str) and math.isfinite(cell):
                    page.write_number(row, at, cell, styles[at])
                elif cell == cell and cell != "":  # NaN stays empty
                    page.write_string(row, at, str(cell))
        return row + 1

    def _format(self, decimals: int | None) -> Any:
        if decimals not in self._formats:
            pattern = "General" if decimals is None else f"{0:.{decimals}f}"
            self._formats[decimals] = self._book.add_format({"num_format": pattern})
        return self._formats[decimals]


def _width(column: _Column) -> int:
    texts = [len(cell) for cell in column.cells[:200] if isinstance(cell, str)]
    return min(max(9, min(len(column.title), 18), *texts) + 2, _WIDEST_COLUMN)
