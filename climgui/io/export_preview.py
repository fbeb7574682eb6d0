"""What saving series as a table would write, for the user to see first."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import xarray as xr

from climgui.cf.calendars import format_times
from climgui.core.formatting import counted, listed
from climgui.core.result import Result
from climgui.core.timestamps import holds_times
from climgui.io.export_options import ExportOptions
from climgui.io.exports import with_time_heading
from climgui.io.handover import shaped, split_files
from climgui.io.table_columns import TableColumns

_ROWS, _COLUMNS = 3, 200
_MOST_SEARCHED = 20e6  # values, for gaps: more would take too long to read


@dataclass(frozen=True)
class ExportPreview:
    contents: str  # the number of files, rows and columns
    gaps: str  # empty if there are none, or too many values to search
    columns: list[tuple[str, list[str]]]  # the heading and first cells of the first file's first columns


def preview_of(result: Result, data: xr.Dataset, options: ExportOptions) -> ExportPreview:
    """`data` is one of the result's exports."""
    positions = list(split_files(data, Path("series"), options).values())
    options, main = with_time_heading(result, data, options), [str(name) for name in result.series() or ()]
    table = TableColumns(shaped(data.isel(positions[0]), options, main, True), options.digits)
    files = f"{len(positions):,} files, each with" if positions[1:] else "One file, with"
    contents = f"{files} {counted(len(table), 'row')} and {counted(len(table.columns), 'column')}."
    block = next(iter(table.blocks()), None)
    values = islice(table.values(block), _COLUMNS) if block else ()
    cells = [_texts(own[:_ROWS], table.columns[at], table.clocks[at]) for at, own in enumerate(values)]
    gaps = _gaps(shaped(data, replace(options, layout=None), main, True))
    if len(table.columns) > _COLUMNS:
        contents += f" These are the first {_COLUMNS}."
    return ExportPreview(contents, gaps, list(zip(table.titles, cells, strict=False)))


def _texts(values: np.ndarray, column: xr.Variable, clock: bool) -> list[str]:
    if holds_times(column):
        return list(map(str, format_times(values, column.attrs["calendar"], clock=clock)))
    if values.dtype.kind == "f":
        return ["" if np.isnan(value) else str(value).removesuffix(".0") for value in values]
    return list(map(str, values))


def _gaps(data: xr.Dataset) -> str:
    numbers = {name: values for name, values in data.items() if values.dtype.kind == "f"}
    if sum(values.size for values in numbers.values()) > _MOST_SEARCHED:
        return ""
    counts = {name: int(np.isnan(values.to_numpy()).sum()) for name, values in numbers.items()}
    found = [f"{count:,} of {name}" for name, count in counts.items() if count]
    return f"Missing values are left empty: {listed(found, 4)}." if found else ""
