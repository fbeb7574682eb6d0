"""Dynamic time warping between many series, with one pair in each lane of a vector register.

Along a series every cell waits for the one before it, but pairs are independent. numba's own vectoriser would
keep the cells in memory, so the few vector operations are spelled out; LLVM fits them to any processor.
Single precision is used wherever it is exact enough.
"""

import math
from collections.abc import Iterator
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
TILE_ROWS = 8  # rows that advance together, so that most cells never leave the registers
_REBASE_ROWS = 32
_GROUP = VECTOR_BYTES // 4  # the lanes in single precision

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

    size = int(min(_BLOCK_CELLS / (length * (min(2 * band, length) + 20)), _MOST_BLOCK_PAIRS) / _GROUP + 1)
    squares = np.zeros((rows, count))

    def work(block: tuple[range, range]) -> None:
        first, second = np.meshgrid(*block, indexing="ij")
        pairs = np.array([first[first < second], second[first < second]])
        costs = _costs(single if single_will_do else double, pairs, band, progress)
        # Series that nearly coincide differ by little more than their rounding.
        unsure = rounding[pairs].sum(axis=0) > _ROUNDING_SHARE * np.sqrt(costs)
        if single_will_do and unsure.any():
            costs[unsure] = _costs(double, pairs[:, unsure], band, progress)
        squares[*pairs] = costs * scale**2

    progress.map(work, _blocks(count, rows, size))
    return squares


