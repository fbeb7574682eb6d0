"""Contour lines: traced once as latitudes and longitudes, then drawn with labels in any projection."""

from __future__ import annotations

from typing import Any

import numpy as np

from climgui.core.formatting import rounded
from climgui.plotting.colour_scales import finite_range, is_light
from climgui.plotting.map_cells import IrregularCells, RegularCells
from climgui.plotting.palette import LIGHT, rgba
from climgui.plotting.projections import Projection, Rectangular, unit_vectors
from climgui.plotting.scene.map_grid import MapGrid
from climgui.plotting.scene.surface import TINY, Frame, Rect, Surface
from climgui.plotting.thinning import runs
from climgui.plotting.ticks import multiples, round_step

_INKS = rgba(LIGHT.ink, 0.9), rgba(LIGHT.paper, 0.85)
_TRIES = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0.02, 0.98])  # shares of a line's length
_MOST_NODES = 200  # along a side; finer detail than this makes contours unreadable


def contour_levels(fields: list[np.ndarray]) -> np.ndarray:
    low, high = finite_range(fields) or (0, 0)
    return multiples(low, high, round_step((high - low) / 13)) if high > low else np.empty(0)


class Contours:
    def __init__(self, grid: MapGrid, field: np.ndarray, levels: np.ndarray) -> None:
        from contourpy import contour_generator

        self.lines: list[tuple[float, np.ndarray, np.ndarray]] = []
        lat, lon, field = _mesh(grid, np.asarray(field, float))
        if min(field.shape) < 2:
            return
        points = unit_vectors(lat, lon)
        tracer = contour_generator(z=np.ma.masked_invalid(field + 0 * lat), line_type="ChunkCombinedNan")
        for level in levels:
            line = tracer.lines(level)[0][0]
            if line is not None:
                for _ in range(3 if max(field.shape) < 20 else 2 if max(field.shape) < 80 else 1):
                    line = _cut_corners(np.asarray(line))
                x, y, z = _interpolate(points, np.asarray(line)).T
                self.lines.append((level, np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))))
        self._signed = bool(len(levels) and levels[0] < 0 < levels[-1])

    def draw(self, surface: Surface, frame: Frame, projection: Projection, pixels: np.ndarray) -> None:
        """Dark over the light parts of the field's `pixels`, and light over the dark ones."""
        placed = []
        for _, lat, lon in self.lines:
            x, y = projection.to_plane(lat, lon)
            if isinstance(projection, Rectangular):
                x[1:][np.abs(np.diff(x)) > 180 * projection.squeeze] = np.nan
            placed.append((frame.x(x), frame.y(y)))
        labels = _Labels(surface, frame.rect, pixels)
        for number, ((level, _, _), (x, y)) in enumerate(zip(self.lines, placed, strict=True)):
            labels.write(rounded(level, 6), x, y, placed[max(0, number - 1) : number] + placed[number + 1 : number + 2])
            # One ink for each piece: changing it along the way would look like dashes.
            piece = np.cumsum(np.isnan(x))
            dark = (np.bincount(piece, labels.is_dark(x, y)) > 0.6 * np.bincount(piece))[piece]
            for own, ink in zip((~dark, dark), _INKS, strict=True):
                if own.any():
                    surface.lines(x[own], y[own], ink, 0.8, dashed=level < 0 and self._signed)


