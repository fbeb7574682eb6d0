"""Values kept so that a click on the map need not decompress the whole file: small variables in memory, large on disk.

On disk a variable is ordered by series. An entry is one file of slabs, each a stretch of time. In a slab every member
and cell has one record: its values and a checksum. A series is one short read from each slab, and damage shows as it
is read.
"""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from climgui import __version__
from climgui.core.progress import Progress
from climgui.data.blocks import MOST_VALUES, read_tile, read_whole, tiles_of
from climgui.io import cache
from climgui.io.layout.fields import Block, Field

LEAST_COST = 10_000_000  # values decompressed for one series; below this the file itself is quick
_SLAB_VALUES = 16_000_000
_LEAST_SLAB_STEPS = 32
_MOST_CELLS = 16
_MOST_BYTES = 200e6  # of one source's variables in memory


class FieldCache:
    """What one source keeps in memory."""

    def __init__(self) -> None:
        self._seen: set[tuple[str, int]] = set()
        self._kept: dict[tuple[str, int], Field] = {}
        self._bytes = 0
        self._frames: tuple[tuple[object, ...], np.ndarray] = ((), np.empty(0))

    def serving(self, field: Field, level: int, progress: Progress) -> Field:
        """The field to read from. A small one is served from memory, from the second time that it is asked for."""
        key, whole = (field.name, level), field.whole(level)
        count, is_table = math.prod(whole.shape), math.prod(field.chunks) == 1
        if key in self._kept:
            for origin in field.origins:
                origin.check()
        elif key in self._seen and not is_table and count < LEAST_COST and self._bytes < _MOST_BYTES:
            self._kept[key] = field.served_from(read_whole(field, whole, progress), whole)
            self._bytes += count * field.dtype.itemsize
        self._seen.add(key)
        return self._kept.get(key, field)

    def frame(self, field: Field, time: int, member: int, level: int) -> tuple[int, np.ndarray]:
        """The step nearest `time`, and its (row, column) values. The steps decompressed with it are kept."""
        after = int(np.searchsorted(field.steps, np.searchsorted(field.times, time)))
        near = [max(after - 1, 0), min(after, len(field.steps) - 1)]
        position = min(near, key=lambda position: abs(field.times[field.steps[position]] - time))
        length = max(min(field.chunks[1], MOST_VALUES // field.grid.size), 1)
        first = position // length * length
        key, (kept_key, values) = (field.name, member, level, first), self._frames
        if key != kept_key:
            block = field.whole(level)._replace(members=np.array([member]), steps=field.steps[first : first + length])
            values = field.read(block)[0]
            self._frames = key, values
        return int(field.steps[position]), values[position - first].copy()


class _SeriesEntry:
    def __init__(self, field: Field, level: int) -> None:
        self.whole = field.whole(level)
        members, steps, rows, columns = self.whole.shape
        self.records, self.dtype = members * rows * columns, field.dtype
        chunk = field.chunks[1]
        self.length = min(-(-max(_SLAB_VALUES // self.records, _LEAST_SLAB_STEPS) // chunk) * chunk, steps)
        self.slabs = -(-steps // self.length)
        self.words = self.length * field.dtype.itemsize // 4 + 1  # of 32 bits in a record
        self.size = self.slabs * self.records * self.words * 4
        files = [origin.cache_key for origin in field.origins]
        layout = (field.members, field.levels, field.attrs["units"], field.quantity, self.whole.shape, self.length)
        codes = field.segments[0].fragment.codes, field.segments[0].fragment.screen
        self.path = cache.entry_for("series", __version__, files, field.segments[0].fragment.name, level, layout, codes)

    def is_there(self) -> bool:
        try:
            return self.path.stat().st_size == self.size
        except OSError:
            return False

    def checksums(self, records: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The record's number goes in too, so that neither zeros nor another record pass."""
        return records[:, :-1].sum(axis=1, dtype=np.uint32) + (numbers + 1).astype(np.uint32) * np.uint32(2654435761)


def _gains(field: Field) -> bool:
    cells = min(field.chunks[2] * field.chunks[3], field.grid.size)
    is_costly = cells >= 32 and cells * len(field.steps) * max(len(field.members), 1) >= LEAST_COST
    return is_costly and not any(origin.in_memory for origin in field.origins)


def build_series(field: Field, level: int, progress: Progress) -> None:
    """Does nothing where the file would not gain, or there is no room: the file itself still serves."""
    for part in field.inputs:
        build_series(part, level, progress)
    if field.formula or not _gains(field):
        return
    entry = _SeriesEntry(field, level)
    if entry.is_there() or entry.size > cache.cache_cap():
        return
    with suppress(OSError):
        cache.remove(entry.path)
        if entry.size < cache.make_room(entry.path.parent, entry.size) / 2:
            with cache.building(entry.path) as temporary:
                _write(field, entry, temporary, progress)


def _write(field: Field, entry: _SeriesEntry, path: Path, progress: Progress) -> None:
    _, _, rows, columns = entry.whole.shape
    with path.open("wb") as file:
        for slab in range(entry.slabs):
            whole = entry.whole._replace(steps=entry.whole.steps[slab * entry.length : (slab + 1) * entry.length])
            for tile in tiles_of(field, whole):
                members = whole.members[tile.members]
                records = np.zeros((len(members), (tile.rows.stop - tile.rows.start) * columns, entry.words), np.uint32)
                series = records[:, :, :-1].view(entry.dtype)
                for steps, values in read_tile(field, whole, tile):
                    progress.report((slab + steps.stop / len(whole.steps) * tile.rows.stop / rows) / entry.slabs)
                    series[:, :, steps] = values.reshape(*values.shape[:2], -1).transpose(0, 2, 1)
                for member, part in zip(members, records, strict=True):
                    first = slab * entry.records + (int(member) * rows + tile.rows.start) * columns
                    part[:, -1] = entry.checksums(part, first + np.arange(len(part)))
                    file.seek(first * entry.words * 4)
                    file.write(part.data)


def from_cache(field: Field, wanted: Block) -> Field:
    """The same field, served from the cache for these few cells if it holds them unharmed."""
    if len(wanted.rows) * len(wanted.columns) > _MOST_CELLS or not _gains(field):
        return field
    if field.formula:
        inputs = tuple(from_cache(part, wanted) for part in field.inputs)
        return replace(field, inputs=inputs, chunks=inputs[0].chunks) if inputs else field
    entry = _SeriesEntry(field, wanted.level)
    if not entry.is_there():
        return field
    for origin in field.origins:
        origin.check()
    if (series := _load(entry, wanted)) is None:
        cache.remove(entry.path)
        return field
    cache.mark_used(entry.path)
    return field.served_from(series, wanted._replace(steps=field.steps))


def _load(entry: _SeriesEntry, wanted: Block) -> np.ndarray | None:
    _, steps, rows, columns = entry.whole.shape
    cells = (wanted.members[:, None, None] * rows + wanted.rows[:, None]) * columns + wanted.columns
    numbers = (cells[..., None] + np.arange(entry.slabs) * entry.records).ravel()
    records = np.zeros((len(numbers), entry.words), np.uint32)
    try:
        with entry.path.open("rb", buffering=0) as file:
            for number, record in zip(numbers.tolist(), records, strict=True):
                file.seek(number * entry.words * 4)
                file.readinto(record.data)
    except OSError:
        return None
    if (entry.checksums(records, numbers) != records[:, -1]).any():
        return None
    series = np.ascontiguousarray(records[:, :-1]).view(entry.dtype).reshape(*cells.shape, -1)
    return np.moveaxis(series[..., :steps], -1, 1)
