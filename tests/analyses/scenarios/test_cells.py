"""The modes that look at many places."""

import json
import socket

import netCDF4
import numpy as np
import psutil
import pytest
import xarray as xr

import climgui
from climgui.analyses import cell_work
from climgui.analyses.scenarios import cells
from climgui.core.errors import Cancelled, ClimguiError
from climgui.io import cache
from tests.analyses.scenarios.files import noise, notes, written
from tests.records import sample_field, time_axis

OPTIONS = {"mode": "cells", "var": "wind", "season": "DJF", "clusters": 3, "pipeline": ("mean", "l2", "pca70")}


@pytest.fixture(autouse=True)
def own_checkpoints_and_one_cell_a_block(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(cells, "BLOCK_SECONDS", 0)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    field = sample_field()
    field["wind"][:, 0, 0] = np.nan
    field["wind"][370, 0, 1] = np.nan
    field["wind"][:, 0, 2] = 1
    return written(field, tmp_path_factory.mktemp("cells"))


def test_places_cannot_be_compared_over_columns(path):
    with pytest.raises(ClimguiError, match="needs years or members"):
        climgui.scenarios(path, mode="space", point=(51, 2), scenarios_from="columns")


def test_regions_find_planted_halves(tmp_path):
    values = noise(800, 1, 2)[:, :, [0, 0, 0, 1, 1]] + 0.1 * noise(800, 4, 5, seed=1)
    values[:, 0, 0] = values[7, 3, 4] = np.nan
    coords = {"time": time_axis(800), "lat": 50.0 + np.arange(4), "lon": np.arange(5.0)}
    path = written(xr.Dataset({"t": (("time", "lat", "lon"), values, {"units": "degC"})}, coords), tmp_path)
    result = climgui.scenarios(path, mode="regions", clusters=2)
    region = climgui.views(result)["regions"].values
    assert np.isnan(region).sum() == 2
    assert np.nanstd(region[:, :3]) == np.nanstd(region[:, 3:]) == 0
    assert region[1, 0] != region[1, 4]
    assert "1 of 19 cells" in notes(result)
    assert result["cell"][0] == "50°N 1°E"
    eastern = climgui.generate(path, regimes=result, regime=int(region[1, 4]), years=2, tails=False, smooth=False)
    assert np.isin(eastern["t"], values[:, :, 3:]).all()


def test_the_space_experiment_measures_from_the_reference(path):
    options = {"var": "temperature", "point": (51, 2), "season": "DJF"}
    result = climgui.scenarios(path, mode="space", reference_scenario="2002/03", **options)
    field = sample_field()["temperature"]
    own = field[699:789].sel(lat=51, lon=2).values
    lat, lon = (float(part[:-2]) for part in result["cell"].values[-1].split())
    others = {"distance_a": field[334:424].sel(lat=51, lon=2), "distance_b": field[699:789].sel(lat=lat, lon=lon)}
    for (name, other), position in zip(others.items(), (0, -1), strict=True):
        difference = own - other.values
        found = result[name].sel(distance=["mean", "l2"])[:, position]
        np.testing.assert_allclose(found, [abs(difference.mean()), np.sqrt(np.mean(difference**2))])
    assert "51°N 2°E" not in result["cell"].values
    assert result["distance_units"].sel(distance=["l2", "mlcc"]).values.tolist() == ["degC", "1"]


def test_each_cell_gets_the_scores_of_a_run_at_that_point(path, monkeypatch):
    result = climgui.scenarios(path, **OPTIONS)
    alone = climgui.scenarios(path, **{**OPTIONS, "mode": "typical"}, point=(52, 3))
    here = result.data.sel(lat=52, lon=3)
    np.testing.assert_array_equal(here["index"], alone["index"])
    assert (here["best_pipeline"], here["best_index"]) == (alone["index"].values.argmax(), alone["index"].max())
    assert result["best_pipeline"].values[0, :3].tolist() == [-1, -1, -1]
    assert "gaps: 1 of 19" in notes(result)
    assert "differ: 1 of 18" in notes(result)
    monkeypatch.setattr(cell_work, "_BAND_BYTES", 60_000)
    xr.testing.assert_identical(climgui.scenarios(path, **OPTIONS).data, result.data)


def test_a_band_of_latitudes_may_be_all_sea(tmp_path, monkeypatch):
    monkeypatch.setattr(cell_work, "_BAND_BYTES", 1)
    field = sample_field().isel(lon=[0, 1])
    result = climgui.scenarios(written(field.where(field.lat > 50), tmp_path), **OPTIONS)
    assert result["best_index"].count("lon").values.tolist() == [0, 2, 2, 2]


@pytest.mark.parametrize("mode", ["regions", "cells", "space"])
def test_every_mode_saves_and_opens_again(mode, path, tmp_path):
    result = climgui.scenarios(path, **{**OPTIONS, "mode": mode}, point=(52, 3))
    numbers = [variable for variable in result.data.values() if variable.dtype.kind in "fi"]
    assert all(v.attrs["long_name"] and (v.dtype.kind == "i" or v.attrs["units"]) for v in numbers)
    climgui.save(result, tmp_path / "result.nc")
    loaded = climgui.load(tmp_path / "result.nc")
    xr.testing.assert_equal(loaded.data, result.data)
    assert climgui.summary(loaded) == climgui.summary(result)
    assert len(climgui.save_figures(loaded, tmp_path, dpi=30)) >= 5
    for export in loaded.exports():
        for suffix in ("nc", "csv"):
            climgui.save(loaded, tmp_path / f"{export.name}.{suffix}", export.name)


def test_an_interrupted_run_resumes(path, tmp_path, monkeypatch):
    scored, score_cells = [], cells.score_cells

    def interrupted_once(*arguments, **keywords):
        scored.append(1)
        if len(scored) == 8:
            raise Cancelled
        return score_cells(*arguments, **keywords)

    monkeypatch.setattr(cells, "score_cells", interrupted_once)
    with pytest.raises(Cancelled):
        climgui.scenarios(path, progress=climgui.Progress(workers=1), **OPTIONS)
    resumed = climgui.scenarios(path, **OPTIONS)
    assert len(scored) == 18 + 1
    assert "6 of 17 cells were taken from an earlier run" in notes(resumed)
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "empty")
    xr.testing.assert_identical(resumed.data, climgui.scenarios(path, **OPTIONS).data)


