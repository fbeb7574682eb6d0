import numpy as np
import pyproj
import pytest
import xarray as xr

from climgui.cf.grids import unit_vectors
from climgui.plotting.map_grid import IrregularCells, RegularCells, longitude_range
from climgui.plotting.projections import (
    Equirectangular,
    LambertConformal,
    Orthographic,
    PolarStereographic,
    suits_polar_view,
)
from tests.plotting.samples import turned_grid


@pytest.mark.parametrize("pole", [1, -1])
def test_the_polar_view_is_projs_stereographic(pole):
    lat, lon = pole * np.array([50.0, 70, 89]), np.array([-100.0, 10, 170])
    theirs = pyproj.Proj(proj="stere", lat_0=90 * pole, lon_0=30, R=np.degrees(1))(lon, lat)
    np.testing.assert_allclose(PolarStereographic(30, pole).to_plane(lat, lon), theirs)
    np.testing.assert_allclose(PolarStereographic(30, pole).to_sphere(*theirs), (lat, lon))


@pytest.mark.parametrize("parallels", [(35, 65), (-60, -20), (45, 45)])
def test_the_cone_is_projs_lambert_conformal(parallels):
    pole = np.sign(parallels[0])
    lat, lon = pole * np.array([-10.0, 50, 80]), np.array([-100.0, 10, 170])
    cone = pyproj.Proj(proj="lcc", lat_1=parallels[0], lat_2=parallels[1], lat_0=90 * pole, lon_0=30, R=np.degrees(1))
    ours = LambertConformal.true_at(*parallels, 30)
    np.testing.assert_allclose(ours.to_plane(lat, lon), cone(lon, lat))
    np.testing.assert_allclose(ours.to_sphere(*cone(lon, lat)), (lat, lon))
    assert np.isnan(ours.to_sphere(np.array(0.0), np.array(10.0 * pole))).all()  # in the gap behind the pole


def test_the_globe_is_projs_orthographic_and_hides_its_far_side():
    lat, lon, globe = np.array([-10.0, 50, 80]), np.array([0.0, 70, 170]), Orthographic(30, 40)
    theirs = pyproj.Proj(proj="ortho", lat_0=40, lon_0=30, R=np.degrees(1))(lon, lat)
    np.testing.assert_allclose(globe.to_plane(lat, lon), theirs)
    np.testing.assert_allclose(globe.to_sphere(*theirs), (lat, lon), atol=1e-9)
    assert np.isnan(globe.to_sphere(*globe.to_plane(-30.0, -140.0))).all()


def test_longitudes_take_the_short_way_round():
    assert longitude_range(np.array([170, -170, 180])) == (170, 190)
    assert longitude_range(np.array([350, 0, 10])) == (-10, 10)


def test_only_high_latitudes_get_the_polar_view():
    boxes = (70, 78, 40), (20, 90, 360), (-90, -50, 360), (30, 70, 80), (-90, 90, 360), (0, 30, 360)
    assert [suits_polar_view(*box) for box in boxes] == [True, True, True, False, False, False]


def test_regular_axes_may_descend_and_wrap():
    cells = RegularCells(np.array([60.0, 0, -60]), np.array([0.0, 90, 180, 270]))
    found = cells.cells_at(Equirectangular(0, 1), np.array([-179.0, -50, -40, 170]), np.array([35.0, -89]))
    assert found.tolist() == [[2, 3, 0, 2], [10, 11, 8, 10]]
    regional = RegularCells(np.array([0.0, 1]), np.array([179.0, -179]))
    assert regional.cells_at(Equirectangular(180, 1), np.array([177.0, 179, 181, 183]), np.zeros(1)).tolist() == [
        [-1, 0, 1, -1]
    ]


def found_and_nearest(lat, lon, projection, extent):
    cells = IrregularCells(lat, lon)
    cells.prepare(projection, extent)
    x, y = np.linspace(*extent[:2], 173)[1:-1], np.linspace(*extent[2:], 131)[1:-1]
    points = unit_vectors(*projection.to_sphere(*np.meshgrid(x, y)))
    return cells.cells_at(projection, x, y), cells.nearest(points, 0.3), cells.nearest(points, 1.5)


@pytest.mark.parametrize(
    ("lon", "projection", "extent"),
    [(180, Equirectangular(180, 1), (150, 210, 30, 70)), (0, PolarStereographic(0, 1), (-25, 25, -60, -20))],
)
def test_a_turned_grid_finds_the_nearest_cell_and_ends_at_its_edge(lon, projection, extent):
    found, close, near = found_and_nearest(*turned_grid(lon=lon), projection, extent)
    assert (close >= 0).sum() > 1000
    assert (found == close)[close >= 0].mean() > 0.99
    assert (found[near < 0] == -1).all()


def test_a_tripolar_ocean_grid_has_no_holes(real_data):
    with xr.open_dataset(real_data / "formats/nemo_orca1_201501.nc", decode_times=False) as data:
        lat, lon = data.nav_lat.values.astype(float), data.nav_lon.values.astype(float)
    for projection, extent in (
        (Equirectangular(0, 1), (-180, 180, -60, 88)),
        (PolarStereographic(0, 1), (-15, 15, -15, 15)),
    ):
        found, _, near = found_and_nearest(lat, lon, projection, extent)
        assert (found >= 0).mean() > 0.995
        assert (found == near).mean() > 0.9
