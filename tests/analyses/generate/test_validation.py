import numpy as np
import pytest
import xarray as xr
from pytest import approx
from scipy.stats import CensoredData, ecdf

import climgui
from climgui.analyses.generate import native
from climgui.analyses.generate.series import SeriesSegment
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import (
    annual_deviation,
    anomalies,
    copied_days,
    mean_run,
    red_noise,
    saved,
    sea,
    station,
    table,
    window_shares,
)
from tests.records import time_axis


def verdicts(result):
    return dict(zip(*list(climgui.views(result)["checks"].columns.values())[:2], strict=True))


def test_both_sides_equal_a_separate_calculation(sea_file):
    result = climgui.generate(sea_file, years=20, window_limit=["hs<2", "wind<=9"], window_length="9h")
    data, made = result.data, table(result.data)
    assert float(data["stretch_mean"]) == approx(copied_days(made), rel=0.002)
    sides = (lambda name: data[f"observed_{name}"], lambda name: data[f"synthetic_{name}"][1])
    for side, weather in zip(sides, (table(sea()), made), strict=True):
        hs = weather.hs
        assert float(side("mean")[0]) == approx(hs.mean())
        assert float(side("deviation")[0]) == approx(hs.std(ddof=0))
        assert float(side("quantile")[0].sel(probability=0.99)) == approx(hs.quantile(0.99), abs=0.02)
        assert side("seasonal_cycle")[0].to_numpy() == approx(hs.groupby(hs.index.month).mean().to_numpy())
        assert side("daily_cycle")[2].to_numpy() == approx(weather.wind.groupby(hs.index.hour).mean().to_numpy())
        assert float(side("annual_deviation")[0]) == approx(annual_deviation(hs))
        assert float(side("annual_maximum")[0]) == approx(hs.groupby(hs.index.year).max().mean())
        assert side("window_cycle").to_numpy() == approx(window_shares((hs < 2) & (weather.wind <= 9), 3))


def test_persistence_and_spells_skip_gaps(tmp_path):
    data = station()
    whole = table(data)
    data["tmax"][9::10] = np.nan
    result = climgui.generate(saved(data, tmp_path), var=list(data), years=3).data
    assert float(result["observed_autocorrelation"][1, 0]) == approx(anomalies(whole.tmax).autocorr(), abs=0.015)
    assert float(result["observed_spell_mean"][0]) == approx(mean_run(whole.precip <= 0.3), rel=0.03)
    lengths = np.diff(np.flatnonzero(whole.precip > 0.3)) - 1
    assert float(result["observed_spell_survival"][0, 3]) == approx(np.mean(lengths[lengths > 0] >= 4), abs=0.03)


def test_a_sound_run_holds(station_file):
    assert set(verdicts(climgui.generate(station_file, years=300)).values()) <= {"holds", "within chance"}


def test_a_record_with_two_winters_and_one_summer_is_judged_as_whole_years(tmp_path):
    data = station().isel(time=slice(304, 304 + 516))
    result, tmax = climgui.generate(saved(data, tmp_path), years=100), table(data).tmax
    whole_year = tmax.groupby(tmax.index.day_of_year).mean().mean()
    assert whole_year > tmax.mean() + 1
    assert float(result.data["observed_mean"][1]) == approx(whole_year, abs=0.05)
    assert verdicts(result)["Mean"] in ("holds", "within chance")


def test_a_small_bias_in_a_long_run_is_not_put_down_to_chance(tmp_path, monkeypatch):
    simulate = native.simulate

    def too_wet(*arguments):
        for segment in simulate(*arguments):
            segment.values[:, 0] *= 1.07
            yield segment

    monkeypatch.setattr(native, "simulate", too_wet)
    assert verdicts(climgui.generate(saved(station(2), tmp_path), years=1000))["Mean"] == "differs"


@pytest.mark.parametrize(
    ("draw", "faults"),
    [
        (
            lambda steps: np.random.default_rng(0).integers(0, 14610, steps),
            {
                "Monthly means",
                "Autocorrelation at 24 h",
                "Dry spell (d)",
                "Step between copied stretches",
                "Variation between years",
            },
        ),
        (lambda steps: np.arange(steps) % 14610, {"Copied stretch (d)"}),
    ],
    ids=["shuffled", "copied"],
)
def test_a_faulty_engine_is_found_out(station_file, monkeypatch, draw, faults):
    def simulate(record, timeline, params, progress):
        positions = draw(timeline.steps)
        yield SeriesSegment(0, 0, positions, record.values[positions])

    monkeypatch.setattr(native, "simulate", simulate)
    found = verdicts(climgui.generate(station_file, years=120))
    assert faults <= {name for name, verdict in found.items() if verdict == "differs"}
    assert found["Standard deviation"] == "holds"


def test_each_check_has_the_units_of_its_statistic(sea_file):
    checks = climgui.generate(sea_file, years=3).checks().to_dataframe().set_index(["statistic", "subject"])["units"]
    wanted = {("Mean", "hs"): "m", ("Mean", "wind"): "m/s", ("Autocorrelation at 24 h", "hs"): "1"}
    assert {row: checks[row] for row in wanted} == wanted


