"""Totals and rates of random records, through random resampling and conversion."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import climgui
from climgui.data.selection import Selection
from climgui.data.transforms import Convert, Resample

# By name, each unit with its size in the first, and whether it is a rate, which is then by the second.
UNITS = {
    "rain": {
        "mm": (1, 0),
        "m": (1e3, 0),
        "in": (25.4, 0),
        "mm/h": (1 / 3600, 1),
        "mm/d": (1 / 86400, 1),
        "kg m-2 s-1": (1, 1),
    },
    "ssrd": {"J m-2": (1, 0), "kWh/m2": (3.6e6, 0), "W m-2": (1, 1), "MJ m-2 d-1": (1e6 / 86400, 1)},
    "load": {"MWh": (1, 0), "GJ": (1 / 3.6, 0), "MW": (1 / 3600, 1), "kW": (1 / 3.6e6, 1)},
}
# Each step, and the longer ones that divide two years.
STEPS = {
    "3h": ("6h", "1d", "5d", "month", "year"),
    "1D": ("2d", "5d", "month", "year"),
    "5D": ("10d", "month"),
    "MS": ("year",),
}
RULES = {"6h": "6h", "1d": "1D", "2d": "2D", "5d": "5D", "10d": "10D", "month": "MS", "year": "YS"}


def edges_of(rule):
    return pd.date_range("2001-01-01", "2003-01-01", freq=rule, unit="s")


def record(name, units, amounts, edges, side, every=1):
    """Amounts in the first of their units, as a CF file in `units` with bounds."""
    size, is_rate = UNITS[name][units]
    seconds = edges.asi8
    values = amounts / size / (np.diff(seconds) if is_rate else 1)
    stamps = seconds[:-1] + np.diff(seconds) * side // 2
    data = xr.Dataset(
        {name: ("time", values, {"units": units, "cell_methods": "time: mean" if is_rate else "time: sum"})},
        {"time": ("time", stamps, {"units": "seconds since 1970-01-01", "bounds": "time_bnds"})},
    )
    data["time_bnds"] = (("time", "bnds"), np.stack([seconds[:-1], seconds[1:]], axis=1))
    return climgui.open(data.isel(time=slice(None, None, every)))


def amounts_in(variable, edges):
    size, is_rate = UNITS[variable.name][variable.units]
    assert variable.time.values.tolist() == edges.asi8[:-1].tolist()
    return variable.values * size * (np.diff(edges.asi8) if is_rate else 1)


@pytest.mark.parametrize("seed", range(40))
def test_totals_survive_resampling_and_conversion_in_either_order(seed):
    random = np.random.default_rng(seed)
    name, rule = str(random.choice(list(UNITS))), str(random.choice(list(STEPS)))
    old, new = map(str, random.choice(list(UNITS[name]), 2))
    step, edges = str(random.choice(STEPS[rule])), edges_of(rule)
    amounts = random.exponential(size=len(edges) - 1)
    source = record(name, old, amounts, edges, random.integers(3))
    coarse = edges_of(RULES[step])
    expected = np.diff(np.interp(coarse.asi8, edges.asi8, np.append(0, amounts.cumsum())))
    resample, convert, plain = Resample(step=step), Convert(units=f"{name}={new}"), source.read()
    for found in (
        source.read(Selection(resample=step, convert=f"{name}={new}")),
        convert.apply(resample.apply(plain)),
        resample.apply(convert.apply(plain)),
    ):
        assert_allclose(amounts_in(found[name], coarse), expected, rtol=1e-9, err_msg=f"{old} {new} {rule} {step}")


@pytest.mark.parametrize("seed", range(16))
def test_thinning_a_steady_record_keeps_its_rate(seed):
    random = np.random.default_rng(seed)
    name = str(random.choice(list(UNITS)))
    old = str(random.choice(list(UNITS[name])))
    rate = str(random.choice([units for units, (_, is_rate) in UNITS[name].items() if is_rate]))
    edges, every = pd.date_range("2001-01-01", "2001-03-01", freq="h", unit="s"), random.choice([2, 3, 6, 12, 24])
    source = record(name, old, np.full(len(edges) - 1, 7.0), edges, random.integers(3), every)
    for step in (None, "1d", "month"):
        found = source.read(Selection(resample=step, convert=f"{name}={rate}"))[name]
        assert_allclose(found * UNITS[name][rate][0] * 3600, 7, err_msg=f"{old} {rate} {every} {step}")
