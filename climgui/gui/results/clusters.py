"""A result's clusters, all in sight: a click highlights one, a double click renames it, and its square recolours it."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QMouseEvent, QPixmap
from PySide6.QtWidgets import QColorDialog, QFrame, QMenu, QToolButton, QWidget

from climgui.gui.dialogs import show_dialog
from climgui.gui.open_results import OpenResult
from climgui.gui.results.renaming import RenamableLabel
from climgui.gui.widgets import clear_layout, column, label, row, set_state, tip
from climgui.gui.workspace import Workspace
from climgui.plotting.colours import CLUSTER_COLOURS, cluster_colour

_HELP = "Click to highlight, and double-click to rename."
_COLOUR_NAMES = (  # of the first of `CLUSTER_COLOURS`
    *("Blue", "Orange", "Green", "Pink", "Sky blue", "Vermilion"),
    *("Brown", "Khaki", "Lavender", "Purple", "Red", "Dark green"),
)


class ClusterRow(QFrame):
    clicked = Signal()
    recoloured = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "cluster")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.swatch, self.name, self._share = QToolButton(autoRaise=True), RenamableLabel("Name"), label(role="muted")
        self.swatch.setToolTip("Choose its colour")
        self.swatch.setAccessibleName("Colour")
        self.swatch.setFixedSize(19, 19)
        self.swatch.clicked.connect(self._offer_colours)
        line = row(self.swatch, self.name, self._share, spacing=3)
        line.setContentsMargins(0, 0, 4, 0)
        line.setStretch(1, 1)
        self.setLayout(line)
        self._colour = ""

    def show_cluster(self, name: str, share: float, colour: str) -> None:
        self._colour = colour
        self.name.set_text(name)
        self._share.setText(f"{share:.0%}")
        self.swatch.setIcon(_square(colour))
        self.setAccessibleName(name)
        self.setToolTip(tip(f"{name}: {share:.1%} of the time.\n{_HELP}"))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.name.mouseDoubleClickEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.clicked.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.name.edit()
        else:
            super().keyPressEvent(event)

    def _offer_colours(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for colour, name in zip(CLUSTER_COLOURS, _COLOUR_NAMES, strict=False):
            menu.addAction(_square(colour), name, partial(self.recoloured.emit, colour))
        menu.addAction("Another colour…", self._ask_for_colour)
        menu.popup(self.swatch.mapToGlobal(self.swatch.rect().bottomLeft()))

    def _ask_for_colour(self) -> None:
        dialog = QColorDialog(QColor(self._colour), self)
        dialog.colorSelected.connect(lambda colour: self.recoloured.emit(colour.name()))
        show_dialog(dialog)


class ClusterList(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._lines = workspace, column(spacing=0)
        self._entry: OpenResult | None = None
        self.rows: list[ClusterRow] = []
        self._before_click: int | None = None  # the highlight, which the first half of a double click must not change
        self.heading = label(role="heading")
        heading = row(self.heading, None, label("double-click to rename", "muted"))
        self.setLayout(column(heading, self._lines, spacing=3))
        workspace.focus_changed.connect(self._follow)
        workspace.commit_requested.connect(self._finish_renaming)

    def show_result(self, entry: OpenResult | None) -> None:
        if entry is not self._entry or (entry and len(entry.clusters) != len(self.rows)):
            self._finish_renaming()
            clear_layout(self._lines)
            self._entry, self.rows = entry, [self._add(entry, k) for k in range(len(entry.clusters))] if entry else []
        self.setVisible(bool(self.rows))
        if entry:
            self.heading.setText(entry.result.clusters_title)
            colours = entry.shown.cluster_colours
            for cluster, (name, share) in enumerate(entry.clusters):
                self.rows[cluster].show_cluster(name, share, cluster_colour(cluster, colours))
        self._follow()

    def _add(self, entry: OpenResult, cluster: int) -> ClusterRow:
        made, workspace = ClusterRow(), self._workspace
        made.clicked.connect(partial(self._toggle, cluster))
        made.name.double_clicked.connect(lambda: workspace.set_cluster(self._before_click))
        made.name.renamed.connect(lambda name: workspace.relabel(entry, lambda result: result.renamed({cluster: name})))
        made.recoloured.connect(
            lambda code: workspace.relabel(entry, lambda result: result.recoloured({cluster: code}))
        )
        self._lines.addWidget(made)
        return made

    def _toggle(self, cluster: int) -> None:
        before = self._workspace.focus.cluster
        self._workspace.toggle_cluster(cluster)
        self._before_click = before

    def _finish_renaming(self) -> None:
        for each in self.rows:
            each.name.finish()

    def _follow(self) -> None:
        self._before_click = self._workspace.focus.cluster
        for cluster, each in enumerate(self.rows):
            set_state(each, "chosen", cluster == self._workspace.focus.cluster)


def _square(colour: str) -> QIcon:
    square = QPixmap(13, 13)
    square.fill(QColor(colour))
    return QIcon(square)
