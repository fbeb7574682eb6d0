"""A workbook's sheet as comma-separated UTF-8 text."""

from __future__ import annotations

import csv
import datetime
import io
import warnings
import zipfile
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import Findings
from climgui.io.tables.text import require_room

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

Rows = list[list[Any]]

_SAMPLE_ROWS = 100
_PREVIEW_ROWS = 1000
_HALF_SECOND = datetime.timedelta(seconds=0.5)


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def load_sheet(path: Path, reading: ReadOptions, findings: Findings, only_start: bool) -> bytes:
    from python_calamine import CalamineError, CalamineWorkbook  # text tables do without it

    try:
        with zipfile.ZipFile(path) as archive:
            require_room(sum(part.file_size for part in archive.infolist()) // 2)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _chosen(book, reading, findings)
        rows = sheet.to_python(skip_empty_area=False, nrows=_PREVIEW_ROWS if only_start else None)
        if _may_hold_early_dates(rows):
            rows = _with_early_dates(path, sheet.name, rows)
    except (zipfile.BadZipFile, CalamineError, KeyError, ValueError, SyntaxError, OSError):
        raise ClimguiError(
            "it is damaged, cut short or no .xlsx workbook, or has a stray cell very far from its table. "
            "Save the table again as .xlsx or CSV."
        ) from None
    findings.partial = sheet.end is not None and sheet.end[0] >= len(rows)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_AS_TEXT.get(type(c), _words)(c) for c in row] for row in rows)
    return text.getvalue().encode()


def _chosen(book: CalamineWorkbook, reading: ReadOptions, findings: Findings) -> CalamineSheet:
    from python_calamine import SheetTypeEnum

    titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    load = cache(partial(book.get_sheet_by_name, load_merged_cells=False))
    if not titles:
        raise ClimguiError("it has no sheet of cells. Choose another file.")
    if reading.sheet is None:
        title = _first_with_data(titles, load)
        if len(titles) > 1:
            findings.notes.append(f"Of the sheets {listed(titles, 8)}, {title} is read.")
    elif reading.sheet in titles:
        title = reading.sheet
    elif reading.sheet.isdecimal() and 1 <= int(reading.sheet) <= len(titles):
        title = titles[int(reading.sheet) - 1]
    else:
        raise ClimguiError(f"there is no sheet {reading.sheet!r}. Choose from {listed(titles)}.", "sheet")
    findings.assumed["sheet"] = title
    return load(title)


def _first_with_data(titles: list[str], load: Callable[[str], CalamineSheet]) -> str:
    """The first that starts with at least half as many rows of values as any other."""
    counts: dict[str, int] = {}
    for title in titles:
        rows = load(title).to_python(skip_empty_area=False, nrows=_SAMPLE_ROWS)
        counts[title] = sum(sum(str(cell).lstrip("-")[:1].isdigit() for cell in row) > 1 for row in rows)
        best = next(each for each, count in counts.items() if 2 * count >= max(counts.values()))
        if 2 * counts[best] >= _SAMPLE_ROWS:  # no later sheet can change that, and a sheet is loaded whole
            break
    return best


def _may_hold_early_dates(rows: Rows) -> bool:
    """calamine gives a date before the workbook's epoch, 1900 or 1904, as its time of day alone.

    A true time of day follows a date in its row, and has none in its column.
    """
    dates = {datetime.date, datetime.datetime}
    shapes = {tuple(map(type, row)) for row in rows}
    clocks = {shape[: place + 1] for shape in shapes for place, kind in enumerate(shape) if kind is datetime.time}
    dated = {place for shape in shapes for place, kind in enumerate(shape) if kind in dates}
    return any(dates.isdisjoint(up_to_clock) or len(up_to_clock) - 1 in dated for up_to_clock in clocks)


def _with_early_dates(path: Path, title: str, rows: Rows) -> Rows:
    """The times of day are read again by openpyxl, which is several times slower but knows such dates."""
    import openpyxl

    with (
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore", category=UserWarning),
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
    ):
        again = book[title].iter_rows(min_row=1, max_row=len(rows), min_col=1, max_col=len(rows[0]), values_only=True)
        return [
            [other if isinstance(cell, datetime.time) else cell for cell, other in zip(*pair, strict=True)]
            for pair in zip(rows, again, strict=True)
        ]


def _number(cell: float) -> str:
    text = repr(cell)
    # A stored 1.234 can never be taken for a thousand.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text.removesuffix(".0")


def _duration(cell: datetime.timedelta) -> str:
    minutes = round(cell.total_seconds() / 60)
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _words(cell: object) -> str:
    return " ".join(str(cell).split())


_AS_TEXT: dict[type, Callable[[Any], str]] = {
    float: _number,
    # Times that are filled down a column drift by fractions of a second.
    datetime.datetime: lambda cell: (cell + _HALF_SECOND).isoformat(" ", "seconds"),
    datetime.date: lambda cell: f"{cell} 00:00:00",
    datetime.timedelta: _duration,
}
