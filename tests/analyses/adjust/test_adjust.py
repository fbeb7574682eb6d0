import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.core.errors import ClimguiError

LEVELS = [0.01, 0.1, 0.5, 0.9, 0.99]


def days(first, years=30):
    return pd.date_range(str(first), f"{first + years - 1}-12-31")


def series(times, units="degC", name="tas", **coords):
    return lambda values: xr.Dataset({name: (("time", *coords), values, {"units": units})}, {"time": times, **coords})


def temperature(first, seed, bias=0.0, spread=3.0, swing=8.0, years=30):
    times = days(first, years)
    winter = np.cos(2 * np.pi * times.day_of_year.to_numpy() / 365.25)
    return series(times)(10 + bias - swing * winter + spread * np.random.default_rng(seed).normal(size=len(times)))


def rain(first, seed, wet, size, drizzle=0.0):
    random, times = np.random.default_rng(seed), days(first)
    amounts = np.where(random.random(len(times)) < wet, random.gamma(0.8, size, len(times)), 0)
    return series(times, "mm", "pr")(amounts + drizzle * random.random(len(times)))


def later(data, change):
    moved = data.assign_coords(time=days(2041)[: data.sizes["time"]])
    return moved.map(lambda variable: variable.copy(data=change(variable.to_numpy())))


def test_a_case_worked_by_hand():
    """The model's values are 0 to 1095 and the reference's their doubles. The future's highest half is 100 higher."""
    times = days(2001, 3)
    ranks = np.random.default_rng(0).permutation(len(times)).astype(float)
    made = series(times, "m", "level")
    future = ranks + 100 * (ranks > 547)
    result = climgui.adjust(made(future), reference=made(2 * ranks), historical=made(ranks), window="year")
    inner = (ranks > 11) & (ranks < 1083) & (np.abs(ranks - 547) > 12)
    np.testing.assert_allclose(result["level"][inner], (future + ranks)[inner], atol=1e-6)


def test_a_planted_change_is_kept_at_every_quantile_and_plain_mapping_distorts_it():
    observed, run = temperature(1981, 1), temperature(1981, 2, bias=-3, spread=5, swing=11)
    future = later(run, lambda values: values + 2 + 0.1 * values)
    planted = np.quantile(future["tas"], LEVELS) - np.quantile(run["tas"], LEVELS)
    for method, kept in (("delta", True), ("plain", False)):
        options = {"reference": observed, "historical": run, "method": method, "window": "year"}
        before, after = (np.quantile(climgui.adjust(each, **options)["tas"], LEVELS) for each in (run, future))
        assert np.allclose(after - before, planted, atol=0.03) == kept


def test_each_season_gets_its_own_correction_with_no_jump_between_months():
    observed, run = temperature(1981, 1, spread=0.3), temperature(1981, 2, swing=14, spread=0.3)
    result = climgui.adjust(run, reference=observed, historical=run)
    monthly = (result["tas"] - observed["tas"]).groupby("time.month").mean()
    assert np.abs(monthly).max() < 0.15
    by_day = (result["tas"] - run["tas"]).groupby("time.dayofyear").mean().to_numpy()
    assert np.abs(np.diff(by_day[:365])).max() < 0.3
    assert "adjustment helps" in result.summary()


def test_the_verdict_says_no_for_a_model_that_has_no_bias():
    for seed in range(5):
        run = temperature(1981, seed + 10)
        assert "does NOT help" in climgui.adjust(run, reference=temperature(1981, seed), historical=run).summary()


def test_a_drizzling_model_gets_the_share_of_dry_days_and_keeps_its_ratio():
    observed, run = rain(1981, 1, 0.3, 8), rain(1981, 2, 0.5, 3, drizzle=0.4)
    in_flux = run.assign(pr=(run["pr"] / 86400).assign_attrs(units="kg m-2 s-1"))
    options = {"reference": observed, "historical": in_flux}
    now, future = (climgui.adjust(each, **options)["pr"] for each in (in_flux, later(in_flux, lambda x: 1.2 * x)))
    assert now.attrs["units"] == "mm"
    for adjusted in (now, future):
        assert (adjusted == 0).mean() == pytest.approx((observed["pr"] == 0).mean().item(), abs=0.005)
    assert now.mean() == pytest.approx(observed["pr"].mean().item(), rel=0.03)
    wet = [0.8, 0.9, 0.99, 0.999]
    np.testing.assert_allclose(np.quantile(future, wet) / np.quantile(now, wet), 1.2, rtol=0.01)


