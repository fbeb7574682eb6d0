"""Regimes by k-means, and how their number is chosen."""

from itertools import combinations

import numpy as np

from climgui.core.progress import Progress
from climgui.numerics.kmeans import kmeans, nearest_centre
from climgui.numerics.scores import consensus

_MOST_TRIED = 8
_MOST_IN_A_CONTINUUM = 5
_CHUNKS_A_REGIME = 10  # fewer on average say little
_STABLE = 0.9
_VALLEY = 0.45  # of the lower peak
_CHOICE_SAMPLE, _FIT_SAMPLE = 4000, 10_000
_STARTS = 20


def sample_of(count: int, size: int, seed: int = 0) -> np.ndarray:
    return (
        np.arange(count) if count <= size else np.sort(np.random.default_rng(seed).choice(count, size, replace=False))
    )


def kmeans_runs(
    points: np.ndarray, clusters: int | None, seeds: list[int], progress: Progress
) -> tuple[list[np.ndarray], str]:
    """The labels from each seed, and in words how the number was chosen."""
    join, reason = False, ""
    if clusters is None:
        clusters, join, reason = _choose(points[sample_of(len(points), _CHOICE_SAMPLE)], progress.part(0, 0.6))
    sample = points[sample_of(len(points), _FIT_SAMPLE)]

    def run(seed: int) -> np.ndarray:
        labels, centres = kmeans(sample, clusters, seed, _STARTS)
        groups = _separate_groups(sample, labels, centres) if join else np.arange(clusters)
        return groups[nearest_centre(points, centres)]

    return progress.part(0.6, 1).map(run, seeds), reason


def _choose(points: np.ndarray, progress: Progress) -> tuple[int, bool, str]:
    """k, whether clusters with no valley between them are joined, and why. No seed of the user's enters."""
    distinct = len(np.unique(points.round(9), axis=0))
    most = min(_MOST_TRIED, distinct, max(len(points) // _CHUNKS_A_REGIME, 2))
    if most < 2:
        return 1, False, "All chunks are alike, so there is one regime."
    tried = range(2, most + 1)
    groups = progress.part(0, 0.5).map(lambda k: len(set(_separate_groups(points, *kmeans(points, k, 0)))), tried)
    if max(groups) > 1:
        k = tried[int(np.argmax(groups))]
        reason = f"The chunks fall into {max(groups)} separate groups, so there are {max(groups)} regimes."
        return k, k > max(groups), reason + f" They join {k} k-means clusters." * (k > max(groups))
    stability = {}
    for k in range(min(most, _MOST_IN_A_CONTINUUM), min(most, 3) - 1, -1):
        runs = progress.part(0.5, 1).map(lambda seed, k=k: kmeans(points, k, seed, _STARTS)[0], range(1, 7))  # type: ignore[misc]
        stability[k] = consensus(runs)
        if stability[k] >= _STABLE:
            break
    k = max(stability, key=stability.__getitem__)
    return (
        k,
        False,
        f"The chunks shade into each other, so {k} regimes were taken: the finest stable split, up to {_MOST_IN_A_CONTINUUM}.",
    )


def _separate_groups(points: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The group of each cluster. Two clusters share one unless the chunks thin out between their centres."""
    group = np.arange(len(centres))
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(apart, np.inf)
    sizes = np.bincount(labels, minlength=len(centres))
    for one, other in combinations(range(len(centres)), 2):
        line = centres[other] - centres[one]
        along = (points[(labels == one) | (labels == other)] - centres[one]) @ line / max(line @ line, 1e-300)
        counts = np.count_nonzero(np.abs(along[:, None] - np.linspace(0, 1, 9)) < 0.16, axis=0)
        peak, valley = min(counts[:2].max(), counts[-2:].max()), counts[2:-2].min()
        smaller = one if sizes[one] < sizes[other] else other
        # A valley that could be chance, or a handful of outliers, ties a cluster to its nearest only.
        doubtful = peak - valley < 2.5 * np.sqrt(peak + valley + 1) or sizes[smaller] < 0.015 * len(points)
        if valley > _VALLEY * peak or (doubtful and apart[smaller].argmin() in (one, other)):
            group[group == group[other]] = group[one]
    return np.unique(group, return_inverse=True)[1]
