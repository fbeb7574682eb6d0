"""Gridded files as other programs write them, and short ways to read them."""

import numpy as np
import xarray as xr

import climgui
from climgui.cf.calendars import format_times
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of
from climgui.data.selection import Selection


def field(values, *, name="tas", units="K", time=None, since="days since 2000-01-01", calendar=None, **more):
    """Times by latitudes by longitudes; a series alone is one cell. `more` is `lat`, `lon` or an attribute."""
    values = np.asarray(values, None if isinstance(values, np.ndarray) else float)
    values = values.reshape(-1, 1, 1) if values.ndim == 1 else values
    steps, rows, columns = values.shape
    lat, lon = more.pop("lat", 50.0 + np.arange(rows)), more.pop("lon", np.arange(columns, dtype=float))
    clock = {"units": since} | ({"calendar": calendar} if calendar else {})
    return xr.Dataset(
        {name: (("time", "lat", "lon"), values, {"units": units, **more})},
        {"time": ("time", np.arange(steps) if time is None else np.asarray(time), clock), "lat": lat, "lon": lon},
    )


def save(data, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    data.to_netcdf(path, **options)
    return path


def read(source, **selection):
    """The data, with the notes of opening and reading as one text in `attrs["notes"]`."""
    source = source if hasattr(source, "read") else climgui.open(source)
    progress = Progress()
    data = source.read(Selection(**selection), progress)
    assert dict(data.sizes) == source.size_of(Selection(**selection))
    return data.assign_attrs(notes="\n".join([*source.notes, *progress.notes]))


def dates(data):
    return format_times(data["time"].to_numpy(), calendar_of(data)).tolist()


def noise(*shape, seed=0):
    return (280 + 5 * np.random.default_rng(seed).normal(size=shape)).astype(np.float32)
