"""Drawing no more than the pixels can show, without losing an extreme."""

from __future__ import annotations

import numpy as np

from climgui.cf.time_axis import step_of
from climgui.plotting.surface import PlotFrame
from climgui.stats.runs import true_runs

_FACTOR = 4
_GAP_STEPS = 8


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


def split_at_changes(x: np.ndarray, y: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Curves `y[point, curve]` with a point for each of the two clusters half-way along every change between them.

    So no cluster's line runs on to another's point.
    """
    after = np.flatnonzero(np.diff(clusters)) + 1
    twice, sides = after.repeat(2), np.column_stack([clusters[after - 1], clusters[after]]).ravel()
    across, up = (np.insert(part, twice, (part[twice - 1] + part[twice]) / 2, axis=0) for part in (x, y))
    return across, up, np.insert(clusters, twice, sides)


def cluster_envelope(column: np.ndarray, y: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest of `y[point, curve]`, as (cluster + 1, column, curve). NaN where a cluster has none.

    `column` ascends from 0.
    """
    first = np.flatnonzero(np.diff(column, prepend=-1) | np.diff(clusters, prepend=clusters[0]))
    low, high = np.full((2, clusters.max() + 2, column[-1] + 1, y.shape[1]), np.nan)
    for combine, ends in ((np.fmin, low), (np.fmax, high)):
        combine.at(ends, (clusters[first] + 1, column[first]), combine.reduceat(y, first))
    return low, high


def runs(present: np.ndarray) -> list[slice]:
    """The unbroken runs of true values."""
    return [slice(start, stop) for start, stop in zip(*true_runs(present), strict=True)]


class Trace:
    """Curves `y[point, curve]` over one x, with a break wherever x is missing or time jumps."""

    def __init__(self, x: np.ndarray, y: np.ndarray, is_time: bool, clusters: np.ndarray | None = None) -> None:
        missing = np.isnan(x)
        if missing.any():
            known = np.flatnonzero(~missing)
            y = np.where(missing[:, None], np.nan, y)
            x = np.interp(np.arange(len(x)), known, x[known]) if len(known) else np.zeros(len(x))
        if len(x) > 1 and x[0] > x[-1]:
            x, y, clusters = x[::-1], y[::-1], None if clusters is None else clusters[::-1]
        steps = np.diff(x)
        self.in_order = not (steps < 0).any()
        if is_time and self.in_order and (step := step_of(x[:100_000])):
            after = np.flatnonzero(steps > _GAP_STEPS * step) + 1
            if len(after):
                x, y = np.insert(x, after, (x[after - 1] + x[after]) / 2), np.insert(y, after, np.nan, axis=0)
                clusters = None if clusters is None else np.insert(clusters, after, -1)
        self.x, self.clusters = np.ascontiguousarray(x), clusters
        self.y = np.ascontiguousarray(y)
        self.pyramid = Pyramid(self.y)

    def in_sight(self, frame: PlotFrame) -> slice:
        if not self.in_order:
            return slice(0, len(self.x))
        start, stop = np.searchsorted(self.x, frame.extent.left), np.searchsorted(self.x, frame.extent.right, "right")
        return slice(max(0, start - 1), min(len(self.x), stop + 1))

    def columns(self, frame: PlotFrame, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The runs of points that share a column, with the neighbours out of sight as runs of their own."""
        part = self.in_sight(frame)
        edges = np.searchsorted(self.x, np.linspace(*frame.extent[:2], count + 1))
        edges = np.unique(np.concatenate([[part.start], edges, [part.stop]]))
        return edges[:-1], edges[1:]

    def spanned(self, frame: PlotFrame, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest value of each curve in every one of `count` columns."""
        borders = np.linspace(*frame.extent[:2], count + 1)
        edges = np.searchsorted(self.x, borders)
        after = edges.clip(1, len(self.x) - 1)
        with np.errstate(all="ignore"):
            share = (borders - self.x[after - 1]) / (self.x[after] - self.x[after - 1])
        share[~((share >= 0) & (share <= 1))] = np.nan
        before = self.y[after - 1]
        crossing = before + (self.y[after] - before) * share.astype(self.y.dtype)[:, None]
        low, high = np.fmin(crossing[:-1], crossing[1:]), np.fmax(crossing[:-1], crossing[1:])
        held = np.flatnonzero(np.diff(edges))
        if len(held):
            least, most = self.pyramid.envelope(edges[held], edges[held + 1])
            where = slice(None) if len(held) == count else held
            low[where], high[where] = np.fmin(low[where], least), np.fmax(high[where], most)
        return low, high

    def nearest(self, frame: PlotFrame, x: float, y: float) -> tuple[int, int, float]:
        """The point and curve closest to a place on the page, and how far the curve passes from it."""
        if self.in_order:
            start, stop = np.searchsorted(self.x, [frame.at(x - 1, y)[0], frame.at(x + 1, y)[0]])
            points = np.arange(max(0, start - 1), min(len(self.x), stop + 1))
        else:
            points = np.arange(len(self.x))
        points = points[:: len(points) * self.y.shape[1] // 200_000 + 1]
        across, up = (frame.x(self.x[points]) - x)[:, None], frame.y(self.y[points]) - y
        distance = np.nan_to_num(np.hypot(across, up), nan=np.inf)
        if self.in_order and len(points) == 2 and across[0, 0] < across[1, 0]:  # between two distant points
            share = float(-across[0, 0] / (across[1, 0] - across[0, 0]))
            distance[round(share)] = np.fmin(distance[round(share)], np.abs(up[0] + share * (up[1] - up[0])))
        point, curve = np.unravel_index(np.argmin(distance), distance.shape)
        return int(points[point]), int(curve), float(distance[point, curve])
