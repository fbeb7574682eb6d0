"""Choosing what to take from a source: the selection's form, and the dialog of data under a role."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog

from climgui.core.errors import ClimguiError
from climgui.core.options import Option, options_of
from climgui.core.progress import Progress
from climgui.data.inputs import Input, as_paths
from climgui.data.selection import Selection
from climgui.gui.dialogs import show_dialog
from climgui.gui.editors.base import Known, as_text
from climgui.gui.editors.roles import InputEditor, InputsEditor
from climgui.gui.forms import Form
from climgui.gui.jobs import Failure, Jobs, LatestRequest, failure_of
from climgui.gui.open_results import open_result
from climgui.gui.open_sources import ADDED, OpenSource, SourceOrigin, data_of, name_of, open_source, units_by_name
from climgui.gui.problems import problems_in
from climgui.gui.reading import ReadingForm, doubtful_units, time_zones
from climgui.gui.widgets import ScrollArea, button, column, label, row, show_text, size_within_screen
from climgui.gui.workspace import Workspace
from climgui.io.read_options import ReadOptions

_HINTS = {"site": "all", "member": "all", "season": "whole year", "var": "all"}
CHOOSING = ("point", "box", "site", "level", "member", "period", "season")  # which part of the data
PREPARING = tuple(option.name for option in options_of(Selection) if option.name not in ("var", *CHOOSING))


class SelectionForm(Form):
    def __init__(self, names: Collection[str], fold: str | None = None, more: Sequence[Option] = ()) -> None:
        options = [option for option in options_of(Selection) if option.name in names]
        super().__init__([*options, *more], fold, from_data=("site", "level", "member"))
        for name in _HINTS.keys() & self.fields.keys():
            self.fields[name].set_hint(_HINTS[name])

    def fit(self, opened: OpenSource) -> None:
        """Offer the source's sites, members and levels, and hide the fields that mean nothing for it."""
        source = opened.source
        levels = sorted({level for info in source.variables.values() for level in info.levels})
        offered: dict[str, dict[str, Any]] = {
            "level": {as_text(level): level for level in levels},
            "site": {site: site for site in source.sites},
            "member": {member: member for member in source.members},
        }
        for name in offered.keys() & self.fields.keys():
            self.set_choices(name, offered[name])
        present = {"site": source.sites, "member": source.members, "level": len(levels) > 1}
        present |= dict.fromkeys(("point", "box", "box_mean", "coarsen"), opened.on_grid)
        self.set_absent([name for name, there in present.items() if not there])


def likely_variables(opened: OpenSource) -> list[str]:
    """For new rows to start with: the ticked ones first, the one shown leading, and directions and labels last."""
    variables, ticked = opened.variables, opened.selection.get("var", ())

    def rank(name: str) -> tuple[bool, ...]:
        quantity = variables[name].quantity
        return quantity.is_direction or quantity.is_label, name not in ticked, name != opened.shown

    return sorted((name for name in dict.fromkeys((*ticked, *variables)) if name in variables), key=rank)


def input_choices(workspace: Workspace, but: OpenSource | None = None) -> dict[str, Input]:
    """The open data, as they are read but with nothing selected, and the series of results. By name."""
    readings: dict[SourceOrigin, dict[str, Any]] = {entry: {} for entry in workspace.results if entry.has_series}
    readings |= {opened.origin: opened.source.read_options.changed() for opened in workspace.sources}
    if but:
        del readings[but.origin]
    choices: dict[str, Input] = {}
    for origin, reading in readings.items():
        name = name_of(origin)
        if name in choices and isinstance(origin, tuple):
            name += f" in {origin[0].parent}"
        choices[name] = Input(data_of(origin), **reading)
    return choices


def link_inputs(form: Form, workspace: Workspace) -> None:
    """Let each of the form's inputs open its own selection and read options."""
    for field in form.fields.values():
        if isinstance(field, InputEditor | InputsEditor):
            field.options_requested.connect(lambda editor: show_dialog(InputDialog(workspace.jobs, editor)))


def offer_inputs(form: Form, workspace: Workspace) -> None:
    for field in form.fields.values():
        if field.option.kind == "input":
            field.set_choices(input_choices(workspace, but=workspace.source if field.option.name == ADDED else None))


