"""Sources of every kind, inputs by role, provenance, and what Python's users see."""

import datetime
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.api.scripts import as_command, as_python
from climgui.cli import main
from climgui.core.result import EDITED
from climgui.io.netcdf_writer import write_netcdf
from tests.records import sample_field

QUICK_TYPES = {"var": "temperature", "types": 4, "method": "kmeans"}


@pytest.fixture
def field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    write_netcdf(sample_field(years=4), tmp_path / "data/field.nc")
    return "data/field.nc"


def run_command(text):
    for line in text.splitlines():
        assert main([*shlex.split(line)[1:], "--quiet"]) == 0


def test_options_take_the_forms_of_python(field):
    dates = (datetime.date(2001, 3, 1), pd.Timestamp("2003-03-31"))
    ours = climgui.generate(field, point=(51, 2), period=dates, years=2, shift={"wind": 2}, stretch=pd.Timedelta("4D"))
    typed = climgui.generate(field, point="51,2", period="2001-03-01/2003-03-31", years=2, shift="wind=2", stretch="4d")
    assert ours.provenance.fingerprint == typed.provenance.fingerprint
    xr.testing.assert_equal(ours.data, typed.data)


@pytest.mark.parametrize(
    ("call", "keyword", "nearest"),
    [("generate", "year", "years"), ("extract", "resamle", "resample"), ("open", "timezone", "time_zone")],
)
def test_a_misspelt_keyword_gets_the_nearest_name(field, call, keyword, nearest):
    with pytest.raises(climgui.ClimguiError, match=f"no option {keyword}. Did you mean {nearest}\\?"):
        getattr(climgui, call)(field, **{keyword: 1})


def test_a_type_checker_sees_keywords_and_result_classes(tmp_path):
    lines = [
        "import climgui, pandas",
        "sea = climgui.open('a.csv', time_zone='UTC')",
        "result = climgui.generate(sea, shift={'t': 2}, stretch=pandas.Timedelta('4D'), site=0, period=(1991, 2020))",
        "reveal_type(result)",
        "climgui.generate(sea, yeers=3)",
        "climgui.open('a.csv', date_order='dym')",
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    words = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "use.py"]
    said = subprocess.run(words, cwd=Path(__file__).parents[1], capture_output=True, text=True).stdout.splitlines()
    assert any(":4: note" in line and "GenerateResult" in line for line in said)
    assert [line.split(":")[1] for line in said if ": error" in line] == ["5", "6"]


def test_the_command_of_a_result_draws_its_finished_figures(field):
    style = {"title": "-1 °C, it's", "smooth": False, "colour_range": (-2, 2), "panel_title": ["a", "b"], "width": 9}
    result = climgui.circulation(field, **QUICK_TYPES).restyled("types", **style)
    run_command(
        f"{as_command(result)} --figure types --figure-dpi 40".replace("figures figures", "figures f --figure-dpi 10")
    )
    (expected,) = climgui.save_figures(result, "own", only="types", dpi=40)
    assert Path("f", expected.name).read_bytes() == expected.read_bytes()
    assert "--figure" not in as_command(result.with_styles({}))


def test_a_generated_series_is_analysed_unsaved_as_it_is_saved(field):
    series = climgui.generate(field, point=(51, 2), years=6, realisations=2)
    unsaved = climgui.scenarios(series, var="wind", clusters=3, pipeline="l2")
    assert unsaved.data.sizes["scenario"] == 12
    assert unsaved.provenance.data.result == series.provenance
    xr.testing.assert_equal(climgui.rerun(unsaved).data, unsaved.data)
    run_command(as_command(unsaved))
    xr.testing.assert_equal(climgui.load("scenarios.nc").data, unsaved.data)
    names = {}
    exec(as_python(unsaved), names)
    xr.testing.assert_equal(names["result"].data, unsaved.data)


