import numpy as np
import pytest
from scipy import signal, stats

from climgui.stats.significance import benjamini_hochberg, block_starts, composite_test, trend_test


def red_noise(shape, seed):
    return signal.lfilter([1], [1, -0.85], np.random.default_rng(seed).normal(size=shape), axis=0)


def test_persistent_noise_is_significant_no_more_often_than_it_should_be():
    weights, noise = (red_noise((1800, 4), 0) > 2).astype(float), red_noise((1800, 500), 1)
    p = composite_test(weights, noise - noise.mean(axis=0), block_starts(86400 * np.arange(1800)))[1]
    naive = stats.ttest_1samp(noise[weights[:, 0] > 0], 0).pvalue
    assert 0.01 < (p < 0.05).mean() < 0.06 and (naive < 0.05).mean() > 0.25
    assert not benjamini_hochberg(p, 0.05).any()


def test_benjamini_hochberg_equals_scipys():
    p = np.random.default_rng(0).random(300) ** 3
    assert np.array_equal(benjamini_hochberg(p, 0.05), stats.false_discovery_control(p) <= 0.05)


def test_a_trend_equals_least_squares_unless_its_residuals_persist():
    years = np.arange(40)
    values = 0.03 * years[:, None] + np.column_stack([(-1.0) ** years, np.sin(years / 3)])
    slope, _, p = trend_test(years, values)
    plain = [stats.linregress(years, column) for column in values.T]
    assert slope == pytest.approx([fit.slope for fit in plain])
    assert p[0] == pytest.approx(plain[0].pvalue) and p[1] > 2 * plain[1].pvalue
