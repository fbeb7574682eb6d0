"""A binary tree grown by recursive 2-means."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from climgui.stats.jit import kernel

_TOLERANCE = 1e-4  # on the movement of the centres, as a share of the mean variance


class Tree(NamedTuple):
    """Node 0 is the root. A node's rows are `order[start:stop]`."""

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


def grow(features: np.ndarray, depth: int, min_size: int, seed: int, sample: int | None = None) -> Tree:
    """Nodes under `min_size` rows are not split. With `sample`, each split is fitted on that many random rows."""
    sample = min(sample or len(features), len(features))
    most_nodes = min(2 ** (depth + 1), 2 * len(features), 16 * len(features) // min_size + 64) + 1
    return Tree(*_grow(features, depth, min_size, sample, most_nodes, np.random.default_rng(seed)))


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
def leaf_ranges(tree: Tree, queries: np.ndarray, least: int) -> np.ndarray:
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
