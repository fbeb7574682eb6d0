"""Datasets to CF NetCDF and back, a block at a time so that a save can be cancelled and need not fit in memory."""

from __future__ import annotations

import errno
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import netCDF4
import numpy as np

from climgui.cf.intervals import TIME_BOUNDS, with_time_bounds
from climgui.core.progress import Progress
from climgui.core.timestamps import holds_times
from climgui.io.formats.netcdf_paths import name_for_writing
from climgui.io.formats.stored import FILE_LOCK

if TYPE_CHECKING:
    import xarray as xr

_BLOCK_VALUES = 2_000_000
# Inherited packing would distort the values, and inherited references would point at nothing.
_STALE_ATTRS = {
    *("scale_factor", "add_offset", "missing_value", "valid_range", "valid_min", "valid_max", "actual_range"),
    *("bounds", "coordinates", "grid_mapping", "cell_measures", "ancillary_variables"),
}
_CF_ATTRS = {
    "lat": {"standard_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "units": "degrees_east"},
    "time": {"standard_name": "time"},
}
TRUE_NAME = "climgui_name"  # holds a name that NetCDF does not allow


def blocks_of(shape: tuple[int, ...], values: int = _BLOCK_VALUES) -> Iterator[tuple[slice, ...]]:
    """Slices that cover an array in storage order, each holding at most about `values` elements."""
    if math.prod(shape) <= values:
        yield tuple(slice(0, size) for size in shape)
        return
    rows = max(values // math.prod(shape[1:]), 1)
    for start in range(0, shape[0], rows):
        for rest in blocks_of(shape[1:], values):
            yield (slice(start, min(start + rows, shape[0])), *rest)


def write_netcdf(data: xr.Dataset, path: Path, progress: Progress | None = None) -> None:
    with name_for_writing(Path(path)) as name:
        _write(with_time_bounds(data), name, progress or Progress())


def _write(data: xr.Dataset, path: str, progress: Progress) -> None:
    names = _legal_names([str(name) for name in data.variables])
    total, written = sum(variable.size for variable in data.variables.values()), 0
    try:
        with FILE_LOCK:
            file = netCDF4.Dataset(path, "w")
        try:
            with FILE_LOCK:
                file.set_fill_off()  # or every array is written twice
                file.setncatts(_attrs({**data.attrs, "Conventions": "CF-1.11"}))
                for dim, size in data.sizes.items():
                    file.createDimension(str(dim), size)
            for name, variable in data.variables.items():
                with FILE_LOCK:
                    if name in data.dims and variable.encoding == {"dtype": "S1"}:
                        _write_characters(file, str(name), variable)
                        continue
                    target = _create(file, data, str(name), names)
                for block in blocks_of(variable.shape) if variable.size else ():
                    progress.report(written / total)
                    values = variable[block].to_numpy()
                    with FILE_LOCK:
                        target[block] = values.astype(object) if target.dtype is str else values
                    written += values.size
        finally:
            with FILE_LOCK:
                file.close()
    except RuntimeError as error:  # how the library reports a full disk
        raise OSError(errno.EIO, f"the disk may be full ({error})") from error


def _create(file: netCDF4.Dataset, data: xr.Dataset, name: str, names: dict[str, str]) -> netCDF4.Variable:
    variable = data.variables[name]
    attrs = {**_attrs(variable.attrs), **_CF_ATTRS.get(name, {})}
    if name == "time" and not holds_times(variable):
        attrs = _attrs(variable.attrs)
    if name == "time" and TIME_BOUNDS in data:
        attrs["bounds"] = TIME_BOUNDS
    if names[name] != name:
        attrs[TRUE_NAME] = name
    is_data = name in data.data_vars and name != TIME_BOUNDS
    if is_data and (coords := [names[str(c)] for c in data[name].coords if c not in data.dims]):
        attrs["coordinates"] = " ".join(coords)
    dtype: Any = variable.dtype
    if dtype.kind == "b":
        dtype, attrs["dtype"] = np.int8, "bool"
    elif dtype.kind in "OUT":
        dtype = str
    fill: Any = np.nan if variable.dtype.kind == "f" and name not in data.dims else None
    target = file.createVariable(names[name], dtype, tuple(map(str, variable.dims)), fill_value=fill)
    target.setncatts(attrs)
    return target


def _write_characters(file: netCDF4.Dataset, name: str, labels: xr.Variable) -> None:
    """An axis of text, in NetCDF's older form."""
    encoded = np.array([str(label).encode() for label in labels.to_numpy()])
    file.createDimension(f"{name}_length", encoded.itemsize)
    target = file.createVariable(name, "S1", (name, f"{name}_length"))
    target[:] = encoded.view("S1").reshape(len(encoded), -1)
    target.setncatts({**_attrs(labels.attrs), "_Encoding": "utf-8"})


def _attrs(attrs: dict[Any, Any]) -> dict[str, Any]:
    def storable(value: Any) -> Any:
        return value if isinstance(value, str) or np.asarray(value).dtype.kind in "iuf" else str(value)

    kept = (key for key in attrs if key not in _STALE_ATTRS and re.fullmatch(r"[A-Za-z][\w.:-]*", str(key)))
    return {key: storable(attrs[key]) for key in kept}


def _legal_names(names: list[str]) -> dict[str, str]:
    legal: dict[str, str] = {}
    for name in names:
        stored = re.sub(r"^[^\w]|[/\x00-\x1f\x7f]|\s$", "_", name) or "_"
        while stored != name and (stored in names or stored in legal.values()):
            stored += "_"
        legal[name] = stored
    return legal
