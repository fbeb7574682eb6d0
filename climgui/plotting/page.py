"""Page layout: a view's plots are prepared once (`Page`), given their places at one size (`Sheet`), and each fitted
into its place with its heading, axes and colour bar (`Subplot`).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from weakref import WeakKeyDictionary

import numpy as np

from climgui.core.views import Chart, Grid, HeatMap, Map, Rose
from climgui.plotting.axes import FootLabels, SideLabels
from climgui.plotting.chart import ChartPlot
from climgui.plotting.colour_bar import ColourBar, LevelColourBar
from climgui.plotting.colours import ColourScale
from climgui.plotting.contours import contour_levels
from climgui.plotting.heat_map import HeatMapPlot, heat_map_scale
from climgui.plotting.map import MapPlot
from climgui.plotting.plot import Heading, Plot, Targets
from climgui.plotting.rose import RosePlot
from climgui.plotting.styling import finished
from climgui.plotting.surface import Extent, Look, Rect, Surface, box_rows, outline

Drawable = Chart | HeatMap | Map | Rose | Grid
_pages: WeakKeyDictionary[Drawable, Page] = WeakKeyDictionary()
_TALL = 700  # a height for trying out a layout
_NARROW = 500  # a page of maps under this width, which is about 12 cm, has its colour bar below them
_PAD, _CHIP, _LEAST = 5, 14, 12


def page_of(view: Drawable) -> Page:
    """Slow the first time, and kept for as long as the view lives. Any thread may call it."""
    if view not in _pages:
        _pages[view] = Page(finished(view))
    return _pages[view]


class Page:
    def __init__(self, view: Drawable) -> None:
        self.is_grid = isinstance(view, Grid)
        views = list(view.views) if isinstance(view, Grid) else [view]
        self.title = view.title if self.is_grid else ""
        self.columns = max(1, min(view.columns, len(views))) if isinstance(view, Grid) else 1
        self.plots = _plots(views)
        for plot, zoom in zip_longest(self.plots, view.zooms[: len(views)]):
            if isinstance(plot, MapPlot):
                plot.alone = not self.is_grid
                if zoom:
                    plot.crop(Extent(*zoom))
        self.all_maps = bool(views) and all(isinstance(plot, MapPlot) for plot in self.plots)
        several = len(views) > 1
        legends = {tuple(plot.legend) for plot in self.plots if plot.legend}
        self.legend = legends.pop() if several and len(legends) == 1 else ()
        self._clusters = {cluster for view in views for cluster in _clusters_in(view)}
        self.shares_scale = several and len({plot.scale for plot in self.plots}) == 1 and bool(self.plots[0].scale)

    def suited(self, look: Look) -> Look:
        """Nothing fades for the sake of a cluster that is not on the page."""
        return look if look.cluster in self._clusters else replace(look, cluster=None)

    def shared_axes(self, columns: int) -> tuple[bool, bool]:
        """Whether x need be labelled only under the last row, and y only beside the first column."""

        def all_have_same(trait: Callable[[Plot], Hashable]) -> bool:
            return len(set(map(trait, self.plots))) == 1

        if not all_have_same(lambda plot: (plot.zoom_key(), plot.home[:2], plot.x.title)):
            return False, False
        if self.all_maps:
            return True, True
        return (
            len(self.plots) % columns == 0 and all_have_same(lambda plot: tuple(plot.x.names)),
            all_have_same(lambda plot: (plot.home, plot.y.title, *plot.y.names)),
        )


def _clusters_in(view: Chart | HeatMap | Map | Rose) -> Iterator[int]:
    for part in view.marks if isinstance(view, Chart) else [view]:
        for name in ("cluster", "clusters", "row_clusters", "column_clusters"):
            if (clusters := getattr(part, name, None)) is not None:
                yield from np.flatnonzero(np.bincount(np.ravel(clusters).astype(np.intp).clip(-1) + 1)[1:]).tolist()
    if isinstance(view, Map) and view.shares is not None:
        yield from range(np.shape(view.shares)[-1])
    elif isinstance(view, HeatMap | Map) and view.colours.scale == "clusters":
        yield from range(len(ColourScale.fitted(view.colours, [view.values]).names))


def _plots(views: list[Chart | HeatMap | Map | Rose]) -> list[Plot]:
    alike: dict[object, list[HeatMap | Map]] = {}
    for view in views:
        if isinstance(view, HeatMap | Map):
            alike.setdefault((type(view), replace(view.colours, names=tuple(view.colours.names))), []).append(view)
    plots: dict[int, Plot] = {id(view): ChartPlot(view) for view in views if isinstance(view, Chart)}
    roses = [view for view in views if isinstance(view, Rose)]
    plots |= {id(view): RosePlot(view, [each for each in roses if each.colours == view.colours]) for view in roses}
    for group in alike.values():
        if isinstance(group[0], Map):
            plots |= zip(map(id, group), _map_plots([view for view in group if isinstance(view, Map)]), strict=True)
        else:
            scale = heat_map_scale(group[0].colours, [np.asarray(view.values) for view in group])
            plots |= {id(view): HeatMapPlot(view, scale) for view in group if isinstance(view, HeatMap)}
    return [plots[id(view)] for view in views]


def _map_plots(maps: list[Map]) -> list[MapPlot]:
    """Of maps with equal colours. Steps of colour share their edges with the contours of the same field."""
    colours, lined = maps[0].colours, [view for view in maps if view.contours is not None]
    fields, interval = [np.asarray(view.contours) for view in lined], lined[0].contour_interval if lined else None
    is_own = bool(colours.steps and lined) and all(
        np.allclose(field, view.values, equal_nan=True) for field, view in zip(fields, lined, strict=True)
    )
    scale = ColourScale.fitted(
        colours, [np.asarray(view.values) for view in maps], interval=interval if is_own else None
    )
    if is_own and scale.steps and not interval:
        levels = np.linspace(scale.low, scale.high, scale.steps + 1).round(12)
    else:
        levels = contour_levels(fields, interval)
    return [MapPlot(view, scale, levels) for view in maps]


class Sheet:
    """A page at one size. Without a `height` it takes its natural one; with `may_grow` it grows rather than cramp.

    A screen's may grow, and paper's may not.
    """

    def __init__(
        self, surface: Surface, page: Page, look: Look, width: float, height: float | None, may_grow: bool = False
    ) -> None:
        self._surface, self._page, self._look, self._width = surface, page, look, width
        self._heading = Heading(surface, page.title, page.legend, width - 12, 0.25 * (height or _TALL))
        self._top = self._heading.height + 5 if self._heading.height else 0
        self._scale = page.plots[0].scale if page.shares_scale else None
        self._level_bar = None if may_grow else self._bar_below()
        below = self._level_bar.height if self._level_bar else 0
        if self._level_bar:
            self._scale, height = None, height and max(height - below, 40)
        self._make_bar(float(np.clip((height or _TALL) - self._top - 50, 40, 260)))
        self.slots: list[Slot] = []
        if page.is_grid and page.plots:
            self._arrange(height, may_grow)
            if self._bar and (length := self._bar_place(math.inf)[1]) < self._bar_height:
                self._make_bar(length)  # a shorter bar's label may take more lines
                self._arrange(height, may_grow)
        elif page.plots:
            slot = Slot(Rect(0, 0, width, _TALL), colour_bar=not self._level_bar)
            height = height or self._try(page.plots[0], slot).natural_height()
            self.slots = [replace(slot, cell=Rect(0, 0, width, height))]
        self.height = below + max([height or self._top + 20] + [slot.cell.bottom for slot in self.slots])

    def _bar_below(self) -> LevelColourBar | None:
        """Beside the maps of a narrow page, a bar would take a quarter of their width."""
        page = self._page
        scale = page.plots[0].scale if page.all_maps and (page.shares_scale or len(page.plots) == 1) else None
        if scale and not scale.discrete and self._width < _NARROW:
            return LevelColourBar(self._surface, scale, self._width)
        return None

    def _make_bar(self, height: float) -> None:
        self._bar_height = height
        self._bar = self._scale and ColourBar(self._surface, self._scale, height, 0.2 * self._width)
        self._right = self._room = self._width - (self._bar.width + 2 if self._bar else 0)

    def _bar_place(self, in_sight: float) -> tuple[float, float]:
        """Its top and its length."""
        top, bottom = self._top + self.slots[0].least_top + 9, min(self.slots[-1].cell.bottom, in_sight) - 22
        length = max(30, min(self._bar_height, bottom - top))
        return (top + bottom - length) / 2, length

    def _arrange(self, height: float | None, may_grow: bool) -> None:
        """Give a grid's plots their slots, row by row."""
        plots, self.slots = self._page.plots, []
        columns = self._column_count(height, may_grow)
        rows = math.ceil(len(plots) / columns)
        shares_x, shares_y = self._page.shared_axes(columns)
        same_maps = self._page.all_maps and shares_x
        # Such maps differ only in their titles, so the one with the longest stands for all.
        tried = [max(plots, key=lambda plot: len(plot.title))] if same_maps else plots[:30]
        model = self._model_slot(tried, columns, _TALL if height is None else max((height - self._top) / rows, 150))
        if same_maps:  # room for the labels of a zoomed map
            model = replace(model, least_left=model.least_left + 4)

        gutter, foot = model.least_left if shares_y else 0, model.least_bottom if shares_x else 0
        width = int((self._room - gutter) / columns)
        model = replace(model, cell=Rect(0, 0, width + gutter, model.cell.height))
        subplots = [self._try(plot, model) for plot in tried]
        model = replace(model, least_top=max(subplot.top for subplot in subplots))
        natural = math.ceil(max(subplot.natural_height() for subplot in subplots) - foot)
        row = natural if height is None else self._row_height(height, rows, natural, model, foot, may_grow)

        offset = 0
        if same_maps and row < natural:  # close the gaps that low maps leave between them
            slim = self._try(tried[0], replace(model, cell=Rect(0, 0, width + gutter, row + foot)))
            wanted = math.ceil(max(slim.frame.rect.width + width - slim.area.width, slim.heading_width + 12))
            offset, width = max(0, width - wanted) * columns // 2, min(width, wanted)
        self._right = offset + gutter + columns * width
        for number in range(len(plots)):
            down, across = divmod(number, columns)
            x, y = offset + gutter + across * width, self._top + down * row
            slot = replace(model, cell=Rect(x - gutter, y, x + width, y + row + foot))
            self.slots.append(slot.without_labels(x=shares_x and down < rows - 1, y=shares_y and across > 0))

    def _try(self, plot: Plot, slot: Slot) -> Subplot:
        return Subplot(self._surface, plot, slot, None, self._look)

    def _model_slot(self, plots: list[Plot], columns: int, height: float) -> Slot:
        """A slot with margins that hold the labels of each of these plots."""
        cell = Rect(0, 0, self._room / columns, height)
        slot = Slot(cell, minor=True, legend=not self._page.legend, colour_bar=not (self._bar or self._level_bar))
        subplots = [self._try(plot, slot) for plot in plots]
        left, bottom = max(each.left for each in subplots), max(each.bottom for each in subplots)
        return replace(slot, least_left=math.ceil(left), least_bottom=math.ceil(bottom))

    def _row_height(self, height: float, rows: int, natural: int, model: Slot, foot: float, may_grow: bool) -> int:
        """An equal share of the height, unless that would stretch maps or, with `may_grow`, cramp the plots."""
        share = int((height - self._top - foot) / rows)
        if self._page.all_maps:
            return natural if may_grow and share < min(0.7 * natural, 110) else min(share, natural)
        return max(share, math.ceil(model.least_top + model.least_bottom - foot) + 70) if may_grow else share

    def _column_count(self, height: float | None, may_grow: bool) -> int:
        page = self._page
        if height and may_grow and page.all_maps:
            columns = self._columns_of_maps(height)
        else:
            least_width = 95 if page.all_maps else 190 if may_grow else 140
            columns = max(1, min(page.columns, int(self._room // least_width)))
        splits_pairs = columns > 2 and columns % 2 > page.columns % 2
        return columns - 1 if splits_pairs else columns

    def _columns_of_maps(self, height: float) -> int:
        """On screen, maps take the arrangement that shows them all largest, if that is large enough to read."""
        page = self._page
        aspect = page.plots[0].natural_height(1000) / 1000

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
        if self._level_bar:
            self._level_bar.draw(max(slot.cell.bottom for slot in self.slots), self._look)
        if self._scale:
            top, length = self._bar_place(in_sight)
            top = round(scrolled + top)
            bar = ColourBar(self._surface, self._scale, length, 0.2 * self._width)
            targets += bar.draw(min(self._right - 4, self._width - bar.width - 2), top, top + length, self._look)
        return targets


@dataclass(frozen=True)
class Slot:
    """A place for a plot. In a grid, what the plots share is shown once, and their margins are made equal."""

    cell: Rect
    minor: bool = False
    legend: bool = True
    colour_bar: bool = True
    x_labels: bool = True
    y_labels: bool = True
    least_top: float = 0
    least_left: float = 0
    least_bottom: float = 0

    def without_labels(self, x: bool, y: bool) -> Slot:
        """Less the labels, and their margin, of each axis that a neighbour shows."""
        slot = self
        if x:
            cell = slot.cell._replace(bottom=slot.cell.bottom - slot.least_bottom)
            slot = replace(slot, cell=cell, x_labels=False, least_bottom=0)
        if y:
            cell = slot.cell._replace(left=slot.cell.left + slot.least_left)
            slot = replace(slot, cell=cell, y_labels=False, least_left=0)
        return slot


class Subplot:
    def __init__(self, surface: Surface, plot: Plot, slot: Slot, zoom: Extent | None, look: Look) -> None:
        self.plot, self.slot, self._surface, self._look = plot, slot, surface, look
        inner = slot.cell.grown(-_PAD)
        self._chip = _CHIP if plot.cluster is not None and plot.has_swatch else 0
        legend = plot.legend if slot.legend else ()
        width = inner.width - self._chip - (0 if slot.colour_bar and not slot.minor else slot.least_left)
        self._heading = Heading(surface, plot.title, legend, width, 0.3 * inner.height, slot.minor)
        self.heading_width = self._heading.width + self._chip
        self.top = max(self._heading.height, slot.least_top)
        self.left, self.bottom, right = slot.least_left, slot.least_bottom, 0.0 if slot.minor else 6.0
        # Labels depend on the frame and the frame on the labels. Margins only grow, so this settles.
        for _ in range(4):
            before = self.left, self.bottom, right
            left, top = math.ceil(inner.left + self.left), math.ceil(inner.top + self.top + 4)
            width, height = inner.right - right - left, inner.bottom - self.bottom - top
            self.area = Rect(left, top, left + max(int(width), _LEAST), top + max(int(height), _LEAST))
            self.frame = plot.fit(self.area, zoom, look)
            self._make_labels()
            self.left = max(self.left, self._side.width + plot.strips[0] if self._side else 0)
            self.bottom = max(self.bottom, self._foot.height + plot.strips[1] if self._foot else 0)
            right = max(right, self._bar.width if self._bar else 0)
            if before == (self.left, self.bottom, right):
                break

    def _make_labels(self) -> None:
        surface, plot, slot, frame = self._surface, self.plot, self.slot, self.frame
        self._ticks = plot.ticks(frame, self._look)
        self._foot = FootLabels(surface, plot.x, self._ticks[0], frame, slot.cell) if slot.x_labels else None
        self._side = SideLabels(surface, plot.y, self._ticks[1], frame, slot.cell) if slot.y_labels else None
        scale = plot.scale if slot.colour_bar else None
        # A flat map would leave too short a bar to read.
        extra = max(0, min(110, self.area.height) - frame.rect.height) // 2
        self._bar_ends = frame.rect.top - extra, frame.rect.bottom + extra
        self._bar = scale and ColourBar(surface, scale, frame.rect.height + 2 * extra, 0.2 * slot.cell.width)

    def natural_height(self) -> float:
        """The height of cell that suits the plot at this width."""
        return self.slot.cell.height - self.area.height + self.plot.natural_height(self.area.width)

    def draw(self) -> Targets:
        surface, plot, look, rect = self._surface, self.plot, self._look, self.frame.rect
        frames_itself = plot.frames_itself(self.frame, look)
        if not frames_itself:
            self._draw_grid()
        plot.draw(surface, self.frame, look)
        if frames_itself:
            plot.draw_frame(surface, self.frame, look, self.slot.x_labels, self.slot.y_labels)
        if plot.cluster is not None and plot.cluster == look.cluster:
            outline(surface, rect, look.colour(plot.cluster), 3)
        elif plot.boxed and not frames_itself:
            outline(surface, rect, look.tone("frame"), 0.8)
        if look.fades(plot.cluster):
            surface.boxes([rect], look.tone("paper", 0.22))
        for labels, strip in zip((self._side, self._foot), plot.strips, strict=True):
            if labels and not frames_itself:
                labels.draw(rect, strip, look)
        targets = self._bar.draw(rect.right, *self._bar_ends, look) if self._bar else []
        return targets + self._draw_heading()

    def _draw_grid(self) -> None:
        surface, plot, look, frame = self._surface, self.plot, self._look, self.frame
        left, top, right, bottom = frame.rect
        x = frame.x(np.array([at for at, _ in self._ticks[0] if not plot.x.names]))
        y = frame.y(np.array([at for at, _ in self._ticks[1] if not plot.y.names]))
        below, beside = bottom + plot.strips[1], left - plot.strips[0]
        marks = [box_rows(x - 0.4, below, x + 0.4, below + 3.5)]
        if plot.boxed:
            marks.append(box_rows(beside - 3.5, y - 0.4, beside, y + 0.4))
        elif plot.has_grid:
            grid = [box_rows(x - 0.4, top, x + 0.4, bottom), box_rows(left, y - 0.4, right, y + 0.4)]
            surface.boxes(np.vstack(grid), look.tone("grid"))
            marks.append(box_rows(left, bottom, right, bottom + 0.8))
        surface.boxes(np.vstack(marks), look.tone("frame"))

    def _draw_heading(self) -> Targets:
        heading, rect, inner = self._heading, self.frame.rect, self.slot.cell.grown(-_PAD)
        left = max(inner.left, min(rect.left, inner.right - self.heading_width))
        top = (self._bar_ends[0] if self._bar else rect.top) - 4 - heading.height
        targets = heading.draw(left + self._chip, rect.right, top, self._look)
        if self.plot.cluster is not None and self._chip:
            middle = top + heading.font.line / 2 if heading.lines else top - 6
            self._surface.boxes([(left, middle - 5, left + 10, middle + 5)], self._look.colour(self.plot.cluster))
            targets.append((Rect(left, top, left + self._chip + heading.title_width, rect.top), self.plot.cluster))
        return targets
