"""Forecasts beside ridge plus LightGBM; the tree, the forest and the search of maps beside scikit-learn's."""

import tempfile
import time
from pathlib import Path

import holidays
import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

import climgui
from climgui.analyses.analogues.baseline import RidgeBaseline
from climgui.analyses.analogues.field_search import MapDistance, MapSearch
from climgui.analyses.analogues.forecasting import shuffled_windows
from climgui.analyses.analogues.record import WindowShape, windows_before
from climgui.analyses.analogues.scores import MEDIAN, crps, quantiles_of
from climgui.analyses.analogues.search import ForestSearch, distinct_episodes, grow_tree
from climgui.analyses.analogues.views import CursorForecast
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY
from climgui.core.progress import Progress
from climgui.data.field_matrix import FieldMatrix, relative_areas
from climgui.data.selection import Selection
from tests.benchmarks import boosting_peer
from tests.benchmarks.harness import Row, best_time, command_cost, real_data

COUNT = 100
# The method was fixed on these.
DEVELOPMENT = {
    "PJM East load, 2005-2010": ("series/PJME_hourly.csv", {"period": "2005/2010"}),
    "MERRA-2 temperature": ("series/merra2_NE_hourly_2000-2017.csv", {"var": "T2M_degC", "period": "2012/2016"}),
    "Resourcecode waves": ("metocean/resourcecode_hourly_1994-1999.csv", {"var": "hs"}),
}
# Nothing may be tuned on these.
HELD_OUT = {
    "PJM East load, 2012-2017": ("series/PJME_hourly.csv", {"period": "2012/2017"}),
    "Paris temperature": ("series/open-meteo_paris_hourly_2014-2023.csv", {"period": "2018/2023"}),
    "NORA10 waves, 3-hourly": ("metocean/nora10_3h_1958-1979.txt", {"var": "HS", "period": "1965/1979"}),
    "NORA3 waves, one year": ("metocean/nora3_wind_wave_hourly_2000.csv", {"var": "hs"}),
}


def rows():
    for name, (file, selection) in (DEVELOPMENT | HELD_OUT).items():
        yield from against_boosting(name, climgui.open(real_data() / file), selection)
    yield from day_ahead_load()
    yield from ten_minute_memory()
    yield from all_maps()
    yield from searches()


