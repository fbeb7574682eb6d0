import numpy as np
import pytest
from pytest import approx
from scipy.stats import wasserstein_distance

import climgui
from climgui.data.episodes import Episodes
from tests.analyses.generate.made_records import (
    annual_deviation,
    anomalies,
    copied_days,
    mean_run,
    table,
    window_shares,
)

RESOURCECODE = "metocean/resourcecode_hourly_1994-1999.csv"


def test_a_thousand_years_of_boston(real_data):
    source = climgui.open(real_data / "stations/boston_daily_1949-2010.csv")
    made = table(climgui.generate(source, years=1000).data)
    temperature, wind = (made.TMAX + made.TMIN) / 2, made.WIND
    assert made.PRCP.mean() == approx(3.26, rel=0.02)
    assert made.PRCP.std() == approx(8.41, rel=0.04)
    assert anomalies(temperature).autocorr() == approx(0.671, abs=0.03)
    assert (wind - wind.groupby(wind.index.month).transform("mean")).autocorr() == approx(0.233, abs=0.05)
    assert mean_run(made.PRCP <= 0.3) == approx(3.48, rel=0.04)
    assert 365.25 * annual_deviation(made.PRCP, 10) == approx(213, rel=0.1)
    assert annual_deviation(temperature, 10) == approx(0.637, rel=0.15)
    assert copied_days(made) <= 7
    assert made.PRCP.max() > climgui.extract(source)["PRCP"].max()


@pytest.mark.parametrize(
    ("file", "names", "steps_per_day"),
    [(RESOURCECODE, ["hs", "uwnd", "vwnd"], 24), ("metocean/nora10_3h_1958-1979.txt", ["HS", "W10"], 8)],
)
def test_wave_records(real_data, file, names, steps_per_day):
    source = climgui.open(real_data / file)
    real, made = (
        table(climgui.extract(source, var=names).data),
        table(climgui.generate(source, var=names, years=600).data),
    )
    ours, theirs = made[names[0]], real[names[0]]
    assert (ours.mean(), ours.std()) == approx((theirs.mean(), theirs.std()), rel=0.03)
    assert ours.quantile(0.99) == approx(theirs.quantile(0.99), rel=0.05)
    assert ours.autocorr(steps_per_day) == approx(theirs.autocorr(steps_per_day), abs=0.05)
    shares = [
        window_shares((each[names[0]] < 1.5) & (np.linalg.norm(each[names[1:]], axis=1) < 12), steps_per_day // 2)
        for each in (made, real)
    ]
    assert shares[0] == approx(shares[1], abs=3)
    assert copied_days(made) <= 7


def test_each_regime_is_far_nearer_its_own_data_than_generic_weather(real_data):
    source = climgui.open(real_data / RESOURCECODE)
    regimes, record = climgui.regimes(source, target="hs"), climgui.extract(source).data
    episodes, generic = Episodes.of(regimes.data), climgui.generate(source, years=10).data["hs"][0]
    for regime in range(len(episodes.names)):
        real = record["hs"][episodes.label_at(record["time"].to_numpy()) == regime]
        made = climgui.generate(source, years=10, regimes=regimes, regime=regime).data["hs"][0]
        assert wasserstein_distance(made, real) <= wasserstein_distance(generic, real) / 3


def test_five_centuries_of_north_sea_storms(real_data):
    source, names = climgui.open(real_data / "metocean/nora10_3h_1958-1979.txt"), ["HS", "TP", "W10", "W100"]
    real = table(climgui.extract(source, var=names).data)
    made = table(climgui.generate(source, var=names, years=500).data)
    assert made.W10.max() < 32
    assert made.TP.max() <= real.TP.max()
    assert made.HS.max() >= real.HS.max() == 13.4
    assert 12.7 < made.HS.groupby(made.index.year).max().quantile(0.99) < 13.8
    assert made.HS[made.source_time == real.HS.idxmax().timestamp()].min() > 11.5
    assert (made[names].diff().abs().max() <= 1.5 * real.diff().abs().max()).all()


def test_rain_beside_a_column_that_is_blank_when_dry(real_data):
    case = real_data.parent / "cases/blank_when_dry.csv"
    assert float(climgui.generate(case, years=200)["rain"].mean()) == approx(1.5, abs=0.08)
