"""Clusters of chunks, as in the paper.

Each chunk becomes a point in a feature space without units. The points are clustered by k-means, or as dense patches
of their t-SNE embedding by DBSCAN or HDBSCAN.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes.design import FEWEST_IN_ALL
from climgui.analyses.regimes.params import RegimeParams
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.clustering import adjusted_rand, consensus, kmeans, nearest_centre
from climgui.stats.decomposition import principal_plane

# The share of the variance that separate groups must hold.
_EXPLAINED = 0.4
_UNSTABLE, _STABLE, _VERY_STABLE = 0.8, 0.9, 0.95  # adjusted Rand indices between seeds
_MOST_TRIED = 8
_MOST_IN_A_CONTINUUM = 5
_CHUNKS_A_REGIME = 10  # fewer on average say little
_DOMINANT = 0.9  # one group with more of the chunks than this leaves the record unexplained
_RAREST = 0.015
_STATIONS = np.linspace(0, 1, 9)  # where chunks are counted, from one centre to another
_VALLEY = 0.45  # of the lower peak
_CHOICE_SAMPLE, _FIT_SAMPLE = 4000, 10_000
_TRIAL_STARTS = 6
_OWN_SEEDS = range(2**32, 2**32 + 6)  # no user's seed, so the stability that is reported is not the one chosen for

_EMBEDDED = 2000  # further chunks follow their nearest embedded one
_TSNE_ROUNDS = 500
_MOST_NOISE = 0.1
_RADII = 60


class KMeansSplit(NamedTuple):
    clusters: int  # for k-means
    groups: int  # fewer, where clusters with no valley between them are joined


class ChunkClusters(NamedTuple):
    label: np.ndarray  # (chunk,) or -1
    embedding: np.ndarray  # (chunk, 2)
    stability: float  # the adjusted Rand index between halves for the default method, and otherwise between seeds
    eps: float  # DBSCAN's, or NaN
    method: str  # that of the options, or "assigned"
    features: str


def cluster(
    points: np.ndarray, level: np.ndarray, params: RegimeParams, progress: Progress
) -> tuple[ChunkClusters, float]:
    """Clusters of (chunk, feature) `points`, numbered from the lowest mean `level`.

    Also, for k-means, the adjusted Rand index between the clusters of the first half of the chunks and the second.
    """
    seeds, eps, agreement = [params.seed + run for run in range(params.runs)], np.nan, np.nan
    method = "kmeans" if params.method == "model" else params.method
    if method == "kmeans":
        natural = KMeansSplit(1, 1) if params.fits_model else _natural_split(points, progress.part(0, 0.4))
        split = _choose_split(points, natural, params.clusters, progress.part(0.4, 0.7))
        runs, plane = (
            _kmeans_runs(points, points, split, seeds, progress.part(0.7, 0.9)),
            principal_plane(points, points),
        )
        if 1 < split.clusters <= len(points) // 2:
            halves, last = np.array_split(points, 2), progress.part(0.9, 1)
            agreement = adjusted_rand(*(_kmeans_runs(half, points, split, seeds[:1], last)[0] for half in halves))
    else:
        runs, plane, eps = _density_runs(points, params, seeds, progress)
        _check_patches(runs[0], params, progress)
    found = np.unique(runs[0][runs[0] >= 0])
    number = np.full(found.max() + 2, -1)
    number[found[np.argsort([level[runs[0] == label].mean() for label in found], kind="stable")]] = range(len(found))
    if (stability := consensus(runs)) < _UNSTABLE:
        remedy = "Ask for fewer" if method == "kmeans" else "k-means is steadier on chunks with no clear groups"
        progress.note(f"Other seeds give other regimes (adjusted Rand index {stability:.2f}). {remedy}.")
    return ChunkClusters(number[runs[0]], plane, stability, eps, method, params.features), agreement


def refuse_too_few(points: np.ndarray, clusters: int | None) -> None:
    needed, remedy = clusters or FEWEST_IN_ALL, "Choose a longer period or a shorter chunk"
    if len(points) < needed:
        wanted = f"{clusters} regimes. {remedy}, or fewer regimes" if clusters else f"finding regimes. {remedy}"
        raise ClimguiError(
            f"The record is too short: it gives {len(points)} chunks, too few for {wanted}.", "chunk", "clusters"
        )
    if clusters and len(np.unique(points.sum(axis=1).round(9))) < clusters:
        distinct = len(np.unique(points.round(9), axis=0))
        if distinct < clusters:
            raise ClimguiError(
                f"{clusters} regimes are asked for, but only {distinct} of the {len(points):,} chunks differ. "
                "Ask for fewer, or lower alpha.",
                "clusters",
                "alpha",
            )


def feature_space(basis: Regressions, scaling: Scaling, features: str) -> Callable[[Regressions], np.ndarray]:
    """A function from chunks to (chunk, feature) points, centred on the chunks of `basis`.

    In full, a chunk is its coefficients, its means, the target's spread and R², all for the standardised variables.
    """
    if features == "coefficients":
        return lambda chunks: chunks.coefficient

    def describe(chunks: Regressions) -> np.ndarray:
        levels = np.column_stack([chunks.target_mean, chunks.predictor_mean[:, scaling.plain]])
        scale = np.append(scaling.scale[-1], scaling.scale[:-1][scaling.plain])
        return np.column_stack([chunks.coefficient, levels / scale, chunks.target_std / scale[0], chunks.r2])

    centre = describe(basis).mean(axis=0)
    return lambda chunks: describe(chunks) - centre


def _choose_split(points: np.ndarray, natural: KMeansSplit, clusters: int | None, progress: Progress) -> KMeansSplit:
    """The separate groups if they will do, else the number asked for, else the most stable number."""
    if natural.groups > 1 and clusters in (None, natural.groups):
        joined = f" They join {natural.clusters} k-means clusters." if natural.clusters > natural.groups else ""
        progress.note(f"The chunks fall into {natural.groups} separate groups, which are the regimes.{joined}")
        return natural
    if clusters:
        return KMeansSplit(clusters, clusters)
    split = _stable_split(points, progress)
    many = f"The chunks shade into each other, so the number of regimes, {split.groups}, was chosen by stability."
    progress.note(many if split.groups > 1 else "All chunks are alike, so there is one regime.")
    return split


def _kmeans_runs(
    basis: np.ndarray, points: np.ndarray, split: KMeansSplit, seeds: list[int], progress: Progress
) -> list[np.ndarray]:
    """The labels of the `points` from each seed, with k-means fitted on `basis`."""
    sample = basis[_subsample(len(basis), _FIT_SAMPLE)]

    def run(seed: int) -> np.ndarray:
        labels, centres = kmeans(sample, split.clusters, seed, _kmeans_starts(sample))
        joins = split.groups < split.clusters
        groups = _separate_groups(sample, labels, centres) if joins else np.arange(split.clusters)
        return groups[nearest_centre(points, centres)]

    return progress.map(run, seeds)


def _natural_split(points: np.ndarray, progress: Progress) -> KMeansSplit:
    """The fewest clusters that show the most separate groups, if these hold enough of the variance."""
    points = points[_subsample(len(points), _CHOICE_SAMPLE)]

    def grouped(k: int, seed: int = _OWN_SEEDS[0]) -> np.ndarray:
        labels, centres = kmeans(points, k, seed, _TRIAL_STARTS)
        return _separate_groups(points, labels, centres)[labels]

    tried = range(2, _most_clusters(points) + 1)
    found = dict(zip(tried, progress.part(0, 0.8).map(grouped, tried), strict=True))
    parted = [k for k in tried if _explains_the_record(points, found[k])]
    for k in sorted(parted, key=lambda k: -found[k].max()):
        # A valley that other seeds do not find is an accident of where the centres fell.
        if consensus([found[k], *progress.part(0.8, 1).map(partial(grouped, k), _OWN_SEEDS[1:4])]) >= _STABLE:
            return KMeansSplit(k, int(found[k].max()) + 1)
    return KMeansSplit(1, 1)


def _stable_split(points: np.ndarray, progress: Progress) -> KMeansSplit:
    """For chunks that shade into each other: the most clusters on which seeds agree."""
    points = points[_subsample(len(points), _CHOICE_SAMPLE)]
    most, stability = _most_clusters(points), {}
    for k in range(min(most, _MOST_IN_A_CONTINUUM), min(most, 3) - 1, -1):
        runs = [
            labels for labels, _ in progress.map(partial(kmeans, points, k, starts=_kmeans_starts(points)), _OWN_SEEDS)
        ]
        only_outliers = np.bincount(runs[0], minlength=k).min() < _RAREST * len(points)
        stability[k] = consensus(runs) - only_outliers
        if stability[k] >= _VERY_STABLE:
            break
    k = max(stability, key=stability.__getitem__)
    return KMeansSplit(k, k)


def _kmeans_starts(points: np.ndarray) -> int:
    """Few chunks have many rival solutions, and their starts cost little."""
    return int(np.clip(15_000 // len(points), 15, 50))


def _most_clusters(points: np.ndarray) -> int:
    return min(_MOST_TRIED, len(np.unique(points.round(9), axis=0)), max(len(points) // _CHUNKS_A_REGIME, 2))


def _explains_the_record(points: np.ndarray, groups: np.ndarray) -> bool:
    within = sum(points[groups == group].var(axis=0).sum() * np.sum(groups == group) for group in set(groups))
    distinct = within <= (1 - _EXPLAINED) * points.var(axis=0).sum() * len(points)
    return bool(distinct and np.bincount(groups).max() <= _DOMINANT * len(points))


def _separate_groups(points: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The group of each cluster. Two clusters share one unless the chunks thin out between their centres."""
    group = np.arange(len(centres))
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(apart, np.inf)
    members = [points[labels == cluster] for cluster in group]
    for one, other in combinations(range(len(centres)), 2):
        along = np.append(
            _position_between(members[one], *centres[[one, other]]),
            1 - _position_between(members[other], *centres[[other, one]]),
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


def _position_between(members: np.ndarray, centre: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """How far each member lies from its centre (0) to `goal` (1).

    Each is left out of its own centre. In many dimensions its pull on it would otherwise fake a valley.
    """
    without = centre + (centre - members) / max(len(members) - 1, 1)
    line = goal - without
    return np.einsum("ij,ij->i", members - without, line) / np.maximum(np.einsum("ij,ij->i", line, line), 1e-300)


def _density_runs(
    points: np.ndarray, params: RegimeParams, seeds: list[int], progress: Progress
) -> tuple[list[np.ndarray], np.ndarray, float]:
    """The (chunk,) labels from each seed, and the first seed's (chunk, 2) embedding and eps."""
    from sklearn.cluster import HDBSCAN

    if len(points) < 10:
        raise ClimguiError(
            f"t-SNE needs 10 chunks, and there are {len(points)}. Choose k-means or a shorter chunk.", "method", "chunk"
        )
    chosen = _subsample(len(points), _EMBEDDED)
    nearest = nearest_rows(points, points[chosen], progress.part(0, 0.1))
    nearest[chosen] = np.arange(len(chosen))
    # Identical chunks, as under ice, have no neighbourhood to measure. A trace of noise makes them one patch.
    trace = (
        1e-4 * max(points.std(), 1e-6) * np.random.default_rng(0).normal(size=(len(chosen), max(points.shape[1], 8)))
    )
    trace[:, : points.shape[1]] += points[chosen].round(6)  # rounding, as after a change of units, must not matter
    planes = tsne(trace, params.perplexity, seeds, progress.part(0.1, 0.9))
    smallest = max(round(params.smallest / 100 * len(chosen)), 3)
    core = min(smallest, 10)

    def patches(plane: np.ndarray) -> tuple[np.ndarray, float]:
        if params.method == "hdbscan":
            return HDBSCAN(min_cluster_size=smallest, min_samples=core, copy=True).fit_predict(plane), np.nan
        return dbscan(plane, params.eps, core, smallest, params.clusters)

    runs = progress.part(0.9, 1).map(patches, planes)
    return [labels[nearest] for labels, _ in runs], planes[0][nearest], runs[0][1]


def tsne(points: np.ndarray, perplexity: float, seeds: list[int], progress: Progress) -> list[np.ndarray]:
    """For each seed, scikit-learn's t-SNE embedding of (point, feature) `points`, as (point, 2)."""
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    perplexity, layout = min(perplexity, (len(points) - 1) / 3), principal_plane(points, points)

    def embed(seed: int) -> np.ndarray:
        # Noise alone as a start can tear one patch in two, so the noise is added to a rough layout.
        start = 1e-4 * (layout / layout[:, 0].std() + np.random.default_rng(seed).normal(0, 0.5, layout.shape))
        model = TSNE(perplexity=perplexity, max_iter=_TSNE_ROUNDS, init=start.astype(np.float32))
        with threadpool_limits(1, "openmp"):  # its sums, and so the embedding, change with the number of threads
            return model.fit_transform(points).astype(float)

    # A fit cannot be interrupted, so a cancelled job leaves those that have begun to finish on their own.
    pool = ThreadPoolExecutor(progress.workers, "climgui-tsne")
    try:
        with threadpool_limits(1, "openmp"):  # on Windows the limit is shared, and one fit's end must not lift it
            return list(progress.stream(embed, seeds, pool))
    finally:
        pool.shutdown(wait=False)


def dbscan(
    plane: np.ndarray, eps: float | None, core: int, smallest: int, wanted: int | None
) -> tuple[np.ndarray, float]:
    """DBSCAN's (point,) labels and its eps, with `core` as min_samples. Patches under `smallest` points are noise, -1.

    Without `eps`, the steadiest is taken. One single-linkage tree of the core points holds the answer for every eps.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial import KDTree
    from scipy.spatial.distance import pdist

    distance, neighbours = KDTree(plane).query(plane, core)
    reach, links = distance[:, -1], pdist(plane)
    rows = np.split(links, np.cumsum(np.arange(len(plane) - 1, 1, -1)))
    for point, row in enumerate(rows):
        np.maximum(row, np.maximum(reach[point + 1 :], reach[point]), out=row)
    tree = linkage(links, "single")

    def labels_at(radius: float) -> np.ndarray:
        # A border point has fewer than `core` points within the radius, so its nearest core point is among these.
        usable = (distance <= radius) & (reach[neighbours] <= radius)
        anchor = neighbours[np.arange(len(plane)), usable.argmax(axis=1)]
        patch = np.where(usable.any(axis=1), fcluster(tree, radius, "distance")[anchor], 0)
        kept = np.bincount(patch) >= smallest
        kept[0] = False
        return np.where(kept[patch], kept.cumsum()[patch] - 1, -1)

    if eps is None:
        radii = np.geomspace(max(float(np.median(reach)), 1e-9), max(tree[-1, 2] * 1.01, 1e-9), _RADII)
        eps = _steadiest_radius(radii, [labels_at(radius) for radius in radii], wanted)
    return labels_at(eps), eps


def _steadiest_radius(radii: np.ndarray, labelings: list[np.ndarray], wanted: int | None) -> float:
    """The middle of the widest range of eps, on a log scale, with one number of clusters and little noise."""
    counts = np.array([labels.max() + 1 if (labels < 0).mean() <= _MOST_NOISE else 0 for labels in labelings])
    found = np.bincount(counts)
    if wanted is None:
        wanted = 2 + int(found[2:].argmax()) if len(found) > 2 else 1
    possible = np.flatnonzero(found[1:]) + 1
    steady = radii[counts == possible[np.abs(possible - wanted).argmin()]]
    return float(steady[len(steady) // 2])


def _check_patches(labels: np.ndarray, params: RegimeParams, progress: Progress) -> None:
    count, name = labels.max() + 1, params.method.upper()
    if not count:
        found = f"{name} found no dense patch among {len(labels):,} chunks."
        if params.eps and params.method == "dbscan":
            raise ClimguiError(f"{found} Give a larger eps, or choose k-means.", "eps", "method")
        raise ClimguiError(f"{found} Lower --smallest, or choose k-means.", "smallest", "method")
    if params.clusters not in (None, count):
        progress.note(f"{name} found {count} regimes, not the {params.clusters} asked for. k-means gives any number.")
    if noise := np.count_nonzero(labels < 0):
        progress.note(f"{noise:,} of {len(labels):,} chunks lie in no dense patch, and have no regime.")


def nearest_rows(points: np.ndarray, among: np.ndarray, progress: Progress) -> np.ndarray:
    """(point,) the position of the row of `among` that is nearest to each of the `points`."""
    from scipy.spatial import KDTree

    distinct, first = np.unique(among, axis=0, return_index=True)
    tree, blocks = KDTree(distinct), np.array_split(points, len(points) // 500 + 1)
    return first[np.concatenate(progress.map(lambda block: tree.query(block)[1], blocks))]


def _subsample(count: int, size: int) -> np.ndarray:
    """At most `size` of the positions below `count`, ascending, and the same on every run."""
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))
