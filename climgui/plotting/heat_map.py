"""Heat maps. Row 0 is on top; an axis with `limits` spreads its cells evenly between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from climgui.core.formatting import decimals_for, fixed, rounded
from climgui.core.views import Axis, Colours, HeatMap
from climgui.plotting.axes import Ruler
from climgui.plotting.colours import DARK, LIGHT, ColourScale, finite_range, is_light, rgba
from climgui.plotting.marks import whole_numbers
from climgui.plotting.plot import Hit, Plot, readout
from climgui.plotting.surface import SMALL, TINY, Extent, Font, Look, PlotFrame, Rect, Surface, box_rows, widest

_STRIP = 10
_FONTS = SMALL, TINY, Font(8)  # for the values in cells, which take the first that fits


def heat_map_scale(colours: Colours, fields: Sequence[np.ndarray]) -> ColourScale:
    return ColourScale.fitted(colours, fields, "yellow-blue")


class _CellAxis:
    """The cells along one axis."""

    def __init__(self, axis: Axis, count: int, clusters: np.ndarray | None, flipped: bool) -> None:
        ends = axis.limits if axis.limits and not len(axis.categories) else (-0.5, max(count, 1) - 0.5)
        flipped = flipped != (ends[0] > ends[1])
        self.ruler = Ruler(replace(axis, limits=None, log=False), flipped=flipped, whole=not axis.limits)
        self.first, self.last = self.ruler.place(ends).tolist()
        self.count, self.clusters = count, whole_numbers(clusters)
        self.step = (self.last - self.first) / max(count, 1)

    def under(self, places: np.ndarray) -> np.ndarray:
        return np.clip((places - self.first) / self.step, 0, self.count - 1).astype(np.intp)

    def middle(self, cells: np.ndarray) -> np.ndarray:
        return self.first + (cells + 0.5) * self.step


class HeatMapPlot(Plot):
    scale: ColourScale

    def __init__(self, view: HeatMap, scale: ColourScale) -> None:
        self.title, self.scale, self._annotate = view.title, scale, view.annotate
        self._values = np.atleast_2d(np.asarray(view.values, float))
        self._rows = _CellAxis(view.y, self._values.shape[0], view.row_clusters, flipped=True)
        self._columns = _CellAxis(view.x, self._values.shape[1], view.column_clusters, flipped=False)
        self.x, self.y = self._columns.ruler, self._rows.ruler
        self.home = Extent(self._columns.first, self._columns.last, self._rows.last, self._rows.first)
        self.strips = (0 if view.row_clusters is None else _STRIP, 0 if view.column_clusters is None else _STRIP)
        self.zooms_y = self._rows.count > 20
        self._largest = max(map(abs, finite_range([self._values]) or (0,))) if view.annotate else 0

    def natural_height(self, width: float) -> float:
        if self.y.names:
            return float(np.clip(self._rows.count * (24 if self._rows.count < 14 else 15), 110, 760))
        return max(110, min(0.55 * width, 24 * self._rows.count))

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        if not self._values.size:
            return
        rect, (x, y) = frame.rect, frame.pixels(min(surface.density, 2 * surface.patience))
        rows, columns = self._rows.under(y), self._columns.under(x)
        values = self._values[np.ix_(np.unique(rows), np.unique(columns))]
        pixels = self.scale.pixels(values, look.cluster, look.cluster_colours)
        by_row, by_column = (np.unique(cells, return_inverse=True)[1] for cells in (rows, columns))
        surface.image(pixels.view(np.uint32)[by_row].take(by_column, axis=1).view(np.uint8), rect)
        side, foot = self._rows.clusters, self._columns.clusters
        if side is not None:
            _draw_strip(surface, side[rows, None], rect._replace(left=rect.left - _STRIP, right=rect.left - 3), look)
        if foot is not None:
            _draw_strip(
                surface, foot[None, columns], rect._replace(top=rect.bottom + 3, bottom=rect.bottom + _STRIP), look
            )
        with surface.clipped(rect):
            self._draw_cells(surface, frame, np.unique(rows), np.unique(columns), pixels, look)
            self._veil_others(surface, frame, rows, columns, look)

    def _draw_cells(
        self, surface: Surface, frame: PlotFrame, rows: np.ndarray, columns: np.ndarray, pixels: np.ndarray, look: Look
    ) -> None:
        """Gaps between cells that are large enough, and their values where those fit."""
        left, top, right, bottom = frame.rect
        x, y = frame.x(self._columns.middle(columns)), frame.y(self._rows.middle(rows))
        width, height = frame.rect.width / len(x), frame.rect.height / len(y)
        if width >= 9 and len(x) > 1:
            borders = (x[1:] + x[:-1]) / 2
            surface.boxes(box_rows(borders - 0.5, top, borders + 0.5, bottom), look.tone("paper"))
        if height >= 9 and len(y) > 1:
            borders = (y[1:] + y[:-1]) / 2
            surface.boxes(box_rows(left, borders - 0.5, right, borders + 0.5), look.tone("paper"))
        if not self._annotate or height < TINY.size or width < 14:
            return
        values = self._values[np.ix_(rows, columns)]
        known = np.argwhere(np.isfinite(values))
        whole = bool((values[np.isfinite(values)] % 1 == 0).all())
        texts = [self._cell_text(values[row, column], whole) for row, column in known]
        fonts = [font for font in _FONTS if height >= font.size and widest(surface, texts, font) <= width - 2]
        light = is_light(pixels)
        for (row, column), text in zip(known, texts, strict=True) if fonts else ():
            ink = rgba(LIGHT.ink if light[row, column] else DARK.ink)
            surface.text(text, x[column], y[row], fonts[0], ink, 0.5)

    def _cell_text(self, value: float, whole: bool) -> str:
        if self.scale.discrete:
            return self.scale.describe(value)
        if not 1e-3 <= self._largest < 1e6:
            return rounded(value, 2)
        return fixed(value, 0 if whole else decimals_for(self._largest * 0.999, 3 if 1 < self._largest < 3 else 2))

    def _veil_others(
        self, surface: Surface, frame: PlotFrame, rows: np.ndarray, columns: np.ndarray, look: Look
    ) -> None:
        side, foot = self._rows.clusters, self._columns.clusters
        if look.cluster is None or (side is None and foot is None):
            return
        chosen = np.zeros((1, 1), bool)
        if side is not None:
            chosen = chosen | (side[rows, None] == look.cluster)
        if foot is not None:
            chosen = chosen | (foot[None, columns] == look.cluster)
        veils = np.round(255 * np.array([look.tone("paper", 0.4), look.tone("paper", 0)])).astype(np.uint8)
        surface.image(veils[chosen.astype(np.intp)], frame.rect)

    def pick(self, frame: PlotFrame, x: float, y: float, look: Look) -> Hit:
        if not self._values.size:
            return Hit("")
        across, up = frame.at(x, y)
        row, column = self._rows.under(np.array(up)), self._columns.under(np.array(across))
        value = float(self._values[row, column])
        sides = [(self._rows.clusters, row), (self._columns.clusters, column)]
        owners = [int(of[at]) for of, at in sides[:: -1 if y > frame.rect.bottom else 1] if of is not None]
        place = self.y.describe(float(self._rows.middle(row))), self.x.describe(float(self._columns.middle(column)))
        cluster = self.scale.cluster_at(value)
        return Hit(
            readout(*place, self.scale.describe(value)),
            cluster=next(iter(owners), None) if cluster is None else cluster,
        )


def _draw_strip(surface: Surface, clusters: np.ndarray, rect: Rect, look: Look) -> None:
    scale = ColourScale.fitted(Colours(scale="clusters"), [clusters])
    surface.image(scale.pixels(clusters, look.cluster, look.cluster_colours), rect)
