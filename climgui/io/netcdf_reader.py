"""A NetCDF file that climgui wrote, as a Dataset. The large arrays of a large file stay in it until they are used."""

import mmap
from typing import Any

import netCDF4
import numpy as np
import xarray as xr

from climgui.cf.intervals import without_time_bounds
from climgui.io.disk_array import FileArray, HeldFile
from climgui.io.formats.stored import FILE_LOCK

WHOLE_BYTES = 64e6  # a file up to this size is read at once
_LEAST_LAZY_SHARE = 1 / 64  # of that size


def read_netcdf(held: HeldFile, start: int, size: int) -> xr.Dataset:
    """The file that is `size` bytes of `held` from `start` on: all of it, or a member of a project.

    It is read through memory, so its name does not matter, and neither does the same file being open elsewhere.
    """
    view = memoryview(mmap.mmap(held.file.fileno(), 0, access=mmap.ACCESS_READ))[start : start + size]
    with FILE_LOCK, netCDF4.Dataset("view", memory=view) as file:
        store = xr.backends.NetCDF4DataStore(file)
        data = xr.open_dataset(store, engine="store", decode_times=False, decode_timedelta=False)
        offsets = _offsets(view, data) if size > WHOLE_BYTES else {}
        variables = {}
        for name, variable in data.variables.items():
            if name in offsets:
                values: Any = FileArray(held, start + offsets[name], variable.shape, variable.dtype).lazily()
            else:
                values = variable.to_numpy()
            variables[name] = xr.Variable(variable.dims, values, variable.attrs)
    return without_time_bounds(xr.Dataset(variables, attrs=data.attrs).set_coords(list(data.coords)))


def _offsets(view: memoryview, data: xr.Dataset) -> dict[Any, int]:
    """Where each large array begins, of those that are stored just as they are in memory."""
    import h5py  # the NetCDF library does not tell
    import pyarrow

    offsets = {}
    with h5py.File(pyarrow.BufferReader(view), "r") as file:
        for name, variable in data.variables.items():
            is_large = variable.nbytes > WHOLE_BYTES * _LEAST_LAZY_SHARE and name not in data.dims
            if is_large and name in file and _is_plain(variable, file[name].dtype):
                offsets[name] = file[name].id.get_offset()  # none if another program has compressed it
    return {name: offset for name, offset in offsets.items() if offset is not None}


def _is_plain(variable: xr.Variable, stored: np.dtype) -> bool:
    encoding = variable.encoding
    is_coded = {"scale_factor", "add_offset", "missing_value"} & encoding.keys()
    has_same_type = stored == (np.int8 if variable.dtype == bool else variable.dtype) and stored.kind in "fiu"
    return has_same_type and not is_coded and bool(np.isnan(encoding.get("_FillValue", np.nan)))
