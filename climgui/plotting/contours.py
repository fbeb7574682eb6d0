"""Contours: their levels, their lines on the globe, and their labels on the page."""

from __future__ import annotations

from typing import Any

import numpy as np

from climgui.cf.grids import positions_of, unit_vectors
from climgui.core.errors import ClimguiError
from climgui.core.formatting import round_step, rounded
from climgui.plotting.axes import multiples
from climgui.plotting.colours import LIGHT, finite_range, is_light, rgba
from climgui.plotting.map_grid import IrregularCells, MapGrid, RegularCells
from climgui.plotting.projections import Orthographic, Projection, Ring, wrap_longitude
from climgui.plotting.surface import TINY, PlotFrame, Rect, Surface
from climgui.plotting.thinning import runs

_INKS = rgba(LIGHT.ink, 0.9), rgba(LIGHT.paper, 0.85)
_TRIES = 0.5 + 0.06 * np.array(sorted(range(-8, 9), key=abs))  # shares of a line's length, from its middle
_MOST_LEVELS = 200
_MOST_NODES = 200  # along a side; finer detail than this makes contours unreadable
_PATCH = 6  # the side of the squares in which coasts are looked for
_PLATE = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 7)) * (TINY.size / 2 + 0.3)  # one round end of a label


def default_interval(low: float, high: float) -> float:
    """A round one that gives about ten contours."""
    return round_step((high - low) / 13)


def contour_levels(fields: list[np.ndarray], interval: float | None = None) -> np.ndarray:
    low, high = finite_range(fields) or (0, 0)
    if interval and (high - low) / interval > _MOST_LEVELS:
        raise ClimguiError(
            f"An interval of {interval:g} makes over {_MOST_LEVELS} contours from {rounded(low)} to {rounded(high)}. "
            f"Give a larger one, such as {default_interval(low, high):g}.",
            "contour_interval",
        )
    return multiples(low, high, interval or default_interval(low, high)) if high > low else np.empty(0)


class Contours:
    """Traced once as latitudes and longitudes, then drawn with labels in any projection.

    Lines that must lie on the edges of colour bands are not `rounded_off`, and for print go through `every_node`.
    """

    def __init__(
        self, grid: MapGrid, field: np.ndarray, levels: np.ndarray, rounded_off: bool = True, every_node: bool = False
    ) -> None:
        from contourpy import contour_generator

        self.lines: list[tuple[float, np.ndarray, np.ndarray]] = []
        lat, lon, field = _mesh(grid, np.asarray(field, float), np.size(field) if every_node else _MOST_NODES)
        if min(field.shape) < 2:
            return
        points = unit_vectors(lat, lon)
        tracer = contour_generator(z=np.ma.masked_invalid(field + 0 * lat), line_type="ChunkCombinedNan")
        passes = 3 if max(field.shape) < 20 else 2 if max(field.shape) < 80 else 1
        for level in levels:
            line = tracer.lines(level)[0][0]
            if line is not None:
                for _ in range(passes if rounded_off else 0):
                    line = _chaikin(np.asarray(line))
                self.lines.append((level, *positions_of(_interpolate(points, np.asarray(line)))))
        self._signed = bool(len(levels) and levels[0] < 0 < levels[-1])

    def draw(self, surface: Surface, frame: PlotFrame, projection: Projection, pixels: np.ndarray, coast: Ring) -> None:
        """Dark over the light parts of the field's `pixels`, and light over the dark ones. Labels shun the `coast`."""
        placed = []
        for _, lat, lon in self.lines:
            x, y = projection.to_plane(lat, lon)
            if projection.has_seam:
                x[1:][np.abs(np.diff(wrap_longitude(lon - projection.centre))) > 180] = np.nan
            elif isinstance(projection, Orthographic):
                x[~projection.faces(lat, lon)] = np.nan
            placed.append((frame.x(x), frame.y(y)))
        labels = _ContourLabels(surface, frame.rect, pixels, coast)
        for number, ((level, _, _), (x, y)) in enumerate(zip(self.lines, placed, strict=True)):
            # One ink for each piece: changing it along the way would look like dashes.
            piece = np.cumsum(np.isnan(x))
            dark = (np.bincount(piece, labels.is_dark(x, y)) > 0.6 * np.bincount(piece))[piece]
            labels.place(rounded(level, 6), x, y, placed[max(0, number - 1) : number] + placed[number + 1 : number + 2])
            for own, ink in zip((~dark, dark), _INKS, strict=True):
                if own.any():
                    surface.lines(x[own], y[own], ink, 0.9, dashed=level < 0 and self._signed)
        labels.draw()


