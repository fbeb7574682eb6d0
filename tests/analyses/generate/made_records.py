"""Records with known properties, and statistics computed without the package's own validation."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

from climgui.core.provenance import InputRecord, Provenance
from climgui.core.result import Result
from climgui.core.timestamps import GREGORIAN
from climgui.data.episodes import Episodes
from climgui.io.netcdf_writer import write_netcdf
from tests.records import time_axis


def red_noise(random, steps, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=steps))


def station(years=40):
    """Daily rain and temperatures, whose years differ more than their weather explains."""
    random, days = np.random.default_rng(1), int(years * 365.25)
    slow = red_noise(random, days, 0.997)
    wetness = red_noise(random, days, 0.4) + 0.15 * slow
    mean = 10 - 10 * np.cos(2 * np.pi * np.arange(days) / 365.25) + 3 * red_noise(random, days, 0.7) + 0.7 * slow
    half_range = random.gamma(2, 1.5, days)
    variables = {
        "precip": ("time", (6 * np.maximum(wetness - 0.2, 0) ** 1.7).round(1), {"units": "mm"}),
        "tmax": ("time", (mean + half_range).round(1), {"units": "degC"}),
        "tmin": ("time", (mean - half_range).round(1), {"units": "degC"}),
    }
    return xr.Dataset(variables, {"time": time_axis(days, start="1971-01-01")})


def sea(years=6):
    """Three-hourly waves from the north, stilled by ice in late winter, and a wind with a daily cycle."""
    random, steps = np.random.default_rng(2), 8 * int(years * 365.25)
    storms = red_noise(random, steps, 0.95)
    ice = np.clip(
        3 * np.cos(2 * np.pi * (np.arange(steps) / 8 - 60) / 365.25) - 1 + red_noise(random, steps, 0.999) / 3, 0, 1
    )
    hs = (np.exp(0.4 + 0.5 * storms) * (1 - ice)).round(2)
    variables = {
        "hs": ("time", hs, {"units": "m"}),
        "tp": ("time", (1 + 4 * np.sqrt(hs) * np.exp(0.1 * red_noise(random, steps, 0.9))).round(2), {"units": "s"}),
        "wind": ("time", np.abs(8 + 2 * storms + 2 * np.sin(np.arange(steps) * np.pi / 4)), {"units": "m/s"}),
        "direction": ("time", 25 * red_noise(random, steps, 0.9) % 360, {"units": "degree"}),
        "ice": ("time", ice, {"units": "1"}),
    }
    return xr.Dataset(variables, {"time": time_axis(steps, "3h")})


def saved(data, folder, name="record.nc"):
    write_netcdf(data, folder / name)
    return folder / name


def clusters(start, length, label, track=None):
    """A result that holds only episodes."""
    names = tuple(f"{k} made" for k in range(max(label) + 1))
    episodes = Episodes(np.asarray(start), np.asarray(start) + length, np.asarray(label), names, GREGORIAN, track)
    return Result(
        xr.Dataset(episodes.to_variables()),
        Provenance("regimes", (InputRecord("data", "made", ""),), {}, "0", "2000-01-01"),
    )


def table(data):
    """The first realisation, or a record, indexed by date."""
    data = data.isel(realisation=0, missing_dims="ignore")
    columns = {name: data[name].to_numpy() for name in data if data[name].dims == ("time",)}
    return pd.DataFrame(columns, pd.DatetimeIndex(data["time"].to_numpy().astype("datetime64[s]")))


def anomalies(series):
    return series - series.groupby(100 * series.index.month + series.index.day).transform("mean")


def mean_run(condition):
    condition = np.asarray(condition)
    return condition.sum() / (condition[0] + (condition[1:] & ~condition[:-1]).sum())


def annual_deviation(series, first_month=1):
    years = series.groupby(series.index.year - (series.index.month < first_month))
    return years.mean()[years.size() >= 0.97 * years.size().max()].std()


def seasonal_spread(series):
    seasons = series.groupby(4 * series.index.year + series.index.month // 3)
    means = seasons.mean()[seasons.size() > 85]
    return means.groupby(means.index % 4).std().to_numpy()


def copied_days(made):
    step = (made.index[1] - made.index[0]).total_seconds()
    return len(made) * step / 86400 / (1 + (np.diff(made["source_time"]) != step).sum())


def window_shares(workable, steps):
    """Per cent, by month."""
    opens = workable.astype(float).rolling(steps).min().shift(1 - steps)
    return 100 * opens.groupby(opens.index.month).mean().to_numpy()
