import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter

import climgui
from climgui.cf.calendars import parse_time
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN
from climgui.core.views import Focus
from climgui.io.netcdf_writer import write_netcdf
from tests.records import time_axis, write_series

METHODS = ["forest", "tree", "nearest"]


def red_noise(steps, seed=0):
    return lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=steps))


def forecast(path, step="1h", **options):
    variables = {name: options.pop(name) for name in ("x", "other") if name in options}
    return climgui.analogues(write_series(path / "series.nc", step, **variables), target="x", **options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("issue", [1500, 2400, 2750])  # in the training period, at its end, and in the test
def test_no_later_value_changes_a_forecast(tmp_path, method, issue):
    x, other = 30 + red_noise(3000), red_noise(3000, 1)
    at = str(np.datetime64("2001-01-01T00") + issue)
    options = {"method": method, "at": at, "horizon": "6h", "var": ("x", "other")}
    before = forecast(tmp_path, x=x, other=other, **options).data
    x[issue + 1 :], other[issue + 1 :] = -50 * red_noise(2999 - issue, 2), 7
    after = forecast(tmp_path, x=x, other=other, **options).data
    names = ["forecast", "member_forecast", "analogue_time"]
    xr.testing.assert_equal(before[names], after[names])
    known = before["issue_time"] <= before["forecast_issue_time"]
    assert known.sum() == max(issue - 2399, 0)
    xr.testing.assert_equal(before["quantile_forecast"][known], after["quantile_forecast"][known])
    assert not before["quantile_forecast"].equals(after["quantile_forecast"])


def test_red_noise_is_forecast_nearly_as_well_as_theory_allows(tmp_path):
    data = forecast(tmp_path, x=red_noise(20_000), horizon="6h").data
    ideal = np.sqrt(np.cumsum(0.81 ** np.arange(6)) / np.pi)  # the CRPS of the true Gaussian
    np.testing.assert_allclose(data["crps"].sel(forecaster="forest"), ideal, rtol=0.07)
    np.testing.assert_allclose(data["coverage"].sel(interval=90), 90, atol=3)
    inside = (data["observed"] > data["quantile_forecast"][..., 0]) & (
        data["observed"] < data["quantile_forecast"][..., -1]
    )
    np.testing.assert_allclose(data["coverage"].sel(interval=90), 100 * inside.mean("issue_time"), atol=0.05)


def test_a_direction_that_decides_the_future_is_used_across_north(tmp_path):
    direction = np.repeat(np.random.default_rng(0).uniform(0, 360, 2000), 3)
    x = np.roll(np.cos(np.radians(direction)), 1) + 0.01 * red_noise(6000)
    source = climgui.open(write_series(tmp_path / "a.nc", "1h", x=x, other=direction), direction="other")
    alone, helped = (climgui.analogues(source, var=names, horizon="1h").data for names in (["x"], ["x", "other"]))
    assert helped["crps"][0, 0] < 0.1 * alone["crps"][0, 0]
    with pytest.raises(ClimguiError, match="is a direction"):
        climgui.analogues(source, var="other")


@pytest.mark.parametrize("method", METHODS)
def test_no_window_crosses_the_summer_and_an_episode_counts_once(tmp_path, method):
    data = xr.Dataset({"x": ("time", red_noise(7300))}, {"time": time_axis(7300)})
    write_netcdf(data, tmp_path / "a.nc")
    result = climgui.analogues(tmp_path / "a.nc", season="DJF", method=method, history=10, horizon="7d")
    days = result["analogue_time"].to_numpy().astype("datetime64[D]")
    for edge in (days - 9, days + 7):
        assert set(edge.astype("datetime64[M]").astype(int) % 12) <= {11, 0, 1}
    assert np.diff(np.sort(days)).astype(int).min() >= 10
    assert days.max() + 7 <= result["forecast_issue_time"]
    assert any(note.startswith(f"{18 * 16} of") for note in result.notes)


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_series_is_forecast_as_that_constant(tmp_path, method):
    data = forecast(tmp_path, x=np.full(600, 273.15), method=method).data
    np.testing.assert_allclose(data["quantile_forecast"], 273.15, rtol=1e-6)


@pytest.mark.parametrize("method", ["tree", "nearest"])
def test_ties_are_drawn_fairly_from_the_seed(tmp_path, method):
    # 100 identical windows, followed by 1 to 100.
    x = np.concatenate([[*np.zeros(3), future] for future in range(1, 101)] + [np.zeros(3)])
    options = {"x": x, "method": method, "history": 3, "horizon": "1h", "analogues": 10}
    draws = [forecast(tmp_path, seed=seed, **options)["member_forecast"].to_numpy().ravel() for seed in range(20)]
    assert np.mean(draws) == pytest.approx(50.5, abs=7)
    assert len(np.unique(draws)) > 70


@pytest.mark.parametrize("adjust", ["shift", "scale"])
def test_rain_is_never_negative_and_dry_days_stay_dry(tmp_path, adjust):
    rain = np.maximum(red_noise(4000) - 1, 0)
    data = forecast(tmp_path, x=rain, adjust=adjust).data
    assert data["quantile_forecast"].min() == 0 and data["quantile_forecast"].max() < 3 * rain.max()
    assert (data["quantile_forecast"][:, -1] == 0).mean() == pytest.approx(np.mean(rain == 0), abs=0.05)


def forecast_in(units, values, **options):
    series = xr.DataArray(values, {"time": pd.date_range("2001", periods=len(values), freq="h")}, name="x")
    return climgui.analogues(series.assign_attrs(units=units), horizon="6h", analogues=30, **options)


def multiplicative(steps=3000):
    """Positive, and best forecast by scaling."""
    return np.exp(0.3 * red_noise(steps))


@pytest.mark.parametrize("adjust", ["auto", "scale"])
@pytest.mark.parametrize("celsius", [multiplicative(), multiplicative() - 3, np.maximum(red_noise(3000), 0)])
def test_a_temperature_has_the_same_forecast_in_any_units(celsius, adjust):
    ours = forecast_in("degC", celsius, adjust=adjust)
    assert (ours.data.attrs["adjust"] == "scale") == (adjust == "scale")
    for units, scale, offset in (("K", 1, 273.15), ("degF", 1.8, 32)):
        theirs = forecast_in(units, celsius * scale + offset, adjust=adjust)
        assert theirs.data.attrs["adjust"] == ours.data.attrs["adjust"]
        np.testing.assert_allclose((theirs.forecast - offset) / scale, ours.forecast, atol=2e-3)
        np.testing.assert_allclose(theirs.crps / scale, ours.crps, rtol=2e-3)
        shown = climgui.views(theirs)["forecast"].marks[0].low[1:]
        np.testing.assert_array_equal(shown, theirs.forecast[:, 0])


def test_a_speed_is_scaled_in_any_units():
    ours, theirs = forecast_in("m/s", multiplicative()), forecast_in("kts", multiplicative() * 3600 / 1852)
    assert ours.data.attrs["adjust"] == theirs.data.attrs["adjust"] == "scale"
    np.testing.assert_allclose(theirs.forecast * 1852 / 3600, ours.forecast, rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "option", "message"),
    [
        ({"adjust": "scale"}, "adjust", "cannot be scaled"),
        ({"adjust": "scale", "quantity": {"x": "temperature"}}, "units", "x has no units"),
        ({"at": "soon"}, "at", "not a date"),
        ({"test_from": "2001-13"}, "test_from", "not a date"),
        ({"weight": {"hour": -1}}, "weight", "at least 0"),
        ({"weight": {"moon": 1}}, "weight", "nothing named 'moon'"),
        ({"every": "90min"}, "every", "multiple of the step"),
    ],
)
def test_a_refusal_carries_its_option(options, option, message):
    with pytest.raises(ClimguiError, match=message) as refusal:
        forecast_in("", red_noise(500), **options)
    assert refusal.value.options == (option,)


