"""Finding the closest analogues, one an episode: exactly, or among the pooled leaves of a forest.

Both searches give rows of the library as (query, analogue), closest first, padded with -1. The library's rows
are in a seeded random order, so ties are drawn fairly.
"""

import numpy as np

from climgui.analyses.analogues.tree import grow, leaf_ranges
from climgui.core.progress import Progress
from climgui.stats.jit import kernel

_SPLIT_SAMPLE = 48
_MOST_DEPTH = 48
_BUCKETS = 512


class ExactSearch:
    """By Euclidean distance, through a k-d tree."""

    def __init__(self, features: np.ndarray, positions: np.ndarray, separation: int, count: int) -> None:
        from scipy.spatial import KDTree

        self._tree = KDTree(features, leafsize=32, balanced_tree=False)
        self._positions, self._separation, self._count = positions.astype(np.int32), separation, count

    def find(self, queries: np.ndarray) -> np.ndarray:
        found = np.full((len(queries), self._count), -1, np.int32)
        pending, fetched = np.arange(len(queries)), 2 * self._count
        while len(pending):
            fetched = min(fetched, len(self._positions))
            ranked = self._tree.query(queries[pending], fetched)[1].reshape(len(pending), -1)
            found[pending] = distinct_episodes(ranked, self._positions, self._separation, self._count)
            if fetched == len(self._positions):
                break
            pending, fetched = pending[found[pending, -1] < 0], 3 * fetched
        return found


class ForestSearch:
    """By the analogue metric: the sum, over groups of columns, of the Euclidean distance within the group."""

    def __init__(
        self,
        features: np.ndarray,
        group_of_column: np.ndarray,
        positions: np.ndarray,
        separation: int,
        count: int,
        seeds: range,
        progress: Progress,
    ) -> None:
        self._ends_group = np.diff(group_of_column, append=-1) != 0
        self._separation, self._count = separation, count
        # Together the leaves must hold several times as many windows as there are episodes to find.
        self._leaf = max(16 * count // len(seeds), 2 * count, 32)
        # Stored in the order of one tree, like windows lie near each other in memory for all the trees.
        first = grow(features, _MOST_DEPTH, self._leaf, seeds[0], _SPLIT_SAMPLE)
        self._rows = np.append(first.order.astype(np.int32), np.int32(-1))
        self._features, self._positions = features.take(first.order, axis=0), positions[first.order].astype(np.int32)
        self._trees = [
            first._replace(order=np.arange(len(features), dtype=np.uint32)),
            *progress.map(lambda seed: grow(self._features, _MOST_DEPTH, self._leaf, seed, _SPLIT_SAMPLE), seeds[1:]),
        ]
        self._orders = np.stack([tree.order for tree in self._trees])

    def find(self, queries: np.ndarray) -> np.ndarray:
        # Like queries in turn find their nodes and candidates in the processor's cache.
        turns = np.argsort(leaf_ranges(self._trees[0], queries, 1)[:, 0])
        queries = queries[turns]
        ranges = np.stack([leaf_ranges(tree, queries, self._leaf // 4) for tree in self._trees], axis=1)
        # Only identical windows make a leaf this large, and any of them will do.
        ranges[..., 1] = np.minimum(ranges[..., 1], ranges[..., 0] + 4 * self._leaf)
        stored = (self._features, self._ends_group, self._positions, self._orders)
        found = _search_leaves(*stored, queries, ranges, self._separation, self._count)
        return self._rows[found][np.argsort(turns)]


@kernel(inline="always")
def _keep_distinct(
    ranked: np.ndarray, positions: np.ndarray, separation: int, taken: np.ndarray, found: np.ndarray
) -> None:
    kept, reach = 0, np.int32(separation)
    taken[:] = -reach
    for row in ranked:
        position, clashes = positions[row], False
        for other in range(len(taken)):
            clashes |= bool(abs(np.int32(taken[other] - position)) < reach)
        if not clashes:
            found[kept], taken[kept] = row, position
            kept += 1
            if kept == len(found):
                return


@kernel
def distinct_episodes(ranked: np.ndarray, positions: np.ndarray, separation: int, count: int) -> np.ndarray:
    """From each query's ranked rows, the first `count` that lie `separation` steps or more from each other."""
    found, taken = np.full((len(ranked), count), -1, np.int32), np.empty(count, np.int32)
    for query in range(len(ranked)):
        _keep_distinct(ranked[query], positions, separation, taken, found[query])
    return found


@kernel(fastmath=True, inline="always")
def _rank(
    distances: np.ndarray, rows: np.ndarray, ranked: np.ndarray, sorted_distances: np.ndarray, tally: np.ndarray
) -> None:
    """A stable sort: counting into buckets does nearly all of it, and insertion the rest."""
    low, high = distances[0], distances[0]
    for distance in distances:
        low, high = min(low, distance), max(high, distance)
    scale = np.float32(_BUCKETS - 1) / max(high - low, np.float32(1e-20))
    tally[:] = 0
    for distance in distances:
        tally[(int((distance - low) * scale) & (_BUCKETS - 1)) + 1] += 1
    for bucket in range(_BUCKETS):
        tally[bucket + 1] += tally[bucket]
    for item in range(len(rows)):
        slot = int((distances[item] - low) * scale) & (_BUCKETS - 1)
        place = tally[slot]
        tally[slot] += 1
        ranked[place], sorted_distances[place] = rows[item], distances[item]
    for item in range(1, len(rows)):
        row, distance, place = ranked[item], sorted_distances[item], item
        while place > 0 and sorted_distances[place - 1] > distance:
            ranked[place], sorted_distances[place] = ranked[place - 1], sorted_distances[place - 1]
            place -= 1
        ranked[place], sorted_distances[place] = row, distance


@kernel(fastmath=True)
def _search_leaves(
    features: np.ndarray,
    ends_group: np.ndarray,
    positions: np.ndarray,
    orders: np.ndarray,
    queries: np.ndarray,
    ranges: np.ndarray,
    separation: int,
    count: int,
) -> np.ndarray:
    found, taken = np.full((len(queries), count), -1, np.int32), np.empty(count, np.int32)
    room, columns = 1, features.shape[1]
    for query in range(len(queries)):
        room = max(room, 1 + np.sum(ranges[query, :, 1] - ranges[query, :, 0]))
    rows, ranked = np.empty(room, np.uint32), np.empty(room, np.uint32)
    distances, partial = np.empty(room, np.float32), np.empty(room, np.float32)
    gathered, tally = np.empty((columns, room), np.float32), np.empty(_BUCKETS + 1, np.uint32)
    pooled: np.ndarray = np.zeros(len(features), np.uint8)
    for query in range(len(queries)):
        size = 0
        for tree in range(len(orders)):
            for row in orders[tree, ranges[query, tree, 0] : ranges[query, tree, 1]]:
                rows[size] = row
                size += 1 - pooled[row]
                pooled[row] = 1
        for item in range(size):
            row = rows[item]
            pooled[row] = distances[item] = partial[item] = 0
            for column in range(columns):
                gathered[column, item] = features[row, column]
        for column in range(columns):
            values, own = gathered[column], queries[query, column]
            for item in range(size):
                partial[item] += (values[item] - own) ** 2
            if ends_group[column]:
                for item in range(size):
                    distances[item] += np.sqrt(partial[item])
                    partial[item] = 0
        _rank(distances[:size], rows[:size], ranked, partial, tally)
        _keep_distinct(ranked[:size], positions, separation, taken, found[query])
    return found
