import numpy as np
import pytest
import xarray as xr
from pytest import approx
from scipy.stats import genpareto

import climgui
from climgui.analyses.generate.annual import AnnualModel
from climgui.analyses.generate.chain import balance, neighbours
from climgui.analyses.generate.tails import ParetoTail, fit_pareto
from climgui.cf.calendars import to_dates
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
from tests.records import sample_field, time_axis

PLAIN = {"annual": False, "tails": False, "smooth": False}


@pytest.fixture(scope="module")
def long_run(station_file):
    return table(station()), table(climgui.generate(station_file, years=800).data)


@pytest.fixture(scope="module")
def sea_run(sea_file):
    return table(sea()), table(climgui.generate(sea_file, years=150).data)


def test_moments_persistence_and_spells_are_the_records(long_run):
    real, made = long_run
    assert made.precip.mean() == approx(real.precip.mean(), rel=0.02)
    assert made.precip.std() == approx(real.precip.std(), rel=0.03)
    assert made.tmax.std() == approx(real.tmax.std(), rel=0.01)
    assert anomalies(made.tmax).autocorr() == approx(anomalies(real.tmax).autocorr(), abs=0.02)
    assert mean_run(made.precip <= 0.3) == approx(mean_run(real.precip <= 0.3), rel=0.02)
    assert 3 < copied_days(made) <= 5


def test_years_vary_as_observed_only_with_the_annual_model(long_run, station_file):
    real, made = long_run
    for first_month in (1, 10):
        assert annual_deviation(made.tmax, first_month) == approx(annual_deviation(real.tmax, first_month), rel=0.15)
    without = table(climgui.generate(station_file, years=200, annual=False).data)
    assert annual_deviation(without.tmax) < 0.75 * annual_deviation(real.tmax)


def test_extremes_pass_the_record_within_physical_limits(long_run):
    real, made = long_run
    assert real.precip.max() < made.precip.max() < 2.5 * real.precip.max()
    assert made.tmin.min() < real.tmin.min()
    assert made.precip.min() == 0
    assert (made.tmin <= made.tmax).all()


def test_without_tails_nothing_passes_the_record(station_file):
    real, made = (
        table(station()),
        table(climgui.generate(station_file, years=100, tails=False).data)[["precip", "tmax"]],
    )
    assert (made.max() <= real[made.columns].max()).all()


def test_plain_resampling_copies_the_source_and_draws_extreme_days_as_often_as_any(station_file):
    real, made = table(station()), table(climgui.generate(station_file, years=800, **PLAIN).data)
    source = real.loc[made.source_time.to_numpy().astype("datetime64[s]")]
    assert np.array_equal(source.tmax, made.tmax)
    assert np.abs((source.index.day_of_year - made.index.day_of_year + 182) % 365 - 182).to_numpy().max() <= 8
    assert (made.precip > real.precip.quantile(0.995)).mean() == approx(0.005, rel=0.08)


def test_waves_keep_their_statistics_and_hour_of_day(sea_run):
    real, made = sea_run
    assert made.hs.mean() == approx(real.hs.mean(), rel=0.03)
    assert made.hs.std() == approx(real.hs.std(), rel=0.03)
    assert made.hs.autocorr(8) == approx(real.hs.autocorr(8), abs=0.03)
    assert window_shares(made.hs < 1.5, 4) == approx(window_shares(real.hs < 1.5, 4), abs=4)
    assert np.array_equal(made.source_time % 86400, made.index.hour * 3600)


def test_joins_are_no_rougher_than_the_record(sea_run, sea_file):
    def roughness(made):
        return made.hs.diff().abs()[made.source_time.diff() != 10800].mean() / sea_run[0].hs.diff().abs().mean()

    assert roughness(sea_run[1]) < 1.15 < roughness(table(climgui.generate(sea_file, years=10, smooth=False).data))


def test_the_sea_stays_physical_even_under_a_climate_change(sea_run, sea_file):
    real = sea_run[0]
    changed = table(climgui.generate(sea_file, years=10, shift=["hs=0.5", "ice=0.2"]).data)
    for made in (sea_run[1], changed):
        assert (made.hs / made.tp**2).max() <= (real.hs / real.tp**2).max() * (1 + 1e-9)
        assert (made.hs[made.ice == 1] == 0).all()
        assert made.ice.between(0, 1).all()
        assert made.direction.between(0, 360).all()
        assert not made.direction.between(150, 210).any()


def test_sites_are_generated_together(tmp_path):
    field = sample_field().isel(lat=[0, 1], lon=[0, 1])
    field["wind"][:, 1, 1] = field["temperature"][:, 1, 1] = np.nan
    made = climgui.generate(saved(field, tmp_path), years=300).data
    assert made["wind"].dims == ("realisation", "time", "site")
    assert made["site"].to_numpy().tolist() == ["50,0", "50,1", "51,0"]
    real = field["wind"].to_numpy().reshape(-1, 4)[:, :3]
    assert np.corrcoef(made["wind"][0].T) == approx(np.corrcoef(real.T), abs=0.03)


