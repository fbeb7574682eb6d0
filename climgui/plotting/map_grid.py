"""Where a map's values lie: which cell of a grid is under each pixel, in any projection.

`cells_at` takes the pixels' x and y and gives (y, x) positions in the flattened field, -1 outside. Maps on the same
grid share one `MapGrid`, so a new field costs only its colours.
"""

from __future__ import annotations

import threading
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from climgui.cf.grids import unit_vectors
from climgui.core.errors import ClimguiError
from climgui.plotting.projections import (
    Equirectangular,
    LambertConformal,
    Orthographic,
    PolarStereographic,
    Projection,
    projection_for,
    wrap_longitude,
)
from climgui.plotting.surface import Extent, PlotFrame

_GUIDE_SIZE = 280
_MOST_SITES = 2500  # more points than this are a field
_LEAST_SPAN = 1.0  # degrees
_grids: dict[object, MapGrid] = {}
_grids_lock = threading.Lock()


def longitude_range(lon: np.ndarray) -> tuple[float, float]:
    """West and east ends of the shortest arc that holds all the longitudes. East may exceed 180."""
    known = np.unique(np.round(wrap_longitude(lon[np.isfinite(lon)].astype(float)), 4))
    gaps = np.diff(known, append=known[0] + 360)
    widest = len(gaps) - 1 - int(np.argmax(gaps[::-1]))
    west = float(known[(widest + 1) % len(known)])
    return west, west + 360 - float(gaps[widest])


