"""Results in the window: the current one's dock and next steps, the tabs of past ones, and two side by side."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QMenu, QPushButton, QTabBar, QToolButton, QWidget

from climgui.analyses import all_analyses
from climgui.core.options import Option, options_of
from climgui.core.result import NextStep
from climgui.core.views import Focus
from climgui.gui.analysis import RunCommands
from climgui.gui.canvas import Pane, ViewChoice
from climgui.gui.dialogs import ask, fixed_text
from climgui.gui.forms import Form
from climgui.gui.jobs import Jobs, LatestRequest
from climgui.gui.opening import OpenCommands
from climgui.gui.saving import SaveCommands
from climgui.gui.widgets import (
    DropDown,
    ScrollArea,
    SideDock,
    WrappingButton,
    button,
    clear_layout,
    column,
    escape_mnemonics,
    fit_rows,
    label,
    link,
    row,
    show_text,
    tab_through,
    tip,
    tool,
)
from climgui.gui.workspace import OpenResult, Workspace
from climgui.plotting.colours import cluster_colour

_CLUSTER_ROWS = 5


class ResultDock(SideDock):
    """The current result: its clusters, where to go next, its summary and notes, and what can be saved."""

    def __init__(self, workspace: Workspace, opener: OpenCommands, runner: RunCommands, saver: SaveCommands) -> None:
        self.more = tool("more", "Rerun, compare, copy as command…")
        super().__init__("Result", self.more)
        self._workspace, self._saver = workspace, saver
        self.clusters = QListWidget()
        self.clusters.setAccessibleName("Clusters")
        self.clusters.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clusters.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.steps = NextStepButtons(workspace)
        self.summary, self.notes = label(wrap=True), label(role="muted", wrap=True)
        self.summary.setTextFormat(Qt.TextFormat.RichText)
        self.open_data = button("Open its data", workspace.on_result(opener.with_source_of), "link")
        self.open_series = WrappingButton(
            "step", workspace.on_result(opener.open_series), label("Analyse its series", wrap=True), margin=5
        )
        self.open_series.setToolTip("Open the series as data, with no need to save them first.")
        self.exports = DropDown("What to save")
        self.save_button = button("Save…", self._save_export)
        figures = button("All figures…", workspace.on_result(saver.save_figures))
        report = button("Report…", workspace.on_result(saver.save_report))
        parts = (self.open_data, self.clusters, self.steps, self.open_series, self.summary, self.notes)
        self._body = ScrollArea(column(*parts, None))
        self.set_body(column(self._body, row(self.exports, self.save_button), row(figures, report), spacing=4))

        self.clusters.currentRowChanged.connect(lambda row: workspace.set_cluster(row - 1 if row > 0 else None))
        self.steps.taken.connect(
            lambda entry, *step: opener.with_source_of(entry, partial(runner.take_step, entry, *step))
        )
        self.steps.rebuilt.connect(lambda: tab_through(self.clusters, self.steps, self.open_series, self.exports))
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
        self.open_series.setVisible(entry.has_series)
        self.summary.setText(_with_tables(entry.summary))
        show_text(self.notes, "\n\n".join(entry.result.notes))
        self.exports.fill([*(export.title for export in entry.exports), "The whole result, to open again"], 0)
        self._list_clusters(entry)
        self._body.verticalScrollBar().setValue(0)

    def _list_clusters(self, entry: OpenResult) -> None:
        with QSignalBlocker(self.clusters):
            self.clusters.clear()
            self.clusters.addItem(f"All {len(entry.clusters)}, with no highlight")
            for cluster, (name, share) in enumerate(entry.clusters):
                item = QListWidgetItem(_swatch(cluster), f"{name}  ({share:.0%})", self.clusters)
                item.setToolTip(tip(f"{name}: {share:.1%} of the whole"))
        self.clusters.setVisible(bool(entry.clusters))
        fit_rows(self.clusters, _CLUSTER_ROWS)

    def _follow_cluster(self) -> None:
        cluster = self._workspace.focus.cluster
        with QSignalBlocker(self.clusters):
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


class NextStepButtons(QWidget):
    """They lead from a result to another run, with the few numbers that such a run asks for."""

    taken = Signal(object, object, object)  # the result, the step, and the numbers set for it
    rebuilt = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._listing = workspace, LatestRequest(workspace.jobs)
        self._rows = column(spacing=3)
        self.setLayout(self._rows)
        self.buttons: dict[str, QPushButton] = {}
        self.forms: dict[str, Form] = {}  # by analysis
        self._typed: dict[str, dict[str, object]] = {}
        self._steps: dict[str, NextStep] = {}
        self._subject: tuple[OpenResult | None, int | None] = None, None
        workspace.focus_changed.connect(self._follow)

    def _follow(self) -> None:
        entry, focus = self._workspace.result, self._workspace.focus
        if (entry, focus.cluster) != self._subject:
            self._subject = entry, focus.cluster
            self.setEnabled(False)  # until the steps are those of this result and cluster
        if entry:
            self._listing.request(lambda _: entry.result.next_steps(focus), partial(self._show, entry.result.analysis))
        else:
            self._listing.cancel()
            self._show("", [])

    def _show(self, current: str, steps: Sequence[NextStep]) -> None:
        before, self._steps = list(self._steps), {step.label: step for step in steps}
        self.setEnabled(True)
        if list(self._steps) == before:
            return
        for name, form in self.forms.items():
            form.commit()
            self._typed[name] = form.values()
        self.buttons, self.forms = {}, {}
        clear_layout(self._rows)
        for analysis in dict.fromkeys(step.analysis for step in steps):
            own = [step for step in steps if step.analysis == analysis]
            for step in own:
                self._add_button(step, onward=analysis != current)
            if analysis != current and (asked := _open_numbers(own)):
                self.forms[analysis] = Form(asked, fold=None)
                self.forms[analysis].set_values(self._typed.get(analysis, {}))
                self._rows.addWidget(self.forms[analysis])
        self.rebuilt.emit()

    def _add_button(self, step: NextStep, onward: bool) -> None:
        take = partial(self._take, step.label)
        if onward:
            made: QPushButton = WrappingButton("step", take, label(step.label, wrap=True), margin=5)
        else:
            made = link(step.label, take, step.label)
        self.buttons[step.label] = made
        self._rows.addWidget(made)

    def _take(self, name: str) -> None:
        step = self._steps[name]
        if form := self.forms.get(step.analysis):
            form.commit()
        self.taken.emit(self._subject[0], step, form.values() if form else {})


def _open_numbers(steps: Sequence[NextStep]) -> list[Option]:
    """The main numbers of the steps' analysis that always have a value, and that the steps leave to the user."""
    given = {name for step in steps for name in step.options}
    declared = options_of(all_analyses()[steps[0].analysis].params)
    return [o for o in declared if o.main and o.type in (int, float) and not o.optional and o.name not in given]


