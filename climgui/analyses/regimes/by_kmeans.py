"""Regimes by k-means, and how their number is chosen."""

from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from climgui.core.progress import Progress
from climgui.numerics.kmeans import kmeans, nearest_centre
from climgui.numerics.scores import consensus

_MOST_TRIED = 8
_MOST_IN_A_CONTINUUM = 5
_CHUNKS_A_REGIME = 10  # fewer on average say little
_STABLE, _VERY_STABLE = 0.9, 0.95
_DOMINANT = 0.9  # one group with more of the chunks than this leaves the record unexplained
_RAREST = 0.015
_VALLEY = 0.45  # of the lower peak
_CHOICE_SAMPLE, _FIT_SAMPLE = 4000, 10_000
_STARTS, _TRIAL_STARTS = 20, 6


def sample_of(count: int, size: int, seed: int = 0) -> np.ndarray:
    return (
        np.arange(count) if count <= size else np.sort(np.random.default_rng(seed).choice(count, size, replace=False))
    )


class Split(NamedTuple):
    clusters: int  # for k-means
    groups: int  # fewer, where clusters with no valley between them are joined


def kmeans_runs(points: np.ndarray, split: Split, seeds: list[int], progress: Progress) -> list[np.ndarray]:
    """The labels from each seed."""
    sample = points[sample_of(len(points), _FIT_SAMPLE)]

    def run(seed: int) -> np.ndarray:
        labels, centres = kmeans(sample, split.clusters, seed, _STARTS)
        joins = split.groups < split.clusters
        groups = _separate_groups(sample, labels, centres) if joins else np.arange(split.clusters)
        return groups[nearest_centre(points, centres)]

    return progress.map(run, seeds)


def natural_split(points: np.ndarray, progress: Progress) -> Split:
    """The fewest clusters that show the most separate groups. No seed of the user's enters."""
    points = points[sample_of(len(points), _CHOICE_SAMPLE)]

    def grouped(k: int, seed: int = 0) -> np.ndarray:
        labels, centres = kmeans(points, k, seed, _TRIAL_STARTS)
        return _separate_groups(points, labels, centres)[labels]

    tried = range(2, _most_clusters(points) + 1)
    found = dict(zip(tried, progress.part(0, 0.8).map(grouped, tried), strict=True))
    parted = [k for k in tried if np.bincount(found[k]).max() <= _DOMINANT * len(points)]
    for k in sorted(parted, key=lambda k: -found[k].max()):
        # A valley that other seeds do not find is an accident of where the centres fell.
        if consensus([found[k], *progress.part(0.8, 1).map(partial(grouped, k), range(1, 4))]) >= _STABLE:
            return Split(k, int(found[k].max()) + 1)
    return Split(1, 1)


def stable_split(points: np.ndarray, progress: Progress) -> Split:
    """For chunks that shade into each other: the most clusters on which seeds agree."""
    points = points[sample_of(len(points), _CHOICE_SAMPLE)]
    most, stability = _most_clusters(points), {}
    for k in range(min(most, _MOST_IN_A_CONTINUUM), min(most, 3) - 1, -1):
        runs = [labels for labels, _ in progress.map(partial(kmeans, points, k, starts=_STARTS), range(1, 7))]
        only_outliers = np.bincount(runs[0], minlength=k).min() < _RAREST * len(points)
        stability[k] = consensus(runs) - only_outliers
        if stability[k] >= _VERY_STABLE:
            break
    k = max(stability, key=stability.__getitem__)
    return Split(k, k)


def _most_clusters(points: np.ndarray) -> int:
    return min(_MOST_TRIED, len(np.unique(points.round(9), axis=0)), max(len(points) // _CHUNKS_A_REGIME, 2))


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
        doubtful = peak - valley < 3 * np.sqrt(peak + valley + 1) or sizes[smaller] < _RAREST * len(points)
        if valley > _VALLEY * peak or (doubtful and apart[smaller].argmin() in (one, other)):
            group[group == group[other]] = group[one]
    return np.unique(group, return_inverse=True)[1]
