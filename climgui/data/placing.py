"""Another input's selection, made to follow the place and the step of the data."""

from __future__ import annotations

import numpy as np

from climgui.cf.time_axis import Frequency
from climgui.core.errors import ClimguiError
from climgui.data.cells import SelectedCells
from climgui.data.inputs import OpenInput
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.io.layout.grid import SpatialGrid

_MARGIN_CELLS = 3


def near_the_data(other: OpenInput, source: Source, selection: Selection) -> Selection:
    """Only the part of a field that is round the selected place is read."""
    grid = source.grid
    if grid.kind == "point":
        coords = {} if grid.lat is None else dict(zip(("lat", "lon"), grid.position(0, 0), strict=True))
        cells = SelectedCells.from_coords((), (1, 1), {name: ((), value) for name, value in coords.items()})
        return at_place_of(other.source, other.selection, selection, cells)
    if grid.lat is None or grid.lon is None:
        return other.selection
    lat, lon = grid.lat, grid.lon
    if selection.point and not grid.sites:
        lat, lon = np.array(selection.point[:1]), np.array(selection.point[1:])
    elif selection.box:
        lat, lon = np.array(selection.box[:2]), np.array(selection.box[2:])
    return _round(other.source, other.selection, lat, lon, _spacing(grid))


def at_place_of(source: Source, selection: Selection, like: Selection, cells: SelectedCells) -> Selection:
    """A `selection` of `source` that has no place of its own, moved to the `cells` that `like` gave of other data."""
    if _has_place(selection) or source.defining(selection).grid.kind == "point":
        return selection
    lat, lon = (cells.coords.get(name, ((), None))[1] for name in ("lat", "lon"))
    if cells.dims:
        return selection if lat is None else _round(source, selection, lat, lon, 0)
    if like.box_mean:
        return selection.replace(box=like.box, site=like.site if source.sites else (), box_mean=True)
    if (site := str(cells.coords.get("site", ((), ""))[1])) in source.sites:
        return selection.replace(site=(site,))
    if source.lat is None or (like.point is None and lat is None):
        raise ClimguiError(
            f"{source.name} holds {source.grid}, and it is not known which belongs to the data's one series. "
            "Choose a point or a site among its own options."
        )
    return selection.replace(point=like.point or (float(lat), float(lon)))


def _has_place(selection: Selection) -> bool:
    return bool(selection.point or selection.box or selection.site or selection.box_mean)


def _round(source: Source, selection: Selection, lat: np.ndarray, lon: np.ndarray, spacing: float) -> Selection:
    """With a box that holds these positions and the cells round them."""
    if _has_place(selection) or source.grid.kind in ("point", "sites") or source.lat is None:
        return selection
    margin = _MARGIN_CELLS * max(spacing, _spacing(source.grid))
    south, north = max(np.nanmin(lat) - margin, -90), min(np.nanmax(lat) + margin, 90)
    across = margin / max(np.cos(np.radians(max(abs(south), abs(north)))), 1e-3)
    west, east = (-180, 180) if np.size(lon) == 2 and lon[0] > lon[1] else (np.nanmin(lon), np.nanmax(lon))
    return selection.replace(box=(south, north, *((west - across, east + across) if across < 90 else (-180, 180))))


def _spacing(grid: SpatialGrid) -> float:
    """About the size of a cell, in degrees."""
    if grid.lat is None or grid.lon is None or grid.sites:
        return 0
    sides = [float(np.nanmax(each) - np.nanmin(each)) for each in (grid.lat, grid.lon)]
    return max(sides) / max(np.sqrt(grid.size) - 1, 1)


def at_step_of(source: Source, selection: Selection, step: Frequency) -> Selection:
    """A `selection` that has no step of its own, resampled to `step` if its variables are finer.

    Instants are left for a step under a day, since a mean would have another time and milder extremes.
    """
    source = source.defining(selection)
    names = source.variables_of(selection)
    own = Frequency.of(source.times_of(names[0]), source.calendar)
    instants = all(source.all_variables[name].interval.kind == "instant" for name in names)
    if selection.resample or selection.interpolate or not 0 < own.seconds < 0.9 * step.seconds:
        return selection
    if instants and not step.period and not step.months:
        return selection
    return selection.replace(resample=step.period if step.months else str(step))