def test_storms_waits_and_lasting_extremes_equal_a_separate_calculation(sea_file):
    data = climgui.generate(sea_file, years=20, window_limit=["hs<2", "wind<=9"], window_length="9h").data
    sides = (lambda name: data[f"observed_{name}"], lambda name: data[f"synthetic_{name}"][1])
    for side, weather in zip(sides, (table(sea()), table(data)), strict=True):
        wind, years = weather.wind, weather.index.year
        stormy = wind > float(data["event_threshold"][2, 0])
        assert float(side("event_duration")[2, 0]) == approx(3 * mean_run(stormy), rel=0.01)
        assert float(side("event_rate")[2, 0]) == approx(2920 * stormy.mean() / mean_run(stormy), rel=0.01)
        assert float(side("fast_change")[2]) == approx(wind.diff().abs().quantile(0.99), rel=0.01)
        assert float(side("annual_minimum")[2]) == approx(wind.groupby(years).min().mean())
        lasting = wind.resample("D").mean().rolling(5).mean().shift(-4)
        assert float(side("multi_day_maximum")[2]) == approx(lasting.groupby(lasting.index.year).max().mean())
        summers = wind[wind.index.month.isin([6, 7, 8])]
        assert float(side("season_deviation")[2, 2]) == approx(summers.groupby(summers.index.year).mean().std())
        opens = ((weather.hs < 2) & (wind <= 9)).rolling(3).min().shift(-2) == 1
        waits = weather.index.to_series().where(opens).bfill() - weather.index.to_series()
        hours = waits.dt.total_seconds().groupby(weather.index.month).mean() / 3600
        assert side("waiting_time").to_numpy()[:11] == approx(hours.to_numpy()[:11])
        # December's last waits run into the end, so its mean is the area under the Kaplan-Meier curve.
        seen = waits.fillna(weather.index[-3] - weather.index.to_series()).dt.total_seconds() / 3600
        own = (weather.index.month == 12) & (seen >= 0)
        longer = ecdf(CensoredData.right_censored(seen[own], waits[own].isna())).sf
        assert float(side("waiting_time")[11]) == approx(3 * longer.evaluate(np.arange(0, seen.max(), 3)).sum())


def test_the_margin_of_a_short_record_holds_the_truth_nine_times_in_ten():
    random, inside = np.random.default_rng(3), []
    for _ in range(2):
        noise = {f"x{n}": ("time", red_noise(random, 2922, 0.9), {"units": "MW"}) for n in range(60)}
        data = climgui.generate(xr.Dataset(noise, {"time": time_axis(2922)}), years=1, annual=False).data
        inside += (np.abs(data["observed_mean"]) < data["margin_mean"]).to_numpy().tolist()
    assert 0.82 < np.mean(inside) < 0.97


def test_only_a_steady_record_passes_the_split_sample():
    data = station()[["precip", "tmax"]]
    steady = climgui.generate(data, years=10, split_sample=True)
    assert "differs" not in steady.split_sample()["verdict"]
    assert steady["split_years"].to_numpy().tolist() == ["1971 to 1990", "1991 to 2010"]
    data["tmax"][7305:] += 2.5
    stepped = climgui.generate(data, years=10, split_sample=True)
    mean = stepped.split_sample().to_dataframe().set_index(["statistic", "subject"]).loc["Mean", "tmax"]
    assert mean.verdict == "differs"
    assert (mean.synthetic, mean.observed) == approx([half.mean() for half in np.split(data.tmax.values, 2)], abs=0.2)
    assert "fails the split-sample test for averages" in stepped.summary().split("\n")[0]
    with pytest.raises(ClimguiError, match="needs 4 years"):
        climgui.generate(station(3), split_sample=True)


def test_every_variable_has_a_figure_of_its_own(sea_file):
    views = climgui.views(climgui.generate(sea_file, years=3))
    assert [name.split("-")[-1] for name in views if name.startswith("variable-")] == list(sea())


def test_a_short_record_vouches_for_little():
    found = climgui.generate(station(2), years=100).fitness()
    assert not {"variation between years", "extremes", "weather windows"} & set(found.fit)


def test_a_short_run_is_not_fit_by_luck(station_file):
    for seed in range(3):
        found = climgui.generate(station_file, years=2, seed=seed).fitness()
        assert (found.fit, found.unchecked) == ([], [])
    assert "averages" in climgui.generate(station_file, years=6).fitness().undecided


def test_a_variable_that_a_window_limit_names_is_generated_too(sea_file):
    assert climgui.generate(sea_file, var="hs", window_limit="wind<10", years=1).variables == ["hs", "wind"]


def test_the_margin_of_a_large_ensemble_is_that_of_all_its_years():
    values = np.random.default_rng(0).normal(size=(120, 3650))
    data = xr.Dataset({"x": (("member", "time"), values)}, {"time": time_axis(3650), "member": np.arange(120)})
    margin = float(climgui.generate(data, years=1, annual=False)["margin_mean"][0])
    assert margin == approx(1.8 / np.sqrt(values.size), rel=0.5)
