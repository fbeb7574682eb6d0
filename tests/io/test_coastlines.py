import numpy as np
import pytest
from matplotlib.path import Path

from climgui.io.coastlines import outlines
from climgui.plotting.thinning import runs


@pytest.mark.parametrize("detail", ["coarse", "fine"])
@pytest.mark.parametrize(
    ("lat", "lon", "is_land"),
    [(48.9, 2.3, True), (45, -30, False), (67, -178, True), (67, 182, True), (-85, 0, True), (42, 51, False)],
)
def test_known_places_lie_on_land_or_at_sea(detail, lat, lon, is_land):
    lats, lons = outlines("land", detail).within(lat - 1, lat + 1, lon - 1, lon + 1)
    rings = [Path(np.column_stack([lons[run], lats[run]])) for run in runs(~np.isnan(lats))]
    assert sum(ring.contains_point((lon, lat)) for ring in rings) % 2 == is_land


def test_no_border_jumps_across_the_map():
    assert np.nanmax(np.abs(np.diff(outlines("borders", "coarse").within(-90, 90, 0, 360)[1]))) < 30
