import numpy as np
from sklearn.cluster import KMeans

from climgui.core.progress import Progress
from climgui.stats.annealing import annealed_kmeans
from climgui.stats.clustering import adjusted_rand, nearest_centre
from climgui.stats.som import batch_som, topographic_error

POINTS = np.random.default_rng(0).normal(size=(1000, 20)) / np.arange(1, 21) ** 0.7


def test_a_cloud_without_clusters_is_divided_alike_from_any_seed_and_better_than_by_many_starts():
    first, second = (annealed_kmeans(POINTS, 10, np.random.default_rng(seed), Progress()) for seed in (1, 2))
    labels = nearest_centre(POINTS, first)
    assert adjusted_rand(labels, nearest_centre(POINTS, second)) > 0.95
    assert ((POINTS - first[labels]) ** 2).sum() < KMeans(10, n_init=30, random_state=0).fit(POINTS).inertia_


def test_a_map_unfolds_over_a_sheet():
    sheet = np.random.default_rng(0).random((2000, 2)) * [4, 3]
    nodes = batch_som(sheet, 3, 4, Progress())
    np.testing.assert_allclose(nodes, [[x + 0.5, y + 0.5] for y in range(3) for x in range(4)], atol=0.3)
    assert topographic_error(sheet, nodes, 4) == 0
    assert topographic_error(sheet, np.random.default_rng(0).permutation(nodes), 4) > 0.3
