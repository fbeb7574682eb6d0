"""Maps of a field or of sites."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from climgui.core.formatting import latitude_text, longitude_text
from climgui.core.views import Axis, Map
from climgui.plotting.colour_scales import ColourScale, widened
from climgui.plotting.palette import LIGHT, rgba
from climgui.plotting.scene import geography
from climgui.plotting.scene.contours import Contours
from climgui.plotting.scene.map_grid import Plane, grid_of
from climgui.plotting.scene.plot import Entry, Hit, Plot, Ruler, held_within, sentence
from climgui.plotting.scene.sites import Sites
from climgui.plotting.scene.smoothing import smoothed
from climgui.plotting.scene.surface import Frame, Look, Rect, Surface, Window
from climgui.plotting.ticks import Ticks

_MOST_PIXELS = 600_000  # of a field on screen; beyond that its image is stretched


class MapPlot(Plot):
    def __init__(self, view: Map, scale: ColourScale, levels: np.ndarray) -> None:
        view = smoothed(view) if view.smooth else view
        values = np.asarray(view.values)
        self.title, self.cluster = view.title, None if view.cluster is None else int(view.cluster)
        self.x = self.y = Ruler(Axis())
        self.grid = grid_of(np.atleast_1d(view.lat), np.atleast_1d(view.lon), values.shape)
        self._polar = view.polar
        self.home = self.grid.plane(view.polar).home
        # The NaN at the end is what a lookup of -1 finds.
        self._values = np.append(values, np.float32("nan"))
        self._has_gaps = bool(np.isnan(self._values[:-1]).any())
        self._scale = scale
        self._stipple = None if view.stipple is None else np.append(np.asarray(view.stipple) > 0, False)
        self._contours = None if view.contours is None else Contours(self.grid, view.contours, levels)
        self._sites = None
        if self.grid.cells is None or view.shares is not None:
            self._sites = Sites(*self.grid.centres, self._values[:-1], view.shares, view.site_names, self._stipple)
        if view.shares is not None:
            names = scale.names if scale.discrete else view.colours.names
            self.legend = [Entry(str(name), "box", cluster) for cluster, name in enumerate(names)]
        unexplained = view.shares is not None or (self.grid.cells is None and np.isnan(self._values).all())
        self.scale = None if unexplained else scale
        geography.load_outlines(fine=self.home.top - self.home.bottom < 20)

    def plane(self, look: Look) -> Plane:
        return self.grid.plane(self._polar if look.polar is None else look.polar)

    def zoom_key(self, look: Look) -> Hashable:
        plane = self.plane(look)
        return plane.projection, plane.home

    def colour_scale(self, look: Look) -> ColourScale | None:
        scale = self.scale
        if scale is None or scale.discrete:
            return scale
        low, high = widened(*sorted(look.limits)) if look.limits else (scale.low, scale.high)
        return replace(scale, colour_map=look.colour_map or scale.colour_map, low=low, high=high)

    def natural_height(self, width: float, look: Look) -> float:
        home = self.plane(look).home
        aspect = (home.top - home.bottom) / (home.right - home.left)
        return min(width * aspect, max(0.8 * width, 420)) if self.grid.cells else width * np.clip(aspect, 0.45, 0.7)

    def fit(self, area: Rect, zoom: Window | None, look: Look) -> Frame:
        """Equal scales on both axes. The frame is no larger than the data, and fills the area once zoomed in."""
        plane = self.plane(look)
        bounds, (left, right, bottom, top) = plane.bounds, zoom or plane.home
        whole = max((bounds.right - bounds.left) / area.width, (bounds.top - bounds.bottom) / area.height)
        unit = min(max((right - left) / area.width, (top - bottom) / area.height, 1e-6), whole)
        x, y, half_width, half_height = (left + right) / 2, (bottom + top) / 2, area.width / 2, area.height / 2
        window = Window(
            *held_within(x - unit * half_width, x + unit * half_width, *bounds[:2]),
            *held_within(y - unit * half_height, y + unit * half_height, *bounds[2:]),
        )
        width, height = (max(1, round((high - low) / unit)) for low, high in (window[:2], window[2:]))
        x, y = area.left + (area.width - width) // 2, area.top + (area.height - height) // 2
        return Frame(Rect(x, y, x + width, y + height), window)

    def ticks(self, frame: Frame, look: Look) -> tuple[Ticks, Ticks]:
        return geography.degree_ticks(frame, self.plane(look).projection)

    def draw(self, surface: Surface, frame: Frame, look: Look) -> None:
        plane, rect, scale = self.plane(look), frame.rect, self.colour_scale(look) or self._scale
        projection, is_field = plane.projection, self._sites is None
        key = projection, frame.window, look.theme
        with surface.clipped(rect):
            cells = self._cells_in_sight(surface, frame, look) if is_field else None
            if cells is None or self._has_gaps or cells.min() < 0:
                surface.reuse((key, "land"), rect, lambda: geography.draw_land(surface, frame, projection, look))
            if cells is not None:
                pixels = self._pixels(cells, scale, look)
                surface.image(pixels, rect)
            style = is_field, is_field and self._contours is not None
            surface.reuse((key, style), rect, lambda: geography.draw_lines(surface, frame, projection, look, *style))
            if self._contours and is_field:
                self._contours.draw(surface, frame, projection, pixels)
            if self._stipple is not None and cells is not None:
                self._draw_stipple(surface, rect, cells, self._stipple)
            if self._sites:
                self._sites.draw(surface, frame, projection, scale, look)

    def _cells_in_sight(self, surface: Surface, frame: Frame, look: Look) -> np.ndarray:
        most = np.sqrt(_MOST_PIXELS * surface.patience**2 / (frame.rect.width * frame.rect.height))
        return self.grid.lookup(self.plane(look), frame, min(surface.density, max(most, 0.7)))

    def _pixels(self, cells: np.ndarray, scale: ColourScale, look: Look) -> np.ndarray:
        """Colours the cells or the pixels, whichever are fewer."""
        if cells.size < self._values.size:
            return scale.pixels(self._values.take(cells), look.cluster)
        return scale.pixels(self._values, look.cluster).view(np.uint32).take(cells)[..., None].view(np.uint8)

    def _draw_stipple(self, surface: Surface, rect: Rect, cells: np.ndarray, stipple: np.ndarray) -> None:
        """Dots on a lattice of the page, so that they are as dense on a fine grid as on a coarse one."""
        x, y = np.meshgrid(np.arange(2, rect.width - 3, 7.0), np.arange(2, rect.height - 1, 6.0))
        x[1::2] += 3
        under = cells[(y * len(cells) / rect.height).astype(int), (x * cells.shape[1] / rect.width).astype(int)]
        x, y = x[stipple[under]] + rect.left, y[stipple[under]] + rect.top
        surface.dots(x, y, 2.8, rgba(LIGHT.paper, 0.4))
        surface.dots(x, y, 1.7, rgba(LIGHT.ink, 0.85))

    def place_at(self, frame: Frame, x: float, y: float, look: Look) -> tuple[float, float]:
        lat, lon = self.plane(look).projection.to_sphere(*frame.at(x, y))
        return float(lat), self.grid.own_longitude(lon)

    def pick(self, frame: Frame, x: float, y: float, look: Look) -> Hit:
        projection, place = self.plane(look).projection, self.place_at(frame, x, y, look)
        name, text, cluster = "", "", None
        if self._sites:
            if (site := self._sites.under(frame, projection, x, y)) is not None:
                place = float(self.grid.centres[0][site]), float(self.grid.centres[1][site])
                name, text, cluster = self._sites.describe(site, self._scale)
        elif self.grid.cells:
            cell = self.grid.cells.cells_at(projection, *map(np.atleast_1d, frame.at(x, y))).item()
            if cell >= 0:
                text, cluster = self._scale.describe(self._values[cell]), self._scale.cluster_at(self._values[cell])
        where = f"{latitude_text(place[0])} {longitude_text(place[1])}"
        if self.cluster is not None:
            return Hit(sentence(name, where, text), cluster=self.cluster)
        return Hit(sentence(name, where, text), cluster=cluster, place=place)
