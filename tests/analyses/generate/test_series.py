import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.analyses.generate import series, synthesis
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import clusters, saved, station
from tests.records import sample_field


def test_a_run_on_disk_equals_one_in_memory_and_saves(tmp_path, monkeypatch):
    path = saved(sample_field().isel(lat=[0], lon=[0, 1]), tmp_path)
    held = climgui.generate(path, years=5, realisations=2)
    monkeypatch.setattr(series, "IN_MEMORY", 0)
    spilled = climgui.generate(path, years=5, realisations=2)
    climgui.views(spilled)
    for name in ("out.nc", "out.csv"):
        climgui.save(spilled, tmp_path / name)
    assert not spilled.data["wind"].variable._in_memory
    xr.testing.assert_equal(climgui.load(tmp_path / "out.nc").data, held.data)
    assert pd.read_csv(tmp_path / "out.csv")["wind (m/s)"].to_numpy() == pytest.approx(held["wind"].values.ravel())


def test_segments_leave_no_seam(sea_file, monkeypatch):
    whole = climgui.generate(sea_file, years=3).data
    monkeypatch.setattr(synthesis, "_SEGMENT_VALUES", 1)
    segments = climgui.generate(sea_file, years=3).data
    for name in ("hs", "wind"):
        np.testing.assert_allclose(segments[name], whole[name], rtol=1e-9, atol=0.011 if name == "hs" else 0)
    assert np.array_equal(segments["source_time"], whole["source_time"])


def test_a_run_that_no_disk_holds_is_refused_at_once(sea_file):
    with pytest.raises(ClimguiError, match=r"GB of disk.*Generate fewer years"):
        climgui.generate(sea_file, years=2000, realisations=10_000)


def test_ten_thousand_years_keep_their_dates(tmp_path):
    result = climgui.generate(saved(station(3)[["tmax"]], tmp_path), years=10_000, start_year=1)
    assert [str(day)[:11] for day in result["time"].to_numpy()[[0, -1]]] == ["0001-01-01T", "10000-12-31"]


@pytest.mark.parametrize("suffix", ["nc", "csv"])
def test_an_exported_series_is_read_back_without_its_bookkeeping(tmp_path, suffix):
    record = station(3)
    halves = clusters(record["time"].to_numpy()[::10], 10 * DAY, np.arange(110) % 2)
    first = climgui.generate(record, years=3, regimes=halves)
    climgui.save(first, tmp_path / f"series.{suffix}", "series")
    assert "source_cluster" in climgui.open(tmp_path / f"series.{suffix}").variables
    for data in (first, tmp_path / f"series.{suffix}"):
        again = climgui.generate(data, years=2)
        assert again.variables == again["series_variable"].to_numpy().tolist() == ["precip", "tmax", "tmin"]
        assert "source_cluster" not in again.data