class _ContourLabels:
    """Dark on a pale plate, which reads on any colour and keeps a minus sign apart from a dashed line."""

    def __init__(self, surface: Surface, rect: Rect, pixels: np.ndarray, coast: Ring) -> None:
        self._surface, self._rect, self._pixels = surface, rect, pixels
        self._taken = np.empty(0, complex)  # places on the page are x + iy here
        self._labels: list[tuple[str, complex, complex]] = []  # each with its ends
        self._has_coast = np.zeros((int(rect.height // _PATCH) + 1, int(rect.width // _PATCH) + 1), bool)
        seen = rect.holds(*coast)
        self._has_coast[self._places_in(self._has_coast, coast[0][seen], coast[1][seen])] = True

    def _places_in(self, image: np.ndarray, x: Any, y: Any) -> tuple[np.ndarray, ...]:
        shares = (y - self._rect.top) / self._rect.height, (x - self._rect.left) / self._rect.width
        sizes = image.shape[:2]
        return tuple(np.fmax(np.minimum(s * n, n - 1), 0).astype(int) for s, n in zip(shares, sizes, strict=True))

    def is_dark(self, x: Any, y: Any) -> Any:
        return ~is_light(self._pixels[self._places_in(self._pixels, x, y)])

    def place(self, text: str, x: np.ndarray, y: np.ndarray, neighbours: list[Ring]) -> None:
        """Label the longest lines of one level where they are straight and have room, and cut a gap in them there."""
        half = self._surface.text_width(text, TINY) / 2 + 3.5
        others = np.concatenate([[np.inf], *(across + 1j * up for across, up in neighbours)])
        others = others[~np.isnan(others)]
        others = others[:: len(others) // 900 + 1]
        for run in sorted(runs(self._rect.grown(-6).holds(x, y)), key=lambda run: run.start - run.stop)[:5]:
            line = x[run] + 1j * y[run]
            along = np.concatenate([[0], np.cumsum(np.abs(np.diff(line)))])
            if along[-1] < 4 * half + 10:
                continue
            tries = half + (along[-1] - 2 * half) * _TRIES
            spots = np.interp(tries + np.array([[-half], [0], [half]]), along, line)  # (start, middle or end, try)
            if (best := self._best(spots, others, half)) is None:
                continue
            start, middle, end = spots[:, best]
            self._taken = np.append(self._taken, middle)
            self._labels.append((text, start, end))
            first, stop = run.start + np.searchsorted(along, tries[best] + np.array([-half, half]))
            x[first : max(stop, first + 1)] = np.nan
            if stop - first >= 3:
                x[first], y[first], x[stop - 1], y[stop - 1] = start.real, start.imag, end.real, end.imag

    def _best(self, spots: np.ndarray, others: np.ndarray, half: float) -> int | None:
        """Of the tries that are straight and clear of other lines and labels, one that is level and off the coast."""
        starts, middles, ends = spots
        room = np.abs(spots[..., None] - others).min(axis=(0, 2))
        clear = np.abs(middles[:, None] - self._taken).min(axis=1, initial=np.inf) > 2 * half + 6
        fits = clear & (room >= 3.5) & (np.abs(ends - starts) > 1.85 * half)
        coast = self._has_coast[self._places_in(self._has_coast, spots.real, spots.imag)].sum(axis=0)
        score = np.minimum(room, 9) - 3 * coast - np.round(np.abs((ends - starts).imag) / half)
        return int(np.argmax(np.where(fits, score, -np.inf))) if fits.any() else None

    def draw(self) -> None:
        plates = [np.empty(0, complex)]
        for _, start, end in self._labels:
            way, inset = (end - start) / abs(end - start), _PLATE[3].real + 0.5
            plates += [
                end + way * (_PLATE - inset),
                start - way * (_PLATE - inset),
                np.full(1, complex(np.nan, np.nan)),
            ]
        outline = np.concatenate(plates)
        if self._labels:
            self._surface.fill(outline.real, outline.imag, rgba(LIGHT.paper, 0.88))
        for text, start, end in self._labels:
            middle, angle = (start + end) / 2, (90 - np.angle(end - start, deg=True)) % 180 - 90
            self._surface.text(text, middle.real, middle.imag, TINY, rgba(LIGHT.ink), 0.5, angle)


def _mesh(grid: MapGrid, field: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Latitude, longitude and values on a two-dimensional mesh whose neighbours are neighbours on the globe."""
    cells = grid.cells
    if isinstance(cells, RegularCells):
        rows, columns = (axis.order[_thinned_nodes(len(axis.order), most)] for axis in (cells.rows, cells.columns))
        columns = np.append(columns, columns[:1]) if cells.is_ring else columns
        lon, lat = np.meshgrid(grid.lon[columns], grid.lat[rows])
        return lat, lon, field[np.ix_(rows, columns)]
    if isinstance(cells, IrregularCells) and grid.lat.ndim == 2:
        kept = np.ix_(*(_thinned_nodes(size, most) for size in field.shape))
        return grid.lat[kept], grid.lon[kept], field[kept]
    if isinstance(cells, IrregularCells):
        plane, step = grid.plane(), np.degrees(cells.spacing)
        x, y = (
            np.linspace(a, b, int(np.clip((b - a) / step, 2, _MOST_NODES))) for a, b in (plane.home[:2], plane.home[2:])
        )
        lat, lon = plane.projection.to_sphere(*np.meshgrid(x, y))
        return lat, lon, np.append(field, np.nan)[cells.nearest(unit_vectors(lat, lon), 1)]
    return np.empty((0, 0)), np.empty((0, 0)), np.empty((0, 0))


def _thinned_nodes(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _chaikin(line: np.ndarray) -> np.ndarray:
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
