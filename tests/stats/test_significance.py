import numpy as np
import pytest
from scipy import ndimage, signal, stats

from climgui.stats.significance import YearPermutations, benjamini_hochberg, jackknife


def red_noise(shape, seed):
    return signal.lfilter([1], [1, -0.85], np.random.default_rng(seed).normal(size=shape), axis=0)


@pytest.mark.parametrize("years", [3, 12])
@pytest.mark.parametrize("wet", [0.05, 0.4])
def test_unrelated_seasonal_rain_is_significant_no_more_often_than_it_should_be(years, wet):
    random, (year, place) = np.random.default_rng(2), np.divmod(np.arange(360 * years), 360)
    winter = np.cos(2 * np.pi * place / 360)[:, None]
    weights = (red_noise((len(year), 6), 0) + 2 * winter > 3).astype(float)
    wetness = red_noise((len(year), 300), 1) + winter
    rain = (wetness > np.quantile(wetness, 1 - wet)) * random.gamma(0.6, 8, wetness.shape)
    rain -= np.tile(ndimage.uniform_filter1d(rain.reshape(years, 360, -1).mean(0), 31, 0, mode="wrap"), (years, 1))
    rain[:, 0] += 3 * weights[:, 0]
    p = YearPermutations(year, place, 4, random).p_values(weights, rain)
    assert p[0, 0] < 0.01
    assert 0.02 < (p[:, 1:] < 0.05).mean() < 0.07 and (p[:, 1:] < 0.005).mean() < 0.01


def test_the_jackknife_of_a_mean_is_students_interval():
    values = np.random.default_rng(0).normal(size=9)
    mean, half_width = jackknife(lambda total, count: total / count, values, np.ones(9))
    assert (mean - half_width, mean + half_width) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_benjamini_hochberg_equals_scipys():
    p = np.random.default_rng(0).random(300) ** 3
    assert np.array_equal(benjamini_hochberg(p, 0.05), stats.false_discovery_control(p) <= 0.05)


def test_two_series_that_only_share_a_trend_do_not_go_together():
    random, (year, place) = np.random.default_rng(0), np.divmod(np.arange(30 * 90), 90)
    days = (random.random((len(year), 1)) < 0.1 + 0.01 * year[:, None]).astype(np.float32)
    warming = random.normal(size=(len(year), 400)) + 0.05 * (year[:, None] - year.mean())
    test = YearPermutations(year, place, 1, random)
    assert np.mean(test.p_values(days, warming) < 0.05) < 0.08
    assert np.mean(test.p_values(days, warming + 0.2 * (days - days.mean())) < 0.05) > 0.95
