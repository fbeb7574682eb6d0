"""Arrays too large for memory, each kept in a temporary file in the cache folder for as long as it lives."""

import math
import shutil
import tempfile
import threading
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from xarray.backends import BackendArray
from xarray.core import indexing

from climgui.core.errors import ClimguiError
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


class DiskArray(BackendArray):
    """Written in runs of consecutive elements, and read through xarray a block at a time."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self._lock = threading.Lock()
        try:
            self._file = tempfile.TemporaryFile(dir=cache_folder(), buffering=0)  # noqa: SIM115  lives as long as we do
            self._file.truncate(math.prod(shape) * self.dtype.itemsize)
        except OSError as error:
            raise _unwritable(error) from None

    def write(self, index: tuple[int, ...], values: np.ndarray) -> None:
        """Store `values` in storage order, from the element at `index` on."""
        unwritten = np.ascontiguousarray(values, self.dtype).data.cast("B")
        try:
            with self._lock:
                self._file.seek(int(np.ravel_multi_index(index, self.shape)) * self.dtype.itemsize)
                while len(unwritten):
                    unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            raise _unwritable(error) from None

    def lazily(self) -> Any:
        """As the data of an xarray variable."""
        return indexing.LazilyIndexedArray(self)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self._read)

    def _read(self, key: tuple[Any, ...]) -> np.ndarray:
        # Mapping anew for each read gives the pages back at once.
        with self._lock:
            mapped = np.memmap(self._file, self.dtype, "r", shape=self.shape)
        return np.array(mapped[key])

    def __deepcopy__(self, memo: dict[int, Any]) -> "DiskArray":
        return self  # xarray never writes to it

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
