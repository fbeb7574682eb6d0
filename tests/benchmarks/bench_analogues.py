"""The tree beside scikit-learn's KMeans, and the forest beside its exact searches, on hourly load."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

import climgui
from climgui.analyses.analogues.forecasting import ForestSettings, build_library
from climgui.analyses.analogues.library import WindowShape, windows_before
from climgui.analyses.analogues.scores import crps, quantiles_of
from climgui.analyses.analogues.search import ForestSearch, distinct_episodes, grow_tree
from climgui.analyses.analogues.views import CursorForecast
from climgui.core.progress import Progress
from tests.benchmarks.harness import Row, best_time, real_data

COUNT = 100


def kmeans_tree(features, queries, depth):
    if depth and len(features) >= 10:
        split = KMeans(2, n_init=1, random_state=0).fit(features)
        sides = split.predict(queries) if len(queries) else np.zeros(0)
        for side in (0, 1):
            kmeans_tree(features[split.labels_ == side], queries[sides == side], depth - 1)


def forest(features, groups, positions, separation):
    return ForestSearch(features, groups, positions, separation, COUNT, range(8), Progress())


def find(search, queries):
    return np.vstack(Progress().map(search.find, np.array_split(queries, 8)))


def rows():
    source = climgui.open(real_data() / "series/PJME_hourly.csv")
    result = climgui.analogues(source)
    yield Row("Whole backtest, 145,000 hours, every hour", best_time(lambda: climgui.analogues(source), 2))
    forecaster = CursorForecast(result).forecaster
    record, end, windows = forecaster.record, forecaster.training_end, forecaster.windows
    issues = windows_before(record, windows, len(record.times))
    issues = issues[issues >= end]

    library = build_library(record, WindowShape(10, 24, True), end, ForestSettings(), 0, Progress())
    queries = library.describe(issues)[0]
    ours = best_time(lambda: grow_tree(library.features, 7, 10, 0).paths(queries, 7))
    theirs = best_time(lambda: kmeans_tree(library.features, queries, 7))
    yield Row("Tree of depth 7, built and queried", ours, "scikit-learn KMeans", theirs, "5x")

    model = forecaster.model(end, forecaster.settings, Progress())
    library, (queries, baseline) = model.library, model.situations(issues)
    layout = (model.group_of_column, library.positions, windows.separation)
    ours = best_time(lambda: find(forest(model.features, *layout), queries))
    searches = {name: NearestNeighbors(algorithm=name, n_jobs=-1) for name in ("brute", "kd_tree")}
    times = {
        name: best_time(lambda search=search: search.fit(model.features).kneighbors(queries, COUNT), 1)
        for name, search in searches.items()
    }
    best = min(times, key=times.get)
    yield Row("Forest, built and searched 29,000 times", ours, f"scikit-learn {best}", times[best], "5x")

    def score(found):
        residuals = np.where(found[..., None] < 0, np.nan, library.residuals[found]).transpose(0, 2, 1)
        quantiles = library.restore(quantiles_of(np.ascontiguousarray(residuals)) + baseline[::5, :, None])
        return crps(quantiles, record.ahead(issues[::5], 24)).mean()

    ranked = searches["brute"].kneighbors(queries[::5], 10 * COUNT, return_distance=False)
    exact = distinct_episodes(ranked, library.positions.astype(np.int32), windows.separation, COUNT)
    search = forest(model.features, *layout)
    yield Row("Forest's CRPS", score(search.find(queries[::5])), "exact", score(exact), "0.98x", "MW")

    noise = np.random.default_rng(0).normal(0, 0.03, (10 * len(model.features), model.features.shape[1]))
    longer = np.tile(model.features, (10, 1)) + noise.astype(np.float32)
    positions = (library.positions + len(record.times) * np.arange(10)[:, None]).ravel()
    large = forest(longer, model.group_of_column, positions, windows.separation)
    usual = best_time(lambda: find(search, queries))
    yield Row(
        "Queries on ten times the record", best_time(lambda: find(large, queries)), "usual record", usual, "0.83x"
    )
