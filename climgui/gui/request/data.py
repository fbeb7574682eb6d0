"""The step Data: the open sources, their variables with a few facts, and which part to take."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QListWidgetItem, QWidget

from climgui.analyses.analysis import SharedParams
from climgui.cf.calendars import format_times
from climgui.cf.time_axis import TimeAxis
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, quantity_title
from climgui.core.options import option_named
from climgui.core.progress import Progress
from climgui.core.timestamps import GREGORIAN
from climgui.data.selection import Selection
from climgui.gui.dialogs import TextDialog, show_dialog
from climgui.gui.editors.lists import NAME, CheckList
from climgui.gui.jobs import LatestRequest
from climgui.gui.open_results import OpenResult
from climgui.gui.open_sources import ADDED, DEFINING, OpenSource, name_of, units_by_name
from climgui.gui.opening import OpenCommands
from climgui.gui.request.inputs import CHOOSING, SelectionForm, link_inputs, offer_inputs
from climgui.gui.request.ranges import ValueRange, selected_range
from climgui.gui.widgets import (
    DropDown,
    Fold,
    breakable,
    button,
    clear_layout,
    column,
    holder,
    label,
    row,
    show_text,
    tip,
    tool,
)
from climgui.gui.wording import options_in_words
from climgui.gui.workspace import Workspace

if TYPE_CHECKING:
    from climgui.data.source import Source

_VARIABLES_HELP = "Click a variable to see it. Tick those that the analysis is to use; with none ticked, it chooses."
_SUMMARISED_VALUES = 10_000_000
_LONG_LIST = 6  # more variables than this may push their facts out of sight


class DataPage(QWidget):
    rebuilt = Signal()

    def __init__(self, workspace: Workspace, opener: OpenCommands) -> None:
        super().__init__()
        self._workspace, self._opener, self._describing = workspace, opener, LatestRequest(workspace.jobs)
        self._offered: list[OpenSource | OpenResult] = []
        self._listed: dict[str, str] = {}
        self._described: tuple[Source, str, dict[str, Any]] | None = None
        self._whole_record: tuple[Source, str, dict[str, str]] | None = None
        self.sources = DropDown("Data")
        self.sources.setPlaceholderText("Choose the data")
        self.variables = CheckList("Variables")
        self.variables.setToolTip(tip(_VARIABLES_HELP))
        self.facts = QGridLayout()
        self.facts.setContentsMargins(0, 0, 0, 0)
        self.facts.setVerticalSpacing(1)
        self.facts.setColumnStretch(1, 1)
        self._facts = holder(self.facts)
        self._foot = column()
        self._foot.setContentsMargins(10, 4, 10, 6)
        self.footer = holder(self._foot)  # stands under the step's scroll area
        self.footer.hide()
        self.units_link = button("", opener.correct_reading, "link", "Limits, figures and conversions need them.")
        self.notes = label(role="muted", wrap=True)
        self._assumed = Fold("What was assumed", column(self.notes))
        self.form = SelectionForm(CHOOSING, more=[replace(option_named(SharedParams, ADDED), in_form=True)])
        self.form.rebuilt.connect(self.rebuilt)
        link_inputs(self.form, workspace)
        links = row(
            button("Details…", self._show_details, "link", "Every variable's range, gaps and attributes."),
            None,
            button("How it is read…", opener.correct_reading, "link", "See and correct what was assumed."),
        )
        self._listing = column(
            row(label("Variables", "heading"), None, label("tick those to use", "muted")),
            self.units_link,
            self.variables,
            self._facts,
            spacing=4,
        )
        self._body = holder(column(links, self.form, self._listing, self._assumed, spacing=10))
        tools = (
            tool("open", "Open files", opener.ask_for_files),
            tool("close", "Close these data", workspace.close_current_source),
        )
        self.setLayout(column(row(self.sources, *tools, spacing=0), self._body, spacing=8))

        self.sources.activated.connect(self._choose_source)
        self.variables.currentItemChanged.connect(self._variable_clicked)
        self.variables.edited.connect(self._take_ticks)
        self.form.edited.connect(workspace.select)
        workspace.results_changed.connect(self._list_sources)
        workspace.source_changed.connect(self._list_sources)
        for signal in (workspace.source_changed, workspace.selection_changed, workspace.variables_changed):
            signal.connect(self._follow)

    def summary(self) -> str:
        opened = self._workspace.source
        chosen = {"var": self.variables.ticked} | self.form.values()
        return ", ".join([*options_in_words(chosen).values(), opened.name]) if opened else ""

    def _choose_source(self, position: int) -> None:
        chosen = self._offered[position]
        if isinstance(chosen, OpenResult):
            self._opener.open_series(chosen)
        else:
            self._workspace.choose_source(chosen)

    def _variable_clicked(self, item: QListWidgetItem | None) -> None:
        if item:
            self._workspace.show_variable(item.data(NAME))

    def _take_ticks(self) -> None:
        """One that was just ticked is shown."""
        opened, ticked = self._workspace.source, self.variables.ticked
        before = opened.selection.get("var", ()) if opened else ()
        self._workspace.select({"var": ticked})
        if len(ticked) > len(before):
            self._workspace.show_variable(ticked[-1])

    def _list_sources(self) -> None:
        """The series of results are offered too, and open when they are chosen."""
        workspace, opened = self._workspace, self._workspace.source
        closed = [entry for entry in workspace.results if entry.has_series and not workspace.source_from(entry)]
        self._offered = [*workspace.sources, *closed]
        names = [*(each.name for each in workspace.sources), *map(name_of, closed)]
        self.sources.fill(names, workspace.sources.index(opened) if opened else -1)
        offer_inputs(self.form, workspace)
        self.sources.setToolTip(tip("\n".join(map(str, opened.paths[:20]))) if opened else "")

    def _follow(self) -> None:
        opened = self._workspace.source
        self._body.setVisible(opened is not None)
        if not opened:
            self._described = self._whole_record = None
            self.footer.hide()
            self._describing.cancel()
            return
        ticked = opened.selection.get("var", ())
        texts = {name: quantity_title(name, units) for name, units in units_by_name(opened.defined).items()}
        texts |= {name: name for name in ticked if name not in texts}
        with QSignalBlocker(self.variables):
            if list(texts.items()) != list(self._listed.items()):
                self._listed = texts
                self.variables.fill(texts, ())
            self.variables.tick(ticked)
            self.variables.setCurrentRow(list(texts).index(opened.shown))
        self._place_facts(len(texts) > _LONG_LIST)
        self._tell_of_units(opened)
        notes = (*opened.source.notes, *opened.merging_notes)
        show_text(self.notes, "\n\n".join(notes))
        self._assumed.set_note(str(len(notes)))
        self._assumed.setVisible(bool(notes))
        self.form.set_values(opened.selection | {ADDED: opened.added})
        self.form.fit(opened)
        self._describe(opened)

    def _place_facts(self, is_long: bool) -> None:
        """Under a short list; and for a long one at the step's foot, where they stay in sight."""
        if is_long != self.footer.isAncestorOf(self._facts):
            (self._foot if is_long else self._listing).addWidget(self._facts)
            self._facts.show()
        self.footer.setVisible(is_long)

    def _tell_of_units(self, opened: OpenSource) -> None:
        bare = [name for name, info in opened.source.variables.items() if not (info.units or info.quantity.is_label)]
        self.units_link.setVisible(bool(bare))
        self.units_link.setText(f"{counted(len(bare), 'variable')} without units. State them…")

    def _describe(self, opened: OpenSource) -> None:
        """The whole record's facts are found once, and the selection's range whenever that changes."""
        source, variable, on_grid = opened.defined, opened.shown, opened.on_grid
        chosen = {name: value for name, value in opened.selection.items() if value and name not in ("var", *DEFINING)}
        if (source, variable, chosen) == self._described:
            return
        is_new = not self._described or self._described[:2] != (source, variable)
        self._described, before = (source, variable, chosen), self._whole_record

        def work(progress: Progress) -> tuple[dict[str, str], ValueRange | None]:
            is_known = before is not None and before[:2] == (source, variable)
            facts = before[2] if before and is_known else variable_facts(source, variable, progress)
            if chosen and not on_grid:  # there, a click on the map must not wait for a second read
                with suppress(ClimguiError):
                    return facts, selected_range(source, variable, Selection(**chosen), progress)
            return facts, None

        def done(found: tuple[dict[str, str], ValueRange | None]) -> None:
            facts, selected = found
            self._whole_record = source, variable, facts
            self._show_facts(_with_selected(facts, selected) if chosen else facts)

        self._describing.request(work, done, lambda message: self._show_facts({"Problem": message}), interrupt=is_new)

    def _show_facts(self, facts: dict[str, str]) -> None:
        clear_layout(self.facts)
        for line, (name, text) in enumerate(facts.items()):
            self.facts.addWidget(label(name, "muted"), line, 0, Qt.AlignmentFlag.AlignTop)
            self.facts.addWidget(label(breakable(text), wrap=True), line, 1)

    def _show_details(self) -> None:
        if opened := self._workspace.source:
            dialog = TextDialog(self.window(), opened.name, "Reading every value…")
            dialog.fill_from(self._workspace.jobs, partial(source_details, opened.defined))
            show_dialog(dialog, modal=False)


