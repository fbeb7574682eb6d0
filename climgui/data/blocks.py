"""Reading a field in blocks that suit how the file is chunked, each quick and small."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from climgui.core.progress import Progress
from climgui.io.layout.fields import Block, Field, sample_positions

BLOCK_VALUES = 3_000_000  # that are decompressed and worked on at once: some tens of milliseconds
MOST_VALUES = 16_000_000  # that are held at once, where the file's chunks are larger than a block
SUMMARY_VALUES = 30_000_000  # beyond which a summary is of a sample
_CHUNK_COST = 2000  # finding a chunk costs about as much as decompressing this many values


class Tile(NamedTuple):
    """Some of a read's members and rows, which are followed through time."""

    members: slice
    rows: slice
    steps: int  # at once


def tiles_of(field: Field, whole: Block, group: int = 1) -> list[Tile]:
    """Rows come in multiples of `group`."""
    members, steps, rows, columns = whole.shape
    member_chunk, step_chunk, row_chunk, column_chunk = field.chunks
    step_chunk = min(step_chunk, steps)
    width = columns + (column_chunk - 1 if columns < field.grid.shape[1] else 0)

    def touched(count: int) -> int:
        return max(count, row_chunk) * min(width, max(field.grid.shape[1], column_chunk))

    # A chunk is decompressed whole, so a block takes all of its steps, and its rows as far as memory allows.
    step_chunk = max(min(step_chunk, MOST_VALUES // (group * columns)), 1)
    band = max(BLOCK_VALUES // (step_chunk * width) // row_chunk, 1) * row_chunk
    band = max(min(band, rows, MOST_VALUES // (step_chunk * columns)) // group, 1) * group
    together = max(BLOCK_VALUES // (step_chunk * touched(band)), 1)
    together = min(max(together, min(member_chunk, MOST_VALUES // (step_chunk * band * columns))), members)
    cost = together * (step_chunk * touched(band) + (_CHUNK_COST if row_chunk * column_chunk > 1 else 0))
    # Where most of what is decompressed is dropped, a block takes more chunks, for the cores to share.
    held = together * step_chunk * band * columns
    at_once = max(BLOCK_VALUES // cost, min(3 * BLOCK_VALUES // cost, BLOCK_VALUES // held), 1) * step_chunk
    return [
        Tile(slice(member, member + together), slice(row, min(row + band, rows)), at_once)
        for member in range(0, members, together)
        for row in range(0, rows, band)
    ]


def read_tile(field: Field, whole: Block, tile: Tile) -> Iterator[tuple[slice, np.ndarray]]:
    """Which of the read's steps each block holds, and its values."""
    part = whole._replace(members=whole.members[tile.members], rows=whole.rows[tile.rows])
    first = 0
    while first < len(whole.steps):
        stop = min(first + tile.steps, len(whole.steps))
        if stop < len(whole.steps) and (chunk := field.chunks[1]) > 1:
            edge = int(np.searchsorted(whole.steps, _chunk_start(field, int(whole.steps[stop]), chunk)))
            stop = edge if edge > first else stop
        yield slice(first, stop), field.read(part._replace(steps=whole.steps[first:stop]))
        first = stop


def read_blocks(field: Field, whole: Block, progress: Progress) -> Iterator[tuple[Tile, slice, np.ndarray]]:
    """`read_tile` for every tile in turn."""
    for tile in tiles_of(field, whole):
        for steps, values in read_tile(field, whole, tile):
            progress.check()
            yield tile, steps, values


def read_whole(field: Field, whole: Block, progress: Progress) -> np.ndarray:
    outcome = np.empty(whole.shape, field.dtype)
    for tile, steps, values in read_blocks(field, whole, progress):
        outcome[tile.members, steps, tile.rows] = values
    return outcome


def _chunk_start(field: Field, step: int, chunk: int) -> int:
    start = max(
        int(segment.steps[0]) for segment in field.segments if segment.steps[0] <= step or segment is field.segments[0]
    )
    return step - (step - start) % chunk


@dataclass(frozen=True)
class ValueSummary:
    """What only a pass over the values can tell."""

    minimum: float
    maximum: float
    missing: int
    count: int
    sampled: bool = False  # the figures are of steps spread over a very large variable


def summarise(field: Field, progress: Progress, most_values: int = SUMMARY_VALUES) -> ValueSummary:
    levels = max(len(field.levels), 1)
    step_values = field.grid.size * max(len(field.members), 1) * levels
    # Steps that are compressed together are taken together.
    stretch = min(max(field.chunks[1], most_values // step_values // 50), len(field.steps))
    stretches = sample_positions(-(-len(field.steps) // stretch), max(-(-most_values // (stretch * step_values)), 1))
    positions = (stretches[:, None] * stretch + np.arange(stretch)).ravel()
    steps = field.steps[positions[positions < len(field.steps)]]
    low, high, missing, count = np.nan, np.nan, 0, 0
    for level in range(levels):
        for _, _, values in read_blocks(field, field.whole(level)._replace(steps=steps), progress):
            low, high = np.fmin.reduce(values, None, initial=low), np.fmax.reduce(values, None, initial=high)
            missing, count = missing + int(np.isnan(values).sum()), count + values.size
            progress.report(count / (len(steps) * step_values))
    return ValueSummary(float(low), float(high), missing, count, len(steps) < len(field.steps))
