"""Groups, dates that are only attributes, and the units of projected axes."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import climgui
from climgui.core.errors import ClimguiError
from tests.io.grid_files import dates, field, read, save

TIME = {"time": ("time", [0.0, 1, 2], {"units": "days since 2000-01-01"})}


def grouped(path, groups):
    for number, (group, data) in enumerate(groups.items()):
        if path.suffix == ".zarr":
            data.to_zarr(path, group=group, mode="a", consolidated=False)
        else:
            data.to_netcdf(path, group=group, mode="a" if number else "w")
    return path


def series(*values):
    return xr.Dataset({"x": ("time", np.float32(values))})


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"])
@pytest.mark.parametrize("times_in", ["/", "/Grid", "/navigation"])
def test_a_group_takes_its_times_from_another(tmp_path, name, times_in):
    data = read(grouped(tmp_path / name, {times_in: xr.Dataset(coords=TIME), "/Grid/daily": series(1, 2, 3)}))
    assert data.x.values.tolist() == [1, 2, 3] and dates(data)[0] == "2000-01-01"


def test_groups_that_share_a_name_and_times_lose_nothing(tmp_path):
    groups = {"/": xr.Dataset(coords=TIME), "/north": series(1, 2, 3), "/south": series(4, 5, 6)}
    data = read(grouped(tmp_path / "a.nc", groups))
    assert {name: each.values[0] for name, each in data.items()} == {"north_x": 1, "south_x": 4}


def test_groups_for_successive_periods_are_one_record(tmp_path):
    path = grouped(tmp_path / "a.nc", {"/early": field([1, 2]), "/late": field([3, 4], time=[2, 3])})
    assert read(path).tas.values.tolist() == [1, 2, 3, 4]


def still(value, name="tas", **attrs):
    return field(np.full((1, 2, 2), float(value)), name=name).isel(time=0, drop=True).assign_attrs(attrs)


@pytest.mark.parametrize(
    "stated",
    [
        {"time_coverage_start": "2020-03-0{}T00:00:00Z", "date_created": "2024-01-01"},
        {"RangeBeginningDate": "2020-03-0{}", "RangeBeginningTime": "00:00:00.000000"},
        {"date": "2020030{}"},
    ],
)
def test_daily_files_whose_date_is_only_an_attribute(tmp_path, stated):
    for day in (1, 2, 3):
        save(still(day, **{key: text.format(day) for key, text in stated.items()}), tmp_path / f"{9 - day}.nc")
    save(still(1, "mask", time_coverage_start="1979-01-01"), tmp_path / "mask.nc")
    data = read(tmp_path, box_mean=True)
    assert list(data) == ["tas"] and dates(data) == ["2020-03-01", "2020-03-02", "2020-03-03"]
    assert_allclose(data.tas, [1, 2, 3])


def test_the_day_on_which_a_file_was_made_is_not_its_date(tmp_path):
    with pytest.raises(ClimguiError, match="no time axis"):
        climgui.open(save(still(1, date_created="2024-01-01"), tmp_path / "a.nc"))


GOES = {
    "grid_mapping_name": "geostationary",
    "perspective_point_height": 35786023.0,
    "semi_major_axis": 6378137.0,
    "semi_minor_axis": 6356752.31414,
    "longitude_of_projection_origin": -75.0,
    "latitude_of_projection_origin": 0.0,
    "sweep_angle_axis": "x",
}
BRITAIN = {
    "grid_mapping_name": "transverse_mercator",
    "longitude_of_central_meridian": -2.0,
    "latitude_of_projection_origin": 49.0,
    "scale_factor_at_central_meridian": 0.9996012717,
    "semi_major_axis": 6377563.396,
    "semi_minor_axis": 6356256.909,
}
IN_KM = "+proj=tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000 +ellps=airy +units=km"
LONDON = (51.504, -0.127)


@pytest.mark.parametrize(
    ("mapping", "x", "y", "units", "position"),
    [
        (GOES, -0.024052, 0.09534, "rad", (33.846, -84.691)),
        (GOES, -860726.0, 3411839.0, "m", (33.846, -84.691)),
        (BRITAIN | {"false_easting": 400.0, "false_northing": -100.0}, 530, 180, "km", LONDON),
        (BRITAIN | {"false_easting": 4e5, "false_northing": -1e5}, 530, 180, "km", LONDON),
        (BRITAIN | {"false_easting": 4e5, "false_northing": -1e5}, 530e3, 180e3, "m", LONDON),
        ({"proj4": IN_KM}, 530, 180, "km", LONDON),
    ],
)
def test_projected_axes_are_in_their_own_units(mapping, x, y, units, position):
    axes = {name: (name, [at, at * 1.001], {"units": units}) for name, at in (("x", x), ("y", y))}
    variables = {"v": (("time", "y", "x"), np.ones((3, 2, 2)), {"grid_mapping": "crs"}), "crs": ((), 0, mapping)}
    source = climgui.open(xr.Dataset(variables, TIME | axes))
    assert_allclose((source.lat[0, 0], source.lon[0, 0]), position, atol=2e-3)
