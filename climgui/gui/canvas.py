"""Any view on screen. A `Pane` chooses one and builds it on a worker, and its `ViewWidget` shows it.

What a view looks like is decided in `climgui.plotting`, for the window and files alike.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QSlider, QStackedLayout, QStackedWidget, QWidget

from climgui.core.errors import ClimguiError
from climgui.core.figure_style import FigureStyle, style_under
from climgui.core.formatting import value_text
from climgui.core.progress import Progress
from climgui.core.views import Chart, Control, Focus, Offer, Table, View
from climgui.gui.jobs import Jobs, LatestRequest
from climgui.gui.open_results import OpenResult
from climgui.gui.open_sources import OpenSource
from climgui.gui.plot_view import PlotView
from climgui.gui.table_view import TableView
from climgui.gui.widgets import DropDown, FoldedNote, clear_layout, column, label, row, text_width
from climgui.plotting.colours import DARK, LIGHT
from climgui.plotting.map_lines import Box
from climgui.plotting.page import page_of

_PATIENCE_MS = 400  # after which an outdated view gives way to a word that the new one is coming
_CONTROLS_ACROSS = 3


class Drawing(NamedTuple):
    view: View | None
    note: str = ""  # what was assumed, or why there is no view


@dataclass(frozen=True, eq=False)
class ViewChoice:
    """One line of a panel's drop-down: a result's offer, or a view of the source itself."""

    name: str
    title: str
    draw: Callable[[Focus, Progress], Drawing]
    controls: Sequence[Control] = ()
    follows: Sequence[str] = ()
    owner: OpenResult | OpenSource | None = None  # which keeps its style
    style_key: Callable[[Focus], str] = lambda _: ""

    @classmethod
    def of(cls, offer: Offer, owner: OpenResult | None = None) -> ViewChoice:
        def draw(focus: Focus, _: Progress) -> Drawing:
            return Drawing(offer.build(focus))

        return cls(offer.name, offer.title, draw, offer.controls, offer.follows, owner, offer.style_key)

    def style(self, focus: Focus) -> FigureStyle:
        return style_under(self.owner.styles if self.owner else {}, self.style_key(focus))


class Pane(QFrame):
    """One view out of several, built again when what it follows changes. Its owner gives `chooser` a place."""

    chosen = Signal(str)  # by the user
    control_set = Signal(str, object)
    drawn = Signal()

    def __init__(self, jobs: Jobs, name: str) -> None:
        super().__init__()
        self.setProperty("role", "sheet")
        self.chooser, self.controls, self.canvas = DropDown(name), ControlBar(), ViewWidget()
        self.message, self.note = label(role="muted", wrap=True), FoldedNote()
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(16)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.message)
        self._stack.addWidget(self.canvas)
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumSize(160, 110)
        self.setLayout(column(self.controls, self._stack, self.note, spacing=0))
        self.note.hide()
        for part in self.canvas.findChildren(QWidget):
            part.setAcceptDrops(False)  # dropped files are for the window
        self.choices: Sequence[ViewChoice] = ()
        self.current: ViewChoice | None = None
        self.building = LatestRequest(jobs)
        self._focus = Focus()
        self._waiting = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._waiting.timeout.connect(lambda: self._say("Working…"))
        self.chooser.activated.connect(self._picked)
        self.controls.chosen.connect(self.control_set)

    @property
    def chosen_name(self) -> str:
        return self.current.name if self.current else ""

    def offer(self, choices: Sequence[ViewChoice], name: str, marks_data: bool = False) -> None:
        """Show the one of that name, or else the first. With `marks_data`, views of open data say that they are."""
        names = [choice.name for choice in choices]
        position = names.index(name) if name in names else 0
        self.choices = choices
        is_data = [marks_data and isinstance(choice.owner, OpenSource) for choice in choices]
        titles = [
            f"{each.title} (input data)" if own else each.title for each, own in zip(choices, is_data, strict=True)
        ]
        self.chooser.fill(titles, position)
        self._take(choices[position] if choices else None)

    def choose(self, name: str) -> None:
        if name in (names := [choice.name for choice in self.choices]):
            self.chooser.setCurrentIndex(names.index(name))
            self._take(self.choices[names.index(name)])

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

    def restyle(self) -> None:
        """Draw the view again if it has been given another style."""
        view = self.canvas.view
        if self.current and view is not None and view.style != self.current.style(self._focus):
            self._build(self.current, interrupt=True, keep_range=True)

    def stop(self) -> None:
        self.building.cancel()
        self._waiting.stop()

    def _picked(self, position: int) -> None:
        self._take(self.choices[position])
        self.chosen.emit(self.chosen_name)

    def _take(self, choice: ViewChoice | None) -> None:
        if choice is self.current:
            return
        self.current = choice
        self.controls.show_controls(choice.controls if choice else (), self._focus)
        if choice:
            self._waiting.start()
            self._build(choice, interrupt=True, keep_range=False)
        else:
            self.stop()
            self._show(False, Drawing(None))

    def _build(self, choice: ViewChoice, interrupt: bool, keep_range: bool) -> None:
        work = partial(_prepared, choice, self._focus, choice.style(self._focus))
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
            self.note.show_text(drawing.note)
        self.drawn.emit()

    def _say(self, text: str) -> None:
        self.canvas.show_view(None)
        self.message.setText(text)
        self.note.hide()
        self._stack.setCurrentWidget(self.message)


def _prepared(choice: ViewChoice, focus: Focus, style: FigureStyle, progress: Progress) -> Drawing:
    view, note = choice.draw(focus, progress)
    if view is None:
        return Drawing(None, note)
    progress.check()
    try:
        view = view if view.style == style else replace(view, style=style)
        prepare(view)
    except ClimguiError as error:  # it must stay in sight, so that its style can be mended
        view, note = replace(view, style=FigureStyle()), f"The style is not applied. {error}"
        prepare(view)
    return Drawing(view, note)


def _depends_on(choice: ViewChoice, focus: Focus) -> list[Any]:
    return [*(getattr(focus, name) for name in choice.follows), *map(focus.value, choice.controls)]


def _same_frame(before: Any, after: Any) -> bool:
    """A map keeps its zoom through time, but a chart of another time has axes of its own."""
    return type(before) is type(after) and (not isinstance(after, Chart) or before.style != after.style)


class ControlWidget(QWidget):
    chosen = Signal(str, object)

    def __init__(self, control: Control) -> None:
        super().__init__()
        self.setObjectName(control.name)
        self._control, self._readout = control, label()
        self.editor: QSlider | DropDown
        if control.slider:
            self.editor = QSlider(Qt.Orientation.Horizontal)
            self.editor.setMaximum(len(control.values) - 1)
            self.editor.setPageStep(1)
            self.editor.setAccessibleName(control.label)
            self.editor.valueChanged.connect(self._choose)
            self._readout.setMinimumWidth(self.fontMetrics().horizontalAdvance(value_text(control.values[-1])) + 8)
        else:
            self.editor = DropDown(control.label)
            self.editor.addItems([*map(value_text, control.values)])
            self.editor.setMinimumWidth(min(max(text_width(value_text(value)) for value in control.values) + 30, 130))
            self.editor.setSizeAdjustPolicy(DropDown.SizeAdjustPolicy.AdjustToContents)
            self.editor.activated.connect(self._choose)
        self.setLayout(
            row(label(control.label, "muted"), self.editor, self._readout, *([] if control.slider else [None]))
        )

    def follow(self, focus: Focus) -> None:
        value, values = focus.value(self._control), list(self._control.values)
        position = values.index(value) if value in values else 0
        with QSignalBlocker(self.editor):
            if isinstance(self.editor, QSlider):
                self.editor.setValue(position)
                self._readout.setText(value_text(value))
            else:
                self.editor.setCurrentIndex(position)

    def _choose(self, position: int) -> None:
        self.chosen.emit(self._control.name, self._control.values[position])


class ControlBar(QWidget):
    """The choices above a view."""

    chosen = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.setVisible(False)
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(6)
        self._grid.setVerticalSpacing(2)
        self._grid.setContentsMargins(6, 3, 2, 0)
        self.widgets: list[ControlWidget] = []

    def show_controls(self, controls: Sequence[Control], focus: Focus) -> None:
        clear_layout(self._grid)
        self.widgets = [ControlWidget(control) for control in controls if len(control.values) > 1]
        for position, widget in enumerate(self.widgets):
            self._grid.addWidget(widget, *divmod(position, _CONTROLS_ACROSS))
            widget.chosen.connect(self.chosen)
        self.setVisible(bool(self.widgets))
        self.follow(focus)

    def leave_out(self, names: Sequence[str]) -> None:
        """Hide those that stand elsewhere."""
        for widget in self.widgets:
            widget.setVisible(widget.objectName() not in names)
        self.setVisible(any(widget.objectName() not in names for widget in self.widgets))

    def follow(self, focus: Focus) -> None:
        for widget in self.widgets:
            widget.follow(focus)


def prepare(view: View | None) -> None:
    """The slow part of showing a view. It touches no Qt, and is meant for a worker thread."""
    if view is not None and not isinstance(view, Table):
        page_of(view)


class ViewWidget(QWidget):
    cluster_clicked = Signal(int)
    time_clicked = Signal(object)  # seconds, which do not fit Qt's int
    point_clicked = Signal(float, float)  # latitude, and longitude as the data count it
    box_drawn = Signal(float, float, float, float)  # south, north, west, east; west exceeds east across the seam
    spans_chosen = Signal(object)  # (n, 2) start and end times
    hovered = Signal(str)  # plain text; empty when the pointer leaves

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.view: View | None = None
        self.plots = PlotView(self)
        self.table: TableView | None = None  # made when first needed
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.plots)
        self.setFocusProxy(self.plots)
        for name in ("cluster_clicked", "time_clicked", "point_clicked", "box_drawn", "spans_chosen", "hovered"):
            getattr(self.plots, name).connect(getattr(self, name))

    def sizeHint(self) -> QSize:
        return QSize(700, 280)

    def show_view(self, view: View | None, keep_range: bool = False) -> None:
        """With `keep_range`, a zoom carries over to a view with the same axes or grid."""
        self.view = view
        self._change_look(cluster_colours=view.cluster_colours if view else {})
        if isinstance(view, Table):
            table = self.table or self._make_table()
            table.show_table(view, keep_range)
            self.plots.show_page(None, False)
            self._stack.setCurrentWidget(table)
            self.setFocusProxy(table.cells)
        else:
            self.plots.show_page(None if view is None else page_of(view), keep_range)
            self._stack.setCurrentWidget(self.plots)
            self.setFocusProxy(self.plots)
        self.setAccessibleDescription(view.title if view else "")

    def _make_table(self) -> TableView:
        self.table = TableView(self)
        self.table.set_look(self.plots.look)
        self._stack.addWidget(self.table)
        for name in ("cluster_clicked", "time_clicked", "hovered"):
            getattr(self.table, name).connect(getattr(self, name))
        return self.table

    def _change_look(self, **changes: Any) -> None:
        look = replace(self.plots.look, **changes)
        if look != self.plots.look:
            self.plots.set_look(look)
            if self.table:
                self.table.set_look(look)

    def set_cluster(self, cluster: int | None) -> None:
        self._change_look(cluster=cluster)

    def set_dark(self, dark: bool) -> None:
        self._change_look(theme=DARK if dark else LIGHT)

    def as_shown(self) -> View | None:
        """The view with its zoom built in, so that it is saved as it is on the screen."""
        return self.view and replace(self.view, zooms=[tile.zoom for tile in self.plots.tiles])

    def set_time(self, time: int | None) -> None:
        self.plots.overlays.time = time
        self.plots.refresh()

    def set_spans(self, spans: np.ndarray | None) -> None:
        pairs = None if spans is None else np.reshape(spans, (-1, 2))
        self.plots.overlays.spans = None if pairs is None else pairs[np.argsort(pairs[:, 0])]
        self.plots.refresh()

    def set_place(self, point: tuple[float, float] | None, box: Box | None = None) -> None:
        """`point` is latitude and longitude."""
        self.plots.overlays.point, self.plots.overlays.box = point, box
        self.plots.refresh()

    def set_draw_mode(self, draws: bool) -> None:
        self.plots.draw_mode = draws

    def reset_zoom(self) -> None:
        self.plots.reset_zoom()
