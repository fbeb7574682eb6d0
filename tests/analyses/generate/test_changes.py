import re

import numpy as np
import pytest
import xarray as xr
from pytest import approx

import climgui
from climgui.analyses.generate import delivery, native
from climgui.analyses.generate.delivery import AppliedChanges
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import anomalies, mean_run, station, table


@pytest.fixture(scope="module")
def run(station_file):
    source = climgui.open(station_file)
    return lambda **changes: climgui.generate(source, years=150, period="1971/1990", **changes)


@pytest.fixture(scope="module")
def usual(run):
    return table(run().data)


def by_month(series):
    return series.groupby(series.index.month).mean().to_numpy()


def test_shifts_and_mean_factors_act_in_their_months(run, usual):
    twelve = ",".join(str(-month) for month in range(12))
    result = run(shift=["tmax=1", "tmax:JJA=3", f"tmin={twelve}"], mean_factor="precip:Feb=1.2")
    made = table(result.data)
    assert by_month(made.tmax - usual.tmax) == approx([1] * 5 + [3] * 3 + [1] * 4, abs=0.01)
    assert by_month(made.tmin - usual.tmin) == approx([-month for month in range(12)], abs=0.03)  # `usual` is rounded
    assert by_month(made.precip) / by_month(usual.precip) == approx([1, 1.2] + [1] * 10, abs=0.005)
    assert "Factor on the mean of precip in Feb: asked 1.2, delivered 1." in result.summary()


def test_variability_factors_keep_the_mean(run, usual):
    made = table(run(variability_factor=["precip=1.3", "tmax=1.2"]).data)
    assert made.precip.mean() == approx(usual.precip.mean(), rel=0.03)
    assert (made.precip > 0.3).mean() == approx((usual.precip > 0.3).mean(), abs=0.001)
    assert made.precip.std() == approx(1.3 * usual.precip.std(), rel=0.04)
    assert made.tmax.mean() == approx(usual.tmax.mean(), abs=0.05)
    assert anomalies(made.tmax).std() == approx(1.2 * anomalies(usual.tmax).std(), rel=0.01)


@pytest.mark.parametrize(("dry", "wet"), [(1.5, 1), (0.8, 1.3)])
def test_spell_factors_scale_the_mean_spells(run, usual, dry, wet):
    made = table(run(dry_spell_factor=dry, wet_spell_factor=wet).data)
    assert mean_run(made.precip <= 0.3) == approx(dry * mean_run(usual.precip <= 0.3), rel=0.04)
    assert mean_run(made.precip > 0.3) == approx(wet * mean_run(usual.precip > 0.3), rel=0.04)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shift": "snow=1"}, "snow is not among the generated variables.*precip, tmax, tmin"),
        ({"shift": "tmax:JJA=1", "season": "DJF"}, "lie only in Dec, Jan, Feb"),
        ({"dry_spell_factor": "Jul=1.2", "season": "11-15/03-15"}, "lie only in Nov, Dec, Jan, Feb, Mar"),
        ({"shift": "tmax=1,2"}, "one for each of the 12 months"),
        ({"shift": "tmax=nan"}, "needs one number"),
        ({"shift": "tmax:summer=1"}, "names no months"),
        ({"shift": "precip=1"}, "mean_factor"),
        ({"mean_factor": "precip=-10"}, "above 0"),
        ({"shift": "tmax@Oslo=1"}, "only one"),
        ({"shift": "tmax=1", "ramp": "2060/2030"}, "then a later one"),
        ({"shift": "tmax=1", "ramp": "2300/2400"}, "run from 2001 to 2150"),
        ({"shift": "tmax=1", "ramp": "tmin=2010/2030"}, "no shift or factor"),
        ({"shift": "tmax=1", "dry_spell_factor": 1.2, "ramp": "2010/2030"}, "cannot ramp"),
        ({"dry_spell_factor": "long"}, "needs one number"),
    ],
)
def test_a_wrong_change_is_refused(run, options, words):
    with pytest.raises(ClimguiError, match=words):
        run(**options)


def delivered(result):
    return dict(zip(result.data["change_name"].to_numpy(), result.data["change_delivered"].to_numpy(), strict=True))


def test_changes_given_together_are_all_delivered_and_reported(station_file):
    options = {"dry_spell_factor": 1.3, "mean_factor": "precip=1.1", "shift": "tmax=2"}
    result, real = climgui.generate(station_file, years=1500, var=["precip", "tmax"], **options), table(station())
    made = table(result.data)
    measured = {
        "Factor on dry spells of precip": mean_run(made.precip <= 0.3) / mean_run(real.precip <= 0.3),
        "Factor on the mean of precip": made.precip.mean() / real.precip.mean(),
        "Shift of tmax": made.tmax.mean() - real.tmax.mean(),
    }
    assert list(measured.values()) == approx([1.3, 1.1, 2], rel=0.02)
    assert mean_run(made.precip > 0.3) == approx(mean_run(real.precip > 0.3), rel=0.02)
    assert delivered(result) == approx(measured, rel=0.003)


