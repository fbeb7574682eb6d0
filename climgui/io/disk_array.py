"""Arrays too large for memory: new ones in a temporary file in the cache folder, and saved ones in their own file."""

import math
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike
from xarray.backends import BackendArray
from xarray.core import indexing

from climgui.core.errors import ClimguiError, FileChanged
from climgui.core.machine import cache_folder, format_size


def require_disk(size: float, subject: str, remedy: str) -> None:
    """Refuse `size` bytes that the cache's disk cannot take."""
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        free = shutil.disk_usage(folder).free
    except OSError as error:
        raise _unwritable(error) from None
    if size > 0.9 * free:
        raise ClimguiError(
            f"{subject} would need {format_size(size)} of disk in {folder}, where {format_size(free)} is free. {remedy}"
        )


def _unwritable(error: OSError) -> ClimguiError:
    return ClimguiError(
        f"The cache folder {cache_folder()} cannot be written: {error.strerror}. "
        "Free some space, or name another folder in CLIMGUI_CACHE."
    )


class HeldFile:
    """A file kept open while arrays lie in it. They outlive its being moved, replaced or deleted."""

    def __init__(self, file: BinaryIO, name: str = "") -> None:
        """`name` is given for a user's file, which might be overwritten in place."""
        self.file, self.name, self.lock = file, name, threading.Lock()
        self.state = self._state()

    @classmethod
    def open(cls, path: Path) -> "HeldFile":
        return cls(open(path, "rb", buffering=0, opener=_open_shared), path.name)

    @classmethod
    def of_blocks(cls, blocks: Iterable[bytes], name: str) -> "HeldFile":
        """A temporary file in the cache folder, with this content."""
        try:
            cache_folder().mkdir(parents=True, exist_ok=True)
            file: Any = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115
            file.writelines(blocks)
            file.flush()
        except OSError as error:
            raise _unwritable(error) from None
        return cls(file, name)

    def check(self) -> None:
        if self.name and self._state() != self.state:
            raise FileChanged(f"{self.name} was overwritten while a result in it was open. Open it again.")

    def _state(self) -> tuple[int, int]:
        status = os.fstat(self.file.fileno())
        return status.st_size, status.st_mtime_ns

    def __del__(self) -> None:
        self.file.close()


def _open_shared(path: str, flags: int) -> int:
    if sys.platform != "win32":
        return os.open(path, flags)
    import ctypes
    import msvcrt

    # Python's own opening would forbid others to move or delete the file.
    read, share_everything, existing = 0x80000000, 7, 3
    create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    create.restype = ctypes.c_ssize_t
    if (handle := create(os.fspath(path), ctypes.c_uint32(read), share_everything, None, existing, 0, None)) == -1:
        raise ctypes.WinError(ctypes.get_last_error())
    return msvcrt.open_osfhandle(handle, flags)


class FileArray(BackendArray):
    """An array that lies in a file in storage order, from byte `offset` on. xarray reads it a block at a time.

    With `swapped`, the first two axes of the stored `shape` change places.
    """

    def __init__(
        self, held: HeldFile, offset: int, shape: tuple[int, ...], dtype: DTypeLike, swapped: bool = False
    ) -> None:
        self.shape, self.dtype = (shape[1], shape[0], *shape[2:]) if swapped else shape, np.dtype(dtype)
        self._stored_shape, self._swapped = shape, swapped
        self._held, self._offset = held, offset

    def lazily(self) -> Any:
        """As the data of an xarray variable. Assigning to it makes a copy in memory."""
        lazy: Any = indexing.LazilyIndexedArray(self)
        return indexing.CopyOnWriteArray(lazy)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self._read)

    def _read(self, key: tuple[Any, ...]) -> np.ndarray:
        self._held.check()
        # Mapping anew for each read gives the pages back at once.
        with self._held.lock:
            mapped = np.memmap(self._held.file, self.dtype, "r", self._offset, self._stored_shape)
        return np.array((mapped.swapaxes(0, 1) if self._swapped else mapped)[key], order="C")

    def __deepcopy__(self, memo: dict[int, Any]) -> "FileArray":
        return self  # xarray never writes to it

    def __reduce__(self) -> tuple[Any, ...]:
        return indexing.NumpyIndexingAdapter, (self._read(()),)  # another process cannot have the open file


class DiskArray(FileArray):
    """A new array in a temporary file, written in runs of consecutive elements."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        try:
            file: Any = tempfile.TemporaryFile(dir=cache_folder(), buffering=0)  # noqa: SIM115  lives as long as we do
            super().__init__(HeldFile(file), 0, shape, dtype)
            file.truncate(math.prod(shape) * self.dtype.itemsize)
        except OSError as error:
            raise _unwritable(error) from None

    def write(self, index: tuple[int, ...], values: np.ndarray) -> None:
        """Store `values` in storage order, from the element at `index` on."""
        file, unwritten = self._held.file, np.ascontiguousarray(values, self.dtype).data.cast("B")
        try:
            with self._held.lock:
                file.seek(int(np.ravel_multi_index(index, self.shape)) * self.dtype.itemsize)
                while len(unwritten):
                    unwritten = unwritten[file.write(unwritten) :]
        except OSError as error:
            raise _unwritable(error) from None
