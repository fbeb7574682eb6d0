import copy
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.analyses import result_type
from climgui.io.projects import Project, load_project, save_project
from tests.records import write_series


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture
def large(tmp_path, monkeypatch):
    """A saved result of 24 MB, under a limit that makes that large."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("climgui.io.netcdf_reader.WHOLE_BYTES", 1e6)
    result = climgui.extract(write_series(tmp_path / "in.nc", x=np.arange(1000)))
    values = np.random.default_rng(0).normal(size=(2700, 1000))
    result.data = result.data.assign(x=(("member", "time"), values), high=(("member", "time"), values > 0))
    climgui.load(climgui.save(result, "a.nc"))  # so that what is imported on first use is not counted
    return result


def test_it_opens_without_being_read_from_a_file_or_a_project(large):
    save_project(Project([], [large], {}), "p.climgui")
    for open_it in (lambda: climgui.load("a.nc"), lambda: load_project("p.climgui", result_type).results[0]):
        opened, peak = peak_bytes(open_it)
        assert peak < large.data.nbytes / 2
        xr.testing.assert_equal(opened.data, large.data)
        assert opened.data["high"].dtype == bool


def test_it_outlives_its_file_being_replaced_and_deleted(large):
    opened = climgui.load("a.nc")
    climgui.save(opened, "a.nc")
    again = climgui.load("a.nc")
    climgui.save(climgui.extract("in.nc"), "a.nc")
    Path("a.nc").unlink()
    for result in (opened, again):
        xr.testing.assert_equal(result.data, large.data)


def test_a_file_overwritten_in_place_gives_no_wrong_numbers(large):
    opened = climgui.load("a.nc")
    with Path("a.nc").open("ab") as file:
        file.write(b"more")
    with pytest.raises(climgui.ClimguiError, match="was overwritten"):
        opened["x"].to_numpy()


def test_it_can_be_edited_copied_and_pickled(large):
    opened = climgui.load("a.nc")
    for copied in (copy.deepcopy(opened), pickle.loads(pickle.dumps(opened))):
        xr.testing.assert_equal(copied.data, large.data)
    opened.dataset["x"][0, 0] = 99
    climgui.save(opened, "b.nc")
    assert climgui.load("b.nc")["x"][0, 0] == 99
    assert climgui.load("a.nc")["x"][0, 0] == large["x"][0, 0]


def test_a_series_too_large_for_any_disk_is_refused_before_it_takes_memory(tmp_path):
    file = write_series(tmp_path / "in.nc", x=np.random.default_rng(0).normal(size=1500))
    climgui.generate(file, years=1)

    def refused():
        with pytest.raises(climgui.ClimguiError, match="of disk"):
            climgui.generate(file, years=100_000, realisations=10_000)

    assert peak_bytes(refused)[1] < 20e6
