import numpy as np
import pytest

from climgui.plotting.thinning import Pyramid, coverage, merged, one_a_cell


@pytest.mark.parametrize("curves", [1, 20])
def test_the_envelope_holds_each_runs_extremes(curves):
    values = np.random.default_rng(0).normal(size=(64 * 500 - 7, curves))
    values[::5] = np.nan
    start = np.arange(0, len(values), 64)
    low, high = Pyramid(values).envelope(start, np.append(start[1:], len(values)))
    np.testing.assert_array_equal(low, [np.nanmin(values[at : at + 64], axis=0) for at in start])
    np.testing.assert_array_equal(high, [np.nanmax(values[at : at + 64], axis=0) for at in start])


def test_uneven_runs_lose_no_extreme_and_keep_a_gap():
    start = np.array([0, 333, 1001, 1002, 1777, 2500])
    for spike in (0, 332, 333, 1000, 1002, 2999):
        values = np.zeros((3000, 1))
        values[spike], values[1001] = 1, np.nan
        high = Pyramid(values).envelope(start, np.append(start[1:], 3000))[1][:, 0]
        assert np.nanmax(high) == 1
        assert np.isnan(high).tolist() == [False, False, True, False, False, False]


def test_coverage_counts_curves_in_each_pixel():
    top, bottom = np.array([[0, 1.5], [np.nan, -9]]), np.array([[1.2, 7], [np.nan, -3]])
    assert coverage(top, bottom, 3).tolist() == [[1, 0], [2, 0], [1, 0]]


def test_points_and_stretches_are_merged():
    assert one_a_cell(np.array([0.1, 5, 0.9]), np.array([0.2, 0, 0.3])).tolist() == [1, 2]
    assert np.transpose(merged(np.array([0, 1, 2, 9]), np.array([5, 2, 6, 10]))).tolist() == [[0, 6], [9, 10]]
