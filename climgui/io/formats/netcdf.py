"""NetCDF 3 and 4.

The library is used directly, which lists a file several times faster than xarray. A file is open only while
it is being read, so that the user may move or replace it at any other time.
"""

import json
import math
import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from climgui.core.errors import ClimguiError
from climgui.io.formats.groups import with_shared_coordinates
from climgui.io.formats.netcdf_chunks import DeflatedVariable
from climgui.io.formats.netcdf_paths import open_dataset
from climgui.io.formats.stored import (
    FILE_LOCK,
    Origin,
    Slabs,
    StoredFile,
    StoredVariable,
    damaged,
    page_chunks,
    reading_errors,
    slicing,
)

_SMALL_VALUES = 4096
_MOST_OPEN = 4


def open_netcdf(origin: Origin) -> list[StoredFile]:
    """The file, and each of its groups that holds variables."""
    with OPEN_FILES.locked(origin) as file:
        stored = with_shared_coordinates([_list_group(origin, group) for group in _all_groups(file)])
        if file.data_model.startswith("NETCDF3") and stored and origin.state[0] < (least := _least_size(stored[0])):
            # The library would give zeros for the part that is gone.
            raise damaged(origin.path, f"it has {origin.state[0]:,} bytes of {least:,}")
    return stored


def climgui_record(path: Path) -> dict[str, Any] | None:
    """What climgui noted in a file that it saved; `None` for any other file."""
    try:
        with OPEN_FILES.locked(Origin.of(path)) as file:
            attrs = file.__dict__
    except (ClimguiError, OSError):
        return None
    return record_in(attrs)


def record_in(attrs: dict[str, Any]) -> dict[str, Any] | None:
    """`climgui_record` from a file's global attributes."""
    try:
        record = json.loads(attrs["climgui"])
    except (KeyError, ValueError, TypeError):
        return None
    return record if isinstance(record, dict) else None


class _OpenFiles:
    """One handle a file, shared by all threads, since the library may crash when a file is open twice."""

    def __init__(self) -> None:
        self._handles: dict[Path, tuple[Origin, netCDF4.Dataset]] = {}
        self._jobs = 0

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Round a read of many blocks, which saves opening the file for each."""
        with FILE_LOCK:
            self._jobs += 1
        try:
            yield
        finally:
            with FILE_LOCK:
                self._jobs -= 1
                while self._handles and not self._jobs:
                    self._close(next(iter(self._handles)))

    @contextmanager
    def locked(self, origin: Origin) -> Iterator[netCDF4.Dataset]:
        origin.check()
        with FILE_LOCK, reading_errors(origin.path), self.kept():
            if origin.path in self._handles and self._handles[origin.path][0] != origin:
                self._close(origin.path)
            if origin.path not in self._handles:
                if len(self._handles) == _MOST_OPEN:
                    self._close(next(iter(self._handles)))
                file = open_dataset(origin.path)
                self._handles[origin.path] = origin, file
                file.set_auto_maskandscale(False)
                file.set_auto_chartostring(False)
            yield self._handles[origin.path][1]
        origin.check()

    def _close(self, path: Path) -> None:
        with suppress(OSError, RuntimeError):  # nothing was written, so nothing is lost
            self._handles.pop(path)[1].close()


OPEN_FILES = _OpenFiles()


def _all_groups(group: Any) -> list[Any]:
    return [group, *(inner for child in group.groups.values() for inner in _all_groups(child))]


def _list_group(origin: Origin, group: Any) -> StoredFile:
    variables, strings = {}, _read_strings(origin, group)
    for name, variable in group.variables.items():
        if isinstance(variable.datatype, netCDF4.CompoundType):
            continue
        shape, dims, chunks = variable.shape, variable.dimensions, variable.chunking()
        chunks = tuple(chunks) if isinstance(chunks, list) else page_chunks(shape)
        # Coordinates are read now, which saves opening the file again.
        small = dims == (name,) or (len(dims) < 2 and math.prod(shape) <= _SMALL_VALUES) or name.endswith("_bnds")
        if name in strings or small:
            fetch = slicing(np.asarray(strings[name] if name in strings else variable[...]))
        else:
            fetch = partial(_fetch, origin, group.path, name, _deflated(origin, group, variable))
        dtype = np.dtype(object if variable.dtype is str else variable.dtype)
        variables[name] = StoredVariable(name, dims, shape, dtype, variable.__dict__, chunks, fetch)
    return StoredFile(origin, variables, group.__dict__, group=group.path)


def _read_strings(origin: Origin, group: Any) -> dict[str, Any]:
    """The group's variables of strings, read through a view of the file that HDF5 takes for another file.

    Read directly, they crash the library later if the file is also open elsewhere, as in the user's xarray Dataset.
    """
    if not (names := [name for name, variable in group.variables.items() if variable.dtype is str]):
        return {}
    with (
        origin.path.open("rb") as handle,
        mmap.mmap(handle.fileno(), 0, access=mmap.ACCESS_READ) as view,
        netCDF4.Dataset("view", memory=view) as file,
    ):
        return {name: (file if group.path == "/" else file[group.path]).variables[name][...] for name in names}


def _deflated(origin: Origin, group: Any, variable: Any) -> DeflatedVariable | None:
    """`None` unless its chunks can be inflated without the library."""
    is_numbers = isinstance(variable.datatype, np.dtype) and variable.dtype.kind in "fiu" and variable.dtype.isnative
    # In HDF5 the name of a dimension is taken, so a variable of that name is stored under another.
    if not is_numbers or variable.name in group.dimensions or not isinstance(chunks := variable.chunking(), list):
        return None
    name = f"{group.path.rstrip('/')}/{variable.name}"
    return DeflatedVariable(origin.path, name, variable.shape, tuple(chunks), variable.dtype)


def _fetch(origin: Origin, group: str, name: str, deflated: DeflatedVariable | None, slabs: Slabs) -> list[np.ndarray]:
    if deflated and (parts := deflated.read(slabs)):
        origin.check()
        return parts
    with OPEN_FILES.locked(origin) as file:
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
