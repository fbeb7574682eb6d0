"""The default method: what it finds, what it refuses to find, and what it calls it."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, multivariate_t, zscore

import climgui
from climgui.analyses.regimes.switching import StatePath, Steps, estimate, viterbi
from climgui.stats.clustering import adjusted_rand
from tests.analyses.regimes.seas import (
    SKEWS,
    UNITS,
    noise_sea,
    planted_spells,
    red_noise,
    skewed_noise,
    step_labels,
    write_sea,
)


def test_the_path_is_the_likeliest_of_all_by_scipys_densities():
    random = np.random.default_rng(0)
    state = np.arange(600) // 20 % 2
    values = (np.array([red_noise(random, 600, 0.6) for _ in range(2)]) + 3 * state).astype(np.float32)
    steps = Steps(values, np.arange(600) > 0, 0)
    model = estimate(steps, StatePath.first_guess(state), 2)
    pairs = np.vstack([values[:, :-1], values[:, 1:]])[:, (state[:-1] == 1) & (state[1:] == 1)]
    np.testing.assert_allclose(model.covariance[1], np.cov(pairs, ddof=0) + 1e-3 * np.eye(4), atol=1e-4)

    few = steps.take(np.arange(16, 25))
    x, densities = few.values.T.astype(float), []
    for mean, covariance in zip(model.mean, model.covariance, strict=True):
        slope = covariance[2:, :2] @ np.linalg.inv(covariance[:2, :2])
        errors = x[1:] - mean[2:] - (x[:-1] - mean[:2]) @ slope.T
        running = multivariate_t(shape=covariance[2:, 2:] - slope @ covariance[:2, 2:], df=4).logpdf(errors)
        densities.append((running, multivariate_normal(mean[2:], covariance[2:, 2:]).logpdf(x)))
    change = np.exp(-model.penalty)

    def likelihood(path):
        total = densities[path[0]][1][0] + np.log(1 - change)
        for t in range(1, len(path)):
            running, fresh = densities[path[t]][0][t - 1], densities[path[t]][1][t]
            total += running + np.log(1 - change) if path[t] == path[t - 1] else max(running, fresh) + np.log(change)
        return total

    best, found = max(product(range(2), repeat=9), key=likelihood), viterbi(model, few, composite=False)
    assert found.state.tolist() == list(best) == state[16:25].tolist()
    assert found.likelihood.sum() - 9 * np.log(2 * np.pi) == pytest.approx(likelihood(best), abs=0.01)


@pytest.mark.parametrize("cycles", [False, True])
@pytest.mark.parametrize("memory", [0, 0.95])
def test_noise_is_one_regime(tmp_path, memory, cycles):
    for seed in range(3):
        result = climgui.regimes(write_sea(tmp_path / f"{seed}.nc", noise_sea(seed, memory, cycles)))
        assert result.names == ["whole record"]
        assert result.summary().startswith("1 regime of hs: the record shows no evidence of separate regimes.")


def as_table(columns):
    return pd.DataFrame(columns, pd.date_range("2001", periods=len(columns["y"]), freq="h"))


@pytest.mark.parametrize("seasons", ["", "inside"])
@pytest.mark.parametrize("skew", SKEWS)
def test_skewed_noise_is_one_regime(skew, seasons):
    assert climgui.regimes(as_table(skewed_noise(skew, 0, seasons=seasons))).names == ["whole record"]


def test_noise_that_varies_more_in_winter_is_one_regime():
    assert len(climgui.regimes(as_table(skewed_noise("lognormal", 12, 0.98, "scale"))).names) == 1


@pytest.mark.parametrize("skew", ["lognormal", "lognormal anomaly", "humidity"])
@pytest.mark.parametrize("kind", ["level", "slope"])
def test_regimes_are_found_behind_a_skew_and_assigned_with_it(kind, skew):
    columns, truth = planted_spells(kind, 0, count=2)
    table = as_table({"y": SKEWS[skew](zscore(columns.pop("hs"))), **columns})
    result = climgui.regimes(table)
    assert adjusted_rand(step_labels(result), truth) > 0.9
    assert np.mean(step_labels(climgui.regimes(table, regimes=result)) == step_labels(result)) > 0.99


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_a_number_that_hangs_on_the_seed_is_called_unsettled(real_data, seed):
    result = climgui.regimes(real_data / "metocean/nora3_wind_wave_hourly_2000.csv", seed=seed)
    assert "not settled: 3 regimes predict better than 2" in result.summary()


def test_a_long_memory_is_no_regime(tmp_path):
    slow, fast = noise_sea(0, 0.995), noise_sea(1)
    assert len(climgui.regimes(write_sea(tmp_path / "sea.nc", {n: slow[n] + fast[n] / 2 for n in slow})).names) == 1


def test_noise_is_cut_when_asked_and_the_cut_is_called_arbitrary(tmp_path):
    result = climgui.regimes(write_sea(tmp_path / "sea.nc", noise_sea(0)), clusters=4)
    assert result.names == ["arbitrary part"] * 4
    assert (result["share"] > 5).all()
    assert "The cut is arbitrary" in result.summary().split("\n\n")[0]
    assert result.stability == result["halves_agreement"] < 0.5


def test_more_regimes_than_there_are_is_an_arbitrary_cut(tmp_path):
    path = write_sea(tmp_path / "sea.nc", planted_spells("level", 0, count=2)[0])
    assert "arbitrary" not in climgui.regimes(path, clusters=2).summary()
    more = climgui.regimes(path, clusters=4)
    assert len(more.names) == 4
    assert "The cut is arbitrary" in more.summary()


@pytest.mark.parametrize("chunk", ["24h", "48h", "auto", "96h"])
@pytest.mark.parametrize("kind", ["level", "slope"])
def test_spells_of_five_days_are_counted_and_dated(tmp_path, kind, chunk):
    columns, truth = planted_spells(kind, 0)
    result = climgui.regimes(write_sea(tmp_path / "sea.nc", columns), chunk=chunk)
    assert len(set(result.names)) == 3
    assert adjusted_rand(step_labels(result), truth) > 0.9
    assert result["halves_agreement"] > 0.9
    assert "not settled" not in result.summary()
    np.testing.assert_allclose(result["share"], 100 * np.bincount(step_labels(result)) / len(truth))


def test_regimes_are_found_on_top_of_a_seasonal_cycle_and_assigned_with_it(tmp_path):
    def sea(seed):
        columns, truth = planted_spells("level", seed)
        columns["hs"] += np.sin(np.arange(len(truth)) * 2 * np.pi / 8766)
        return write_sea(tmp_path / f"{seed}.nc", columns), truth

    (first, truth), (second, later) = sea(0), sea(1)
    result = climgui.regimes(first)
    assert adjusted_rand(step_labels(result), truth) > 0.9
    assert np.mean(step_labels(climgui.regimes(second, regimes=result)) == later) > 0.95


def test_a_short_record_is_one_regime_and_says_why(tmp_path):
    result = climgui.regimes(write_sea(tmp_path / "sea.nc", planted_spells("level", 0, steps=400)[0]))
    assert len(result.names) == 1
    assert "5 chunks, the record is too short to split in halves" in result.summary()


@pytest.mark.parametrize("columns", [noise_sea(0), planted_spells("level", 0)[0]], ids=["one", "three"])
def test_saved_regimes_draw_classify_and_feed_the_generator(tmp_path, columns):
    path = write_sea(tmp_path / "sea.nc", columns)
    climgui.save(found := climgui.regimes(path), tmp_path / "saved.nc")
    saved, last = climgui.load(tmp_path / "saved.nc"), len(found.names) - 1
    assert saved.summary() == found.summary()
    assert len(list(climgui.views(saved).values())) > 10
    year = climgui.regimes(path, regimes=saved, period="2001/2001")
    assert np.mean(step_labels(year) == step_labels(found)[:8760]) > 0.99
    made = climgui.generate(path, regimes=saved, regime=last, years=2)["hs"]
    assert made.mean() == pytest.approx(columns["hs"][step_labels(found) == last].mean(), abs=0.1)


@pytest.mark.parametrize(
    ("heights", "winds", "names"),
    [
        ((0.3, 5), (2, 18), ["calm", "storm"]),
        ((0.9, 1.8), (4.9, 5.3), ["slight swell", "moderate swell"]),
        ((1, 3), (8, 12), ["slight mixed sea", "rough wind sea"]),
    ],
)
@pytest.mark.parametrize(("units", "scale"), [("m/s", 1), ("knots", 1.944)])
def test_a_name_is_earned_by_the_sea_and_the_wind(tmp_path, heights, winds, names, units, scale):
    random, truth = np.random.default_rng(0), np.arange(8760) // 200 % 2
    means = {"hs": np.choose(truth, heights), "wind": scale * np.choose(truth, winds), "period": 9}
    columns = {name: mean * (1 + 0.03 * red_noise(random, 8760, 0.5)) for name, mean in means.items()}
    assert climgui.regimes(write_sea(tmp_path / "sea.nc", columns, units=UNITS | {"wind": units})).names == names


def test_only_regimes_that_are_ordered_get_ordered_colours(tmp_path):
    by_level, by_slope = (
        climgui.regimes(write_sea(tmp_path / f"{kind}.nc", planted_spells(kind, 0)[0])) for kind in ("level", "slope")
    )
    lightness = [sum(bytes.fromhex(colour[1:])) for colour in by_level.cluster_colours.values()]
    assert len(lightness) == 3
    assert lightness == sorted(lightness, reverse=True)
    assert not by_slope.cluster_colours


def test_a_long_spell_counts_in_each_of_its_months(tmp_path):
    columns = noise_sea(0)
    columns["hs"] += 5 * (np.arange(2 * 8760) % 8760 < 24 * 100)  # until 10 April
    bars = climgui.views(climgui.regimes(write_sea(tmp_path / "sea.nc", columns)))["months"].marks
    np.testing.assert_allclose(bars[1].heights, [100, 100, 100, 100 / 3, *[0] * 8], atol=0.1)
