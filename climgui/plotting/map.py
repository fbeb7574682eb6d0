"""Maps: a field as cells or smoothed, or sites as coloured dots or pies."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from climgui.cf.grids import format_position
from climgui.core.formatting import with_units
from climgui.core.views import Axis, Map
from climgui.plotting.axes import Ruler, Ticks
from climgui.plotting.colours import LIGHT, ColourScale, rgba
from climgui.plotting.contours import Contours
from climgui.plotting.map_arrows import ArrowField
from climgui.plotting.map_grid import RegularCells, grid_of
from climgui.plotting.map_lines import (
    Box,
    Graticule,
    coast_of,
    draw_coastlines,
    draw_land,
    draw_rim,
    is_on_globe,
    load_outlines,
    sector_outline,
)
from climgui.plotting.plot import Hit, LegendEntry, Plot, held_within, readout
from climgui.plotting.projections import Equirectangular, Projection
from climgui.plotting.surface import SMALL, Extent, Look, PlotFrame, Rect, Surface, elided

_MOST_PIXELS = 600_000  # of a field on screen; beyond that its image is stretched
_SMOOTH_SIDE = 180  # points along a map's longer side
_MOST_NAMES = 60


class MapPlot(Plot):
    has_grid = False
    alone = False  # on its page

    def __init__(self, view: Map, scale: ColourScale, levels: np.ndarray) -> None:
        view = smoothed(view) if view.smooth else view
        values = np.asarray(view.values)
        self.title, self.cluster = view.title, None if view.cluster is None else int(view.cluster)
        self.x = self.y = Ruler(Axis())
        self.has_swatch, self._view, self._levels = view.has_swatch, view, levels
        self._is_smooth = view.smooth and values.ndim == 2 and min(values.shape) > 1
        self.grid = grid_of(np.atleast_1d(view.lat), np.atleast_1d(view.lon), values.shape)
        self._plane = self.grid.plane(view.projection, view.centre)
        self.projection, self.home = self._plane.projection, self._plane.home
        self.boxed = is_on_globe(self.projection, self.home)
        # The NaN at the end is what a lookup of -1 finds.
        self._values = np.append(values, np.float32("nan"))
        self._has_gaps = bool(np.isnan(self._values[:-1]).any())
        self._scale = scale
        self._stipple = None if view.stipple is None else np.append(np.asarray(view.stipple) > 0, False)
        self._contours = None if view.contours is None else Contours(self.grid, view.contours, levels, not view.smooth)
        self._arrows = view.arrows and ArrowField(self.grid, view.arrows)
        self.contour_interval = view.contour_interval or (float(levels[1] - levels[0]) if len(levels) > 1 else None)
        self.contour_axis = None if view.contours is None else view.contour_axis or Axis()
        self.legend = [
            *_contour_entry(self.contour_axis, self.contour_interval),
            *([self._arrows.entry] if self._arrows else []),
        ]
        self._sites = None
        if self.grid.cells is None or view.shares is not None:
            self._sites = SiteMarkers(
                *self.grid.centres, self._values[:-1], view.shares, view.site_names, self._stipple
            )
        if view.shares is not None:
            names = scale.names if scale.discrete else view.colours.names
            self.legend = [LegendEntry(str(name), "box", cluster) for cluster, name in enumerate(names)]
        unexplained = view.shares is not None or (self.grid.cells is None and np.isnan(self._values).all())
        self.scale = None if unexplained else scale
        load_outlines(fine=self.home.top - self.home.bottom < 20)

    def crop(self, zoom: Extent) -> None:
        """Make the part of the data that is within `zoom` the whole map."""
        if self.grid.cells is None:
            self.home = zoom
        elif shared := _shared(zoom, self.home):
            self.home = shared
        self.boxed = is_on_globe(self.projection, self.home)

    def zoom_key(self) -> Hashable:
        return self.projection, self.home

    def natural_height(self, width: float) -> float:
        home = self.home
        aspect = (home.top - home.bottom) / (home.right - home.left)
        return min(width * aspect, max(0.8 * width, 420)) if self.grid.cells else width * np.clip(aspect, 0.45, 0.7)

    def fit(self, area: Rect, zoom: Extent | None, look: Look) -> PlotFrame:
        """Equal scales on both axes. A field's frame is no larger than the data, unless it is to fill a panel."""
        bounds, (left, right, bottom, top) = self._bounds(area, look), zoom or self.home
        whole = max((bounds.right - bounds.left) / area.width, (bounds.top - bounds.bottom) / area.height)
        unit = min(max((right - left) / area.width, (top - bottom) / area.height, 1e-6), whole)
        x, y, half_width, half_height = (left + right) / 2, (bottom + top) / 2, area.width / 2, area.height / 2
        extent = Extent(
            *held_within(x - unit * half_width, x + unit * half_width, *bounds[:2]),
            *held_within(y - unit * half_height, y + unit * half_height, *bounds[2:]),
        )
        width, height = (max(1, round((high - low) / unit)) for low, high in (extent[:2], extent[2:]))
        x, y = area.left + (area.width - width) // 2, area.top + (area.height - height) // 2
        return PlotFrame(Rect(x, y, x + width, y + height), extent)

    def _bounds(self, area: Rect, look: Look) -> Extent:
        """How far the map may reach. Sites can be seen among all the world."""
        world, (left, right, bottom, top) = self.projection.world(), self.home
        if self.grid.cells is None:
            return world
        if not (self.alone and look.fills_panel):
            return self.home
        unit = max((right - left) / area.width, (top - bottom) / area.height)
        across, up = (unit * area.width - (right - left)) / 2, (unit * area.height - (top - bottom)) / 2
        return _shared(Extent(left - across, right + across, bottom - up, top + up), world) or self.home

    def ticks(self, frame: PlotFrame, look: Look) -> tuple[Ticks, Ticks]:
        return self._graticule(frame, look).ticks()

    def _graticule(self, frame: PlotFrame, look: Look) -> Graticule:
        return Graticule(frame, self.projection, self._sector if self.frames_itself(frame, look) else None)

    @cached_property
    def _sector(self) -> Box | None:
        """The edges of a regional grid of latitude and longitude, if the projection bends them and shows them whole."""
        cells, projection = self.grid.cells, self.projection
        if not isinstance(cells, RegularCells) or isinstance(projection, Equirectangular) or self._sites:
            return None
        south, north, west, east = cells.box
        turn = 360 * round((projection.centre - (west + east) / 2) / 360)
        box = south, north, west + turn, east + turn
        lat, lon = sector_outline(box)
        is_seen = np.allclose(projection.to_sphere(*projection.to_plane(lat, lon))[0], lat, atol=0.01)
        is_upright = max(abs(box[2] - projection.centre), abs(box[3] - projection.centre)) <= 75
        return box if is_seen and is_upright and south > -80 and north < 89 else None

    def frames_itself(self, frame: PlotFrame, look: Look) -> bool:
        """A sector that is all in sight is drawn without what lies round it, unless it is to fill a panel."""
        if not self._sector or (self.alone and look.fills_panel):
            return False
        x, y = self.projection.to_plane(*sector_outline(self._sector))
        return bool(frame.rect.grown(1.5).holds(frame.x(x), frame.y(y)).all())

    def draw_frame(self, surface: Surface, frame: PlotFrame, look: Look, x_labels: bool, y_labels: bool) -> None:
        graticule = self._graticule(frame, look)
        graticule.draw_sector(surface, look)
        graticule.label_sector(surface, look, x_labels, y_labels)

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        projection, rect, is_field = self.projection, frame.rect, self._sites is None
        key = projection, frame.extent, look.theme, self.frames_itself(frame, look) and self._sector
        inner = self._field_frame(frame) if is_field else None
        with surface.clipped(rect):
            cells = self._cells_in_sight(surface, inner) if inner else None
            if cells is None or inner != frame or self._has_gaps or cells.min() < 0:
                surface.reuse((key, "land"), rect, lambda: draw_land(surface, frame, projection, look))
            if inner and cells is not None:
                pixels = self._pixels(surface, inner, cells, look)
                surface.image(pixels, inner.rect)
            style = is_field, is_field and bool(self._contours or self._arrows)
            surface.reuse(
                (key, style), rect, lambda: draw_coastlines(surface, self._graticule(frame, look), look, *style)
            )
            if inner and cells is not None:
                self._draw_over_field(surface, inner, cells, pixels)
                self._draw_contours(surface, frame, inner, pixels)
            if self._sites:
                self._sites.draw(surface, frame, projection, self._scale, look)
            draw_rim(surface, frame, projection, look)

    def _field_frame(self, frame: PlotFrame) -> PlotFrame | None:
        """The part of the frame that the data cover, in whole units of the page."""
        if not (shared := _shared(frame.extent, self.home)):
            return None
        rect = Rect(
            *map(round, (frame.x(shared.left), frame.y(shared.top), frame.x(shared.right), frame.y(shared.bottom)))
        )
        if rect == frame.rect or min(rect.width, rect.height) < 1:
            return frame
        (left, top), (right, bottom) = frame.at(rect.left, rect.top), frame.at(rect.right, rect.bottom)
        return PlotFrame(rect, Extent(left, right, bottom, top))

    def _draw_contours(self, surface: Surface, frame: PlotFrame, inner: PlotFrame, pixels: np.ndarray) -> None:
        contours, field = self._contours, self._view.contours
        if field is not None and self._is_smooth and self._scale.steps and surface.patience > 1:
            contours = Contours(self.grid, field, self._levels, rounded_off=False, every_node=True)
        if contours:
            contours.draw(surface, inner, self.projection, pixels, coast_of(surface, frame, self.projection))

    def _draw_over_field(self, surface: Surface, frame: PlotFrame, cells: np.ndarray, pixels: np.ndarray) -> None:
        if self._arrows:
            self._arrows.draw(surface, frame, self.projection, cells, pixels)
        if self._stipple is not None:
            self._draw_stipple(surface, frame.rect, cells, self._stipple)

    def _cells_in_sight(self, surface: Surface, frame: PlotFrame) -> np.ndarray:
        return self.grid.lookup(self._plane, frame, _density(surface, frame))

    def _pixels(self, surface: Surface, frame: PlotFrame, cells: np.ndarray, look: Look) -> np.ndarray:
        """Colours the cells or the pixels, whichever are fewer.

        A smooth field is interpolated at each pixel where its cells would show: on paper, and at the edges of steps.
        """
        scale = self._scale
        if self._is_smooth and (surface.patience > 1 or (scale.steps and cells.size > 2 * self._values.size)):
            own, field = self._values.take(cells), self._values[:-1].reshape(self.grid.shape)
            between = self.grid.interpolated(field, self._plane, frame, _density(surface, frame))
            return scale.pixels(np.where(np.isnan(own + between), own, between))
        if cells.size < self._values.size:
            return scale.pixels(self._values.take(cells), look.cluster, look.cluster_colours)
        return (
            scale.pixels(self._values, look.cluster, look.cluster_colours)
            .view(np.uint32)
            .take(cells)[..., None]
            .view(np.uint8)
        )

    def _draw_stipple(self, surface: Surface, rect: Rect, cells: np.ndarray, stipple: np.ndarray) -> None:
        """Dots on a lattice of the page, so that they are as dense on a fine grid as on a coarse one."""
        x, y = np.meshgrid(np.arange(2, rect.width - 3, 7.0), np.arange(2, rect.height - 1, 6.0))
        x[1::2] += 3
        under = cells[(y * len(cells) / rect.height).astype(int), (x * cells.shape[1] / rect.width).astype(int)]
        x, y = x[stipple[under]] + rect.left, y[stipple[under]] + rect.top
        surface.dots(x, y, 2.8, rgba(LIGHT.paper, 0.4))
        surface.dots(x, y, 1.7, rgba(LIGHT.ink, 0.85))

    def pick(self, frame: PlotFrame, x: float, y: float, look: Look) -> Hit:
        projection, (lat, lon) = self.projection, self.projection.to_sphere(*frame.at(x, y))
        if not np.isfinite(lat):
            return Hit("")
        place = float(lat), self.grid.own_longitude(lon)
        name, text, cluster = "", "", None
        if self._sites:
            if (site := self._sites.under(frame, projection, x, y)) is not None:
                place = float(self.grid.centres[0][site]), float(self.grid.centres[1][site])
                name, text, cluster = self._sites.describe(site, self._scale)
        elif self.grid.cells:
            cell = self.grid.cells.cells_at(projection, *map(np.atleast_1d, frame.at(x, y))).item()
            if cell >= 0:
                text, cluster = self._scale.describe(self._values[cell]), self._scale.cluster_at(self._values[cell])
                text = readout(text, self._arrows.describe(cell) if self._arrows else "")
        where = format_position(*place)
        if self.cluster is not None:
            return Hit(readout(name, where, text), cluster=self.cluster)
        return Hit(readout(name, where, text), cluster=cluster, place=place)


