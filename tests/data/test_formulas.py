import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import climgui
from climgui.core.errors import ClimguiError
from climgui.core.formulas import FormulaError, parse_formula
from climgui.data import blocks
from climgui.data.formulas import evaluate, vocabulary
from climgui.data.selection import Selection
from climgui.data.transforms import Derive

TIMES = pd.date_range("2021-01-01", periods=240, freq="h")
UNITS = {"ws": "m/s", "t2m": "K", "load": "MW", "wind": "kW", "hs": "m", "tp": "s", "rain": "mm", "ghi": "W m-2"}


def weather(**dims):
    rng, shape = np.random.default_rng(0), (len(TIMES), *map(len, dims.values()))
    values = {name: rng.uniform(1, 20, shape) for name in UNITS}
    values["t2m"] += 270
    return xr.Dataset(
        {n: (("time", *dims), v, {"units": UNITS[n]}) for n, v in values.items()}, {"time": TIMES, **dims}
    )


def derived(data, formula, **options):
    return climgui.extract(data, derive=[f"new = {formula}"], var="new", **options)["new"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("-2^2 + 2**3**2 + 2^-1", 508.5),
        ("10 - 3 - 2", 5),
        ("7 % 4 + 1e1", 13),
        ("1 < 2 < 2", 0),
        ("not 1 > 2 AND (0 or 3 ≥ 3)", 1),
        ("min(4, 2, 3) + max(1, 5) + clip(9, 0, 3) + where(0, 1, 2)", 12),
        ("round(sin(pi / 2) * 1.26, 1) + abs(-1) + hypot(3, 4)", 7.3),
        ("interp(7, [6, 10], [2, 1])", 1.75),
        ("power_curve(2.9) + power_curve(12) + power_curve(25.1)", 1),
        ("power_curve(7.5)", (7.5**3 - 27) / (1728 - 27)),
        ("power_table(4, [3, 5, 25], [0, 400, 2000]) + power_table(26, [3, 25], [1, 1])", 200),
        ("wind_at(8, 10, 100)", 11.116),
        ("wind_at(8, 10, 100, roughness=0.1)", 12),
        ("solar_power(1000, -10)", 1),
        ("solar_power(800, 20)", 0.8 * (1 - 0.004 * 23)),
        ("steepness(2, 8)", 2 / 99.89),
        ("wave_power(3, 8)", 35.3),
    ],
)
def test_worked_by_hand(formula, expected):
    assert derived(weather(), formula).to_numpy() == pytest.approx(expected, rel=1e-3)


def test_the_sun_agrees_with_an_almanac():
    """London has 16 h 38 min at midsummer and 7 h 50 min at midwinter, when the noon sun stands at 15.1°."""
    data = pd.DataFrame({"a": 1.0}, pd.date_range("2021-06-21 12:00", periods=2, freq="183D"))
    assert derived(data, "day_length()", position=(51.5, 0)).to_numpy() == pytest.approx([16.63, 7.83], abs=0.03)
    assert derived(data, "sun_elevation(51.5, 0)").to_numpy() == pytest.approx([61.9, 15.1], abs=0.1)
    assert derived(data, "day_length(80)").to_numpy() == pytest.approx([24, 0])


def test_the_calendar_and_spans_equal_pandas_across_gaps_and_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 17)
    data = weather().drop_isel(time=[50, 51, 130])
    data["ws"][80] = np.nan
    full, times = data["ws"].to_series().reindex(TIMES), data.indexes["time"]
    expected = {
        "lag(ws, 1d)": full.shift(24),
        "lag(lag(ws, 2), 1h) - ws": full.shift(2).reindex(times).reindex(TIMES).shift(1) - full,
        "running_mean(ws, 6h)": full.rolling(6).mean(),
        'running_sum(ws, "1 day")': full.rolling(24).sum(),
        "running_min(ws, 5)": full.rolling(5).min(),
        "running_max(running_mean(ws, 3h), 7h)": full.rolling(3).mean().rolling(7).max(),
        "hour + 100 * weekday + 1000 * dayofyear": pd.Series(
            TIMES.hour + 100 * TIMES.day_of_week + 1000 * TIMES.day_of_year, TIMES
        ),
        'local_hour("America/New_York")': pd.Series((TIMES.hour - 5) % 24, TIMES),
    }
    for formula, series in expected.items():
        np.testing.assert_allclose(derived(data, formula), series[times], err_msg=formula)
    late = derived(data, "running_mean(ws, 6h)", period="2021-01-08/")
    np.testing.assert_allclose(late, full.rolling(6).mean()["2021-01-08":])


def test_a_formula_comes_before_means_over_time_and_place():
    data = weather(lat=[50.0, 50.01], lon=[1.0, 2.0])
    cubed = derived(data, "ws^3", resample="1d", box_mean=True)
    np.testing.assert_allclose(cubed, (data["ws"] ** 3).resample(time="1D").mean().mean(["lat", "lon"]), rtol=1e-4)
    np.testing.assert_allclose(derived(data, "ws * lon", point=(50, 2)), 2 * data["ws"][:, 0, 1])


