"""Contour lines: traced once as latitudes and longitudes, then drawn with labels in any projection."""

from __future__ import annotations

import numpy as np

from climgui.core.colour_scales import finite_range
from climgui.core.map_cells import IrregularCells, RegularCells
from climgui.core.number_text import rounded
from climgui.core.palette import Colour
from climgui.core.projections import Projection, Rectangular, unit_vectors
from climgui.core.thinning import runs
from climgui.core.ticks import multiples, round_step
from climgui.figures.scene.map_grid import MapGrid
from climgui.figures.scene.surface import TINY, Frame, Surface

_MOST_NODES = 200  # along a side; finer detail than this makes contours unreadable


def contour_levels(fields: list[np.ndarray]) -> np.ndarray:
    low, high = finite_range(fields) or (0, 0)
    return multiples(low, high, round_step((high - low) / 13)) if high > low else np.empty(0)


class Contours:
    def __init__(self, grid: MapGrid, field: np.ndarray, levels: np.ndarray) -> None:
        from contourpy import contour_generator

        self._lines: list[tuple[float, np.ndarray, np.ndarray]] = []
        lat, lon, field = _mesh(grid, np.asarray(field, float))
        if min(field.shape) < 2:
            return
        points = unit_vectors(lat, lon)
        tracer = contour_generator(z=np.ma.masked_invalid(field + 0 * lat), line_type="ChunkCombinedNan")
        for level in levels:
            line = tracer.lines(level)[0][0]
            if line is not None:
                for _ in range(3 if max(field.shape) < 30 else 1):
                    line = _cut_corners(np.asarray(line))
                x, y, z = _interpolate(points, np.asarray(line)).T
                self._lines.append((level, np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))))
        self._signed = bool(len(levels) and levels[0] < 0 < levels[-1])

    def draw(self, surface: Surface, frame: Frame, projection: Projection, colour: Colour) -> None:
        taken: list[tuple[float, float]] = []
        for level, lat, lon in self._lines:
            x, y = projection.to_plane(lat, lon)
            if isinstance(projection, Rectangular):
                x[1:][np.abs(np.diff(x)) > 180 * projection.squeeze] = np.nan
            x, y, text = frame.x(x), frame.y(y), rounded(level, 6)
            half = surface.text_width(text, TINY) / 2 + 2
            clear = frame.rect.grown(-min(half, 12)).holds(x, y)
            for run in sorted(runs(clear), key=lambda run: run.start - run.stop)[:6]:
                x, y = _label(surface, x, y, run, text, half, colour, taken)
            surface.lines(x, y, colour, 0.8, dashed=level < 0 and self._signed)


def _label(
    surface: Surface, x: np.ndarray, y: np.ndarray, run: slice, text: str, half: float, colour: Colour, taken: list
) -> tuple[np.ndarray, np.ndarray]:
    """Write on a straight part of one line, clear of other labels. Gives the lines with a gap there."""
    xs, ys = x[run], y[run]
    if np.isnan(xs).any():
        return x, y
    along = np.concatenate([[0], np.cumsum(np.hypot(np.diff(xs), np.diff(ys)))])
    if along[-1] < 4 * half + 15:
        return x, y
    tries = half + (along[-1] - 2 * half) * np.array([0.5, 0.35, 0.65, 0.2, 0.8, 0.05, 0.95])
    ends_x, ends_y = (np.interp(tries[:, None] + [-half, half], along, values) for values in (xs, ys))
    for at, (x0, x1), (y0, y1) in zip(tries, ends_x, ends_y, strict=True):
        middle = (x0 + x1) / 2, (y0 + y1) / 2
        crowded = any(np.hypot(middle[0] - a, middle[1] - b) < 2 * half + 6 for a, b in taken)
        if not crowded and np.hypot(x1 - x0, y1 - y0) > 1.9 * half:
            taken.append(middle)
            surface.text(text, *middle, TINY, colour, 0.5, (np.degrees(np.arctan2(y0 - y1, x1 - x0)) + 90) % 180 - 90)
            start, stop = run.start + np.searchsorted(along, [at - half, at + half])
            x[start:stop] = np.nan
            if stop - start >= 3:
                x[start], y[start], x[stop - 1], y[stop - 1] = x0, y0, x1, y1
            break
    return x, y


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
