import subprocess
import sys

import numpy as np
import pytest

from climgui.cf import units
from climgui.cf.units import conversion, convert, measures, same_units
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError


@pytest.mark.parametrize("name", units.EVERYDAY_UNITS)
def test_the_table_agrees_with_pint(name):
    ours, theirs = units.EVERYDAY_UNITS[name][1], units.unit_from_pint(name)
    assert ours.powers == theirs.powers
    assert (ours.size, ours.zero) == pytest.approx((theirs.size, theirs.zero), rel=1e-6)


@pytest.mark.parametrize(
    "spelling", ["m/s", "M/S", "m s**-1", "m s^-1", "m s⁻¹", "m.s-1", "ms-1", "meter second-1", "metres per second"]
)
def test_spellings_of_one_unit(spelling):
    assert same_units(spelling, "m s-1")
    assert not same_units(spelling, "km/h")


@pytest.mark.parametrize(
    ("value", "old", "new", "expected"),
    [
        (1, "mW", "W", 0.001),
        (1, "MW", "W", 1e6),
        (1, "mW/m2", "Wm-2", 0.001),
        (36, "kts", "km/h", 66.672),
        (36, "KTS", "kmh-1", 66.672),
        (1, "kg/(m2 s)", "mm/d", 86400),
        (1, "kgm-2s-1", "mm h-1", 3600),
        (1013, "hectopascal", "Pa", 101300),
        (1013, "hpa", "kPa", 101.3),
        (24, "K day-1", "degC/h", 1),
        (10, "oC", "K", 283.15),
        (10, "degrees_Celsius", "deg F", 50),
        (273.15, "degK", "℃", 0),
        (9806.65, "m**2 s**-2", "dam", 100),
        (1, "kW-hr/m^2/day", "W m-2", 1000 / 24),
        (4, "oktas", "%", 50),
        (0.5, "(0 - 1)", "%", 50),
        (180, "Degree true", "rad", np.pi),
        (1, "l/m2", "mm", 1),
        (1, "furlong/fortnight", "mm/s", 0.16631),
    ],
)
def test_values_by_hand(value, old, new, expected):
    assert convert(value, old, new, "x") == pytest.approx(expected, rel=1e-5, abs=1e-9)


def test_a_month_has_its_own_length():
    totals, months = np.array([31, 28], np.float32), np.array([31, 28]) * DAY
    daily = conversion("mm/month", "mm/d").apply(totals, month_seconds=months)
    assert daily.dtype == np.float32
    np.testing.assert_allclose(daily, 1, rtol=1e-6)
    np.testing.assert_allclose(conversion("mm/month", "mm").apply(totals, months, months), totals, rtol=1e-6)


def test_a_warming_rate_summed_has_no_zero_point():
    assert conversion("K day-1", "degC").apply(np.array([2.0]), DAY) == pytest.approx(2)


@pytest.mark.parametrize(
    ("old", "new"),
    [("K", "hPa"), ("", "m"), ("Beaufort", "m/s"), ("0.1 mm", "mm"), ("degree", "K"), ("degree", "1"), ("dB", "1")],
)
def test_unknown_or_unlike_units_do_not_convert(old, new):
    assert conversion(old, new) is None
    assert not measures(old, new)


@pytest.mark.parametrize("own", ["", "Beaufort", "m"])
def test_a_limit_is_never_compared_with_unknown_units(own):
    with pytest.raises(ClimguiError, match=r"^wind .*--units 'wind=m/s'") as refusal:
        convert(12, "m/s", own, "wind")
    assert refusal.value.options == ("units",)


def test_units_of_products_and_quotients_can_be_read_again():
    assert same_units(units.product_units("m/s", "m/s"), "m2 s-2")
    assert same_units(units.product_units("W m-2", "s"), "J m-2")
    assert same_units(units.quotient_units("m", "m s-1"), "s")
    assert (units.quotient_units("m", "1"), units.quotient_units("m", "")) == ("m", "")


def test_everyday_work_does_not_load_pint():
    program = (
        "import sys; from climgui.cf import quantities, units;"
        "units.convert(12, 'm/s', 'kts', 'x'); quantities.identify('salinity', {'units': 'mol/l'});"
        "assert 'pint' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
