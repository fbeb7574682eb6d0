"""Finding the closest analogues, one an episode: exactly, or among the pooled leaves of a forest of 2-means trees.

Both searches give rows of the library as (query, analogue), closest first, padded with -1. The library's rows
are in a seeded random order, so ties are drawn fairly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from climgui.core.progress import Progress
from climgui.stats.jit import kernel

_SPLIT_SAMPLE = 48
_MOST_DEPTH = 48
_BUCKETS = 512
_TOLERANCE = 1e-4  # on the movement of the centres, as a share of the mean variance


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
        first = grow_tree(features, _MOST_DEPTH, self._leaf, seeds[0], _SPLIT_SAMPLE)
        self._rows = np.append(first.order.astype(np.int32), np.int32(-1))
        self._features, self._positions = features.take(first.order, axis=0), positions[first.order].astype(np.int32)
        self._trees = [
            first._replace(order=np.arange(len(features), dtype=np.uint32)),
            *progress.map(
                lambda seed: grow_tree(self._features, _MOST_DEPTH, self._leaf, seed, _SPLIT_SAMPLE), seeds[1:]
            ),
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


class TwoMeansTree(NamedTuple):
    """A binary tree grown by recursive 2-means. Node 0 is the root. A node's rows are `order[start:stop]`."""

    order: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    child: np.ndarray  # the first of two neighbouring nodes; 0 for a leaf
    plane: np.ndarray  # (node, column + 1): a point nearer the second child's centre gives a positive product

    def rows(self, node: int) -> np.ndarray:
        return self.order[self.start[node] : self.stop[node]]

    def paths(self, queries: np.ndarray, depth: int) -> np.ndarray:
        """The node of each query at depths 0 to `depth`. A query stays in a leaf that it reaches early."""
        return _paths(self.child, self.plane, queries, depth)


