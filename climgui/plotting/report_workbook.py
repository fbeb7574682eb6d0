"""A report's tables as one workbook: a sheet each, with all their rows, and their captions on the last sheet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr

from climgui.core.progress import Progress
from climgui.io.workbook_writer import write_workbook
from climgui.plotting.document import Document, ReportTable
from climgui.plotting.estimates import estimate_columns, estimates_in

_ROW = "\nrow"  # no column is likely to be named so


def write_tables(document: Document, path: Path, progress: Progress) -> None:
    sheets = {
        f"{table.number} {table.name}": xr.Dataset({name: (_ROW, values) for name, values in _columns(table)})
        for table in document.tables
    }
    captions = [(f"Table {table.number}", table.caption) for table in document.tables]
    write_workbook(sheets, [("Report", document.title), ("By", document.byline), *captions], path, progress)


def _columns(table: ReportTable) -> Iterator[tuple[str, np.ndarray]]:
    """Numbers become numbers, and the ends of an interval get columns of their own. A row's name stays text."""
    for position, column in enumerate(table.columns):
        name, rows = column.title or " ", range(table.length)
        found = estimates_in(map(column.value, rows)) if position or column.is_numeric else None
        if found is None:
            yield name, np.array([column.text(row) for row in rows], object)
            continue
        yield from estimate_columns(name, found)
