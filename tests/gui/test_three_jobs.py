"""The manual's three studies, from real files to their deliverables, by mouse and keyboard alone."""

import numpy as np
import pandas as pd
import pytest

from climgui.gui.report_dialog import ReportDialog
from tests.test_reports import text_of

RESIDUAL_LOAD = [
    "demand (MW) = 600 + 25 * max(15 - T2M_degC, 0)",
    "supply (MW) = 400 * power_curve(wind_at(`WS50m_m/s`, 50, 120))",
    "residual (MW) = demand - supply",
]
TYPE_NAMES = ["NAO+", "Atlantic low", "Blocking", "NAO-"]
LIFT = {"window_limit": ["HS<2.5", "W10<12"], "window_length": "24h"}


def residual_load(temperature, wind):
    hub = wind * (120 / 50) ** (1 / 7)
    output = np.clip((hub**3 - 3**3) / (12**3 - 3**3), 0, 1) * (hub < 25)
    return 600 + 25 * np.maximum(15 - temperature, 0) - 400 * output


def cold_spells(temperature):
    """The number of runs of at least 48 hours under 2 °C."""
    cold = temperature.asfreq("h") < 2
    return int((cold.groupby((~cold).cumsum()).sum() >= 48).sum())


def test_winters_and_cold_spells_in_a_warmer_climate(user, real_data, tmp_path):
    path = real_data / "series/merra2_NE_hourly_2000-2017.csv"
    record = pd.read_csv(path, index_col=0, parse_dates=True).loc["2000-12":"2017-02"]
    record = record[record.index.month.isin([12, 1, 2])]
    load = residual_load(record["T2M_degC"], record["WS50m_m/s"])
    user.open(path)
    user.select(season="DJF", derive=RESIDUAL_LOAD)
    user.settle()
    user.tick(user.request.data.variables, "residual")
    user.run("scenarios", clusters=5)
    winters = pd.read_csv(user.export("The chosen scenarios: every", tmp_path / "winters.csv"))
    assert winters.groupby("scenario")["weight"].first().agg(["size", "sum"]).tolist() == pytest.approx([5, 1])
    np.testing.assert_allclose(winters["residual (MW)"], load[pd.to_datetime(winters["source_time"])], atol=0.01)
    assert np.average(winters["residual (MW)"], weights=winters["weight"]) == pytest.approx(load.mean(), rel=0.01)

    user.tick(user.request.data.variables, "T2M_degC", "WS50m_m/s")
    user.run("generate", years=100, shift=["T2M_degC=2"])
    warmer = pd.read_csv(user.export("The synthetic series", tmp_path / "warmer.csv"), index_col="time")
    temperature, wind = warmer["T2M_degC (degC)"], warmer["WS50m_m/s (m/s)"]
    assert temperature.mean() - record["T2M_degC"].mean() == pytest.approx(2, abs=0.3)
    np.testing.assert_allclose(warmer["residual (MW)"], residual_load(temperature, wind), atol=1)

    user.start_on("statistics")
    user.add_input("compare", "Series of 2:")
    found = user.run(event="T2M_degC < 2", event_length="2d")
    assert "Each season has" in found.summary().split("\n\n")[0]
    user.show("series", "Events by month")
    spells = pd.read_csv(user.export("The events, ranked", tmp_path / "spells.csv"))
    today, then = spells.groupby("source", sort=False).size()
    assert today == cold_spells(record["T2M_degC"])
    assert then == cold_spells(temperature.set_axis(pd.to_datetime(warmer.index)))
    assert then / 100 < 0.5 * today / 17


def test_named_types_with_their_rain_as_a_finished_figure(user, real_data, tmp_path):
    station = real_data / "stations/ecad_debilt/RR_STAID000162.txt"
    user.open(real_data / "fields/ncep_slp_natlantic_2001-2010.nc")
    user.select(season="DJF", anomaly=True)
    user.start_on("circulation")
    user.add_input("composite_file", "Files")
    user.give_path(station)
    user.run(method=["kmeans"], types=4)
    assert user.panels["map"].pane.chooser.currentText() == "The types"
    for cluster, name in enumerate(TYPE_NAMES):
        user.rename(cluster, name)
    user.show("map", "The types in physical units")
    user.restyle("map", title="Winter types", letters="a", projection="lambert", contour_interval=4)
    figure = user.save_figure("map", tmp_path / "types.svg").read_text(encoding="utf-8")
    assert all(text in figure for text in ("Winter types", "(a) NAO+", "(c) Blocking", "pressure, anomaly (hPa)"))
    assert "Blocking*" in user.save_figure("series", tmp_path / "rain.svg").read_text(encoding="utf-8")

    days = pd.read_csv(user.export("The dated catalogue", tmp_path / "days.csv"), index_col=0, parse_dates=True)
    composites = pd.read_csv(user.export("Composites of", tmp_path / "rain.csv"), index_col="name")
    rows = [line.split(",") for line in station.read_text(encoding="latin-1").splitlines()[20:]]
    rain = pd.Series({row[-3].strip(): int(row[-2]) / 10 for row in rows})
    means = rain[days.index.strftime("%Y%m%d")].groupby(days["kmeans_name"].to_numpy()).mean()
    np.testing.assert_allclose(composites["mean (mm)"], means[TYPE_NAMES], rtol=1e-5)
    assert composites["mean (mm)"].idxmin() == "Blocking"
    assert len(user.workspace.results) == 1


def test_waiting_times_and_extremes_in_a_report(user, real_data, tmp_path):
    user.open(real_data / "metocean/nora10_3h_1958-1979.txt")
    user.tick(user.request.data.variables, "HS", "TP", "W10", "D10", "DIRM")
    user.select(period="1970/1979")
    observed = user.run("statistics", **LIFT)
    assert "DIRM" in user.show("index", "Roses").views[0].title
    user.show("series", "Return levels")
    regimes = user.run("regimes", target="HS")
    generated = user.take_step("Generate weather from all", years=100)
    assert {name: generated.provenance.params[name] for name in LIFT} == LIFT
    assert generated.cluster_colours == regimes.cluster_colours != {}
    series = generated.series()
    user.take_step("Statistics of these series")
    user.show("series", "Waiting times")
    waits = pd.read_csv(user.export("Waiting times", tmp_path / "waits.csv"), index_col=["month", "quantile"])
    p90 = waits.loc[("all", 0.9), "waiting_time (h)"]

    workable = pd.Series(((series["HS"] < 2.5) & (series["W10"] < 12)).to_numpy().ravel())
    starts = workable.rolling(8).sum().shift(-7) == 8
    steps = pd.Series(starts.index)
    assert p90 == pytest.approx(3 * (steps.where(starts).bfill() - steps).quantile(0.9), abs=3)
    lower, upper = (float(observed[f"overall_waiting_time_{end}"].sel(quantile=0.9)) for end in ("lower", "upper"))
    assert lower < p90 < upper

    user.press(user.window.answer, "Report")
    dialog = user.dialog(ReportDialog)
    user.type(dialog.title, "Access to the site", enter=False)
    user.type(dialog.heading, "Waiting for weather", enter=False)
    user.click_item(dialog.results, 2, on_tick=True)
    text = text_of(user.save_report(tmp_path / "study.pdf"))
    expected = ("Access to the site", "Waiting for weather", "Roses", "Return levels", "wind sea", "P90 wait")
    assert [words for words in expected if words not in text] == []
    assert f"{p90 / 24:.1f} (" in text and "…" not in text
