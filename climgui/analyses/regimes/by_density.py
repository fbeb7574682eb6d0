"""Regimes as dense patches of a t-SNE embedding, by DBSCAN or HDBSCAN."""

import numpy as np

from climgui.analyses.regimes.by_kmeans import sample_of
from climgui.analyses.regimes.params import RegimeParams
from climgui.analyses.regimes.tsne import affinities, embed
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.decomposition import principal_plane

EMBEDDED = 2000  # further chunks follow their nearest embedded one
_MOST_NOISE = 0.1
_RADII = 60


def nearest_rows(points: np.ndarray, among: np.ndarray, progress: Progress) -> np.ndarray:
    from scipy.spatial import KDTree

    distinct, first = np.unique(among, axis=0, return_index=True)
    tree, blocks = KDTree(distinct), np.array_split(points, len(points) // 500 + 1)
    return first[np.concatenate(progress.map(lambda block: tree.query(block)[1], blocks))]


def density_runs(
    points: np.ndarray, params: RegimeParams, seeds: list[int], progress: Progress
) -> tuple[list[np.ndarray], np.ndarray, float]:
    """The labels from each seed, and the first seed's embedding and eps."""
    if len(points) < 10:
        raise ClimguiError(f"t-SNE needs 10 chunks, and there are {len(points)}. Choose k-means or a shorter chunk.")
    chosen = sample_of(len(points), EMBEDDED)
    nearest = nearest_rows(points, points[chosen], progress.part(0, 0.1))
    nearest[chosen] = np.arange(len(chosen))
    # Identical chunks, as under ice, have no neighbourhood to measure. A trace of noise makes them one patch.
    trace = (
        1e-4 * max(points.std(), 1e-6) * np.random.default_rng(0).normal(size=(len(chosen), max(points.shape[1], 8)))
    )
    trace[:, : points.shape[1]] += points[chosen].round(6)  # rounding, as after a change of units, must not matter
    neighbours, weights = affinities(trace, params.perplexity)
    layout = principal_plane(trace, trace)
    smallest = max(round(params.smallest / 100 * len(chosen)), 3)
    core = min(smallest, 10)

    def run(seed: int) -> tuple[np.ndarray, np.ndarray, float]:
        plane, eps = embed(neighbours, weights, layout, seed, progress), np.nan
        if params.method == "hdbscan":
            from sklearn.cluster import HDBSCAN

            labels = HDBSCAN(min_cluster_size=smallest, min_samples=core, copy=True).fit_predict(plane)
        else:
            labels, eps = dbscan(plane, params.eps, core, smallest, params.clusters)
        return labels[nearest], plane[nearest], eps

    runs = progress.part(0.1, 1).map(run, seeds)
    return [labels for labels, _, _ in runs], runs[0][1], runs[0][2]


def dbscan(
    plane: np.ndarray, eps: float | None, core: int, smallest: int, wanted: int | None
) -> tuple[np.ndarray, float]:
    """Labels and eps. One tree of linked core points holds DBSCAN's answer for every eps."""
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
