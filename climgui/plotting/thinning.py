"""Drawing no more than the pixels can show, without losing an extreme."""

import numpy as np

_FACTOR = 4


class Pyramid:
    """The least and greatest of ever larger blocks of `values[point, curve]`, ignoring NaN."""

    def __init__(self, values: np.ndarray) -> None:
        self.levels = [(values, values)]
        while len(self.levels[-1][0]) > 256:
            low, high = self.levels[-1]
            self.levels.append((_blocks(np.fmin, low), _blocks(np.fmax, high)))

    def envelope(self, start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest value of each curve in successive, non-empty runs of points.

        Runs are rounded to blocks no longer than the average run, so an extreme may move to the next run.
        """
        level = min(int(np.log(np.mean(stop - start)) / np.log(_FACTOR)), len(self.levels) - 1)
        lows, highs = self.levels[level]
        first, last = start // _FACTOR**level, stop // _FACTOR**level - 1
        last[-1] = (stop[-1] - 1) // _FACTOR**level
        last = np.maximum(first, last)
        if lows.shape[1] < 16:
            end = last[-1] + 1
            low, high = np.fmin.reduceat(lows[:end], first), np.fmax.reduceat(highs[:end], first)
        else:  # reduceat is slow across wide rows
            low, high = lows[first], highs[first]
            for offset in range(1, int((last - first).max()) + 1):
                at = np.minimum(first + offset, last)
                np.fmin(low, lows[at], out=low)
                np.fmax(high, highs[at], out=high)
        # A short run of missing values must stay a gap, although its block holds its neighbours.
        values, short = self.levels[0][0], np.flatnonzero(stop - start <= 2)
        gaps = np.isnan(values[start[short]]) & np.isnan(values[stop[short] - 1])
        low[short], high[short] = np.where(gaps, np.nan, low[short]), np.where(gaps, np.nan, high[short])
        return low, high


def _blocks(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
    blocks = values[::_FACTOR].copy()
    for offset in range(1, _FACTOR):
        part = values[offset::_FACTOR]
        combine(blocks[: len(part)], part, out=blocks[: len(part)])
    return blocks


def coverage(top: np.ndarray, bottom: np.ndarray, height: int) -> np.ndarray:
    """How many curves pass through each pixel (row, column), from the rows they span in each (column, curve)."""
    offsets = np.arange(len(top))[:, None] * (height + 1)
    # Whatever is missing or out of sight starts and ends on the same row, and so counts for nothing.
    starts, ends = (np.fmin(np.maximum(rows, 0), height).astype(np.intp) + offsets for rows in (top, bottom + 1))
    size = len(top) * (height + 1)
    changes = np.bincount(starts.ravel(), minlength=size) - np.bincount(ends.ravel(), minlength=size)
    return np.cumsum(changes).reshape(len(top), -1)[:, :-1].T


def one_a_cell(column: np.ndarray, row: np.ndarray) -> np.ndarray:
    """The positions, in order, of the last point in each cell of a lattice. Coordinates are not negative."""
    if not len(column):
        return np.empty(0, np.intp)
    cell = column.astype(np.intp) * (int(row.max()) + 1) + row.astype(np.intp)
    last = np.full(cell.max() + 1, -1)
    last[cell] = np.arange(len(cell))
    return np.sort(last[last >= 0])


def without_repeats(x: np.ndarray, y: np.ndarray, cell: float) -> tuple[np.ndarray, np.ndarray]:
    """A line without the points that lie in the same cell as the one before."""
    column, row = np.floor(x / cell), np.floor(y / cell)
    keep = np.ones(len(x), bool)
    keep[1:-1] = (column[1:-1] != column[:-2]) | (row[1:-1] != row[:-2]) | np.isnan(x[2:])
    return x[keep], y[keep]


def merged(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Stretches, sorted by their start, with those that touch joined."""
    reach = np.maximum.accumulate(end)
    first = np.concatenate([[True], start[1:] > reach[:-1]])[: len(start)]
    return start[first], reach[np.roll(first, -1)]


def runs(present: np.ndarray) -> list[slice]:
    """The unbroken runs of true values."""
    edges = np.flatnonzero(np.diff(present, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