def grow_tree(features: np.ndarray, depth: int, min_size: int, seed: int, sample: int | None = None) -> TwoMeansTree:
    """The tree of (row, column) `features`. Nodes under `min_size` rows are not split.

    With `sample`, each split is fitted on that many random rows.
    """
    sample = min(sample or len(features), len(features))
    most_nodes = min(2 ** (depth + 1), 2 * len(features), 16 * len(features) // min_size + 64) + 1
    return TwoMeansTree(*_grow(features, depth, min_size, sample, most_nodes, np.random.default_rng(seed)))


@kernel(fastmath=True, inline="always")
def _side(plane: np.ndarray, node: int, points: np.ndarray, row: int) -> int:
    normal, point, columns = plane[np.uint32(node)], points[np.uint32(row)], points.shape[1]
    total = normal[columns]
    # A loop of fixed length becomes vector code, which a short one of unknown length does not.
    for block in range(columns // 8):
        for lane in range(8):
            total += normal[np.uint64(8 * block + lane)] * point[np.uint64(8 * block + lane)]
    for column in range(columns & ~7, columns):
        total += normal[np.uint64(column)] * point[np.uint64(column)]
    return int(total > 0)


@kernel(fastmath=True)
def _two_means(
    points: np.ndarray, scratch: np.ndarray, plane: np.ndarray, rounds: int, random: np.random.Generator
) -> bool:
    """Fit `plane` to `points` (column, row), a layout that vectorises over rows. False if all are identical."""
    columns, rows = points.shape
    centres, totals = np.empty((2, columns), np.float32), np.empty(columns, np.float32)
    first, spread = int(random.random() * rows), 0.0
    scratch[:] = 0
    for column in range(columns):
        values, total = points[column], np.float32(0)
        centres[0, column] = centre = values[first]
        for row in range(rows):
            scratch[row] += (values[row] - centre) ** 2
            total += values[row]
        totals[column] = total
    for row in range(rows):
        spread += scratch[row]
    if spread == 0:
        return False
    # The second centre is drawn in proportion to squared distance, as in k-means++.
    second, remaining = -1, random.random() * spread
    while remaining >= 0 and second < rows - 1:
        second += 1
        remaining -= scratch[second]
    centres[1] = points[:, second]
    settled = False
    for turn in range(rounds + 1):
        plane[columns] = 0
        for column in range(columns):
            plane[column] = centres[1, column] - centres[0, column]
            plane[columns] -= plane[column] * (centres[1, column] + centres[0, column]) / 2
        if settled or turn == rounds:
            break
        scratch[:] = plane[columns]
        for column in range(columns):
            values, weight = points[column], plane[column]
            for row in range(rows):
                scratch[row] += weight * values[row]
        count = 0
        for row in range(rows):
            count += scratch[row] > 0
        if count == 0 or count == rows:
            break
        moved = 0.0
        for column in range(columns):
            values, total = points[column], np.float32(0)
            for row in range(rows):
                total += values[row] * np.float32(scratch[row] > 0)
            near, far = (totals[column] - total) / (rows - count), total / count
            moved += (near - centres[0, column]) ** 2 + (far - centres[1, column]) ** 2
            centres[0, column], centres[1, column] = near, far
        # The mean squared distance from a random point is about twice the total variance.
        settled = moved <= _TOLERANCE * spread / (2 * rows * columns)
    return True


@kernel(fastmath=True)
def _grow(
    features: np.ndarray, depth: int, min_size: int, sample: int, most_nodes: int, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    rows, columns = features.shape
    order, spare = np.arange(rows).astype(np.uint32), np.empty(rows, np.uint32)
    start, stop = np.zeros(most_nodes, np.int32), np.zeros(most_nodes, np.int32)
    child, level = np.zeros(most_nodes, np.int32), np.zeros(most_nodes, np.int32)
    plane = np.zeros((most_nodes, columns + 1), np.float32)
    buffer, scratch = np.empty(sample * columns, np.float32), np.empty(sample, np.float32)
    stop[0], nodes, waiting = rows, 1, [0]
    while waiting and nodes + 2 <= most_nodes:
        node = waiting.pop()  # depth first, so that a node's rows are still in the processor's cache
        mine = order[start[node] : stop[node]]
        if level[node] >= depth or len(mine) < min_size:
            continue
        taken = min(sample, len(mine))
        points = buffer[: taken * columns].reshape(columns, taken)
        for place in range(taken):
            row = mine[place if taken == len(mine) else int(random.random() * len(mine))]
            for column in range(columns):
                points[column, place] = features[row, column]
        if not _two_means(points, scratch[:taken], plane[node], 300 if sample == rows else 3, random):
            continue
        left = right = 0
        for place in range(len(mine)):  # without branches, as the side cannot be predicted
            row = mine[place]
            side = _side(plane, node, features, row)
            mine[left] = spare[right] = row
            left, right = left + 1 - side, right + side
        for place in range(right):
            mine[left + place] = spare[place]
        if left and right:
            child[node], level[nodes], level[nodes + 1] = nodes, level[node] + 1, level[node] + 1
            start[nodes], stop[nodes + 1] = start[node], stop[node]
            stop[nodes] = start[nodes + 1] = start[node] + left
            waiting += [nodes + 1, nodes]
            nodes += 2
    return order, start[:nodes].copy(), stop[:nodes].copy(), child[:nodes].copy(), plane[:nodes].copy()


@kernel(fastmath=True)
def _paths(child: np.ndarray, plane: np.ndarray, queries: np.ndarray, depth: int) -> np.ndarray:
    paths = np.zeros((len(queries), depth + 1), np.int32)
    for query in range(len(queries)):
        node = 0
        for level in range(1, depth + 1):
            if child[node]:
                node = child[node] + _side(plane, node, queries, query)
            paths[query, level] = node
    return paths


@kernel(fastmath=True)
def leaf_ranges(tree: TwoMeansTree, queries: np.ndarray, least: int) -> np.ndarray:
    """For each query, the start and stop in `order` of its deepest node with at least `least` rows."""
    start, stop, child, plane = tree.start, tree.stop, tree.child, tree.plane
    ranges = np.empty((len(queries), 2), np.int32)
    for query in range(len(queries)):
        node = 0
        while child[node]:
            below = child[node] + _side(plane, node, queries, query)
            if stop[below] - start[below] < least:
                break
            node = below
        ranges[query, 0], ranges[query, 1] = start[node], stop[node]
    return ranges
