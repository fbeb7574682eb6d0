"""Small files for tests."""

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from climgui.cf.calendars import parse_time, year_length
from climgui.core.durations import DAY, parse_duration
from climgui.core.timestamps import GREGORIAN, time_attrs
from climgui.io.netcdf_writer import write_netcdf


def time_axis(steps, step="1d", start="2001-01-01", calendar=GREGORIAN):
    times = parse_time(start, calendar) + parse_duration(step) * np.arange(steps)
    return xr.Variable("time", times, time_attrs(calendar))


def write_series(path, step="1d", start="2001-01-01", calendar=GREGORIAN, units="m", **variables):
    """One NetCDF file of series, given by name."""
    steps = len(next(iter(variables.values())))
    series = {name: ("time", np.asarray(values, float), {"units": units}) for name, values in variables.items()}
    write_netcdf(xr.Dataset(series, {"time": time_axis(steps, step, start, calendar)}), path)
    return path


def sample_field(calendar=GREGORIAN, years=12):
    """Daily `temperature` and `wind` from 2001 on 4 x 5 cells (50 to 53 N, 0 to 4 E): a seasonal cycle and weather."""
    random = np.random.default_rng(0)
    days = years * 365 + 2
    weather = lfilter([0.6], [1, -0.8], random.normal(size=(days, 6)), axis=0)
    fields = (weather @ random.normal(size=(6, 20)) / 2 + 0.2 * random.normal(size=(days, 20))).reshape(days, 4, 5)
    cycle = 10 - 6 * np.cos(2 * np.pi * np.arange(days) * DAY / year_length(calendar))[:, None, None]
    wind = np.abs(6 + 1.5 * fields + random.normal(size=fields.shape))
    dims = ("time", "lat", "lon")
    return xr.Dataset(
        {"temperature": (dims, cycle + 2 * fields, {"units": "degC"}), "wind": (dims, wind, {"units": "m/s"})},
        {"time": time_axis(days, calendar=calendar), "lat": 50.0 + np.arange(4), "lon": np.arange(5.0)},
    )
