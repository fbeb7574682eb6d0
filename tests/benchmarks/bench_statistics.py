"""Site statistics: a bootstrapped fit beside pyextremes, the intervals' coverage, gaps, and 1,000 hourly years."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy import optimize, signal, stats

import climgui
from climgui.core.durations import DAY
from climgui.stats import extremes
from climgui.stats.sampling import quantile_interval, share_interval
from climgui.stats.windows import waiting_steps, window_starts
from tests.benchmarks.harness import Row, best_time, command_cost, real_data

HINDCAST = "metocean/nora10_3h_1958-1979.txt"
WAVES = "metocean/resourcecode_hourly_1994-1999.csv"
PERIODS = np.array([2.0, 5, 10, 25, 50, 100])


def rows():
    yield fit_row()
    yield from coverage_rows()
    yield season_row()
    yield from short_record_rows()
    yield from gap_rows()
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


def season_row(records=200):
    days, random = pd.date_range("1971", "2000-12-31"), np.random.default_rng(0)
    scale, season = 2 + np.cos(2 * np.pi * (days.day_of_year.to_numpy() - 15) / 365.25) / 2, days.month % 12 // 3

    def surplus(level, own):
        return stats.weibull_min.sf(level, 1.5, scale=own).sum() / 30 - 0.01

    truth, held = (
        xr.DataArray([optimize.brentq(surplus, 1, 99, scale[season == n]) for n in range(4)], dims="season"),
        [],
    )
    for _ in range(records // 10):
        values = random.weibull(1.5, (len(days), 10)) * scale[:, None]
        data = xr.Dataset({"wind": (("time", "site"), values, {"units": "m/s"})}, {"time": days, "site": np.arange(10)})
        found = climgui.statistics(data, seed=random.integers(10**6)).data.sel(tail="high", return_period=100)
        held.append((found["season_level_lower"] <= truth) & (truth <= found["season_level_upper"]))
    title = f"90% intervals that hold a season's true 100-year level, {records} records of 30 years"
    return Row(title, 100 * np.mean(held), target="85 to 95%", unit="%")


def short_record_rows(years=6000, steps=1440):
    """Six-hourly waves with spells, seasons and years that differ, cut into records of ten years."""
    random = np.random.default_rng(0)
    weather = signal.lfilter([0.37], [1, -0.92], random.normal(size=years * steps))
    weather += np.repeat(random.normal(0, 0.3, 4 * years), steps // 4)
    hs = np.exp(0.5 + 0.45 * weather + 0.3 * np.cos(2 * np.pi * np.arange(len(weather)) / steps))
    known, follows = np.ones(len(hs), bool), np.arange(len(hs)) > 0
    waits = waiting_steps(window_starts(hs < 1.8, known, follows, 4)[0], known, follows)
    months = waits.reshape(-1, 10, 12, steps // 12).transpose(0, 2, 1, 3).reshape(years // 10, 12, -1)
    block, p90 = np.repeat(np.arange(10), steps // 12), np.array([0.9])
    found = np.array([[quantile_interval(month, block, p90)[:, 0] for month in record] for record in months])
    hits = (hs > 6).reshape(-1, 10, 12, steps // 12).sum(axis=3)
    shares = np.array([share_interval(record, np.full((10, 1), steps // 12), np.ones(10)).T for record in hits])
    for name, ends, truth in (
        ("P90 wait", found, np.quantile(months, 0.9, axis=(0, 2), method="inverted_cdf")),
        ("share of rare storms", shares, hits.mean(axis=(0, 1)) / (steps // 12)),
    ):
        held = np.mean((ends[..., 1] <= truth) & (truth <= ends[..., 2]))
        title = f"90% intervals that hold a month's true {name}, {years // 10} records of 10 years"
        yield Row(title, 100 * held, target="85 to 95%", unit="%")


def gap_rows(trials=12):
    record = climgui.extract(real_data() / HINDCAST, var="HS")["HS"].to_series().to_frame()
    random = np.random.default_rng(0)

    def p90(frame):
        result = climgui.statistics(frame, window_limit="HS<2.5", window_length="24h")
        return result["censored_waiting_time"].sel(quantile=0.9).to_numpy()

    kept = (np.repeat(random.random(len(record) // 8 + 1) > 0.1, 8)[: len(record)] for _ in range(trials))
    ratios = np.array([p90(record[each]) for each in kept]) / p90(record)
    name = "Monthly P90 waits of a hindcast that loses one day in ten"
    yield Row(f"{name}: median, of the whole record's", 100 * np.nanmedian(ratios), target="95 to 105%", unit="%")
    yield Row(f"{name}: months with a number", 100 * np.isfinite(ratios).mean(), unit="%")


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
