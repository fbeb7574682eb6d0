"""A result's record of its inputs is true, and gives nothing away."""

import json
import os
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.api.scripts import as_command, as_python
from climgui.cli import main
from climgui.io.netcdf_writer import write_netcdf
from tests.records import write_series

TABLE = "time,x (m)\n2001-02-27,1\n2001-02-28,2\n2001-03-01,{}\n"
QUICK = {"target": "x", "clusters": 2, "chunk": "30d", "runs": 2}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def weather(path, start="2001-01-01"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    x, y = np.random.default_rng(0).normal(size=(2, 4 * 365))
    return write_series(Path(path), start=start, x=x + y, y=y)


def replace_unnoticeably(path, content):
    """By a file of the same size and time."""
    before = path.stat()
    assert len(content) == before.st_size
    Path("new").write_bytes(content)
    os.utime("new", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("new").replace(path)


def test_a_table_edited_while_open_gives_no_result():
    Path("a.csv").write_bytes(TABLE.format(3).encode())
    source = climgui.open("a.csv")
    replace_unnoticeably(Path("a.csv"), TABLE.format(9).encode())
    with pytest.raises(climgui.ClimguiError, match=r"a\.csv has changed since it was opened"):
        climgui.extract(source)
    assert list(climgui.extract("a.csv")["x"]) == [1, 2, 9]


def test_an_archive_replaced_with_the_same_size_and_time_is_read_anew():
    for name, last in (("a.zip", 3), ("b.zip", 9)):
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("a.csv", TABLE.format(last))
    assert climgui.extract("a.zip")["x"][-1] == 3
    replace_unnoticeably(Path("a.zip"), Path("b.zip").read_bytes())
    assert climgui.extract("a.zip")["x"][-1] == 9


@pytest.mark.parametrize("format", [1, 2])
def test_a_left_over_sidecar_does_not_set_the_calendar(format):
    climgui.save(climgui.extract(write_series(Path("in.nc"), calendar="360_day", x=[1, 2, 3])), "a.csv")
    if format == 1:
        Path("a.csv.json").write_text(json.dumps({"format": 1, "provenance": {}, "calendar": "360_day"}))
    assert climgui.open("a.csv").calendar == "360_day"
    os.utime("a.csv.json", (1e9, 1e9))
    Path("a.csv").write_text(TABLE.format(3))
    assert climgui.open("a.csv").calendar == "proleptic_gregorian"


def test_copied_scripts_remake_an_earlier_result_whose_file_was_overwritten():
    weather("in.nc")
    climgui.save(climgui.regimes("in.nc", **QUICK), "kept.nc")
    result = climgui.generate("in.nc", regimes="kept.nc", years=1)
    assert "kept.nc" in as_command(result)
    climgui.save(climgui.regimes("in.nc", **QUICK | {"clusters": 3}), "kept.nc")
    assert "kept.nc" not in as_command(result) + as_python(result)
    for line in as_command(result, "posix").splitlines():
        assert main(shlex.split(line)[1:]) == 0
    xr.testing.assert_equal(climgui.load("generate.nc").data, result.data)


def test_synthetic_years_are_not_saved_among_the_observed(capsys):
    weather("obs/a.nc")
    assert main(["generate", "obs", "--years", "1", "-o", "obs/synthetic.csv"]) == 1
    assert "would lie inside the input obs" in capsys.readouterr().err
    Path("obs/out").mkdir()
    assert main(["generate", "obs", "--years", "1", "-o", "obs/out/synthetic.csv"]) == 0


@pytest.mark.parametrize("suffix", [".csv", ".nc"])
@pytest.mark.parametrize("way", ["as saved", "moved alone", "extracted"])
def test_synthetic_years_never_join_the_observed(suffix, way):
    Path("obs").mkdir()
    climgui.save(climgui.extract(weather("in.nc")), f"obs/a{suffix}")
    made, synthetic = climgui.generate("in.nc", years=1, start_year=2010), f"obs/b{suffix}"
    climgui.save(made, synthetic if way == "as saved" else f"b{suffix}", "series")
    if way == "moved alone":
        shutil.move(f"b{suffix}", synthetic)
    elif way == "extracted":
        climgui.save(climgui.extract(f"b{suffix}", var=["x", "y"]), synthetic)
    with pytest.raises(climgui.ClimguiError, match=rf"b\{suffix} holds synthetic weather and a\{suffix} does not"):
        climgui.open("obs")
    assert len(climgui.open(synthetic).times) == 365


def test_outputs_name_no_folder_and_a_rerun_still_finds_the_inputs(folder, monkeypatch, capsys):
    weather("Acme Ltd/in.nc")
    Path("out").mkdir()
    climgui.save(climgui.regimes("Acme Ltd/in.nc", **QUICK), "Acme Ltd/regimes.nc")
    result = climgui.generate("Acme Ltd/in.nc", regimes="Acme Ltd/regimes.nc", years=1)
    climgui.save(result, "out/a.nc")
    climgui.save(result, "out/a.csv")
    for _ in range(2):  # the second replaces the first, as climgui wrote that
        monkeypatch.setattr(type(result), "offers", lambda _: [])  # figures are slow, and hold no text to search
        climgui.save_report(result, "out/a.html")
    for file in Path("out").iterdir():
        assert b"Acme" not in file.read_bytes() and folder.name.encode() not in file.read_bytes(), file
    Path("out").rename("sent")
    xr.testing.assert_equal(climgui.rerun("sent/a.nc").data, result.data)

    monkeypatch.setenv("CLIMGUI_SETTINGS", str(folder / "another user"))
    assert main(["rerun", "sent/a.nc"]) == 1
    assert "--inputs" in capsys.readouterr().err
    assert main(["rerun", "sent/a.nc", "--inputs", "."]) == 0
    assert "are identical" in capsys.readouterr().out


def test_inputs_below_the_output_travel_with_it(folder, monkeypatch):
    result = climgui.extract(weather("study/data/in.nc"))
    climgui.save(result, "study/a.nc")
    assert '"./data/in.nc"' in xr.load_dataset(Path("study/a.nc").read_bytes(), engine="netcdf4").attrs["climgui"]
    Path("study").rename("sent")
    monkeypatch.setenv("CLIMGUI_SETTINGS", str(folder / "another user"))
    xr.testing.assert_equal(climgui.rerun("sent/a.nc").data, result.data)


def test_a_result_of_format_1_from_windows_loses_its_folders_when_saved_again():
    record = {"path": "C:\\Users\\Acme\\in.nc", "size": 1, "digest": "0"}
    made = {"analysis": "extract", "inputs": [record], "reading": {}, "selection": {}, "params": {}}
    saved = {"format": 1, "provenance": made | {"version": "0.1.0", "created": ""}, "notes": [], "whole": True}
    write_netcdf(climgui.extract(weather("in.nc")).data.assign_attrs(climgui=json.dumps(saved)), Path("old.nc"))
    climgui.save(climgui.load("old.nc"), "new.nc")
    assert b"Acme" in Path("old.nc").read_bytes() and b"Acme" not in Path("new.nc").read_bytes()


def test_inputs_of_one_name_are_told_apart():
    weather("a/in.nc")
    weather("b/in.nc", start="2006-01-01")
    Path("out").mkdir()
    result = climgui.extract(["a/in.nc", "b/in.nc"])
    climgui.save(result, "out/a.nc")
    assert climgui.load("out/a.nc").provenance == result.provenance
    assert climgui.rerun("out/a.nc").notes == result.notes
