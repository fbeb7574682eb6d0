"""Series as other programs take them."""

import json
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.cf.udunits import udunits_spelling
from climgui.cf.units import EVERYDAY_UNITS
from climgui.cli import main
from climgui.core.errors import ClimguiError
from climgui.io import workbook_writer
from tests.records import sample_field

TIMES = pd.date_range("2021-01-01", periods=3, freq="h")


def ensemble(members=("a", "b"), sites=("Oslo", "=1+1")):
    values = np.arange(len(members) * 3.0 * len(sites)).reshape(len(members), 3, len(sites))
    dims, places = (
        ("member", "time", "site"),
        {"lat": ("site", [60.0, 61][: len(sites)]), "lon": ("site", [5.0, 6][: len(sites)])},
    )
    variables = {"hs": (dims, values, {"units": "m"}), "ws": (dims, values / 3, {"units": "kts"})}
    return xr.Dataset(variables, {"member": list(members), "time": TIMES, "site": list(sites), **places})


def test_side_by_side(tmp_path):
    climgui.save(climgui.extract(ensemble()), tmp_path / "a.csv", layout="wide")
    table = pd.read_csv(tmp_path / "a.csv")
    assert table.shape == (3, 9)
    assert table["hs b Oslo (m)"].tolist() == [6, 8, 10]
    climgui.save(climgui.extract(ensemble(), member="b"), tmp_path / "a.csv", layout="wide", column=["hs="])
    assert (tmp_path / "a.csv").read_text().splitlines()[:2] == ["time,Oslo,'=1+1", "2021-01-01 00:00:00,6,7"]


def test_a_file_each_with_exact_headings_and_none_left_from_a_larger_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ensemble(("a", "b", "c")).to_netcdf("in.nc")
    (tmp_path / "out-mine.csv").write_text("mine")
    words = "extract in.nc -o out.csv --split-by realisation --split-by site --column time=datetime --column ws=wind"
    assert main(words.split()) == 0
    assert len(list(tmp_path.glob("out-*.csv"))) == 7
    assert main([*words.split(), "--member", "a", "--member", "b"]) == 0
    names = ["out-a-1+1.csv", "out-a-Oslo.csv", "out-b-1+1.csv", "out-b-Oslo.csv", "out-mine.csv"]
    assert sorted(path.name for path in tmp_path.glob("out-*.csv")) == names
    assert len(list(tmp_path.glob("*.json"))) == 4
    assert (tmp_path / "out-b-Oslo.csv").read_text().splitlines()[:3:2] == [
        "datetime,wind",
        "2021-01-01 01:00:00,2.666667",
    ]


def test_a_split_replaces_nothing_foreign_and_labels_cannot_leave_the_folder(tmp_path):
    result = climgui.extract(ensemble(sites=("../up", "UP")))
    (tmp_path / "out-2_UP.nc").write_text("mine")
    with pytest.raises(ClimguiError, match="climgui did not write it"):
        climgui.save(result, tmp_path / "out.nc", split_by="site")
    assert [path.name for path in tmp_path.iterdir()] == ["out-2_UP.nc"]
    climgui.save(result, tmp_path / "out.nc", split_by="site", overwrite=True)
    assert xr.load_dataset(tmp_path / "out-1_up.nc")["hs"][:, 1].values.tolist() == [6, 8, 10]


def test_the_shape_goes_to_the_series_and_spares_what_is_saved_beside_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = ["adjust", "--example", "model-run", "-o", "whole.nc", "--export", "skill", "skill.csv", "-o", "s.csv"]
    words += ["--rename", "time=date", "--column"]
    assert main([*words, "temperatur"]) != 0
    assert "Did you mean temperature?" in capsys.readouterr().err
    assert climgui.load("whole.nc").analysis == "adjust"
    assert main([*words, "temperature=t"]) == 0
    assert list(pd.read_csv("s.csv")) == ["date", "t"]
    assert len(pd.read_csv("skill.csv")) == 2


def test_a_hindcast_becomes_hourly_files_for_wombat(real_data, tmp_path):
    words = "--var W100 --var HS --interpolate 1h --years 1 --realisations 2 --split-by realisation --quiet"
    columns = [f"--column={entry}" for entry in ("time=datetime", "W100=windspeed", "HS=waveheight")]
    source = real_data / "metocean/nora10_3h_1958-1979.txt"
    assert main(["generate", str(source), *words.split(), *columns, "-o", str(tmp_path / "weather.csv")]) == 0
    tables = [pd.read_csv(path) for path in sorted(tmp_path.glob("*.csv"))]
    assert [list(table.dropna()) for table in tables] == [["datetime", "windspeed", "waveheight"]] * 2
    times = pd.to_datetime(tables[1].dropna()["datetime"], format="%Y-%m-%d %H:%M:%S")
    assert times.tolist() == pd.date_range(times[0], periods=8760, freq="h").tolist()
    assert not tables[0].equals(tables[1])


def test_computed_values_get_seven_digits_and_typed_ones_stay(tmp_path):
    values = [0.1 + 0.2, 1 / 3e5, 123456789 / 7, 51.12345678, 0, np.nan]
    result = climgui.extract(pd.DataFrame({"a": values, "b": 1.5}, pd.date_range("2021", periods=6)))

    def column(**options):
        lines = climgui.save(result, tmp_path / "a.csv", **options).read_text().splitlines()
        return [line.split(",")[1] for line in lines[1:]]

    assert column() == ["0.3", "0.000003333333", "17636680", "51.12345678", "0", ""]
    assert column(digits=3)[3] == "51.1"
    assert list(map(float, column(digits=17)[:5])) == values[:5]


