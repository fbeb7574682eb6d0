import numpy as np
import pytest
import xarray as xr

from climgui.data.tracks import Tracks, cells_as_sites, find_track


@pytest.fixture
def grid():
    """Two members on two by three cells. `rain` has no members, and `index` no places either."""
    values = np.arange(48.0).reshape(2, 4, 2, 3)
    variables = {
        "hs": (("member", "time", "lat", "lon"), values, {"units": "m"}),
        "rain": (("time", "lat", "lon"), -values[0]),
        "index": ("time", [1.0, 2, 3, 4]),
    }
    return xr.Dataset(variables, {"member": ["a", "b"], "lat": np.float32([70.1, 71]), "lon": [-8.25, 0, 1]})


def test_each_track_holds_the_series_of_its_member_and_position(grid):
    tracks = Tracks(grid)
    assert (len(tracks), tracks.shape) == (12, (2, 6))
    for track in range(len(tracks)):
        own = grid.isel(member=tracks.member[track]).sel(lat=tracks.lat[track], lon=tracks.lon[track])
        for name in grid:
            np.testing.assert_array_equal(tracks.values(grid[name])[track], own[name])
    np.testing.assert_array_equal(tracks.by_member(grid["rain"])[1], grid["rain"])
    assert tracks.by_member(grid["hs"]).attrs == {"units": "m"}


def test_names_hold_only_what_tells_tracks_apart(grid):
    assert Tracks(grid).names[[0, -1]].tolist() == ["a 70.1,-8.25", "b 71,1"]
    assert Tracks(grid.isel(member=1)).names[1] == "70.1,0"
    assert Tracks(grid.isel(lat=0, lon=0)).names.tolist() == ["a", "b"]
    one = Tracks(grid.isel(member=1, lat=0, lon=0))
    assert (one.names.tolist(), one.members, one.places) == ([""], ["b"], ["70.1,-8.25"])
    assert one.place_labels == ["70.1°N 8.25°W"]


def test_sites_without_positions_and_a_bare_series():
    sites = xr.Dataset({"t": (("time", "site"), np.eye(2))}, {"site": ["Oslo", "Bodø"]})
    assert Tracks(sites).names.tolist() == ["Oslo", "Bodø"] and np.isnan(Tracks(sites).lat).all()
    bare = Tracks(sites.isel(site=0, drop=True))
    assert (bare.members, bare.places, bare.shape) == ([""], [""], (1, 1))


def test_cells_with_data_become_sites_under_their_names():
    coords = {"lat": (("y", "x"), [[1, 2], [3, 4]]), "lon": (("y", "x"), [[5, 6], [7, 8]])}
    curved = xr.Dataset({"t": (("time", "y", "x"), [[[1, np.nan], [3, 4]]])}, coords)
    assert Tracks(curved).places == ["1,5", "2,6", "3,7", "4,8"]
    sites = cells_as_sites(curved)
    assert sites["t"][0].to_series().to_dict() == {"1,5": 1, "3,7": 3, "4,8": 4}
    assert cells_as_sites(sites) is sites


def test_a_stored_track_is_found_by_member_place_or_both():
    assert find_track("a", "Oslo", {"a", "Oslo", "a Oslo"}) == "a Oslo"
    assert [find_track("a", "Oslo", {name}) for name in ("Oslo", "a", "b Oslo", "")] == ["Oslo", "a", None, None]
