"""A made input for each analysis, at its usual size times `scale`. Each gives its size in words, a file and options."""

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from climgui.io.netcdf_writer import write_netcdf
from tests.records import time_axis, write_series


def weather(*shape, memory=0.97, seed=0):
    noise = np.random.default_rng(seed).normal(size=shape)
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=0)


def sea(folder, hours):
    wind, swell, period, air = weather(hours, 4).T
    wind = np.abs(8 + 4 * wind + 2 * np.cos(np.arange(hours) * 2 * np.pi / 8766))
    series = {"hs": 0.015 * wind**2 + np.exp(0.4 * swell), "wind": wind, "tp": 9 + period + swell, "air": 9 + 4 * air}
    return write_series(folder / f"sea-{hours}.nc", "1h", "1700-01-01", **series)


def scenarios(folder, scale):
    count, path = 200 * scale, folder / f"winters-{scale}.nc"
    values = (("time", "member"), 5 + 4 * weather(2160, count).astype("float32"), {"units": "degC"})
    axes = {"time": time_axis(2160, "1h", "2000-12-01"), "member": np.arange(count)}
    write_netcdf(xr.Dataset({"tas": values}, axes), path)
    return f"{count:,} x 2,160 hours", path, {"scenarios_from": "members"}


def regimes(folder, scale):
    return f"{236_664 * scale:,} hours", sea(folder, 236_664 * scale), {"target": "hs"}


def generate(folder, scale):
    return f"{100 * scale:,} hourly years", sea(folder, 20 * 8766), {"years": 100 * scale}


def circulation(folder, scale):
    days, path = 3652 * scale, folder / f"pressure-{scale}.nc"
    lat, lon = np.linspace(30, 70, 17), np.linspace(-60, 20, 33)
    waves = [
        np.outer(np.cos(lat * m / 14 + n), np.cos(lon * n / 25 + m)) / (m + n) for m, n in np.ndindex(5, 5) if m + n
    ]
    field = 1013 + 10 * np.tensordot(weather(days, len(waves), memory=0.7), waves, 1).astype("float32")
    axes = {"time": time_axis(days, start="1900-01-01"), "lat": lat, "lon": lon}
    write_netcdf(xr.Dataset({"slp": (tuple(axes), field, {"units": "hPa"})}, axes), path)
    return f"{days:,} days x 561 cells", path, {}


def analogues(folder, scale):
    return f"{145_000 * scale:,} hours", sea(folder, 145_000 * scale), {"target": "hs"}


WORKLOADS = {each.__name__: each for each in (scenarios, regimes, generate, circulation, analogues)}