def _blocks(count: int, rows: int, size: int) -> Iterator[tuple[range, range]]:
    """Up to `size` first series, each against the same few second ones, which so stay in their lanes."""
    for stop in range(count, 1, -_GROUP):
        last = min(stop - 1, rows)
        for start in range(0, last, size):
            yield range(start, min(start + size, last)), range(max(stop - _GROUP, 0), stop)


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
            advance(series, pairs[:, part].copy(), band, start, min(start + rows, length), scratch, totals[part], -1.0)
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
def _spread(_: Any, array: Any, row: Any, value: Any) -> Any:
    """Store one value in every lane."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        lanes = context.get_value_type(_Lanes(array.dtype))(None)
        for lane in range(lanes.type.count):
            lanes = builder.insert_element(lanes, args[2], ir.IntType(32)(lane))
        builder.store(lanes, _row_address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, array.dtype), build


@intrinsic
def _minus(_: Any, first: Any, second: Any) -> Any:
    return first(first, second), lambda _, builder, __, args: builder.fsub(*args)


def _smaller(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


@intrinsic
def _least(_: Any, first: Any, second: Any) -> Any:
    return first(first, second), lambda _, builder, __, args: _smaller(builder, *args)


@intrinsic
def _load_tile(_: Any, array: Any, row: Any, stride: Any) -> Any:
    """TILE_ROWS rows, `stride` apart."""
    tile = types.UniTuple(_Lanes(array.dtype), TILE_ROWS)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        rows = [builder.add(args[1], builder.mul(args[2], args[2].type(k))) for k in range(TILE_ROWS)]
        loaded = [builder.load(_row_address(context, builder, array, args[0], row), align=4) for row in rows]
        return context.make_tuple(builder, tile, loaded)

    return tile(array, types.intp, types.intp), build


@intrinsic
def _column(
    _: Any, xs: Any, ys: Any, costs: Any, j: Any, minus_one: Any, diagonal: Any, lefts: Any, first: Any, last: Any
) -> Any:
    """Column `j` of a tile, from the one before in `lefts`: each cell is (x - y)² plus the least of three costs.

    Its last cell takes the place in `costs` of the one above it, which is returned as the next column's `diagonal`.
    Rows outside `first` to `last` are outside the band, and cost infinitely much.
    """
    outcome = types.Tuple([lefts, diagonal])

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        x_values, y_values, cost_values, column, sign, corner, left_values, low, high = args
        y_value = builder.load(_row_address(context, builder, ys, y_values, column), align=4)
        place = _row_address(context, builder, costs, cost_values, builder.add(column, column.type(1)))
        above = upper = builder.load(place, align=4)
        vector, cells = y_value.type, []
        name = f"llvm.fmuladd.v{vector.count}f{ys.dtype.bitwidth}"
        multiply_add = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector] * 3), name)
        for row in range(TILE_ROWS):
            left = builder.extract_value(left_values, row)
            difference = builder.call(multiply_add, [y_value, sign, builder.extract_value(x_values, row)])
            least = _smaller(builder, _smaller(builder, corner, left), upper)
            cell = builder.call(multiply_add, [difference, difference, least])
            inside = builder.and_(
                *(builder.icmp_signed(op, low.type(row), end) for op, end in ((">=", low), ("<=", high)))
            )
            corner, upper = left, builder.select(inside, cell, vector([math.inf] * vector.count))
            cells.append(upper)
        builder.store(upper, place, align=4)
        return context.make_tuple(builder, outcome, [context.make_tuple(builder, lefts, cells), above])

    return outcome(xs, ys, costs, types.intp, minus_one, diagonal, lefts, types.intp, types.intp), build


@kernel
def advance(
    series: np.ndarray,
    pairs: np.ndarray,
    band: int,
    start: int,
    stop: int,
    scratch: np.ndarray,
    totals: np.ndarray,
    sign: float,
) -> None:
    """Add the cost of rows `start` to `stop` of each pair's table to `totals`.

    The length of `series` is a multiple of TILE_ROWS, and `pairs` (2, count) fills whole vectors. `scratch`
    (3, length + 1, lanes) carries the work from one call to the next, so only a single vector of pairs may be split.
    `sign` is -1. As the compiler cannot know that, x - y stays a multiply-add, and leaves the adders to the minima.
    """
    length, lanes = series.shape[1], scratch.shape[2]
    xs, ys, costs = scratch[0], scratch[1], scratch[2]
    for batch in range(0, pairs.shape[1], lanes):
        if start == 0:
            for side in range(2):
                _fill_lanes(series, pairs[side], batch, scratch[side])
            for lane in range(lanes):
                costs[0, lane], xs[length, lane] = 0, np.inf
        _spread(ys, length, sign)
        never, minus_one = _load(xs, length), _load(ys, length)
        for j in range(1, length + 1 if start == 0 else 0):
            _store(costs, j, never)
        # costs[j + 1] holds column j of the last finished row.
        for i in range(start, stop, TILE_ROWS):
            first, end = max(i - band, 0), min(i + TILE_ROWS + band, length)
            tile, cells = _load_tile(xs, i, 1), _load_tile(xs, length, 0)
            corner = _load(costs, first)
            # All the tile's rows are within the band, but for a few columns at either end.
            whole_start = min(max(i + TILE_ROWS - 1 - band, first), end)
            whole_stop = max(min(i + band + 1, end), whole_start)
            # Away from the table's borders those ends are triangles, which the compiler unrolls.
            has_triangles = whole_start - first == end - whole_stop == TILE_ROWS - 1 and 2 * band >= TILE_ROWS
            if has_triangles:
                for k in range(TILE_ROWS - 1):
                    cells, corner = _column(tile, ys, costs, first + k, minus_one, corner, cells, 0, k)
            else:
                for j in range(first, whole_start):
                    cells, corner = _column(tile, ys, costs, j, minus_one, corner, cells, j - i - band, j - i + band)
            for j in range(whole_start, whole_stop):
                cells, corner = _column(tile, ys, costs, j, minus_one, corner, cells, 0, TILE_ROWS)
            if has_triangles:
                for k in range(TILE_ROWS - 1):
                    cells, corner = _column(tile, ys, costs, whole_stop + k, minus_one, corner, cells, k + 1, TILE_ROWS)
            else:
                for j in range(whole_stop, end):
                    cells, corner = _column(tile, ys, costs, j, minus_one, corner, cells, j - i - band, j - i + band)
            _store(costs, 0, never)
            finished = i + TILE_ROWS == length
            if finished or (i + TILE_ROWS) % _REBASE_ROWS == 0:
                # Moving the row's least cost into double precision keeps rounding from growing with the length.
                least = cells[-1]
                for j in range(0 if finished else (end - first + 1) // 2):  # from both ends, for a shorter chain
                    least = _least(least, _least(_load(costs, first + j + 1), _load(costs, end - j)))
                for j in range(first, end):
                    _store(costs, j + 1, _minus(_load(costs, j + 1), least))
                _store(ys, length, least)
                for lane in range(lanes):
                    totals[batch + lane] += ys[length, lane]


@kernel
def _fill_lanes(series: np.ndarray, chosen: np.ndarray, batch: int, target: np.ndarray) -> None:
    """Put the series from `chosen[batch]` on into the lanes of (step, lane) `target`, unless they are there."""
    length, lanes = series.shape[1], target.shape[1]
    are_alike = True
    for lane in range(lanes):
        are_alike &= chosen[batch + lane] == chosen[batch]
    if are_alike:
        for step in range(length):
            _spread(target, step, series[chosen[batch], step])
        return
    for lane in range(lanes):
        if batch == 0 or chosen[batch + lane] != chosen[batch + lane - lanes]:
            for step in range(length):
                target[step, lane] = series[chosen[batch + lane], step]
