"""The chosen scenarios in other programs."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.cli import main
from tests.analyses.scenarios.files import QUICK, noise, notes
from tests.records import time_axis

MANUAL = (Path(__file__).parents[3] / "docs/scenarios.md").read_text(encoding="utf-8")
COMMAND, PROGRAM = re.findall(r"```\w+\n(.*?)```", MANUAL.partition("### PyPSA")[2], re.DOTALL)[:2]


def hourly_weather():
    times = pd.date_range("2002-12-01", "2012-02-29 23:00", freq="h")
    slow = noise(len(times) // 24, 2).repeat(24, axis=0)
    columns = {"t2m": 3 + 5 * slow[:, 0] + noise(len(times), seed=1), "wind": 9 * np.exp(0.4 * slow[:, 1])}
    return pd.DataFrame(columns, times.rename("time")).assign(pressure=1000 + noise(len(times), seed=2)).round(2)


@pytest.fixture
def exported(tmp_path, monkeypatch):
    """The manual's command, run on synthetic weather."""
    monkeypatch.chdir(tmp_path)
    hourly_weather().rename(columns={"t2m": "t2m (degC)", "wind": "wind (m/s)"}).to_csv("weather.csv")
    assert main(shlex.split(COMMAND.replace("\\\n", ""))[1:]) == 0


def test_winters_chosen_on_daily_residual_load_come_hourly_with_every_variable(exported):
    table, source = pd.read_csv("winters.csv", parse_dates=["source_time"]), hourly_weather()
    assert table.groupby("scenario").size().tolist() == [2160] * 6
    assert table.groupby("scenario")["weight"].first().sum() == pytest.approx(1)
    source = source.loc[table["source_time"]]
    for column, name in {"t2m (degC)": "t2m", "wind (m/s)": "wind", "pressure": "pressure"}.items():
        np.testing.assert_array_equal(table[column], source[name])
    np.testing.assert_allclose(table["load (MW)"], 900 + 35 * np.maximum(15 - source["t2m"], 0), 1e-6)
    assert set(re.findall(r'table\["(.*?)"\]', PROGRAM)) <= set(table)


def test_pypsa_solves_the_manuals_network(exported):
    pytest.importorskip("pypsa")
    names = {}
    exec(PROGRAM, names)
    network, table = names["network"], pd.read_csv("winters.csv")
    supplied = network.generators_t.p.sum(axis=1) @ network.snapshot_weightings["generators"]
    assert supplied == pytest.approx(table["load (MW)"] @ table["weight"])
    assert network.generators.p_nom_opt.min() > 0


def by_member_and_site():
    coords = {"member": ["r1", "r2"], "time": time_axis(4 * 1096, "6h", "2003-01-01"), "site": ["Tromsø", "Oslo"]}
    values = {name: (tuple(coords), noise(2, 4384, 2, seed=k), {"units": "degC"}) for k, name in enumerate("xy")}
    return xr.Dataset(values, coords)


@pytest.mark.parametrize(
    "options",
    [{}, {"resample": "month"}, {"resample": "year", "season": "DJF"}, {"anomaly": True, "convert": "x=K"}],
)
def test_each_exported_value_is_that_of_its_member_site_and_time(options, tmp_path):
    data = by_member_and_site()
    result = climgui.scenarios(data, var="x", clusters=4, scenarios_from="years", **options, **QUICK)
    loaded = climgui.load(climgui.save(result, tmp_path / "result.nc"))
    export = xr.load_dataset(climgui.save(loaded, tmp_path / "all.nc", "all-variables"), decode_times=False)
    assert export.sizes["step"] == 4 * (90 if "season" in options else 365)
    for label in result.typical_labels:
        own = export.sel(scenario=label, site="Tromsø")
        expected = data.sel(member=label[7:9], site="Tromsø", time=own["source_time"].values)
        np.testing.assert_array_equal(own["y"], expected["y"])
        np.testing.assert_allclose(own["x"], expected["x"] + 273.15 * ("convert" in options))


def test_a_variable_that_cannot_be_read_so_is_left_out_of_the_export():
    coords = {"time": time_axis(4 * 365, calendar="noleap"), "level": ("level", [500, 850], {"units": "hPa"})}
    coords["plev"] = ("plev", [200, 300], {"units": "hPa"})
    data = xr.Dataset({"t": (("time", "level"), noise(1460, 2)), "u": (("time", "plev"), noise(1460, 2))}, coords)
    result = climgui.scenarios(data.assign(v=("time", noise(1460))), var="t", level=850, **QUICK)
    assert list(result.series()) == ["t", "v"]
    assert "lacks u" in notes(result)


@pytest.mark.skipif(not shutil.which("cdo"), reason="needs CDO")
@pytest.mark.parametrize("site", [(), "Oslo"])
def test_cdo_opens_every_series_export(site, tmp_path):
    result = climgui.scenarios(by_member_and_site(), var="x", site=site, **QUICK)
    for export, count in {"all-variables": 2, "values": 1, "series": 2 if site else 4}.items():
        path = climgui.save(result, tmp_path / f"{export}.nc", export)
        names = subprocess.run(["cdo", "-s", "showname", path], capture_output=True, text=True, check=True)
        assert len(names.stdout.split()) >= count
