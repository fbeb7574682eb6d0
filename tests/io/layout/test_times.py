import cftime
import numpy as np
import pytest
import xarray as xr

import climgui
from climgui import ClimguiError
from tests.io.grid_files import dates, field, read, save


@pytest.mark.parametrize(
    ("since", "calendar", "time", "expected"),
    [
        ("days since 1900-01-01", "365_day", [43070], ["2018-01-01"]),
        ("days since 2000-01-01", "360_day", [58, 59], ["2000-02-29", "2000-02-30"]),
        ("hours since 1-1-1 00:00:0.0", None, [17172264.0], ["1960-01-01"]),
        ("days since 0000-01-01 00:00:00", "noleap", [365], ["0001-01-01"]),
        ("days since 1582-10-01", "standard", [3, 4], ["1582-10-04", "1582-10-15"]),
        ("hours since 2000-01-01 06", None, [0], ["2000-01-01 06:00:00"]),
        ("hours since 2000-01-01 00:00:00 -6:00", None, [0], ["2000-01-01 06:00:00"]),
        ("Seconds since 1970-01-01T00:00:00Z", "Gregorian", [86400], ["1970-01-02"]),
        ("days since 2000/02/01 UTC", None, [1], ["2000-02-02"]),
        ("nanoseconds since 1970-01-01", None, [1709298000 * 10**9], ["2024-03-01 13:00:00"]),
        ("months since 1960-01-01", "360", [0.5, 1.5], ["1960-01-16", "1960-02-16"]),
        ("months since 1960-01-01", None, [1, 14], ["1960-02-01", "1961-03-01"]),
        ("years since 1850-1-1", None, [0, 100], ["1850-01-01", "1950-01-01"]),
        ("day as %Y%m%d.%f", None, [20030802.5], ["2003-08-02 12:00:00"]),
        (
            "days since 1900-01-01",
            None,
            np.float32(43070 + np.array([1, 2]) / 24),
            ["2017-12-03 01:00:00", "2017-12-03 02:00:00"],
        ),
        ("seconds since 2000-01-01", None, np.float32([1, 2]), ["2000-01-01 00:00:01", "2000-01-01 00:00:02"]),
    ],
)
def test_time_units_give_the_right_dates(tmp_path, since, calendar, time, expected):
    data = field(np.zeros(len(time)), time=time, since=since, calendar=calendar)
    assert dates(read(save(data, tmp_path / "a.nc"))) == expected


