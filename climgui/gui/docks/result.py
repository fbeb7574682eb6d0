"""The current result: its clusters, where to go next, its summary and notes, and what can be saved."""

import html
import re
from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QToolButton

from climgui.gui.commands.opener import Opener
from climgui.gui.commands.runner import Runner
from climgui.gui.commands.saver import Saver
from climgui.gui.docks.dock import SideDock
from climgui.gui.docks.steps import Steps
from climgui.gui.items import Entry
from climgui.gui.widgets import (
    DropDown,
    Scrolling,
    button,
    column,
    fit_rows,
    label,
    quietly,
    row,
    show_text,
    tab_through,
    tip,
    tool,
)
from climgui.gui.workspace import Workspace
from climgui.plotting.colours import cluster_colour

_CLUSTER_ROWS = 5


class ResultDock(SideDock):
    def __init__(self, workspace: Workspace, opener: Opener, runner: Runner, saver: Saver) -> None:
        self.more = tool("more", "Rerun, compare, copy as command…")
        super().__init__("Result", self.more)
        self._workspace, self._saver = workspace, saver
        self.clusters = QListWidget()
        self.clusters.setAccessibleName("Clusters")
        self.clusters.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clusters.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.steps = Steps(workspace)
        self.summary, self.notes = label(wrap=True), label(role="muted", wrap=True)
        self.summary.setTextFormat(Qt.TextFormat.RichText)
        self.open_data = button("Open its data", workspace.on_result(opener.with_source_of), "link")
        self.exports = DropDown("What to save")
        self.save_button = button("Save…", self._save_export)
        figures = button("All figures…", workspace.on_result(saver.save_figures))
        report = button("Report…", workspace.on_result(saver.save_report))
        self._body = Scrolling(column(self.open_data, self.clusters, self.steps, self.summary, self.notes, None))
        self.set_body(column(self._body, row(self.exports, self.save_button), row(figures, report), spacing=4))

        self.clusters.currentRowChanged.connect(lambda row: workspace.set_cluster(row - 1 if row > 0 else None))
        self.steps.taken.connect(
            lambda entry, *step: opener.with_source_of(entry, partial(runner.take_step, entry, *step))
        )
        self.steps.rebuilt.connect(lambda: tab_through(self.clusters, self.steps, self.exports))
        workspace.result_changed.connect(self._take_result)
        workspace.results_changed.connect(self._name)
        workspace.focus_changed.connect(self._follow_cluster)
        workspace.source_changed.connect(lambda: self.open_data.setVisible(workspace.source is None))

    def set_menu(self, menu: QMenu) -> None:
        self.more.setMenu(menu)
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def _name(self) -> None:
        self.heading.setText(f"Result {self._workspace.result.name}" if self._workspace.result else "Result")

    def _take_result(self) -> None:
        if not (entry := self._workspace.result):
            return
        self._name()
        self.open_data.setVisible(self._workspace.source is None)
        self.summary.setText(_with_tables(entry.summary))
        show_text(self.notes, "\n\n".join(entry.result.notes))
        self.exports.fill([*(export.title for export in entry.exports), "The whole result, to open again"], 0)
        self._list_clusters(entry)
        self._body.verticalScrollBar().setValue(0)

    def _list_clusters(self, entry: Entry) -> None:
        with quietly(self.clusters):
            self.clusters.clear()
            self.clusters.addItem(f"All {len(entry.clusters)}, with no highlight")
            for cluster, (name, share) in enumerate(entry.clusters):
                item = QListWidgetItem(_swatch(cluster), f"{name}  ({share:.0%})", self.clusters)
                item.setToolTip(tip(f"{name}: {share:.1%} of the whole"))
        self.clusters.setVisible(bool(entry.clusters))
        fit_rows(self.clusters, _CLUSTER_ROWS)

    def _follow_cluster(self) -> None:
        cluster = self._workspace.focus.cluster
        with quietly(self.clusters):
            self.clusters.setCurrentRow(0 if cluster is None else cluster + 1)

    def _save_export(self) -> None:
        if entry := self._workspace.result:
            self._saver.save_data(entry, [*entry.exports, None][self.exports.currentIndex()])


def _swatch(cluster: int) -> QIcon:
    square = QPixmap(12, 12)
    square.fill(QColor(cluster_colour(cluster)))
    swatch = QIcon(square)
    swatch.addPixmap(square, QIcon.Mode.Selected)  # or the selection would tint it
    return swatch


def _with_tables(summary: str) -> str:
    """A summary is written for a terminal. Its indented lines, aligned by spaces, become tables here."""
    parts = []
    for indented, lines in groupby(html.escape(summary).splitlines(), lambda line: line.startswith(" ")):
        if indented:
            rows = ("".join(f"<td>{cell}</td>" for cell in re.split(" {2,}", line.strip())) for line in lines)
            parts.append(f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>")
        else:
            parts += [f"<p>{line}</p>" for line in lines]
    return "<style>p { margin: 3px 0 } td { padding: 0 0 1px 5px; font-size: small }</style>" + "".join(parts)