def test_a_model_with_too_many_dry_days_has_some_made_wet():
    observed, run = rain(1981, 1, 0.5, 4), rain(1981, 2, 0.2, 9)
    first, second = (climgui.adjust(run, reference=observed, historical=run, seed=seed)["pr"] for seed in (0, 1))
    assert (first == 0).mean() == pytest.approx(0.5, abs=0.015)
    assert first.mean() == pytest.approx(observed["pr"].mean().item(), rel=0.05)
    assert first.max() < 3 * observed["pr"].max()
    assert not first.equals(second)


def test_a_long_run_keeps_its_trend():
    times = days(1951, 150)
    trend = np.linspace(0, 6, len(times))
    run = series(times)(trend + 5 * np.random.default_rng(0).normal(size=len(times)))
    observed = series(days(1951))(np.random.default_rng(1).normal(size=len(days(1951))))
    adjusted = climgui.adjust(run, reference=observed, method="delta")["tas"]
    raw, kept = (float(each[-10957:].mean() - each[:10957].mean()) for each in (run["tas"], adjusted))
    assert kept == pytest.approx(raw, abs=0.1)
    assert adjusted[-3650:].std() < 1.2


def test_a_hindcast_is_calibrated_on_the_steps_that_a_buoy_has():
    """The buoy is 10% higher, reports every hour in feet and fails in the worst storms."""
    hours = pd.date_range("2000", "2004", freq="h")
    truth = np.repeat(np.random.default_rng(0).gamma(3, 0.7, len(hours)), 3)[: len(hours)]
    buoy = pd.DataFrame({"WVHT (ft)": np.where(truth < 4.5, 1.1 * truth / 0.3048, np.nan)}, hours).loc["2002":]
    hindcast = pd.DataFrame({"hs (m)": truth, "mwd (degree)": 270.0}, hours).iloc[::3]
    for period in (None, "2000"):
        result = climgui.adjust(hindcast, reference=buoy, period=period)
        adjusted = result["hs"]
        np.testing.assert_allclose(adjusted * 0.3048, 1.1 * truth[::3][: len(adjusted)], rtol=1e-4)
    assert (result["mwd"] == 270).all()
    assert list(climgui.open(result).variables) == ["hs", "mwd"]