class ResultTabs(QTabBar):
    """Past results, under the panels. The first tab is the data with no result."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(drawBase=False, expanding=False)
        self.setAccessibleName("Past results")
        self.setVisible(False)
        self.setProperty("role", "results")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._workspace = workspace
        self.currentChanged.connect(lambda tab: workspace.choose_result([None, *workspace.results][tab]))
        workspace.results_changed.connect(self._list)
        workspace.result_changed.connect(self._follow)

    def set_menu(self, menu: QMenu) -> None:
        def pop_up(where: QPoint) -> None:
            if self.tabAt(where) > 0:
                self.setCurrentIndex(self.tabAt(where))
                menu.popup(self.mapToGlobal(where))

        self.customContextMenuRequested.connect(pop_up)

    def _list(self) -> None:
        with QSignalBlocker(self):
            while self.count():
                self.removeTab(0)
            self.addTab("Data only")
            for entry in self._workspace.results:
                tab = self.addTab(escape_mnemonics(entry.name))
                settings = (f"{name}: {text}" for name, text in _settings(entry).items() if text != "not set")
                self.setTabToolTip(tab, tip("\n".join(settings)))
                close = tool(
                    "close",
                    f"Remove result {entry.number}",
                    partial(confirm_removal, self.window(), self._workspace, entry),
                )
                close.setFixedSize(20, 18)
                close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                self.setTabButton(tab, QTabBar.ButtonPosition.RightSide, close)
        self.setVisible(bool(self._workspace.results))
        self._follow()

    def _follow(self) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex([None, *self._workspace.results].index(self._workspace.result))


def _settings(entry: OpenResult) -> dict[str, str]:
    return {"analysis": entry.result.analysis} | dict(entry.result.provenance.settings())


def confirm_removal(parent: QWidget, workspace: Workspace, entry: OpenResult) -> None:
    """A result that has a file of its own is removed unasked."""
    remove = partial(workspace.remove_result, entry)
    if entry.result.path:
        remove()
    else:
        ask(parent, "Remove the result", f"Remove {entry.name}? This cannot be undone.", {"&Remove": remove})


class ComparedResult(QWidget):
    changed = Signal()

    def __init__(self, jobs: Jobs, entries: list[OpenResult], entry: OpenResult, dark: bool) -> None:
        super().__init__()
        self._entries, self._focus = entries, Focus()
        self.results, self.pane, self.summary = DropDown("Result"), Pane(jobs, "View"), fixed_text(wrap=True)
        self.results.fill([each.name for each in entries], entries.index(entry))
        self.summary.setFixedHeight(120)
        self.pane.canvas.set_dark(dark)
        self.setLayout(column(row(self.results, self.pane.chooser), self.pane, self.summary))
        self.results.activated.connect(self._show)
        self.pane.control_set.connect(lambda name, value: self._look(controls={**self._focus.controls, name: value}))
        self.pane.canvas.time_clicked.connect(lambda time: self._look(time=int(time)))
        self.pane.canvas.cluster_clicked.connect(self._toggle_cluster)
        self._show()

    @property
    def entry(self) -> OpenResult:
        return self._entries[self.results.currentIndex()]

    def _show(self) -> None:
        self._look(cluster=None)
        self.pane.offer([ViewChoice.of(offer) for offer in self.entry.offers], self.pane.chosen_name)
        self.summary.setPlainText(self.entry.summary)
        self.changed.emit()

    def _toggle_cluster(self, cluster: int) -> None:
        self._look(cluster=None if cluster in (-1, self._focus.cluster) else cluster)

    def _look(self, **changes: Any) -> None:
        self._focus = replace(self._focus, **changes)
        self.pane.set_focus(self._focus)


class CompareDialog(QDialog):
    """Two results side by side, with the settings in which they differ."""

    def __init__(self, parent: QWidget, workspace: Workspace, entry: OpenResult, dark: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare results")
        entries = list(workspace.results)
        others = [other for other in entries if other is not entry] or [entry]
        alike = [other for other in others if other.result.analysis == entry.result.analysis] or others
        pair = sorted([alike[-1], entry], key=entries.index)
        self.left, self.right = (ComparedResult(workspace.jobs, entries, each, dark) for each in pair)
        self.differences = label(role="notice", wrap=True)
        footer = row(self.differences, button("Close", self.reject), spacing=10)
        footer.setStretch(0, 1)
        self.setLayout(column(row(self.left, self.right, spacing=10), footer, margin=10))
        self.resize(1280, 660)
        for side, other in ((self.left, self.right), (self.right, self.left)):
            side.changed.connect(self._tell_differences)
            side.pane.chosen.connect(other.pane.choose)
            self.finished.connect(side.pane.stop)
        self._tell_differences()

    def _tell_differences(self) -> None:
        left, right = _settings(self.left.entry), _settings(self.right.entry)
        pairs = {name: (left.get(name) or "not set", right.get(name) or "not set") for name in left | right}
        if left["analysis"] != right["analysis"]:
            pairs = {"analysis": pairs["analysis"]}
        differing = [f"{name}: {one} | {two}" for name, (one, two) in pairs.items() if one != two]
        self.differences.setText(
            "They differ in " + ";   ".join(differing) if differing else "Their settings are the same."
        )