def _density(surface: Surface, frame: PlotFrame) -> float:
    """Pixels of a field's image in a unit of the page."""
    most = np.sqrt(_MOST_PIXELS * surface.patience**2 / (frame.rect.width * frame.rect.height))
    return min(surface.density, max(most, 0.7))


def _shared(first: Extent, second: Extent) -> Extent | None:
    left, bottom = max(first.left, second.left), max(first.bottom, second.bottom)
    right, top = min(first.right, second.right), min(first.top, second.top)
    return Extent(left, right, bottom, top) if left < right and bottom < top else None


def _contour_entry(axis: Axis | None, interval: float | None) -> list[LegendEntry]:
    if axis is None or not interval:
        return []
    name = f"{axis.label}," if axis.label else "Contours"
    return [LegendEntry(f"{name} every {with_units(interval, axis.units)}", "faint", None, "ink")]


def smoothed(view: Map) -> Map:
    """A coarse, regional grid of latitude and longitude as a finer one. Missing cells keep their edges."""
    if view.values.ndim != 2 or view.lat.ndim != 1 or min(view.values.shape) < 2:
        return view
    times = (_SMOOTH_SIDE // max(view.values.shape) - 1) | 1  # odd, so that the cells' edges fall between points
    cells = grid_of(view.lat, view.lon, view.values.shape).cells if times >= 3 else None
    if not isinstance(cells, RegularCells) or cells.is_ring:
        return view
    arrows = view.arrows
    if arrows:
        arrows = replace(arrows, east=_nearest(arrows.east, times), north=_nearest(arrows.north, times))
    return replace(
        view,
        arrows=arrows,
        stipple=None if view.stipple is None else _nearest(view.stipple, times),
        lat=_refined(view.lat, times, 1),
        lon=_refined(np.unwrap(view.lon, period=360), times, 1),
        values=_refined_field(view.values, times),
        contours=None if view.contours is None else _refined_field(view.contours, times),
    )


def _refined_field(values: np.ndarray, times: int) -> np.ndarray:
    """Bicubic, within the field's extremes. For the spline, a missing cell has its nearest neighbour's value."""
    from scipy.ndimage import distance_transform_edt

    missing = ~np.isfinite(values)
    if missing.all():
        return _nearest(values, times)
    if missing.any():
        values = values[tuple(distance_transform_edt(missing, return_distances=False, return_indices=True))]
    return np.where(_nearest(missing, times), np.nan, _refined(values, times, 3).clip(values.min(), values.max()))


def _nearest(values: np.ndarray, times: int) -> np.ndarray:
    """As `_refined`, but each point takes the value of its cell."""
    return values[np.ix_(*(np.rint(np.arange((size - 1) * times + 1) / times).astype(int) for size in values.shape))]


def _refined(values: np.ndarray, times: int, degree: int) -> np.ndarray:
    """A spline through the values, with `times` steps in place of each one."""
    from scipy.interpolate import make_interp_spline

    for axis, size in enumerate(values.shape):
        if size > 1:
            spline = make_interp_spline(np.arange(size), values, min(degree, size - 1), axis=axis)
            values = spline(np.linspace(0, size - 1, (size - 1) * times + 1))
    return values


class SiteMarkers:
    """Coloured dots or pies, with names where there is room."""

    def __init__(
        self,
        lat: np.ndarray,
        lon: np.ndarray,
        values: np.ndarray,
        shares: np.ndarray | None,
        names: Sequence[str],
        marked: np.ndarray | None,
    ) -> None:
        self._lat, self._lon, self._values, self._names, self._marked = lat, lon, values, names, marked
        self._shares = None
        if shares is not None:
            shares = np.nan_to_num(np.asarray(shares, float)).reshape(len(lat), np.shape(shares)[-1])
            self._shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)

    def _placed(self, frame: PlotFrame, projection: Projection) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The sites in sight, their places on the page, and a size at which they seldom overlap."""
        x, y = projection.to_plane(self._lat, self._lon)
        x, y = frame.x(x), frame.y(y)
        seen = np.flatnonzero(frame.rect.grown(10).holds(x, y))
        x, y, some = x[seen], y[seen], slice(None, None, len(seen) // 40 + 1)
        apart = np.hypot(x[some, None] - x, y[some, None] - y)
        spacing = np.median(np.where(apart > 0, apart, 99).min(axis=1)) if len(seen) else 99
        least, most = (4, 12) if self._shares is None else (7, 40)
        return seen, x, y, float(np.clip(0.85 * spacing, least, most))

    def draw(self, surface: Surface, frame: PlotFrame, projection: Projection, scale: ColourScale, look: Look) -> None:
        seen, x, y, size = self._placed(frame, projection)
        surface.dots(x, y, size + 1.8, look.tone("ink" if self._shares is None else "paper", 0.85))
        if self._shares is not None:
            _draw_pies(surface, x, y, size / 2, self._shares[seen], look)
        elif np.isnan(self._values).all():
            surface.dots(x, y, size, look.tone("accent"))
        else:
            surface.dots(x, y, size, look.tone("paper"))
            colours = scale.pixels(self._values[seen], look.cluster, look.cluster_colours).view(np.uint32).ravel()
            for colour in np.unique(colours):
                own = colours == colour
                surface.dots(x[own], y[own], size, tuple(colour[None].view(np.uint8) / 255))
        if self._marked is not None:
            surface.dots(x[self._marked[seen]], y[self._marked[seen]], size / 3, look.tone("ink"))
        if len(self._names) and len(seen) <= _MOST_NAMES:
            self._draw_names(surface, frame.rect, seen, x, y, size / 2, look)

    def _draw_names(
        self, surface: Surface, rect: Rect, seen: np.ndarray, x: np.ndarray, y: np.ndarray, radius: float, look: Look
    ) -> None:
        taken = [Rect(a, b, a, b).grown(radius) for a, b in zip(x, y, strict=True)]
        for site, across, up in zip(seen, x, y, strict=True):
            name = elided(surface, self._names[site], SMALL, 140)
            width = surface.text_width(name, SMALL)
            beside = [(across + radius + 4, up), (across - radius - 4 - width, up)]
            for left, middle in [*beside, *((across - width / 2, up + side * (radius + 9)) for side in (-1, 1))]:
                box = Rect(left - 2, middle - 7, left + width + 2, middle + 7)
                if rect.holds(*box[:2]) and rect.holds(*box[2:]) and not any(_overlap(box, other) for other in taken):
                    taken.append(box)
                    surface.boxes([box], look.tone("paper", 0.65))
                    surface.text(name, left, middle, SMALL, look.tone("ink"))
                    break

    def under(self, frame: PlotFrame, projection: Projection, x: float, y: float) -> int | None:
        seen, across, up, size = self._placed(frame, projection)
        distance = np.hypot(across - x, up - y)
        return int(seen[np.argmin(distance)]) if len(seen) and distance.min() <= size / 2 + 6 else None

    def describe(self, site: int, scale: ColourScale) -> tuple[str, str, int | None]:
        """The site's name, its value in words, and its cluster."""
        name, value = str(self._names[site]) if len(self._names) else "", self._values[site]
        if self._shares is None:
            return name, "" if np.isnan(self._values).all() else scale.describe(value), scale.cluster_at(value)
        names, shares = dict(enumerate(scale.names)), self._shares[site]
        largest = [cluster for cluster in np.argsort(-shares)[:5] if shares[cluster] > 0]
        return name, ", ".join(f"{names.get(k, f'cluster {k}')}: {shares[k]:.0%}" for k in largest), None


def _overlap(a: Rect, b: Rect) -> bool:
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


def _draw_pies(surface: Surface, x: np.ndarray, y: np.ndarray, radius: float, shares: np.ndarray, look: Look) -> None:
    ends = 2 * np.pi * np.cumsum(shares, axis=1)
    for cluster in range(shares.shape[1]):
        own = shares[:, cluster] > 0
        along = np.linspace(1, 0, 36 if radius > 8 else 12)
        angles = ends[own, cluster, None] - 2 * np.pi * shares[own, cluster, None] * along
        rim = radius * np.sin(angles), -radius * np.cos(angles)
        wedges = (np.pad(part, ((0, 0), (1, 1)), constant_values=(0, np.nan)) for part in rim)
        across, up = ((wedge + centre[own, None]).ravel() for wedge, centre in zip(wedges, (x, y), strict=True))
        surface.fill(across, up, look.colour(cluster))
