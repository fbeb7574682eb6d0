"""The weathergen engine. The package is the user's to install, so most of these skip without it."""

from functools import cache

import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter
from scipy.stats import wasserstein_distance

import climgui
from climgui.analyses import analysis_named
from climgui.analyses.generate.gaps import usable_record
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import prepare
from climgui.analyses.generate.season import timeline_for
from climgui.analyses.generate.synthesis import Synthesis
from climgui.analyses.generate.weathergen import observed_days
from climgui.core.errors import ClimguiError
from climgui.data.episodes import Episodes
from climgui.rbridge import RProcess, load_weathergen, missing_for_weathergen
from tests.analyses.generate.made_records import mean_run, seasonal_spread, table
from tests.records import write_series

BOSTON = "stations/boston_daily_1949-2010.csv"
missing = cache(lambda: missing_for_weathergen(None))


@pytest.fixture
def generate():
    if missing():
        pytest.skip(" ".join(missing()))
    return lambda source, **options: climgui.generate(source, engine="weathergen", **options).data


@pytest.fixture
def station(tmp_path):
    random = np.random.default_rng(0)
    weather = lfilter([0.7], [1, -0.7], random.normal(size=3653))
    season = np.cos(2 * np.pi * np.arange(3653) / 365.25)
    variables = {"precipitation": 6 * np.maximum(weather, 0) ** 1.5, "a$b$ temp": 10 - 8 * season + weather}
    return write_series(tmp_path / "station.nc", units="mm", **variables)


def test_without_the_package_the_run_and_the_form_say_what_is_missing(station):
    if not missing():
        pytest.skip("weathergen is installed")
    with pytest.raises(ClimguiError, match=missing()[0][:20]):
        climgui.generate(station, engine="weathergen")
    assert missing()[0] in analysis_named("generate").notice({"engine": "weathergen"})


def test_a_seed_repeats_it_and_changes_apply(generate, station):
    plain = generate(station, years=6)
    xr.testing.assert_equal(plain, generate(station, years=6, progress=climgui.Progress(workers=1)))
    changed = generate(station, years=6, shift="a$b$ temp=2", mean_factor="precipitation=1.2")
    np.testing.assert_allclose(changed["a$b$ temp"] - plain["a$b$ temp"], 2, atol=1e-4)
    assert changed["precipitation"].mean() / plain["precipitation"].mean() == pytest.approx(1.2, rel=0.01)


@pytest.mark.usefixtures("generate")
@pytest.mark.parametrize(("dry", "wet"), [(1.5, 1), (1, 2), (0.8, 1.3)])
def test_the_chain_delivers_the_spell_factors(real_data, dry, wet):
    """Three centuries of states alone, since drawing their days would take ten minutes."""
    params, progress = GenerateParams(dry_spell_factor=dry, wet_spell_factor=wet), climgui.Progress()
    data = climgui.extract(real_data / BOSTON).data
    record = usable_record(prepare(data, params, progress), (), progress)
    synthesis = Synthesis(record, timeline_for(record, params, progress), params, progress)
    season = synthesis.timeline.season
    with RProcess(progress) as r:
        load_weathergen(r)
        r.call("set_record", **vars(observed_days(synthesis, progress)))
        r.call("set.seed", seed=0)
        states = r.call("simulate_states", months=np.tile(season.month_of(np.arange(365)) + 1, 300), previous="d")
    made, real = np.array(states) == "d", data["PRCP"].to_numpy() <= 0.3
    ratios = mean_run(made) / mean_run(real), mean_run(~made) / mean_run(~real)
    print("Spells asked", (dry, wet), "delivered", np.round(ratios, 3))
    assert ratios == pytest.approx((dry, wet), rel=0.02)


def test_changes_given_together_reach_the_series(generate, real_data):
    data = generate(real_data / BOSTON, years=10, dry_spell_factor=1.5, wet_spell_factor=2, mean_factor="PRCP=1.1")
    print("Asked", data["change_asked"].values, "delivered", data["change_delivered"].values.round(3))
    assert data["change_delivered"].to_numpy() == pytest.approx([1.5, 2, 1.1], rel=0.15)


def test_load_keeps_its_weekdays(generate, real_data):
    data = generate(real_data / "series/PJME_hourly.csv", years=1)
    assert ((data["source_time"] - data["time"]) % (7 * 86400) == 0).all()


def test_a_season_alone_can_be_generated_and_scaled(generate, station):
    data = generate(station, years=2, season="DJF", variability_factor="precipitation=1.2")
    assert data.sizes["time"] == 180
    assert np.isfinite(data["precipitation"]).all()


def test_a_century_of_boston_keeps_its_mean_precipitation_and_its_seasons(generate, real_data):
    data = generate(real_data / BOSTON, years=100)
    print("Boston, mm/d:", float(data["PRCP"].mean()))
    assert data["PRCP"].mean() == pytest.approx(3.26, rel=0.1)
    made, real = table(data), table(climgui.extract(real_data / BOSTON).data)
    ratios = np.array([seasonal_spread(made[name]) / seasonal_spread(real[name]) for name in real])
    print("Spread of seasonal means against the record's:", ratios.min().round(3), "to", ratios.max().round(3))
    assert ratios == pytest.approx(1, abs=0.07)


def test_waves_keep_their_states_their_hours_and_their_regimes(generate, real_data):
    source = climgui.open(real_data / "metocean/resourcecode_hourly_1994-1999.csv")
    record, generic = climgui.extract(source).data, generate(source, years=30)
    days = generic["source_time"][0, ::24].to_numpy()
    assert not any((days[lag:] == days[:-lag]).any() for lag in (1, 2, 3))
    for name in ("hs", "tp", "uwnd", "vwnd"):
        ours, theirs = (np.abs(np.diff(each[name].to_numpy().ravel())) for each in (generic, record))
        midnight, largest = ours[23::24].mean() / theirs[23::24].mean(), ours.max() / theirs.max()
        print(name, "steps against the record's: at midnight", midnight.round(2), "largest", largest.round(2))
        assert max(midnight, largest) < 1.5
    assert ((generic["source_time"] - generic["time"]) % 86400 == 0).all()
    observed, made = (hs.to_numpy().reshape(-1, 24).mean(axis=1) for hs in (record["hs"], generic["hs"]))
    shares = np.bincount(np.digitize(made, np.quantile(observed, [0.5, 0.8]))) / len(made)
    print("Wave states:", shares)
    np.testing.assert_allclose(shares, [0.5, 0.3, 0.2], atol=0.03)

    regimes = climgui.regimes(source, target="hs")
    labels = Episodes.of(regimes.data).label_at(record["time"].to_numpy())
    means = [record["hs"][labels == k].mean() for k in range(labels.max() + 1)]
    for regime in (int(np.argmin(means)), int(np.argmax(means))):
        real, own = record["hs"][labels == regime], generate(source, years=10, regimes=regimes, regime=regime)
        ratio = wasserstein_distance(real, own["hs"][0]) / wasserstein_distance(real, generic["hs"][0])
        print("Regime", regime, "distance against generic:", ratio)
        assert ratio < 1 / 3
    switching = generate(source, years=10, regimes=regimes)
    drawn = Episodes.of(regimes.data).label_at(switching["source_time"][0].to_numpy())
    np.testing.assert_allclose(
        np.bincount(drawn[drawn >= 0]) / len(drawn), np.bincount(labels[labels >= 0]) / len(labels), atol=0.06
    )
