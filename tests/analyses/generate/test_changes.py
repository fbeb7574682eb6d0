import pytest
from pytest import approx

import climgui
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import anomalies, mean_run, table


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
    assert by_month(made.tmin - usual.tmin) == approx([-month for month in range(12)], abs=0.02)
    assert by_month(made.precip) / by_month(usual.precip) == approx([1, 1.2] + [1] * 10, abs=0.005)
    assert "changed as asked" in result.data["check_verdict"]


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
        ({"shift": "snow=1"}, "names no generated variable.*precip, tmax, tmin"),
        ({"shift": "tmax=1,2"}, "one for each of the 12 months"),
        ({"shift": "tmax=nan"}, "needs one number"),
        ({"shift": "tmax:summer=1"}, "names no months"),
        ({"shift": "precip=1"}, "mean_factor"),
        ({"mean_factor": "precip=-10"}, "above 0"),
        ({"dry_spell_factor": "long"}, "needs one number"),
    ],
)
def test_a_wrong_change_is_refused(run, options, words):
    with pytest.raises(ClimguiError, match=words):
        run(**options)
