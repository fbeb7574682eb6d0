import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui import ClimguiError
from climgui.data.selection import Selection
from climgui.io.netcdf_writer import write_netcdf
from tests.io.grid_files import field, noise, read, save
from tests.records import time_axis


def era5(layout, values):
    data = field(values, name="t2m", since="hours since 1900-01-01 00:00:00.0").rename(lat="latitude", lon="longitude")
    if layout == "valid_time":
        versions = ("valid_time", ["0001"] * 3 + ["0005"])
        return data.rename(time="valid_time").assign_coords(number=0, expver=versions)
    if layout == "expver":
        # The preliminary half comes first here, and differs on the step that both hold.
        halves = [data.where(data.time >= 2) + (data.time == 2), data.where(data.time <= 2)]
        return xr.concat(halves, xr.DataArray([5, 1], dims="expver", name="expver")).transpose("time", ...)
    return data


@pytest.mark.parametrize("layout", ["time", "valid_time", "expver"])
def test_each_era5_layout_gives_one_series_with_final_data_first(tmp_path, layout):
    values = noise(4, 2, 3)
    found = read(save(era5(layout, values), tmp_path / "era5.nc"))
    assert list(found) == ["t2m"]
    assert found.t2m.dims == ("time", "lat", "lon")
    assert_array_equal(found.t2m, values)


@pytest.fixture
def ensemble(tmp_path):
    values = noise(3, 4, 2, 5, 6)
    dims = ("lon", "number", "plev", "time", "lat")
    coords = {"number": [1, 2, 3, 4], "plev": ("plev", [85000.0, 50000.0], {"units": "Pa"}), "time": time_axis(5)}
    data = xr.Dataset({"ta": (dims, values)}, coords | {"lat": np.arange(6.0), "lon": np.arange(3.0)})
    data["tas"] = data.ta.isel(plev=0, drop=True) + 1
    return data, climgui.open(save(data, tmp_path / "a.nc"))


def test_levels_and_members_in_any_order_of_dimensions(ensemble):
    data, source = ensemble
    assert source.variables["ta"].dims == ("member", "time", "level", "lat", "lon")
    assert (source.variables["ta"].levels, source.members) == ((85000, 50000), ("1", "2", "3", "4"))
    expected = data.sel(plev=50000, number=[4, 2]).transpose("number", "time", "lat", "lon")
    for level in (50000, 500):
        found = read(source, level=level, member=["4", "2"])
        assert found.ta.dtype == np.float32
        assert_array_equal(found.ta, expected.ta)
        assert_array_equal(found.tas, expected.tas)
    assert "member" not in read(source, member="3").dims
    assert "No level was chosen, so the first of 85000, 50000 Pa" in read(source).notes
    frame = source.frame("ta", source.times[3] + 100, Selection(level=500, member="2"))
    assert_array_equal(frame, expected.ta[1, 3])


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"level": 700}, "ta has no level 700. Choose from 85000, 50000 Pa"),
        ({"member": "0"}, "no member 0. Choose from 1, 2, 3, 4"),
        ({"var": "pr"}, "no variable pr. Choose from ta, tas"),
        ({"var": "Tass"}, r"no variable Tass. Did you mean tas\? Choose from ta, tas"),
        ({"site": "Oslo"}, "the data have no sites"),
        ({"period": "1990/1991"}, "record runs from 2001-01-01 to 2001-01-05"),
        ({"period": "2002/2001"}, "ends before it starts"),
        ({"season": "JJA"}, "no data in the season JJA"),
        ({"box": (40, 50, 0, 1)}, "holds none of the data"),
        ({"point": (40, 1)}, "km outside the data"),
        ({"resample": "6h"}, "a step of 1d. Give a longer step"),
        ({"convert": "hPa"}, "cannot be converted to hPa"),
        ({"wind": True}, "--wind-components"),
    ],
)
def test_a_selection_that_the_data_cannot_meet_is_refused(ensemble, selection, message):
    with pytest.raises(ClimguiError, match=message):
        read(ensemble[1], **selection)


def test_two_kinds_of_member_become_one(tmp_path):
    coords = {"model": ["A", "B"], "scenario": ["low", "high"], "time": time_axis(1)}
    data = xr.Dataset({"tas": (("model", "scenario", "time"), [[[1.0], [2]], [[3], [4]]])}, coords)
    found = read(save(data, tmp_path / "a.nc"))
    assert found.tas.to_series().droplevel("time").to_dict() == {"A low": 1, "A high": 2, "B low": 3, "B high": 4}


