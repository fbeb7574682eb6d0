import numpy as np
import pyproj
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui import ClimguiError
from climgui.data.selection import Selection
from tests.io.grid_files import field, noise, read, save
from tests.records import time_axis


@pytest.fixture
def globe(tmp_path):
    """Each value is 1000 x latitude + longitude, stored north first and from 0 to 355."""
    lat, lon = np.arange(90.0, -91, -10), np.arange(0.0, 360, 5)
    return climgui.open(save(field((1000 * lat[:, None] + lon)[None], units="1", lat=lat, lon=lon), tmp_path / "a.nc"))


@pytest.mark.parametrize(
    ("west", "east", "expected"),
    [
        (-5, 10, [-5, 0, 5, 10]),
        (355, 10, [-5, 0, 5, 10]),
        (170, -170, [170, 175, 180, 185, 190]),
        (170, 190, [170, 175, 180, 185, 190]),
        (-180, 180, range(-180, 180, 5)),
        (0, 360, range(0, 360, 5)),
    ],
)
def test_boxes_across_both_seams(globe, west, east, expected):
    found = read(globe, box=(-90, 90, west, east))
    assert_array_equal(found.lon, expected)
    assert_array_equal(found.lat, range(-90, 91, 10))
    assert_array_equal(found.tas[0], 1000 * found.lat + found.lon % 360)


def test_a_frame_is_laid_out_like_the_ascending_axes(globe):
    assert (np.diff(globe.lat) > 0).all() and (np.diff(globe.lon) > 0).all()
    assert_array_equal(globe.frame("tas", 0, Selection()), 1000 * globe.lat[:, None] + globe.lon % 360)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ([350, 355, 0, 5], [-10, -5, 0, 5]),
        ([-175, 170, 175, -180], [170, 175, 180, 185]),
        ([0, 120, 240, 360], [-120, 0, 120]),
    ],
)
def test_a_region_stays_in_one_piece(tmp_path, stored, expected):
    values = np.tile(np.array(stored, float) % 360, (1, 2, 1))
    found = read(save(field(values, lon=stored), tmp_path / "a.nc"))
    assert_array_equal(found.lon, expected)
    assert_array_equal(found.tas[0, 0], np.array(expected) % 360)


def test_a_point_on_the_far_side_of_the_seam(globe):
    assert read(globe, point=(41, -1.5)).tas.item() == 40_000
    assert read(globe, point=(41, 357)).tas.item() == 40_355


def plane(mapping, x, y, **attrs):
    coords = {"time": time_axis(1), "x": ("x", x, attrs), "y": ("y", y, attrs)}
    values = np.arange(len(x) * len(y), dtype=float).reshape(1, len(y), len(x))
    return xr.Dataset({"tas": (("time", "y", "x"), values, {"grid_mapping": "crs"}), "crs": ((), 0, mapping)}, coords)


ROTATED = {
    "grid_mapping_name": "rotated_latitude_longitude",
    "grid_north_pole_latitude": 39.25,
    "grid_north_pole_longitude": -162.0,
}
LAMBERT = {
    "grid_mapping_name": "lambert_conformal_conic",
    "standard_parallel": [35.0, 65.0],
    "longitude_of_central_meridian": 10.0,
    "latitude_of_projection_origin": 52.0,
}
POLAR = {
    "grid_mapping_name": "polar_stereographic",
    "straight_vertical_longitude_from_pole": -45.0,
    "latitude_of_projection_origin": 90.0,
    "standard_parallel": 90.0,
    "earth_radius": 6371000.0,
}


@pytest.mark.parametrize(
    ("mapping", "spacing", "units", "cell", "position"),
    [
        (ROTATED, 1.0, "degrees", (2, 2), (50.75, 18)),  # the origin lies 90 degrees from the pole
        (ROTATED, 1.0, "degrees", (4, 2), (52.75, 18)),
        (LAMBERT, 50.0, "km", (2, 2), (52, 10)),
        (POLAR, 2 * 6371 * np.tan(np.radians(5)), "km", (1, 2), (80, -45)),
        (POLAR, 2 * 6371e3 * np.tan(np.radians(5)), "m", (2, 3), (80, 45)),
    ],
)
def test_projected_grids_lie_in_the_right_place(tmp_path, mapping, spacing, units, cell, position):
    axis = spacing * np.arange(-2, 3)
    source = climgui.open(save(plane(mapping, axis, axis, units=units), tmp_path / "a.nc"))
    assert_allclose((source.lat[cell], source.lon[cell]), position, atol=1e-6)
    assert read(source, point=position).tas.item() == 5 * cell[0] + cell[1]
    assert read(source).tas.dims == ("time", "y", "x")


