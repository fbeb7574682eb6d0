import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climgui.analyses import all_analyses, analysis_named
from climgui.cli import main
from climgui.cli.parser import command_parser, given_options
from climgui.core.options import options_of
from climgui.data.selection import Selection
from climgui.io.netcdf_writer import write_netcdf
from climgui.io.read_options import ReadOptions
from tests.records import sample_field


@pytest.fixture
def field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_netcdf(sample_field(years=3).assign_coords(lat=[-53.0, -52, -51, -50]), tmp_path / "field.nc")
    return "field.nc"


def modules_loaded_by(*words):
    code = "import sys\nfrom climgui.cli import main\ntry: main(sys.argv[1:])\nfinally: print(*sys.modules)"
    return set(subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True).stdout.split())


@pytest.mark.parametrize("words", [["--help"], ["scenarios", "--help"]])
def test_help_imports_no_numerical_library(words):
    loaded = modules_loaded_by(*words)
    assert "climgui.cli" in loaded
    assert not loaded & {"numpy", "xarray", "pandas", "numba", "PySide6"}


def test_info_starts_without_xarray(field, tmp_path):
    (tmp_path / "a.csv").write_text("time,wind (m/s)\n2020-01-01,1.5\n2020-01-02,2.5\n")
    for path, unneeded in ((field, {"pandas", "pyarrow", "h5py"}), (tmp_path / "a.csv", set())):
        loaded = modules_loaded_by("info", path)
        assert "climgui.data.describe" in loaded
        assert not loaded & {"xarray", "scipy", "numba", "pint", *unneeded}


def test_a_subcommand_loads_no_qt(field):
    loaded = modules_loaded_by("extract", field, "-o", "out.csv")
    assert "xarray" in loaded
    assert "PySide6" not in loaded


def test_a_southern_point_needs_no_equals_sign(field):
    assert main(["extract", field, "--point", "-52,3", "--var", "wind", "-o", "out.csv"]) == 0
    np.testing.assert_allclose(
        pd.read_csv("out.csv")["wind (m/s)"], xr.load_dataset(field)["wind"].sel(lat=-52, lon=3), rtol=5e-7
    )


def test_info_as_json(field, capsys):
    assert main(["info", field, "--json"]) == 0
    assert "temperature" in json.dumps(json.loads(capsys.readouterr().out)["variables"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("info absent.nc", "absent.nc"),
        ("regimse field.nc", "Did you mean `climgui regimes`"),
        ("extract field.nc --var snow -o out.nc", "snow"),
        ("extract field.nc --point 10,10 -o out.nc", "outside"),
        ("extract field.nc -o field.nc", "never overwritten"),
        ("extract field.nc -o out.json", ".nc, .csv or .xlsx"),
        ("extract field.nc -o absent/out.nc", "does not exist"),
        ("scenarios field.nc --var wind --point -52,3 --season DJF --clusters 9", "9"),
        ("regimes field.nc --chunk 72", "unit"),
        ("generate field.nc --years many", "whole number"),
        ("generate field.nc --point -52,3 --regimes field.nc", "not a climgui result"),
        ("generate field.nc --nonsense", "--nonsense"),
        ("analogues field.nc --var wind", "Choose a point"),
    ],
)
def test_a_refusal_is_one_message_that_names_the_cause(field, capsys, tmp_path, words, cause):
    assert main(words.split()) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error
    assert "internal error" not in error
    assert [path.name for path in tmp_path.iterdir()] == [field]


def test_regimes_then_weather_from_one_of_them(real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    waves = str(real_data / "metocean/resourcecode_hourly_1994-1999.csv")
    assert main(["regimes", waves, "--target", "hs", "-o", "regimes.nc"]) == 0
    assert main(["generate", waves, *["--years", "10", "--regimes", "regimes.nc", "--regime", "1", "-o", "s.nc"]]) == 0
    regimes, series = xr.load_dataset("regimes.nc"), xr.load_dataset("s.nc")
    assert regimes["coefficient"].dims == ("chunk", "predictor")
    assert series["hs"].dims == series["source_time"].dims == ("realisation", "time")
    spell = np.searchsorted(regimes["episode_start"], series["source_time"][0], side="right") - 1
    assert set(regimes["episode_label"].to_numpy()[spell]) == {1}


def test_pipelines_are_ranked_on_150_winters(real_data, tmp_path):
    file, out = real_data / "series/canesm2_daily_3sites_1950-2100.nc", tmp_path / "winters.nc"
    options = ["--var", "tasmax", "--site", "1", "--season", "DJF", "--clusters", "15", "--window", "3d"]
    assert main(["scenarios", str(file), *options, "--reference", "dtw", "-o", str(out)]) == 0
    result = xr.load_dataset(out)
    assert result["label"].sizes == {"pipeline": 7, "scenario": 150}
    assert result["index"].idxmax() == "dtw"


def test_output_that_cannot_hold_a_degree_sign_still_gets_the_text(field, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    assert main(["info", field]) == 0
    assert b"53\\xb0S" in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize("command", [*all_analyses(), "extract"])
def test_each_no_flag_has_a_help_of_its_own(command):
    parser, owners = command_parser(command), (analysis_named(command).params, Selection, ReadOptions)
    shown = "".join(parser.format_help().split())
    for declared in (each for owner in owners for each in options_of(owner) if each.default is True):
        assert declared.off, f"{declared.name} needs `off`, the help of {declared.typed_flag}"
        assert "".join(f"{declared.typed_flag} {declared.off}".split()) in shown
        for flag, value in ((declared.flag, True), (declared.typed_flag, False)):
            assert given_options(parser.parse_args([flag, "-o", "a.nc"]), *owners) == {declared.name: value}
