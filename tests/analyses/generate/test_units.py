"""The same record in other units, or under other names, gives the same weather."""

import numpy as np
import pytest
from pytest import approx

import climgui
from climgui.analyses.generate.annual import AnnualModel
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import sea, station, table, window_shares

KNOTS = 3600 / 1852


def restated(data, name, units, scale=1.0, offset=0.0):
    return data.assign({name: (data[name] * scale + offset).assign_attrs(units=units)})


def breezy():
    """Its winds are whole numbers, so that many lie exactly at the limit."""
    data = sea(2)[["wind", "hs"]]
    return data.assign(wind=(data["wind"] + 4).round().assign_attrs(units="m/s"))


@pytest.mark.parametrize(
    "restate",
    [
        lambda data: data,
        lambda data: restated(data, "wind", "kts", KNOTS).astype(np.float32),
        lambda data: restated(data, "wind", "mph", 3600 / 1609.344),
        lambda data: restated(data, "hs", "feet", 1 / 0.3048),
        lambda data: data.rename(hs="HTSGW"),
        lambda data: data.assign(gust=2 * data["wind"], hs_swell=data["hs"] / 2)[["gust", "hs_swell", "wind", "hs"]],
    ],
    ids=["as it is", "knots", "mph", "feet", "HTSGW", "parts first"],
)
def test_the_default_windows_and_driver(restate):
    real, result = table(breezy()), climgui.generate(restate(breezy()), years=2)
    assert result.driver in ("hs", "HTSGW")
    assert result.windows()["observed"].to_numpy() == approx(window_shares((real.hs < 1.5) & (real.wind < 12), 4))


def test_the_wind_of_u_and_v_is_limited_in_any_units():
    data = breezy()
    speed = data["wind"] + 0.5
    data = data.drop_vars("wind").assign(u10=(0.6 * speed * KNOTS).assign_attrs(units="kt"))
    data["v10"] = (0.8 * speed).assign_attrs(units="m/s")
    real, result = table(breezy()), climgui.generate(data, years=2)
    assert result.windows()["observed"].to_numpy() == approx(window_shares((real.hs < 1.5) & (real.wind < 12), 4))


def test_the_annual_model_does_not_depend_on_rounding():
    annual = np.random.default_rng(0).normal(size=(12, 4))
    usual = AnnualModel.fit(annual, np.array([0])).loadings
    for scale in np.linspace(0.3, 3, 20):
        assert AnnualModel.fit(annual * scale, np.array([0])).loadings == approx(usual, abs=1e-9)


def test_the_low_state_is_the_same_in_kelvin():
    data = station(3)[["tmax"]]
    celsius, kelvin = (climgui.generate(each, years=2) for each in (data, restated(data, "tmax", "K", offset=273.15)))
    assert kelvin.windows()["observed"].to_numpy() == approx(celsius.windows()["observed"].to_numpy())


def test_an_order_holds_between_variables_in_different_units():
    made = table(climgui.generate(restated(station(5), "tmin", "K", offset=273.15), years=5, shift="tmin=5").data)
    assert -0.1 < (made.tmin - 273.15 - made.tmax).max() <= 0


@pytest.mark.parametrize(
    ("record", "name", "instead"),
    [(breezy, "wind", {"window_limit": "wind<5"}), (lambda: station(2), "precip", {"wet_threshold": 1})],
)
def test_an_unknown_unit_is_refused_where_it_is_needed_and_a_missing_one_is_noted(record, name, instead):
    unknown = restated(record(), name, "mm of gauge" if name == "precip" else "Bft")
    with pytest.raises(ClimguiError, match=f"{name} is in {unknown[name].units}.*--units") as refusal:
        climgui.generate(unknown, years=2)
    assert refusal.value.options == ("units",)
    assert name in climgui.generate(unknown, years=2, **instead).variables
    for data, count in ((record(), 0), (restated(record(), name, ""), 1)):
        assert sum(f"{name} has no units" in note for note in climgui.generate(data, years=2).notes) == count
