"""The lines on a map: coastlines with their land, borders, the graticule, and labelled contours."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from climgui.core.errors import ClimguiError
from climgui.core.formatting import latitude_text, longitude_text, round_step, rounded
from climgui.io.coastlines import outlines
from climgui.plotting.axes import Ticks, degree_step, multiples
from climgui.plotting.colours import LIGHT, finite_range, is_light, rgba
from climgui.plotting.map_grid import IrregularCells, MapGrid, RegularCells, longitude_range, unit_vectors
from climgui.plotting.projections import Equirectangular, Orthographic, Projection, Ring, wrap_longitude
from climgui.plotting.surface import TINY, Extent, Look, PlotFrame, Rect, Surface
from climgui.plotting.thinning import runs, without_repeats

_FINE_BELOW = 0.02  # degrees a unit of the page
_INKS = rgba(LIGHT.ink, 0.9), rgba(LIGHT.paper, 0.85)
_TRIES = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0.02, 0.98])  # shares of a line's length
_MOST_LEVELS = 200
_MOST_NODES = 200  # along a side; finer detail than this makes contours unreadable


def degrees_in_sight(projection: Projection, extent: Extent) -> tuple[float, float, float, float]:
    """South, north, west and east."""
    if isinstance(projection, Equirectangular):
        return extent.bottom, extent.top, extent.left / projection.squeeze, extent.right / projection.squeeze
    x, y = (part.ravel() for part in np.meshgrid(np.linspace(*extent[:2], 25), np.linspace(*extent[2:], 25)))
    if rim := projection.rim():
        seen = _holds(extent, *rim)
        x, y = (np.append(own, 0.99999 * edge[seen]) for own, edge in zip((x, y), rim, strict=True))
    lat, lon = projection.to_sphere(x, y)
    lat, lon = lat[np.isfinite(lat)], lon[np.isfinite(lat)]
    poles = [pole for pole in (-90, 90) if _shows(projection, extent, pole)]
    if poles or not lat.size:
        lat = np.append(lat, poles or [-90, 90])
        return lat.min(), lat.max(), projection.centre - 180, projection.centre + 180
    return lat.min(), lat.max(), *((lon.min(), lon.max()) if projection.has_seam else longitude_range(lon))


def _holds(extent: Extent, x: Any, y: Any) -> Any:
    return (extent.left <= x) & (x <= extent.right) & (extent.bottom <= y) & (y <= extent.top)


def _shows(projection: Projection, extent: Extent, pole: float) -> bool:
    if isinstance(projection, Orthographic):
        own = projection.faces(pole, 0)
    else:
        own = isinstance(projection, Equirectangular) or pole * projection.pole > 0
    return bool(own and _holds(extent, *projection.to_plane(pole, 0.0)))


def is_on_globe(projection: Projection, extent: Extent) -> bool:
    """Whether all of the extent is."""
    x, y = np.meshgrid(np.linspace(*extent[:2], 25), np.linspace(*extent[2:], 25))
    return bool(np.isfinite(projection.to_sphere(x, y)[0]).all())


def _signed_area(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.nansum(x[:-1] * y[1:] - x[1:] * y[:-1])) / 2


def _inside_out(x: np.ndarray, y: np.ndarray) -> Ring:
    """With a box round them that runs the other way, so that what lies outside the rings is filled."""
    reach, turn = 2 * np.nanmax(np.abs([x, y])), -np.sign(_signed_area(x, y))
    box = reach * np.array([[-1, 1, 1, -1, -1], turn * np.array([-1, -1, 1, 1, -1])])
    return np.r_[x, np.nan, box[0]], np.r_[y, np.nan, box[1]]


def draw_rim(surface: Surface, frame: PlotFrame, projection: Projection, look: Look) -> None:
    """The edge of the globe, with whatever was drawn beyond it painted over."""
    if (rim := projection.rim()) and not is_on_globe(projection, frame.extent):
        x, y = _inside_out(*rim)
        surface.fill(frame.x(x), frame.y(y), look.tone("paper"))
        surface.lines(frame.x(rim[0]), frame.y(rim[1]), look.tone("frame"), 1)


@lru_cache(maxsize=8)
def _outlines_in_sight(
    kind: Literal["land", "borders"], projection: Projection, frame: PlotFrame, density: float
) -> tuple[np.ndarray, np.ndarray]:
    unit = (frame.extent.top - frame.extent.bottom) / frame.rect.height
    south, north, west, east = degrees_in_sight(projection, frame.extent)
    world = outlines(kind, "fine" if unit < _FINE_BELOW else "coarse")
    lat, lon = world.within(south, north, west, east, 1.2 * unit, repeat=projection.has_seam)
    x, y = projection.to_plane(lat, lon, wrap=False)
    if kind == "land" and isinstance(projection, Orthographic) and _signed_area(x, y) * _signed_area(lon, lat) < 0:
        x, y = _inside_out(x, y)  # a continent holds the antipode
    # What is out of sight is pressed against the outside of the frame, where it thins to almost nothing.
    left, top, right, bottom = frame.rect.grown(4)
    x, y = without_repeats(frame.x(x).clip(left, right), frame.y(y).clip(top, bottom), 1.2 / min(density, 2))
    along_edge = np.zeros(len(x), bool)
    for values, sides in ((x, (left, right)), (y, (top, bottom))):
        along_edge[1:-1] |= (values[:-2] == values[2:]) & (values[1:-1] == values[2:]) & np.isin(values[2:], sides)
    return x[~along_edge], y[~along_edge]


def _placed(
    kind: Literal["land", "borders"], surface: Surface, frame: PlotFrame, projection: Projection
) -> tuple[np.ndarray, np.ndarray]:
    at_origin = PlotFrame(Rect(0, 0, frame.rect.width, frame.rect.height), frame.extent)
    x, y = _outlines_in_sight(kind, projection, at_origin, surface.density)
    return x + frame.rect.left, y + frame.rect.top


def draw_land(surface: Surface, frame: PlotFrame, projection: Projection, look: Look) -> None:
    surface.fill(*_placed("land", surface, frame, projection), look.tone("land"))


def draw_coastlines(
    surface: Surface, frame: PlotFrame, projection: Projection, look: Look, over_field: bool, shaded: bool
) -> None:
    """Over a field the coast is dark with a pale edge, which shows on any colour and in both themes.

    Under contours the land is `shaded` and there are no borders, so that the kinds of line are told apart.
    """
    ink = LIGHT.ink if over_field else look.theme.muted
    small, curved = frame.rect.width * frame.rect.height < 200**2, not isinstance(projection, Equirectangular)
    if curved or not over_field:
        surface.lines(*_graticule(frame, projection), rgba(look.theme.muted, 0.35), 0.6)
    if not (small or shaded):
        surface.lines(*_placed("borders", surface, frame, projection), rgba(ink, 0.3 if over_field else 0.45), 0.6)
    x, y = _placed("land", surface, frame, projection)
    if shaded:
        surface.fill(x, y, rgba(ink, 0.09))
    if curved:  # Antarctica's outline is closed through the pole
        across, up = projection.to_plane(-90.0, 0.0)
        x = np.where(np.hypot(x - frame.x(across), y - frame.y(up)) < 1e-6, np.nan, x)
    if over_field and surface.patience > 1:
        surface.lines(x, y, rgba(LIGHT.paper, 0.5), 2 if small else 2.6)
    elif over_field:  # on screen a line wider than a pixel is slow
        surface.lines(x + 0.9, y + 0.9, rgba(LIGHT.paper, 0.7), 1)
    surface.lines(x, y, rgba(ink, 0.65 if shaded or small else 0.95), 0.7 if small else 0.8 if shaded else 1)


def _graticule_step(low: float, high: float, count: float) -> float:
    step = degree_step((high - low) / count)
    return step if len(multiples(low, high, step)) > 1 else degree_step(step / 2.5)


def _graticule_steps(frame: PlotFrame, projection: Projection) -> tuple[float, float]:
    south, north, west, east = degrees_in_sight(projection, frame.extent)
    curved = not isinstance(projection, Equirectangular)
    across = max(frame.rect.width / 56, 2.5) * (1.7 if curved else 1)
    lon_step = 30 if curved and east - west > 180 else _graticule_step(west, east, across)
    return _graticule_step(south, north, max(frame.rect.height / 36, 2.5)), lon_step


def _graticule(frame: PlotFrame, projection: Projection) -> tuple[np.ndarray, np.ndarray]:
    south, north, west, east = degrees_in_sight(projection, frame.extent)
    lat_step, lon_step = _graticule_steps(frame, projection)
    along = np.append(np.linspace(-0.02, 1.02, 2 if isinstance(projection, Equirectangular) else 120), np.nan)
    parallels = np.broadcast_arrays(multiples(south, north, lat_step)[:, None], west + along * (east - west))
    meridians = np.broadcast_arrays(south + along * (north - south), multiples(west, east, lon_step)[:, None])
    lat, lon = (np.append(a, b) for a, b in zip(parallels, meridians, strict=True))
    x, y = projection.to_plane(lat.clip(-90, 90), lon, wrap=False)
    return frame.x(x), frame.y(y)


def degree_ticks(frame: PlotFrame, projection: Projection) -> tuple[Ticks, Ticks]:
    """Where meridians cross the bottom edge, and parallels the left."""
    extent, (lat_step, lon_step) = frame.extent, _graticule_steps(frame, projection)
    x, y = np.linspace(*extent[:2], 200), np.linspace(*extent[2:], 200)
    lon = projection.to_sphere(x, np.full(200, extent.bottom))[1]
    lon[np.isfinite(lon)] = np.unwrap(lon[np.isfinite(lon)], period=360)
    lat = projection.to_sphere(np.full(200, extent.left), y)[0]
    return _crossings(x, lon, lon_step, longitude_text), _crossings(y, lat, lat_step, latitude_text)


def _crossings(places: np.ndarray, degrees: np.ndarray, step: float, write: Callable[[float, int], str]) -> Ticks:
    line = np.floor(degrees / step)
    ticks = []
    for at in np.flatnonzero(np.abs(np.diff(line)) == 1):
        value = step * max(line[at], line[at + 1])
        share = (value - degrees[at]) / (degrees[at + 1] - degrees[at])
        ticks.append((places[at] + share * (places[at + 1] - places[at]), write(value, 4)))
    return ticks


def load_outlines(fine: bool) -> None:
    """Read ahead, on a worker, what drawing will need."""
    for kind in ("land", "borders"):
        outlines(kind, "coarse")
        if fine:
            outlines(kind, "fine")


def contour_levels(fields: list[np.ndarray], interval: float | None = None) -> np.ndarray:
    low, high = finite_range(fields) or (0, 0)
    if interval and (high - low) / interval > _MOST_LEVELS:
        raise ClimguiError(
            f"An interval of {interval:g} makes over {_MOST_LEVELS} contours from {rounded(low)} to {rounded(high)}. "
            f"Give a larger one, such as {round_step((high - low) / 13):g}.",
            "contour_interval",
        )
    return multiples(low, high, interval or round_step((high - low) / 13)) if high > low else np.empty(0)


class Contours:
    """Traced once as latitudes and longitudes, then drawn with labels in any projection."""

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
                    line = _chaikin(np.asarray(line))
                x, y, z = _interpolate(points, np.asarray(line)).T
                self.lines.append((level, np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))))
        self._signed = bool(len(levels) and levels[0] < 0 < levels[-1])

    def draw(self, surface: Surface, frame: PlotFrame, projection: Projection, pixels: np.ndarray) -> None:
        """Dark over the light parts of the field's `pixels`, and light over the dark ones."""
        placed = []
        for _, lat, lon in self.lines:
            x, y = projection.to_plane(lat, lon)
            if projection.has_seam:
                x[1:][np.abs(np.diff(wrap_longitude(lon - projection.centre))) > 180] = np.nan
            elif isinstance(projection, Orthographic):
                x[~projection.faces(lat, lon)] = np.nan
            placed.append((frame.x(x), frame.y(y)))
        labels = _ContourLabels(surface, frame.rect, pixels)
        for number, ((level, _, _), (x, y)) in enumerate(zip(self.lines, placed, strict=True)):
            labels.write(rounded(level, 6), x, y, placed[max(0, number - 1) : number] + placed[number + 1 : number + 2])
            # One ink for each piece: changing it along the way would look like dashes.
            piece = np.cumsum(np.isnan(x))
            dark = (np.bincount(piece, labels.is_dark(x, y)) > 0.6 * np.bincount(piece))[piece]
            for own, ink in zip((~dark, dark), _INKS, strict=True):
                if own.any():
                    surface.lines(x[own], y[own], ink, 0.8, dashed=level < 0 and self._signed)


class _ContourLabels:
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
        rows, columns = (axis.order[_thinned_nodes(len(axis.order))] for axis in (cells.rows, cells.columns))
        columns = np.append(columns, columns[:1]) if cells.is_ring else columns
        lon, lat = np.meshgrid(grid.lon[columns], grid.lat[rows])
        return lat, lon, field[np.ix_(rows, columns)]
    if isinstance(cells, IrregularCells) and grid.lat.ndim == 2:
        kept = np.ix_(*map(_thinned_nodes, field.shape))
        return grid.lat[kept], grid.lon[kept], field[kept]
    if isinstance(cells, IrregularCells):
        plane, step = grid.plane(), np.degrees(cells.spacing)
        x, y = (
            np.linspace(a, b, int(np.clip((b - a) / step, 2, _MOST_NODES))) for a, b in (plane.home[:2], plane.home[2:])
        )
        lat, lon = plane.projection.to_sphere(*np.meshgrid(x, y))
        return lat, lon, np.append(field, np.nan)[cells.nearest(unit_vectors(lat, lon), 1)]
    return np.empty((0, 0)), np.empty((0, 0)), np.empty((0, 0))


def _thinned_nodes(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, _MOST_NODES)).round().astype(int)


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
