"""The Data dock: the open sources, their variables with a few facts, and the selection."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFormLayout, QListWidgetItem

from climgui.cf.calendars import format_times
from climgui.cf.time_axis import TimeAxis
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.timestamps import GREGORIAN
from climgui.core.views import Axis
from climgui.gui.dialogs import TextDialog, show_dialog
from climgui.gui.editors import NAME, CheckList
from climgui.gui.inputs import SelectionForm
from climgui.gui.jobs import LatestRequest
from climgui.gui.opening import OpenCommands
from climgui.gui.widgets import DropDown, ScrollArea, SideDock, button, column, label, row, show_text, tip, tool
from climgui.gui.workspace import OpenSource, Workspace

if TYPE_CHECKING:
    from climgui.data.source import Source

_VARIABLES_HELP = "Click a variable to see it. Tick those that the analysis is to use; with none ticked, it chooses."
_SUMMARISED_VALUES = 10_000_000


class DataDock(SideDock):
    def __init__(self, workspace: Workspace, opener: OpenCommands) -> None:
        super().__init__("Data", tool("open", "Open files", opener.ask_for_files))
        self._workspace, self._describing = workspace, LatestRequest(workspace.jobs)
        self._listed: OpenSource | None = None
        self._described = ""
        self.sources = DropDown("Open files")
        self.sources.setPlaceholderText("Choose the data")
        self.variables = CheckList("Variables", rows=7)
        self.variables.setToolTip(tip(_VARIABLES_HELP))
        self.facts = QFormLayout(verticalSpacing=1, horizontalSpacing=8)
        self.notes = label(role="muted", wrap=True)
        self.form = SelectionForm(with_variables=False)
        links = row(
            button("Details…", self._show_details, "link", "Every variable's range, gaps and attributes."),
            None,
            button("How it is read…", opener.correct_reading, "link", "See and correct what was assumed."),
        )
        selection = (label("Selection", "heading"), self.form)
        self._body = ScrollArea(column(self.variables, self.facts, links, *selection, self.notes, None))
        self.set_body(
            column(
                row(self.sources, tool("close", "Close these files", workspace.close_current_source), spacing=0),
                self._body,
            )
        )

        self.sources.activated.connect(lambda position: workspace.choose_source(workspace.sources[position]))
        self.variables.currentItemChanged.connect(self._variable_clicked)
        self.variables.edited.connect(lambda: workspace.select({"var": self.variables.ticked}))
        self.form.edited.connect(workspace.select)
        workspace.commit_requested.connect(self.form.commit)
        workspace.source_changed.connect(self._take_source)
        workspace.results_changed.connect(self._take_source)  # series are named after their result
        workspace.selection_changed.connect(self._take_selection)

    def _variable_clicked(self, item: QListWidgetItem | None) -> None:
        if item:
            self._workspace.show_variable(item.data(NAME))

    def _take_source(self) -> None:
        sources, opened = self._workspace.sources, self._workspace.source
        self.sources.fill([each.name for each in sources], sources.index(opened) if opened else -1)
        self._body.setVisible(opened is not None)
        if opened is self._listed:
            return
        self._listed, self._described = opened, ""
        self._describing.cancel()
        if not opened:
            return
        source = opened.source
        self.sources.setToolTip(tip("\n".join(map(str, opened.paths[:20]))))
        texts = {name: Axis(name, info.units).title for name, info in opened.variables.items()}
        self.variables.fill(texts, ())
        show_text(self.notes, "\n\n".join(source.notes))
        self._take_selection()

    def _take_selection(self) -> None:
        if not (opened := self._workspace.source):
            return
        with QSignalBlocker(self.variables):
            self.variables.tick(opened.selection.get("var", ()))
            self.variables.setCurrentRow(list(opened.variables).index(opened.shown))
        self.form.set_values(opened.selection)
        self.form.fit(opened)
        if opened.shown != self._described:
            self._describe(opened, opened.shown)

    def _describe(self, opened: OpenSource, variable: str) -> None:
        work = partial(variable_facts, opened, variable)
        self._described = variable
        self._describing.request(work, self._show_facts, lambda message: self._show_facts({"Problem": message}))

    def _show_facts(self, facts: dict[str, str]) -> None:
        while self.facts.rowCount():
            self.facts.removeRow(0)
        for name, text in facts.items():
            self.facts.addRow(label(name, "muted"), label(text, wrap=True))

    def _show_details(self) -> None:
        if opened := self._workspace.source:
            dialog = TextDialog(self.window(), opened.name, "Reading every value…")
            dialog.fill_from(self._workspace.jobs, partial(source_details, opened.source))
            show_dialog(dialog, modal=False)


def variable_facts(opened: OpenSource, variable: str, progress: Progress) -> dict[str, str]:
    source, info = opened.source, opened.variables[variable]
    axis = TimeAxis.from_times(source.times_of(variable), source.calendar)
    gaps = int(np.count_nonzero(~axis.follows[1:]))
    steps = f"{len(axis):,} of {axis.frequency}, {counted(gaps, 'gap') if gaps else 'no gaps'}"
    calendar = "" if source.calendar in (GREGORIAN, "standard") else f" ({source.calendar})"
    facts = {
        "Name": info.long_name if info.long_name != variable else "",
        "Quantity": info.quantity.label,
        "Period": " to ".join(format_times(axis.times[[0, -1]], source.calendar, clock=False)) + calendar,
        "Steps": steps if axis.step else "one",
    }
    found = source.summarise(variable, progress, _SUMMARISED_VALUES)
    sampled = " in a sample" if found.sampled else ""
    if found.missing < found.count:
        facts["Range"] = f"{_short(found.minimum)} to {_short(found.maximum)} {info.units or '(no units)'}{sampled}"
    if found.missing:
        facts["Missing"] = f"{100 * found.missing / found.count:.3g} % of the values{sampled}"
    return {name: text for name, text in facts.items() if text}


def source_details(source: Source, progress: Progress) -> str:
    from climgui.data.describe import describe, describe_in_words

    lines = [describe_in_words(describe(source, progress))]
    for name, info in source.variables.items():
        if info.attrs:
            lines += ["", f"Attributes of {name}", *(f"  {key}: {value}" for key, value in info.attrs.items())]
    return "\n".join(lines)


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e9 else f"{number:.4g}"
