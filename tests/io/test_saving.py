import csv
import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.core.errors import Cancelled, ClimguiError
from climgui.core.progress import Progress
from climgui.io.netcdf_writer import blocks_of
from tests.records import write_series

ODD_NAMES = ["=1+1", "<b>x</b>", "a$b$"]


@pytest.fixture
def result(tmp_path):
    folder = tmp_path / "Données 2024"
    folder.mkdir()
    values = dict.fromkeys(ODD_NAMES, (1.5, np.nan, 3))
    return climgui.extract(write_series(folder / "é.nc", start="0001-02-29", calendar="360_day", units="°C", **values))


def test_names_stay_text_and_dates_keep_their_calendar(result, tmp_path):
    climgui.save(result, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [
            ["time", "'=1+1 (°C)", "<b>x</b> (°C)", "a$b$ (°C)"],
            ["0001-02-29", "1.5", "1.5", "1.5"],
            ["0001-02-30", "", "", ""],
            ["0001-03-01", "3", "3", "3"],
        ]
    assert (
        json.loads((tmp_path / "out.csv.json").read_bytes())["provenance"]["inputs"][0]["files"][0]["path"]
        == "./Données 2024/é.nc"
    )
    climgui.save(result, tmp_path / "out.nc")
    xr.testing.assert_equal(climgui.load(tmp_path / "out.nc").data, result.data)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_an_input_is_not_overwritten_through_a_link(result, tmp_path):
    (tmp_path / "link.nc").symlink_to(result.provenance.data.files[0].path)
    with pytest.raises(ClimguiError, match="never overwritten"):
        climgui.save(result, tmp_path / "link.nc")


@pytest.mark.parametrize("name", ["out.nc", "out.csv"])
def test_a_cancelled_save_leaves_the_earlier_file(result, tmp_path, name):
    (tmp_path / name).write_text("earlier")
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        climgui.save(result, tmp_path / name, progress=progress, overwrite=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if path.is_file()} == {name: "earlier"}


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs a limit on file size")
@pytest.mark.parametrize("name", ["out.nc", "out.csv"])
@pytest.mark.parametrize("killed", [False, True])
def test_a_full_disk_or_a_kill_leaves_the_earlier_file(tmp_path, name, killed):
    write_series(tmp_path / "in.nc", x=np.arange(100_000))
    (tmp_path / name).write_text("earlier")
    # Past the limit a write fails as on a full disk or, where the signal is not ignored, kills the process.
    code = (
        "import resource, signal, sys; from climgui.cli import main; "
        f"signal.signal(signal.SIGXFSZ, signal.{'SIG_DFL' if killed else 'SIG_IGN'}); "
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2); "
        "sys.exit(main())"
    )
    words = [sys.executable, "-B", "-c", code, "extract", "in.nc", "-o", name, "--overwrite"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert (tmp_path / name).read_text() == "earlier"
    assert done.returncode == (-signal.SIGXFSZ if killed else 1)
    if not killed:
        assert f"{name} could not be saved" in done.stderr
        assert {path.name for path in tmp_path.iterdir()} == {"in.nc", name}


def test_blocks_cover_an_array_once_and_in_order():
    array = np.arange(3 * 7 * 5).reshape(3, 7, 5)
    for size in (1, 4, 11, 40, 200):
        parts = [array[block].ravel() for block in blocks_of(array.shape, size)]
        assert max(map(len, parts)) <= size
        assert list(np.concatenate(parts)) == list(range(array.size))


def test_a_rerun_finds_a_moved_input_and_notices_a_changed_one(result, tmp_path):
    climgui.save(result, tmp_path / "out.nc")
    moved = Path(result.provenance.data.files[0].path).rename(tmp_path / "é.nc")
    xr.testing.assert_equal(climgui.rerun(tmp_path / "out.nc").data, result.data)
    moved.unlink()
    with pytest.raises(ClimguiError, match="is gone"):
        climgui.rerun(tmp_path / "out.nc")
    write_series(moved, x=[1, 2])
    assert any("has changed" in note for note in climgui.rerun(tmp_path / "out.nc").notes)
