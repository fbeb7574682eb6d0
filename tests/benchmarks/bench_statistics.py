"""Site statistics: a fit with its bootstrap beside pyextremes, the interval's coverage, and 1,000 hourly years."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

import climgui
from climgui.core.durations import DAY
from climgui.stats import extremes
from tests.benchmarks.harness import Row, best_time, command_cost, real_data

HINDCAST = "metocean/nora10_3h_1958-1979.txt"
WAVES = "metocean/resourcecode_hourly_1994-1999.csv"
PERIODS = np.array([2.0, 5, 10, 25, 50, 100])


def rows():
    yield fit_row()
    yield from coverage_rows()
    yield from long_series_rows()


def fit_row(threshold=7.65):
    from pyextremes import EVA

    record = climgui.extract(real_data() / HINDCAST, var="HS")
    values, times = record.data["HS"].to_numpy(), record.data["time"].to_numpy()

    def ours():
        peaks = values[extremes.cluster_peaks(values, times, threshold, 2 * DAY)]
        law = extremes.fit_peaks(peaks, threshold, len(peaks) / 22)
        return extremes.level_interval(extremes.bootstrap_laws(law, len(peaks), np.random.default_rng(0)), PERIODS)

    series, start = record["HS"].to_series(), time.perf_counter()
    model = EVA(series)
    model.get_extremes("POT", threshold=threshold, r="48h")
    model.fit_model("MLE", "genpareto")
    model.get_return_value(PERIODS, alpha=0.9, n_samples=1000)
    theirs = time.perf_counter() - start
    return Row("Peaks of 22 years, a fit and 1,000 bootstrap samples", best_time(ours), "pyextremes", theirs, "50x")


def coverage_rows(records=500, years=30):
    """Through the whole analysis, with its automatic threshold, on daily values whose law is known."""
    days, random = pd.date_range("1971", periods=round(years * 365.25)), np.random.default_rng(0)
    for name, law in (("Weibull", stats.weibull_min(1.5, scale=2)), ("heavy-tailed", stats.genpareto(0.1))):
        truth, held = law.isf(1 / 36525), 0
        for _ in range(records // 50):
            values = law.rvs((len(days), 50), random_state=random)
            sites = {
                "time": days,
                "site": np.arange(50),
                "lat": ("site", np.arange(50.0)),
                "lon": ("site", np.zeros(50)),
            }
            data = xr.Dataset({"wind": (("time", "site"), values, {"units": "m/s"})}, sites)
            found = climgui.statistics(data, seed=random.integers(10**6)).data.sel(tail="high", return_period=100)
            held += int(((found["return_level_lower"] <= truth) & (truth <= found["return_level_upper"])).sum())
        title = f"90% intervals that hold the true 100-year level, {records} {name} records of {years} years"
        yield Row(title, 100 * held / records, target="85 to 95%", unit="%")


def long_series_rows():
    with tempfile.TemporaryDirectory() as folder:
        series, out = Path(folder, "series.nc"), Path(folder, "statistics.nc")
        command_cost("statistics", real_data() / WAVES, "-o", out)  # so that nothing is left to compile
        command_cost("generate", real_data() / WAVES, "--years", 2, "-o", series)
        generating, _ = command_cost("generate", real_data() / WAVES, "--years", 1000, "-o", series)
        seconds, peak = command_cost("statistics", series, "-o", out)
    name = "Default statistics of 1,000 hourly years of 6 variables, by the command line"
    yield Row(name, seconds, "generating them", generating, "at most five times as long")
    yield Row(f"{name}: peak memory", peak, target="under 1 GB", unit="GB")
