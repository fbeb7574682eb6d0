"""A page of plots that answers the mouse and the keyboard."""

from __future__ import annotations

from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from climgui.gui.canvas.grip import Grip
from climgui.gui.canvas.overlays import drawn_shape, draws_lasso
from climgui.gui.canvas.page_view import PageView
from climgui.plotting.chart import ChartPlot
from climgui.plotting.map import MapPlot
from climgui.plotting.map_lines import degrees_in_sight
from climgui.plotting.page import Subplot
from climgui.plotting.surface import Extent

_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
_PAN_KEYS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}


class PlotView(PageView):
    cluster_clicked = Signal(int)
    time_clicked = Signal(object)
    point_clicked = Signal(float, float)
    box_drawn = Signal(float, float, float, float)
    spans_chosen = Signal(object)
    hovered = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.draw_mode = False
        self._grip = Grip()
        self.scene().addItem(self._grip)
        self.scene().sigMouseClicked.connect(self._click)
        self._grip.moved.connect(self._zoom)
        self._grip.drawn.connect(self._draw)

    def reset_zoom(self) -> None:
        self.set_zoom([tile for tile in self.tiles if tile.zoom], None)

    def position_of(self, x: float, y: float, number: int) -> QPoint:
        self.bring_up_to_date()
        panel = self.tiles[number].panel
        assert panel, "the plot is out of sight"
        plot = panel.plot
        if isinstance(plot, MapPlot):
            across, up = plot.plane(self.look).projection.to_plane(y, x)
        else:
            across, up = plot.x.place(x), plot.y.place(y)
        return QPoint(round(float(panel.frame.x(across))), round(float(panel.frame.y(up))) - self.scrolled)

    def _on_page(self, position: QPointF) -> tuple[float, float]:
        return position.x(), position.y() + self.scrolled

    def _under(self, x: float, y: float) -> tuple[int, Subplot] | None:
        for number in self.in_sight():
            if panel := self.tiles[number].panel:
                rect, (left, below) = panel.frame.rect, panel.plot.strips
                if rect._replace(left=rect.left - left, bottom=rect.bottom + below).holds(x, y):
                    return number, panel
        return None

    def _key_under(self, x: float, y: float) -> int | None:
        targets = self.shared_targets + [target for number in self.in_sight() for target in self.tiles[number].targets]
        return next((cluster for rect, cluster in targets if rect.holds(x, y)), None)

    def _take_hold(self, position: QPointF) -> None:
        """One grip serves all the plots: it moves to the one under the pointer."""
        if found := self._under(*self._on_page(position)):
            number, panel = found
            # The zoom may be ahead of the picture, since turns of the wheel can come faster than paints.
            frame = panel.plot.fit(panel.area, self.tiles[number].zoom, self.look)
            self._grip.cover(number, frame, self.scrolled, panel.plot.zooms_y)
            self._grip.always_draws = self.draw_mode and _can_draw(panel)
        else:
            self._grip.hide()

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
        elif tile and tile.panel and (key in _ZOOM_KEYS or (key in _PAN_KEYS and tile.zoom)):
            ends = np.reshape(tile.plot.fit(tile.panel.area, tile.zoom, self.look).extent, (2, 2))
            middles = ends.mean(axis=1) + 0.2 * np.ptp(ends, axis=1) * _PAN_KEYS.get(key, 0)
            halves = np.ptp(ends, axis=1) / 2 * _ZOOM_KEYS.get(key, 1)
            self._zoom(sighted[0], Extent(*np.column_stack([middles - halves, middles + halves]).ravel().tolist()))
        else:
            event.ignore()

    def _zoom(self, number: int, wanted: Extent) -> None:
        panel = self.tiles[number].panel if number < len(self.tiles) else None
        if panel is None:
            return
        plot, look = panel.plot, self.look
        frame = plot.fit(panel.area, wanted, look)
        self._grip.cover(number, frame, self.scrolled, plot.zooms_y)
        shared = slice(None if plot.zooms_y else 2)
        alike = [
            t
            for t in self.tiles
            if t.plot.zoom_key(look) == plot.zoom_key(look) and t.plot.home[shared] == plot.home[shared]
        ]
        self.set_zoom(alike, None if frame.extent == plot.fit(panel.area, None, look).extent else frame.extent)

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
        panel, overlays = self.tiles[number].panel if number < len(self.tiles) else None, self.overlays
        if panel and _can_draw(panel):
            overlays.trail_panel = panel
            overlays.trail = [*(overlays.trail or [self._on_page(start)]), self._on_page(position)]
        if finished:
            panel, trail, overlays.trail_panel, overlays.trail = overlays.trail_panel, overlays.trail, None, []
            if panel:
                self._report_drawn(panel, *panel.frame.at(*drawn_shape(panel, trail)))
        self.refresh()

    def _report_drawn(self, panel: Subplot, x: np.ndarray, y: np.ndarray) -> None:
        plot = panel.plot
        if isinstance(plot, MapPlot):
            projection = plot.plane(self.look).projection
            south, north, west, east = degrees_in_sight(projection, Extent(x.min(), x.max(), y.min(), y.max()))
            sides = (-180, 180) if east - west > 359 else map(plot.grid.own_longitude, (west, east))
            self.box_drawn.emit(*(round(float(side), 3) for side in (south, north, *sides)))
        elif isinstance(plot, ChartPlot) and plot.dated_points:
            self.spans_chosen.emit(np.concatenate([layer.spans_within(x, y) for layer in plot.dated_points]))
        else:
            self.spans_chosen.emit(np.array([[round(plot.x.value(x.min())), round(plot.x.value(x.max()))]]))


def _can_draw(panel: Subplot) -> bool:
    return isinstance(panel.plot, MapPlot) or draws_lasso(panel) or panel.plot.x.follows_cursor
