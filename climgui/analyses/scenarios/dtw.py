"""Dynamic time warping between many series, in single precision wherever that is exact enough."""

import math

import numpy as np

from climgui.analyses.scenarios.dtw_kernel import TILE_ROWS, VECTOR_BYTES, advance
from climgui.core.progress import Progress

_BLOCK_CELLS = 6e8
_MOST_BLOCK_PAIRS = 2**15
_LONGEST_SINGLE = 4400
_SPIKE = 15  # standard deviations: beside such a cost, single precision would lose the small ones
_ROUNDING_SHARE = 5e-6
_PAD = 1e15


def squared_dtw(series: np.ndarray, window: int | None, rows: int, progress: Progress) -> np.ndarray:
    """Squared distances from each of the first `rows` series to those after it, and 0 elsewhere."""
    count, length = series.shape
    band = length if window is None else min(window, length)
    # Equal far-off values in front of every series match only each other, and cost nothing.
    double = np.full((count, length + -length % TILE_ROWS), _PAD)
    centred = np.subtract(series, series.mean(), out=double[:, -length:])
    lows, highs = centred.min(axis=1), centred.max(axis=1)
    scale = 2.0 ** math.frexp(max(highs.max(), -lows.min()))[1]
    centred /= scale
    single = double.astype(np.float32)
    rounding = np.sqrt(np.square(centred - single[:, -length:]).sum(axis=1))
    # A range can be at most sqrt(2 * length) standard deviations.
    spiky = 2 * length > _SPIKE**2 and ((highs - lows) / scale > _SPIKE * centred.std(axis=1) + 1e-12).any()
    single_will_do = length <= _LONGEST_SINGLE and not spiky

    row_starts = np.arange(rows + 1) * (2 * count - 1 - np.arange(rows + 1)) // 2
    size = 16 * int(min(_BLOCK_CELLS / (length * (min(2 * band, length) + 20)), _MOST_BLOCK_PAIRS) / 16 + 1)
    squares = np.zeros((rows, count))

    def work(start: int) -> None:
        position = np.arange(start, min(start + size, row_starts[-1]))
        first = np.searchsorted(row_starts, position, side="right") - 1
        pairs = np.array([first, position - row_starts[first] + first + 1])
        costs = _costs(single if single_will_do else double, pairs, band, progress)
        # Series that nearly coincide differ by little more than their rounding.
        unsure = rounding[pairs].sum(axis=0) > _ROUNDING_SHARE * np.sqrt(costs)
        if single_will_do and unsure.any():
            costs[unsure] = _costs(double, pairs[:, unsure], band, progress)
        squares[*pairs] = costs * scale**2

    progress.map(work, range(0, row_starts[-1], size))
    return squares


def _costs(series: np.ndarray, pairs: np.ndarray, band: int, progress: Progress) -> np.ndarray:
    length, lanes, count = series.shape[1], VECTOR_BYTES // series.itemsize, pairs.shape[1]
    pairs = pairs.take(np.arange(count + -count % lanes), axis=1, mode="clip")
    totals = np.zeros(pairs.shape[1])
    memory = np.empty(3 * (length + 1) * VECTOR_BYTES + VECTOR_BYTES, np.uint8)
    aligned = memory[-memory.ctypes.data % VECTOR_BYTES :][: len(memory) - VECTOR_BYTES]
    scratch = aligned.view(series.dtype).reshape(3, length + 1, lanes)
    rows = TILE_ROWS * int(_BLOCK_CELLS / (16 * TILE_ROWS * min(2 * band + 1, length)) + 1)
    batch = len(totals) if rows >= length else lanes
    for first in range(0, len(totals), batch):
        part = slice(first, first + batch)
        for start in range(0, length, rows):
            progress.check()
            advance(series, pairs[:, part].copy(), band, start, min(start + rows, length), scratch, totals[part])
    return totals[:count]
