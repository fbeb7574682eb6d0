"""The analogues of a map."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter
from sklearn.neighbors import NearestNeighbors

import climgui
from climgui.core.errors import ClimguiError
from climgui.core.views import Focus

LAT, LON = np.arange(30.0, 80, 10), np.arange(0.0, 60, 10)


def field(days=1461, seed=0, memory=0.8, step="D", name="slp"):
    values = lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=(days, 5, 6)), axis=0).cumsum(axis=2)
    coords = {"time": pd.date_range("2001", periods=days, freq=step), "lat": LAT, "lon": LON}
    return xr.DataArray(101_000 + 10 * LAT[:, None] + 300 * values, coords, name=name, attrs={"units": "Pa"})


def score(ours, theirs, similarity):
    """Of two (step, lat, lon) sequences, from the textbook."""
    weights = np.where(np.isnan(ours[0]), 0, np.cos(np.radians(LAT))[:, None]).ravel()
    if similarity == "gradient":
        a, b = ([np.concatenate([np.diff(m, axis=k).ravel() for k in (0, 1)]) for m in each] for each in (ours, theirs))
        return np.mean(100 * np.nansum(np.abs(np.subtract(a, b)), 1) / np.nansum(np.maximum(np.abs(a), np.abs(b)), 1))
    a, b = (np.nan_to_num(each).reshape(len(each), -1) for each in (ours, theirs))
    if similarity == "rmse":
        return np.sqrt(np.average((a - b) ** 2, axis=1, weights=weights).mean())
    covariances = [np.cov(x, y, aweights=weights) for x, y in zip(a, b, strict=True)]
    return np.mean([c[0, 1] / np.sqrt(c[0, 0] * c[1, 1]) for c in covariances])


def brute_force(data, day, similarity, length, count):
    times, values = data.indexes["time"], data.to_numpy()
    fraction = (times.day_of_year - 1) / (365 + times.is_leap_year)
    away = np.abs(fraction - fraction[day])
    scores = {
        step: score(values[day - length + 1 : day + 1], values[step - length + 1 : step + 1], similarity)
        for step in np.flatnonzero(np.minimum(away, 1 - away) * 365.2425 <= 30.5)
        if step >= length - 1 and (times[step] - times[step - length + 1]).days == length - 1
    }
    chosen = [day]
    for step in sorted(scores, key=scores.get, reverse=similarity == "correlation"):
        if all(abs((times[step] - times[other]).days) >= 7 for other in chosen):
            chosen.append(step)
    return times[chosen[1 : count + 1]], [scores[step] for step in chosen[1 : count + 1]]


@pytest.mark.parametrize("length", [1, 3])
@pytest.mark.parametrize("similarity", ["rmse", "correlation", "gradient"])
def test_the_analogues_equal_a_brute_force_search(similarity, length):
    data = field().drop_isel(time=range(740, 745))
    data[:, 0, 0] = np.nan
    result = climgui.analogues(data, like="2002-01-10", similarity=similarity, history=length, analogues=12)
    dates, scores = brute_force(data, 374, similarity, length, 12)
    assert list(result["analogue_time"].values) == list(dates)
    np.testing.assert_allclose(result["analogue_score"], scores, rtol=1e-4)
    np.testing.assert_allclose(result["analogue_map"], data.sel(time=dates), rtol=1e-6)
    for day in (5, 600, 1400):
        own = data.indexes["time"][day]
        offsets = (brute_force(data, day, similarity, length, 12)[0] - own).days
        assert list(result["catalogue_offset"].sel(day=own).values) == list(offsets)


def test_a_search_of_the_whole_year_finds_what_scikit_learn_finds():
    data = field(500)
    result = climgui.analogues(data, like="2001-06-01", season_window="183d", apart="0d", analogues=5)
    rows = (data - data.mean("time")).to_numpy() * np.sqrt(np.cos(np.radians(LAT)))[:, None]
    nearest = NearestNeighbors(n_neighbors=5).fit(rows.reshape(500, -1)).kneighbors()[1]
    np.testing.assert_array_equal(result["catalogue_offset"], nearest - np.arange(500)[:, None])


def test_what_followed_is_the_mean_of_the_later_maps_and_never_the_days_own_future():
    data = field()
    data.loc["2003-05-03"] = data.loc["2003-05-10"] + 1
    result = climgui.analogues(data, like="2003-05-10", horizon="8d", analogues=6)
    dates = pd.DatetimeIndex(result["analogue_time"].values)
    assert dates[0] == pd.Timestamp("2003-05-03")
    for lead, used in ((2, dates), (8, dates[1:])):
        mean = data.sel(time=used + pd.Timedelta(days=lead)).mean("time")
        np.testing.assert_allclose(result["followed_map"].sel(lead=lead), mean, rtol=1e-6)
    came, mean = data.sel(time=["2003-05-18"]).to_numpy(), mean.to_numpy()[None]
    assert result["rmse"].sel(forecaster="analogues", lead=8) == pytest.approx(score(came, mean, "rmse"), rel=1e-3)


def test_a_planted_warming_is_found(tmp_path):
    maps, weather = field(3652), (field(3652, 1, name="tas") / 300 - 50).assign_attrs(units="K").isel(lon=slice(3))
    weather.loc["2006":] += 6
    warmed = climgui.analogues(maps, like="2004-07-01", composite_file=weather)
    assert "more than chance explains" in warmed.summary()
    assert warmed["composite_significant"].mean() > 0.9
    early, late = (pd.DatetimeIndex(each) for each in warmed["period_time"].values)
    assert early.year.max() == 2005 and late.year.min() == 2006
    np.testing.assert_allclose(warmed["composite"][1], weather.sel(time=late).mean("time"), rtol=1e-6)
    station = climgui.analogues(maps, like="2004-07-01", composite_file=weather[:, 0, 0].to_series())
    np.testing.assert_allclose(station["period_value"][0], weather[:, 0, 0].sel(time=early), rtol=1e-6)
    for result in (warmed, station):
        loaded = climgui.load(climgui.save(result, tmp_path / "a.nc"))
        assert loaded.summary() == result.summary() and loaded.methods()
        assert list(climgui.views(loaded)) == list(climgui.views(result))
        for export in loaded.exports():
            climgui.save(loaded, tmp_path / "a.csv", export.name)
    assert climgui.save_figures(warmed, tmp_path, dpi=30)


def test_years_that_differ_by_chance_are_seldom_called_a_change():
    maps, random = climgui.open(field(3652)), np.random.default_rng(0)
    times, alarms = pd.date_range("2001", periods=3652), 0
    for _ in range(40):
        weather = pd.Series(random.normal(size=3652) + random.normal(size=10)[times.year - 2001], times, name="x")
        result = climgui.analogues(maps, like="2004-07-01", composite_file=weather)
        alarms += "more than chance explains" in result.summary()
    assert alarms <= 5  # 2 are expected


def test_an_unprecedented_map_is_called_unusual():
    data = field()
    data.loc["2002-03-01"] = data.loc["2003-03-05"]
    data.loc["2002-09-01", 50] -= 7000
    assert "is unusual" in climgui.analogues(data, like="2002-09-01").summary()
    assert "not unusual" in climgui.analogues(data, like="2002-03-01").summary()


def test_analogues_keep_the_time_of_day():
    result = climgui.analogues(field(3000, step="6h"), like="2002-01-10 18:00", analogues=5)
    assert set(result["analogue_time"].dt.hour.values) == {18}


def test_the_next_step_starts_from_the_day_under_the_cursor():
    data, focus = field(), Focus(time=int(pd.Timestamp("2003-02-01").timestamp()))
    forecast = climgui.analogues(data, point=(50, 20), baseline="ridge", every="30d")
    for earlier in (forecast, climgui.analogues(data, like="2002-01-10")):
        options = {**earlier.provenance.data.selection, **earlier.next_steps(focus)[-1].options}
        assert climgui.analogues(data, **options).title() == "Maps like 2003-02-01"


@pytest.mark.parametrize(
    ("options", "option", "message"),
    [
        ({"like": "2020-01-01"}, "like", "run from 2001-01-01 to 2004-12-31"),
        ({"season": "JJA"}, "like", "the nearest is on 2001-08-31"),
        ({"like": "2001-01-01", "history": 3}, "like", "no 3 maps in a row"),
        ({"point": (50, 20)}, "like", "need 4 cells"),
        ({"holidays": "US"}, "holidays", "makes no forecast"),
        ({"late_from": "2010"}, "late_from", "run from 2001-01-01 to 2004-12-31"),
        ({"period": "2002", "season_window": "2d"}, "season_window", "hold 0 analogues"),
    ],
)
def test_a_refusal_says_how_far_the_maps_reach(options, option, message):
    with pytest.raises(ClimguiError, match=message) as refusal:
        climgui.analogues(field(), **{"like": "2002-01-10", **options})
    assert refusal.value.options[0] == option
