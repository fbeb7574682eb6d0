"""Preparing and joining data as a forecast must: from nothing that comes later."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.cf.calendars import format_times, parse_time
from climgui.cf.time_axis import Frequency, TimeAxis
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.timestamps import GREGORIAN
from climgui.data.inputs import Forecasting, OpenInput
from climgui.data.merging import merged
from climgui.data.selection import Selection


def series(values, step="D", name="x", start="2001"):
    times = pd.date_range(start, periods=len(values), freq=step)
    return climgui.open(xr.DataArray(np.array(values, float), {"time": times}, name=name))


def prepared(values, step="D", **options):
    return series(values, step).read(Selection(past_only=True, **options))["x"].to_numpy()


def test_a_gap_keeps_the_last_value_for_a_while():
    filled = prepared([np.nan, 1, np.nan, 3, np.nan, np.nan, np.nan, 7], fill_gaps="2d")
    np.testing.assert_array_equal(filled, [np.nan, 1, 1, 3, 3, 3, np.nan, 7])


def test_anomalies_are_from_the_years_before():
    yearly = np.array([1, 3, 8, 4, 9])
    values = (yearly[:, None] + np.arange(12) ** 2).ravel()
    np.testing.assert_allclose(prepared(values, "MS", anomaly=True)[::12], [np.nan, 2, 6, 0, 5])
    based = prepared(values, "MS", anomaly=True, base_period="2002/2003")
    np.testing.assert_allclose(based[5::12], [np.nan, 2, 5, -1.5, 3.5])


def test_the_trend_of_earlier_years_is_removed_without_jumps_and_the_seasons_stay():
    years = np.arange(3652) / 365.25
    seasons = 10 * np.sin(2 * np.pi * years)
    left = prepared(years + seasons, detrend=True) - seasons
    assert np.abs(np.diff(left)).max() < 0.02
    np.testing.assert_allclose(left[1100:], (years[1100:] - 1) / 2, atol=0.05)  # the mean of the years before


@pytest.mark.parametrize("option", [{"anomaly": True}, {"detrend": True}, {"fill_gaps": "5d"}], ids=str)
def test_no_later_value_changes_an_earlier_one(option):
    values = np.random.default_rng(0).normal(size=2000)
    values[1498:1502] = np.nan
    changed = np.concatenate([values[:1500], 50 + values[1500:]])
    np.testing.assert_array_equal(prepared(values, **option)[:1500], prepared(changed, **option)[:1500])
    usual = [series(each).read(Selection(**option))["x"][:1500] for each in (values, changed)]
    assert not usual[0].equals(usual[1])


def with_days(forecasting, **options):
    days, selection = OpenInput(series([10, 20, 30, 40, 50], name="t"), Selection(), Progress()), Selection(**options)
    source = merged(series(np.arange(72), "h"), selection, [days], Progress(), forecasting)
    return source.read(selection)


def test_a_days_mean_is_joined_to_a_forecast_once_the_day_has_ended():
    np.testing.assert_array_equal(with_days(None)["t"], np.repeat([10, 20, 30], 24))
    np.testing.assert_array_equal(with_days(Forecasting())["t"], np.repeat([np.nan, 10, 20], 24))
    np.testing.assert_array_equal(with_days(Forecasting(), resample="1d")["t"], [10, 20, 30])


def test_what_is_known_reaches_beyond_the_data_also_through_a_formula():
    data = with_days(Forecasting("x", ("twice",)), rename=("t=warmth",), derive=("twice = 2 * warmth",))
    np.testing.assert_array_equal(data["twice"], np.repeat([20, 40, 60, 80, 100], 24))
    assert data["x"][72:].isnull().all()


def test_steps_of_months_are_calendar_months():
    for stamps, expected in (("01-31 02-28 03-31", "04-30 05-31"), ("01-01 02-01 03-01", "04-01 05-01")):
        times = np.array([parse_time(f"2001-{day}", GREGORIAN) for day in stamps.split()])
        later = TimeAxis.from_times(times, GREGORIAN).later(times[-1], np.array([1, 2]))
        assert [text[5:] for text in format_times(later, GREGORIAN)] == expected.split()
    month = Frequency.parse("month")
    assert [month.steps_in(text, "horizon") for text in ("1y", "365d", "3 months", "90d")] == [12, 12, 3, 3]
    assert Frequency.parse("1d").steps_in("year", "horizon") == 365
    with pytest.raises(ClimguiError, match="such as 1 month"):
        month.steps_in("40d", "horizon")