def test_a_result_of_data_in_memory_is_rerun_only_with_those_data(field):
    data = xr.load_dataset(field)
    result = climgui.extract(data, point=(51, 2), resample="month")
    with pytest.raises(climgui.ClimguiError, match=r"rerun\(result, data="):
        climgui.rerun(result)
    again = climgui.rerun(result, data=xr.load_dataset(field))
    assert again.notes == result.notes
    xr.testing.assert_equal(again.data, result.data)
    data["wind"][5] += 1
    assert any("has changed" in note for note in climgui.rerun(result, data=data).notes)


def test_an_input_in_the_wrong_role_is_named_with_the_remedy(field):
    regimes = climgui.regimes(field, point=(51, 2), target="wind")
    climgui.save(regimes, "regimes.nc")
    for data in (regimes, "regimes.nc"):
        with pytest.raises(climgui.ClimguiError, match=r"regimes\.nc is a result of regimes, which holds no series"):
            climgui.generate(data)
    with pytest.raises(climgui.ClimguiError, match="regimes takes an earlier result"):
        climgui.generate(field, regimes=climgui.open(field))
    with pytest.raises(climgui.ClimguiError, match=r"composite_file: .* holds no series"):
        climgui.circulation(field, composite_file=regimes, **QUICK_TYPES)


def test_an_input_under_a_role_has_its_own_options_and_is_in_the_provenance(field):
    wind = xr.load_dataset(field)["wind"][:, 0, 0].to_series()
    for name, rows in (("a.csv", wind[:700]), ("b.csv", wind[700:])):
        rows.mul(10).to_csv(name, date_format="%d/%m/%Y")
    station = climgui.Input(["a.csv", "b.csv"], factor={"wind": 0.1}, date_order="dmy", guess_missing=False)
    result = climgui.circulation(field, composite_file=station, **QUICK_TYPES)
    direct = climgui.circulation(field, composite_file=climgui.Input(field, var="wind", point=(50, 0)), **QUICK_TYPES)
    np.testing.assert_allclose(result["other_composite"], direct["other_composite"], atol=1e-6)

    run_command(as_command(result))
    xr.testing.assert_equal(climgui.load("circulation.nc").data, result.data)
    with pytest.raises(climgui.ClimguiError, match="never overwritten"):
        climgui.save(result, "b.csv")
    wind[700:].mul(20).to_csv("b.csv", date_format="%d/%m/%Y")
    assert any("b.csv has changed" in note for note in climgui.rerun("circulation.nc").notes)


def test_clusters_know_their_record_by_its_content(field):
    regimes = climgui.regimes(field, point=(51, 2), target="wind", clusters=2)
    first = climgui.generate(field, regimes=regimes, years=1)
    assert "site" not in first.data.dims
    Path("data").rename("renamed")
    xr.testing.assert_equal(climgui.generate("renamed/../renamed/field.nc", regimes=regimes, years=1).data, first.data)


@pytest.mark.parametrize("calendar", ["proleptic_gregorian", "360_day"])
def test_what_is_seen_in_the_dataset_is_what_is_saved(tmp_path, calendar):
    write_netcdf(sample_field(calendar, years=1), tmp_path / "field.nc")
    result = climgui.extract(tmp_path / "field.nc", point=(51, 2))
    assert len(result.dataset["time"])
    climgui.save(result, tmp_path / "out.nc")
    assert EDITED not in climgui.load(tmp_path / "out.nc").notes
    result.dataset["gust"] = 1.5 * result["wind"]
    result.dataset = result.dataset.isel(time=slice(10))
    climgui.save(result, tmp_path / "out.nc")
    saved = climgui.load(tmp_path / "out.nc")
    xr.testing.assert_equal(saved.dataset, result.dataset)
    assert EDITED in saved.notes
    assert climgui.extract(result, var="gust").data.sizes["time"] == 10


def test_a_result_shows_its_summary_as_text(field):
    result = climgui.extract(xr.load_dataset(field).rename(wind="<b>w</b>"), point=(51, 2))
    assert result.summary() in repr(result)
    assert "&lt;b&gt;w" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
