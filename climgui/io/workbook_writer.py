"""Datasets to an Excel workbook, a sheet each. Text is written as text, and never as a formula or a link."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import xlsxwriter

from climgui.cf.calendars import format_times
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.timestamps import GREGORIAN, holds_times
from climgui.io.table_columns import MOST_COLUMNS, TableColumns

MOST_ROWS = 1_048_575
_EPOCH, _FIRST_DAY, _LAST_DAY = 25_569, 61, 2_958_465  # Excel's numbers for 1970-01-01, 1900-03-01 and 9999-12-31
LONGEST_NAME = 31  # of a sheet, by `name_length`
NOT_IN_NAMES = r"[\[\]:*?/\\]"  # nor may an apostrophe stand at either end


def write_workbook(
    tables: Mapping[str, xr.Dataset],
    about: Sequence[tuple[str, str]],
    path: Path,
    progress: Progress | None = None,
    digits: int | None = None,
) -> None:
    """`about` are the rows of the last sheet. A first table that is too large is refused, and later ones left out."""
    progress, about = progress or Progress(), list(about)
    sheets = {name: TableColumns(data, digits) for name, data in tables.items()}
    for position, (name, table) in enumerate(list(sheets.items())):
        if len(table) > MOST_ROWS or len(table.columns) > MOST_COLUMNS:
            size = f"{name} has {len(table):,} rows of {len(table.columns):,} columns, more than a sheet holds"
            if not position:
                raise ClimguiError(f"The table {size}. Save it as .csv, or a file for each realisation or site.")
            progress.note(f"The table {size}, and is left out of the workbook.")
            about.insert(0, ("Left out", f"The table {size}."))
            del sheets[name]
    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
    }
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        names = _sheet_names([*sheets, "About"])
        for done, table in enumerate(sheets.values()):
            _write_sheet(book, names[done], table, progress.part(done / len(sheets), (done + 1) / len(sheets)))
        write_about(book, names[-1], about)


def write_about(book: Any, name: str, rows: Sequence[tuple[str, str]]) -> None:
    """A sheet of names and their texts."""
    sheet = book.add_worksheet(name)
    sheet.set_column(0, 0, 34, book.add_format({"bold": True, "text_wrap": True, "valign": "top"}))
    sheet.set_column(1, 1, 110, book.add_format({"text_wrap": True, "valign": "top"}))
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            sheet.write_string(row, column, text)


def name_length(name: str) -> int:
    """As Excel counts it, in UTF-16 units."""
    return len(name.encode("utf-16-le", "replace")) // 2


def _sheet_name(text: str, most: int = LONGEST_NAME) -> str:
    name = text[:most]
    while name_length(name) > most:
        name = name[:-1]
    return re.sub(rf"{NOT_IN_NAMES}|^'|'$", "_", name) or "_"


def _sheet_names(wanted: Sequence[str]) -> list[str]:
    names: list[str] = []
    for name in map(_sheet_name, wanted):
        is_taken = name.casefold() in (each.casefold() for each in names)
        names.append(f"{_sheet_name(name, LONGEST_NAME - 5)} {len(names) + 1}" if is_taken else name)
    return names


def _write_sheet(book: Any, name: str, table: TableColumns, progress: Progress) -> None:
    sheet, heading, writers = book.add_worksheet(name), book.add_format({"bold": True}), []
    dated = [_has_excel_dates(column) for column in table.columns]
    for position, (title, column) in enumerate(zip(table.titles, table.columns, strict=True)):
        pattern = "yyyy-mm-dd hh:mm" if table.clocks[position] else "yyyy-mm-dd"
        style = book.add_format({"num_format": pattern}) if dated[position] else None
        sheet.set_column(position, position, min(max(len(title) + 2, 18 if holds_times(column) else 11), 50), style)
        sheet.write_string(0, position, title, heading)
        is_text = column.dtype.kind in "OUT" or (holds_times(column) and not dated[position])
        writers.append(
            sheet.write_string if is_text else sheet.write_boolean if column.dtype == bool else sheet.write_number
        )
    sheet.freeze_panes(1, 0)
    row = 0
    for block in table.blocks():
        cells = map(_cells, table.values(block), table.columns, dated, table.clocks)
        for values in zip(*cells, strict=True):
            row += 1
            for position, value in enumerate(values):
                if value == value:  # NaN stays empty
                    writers[position](row, position, value)
            if not row % 2000:
                progress.report(row / len(table))


def _has_excel_dates(column: xr.Variable) -> bool:
    """Excel knows no 30 February, and no day before 1900."""
    if not holds_times(column) or column.attrs["calendar"] not in (GREGORIAN, "standard", "noleap") or not column.size:
        return False
    days = column.to_numpy() / DAY + _EPOCH
    return bool(days.min() >= _FIRST_DAY and days.max() <= _LAST_DAY - 3000)


def _cells(values: np.ndarray, column: xr.Variable, dated: bool, clock: bool) -> list[Any]:
    if holds_times(column):
        text = format_times(values, column.attrs["calendar"], clock=clock)
        return (text.astype("datetime64[s]").astype(np.int64) / DAY + _EPOCH if dated else text).tolist()
    if values.dtype == np.float32:  # by way of its shortest text, or 0.1 becomes 0.100000001
        values = values.astype(str).astype(float)
    return list(map(str, values)) if values.dtype.kind in "OUT" else values.tolist()
