"""Listing many files, first reads, a click on a large one, reductions in little memory, and stepping the map.

The large file holds 200 hourly winters on 76 x 51 cells, packed and compressed by time step. It and its cache take
about 9 GB in the temporary folder. `WINTERS=20` gives a quicker, smaller run.
"""

import os
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

import climgui
from climgui.core.progress import Progress
from climgui.data.selection import Selection
from tests.benchmarks.harness import Row, best_time, compared

WINTERS = int(os.environ.get("WINTERS", 200))
WINTER_HOURS = 90 * 24


def write_hours(path, hours, shape, packed=True):
    with netCDF4.Dataset(path, "w") as file:
        axes = {"time": hours, "latitude": np.linspace(70, 35, shape[0]), "longitude": np.linspace(-15, 30, shape[1])}
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
        file["time"].setncatts({"units": "hours since 1900-01-01", "calendar": "standard"})
        options = {"compression": "zlib", "complevel": 1, "chunksizes": (1, *shape), "fill_value": -32767}
        t2m = file.createVariable("t2m", "i2" if packed else "f4", tuple(axes), **options)
        t2m.set_auto_maskandscale(False)
        t2m.setncatts({"units": "K", "scale_factor": 0.05, "add_offset": 275.0} if packed else {"units": "K"})
        steps = min(len(hours), WINTER_HOURS)
        weather = np.random.default_rng(0).normal(size=(steps, *shape)).cumsum(axis=2).astype(t2m.dtype)
        for first in range(0, len(hours), steps):
            t2m[first : first + steps] = weather + (0 if packed else 275)
    return path


def listing(folder):
    (folder / "months").mkdir()
    paths = [write_hours(folder / "months" / f"{n:03}.nc", 24 * (30 * n + np.arange(30)), (76, 51)) for n in range(200)]
    ours, theirs = (
        best_time(lambda: climgui.open(folder / "months")),
        best_time(lambda: xr.open_mfdataset(paths).close()),
    )
    yield Row("List 200 NetCDF files", ours, "xarray.open_mfdataset", theirs, "2x")


def first_reads(path, case, places, repeats=3):
    """Opening included."""
    selections = {
        "point": (Selection(point=(50, 5)), {"latitude": 50, "longitude": 5, "method": "nearest"}),
        "box": (Selection(box=(48, 53, 2, 8)), {"latitude": slice(53, 48), "longitude": slice(2, 8)}),
        "whole field": (Selection(), {}),
    }

    def ours(place):
        climgui.open(path).read(selections[place][0])

    def theirs(place):
        with xr.open_dataset(path, engine="netcdf4") as data:
            data.t2m.sel(**selections[place][1]).load()

    for place in places:
        name, target = f"First {place} of {case}", "" if place == "whole field" else "2.5x"
        yield from compared(name, partial(ours, place), "xarray", partial(theirs, place), target, repeats)


def layouts(folder):
    """Floats with the noise of real fields, chunked as the Climate Data Store and as CMIP's files are."""
    shape = (1920, 121, 201)
    values = np.random.default_rng(0).standard_normal(shape, np.float32).cumsum(axis=1).cumsum(axis=2) / 50 + 280
    axes = {"latitude": np.linspace(70, 35, shape[1]), "longitude": np.linspace(-15, 30, shape[2])}
    hours = {"time": ("time", np.arange(shape[0]), {"units": "hours since 2000-01-01"})}
    data = xr.Dataset({"t2m": (("time", *axes), (values * 512).round() / 512, {"units": "K"})}, hours | axes)
    for case, chunks in {
        "a file in chunks of 6 MB": (240, 61, 101),
        "a file in chunks of a step": (1, *shape[1:]),
    }.items():
        data.to_netcdf(folder / "layout.nc", encoding={"t2m": {"zlib": True, "complevel": 1, "chunksizes": chunks}})
        yield from first_reads(folder / "layout.nc", case, ["point", "box", "whole field"])


def clicking(folder):
    hours = (np.arange(WINTERS)[:, None] * 8766 + 334 * 24 + np.arange(WINTER_HOURS)).ravel()
    path = write_hours(folder / "winters.nc", hours, (76, 51))
    case = f"{WINTERS} winters"

    first = list(first_reads(path, case, ["point", "box"], repeats=1))
    yield from first
    theirs = first[0].theirs
    source = climgui.open(path)
    yield Row(f"Build the series cache of {case}", best_time(lambda: source.cache_series("t2m", Progress()), 1))
    points = np.random.default_rng(0).uniform((36, -14), (69, 29), (15, 2))
    clicks = [best_time(lambda at=at: source.read(Selection(point=at), Progress()), 1) for at in points]
    yield Row(f"Click on {case}, cached (median of 15 cells)", float(np.median(clicks)), "xarray", theirs, "100x")
    tracemalloc.start()
    source.read(Selection(box_mean=True, period="1900/1920"), Progress())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Row("Memory allocated for a box mean of 20 winters", peak / 1e6, target="under 1,000", unit="MB")


def stepping(folder):
    source = climgui.open(write_hours(folder / "europe.nc", np.arange(100), (412, 424), packed=False))
    start = time.perf_counter()
    for moment in source.times:
        source.frame("t2m", moment, Selection(convert="degC"))
    yield Row("One frame of 412 x 424, converted", (time.perf_counter() - start) * 10, target="under 33", unit="ms")


def rows():
    with tempfile.TemporaryDirectory() as name:
        os.environ["CLIMGUI_CACHE"] = name
        for part in (listing, stepping, layouts, clicking):
            yield from part(Path(name))
