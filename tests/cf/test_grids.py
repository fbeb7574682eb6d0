import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from climgui.cf import grids


def test_distances_and_the_nearest_cell_are_on_the_sphere():
    assert grids.great_circle_km(0, 179.5, (0, -179.5)) == pytest.approx(111.195, abs=1e-3)
    lat, lon = np.array([89.0, 85, np.nan]), np.array([180.0, 0, 0])
    assert grids.nearest_cell(lat, lon, (89, 0)) == (0,)
    assert grids.nearest_cell(lat, lon, (89, 0), usable=np.array([False, True, True])) == (1,)


def test_area_weights_agree_between_layouts_and_with_the_area_of_a_cap():
    lat, lon = np.arange(-89.5, 90), np.arange(0.0, 360, 2)
    regular = grids.area_weights(xr.Dataset(coords={"lat": lat, "lon": lon}))
    assert regular[lat > 30].sum() == pytest.approx(0.25)
    east, north = np.meshgrid(lon, lat)
    curved = grids.area_weights(xr.Dataset(coords={"lat": (("y", "x"), north), "lon": (("y", "x"), east)}))
    assert_allclose(curved, regular, rtol=1e-3)
    assert_allclose(grids.area_weights(xr.Dataset(coords={"site": ["a", "b"]})), 0.5)


def test_a_float32_coordinate_on_the_edge_is_in_the_box():
    edge = np.float32([0.1, 0.7]).astype(float)
    assert grids.within_longitudes(edge, 0.1, 0.7).all() and grids.within_latitudes(edge, 0.1, 0.7).all()


def test_regridding_keeps_a_smooth_field_and_knows_its_edges():
    lat, lon = np.arange(40.0, 51), np.arange(175.0, 186)
    source = grids.cell_vectors(xr.Dataset(coords={"lat": lat, "lon": lon}))
    target = grids.unit_vectors([45, 42.3, 47.5, 60], [180, -176.6, 177.2, 180])
    regridding = grids.Regridding.between(source, target)
    assert regridding.copied.tolist() == [True, False, False, False]
    assert regridding.outside.tolist() == [False, False, False, True]
    assert_allclose(regridding.apply(np.add.outer(2 * lat, lon).reshape(1, -1))[0, :3], [270, 268, 272.2], atol=0.01)
    assert grids.same_cells(source, source.astype(np.float32)) and not grids.same_cells(source, source[::-1])


@pytest.mark.parametrize(
    ("position", "text"),
    [((71.125, 351.75), "71.125°N 8.25°W"), ((-0.0001, 0), "0° 0°"), ((-30, 180), "30°S 180°")],
)
def test_a_position_in_words(position, text):
    assert grids.format_position(*position) == text


def test_vectors_of_any_length_give_their_positions():
    lat, lon = grids.positions_of(np.array([[2.0, 0, 0], [0, -1, 1]]))
    assert (lat.tolist(), lon.tolist()) == ([0, 45], [0, -90])
