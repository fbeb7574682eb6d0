import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.analyses.generate import series
from climgui.analyses.generate.native import simulation
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import saved, station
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


def test_pieces_leave_no_seam(sea_file, monkeypatch):
    whole = climgui.generate(sea_file, years=3).data
    monkeypatch.setattr(simulation, "_PIECE_VALUES", 1)
    pieces = climgui.generate(sea_file, years=3).data
    for name in ("hs", "wind", "source_time"):
        np.testing.assert_allclose(pieces[name], whole[name], rtol=1e-9, atol=0.011 * (name == "hs"))


def test_a_run_that_no_disk_holds_is_refused_at_once(sea_file):
    with pytest.raises(ClimguiError, match=r"GB of disk.*Generate fewer years"):
        climgui.generate(sea_file, years=2000, realisations=10_000)


def test_ten_thousand_years_keep_their_dates(tmp_path):
    result = climgui.generate(saved(station(3)[["tmax"]], tmp_path), years=10_000, start_year=1)
    assert [str(day)[:11] for day in result["time"].to_numpy()[[0, -1]]] == ["0001-01-01T", "10000-12-31"]
