"""What every gridded format has in common: named arrays with attributes, as they are stored."""

from __future__ import annotations

import os
import secrets
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import numpy as np

from climgui.cf.quality import HUGE_FILL
from climgui.core.errors import Cancelled, ClimguiError, FileChanged

Slabs = list[tuple[slice, ...]]

# The netCDF library crashes when two threads use it, even on different files. Hold this round every open, read,
# write and close, a block at a time. The window's thread never takes it.
FILE_LOCK = threading.RLock()

JOINED_FORECASTS = "Forecasts are joined by the time they are valid for. The shortest lead comes first."
STEP_RANGES = "valid_time_bounds"  # the variable in which a GRIB file gives the interval of each message

# What the NetCDF library leaves where nothing was written.
_DEFAULT_FILLS = {"i2": -32767, "i4": -2147483647}
_PAGE_VALUES = 512
_SAMPLES, _SAMPLE_BYTES = 8, 4096


@dataclass(frozen=True)
class Origin:
    """A file as it was when it was opened, or an object in memory that stands for one."""

    path: Path
    state: tuple[int, int]  # size and time of the last change
    parts: tuple[int, ...] = field(default=(), compare=False)  # the same over the files of a Zarr store
    in_memory: bool = False  # then `path` is only a name, and nothing of it belongs in the cache
    stamp: int = 0  # tells a file from one that replaced it with the same size and time

    @classmethod
    def of(cls, path: Path) -> Origin:
        status = path.stat()
        stamp = status.st_ino if os.name == "nt" else status.st_ctime_ns  # Windows gives the time of creation as ctime
        return cls(path, (status.st_size, status.st_mtime_ns), stamp=stamp)

    @classmethod
    def of_object(cls, name: str) -> Origin:
        """Equal to no other origin."""
        return cls(Path(name.replace("/", " ")), (0, secrets.randbits(62)), in_memory=True)

    @cached_property
    def cache_key(self) -> tuple[object, ...]:
        """What a cache entry made from the file is named by. It holds a sample of the content, as times can be set."""
        sample = 0
        if self.path.is_file():
            with reading_errors(self.path), self.path.open("rb", buffering=0) as file:
                for place in range(_SAMPLES + 1):
                    file.seek(max(self.state[0] - _SAMPLE_BYTES, 0) * place // _SAMPLES)
                    sample = zlib.crc32(file.read(_SAMPLE_BYTES), sample)
        return str(self.path), self.state, self.parts, self.stamp, sample

    def check(self) -> None:
        """Refuse a file that is gone or has changed."""
        if self.in_memory:
            return
        try:
            now = Origin.of(self.path)
        except OSError:
            raise ClimguiError(f"{self.path.name} is gone since it was opened. Restore it and open it again.") from None
        if now != self:
            raise FileChanged(f"{self.path.name} has changed since it was opened. Open it again.")


@contextmanager
def reading_errors(path: Path) -> Iterator[None]:
    """Each format's library has its own exceptions for a bad file. All become one message."""
    try:
        yield
    except (ClimguiError, Cancelled, MemoryError):
        raise
    except PermissionError as error:
        raise ClimguiError(f"{path.name} cannot be read: {error.strerror}. Check its permissions.") from error
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
        raise damaged(path, reason) from error


def damaged(path: Path, reason: str) -> ClimguiError:
    return ClimguiError(f"{path.name} is truncated or damaged ({reason}). Download or copy it again.")


@dataclass(eq=False)
class StoredVariable:
    """An array of a file. `fetch` gives a new array of raw values for each slab, and `unpack` their meaning."""

    name: str
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype
    attrs: dict[str, Any]
    chunks: tuple[int, ...]  # the least that can be read at once
    fetch: Callable[[Slabs], list[np.ndarray]]

    def text(self, attribute: str) -> str:
        return str(self.attrs.get(attribute, "")).strip()

    @property
    def is_text(self) -> bool:
        return self.dtype.kind in "OSUT"

    @property
    def float_type(self) -> np.dtype:
        narrow = self.dtype.itemsize <= (4 if self.dtype.kind == "f" else 2)
        return np.dtype(np.float32 if narrow else np.float64)

    def raw(self, **positions: int) -> np.ndarray:
        """All stored values, or those at one position along the named dimensions."""
        slab = tuple(
            slice(positions[dim], positions[dim] + 1) if dim in positions else slice(0, size)
            for dim, size in zip(self.dims, self.shape, strict=True)
        )
        kept = [size for dim, size in zip(self.dims, self.shape, strict=True) if dim not in positions]
        return np.reshape(self.fetch([slab])[0], kept)

    def labels(self) -> list[str]:
        """The values as text, whether they are stored as numbers, strings or rows of characters."""
        values = self.raw()
        if values.dtype == "S1" and values.ndim:
            values = np.ascontiguousarray(values).view(f"S{values.shape[-1]}")
        if values.dtype.kind == "f":
            return [f"{value:.10g}" for value in values.ravel()]
        items = values.ravel().tolist()
        return [(item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip() for item in items]

    def unpack(self, raw: np.ndarray, dtype: np.dtype | type | None = None, exact_zero: bool = False) -> np.ndarray:
        """True values, with NaN for missing ones. With `exact_zero`, the packed number nearest to 0 stands for 0."""
        missing = self._missing(raw)
        raw = self.unsigned(raw)
        if "scale_factor" in self.attrs or "add_offset" in self.attrs:
            scale, offset = np.float64(self.number("scale_factor", 1)), self.number("add_offset", 0)
            packed, raw = raw, raw * scale + offset
            if exact_zero and offset and scale and "scale_factor" in self.attrs:
                raw[packed == np.rint(-offset / scale)] = 0
        with np.errstate(over="ignore"):
            values = np.asarray(raw, dtype or self.float_type)
        return values if missing is None else np.where(missing, np.nan, values)

    def _missing(self, raw: np.ndarray) -> np.ndarray | None:
        """Which values stand for none; `None` if none does. The extremes tell what must be searched for."""
        if not raw.size:
            return None
        low, high = np.fmin.reduce(raw, None), np.fmax.reduce(raw, None)
        found = [raw == fill for fill in self._fills() if low <= fill <= high]
        if self.dtype.kind == "f" and max(-low, high) >= HUGE_FILL:
            found.append(np.abs(raw) >= HUGE_FILL)
        return reduce(np.logical_or, found) if any(each.any() for each in found) else None

    def unsigned(self, raw: np.ndarray) -> np.ndarray:
        """Stored numbers as they are meant, since NetCDF 3 has only signed integers."""
        if raw.dtype.kind == "i" and self.text("_Unsigned").lower() == "true":
            return raw.astype(f"u{raw.dtype.itemsize}")
        return raw

    def number(self, attribute: str, default: float) -> float:
        # By way of text, so that a float32 0.01 stays 0.01.
        return float(str(np.ravel(self.attrs.get(attribute, default))[0]))

    def _fills(self) -> set[Any]:
        stated = [value for key in ("_FillValue", "missing_value") for value in np.ravel(self.attrs.get(key, ()))]
        if not stated and self.dtype.str[1:] in _DEFAULT_FILLS:
            return {_DEFAULT_FILLS[self.dtype.str[1:]]}
        fills = set()
        for value in stated:
            try:
                fills.add(float(value))
            except ValueError:
                continue  # a word, which no number can equal
        return {fill for fill in fills if abs(fill) < HUGE_FILL}


@dataclass(eq=False)
class StoredFile:
    """A NetCDF file or group, a Zarr store, a Dataset, or those messages of a GRIB file that form one array."""

    origin: Origin
    variables: dict[str, StoredVariable]
    attrs: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    group: str = "/"
    borrowed: frozenset[str] = frozenset()  # variables of other groups, which serve this one only as coordinates

    @property
    def name(self) -> str:
        return self.origin.path.name

    def coordinate(self, dim: str) -> StoredVariable | None:
        variable = self.variables.get(dim)
        return variable if variable and variable.dims[:1] == (dim,) else None


def page_chunks(shape: tuple[int, ...]) -> tuple[int, ...]:
    """`chunks` for an array stored without any, since even that is read a page at a time."""
    return (*(1 for _ in shape[:-1]), *(min(size, _PAGE_VALUES) for size in shape[-1:]))


def slicing(array: Any) -> Callable[[Slabs], list[np.ndarray]]:
    """`fetch` for an array in memory. It gives copies, which callers may change."""
    return lambda slabs: [np.array(array[slab]) for slab in slabs]
