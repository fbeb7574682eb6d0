"""Each real table, with no options, against pandas told exactly how to read it."""

import numpy as np
import pandas as pd
import pytest

from climgui.core.errors import ClimguiError

ECAD = {"skiprows": 19, "skipinitialspace": True, "na_values": [-9999]}
CANADA = {"skiprows": 24, "encoding": "latin-1"}
NDBC_CODES = {"WVHT": [99], "DPD": [99], "MWD": [999], "WDIR": [999]}
# The file: how pandas reads it, its time columns, how many variables it has, and its position.
TABLES = {
    "formats/nasa_power_hourly.csv": ({"skiprows": 18, "na_values": [-999]}, slice(4), 8, (35.9375, 14.3754)),
    "formats/open-meteo_with_preamble.csv": ({"skiprows": 3}, 0, 3, (51.98594, 19.981651)),
    "metocean/ndbc_46097_stdmet_201908.txt": (
        {"sep": r"\s+", "skiprows": [1], "na_values": NDBC_CODES},
        slice(5),
        8,
        None,
    ),
    "metocean/nora10_3h_1958-1979.txt": ({"sep": r"\s+", "skiprows": 3}, slice(4), 23, None),
    "metocean/nora3_wind_wave_hourly_2000.csv": ({"skiprows": 2}, 0, 27, (53.3249, 1.3358)),
    "metocean/resourcecode_hourly_1994-1999.csv": ({}, 0, 6, None),
    "series/PJME_hourly.csv": ({}, 0, 1, None),
    "series/merra2_NE_hourly_2000-2017.csv": ({}, 0, 4, None),
    "series/open-meteo_paris_hourly_2014-2023.csv": ({}, 0, 1, None),
    "stations/boston_daily_1949-2010.csv": ({}, 0, 4, None),
    "stations/seattle-weather.csv": ({}, 0, 4, None),
    "stations/dwd_produkt_klima_Tageswerte_20150801_20170131_03987.txt": (
        {"sep": ";", "skipinitialspace": True, "na_values": [-999]},
        1,
        13,
        None,
    ),
    **{f"stations/ecad_debilt/{name}_STAID000162.txt": (ECAD, 1, 1, None) for name in ("RR", "TG", "TN", "TX")},
    **{
        f"stations/envcanada_marieville/eng-daily-0101{year}-1231{year}.csv": (CANADA, 0, 9, (45.4, -73.13))
        for year in (1980, 1981, 1982)
    },
}


@pytest.mark.parametrize("name", TABLES)
def test_a_real_table_equals_a_direct_read(read, real_data, name):
    how, time, count, position = TABLES[name]
    frame = pd.read_csv(real_data / name, **how)
    stamps = frame.iloc[:, time]
    if isinstance(time, slice):
        stamps = stamps.set_axis(["year", "month", "day", "hour", "minute"][time], axis=1)
    times = pd.to_datetime(stamps if isinstance(time, slice) else stamps.astype(str))
    frame = frame.select_dtypes("number").groupby(times.to_numpy("datetime64[s]").astype(np.int64)).mean()
    frame.columns = [title.split(" (")[0].replace(".1", "_2").replace(".2", "_3") for title in frame]
    table = read(real_data / name, keep_flagged=True)
    measured = [key for key, variable in table.data.items() if variable.attrs.get("quantity") != "label"]
    assert len(measured) == count
    np.testing.assert_array_equal(table.data.time, frame.index)
    np.testing.assert_allclose(table.data[measured].to_dataarray().T, frame[measured] * (0.1 if how is ECAD else 1))
    assert (table.position if "lat" in table.data.coords else None) == position


@pytest.mark.parametrize("name", ["icefree", "coefficients"])
def test_the_kara_files_ask_for_their_time(read, real_data, name):
    with pytest.raises(ClimguiError, match="--time-units"):
        read(real_data / f"metocean/kara_point1_{name}.csv")


def test_the_kara_files_open_once_told(read, real_data):
    table = read(real_data / "metocean/kara_point1_icefree.csv", time_units="hours since 1989-01-01")
    assert table.times[0] == "1989-07-21 12:00"
    assert table.data.wind_dir.attrs["quantity"] == "other"  # an octant code
    chunks = read(
        real_data / "metocean/kara_point1_coefficients.csv", time_column="chunk", time_units="days since 1989-01-01"
    )
    assert list(chunks.values) == ["0", "1", "2", "3"]


def test_hour_ending_load_in_its_zone_has_no_repeats(read, real_data):
    assert read(real_data / "series/PJME_hourly.csv", time_zone="America/New_York").data.sizes["time"] == 145_366
