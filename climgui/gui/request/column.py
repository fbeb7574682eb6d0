"""The column itself: one step is open and has all the height, and Run stays in sight under them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from climgui.analyses import all_analyses
from climgui.cf.calendars import format_time
from climgui.cf.time_axis import nearest_step
from climgui.gui.editors.base import Known
from climgui.gui.forms import Form
from climgui.gui.jobs import Failure
from climgui.gui.open_sources import units_by_name
from climgui.gui.opening import OpenCommands
from climgui.gui.request.analysis import AnalysisPage
from climgui.gui.request.checking import RequestCheck
from climgui.gui.request.data import DataPage
from climgui.gui.request.inputs import likely_variables
from climgui.gui.request.preparation import PreparationPage
from climgui.gui.widgets import (
    ElidedLabel,
    ScrollArea,
    button,
    column,
    escape_mnemonics,
    holder,
    label,
    row,
    set_role,
    show_text,
    tab_through,
)
from climgui.gui.workspace import Workspace

_LEAST_WIDTH = 320
_MOST_CHARACTERS = 400


class StepHeading(QPushButton):
    """Opens its step, and says in a line what is set there."""

    def __init__(self, title: str) -> None:
        super().__init__(autoDefault=False)
        self.setCheckable(True)
        self.setAccessibleName(title)
        self.setProperty("role", "heading")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(self.fontMetrics().height() + 16)
        name, self.summary = label(title, "heading"), ElidedLabel("muted")
        line = row(name, self.summary, spacing=10)
        line.setContentsMargins(10, 0, 8, 0)
        line.setStretch(1, 1)
        self.setLayout(line)


class RequestColumn(QWidget):
    def __init__(self, workspace: Workspace, opener: OpenCommands, run: Callable[[], None]) -> None:
        super().__init__()
        self.setMinimumWidth(_LEAST_WIDTH)
        self._workspace, self._run, self._check = workspace, run, RequestCheck(workspace)
        self.data, self.preparation = DataPage(workspace, opener), PreparationPage(workspace)
        self.analysis = AnalysisPage(workspace, self._check)
        self.pages: dict[str, DataPage | PreparationPage | AnalysisPage] = {
            "Data": self.data,
            "Prepare": self.preparation,
            "Analyse": self.analysis,
        }
        self.headings = {title: StepHeading(title) for title in self.pages}
        self._areas: dict[str, QWidget] = {
            title: ScrollArea(column(page, None, margin=10)) for title, page in self.pages.items()
        }
        self._areas["Data"] = holder(column(self._areas["Data"], self.data.footer, spacing=0))
        self.message, self.message_link = label(wrap=True), button("", self._reveal_problem, "alert")
        self.run_button = button("Run", self.run, "primary", "Run the analysis on the selection (Ctrl+R).")
        whole = column(spacing=0)
        for title in self.pages:
            whole.addWidget(self.headings[title])
            whole.addWidget(self._areas[title], 1)
            self.headings[title].clicked.connect(partial(self.open_step, title))
        whole.addLayout(column(self.message, self.message_link, self.run_button, margin=8))
        self.setLayout(whole)
        self.open_step("Data")

        for page in self.pages.values():
            page.rebuilt.connect(lambda: tab_through(self))
        for signal in (workspace.source_changed, workspace.selection_changed, workspace.params_changed):
            signal.connect(self._follow)
        for signal in (workspace.problem_changed, workspace.variables_changed, self._check.checked):
            signal.connect(self._follow)
        workspace.commit_requested.connect(self._commit)
        workspace.step_wanted.connect(self.open_step)
        workspace.form_awaits.connect(self._show_draft)

    def open_step(self, title: str) -> None:
        self._commit()
        self.step = title
        for each in sorted(self.pages, key=lambda each: each == title):
            self._areas[each].setVisible(each == title)
            self.headings[each].setChecked(each == title)
        self._tell_problem()

    def run(self) -> None:
        """A value that is known to be wrong is shown, and nothing runs."""
        self._commit()
        if any(form.problems for form in self._forms().values()):
            self._reveal_problem()
        elif self._check.is_current and self._fields_of(self._check.problems):
            self._reveal_problem()
            self._check.repeat()
        else:
            self._run()

    def reveal(self, name: str) -> None:
        """Open the step and the fold that hold an option's field, and go there."""
        for title, form in self._forms().items():
            if name in form.fields:
                self.open_step(title)
                form.reveal(name)

    def _forms(self) -> dict[str, Form]:
        """None is made before there are data."""
        return {title: page.form for title, page in self.pages.items()} if self._workspace.source else {}

    def _commit(self) -> None:
        for form in self._forms().values():
            form.commit()

    def _show_draft(self) -> None:
        """Go to the last field that a next step filled in."""
        self.open_step("Analyse")
        if filled := list(self.analysis.form.values()):
            self.reveal(filled[-1])

    def _follow(self) -> None:
        workspace, opened = self._workspace, self._workspace.source
        self.run_button.setEnabled(opened is not None)
        self.run_button.setText(escape_mnemonics(f"Run: {all_analyses()[workspace.analysis].title}"))
        for title, page in self.pages.items():
            self.headings[title].summary.setText(page.summary() if opened else "")
        if opened:
            known = Known(
                units_by_name(opened.defined),
                likely_variables(opened),
                cursor=self._cursor_time,
                functions=self._check.functions,
                sites=opened.defined.sites,
            )
            prepared = replace(known, variables={**known.variables, **self._check.converted_units})
            for title, form in self._forms().items():
                form.set_known(prepared if title == "Analyse" else known, self._check.findings.by_role)
                form.show_problem(*self._problems(), cautions=self._check.cautions)
        self._tell_problem()

    def _cursor_time(self) -> str:
        if not (opened := self._workspace.source):
            return ""
        times = opened.source.times
        return format_time(times[nearest_step(times, self._workspace.focus.time)], opened.source.calendar)

    def _problems(self) -> list[Failure]:
        """Those of the check, and one that a run has met since."""
        found, latest = self._check.problems, self._workspace.problem
        return found if not latest or latest in found else [latest, *found]

    def _fields_of(self, problems: Sequence[Failure]) -> dict[str, Form]:
        names, forms = [name for problem in problems for name in problem.options[:1]], self._forms().values()
        return {name: form for name in names for form in forms if name in form.fields}

    def _fields_at_fault(self) -> dict[str, Form]:
        own = {name: form for form in self._forms().values() for name in form.problems}
        return own | self._fields_of(self._problems())

    def _tell_problem(self) -> None:
        """One that has a field is told there, and only pointed to from here.

        What an empty field in another step waits for is said here too, since there may be another way out.
        """
        at_fault, problem = self._fields_at_fault(), self._workspace.problem
        text = problem or self._check.findings.notice or ""
        self.message_link.setVisible(bool(at_fault))
        if at_fault:
            name, form = next(iter(at_fault.items()))
            verb = "Check" if name in form.values() else "Set"
            rest = f"and {len(at_fault) - 1} more" if len(at_fault) > 1 else "first"
            self.message_link.setText(escape_mnemonics(f"{verb} “{form.fields[name].option.label}” {rest}"))
            set_role(self.message_link, "alert" if name in form.values() else "link")
            is_awaited = problem and problem.options[:1] == (name,) and name not in form.values()
            if not is_awaited or form is self.pages[self.step].form:
                text = ""
        set_role(self.message, "notice")
        show_text(self.message, text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…")

    def _reveal_problem(self) -> None:
        if at_fault := self._fields_at_fault():
            self.reveal(next(iter(at_fault)))
