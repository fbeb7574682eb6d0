"""Made inputs of any size, and a default run of each analysis on one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from climgui.io.netcdf_writer import write_netcdf
from tests.records import time_axis

DIMENSIONS = ("length", "sites", "variables", "members")


@dataclass(frozen=True)
class Size:
    length: int
    sites: int = 1  # or cells
    variables: int = 1
    members: int = 1

    def tenfold(self, dimension):
        return replace(self, **{dimension: 10 * getattr(self, dimension)})

    def __str__(self):
        return " × ".join(f"{getattr(self, dimension):,}" for dimension in DIMENSIONS)


def weather(*shape, memory=0.97, seed=0):
    """Red noise of variance 1 along the first axis."""
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    return lfilter(np.float32([np.sqrt(1 - memory**2)]), np.float32([1, -memory]), noise, axis=0)


def write_sites(path, variables, step, start="1700-01-01"):
    """`variables` gives each name its units and values of (time, member, site). A single member or site is dropped."""
    length, members, sites = next(iter(variables.values()))[1].shape
    coords = {"time": time_axis(length, step, start), "member": np.arange(members)}
    coords |= {"site": [f"s{k}" for k in range(sites)]}
    coords |= {"lat": ("site", np.linspace(50, 60, sites)), "lon": ("site", np.linspace(0, 5, sites))}
    series = {
        name: (("time", "member", "site"), values.astype("float32"), {"units": units})
        for name, (units, values) in variables.items()
    }
    write_netcdf(xr.Dataset(series, coords).transpose("member", ...).squeeze(drop=True), path)
    return path


def sea(folder, size):
    """Hourly waves, their period, wind, and as many temperatures as are needed."""
    shape = size.length, size.members, size.sites
    season = np.cos(np.arange(size.length) * 2 * np.pi / 8766)[:, None, None]
    wind, swell = np.abs(8 + 4 * weather(*shape) + 2 * season), weather(*shape, seed=1)
    variables = {
        "hs": ("m", 0.015 * wind**2 + np.exp(0.4 * swell)),
        "wind": ("m/s", wind),
        "tp": ("s", 9 + weather(*shape, seed=2) + swell),
    }
    variables |= {f"air{k}": ("degC", 9 + 4 * weather(*shape, seed=k)) for k in range(3, size.variables)}
    return write_sites(folder / "sea.nc", variables, "1h")


def scenarios(folder, size):
    shape = size.length, size.members, size.sites
    variables = {f"tas{k}": ("degC", 5 + 4 * weather(*shape, seed=k)) for k in range(size.variables)}
    return write_sites(folder / "winters.nc", variables, "1h", "2000-12-01"), {"scenarios_from": "members"}


def regimes(folder, size):
    return sea(folder, size), {"target": "hs"}


def generate(folder, size):
    """Five times the record's length is generated, and the members are realisations."""
    return sea(folder, replace(size, members=1)), {"years": 5 * size.length // 8766, "realisations": size.members}


def circulation(folder, size):
    rows = round(np.sqrt(size.sites / 2))
    lat, lon = np.linspace(30, 70, rows), np.linspace(-60, 20, size.sites // rows)
    waves = [
        np.outer(np.cos(lat * m / 14 + n), np.cos(lon * n / 25 + m)) / (m + n) for m, n in np.ndindex(5, 5) if m + n
    ]
    axes = {"time": time_axis(size.length, start="1900-01-01"), "member": range(size.members), "lat": lat, "lon": lon}
    flow = weather(size.length, size.members, len(waves), memory=0.7)

    def field(k):  # the variables share half of their weather
        strengths = flow + weather(*flow.shape, memory=0.7, seed=k + 1)
        return tuple(axes), 1013 + 7 * np.tensordot(strengths, np.float32(waves), 1), {"units": "hPa"}

    names = [f"slp{k}" for k in range(size.variables)]
    data = xr.Dataset({name: field(k) for k, name in enumerate(names)}, axes)
    write_netcdf(data.transpose("member", ...).squeeze(drop=True), folder / "pressure.nc")
    return folder / "pressure.nc", {"var": tuple(names)}


def analogues(folder, size):
    return sea(folder, size), {"target": "hs"}


def statistics(folder, size):
    return sea(folder, size), {}


def adjust(folder, size):
    def write(name, members, bias, seed):
        cycle = 283 + bias - 8 * np.cos(np.arange(size.length) * 2 * np.pi / 365.25)[:, None, None]
        variables = {
            f"tas{k}": ("K", cycle + (3 - bias / 2) * weather(size.length, members, size.sites, seed=seed + k))
            for k in range(size.variables)
        }
        return write_sites(folder / name, variables, "1d")

    return write("model.nc", size.members, -2, 0), {"reference": str(write("observed.nc", 1, 0, 100))}


@dataclass(frozen=True)
class Workload:
    write: Callable  # of a folder and a size; gives the file and the options
    size: Size
    step: str
    dimensions: tuple[str, ...] = DIMENSIONS  # those in which the analysis can grow


WORKLOADS = {
    "scenarios": Workload(scenarios, Size(2160, members=150), "hours"),
    "regimes": Workload(regimes, Size(20 * 8766, variables=4), "hours"),
    "generate": Workload(generate, Size(10 * 8766, variables=4), "hours"),
    "circulation": Workload(circulation, Size(3652, sites=450), "days"),
    "analogues": Workload(analogues, Size(3 * 8766, variables=4), "hours", ("length", "variables")),
    "statistics": Workload(statistics, Size(30 * 8766, variables=4), "hours"),
    "adjust": Workload(adjust, Size(30 * 365, sites=100), "days"),
}
