"""Painting a page of plots. Each plot is kept as a picture, and drawn again only when it changes."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QScrollBar, QWidget

from climgui.gui.canvas.overlays import Overlays
from climgui.gui.canvas.screen import Screen
from climgui.plotting.page import Page, Sheet, Subplot
from climgui.plotting.plot import Plot, Targets
from climgui.plotting.surface import Extent, Look

_PAINT_TIME = 0.02  # seconds after which the rest of a grid waits for the next paint


@dataclass(eq=False)
class Tile:
    plot: Plot
    zoom: Extent | None = None
    panel: Subplot | None = None
    picture: QPixmap | None = None
    targets: Targets = field(default_factory=list)
    stale: bool = True


class PageView(pg.GraphicsView):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, background=None)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.look, self.overlays = Look(), Overlays()
        self.tiles: list[Tile] = []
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
        self.tiles = [Tile(plot) for plot in page.plots] if page else []
        if len(before) != len(self.tiles):
            self.scroll_bar.setValue(0)
        for old, new in zip(before, self.tiles, strict=False):
            if keep_range and old.plot.zoom_key(self.look) == new.plot.zoom_key(self.look):
                # The old picture stays until its turn comes, so that a large grid does not flicker.
                new.zoom, new.panel, new.picture = old.zoom, old.panel, old.picture
        self.set_look(self.look)

    def set_look(self, look: Look) -> None:
        for tile in self.tiles:
            tile.stale = True
            if tile.plot.zoom_key(look) != tile.plot.zoom_key(self.look):
                tile.zoom = None
        self.look, self._sheet = look, None
        self.refresh()

    def set_zoom(self, tiles: list[Tile], zoom: Extent | None) -> None:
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
            if tile.panel and tile.panel.slot.cell != slot.cell:
                tile.panel = tile.picture = None

    def _draw_tile(self, number: int) -> None:
        assert self._sheet
        tile, slot = self.tiles[number], self._sheet.slots[number]
        tile.stale = False
        tile.panel = Subplot(self._screen, tile.plot, slot, tile.zoom, self._shown_look())
        with self._screen.recording(slot.cell, self.look.tone("paper")) as tile.picture:
            tile.targets = tile.panel.draw()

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
                if tile.panel and tile.picture:
                    painter.drawPixmap(QPointF(*tile.panel.slot.cell[:2]), tile.picture)
                    self.overlays.draw(self._screen, tile.panel, self.look)
            self.shared_targets = self._sheet.draw_shared(self.scrolled, self.height())
        painter.restore()
