import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.signal import lfilter

from climgui.stats.sampling import jackknife_margin, mean_interval, quantile_interval, rate_interval, share_interval

YEARS, STEPS = 15, 120
BLOCK, EQUAL = np.repeat(np.arange(YEARS), STEPS), np.ones(YEARS)


def persistent(random):
    """(year, step) of a standard normal variable with a long memory."""
    return lfilter([0.19**0.5], [1, -0.9], random.normal(size=(YEARS, STEPS + 60)))[:, 60:]


FIGURES = {
    "mean": (0, lambda x: mean_interval(x.sum(axis=1), np.full(YEARS, STEPS), EQUAL)),
    "share": (0.1, lambda x: share_interval((x > stats.norm.isf(0.1)).sum(axis=1), np.full(YEARS, STEPS), EQUAL)),
    "quantile": (stats.norm.isf(0.1), lambda x: quantile_interval(x.ravel(), BLOCK, np.array([0.9]))[:, 0]),
}


@pytest.mark.parametrize("name", FIGURES)
def test_intervals_hold_the_truth_nine_times_in_ten(name):
    (truth, figure), random = FIGURES[name], np.random.default_rng(0)
    ends = np.array([figure(persistent(random))[1:] for _ in range(500)])
    assert 0.85 <= np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) <= 0.95


def test_weights_count_as_repeats():
    values, weights = persistent(np.random.default_rng(1)), np.arange(1, YEARS + 1)
    repeated, probabilities = np.repeat(values, weights, axis=0), np.array([0, 0.1, 0.5, 1])
    found = quantile_interval(values.ravel(), BLOCK, probabilities, weights[BLOCK])[0]
    assert found == approx(np.quantile(repeated, probabilities, method="inverted_cdf"))
    assert mean_interval(values.sum(axis=1), np.full(YEARS, STEPS), weights)[0] == approx(repeated.mean())


def test_repeating_the_years_is_no_evidence():
    sums = np.random.default_rng(2).normal(size=YEARS)
    once = mean_interval(sums, EQUAL, EQUAL)
    often = mean_interval(np.tile(sums, 50), np.ones(50 * YEARS), np.ones(50 * YEARS), evidence=1 / 50)
    assert np.ptp(often) == approx(np.ptp(once), rel=0.05)


def test_two_years_give_no_interval_and_an_event_never_seen_is_not_impossible():
    assert np.isnan(mean_interval(np.array([1.0, 2]), np.ones(2), np.ones(2))).tolist() == [False, True, True]
    assert rate_interval(np.zeros(YEARS), EQUAL, EQUAL) == approx([0, 0, -np.log(0.05) / YEARS])


def test_the_jackknife_of_a_mean_is_students_interval_of_the_blocks_that_have_one():
    values = np.random.default_rng(3).normal(size=9)
    without = np.full((10, 2), np.nan)
    without[:9, 0], without[:2, 1] = (values.sum() - values) / 8, [1, 2]
    expected = stats.t.interval(0.9, 8, scale=stats.sem(values))[1]
    assert jackknife_margin(without) == approx([expected, np.nan], nan_ok=True)


def test_an_end_beyond_the_record_is_open_and_so_holds_the_truth():
    """Five years hold a handful of spells, so their highest value is often below the true P99."""
    random, truth = np.random.default_rng(4), stats.norm.isf(0.01)
    records = [persistent(random)[:5, :40].ravel() for _ in range(300)]
    upper = np.array([quantile_interval(x, np.repeat(np.arange(5), 40), np.array([0.99]))[2, 0] for x in records])
    assert np.mean([x.max() < truth for x in records]) > 0.3
    assert np.mean(upper < truth) < 0.05


def test_a_share_never_seen_has_an_interval_that_holds_the_truth():
    random, shares = np.random.default_rng(5), np.array([0.002, 0.2, 0.998])
    hits = ((persistent(random)[..., None] < stats.norm.ppf(shares)).sum(axis=1) for _ in range(300))
    found = np.array([share_interval(each, np.full((YEARS, 1), STEPS), EQUAL) for each in hits])
    unseen = (found[:, 0] == 0) | (found[:, 0] == 1)
    assert unseen.sum() > 100
    assert ((found[:, 1] <= shares) & (shares <= found[:, 2]))[unseen].all()
    assert np.ptp(found, axis=1)[unseen].max() < 0.08
    alone = share_interval(np.zeros(YEARS), np.full(YEARS, STEPS), EQUAL)
    assert alone == approx([0, 0, stats.binomtest(0, YEARS).proportion_ci(0.9).high], abs=0.01)
