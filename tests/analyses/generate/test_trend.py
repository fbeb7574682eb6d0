import numpy as np
import pytest
from pytest import approx
from scipy.stats import linregress

import climgui
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import annual_deviation, station, table


@pytest.fixture(scope="module")
def warming():
    """From 1971 to 2010, summers gain 8 K and winters 2 K."""
    data = station()[["precip", "tmax"]]
    days = np.arange(data.sizes["time"])
    data["tmax"] += (days / len(days) - 0.5) * (5 - 3 * np.cos(2 * np.pi * (days - 14) / 365.25))
    return data


def test_a_trend_is_told_with_its_numbers_and_noise_has_none(warming):
    result, tmax = climgui.generate(warming, years=3), table(warming).tmax
    annual = tmax.groupby(tmax.index.year).mean()
    slope = 10 * linregress(annual.index, annual).slope
    assert float(result["trend_slope"][1]) == approx(slope, rel=0.01)
    assert f"in a decade, tmax rises by {slope:.1f} ±" in result.summary()
    assert "It stands for the climate of 1971 to 2010." in result.summary()
    assert "trend" not in climgui.generate(station(), years=3).summary()


def test_a_year_is_generated_at_its_own_level_in_each_season(warming):
    result = climgui.generate(warming, years=300, climate_of=2001)
    made, steady = table(result.data), table(station())
    for months, gain in (([6, 7, 8], 7.7), ([12, 1, 2], 2.3)):
        ours, theirs = (each.tmax[each.index.month.isin(months)].mean() for each in (made, steady))
        assert ours - theirs == approx(gain * (30.5 / 40 - 0.5), abs=0.35)
    assert annual_deviation(made.tmax) == approx(annual_deviation(steady.tmax), rel=0.2)
    assert made.precip.mean() == approx(steady.precip.mean(), rel=0.03)
    assert "It stands for the climate of 2001" in result.summary()
    assert not result.fitness().unfit


def test_a_year_that_the_record_cannot_tell_is_refused(warming):
    with pytest.raises(ClimguiError, match="Give a year from 1961 to 2020"):
        climgui.generate(warming, climate_of=2050)
    with pytest.raises(ClimguiError, match="a trend needs 10"):
        climgui.generate(station(6), climate_of=1975)


def test_the_hot_days_of_de_bilt(real_data):
    file = real_data / "stations/ecad_debilt/TG_STAID000162.txt"
    hot = table(climgui.extract(file).data).TG >= 20
    made = table(climgui.generate(file, years=300, climate_of=2007).data).TG >= 20
    assert made.mean() == approx(hot[-7305:].mean(), rel=0.15)
    assert made.mean() > 1.5 * hot.mean()