@pytest.fixture
def arctic(tmp_path):
    """A curvilinear grid across the date line, close to the pole."""
    x, y = np.meshgrid(np.linspace(-8e5, 8e5, 17), np.linspace(1e5, 12e5, 12))
    lon, lat = pyproj.Proj("+proj=stere +lat_0=90 +R=6371000")(x, y, inverse=True)
    variables = {
        "sst": (("time", "j", "i"), noise(2, 12, 17)),
        "nav_lat": (("j", "i"), lat),
        "nav_lon": (("j", "i"), lon % 360),
    }
    data = xr.Dataset(variables, {"time": time_axis(2)})
    return data, climgui.open(save(data, tmp_path / "a.nc"))


@pytest.mark.parametrize("point", [(85, 179.9), (85, -179.9), (88.7, 120), (81, -160)])
def test_a_point_takes_the_nearest_cell_on_the_sphere(arctic, point):
    data, source = arctic
    lat, lon = data.nav_lat.values, data.nav_lon.values
    distances = pyproj.Geod(a=6371008.8, f=0).inv(lon, lat, np.full_like(lon, point[1]), np.full_like(lat, point[0]))[2]
    found = read(source, point=point)
    assert_array_equal(found.sst, data.sst.values.reshape(2, -1)[:, distances.argmin()])
    assert f"{distances.min() / 1000:.1f} km" in found.notes


def test_a_box_on_a_curvilinear_grid_masks_the_cells_outside(arctic):
    data, source = arctic
    inside = (data.nav_lat >= 82) & (abs(data.nav_lon - 180) <= 20)
    found = read(source, box=(82, 90, 160, -160))
    assert_array_equal(found.sst, data.sst.where(inside, drop=True))
    assert "masked" not in found.notes
    area = (1 + np.sin(np.radians(data.nav_lat))) ** 2  # the projection's scale
    mean = data.sst.where(inside).weighted(area).mean(("j", "i"))
    assert_allclose(read(source, box=(82, 90, 160, -160), box_mean=True).sst, mean, atol=1e-3)
    assert_allclose(abs(read(source, coarsen=17).lon), 180, atol=1e-6)


@pytest.fixture
def stations(tmp_path):
    variables = {
        "hs": (("station", "time"), [[1.0, 2], [3, 4], [np.nan, np.nan]]),
        "station_name": ("station", np.array([b"Bergen", b"Nome", b"Dry"])),
        "latitude": ("station", [60.0, 64, 50]),
        "longitude": ("station", [5.0, 195, 5]),
    }
    return climgui.open(save(xr.Dataset(variables, {"time": time_axis(2)}), tmp_path / "a.nc", format="NETCDF3_64BIT"))


def test_stations_by_name_position_point_and_box(stations):
    assert stations.sites == ("Bergen", "Nome", "Dry")
    assert_array_equal(stations.lon, [5, -165, 5])
    for selection in ({"site": "nome"}, {"site": "1"}, {"point": (66, 179)}, {"box": (60, 70, 170, -160)}):
        found = read(stations, **selection)
        assert (found.hs.values.tolist(), found.site.item()) == ([3, 4], "Nome")
    assert read(stations, site=["Nome", "Bergen"]).hs.values.tolist() == [[3, 1], [4, 2]]
    assert "nearest site with data is Bergen" in read(stations, point=(50, 5)).notes
    assert_array_equal(stations.frame("hs", stations.times[1], Selection()), [2, 4, np.nan])