def local_cluster(**settings):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "scheduler_port": 0, "dashboard_address": None}
    # The scheduler serves its health page even without a dashboard, so that is kept on loopback too.
    scheduler_settings = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(threads_per_worker=1, scheduler_kwargs=scheduler_settings, **loopback, **settings)


def test_a_killed_worker_costs_no_cell(path, tmp_path, monkeypatch):
    with local_cluster(n_workers=2, processes=True) as cluster:
        victim = psutil.Process(next(iter(cluster.workers.values())).pid)
        save, saved = cache.save_checkpoint, []

        def kill_in_mid_job(*arguments):
            save(*arguments)
            saved.append(1)
            if len(saved) == 3:
                victim.kill()

        monkeypatch.setattr(cache, "save_checkpoint", kill_in_mid_job)
        monkeypatch.setattr(cells, "_BlockProgress", lambda _: pytest.fail("ran here"))
        remote = climgui.scenarios(path, scheduler=cluster.scheduler_address, **OPTIONS)
        assert not victim.is_running() or victim.status() == psutil.STATUS_ZOMBIE
    monkeypatch.undo()
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "empty")
    xr.testing.assert_identical(remote.data, climgui.scenarios(path, **OPTIONS).data)


def test_a_cluster_without_workers_is_given_up(path, monkeypatch):
    monkeypatch.setattr(cell_work, "WORKERLESS_SECONDS", 0.2)
    with local_cluster(n_workers=0) as cluster, pytest.raises(ClimguiError, match="has no workers"):
        climgui.scenarios(path, scheduler=cluster.scheduler_address, **OPTIONS)


def test_a_lost_scheduler_is_named(path, monkeypatch):
    monkeypatch.setattr(cell_work, "CONNECT_SECONDS", 1)
    with local_cluster(n_workers=1, processes=False) as cluster:
        monkeypatch.setattr(cache, "save_checkpoint", lambda *_: cluster.close())
        with pytest.raises(ClimguiError, match="was lost"):
            climgui.scenarios(path, scheduler=cluster.scheduler_address, **OPTIONS)


def test_a_closed_connection_is_noticed_while_waiting():
    with (
        local_cluster(n_workers=0) as cluster,
        pytest.raises(ClimguiError, match="was lost"),
        cell_work.workers_at(cluster.scheduler_address, climgui.Progress()) as (_, watching),
    ):
        watching._client.close()
        watching.check()


def test_an_unreachable_scheduler_is_named(path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cell_work, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        with pytest.raises(ClimguiError, match="cannot be reached"):
            climgui.scenarios(path, scheduler=f"tcp://127.0.0.1:{closed_port.getsockname()[1]}", **OPTIONS)


def test_a_rerun_does_not_use_the_saved_scheduler(path, tmp_path, monkeypatch):
    climgui.save(climgui.scenarios(path, **OPTIONS), tmp_path / "result.nc")
    with netCDF4.Dataset(tmp_path / "result.nc", "a") as file:
        record = json.loads(file.climgui)
        record["provenance"]["params"]["scheduler"] = "a saved address"
        file.climgui = json.dumps(record)
    asked, workers_at = [], cells.workers_at
    monkeypatch.setattr(cells, "workers_at", lambda address, job, _: asked.append(address) or workers_at(None, job))
    climgui.rerun(tmp_path / "result.nc")
    assert asked == [None]