class InputDialog(QDialog):
    """The selection and read options of the input that an editor holds."""

    def __init__(self, jobs: Jobs, editor: InputEditor) -> None:
        super().__init__(editor.window())
        self.setWindowTitle(f"{editor.option.label}: {editor.box.currentText()}")
        given: Input = editor.value()
        self._editor, self._data, self._opening = editor, given.data, LatestRequest(jobs)
        self.selection = SelectionForm(("var", *CHOOSING, *PREPARING), "Other names")
        self.reading = ReadingForm()
        self.selection.set_values(given.selection.changed())
        self.reading.set_values(given.read_options.changed())
        self.notes, self.problem = label(role="muted", wrap=True), label(role="problem", wrap=True)
        self.done_button = button("&Done", self._accept, "primary")
        left = ScrollArea(column(label("Selection", "heading"), self.selection, self.notes, None, margin=4))
        right = ScrollArea(column(label("How it is read", "heading"), self.reading, None, margin=4))
        halves = row(left, right, spacing=10)
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        buttons = row(None, button("Cancel", self.reject), self.done_button)
        self.setLayout(column(halves, self.problem, buttons, margin=12))
        size_within_screen(self, 760, 560)
        self._opened: OpenSource | None = None
        self._checking, self._refused = LatestRequest(jobs), dict[Form, str]()
        self._listing = LatestRequest(jobs)
        self._listing.request(lambda _: time_zones(), self.reading.offer_zones)
        self.reading.edited.connect(self._open)
        self.selection.edited.connect(self._check_selection)
        self.finished.connect(self._stop)
        self._open()

    def _open(self) -> None:
        """To learn what can be selected, and whether the read options suit."""
        data, reading = self._data, self.reading.values()

        known = {name: info.quantity for name, info in self._opened.source.variables.items()} if self._opened else {}

        def work(progress: Progress) -> tuple[OpenSource, list[Failure]]:
            origin = tuple(map(Path, as_paths(data))) or open_result(data)
            return open_source(origin, ReadOptions(**reading), progress), doubtful_units(ReadOptions(**reading), known)

        show_text(self.problem, None)
        self._refused.pop(self.reading, None)
        self._opening.request(work, lambda found: self._show(*found), self._refuse)

    def _refuse(self, failure: Failure) -> None:
        if self.reading.take_failure(failure):
            self._refused[self.reading] = failure.options[0]
        else:
            show_text(self.problem, failure)

    def _show(self, opened: OpenSource, cautions: Sequence[Failure]) -> None:
        from climgui.data.formulas import vocabulary  # the worker has loaded it

        self._opened = opened
        self.selection.fit(opened)
        for form in (self.selection, self.reading):
            form.set_known(Known(units_by_name(opened.source), likely_variables(opened), functions=vocabulary()))
        self.reading.show_problem(cautions=cautions)
        show_text(self.notes, "\n\n".join(opened.source.notes))
        self._check_selection()

    def _check_selection(self) -> None:
        self._refused.pop(self.selection, None)
        if not self._opened:
            return
        source, values = self._opened.source, self.selection.values()

        def work(_: Progress) -> list[Failure]:
            return problems_in(lambda tried: source.size_of(Selection(**tried)), values, options_of(Selection))[0]

        def done(problems: list[Failure]) -> None:
            self.selection.show_problem(*problems)
            if problems and problems[0].options and problems[0].options[0] in self.selection.fields:
                self._refused[self.selection] = problems[0].options[0]

        self._checking.request(work, done, self._refuse)

    def _accept(self) -> None:
        self.selection.commit()
        self.reading.commit()
        for form in (self.selection, self.reading):
            if name := next(iter(form.problems), self._refused.get(form)):
                form.reveal(name)
                return
        try:
            self._editor.take(Input(self._data, **self.reading.values(), **self.selection.values()))
        except ClimguiError as error:
            show_text(self.problem, failure_of(error))
        else:
            self.accept()

    def _stop(self) -> None:
        for form in (self.selection, self.reading):
            form.blockSignals(True)  # losing the focus would open it once more
        for request in (self._opening, self._checking, self._listing):
            request.cancel()
