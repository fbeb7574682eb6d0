"""Small inputs for the scenario tests."""

import numpy as np
import xarray as xr

from climgui.cf.calendars import to_dates
from climgui.core.timestamps import GREGORIAN
from climgui.io.netcdf_writer import write_netcdf
from tests.records import time_axis

QUICK = {"pipeline": ["l2"], "runs": 2}


def write_years(path, calendar="noleap", **variables):
    """Each variable as (year, 365) daily values from 2001."""
    series = {name: ("time", np.ravel(values), {"units": "degC"}) for name, values in variables.items()}
    steps = len(next(iter(series.values()))[1])
    write_netcdf(xr.Dataset(series, {"time": time_axis(steps, calendar=calendar)}), path)
    return path


def dated_record(days, step="1d", start="2003-01-01", calendar=GREGORIAN):
    """Each value spells its date: year + month / 100 + day / 10,000."""
    time = time_axis(days, step, start, calendar)
    dates = to_dates(time.values, calendar)
    return xr.Dataset({"x": ("time", dates.year + dates.month / 100 + dates.day / 1e4, {"units": "1"})}, {"time": time})


def written(data, folder, name="data.nc"):
    write_netcdf(data, folder / name)
    return folder / name


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def notes(result):
    return " ".join(result.notes)


def plain_errors(scenarios, repeated, spell):
    """The errors of the rows `repeated`, each listed as often as it counts, straight from the definitions."""
    subset, shares = scenarios[repeated], (np.arange(scenarios.size) + 0.5) / scenarios.size
    curve = np.sort(subset, axis=None)[(shares * subset.size).astype(int)]
    errors = {"duration curve": np.sqrt(np.mean((curve - np.sort(scenarios, axis=None)) ** 2))}
    spells = np.array([np.convolve(row, np.ones(spell) / spell, "valid") for row in scenarios])
    for tail, sign in (("high", 1), ("low", -1)):
        threshold = np.quantile(sign * scenarios, 0.98, method="inverted_cdf")
        times = 100 * (sign * scenarios > threshold).mean(axis=1)
        errors[f"{tail} time"] = times[repeated].mean() - times.mean()
        for kind, values in (("peak", scenarios), ("spell", spells)):
            worst = (sign * values).max(axis=1)
            errors[f"{tail} {kind}"] = sign * (worst[repeated].mean() - worst.mean())
            errors[f"{tail} record {kind}"] = sign * (worst[repeated].max() - worst.max())
    return errors
