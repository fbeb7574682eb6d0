"""Panning and zooming with the mouse."""

from __future__ import annotations

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal

from climgui.plotting.surface import Extent, PlotFrame


class Grip(pg.ViewBox):
    """An invisible box over one frame. It turns drags and the wheel into windows, or into a drawn trail."""

    moved = Signal(int, object)  # the plot's number, and the window asked for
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
