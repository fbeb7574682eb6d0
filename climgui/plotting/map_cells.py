"""Which cell of a grid lies under each pixel of a map.

`cells_at` takes the pixels' x and y in a projection and gives (y, x) positions in the flattened field, -1 outside.
"""

from __future__ import annotations

import numpy as np

from climgui.plotting.projections import Projection, longitude_range, unit_vectors, wrapped

Extent = tuple[float, float, float, float]  # left, right, bottom, top
_GUIDE_SIZE = 280


class _GridAxis:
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
        lon = wrapped(lon, longitude_range(lon)[0] - 1e-3)
        lone_step = next((float(np.ptp(axis)) / (len(axis) - 1) for axis in (lat, lon) if np.ptp(axis)), 0.5)
        self.rows, self.columns = _GridAxis(lat, lone_step), _GridAxis(lon, lone_step)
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
        row, column = self.rows.find(lat), self.columns.find(wrapped(lon, self.columns.edges[0]))
        return np.where((row < 0) | (column < 0), -1, row * self._width + column)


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
        terms = self._in_cells(cell, moves)  # (row or column, offset or slope, y, x)
        # A pixel next to a seam of the grid belongs to the edge cell; one past a true edge belongs to none.
        astray = (cell < 0) | (np.abs(terms[:, 0]) > 1.5 + np.abs(terms[:, 1]) + np.abs(terms[:, 2])).any(axis=0)
        terms[:, 0] += np.array(np.divmod(cell, self.lat.shape[1])) + 0.5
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

        pixel = np.median(np.linalg.norm(np.diff(points, axis=0), axis=-1))
        enclosed = minimum_filter(cell >= 0, 2 * int(2 + self.spacing / pixel) + 1, mode="nearest")
        return enclosed & (np.ptp(self._points[self._known], axis=0).max() > 1.95)

    def cells_at(self, projection: Projection, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        (left, right, bottom, top), guide, terms = self._guides[projection]
        u, v = (x - left) / (right - left) * len(guide), (y - bottom) / (top - bottom) * len(guide)
        i, j = (np.clip(place, 0, len(guide) - 1).astype(np.intp) for place in (v, u))
        beyond = ((v < 0) | (v > len(guide)))[:, None] | ((u < 0) | (u > len(guide)))
        guide = guide[i].take(j, axis=1)
        if self.lat.ndim == 1:
            return np.where(beyond, -1, guide)
        du, dv = (u - j - 0.5).astype(np.float32), (v - i - 0.5).astype(np.float32)[:, None]
        row, column = (
            (offset[i] + along_y[i] * dv).take(j, axis=1) + along_x[i].take(j, axis=1) * du
            for offset, along_x, along_y in terms
        )
        height, width = self.lat.shape
        inside = guide | ((row >= 0) & (row < height) & (column >= 0) & (column < width))
        cell = row.clip(0, height - 1).astype(np.int32) * width + column.clip(0, width - 1).astype(np.int32)
        return np.where(inside & ~beyond, cell, -1)
