"""An xarray object opens as its file does."""

import subprocess
import sys
import threading

import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from climgui import ClimguiError
from climgui.cf.calendars import format_times
from climgui.core.timestamps import time_attrs
from climgui.io.formats.stored import FILE_LOCK
from climgui.io.opening import open_files, open_object
from climgui.io.read_options import ReadOptions
from tests.io.grid_files import field, noise, save

pytestmark = pytest.mark.filterwarnings("ignore::xarray.SerializationWarning")

WAYS = {
    "decoded": {},
    "raw": {"decode_cf": False},
    "cftime": {"decode_times": xr.coders.CFDatetimeCoder(use_cftime=True), "decode_coords": "all"},
    "dask": {"chunks": {}, "decode_timedelta": True},
}
DAYS = pd.date_range("2001-01-01", periods=4)


def values_of(opened, name, level=0):
    return opened.fields[name].read(opened.fields[name].whole(level))


def assert_alike(found, expected):
    assert (list(found.fields), found.calendar) == (list(expected.fields), expected.calendar)
    assert found.notes == expected.notes
    for name, other in expected.fields.items():
        own = found.fields[name]
        for aspect in ("units", "quantity", "dtype", "members", "levels", "level_units"):
            assert getattr(own, aspect) == getattr(other, aspect), (name, aspect)
        assert (str(own.grid), own.grid.sites) == (str(other.grid), other.grid.sites)
        for mine, theirs in zip((own.times, *own.grid.positions), (other.times, *other.grid.positions), strict=True):
            assert_array_equal(mine, theirs)
        for level in range(max(len(other.levels), 1)):
            assert_array_equal(values_of(found, name, level), values_of(expected, name, level), name)


@pytest.mark.filterwarnings("ignore:Variable.*referenced in")
@pytest.mark.parametrize("way", WAYS)
def test_every_real_netcdf_file_and_its_dataset_are_alike(real_data, way):
    paths = [path for path in sorted(real_data.rglob("*.nc")) if path.read_bytes()[:2] != b"PK"]
    assert len(paths) > 30
    for path in paths:
        print(path.name)
        reading = ReadOptions(time_units="hours since 1900-01-01")  # for the files that state none
        with xr.open_dataset(path, **WAYS[way]) as data:
            assert_alike(open_object(data, reading), open_files([path], reading))


@pytest.mark.parametrize("way", WAYS)
def test_packing_fills_bounds_and_imprecise_times_are_decoded_alike(tmp_path, way):
    hours = (36_000 + np.arange(6) / 24).astype(np.float32)  # which miss the clock by minutes
    packing = {"scale_factor": 0.3, "add_offset": 30.1, "_FillValue": np.int16(-32767)}
    rain = np.array([-100, 5, -32767, 32000, -100, 7], np.int16)
    data = field(rain, name="pr", units="mm", time=hours, since="days since 1900-01-01", **packing)
    data["pr"].attrs["valid_range"] = np.array([-200, 30000], np.int16)
    path = save(data, tmp_path / "hours.nc")
    with xr.open_dataset(path, **WAYS[way]) as held:
        assert_alike(opened := open_object(held), open_files([path]))
        assert_allclose(values_of(opened, "pr").ravel(), [0, 31.6, np.nan, np.nan, 0, 32.2], 1e-6)
        assert set(np.diff(opened.fields["pr"].times)) == {3600}

    data = field([1, 2], time=[31, 59], calendar="noleap").assign(time_bnds=(("time", "nv"), [[0, 31], [31, 59]]))
    data["time"].attrs["bounds"] = "time_bnds"
    path = save(data, tmp_path / "months.nc")
    with xr.open_dataset(path, **WAYS[way]) as held:
        assert_alike(opened := open_object(held), open_files([path]))
        assert format_times(opened.fields["tas"].times, "noleap").tolist() == ["2000-01-01", "2000-02-01"]


def test_a_file_with_strings_opens_again_and_again_while_xarray_holds_it(tmp_path):
    path = save(
        xr.Dataset({"x": (("time", "site"), noise(4, 2))}, {"time": DAYS, "site": ["a", "b"]}), tmp_path / "s.nc"
    )
    script = "import sys, xarray, climgui; held = xarray.open_dataset(p := sys.argv[1])\n"
    script += "for _ in range(3): print(*climgui.open(p).sites, end=' ')"
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "a b " * 3  # or it crashes