def test_the_nearest_cell_is_land_and_the_next_has_waves(tmp_path):
    waves = np.ones((3, 2, 8)) * np.arange(8)
    waves[:, :, 1:] = np.nan
    data = field(waves, name="swh", units="m", lat=[0.0, 1.0]).merge(field(noise(3, 2, 8), lat=[0.0, 1.0]))
    source = climgui.open(save(data, tmp_path / "a.nc"))
    coast = read(source, point=(0, 1))
    assert (coast.lon, coast.swh.values.tolist()) == (0, [0, 0, 0])
    assert "nearest cell with data is 0° 0°, 111.2 km" in coast.notes
    assert read(source, point=(0, 7), var="swh").lon == 0
    inland = read(source, point=(0, 7))
    assert_array_equal(inland.tas, data.tas[:, 0, 7])
    assert "swh has no values" in inland.notes


def test_a_cell_that_is_empty_only_at_first_is_not_passed_over(tmp_path):
    values = noise(5, 2, 2)
    values[:4, 0, 0] = np.nan
    assert_array_equal(read(save(field(values), tmp_path / "a.nc"), point=(50, 0)).tas, values[:, 0, 0])


def test_variables_on_staggered_grids(tmp_path):
    data = field(noise(2, 3, 3)).merge(field(noise(2, 3, 3), name="ps"))
    data = data.merge(field(noise(2, 3, 4), name="u", lon=np.arange(4) - 0.5).rename(lon="lon_u"))
    source = climgui.open(save(data, tmp_path / "a.nc"))
    assert source.default_variables == ("tas", "ps")
    assert_array_equal(source.grid_of("u")[1], [-0.5, 0.5, 1.5, 2.5])
    assert_array_equal(read(source, var=["tas", "u"], point=(51, 1.2)).u, data.u[:, 1, 2])
    with pytest.raises(ClimguiError, match="different grids"):
        read(source, var=["tas", "u"])


def test_a_grid_without_positions_opens_but_has_no_points(tmp_path):
    data = xr.Dataset({"tas": (("time", "y", "x"), noise(2, 3, 4))}, {"time": time_axis(2)})
    source = climgui.open(save(data, tmp_path / "a.nc"))
    assert_allclose(read(source, box_mean=True).tas, data.tas.mean(("y", "x")), rtol=1e-6)
    with pytest.raises(ClimguiError, match="no positions"):
        read(source, point=(0, 0))


def records(*dims):
    """Two stations, whose times differ."""
    shape = (2, 3) if len(dims) == 2 else (6,)
    days = (dims, np.reshape([0, 1, 2, 1, 2, 3], shape), {"units": "days since 2000-01-01"})
    return xr.Dataset({"hs": (dims, np.reshape([1.0, 2, 3, 11, 12, 13], shape), {"units": "m"}), "time": days})


STATIONS = {"name": ("station", ["a", "b"]), "lat": ("station", [50.0, 60]), "lon": ("station", [1.0, 359])}
OWNERS = np.repeat([0, 1], 3)


@pytest.mark.parametrize(
    "data",
    [
        records("station", "obs").assign(STATIONS),
        records("obs").assign(**STATIONS, count=("station", [3, 3], {"sample_dimension": "obs"})),
        records("obs").assign(**STATIONS, index=("obs", OWNERS, {"instance_dimension": "station"})),
        records("row").assign(
            station=("row", list("aaabbb")), lat=("row", 50.0 + 10 * OWNERS), lon=("row", 1.0 - 2 * OWNERS)
        ),
    ],
    ids=["a row each", "counted", "indexed", "named in each record"],
)
def test_stations_with_times_of_their_own(tmp_path, data):
    path = save(data, tmp_path / "a.nc")
    found = read(path)
    assert (list(found), found.site.values.tolist(), found.lon.values.tolist()) == (["hs"], ["a", "b"], [1, -1])
    assert_allclose(found.hs.T, [[1, 2, 3, np.nan], [np.nan, 11, 12, 13]])
    assert read(path, point=(59, 0)).site == "b" and "Repeated" not in found.notes


def test_a_moving_platform_is_pointed_out(tmp_path):
    ship = xr.Dataset(
        {"sst": ("time", [1.0, 2]), "lat": ("time", [50.0, 51]), "lon": ("time", [0.0, 0])}, {"time": time_axis(2)}
    )
    assert "The position changes with time" in read(save(ship, tmp_path / "a.nc")).notes
