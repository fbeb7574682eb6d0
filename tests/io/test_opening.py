"""What a variable is, is decided on opening, for files and objects alike."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from climgui import ClimguiError
from climgui.io.opening import open_files, open_object
from climgui.io.read_options import ReadOptions
from tests.io.grid_files import field, save


@pytest.fixture(params=["file", "object"])
def opened(request, tmp_path):
    def first_field(data, **options):
        reading = ReadOptions(**options)
        if request.param == "file":
            return next(iter(open_files([save(data, tmp_path / "a.nc")], reading).fields.values()))
        return next(iter(open_object(xr.decode_cf(data), reading).fields.values()))

    return first_field


def values_of(variable):
    return variable.read(variable.whole()).ravel()


@pytest.mark.parametrize(
    ("name", "attrs", "options", "quantity", "units"),
    [
        ("tp", {"units": "m"}, {}, "precipitation", "m"),
        ("tp", {"units": "m"}, {"units": ("s",)}, "wave_period", "s"),
        ("tp", {"units": "m", "quantity": "precipitation"}, {"units": ("tp=s",)}, "wave_period", "s"),
        ("x7", {"units": "m"}, {}, "other", "m"),
        ("x7", {"units": "m"}, {"quantity": ("x7=wave height",)}, "wave_height", "m"),
        ("x7", {"units": "m", "quantity": "wave_height"}, {"units": ("ft",)}, "wave_height", "ft"),
        ("x7", {"units": ""}, {"direction": ("x7",)}, "direction", "degree"),
        ("hs", {"units": "m", "quantity": "length, by another program"}, {}, "wave_height", "m"),
        ("hs", {"units": "", "flag_values": [1, 2], "flag_meanings": "low high"}, {}, "label", ""),
    ],
)
def test_the_quantity_follows_the_corrections(opened, name, attrs, options, quantity, units):
    variable = opened(field([1, 2], name=name, **attrs), **options)
    assert (variable.quantity, variable.units) == (quantity, units)


@pytest.mark.parametrize(
    ("name", "units", "options", "is_missing"),
    [
        ("x7", "K", {}, True),
        ("x7", "kts", {}, True),
        ("pr", "mm", {}, True),
        ("x7", "", {"direction": ("x7",)}, True),
        ("x7", "K", {"guess_missing": False}, False),
        ("zos", "mm", {}, False),
        ("load", "MW", {}, False),
    ],
)
def test_an_undeclared_code_is_missing_only_where_it_cannot_be_a_value(opened, name, units, options, is_missing):
    variable = opened(field([1, -999], name=name, units=units), **options)
    assert_array_equal(values_of(variable), [1, np.nan if is_missing else -999])


@pytest.mark.parametrize(("option", "entry"), [("units", "hz=m"), ("quantity", "hz=label"), ("direction", "hz")])
def test_a_correction_of_an_absent_variable_is_refused_under_its_option(opened, option, entry):
    with pytest.raises(ClimguiError, match="hz") as refusal:
        opened(field([1, 2], name="hs"), **{option: (entry,)})
    assert refusal.value.options == (option,)


@pytest.mark.parametrize(
    ("name", "units", "second"), [("load", ("MW", "mW"), 1e-9), ("wdir", ("degrees true", "rad"), 180 / np.pi)]
)
def test_files_in_other_units_are_converted_whatever_the_case_or_quantity(tmp_path, name, units, second):
    paths = [save(field([1], name=name, units=each, time=[at]), tmp_path / f"{at}.nc") for at, each in enumerate(units)]
    assert_allclose(values_of(open_files(paths).fields[name]), [1, second])
