import numpy as np
import pytest
from scipy import stats

from climgui.stats.trends import decadal_trends


def test_a_trend_equals_least_squares_unless_its_residuals_persist():
    years = np.arange(40)
    values = 0.03 * years[:, None] + np.column_stack([(-1.0) ** years, np.sin(years / 3)])
    slope, _, p, _ = decadal_trends(years, values)
    plain = [stats.linregress(years, column) for column in values.T]
    assert slope == pytest.approx([10 * fit.slope for fit in plain])
    assert p[0] == pytest.approx(plain[0].pvalue) and p[1] > 2 * plain[1].pvalue


@pytest.mark.parametrize("count", [5, 8, 30])
def test_noise_is_seldom_called_a_trend(count):
    noise = np.random.default_rng(0).normal(size=(1000, count, 4))
    assert np.mean([decadal_trends(np.arange(count), each).significant.any() for each in noise]) < 0.065


def test_years_with_a_gap_are_left_out_and_too_few_give_none():
    values = np.array([0, 1.1, np.nan, 2.9, 4.1, 5])[:, None]
    assert decadal_trends(np.arange(6), values).slope == pytest.approx(10, rel=0.02)
    assert decadal_trends(np.arange(5), values[:5]) is None
