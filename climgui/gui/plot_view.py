"""A page of plots on screen: painting it, and answering the mouse and the keyboard."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from climgui.gui.screen import Overlays, Screen, drawn_shape, draws_lasso
from climgui.plotting.chart import ChartPlot
from climgui.plotting.map import MapPlot
from climgui.plotting.map_lines import degrees_in_sight
from climgui.plotting.page import Page, Sheet, Subplot
from climgui.plotting.plot import Plot, Targets
from climgui.plotting.surface import Extent, Look, PlotFrame

_PAINT_TIME = 0.02  # seconds after which the rest of a grid waits for the next paint
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
_PAN_KEYS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}


@dataclass(eq=False)
class PlotTile:
    plot: Plot
    zoom: Extent | None = None
    subplot: Subplot | None = None
    picture: QPixmap | None = None
    targets: Targets = field(default_factory=list)
    stale: bool = True


class PageView(pg.GraphicsView):
    """Paints a page. Each plot is kept as a picture, and drawn again only when it changes."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, background=None)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.look, self.overlays = Look(fills_panel=True), Overlays()
        self.tiles: list[PlotTile] = []
        self.shared_targets: Targets = []
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical, self)
        self.scroll_bar.setSingleStep(30)
        self.scroll_bar.hide()
        self.scroll_bar.valueChanged.connect(self.refresh)
        self._page: Page | None = None
        self._sheet: Sheet | None = None
        self._sheet_size: tuple[int, int] | None = None
        self._screen = Screen(self.font(), 1)
        self._later = QTimer(self, singleShot=True, interval=0)
        self._later.timeout.connect(self.refresh)

    def show_page(self, page: Page | None, keep_range: bool) -> None:
        before, self._page = self.tiles, page
        self.tiles = [PlotTile(plot) for plot in page.plots] if page else []
        if len(before) != len(self.tiles):
            self.scroll_bar.setValue(0)
        for old, new in zip(before, self.tiles, strict=False):
            if keep_range and old.plot.zoom_key() == new.plot.zoom_key():
                # The old picture stays until its turn comes, so that a large grid does not flicker.
                new.zoom, new.subplot, new.picture = old.zoom, old.subplot, old.picture
        self.set_look(self.look)

    def set_look(self, look: Look) -> None:
        for tile in self.tiles:
            tile.stale = True
        self.look, self._sheet = look, None
        self.refresh()

    def set_zoom(self, tiles: list[PlotTile], zoom: Extent | None) -> None:
        for tile in tiles:
            tile.zoom, tile.stale = zoom, True
        self.refresh()

    def refresh(self) -> None:
        self.viewport().update()

    @property
    def scrolled(self) -> int:
        return self.scroll_bar.value()

    def in_sight(self) -> list[int]:
        """The numbers of the plots that can be seen."""
        top, slots = self.scrolled, self._sheet.slots if self._sheet else []
        return [n for n, slot in enumerate(slots) if slot.cell.bottom > top and slot.cell.top < top + self.height()]

    def bring_up_to_date(self) -> None:
        if (self._screen.density, self._screen.base_font) != (self.devicePixelRatioF(), self.font()):
            self._screen, self._sheet = Screen(self.font(), self.devicePixelRatioF()), None
        deadline = time.perf_counter() + _PAINT_TIME
        if self._sheet is None or self._sheet_size != (self.width(), self.height()):
            self._arrange()
        for count, number in enumerate(n for n in self.in_sight() if self.tiles[n].stale):
            if count and time.perf_counter() > deadline:
                self._later.start()
                break
            self._draw_tile(number)

    def _shown_look(self) -> Look:
        return self._page.suited(self.look) if self._page else self.look

    def _arrange(self) -> None:
        width, height = self._sheet_size = self.width(), self.height()
        look = self._shown_look()
        bar_width, overflow = self.scroll_bar.sizeHint().width(), 0
        for room in (width, width - bar_width) if self._page else ():
            assert self._page
            self._sheet = Sheet(self._screen, self._page, look, max(room, 60), max(height, 40), may_grow=True)
            overflow = round(self._sheet.height) - max(height, 40)
            if not overflow:
                break
        self.scroll_bar.setGeometry(width - bar_width, 0, bar_width, height)
        self.scroll_bar.setRange(0, overflow)
        self.scroll_bar.setPageStep(height)
        self.scroll_bar.setVisible(overflow > 0)
        for tile, slot in zip(self.tiles, self._sheet.slots if self._sheet else (), strict=True):
            tile.stale = True
            if tile.subplot and tile.subplot.slot.cell != slot.cell:
                tile.subplot = tile.picture = None

    def _draw_tile(self, number: int) -> None:
        assert self._sheet
        tile, slot = self.tiles[number], self._sheet.slots[number]
        tile.stale = False
        tile.subplot = Subplot(self._screen, tile.plot, slot, tile.zoom, self._shown_look())
        with self._screen.recording(slot.cell, self.look.tone("paper")) as tile.picture:
            tile.targets = tile.subplot.draw()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.bring_up_to_date()
        super().paintEvent(event)

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        painter.fillRect(rect, QColor(self.look.theme.paper))
        if self._sheet is None:
            return
        painter.save()
        painter.translate(0, -self.scrolled)
        with self._screen.painting(painter):
            for tile in (self.tiles[number] for number in self.in_sight()):
                if tile.subplot and tile.picture:
                    painter.drawPixmap(QPointF(*tile.subplot.slot.cell[:2]), tile.picture)
                    self.overlays.draw(self._screen, tile.subplot, self.look)
            self.shared_targets = self._sheet.draw_shared(self.scrolled, self.height())
        painter.restore()