def test_the_forecast_and_its_members_are_dated():
    x = red_noise(500)
    result = forecast_in("m", x, at=pd.Timestamp("2001-01-20 03:00"), adjust="none", weight={"hour": 2})
    assert list(result.forecast["valid_time"].dt.hour) == [4, 5, 6, 7, 8, 9]
    hours = (result.members["analogue_time"].values - np.datetime64("2001")) // np.timedelta64(1, "h")
    np.testing.assert_allclose(result.members, x[hours[:, None] + np.arange(1, 7)], rtol=1e-6)
    assert result["feature_weight"].sel(feature="hour") == 2


def test_a_variable_measured_less_often_than_its_table_keeps_its_own_step(tmp_path):
    hourly = np.where(np.arange(9000) % 6 == 1, red_noise(9000), np.nan)
    assert forecast(tmp_path, "10min", x=hourly).data["lead_time"].values.tolist() == list(range(1, 25))


def test_a_short_record_is_refused_with_the_numbers(tmp_path):
    with pytest.raises(ClimguiError, match=r"needs 49 unbroken steps .* Its 60 steps"):
        forecast(tmp_path, x=red_noise(60))


def test_a_click_gives_the_forecast_of_that_time(tmp_path):
    x, at = red_noise(3000), "2001-03-01 05:00"
    views = climgui.views(forecast(tmp_path, x=x), Focus(time=parse_time(at, GREGORIAN)))
    direct = forecast(tmp_path, x=x, at=at).data
    assert list(views["dates"].times) == list(direct["analogue_time"])
    np.testing.assert_array_equal(views["forecast"].marks[0].low[1:], direct["forecast"][:, 0])


def scores(source, method, **options):
    data = climgui.analogues(source, method=method, every="5h", **options).data
    return data["crps"].sel(lead=[1, 6, 24]).to_numpy(), data["coverage"].sel(interval=90, lead=[1, 6, 24])


def test_the_forest_halves_the_published_trees_error_on_load(real_data):
    source = climgui.open(real_data / "series/PJME_hourly.csv")
    (forest, coverage), (tree, _) = (scores(source, method) for method in METHODS[:2])
    nearest, _ = scores(source, "nearest", analogues=50)
    np.testing.assert_allclose(tree[:2], [[1172, 2403, 1786], [1069, 5197, 2186]], rtol=0.06)
    np.testing.assert_allclose(nearest[0], [453, 1465, 1540], rtol=0.1)
    assert (forest[0] <= tree[0] * [1 / 2, 1 / 2, 2 / 3]).all()
    np.testing.assert_allclose(coverage, 90, atol=3)


@pytest.mark.parametrize(
    ("file", "name"),
    [("series/merra2_NE_hourly_2000-2017.csv", "T2M_degC"), ("metocean/resourcecode_hourly_1994-1999.csv", "hs")],
)
def test_the_forest_beats_the_tree_persistence_and_climatology(real_data, file, name):
    source = climgui.open(real_data / file)
    (forest, _), (tree, _) = (scores(source, method, var=name) for method in METHODS[:2])
    assert (forest[0] < tree.min(axis=0)).all()
