import pytest

from climgui.cf.units import conversion, parse_units


@pytest.mark.parametrize(
    "spelling", ["m/s", "m s**-1", "m s^-1", "m s⁻¹", "m.s-1", "ms-1", "meter second-1", "metres per second"]
)
def test_spellings_of_one_unit(spelling):
    assert parse_units(spelling) == parse_units("m s-1") is not None


@pytest.mark.parametrize(("old", "new"), [("K", "hPa"), ("", "m"), ("furlong", "m"), ("0.1 mm", "mm"), ("degree", "K")])
def test_unknown_or_unlike_units_do_not_convert(old, new):
    assert conversion(old, new) is None
