"""Clustering: k-means, k-medoids, and the agreement between clusterings.

k-means takes greedy k-means++ starts, then Lloyd's rounds with Hamerly's and Elkan's bounds. Each start is serial and
uses no BLAS, so the result is the same on any number of threads. k-medoids is written out because some medoids must
stay pinned, and because the work must release the GIL.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from climgui.core.progress import Progress
from climgui.stats.jit import kernel

_MAX_ROUNDS = 300
_POLISHED_VALUES = 50_000  # among few rows, moving one moves the centres enough to matter
_BLOCK_WORK = 200_000_000  # multiplications between two checks for cancel
_FEW_CODES = 100  # so many labels are counted without sorting
_BLOCK_DISTANCES = 20_000_000  # the same for k-medoids


def kmeans(
    points: np.ndarray, clusters: int, seed: int, starts: int = 10, progress: Progress | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The (row,) labels and (cluster, column) centres of (row, column) `points`, from the best of several starts.

    With `progress` the starts share the cores and can be cancelled. A cluster stays empty only if there are
    fewer distinct rows than clusters.
    """
    points = np.ascontiguousarray(points, np.float32 if points.dtype == np.float32 else np.float64)
    progress = progress or Progress(workers=1)

    def start(number: int) -> tuple[float, np.ndarray, np.ndarray]:
        distances = kmeans_plusplus(points, clusters, np.random.default_rng([seed, number]), progress.check)
        return lloyd(points, distances, progress.check)

    best = None
    for outcome in progress.stream(start, range(starts)):
        # The margin keeps rounding from choosing between starts that found the same clusters.
        if best is None or outcome[0] < best[0] * (1 - 1e-9):
            best = outcome
    assert best is not None
    return best[1], best[2]


