import numpy as np
import pytest
import xarray as xr
from pytest import approx

import climgui
from climgui.analyses import cell_work
from climgui.core.views import Focus
from tests.records import sample_field

BOX = {"box": (50, 52, 0, 1)}


def field():
    data = sample_field()
    data["temperature"][:, 0, 0] = data["wind"][:, 0, 0] = np.nan
    return data


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({}, "return_level_upper"),
        ({"map": "mean"}, "mean"),
        ({"map": "percentile"}, "percentile"),
        ({"map": "trend"}, "trend_upper"),
        ({"window_limit": "wind<5"}, "window_share"),
        ({"window_limit": "wind<5", "map": "waiting-time"}, "waiting_time"),
        ({"event": "temperature<0 and wind<5"}, "overall_event_frequency"),
    ],
)
def test_a_cell_of_the_map_equals_that_point_alone(options, name):
    mapped = climgui.statistics(field(), **BOX, **options)
    alone = climgui.statistics(field(), point=(52, 1), var="temperature", **options | {"map": "auto"})
    assert mapped[name].sel(lat=52, lon=1).to_numpy() == approx(alone[name].to_numpy(), nan_ok=True)
    assert mapped[name].sel(lat=50, lon=0).isnull().all()
    assert "over 5 places" in mapped.summary()
    assert mapped.methods()
    assert mapped.exports()[0].build()
    for offer in mapped.offers():
        assert offer.build(Focus(controls={control.name: control.values[0] for control in offer.controls})).title


def test_bands_give_the_same_map(monkeypatch):
    whole = climgui.statistics(field(), map="mean")
    monkeypatch.setattr(cell_work, "_BAND_BYTES", 100_000)
    xr.testing.assert_equal(climgui.statistics(field(), map="mean").data, whole.data)


def test_a_cluster_of_workers_gives_the_same_map():
    import distributed

    settings = {
        "n_workers": 1,
        "processes": False,
        "dashboard_address": None,
        "protocol": "tcp://",
        "host": "127.0.0.1",
    }
    with distributed.LocalCluster(**settings) as cluster:
        there = climgui.statistics(field(), scheduler=cluster.scheduler_address, **BOX)
        assert cluster.scheduler.n_tasks
    xr.testing.assert_equal(there.data, climgui.statistics(field(), **BOX).data)


def test_a_short_grid_maps_its_mean_and_refuses_levels_with_the_numbers():
    assert climgui.statistics(field(), period="2001", **BOX).data.attrs["map"] == "mean"
    with pytest.raises(climgui.ClimguiError, match="365 days of data, and a fit needs 3 years"):
        climgui.statistics(field(), period="2001", map="return-level", **BOX)
