import numpy as np
import pytest
from scipy.stats import norm

from climgui.stats.distributions import density, ecdf_quantiles, weighted_ecdf, weighted_quantiles


def test_the_density_of_a_normal_sample_is_normal():
    x, estimate = density(np.random.default_rng(0).normal(size=1_000_000), -5, 5)
    np.testing.assert_allclose(estimate, norm.pdf(x), atol=0.01)


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, 4, 2)])
def test_weighted_quantiles_equal_those_of_repeated_rows(weights):
    rows, levels = np.random.default_rng(0).normal(size=(3, 41)), np.array([0, 0.01, 0.3, 0.5, 0.95, 1])
    expected = np.quantile(rows.repeat(weights, axis=0), levels, method="inverted_cdf")
    np.testing.assert_array_equal(ecdf_quantiles(*weighted_ecdf(rows, np.array(weights)), levels), expected)
    np.testing.assert_array_equal(weighted_quantiles(rows, levels, np.array(weights)), expected)
    np.testing.assert_array_equal(weighted_quantiles(rows.ravel(), levels, np.repeat(weights, 41)), expected)


def test_the_density_of_rounded_values_is_no_sawtooth():
    values = np.round(np.random.default_rng(0).normal(10, 3, 50_000))
    curve = density(values, 4, 16)[1][20:-20]
    assert np.count_nonzero(np.diff(np.sign(np.diff(curve)))) == 1
