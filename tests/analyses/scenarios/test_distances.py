import tracemalloc

import numpy as np
import pytest
import pywt
from scipy.spatial.distance import pdist, squareform

import climgui
from climgui.analyses.scenarios import distances, dtw
from climgui.analyses.scenarios.params import Pipeline
from climgui.core.errors import Cancelled, ClimguiError
from climgui.core.progress import Progress
from tests.analyses.scenarios.files import noise


def tslearn_dtw(series, window):
    from tslearn.metrics import dtw

    band = {} if window is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": window}
    return squareform(pdist(series, lambda x, y: dtw(x, y, **band)))


def walks(count, length):
    return noise(count, length).cumsum(axis=1)


def test_dtw_by_hand():
    series = [[0, 1, 2, 2], [0, 0, 1, 2], [0, 0, 0, 5]]
    assert climgui.pairwise_distances(series, "dtw", 1)[0].tolist() == [0, 0, pytest.approx(np.sqrt(14))]
    assert climgui.pairwise_distances(series, "dtw", 0)[0, 1] == pytest.approx(np.sqrt(2))


@pytest.mark.parametrize("length", [1, 2, 3, 5, 32, 33, 90, 131])
@pytest.mark.parametrize("window", [1, 2, 3, 7, 500, None])
def test_dtw_equals_tslearn(length, window):
    series = walks(7, length)
    np.testing.assert_allclose(climgui.pairwise_distances(series, "dtw", window), tslearn_dtw(series, window), 1e-5)


HARD = {
    "kelvin": lambda: 280 + 0.1 * walks(4, 2160),
    "pascal": lambda: 101325 + noise(4, 2160),
    "tiny": lambda: 1e-30 * walks(3, 2160),
    "huge": lambda: 1e30 * walks(3, 2160),
    "near twins": lambda: walks(1, 2160) + 1e-5 * noise(4, 2160),
    "two climates": lambda: 1e-2 * noise(4, 2160) + [[0], [0], [1e5], [1e5]],
    "constants": lambda: np.ones((4, 2160)) * [[0.1], [0.7], [0.7001], [280.3]],
    "one storm": lambda: 1e-4 * noise(4, 2160) + np.outer([0, 1, 0, 2], np.arange(2160) == 5),
    "steps": lambda: np.repeat(noise(4, 4), 540, axis=1),
    "tenths": lambda: np.round(0.05 * walks(4, 2160), 1),
}


@pytest.mark.parametrize("kind", HARD)
@pytest.mark.parametrize("window", [72, None])
def test_dtw_keeps_its_precision(kind, window):
    series = HARD[kind]()
    np.testing.assert_allclose(climgui.pairwise_distances(series, "dtw", window), tslearn_dtw(series, window), 1e-5)


def test_dtw_of_long_series_needs_linear_memory():
    series = 280 + walks(2, 20_000)
    climgui.pairwise_distances(series[:, :5000], "dtw", 1)
    tracemalloc.start()
    assert climgui.pairwise_distances(series, "dtw", None)[0, 1] > 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize("length", [4400, 7000])
def test_dtw_of_long_series_keeps_its_precision(length):
    series = 280 + walks(2, length)
    # The cost along a row is a running minimum, which numpy can follow in linear memory too.
    row = np.cumsum((series[0, 0] - series[1]) ** 2)
    for x in series[0, 1:]:
        costs = (x - series[1]) ** 2
        total, entry = np.cumsum(costs), np.minimum(row, np.r_[np.inf, row[:-1]])
        row = total + np.minimum.accumulate(entry + costs - total)
    assert climgui.pairwise_distances(series, "dtw", None)[0, 1] == pytest.approx(np.sqrt(row[-1]), rel=2e-6)


def test_dtw_does_not_depend_on_its_blocks(monkeypatch):
    series = walks(12, 300)
    whole = climgui.pairwise_distances(series, "dtw", 40)
    monkeypatch.setattr(dtw, "_BLOCK_CELLS", 5e4)
    np.testing.assert_array_equal(climgui.pairwise_distances(series, "dtw", 40), whole)


def test_one_long_pair_can_be_cancelled_part_way():
    class CancelledAtTheTenthCheck(Progress):
        checks = iter(range(1000))

        def check(self):
            if next(self.checks) == 10:
                raise Cancelled

    with pytest.raises(Cancelled):
        distances.pairwise_distances(walks(2, 60_000), "dtw", None, CancelledAtTheTenthCheck(workers=1))


@pytest.mark.parametrize("window", [0, 3, 40, None])
def test_mlcc_equals_its_definition(window):
    series = np.vstack([walks(6, 50), walks(1, 50) + 1e-3 * noise(1, 50, seed=1)])
    z = (series - series.mean(axis=1, keepdims=True)) / series.std(axis=1, keepdims=True)
    lags = slice(None) if window is None else slice(49 - window, 50 + window)
    expected = squareform(pdist(z, lambda x, y: np.sqrt(2 - 2 * np.correlate(x, y, "full")[lags].max() / 50)))
    np.testing.assert_allclose(climgui.pairwise_distances(series, "mlcc", window), expected, 1e-5)


