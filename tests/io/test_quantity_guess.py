import numpy as np
import pytest

from climgui.io.quantity_guess import guess_quantity

ROUND = np.array([5.0, np.nan, 350.0])


@pytest.mark.parametrize("name", ["dp", "D10", "DIRP_2", "thq_sea", "Pdir", "WDIR", "MWD", "WD50m_deg", "Windrichtung"])
def test_directions_in_tables(name):
    assert guess_quantity(name, {}, ROUND) == "direction"


@pytest.mark.parametrize(
    ("name", "attrs", "values", "quantity"),
    [
        ("mwd", {"units": "Degree true"}, None, "direction"),
        ("a", {"standard_name": "wind_from_direction", "units": "degree"}, None, "direction"),
        ("dp", {"units": "degree"}, None, "direction"),
        ("SwellDir", {}, ROUND, "direction"),
        ("dp", {}, None, None),
        ("dp", {}, np.array([-3.0, 14.0]), None),
        ("wind_dir", {}, np.arange(1.0, 9), None),
        ("spr", {"long_name": "directional spread", "units": "degree"}, None, None),
        ("dir", {"units": "W m-2"}, ROUND, None),
        ("direct_radiation", {}, ROUND, None),
        ("tp", {"units": "m", "long_name": "Total precipitation"}, None, "precipitation"),
        ("pr", {"units": "kg m-2 s-1"}, None, "precipitation"),
        ("RR", {}, ROUND, "precipitation"),
        ("tp", {"units": "s"}, None, None),
        ("TP", {}, np.array([9.0]), None),
        ("pr_wtr", {"long_name": "Precipitable water", "units": "kg/m^2"}, None, None),
        ("precipitation_probability", {"units": "%"}, None, None),
    ],
)
def test_guesses(name, attrs, values, quantity):
    assert guess_quantity(name, attrs, values) == quantity
