"""Small planted seas, made otherwise than the polar sea example."""

import numpy as np
import xarray as xr
from scipy.signal import lfilter
from scipy.special import log_ndtr, ndtr

from climgui.data.episodes import Episodes
from climgui.io.netcdf_writer import write_netcdf
from climgui.stats.clustering import adjusted_rand
from tests.records import time_axis

UNITS = {"hs": "m", "wind": "m/s", "period": "s", "ice": "1", "direction": "degree"}


def red_noise(random, steps, memory=0.95):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=steps))


def planted_sea(seed=0, years=4, memory=0.95, ice_noise=0.0, damping=0.3, noise=0.08, ramp=False):
    """Hourly columns, and `truth`: 0 ice, 1 freeze-melt, 2 open water. The regimes change on no chunk's border."""
    random, steps = np.random.default_rng(seed), years * 8760
    day = np.arange(steps) / 24 % 365
    truth = np.array([0, 1, 2, 1, 0])[np.searchsorted([121.4, 160.2, 290.6, 331.3], day)]
    wind = np.abs(8 + 3 * red_noise(random, steps, memory))
    ice = np.interp(day, [121.4, 160.2, 290.6, 331.3], [1, 0, 0, 1]) if ramp else np.choose(truth, [1, 0.5, 0])
    ice = np.where(ramp & (truth == 1), 0.2 + 0.6 * ice, ice)
    hs = np.choose(truth, [0, 2 * damping * (1 - ice), 1]) * 0.22 * wind
    hs = np.abs(hs + np.where(truth, noise, ice_noise) * random.normal(size=steps))
    period = np.where(truth, 6 + red_noise(random, steps, memory), 0)
    return {"hs": hs, "wind": wind, "period": period, "ice": ice}, truth


def write_sea(path, columns, step="1h", units=UNITS, keep=slice(None)):
    def attrs(name):
        return {"units": units.get(name, "")} | ({"quantity": "direction"} if name == "direction" else {})

    series = {name: ("time", np.asarray(values, float), attrs(name)) for name, values in columns.items()}
    write_netcdf(xr.Dataset(series, {"time": time_axis(len(next(iter(columns.values()))), step)}).isel(time=keep), path)
    return path


def middle_hours(result):
    """The position of each chunk's middle in a record from `write_sea`."""
    return ((result.data.chunk_start + result.data.chunk_end).values // 2 - int(time_axis(1)[0])) // 3600


def step_labels(result):
    return Episodes.of(result.data).label_at(result.data.time.values)


def planted_spells(kind, seed, count=3, memory=0.9, steps=2 * 8760):
    """Hourly columns and `truth`, in spells of five days on average that differ in "level" only or "slope" only."""
    random = np.random.default_rng(seed)
    spells = steps // 60
    truth = np.repeat(random.integers(1, count, spells).cumsum() % count, random.geometric(1 / 120, spells))[:steps]
    wind, period, noise = (red_noise(random, steps, memory) for _ in range(3))
    follows = 0.8 * wind + 2 * truth if kind == "level" else (truth - 1) * wind
    return {"hs": 2 + 0.3 * (follows + 0.3 * period + 0.5 * noise), "wind": 8 + 1.5 * wind, "period": 7 + period}, truth


def noise_sea(seed, memory=0.0, cycles=False, steps=2 * 8760):
    """Three independent hourly noises, with or without a seasonal and a daily cycle."""
    random, turns = np.random.default_rng(seed), 2 * np.pi * np.arange(steps)
    cycle = 1.5 * np.sin(turns / 8766) + 0.7 * np.sin(turns / 24) if cycles else 0
    hs, wind, period = (red_noise(random, steps, memory) + cycle for _ in range(3))
    return {"hs": 2 + 0.3 * hs, "wind": 8 + wind, "period": 7 + period}


def match(result, truth):
    return adjusted_rand(result.data.label.values, truth[middle_hours(result)])


SKEWS = {
    "lognormal": lambda z: np.exp(z),
    "lognormal anomaly": lambda z: np.exp(0.7 * z) - 1.3,
    "Weibull": lambda z: (-log_ndtr(-z)) ** (1 / 1.5),
    "rain": lambda z: np.maximum(z - 0.5, 0) ** 1.5,
    "humidity": lambda z: 100 * ndtr(z + 1),
}


def skewed_noise(skew, seed, memory=0.95, seasons="", steps=2 * 8760, year=8766):
    """One regime: three correlated red noises, of which the target `y` and the predictor `a` are bent by `skew`.

    The seasons are "inside" the bend, or multiply the outcome ("scale").
    """
    random, cycle = np.random.default_rng(seed), np.cos(2 * np.pi * np.arange(steps) / year)
    a, b, own = (red_noise(random, steps, memory) for _ in range(3))
    shift, scale = 0.7 * cycle * (seasons == "inside"), 1 + 0.4 * cycle * (seasons == "scale")
    y = 0.6 * a + 0.3 * b + 0.74 * own
    return {"y": scale * SKEWS[skew](y + shift), "a": scale * SKEWS["Weibull"](a + shift), "b": b + shift}
