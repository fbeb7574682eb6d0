import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import adjusted_rand_score

from climgui.stats.densities import density
from climgui.stats.scores import adjusted_rand


@pytest.mark.parametrize("clusters", [1, 2, 7])
def test_adjusted_rand_equals_scikit_learn(clusters):
    first, other = np.random.default_rng(0).integers(-1, clusters - 1, (2, 200))
    second = np.where(np.arange(200) < 120, first, other)
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_the_density_of_a_normal_sample_is_normal():
    x, estimate = density(np.random.default_rng(0).normal(size=1_000_000), -5, 5)
    np.testing.assert_allclose(estimate, norm.pdf(x), atol=0.01)