def test_a_realisation_does_not_depend_on_how_many_there_are(station_file):
    one, three = (climgui.generate(station_file, years=3, realisations=count).data["tmax"] for count in (1, 3))
    assert np.array_equal(one[0], three[0])
    assert not np.array_equal(three[0], three[1])


def test_gaps_and_members_are_never_consecutive(tmp_path):
    """The record stays near 0 until a gap or the end of a member, and near 100 after it."""
    noise = red_noise(np.random.default_rng(0), 2 * 1461, 0.5).reshape(2, -1)
    values = noise + 100 * np.array([[0], [1]])
    values[0, 700:703], values[0, 703:] = np.nan, values[0, 703:] + 100
    data = xr.Dataset({"x": (("member", "time"), values)}, {"time": time_axis(1461), "member": ["a", "b"]})
    made = climgui.generate(saved(data, tmp_path), years=200, **PLAIN).data.isel(realisation=0)
    day, member = (made["source_time"].to_numpy() - int(data.time[0])) // 86400, made["source_member"].to_numpy()
    assert np.array_equal(made["x"], values[member, day])
    for last, first in ((699, 703), (1460, 1461)):
        rows = 1461 * member + day
        assert np.mean(rows[1:][rows[:-1] == last] == first) < 0.5


def test_a_seasonal_record_gives_seasons(station_file):
    result = climgui.generate(station_file, years=4, season="DJF", start_year=2001)
    made = table(result.data)
    assert (str(made.index[0].date()), str(made.index[-1].date()), len(made)) == ("2001-12-01", "2005-02-28", 361)
    assert set(to_dates(made.source_time, "proleptic_gregorian").month) == {12, 1, 2}


def test_the_calendar_is_the_records(tmp_path):
    made = climgui.generate(saved(sample_field("360_day"), tmp_path), years=2, point=(51, 2), start_year=1)
    assert made.data.sizes["time"] == 720
    assert str(made["time"].to_numpy()[59]).startswith("0001-02-30")


def test_a_month_that_is_always_dry_stays_dry(tmp_path):
    data = station(3)
    dates = to_dates(data.time, "proleptic_gregorian")
    data["precip"][np.isin(dates.month, (7, 8))] = 0
    data["precip"][215] = 12
    made = table(climgui.generate(saved(data.isel(time=dates.year != 1972), tmp_path), years=100).data)
    assert np.isfinite(made).all(axis=None)
    assert made.precip[made.index.month == 7].max() == 0 < made.precip[made.index.month == 8].max()


def test_balanced_flows_have_exact_totals_where_neighbours_alone_do_not():
    random = np.random.default_rng(0)
    exits, entries = (np.sort(random.lognormal(size=(1, size)).astype(np.float32)) for size in (200, 150))
    source, target, flow = neighbours(exits, entries, np.arange(200), 1000 + np.arange(150), 2, 6)
    nearest = np.abs(exits[0, 90] - entries[0]).argsort()[:6]
    assert target[source == 90][:6].tolist() == nearest.tolist()
    assert np.ptp(np.bincount(target, flow / flow.sum())) > 1 / 150
    more = balance(
        source, target, flow, np.full(200, 1 / 200), np.full(150, 1 / 150), np.zeros(200, int), np.zeros(150, int)
    )
    source, target, flow = map(np.concatenate, zip((source, target, flow), more, strict=True))
    assert np.bincount(source, flow) == approx(1 / 200)
    assert np.bincount(target, flow) == approx(1 / 150)


def test_the_annual_model_finds_and_repeats_a_planted_period():
    random = np.random.default_rng(0)
    annual = np.sin(2 * np.pi * np.arange(80) / 8) + 0.4 * random.normal(size=80)
    model = AnnualModel.fit(np.column_stack([annual, random.normal(size=80) - annual]), np.array([0]))
    assert model.periods == approx([8], rel=0.2)
    made = model.factors(50_000, random) @ model.loadings
    assert made.std(axis=0) == approx(1, abs=0.08)
    assert np.corrcoef(made[4:, 0], made[:-4, 0])[0, 1] < -0.4 < 0.3 < np.corrcoef(made[8:, 0], made[:-8, 0])[0, 1]
    assert np.corrcoef(made.T)[0, 1] < -0.4


def test_the_tail_fit_recovers_a_pareto_law_and_perturbing_keeps_it():
    random = np.random.default_rng(0)
    values = genpareto.rvs(0.15, scale=2, size=400_000, random_state=random)
    assert fit_pareto(np.sort(values)) == approx((0.15, 2), abs=0.02)
    moved = values[:, None].copy()
    ParetoTail.fit(values, 1).perturb(moved, random.normal(size=len(values)))
    assert (moved[:, 0] != values).mean() == approx(0.01, rel=0.01)
    assert np.quantile(moved, [0.995, 0.999]) == approx(np.quantile(values, [0.995, 0.999]), rel=0.03)
