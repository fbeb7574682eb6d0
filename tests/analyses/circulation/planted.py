"""Fields in which each day is one of four known patterns, plus noise."""

import numpy as np
import xarray as xr

import climgui
from climgui.core.timestamps import GREGORIAN
from climgui.io.netcdf_writer import write_netcdf
from tests.records import time_axis

LAT, LON = np.arange(40.0, 61, 2.5), np.arange(-20.0, 11, 2.5)
QUICK = {"types": 4, "nodes": 16, "trainings": 2, "epochs": 15, "numbering": "frequency", "resamples": 0}


def patterns(lat=LAT, lon=LON):
    north, east = np.meshgrid((lat - 50) / 10, (lon + 5) / 15, indexing="ij")
    saddle = np.sin(1.5 * north) * np.sin(1.5 * east)
    return np.array([north, -north, east + 0.5 * saddle, -east - 0.5 * saddle])


def labels(days):
    return np.random.default_rng(0).choice(4, days // 3 + 1, p=[0.4, 0.3, 0.18, 0.12]).repeat(3)[:days]


def planted(days=730, lat=LAT, lon=LON, calendar=GREGORIAN):
    noise = np.random.default_rng(1).normal(0, 0.15, (days, len(lat), len(lon)))
    values = 101_000 + 1000 * (patterns(lat, lon)[labels(days)] + noise)
    coords = {"time": time_axis(days, calendar=calendar), "lat": lat, "lon": lon}
    return xr.Dataset({"slp": (("time", "lat", "lon"), values, {"units": "Pa"})}, coords)


def classify(data, folder, name="field.nc", **options):
    write_netcdf(data, folder / name)
    return climgui.circulation(folder / name, **{**QUICK, **options})


def standardised(fields):
    rows = np.reshape(fields, (len(fields), -1)).astype(float)
    return (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)


def congruence(first, second):
    first, second = (np.reshape(each, (len(each), -1)) for each in (first, second))
    return first @ second.T / np.sqrt(np.outer((first**2).sum(axis=1), (second**2).sum(axis=1)))