def test_a_change_that_is_not_delivered_shows(run, monkeypatch):
    monkeypatch.setattr(AppliedChanges, "finish", lambda *arguments: None)
    monkeypatch.setattr(delivery, "_tune", lambda *arguments: None)
    result = run(mean_factor="precip=1.2", variability_factor="tmax=1.2")
    assert list(delivered(result).values()) == approx([1, 1], abs=0.04)
    assert result.fitness().unfit["the changed climate"] == ["precip", "tmax"]


def test_a_changed_series_is_judged_against_the_changed_record_and_can_fail(run, monkeypatch):
    changes = {"shift": ["tmax=4", "tmin=4"], "variability_factor": "precip=1.2"}
    result = run(**changes)
    assert not result.fitness().unfit
    assert float(result["expected_mean"][1] - result["observed_mean"][1]) == approx(4, abs=0.01)
    simulate = native.simulate

    def flattened(*arguments):
        for segment in simulate(*arguments):
            segment.values[:, 1:] = 0.8 * segment.values[:, 1:] + 2
            yield segment

    monkeypatch.setattr(native, "simulate", flattened)
    assert run(**changes).fitness().unfit["averages"] == ["tmax", "tmin"]


def test_under_other_spells_nothing_is_vouched_for_that_they_change(run):
    found = run(dry_spell_factor=1.3).fitness()
    assert found.fit == ["the changed climate"]
    assert {"averages", "extremes"} <= set(found.unchecked)


def test_a_change_can_differ_by_site():
    data = xr.concat([station(10)[["tmax"]] + offset for offset in (0, 1, 2)], "site").assign_coords(site=list("abc"))
    usual, result = (climgui.generate(data, years=60, shift=each) for each in ((), ["tmax=1", "tmax@b:JJA=3"]))
    change = (result.dataset["tmax"] - usual.dataset["tmax"])[0].groupby("time.season").mean()
    assert change.sel(season=["DJF", "JJA"]).to_numpy() == approx(np.array([[1, 1, 1], [1, 3, 1]]), abs=0.02)
    assert delivered(result)["Shift of tmax at b in Jun, Jul, Aug"] == approx(3, abs=0.5)
    assert "Shift of tmax at a, c" in delivered(result)
    with pytest.raises(ClimguiError, match=r"no site d\. Give one of a, b, c"):
        climgui.generate(data, shift="tmax@d=1")


def test_a_ramp_brings_a_change_in_over_the_years(run, usual):
    result = run(shift=["tmax=6", "tmin=-1"], mean_factor="precip=1.4", ramp=["2020/2120", "precip=2001/2150"])
    made = table(result.data)
    ours, theirs = (each.groupby(each.index.year).mean() for each in (made, usual))
    years = [2010, 2045, 2070, 2140]
    assert (ours.tmax - theirs.tmax)[years].to_numpy() == approx([0, 1.5, 3, 6], abs=0.02)
    assert (ours.precip / theirs.precip)[years].to_numpy() == approx(1 + 0.4 * (np.array(years) - 2001) / 149, abs=0.02)
    assert not result.fitness().unfit
    asked = dict(zip(result["change_name"].to_numpy(), result["change_asked"].to_numpy(), strict=True))
    assert asked["Shift of tmax, on average over its ramp"] == approx((ours.tmax - theirs.tmax).mean(), abs=0.02)


def test_a_change_towards_a_bound_is_delivered_without_a_pile_up_or_else_refused():
    data = station(10)[["tmax"]]
    data["humidity"] = "time", 100 * np.random.default_rng(0).beta(8, 2, data.sizes["time"]), {"units": "%"}
    made = table(climgui.generate(data, years=100, mean_factor="humidity=1.1").data).humidity
    assert made.mean() == approx(1.1 * float(data["humidity"].mean()), rel=0.005)
    assert made.max() < 100
    with pytest.raises(ClimguiError, match=r"factor of 1.4 for humidity cannot be delivered.*reaches 1.25") as refusal:
        climgui.generate(data, mean_factor="humidity=1.4")
    assert refusal.value.options == ("mean_factor",)


def test_a_variable_without_a_change_gives_way_to_one_with(run, usual):
    made = table(run(shift="tmin=4").data)
    assert made.tmin.mean() - usual.tmin.mean() == approx(4, abs=0.02)
    assert (made.tmin < made.tmax).all()


def test_spells_under_a_day_are_refused_with_advice_that_works(run):
    with pytest.raises(ClimguiError, match="none can be under a day") as refusal:
        run(wet_spell_factor=0.3)
    least = float(re.search(r"Give (\S+) or more", str(refusal.value))[1])
    assert delivered(run(wet_spell_factor=least))["Factor on wet spells of precip"] == approx(least, rel=0.03)


def test_changes_are_told_in_words_with_what_they_do_not_reach(station_file):
    result = climgui.generate(station_file, years=1, shift="tmax:JJA=2", mean_factor="precip=1.1")
    assert result.series_name() == "the generated series with tmax +2 °C in Jun, Jul, Aug, precip times 1.1"
    assert "The change does not reach tmin." in result.summary()
