"""Which chosen scenario stands for each of the others, when each one's number is already fixed."""

from itertools import combinations

import numpy as np

from climgui.core.progress import Progress

_MOST_PASSES = 8
_MOST_PAIRS = 5000


def closest_first(distances: np.ndarray, chosen: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(scenario,) labels that fill the (cluster,) `counts`, in the order of the (cluster, scenario) `distances`."""
    labels, room = [-1] * distances.shape[1], (counts - 1).tolist()
    for cluster, scenario in enumerate(chosen):
        labels[scenario] = cluster
    clusters, scenarios = np.unravel_index(np.argsort(distances, axis=None, kind="stable"), distances.shape)
    for cluster, scenario in zip(clusters.tolist(), scenarios.tolist(), strict=True):
        if labels[scenario] < 0 and room[cluster]:
            labels[scenario] = cluster
            room[cluster] -= 1
    return np.array(labels)


def squared_distances(points: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(cluster, scenario) from the chosen rows of (scenario, coordinate) `points` to all."""
    return np.array([np.square(points - points[one]).sum(axis=1) for one in chosen])


def share_out(points: np.ndarray, chosen: np.ndarray, counts: np.ndarray, progress: Progress) -> np.ndarray:
    """(scenario,) labels that fill the `counts`, such that no exchange between two clusters brings members nearer."""
    distances = squared_distances(points, chosen)
    distances = np.round(distances / (distances.max() or 1), 5)  # so that the units do not decide between ties
    labels = closest_first(distances, chosen, counts)
    members = [np.setdiff1d(np.flatnonzero(labels == cluster), chosen) for cluster in range(len(chosen))]
    pairs = list(combinations(np.flatnonzero(counts > 1).tolist(), 2))
    for _ in range(_MOST_PASSES if len(pairs) <= _MOST_PAIRS else 0):
        progress.check()
        before = labels.copy()
        for one, other in pairs:
            both = np.concatenate([members[one], members[other]])
            both = both[np.argsort(distances[one, both] - distances[other, both], kind="stable")]
            members[one], members[other] = both[: counts[one] - 1], both[counts[one] - 1 :]
        for cluster, own in enumerate(members):
            labels[own] = cluster
        if (labels == before).all():
            break
    return labels