def test_members_sites_and_grids_each_meet_their_own_reference():
    times, random = days(1991, 10), np.random.default_rng(0)
    grid = {"lat": [50.0, 51, 52], "lon": [0.0, 1, 2, 3]}
    level = np.add.outer(np.arange(3), 10 * np.arange(4))
    observed = series(times, **grid)(level + random.normal(size=(len(times), 3, 4)))
    observed["tas"][:, 0, 0] = np.nan
    noise = random.normal(size=(len(times), 2, 3, 4)) + np.array([275, 290])[:, None, None]
    run = series(times, "K", member=["a", "b"], **grid)(noise)
    result = climgui.adjust(run, reference=observed)
    np.testing.assert_allclose(result["tas"].mean("time"), np.tile(np.where(level, level, np.nan), (2, 1, 1)), atol=0.1)
    assert any("missing at 1 place" in note for note in result.notes)
    stations = observed.isel(lat=xr.DataArray([1, 2], dims="site"), lon=xr.DataArray([3, 1], dims="site"))
    stations = stations.assign_coords(site=["x", "y"])
    np.testing.assert_allclose(climgui.adjust(run, reference=stations)["tas"].mean("time"), [[31, 12]] * 2, atol=0.1)
    at_sites = (
        run.isel(lat=0, lon=xr.DataArray([0, 1], dims="site"), drop=True)
        .drop_vars("lon")
        .assign_coords(site=["y", "x"])
    )
    np.testing.assert_allclose(
        climgui.adjust(at_sites, reference=stations)["tas"].mean("time"), [[12, 31]] * 2, atol=0.1
    )
    assert climgui.adjust(run, reference=stations.isel(site=0))["tas"].mean() == pytest.approx(31, abs=0.1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "nothing to adjust to"),
        ({"reference": temperature(1950, 0, years=10)}, "1981-01-01 to 2010-12-31 and the reference from 1950-01-01"),
        ({"reference": temperature(1990, 0).isel(time=slice(60))}, "for 60 days.*At least 292"),
        ({"reference": temperature(1990, 0, years=2), "method": "delta"}, "for 730 days.*At least 1,058"),
        ({"reference": temperature(1990, 0).isel(time=days(1990).month > 2)}, "nothing for Jan, Feb"),
        ({"reference": series(days(1981), "m/s")(np.ones(10957))}, "in degC, and cannot be set beside tas in m/s"),
        ({"reference": temperature(1981, 0).resample(time="MS").mean()}, "--resample month"),
        ({"reference": temperature(1981, 0), "correction": "ratio"}, "no floor at zero"),
    ],
)
def test_refusals_give_the_numbers(options, words):
    with pytest.raises(ClimguiError, match=words):
        climgui.adjust(temperature(1981, 1), **options)


def test_by_default_a_climate_run_keeps_its_change_and_a_hindcast_is_calibrated():
    observed, run = temperature(1981, 1), temperature(1981, 2, spread=6, years=120)
    run["tas"] += 4 * (run["time"].dt.year > 2040)
    result = climgui.adjust(run, reference=observed)
    change = result["tas"].sel(time=slice("2071", None)).mean() - result["tas"].sel(time=slice(None, "2010")).mean()
    assert float(change) == pytest.approx(4, abs=0.3)  # plain mapping halves it
    hindcast = temperature(1981, 1, spread=6) + temperature(1981, 3, bias=-10, swing=0)
    hindcast["tas"].attrs["units"] = "degC"
    assert climgui.adjust(hindcast, reference=observed).data.attrs["method"] == "plain"


def test_an_adjusted_wind_stays_under_its_gust():
    times, random = days(2001, 3), np.random.default_rng(0)
    wind = 8 * random.weibull(2, len(times))
    model = series(times, "m/s", "ws")(wind).merge(series(times, "km/h", "gust")(3.6 * (wind + 1)))
    observed = series(times, "m/s", "ws")(1.3 * wind)
    result = climgui.adjust(model, reference=observed)
    assert result["ws"].to_numpy() == pytest.approx(1.3 * wind, rel=1e-3)
    assert result["gust"].to_numpy() == pytest.approx(3.6 * np.maximum(wind + 1, 1.3 * wind), rel=1e-3)


def test_a_skewed_variable_of_no_known_floor_is_scaled_and_stays_positive():
    times, random = days(2001, 3), np.random.default_rng(0)
    made, flow = series(times, "m3/s", "discharge"), random.lognormal(3, 1, len(times))
    result = climgui.adjust(made(flow / 4), reference=made(flow / 2), historical=made(flow), window="year")
    assert np.median(result["discharge"] / flow) == pytest.approx(1 / 8, rel=0.01) and result["discharge"].min() > 0


def test_units_that_one_side_lacks_are_taken_from_the_other_only_if_the_sizes_agree():
    times, heights = days(2001, 3), np.random.default_rng(0).gamma(2, 1, 1095)
    model = series(times, "", "hs")(heights[: len(times)])
    metres, feet = (series(times, units, "hs")(model["hs"].to_numpy() * k) for units, k in (("m", 1.1), ("ft", 3.6)))
    assert climgui.adjust(model, reference=metres)["hs"].attrs["units"] == "m"
    with pytest.raises(climgui.ClimguiError, match="no stated units, and cannot be set beside hs in ft"):
        climgui.adjust(model, reference=feet)
