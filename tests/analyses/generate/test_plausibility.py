"""Nothing impossible is generated, and what follows the date stays with the date."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx

import climgui
from climgui.analyses.generate.cycles import has_working_week
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import prepare
from climgui.analyses.generate.soft_range import SoftRange, change_blocks
from climgui.core.durations import DAY
from tests.analyses.generate.made_records import clusters, red_noise, sea, seasonal_spread, station, table
from tests.records import time_axis


def record(step="1d", **variables):
    length = len(next(iter(variables.values()))[0])
    columns = {name: ("time", values, {"units": units}) for name, (values, units) in variables.items()}
    return xr.Dataset(columns, {"time": time_axis(length, step, start="2001-01-01")})


def daylight(day_of_year, latitude=52):
    """Hours, from the sun's declination."""
    declination = np.radians(-23.44) * np.cos(2 * np.pi * (day_of_year + 10) / 365.25)
    return 24 / np.pi * np.arccos(-np.tan(np.radians(latitude)) * np.tan(declination))


def test_a_change_keeps_the_order_and_the_range_and_can_be_undone():
    values = np.sort(np.random.default_rng(0).normal(size=5000))
    moved, soft = values[:, None].copy(), SoftRange.of(values, skewed=False)
    change_blocks(moved, np.full(5000, 1.0), np.nan, soft)
    assert (np.diff(moved[:, 0]) > 0).all()
    assert (moved[0, 0], moved[2500, 0], moved[-1, 0]) == approx((values[0], values[2500] + 1, values[-1]))
    change_blocks(moved, np.full(5000, -1.0), np.nan, soft)
    assert moved[:, 0] == approx(values)


def test_peaks_are_left_alone_and_no_step_or_repeat_is_implausible():
    real, made = table(sea()), table(climgui.generate(sea(), years=100, tails=False).data)
    assert set(made.hs[made.source_time == real.hs.idxmax().timestamp()]) == {real.hs.max()}
    for name in ("hs", "wind"):
        assert made[name].diff().abs().max() <= 1.5 * real[name].diff().abs().max()
    one_year = table(climgui.generate(sea(1), years=100).data).source_time.to_numpy()[::8]
    assert not any((one_year[lag:] == one_year[:-lag]).any() for lag in (1, 2, 3))


def test_the_maximum_does_not_fall_to_the_minimum():
    real, made = table(station(10)), table(climgui.generate(station(10), years=300).data)
    assert (made.tmax - made.tmin).min() >= (real.tmax - real.tmin).min() - 1e-9
    assert (made.tmax - made.tmin < 1).mean() < 1.5 * (real.tmax - real.tmin < 1).mean()


@pytest.mark.parametrize("change", [{}, {"mean_factor": ["sunshine=1.15", "wet_time=1.2"]}], ids=["plain", "changed"])
def test_sunshine_stays_within_daylight_and_rain_within_the_day(change):
    random, days = np.random.default_rng(0), np.arange(20 * 365)
    clear = 0.7 * red_noise(random, len(days), 0.5) + 0.3 * red_noise(random, len(days), 0.99)
    sunshine = (0.95 * daylight(days % 365.25) * np.clip(0.4 + 0.5 * clear, 0, 1) ** 0.8).round(1)
    wet_time = np.minimum(7 * np.maximum(-clear, 0) ** 1.5, 23.5).round(1)
    data = record(sunshine=(sunshine, "h"), wet_time=(wet_time, "h"))
    made = table(climgui.generate(data, years=300, **change).data)
    assert (made.sunshine <= daylight(made.index.day_of_year.to_numpy())).all()
    assert made.wet_time.max() <= 24
    assert (made.wet_time > 23.5).mean() < 1.5 * (wet_time == 23.5).mean()
    assert made.sunshine.mean() == approx(sunshine.mean() * (1.15 if change else 1), rel=0.02)
    if not change:
        assert seasonal_spread(made.sunshine) == approx(seasonal_spread(table(data).sunshine), rel=0.07)


def test_each_season_varies_as_observed_and_sites_keep_their_shared_years():
    random, days = np.random.default_rng(0), np.arange(int(40 * 365.25))
    winter = np.maximum(np.cos(2 * np.pi * (days - 15) / 365.25), 0)
    shared = red_noise(random, len(days), 0.998) / 2 + 2 * winter * red_noise(random, len(days), 0.98)
    data = record(**{name: (shared + 4 * red_noise(random, len(days), 0.7), "degC") for name in ("t_a", "t_b")})
    real, made = table(data), table(climgui.generate(data, years=600).data)
    assert seasonal_spread(made.t_a) == approx(seasonal_spread(real.t_a), rel=0.07)
    annual = [each.groupby(each.index.year).mean() for each in (made, real)]
    assert annual[0].t_a.corr(annual[0].t_b) == approx(annual[1].t_a.corr(annual[1].t_b), abs=0.1)
    short = climgui.generate(data, years=30, realisations=30).data
    spreads = [seasonal_spread(table(short.isel(realisation=[n])).t_a) ** 2 for n in range(30)]
    assert np.sqrt(np.mean(spreads, axis=0)) == approx(seasonal_spread(real.t_a), rel=0.07)