def nearest_centre(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(row,) the nearest of the (cluster, column) `centres` to each of the (row, column) `points`."""
    points = np.ascontiguousarray(points, centres.dtype)
    return _distances(points, centres, lambda: None).argmin(axis=0)


def kmeans_plusplus(
    points: np.ndarray, clusters: int, random: np.random.Generator, check: Callable[[], None]
) -> np.ndarray:
    """(point, centre) distances to first centres that lie far apart. `check` is called often, to allow cancelling."""
    chosen = [_distances(points, points[random.integers(len(points), size=1)], check)[0]]
    closest = chosen[0]
    for _ in range(clusters - 1):
        total = closest.cumsum()
        drawn = total.searchsorted(random.random(2 + int(np.log(clusters))) * total[-1])
        tried = _distances(points, points[drawn], check)
        chosen.append(tried[np.minimum(tried, closest).sum(axis=1).argmin()])
        closest = np.minimum(closest, chosen[-1])
    return np.sqrt(np.column_stack(chosen))


def lloyd(points: np.ndarray, lower: np.ndarray, check: Callable[[], None]) -> tuple[float, np.ndarray, np.ndarray]:
    """The summed squared distances, labels and centres at which Lloyd's rounds come to rest.

    `lower` holds the (point, centre) distances from `kmeans_plusplus`, and is overwritten.
    """
    clusters = lower.shape[1]
    labels, upper = lower.argmin(axis=1), lower.min(axis=1)
    centres = points[lower.argmin(axis=0)]
    sums, counts = np.zeros(centres.shape), np.bincount(labels, minlength=clusters)
    travelled, rival, blocks = np.zeros(clusters + 1), np.zeros(len(points)), _row_blocks(points, clusters)
    bounded = [(points[rows], labels[rows], upper[rows], lower[rows], rival[rows]) for rows in blocks]
    for rows in blocks:
        _add_rows(points[rows], labels[rows], sums)
    for _ in range(_MAX_ROUNDS):
        _move_centres(centres, sums, counts, travelled)
        moved = 0
        for block in bounded:
            check()
            moved += _reassign(*block, centres, travelled, sums, counts)
        if not moved:
            break
    if points.size <= _POLISHED_VALUES:
        _polish(points, labels, centres, travelled, sums, counts)
    return sum(_inertia(points[rows], centres, labels[rows]) for rows in blocks), labels, centres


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
def _move_centres(centres: np.ndarray, sums: np.ndarray, counts: np.ndarray, travelled: np.ndarray) -> None:
    """`travelled` adds up each centre's moves and, in its last place, each round's longest move."""
    longest = 0.0
    for centre in range(len(centres)):
        total = 0.0
        if counts[centre]:
            for column in range(centres.shape[1]):
                before = centres[centre, column]
                centres[centre, column] = sums[centre, column] / counts[centre]
                total += (centres[centre, column] - before) ** 2
        travelled[centre] += np.sqrt(total)
        longest = max(longest, np.sqrt(total))
    travelled[-1] += longest


@kernel(fastmath=True)
def _reassign(
    points: np.ndarray,
    labels: np.ndarray,
    upper: np.ndarray,
    lower: np.ndarray,
    rival: np.ndarray,
    centres: np.ndarray,
    travelled: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Move rows to their nearest centre, measuring only the distances that the bounds leave in doubt.

    `upper` bounds the distance to a row's own centre, `lower` that to each centre, and `rival` that to any other.
    They are stored net of `travelled`, so that a row beyond doubt costs one comparison.
    """
    moved, narrow = 0, points.shape[1] <= 32  # then a tight bound is worth more than the distance costs
    for row in range(len(points)):
        before = best = labels[row]
        if upper[row] + travelled[before] <= rival[row] - travelled[-1] or counts[before] == 1:
            continue
        if not narrow:
            second = 1e300
            for centre in range(len(centres)):
                second = min(second, 1e300 if centre == before else lower[row, centre] - travelled[centre])
            if upper[row] + travelled[before] <= second:
                continue
        reach, second = np.sqrt(_squared(points, row, centres, before)), 1e300
        lower[row, before] = reach + travelled[before]
        for centre in range(len(centres)):
            if centre != before:
                bound = lower[row, centre] - travelled[centre]
                if bound < reach or narrow:
                    bound = np.sqrt(_squared(points, row, centres, centre))
                    lower[row, centre] = bound + travelled[centre]
                second = min(second, max(bound, reach))
                if bound < reach:
                    best, reach = centre, bound
        upper[row], rival[row] = reach - travelled[best], second + travelled[-1]
        if best != before:
            moved += 1
            _transfer(points, row, best, labels, sums, counts)
    return moved


@kernel(fastmath=True)
def _polish(
    points: np.ndarray,
    labels: np.ndarray,
    centres: np.ndarray,
    travelled: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Hartigan's rule: move single rows wherever that lowers the sum of squares, once the centres have followed."""
    for _ in range(_MAX_ROUNDS):
        settled = True
        for row in range(len(points)):
            before = best = labels[row]
            if counts[before] == 1:
                continue
            least = _squared(points, row, centres, before) * counts[before] / (counts[before] - 1) * (1 - 1e-6)
            for centre in range(len(centres)):
                cost = _squared(points, row, centres, centre) * counts[centre] / (counts[centre] + 1)
                if centre != before and cost < least:
                    best, least = centre, cost
            if best != before:
                settled = False
                _transfer(points, row, best, labels, sums, counts)
                _move_centres(centres, sums, counts, travelled)
        if settled:
            return


@kernel
def _transfer(points: np.ndarray, row: int, to: int, labels: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> None:
    before, labels[row] = labels[row], to
    counts[before] -= 1
    counts[to] += 1
    for column in range(points.shape[1]):
        sums[before, column] -= points[row, column]
        sums[to, column] += points[row, column]


@kernel(fastmath=True)
def _inertia(points: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> float:
    total = 0.0
    for row in range(len(points)):
        total += _squared(points, row, centres, labels[row])
    return total


def k_medoids(
    distances: np.ndarray, clusters: int, pinned: np.ndarray, random: np.random.Generator, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The (cluster,) medoids and (point,) labels, by eager swaps (FasterPAM, Schubert and Rousseeuw 2021).

    `distances` is (point, point) and symmetric. The `pinned` points are the first medoids, and stay so.
    """
    count = len(distances)
    medoids = random_medoids(np.arange(count), clusters, pinned, random)
    labels, nearest, second = np.zeros(count, np.int64), np.zeros(count), np.full(count, np.inf)
    _nearest_two(distances, medoids, 0, 0, labels, nearest, second)
    step, start = _BLOCK_DISTANCES // count + 1, 0
    untried = count if clusters > len(pinned) else 0  # since the last swap
    while untried:
        progress.check()
        stop = min(start + min(step, untried), count)
        last = _swap(distances, medoids, len(pinned), start, stop, labels, nearest, second)
        untried = untried - (stop - start) if last < 0 else count - (stop - last)
        start = stop % count
    labels[medoids] = np.arange(clusters)  # two pins may be twins
    return medoids, labels


def random_medoids(
    candidates: np.ndarray, clusters: int, pinned: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """(cluster,) the `pinned` points, and then others drawn from `candidates`."""
    free = random.permutation(np.setdiff1d(candidates, pinned))
    return np.concatenate([pinned, free[: clusters - len(pinned)]])


@kernel
def _nearest_two(
    distances: np.ndarray,
    medoids: np.ndarray,
    old: int,
    new: int,
    labels: np.ndarray,
    nearest: np.ndarray,
    second: np.ndarray,
) -> None:
    """Find the two nearest medoids again, for the points that the swap of `old` for `new` can touch."""
    for point in range(len(labels)):
        if distances[old, point] <= second[point] or distances[new, point] < second[point]:
            nearest[point] = second[point] = np.inf
            for cluster in range(len(medoids)):
                distance = distances[medoids[cluster], point]
                if distance < nearest[point]:
                    labels[point], nearest[point], second[point] = cluster, distance, nearest[point]
                elif distance < second[point]:
                    second[point] = distance


@kernel
def _swap(
    distances: np.ndarray,
    medoids: np.ndarray,
    pinned: int,
    start: int,
    stop: int,
    labels: np.ndarray,
    nearest: np.ndarray,
    second: np.ndarray,
) -> int:
    """Try each candidate in place of every free medoid at once, and make each swap that pays.

    Gives the last candidate that was swapped in, or -1.
    """
    last, loss, losses = -1, np.empty(len(medoids)), np.empty(len(labels))
    for candidate in range(start, stop):
        for cluster in range(len(medoids)):
            loss[cluster] = 0
        gain = _gain(distances[candidate], nearest, second, losses)
        for point in range(len(labels)):
            loss[np.uint64(labels[point])] += losses[point]  # an unsigned index needs no check for wrapping
        best = pinned
        for cluster in range(pinned, len(medoids)):
            if loss[cluster] < loss[best]:
                best = cluster
        if loss[best] < gain * (1 - 1e-10):
            old, medoids[best] = medoids[best], candidate
            _nearest_two(distances, medoids, old, candidate, labels, nearest, second)
            last = candidate
    return last


@kernel(fastmath={"reassoc", "nsz", "nnan"})
def _gain(distances: np.ndarray, nearest: np.ndarray, second: np.ndarray, losses: np.ndarray) -> float:
    """What a further medoid at these (point,) `distances` saves. Fills what each point loses if its own then goes."""
    for point in range(len(distances)):
        losses[point] = max(min(distances[point], second[point]) - nearest[point], 0.0)
    gain = 0.0
    for point in range(len(distances)):
        gain += max(nearest[point] - distances[point], 0.0)
    return gain


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """The adjusted Rand index of two (row,) labellings: 1 if they agree, and about 0 by chance.

    Written out because scikit-learn's checks cost more than the index, and it is called in loops.
    """

    def as_codes(labels: np.ndarray) -> np.ndarray:
        are_codes = labels.dtype.kind == "i" and len(labels) and labels.min() >= 0 and labels.max() < _FEW_CODES
        return labels.astype(np.int64) if are_codes else np.unique(labels, return_inverse=True)[1]

    def pairs_together(codes: np.ndarray) -> float:
        are_few = codes.max(initial=0) < _FEW_CODES**2
        sizes = (np.bincount(codes) if are_few else np.unique(codes, return_counts=True)[1]).astype(float)
        return float(sizes @ (sizes - 1)) / 2

    first, second = as_codes(np.asarray(first)), as_codes(np.asarray(second))
    in_first, in_second = pairs_together(first), pairs_together(second)
    expected = in_first * in_second / max(len(first) * (len(first) - 1) / 2, 1)
    room = (in_first + in_second) / 2 - expected
    return (pairs_together(first * (second.max(initial=0) + 1) + second) - expected) / room if room else 1.0


def consensus(runs: Sequence[np.ndarray]) -> float:
    """The mean adjusted Rand index between runs; NaN for a single run."""
    indices = [adjusted_rand(*pair) for pair in combinations(runs, 2)]
    return float(np.mean(indices)) if indices else np.nan
