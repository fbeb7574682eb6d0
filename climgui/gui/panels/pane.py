"""One view out of several, built on a worker and built again when what it follows changes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from climgui.core.progress import Progress
from climgui.core.views import Chart, Focus
from climgui.gui.canvas import ViewWidget, prepare
from climgui.gui.items import Drawing, Showable
from climgui.gui.jobs import Jobs, Latest
from climgui.gui.panels.controls import Controls
from climgui.gui.widgets import DropDown, column, label, show_text, tip

_PATIENCE_MS = 400  # after which an outdated view gives way to a word that the new one is coming


class Pane(QFrame):
    """Its owner gives `chooser` a place."""

    chosen = Signal(str)  # by the user
    control_set = Signal(str, object)
    drawn = Signal()

    def __init__(self, jobs: Jobs, name: str) -> None:
        super().__init__()
        self.setProperty("role", "sheet")
        self.chooser, self.controls, self.canvas = DropDown(name), Controls(), ViewWidget()
        self.message, self.note = label(role="muted", wrap=True), label(role="muted")
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(16)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.note.setContentsMargins(6, 0, 6, 2)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.message)
        self._stack.addWidget(self.canvas)
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumSize(160, 110)
        self.setLayout(column(self.controls, self._stack, self.note, spacing=0))
        self.note.hide()
        for part in self.canvas.findChildren(QWidget):
            part.setAcceptDrops(False)  # dropped files are for the window
        self.showables: Sequence[Showable] = ()
        self.current: Showable | None = None
        self.building = Latest(jobs)
        self._focus = Focus()
        self._waiting = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._waiting.timeout.connect(lambda: self._say("Working…"))
        self.chooser.activated.connect(self._picked)
        self.controls.chosen.connect(self.control_set)

    @property
    def chosen_name(self) -> str:
        return self.current.name if self.current else ""

    def offer(self, showables: Sequence[Showable], name: str) -> None:
        """Show the one of that name, or else the first."""
        names = [showable.name for showable in showables]
        position = names.index(name) if name in names else 0
        self.showables = showables
        self.chooser.fill([showable.title for showable in showables], position)
        self._take(showables[position] if showables else None)

    def choose(self, name: str) -> None:
        if any(showable.name == name for showable in self.showables):
            self.offer(self.showables, name)

    def set_focus(self, focus: Focus) -> None:
        before, self._focus = self._focus, focus
        if focus.cluster != before.cluster:
            self.canvas.set_cluster(focus.cluster)
        if focus.time != before.time:
            self.canvas.set_time(focus.time)
        if self.current and _depends_on(self.current, focus) != _depends_on(self.current, before):
            self.controls.follow(focus)
            stepped = focus.controls == before.controls and focus.cluster == before.cluster
            self._build(self.current, interrupt=False, keep_range=stepped)

    def stop(self) -> None:
        self.building.cancel()
        self._waiting.stop()

    def _picked(self, position: int) -> None:
        self._take(self.showables[position])
        self.chosen.emit(self.chosen_name)

    def _take(self, showable: Showable | None) -> None:
        if showable is self.current:
            return
        self.current = showable
        self.controls.show_controls(showable.controls if showable else (), self._focus)
        if showable:
            self._waiting.start()
            self._build(showable, interrupt=True, keep_range=False)
        else:
            self.stop()
            self._show(False, Drawing(None))

    def _build(self, showable: Showable, interrupt: bool, keep_range: bool) -> None:
        work = partial(_prepared, showable, self._focus)
        # A waiting request replaces another, which may have been the first of a new view.
        done = partial(self._show, keep_range and not self._waiting.isActive())
        self.building.request(work, done, lambda text: done(Drawing(None, text)), interrupt=interrupt)

    def _show(self, keep_range: bool, drawing: Drawing) -> None:
        self._waiting.stop()
        if drawing.view is None:
            self._say(drawing.note)
        else:
            self._stack.setCurrentWidget(self.canvas)
            self.canvas.show_view(drawing.view, keep_range=keep_range and _same_frame(self.canvas.view, drawing.view))
            show_text(self.note, drawing.note)
            self.note.setToolTip(tip(drawing.note))
        self.drawn.emit()

    def _say(self, text: str) -> None:
        self.canvas.show_view(None)
        self.message.setText(text)
        self.note.hide()
        self._stack.setCurrentWidget(self.message)


def _prepared(showable: Showable, focus: Focus, progress: Progress) -> Drawing:
    drawing = showable.draw(focus, progress)
    if drawing.view is not None:
        progress.check()
        prepare(drawing.view)
    return drawing


def _depends_on(showable: Showable, focus: Focus) -> list[Any]:
    return [*(getattr(focus, name) for name in showable.follows), *map(focus.value, showable.controls)]


def _same_frame(before: Any, after: Any) -> bool:
    """A map keeps its zoom through time, but a chart of another time has axes of its own."""
    return type(before) is type(after) and not isinstance(after, Chart)
