"""A DataFrame gives what its file gives."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climgui.core.errors import ClimguiError
from climgui.core.timestamps import calendar_of
from climgui.io.read_options import ReadOptions
from climgui.io.tables import table_from_frame

HOURS = pd.date_range("2020-03-28 22:00", periods=6, freq="h", name="time")
COLUMNS = {
    "hs (m)": [1.5, 2.25, np.nan, 99.0, 0.5, 1.234],
    "t2m": [3, -999, 4, 5, 6, 7],
    "mwd": [10.5, 350, 20, 990, 40, 50],
    "sky": ["sun", "fog", None, "sun", "Sun", "fog"],
    "icy": [True, False] * 3,
}
PLAIN = pd.DataFrame(COLUMNS, HOURS)
GRID = xr.Dataset(
    {"tas": (("member", "time", "lat", "lon"), np.arange(72, dtype=np.float32).reshape(2, 6, 2, 3) / 4)},
    {"member": [1, 2], "time": HOURS, "lat": [50.0, 51], "lon": [3.0, 4, 5]},
)
SITES = xr.Dataset(
    {"tas": (("site", "time"), np.arange(12.0).reshape(2, 6))},
    {"site": ["Oslo", "Bergen"], "time": HOURS, "lat": ("site", [59.9, 60.4]), "lon": ("site", [10.7, 5.3])},
)
FRAMES = {
    "an index": PLAIN,
    "a zone": PLAIN.tz_localize("UTC").tz_convert("Europe/Oslo"),
    "whole days in a zone": PLAIN.set_axis(pd.date_range("2020-03-27", periods=6, tz="Europe/Oslo", name="time")),
    "months": PLAIN.set_axis(pd.period_range("2020-01", periods=6, freq="M", name="time")),
    "newest first": PLAIN[::-1],
    "a column": PLAIN.reset_index(),
    "a row without a time": PLAIN.set_axis(HOURS.where(np.arange(6) != 2)),
    "text dates": PLAIN.set_axis(HOURS.strftime("%d.%m.%Y %H:%M")),
    "compact dates": PLAIN.set_axis(HOURS.strftime("%Y%m%d%H%M").astype(int)),
    "parts": pd.DataFrame({"year": 2020, "month": 3, "day": HOURS.day, "hour": HOURS.hour, **COLUMNS}),
    "nullable types": PLAIN.convert_dtypes().astype({"sky": "category"}),
    "a series": PLAIN["hs (m)"],
    "a grid": GRID.to_dataframe(),
    "sites": SITES.to_dataframe(),
    "a column of sites": SITES.to_dataframe().reset_index(),
    "a column of names": PLAIN[["hs (m)", "t2m"]].melt(ignore_index=False),
}


def opened(frame, **corrections):
    return table_from_frame(frame, ReadOptions(**corrections)).data.to_dataset()


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_and_its_file_agree(read, name):
    frame, before = FRAMES[name], FRAMES[name].copy()
    xr.testing.assert_identical(opened(frame), read(frame.to_csv(index=any(frame.index.names))).data)
    assert frame.equals(before)


def test_values_units_and_times_by_hand():
    data = opened(PLAIN.tz_localize("America/New_York"), time_zone="+01:00")
    assert data.time[0] == pd.Timestamp("2020-03-29 02:00").timestamp()
    np.testing.assert_array_equal(data.hs, [1.5, 2.25, np.nan, np.nan, 0.5, 1.234])
    assert data.hs.attrs == {"units": "m", "quantity": "wave_height"}
    assert data.sky.attrs["flag_meanings"] == "fog sun"


def test_levels_become_the_dimensions_again():
    np.testing.assert_array_equal(opened(GRID.to_dataframe()).tas, GRID.tas)
    unnamed = opened(SITES.tas.to_series().rename_axis([None, None]))
    np.testing.assert_array_equal(unnamed.tas.sel(site="Bergen"), SITES.tas.sel(site="Bergen"))


def test_float32_stays_and_loses_its_codes():
    frame = pd.DataFrame({"t": np.array([1.1, -999.9, 2.2, 1e20, 3.3, 4.4], np.float32)}, HOURS)
    for rows in (frame, frame[::-1]):
        expected = np.array([1.1, np.nan, 2.2, np.nan, 3.3, 4.4], np.float32)
        np.testing.assert_array_equal(opened(rows).t.values, expected, strict=True)


def test_units_from_attributes_and_from_the_option():
    frame = pd.DataFrame({"tp": np.arange(6.0), "ws": np.arange(6.0)}, HOURS)
    frame.attrs["units"] = {"tp": "mm", "ws": "m/s"}
    data = opened(frame, units={"ws": "kn"})
    assert (data.tp.attrs, data.ws.attrs["units"]) == ({"units": "mm", "quantity": "precipitation"}, "kn")


def test_a_model_calendar_is_kept():
    days = xr.date_range("2000-02-27", periods=3, calendar="noleap", use_cftime=True)
    data = opened(xr.DataArray([1.0, 2, 3], {"time": days}, name="tas").to_dataframe())
    assert calendar_of(data) == "noleap"
    assert np.diff(data.time).tolist() == [86400, 86400]


def test_a_frame_without_times_or_rows_is_refused():
    with pytest.raises(ClimguiError, match=r"index has no dates.*hs \(m\) starts with 1.5.*DatetimeIndex") as refusal:
        opened(PLAIN.reset_index(drop=True))
    assert "time_column" in refusal.value.options
    with pytest.raises(ClimguiError, match="0 rows"):
        opened(PLAIN[:0])
