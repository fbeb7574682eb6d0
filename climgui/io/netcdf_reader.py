"""A NetCDF file that climgui wrote, as a Dataset. The large arrays of a large file stay in it until they are used."""

import mmap
from typing import Any

import netCDF4
import numpy as np
import xarray as xr

from climgui.cf.intervals import without_time_bounds
from climgui.io.cf_form import MEMBERS_FIRST
from climgui.io.disk_array import FileArray, HeldFile
from climgui.io.formats.stored import FILE_LOCK

WHOLE_BYTES = 64e6  # a file up to this size is read at once
_LEAST_LAZY_SHARE = 1 / 64  # of that size
_CODING = {"scale_factor", "add_offset", "missing_value", "_FillValue"}


def read_netcdf(held: HeldFile, start: int, size: int) -> xr.Dataset:
    """The file that is `size` bytes of `held` from `start` on: all of it, or a member of a project.

    It is read through memory, so its name does not matter, and neither does the same file being open elsewhere.
    """
    view = memoryview(mmap.mmap(held.file.fileno(), 0, access=mmap.ACCESS_READ))[start : start + size]
    # Not through xarray, which has the library search its compression plugins for each variable.
    with FILE_LOCK, netCDF4.Dataset("view", memory=view) as file:
        file.set_auto_maskandscale(False)
        file.set_auto_chartostring(False)
        offsets = _offsets(view, file) if size > WHOLE_BYTES else {}
        variables: dict[Any, xr.Variable] = {}
        for name, stored in file.variables.items():
            attrs = stored.__dict__
            dtype = np.dtype(bool if attrs.pop("dtype", "") == "bool" else stored.dtype)
            dims, swapped = stored.dimensions, bool(attrs.pop(MEMBERS_FIRST, False))
            if name in offsets:
                values = FileArray(held, start + offsets[name], stored.shape, dtype, swapped).lazily()
            else:
                values = np.asarray(stored[...].swapaxes(0, 1) if swapped else stored[...], dtype, order="C")
            if _is_plain(stored):
                attrs.pop("_FillValue", None)
            variables[name] = xr.Variable((dims[1], dims[0], *dims[2:]) if swapped else dims, values, attrs)
        attrs = file.__dict__
    coords = {name for variable in variables.values() for name in variable.attrs.pop("coordinates", "").split()}
    # Another program may have packed the file since.
    packed = {name: variable for name, variable in variables.items() if _CODING & variable.attrs.keys()}
    variables |= xr.decode_cf(xr.Dataset(packed), decode_times=False, decode_timedelta=False).drop_encoding().variables
    data = xr.Dataset(variables, attrs=attrs).set_coords([name for name in variables if name in coords])
    return without_time_bounds(data)


def _offsets(view: memoryview, file: netCDF4.Dataset) -> dict[str, int]:
    """Where each large array begins, of those that are stored just as they are in memory."""
    import h5py  # the NetCDF library does not tell
    import pyarrow

    offsets = {}
    with h5py.File(pyarrow.BufferReader(view), "r") as hdf:
        for name, stored in file.variables.items():
            if name in hdf and name not in file.dimensions and _is_plain(stored):
                dtype = hdf[name].dtype
                if dtype.kind in "fiu" and dtype.isnative and hdf[name].nbytes > WHOLE_BYTES * _LEAST_LAZY_SHARE:
                    offsets[name] = hdf[name].id.get_offset()  # none if another program has compressed it
    return {name: offset for name, offset in offsets.items() if offset is not None}


def _is_plain(stored: netCDF4.Variable) -> bool:
    """Its numbers mean themselves, and NaN is missing."""
    coding = {key: value for key, value in stored.__dict__.items() if key in _CODING}
    return not coding or (coding.keys() == {"_FillValue"} and coding["_FillValue"] != coding["_FillValue"])
