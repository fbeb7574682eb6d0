"""A workbook's sheet as comma-separated text, which is then read like any other table."""

import csv
import datetime
import io
import itertools
import warnings
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.io.read_options import ReadOptions
from climgui.io.tables.findings import Findings, listed
from climgui.io.tables.text import require_room

_SAMPLE_ROWS = 100
_PREVIEW_ROWS = 1000


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def load_sheet(path: Path, reading: ReadOptions, findings: Findings, only_start: bool) -> bytes:
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):
            require_room(sum(part.file_size for part in zipfile.ZipFile(file).infolist()) // 4)
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # many programs state a wrong size
            rows = _chosen(sheets, reading, findings).iter_rows(values_only=True)
            text = _as_text(itertools.islice(rows, _PREVIEW_ROWS if only_start else None))
            findings.partial = next(rows, None) is not None
            return text
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, SyntaxError, OSError):
        raise ClimguiError("it is damaged, cut short or no .xlsx workbook. Save it again as .xlsx or CSV.") from None


def _chosen(sheets: list[Any], reading: ReadOptions, findings: Findings) -> Any:
    titles = [sheet.title for sheet in sheets]
    if reading.sheet is None:
        counts = [_rows_with_values(sheet) for sheet in sheets]
        sheet = next(sheet for sheet, count in zip(sheets, counts, strict=True) if 2 * count >= max(counts))
        if len(sheets) > 1:
            findings.notes.append(f"Of the sheets {listed(titles)}, {sheet.title} is read. --sheet picks another.")
    elif reading.sheet in titles:
        sheet = sheets[titles.index(reading.sheet)]
    elif reading.sheet.isdecimal() and 1 <= int(reading.sheet) <= len(sheets):
        sheet = sheets[int(reading.sheet) - 1]
    else:
        raise ClimguiError(f"there is no sheet {reading.sheet!r}. Choose from {listed(titles, most=30)}.")
    findings.assumed["sheet"] = sheet.title
    return sheet


def _rows_with_values(sheet: Any) -> int:
    rows = sheet.iter_rows(max_row=_SAMPLE_ROWS, values_only=True)
    return sum(sum(str(cell).lstrip("-")[:1].isdigit() for cell in row) > 1 for row in rows)


def _as_text(rows: Iterable[tuple]) -> bytes:
    cells = [[_cell_text(cell) for cell in row] for row in rows]
    width = max(map(len, cells), default=0)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in cells:
        writer.writerow(row + [""] * (width - len(row)))
    return text.getvalue().encode()


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime.datetime):
        # Times that are filled down a column drift by fractions of a second.
        return (cell + datetime.timedelta(seconds=0.5)).isoformat(" ", "seconds")
    if isinstance(cell, datetime.timedelta):
        minutes = round(cell.total_seconds() / 60)
        return f"{minutes // 60:02}:{minutes % 60:02}"
    if isinstance(cell, float) and f"{cell}"[-4:-3] == ".":
        return f"{cell}0"  # a stored 1.234 can never be taken for a thousand
    return "" if cell is None else " ".join(str(cell).split())
