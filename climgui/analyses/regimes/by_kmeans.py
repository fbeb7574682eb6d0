"""Regimes by k-means, and how their number is chosen."""

from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from climgui.core.progress import Progress
from climgui.stats.clustering import consensus, kmeans, nearest_centre

_MOST_TRIED = 8
_MOST_IN_A_CONTINUUM = 5
_CHUNKS_A_REGIME = 10  # fewer on average say little
_STABLE, _VERY_STABLE = 0.9, 0.95
_DOMINANT = 0.9  # one group with more of the chunks than this leaves the record unexplained
_RAREST = 0.015
_STATIONS = np.linspace(0, 1, 9)  # where chunks are counted, from one centre to another
_VALLEY = 0.45  # of the lower peak
_CHOICE_SAMPLE, _FIT_SAMPLE = 4000, 10_000
_TRIAL_STARTS = 6
_OWN_SEEDS = range(2**32, 2**32 + 6)  # no user's seed, so the stability that is reported is not the one chosen for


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
        labels, centres = kmeans(sample, split.clusters, seed, _starts(sample))
        joins = split.groups < split.clusters
        groups = _separate_groups(sample, labels, centres) if joins else np.arange(split.clusters)
        return groups[nearest_centre(points, centres)]

    return progress.map(run, seeds)


def natural_split(points: np.ndarray, explained: float, progress: Progress) -> Split:
    """The fewest clusters that show the most separate groups, if these hold `explained` of the variance."""
    points = points[sample_of(len(points), _CHOICE_SAMPLE)]

    def grouped(k: int, seed: int = _OWN_SEEDS[0]) -> np.ndarray:
        labels, centres = kmeans(points, k, seed, _TRIAL_STARTS)
        return _separate_groups(points, labels, centres)[labels]

    tried = range(2, _most_clusters(points) + 1)
    found = dict(zip(tried, progress.part(0, 0.8).map(grouped, tried), strict=True))
    parted = [k for k in tried if _explains_the_record(points, found[k], explained)]
    for k in sorted(parted, key=lambda k: -found[k].max()):
        # A valley that other seeds do not find is an accident of where the centres fell.
        if consensus([found[k], *progress.part(0.8, 1).map(partial(grouped, k), _OWN_SEEDS[1:4])]) >= _STABLE:
            return Split(k, int(found[k].max()) + 1)
    return Split(1, 1)


def stable_split(points: np.ndarray, progress: Progress) -> Split:
    """For chunks that shade into each other: the most clusters on which seeds agree."""
    points = points[sample_of(len(points), _CHOICE_SAMPLE)]
    most, stability = _most_clusters(points), {}
    for k in range(min(most, _MOST_IN_A_CONTINUUM), min(most, 3) - 1, -1):
        runs = [labels for labels, _ in progress.map(partial(kmeans, points, k, starts=_starts(points)), _OWN_SEEDS)]
        only_outliers = np.bincount(runs[0], minlength=k).min() < _RAREST * len(points)
        stability[k] = consensus(runs) - only_outliers
        if stability[k] >= _VERY_STABLE:
            break
    k = max(stability, key=stability.__getitem__)
    return Split(k, k)


def _starts(points: np.ndarray) -> int:
    """Few chunks have many rival solutions, and their starts cost little."""
    return int(np.clip(15_000 // len(points), 15, 50))


def _most_clusters(points: np.ndarray) -> int:
    return min(_MOST_TRIED, len(np.unique(points.round(9), axis=0)), max(len(points) // _CHUNKS_A_REGIME, 2))


def _explains_the_record(points: np.ndarray, groups: np.ndarray, explained: float) -> bool:
    within = sum(points[groups == group].var(axis=0).sum() * np.sum(groups == group) for group in set(groups))
    distinct = within <= (1 - explained) * points.var(axis=0).sum() * len(points)
    return bool(distinct and np.bincount(groups).max() <= _DOMINANT * len(points))


def _separate_groups(points: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The group of each cluster. Two clusters share one unless the chunks thin out between their centres."""
    group = np.arange(len(centres))
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(apart, np.inf)
    members = [points[labels == cluster] for cluster in group]
    for one, other in combinations(range(len(centres)), 2):
        along = np.append(
            _towards(members[one], *centres[[one, other]]), 1 - _towards(members[other], *centres[[other, one]])
        )
        counts = np.count_nonzero(np.abs(along[:, None] - _STATIONS) < 0.16, axis=0)
        peak, valley = min(counts[:2].max(), counts[-2:].max()), counts[2:-2].min()
        smaller = one if len(members[one]) < len(members[other]) else other
        # A valley that could be chance ties a cluster to its nearest only.
        doubtful = peak - valley < 3 * np.sqrt(peak + valley + 1)
        if valley > _VALLEY * peak or (doubtful and apart[smaller].argmin() in (one, other)):
            group[group == group[other]] = group[one]
    for cluster in range(len(centres)):
        inside = group == group[cluster]
        if np.count_nonzero(inside[labels]) < max(_RAREST * len(points), _CHUNKS_A_REGIME) and not inside.all():
            group[inside] = group[np.where(inside, np.inf, apart[inside].min(axis=0)).argmin()]
    return np.unique(group, return_inverse=True)[1]


def _towards(members: np.ndarray, centre: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """How far each member lies from its centre (0) to `goal` (1).

    Each is left out of its own centre. In many dimensions its pull on it would otherwise fake a valley.
    """
    without = centre + (centre - members) / max(len(members) - 1, 1)
    line = goal - without
    return np.einsum("ij,ij->i", members - without, line) / np.maximum(np.einsum("ij,ij->i", line, line), 1e-300)
