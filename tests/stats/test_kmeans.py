import numpy as np
import pytest
from sklearn.cluster import KMeans

from climgui.core.errors import Cancelled
from climgui.core.progress import Progress
from climgui.stats import kmeans as module
from climgui.stats.kmeans import kmeans, nearest_centre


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
