"""The weathergen engine. The package is the user's to install, so most of these skip without it."""

from functools import cache

import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter
from scipy.stats import wasserstein_distance

import climgui
from climgui.analyses import analysis_named
from climgui.core.errors import ClimguiError
from climgui.data.episodes import Episodes
from climgui.rbridge import missing_for_weathergen
from tests.records import write_series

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


def test_longer_dry_spells_are_longer(generate, station):
    def mean_dry_spell(**options):
        dry = generate(station, years=6, annual=False, **options)["precipitation"][0].to_numpy() <= 0.3
        return dry.sum() / (np.diff(dry.astype(int)) == 1).sum()

    assert mean_dry_spell(dry_spell_factor="1.5") / mean_dry_spell() == pytest.approx(1.5, abs=0.25)


def test_a_season_alone_can_be_generated_and_scaled(generate, station):
    data = generate(station, years=2, season="DJF", variability_factor="precipitation=1.2")
    assert data.sizes["time"] == 180
    assert np.isfinite(data["precipitation"]).all()


def test_a_century_of_boston_keeps_its_mean_precipitation(generate, real_data):
    data = generate(real_data / "stations/boston_daily_1949-2010.csv", years=100)
    print("Boston, mm/d:", float(data["PRCP"].mean()))
    assert data["PRCP"].mean() == pytest.approx(3.26, rel=0.1)


def test_waves_keep_their_states_their_hours_and_their_regimes(generate, real_data):
    source = climgui.open(real_data / "metocean/resourcecode_hourly_1994-1999.csv")
    record, generic = climgui.extract(source).data, generate(source, years=30)
    np.testing.assert_allclose(generic["hs"][0], record["hs"].sel(time=generic["source_time"][0]), atol=1e-3)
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