def as_series(source, **selection):
    data = source.read(Selection(**selection))
    series = pd.Series(data[next(iter(data))].to_numpy().astype(float), pd.to_datetime(data["time"].values, unit="s"))
    return series.asfreq(series.index.diff().median()), series.index[len(series) * 4 // 5]


def at_shared_issues(data, lead, peer):
    """Our quantiles, the peer's and the observations, for `crps`."""
    issues = pd.to_datetime(data["issue_time"].values, unit="s")
    shared = issues.isin(peer.index)
    ours, observed = (data[name].to_numpy()[shared, lead - 1 : lead] for name in ("quantile_forecast", "observed"))
    return ours, np.ascontiguousarray(peer.loc[issues[shared]].to_numpy()[:, None]), observed


def against_boosting(name, source, selection):
    """Both on one core. The peer is fitted for three leads, and the backtest has all up to 24 hours."""
    series, test_from = as_series(source, **selection)
    start = time.process_time()
    data = climgui.analogues(source, **selection, test_from=test_from, progress=Progress(workers=1)).data
    seconds, their_seconds, hours = time.process_time() - start, 0, float(data["lead_time"][0])
    for lead in (1, round(6 / hours), round(24 / hours)):
        peer, fitting = boosting_peer.forecasts(series, lead, test_from)
        ours, theirs, observed = at_shared_issues(data, lead, peer)
        label, their_seconds = f"{name}, {lead * hours:g} h", their_seconds + fitting
        yield Row(f"{label}: CRPS", crps(ours, observed).mean(), "LightGBM", crps(theirs, observed).mean(), "1x", "")
        yield Row(f"{label}: in the 90% interval", float(data["coverage"][-1, lead - 1]), target="87 to 93", unit="%")
    yield Row(f"{name}: the whole run", seconds, "fitting LightGBM", their_seconds, "2x")


def day_ahead_load():
    source = climgui.open(real_data() / "series/PJME_hourly.csv")
    weather = climgui.open(real_data() / "stations/boston_daily_1949-2010.csv")
    series, test_from = as_series(source, period="/2010")
    days, names = series.index.floor("D"), ("TMAX", "TMIN")
    known = {name: as_series(weather, var=name)[0].reindex(days).set_axis(series.index) for name in names}
    off = pd.DatetimeIndex(list(holidays.country_holidays("US", years=range(2001, 2012))))
    known["holiday"] = pd.Series(days.isin(off), series.index, float)
    options = {"with_": weather, "known": names, "holidays": "US", "at": "2010-12-30", "test_from": test_from}
    data = climgui.analogues(source, period="/2010", **options).data
    ours, theirs, observed = at_shared_issues(data, 24, boosting_peer.forecasts(series, 24, test_from, known, [0.5])[0])
    errors = [100 * np.abs(median / observed - 1).mean() for median in (ours[..., MEDIAN], theirs[..., 0])]
    yield Row("Day-ahead MAPE with holidays and Boston's temperature", errors[0], "LightGBM", errors[1], "1x", "%")
    yield Row("The same on holidays", float(data["mape"].sel(subset="holiday", lead=24)), unit="%")


def ten_minute_memory():
    times = pd.date_range("2001", "2013", freq="10min", name="time")
    speed = np.abs(8 + lfilter([0.4], [1, -0.99], np.random.default_rng(0).normal(size=len(times))))
    with tempfile.TemporaryDirectory() as folder:
        pd.Series(speed.round(2), times, name="wind_speed (m/s)").to_csv(Path(folder) / "mast.csv")
        _, peak = command_cost("analogues", Path(folder) / "mast.csv", "-o", Path(folder) / "result.nc")
    yield Row("Twelve years of 10-minute data", peak, target="under 1", unit="GB")


def all_maps():
    variable = climgui.open(real_data() / "fields/ncep_slp_natlantic_2001-2010.nc").read()["slp"]
    matrix = variable.to_numpy().reshape(variable.sizes["time"], -1).astype(np.float32)
    field = FieldMatrix.centred(matrix, relative_areas(variable, np.arange(matrix.shape[1])))
    days, progress = np.arange(field.days), Progress(workers=1)

    def cpu_time(work):
        spent = []
        for _ in range(4):
            start = time.process_time()
            work()
            spent.append(time.process_time() - start)
        return min(spent)

    theirs = cpu_time(lambda: NearestNeighbors(algorithm="brute").fit(field.z).kneighbors(field.z, 20))
    for name, window in (("all year", 183), ("within 30 days of the season", 30)):
        search = MapSearch(MapDistance("rmse", field.z), TimeAxis.of(variable), 1, window * DAY, 7 * DAY, 20)
        ours = cpu_time(lambda search=search: search.find(days, days, progress))
        yield Row(f"The 20 closest maps of each of {field.days:,} days, {name}", ours, "scikit-learn", theirs, "2x")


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


def searches():
    source = climgui.open(real_data() / "series/PJME_hourly.csv")
    result = climgui.analogues(source, baseline="ridge")
    yield Row("Whole backtest, 145,000 hours, every hour", best_time(lambda: climgui.analogues(source), 2))
    forecaster = CursorForecast(result).forecaster
    record, end, windows = forecaster.record, forecaster.training_end, forecaster.windows
    issues = windows_before(record, windows, len(record.times))
    issues = issues[issues >= end]

    published = WindowShape(10, 24, True)
    positions = shuffled_windows(record, published, end, 0)
    describe = RidgeBaseline(record, published, positions, "none").describe
    features, queries = describe(positions)[0], describe(issues)[0]
    ours = best_time(lambda: grow_tree(features, 7, 10, 0).paths(queries, 7))
    theirs = best_time(lambda: kmeans_tree(features, queries, 7))
    yield Row("Tree of depth 7, built and queried", ours, "scikit-learn KMeans", theirs, "5x")

    model = forecaster.model(end, Progress())
    library, (queries, baseline) = model.library, model.situations(issues)
    layout = (model.group_of_column, library.positions, windows.separation)
    ours = best_time(lambda: find(forest(model.features, *layout), queries))
    peers = {name: NearestNeighbors(algorithm=name, n_jobs=-1) for name in ("brute", "kd_tree")}
    times = {
        name: best_time(lambda search=search: search.fit(model.features).kneighbors(queries, COUNT), 1)
        for name, search in peers.items()
    }
    best = min(times, key=times.get)
    yield Row("Forest, built and searched 29,000 times", ours, f"scikit-learn {best}", times[best], "5x")

    def score(found):
        residuals = np.where(found[..., None] < 0, np.nan, library.residuals[found]).transpose(0, 2, 1)
        quantiles = library.restore(quantiles_of(np.ascontiguousarray(residuals)) + baseline.centre[::5, :, None])
        return crps(quantiles, record.ahead(issues[::5], 24)).mean()

    ranked = peers["brute"].kneighbors(queries[::5], 10 * COUNT, return_distance=False)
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
