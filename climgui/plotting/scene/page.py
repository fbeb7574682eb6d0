"""A view's plots, prepared once and arranged on a page."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from climgui.core.views import Chart, Grid, HeatMap, Map
from climgui.plotting.colour_scales import ColourScale
from climgui.plotting.scene.chart import ChartPlot
from climgui.plotting.scene.contours import contour_levels
from climgui.plotting.scene.heat_map import HeatMapPlot, heat_map_scale
from climgui.plotting.scene.keys import ColourBar, Heading, Targets
from climgui.plotting.scene.map import MapPlot
from climgui.plotting.scene.panel import Panel, Slot
from climgui.plotting.scene.plot import Plot
from climgui.plotting.scene.surface import Look, Rect, Surface

Drawable = Chart | HeatMap | Map | Grid
_pages: WeakKeyDictionary[Drawable, Page] = WeakKeyDictionary()
_TALL = 700  # a height for trying out a layout


def page_of(view: Drawable) -> Page:
    """Slow the first time, and kept for as long as the view lives. Any thread may call it."""
    if view not in _pages:
        _pages[view] = Page(view)
    return _pages[view]


class Page:
    def __init__(self, view: Drawable) -> None:
        self.is_grid = isinstance(view, Grid)
        views = list(view.views) if isinstance(view, Grid) else [view]
        self.title = view.title if self.is_grid else ""
        self.columns = max(1, min(view.columns, len(views))) if isinstance(view, Grid) else 1
        self.plots = _plots(views)
        self.all_maps = bool(views) and all(isinstance(plot, MapPlot) for plot in self.plots)
        several = self.is_grid and len(views) > 1
        legends = {tuple(plot.legend) for plot in self.plots if plot.legend}
        self.legend = legends.pop() if several and len(legends) == 1 else ()
        self._clusters = {cluster for view in views for cluster in _clusters_in(view)}
        self.shares_scale = several and len({plot.scale for plot in self.plots}) == 1 and bool(self.plots[0].scale)

    def suited(self, look: Look) -> Look:
        """Nothing fades for the sake of a cluster that is not on the page."""
        return look if look.cluster in self._clusters else replace(look, cluster=None)


def _clusters_in(view: Chart | HeatMap | Map) -> Iterator[int]:
    for part in view.marks if isinstance(view, Chart) else [view]:
        for name in ("cluster", "clusters", "row_clusters", "column_clusters"):
            if (clusters := getattr(part, name, None)) is not None:
                yield from np.flatnonzero(np.bincount(np.ravel(clusters).astype(np.intp).clip(-1) + 1)[1:]).tolist()
    if isinstance(view, Map) and view.shares is not None:
        yield from range(np.shape(view.shares)[-1])
    elif not isinstance(view, Chart) and view.colours.scale == "clusters":
        yield from range(len(ColourScale.fitted(view.colours, [view.values]).names))


def _plots(views: list[Chart | HeatMap | Map]) -> list[Plot]:
    alike: dict[object, list[HeatMap | Map]] = {}
    for view in views:
        if not isinstance(view, Chart):
            alike.setdefault((type(view), replace(view.colours, names=tuple(view.colours.names))), []).append(view)
    plots: dict[int, Plot] = {id(view): ChartPlot(view) for view in views if isinstance(view, Chart)}
    for group in alike.values():
        fit = ColourScale.fitted if isinstance(group[0], Map) else heat_map_scale
        scale = fit(group[0].colours, [np.asarray(view.values) for view in group])
        levels = contour_levels(
            [view.contours for view in group if isinstance(view, Map) and view.contours is not None]
        )
        for view in group:
            plots[id(view)] = MapPlot(view, scale, levels) if isinstance(view, Map) else HeatMapPlot(view, scale)
    return [plots[id(view)] for view in views]


class Sheet:
    """A page at one size. Without a `height` it takes its natural one; with `may_grow` it grows rather than cramp."""

    def __init__(
        self, surface: Surface, page: Page, look: Look, width: float, height: float | None, may_grow: bool = False
    ) -> None:
        self._surface, self._page, self._look, self._width = surface, page, look, width
        self._heading = Heading(surface, page.title, page.legend, width - 12, 0.25 * (height or _TALL))
        self._top = self._heading.height + 5 if self._heading.height else 0
        self._scale = page.plots[0].colour_scale(look) if page.shares_scale else None
        self._bar_height = float(np.clip((height or _TALL) - self._top - 50, 40, 260))
        self._bar = self._scale and ColourBar(surface, self._scale, self._bar_height, 0.2 * width)
        self._room = width - (self._bar.width + 2 if self._bar else 0)
        self._right = self._room
        self.slots: list[Slot] = []
        if page.is_grid and page.plots:
            self._arrange(height, may_grow)
        elif page.plots:
            height = (
                height or Panel(surface, page.plots[0], Slot(Rect(0, 0, width, _TALL)), None, look).natural_height()
            )
            self.slots = [Slot(Rect(0, 0, width, height))]
        self.height = max([height or self._top + 20] + [slot.cell.bottom for slot in self.slots])

    def _arrange(self, height: float | None, may_grow: bool) -> None:
        page, plots, look = self._page, self._page.plots, self._look
        fitting = max(1, min(page.columns, int(self._room // (95 if page.all_maps else 190 if may_grow else 140))))
        columns = self._choose_columns(height) if height and may_grow and page.all_maps else fitting
        columns -= columns > 2 and columns % 2 > page.columns % 2  # plots that come in pairs stay side by side
        rows = math.ceil(len(plots) / columns)
        same = len({(plot.zoom_key(look), plot.home[:2], plot.x.title) for plot in plots}) == 1
        same_maps = same and page.all_maps
        shares_y = same_maps or (same and len({(plot.home, plot.y.title, *plot.y.names) for plot in plots}) == 1)
        shares_x = same_maps or (same and not len(plots) % columns and len({tuple(p.x.names) for p in plots}) == 1)
        trial = Rect(0, 0, self._room / columns, _TALL if height is None else max((height - self._top) / rows, 150))
        model = Slot(trial, minor=True, legend=not page.legend, colour_bar=not self._bar)
        # Maps differ only in their titles, so the one with the longest stands for all.
        tried = [max(plots, key=lambda plot: len(plot.title))] if same_maps else plots[:30]
        panels = [Panel(self._surface, plot, model, None, look) for plot in tried]
        left, bottom = (math.ceil(max(getattr(panel, side) for panel in panels)) for side in ("left", "bottom"))
        left += 4 * same_maps  # room for the labels of a zoomed map
        gutter, foot = left * shares_y, bottom * shares_x
        width = int((self._room - gutter) / columns)
        model = replace(model, cell=Rect(0, 0, width + gutter, trial.height), least_left=left, least_bottom=bottom)
        panels = [Panel(self._surface, plot, model, None, look) for plot in tried]
        model = replace(model, least_top=max(panel.top for panel in panels))
        natural = math.ceil(max(panel.natural_height() for panel in panels) - foot)
        row = natural if height is None else int((height - self._top - foot) / rows)
        if page.all_maps and height:
            row = natural if may_grow and row < 0.7 * natural and row < 110 else min(row, natural)
        elif may_grow:
            row = max(row, math.ceil(model.least_top + bottom - foot) + 70)
        offset = 0
        if same_maps and row < natural:  # close the gaps that low maps leave between them
            slim = Panel(
                self._surface, tried[0], replace(model, cell=Rect(0, 0, width + gutter, row + foot)), None, look
            )
            wanted = max(slim.frame.rect.width + width - slim.area.width, slim.heading_width + 12)
            offset, width = (width - min(width, math.ceil(wanted))) * columns // 2, min(width, math.ceil(wanted))
        self._right = offset + gutter + columns * width
        for number in range(len(plots)):
            down, across = divmod(number, columns)
            first, last = across == 0 or not shares_y, down == rows - 1 or not shares_x
            x, y = offset + gutter + across * width, self._top + down * row
            cell = Rect(x - gutter * first, y, x + width, y + row + foot * last)
            margins = {"least_left": left * first, "least_bottom": bottom * last}
            self.slots.append(replace(model, cell=cell, x_labels=last, y_labels=first, **margins))

    def _choose_columns(self, height: float) -> int:
        """On screen, maps take the arrangement that shows them all largest, if that is large enough to read."""
        page = self._page
        aspect = page.plots[0].natural_height(1000, self._look) / 1000

        def map_width(columns: int) -> float:
            tallest = (height - self._top - 18) / math.ceil(len(page.plots) / columns) - 28
            return min((self._room - 40) / columns - 10, tallest / aspect)

        step = 1 if page.columns % 2 else 2
        best = max(range(step, len(page.plots) + 1, step), key=map_width)
        if map_width(best) ** 2 * aspect >= 72**2:
            return best
        return max(1, min(len(page.plots), int((self._room - 40) // max(125, 100 / math.sqrt(aspect)))))

    def draw_shared(self, scrolled: float = 0, in_sight: float = math.inf) -> Targets:
        """The title, legend and colour bar of a grid. The bar stays in sight while the page scrolls."""
        targets = self._heading.draw(6, self._width - 6, 4, self._look)
        if self._scale:
            top, bottom = self._top + self.slots[0].least_top + 9, min(self.slots[-1].cell.bottom, in_sight) - 22
            length = max(30, min(self._bar_height, bottom - top))
            top = round(scrolled + (top + bottom - length) / 2)
            bar = ColourBar(self._surface, self._scale, length, 0.2 * self._width)
            targets += bar.draw(min(self._right - 4, self._width - bar.width - 2), top, top + length, self._look)
        return targets
