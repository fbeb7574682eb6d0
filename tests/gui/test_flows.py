"""The main jobs from raw files to deliverables, by the window alone."""

import numpy as np
import pandas as pd
import pypdf
import pytest
import xarray as xr

import climgui
from climgui.core.views import Chart, Grid, Map
from climgui.io.examples import example_path


def generate_from_a_regime(user, tmp_path):
    regimes = user.run("regimes", target="hs")
    user.look_at_everything()
    user.highlight(1)
    generated = user.take_step("Generate weather from", years=10)
    assert generated.provenance.params["regime"] == 1
    assert generated.provenance.under("regimes")[0].result == regimes.provenance

    table = pd.read_csv(user.export("", tmp_path / "series.csv"))
    hs = table[next(name for name in table if name.split(" (")[0] == "hs")]
    np.testing.assert_allclose(hs, generated.data["hs"].values.ravel(), rtol=1e-5, atol=1e-6)
    assert table["time"].str[:4].nunique() == 10
    page = pypdf.PdfReader(user.save_figure("series", tmp_path / "density.pdf", width=12)).pages[0]
    assert float(page.mediabox.width) == pytest.approx(12 / 2.54 * 72, rel=0.01)
    assert "Significant wave height" in page.extract_text()


def test_regimes_to_weather_on_a_real_hindcast(user, real_data, tmp_path):
    user.open(real_data / "metocean/resourcecode_hourly_1994-1999.csv")
    generate_from_a_regime(user, tmp_path)
    user.look_at_everything()


def test_regimes_to_weather_on_the_example(user, tmp_path):
    user.open_example("regimes")
    generate_from_a_regime(user, tmp_path)


def test_ranking_pipelines_on_the_example(user):
    user.open_example("scenarios")
    result = user.run(pipeline=["mean", "l2", "dtw"])
    assert list(result.data["pipeline"].values) == ["mean", "l2", "dtw"]
    assert result.data["fidelity"].sel(pipeline="l2") > result.data["fidelity"].sel(pipeline="mean")
    user.look_at_everything()


def test_an_analyst_chooses_winters(user, real_data, tmp_path):
    path = real_data / "series/canesm2_daily_3sites_1950-2100.nc"
    user.open(path)
    source = user.workspace.source.source
    variable, site = "tasmax", source.sites[1]
    user.tick(user.window.request.data.variables, variable)
    user.select(site=[site], season="DJF")
    result = user.run("scenarios", clusters=8, pin=["coldest-fortnight"])
    assert result.data.sizes["scenario"] == 150
    same = climgui.scenarios(path, var=variable, site=site, season="DJF", clusters=8, pin="coldest-fortnight")
    assert result.data.equals(same.data)
    user.look_at_everything()

    chosen = pd.read_csv(user.export("", tmp_path / "winters.csv"))
    assert any(name.startswith("weight") for name in chosen)
    user.show("index", "Ranking of pipelines")
    ranking = pd.read_csv(user.save_figure("index", tmp_path / "ranking.csv"))
    assert "dtw" in ranking.to_string()


def test_a_climatologist_prepares_a_paper(user, real_data, tmp_path):
    user.open(real_data / "fields/ncep_slp_iberia_djf_1983-2002.nc")
    assert isinstance(user.view("map"), Map)
    user.select(period="1983/1992", convert=["hPa"])
    result = user.run("circulation", method=["pca", "kmeans"], types=4)
    assert isinstance(user.view("map"), Grid)
    assert user.panels["map"].width() > 0.95 * user.window.plots.width()
    user.look_at_everything()

    assert "<svg" in user.save_figure("map", tmp_path / "types.svg", width=17).read_text()
    user.press(user.window.answer, "Report")
    assert "ncep_slp_iberia" in user.save_report(tmp_path / "report.html").read_text()
    saved = climgui.load(user.export("The whole result", tmp_path / "types.nc"))
    assert saved.data.equals(result.data)


def test_an_engineer_makes_design_series(user, real_data, tmp_path):
    user.open(real_data / "metocean/nora10_3h_1958-1979.txt")
    names = {name.lower(): name for name in user.workspace.source.source.variables}
    user.tick(user.window.request.data.variables, names["hs"], names["tp"], names["w10"])
    user.select(period="1960/1969")
    user.run("regimes", target=names["hs"], clusters=3)
    result = user.take_step("Generate weather from all", years=5, realisations=2)
    assert isinstance(user.show("index", "Return levels"), Chart)
    with xr.open_dataset(user.export("", tmp_path / "design.nc")) as saved:
        assert saved.sizes["realisation"] == 2
        assert (saved["time"].diff("time") == np.timedelta64(3, "h")).all()
        np.testing.assert_array_equal(saved[names["hs"]].transpose("realisation", "time"), result.data[names["hs"]])


def test_a_forecast_follows_the_time_cursor(user):
    user.open(example_path("merra2"))
    user.tick(user.window.request.data.variables, "temperature")
    user.run("analogues", method="tree", every="48h")
    follower = next(s for s in user.panels["series"].pane.choices if "time" in s.follows)
    before = user.show("series", follower.title).title
    bar = user.window.plots.time_bar
    assert bar.slider.value() == bar.slider.maximum()
    bar.slider.setValue(bar.slider.maximum() - 500)
    assert user.view("series").title != before
    user.look_at_everything()