def test_kshape_equals_tslearns_shape_based_distance():
    from tslearn.metrics import cdist_normalized_cc
    from tslearn.preprocessing import TimeSeriesScalerMeanVariance

    series = walks(8, 77)
    z = TimeSeriesScalerMeanVariance().fit_transform(series)
    norms = np.linalg.norm(z, axis=(1, 2))
    expected = squareform(squareform(1 - cdist_normalized_cc(z, z, norms, norms, False), checks=False))
    np.testing.assert_allclose(climgui.pairwise_distances(series, "kshape", 3), expected, 2e-5)


def test_flat_series_and_twins_under_correlation():
    shape = walks(1, 40)[0]
    found = climgui.pairwise_distances([np.full(40, 0.1), np.full(40, 280.3), shape, 3 * shape + 7], "mlcc", 2)
    assert (found[0, 1], found[2, 3], found[0, 2]) == (0, 0, pytest.approx(np.sqrt(2)))


@pytest.mark.parametrize("length", [1, 2, 7, 90, 135, 2160])
@pytest.mark.parametrize("metric", ["l2", "pca100", "fourier100", "haar100", "haar-level12"])
def test_with_everything_kept_a_reduction_is_l2(metric, length):
    series = 280 + walks(6, length)
    np.testing.assert_allclose(climgui.pairwise_distances(series, metric), squareform(pdist(series)), 1e-8)


@pytest.mark.parametrize("metric", ["fourier0.001", "haar0.001", "haar-level0"])
def test_with_one_coefficient_a_reduction_is_the_mean(metric):
    series = noise(6, 90)
    expected = np.sqrt(90) * squareform(pdist(series.mean(axis=1, keepdims=True)))
    np.testing.assert_allclose(climgui.pairwise_distances(series, metric), expected)


def test_reductions_keep_what_their_peers_keep():
    from sklearn.decomposition import PCA

    series = walks(40, 64)
    details = np.hstack(pywt.wavedec(series, "haar"))
    ranked = np.argsort(-details.var(axis=0))
    count = np.searchsorted(details.var(axis=0)[ranked].cumsum(), 0.95 * details.var(axis=0).sum()) + 1
    peers = {
        "pca90": PCA(0.9).fit_transform(series),
        "haar95": details[:, ranked[:count]],
        "haar-level4": pywt.wavedec(series, "haar", level=2)[0],
    }
    for name, points in peers.items():
        found = distances.measure(series[:, None], Pipeline.parse(name), None, Progress())
        assert found.coefficients == points.shape[1]
        np.testing.assert_allclose(found.matrix, squareform(pdist(points)), 1e-8)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((np.ones(5),), "shape"),
        (([[1, 2], [1]],), "must be an"),
        (([["a", "b"]],), "real numbers"),
        (([[1, 2], [1, np.nan]],), "row 1 at step 1"),
        ((np.ma.masked_equal([[1, -999], [1, 2]], -999),), "row 0 at step 1"),
        ((np.ones((2, 5)), "cosine"), "no pipeline 'cosine'"),
        ((np.ones((2, 5)), "dtw", -1), "window is -1"),
        ((np.ones((2, 5)), "dtw", 0.1), "whole number"),
        ((np.ones((1_000_000, 1)),), "1,000,000 series would need"),
    ],
)
def test_bad_input_is_named(arguments, words):
    with pytest.raises(ClimguiError, match=words):
        climgui.pairwise_distances(*arguments)


@pytest.mark.parametrize("metric", ["dtw", "mlcc", "l2", "pca95"])
def test_one_series_is_at_no_distance_and_the_input_is_untouched(metric):
    series = walks(1, 9)
    assert climgui.pairwise_distances(series, metric).tolist() == [[0]]
    np.testing.assert_array_equal(series, walks(1, 9))


@pytest.mark.parametrize(("length", "window"), [(301, 7), (200, 25), (90, 1)])
def test_a_few_lags_among_many_series_equal_the_plain_sums(length, window):
    series = np.random.default_rng(0).normal(size=(101, length)).cumsum(axis=1)
    series[70] = series[3] + 5
    z = (series - series.mean(axis=1, keepdims=True)) / series.std(axis=1, keepdims=True)
    by_lag = np.array([z[:, lag:] @ z[:, : length - lag].T / length for lag in range(window + 1)]).max(axis=0)
    expected = np.sqrt(2 * np.maximum(1 - np.maximum(by_lag, by_lag.T), 0))
    np.testing.assert_allclose(climgui.pairwise_distances(series, "mlcc", window), expected, 2e-5, 1e-7)