def test_load_keeps_its_working_week_and_weather_has_none():
    random, hours = np.random.default_rng(0), np.arange(8 * 4 * 365)
    working = pd.date_range("2001-01-01", periods=len(hours), freq="3h").day_of_week < 5
    data = record("3h", load=(100 + 8 * red_noise(random, len(hours), 0.97) + 15 * working * (hours % 8 > 2), "MW"))
    real, made = table(data), table(climgui.generate(data, years=30, start_year=2023).data)
    weeks = [each.load.groupby(each.index.day_of_week).mean() - each.load.mean() for each in (made, real)]
    assert weeks[0].to_numpy() == approx(weeks[1].to_numpy(), abs=0.1 * np.ptp(weeks[1]))
    assert (pd.to_datetime(made.source_time, unit="s").dt.day_of_week == made.index.day_of_week).all()
    assert not any(
        has_working_week(prepare(each, GenerateParams(), climgui.Progress())) for each in (sea(), station(1))
    )


def test_a_wind_of_u_and_v_gains_no_calms():
    random, steps = np.random.default_rng(0), 8 * 4 * 365
    speed, angle = 6 * np.exp(0.35 * red_noise(random, steps, 0.9)), 3 * red_noise(random, steps, 0.98)
    data = record("3h", u10=(speed * np.sin(angle), "m/s"), v10=(speed * np.cos(angle), "m/s"))
    made = table(climgui.generate(data, years=100).data)
    shares = [0.001, 0.01, 0.5, 0.99]
    assert np.quantile(np.hypot(made.u10, made.v10), shares) == approx(np.quantile(speed, shares), rel=0.05)


def test_the_tide_keeps_its_phase():
    def tide(hours):
        return 1.5 * np.cos(2 * np.pi * hours / 12.4206012 + 1) + 0.5 * np.cos(2 * np.pi * hours / 12)

    random, hours = np.random.default_rng(0), np.arange(24 * 730)
    surge = 0.2 * red_noise(random, len(hours), 0.98)
    made = table(climgui.generate(record("1h", level=(tide(hours) + surge, "m")), years=10, start_year=2001).data)
    assert (made.level - tide(np.arange(len(made)))).std() == approx(surge.std(), rel=0.1)


@pytest.mark.parametrize("as_cluster", [False, True])
def test_seasons_keep_their_lengths(as_cluster):
    data, random = station(20)[["tmax"]], np.random.default_rng(0)
    starts = np.array([f"{year}-06-01" for year in range(1971, 1991)], "datetime64[s]").astype(int)
    starts, lengths = starts + DAY * random.integers(0, 60, 20), random.integers(70, 160, 20)
    open_water = clusters(starts, lengths * DAY, np.zeros(20, int))
    times = data["time"].to_numpy()[:, None]
    inside = ((starts <= times) & (times < starts + lengths * DAY)).any(axis=1)
    if as_cluster:
        made = table(climgui.generate(data, years=200, regimes=open_water, regime=0).data)
    else:
        made = table(climgui.generate(data.isel(time=inside), years=180).data)
    generated = made.groupby((made.index - pd.Timedelta(days=90)).year).size()
    assert set(generated) == set(lengths if as_cluster else lengths[1:-1])
    assert made.tmax.mean() == approx(float(data["tmax"][inside].mean()), abs=0.3)


def test_a_weak_tide_beside_a_strong_one_is_kept_too():
    random, hours = np.random.default_rng(0), np.arange(24 * 730)
    tide = np.cos(2 * np.pi * hours / 12.4206012)
    period = 8 + 2 * red_noise(random, len(hours), 0.98) + 0.4 * tide
    made = table(climgui.generate(record("1h", tp=(period, "s"), level=(2 * tide + 30, "m")), years=6).data)
    assert made.tp.corr(made.level) == approx(np.corrcoef(period, tide)[0, 1], abs=0.03)
    assert period.min() <= made.tp.min() < made.tp.max() <= period.max()


@pytest.mark.parametrize("change", [{}, {"mean_factor": "hs=1.2"}, {"mean_factor": "hs_swell=1.2"}])
def test_wind_sea_and_swell_add_up_to_the_total_sea(change):
    random = np.random.default_rng(0)
    wind_sea, swell = (np.exp(0.6 * red_noise(random, 8 * 1461, memory)) for memory in (0.9, 0.97))
    data = record("3h", hs=(np.hypot(wind_sea, swell), "m"), hs_sea=(wind_sea, "m"), hs_swell=(swell, "m"))
    result = climgui.generate(data, years=10, **change)
    made = table(result.data)
    assert np.hypot(made.hs_sea, made.hs_swell).to_numpy() == approx(made.hs.to_numpy(), rel=1e-6)
    if change:
        assert result["change_delivered"].to_numpy() == approx(1.2, rel=0.05)


def test_a_dew_point_stays_under_the_temperature_though_the_record_crosses_at_times():
    random = np.random.default_rng(0)
    air = 10 + 4 * red_noise(random, 1461, 0.7)
    dew = air - random.gamma(2, 1, 1461) + 0.2
    assert 0.01 < np.mean(dew > air) < 0.04
    made = table(climgui.generate(record(t2m=(air, "degC"), d2m=(dew, "degC")), years=10).data)
    assert (made.d2m <= made.t2m).all()


def test_the_components_of_a_prevailing_wind_vary_between_seasons_as_observed():
    random, days = np.random.default_rng(0), 20 * 365
    slow = red_noise(random, days, 0.99)
    east, north = 5 + 1.5 * slow + 3 * red_noise(random, days, 0.5), 2 + 3 * red_noise(random, days, 0.5)
    data = record(u10=(east, "m/s"), v10=(north, "m/s"))
    real, made = table(data), table(climgui.generate(data, years=300).data)
    for name in ("u10", "v10"):
        assert seasonal_spread(made[name]) == approx(seasonal_spread(real[name]), rel=0.07)