def test_degree_days_add_up_and_do_not_depend_on_units():
    data = weather()
    celsius = data["t2m"] - 273.15
    expected = np.maximum(15.5 - celsius, 0).resample(time="1D").mean()
    np.testing.assert_allclose(derived(data, "hdd(t2m)", resample="1d"), expected)
    data["t2m"] = celsius.assign_attrs(units="degC")
    np.testing.assert_allclose(derived(data, "hdd(t2m, 15.5)", resample="1d"), expected)


def test_sites_are_summed_with_weights_and_a_missing_one_is_not_zero():
    data = weather(site=["Oslo", "New York", "Bergen"])
    data["load"][5, 1] = np.nan
    load = data["load"].to_numpy()
    np.testing.assert_allclose(derived(data, 'site_sum(load, Oslo=2, "New York"=3)'), load[:, :2] @ [2, 3])
    np.testing.assert_allclose(derived(data, "site_mean(load, 1, 0, 3)"), load[:, [0, 2]] @ [0.25, 0.75])
    np.testing.assert_allclose(derived(data, 'load - site(load, "Bergen")'), load - load[:, 2:])
    assert list(climgui.extract(data, derive="total = site_sum(load)").data) == ["total"]
    both = climgui.extract(data, derive="total = site_sum(load)", var=["total", "ws"])
    np.testing.assert_allclose(both["total"][:, 2], load.sum(axis=1))


@pytest.mark.parametrize(
    ("definition", "units", "quantity"),
    [
        ("a = wind_at(ws, 10, 100)", "m/s", "wind_speed"),
        ("a = (t2m + lag(t2m, 1) + lag(t2m, 2)) / 3", "K", "temperature"),
        ("a = 1.1 * hs", "m", "wave_height"),
        ("a = hs / 0.3048", "", "wave_height"),
        ("a = t2m + 2", "K", "temperature"),
        ("a = t2m - lag(t2m, 1d)", "K", "temperature_difference"),
        ("a = t2m - 273.15", "", "other"),
        ("temp (degC) = t2m - 273.15", "degC", "temperature"),
        ("a (knots) = ws * 1.944", "knots", "wind_speed"),
        ("a (MW) = 30000 - 80 * t2m", "MW", "power"),
        ('a = load - convert(wind, "MW")', "MW", "power"),
        ("a = load - 10 * power_curve(ws) * 2", "MW", "power"),
        ("rainy = rain > 1", "1", "other"),
    ],
)
def test_units_and_quantity_follow_from_the_formula(definition, units, quantity):
    new = list(climgui.extract(weather(), derive=definition).data.values())[-1]
    assert (new.attrs["units"], new.attrs["quantity"]) == (units, quantity)


def test_one_builds_on_another_and_names_may_be_changed_or_awkward():
    data = weather().rename(ws="wind speed [50 m]")
    options = {"derive": ["a = `wind speed [50 m]` * 2", "b = a + H"], "rename": {"hs": "H", "b": "c"}}
    result = climgui.extract(data, var=["b", "hs"], **options)
    assert list(result.data) == ["c", "H"]
    np.testing.assert_allclose(result["c"], 2 * data["wind speed [50 m]"] + data["hs"])
    assert climgui.rerun(result, data=data).data.equals(result.data)
    swapped = climgui.extract(data, rename=["hs=tp", "tp=hs"])
    np.testing.assert_array_equal(swapped["hs"], data["tp"])
    with pytest.raises(ClimguiError, match="Two variables would be called tp"):
        climgui.extract(data, rename="hs=tp")


def test_a_condition_is_missing_in_a_gap_and_holds_at_a_stored_limit():
    data = weather(member=["a", "b"]).astype(np.float32)
    data["hs"][:3, 0] = [np.nan, 0.1, 0.2]
    read = climgui.open(data).read()
    assert evaluate("hs <= 0.1 or ws < 0", read)[0, :3].to_numpy() == pytest.approx([np.nan, 1, 0], nan_ok=True)
    assert evaluate("1 / (hs - hs)", read).isnull().all()
    np.testing.assert_array_equal(Derive(formulas=["a = hs * 2"]).apply(read)["a"], read["hs"] * 2)


