"""The default choice, and what is said about it."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter

import climgui
from climgui.analyses.scenarios.subset_search import best_subset
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from tests.analyses.scenarios.files import QUICK, noise, notes, plain_errors, write_years
from tests.records import time_axis


def weather(years, seed=0):
    return lfilter([1], [1, -0.85], noise(years, 365, seed=seed)) + 0.3 * noise(years, 1, seed=seed + 100)


def as_data(**variables):
    """Each variable as ([site,] year, 365) daily values from 2001."""
    first = next(iter(variables.values()))
    coords = {"time": time_axis(first.shape[-2] * 365, calendar="noleap")}
    if first.ndim == 3:
        coords["site"] = list("abc")[: len(first)]
    dims = ("site", "time")[3 - first.ndim :]
    series = {name: (dims, v.reshape(*v.shape[:-2], -1), {"units": "degC"}) for name, v in variables.items()}
    return xr.Dataset(series, coords)


@pytest.fixture(scope="module")
def sixty():
    years = weather(60)
    return years, climgui.scenarios(as_data(x=years), clusters=10, **QUICK)


def test_the_search_finds_what_trying_everything_finds():
    for seed in range(5):
        vectors, shortfalls = noise(9, 4, seed=seed), 10 * noise(9, 2, seed=seed + 50) ** 2

        def cost(chosen, counts):
            return np.square(counts @ vectors[list(chosen)]).sum() + shortfalls[list(chosen)].min(axis=0).sum()  # noqa: B023

        shares = [np.diff([0, *cuts, 9]) for cuts in combinations(range(1, 9), 2)]
        least = min(cost(chosen, counts) for chosen in combinations(range(9), 3) for counts in shares)
        random, none = np.random.default_rng(seed), np.array([], int)
        assert cost(*best_subset(vectors, shortfalls, 3, np.arange(9), none, 1, random, Progress())) == pytest.approx(
            least
        )


def test_the_stated_errors_are_those_of_the_subset_repeated_by_its_weights(sixty):
    years, result = sixty
    expected = plain_errors(years, result.typical[result.membership], 14)
    assert result.errors.sel(curve="x").to_series().to_dict() == pytest.approx(expected, abs=1e-9)
    np.testing.assert_allclose(np.bincount(result.membership) / 60, result.weights)
    assert (result.membership[result.typical] == np.arange(10)).all()


def test_every_figure_has_under_half_the_error_of_chance(sixty):
    years, result = sixty
    random = np.random.default_rng(1)
    by_chance = pd.DataFrame([plain_errors(years, random.choice(60, 10, replace=False), 14) for _ in range(40)])
    ours = pd.Series(plain_errors(years, result.typical[result.membership], 14))
    assert (ours.abs() < by_chance.abs().mean() / 2).all()
    assert "Worse than" not in result.summary()


def test_a_poor_choice_is_called_so():
    years = weather(60) * np.exp(0.3 * noise(60, 1, seed=5))  # medoids are the quiet years
    text = climgui.scenarios(as_data(x=years), clusters=1, choose_by="index", **QUICK).summary()
    assert "Worse than at random" in text
    assert "They miss the highest value of all" in text


def test_held_out_errors_are_no_better_than_the_record_allows(sixty):
    _, result = sixty
    curve = result.data.sel(curve="x", figure="duration curve")
    assert curve["held_out_error"].min() > abs(result.errors.sel(curve="x", figure="duration curve"))
    assert curve["held_out_half_error"].mean() < curve["held_out_random_error"].mean()
    assert curve["error_by_number"].sel(number=20) < curve["error_by_number"].sel(number=2) / 3
    assert curve["error_by_number"].sel(number=10) == curve["subset_error"].sel(subset="fit")


def test_too_short_a_record_for_a_split_is_said():
    result = climgui.scenarios(as_data(x=weather(7)), **QUICK)
    assert "7 are too few to split. That takes at least 8" in result.summary()
    assert "held_out_error" not in result.data


def test_a_trend_is_pointed_out_and_noise_has_none(sixty):
    years, plain = sixty
    warming = climgui.scenarios(as_data(x=years + 0.05 * np.arange(60)[:, None]), clusters=4, **QUICK)
    assert warming["trend"].item() == pytest.approx(np.polyfit(np.arange(60), years.mean(axis=1), 1)[0] * 10 + 0.5)
    assert "There is a trend" in warming.summary()
    assert "trend" not in plain.summary()


def test_the_joint_tails_are_kept():
    """All years have the same values of either variable, but in a quarter of them their lows coincide."""
    random = np.random.default_rng(0)
    x = np.tile(weather(1), (40, 1))
    y = np.array([x[0] if year % 4 == 0 else np.roll(x[0], 180) for year in range(40)])
    result = climgui.scenarios(as_data(x=x, y=y + 0.05 * random.normal(size=x.shape)), clusters=8, **QUICK)
    assert result.weights[result.typical % 4 == 0].sum() == pytest.approx(0.25, abs=0.03)


def test_directions_alone_are_chosen_by_their_sectors():
    directions = np.where(np.arange(20)[:, None] < 15, 270, 90) + 10 * noise(20, 365)
    data = as_data(wind_direction=directions)
    data["wind_direction"].attrs["units"] = "degrees"
    result = climgui.scenarios(data, clusters=2, **QUICK)
    assert sorted(result.weights) == [0.25, 0.75]
    assert "not checked" in result.summary()
    assert climgui.views(result)


def test_a_site_counts_by_its_weight():
    years = np.array([weather(30, seed) for seed in range(3)])
    weighted = climgui.scenarios(as_data(x=years), site_weight=["a=0", "b=3", "c=0"], clusters=6, **QUICK)
    assert weighted["curve"].values.tolist() == ["x, mean of the sites", "x, b"]
    assert {years[1].max(axis=1).argmax(), years[1].min(axis=1).argmin()} <= set(weighted.typical)
    alone = climgui.scenarios(as_data(x=years[1]), clusters=6, **QUICK)
    np.testing.assert_array_equal(weighted["medoid"].values[0, :].sum(), alone["medoid"].values[0, :].sum())
    mixed = climgui.scenarios(as_data(x=years), site_weight="a=2", pin="highest-mean", clusters=1, **QUICK)
    assert mixed.typical == np.average(years.mean(axis=2), 0, [2, 1, 1]).argmax()
    assert climgui.views(mixed)
    with pytest.raises(ClimguiError, match=r"d has a weight.*a, b, c"):
        climgui.scenarios(as_data(x=years), site_weight="d=2")


def test_a_pin_can_be_a_formula_over_variables_that_are_not_compared(tmp_path):
    x, y = weather(12), weather(12, seed=1)
    x[4, 100:160], y[4, 100:160] = -3, -3
    x[8, 50], y[8, 50] = 4, -30
    path = write_years(tmp_path / "a.nc", x=x, y=y)
    for pin, year in {"x < -2.5 and y < -2.5": "2005", "highest-day:x - y": "2009", "lowest-day:y": "2009"}.items():
        assert climgui.scenarios(path, var="x", clusters=1, pin=pin, **QUICK).typical_labels.tolist() == [year]
    for pin, words in {"x > 20": "holds in no scenario", "highest-day:x - z": "z"}.items():
        with pytest.raises(ClimguiError, match=words) as refusal:
            climgui.scenarios(path, var="x", pin=pin)
        assert refusal.value.options == ("pin",)


@pytest.mark.parametrize("lacking", [np.s_[3, 40:200], np.s_[:, ::5], np.s_[:]])
def test_a_variable_that_nobody_asked_for_costs_no_scenario(lacking):
    x, side = weather(9), weather(9, seed=1)
    side[lacking] = np.nan
    result, alone = (climgui.scenarios(data, **QUICK) for data in (as_data(side=side, x=x), as_data(x=x)))
    assert result.typical_labels.tolist() == alone.typical_labels.tolist()
    assert len(result.labels) == 9
    assert f"of the 9 scenarios: side ({np.isnan(side).any(axis=1).sum()})" in notes(result)
    np.testing.assert_array_equal(result.series()["side"], side[result.typical])


def test_scenarios_from_columns_feed_the_generator():
    values = 20 * (np.arange(8) >= 6) + noise(365, 8)
    table = pd.DataFrame(values, pd.date_range("2001-01-01", periods=365), [f"s{k}" for k in range(8)])
    result = climgui.scenarios(table, clusters=2, choose_by="l2", **QUICK)
    assert "generate" in [step.analysis for step in result.next_steps(climgui.Focus())]
    for cluster, level in enumerate((0, 20)):
        assert abs(climgui.generate(table, regimes=result, regime=cluster, years=2)["value"] - level).max() < 8


def test_real_winters_of_load_keep_their_extremes(real_data):
    result = climgui.scenarios(real_data / "series/PJME_hourly.csv", season="DJF", **QUICK)
    winters, random = result["PJME_MW"].to_numpy().astype(float), np.random.default_rng(0)
    draws = [random.choice(len(winters), result.clusters, replace=False) for _ in range(30)]
    by_chance = pd.DataFrame([plain_errors(winters, rows, 336) for rows in draws]).abs().mean()
    ours = pd.Series(plain_errors(winters, result.typical[result.membership], 336))
    assert (ours.abs() / by_chance)[["duration curve", "high peak", "high spell", "high time"]].mean() < 0.5
