"""Other files beside the data, and shorter steps."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.api.scripts import as_command
from climgui.cli import main
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.inputs import Forecasting, OpenInput
from climgui.data.merging import merged
from climgui.data.selection import Selection


def table(step, periods, start="2021-01-01", **columns):
    times = pd.date_range(start, periods=periods, freq=step)
    return pd.DataFrame({name.replace("_in_", " (") + ")" * ("_in_" in name): v for name, v in columns.items()}, times)


def plane(lat, lon, periods=4, name="z"):
    """A field that is linear in time and space, which interpolation must give back."""
    values = np.arange(periods)[:, None, None] + np.array(lat)[:, None] + 0.5 * np.array(lon)
    coords = {"time": pd.date_range("2021", periods=periods), "lat": lat, "lon": lon}
    return xr.Dataset({name: (("time", "lat", "lon"), values, {"units": "m"})}, coords)


def test_daily_values_hold_for_their_hours_and_amounts_are_shared_but_nothing_crosses_a_gap():
    daily = table("D", 4, "2021-01-01 12:00", temp_in_degC=[1.0, 2, 3, 4], rain_in_mm=[24.0, 0, 5, 48])
    options = {"with_": daily.drop(daily.index[2])}
    result = climgui.extract(table("h", 96, load=np.arange(96.0)), **options)
    np.testing.assert_array_equal(result["temp"], np.repeat([1, 2, np.nan, 4], 24))
    np.testing.assert_allclose(result["rain"], np.repeat([1, 0, np.nan, 2], 24))
    assert any("72 of the data's 96 times" in note for note in result.notes)
    again = climgui.extract(table("h", 96, load=np.arange(96.0)), resample="1d", **options)
    np.testing.assert_allclose(again["rain"], [24, 0, np.nan, 48])


def test_a_finer_source_is_resampled_but_instants_are_taken_at_the_same_time():
    hourly = table("h", 48, temp_in_degC=np.arange(48.0), rain_in_mm=np.tile([0.0, 1, 2], 16))
    daily = climgui.extract(table("D", 2, a=[1.0, 2]), with_=hourly)
    assert (daily["temp"].values.tolist(), daily["rain"].values.tolist()) == ([11.5, 35.5], [24, 24])
    three_hourly = climgui.extract(table("3h", 16, a=np.arange(16.0)), with_=hourly)
    np.testing.assert_array_equal(three_hourly["temp"], np.arange(0, 48, 3))
    np.testing.assert_array_equal(three_hourly["rain"], 3)


def test_calendars_are_matched_by_date():
    times = xr.date_range("2020-02-27", periods=4, calendar="noleap", use_cftime=True)
    model = xr.Dataset({"b": ("time", [27.0, 28, 1, 2])}, {"time": times})
    result = climgui.extract(table("D", 5, "2020-02-27", a=np.arange(5.0)), with_=model)
    np.testing.assert_array_equal(result["b"], [27, 28, np.nan, 1, 2])


def test_the_command_joins_files_with_their_own_options_and_repeats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table("h", 48, load=np.arange(48.0)).rename_axis("time").to_csv("load.csv")
    table("h", 48, load=np.arange(48.0), spare=1.5).rename_axis("time").to_csv("local.csv")
    plane([50.0, 51], [0.0, 1]).to_netcdf("grid.nc")
    words = "extract load.csv --with local.csv --with-time-zone +02:00 --with-var load --with grid.nc --with-point 51,1"
    assert main([*words.split(), "--derive", "d = load_2 - load + z", "--var", "d", "-o", "out.nc"]) == 0
    result = climgui.load("out.nc")
    np.testing.assert_allclose(result["d"], 2 + np.repeat([51.5, 52.5], 24)[:46])
    assert [entry.name for entry in result.provenance.inputs] == ["load.csv", "local.csv", "grid.nc"]
    assert climgui.rerun("out.nc").data.equals(result.data)
    assert "--with-time-zone +02:00" in as_command(result)


@pytest.mark.parametrize("place", [{}, {"point": (51, 1)}, {"box": (50.5, 52, 0.5, 3)}, {"box_mean": True}])
def test_a_field_on_another_grid_is_regridded_and_a_series_holds_everywhere(place):
    other = plane(np.arange(40.25, 60, 0.7), np.arange(-9.1, 12, 0.7), name="other")
    options = {"with_": [other, table("D", 4, day_number=np.arange(4.0))], "derive": "d = other - z + day_number"}
    result = climgui.extract(plane([50.0, 51, 52], [0.0, 1, 2]), **options, **place)
    np.testing.assert_allclose(result["d"], result["day_number"], atol=0.01)
    np.testing.assert_allclose(result["day_number"].values.reshape(4, -1)[:, -1], np.arange(4))


def test_stations_take_a_field_at_their_positions_and_other_stations_by_name():
    times = pd.date_range("2021", periods=4)
    places = {"site": ["A", "B", "C"], "lat": ("site", [50.5, 51, 70]), "lon": ("site", [0.5, 2, 0])}
    stations = xr.Dataset({"a": (("time", "site"), np.ones((4, 3)))}, {"time": times, **places})
    named = xr.Dataset({"b": (("time", "site"), np.tile([3.0, 1], (4, 1)))}, {"time": times, "site": ["C", "A"]})
    result = climgui.extract(stations, with_=[plane([49.0, 50, 51, 52], [-1.0, 0, 1, 2]), named])
    np.testing.assert_allclose(result["z"][0], [50.75, 52, np.nan], atol=0.01)
    np.testing.assert_array_equal(result["b"][0], [1, np.nan, 3])
    assert climgui.extract(table("D", 4, a=1.5), position=(51, 1), with_=plane([50.0, 51], [0.0, 1]))["z"][0] == 51.5


@pytest.mark.parametrize(
    ("data", "other", "words"),
    [
        (table("D", 3, a=1.5), table("D", 3, "1999", b=1.5), "1999-01-03 and the data from 2021-01-01.*share no time"),
        (table("D", 3, a=1.5), plane([50.0, 51], [0.0, 1]), "Choose a point or a site"),
        (plane([10.0, 11], [0.0, 1]), plane([50.0, 51], [0.0, 1]), "holds none|nowhere near"),
    ],
)
def test_what_cannot_be_joined_is_refused(data, other, words):
    with pytest.raises(ClimguiError, match=words) as refusal:
        climgui.extract(data, with_=other)
    assert refusal.value.options == ("with_",)


def test_interpolation_is_linear_turns_the_short_way_and_leaves_gaps():
    data = table("3h", 6, hs_in_m=[1.0, 4, 1, 9, 2, 5], mwd_in_degree=[350.0, 20, 20, 0, 90, 0])
    result = climgui.extract(data.drop(data.index[3]), interpolate="1h")
    assert result["time"].dt.hour.values.tolist() == [0, 1, 2, 3, 4, 5, 6, 12, 13, 14, 15]
    np.testing.assert_allclose(result["hs"], [1, 2, 3, 4, 3, 2, 1, 2, 3, 4, 5])
    np.testing.assert_allclose(result["mwd"][:4], [350, 0, 10, 20], atol=1e-6)


@pytest.mark.parametrize("stamp", ["start", "end"])
def test_interpolation_keeps_totals(stamp):
    rain = np.random.default_rng(0).gamma(0.5, 4, 16)
    data = table("3h", 16, "2021-01-01 03:00" if stamp == "end" else "2021", rain_in_mm=rain, hs_in_m=rain)
    options = {"interval": f"rain=amount {stamp}"}
    hourly = climgui.extract(data, interpolate="1h", **options)
    np.testing.assert_allclose(hourly["rain"], np.repeat(rain / 3, 3))
    assert hourly["hs"].notnull().all()
    daily = climgui.extract(hourly, resample="1d", var="rain")
    np.testing.assert_allclose(daily["rain"], rain.reshape(2, 8).sum(axis=1))


def test_months_are_shared_among_their_days_and_an_unfit_step_is_refused():
    monthly = table("MS", 3, rain_in_mm=[31.0, 56, 93])
    np.testing.assert_allclose(climgui.extract(monthly, interpolate="1d")["rain"], np.repeat([1, 2, 3], [31, 28, 31]))
    with pytest.raises(ClimguiError, match="a step of 3h"):
        climgui.extract(table("3h", 6, a=1.5), interpolate="2h")


def test_a_formula_takes_running_totals_as_amounts_per_step():
    totals = table("h", 72, "2021-01-01 01:00", tp_in_mm=np.tile(np.arange(1.0, 25), 3))
    for options in ({}, {"deaccumulate": True}):
        result = climgui.extract(totals, derive="twice (mm) = 2 * tp", var="twice", resample="1d", **options)
        np.testing.assert_allclose(result["twice"], [48, 48, 48])


def test_interpolation_completes_the_last_day_of_a_period():
    data = table("3h", 24, "2021-01-01", hs_in_m=np.arange(24.0) * 0.3)
    np.testing.assert_allclose(
        climgui.extract(data, interpolate="1h", period="2021-01-02")["hs"], np.arange(24, 48) / 10
    )
    until_noon = climgui.extract(data, interpolate="1h", period="2021-01-01/2021-01-01T12:00")
    np.testing.assert_allclose(until_noon["hs"], np.arange(13) / 10)


def test_a_daily_table_goes_with_the_local_days_of_zoned_hours():
    hours, daily = table("h", 96, load=np.arange(96.0)), table("D", 4, temp_in_degC=[1.0, 2, 3, 4])
    zoned = climgui.open(hours, time_zone="America/New_York")
    np.testing.assert_array_equal(climgui.extract(zoned, with_=daily)["temp"], np.repeat([1, 2, 3, 4], 24))
    np.testing.assert_array_equal(climgui.extract(zoned, with_=daily, resample="1d")["temp"], [2, 3, 4])


def test_a_forecast_gets_a_days_mean_only_once_the_local_day_has_ended():
    random = np.random.default_rng(0)
    hours, daily = table("h", 2400, load=random.normal(size=2400)), table("D", 100, temp_in_degC=np.arange(100.0))
    zoned = climgui.open(hours, time_zone="-05:00")
    other = OpenInput(climgui.open(daily), Selection(), Progress())
    joined = merged(zoned, Selection(), [other], Progress(), Forecasting(predictors=("temp",)))
    np.testing.assert_array_equal(joined.read(Selection(var=("temp",)))["temp"].dropna("time")[:25], [0] * 24 + [1])
    assert joined.times_of("temp")[0] % 86400 == 5 * 3600