def test_values_changed_since_they_were_unpacked_are_kept(tmp_path):
    packed = field(np.array([-100, 5, 7], np.int16), name="pr", units="mm", scale_factor=0.3, add_offset=30.1)
    data = xr.load_dataset(save(packed, tmp_path / "packed.nc"))
    data["pr"].values /= 1000
    assert_allclose(values_of(open_object(data), "pr").ravel(), [0.0001, 0.0316, 0.0322], 1e-6)


@pytest.mark.parametrize(
    ("stamps", "attrs", "calendar"),
    [
        (DAYS, {}, "proleptic_gregorian"),
        (DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo"), {}, "proleptic_gregorian"),
        (DAYS.date, {}, "proleptic_gregorian"),
        (xr.date_range("2001-01-01", periods=4, calendar="360_day", use_cftime=True), {}, "360_day"),
        ((31 * 365 + np.arange(4)) * 86400, time_attrs("noleap"), "noleap"),
    ],
)
def test_dates_of_any_kind_on_dimensions_of_any_name_and_order(stamps, attrs, calendar):
    values = noise(3, 2, 4, 2)
    coords = {"when": stamps, "longitude": [0.0, 1, 2], "north": ("north", [51.0, 50], {"units": "degrees_north"})}
    array = xr.DataArray(values, coords, ("longitude", "realisation", "when", "north"))
    array["when"].attrs.update(attrs)
    before = array.copy(deep=True)
    opened = open_object(array)
    assert (opened.calendar, opened.fields["value"].members) == (calendar, ("0", "1"))
    assert format_times(opened.fields["value"].times, calendar).tolist() == list(DAYS.strftime("%Y-%m-%d"))
    found = values_of(opened, "value")
    assert_array_equal(found, values.transpose(1, 2, 3, 0)[:, :, ::-1])
    found[:] = 0
    xr.testing.assert_identical(array, before)


def test_a_selection_keeps_its_place_and_level_and_gains_no_variable():
    coords = {"time": DAYS, "level": ("level", [500, 850], {"units": "hPa"}), "lat": [50.0, 51], "lon": [3.0, 4]}
    array = xr.DataArray(noise(4, 2, 2, 2), coords, name="t").assign_coords(winter=("time", [1, 1, 2, 2]))
    fields = open_object(array.sel(level=850, lat=51, lon=3)).fields
    assert (list(fields), fields["t"].levels, fields["t"].grid.position(0, 0)) == (["t"], (850,), (51, 3))


def test_a_lazy_array_is_read_only_where_asked_and_under_the_lock():
    reads = []

    def chunk(block_id=None):
        reads.append(block_id[0])
        probe = threading.Thread(target=lambda: reads.append(FILE_LOCK.acquire(blocking=False) and FILE_LOCK.release()))
        probe.start()
        probe.join()
        return np.full(2, block_id[0], float)

    lazy = dask.array.map_blocks(chunk, chunks=((2, 2),), dtype=float, meta=np.empty(0))
    opened = open_object(xr.Dataset({"x": ("time", lazy)}, {"time": DAYS})).fields["x"]
    assert not reads
    assert opened.read(opened.whole()._replace(steps=np.array([3]))).item() == 1
    assert reads == [1, False]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros(3), "buoy is of type ndarray.*pandas.DataFrame"),
        ({"hs": [1]}, "buoy is of type dict.*xarray"),
        (xr.DataArray([1.0, 2]), "buoy holds no numbers on a time axis. Give it a dimension"),
        (xr.Dataset(coords={"time": DAYS}), "buoy holds no numbers on a time axis"),
        (xr.DataArray([1.0, 2], {"time": [0, 1]}), "buoy: the time axis time has no units.*--time-units"),
    ],
)
def test_a_refusal_names_the_object_and_the_remedy(data, message):
    with pytest.raises(ClimguiError, match=message):
        open_object(data, name="buoy")


def test_a_frame_a_series_and_their_table_are_alike(tmp_path):
    frame = pd.DataFrame({"hs": [1.5, 2, np.nan, 1], "wdir": [350.0, 10, 90, 200]}, DAYS.rename("time"))
    frame.to_csv(tmp_path / "buoy.csv")
    assert_alike(opened := open_object(frame), open_files([tmp_path / "buoy.csv"]))
    assert [each.quantity for each in opened.fields.values()] == ["wave_height", "direction"]
    assert_array_equal(values_of(open_object(frame["hs"]), "hs").ravel(), frame["hs"])
    with pytest.raises(ClimguiError, match=r"^buoy.*DatetimeIndex"):
        open_object(frame.reset_index(drop=True), name="buoy")
