"""Quick looks at a field: one step for the map, and the range of its values."""

from dataclasses import dataclass

import numpy as np

from climgui.core.progress import Progress
from climgui.data.blocks import MOST_VALUES, read_tile, tiles_of
from climgui.io.layout.fields import Field, sample_positions

SUMMARY_VALUES = 30_000_000


@dataclass(frozen=True)
class Summary:
    """What only a pass over the values can tell."""

    minimum: float
    maximum: float
    missing: int
    count: int
    sampled: bool = False  # the figures are of steps spread over a very large variable


def summarise(field: Field, progress: Progress, most_values: int = SUMMARY_VALUES) -> Summary:
    levels = max(len(field.levels), 1)
    step_values = field.grid.size * max(len(field.members), 1) * levels
    # Steps that are compressed together are taken together.
    stretch = min(max(field.chunks[1], most_values // step_values // 50), len(field.steps))
    stretches = sample_positions(-(-len(field.steps) // stretch), max(-(-most_values // (stretch * step_values)), 1))
    positions = (stretches[:, None] * stretch + np.arange(stretch)).ravel()
    steps = field.steps[positions[positions < len(field.steps)]]
    low, high, missing, count = np.nan, np.nan, 0, 0
    for level in range(levels):
        whole = field.whole(level)._replace(steps=steps)
        for tile in tiles_of(field, whole):
            for _, values in read_tile(field, whole, tile):
                low, high = np.fmin.reduce(values, None, initial=low), np.fmax.reduce(values, None, initial=high)
                missing, count = missing + int(np.isnan(values).sum()), count + values.size
                progress.report(count / (len(steps) * step_values))
    return Summary(float(low), float(high), missing, count, len(steps) < len(field.steps))


class Frames:
    """Keeps the steps that were decompressed along with the last one asked for."""

    def __init__(self) -> None:
        self._kept: tuple[tuple[object, ...], np.ndarray] = ((), np.empty(0))

    def at(self, field: Field, time: int, member: int, level: int) -> tuple[int, np.ndarray]:
        """The step nearest `time`, and its rows and columns."""
        after = int(np.searchsorted(field.steps, np.searchsorted(field.times, time)))
        near = [max(after - 1, 0), min(after, len(field.steps) - 1)]
        position = min(near, key=lambda position: abs(field.times[field.steps[position]] - time))
        length = max(min(field.chunks[1], MOST_VALUES // field.grid.size), 1)
        first = position // length * length
        key, (kept_key, values) = (field.name, member, level, first), self._kept
        if key != kept_key:
            block = field.whole(level)._replace(members=np.array([member]), steps=field.steps[first : first + length])
            values = field.read(block)[0]
            self._kept = key, values
        return int(field.steps[position]), values[position - first].copy()
