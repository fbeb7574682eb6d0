"""LASSO on the paper's size (18 points x 236,664 hours) and k-means beside scikit-learn, and a run beside hmmlearn."""

import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.signal import lfilter

import climgui
from climgui.analyses.regimes.lasso import Batch, fit_chunks
from climgui.core.progress import Progress, usable_cores
from climgui.stats.clustering import kmeans
from tests.benchmarks.harness import Row, best_time, real_data

POINTS, HOURS, CHUNK, ALPHA = 18, 236_664, 72, 0.1


def one_point(predictors, seed):
    """Standardised, persistent and correlated predictors, and a target that follows a few of them."""
    random = np.random.default_rng(seed)
    values = lfilter([1], [1, -0.97], random.standard_normal((predictors + 1, HOURS)))
    values[1:-1] += 0.7 * values[0]
    values[-1] = 0.4 * values[-1] + values[0] + 0.5 * values[1] - 0.3 * values[3]
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


def peer_seconds(predictors, seed):
    """One point's chunks in a plain loop, at scikit-learn's default tolerance."""
    from sklearn.linear_model import Lasso

    chunks = one_point(predictors, seed).T.reshape(-1, CHUNK, predictors + 1).copy()
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        for chunk in chunks:
            Lasso(alpha=ALPHA).fit(chunk[:, :-1], chunk[:, -1])
    return time.perf_counter() - start


def lasso_row(predictors, target):
    first, cores = np.arange(0, HOURS, CHUNK), usable_cores()
    batches = [Batch(one_point(predictors, seed), first, first + CHUNK) for seed in range(POINTS)]
    ours = best_time(lambda: fit_chunks(batches, np.ones(predictors + 1), [ALPHA], Progress()))
    # The peer gets a process on every core, so that the GIL does not hold it back.
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
        theirs = np.mean(list(pool.map(peer_seconds, [predictors] * cores, range(cores)))) * POINTS / cores
    name = f"LASSO, {POINTS} points x {HOURS:,} hours, {predictors} predictors"
    return Row(name, ours, "scikit-learn loop (scaled from one point a core)", theirs, target)


def kmeans_row(rows, columns, clusters):
    from sklearn.cluster import KMeans

    random = np.random.default_rng(0)
    points = (random.normal(size=(rows, 8)) @ random.normal(size=(8, columns))).astype(np.float32)
    ours = best_time(lambda: kmeans(points, clusters, 0, progress=Progress()), 2)
    theirs = best_time(lambda: KMeans(clusters, n_init=10, random_state=0).fit(points), 2)
    return Row(f"k-means, {rows:,} x {columns:,}, {clusters} clusters, 10 starts", ours, "scikit-learn", theirs, "2x")


def default_run_rows(file):
    """A whole default run on an open file, beside hmmlearn on the same variables, already in memory."""
    from hmmlearn.hmm import GaussianHMM

    source = climgui.open(real_data() / "metocean" / file)
    result, ours = climgui.regimes(source), best_time(lambda: climgui.regimes(source))
    values = result["series"].to_numpy()[:, 0].T.astype(float)
    values = (values - values.mean(axis=0)) / values.std(axis=0)

    def fitted(count, rows=values, **options):
        return GaussianHMM(count, random_state=0, **options).fit(rows)

    def choosing():
        first, second = np.array_split(values, 2)
        counts = range(1, int(result["tried_regimes"].max()) + 1)
        best = max(counts, key=lambda k: fitted(k, first).score(second) + fitted(k, second).score(first))
        fitted(best).predict(values)

    count = len(result.names)
    peers = {
        "hmmlearn's defaults, choosing the number on halves": choosing,
        "hmmlearn's defaults, told the number": lambda: fitted(count).predict(values),
        "hmmlearn to convergence, full covariances, told the number": lambda: fitted(
            count, covariance_type="full", n_iter=200
        ).predict(values),
    }
    for peer, work in peers.items():
        yield Row(f"Regimes of {file}", ours, peer, best_time(work, 1), "2x")


def rows():
    yield from default_run_rows("nora10_3h_1958-1979.txt")
    yield from default_run_rows("resourcecode_hourly_1994-1999.csv")
    yield lasso_row(4, "50x")
    yield lasso_row(37, "10x")
    yield kmeans_row(3652, 2000, 12)
    yield kmeans_row(10_000, 16, 5)
