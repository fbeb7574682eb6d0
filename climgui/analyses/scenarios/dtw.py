"""Dynamic time warping between many series, with one pair in each lane of a vector register.

Along a series every cell waits for the one before it, but pairs are independent. numba's own vectoriser would
keep the cells in memory, so the few vector operations are spelled out; LLVM fits them to any processor.
Single precision is used wherever it is exact enough.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

from climgui.core.progress import Progress
from climgui.stats.jit import kernel

_BLOCK_CELLS = 6e8
_MOST_BLOCK_PAIRS = 2**15
_LONGEST_SINGLE = 4400
_SPIKE = 15  # standard deviations: beside such a cost, single precision would lose the small ones
_ROUNDING_SHARE = 5e-6
_PAD = 1e15
VECTOR_BYTES = 64
TILE_ROWS = 4  # rows that advance together, so that most cells never leave the registers
_REBASE_ROWS = 32

# Its stubs count the typing context as an argument of the caller's.
intrinsic: Any = extending.intrinsic


def squared_dtw(series: np.ndarray, window: int | None, rows: int, progress: Progress) -> np.ndarray:
    """(rows, series) least sums of squared differences along a warping path, for (series, step) values.

    The path shifts by at most `window` steps. Only the part above the diagonal is filled, and the rest is 0.
    """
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


class _Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes({element})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, 8 * VECTOR_BYTES // lanes.element.bitwidth))


def _row_address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    vector = context.get_value_type(_Lanes(array_type.dtype))
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


@intrinsic
def _load(_: Any, array: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_row_address(context, builder, array, *args), align=4)

    return _Lanes(array.dtype)(array, types.intp), build


@intrinsic
def _store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _row_address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, lanes), build


@intrinsic
def _minus(_: Any, first: Any, second: Any) -> Any:
    return first(first, second), lambda _, builder, __, args: builder.fsub(*args)


@intrinsic
def _least(_: Any, first: Any, second: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), *args)

    return first(first, second), build


@intrinsic
def _cell(_: Any, x: Any, y: Any, diagonal: Any, above: Any, left: Any) -> Any:
    """(x - y)² plus the least of three costs."""

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        vector, bits = args[0].type, x.element.bitwidth
        best = args[2]
        for cost in args[3:]:
            best = builder.select(builder.fcmp_ordered("<", best, cost), best, cost)
        name = f"llvm.fmuladd.v{vector.count}f{bits}"
        multiply_add = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector] * 3), name)
        difference = builder.fsub(*args[:2])
        return builder.call(multiply_add, [difference, difference, best])

    return x(x, y, diagonal, above, left), build


@kernel
def advance(
    series: np.ndarray,
    pairs: np.ndarray,
    band: int,
    start: int,
    stop: int,
    scratch: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add the cost of rows `start` to `stop` of each pair's table to `totals`.

    The length of `series` is a multiple of TILE_ROWS, and `pairs` (2, count) fills whole vectors. `scratch`
    (3, length + 1, lanes) carries the work from one call to the next, so only a single vector of pairs may be split.
    """
    length, lanes = series.shape[1], scratch.shape[2]
    xs, ys, costs = scratch[0], scratch[1], scratch[2]
    for batch in range(0, pairs.shape[1], lanes):
        if start == 0:
            for side in range(2):
                for lane in range(lanes):
                    chosen = pairs[side, batch + lane]
                    if batch == 0 or chosen != pairs[side, batch + lane - lanes]:
                        for step in range(length):
                            scratch[side, step, lane] = series[chosen, step]
            for lane in range(lanes):
                costs[0, lane], xs[length, lane] = 0, np.inf
        never = _load(xs, length)
        for j in range(1, length + 1 if start == 0 else 0):
            _store(costs, j, never)
        # costs[j + 1] holds column j of the last finished row.
        for i in range(start, stop, TILE_ROWS):
            first, end = max(i - band, 0), min(i + TILE_ROWS + band, length)
            x0, x1, x2, x3 = _load(xs, i), _load(xs, i + 1), _load(xs, i + 2), _load(xs, i + 3)
            left0 = left1 = left2 = left3 = never
            diagonal = _load(costs, first)
            for j in range(first, end):
                y, above = _load(ys, j), _load(costs, j + 1)
                if i + 3 - band <= j <= i + band:
                    cell0 = _cell(x0, y, diagonal, left0, above)
                    cell1 = _cell(x1, y, left0, left1, cell0)
                    cell2 = _cell(x2, y, left1, left2, cell1)
                    cell3 = _cell(x3, y, left2, left3, cell2)
                else:
                    cell0 = _cell(x0, y, diagonal, left0, above) if abs(i - j) <= band else never
                    cell1 = _cell(x1, y, left0, left1, cell0) if abs(i + 1 - j) <= band else never
                    cell2 = _cell(x2, y, left1, left2, cell1) if abs(i + 2 - j) <= band else never
                    cell3 = _cell(x3, y, left2, left3, cell2) if abs(i + 3 - j) <= band else never
                _store(costs, j + 1, cell3)
                diagonal, left0, left1, left2, left3 = above, cell0, cell1, cell2, cell3
            _store(costs, 0, never)
            finished = i + TILE_ROWS == length
            if finished or (i + TILE_ROWS) % _REBASE_ROWS == 0:
                # Moving the row's least cost into double precision keeps rounding from growing with the length.
                least = left3
                for j in range(end if finished else first, end):
                    least = _least(least, _load(costs, j + 1))
                for j in range(first, end):
                    _store(costs, j + 1, _minus(_load(costs, j + 1), least))
                _store(ys, length, least)
                for lane in range(lanes):
                    totals[batch + lane] += ys[length, lane]
