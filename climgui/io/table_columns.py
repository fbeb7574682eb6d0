"""A dataset as a table: one row for each combination of its dimensions, with units in the headings."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import xarray as xr

from climgui.core.durations import DAY
from climgui.core.timestamps import holds_times
from climgui.core.views import Axis
from climgui.io.netcdf_writer import blocks_of

TITLE = "column_title"  # an attribute that gives a column's exact heading
MOST_COLUMNS = 16_384  # of a spreadsheet
_BLOCK_VALUES = 400_000
_MOST_TYPED_DIGITS = 10


def rows_along(data: xr.Dataset) -> str:
    """The dimension that makes a dataset a set of series; empty if it is none."""
    return next((dim for dim in ("time", "step") if dim in data.dims), "")


class TableColumns:
    """With `digits`, the computed values of series are rounded to so many. Values as they were typed are kept."""

    def __init__(self, data: xr.Dataset, digits: int | None = None) -> None:
        self.dims = list(dict.fromkeys(dim for variable in data.data_vars.values() for dim in variable.dims))
        self.shape = tuple(data.sizes[dim] for dim in self.dims)
        # A dimension without a coordinate only counts rows, so it gets no column.
        names = [dim for dim in self.dims if dim in data.coords]
        names += [
            name
            for name, coord in data.coords.items()
            if name not in self.dims and coord.dims and set(coord.dims) <= set(self.dims)
        ]
        names += list(data.data_vars)
        self.columns = [data.variables[name] for name in names]
        self.clocks = [holds_times(column) and _has_clock(column) for column in self.columns]
        self.titles = [
            column.attrs.get(TITLE)
            or Axis(str(name), "" if holds_times(column) else column.attrs.get("units", "")).title
            for name, column in zip(names, self.columns, strict=True)
        ]
        along = rows_along(data)
        self._digits = [
            digits if name in data.data_vars and along in column.dims and column.dtype.kind == "f" else None
            for name, column in zip(names, self.columns, strict=True)
        ]

    def __len__(self) -> int:
        return math.prod(self.shape)

    def blocks(self) -> Iterable[tuple[slice, ...]]:
        return blocks_of(self.shape, _BLOCK_VALUES // len(self.columns) + 1) if len(self) else ()

    def values(self, block: tuple[slice, ...]) -> Iterator[np.ndarray]:
        """Each column's values in one of `blocks`, as (row,)."""
        where: dict[Any, slice] = dict(zip(self.dims, block, strict=True))
        sizes = {dim: part.stop - part.start for dim, part in where.items()}
        for column, digits in zip(self.columns, self._digits, strict=True):
            values = column.isel(where, missing_dims="ignore").set_dims(sizes).to_numpy().ravel()
            yield _shortened(values, digits) if digits and not holds_times(column) else values


def _has_clock(times: xr.Variable) -> bool:
    return any((times[block].to_numpy() % DAY).any() for block in blocks_of(times.shape))


def _shortened(values: np.ndarray, digits: int) -> np.ndarray:
    """Fewer digits than the usual 7 are a wish for short numbers, and hold for typed values too."""
    if digits > (8 if values.dtype == np.float32 else 15):
        return values
    wide = values.astype(float, copy=False)
    with np.errstate(all="ignore"):
        exponents = np.floor(np.log10(np.abs(wide)))
        rounded = _rounded(wide, digits - 1 - exponents)
        if digits >= 7 and values.dtype != np.float32:
            rounded = np.where(_rounded(wide, _MOST_TYPED_DIGITS - 1 - exponents) == wide, wide, rounded)
    return np.where(np.isfinite(rounded), rounded, wide)


def _rounded(values: np.ndarray, decimals: np.ndarray) -> np.ndarray:
    """By whole powers of ten, since only those are exact."""
    scale = 10 ** np.abs(decimals)
    return np.where(decimals < 0, np.rint(values / scale) * scale, np.rint(values * scale) / scale)