class _Labels:
    def __init__(self, surface: Surface, rect: Rect, pixels: np.ndarray) -> None:
        self._surface, self._rect, self._pixels = surface, rect, pixels
        self._taken = np.empty(0, complex)  # places on the page are x + iy here

    def is_dark(self, x: Any, y: Any) -> Any:
        shares = (y - self._rect.top) / self._rect.height, (x - self._rect.left) / self._rect.width
        sizes = self._pixels.shape[:2]
        row, column = (np.fmax(np.minimum(s * n, n - 1), 0).astype(int) for s, n in zip(shares, sizes, strict=True))
        return ~is_light(self._pixels[row, column])

    def write(self, text: str, x: np.ndarray, y: np.ndarray, neighbours: list[tuple[np.ndarray, np.ndarray]]) -> None:
        """Label the longest lines of one level where they are straight and have room, and cut a gap in them there."""
        half = self._surface.text_width(text, TINY) / 2 + 2
        others = np.concatenate([[np.inf], *(across + 1j * up for across, up in neighbours)])
        others = others[~np.isnan(others)][:: len(others) // 1500 + 1]
        for run in sorted(runs(self._rect.grown(-6).holds(x, y)), key=lambda run: run.start - run.stop)[:5]:
            line = x[run] + 1j * y[run]
            along = np.concatenate([[0], np.cumsum(np.abs(np.diff(line)))])
            if along[-1] < 4 * half + 10:
                continue
            tries = half + (along[-1] - 2 * half) * _TRIES
            starts, middles, ends = (np.interp(tries + offset, along, line) for offset in (-half, 0, half))
            room = np.abs(np.stack([starts, middles, ends])[..., None] - others).min(axis=(0, 2))
            clear = np.abs(middles[:, None] - self._taken).min(axis=1, initial=np.inf) > 2 * half + 4
            room = np.minimum(room, 12) * clear * (np.abs(ends - starts) > 1.9 * half)
            best = int(np.argmax(room))
            if room[best] < 3:
                continue
            start, end = starts[best], ends[best]
            middle, angle = (start + end) / 2, (90 - np.angle(end - start, deg=True)) % 180 - 90
            self._taken = np.append(self._taken, middle)
            ink = _INKS[int(self.is_dark(middle.real, middle.imag))]
            self._surface.text(text, middle.real, middle.imag, TINY, ink, 0.5, angle)
            first, stop = run.start + np.searchsorted(along, tries[best] + np.array([-half, half]))
            x[first : max(stop, first + 1)] = np.nan
            if stop - first >= 3:
                x[first], y[first], x[stop - 1], y[stop - 1] = start.real, start.imag, end.real, end.imag


def _mesh(grid: MapGrid, field: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Latitude, longitude and values on a two-dimensional mesh whose neighbours are neighbours on the globe."""
    cells = grid.cells
    if isinstance(cells, RegularCells):
        rows, columns = (axis.order[_spread(len(axis.order))] for axis in (cells.rows, cells.columns))
        columns = np.append(columns, columns[:1]) if cells.is_ring else columns
        lon, lat = np.meshgrid(grid.lon[columns], grid.lat[rows])
        return lat, lon, field[np.ix_(rows, columns)]
    if isinstance(cells, IrregularCells) and grid.lat.ndim == 2:
        kept = np.ix_(*map(_spread, field.shape))
        return grid.lat[kept], grid.lon[kept], field[kept]
    if isinstance(cells, IrregularCells):
        plane, step = grid.plane(None), np.degrees(cells.spacing)
        x, y = (
            np.linspace(a, b, int(np.clip((b - a) / step, 2, _MOST_NODES))) for a, b in (plane.home[:2], plane.home[2:])
        )
        lat, lon = plane.projection.to_sphere(*np.meshgrid(x, y))
        return lat, lon, np.append(field, np.nan)[cells.nearest(unit_vectors(lat, lon), 1)]
    return np.empty((0, 0)), np.empty((0, 0)), np.empty((0, 0))


def _spread(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, _MOST_NODES)).round().astype(int)


def _cut_corners(line: np.ndarray) -> np.ndarray:
    """Chaikin's smoothing, which leaves the ends of each piece where they are."""
    gap = np.full((1, 2), np.nan)
    neighbours = np.stack([np.vstack([gap, line[:-1]]), np.vstack([line[1:], gap])], axis=1)
    here = line[:, None]
    return np.where(np.isnan(neighbours), here, 0.75 * here + 0.25 * neighbours).reshape(-1, 2)


def _interpolate(points: np.ndarray, line: np.ndarray) -> np.ndarray:
    corner = np.clip(np.nan_to_num(line).astype(int), 0, np.array(points.shape[1::-1]) - 2)
    (column, row), (across, down) = corner.T, (line - corner).T[..., None]
    upper, lower = ((1 - across) * points[r, column] + across * points[r, column + 1] for r in (row, row + 1))
    return (1 - down) * upper + down * lower
