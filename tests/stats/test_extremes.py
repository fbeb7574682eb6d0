import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.signal import lfilter

from climgui.core.durations import DAY, HOUR
from climgui.stats import extremes
from climgui.stats.extremes import TailLaw

PERIODS = np.array([2.0, 10, 100])


@pytest.fixture(scope="module")
def storms():
    """Thirty years of six-hourly wave heights."""
    noise = np.random.default_rng(0).normal(size=30 * 1461)
    heights = np.exp(0.5 * lfilter([0.44], [1, -0.9], noise))
    return pd.Series(heights, pd.date_range("1990", periods=len(heights), freq="6h"))


@pytest.mark.parametrize(("tail", "threshold"), [("high", 3.2), ("high", 4.0), ("low", 0.3)])
def test_peaks_and_their_levels_equal_those_of_pyextremes(storms, tail, threshold):
    from pyextremes import EVA

    oracle = EVA(storms)
    oracle.get_extremes("POT", tail, threshold=threshold, r="48h")
    oracle.fit_model("MLE", "genpareto")
    sign, times = 1 if tail == "high" else -1, 6 * HOUR * np.arange(len(storms))
    peaks = extremes.cluster_peaks(sign * storms.to_numpy(), times, sign * threshold, 2 * DAY)
    assert storms.index[peaks].equals(oracle.extremes.index)
    law = extremes.fit_peaks(sign * storms.to_numpy()[peaks], sign * threshold, len(peaks) / 30)
    assert sign * law.levels(PERIODS) == approx(oracle.get_return_value(PERIODS)[0], rel=0.002)


def test_levels_of_maxima_equal_those_of_pyextremes(storms):
    from pyextremes import EVA

    oracle = EVA(storms)
    oracle.get_extremes("BM")
    oracle.fit_model("MLE", "genextreme")
    law = extremes.fit_maxima(oracle.extremes.to_numpy())
    assert law.levels(PERIODS) == approx(oracle.get_return_value(PERIODS)[0], rel=0.002)


@pytest.mark.parametrize("shape", [-0.4, 0, 0.4])
def test_no_fit_of_scipy_is_likelier(shape):
    random = np.random.default_rng(1)
    for _ in range(4):
        x = stats.genpareto.rvs(shape, size=60, random_state=random)
        law = extremes.fit_peaks(x, 0, 1)
        theirs = stats.genpareto.fit(x, floc=0)
        assert stats.genpareto.nnlf((law.shape, 0, law.scale), x) <= stats.genpareto.nnlf(theirs, x) + 1e-4
        assert law.probabilities(x) == approx(stats.genpareto.cdf(x, law.shape, 0, law.scale))
        x = stats.genextreme.rvs(-shape, 50, 3, size=40, random_state=random)
        law = extremes.fit_maxima(x)
        ours = -law.shape, law.location, law.scale
        assert stats.genextreme.nnlf(ours, x) <= stats.genextreme.nnlf(stats.genextreme.fit(x), x) + 1e-4
        assert law.probabilities(x) == approx(stats.genextreme.cdf(x, *ours))


def test_the_interval_holds_the_true_level_nine_times_in_ten():
    random, century, held = np.random.default_rng(2), np.array([100.0]), 0
    truth = stats.genpareto.isf(1 / 400, 0.05)
    for _ in range(500):
        peaks = stats.genpareto.rvs(0.05, size=random.poisson(4 * 25), random_state=random)
        laws = extremes.bootstrap_laws(extremes.fit_peaks(peaks, 0, len(peaks) / 25), len(peaks), random, 300)
        lower, upper = extremes.level_interval(laws, century)[:, 0]
        held += lower <= truth <= upper
    assert 0.85 <= held / 500 <= 0.95


def test_goodness_of_fit_passes_the_law_and_rejects_a_mixture():
    random = np.random.default_rng(3)

    def p_value(peaks):
        return extremes.goodness_of_fit(extremes.fit_peaks(peaks, 0, 1), peaks, random)

    assert 0.3 < np.median([p_value(random.exponential(size=80)) for _ in range(40)]) < 0.7
    assert p_value(np.append(random.exponential(size=60), random.normal(6, 0.3, 30))) < 0.02


def test_a_threshold_leaves_the_peaks_asked_for_and_lies_between_rounded_values(storms):
    values, times = storms.to_numpy(), 6 * HOUR * np.arange(len(storms))
    thresholds = extremes.thresholds_for(values, times, 2 * DAY, np.array([30, 120]))
    assert [len(extremes.cluster_peaks(values, times, each, 2 * DAY)) for each in thresholds] == [30, 120]
    assert extremes.thresholds_for(values.round(1), times, 2 * DAY, np.array([120]))[0] * 10 % 1 == approx(0.5)
    assert np.isnan(extremes.thresholds_for(np.minimum(values, 1), times, 2 * DAY, np.array([120]))).all()


def test_empirical_levels_follow_the_law_and_stop_at_the_sample():
    maxima = np.random.default_rng(4).gumbel(size=20_000)
    assert extremes.empirical_levels(maxima, PERIODS) == approx(TailLaw(0, 1, 0).levels(PERIODS), abs=0.15)
    assert np.isnan(extremes.empirical_levels(maxima[:50], PERIODS)).tolist() == [False, False, True]
