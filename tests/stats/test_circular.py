import numpy as np
import pytest
from scipy.stats import circmean

from climgui.stats import circular
from climgui.stats.circular import suitable_sectors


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


@pytest.mark.parametrize(
    ("step", "start", "wanted", "sectors"),
    [(15, 0, 16, 24), (15, 7.5, 12, 12), (10, 0, 16, 12), (22.5, 0, 12, 16), (45, 0, 12, 8), (1, 0, 16, 16)],
)
def test_sectors_suit_the_steps_that_directions_come_in(step, start, wanted, sectors):
    degrees = np.random.default_rng(0).normal(250, 60, 2000) // step * step + start
    assert suitable_sectors(np.r_[degrees.round() % 360, np.zeros(400), np.nan], wanted) == sectors


def test_a_steady_wind_is_not_taken_for_coarse_steps():
    assert suitable_sectors(np.random.default_rng(0).normal(90, 4, 2000), 16) == 16