class PlotView(PageView):
    """A page that answers the mouse and the keyboard."""

    cluster_clicked = Signal(int)
    time_clicked = Signal(object)
    point_clicked = Signal(float, float)
    box_drawn = Signal(float, float, float, float)
    spans_chosen = Signal(object)
    hovered = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.draw_mode = False
        self._pan_zoom = PanZoomBox()
        self.scene().addItem(self._pan_zoom)
        self.scene().sigMouseClicked.connect(self._click)
        self._pan_zoom.moved.connect(self._zoom)
        self._pan_zoom.drawn.connect(self._draw)

    def reset_zoom(self) -> None:
        self.set_zoom([tile for tile in self.tiles if tile.zoom], None)

    def _on_page(self, position: QPointF) -> tuple[float, float]:
        return position.x(), position.y() + self.scrolled

    def _under(self, x: float, y: float) -> tuple[int, Subplot] | None:
        for number in self.in_sight():
            if subplot := self.tiles[number].subplot:
                rect, (left, below) = subplot.frame.rect, subplot.plot.strips
                if rect._replace(left=rect.left - left, bottom=rect.bottom + below).holds(x, y):
                    return number, subplot
        return None

    def _key_under(self, x: float, y: float) -> int | None:
        targets = self.shared_targets + [target for number in self.in_sight() for target in self.tiles[number].targets]
        return next((cluster for rect, cluster in targets if rect.holds(x, y)), None)

    def _take_hold(self, position: QPointF) -> None:
        """One box serves all the plots: it moves to the one under the pointer."""
        if found := self._under(*self._on_page(position)):
            number, subplot = found
            # The zoom may be ahead of the picture, since turns of the wheel can come faster than paints.
            frame = subplot.plot.fit(subplot.area, self.tiles[number].zoom, self.look)
            self._pan_zoom.cover(number, frame, self.scrolled, subplot.plot.zooms_y)
            self._pan_zoom.always_draws = self.draw_mode and _can_draw(subplot)
        else:
            self._pan_zoom.hide()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.bring_up_to_date()
        self._take_hold(event.position())
        super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.scroll_bar.maximum() and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.scroll_bar.setValue(self.scrolled - (event.pixelDelta().y() or event.angleDelta().y() // 2))
            return
        self._take_hold(event.position())
        super().wheelEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.buttons():
            return
        x, y = self._on_page(event.position())
        found = self._under(x, y)
        self.hovered.emit(found[1].plot.pick(found[1].frame, x, y, self.look).text if found else "")
        if self._key_under(x, y) is not None or (found and found[1].plot.cluster is not None):
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.viewport().setCursor(Qt.CursorShape.CrossCursor if found else Qt.CursorShape.ArrowCursor)

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit("")
        super().leaveEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, sighted = Qt.Key(event.key()), self.in_sight()
        tile = self.tiles[sighted[0]] if sighted else None
        if key in (Qt.Key.Key_0, Qt.Key.Key_Home):
            self.reset_zoom()
        elif key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.scroll_bar.setValue(self.scrolled + (1 if key == Qt.Key.Key_PageDown else -1) * self.height() * 3 // 4)
        elif tile and tile.subplot and (key in _ZOOM_KEYS or (key in _PAN_KEYS and tile.zoom)):
            ends = np.reshape(tile.plot.fit(tile.subplot.area, tile.zoom, self.look).extent, (2, 2))
            middles = ends.mean(axis=1) + 0.2 * np.ptp(ends, axis=1) * _PAN_KEYS.get(key, 0)
            halves = np.ptp(ends, axis=1) / 2 * _ZOOM_KEYS.get(key, 1)
            self._zoom(sighted[0], Extent(*np.column_stack([middles - halves, middles + halves]).ravel().tolist()))
        else:
            event.ignore()

    def _zoom(self, number: int, wanted: Extent) -> None:
        subplot = self.tiles[number].subplot if number < len(self.tiles) else None
        if subplot is None:
            return
        plot, look = subplot.plot, self.look
        frame = plot.fit(subplot.area, wanted, look)
        self._pan_zoom.cover(number, frame, self.scrolled, plot.zooms_y)
        shared = slice(None if plot.zooms_y else 2)
        alike = [
            t for t in self.tiles if t.plot.zoom_key() == plot.zoom_key() and t.plot.home[shared] == plot.home[shared]
        ]
        self.set_zoom(alike, None if frame.extent == plot.fit(subplot.area, None, look).extent else frame.extent)

    def _click(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        x, y = self._on_page(event.scenePos())
        if event.double():
            self.reset_zoom()
        elif (cluster := self._key_under(x, y)) is not None:
            self.cluster_clicked.emit(cluster)
        elif found := self._under(x, y):
            plot, frame = found[1].plot, found[1].frame
            hit = plot.pick(frame, x, y, self.look)
            if hit.cluster is not None and hit.cluster >= 0:
                self.cluster_clicked.emit(hit.cluster)
            if hit.spans is not None:
                self.spans_chosen.emit(hit.spans)
            if hit.place is not None:
                self.point_clicked.emit(*hit.place)
            if plot.x.follows_cursor:
                self.time_clicked.emit(round(plot.x.value(frame.at(x, y)[0])))

    def _draw(self, number: int, start: QPointF, position: QPointF, finished: bool) -> None:
        subplot, overlays = self.tiles[number].subplot if number < len(self.tiles) else None, self.overlays
        if subplot and _can_draw(subplot):
            overlays.trail_subplot = subplot
            overlays.trail = [*(overlays.trail or [self._on_page(start)]), self._on_page(position)]
        if finished:
            subplot, trail, overlays.trail_subplot, overlays.trail = overlays.trail_subplot, overlays.trail, None, []
            if subplot:
                self._report_drawn(subplot, *subplot.frame.at(*drawn_shape(subplot, trail)))
        self.refresh()

    def _report_drawn(self, subplot: Subplot, x: np.ndarray, y: np.ndarray) -> None:
        plot = subplot.plot
        if isinstance(plot, MapPlot):
            projection = plot.projection
            south, north, west, east = degrees_in_sight(projection, Extent(x.min(), x.max(), y.min(), y.max()))
            sides = (-180, 180) if east - west > 359 else map(plot.grid.own_longitude, (west, east))
            self.box_drawn.emit(*(round(float(side), 3) for side in (south, north, *sides)))
        elif isinstance(plot, ChartPlot) and plot.dated_points:
            self.spans_chosen.emit(np.concatenate([layer.spans_within(x, y) for layer in plot.dated_points]))
        else:
            self.spans_chosen.emit(np.array([[round(plot.x.value(x.min())), round(plot.x.value(x.max()))]]))


def _can_draw(subplot: Subplot) -> bool:
    return isinstance(subplot.plot, MapPlot) or draws_lasso(subplot) or subplot.plot.x.follows_cursor


class PanZoomBox(pg.ViewBox):
    """An invisible box over one frame. It turns drags and the wheel into extents, or into a drawn trail."""

    moved = Signal(int, object)  # the plot's number, and the extent asked for
    drawn = Signal(int, QPointF, QPointF, bool)  # the plot's number, where the drag began and is, and if it is over

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.disableAutoRange()
        self.number, self.always_draws, self._drawing = 0, False, False
        self.sigRangeChangedManually.connect(self._report)

    def cover(self, number: int, frame: PlotFrame, scrolled: float, zooms_y: bool) -> None:
        self.number = number
        self.setGeometry(QRectF(frame.rect.left, frame.rect.top - scrolled, frame.rect.width, frame.rect.height))
        self.setRange(xRange=frame.extent[:2], yRange=frame.extent[2:], padding=0)
        self.updateMatrix()
        self.setMouseEnabled(True, zooms_y)
        self.show()

    def _report(self) -> None:
        across, up = self.viewRange()
        self.moved.emit(self.number, Extent(*across, *up))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.isStart():
            shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._drawing = event.button() == Qt.MouseButton.LeftButton and (self.always_draws or shifted)
        if self._drawing:
            event.accept()
            self.drawn.emit(
                self.number, QPointF(event.buttonDownScenePos()), QPointF(event.scenePos()), event.isFinish()
            )
        else:
            super().mouseDragEvent(event, axis)
