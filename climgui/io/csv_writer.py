"""Datasets to CSV: one row for each combination of the dimensions, with units in the header."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import xarray as xr

from climgui.cf.calendars import format_times
from climgui.core.progress import Progress
from climgui.core.timestamps import holds_times
from climgui.io.table_columns import TableColumns


def as_plain_text(text: str) -> str:
    """Spreadsheets run a cell that starts like a formula; a leading apostrophe keeps it text."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_csv(data: xr.Dataset, path: Path, progress: Progress | None = None, digits: int | None = None) -> None:
    progress, table = progress or Progress(), TableColumns(data, digits)
    has_text = any(column.dtype.kind in "OUT" for column in table.columns)
    style = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if has_text else "none")

    def render(block: tuple[slice, ...]) -> Any:
        arrays = list(map(_cells, table.values(block), table.columns, table.clocks))
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.table(arrays, names=list(map(str, range(len(arrays))))), text, style)
        return text.getvalue()

    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(map(as_plain_text, table.titles))
    with path.open("wb") as file:
        # Excel needs the byte-order mark to show a degree sign.
        file.write(header.getvalue().encode("ascii" if header.getvalue().isascii() else "utf-8-sig"))
        for text in progress.stream(render, table.blocks()):
            file.write(text)


def _cells(values: np.ndarray, column: xr.Variable, clock: bool) -> pa.Array:
    if holds_times(column):
        text = format_times(values, column.attrs["calendar"], clock=clock)
        # Dates are ASCII, and Arrow takes bytes far faster than numpy's wide characters.
        narrow = text.view(np.uint32).astype(np.uint8).view(f"S{text.itemsize // 4}")
        return pa.array(narrow).cast(pa.string())
    if values.dtype.kind in "OUT":
        return pa.array([as_plain_text(str(value)) for value in values], pa.string())
    return pa.array(values, from_pandas=True)
