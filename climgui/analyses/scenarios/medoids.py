"""k-medoids by eager swaps (FasterPAM, Schubert and Rousseeuw 2021).

Written out because some medoids must stay pinned, and because the work must release the GIL.
"""

import numpy as np

from climgui.analyses.scenarios.clustering import Clustering, random_start
from climgui.core.progress import Progress
from climgui.stats.jit import kernel

_BLOCK_DISTANCES = 20_000_000


def k_medoids(
    distances: np.ndarray, clusters: int, pinned: np.ndarray, random: np.random.Generator, progress: Progress
) -> Clustering:
    count = len(distances)
    medoids = random_start(np.arange(count), clusters, pinned, random)
    labels, nearest, second = np.zeros(count, np.int64), np.zeros(count), np.full(count, np.inf)
    _reassign(distances, medoids, 0, 0, labels, nearest, second)
    step, swaps = _BLOCK_DISTANCES // count + 1, int(clusters > len(pinned))
    while swaps:
        swaps = 0
        for start in range(0, count, step):
            progress.check()
            swaps += _swap(distances, medoids, len(pinned), start, min(start + step, count), labels, nearest, second)
    labels[medoids] = np.arange(clusters)  # two pins may be twins
    return Clustering(medoids, labels)


@kernel
def _reassign(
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
    """Try each candidate in place of every free medoid at once, and make each swap that pays."""
    swaps = 0
    loss = np.empty(len(medoids))
    for candidate in range(start, stop):
        for cluster in range(len(medoids)):
            loss[cluster] = 0
        gain = 0.0
        for point in range(len(labels)):
            distance = distances[candidate, point]
            gain += max(nearest[point] - distance, 0.0)
            loss[labels[point]] += max(min(distance, second[point]) - nearest[point], 0.0)
        best = pinned
        for cluster in range(pinned, len(medoids)):
            if loss[cluster] < loss[best]:
                best = cluster
        if loss[best] < gain * (1 - 1e-10):
            old, medoids[best] = medoids[best], candidate
            _reassign(distances, medoids, old, candidate, labels, nearest, second)
            swaps += 1
    return swaps