@pytest.mark.parametrize("calendar", ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"])
def test_every_calendar_agrees_with_cftime(tmp_path, calendar):
    hours = np.sort(np.random.default_rng(0).choice(20_000_000, 200, replace=False))
    data = field(np.zeros(200), time=hours, since="hours since 0001-01-01", calendar=calendar)
    expected = [date.isoformat(" ") for date in cftime.num2date(hours, "hours since 0001-01-01", calendar)]
    assert dates(read(save(data, tmp_path / "a.nc"))) == expected


def test_a_360_day_year_ends_on_the_30th_and_exports_30_february(tmp_path):
    path = save(field(np.arange(400.0), calendar="360_day"), tmp_path / "a.nc")
    result = climgui.extract(path, period="2000-02-01/2000-12-31")
    assert dates(result.data)[-1] == "2000-12-30"
    climgui.save(result, tmp_path / "out.csv")
    assert "2000-02-30,59" in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("since", ["", "days", "days since 01-01-1900"])
def test_a_time_axis_without_usable_units_says_so_and_can_be_given_them(tmp_path, since):
    path = save(field([1, 2], since=since), tmp_path / "bare.nc")
    with pytest.raises(ClimguiError, match=r"bare\.nc: the time axis time has .*--time-units"):
        climgui.open(path)
    given = climgui.open(path, time_units="days since 2001-02-29", calendar="360_day")
    assert dates(read(given)) == ["2001-02-29", "2001-02-30"]


def test_a_file_without_time_is_refused_alone_and_left_out_among_others(tmp_path):
    mask = save(field([1], name="mask").isel(time=0, drop=True), tmp_path / "mask.nc")
    with pytest.raises(ClimguiError, match=r"mask\.nc has no time axis"):
        climgui.open(mask)
    save(field([1, 2]), tmp_path / "tas.nc")
    assert "mask.nc is left out" in read(tmp_path).notes


def test_a_mean_stamped_at_the_end_of_its_month_belongs_to_that_month(tmp_path):
    data = field([1, 2], time=[31, 59], calendar="noleap").assign(time_bnds=(("time", "nv"), [[0, 31], [31, 59]]))
    data.time.attrs["bounds"] = "time_bnds"
    found = read(save(data, tmp_path / "a.nc"))
    assert dates(found) == ["2000-01-01", "2000-02-01"]
    assert list(found) == ["tas"]


def test_steps_are_sorted_and_those_without_a_time_dropped(tmp_path):
    found = read(save(field([3, 1, 9, 2, 7], time=[2, 0, np.nan, 1, 1]), tmp_path / "a.nc"))
    assert found.tas.values.tolist() == [1, 2, 3]
    assert "Repeated time steps: 1, the first on 2000-01-02" in found.notes


def test_dates_as_numbers_and_as_text(tmp_path):
    monthly = xr.Dataset({"t2m": ("date", [1.0, 2.0])}, {"date": [20200101, 20200201]})
    assert dates(read(save(monthly, tmp_path / "a.nc"))) == ["2020-01-01", "2020-02-01"]
    wrf = xr.Dataset({"T2": ("Time", [1.0]), "Times": ("Time", np.array([b"2008-10-26_12:00:00"]))})
    assert dates(read(save(wrf, tmp_path / "b.nc"))) == ["2008-10-26 12:00:00"]


def test_forecasts_are_placed_at_their_valid_times_shortest_lead_first(tmp_path):
    coords = {
        "time": ("time", [0, 12], {"units": "hours since 2000-01-01"}),
        "step": ("step", [0, 6, 12], {"units": "hours"}),
    }
    found = read(save(xr.Dataset({"t": (("time", "step"), [[1.0, 2, 99], [3, 4, 5]])}, coords), tmp_path / "a.nc"))
    assert found.t.values.tolist() == [1, 2, 3, 4, 5]
    assert dates(found)[-1] == "2000-01-02 00:00:00"


def test_years_by_months_and_the_months_of_a_seasonal_forecast(tmp_path):
    values = np.arange(4.0).reshape(2, 2)
    years = xr.Dataset({"t": (("year", "month"), values)}, {"year": [2000, 2001], "month": [1, 12]})
    found = read(save(years, tmp_path / "a.nc"))
    assert (dates(found), found.t.values.tolist()) == (
        ["2000-01-01", "2000-12-01", "2001-01-01", "2001-12-01"],
        [0, 1, 2, 3],
    )
    starts = ("start", [0, 365], {"units": "days since 2000-12-01"})
    seasonal = xr.Dataset({"t": (("start", "forecastMonth"), values)}, {"start": starts, "forecastMonth": [1, 2]})
    assert dates(read(save(seasonal, tmp_path / "b.nc"))) == ["2000-12-01", "2001-01-01", "2001-12-01", "2002-01-01"]


def test_a_start_and_a_lead_for_each_step(tmp_path):
    starts = {"units": "days since 2000-01-01", "standard_name": "forecast_reference_time"}
    steps = {"t": ("n", [1.0, 2]), "reftime": ("n", [0, 0], starts), "leadtime": ("n", [24, 48], {"units": "hours"})}
    assert dates(read(save(xr.Dataset(steps), tmp_path / "a.nc"))) == ["2000-01-02", "2000-01-03"]


def test_variables_with_a_time_axis_each(tmp_path):
    data = xr.merge([field([280, 281]), field([5, 6], name="pr", units="mm", time=[1, 2]).rename(time="time1")])
    found = read(save(data, tmp_path / "a.nc"))
    np.testing.assert_array_equal(found.to_dataarray(), [[280, 281, np.nan], [np.nan, 5, 6]])
