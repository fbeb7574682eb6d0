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
    series = {name: ("time", np.ravel(values), {"units": "K"}) for name, values in variables.items()}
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
