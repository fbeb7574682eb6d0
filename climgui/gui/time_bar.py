"""The time cursor: a slider, steps, play and a date to type."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QSlider, QWidget

from climgui.cf.calendars import format_time, parse_time
from climgui.cf.time_axis import nearest_step
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.timestamps import GREGORIAN
from climgui.gui.jobs import LatestRequest, failure_of
from climgui.gui.theme import icon
from climgui.gui.widgets import DropDown, row, switch, tool
from climgui.gui.workspace import Workspace

_FRAME_RATES = (2, 5, 10, 30)


class TimeBar(QWidget):
    """The slider runs over the selected period and season. A typed date may be any of the record's."""

    def __init__(self, workspace: Workspace, is_drawing: Callable[[], bool]) -> None:
        super().__init__()
        self.setVisible(False)
        self._workspace, self._is_drawing = workspace, is_drawing
        self._times, self._calendar = np.empty(0, np.int64), GREGORIAN
        self._selected, self._selecting = self._times, LatestRequest(workspace.jobs)
        self.play = switch("play", "Play through time")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Time")
        self.date = QLineEdit()
        self.date.setAccessibleName("Date")
        self.date.setToolTip("The time cursor. Type a date to go there.")
        self.date.setFixedWidth(self.fontMetrics().horizontalAdvance("0000-00-00 00:00") + 16)
        self.rate = DropDown("Steps a second")
        self.rate.fill([f"{rate} /s" for rate in _FRAME_RATES], 2)
        self.rate.setToolTip("Steps a second while playing")
        self.rate.setFixedWidth(self.fontMetrics().horizontalAdvance("00 /s") + 36)
        back, forward = (
            tool("back", "Step back", lambda: self.step(-1)),
            tool("forward", "Step forward", lambda: self.step(1)),
        )
        self.setLayout(row(self.play, back, forward, self.slider, self.date, self.rate, spacing=3))
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self.play.toggled.connect(self._play)
        self.rate.activated.connect(lambda: self._play(self.play.isChecked()))
        self.slider.valueChanged.connect(lambda step: workspace.set_time(int(self._selected[step])))
        self.date.editingFinished.connect(self._go_to_date)
        workspace.source_changed.connect(self._take_source)
        workspace.selection_changed.connect(self._take_selection)
        workspace.focus_changed.connect(self._follow)

    def step(self, steps: int) -> None:
        self.slider.setValue(self.slider.value() + steps)

    def _take_source(self) -> None:
        opened = self._workspace.source
        self.play.setChecked(False)
        self._times = opened.source.times if opened else self._times[:0].copy()
        self._calendar = opened.source.calendar if opened else GREGORIAN
        self.setVisible(len(self._times) > 1)
        self._slide_over(self._times)
        self._take_selection()

    def _take_selection(self) -> None:
        opened, times, calendar = self._workspace.source, self._times, self._calendar
        when = {name: opened.selection[name] for name in ("period", "season") if opened and name in opened.selection}
        if not when:
            self._selecting.cancel()
            self._slide_over(times)
            return

        def work(progress: Progress) -> np.ndarray:
            from climgui.data.selection import Selection
            from climgui.data.timeline import SelectedTimes, select_times

            record = SelectedTimes.of_steps(times, np.arange(len(times)), calendar)
            return select_times(record, Selection(**when), progress).times

        self._selecting.request(work, self._slide_over, lambda _: self._slide_over(times))  # the form says why

    def _slide_over(self, times: np.ndarray) -> None:
        self._selected = times
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(max(len(times) - 1, 0))
            self.slider.setPageStep(max(len(times) // 50, 1))
        self._follow()

    def _follow(self) -> None:
        if len(self._times):
            time = self._workspace.focus.time
            with QSignalBlocker(self.slider):
                self.slider.setValue(nearest_step(self._selected, time))
            shown = self._selected[0] if time is None else self._times[nearest_step(self._times, time)]
            self.date.setText(format_time(shown, self._calendar))

    def _go_to_date(self) -> None:
        if self.date.isModified() and len(self._times):
            try:
                time = parse_time(self.date.text(), self._calendar)
                self._workspace.set_time(self._times[nearest_step(self._times, time)])
            except ClimguiError as error:
                self._workspace.refused.emit(failure_of(error))
            self._follow()

    def _play(self, playing: bool) -> None:
        self.play.setIcon(icon("pause" if playing else "play"))
        if not playing:
            self._timer.stop()
            return
        if self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._timer.start(1000 // _FRAME_RATES[self.rate.currentIndex()])

    def _advance(self) -> None:
        """A slow file plays slowly, and skips nothing."""
        if self.slider.value() == self.slider.maximum():
            self.play.setChecked(False)
        elif not self._is_drawing():
            self.step(1)
