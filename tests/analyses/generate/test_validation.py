import numpy as np
import pytest
from pytest import approx

import climgui
from climgui.analyses.generate import native
from climgui.analyses.generate.series import SeriesSegment
from tests.analyses.generate.made_records import (
    annual_deviation,
    anomalies,
    copied_days,
    mean_run,
    saved,
    sea,
    station,
    table,
    window_shares,
)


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
            {"Monthly means", "Autocorrelation at 24 h", "Dry spell (d)", "Jump at joins", "Variation between years"},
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
