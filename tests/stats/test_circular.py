import numpy as np
import pytest
from scipy.stats import circmean

from climgui.stats import circular


def test_means_equal_scipys():
    degrees = np.random.default_rng(0).uniform(-90, 450, (7, 40))
    expected = circmean(degrees, 360, axis=1)
    assert circular.circular_mean(degrees, axis=1) == pytest.approx(expected)


def test_a_mean_crosses_north_and_opposites_have_none():
    means = circular.circular_mean(np.array([[350, 10], [10, 30], [90, 270], [10, np.nan]]), axis=1)
    np.testing.assert_array_equal(means, [0, 20, np.nan, np.nan])


@pytest.mark.parametrize("rounded", [True, False])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_never_reaches_360(dtype, rounded):
    found = circular.on_circle(np.array([-1e-20, -1e-7, 360, 725]), dtype, rounded=rounded)
    assert found.dtype == dtype and (found < 360).all() and found[2:].tolist() == [0, 5]


def test_differences_and_interpolation_take_the_short_way():
    start, end = np.array([350.0, 10, 100]), np.array([30.0, 330, 200])
    assert circular.circular_difference(end, start).tolist() == [40, -40, 100]
    assert circular.angle_between(end + 360, start).tolist() == [40, 40, 100]
    assert circular.circular_interpolation(start, end, np.array([0.25, 0.5, 1])).tolist() == [0, 350, 200]
