import numpy as np
import pytest
import xarray as xr
from pytest import approx

import climgui
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import red_noise, station, table
from tests.records import time_axis

PERIODS = {"change_base": "1981/2010", "change_future": "2011/2040"}
DAYS = 10957  # in each
SUMMER = (1 - np.cos(2 * np.pi * (np.arange(DAYS) - 14) / 365.25)) / 2


def model(**variables):
    """Each is its base period, its future and its units."""
    data = {
        name: ("time", np.append(base, future), {"units": units}) for name, (base, future, units) in variables.items()
    }
    return xr.Dataset(data, {"time": time_axis(2 * DAYS, start="1981-01-01")})


def warmer(by, wider=1.0):
    weather = 3 * red_noise(np.random.default_rng(4), DAYS, 0.7)
    return model(tasmax=(273 + 20 * SUMMER + weather, 273 + 20 * SUMMER + wider * weather + by, "K"))


def july(series):
    return series[series.index.month == 7]


def test_the_change_comes_by_site_season_and_quantile():
    places = {"site": ["north", "south"], "lat": ("site", [60.0, 50.0]), "lon": ("site", [5.0, 5.0])}
    record = xr.concat([station(30)[["tmax"]]] * 2, "site").assign_coords(places)
    run = xr.concat([warmer(1 + 4 * SUMMER), warmer(2, wider=1.3)], "site").assign_coords(places).isel(site=[1, 0])
    result = climgui.generate(record, years=300, change_from=run, **PERIODS)
    real, north, south = table(station(30)).tmax, *(table(result.data.isel(site=n)).tmax for n in (0, 1))
    assert july(north).mean() - july(real).mean() == approx(5, abs=0.25)
    assert north[north.index.month == 1].mean() - real[real.index.month == 1].mean() == approx(1, abs=0.25)
    tails = july(south).quantile([0.05, 0.95]) - july(real).quantile([0.05, 0.95])
    assert tails.to_numpy() == approx(2 + 0.3 * 3 * np.array([-1.645, 1.645]), abs=0.4)
    assert not result.fitness().unfit
    assert "It stands for 2011 to 2040" in result.summary()


@pytest.mark.parametrize(("wet", "heavier"), [(0.8, 1.25), (1.2, 1.0)])
def test_wet_days_change_apart_from_their_amounts(wet, heavier):
    random = np.random.default_rng(6)
    chance, amounts = random.random(DAYS), 2 + random.gamma(1, 5, DAYS)
    base, future = (np.where(chance < 0.25 * a, b * amounts, 0.05) / 86400 for a, b in ((1, 1), (wet, heavier)))
    record = station(30)[["precip"]]
    result = climgui.generate(record, years=400, change_from=model(pr=(base, future, "kg m-2 s-1")), **PERIODS)
    ours, theirs = (rain[rain > 0.3 + 1e-6] for rain in (table(result.data).precip, table(record).precip))
    assert len(ours) / 400 / (len(theirs) / 30) == approx(wet, rel=0.025)
    assert ours.mean() / theirs.mean() == approx(heavier, rel=0.025)
    assert not result.fitness().unfit


def test_an_ensemble_gives_its_mean_change_to_hourly_values_in_other_units_with_no_step_at_midnight():
    hours = np.arange(24 * 1461)
    values = 50 + 9 * np.sin(hours * np.pi / 12) + 6 * red_noise(np.random.default_rng(0), len(hours), 0.999)
    record = xr.Dataset({"t2m": ("time", values, {"units": "degF"})}, {"time": time_axis(len(hours), "1h")})
    run = xr.concat([warmer(1, 2), warmer(3, 2)], "member").assign_coords(member=["a", "b"])
    result = climgui.generate(record, years=40, change_from=run, **PERIODS)
    made, real = table(result.data).t2m, table(record).t2m
    assert float(result["expected_mean"][0]) - real.mean() == approx(1.8 * 2, abs=0.2)
    steps = made.diff().abs().groupby(made.index.hour).mean()
    assert steps[0] == approx(steps[12], rel=0.1)
    assert "the 2 members" in result.summary()


def test_a_monthly_model_gives_its_mean_change_and_the_base_follows_the_record():
    run, record = climgui.Input(warmer(2), resample="month"), station(30)
    record["time"] = time_axis(record.sizes["time"], start="1981-01-01")
    result = climgui.generate(record, years=5, change_from=run, change_future="2011/2040")
    assert (result["expected_mean"] - result["observed_mean"]).to_numpy() == approx([0, 2, 2], abs=0.02)
    assert "since 1981 to 2010" in result.summary()
    assert "no counterpart of precip" in result.summary()


@pytest.mark.parametrize(
    ("names", "options", "words"),
    [
        (["tmax"], {"change_future": "2031/2060"}, "lacks 20 of the years"),
        (["tmax"], {"change_future": "2031/2034"}, "so few would be weather"),
        (["tmax"], {"change_future": None}, "not the years to generate for"),
        (["precip"], {}, "has a counterpart"),
    ],
)
def test_a_change_that_cannot_be_taken_is_refused(names, options, words):
    with pytest.raises(ClimguiError, match=words):
        climgui.generate(station(3)[names], change_from=warmer(2), **PERIODS | options)


def test_the_change_of_canesm2_shows_in_the_mean_and_both_tails(real_data):
    source = climgui.open(real_data / "series/canesm2_daily_3sites_1950-2100.nc")
    periods = {"change_base": "1981/2010", "change_future": "2041/2070"}
    made = climgui.generate(source, period="1981/2010", years=500, change_from=source, **periods).data["tasmax"][0]
    future = climgui.extract(source, period="2041/2070").data["tasmax"]
    assert made.mean("time").to_numpy() == approx(future.mean("time").to_numpy(), abs=0.3)
    assert np.quantile(made, [0.01, 0.99], axis=0) == approx(np.quantile(future, [0.01, 0.99], axis=0), abs=0.3)
