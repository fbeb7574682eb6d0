"""Where a map's values lie. Maps on the same grid share all of this, so a new field costs only its colours."""

from __future__ import annotations

import threading
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from climgui.plotting.map_cells import IrregularCells, RegularCells
from climgui.plotting.projections import Polar, Projection, longitude_range, projection_for, suits_polar_view, wrapped
from climgui.plotting.scene.surface import Frame, Window

_MOST_SITES = 2500  # more points than this are a field
_LEAST_SPAN = 1.0  # degrees
_grids: dict[object, MapGrid] = {}
_grids_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class Plane:
    """A projection, the window that shows all the data, and how far the map may reach."""

    projection: Projection
    home: Window
    bounds: Window


def grid_of(lat: np.ndarray, lon: np.ndarray, shape: tuple[int, ...]) -> MapGrid:
    lat, lon = np.ascontiguousarray(lat), np.ascontiguousarray(lon)
    key = shape, lat.shape, zlib.crc32(lat.data), zlib.crc32(lon.data)
    with _grids_lock:
        grid = _grids.pop(key, None)
    grid = grid or MapGrid(lat.astype(float), lon.astype(float), shape)
    with _grids_lock:
        _grids[key] = grid
        if len(_grids) > 6:
            del _grids[next(iter(_grids))]
    return grid


class MapGrid:
    """`cells` is None for sites, which are drawn as dots."""

    def __init__(self, lat: np.ndarray, lon: np.ndarray, shape: tuple[int, ...]) -> None:
        regular = len(shape) == 2 and lat.ndim == 1 and lat.size * lon.size > 1
        if not regular:
            valid = (np.abs(lat) <= 90) & (np.abs(lon) <= 720)
            lat, lon = (np.where(valid, degrees, np.nan) for degrees in (lat, lon))
            if lat.ndim == 2 and min(lat.shape) < 2:
                lat, lon = lat.ravel(), lon.ravel()
        self.lat, self.lon, self.shape = lat, lon, shape
        self.counts_from_zero = bool((lon > 180).any())
        self.cells: RegularCells | IrregularCells | None = None
        if regular and lat.size and lon.size:
            self.cells = RegularCells(lat, lon)
        elif np.isfinite(lat).sum() > (3 if lat.ndim == 2 else _MOST_SITES):
            self.cells = IrregularCells(lat, lon)
        known = np.isfinite(lat.ravel())
        lat, lon = self.cells.outline() if self.cells else (lat.ravel()[known], lon.ravel()[known])
        if not lat.size:
            lat, lon = np.array([-60.0, 0, 75]), np.array([-175.0, 0, 175])
        west, east = longitude_range(lon)
        self._box = float(lat.min()), float(lat.max()), *((-180.0, 180.0) if east - west > 350 else (west, east))
        self._polar = suits_polar_view(*self._box[:2], east - west)
        self._planes = {polar: self._make_plane(lat, lon, polar) for polar in (False, True)}
        self._lookups: dict[object, np.ndarray] = {}

    def plane(self, polar: bool | None) -> Plane:
        return self._planes[self._polar if polar is None else polar]

    def _make_plane(self, lat: np.ndarray, lon: np.ndarray, polar: bool) -> Plane:
        projection = projection_for(*self._box, polar)
        if isinstance(projection, Polar):
            # A map of the whole globe is cut to the high latitudes.
            near = projection.pole * lat >= (40 if self._box[0] < -40 and self._box[1] > 40 else -20)
            lat, lon = (lat[near], lon[near]) if near.any() else (lat, lon)
            world = Window(-300, 300, -300, 300)
        else:
            west, east = (projection.squeeze * (projection.centre + side) for side in (-180, 180))
            world = Window(west, east, -90, 90)
        x, y = projection.to_plane(lat, lon)
        ends = np.array([[x.min(), x.max()], [y.min(), y.max()]])
        spans = np.ptp(ends, axis=1)
        if not polar and self._box[3] - self._box[2] == 360:
            ends[0] = world[:2]
        if self.cells is None:
            margins = np.maximum(0.15 * spans.max(), 5 if spans.max() < 1e-6 else _LEAST_SPAN / 2) * np.ones(2)
        else:
            margins = np.maximum(max(_LEAST_SPAN / 20, spans.max() / 8) - spans, 0) / 2
            if isinstance(self.cells, IrregularCells):
                margins += np.degrees(self.cells.spacing) * 0.7
        ends = np.clip(ends + margins[:, None] * [-1, 1], [[world.left], [world.bottom]], [[world.right], [world.top]])
        home = Window(*ends.ravel().tolist())
        if isinstance(self.cells, IrregularCells):
            self.cells.prepare(projection, home)
        return Plane(projection, home, home if self.cells else world)

    def lookup(self, plane: Plane, frame: Frame, density: float) -> np.ndarray:
        """The cell under each pixel."""
        assert self.cells
        key = plane, frame.window, frame.rect.width, frame.rect.height, density
        found = self._lookups.get(key)
        if found is None:
            found = self.cells.cells_at(plane.projection, *frame.pixels(density)).astype(np.intp, copy=False)
            self._lookups = {**dict(list(self._lookups.items())[-2:]), key: found}
        return found

    @cached_property
    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The latitude and longitude of every value, flattened."""
        if isinstance(self.cells, RegularCells):
            return np.repeat(self.lat, len(self.lon)), np.tile(self.lon, len(self.lat))
        return self.lat.ravel(), self.lon.ravel()

    def own_longitude(self, lon: float) -> float:
        """From 0 to 360 or from -180 to 180, as the data count them."""
        return float(wrapped(lon, 0 if self.counts_from_zero else -180))
