"""The places behind a series: naming them, reading round them, and storing a map of them."""

import copy
import math
from typing import Any

import numpy as np
import xarray as xr

from climgui.cf.calendars import format_times
from climgui.cf.grids import format_position
from climgui.core.progress import Progress
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.stats.circular import circular_difference


def place_text(data: xr.Dataset, selection: Selection) -> str:
    """Where the series come from, for titles."""
    if selection.box_mean:
        if not selection.box:
            return "mean of the whole area"
        south, north, west, east = selection.box
        return f"mean of {format_position(south, west)} to {format_position(north, east)}"
    if "site" in data.coords:
        return f"{data.sizes['site']} sites" if "site" in data.dims else str(data["site"].item())
    if "lat" in data.coords and data["lat"].size == 1 and np.isfinite(data["lat"]).all():
        return format_position(data["lat"].item(), data["lon"].item())
    return ""


def space_of(values: xr.DataArray) -> xr.Dataset:
    """The coordinates of the places of (_, _, space). Sites lie along `place`, as `site` may hold other sites."""
    space = values.dims[2:]
    coords: dict[Any, Any] = {
        name: (values[name].dims, values[name].to_numpy())
        for name in ("lat", "lon", "site")
        if name in values.coords and values[name].dims
    }
    found = xr.Dataset(coords=coords)
    return found.rename(site="place") if space == ("site",) else found


def map_dims(values: xr.DataArray) -> tuple[str, ...]:
    return tuple("place" if dim == "site" else str(dim) for dim in values.dims[2:])


def whole_field(selection: Selection) -> Selection:
    return selection.replace(point=None, box=None, site=(), box_mean=False)


def count_cells(source: Source, selection: Selection) -> int:
    """In the whole field that the selection is taken from."""
    sizes = source.size_of(whole_field(selection))
    return math.prod(size for dim, size in sizes.items() if dim not in ("member", "time"))


def surroundings(source: Source, selection: Selection, cells: int) -> Selection:
    """The selection widened to the whole field, or to about this many cells round its place."""
    whole, (lat, lon) = whole_field(selection), source.grid_of(source.variables_of(selection)[0])
    if lat is None or lon is None or source.sites or count_cells(source, selection) <= cells:
        return whole
    if "lat" in source.size_of(whole):
        lat, lon = np.broadcast_arrays(lat[:, None], lon)
    centre = selection.point or (float(lat.flat[lat.size // 2]), float(np.nanmedian(lon)))
    if selection.box:
        south, north, west, east = selection.box
        centre = (south + north) / 2, west + (east - west) % 360 / 2
    away = np.maximum(np.abs(lat - centre[0]), np.abs(circular_difference(lon, centre[1])))
    reach = min(float(np.partition(away, cells - 1, axis=None)[cells - 1]) + 1e-6, 179)
    west, east = ((centre[1] + side * reach + 180) % 360 - 180 for side in (-1, 1))
    return whole.replace(box=(max(centre[0] - reach, -90), min(centre[0] + reach, 90), west, east))


def period_of(times: np.ndarray, calendar: str) -> str:
    return "/".join(format_times(times[[0, -1]], calendar, clock=True))


def without_notes(progress: Progress) -> Progress:
    """For a side read, whose notes would be taken for notes on the selection."""
    quiet = copy.copy(progress)
    quiet.notes = []
    return quiet
