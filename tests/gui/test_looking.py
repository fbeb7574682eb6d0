"""The views of open data, beside the same numbers from xarray and pandas."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climgui.plotting.styling import finished

DAYS = pd.date_range("2001-01-01", "2004-12-31")


@pytest.fixture
def weather(user, tmp_path):
    noise = np.random.default_rng(0).normal(size=(5, len(DAYS), 4, 5))
    cycle = -8 * np.cos(2 * np.pi * DAYS.day_of_year.to_numpy() / 365.25)[:, None, None]
    fields = {
        "msl": (101_000 + 900 * noise[0], "Pa"),
        "t2m": (283 + cycle + noise[1], "K"),
        "u10": (6 + noise[2], "m s-1"),
        "v10": (0.3 * noise[3], "m s-1"),
        "tasmax": (15 + cycle + noise[4], "degC"),
    }
    data = xr.Dataset(
        {name: (("time", "lat", "lon"), values, {"units": units}) for name, (values, units) in fields.items()},
        {"time": DAYS, "lat": 50.0 + np.arange(4), "lon": np.arange(5.0)},
    )
    data.to_netcdf(tmp_path / "weather.nc")
    user.open(tmp_path / "weather.nc")
    return data


def look(user, panel, title, **controls):
    user.settle()
    user.pick(user.panels[panel].pane.chooser, title)
    for widget in user.panels[panel].pane.controls.widgets:
        if (name := widget.objectName().removeprefix("data-")) in controls:
            user.pick(widget.editor, controls[name])
    return finished(user.view(panel))


def test_pressure_comes_in_hectopascals_with_isobars_and_arrows(user, weather):
    user.workspace.show_variable("msl")
    view = look(user, "map", "Map of msl")
    assert (view.colours.label, view.colours.units, view.contour_interval) == ("Sea-level pressure", "hPa", 4)
    np.testing.assert_allclose([view.values, view.contours], [weather["msl"][0] / 100] * 2)
    np.testing.assert_allclose([view.arrows.east, view.arrows.north], [weather["u10"][0], weather["v10"][0]])
    view = look(user, "map", "Map of msl", contours="t2m", arrows="none")
    np.testing.assert_allclose(view.contours, weather["t2m"][0] - 273.15)
    assert view.arrows is None


def test_the_map_follows_the_preparation(user, weather):
    user.workspace.show_variable("t2m")
    user.workspace.select({"resample": "month", "anomaly": True})
    user.workspace.set_time(user.workspace.source.source.times[50])
    view, februaries = finished(user.view("map")), weather["t2m"].resample(time="MS").mean()[1::12]
    assert (view.title, view.colours.scale, view.colours.units) == ("2001-02", "diverging", "°C")
    np.testing.assert_allclose(view.values, februaries[0] - februaries.mean("time"), atol=1e-6)
    user.workspace.select({"resample": None, "anomaly": False, "convert": ("K",)})
    assert finished(user.view("map")).colours.units == "K"


def test_the_mean_anomaly_and_differences_of_the_selection(user, weather):
    t2m, same = weather["t2m"], np.testing.assert_allclose
    user.workspace.show_variable("t2m")
    late, early = (t2m.sel(time=years).convert_calendar("noleap") for years in (slice("2003", None), slice("2002")))
    same(look(user, "map", "Difference").values, late.mean("time") - early.mean("time"), atol=1e-9)
    user.workspace.select({"period": "2001/2004"})
    user.settle()
    user.pick(user.panels["map"].pane.chooser, "Anomaly")
    user.settle()
    assert "Choose a shorter period" in user.panels["map"].pane.message.text()

    user.workspace.select({"period": "2003-07/2003-07"})
    julys = t2m[t2m["time.month"] == 7].groupby("time.year").mean()
    same(finished(user.view("map")).values, julys[2] - julys.mean("year"), atol=1e-9)
    same(look(user, "map", "Mean").values, julys[2] - 273.15)
    same(look(user, "map", "Difference", less="the other").values, julys[2] - julys[[0, 1, 3]].mean("year"), atol=1e-9)
    warmest = weather["tasmax"].sel(time="2003-07").mean("time")
    same(look(user, "map", "Difference", less="tasmax").values, julys[2] - 273.15 - warmest)


def test_the_charts_of_a_point(user, weather):
    user.workspace.show_variable("t2m")
    user.workspace.select({"point": (51, 2)})
    point = weather.sel(lat=51, lon=2).to_dataframe()
    point["t2m"] -= 273.15  # as on the map
    panels = look(user, "series", "Variables together").views
    assert sum(len(panel.marks) for panel in panels) == 5 and len({panel.x.limits for panel in panels}) == 1

    scatter = look(user, "series", "Scatter", against="tasmax")
    np.testing.assert_allclose([scatter.marks[0].x, scatter.marks[0].y], point[["tasmax", "t2m"]].T)
    assert " at 51°N 2°E:" in scatter.title
    assert scatter.title.endswith(f"r = {point['t2m'].corr(point['tasmax']):.2f}")

    table = point["t2m"].groupby([DAYS.year, DAYS.strftime("%m-%d")]).mean().unstack()
    np.testing.assert_allclose(look(user, "series", "Calendar").values, table)
    *_, mean, chosen = look(user, "series", "Years overlaid", year="2002").marks
    np.testing.assert_allclose(mean.y, table.drop(columns="02-29").mean())
    np.testing.assert_allclose(chosen.y, point["t2m"]["2002"])

    rose = look(user, "series", "Rose")
    assert rose.shares.sum() == pytest.approx(100) and rose.shares[12].sum() > 99  # from the west

    user.workspace.select({"season": "DJF"})
    winters = look(user, "series", "Calendar")
    assert winters.y.categories == ["2001/02", "2002/03", "2003/04"]
    np.testing.assert_allclose(winters.values[2], point["t2m"]["2003-12":"2004-02"])


def test_a_winters_anomaly_names_the_winters_of_its_base(user, weather):
    user.workspace.select({"season": "DJF", "period": "2003-12/2004-02"})
    assert look(user, "map", "Anomaly").title.endswith("less the same days of 2001/02–2003/04")


def test_the_series_under_a_map_has_its_units(user, weather):
    user.workspace.show_variable("msl")
    series = look(user, "series", "Series")
    assert series.y.units == "hPa" and "in Pa" in user.panels["series"].pane.note.text()
    assert series.marks[0].y.mean() == pytest.approx(1010, abs=1)
    user.workspace.show_variable("t2m")
    user.workspace.select({"anomaly": True})
    assert look(user, "series", "Series").marks[0].y.mean() == pytest.approx(0, abs=0.1)


def test_the_colours_hold_the_whole_record_and_its_deepest_low(user, tmp_path):
    level = 1015 + 8 * np.random.default_rng(0).normal(size=len(DAYS))
    level[700] = 960
    values = level[:, None, None] + np.arange(20.0).reshape(4, 5) / 5
    coords = {"time": DAYS, "lat": 50.0 + np.arange(4), "lon": np.arange(5.0)}
    xr.Dataset({"msl": (tuple(coords), values, {"units": "hPa"})}, coords).to_netcdf(tmp_path / "low.nc")
    user.open(tmp_path / "low.nc")
    low, high = user.view("map").colours.limits
    assert ((values < low) | (values > high)).mean() < 0.003 and low > 980
    for step in (700, 0):
        user.workspace.set_time(user.workspace.source.source.times[step])
        assert user.view("map").colours.limits == (960, high)


def test_a_rose_takes_the_ticked_direction_in_sectors_that_suit_it(user, tmp_path):
    steps = np.arange(1440) % 24 * 15.0
    table = {"time": DAYS[:1440], "HS": 1 + steps / 360, "DIRP": steps, "DIRM": np.arange(1440) / 4 + 0.1}
    pd.DataFrame(table).to_csv(tmp_path / "sea.csv", index=False)
    user.open(tmp_path / "sea.csv")
    user.workspace.show_variable("HS")
    rose = look(user, "series", "Rose")
    np.testing.assert_allclose(rose.shares.sum(axis=1), np.full(24, 100 / 24))
    assert "from or to, as in the file" in rose.title
    user.workspace.select({"var": ("HS", "DIRM")})
    np.testing.assert_allclose(look(user, "series", "Rose").shares.sum(axis=1), np.full(16, 100 / 16))
    assert len(look(user, "series", "Rose", direction="DIRP", sectors="16").shares) == 16
    assert "false spikes" in user.panels["series"].pane.note.text()