def variable_facts(source: Source, variable: str, progress: Progress) -> dict[str, str]:
    info = source.all_variables[variable]
    axis = TimeAxis.from_times(source.times_of(variable), source.calendar)
    gaps = int(np.count_nonzero(~axis.follows[1:]))
    steps = f"{len(axis):,} of {axis.frequency}, {counted(gaps, 'gap') if gaps else 'no gaps'}"
    calendar = "" if source.calendar in (GREGORIAN, "standard") else f" ({source.calendar})"
    facts = {
        "Name": variable if info.long_name in ("", variable) else f"{variable}, {info.long_name}",
        "Quantity": info.quantity.label,
        "Period": " to ".join(format_times(axis.times[[0, -1]], source.calendar, clock=False)) + calendar,
        "Steps": steps if axis.step else "one",
    }
    found = source.summarise(variable, progress, _SUMMARISED_VALUES)
    sampled = " in a sample" if found.sampled else ""
    if found.missing < found.count:
        facts["Range"] = f"{ValueRange(found.minimum, found.maximum, info.units or '(no units)')}{sampled}"
    if found.missing:
        facts["Missing"] = f"{100 * found.missing / found.count:.3g} % of the values{sampled}"
    facts["Check"] = " ".join(f"{doubt.finding} {doubt.advice}" for doubt in source.doubts([variable], progress))
    return {name: text for name, text in facts.items() if text}


def source_details(source: Source, progress: Progress) -> str:
    from climgui.data.describe import describe, describe_in_words

    lines = [describe_in_words(describe(source, progress))]
    for name, info in source.variables.items():
        if info.attrs:
            lines += ["", f"Attributes of {name}", *(f"  {key}: {value}" for key, value in info.attrs.items())]
    return "\n".join(lines)


def _with_selected(facts: dict[str, str], selected: ValueRange | None) -> dict[str, str]:
    if "Range" not in facts:
        return facts
    whole = f"{facts['Range']}, in the whole record"
    return facts | {"Range": f"{selected}, as selected\n{whole}" if selected else whole}
