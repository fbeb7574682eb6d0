"""Two results side by side."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QWidget

from climgui.core.views import Focus
from climgui.gui.canvas import Pane, ViewChoice
from climgui.gui.dialogs import fixed_text
from climgui.gui.jobs import Jobs
from climgui.gui.widgets import (
    DropDown,
    button,
    column,
    label,
    row,
)
from climgui.gui.workspace import OpenResult, Workspace


def _settings(entry: OpenResult) -> dict[str, str]:
    return {"analysis": entry.result.analysis} | dict(entry.result.provenance.settings())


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
