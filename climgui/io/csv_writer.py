"""Datasets to CSV: one row for each combination of the dimensions, with units in the header."""

import csv
import io
import math
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import xarray as xr

from climgui.cf.calendars import format_times
from climgui.core.durations import DAY
from climgui.core.progress import Progress
from climgui.core.timestamps import holds_times
from climgui.core.views import Axis
from climgui.io.netcdf_writer import blocks_of

_BLOCK_VALUES = 400_000


def as_plain_text(text: str) -> str:
    """Spreadsheets run a cell that starts like a formula; a leading apostrophe keeps it text."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_csv(data: xr.Dataset, path: Path, progress: Progress | None = None) -> None:
    progress = progress or Progress()
    dims = list(dict.fromkeys(dim for variable in data.data_vars.values() for dim in variable.dims))
    shape = tuple(data.sizes[dim] for dim in dims)
    # A dimension without a coordinate only counts rows, so it gets no column.
    names = [dim for dim in dims if dim in data.coords]
    names += [
        name for name, coord in data.coords.items() if name not in dims and coord.dims and set(coord.dims) <= set(dims)
    ]
    names += list(data.data_vars)
    columns = [data.variables[name] for name in names]
    clocks = [holds_times(column) and _has_clock(column) for column in columns]
    titles = [
        as_plain_text(Axis(str(name), "" if holds_times(column) else column.attrs.get("units", "")).title)
        for name, column in zip(names, columns, strict=True)
    ]
    has_text = any(column.dtype.kind in "OUT" for column in columns)
    style = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if has_text else "none")

    def render(block: tuple[slice, ...]) -> Any:
        where = dict(zip(dims, block, strict=True))
        sizes = {dim: part.stop - part.start for dim, part in where.items()}
        arrays = [
            _cells(column.isel(where, missing_dims="ignore"), sizes, clock)
            for column, clock in zip(columns, clocks, strict=True)
        ]
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.table(arrays, names=list(map(str, range(len(arrays))))), text, style)
        return text.getvalue()

    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(titles)
    blocks = blocks_of(shape, _BLOCK_VALUES // len(columns) + 1) if math.prod(shape) else ()
    with path.open("wb") as file:
        # Excel needs the byte-order mark to show a degree sign.
        file.write(header.getvalue().encode("ascii" if header.getvalue().isascii() else "utf-8-sig"))
        for text in progress.stream(render, blocks):
            file.write(text)


def _has_clock(times: xr.Variable) -> bool:
    return any((times[block].to_numpy() % DAY).any() for block in blocks_of(times.shape))


def _cells(column: xr.Variable, sizes: dict[Any, int], clock: bool) -> pa.Array:
    values = column.set_dims(sizes).to_numpy().ravel()
    if holds_times(column):
        text = format_times(values, column.attrs["calendar"], clock=clock)
        # Dates are ASCII, and Arrow takes bytes far faster than numpy's wide characters.
        narrow = text.view(np.uint32).astype(np.uint8).view(f"S{text.itemsize // 4}")
        return pa.array(narrow).cast(pa.string())
    if values.dtype.kind in "OUT":
        return pa.array([as_plain_text(str(value)) for value in values], pa.string())
    return pa.array(values, from_pandas=True)