def test_helpers_and_labels_stay_out_of_the_default_variables(tmp_path):
    data = field(noise(3, 2, 2))
    data["time_vectors"] = (("time", "ts", "lat", "lon"), np.zeros((3, 3, 2, 2)))
    data["orography"] = data.tas[0].drop_vars("time")
    data["quality"] = (data.tas > 280).astype("i1").assign_attrs(flag_meanings="bad good", flag_values=[0, 1])
    source = climgui.open(save(data, tmp_path / "a.nc"))
    assert (list(source.variables), source.default_variables) == (["tas", "quality"], ("tas",))
    assert "orography" in " ".join(source.notes)


@pytest.mark.parametrize(
    ("stored", "attrs", "expected"),
    [
        (np.int16([100, -32767]), {"scale_factor": np.float32(0.01), "add_offset": 270.0}, [271, np.nan]),
        (np.int16([5, 32766]), {"missing_value": np.int16(32766)}, [5, np.nan]),
        (np.int16([5, 200]), {"valid_range": np.int16([0, 100])}, [5, np.nan]),
        (np.int16([5000, 1]), {"valid_range": np.float32([150, 400]), "scale_factor": 1.0}, [5000, 1]),
        (np.int8([-56, 1]), {"_Unsigned": "true"}, [200, 1]),
        (np.float32([1, 1e20]), {}, [1, np.nan]),
        (np.float32([1, -99.9]), {"missing_value": -99.9}, [1, np.nan]),
        (np.float32([1, -999]), {"missing_value": "-999"}, [1, np.nan]),
    ],
)
def test_packing_and_missing_codes(tmp_path, stored, attrs, expected):
    path = save(field(stored, **attrs), tmp_path / "a.nc", encoding={"tas": {"_FillValue": None}})
    assert_array_equal(read(path).tas, np.float32(expected))


def test_a_generated_file_opens_with_realisations_as_members_and_its_true_names(tmp_path):
    values = noise(3, 5)
    times = time_axis(5, calendar="noleap")
    made = {
        "wind/gust": (("realisation", "time"), values),
        "source_time": (("realisation", "time"), np.zeros((3, 5), int), times.attrs),
    }
    (tmp_path / "Données 2024").mkdir()
    write_netcdf(xr.Dataset(made, {"time": times}), tmp_path / "Données 2024" / "é.nc")
    found = read(tmp_path / "Données 2024" / "é.nc")
    assert (list(found), found.member.values.tolist()) == (["wind/gust"], ["0", "1", "2"])
    assert_array_equal(found["wind/gust"], values)


def test_an_impossible_label_is_pointed_out_and_can_be_corrected(tmp_path):
    path = save(field([27, 28]), tmp_path / "a.nc")
    assert "tas is labelled K, but its values lie between 27 and 28" in read(path).notes
    with pytest.raises(ClimguiError, match="--units 'tas=degC'"):
        read(path, convert="degC")
    corrected = read(climgui.open(path, units="tas=degC"), convert="K")
    assert_allclose(corrected.tas, [300.15, 301.15])
    assert not corrected.notes
    with pytest.raises(ClimguiError, match="no variable pr"):
        climgui.open(path, units="pr=mm")


def test_ecmwf_monthly_precipitation_is_a_daily_amount(tmp_path):
    path = save(field([0.002] * 3, name="tp", units="m", time=[0, 31, 60]), tmp_path / "a.nc")
    assert_allclose(read(path, convert="mm").tp, [62, 58, 62])


def test_undeclared_codes_are_missing_only_where_they_cannot_be_data(tmp_path):
    values = np.float32([5, -1000, -999.9, 77])
    path = save(
        xr.merge([field(values, name="sst", units="degC"), field(values, name="z", units="m")]), tmp_path / "a.nc"
    )
    assert_array_equal(read(path).to_dataarray(), [[5, np.nan, np.nan, 77], values])
    found = read(climgui.open(path, guess_missing=False, missing="z=77"))
    assert_array_equal(found.to_dataarray(), [values, [*values[:3], np.nan]])
