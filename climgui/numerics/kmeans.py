"""k-means: greedy k-means++ starts, then Lloyd's rounds with Elkan's bounds.

Each start is serial and uses no BLAS, so the result is the same on any number of threads.
"""

from collections.abc import Callable

import numpy as np

from climgui.core.progress import Progress
from climgui.numerics.jit import kernel

_MAX_ROUNDS = 300
_BLOCK_WORK = 200_000_000  # multiplications between two checks for cancel


def kmeans(
    points: np.ndarray, clusters: int, seed: int, starts: int = 10, progress: Progress | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The label of each row, and the centres, from the best of several starts.

    With `progress` the starts share the cores and can be cancelled. A cluster stays empty only if there are
    fewer distinct rows than clusters.
    """
    points = np.ascontiguousarray(points, np.float32 if points.dtype == np.float32 else np.float64)
    progress = progress or Progress(workers=1)

    def start(number: int) -> tuple[float, np.ndarray, np.ndarray]:
        distances = _spread_out(points, clusters, np.random.default_rng([seed, number]), progress.check)
        return _settle(points, distances, progress.check)

    best = None
    for outcome in progress.stream(start, range(starts)):
        # The margin keeps rounding from choosing between starts that found the same clusters.
        if best is None or outcome[0] < best[0] * (1 - 1e-9):
            best = outcome
    assert best is not None
    return best[1], best[2]


def nearest_centre(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    points = np.ascontiguousarray(points, centres.dtype)
    return _distances(points, centres, lambda: None).argmin(axis=0)


def _row_blocks(points: np.ndarray, centres: int) -> list[slice]:
    rows = max(_BLOCK_WORK // max(points.shape[1] * centres, 1), 1)
    return [slice(first, first + rows) for first in range(0, len(points), rows)]


def _distances(points: np.ndarray, centres: np.ndarray, check: Callable[[], None]) -> np.ndarray:
    """Squared, as (centre, point)."""
    parts = []
    for rows in _row_blocks(points, len(centres)):
        check()
        parts.append(np.empty((len(centres), len(points[rows]))))
        _fill_distances(points[rows], centres, parts[-1])
    return parts[0] if len(parts) == 1 else np.hstack(parts)


def _spread_out(
    points: np.ndarray, clusters: int, random: np.random.Generator, check: Callable[[], None]
) -> np.ndarray:
    """Distances, as (point, centre), to first centres that lie far apart."""
    chosen = [_distances(points, points[random.integers(len(points), size=1)], check)[0]]
    closest = chosen[0]
    for _ in range(clusters - 1):
        total = closest.cumsum()
        drawn = total.searchsorted(random.random(2 + int(np.log(clusters))) * total[-1])
        tried = _distances(points, points[drawn], check)
        chosen.append(tried[np.minimum(tried, closest).sum(axis=1).argmin()])
        closest = np.minimum(closest, chosen[-1])
    return np.sqrt(np.column_stack(chosen))


def _settle(points: np.ndarray, lower: np.ndarray, check: Callable[[], None]) -> tuple[float, np.ndarray, np.ndarray]:
    """The summed squared distances, labels and centres at which Lloyd's rounds come to rest."""
    clusters = lower.shape[1]
    labels, upper = lower.argmin(axis=1), lower.min(axis=1)
    centres = points[lower.argmin(axis=0)]
    sums, counts = np.zeros(centres.shape), np.bincount(labels, minlength=clusters)
    shift, blocks = np.empty(clusters), _row_blocks(points, clusters)
    for rows in blocks:
        _add_rows(points[rows], labels[rows], sums)
    for _ in range(_MAX_ROUNDS):
        _move_centres(centres, sums, counts, shift)
        moved = 0
        for rows in blocks:
            check()
            moved += _reassign(points[rows], centres, shift, labels[rows], upper[rows], lower[rows], sums, counts)
        if not moved:
            break
    return sum(_inertia(points[rows], centres, labels[rows]) for rows in blocks), labels, centres


@kernel(fastmath=True, inline="always")
def _squared(points: np.ndarray, row: int, centres: np.ndarray, centre: int) -> float:
    total = points.dtype.type(0)
    for column in range(points.shape[1]):
        difference = points[row, column] - centres[centre, column]
        total += difference * difference
    return total


@kernel(fastmath=True)
def _fill_distances(points: np.ndarray, centres: np.ndarray, distances: np.ndarray) -> None:
    for row in range(len(points)):
        for centre in range(len(centres)):
            distances[centre, row] = _squared(points, row, centres, centre)


@kernel
def _add_rows(points: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(points)):
        label = labels[row]
        for column in range(points.shape[1]):
            sums[label, column] += points[row, column]


@kernel
def _move_centres(centres: np.ndarray, sums: np.ndarray, counts: np.ndarray, shift: np.ndarray) -> None:
    for centre in range(len(centres)):
        total = 0.0
        if counts[centre]:
            for column in range(centres.shape[1]):
                before = centres[centre, column]
                centres[centre, column] = sums[centre, column] / counts[centre]
                total += (centres[centre, column] - before) ** 2
        shift[centre] = np.sqrt(total)


@kernel(fastmath=True)
def _reassign(
    points: np.ndarray,
    centres: np.ndarray,
    shift: np.ndarray,
    labels: np.ndarray,
    upper: np.ndarray,
    lower: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> int:
    """A distance is measured only where its lower bound is below the upper bound to the row's own centre."""
    moved = 0
    for row in range(len(points)):
        before = best = labels[row]
        reach, exact = upper[row] + shift[before], False
        for centre in range(len(centres)):
            lower[row, centre] -= shift[centre]
        for centre in range(len(centres)):
            if centre == before or lower[row, centre] >= reach:
                continue
            if not exact:
                reach, exact = np.sqrt(_squared(points, row, centres, before)), True
                lower[row, before] = reach
            if lower[row, centre] < reach:
                lower[row, centre] = np.sqrt(_squared(points, row, centres, centre))
                if lower[row, centre] < reach:
                    best, reach = centre, lower[row, centre]
        if best != before and counts[before] > 1:
            labels[row] = best
            counts[before] -= 1
            counts[best] += 1
            moved += 1
            for column in range(points.shape[1]):
                sums[before, column] -= points[row, column]
                sums[best, column] += points[row, column]
        upper[row] = reach if labels[row] == best else lower[row, before]
    return moved


@kernel(fastmath=True)
def _inertia(points: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> float:
    total = 0.0
    for row in range(len(points)):
        total += _squared(points, row, centres, labels[row])
    return total
