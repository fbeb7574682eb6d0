import numpy as np
import pytest
import xarray as xr
from pytest import approx

import climgui
from climgui.analyses.generate import derived
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import red_noise, station, table
from tests.records import time_axis

HEATING = "heating (MW) = 20 * max(15 - tmax, 0)"


def test_warming_lowers_heating_demand_even_if_only_that_is_selected():
    record = station(10)
    result = climgui.generate(record, years=60, derive=HEATING, var="heating", shift="tmax=3")
    made = table(result.data)
    assert made.heating.to_numpy() == approx(20 * np.maximum(15 - made.tmax.to_numpy(), 0), abs=1e-3)
    assert made.heating.mean() == approx(20 * np.maximum(12 - table(record).tmax, 0).mean(), rel=0.04)
    assert not result.fitness().unfit


def test_formulas_of_formulas_lags_and_the_calendar_hold_across_blocks(monkeypatch):
    monkeypatch.setattr(derived, "_BLOCK_VALUES", 1)
    formulas = ["felt (degC) = running_mean(t, 3d)", "cold = (felt < 5) * month"]
    made = table(climgui.generate(station(5), years=4, rename="tmax=t", derive=formulas, var="cold").data)
    assert made.felt[2:].to_numpy() == approx(made.t.rolling(3).mean()[2:].to_numpy(), abs=1e-4)
    assert (made.cold == (made.felt < 5) * made.index.month)[np.abs(made.felt - 5) > 1e-4][2:].all()
    assert made.notna().all(axis=None)


def test_a_formula_takes_the_units_of_the_file():
    made = table(climgui.generate(station(5), years=3, derive=HEATING, convert="tmax=K").data)
    assert made.heating.to_numpy() == approx(20 * np.maximum(288.15 - made.tmax.to_numpy(), 0), abs=0.01)


def test_a_sum_over_sites_follows_a_change_at_one():
    record = xr.concat([station(5)[["tmax"]] + n for n in (0, 1)], "site").assign_coords(site=["a", "b"])
    record["tmax"].attrs["units"] = "degC"
    data = climgui.generate(record, years=3, derive="total = site_sum(max(15 - tmax, 0))", shift="tmax@b=5").data
    assert data["total"].dims == ("realisation", "time")
    assert data["total"].to_numpy() == approx(np.maximum(15 - data["tmax"], 0).sum("site").to_numpy(), abs=1e-4)


def test_after_resampling_it_follows_roughly_or_the_change_is_refused():
    hours = np.arange(24 * 1461)
    t = (
        10
        - 9 * np.cos(hours / 1395)
        + 4 * np.sin(hours * np.pi / 12)
        + 3 * red_noise(np.random.default_rng(0), len(hours), 0.99)
    )
    record = xr.Dataset({"tmax": ("time", t, {"units": "degC"})}, {"time": time_axis(len(hours), "1h")})
    options = {"resample": "1d", "resample_by": "mean", "shift": "tmax=3"}
    result = climgui.generate(record, years=100, derive=HEATING, **options)
    assert float(result["heating"].mean()) == approx(20 * np.maximum(12 - t, 0).mean(), rel=0.04)
    with pytest.raises(ClimguiError, match="cannot follow the change of tmax"):
        climgui.generate(record, derive="swing = abs(tmax - lag(tmax, 1h))", **options)


def test_a_change_of_the_derived_variable_itself_is_kept_but_not_both():
    usual, more = (
        climgui.generate(station(5), years=20, derive=HEATING, mean_factor=each) for each in ((), "heating=1.2")
    )
    assert float(more["heating"].mean() / usual["heating"].mean()) == approx(1.2, rel=0.02)
    with pytest.raises(ClimguiError, match="into its formula"):
        climgui.generate(station(5), derive=HEATING, mean_factor="heating=1.2", shift="tmax=1")
