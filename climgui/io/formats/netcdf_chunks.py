"""Large reads from compressed NetCDF 4, with the chunks inflated outside the library.

The library inflates on one core, under `FILE_LOCK`, and unshuffles every value of a chunk. Here h5py hands over the
stored bytes, libdeflate inflates them on several cores, and only the wanted values are unshuffled. Whatever is unusual,
damage included, is left to the library.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import deflate
import numpy as np

from climgui.core.progress import usable_cores
from climgui.io.formats.stored import FILE_LOCK, Slabs

LEAST_BYTES = 2_000_000  # inflated; a smaller read does not repay opening the file a second time
_BATCH_BYTES = 500_000  # inflated at once, so that they stay in the processor's cache
_MOST_KEPT_BYTES = 64_000_000
_MOST_THREADS = 4
_DEFLATE, _SHUFFLE = 1, 2  # HDF5's numbers for these filters

Batch = tuple[range, ...]  # where its chunks start, along each dimension


class _Span(NamedTuple):
    """Along one dimension, successive chunks of which the same part is wanted."""

    starts: range
    within: slice  # of each chunk
    target: slice  # of the slab


class _Inflated(NamedTuple):
    """The large chunks of the last read. A map's next step needs them again, as does a point after its probe."""

    of: object
    batches: dict[Batch, np.ndarray]


@dataclass(frozen=True, eq=False)
class DeflatedVariable:
    """A variable of numbers as the NetCDF library lists it."""

    path: Path
    name: str  # with its group
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: np.dtype
    _last: ClassVar[_Inflated] = _Inflated(None, {})  # one for all variables, so that many files take no more memory

    @property
    def _chunk_bytes(self) -> int:
        return math.prod(self.chunks) * self.dtype.itemsize

    def read(self, slabs: Slabs) -> list[np.ndarray] | None:
        """The stored values of each slab; `None` where the library must read them."""
        parts = [np.empty([axis.stop - axis.start for axis in slab], self.dtype) for slab in slabs]
        batches: dict[Batch, list[tuple[tuple[_Span, ...], np.ndarray]]] = defaultdict(list)
        for slab, part in zip(slabs, parts, strict=True):
            for spans in itertools.product(*self._spans(slab)):
                batches[tuple(span.starts for span in spans)].append((spans, part))
        size = sum(math.prod(map(len, batch)) for batch in batches) * self._chunk_bytes
        if size < LEAST_BYTES:
            return None
        last, kept = self._last, {}
        known = {batch: each for batch, each in last.batches.items() if batch in batches} if last.of is self else {}

        def place(batch: Batch, inflated: np.ndarray) -> None:
            for spans, part in batches[batch]:
                _copy(inflated, spans, part)
            if size <= _MOST_KEPT_BYTES and self._chunk_bytes > _BATCH_BYTES:
                kept[batch] = inflated

        for batch, inflated in known.items():
            place(batch, inflated)
        try:
            if new := [batch for batch in batches if batch not in known]:
                self._inflate_each(new, place)
        except (OSError, RuntimeError, KeyError, ValueError, deflate.DeflateError):  # also for a chunk never written
            return None
        DeflatedVariable._last = _Inflated(self, kept)
        return parts

    def _inflate_each(self, batches: list[Batch], place: Callable[[Batch, np.ndarray], None]) -> None:
        import h5py

        def work(batch: Batch, streams: tuple[bytes, ...], shuffled: bool) -> None:
            place(batch, self._inflate(batch, streams, shuffled))

        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS), "climgui-inflate") as pool:
            with FILE_LOCK, h5py.File(self.path, "r") as file:  # h5py takes any name, on Windows too
                stored = file[self.name]
                shuffled = self._is_shuffled(stored)
                jobs = [pool.submit(work, batch, _streams(stored, batch), shuffled) for batch in batches]
            for job in jobs:
                job.result()

    def _spans(self, slab: tuple[slice, ...]) -> list[list[_Span]]:
        """For each dimension. One span of each makes a batch of at most `_BATCH_BYTES`, or of one chunk."""
        spans, room = [], _BATCH_BYTES // self._chunk_bytes
        for wanted, chunk in zip(reversed(slab), reversed(self.chunks), strict=True):
            spans.append(_cut(wanted, chunk, max(room, 1)))
            room //= max(len(span.starts) for span in spans[-1])
        return spans[::-1]

    def _is_shuffled(self, stored: Any) -> bool:
        """Raises `ValueError` unless h5py's dataset is this variable, written in full and with no further filter."""
        settings = stored.id.get_create_plist()
        filters = [settings.get_filter(number)[0] for number in range(settings.get_nfilters())]
        is_same = (stored.shape, stored.chunks, stored.dtype) == (self.shape, self.chunks, self.dtype)
        if not is_same or filters not in ([_DEFLATE], [_SHUFFLE, _DEFLATE]):
            raise ValueError("not simply deflated")
        return _SHUFFLE in filters

    def _inflate(self, batch: Batch, streams: tuple[bytes, ...], shuffled: bool) -> np.ndarray:
        """(chunks along each dimension..., plane, a chunk's dimensions...). Shuffling makes a plane of each byte."""
        size = self._chunk_bytes
        chunks = [deflate.zlib_decompress(stream, size) for stream in streams]
        data = b"".join(chunks) if len(chunks) > 1 else chunks[0]
        dtype, planes = (np.dtype(np.uint8), self.dtype.itemsize) if shuffled else (self.dtype, 1)
        return np.frombuffer(data, dtype).reshape(*map(len, batch), planes, *self.chunks)


def _cut(wanted: slice, chunk: int, most: int) -> list[_Span]:
    """A part of a chunk at either end, and between them whole chunks, `most` at a time."""
    spans, position = [], wanted.start
    while position < wanted.stop:
        skipped, left = position % chunk, wanted.stop - position
        count = 1 if skipped else max(min(left // chunk, most), 1)
        length, first, done = min(chunk - skipped, left), position - skipped, position - wanted.start
        starts = range(first, first + count * chunk, chunk)
        spans.append(_Span(starts, slice(skipped, skipped + length), slice(done, done + count * length)))
        position += count * length
    return spans


def _streams(stored: Any, batch: Batch) -> tuple[bytes, ...]:
    skipped_filters, streams = zip(*map(stored.id.read_direct_chunk, itertools.product(*batch)), strict=True)
    if any(skipped_filters):
        raise ValueError("a chunk is stored without its filters")
    return streams


def _copy(inflated: np.ndarray, spans: tuple[_Span, ...], part: np.ndarray) -> None:
    """Put the wanted values of a batch in their place in a slab."""
    count = len(spans)
    wanted = inflated[(slice(None),) * (count + 1) + tuple(span.within for span in spans)]
    # (plane, chunks along the first dimension, within them, chunks along the second, ...)
    planes = wanted.transpose(count, *(axis for dim in range(count) for axis in (dim, count + 1 + dim)))
    target = part.view(inflated.dtype).reshape(*part.shape, -1)[tuple(span.target for span in spans)]
    for number, plane in enumerate(planes):
        target[..., number].reshape(plane.shape)[...] = plane  # only parting an axis, reshape gives a view
