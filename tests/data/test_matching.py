import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.cf.quantities import QUANTITIES
from climgui.data.matching import changes_by_ratio, counterparts


@pytest.mark.parametrize(
    ("ours", "theirs", "are_paired"),
    [
        ("tasmax", "tasmin", False),
        ("tas", "sst", False),
        ("tas", "d2m", False),
        ("tas", "t2m", True),
        ("tas", "x", True),
    ],
)
def test_two_lone_variables_are_a_pair_unless_they_are_known_to_differ(ours, theirs, are_paired):
    assert bool(counterparts({ours: {"units": "K"}}, {theirs: {"units": "K"}})) == are_paired
    assert counterparts({ours: {"units": "K"}}, {theirs: {"units": "K"}}, chosen=True) == {ours: theirs}


@pytest.mark.parametrize("units", ["1", "kg/kg", "g/kg"])
def test_specific_humidity_changes_by_ratio_however_its_units_are_spelt(units):
    assert changes_by_ratio(QUANTITIES["specific_humidity"], units, np.full(9, 0.01))
    assert not changes_by_ratio(QUANTITIES["ice_cover"], "1", np.full(9, 0.01))


def test_a_compared_direction_takes_the_datas_convention():
    def sea(way, degrees):
        heights = np.random.default_rng(0).gamma(4, 0.5, 400)
        attrs = {"units": "degree", "standard_name": f"sea_surface_wave_{way}_direction"}
        variables = {"hs": ("time", heights, {"units": "m"}), "mwd": ("time", degrees + heights, attrs)}
        return xr.Dataset(variables, {"time": pd.date_range("2001", periods=400)})

    result = climgui.statistics(sea("from", 268), compare=sea("to", 88))
    ours, theirs = result["rose_share"].transpose("source", ...).to_numpy()
    np.testing.assert_allclose(theirs, ours)
    assert any("turned by 180°" in note for note in result.notes)
