"""Any path works, and a copied command survives the user's shell."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.analyses import all_analyses, result_type
from climgui.api.scripts import as_command
from climgui.api.shells import command_line
from climgui.cli import main
from climgui.io.formats import netcdf_paths
from climgui.io.netcdf_writer import write_netcdf
from climgui.io.projects import Project, load_project, save_project
from tests.analyses.test_contract import cases
from tests.io.formats.test_formats import write
from tests.records import sample_field, write_series

NAMES = ["Données", "気候 [1] 100% #2 & co"]
if sys.platform == "linux":
    NAMES += ["back\\slash", "stray \udce9 byte"]


@pytest.fixture(params=["as the disk is", "without short names"])
def any_disk(request, monkeypatch):
    if request.param == "without short names":
        if sys.platform != "win32":
            pytest.skip("only Windows has them")
        monkeypatch.setattr(netcdf_paths.ctypes.windll.kernel32, "GetShortPathNameW", lambda *_: 0)


@pytest.mark.parametrize("name", NAMES)
def test_files_projects_the_cache_and_settings_lie_anywhere(tmp_path, monkeypatch, name, any_disk):
    folder = tmp_path / name
    folder.mkdir()
    monkeypatch.setenv("CLIMGUI_CACHE", str(folder / "cache"))
    monkeypatch.setenv("CLIMGUI_SETTINGS", str(folder / "settings"))
    shutil.make_archive(folder / "packed", "zip", tmp_path, write_series(tmp_path / "a.nc", x=[1, 2, 3]).name)
    result = climgui.extract(folder / "packed.zip")
    for file in ("Zürich.nc", "Zürich.csv"):
        climgui.save(result, folder / file)
        assert list(climgui.extract(folder / file)["x"]) == [1, 2, 3]
    save_project(Project([], [climgui.load(folder / "Zürich.nc")], {}), folder / "Zürich.climgui")
    (reopened,) = load_project(folder / "Zürich.climgui", result_type).results
    xr.testing.assert_equal(climgui.rerun(reopened).data, result.data)
    assert not list(Path(tempfile.gettempdir()).glob(".climgui-*/data.nc"))


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4", "zarr"])
def test_files_of_other_programs_open_anywhere(tmp_path, any_disk, format):
    data = xr.Dataset({"x": ("time", [1.0, 2, 3], {"units": "m"})}, {"time": xr.date_range("2001", periods=3)})
    path = tmp_path / f"{NAMES[-1]}.data"
    if format == "zarr":
        data.to_zarr(tmp_path / "a", consolidated=False)
        path = (tmp_path / "a").rename(tmp_path / "気候.zarr")
    else:
        with netcdf_paths.name_for_writing(path) as name:
            data.to_netcdf(name, format=format)
    assert list(climgui.extract(path)["x"]) == [1, 2, 3]


def test_grib_opens_anywhere(tmp_path):
    file = write("grib", tmp_path).rename(tmp_path / f"{NAMES[1]}.grib")
    assert climgui.extract(file, point=(10, 20), units="1", quantity="t=other")["t"].values == pytest.approx([30] * 3)


def test_a_pattern_is_expanded_where_the_shell_has_not(tmp_path, capsys):
    folder = tmp_path / "data [old]"
    folder.mkdir()
    for year in (2001, 2002):
        write_series(folder / f"{year}.nc", start=f"{year}-01-01", x=np.full(365, year))
    assert main(["extract", str(folder / "*.nc"), "-o", str(tmp_path / "a.nc")]) == 0
    assert set(climgui.load(tmp_path / "a.nc")["x"].values) == {2001, 2002}
    assert main(["extract", str(folder / "*.nc"), "-o", str(folder / "2001.nc"), "--overwrite"]) == 1
    assert main(["info", str(folder / "*.grib")]) == 1
    assert "matches *.grib" in capsys.readouterr().err


def test_a_copied_command_is_quoted_for_each_shell(tmp_path):
    file = write_series(tmp_path / "a.nc", units="m/s", wind=np.random.default_rng(0).gamma(4, size=1500))
    result = climgui.generate(file, years=1, window_limit="wind<5")
    for shell, quoted in (("cmd", '"wind<5"'), ("powershell", '"wind<5"'), ("posix", "'wind<5'")):
        assert f"--window-limit {quoted}" in as_command(result, shell)
    assert ('"wind<5"' if sys.platform == "win32" else "'wind<5'") in as_command(result)
    assert command_line(["`a b` > $1", "it's $"], "powershell") == "'`a b` > $1' 'it''s $'"
    assert command_line(["a%PATH%b"], "cmd") == '"a"^%"PATH"^%"b"'  # which wine's cmd cannot be asked about


def test_the_shell_passes_every_word_on_unchanged():
    words = ["wind<5", "a&b|c", "5,6", "x (m) = `a b` ^ 2", "50%", 'say "so"', "it's", "$HOME", "C:\\a b\\", "é", ""]
    echo = [sys.executable, "-c", "import sys, json; print(json.dumps(sys.argv[1:]))"]
    line = command_line([*echo, *words], "cmd" if sys.platform == "win32" else "posix")
    assert json.loads(subprocess.run(line, shell=True, capture_output=True, check=True).stdout) == words


@pytest.mark.skipif(sys.platform != "win32", reason="the contract test runs every analysis elsewhere")
@pytest.mark.parametrize("name", all_analyses())
def test_one_job_of_each_analysis_under_a_home_with_accents(name, tmp_path):
    write_netcdf(sample_field(), tmp_path / "sample.nc")
    result = getattr(climgui, name)(tmp_path / "sample.nc", **cases(name).OPTIONS)
    cases(name).check_values(result, sample_field())
    climgui.save(result, tmp_path / "résultat.nc")
    outputs = ["-o", str(tmp_path / "table.csv"), "-o", str(tmp_path / "again.nc")]
    assert main(["rerun", str(tmp_path / "résultat.nc"), *outputs]) == 0
    xr.testing.assert_equal(climgui.load(tmp_path / "again.nc").data, result.data)
