"""The same numbers read the same from a table as from NetCDF."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import climgui
from climgui import ClimguiError
from tests.io.grid_files import dates, field, read, save


@pytest.fixture(params=["table", "netcdf"])
def written(request, tmp_path):
    def write(values, name="tas", units="degC", time=None, since="days since 2000-01-01"):
        if request.param == "netcdf":
            return save(field(values, name=name, units=units, time=time, since=since), tmp_path / "a.nc")
        rows = "".join(f"{count},{value}\n" for count, value in zip(time or range(len(values)), values, strict=True))
        (tmp_path / "a.csv").write_text(f"time ({since}),{name} ({units})\n{rows}")
        return tmp_path / "a.csv"

    return write


@pytest.mark.parametrize(
    ("since", "counts", "expected"),
    [
        ("hours since 2001-01-01 06", [0, 1], ["2001-01-01 06:00:00", "2001-01-01 07:00:00"]),
        ("hours since 2001-01-01T06Z", [0, 1], ["2001-01-01 06:00:00", "2001-01-01 07:00:00"]),
        ("hours since 2001-01-01 06 +01:00", [0, 1], ["2001-01-01 05:00:00", "2001-01-01 06:00:00"]),
        ("hours since 2001-01-01 06:00 -6:00", [0, 1], ["2001-01-01 12:00:00", "2001-01-01 13:00:00"]),
        ("HOURS SINCE 2001-01-01  0630", [0, 1], ["2001-01-01 06:30:00", "2001-01-01 07:30:00"]),
        ("hours since 2001-01-01 06h", [0, 1], ["2001-01-01 06:00:00", "2001-01-01 07:00:00"]),
        ("secs since 2001-01-01", [1, 2], ["2001-01-01 00:00:01", "2001-01-01 00:00:02"]),
        ("msec since 2001-01-01", [1000, 2000], ["2001-01-01 00:00:01", "2001-01-01 00:00:02"]),
        ("months since 2001-01-01", [0.5, 1.5], ["2001-01-17", "2001-02-15"]),
        ("months since 2001-01-31", [0, 1], ["2001-01-31", "2001-02-28"]),
        ("years since 2001", [0.083, 0.167], ["2001-02-01", "2001-03-01"]),
        ("days since 2001-01-01", [0.0417, 0.0833], ["2001-01-01 01:00:00", "2001-01-01 02:00:00"]),
        ("days since 2001-01-01", [0.0007, 0.0049], ["2001-01-01 00:01:00", "2001-01-01 00:07:00"]),
        ("days since 2001-01-01", [1 / 86400, 2 / 86400], ["2001-01-01 00:00:01", "2001-01-01 00:00:02"]),
    ],
)
def test_counted_times(written, since, counts, expected):
    assert dates(read(written([10.125, 11.125], time=counts, since=since))) == expected


@pytest.mark.parametrize("since", ["days since 01-01-1900", "hours since 00", "days since 2001-13"])
def test_a_reference_that_is_no_date_is_refused(written, since):
    with pytest.raises(ClimguiError, match=since) as refusal:
        climgui.open(written([1, 2], since=since))
    assert "time_units" in refusal.value.options


@pytest.mark.parametrize("code", [-999, -999.99, -1000, -7999, -9999.99, -32768, -99999.9, -999999])
def test_an_undeclared_code_in_a_temperature_is_missing(written, code):
    assert_array_equal(read(written([1, code, 3])).tas, [1, np.nan, 3])


def test_several_codes_in_one_variable(written):
    assert_array_equal(read(written([-9999, -1000, 3, -999.9])).tas, [np.nan, np.nan, 3, np.nan])


def test_a_round_flow_of_power_is_data(written):
    assert_array_equal(read(written([200, -1000, 0], "flow", "MW"))["flow"], [200, -1000, 0])