class _CellEdges:
    def __init__(self, centres: np.ndarray, lone_step: float) -> None:
        self.centres, self.order = np.unique(centres, return_index=True)
        steps = np.diff(self.centres) if len(self.centres) > 1 else np.array([lone_step])
        middles = self.centres[:-1] + np.diff(self.centres) / 2
        self.edges = np.concatenate([self.centres[:1] - steps[0] / 2, middles, self.centres[-1:] + steps[-1] / 2])

    def find(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([[-1], self.order, [-1]])[np.searchsorted(self.edges, values)]


class RegularCells:
    """Axes of latitude and longitude, in any order and with any spacing."""

    def __init__(self, lat: np.ndarray, lon: np.ndarray) -> None:
        lon = wrap_longitude(lon, longitude_range(lon)[0] - 1e-3)
        lone_step = next((float(np.ptp(axis)) / (len(axis) - 1) for axis in (lat, lon) if np.ptp(axis)), 0.5)
        self.rows, self.columns = _CellEdges(lat, lone_step), _CellEdges(lon, lone_step)
        self.is_ring = bool(np.ptp(self.columns.edges) > 359.9)
        if self.is_ring:
            self.columns.edges[-1] += 0.2
        self._width = len(lon)

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        """Points that span the area covered."""
        west, east = (-180, 180) if self.is_ring else (self.columns.edges[0], self.columns.edges[-1])
        lat, lon = np.linspace(self.rows.edges[0], self.rows.edges[-1], 91).clip(-90, 90), np.linspace(west, east, 361)
        return np.repeat(lat, len(lon)), np.tile(lon, len(lat))

    def cells_at(self, projection: Projection, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        lat, lon = projection.to_sphere(x[None, :], y[:, None])
        row, column = self.rows.find(lat), self.columns.find(wrap_longitude(lon, self.columns.edges[0]))
        return np.where((row < 0) | (column < 0), -1, row * self._width + column)

    def places_at(self, projection: Projection, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fractional rows and columns of the `mesh`."""
        lat, lon = projection.to_sphere(x[None, :], y[:, None])
        rows, columns, west = self.rows.centres, self.columns.centres, self.columns.edges[0]
        if self.is_ring:
            columns, west = np.append(columns, columns[0] + 360), columns[0]
        row = np.interp(lat, rows, np.arange(len(rows)))
        return row, np.interp(wrap_longitude(lon, west), columns, np.arange(len(columns)))

    def mesh(self, values: np.ndarray) -> np.ndarray:
        """The values from south to north and west to east. A ring ends where it began."""
        columns = np.append(self.columns.order, self.columns.order[0]) if self.is_ring else self.columns.order
        return values[self.rows.order].take(columns, axis=1)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The south, north, west and east edges."""
        return (*self.rows.edges[[0, -1]].clip(-90, 90).tolist(), *self.columns.edges[[0, -1]].tolist())


class IrregularCells:
    """Two-dimensional latitudes and longitudes, or a list of points.

    A search tree is too slow for every pixel of every zoom, so it is asked once, on a coarse guide. On a
    two-dimensional grid the guide holds fractional rows and columns and their slopes, which keeps cells sharp.
    """

    def __init__(self, lat: np.ndarray, lon: np.ndarray) -> None:
        from scipy.spatial import KDTree

        self.lat, self.lon = lat, lon
        self._points = unit_vectors(lat, lon).reshape(-1, 3)
        self._known = np.flatnonzero(np.isfinite(self._points[:, 0]))
        self._tree = KDTree(self._points[self._known], balanced_tree=False, compact_nodes=False)
        sample = self._tree.data[:: len(self._known) // 2000 + 1]
        spacings = self._tree.query(sample, [min(5, len(self._known))])[0]
        self.spacing = max(float(np.percentile(spacings, 95)), 1e-7)  # in radians
        self._guides: dict[Projection, tuple[Extent, np.ndarray, np.ndarray]] = {}

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        return self.lat.ravel()[self._known], self.lon.ravel()[self._known]

    def nearest(self, points: np.ndarray, reach: float) -> np.ndarray:
        points = np.nan_to_num(points, nan=9)  # off the globe, and so near no cell
        found = self._tree.query(points, distance_upper_bound=reach * self.spacing)[1]
        return np.append(self._known, -1)[found]

    def prepare(self, projection: Projection, extent: Extent) -> None:
        left, right, bottom, top = extent
        size = _GUIDE_SIZE if self.lat.ndim == 2 else int(np.clip(5 * np.sqrt(self.lat.size), 400, 1000))
        steps = np.array([right - left, top - bottom]) / size
        x, y = np.meshgrid(left + (np.arange(size) + 0.5) * steps[0], bottom + (np.arange(size) + 0.5) * steps[1])
        points = unit_vectors(*projection.to_sphere(x, y))
        if self.lat.ndim == 1:
            self._guides[projection] = extent, self.nearest(points, 0.75), np.empty(0)
            return
        cell = self.nearest(points, 1 + np.radians(steps.max()) / self.spacing)
        along_x = unit_vectors(*projection.to_sphere(x + steps[0] / 100, y)) - points
        along_y = unit_vectors(*projection.to_sphere(x, y + steps[1] / 100)) - points
        moves = np.stack([points - self._points[cell], 100 * along_x, 100 * along_y])
        terms = self._in_cells(cell, np.nan_to_num(moves))  # (row or column, offset or slope, y, x)
        # A pixel next to a seam of the grid belongs to the edge cell; one past a true edge belongs to none.
        astray = (cell < 0) | (np.abs(terms[:, 0]) > 1.5 + np.abs(terms[:, 1]) + np.abs(terms[:, 2])).any(axis=0)
        terms[:, 0] += np.array(np.divmod(cell, self.lat.shape[1]))
        terms[0, 0, astray] = -1e6
        self._guides[projection] = extent, ~astray & self._is_enclosed(cell, points), terms.astype(np.float32)

    def _in_cells(self, cell: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """Moves in space from each cell, as numbers of rows and of columns."""
        grid = self._points.reshape(*self.lat.shape, 3)
        down, across = (np.gradient(grid, axis=axis).reshape(-1, 3)[cell] for axis in (0, 1))
        normal = np.cross(down, across)
        with np.errstate(all="ignore"):
            duals = np.stack([np.cross(across, normal), np.cross(normal, down)]) / (normal**2).sum(-1, keepdims=True)
        return np.einsum("ayxk,byxk->abyx", np.nan_to_num(duals, posinf=0, neginf=0), moves)

    def _is_enclosed(self, cell: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Whether all the guide's pixels for some way round are near a cell."""
        from scipy.ndimage import minimum_filter

        pixel = np.nanmedian(np.linalg.norm(np.diff(points, axis=0), axis=-1))
        enclosed = minimum_filter(cell >= 0, 2 * int(2 + self.spacing / pixel) + 1, mode="nearest")
        return enclosed & (np.ptp(self._points[self._known], axis=0).max() > 1.95)

    def _on_guide(self, projection: Projection, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
        """Fractional columns and rows of the guide, and the whole rows and columns that they fall in."""
        (left, right, bottom, top), guide, _ = self._guides[projection]
        u, v = (x - left) / (right - left) * len(guide), (y - bottom) / (top - bottom) * len(guide)
        return u, v, *(np.clip(place, 0, len(guide) - 1).astype(np.intp) for place in (v, u))

    def places_at(self, projection: Projection, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fractional rows and columns of a two-dimensional grid."""
        u, v, i, j = self._on_guide(projection, x, y)
        du, dv = (u - j - 0.5).astype(np.float32), (v - i - 0.5).astype(np.float32)[:, None]
        row, column = (
            (offset[i] + along_y[i] * dv).take(j, axis=1) + along_x[i].take(j, axis=1) * du
            for offset, along_x, along_y in self._guides[projection][2]
        )
        return row, column

    def mesh(self, values: np.ndarray) -> np.ndarray:
        return values

    def cells_at(self, projection: Projection, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        (u, v, i, j), guide = self._on_guide(projection, x, y), self._guides[projection][1]
        beyond = ((v < 0) | (v > len(guide)))[:, None] | ((u < 0) | (u > len(guide)))
        guide = guide[i].take(j, axis=1)
        if self.lat.ndim == 1:
            return np.where(beyond, -1, guide)
        row, column = self.places_at(projection, x, y)
        row += 0.5
        column += 0.5
        height, width = self.lat.shape
        inside = guide | ((row >= 0) & (row < height) & (column >= 0) & (column < width))
        cell = row.clip(0, height - 1).astype(np.int32) * width + column.clip(0, width - 1).astype(np.int32)
        return np.where(inside & ~beyond, cell, -1)


@dataclass(frozen=True, eq=False)
class MapPlane:
    """A projection, and the extent that shows all the data."""

    projection: Projection
    home: Extent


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
        self._outline = lat, lon
        self._planes: dict[Projection, MapPlane] = {}
        self._lookups: dict[object, np.ndarray] = {}
        self._corners: tuple[object, tuple[np.ndarray, ...]] = None, ()

    def plane(self, name: str | None = None, centre: tuple[float, float] | None = None) -> MapPlane:
        """In the projection of that name. Slow the first time on an irregular grid."""
        projection = projection_for(*self._box, name, centre)
        if projection not in self._planes:
            self._planes[projection] = self._make_plane(projection)
        return self._planes[projection]

    def _shown_outline(self, projection: Projection) -> tuple[np.ndarray, np.ndarray]:
        """About a pole, a map of the whole globe is cut to that pole's side."""
        lat, lon = self._outline
        near = np.ones(lat.shape, bool)
        if isinstance(projection, PolarStereographic | LambertConformal):
            is_global = self._box[0] < -40 and self._box[1] > 40
            near = projection.pole * lat >= (-20 if not is_global else 0 if projection.has_seam else 40)
        elif isinstance(projection, Orthographic):
            near = projection.faces(lat, lon)
        if near.any():
            return lat[near], lon[near]
        if isinstance(projection, Orthographic):
            raise ClimguiError("The data lie on the far side of the globe. Choose a centre nearer to them.", "centre")
        return lat, lon

    def _make_plane(self, projection: Projection) -> MapPlane:
        (lat, lon), world = self._shown_outline(projection), projection.world()
        x, y = projection.to_plane(lat, lon)
        ends = np.array([[x.min(), x.max()], [y.min(), y.max()]])
        spans = np.ptp(ends, axis=1)
        if isinstance(projection, Equirectangular) and self._box[3] - self._box[2] == 360:
            ends[0] = world[:2]
        if isinstance(projection, Orthographic) and spans.min() > 0.9 * (world.top - world.bottom):
            ends = np.reshape(world, (2, 2))
        if self.cells is None:
            margins = np.maximum(0.15 * spans.max(), 5 if spans.max() < 1e-6 else _LEAST_SPAN / 2) * np.ones(2)
        else:
            margins = np.maximum(max(_LEAST_SPAN / 20, spans.max() / 8) - spans, 0) / 2
            if isinstance(self.cells, IrregularCells):
                margins += np.degrees(self.cells.spacing) * 0.7
        ends = np.clip(ends + margins[:, None] * [-1, 1], [[world.left], [world.bottom]], [[world.right], [world.top]])
        home = Extent(*ends.ravel().tolist())
        if isinstance(self.cells, IrregularCells):
            self.cells.prepare(projection, home)
        return MapPlane(projection, home)

    def lookup(self, plane: MapPlane, frame: PlotFrame, density: float) -> np.ndarray:
        """The cell under each pixel."""
        assert self.cells
        key = plane, frame.extent, frame.rect.width, frame.rect.height, density
        found = self._lookups.get(key)
        if found is None:
            found = self.cells.cells_at(plane.projection, *frame.pixels(density)).astype(np.intp, copy=False)
            self._lookups = {**dict(list(self._lookups.items())[-2:]), key: found}
        return found

    def interpolated(self, values: np.ndarray, plane: MapPlane, frame: PlotFrame, density: float) -> np.ndarray:
        """A two-dimensional field at each pixel, bilinear between the cells' centres. NaN beside a missing value."""
        assert self.cells
        mesh = self.cells.mesh(values)
        (height, width), flat = mesh.shape, mesh.ravel()
        key, (known, corners) = (plane, frame.extent, frame.rect.width, frame.rect.height, density), self._corners
        if known != key:
            places = self.cells.places_at(plane.projection, *frame.pixels(density))
            row, column = (np.nan_to_num(at).clip(0, size - 1) for at, size in zip(places, mesh.shape, strict=True))
            i, j = np.minimum(row.astype(np.intp), height - 2), np.minimum(column.astype(np.intp), width - 2)
            corners = i * width + j, (row - i).astype(np.float32), (column - j).astype(np.float32)
            self._corners = key, corners
        corner, down, across = corners
        ends = [(flat[start:].take(corner), flat[start + 1 :].take(corner)) for start in (0, width)]
        upper, lower = (left + across * (right - left) for left, right in ends)
        return upper + down * (lower - upper)

    @cached_property
    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The latitude and longitude of every value, flattened."""
        if isinstance(self.cells, RegularCells):
            return np.repeat(self.lat, len(self.lon)), np.tile(self.lon, len(self.lat))
        return self.lat.ravel(), self.lon.ravel()

    def own_longitude(self, lon: float) -> float:
        """From 0 to 360 or from -180 to 180, as the data count them."""
        return float(wrap_longitude(lon, 0 if self.counts_from_zero else -180))
