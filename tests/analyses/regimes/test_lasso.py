import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso

import climgui
from climgui.analyses.regimes.lasso import Batch, fit_chunks, fit_covariance
from climgui.core.progress import Progress
from tests.analyses.regimes.seas import planted_sea, red_noise, write_sea


def correlated(predictors, rows, seed=0):
    random = np.random.default_rng(seed)
    values = np.array([red_noise(random, rows, 0.9) for _ in range(predictors + 1)])
    values[1:-1] += values[0]
    values[-1] += values[0] - 0.5 * values[1]
    return values


def fit(values, length, alphas, **options):
    first = np.arange(0, values.shape[1], length)
    return fit_chunks([Batch(values, first, first + length)], np.ones(len(values)), alphas, Progress(), **options)


def oracle(values, alpha):
    return Lasso(alpha=alpha, tol=1e-13, max_iter=10**6).fit(values[:-1].T, values[-1])


@pytest.mark.parametrize(("predictors", "length"), [(4, 72), (37, 72), (37, 24)])
def test_coefficients_equal_scikit_learns(predictors, length):
    values, alphas = correlated(predictors, 12 * length), [0.5, 0.1, 0.01]
    fits = fit(values, length, alphas)
    for chunk, rows in enumerate(np.split(values, 12, axis=1)):
        for at, alpha in enumerate(alphas):
            peer = oracle(rows, alpha)
            np.testing.assert_allclose(fits.coefficient[chunk, at], peer.coef_, atol=1e-6)
            assert fits.error[chunk, at] == pytest.approx(np.mean((peer.predict(rows[:-1].T) - rows[-1]) ** 2))


@pytest.mark.parametrize("fold", range(4))
def test_a_fold_is_held_out_and_scored(fold):
    values = correlated(5, 72)
    held = np.arange(72) // 18 == fold
    peer, fits = oracle(values[:, ~held], 0.05), fit(values, 72, [0.05], fold=fold)
    np.testing.assert_allclose(fits.coefficient[0, 0], peer.coef_, atol=1e-6)
    assert fits.error[0, 0] == pytest.approx(np.mean((peer.predict(values[:-1, held].T) - values[-1, held]) ** 2))


@pytest.mark.parametrize("length", [4, 8, 30])
def test_ties_copies_and_constants_still_reach_the_optimum(length):
    random = np.random.default_rng(0)
    values = random.integers(-1, 2, (12, 2000 * length)).astype(float)
    values[3], values[4], values[5], values[6] = values[0], -values[1], values[0] + values[1], 0.1
    beta = fit(values, length, [0.02]).coefficient[:, 0]
    centred = values.reshape(12, -1, length) - values.reshape(12, -1, length).mean(axis=2, keepdims=True)
    residual = centred[-1] - np.einsum("cp,pcr->cr", beta, centred[:-1])
    pull = np.einsum("pcr,cr->cp", centred[:-1], residual) / length
    assert np.abs(pull).max() <= 0.02 + 1e-7
    used = np.abs(beta) > 1e-9
    np.testing.assert_allclose(pull[used], 0.02 * np.sign(beta[used]), atol=1e-7)


def test_a_covariance_matrix_gives_the_same_fit_as_its_rows():
    values = correlated(6, 500)
    np.testing.assert_allclose(fit_covariance(np.cov(values, ddof=0), 0.1), oracle(values, 0.1).coef_, atol=1e-6)


def test_a_result_holds_scikit_learns_coefficients_in_both_forms(tmp_path):
    columns, _ = planted_sea(years=1)
    data = climgui.regimes(write_sea(tmp_path / "sea.nc", columns), clusters=3, runs=2).data
    raw = np.array([columns[name] for name in ("wind", "period", "ice", "hs")])
    standard = (raw - raw.mean(axis=1, keepdims=True)) / raw.std(axis=1, keepdims=True)
    rows = slice(70 * 72, 71 * 72)
    peer = oracle(standard[:, rows], 0.1)
    assert peer.coef_[0] > 0.1
    assert (data.coefficient.dims, data.label.dims, data.chunk_start.dims) == (
        ("chunk", "predictor"),
        ("chunk",),
        ("chunk",),
    )
    np.testing.assert_allclose(data.coefficient[70], peer.coef_, atol=1e-6)
    assert float(data.r2[70]) == pytest.approx(peer.score(standard[:-1, rows].T, standard[-1, rows]))
    in_metres = peer.predict(standard[:-1, rows].T) * raw[-1].std() + raw[-1].mean()
    np.testing.assert_allclose(
        data.intercept.values[70] + data.physical_coefficient.values[70] @ raw[:-1, rows], in_metres
    )


def test_the_authors_kara_sea_coefficients_are_reproduced(real_data, tmp_path):
    table = pd.read_csv(real_data / "metocean/kara_point1_icefree.csv", index_col=0)
    published = pd.read_csv(real_data / "metocean/kara_point1_coefficients.csv", index_col=0).to_numpy()[:, :4]
    values = np.ascontiguousarray(table[[*table.columns[1:], "hs"]].to_numpy(float).T)
    borders = np.cumsum([0, *map(len, np.array_split(values[0], 1061))])
    fits = fit_chunks([Batch(values, borders[:-1], borders[1:])], values.std(axis=1), [0.1], Progress())
    np.testing.assert_allclose(fits.coefficient[:, 0], published, atol=0.02)
    # The authors' chunks ignore gaps, and so do ours once the rows are given unbroken times.
    unbroken = write_sea(tmp_path / "kara.nc", {name: table[name] for name in table})
    np.testing.assert_allclose(
        climgui.regimes(unbroken, target="hs").data.coefficient[:1002], published[:1002], atol=0.02
    )
