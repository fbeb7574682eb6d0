import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from climgui.core.errors import Cancelled
from climgui.core.progress import Progress
from climgui.stats import clustering as module
from climgui.stats.clustering import adjusted_rand, k_medoids, kmeans, nearest_centre


def cloud(columns, dtype=float):
    random = np.random.default_rng(0)
    return (random.normal(size=(600, 5)) @ random.normal(size=(5, columns))).astype(dtype)


@pytest.mark.parametrize(("columns", "dtype"), [(3, float), (200, float), (200, np.float32)])
def test_it_ends_at_rest_and_as_tight_as_scikit_learns(columns, dtype):
    points = cloud(columns, dtype)
    labels, centres = kmeans(points, 7, 0)
    np.testing.assert_array_equal(labels, ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1))
    np.testing.assert_array_equal(labels, nearest_centre(points, centres))
    np.testing.assert_allclose(centres, [points[labels == k].mean(axis=0) for k in range(7)], atol=1e-4)
    assert ((points - centres[labels]) ** 2).sum() < 1.01 * KMeans(7, n_init=10, random_state=0).fit(points).inertia_


def test_neither_workers_nor_blocks_change_the_result(monkeypatch):
    alone = kmeans(cloud(200), 7, 3)
    monkeypatch.setattr(module, "_BLOCK_WORK", 100_000)
    for ours, theirs in zip(kmeans(cloud(200), 7, 3, progress=Progress(workers=2)), alone, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_fewer_distinct_rows_than_clusters_give_finite_centres():
    labels, centres = kmeans(np.array([[0.0], [0], [0], [10]]), 3, 0)
    assert centres[labels].ravel().tolist() == [0, 0, 0, 10]
    assert np.isfinite(centres).all()


def test_it_can_be_cancelled():
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        kmeans(cloud(3), 2, 0, progress=progress)


@pytest.mark.parametrize("clusters", [1, 2, 15])
def test_k_medoids_does_as_well_as_the_kmedoids_package(clusters):
    import kmedoids

    distances = squareform(pdist(np.random.default_rng(0).normal(size=(120, 4))))
    runs = [
        k_medoids(distances, clusters, np.array([], np.int64), np.random.default_rng(seed), Progress())
        for seed in range(8)
    ]
    theirs = min(kmedoids.fasterpam(distances, clusters, random_state=seed, n_cpu=1).loss for seed in range(8))
    assert min(distances[medoids].min(axis=0).sum() for medoids, _ in runs) <= theirs * 1.002
    for medoids, labels in runs:
        np.testing.assert_array_equal(labels, distances[medoids].argmin(axis=0))
        assert kmedoids.pam(distances, medoids.copy()).n_swap == 0 or clusters == 1


@pytest.mark.parametrize("clusters", [1, 2, 7])
def test_adjusted_rand_equals_scikit_learn(clusters):
    first, other = np.random.default_rng(0).integers(-1, clusters - 1, (2, 200))
    second = np.where(np.arange(200) < 120, first, other)
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))
