"""Every real gridded file, with no options, against a direct read by xarray."""

import zipfile

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui import ClimguiError
from climgui.cf.calendars import format_times
from climgui.core.progress import Progress
from climgui.data.describe import describe, describe_in_words
from tests.io.grid_files import dates, read

pytestmark = pytest.mark.filterwarnings("ignore::xarray.SerializationWarning")

CFTIME = xr.coders.CFDatetimeCoder(use_cftime=True)
NAMES = {
    **dict.fromkeys(("latitude", "nav_lat", "XLAT"), "lat"),
    **dict.fromkeys(("longitude", "nav_lon", "XLONG"), "lon"),
    **dict.fromkeys(("ensemble_member", "member_id", "number"), "member"),
    **dict.fromkeys(("location", "station", "values"), "site"),
    **{"Y": "y", "X": "x", "south_north": "y", "west_east": "x"},
}


def direct(path, **options):
    data = xr.load_dataset(path, decode_times=CFTIME, decode_timedelta=False, **options)
    return data.rename({old: new for old, new in NAMES.items() if old in data.variables or old in data.dims})


def grib(**keys):
    def load(path):
        data = direct(path, engine="cfgrib", backend_kwargs={"indexpath": "", "filter_by_keys": keys})
        return data if "time" in data.dims else data.expand_dims("time")

    return load


def joined(folder):
    return xr.concat([direct(path) for path in sorted(folder.iterdir())], "time", "minimal").drop_duplicates("time")


def wrf(path):
    data = direct(path)
    times = [text.decode().replace("_", " ") for text in data.Times.values]
    return data.rename(Time="time").assign_coords(time=np.array(times, "datetime64[s]"))


PLAIN = (
    "fields/cmip5_rcp85_slp_iberia_djf_2081-2100.nc fields/eobs_tg_iberia_djf_1983-2002.nc "
    "fields/ncep_slp_iberia_djf_1983-2002.nc fields/ncep_slp_natlantic_2001-2010.nc formats/20crv2c_z1000_5members.nc "
    "formats/arctic20_seaice_stereographic.nc formats/canesm2_tasmax_noleap.nc formats/eobs_tg_2018_landmask.nc "
    "formats/hadgem2cc_tasmax_360day.nc formats/ncep_air2m_gauss_1960_year1_epoch.nc formats/ww3_points_spectra.nc "
    "series/canesm2_daily_3sites_1950-2100.nc series/cesm_lens_TS_40members_6h_1990-1995.nc "
    "series/metoffice_A1B_north_america_annual.nc stations/era5_daily_ntoum_2000-2020.nc"
)
CASES = dict.fromkeys(PLAIN.split(), direct) | {
    "formats/cds_new_era5_global_plev.nc": lambda path: direct(path).rename(valid_time="time"),
    "formats/cds_old_era5_expver_dim.nc": lambda path: direct(path).sel(expver=1).fillna(direct(path).sel(expver=5)),
    "formats/nemo_orca1_201501.nc": lambda path: (
        direct(path).swap_dims(time_counter="time_centered").rename(time_centered="time")
    ),
    "formats/era5-levels-members.grib": grib(),
    "formats/reduced_gg.grib": grib(),
    "formats/multifile_cordex_lambert": joined,
    "formats/multifile_hadgem2es": joined,
    "formats/wrf_cropped.nc": wrf,
}


def assert_same(found, expected):
    assert format_times(found.time.values, found.time.calendar, clock=True).tolist() == [
        time.strftime("%Y-%m-%d %H:%M:%S") for time in expected.indexes["time"]
    ]
    if "lat" in found.dims:
        expected = expected.assign_coords(lon=(expected.lon + 180) % 360 - 180).sortby(["lat", "lon"])
    for name in ("lat", "lon"):
        position = expected[name].isel(time=0, missing_dims="ignore").values
        assert_allclose((found[name].values - position + 180) % 360 - 180, 0, atol=1e-4)
    for name, variable in found.items():
        stored = expected[name].isel({dim: 0 for dim in expected[name].dims if dim not in variable.dims})
        assert_allclose(variable, stored.transpose(*variable.dims), rtol=1e-6, atol=1e-5)
        assert variable.units == stored.attrs.get("units", "")


@pytest.mark.parametrize("name", CASES)
def test_dates_positions_and_values(real_data, name):
    source = climgui.open(real_data / name)
    assert_same(read(source), CASES[name](real_data / name))
    assert source.default_variables[0] in describe_in_words(describe(source, Progress()))


def test_a_zipped_download(real_data, tmp_path):
    path = real_data / "formats/cds_download_zip_named.nc"
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path)
    expected = xr.merge([direct(part) for part in tmp_path.iterdir()], compat="override").rename(valid_time="time")
    assert set(read(path)) == set(expected)
    assert_same(read(path), expected)


@pytest.mark.parametrize("level", ["hybrid", "isobaricInhPa"])
def test_two_kinds_of_level(real_data, level):
    path = real_data / "formats/t_on_different_level_types.grib"
    assert_same(read(path, var=f"t_{level}"), grib(typeOfLevel=level)(path).rename(t=f"t_{level}"))


def test_a_rotated_grid_has_the_corners_of_the_european_domain(real_data):
    path = real_data / "formats/cordex_eur11_tas_full_rotated.nc"
    found, stored = read(path), direct(path)
    assert_array_equal(found.tas, stored.tas[:, 0])
    x, y = np.meshgrid(np.radians(stored.rlon), np.radians(stored.rlat))
    pole = np.radians(stored.rotated_pole.grid_north_pole_latitude)
    assert_allclose(
        np.sin(np.radians(found.lat)), np.sin(y) * np.sin(pole) + np.cos(y) * np.cos(x) * np.cos(pole), atol=1e-9
    )
    assert_allclose(found.lon.values[[0, -1], [0, -1]], [-10.06, 64.96], atol=0.01)


def test_an_ensemble_of_files_in_differing_calendars(real_data):
    folder = real_data / "series/ensemble_bccaqv2"
    source = climgui.open(folder)
    for member, path in zip(source.members, sorted(folder.iterdir()), strict=True):
        found, stored = read(source, member=member), direct(path)
        assert member in path.name
        assert [int(date[:4]) for date in dates(found)] == stored.time.dt.year.values.tolist()
        assert_array_equal(found.tg_mean, stored.tg_mean)


def test_a_file_without_any_units(real_data):
    path = real_data / "formats/ncep_z500_alps_1962-2001.nc"
    with pytest.raises(ClimguiError, match="'hours since 1-1-1', by which it would start on 1962-01-01"):
        climgui.open(path)
    found = read(climgui.open(path, time_units="hours since 1-1-1"))
    assert (dates(found)[-1], int(found.hgt.isnull().all(("lat", "lon")).sum())) == ("2001-12-31", 11)
    assert found.hgt.min() > 4500


def test_folders_of_tables_hold_what_their_files_hold(real_data):
    for folder in ("stations/ecad_debilt", "stations/envcanada_marieville"):
        whole = read(real_data / folder)
        for path in (real_data / folder).iterdir():
            for name, part in read(path).items():
                assert_array_equal(whole[name].sel(time=part.time), part)
