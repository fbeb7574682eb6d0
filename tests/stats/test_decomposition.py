import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.decomposition import PCA

from climgui.stats.decomposition import principal_components, principal_plane, z_scores


def cloud(rows, columns):
    return 5 + np.random.default_rng(0).normal(size=(rows, columns)) * 0.8 ** np.arange(columns)


@pytest.mark.parametrize("axis", [0, 1])
def test_z_scores_equal_scipys_and_are_0_for_a_constant(axis):
    np.testing.assert_allclose(z_scores(cloud(30, 7), axis), zscore(cloud(30, 7), axis), atol=1e-12)
    assert not z_scores(np.full((30, 7), 0.1), axis).any()


@pytest.mark.parametrize("shape", [(60, 12), (12, 60)])
def test_components_equal_scikit_learns(shape):
    points = cloud(*shape)
    expected = PCA(0.9, svd_solver="full").fit_transform(points)
    np.testing.assert_allclose(abs(principal_components(points - points.mean(axis=0), 90)), abs(expected), atol=1e-9)


def test_the_plane_is_that_of_the_basis():
    points = cloud(60, 5)
    expected = PCA(2).fit(points[:40]).transform(points)
    np.testing.assert_allclose(principal_plane(points, points[:40]), expected, atol=1e-9)
    assert not principal_plane(points[:, :1], points[:, :1])[:, 1].any()
