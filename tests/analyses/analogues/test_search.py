import numpy as np
import pytest
from sklearn.cluster import KMeans

from climgui.analyses.analogues.scores import LEVELS, crps, quantiles_of
from climgui.analyses.analogues.search import ExactSearch, ForestSearch, grow_tree
from climgui.core.progress import Progress


def greedy(distances, separation, count):
    chosen = []
    for row in np.argsort(distances):
        if len(chosen) < count and all(abs(row - other) >= separation for other in chosen):
            chosen.append(row)
    return chosen


@pytest.fixture
def walk():
    return np.random.default_rng(0).normal(size=(3000, 11)).cumsum(axis=0).astype(np.float32) / 10


def test_each_split_is_a_fixed_point_of_scikit_learns_2_means(walk):
    tree = grow_tree(walk, 3, 10, seed=0)
    for node in np.flatnonzero(tree.child):
        sides = [tree.rows(tree.child[node] + side) for side in (0, 1)]
        centres = np.array([walk[rows].mean(axis=0) for rows in sides])
        labels = KMeans(2, init=centres, n_init=1).fit(walk[np.concatenate(sides)]).labels_
        assert np.mean(labels == np.repeat([0, 1], [len(rows) for rows in sides])) > 0.99
    for row, leaf in enumerate(tree.paths(walk, 3)[:, -1]):
        assert row in tree.rows(leaf)


def test_identical_windows_are_not_split():
    assert len(grow_tree(np.full((100, 10), 0.3, np.float32), 7, 10, seed=0).child) == 1


def test_the_exact_search_equals_brute_force_with_one_analogue_an_episode(walk):
    found = ExactSearch(walk, np.arange(3000), 25, 12).find(walk[::300] + np.float32(0.01))
    assert found.tolist() == [greedy(((walk - q - 0.01) ** 2).sum(axis=1), 25, 12) for q in walk[::300]]


def test_the_forest_ranks_by_the_sum_of_group_distances(walk):
    points, groups = walk[:30], np.repeat([0, 1, 2], [6, 1, 4])  # few enough for one leaf, so the search is exact
    found = ForestSearch(points, groups, np.arange(30), 3, 40, range(4), Progress()).find(walk[40:41])[0]
    metric = sum(np.linalg.norm((points - walk[40])[:, groups == group], axis=1) for group in range(3))
    assert found[found >= 0].tolist() == greedy(metric, 3, 40)


def test_the_forest_finds_most_true_neighbours():
    points, queries = np.split(np.random.default_rng(0).normal(size=(20_050, 5)).astype(np.float32), [20_000])
    found = ForestSearch(points, np.zeros(5, int), np.arange(20_000), 1, 20, range(8), Progress()).find(queries)
    exact = ExactSearch(points, np.arange(20_000), 1, 20).find(queries)
    assert np.mean([len(set(a) & set(b)) for a, b in zip(found, exact, strict=True)]) > 16


def test_quantiles_equal_numpys_and_ignore_padding():
    members = np.random.default_rng(0).normal(size=(3, 40))
    members[1, 7:] = np.nan
    np.testing.assert_allclose(quantiles_of(members), np.nanquantile(members, LEVELS, axis=1, method="weibull").T)


def test_crps_worked_by_hand():
    # Members 1 and 3 against 4: a mean error of 2, less half the mean difference of 1.
    assert crps(np.array([[[1.0, 3.0]]]), np.array([[4.0]]))[0, 0] == 1.5
