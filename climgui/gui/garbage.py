"""Garbage collection on the window's thread only: a Qt object destroyed on a worker crashes the program."""

import gc
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

_TICK_MS = 500
_YOUNG_OBJECTS = 2000
_TICKS_BETWEEN_FULL = 10


class Collector(QObject):
    def __init__(self, parent: QObject, is_idle: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._is_idle, self._was_enabled = is_idle, gc.isenabled()
        gc.disable()
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        if self._was_enabled:
            gc.enable()

    def _collect(self) -> None:
        young, _, rounds = gc.get_count()
        if rounds >= _TICKS_BETWEEN_FULL and self._is_idle():  # a full pass is slow enough to be felt
            gc.collect()
        elif young > _YOUNG_OBJECTS:
            gc.collect(1)
