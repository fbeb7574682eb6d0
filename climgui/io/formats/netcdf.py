"""NetCDF 3 and 4.

The library is used directly, which lists a file several times faster than xarray. A file is open only while
a block is read, so that the user may move or replace it at any time.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import netCDF4
import numpy as np

from climgui.io.formats.stored import Origin, Slabs, StoredFile, StoredVariable, blaming, damaged, slicing
from climgui.io.lock import FILE_LOCK

_PAGE_VALUES = 512  # even an uncompressed file is read a page at a time
_SMALL_VALUES = 4096


def open_netcdf(origin: Origin) -> list[StoredFile]:
    """The file, and each of its groups that holds variables."""
    with _opened(origin) as file:
        stored = [_list_group(origin, group) for group in (file, *file.groups.values()) if group.variables]
        if file.data_model.startswith("NETCDF3") and stored and origin.state[0] < (least := _least_size(stored[0])):
            # The library would give zeros for the part that is gone.
            raise damaged(origin.path, f"it has {origin.state[0]:,} bytes of {least:,}")
    return stored


@contextmanager
def _opened(origin: Origin) -> Iterator[netCDF4.Dataset]:
    origin.check()
    with FILE_LOCK, blaming(origin.path), netCDF4.Dataset(origin.path) as file:
        file.set_auto_maskandscale(False)
        file.set_auto_chartostring(False)
        yield file
    origin.check()


def _list_group(origin: Origin, group: Any) -> StoredFile:
    variables = {}
    for name, variable in group.variables.items():
        if isinstance(variable.datatype, netCDF4.CompoundType):
            continue
        shape, dims, chunks = variable.shape, variable.dimensions, variable.chunking()
        if not isinstance(chunks, list):
            chunks = [1] * (len(shape) - 1) + [min(size, _PAGE_VALUES) for size in shape[-1:]]
        # Coordinates are read now, which saves opening the file again.
        small = dims == (name,) or (len(dims) < 2 and math.prod(shape) <= _SMALL_VALUES) or name.endswith("_bnds")
        fetch = slicing(np.asarray(variable[...])) if small else partial(_fetch, origin, group.path, name)
        dtype = np.dtype(object if variable.dtype is str else variable.dtype)
        variables[name] = StoredVariable(name, dims, shape, dtype, variable.__dict__, tuple(chunks), fetch)
    return StoredFile(origin, variables, group.__dict__)


def _fetch(origin: Origin, group: str, name: str, slabs: Slabs) -> list[np.ndarray]:
    with _opened(origin) as file:
        variable = (file if group == "/" else file[group]).variables[name]
        return [variable[slab] for slab in slabs]


def _least_size(file: StoredFile) -> int:
    """The bytes that a NetCDF 3 file needs for its header and values, padding aside."""

    def attribute_bytes(attrs: dict[str, Any]) -> int:
        sizes = (len(value) if isinstance(value, str) else np.asarray(value).nbytes for value in attrs.values())
        return 8 + sum(12 + len(name) for name in attrs) + sum(sizes)

    return attribute_bytes(file.attrs) + sum(
        20 + len(name) + 4 * len(v.dims) + attribute_bytes(v.attrs) + math.prod(v.shape) * v.dtype.itemsize
        for name, v in file.variables.items()
    )
