import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d

from climgui.core.durations import DAY, HOUR
from climgui.core.timestamps import GREGORIAN
from climgui.stats.climatology import Climatology, gaussian_smoothing, seasonal_means


def seconds(dates):
    return dates.to_numpy().astype("datetime64[s]").astype(np.int64)


@pytest.mark.parametrize(
    ("frequency", "step", "keys", "unit"),
    [
        ("6h", 6 * HOUR, ("month", "day", "hour"), "calendar day and clock time"),
        ("D", DAY, ("month", "day"), "calendar day"),
        ("MS", 31 * DAY, ("month",), "calendar month"),
    ],
)
def test_means_equal_pandas_group_means(frequency, step, keys, unit):
    dates, random = pd.date_range("2000", "2009", freq=frequency), np.random.default_rng(0)
    values = random.normal(size=(len(dates), 3))
    values[(random.random(values.shape) < 0.1) & (dates.day != 29)[:, None]] = np.nan
    climatology = Climatology(seconds(dates), step, GREGORIAN)
    places = climatology.places(seconds(dates))
    expected = pd.DataFrame(values).groupby([getattr(dates, key) for key in keys]).transform("mean")
    np.testing.assert_allclose(climatology.means(places, values)[places], expected, atol=1e-12)
    assert climatology.unit == unit


def test_running_smoothing_goes_round_the_year_and_keeps_clock_times_apart():
    times = seconds(pd.date_range("2000", "2000-12-31 12:00", freq="12h"))
    values = np.zeros((len(times), 1))
    values[0] = 5
    climatology = Climatology(times, 12 * HOUR, GREGORIAN, smoothing=5 * DAY)
    means = climatology.means(climatology.places(times), values).reshape(366, 2)
    assert np.flatnonzero(means[:, 0]).tolist() == [0, 1, 2, 364, 365]
    assert means[0, 0] == 1 and not means[:, 1].any()


def test_a_base_period_lends_28_february_to_the_29th_and_nothing_to_other_days():
    times, base = seconds(pd.date_range("2000", "2002")), seconds(pd.date_range("2001-02-01", "2001-03-31"))
    climatology = Climatology(times, DAY, GREGORIAN)
    means = climatology.means(climatology.places(base), np.arange(1.0, 60)[:, None])[:, 0]
    assert means[58:61].tolist() == [28, 28, 29] and np.isnan(means[:31]).all()


def test_clock_times_that_the_record_lacks_count_for_nothing():
    base = np.arange(4) * 6 * HOUR
    climatology = Climatology(base[[0, 2]], 6 * HOUR, GREGORIAN)
    assert climatology.places(base).tolist() == [0, -1, 1, -1]
    assert climatology.means(climatology.places(base), np.array([[1.0], [9], [2], [9]]))[:2, 0].tolist() == [1, 2]


def test_gaussian_smoothing_equals_scipys_filter():
    values = np.random.default_rng(0).normal(size=(3, 365, 2))
    means = seasonal_means(np.tile(np.arange(365), 3), values.reshape(-1, 2), 365, gaussian_smoothing(10, 365))
    expected = gaussian_filter1d(values.mean(axis=0), 10, axis=0, mode="wrap", truncate=8)
    np.testing.assert_allclose(means, expected, atol=1e-9)