def test_a_workbook_has_real_dates_and_plain_text_and_opens_again(tmp_path):
    data = ensemble().isel(member=0, drop=True).rename(hs="=SUM(A1)")
    data["ws"][1, 0] = np.nan
    path = climgui.save(climgui.extract(data), tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["data", "About"]
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= {"s", "n", "d"}
    rows = list(book["data"].values)
    assert (rows[0][4], rows[2][1], rows[3][0], rows[3][5]) == ("=SUM(A1) (m)", "=1+1", TIMES[1], None)
    np.testing.assert_allclose(climgui.extract(path, site="Oslo")["ws"], data["ws"][:, 0], rtol=1e-6)
    climgui.save(climgui.extract(data), path)  # its own file is replaced unasked


def test_a_workbook_has_a_sheet_a_table_and_keeps_dates_that_excel_lacks(tmp_path, monkeypatch):
    data = sample_field("360_day", years=3).isel(lat=0, lon=0)
    result = climgui.adjust(data, var="temperature", derive="seen = temperature + 1", observed="seen")
    book = openpyxl.load_workbook(climgui.save(result, tmp_path / "a.xlsx"))
    assert book.sheetnames == [*(export.name for export in result.exports()), "About"]
    assert book["series"]["A61"].value == "2001-02-30"
    monkeypatch.setattr(workbook_writer, "MOST_ROWS", 1000)
    with pytest.raises(ClimguiError, match="1,097 rows"):
        climgui.save(result, tmp_path / "b.xlsx")
    assert not list(tmp_path.glob("*b.xlsx*"))


def test_time_is_first_on_disk_and_an_extract_opens_as_it_was(tmp_path):
    result = climgui.extract(ensemble())
    stored = xr.load_dataset(path := climgui.save(result, tmp_path / "a.nc"))
    assert (stored["ws"].dims, stored["ws"].attrs["units"]) == (("time", "member", "site"), "knot")
    xr.testing.assert_equal(climgui.load(path).data, result.data)
    assert climgui.load(path)["ws"].attrs["units"] == climgui.open(path).variables["ws"].units == "kts"
    assert climgui.open(path).members == ("a", "b")
    unplaced = climgui.extract(ensemble(("1", "2")).drop_vars(["lat", "lon"]))
    xr.testing.assert_equal(climgui.load(climgui.save(unplaced, path)).data, unplaced.data)
    xr.testing.assert_equal(climgui.extract(path).data, unplaced.data)
    one = xr.load_dataset(climgui.save(climgui.extract(ensemble(), member="a"), path))
    assert (one.attrs["featureType"], one["site"].attrs["cf_role"]) == ("timeSeries", "timeseries_id")


SPELT = {"m/s": "m/s", "C": "degC", "Wh/m^2": "W h m-2", "mph": "mile h-1", "kg/(m2 s)": "kg (m2 s)-1", "mm/3h": "mm"}


def test_units_are_spelt_for_udunits():
    assert {units: udunits_spelling(units) for units in SPELT} == SPELT
    assert [udunits_spelling(units) for units in ("Bft", "")] == [None, None]


@pytest.mark.filterwarnings("ignore::climgui.DataWarning")
@pytest.mark.skipif(
    not (shutil.which("cdo") and shutil.which("compliance-checker")), reason="needs CDO and the checker"
)
def test_cdo_and_the_compliance_checker_accept_series_and_fields(tmp_path):
    field, words = sample_field(years=4), [word for words, _ in EVERYDAY_UNITS.values() for word in words.split()]
    units = {f"v{n}": ("time", [1.0, 2, 3], {"units": each}) for n, each in enumerate([*words, *SPELT, "Bft", "oktas"])}
    small = {"box": (50, 50, 0, 1), "var": "temperature"}
    saved = {
        "units": (climgui.extract(xr.Dataset(units, {"time": TIMES})), None),
        "sites": (climgui.extract(ensemble(), member="a"), None),
        "members": (climgui.extract(ensemble()), None),
        "unplaced": (climgui.extract(ensemble().drop_vars(["lat", "lon"])), None),
        "field": (climgui.extract(field, resample="month", derive="cold = hdd(temperature)"), None),
        "adjusted": (climgui.adjust(field, reference=field), "series"),
        "generated": (climgui.generate(field, **small, years=1, realisations=2), "series"),
        "scenarios": (climgui.scenarios(field, point=(50, 0), var="wind", season="JJA", clusters=2), "values"),
    }
    paths = [climgui.save(result, tmp_path / name, export) for name, (result, export) in saved.items()]
    for path in paths:
        names = subprocess.run(["cdo", "-s", "showname", path], capture_output=True, text=True, check=True)
        assert set(names.stdout.split()) >= set(xr.load_dataset(path, decode_timedelta=False)) - {"time_bnds"}, (
            path.name
        )
    subprocess.run(["compliance-checker", "-t", "cf:1.11", "-f", "json_new", "-o", tmp_path / "report", *paths])
    reports = json.loads((tmp_path / "report").read_text())
    assert len(reports) == len(paths)
    assert [
        text for each in reports.values() for check in each["cf:1.11"]["high_priorities"] for text in check["msgs"]
    ] == []