@pytest.mark.parametrize(
    ("formula", "place", "words"),
    [
        ("2 * laod", 4, "Did you mean load?"),
        ("runing_mean(ws, 2h)", 0, "Did you mean running_mean?"),
        ("ws +", 4, "the formula ends"),
        ("(ws + 1", 7, "“)” is due"),
        ("ws > 1 & hs < 2", 7, "Write and."),
        ("ws = 1", 3, "write =="),
        ("1,5 * ws", 1, "decimals with a point"),
        ("load - wind", 5, "in MW and another in kW"),
        ("t2m < -5", 4, "-5 K never occurs".replace("-", "−")),
        ("max(15.5 - t2m, 0)", 9, "never occurs"),
        ("hdd(t2m, 18)", 0, "never occurs"),
        ("lag(ws, -1)", 0, "whole steps"),
        ("lag(ws, 90min)", 0, "whole steps of 1h"),
        ("running_mean(ws, 1e9)", 0, "longer than the record"),
        ("wind_at(ws, 10)", 0, "wind_at(speed, height, new_height"),
        ("wind_at(ws, hs, 10)", 12, "a number is due"),
        ("power_curve(hs)", 0, "cannot be converted to m/s"),
        ("site_sum(load)", 0, "no sites"),
        ("day_length()", 0, "no position"),
        ('__import__("os")', 0, "no function __import__"),
        ("ws.__class__", 0, "no variable ws.__class__"),
        ("ws[0]", 2, "an operator is due"),
        ("(" * 100 + "1" + ")" * 100, 60, "levels deep"),
        ("+".join(["ws"] * 100), 182, "levels deep"),
    ],
)
def test_a_refusal_points_at_the_place(formula, place, words):
    with pytest.raises(FormulaError) as refusal:
        derived(weather(), formula)
    assert words in str(refusal.value)
    assert (refusal.value.place, refusal.value.options) == (place, ("derive",))


def test_what_is_too_long_or_doubles_without_end_is_refused_before_any_value_is_read():
    with pytest.raises(ClimguiError, match="the limit is 4,000"):
        Selection(derive=["a = " + "1" * 5000])
    doubling = ["a0 = ws", *(f"a{n + 1} = a{n} + a{n}" for n in range(60))]
    with pytest.raises(ClimguiError, match="over 2,000 operations"):
        climgui.open(weather()).variables_of(Selection(derive=doubling))


WORDS = [*(word.partition("(")[0] + "(" * ("(" in word) for word in vocabulary()), "ws", "t2m", "1", "0", "1e400", "2h"]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"()[],,,+-*/^<=`'", *[")", "ws", "3"] * 9, " and ", *WORDS]), max_size=8))
def test_any_text_gives_values_or_a_refusal(words):
    data = climgui.open(weather().isel(time=slice(30))).read()
    try:
        assert evaluate(parse_formula(" ".join(words)), data).shape == (30,)
    except ClimguiError as error:
        assert error.options == ("derive",)


def mast():
    columns = {"ws (knots)": 20.0, "t (K)": 280.0, "wind_direction": 60.0, "wave_direction (deg)": 300.0}
    return pd.DataFrame(columns, TIMES[:4])


def test_an_outcome_in_known_units_is_converted_to_those_stated():
    new = climgui.extract(mast(), derive=["hub (m/s) = wind_at(ws, 10, 100)", "rise (degC) = t - lag(t, 1)"])
    assert new["hub"].to_numpy() == pytest.approx(20 * 1852 / 3600 * 10 ** (1 / 7))
    assert new["rise"][1] == 0
    with pytest.raises(FormulaError, match="is in K, but degC is stated"):
        climgui.extract(mast(), derive=["warm (degC) = max(t, 275)"])


@pytest.mark.parametrize(
    "formula",
    [
        "cos(wind_direction)",
        "cos(wave_direction)",
        "-cos(wave_direction - wind_direction)",
        "cos(radians(wind_direction))",
        "cos(wave_direction * pi / 180)",
        "sin(wind_direction - 30)",
    ],
)
def test_an_angle_in_degrees_is_turned_to_radians_once(formula):
    assert derived(mast(), formula).to_numpy() == pytest.approx(0.5)


def test_a_direction_that_a_formula_put_in_radians_stays_so():
    new = climgui.extract(mast(), derive=["dir = wind_direction * pi / 180", "north = cos(dir)"])
    assert new["north"].to_numpy() == pytest.approx(0.5)


def test_a_turned_direction_is_averaged_on_the_circle():
    data = pd.DataFrame({"wind_direction": [170.0, 200.0] * 2}, TIMES[:4])
    assert derived(data, "(wind_direction - 180) % 360", resample="2h").to_numpy() == pytest.approx(5)


def test_a_multiple_of_knots_is_not_taken_for_metres_a_second():
    with pytest.raises(FormulaError, match="a multiple of a value in knots"):
        derived(mast(), "power_curve(ws * 1.4)")
    assert derived(mast(), 'power_curve(convert(ws, "m/s") * 1.4)').to_numpy() == pytest.approx(1)


@pytest.mark.parametrize(
    ("formula", "advice"),
    [("ln(ws)", "Write log"), ("IF(ws > 2, 1, 0)", "Write where"), ("ws < 1.5m", "without units")],
)
def test_habits_from_elsewhere_are_told_what_to_write(formula, advice):
    with pytest.raises(FormulaError, match=advice):
        derived(mast(), formula)
