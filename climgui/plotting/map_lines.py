"""The lines on a map: coastlines with their land, borders, the graticule and the frame."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from climgui.core.formatting import latitude_text, longitude_text
from climgui.io.coastlines import outlines
from climgui.plotting.axes import Ticks, degree_step, multiples
from climgui.plotting.colours import LIGHT, rgba
from climgui.plotting.map_grid import longitude_range
from climgui.plotting.projections import Equirectangular, Orthographic, Projection, Ring
from climgui.plotting.surface import SMALL, Extent, Look, PlotFrame, Rect, Surface, widest
from climgui.plotting.thinning import without_repeats

_FINE_BELOW = 0.02  # degrees a unit of the page
_CORNER = 12  # a label this near a map's right edge would run into that of the next map
Box = tuple[float, float, float, float]  # south, north, west and east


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
    lat, lon = world.within(south, north, west, east, 2.5 * unit, repeat=projection.has_seam)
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


def coast_of(surface: Surface, frame: PlotFrame, projection: Projection) -> Ring:
    """On the page."""
    x, y = _placed("land", surface, frame, projection)
    if isinstance(projection, Equirectangular):
        return x, y
    across, up = projection.to_plane(-90.0, 0.0)  # Antarctica's outline is closed through the pole
    return np.where(np.hypot(x - frame.x(across), y - frame.y(up)) < 1e-6, np.nan, x), y


def draw_coastlines(surface: Surface, graticule: Graticule, look: Look, over_field: bool, under_lines: bool) -> None:
    """Over a field the coast is dark with a pale edge, which shows on any colour and in both themes.

    `under_lines`, such as contours, it is finer and has no borders. Land is never tinted, as that would change the
    field's colours.
    """
    frame, projection = graticule.frame, graticule.projection
    ink, small = LIGHT.ink if over_field else look.theme.muted, frame.rect.width * frame.rect.height < 200**2
    if not (over_field and isinstance(projection, Equirectangular)):
        surface.lines(*graticule.lines(), rgba(look.theme.muted, 0.35), 0.4 if small else 0.6)
    if not (small or under_lines):
        surface.lines(*_placed("borders", surface, frame, projection), rgba(ink, 0.3 if over_field else 0.45), 0.6)
    x, y = coast_of(surface, frame, projection)
    if over_field and surface.patience > 1:
        width = 0.5 if small else 0.6 if under_lines else 0.8
        surface.lines(x, y, rgba(LIGHT.paper, 0.5), 3 * width)
        surface.lines(x, y, rgba(ink, 0.9), width)
        return
    if over_field:  # on screen a line wider than a pixel is slow
        surface.lines(x + 0.9, y + 0.9, rgba(LIGHT.paper, 0.7), 1)
    surface.lines(x, y, rgba(ink, 0.65 if under_lines or small else 0.95), 0.7 if small else 0.8 if under_lines else 1)


class Graticule:
    """Meridians and parallels, of which at least two each can be labelled.

    With a `sector`, the map is cut to that box of degrees, and the labels follow its curved edges.
    """

    def __init__(self, frame: PlotFrame, projection: Projection, sector: Box | None = None) -> None:
        self.frame, self.projection, self.sector = frame, projection, sector
        self._box = south, north, west, east = sector or degrees_in_sight(projection, frame.extent)
        curved = not isinstance(projection, Equirectangular)
        across = max(frame.rect.width / 56, 2.5) * (1.7 if curved and not sector else 1)
        self._lat_step = degree_step((north - south) / max(frame.rect.height / 36, 2.5))
        self._lon_step = 30 if curved and east - west > 180 else degree_step((east - west) / across)
        meridians, parallels = self.ticks()
        if sum(bool(text) for _, text in meridians) < 2 and east - west <= 180:
            self._lon_step = degree_step(self._lon_step / 2.5)
        if len(parallels) < 2:
            self._lat_step = degree_step(self._lat_step / 2.5)

    def lines(self) -> Ring:
        south, north, west, east = self._box
        count = 2 if isinstance(self.projection, Equirectangular) else 120
        along = np.append(np.linspace(-0.02, 1.02, count), np.nan)
        parallels = np.broadcast_arrays(multiples(south, north, self._lat_step)[:, None], west + along * (east - west))
        meridians = np.broadcast_arrays(south + along * (north - south), multiples(west, east, self._lon_step)[:, None])
        lat, lon = (np.append(a, b) for a, b in zip(parallels, meridians, strict=True))
        return self._on_page(lat.clip(-90, 90), lon)

    def _on_page(self, lat: Any, lon: Any) -> Ring:
        x, y = self.projection.to_plane(lat, lon, wrap=False)
        return self.frame.x(x), self.frame.y(y)

    def ticks(self) -> tuple[Ticks, Ticks]:
        """Where meridians cross the bottom edge, and parallels the left."""
        if self.sector:
            (south, _, west, _), (lats, lons) = self.sector, self._multiples
            x, y = self.projection.to_plane(south, lons)[0], self.projection.to_plane(lats, west)[1]
            return list(zip(x, map(_longitude, lons), strict=True)), list(zip(y, map(_latitude, lats), strict=True))
        frame, extent = self.frame, self.frame.extent
        x, y = np.linspace(*extent[:2], 200), np.linspace(*extent[2:], 200)
        lon = self.projection.to_sphere(x, np.full(200, extent.bottom))[1]
        lon[np.isfinite(lon)] = np.unwrap(lon[np.isfinite(lon)], period=360)
        lat = self.projection.to_sphere(np.full(200, extent.left), y)[0]
        meridians = _crossings(x, lon, self._lon_step, _longitude)
        meridians = [(at, text if frame.x(at) < frame.rect.right - _CORNER else "") for at, text in meridians]
        return meridians, _crossings(y, lat, self._lat_step, _latitude)

    @property
    def _multiples(self) -> tuple[np.ndarray, np.ndarray]:
        south, north, west, east = self._box
        return multiples(south, north, self._lat_step), multiples(west, east, self._lon_step)

    def draw_sector(self, surface: Surface, look: Look) -> None:
        """Its outline, with whatever was drawn beyond it painted over."""
        lat, lon = sector_outline(self._box)
        x, y = _inside_out(*self.projection.to_plane(lat, lon))
        with surface.clipped(self.frame.rect.grown(1.5)):
            surface.fill(self.frame.x(x), self.frame.y(y), look.tone("paper"))
        surface.lines(*self._on_page(lat, lon), look.tone("frame"), 0.9)

    def label_sector(self, surface: Surface, look: Look, meridians: bool, parallels: bool) -> None:
        """Along its southern and western edges, as many as have room."""
        (south, north, west, east), (lats, lons), ink = self._box, self._multiples, look.tone("label")
        if parallels:
            (x, y), beside = self._on_page(lats, west), self._on_page(np.linspace(south, north, 200), west)
            y = np.maximum(y, self.frame.rect.top + 4)  # clear of the title
            for at in _spaced(y, SMALL.size + 1):
                edge = beside[0][np.abs(beside[1] - y[at]) < SMALL.size / 2].min(initial=x[at])
                surface.text(_latitude(lats[at]), edge - 4, y[at], SMALL, ink, 1)
        if meridians:
            (x, y), below = self._on_page(south, lons), self._on_page(south, np.linspace(west, east, 200))
            half = widest(surface, list(map(_longitude, lons)), SMALL) / 2
            for at in _spaced(x, 2 * half + 6):
                edge = below[1][np.abs(below[0] - x[at]) < half].max(initial=y[at])
                if x[at] < self.frame.rect.right - _CORNER:
                    surface.text(_longitude(lons[at]), x[at], edge + SMALL.size / 2 + 3, SMALL, ink, 0.5)


def sector_outline(box: Box) -> Ring:
    """The latitudes and longitudes of its edges."""
    south, north, west, east = box
    up, across = np.linspace(south, north, 40), np.linspace(west, east, 120)
    lat = np.r_[np.full(120, south), up, np.full(120, north), up[::-1]]
    return lat, np.r_[across, np.full(40, east), across[::-1], np.full(40, west)]


def _spaced(places: np.ndarray, least: float) -> range:
    """Every so many, so that they are at least that far apart."""
    return range(0, len(places), math.ceil(least / max(np.abs(np.diff(places)).min(initial=least), 1e-6)))


def _latitude(degrees: float) -> str:
    return latitude_text(degrees, 4)


def _longitude(degrees: float) -> str:
    return longitude_text(degrees, 4)


def _crossings(places: np.ndarray, degrees: np.ndarray, step: float, write: Callable[[float], str]) -> Ticks:
    line = np.floor(degrees / step)
    ticks = []
    for at in np.flatnonzero(np.abs(np.diff(line)) == 1):
        value = step * max(line[at], line[at + 1])
        share = (value - degrees[at]) / (degrees[at + 1] - degrees[at])
        ticks.append((places[at] + share * (places[at + 1] - places[at]), write(value)))
    return ticks


def load_outlines(fine: bool) -> None:
    """Read ahead, on a worker, what drawing will need."""
    for kind in ("land", "borders"):
        outlines(kind, "coarse")
        if fine:
            outlines(kind, "fine")
