"""The buttons that lead from a result to another run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from climgui.analyses import all_analyses
from climgui.core.options import Option, options_of
from climgui.core.result import NextStep
from climgui.gui.forms import Form
from climgui.gui.jobs import LatestRequest
from climgui.gui.open_results import OpenResult
from climgui.gui.widgets import (
    WrappingButton,
    clear_layout,
    column,
    label,
)
from climgui.gui.workspace import Workspace


class NextStepButtons(QWidget):
    """They lead from a result to another run, with the few numbers that such a run asks for."""

    taken = Signal(object, object, object)  # the result, the step, and the numbers set for it
    rebuilt = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._listing = workspace, LatestRequest(workspace.jobs)
        self._rows = column(spacing=4)
        self.setLayout(column(label("Next", "heading"), self._rows, spacing=3))
        self.buttons: dict[str, QPushButton] = {}
        self.forms: dict[str, Form] = {}  # by analysis
        self._typed: dict[str, dict[str, object]] = {}
        self._steps: dict[str, NextStep] = {}
        self._subject: tuple[OpenResult | None, int | None] = None, None
        self._outdated = False  # the steps are still those of an earlier cursor
        self._clicked: str | None = None  # meanwhile
        workspace.focus_changed.connect(self._follow)

    def _follow(self) -> None:
        entry, focus = self._workspace.result, self._workspace.focus
        if (entry, focus.cluster) != self._subject:
            self._subject, self._clicked = (entry, focus.cluster), None
            self.setEnabled(False)  # until the steps are those of this result and cluster
        if entry:
            result, self._outdated = entry.result, True
            self._listing.request(lambda _: result.next_steps(focus), partial(self._listed, result.analysis))
        else:
            self._listing.cancel()
            self._show("", [])

    def _listed(self, current: str, steps: Sequence[NextStep]) -> None:
        self._show(current, steps)
        clicked, self._clicked, self._outdated = self._clicked, None, False
        if clicked in self._steps:
            self._take(clicked)

    def _show(self, current: str, steps: Sequence[NextStep]) -> None:
        before, self._steps = list(self._steps), {step.label: step for step in steps}
        self.setEnabled(True)
        self.setVisible(bool(steps))
        if list(self._steps) == before:
            return
        for name, form in self.forms.items():
            form.commit()
            self._typed[name] = form.values()
        self.buttons, self.forms = {}, {}
        clear_layout(self._rows)
        for analysis in dict.fromkeys(step.analysis for step in steps):
            own = [step for step in steps if step.analysis == analysis]
            if analysis != current and (asked := _open_numbers(own)):
                self.forms[analysis] = Form(asked, fold=None)
                self.forms[analysis].set_values(self._typed.get(analysis, {}))
                self._rows.addWidget(self.forms[analysis])
            for step in own:
                self._add_button(step, onward=analysis != current)
        self.rebuilt.emit()

    def _add_button(self, step: NextStep, onward: bool) -> None:
        take = partial(self._take, step.label)
        if onward:
            made: QPushButton = WrappingButton("step", take, label(step.label, wrap=True), margin=5)
        else:
            made = WrappingButton("link", take, label(step.label, "link", wrap=True), margin=2)
        self.buttons[step.label] = made
        self._rows.addWidget(made)

    def _take(self, name: str) -> None:
        if self._outdated:
            self._clicked = name
            return
        step = self._steps[name]
        if form := self.forms.get(step.analysis):
            form.commit()
        self.taken.emit(self._subject[0], step, form.values() if form else {})


def _open_numbers(steps: Sequence[NextStep]) -> list[Option]:
    """The main numbers of the steps' analysis that always have a value, and that the steps leave to the user."""
    given = {name for step in steps for name in step.options}
    declared = options_of(all_analyses()[steps[0].analysis].params)
    return [
        replace(o, section="")
        for o in declared
        if o.main and o.type in (int, float) and not (o.optional or o.many or o.when) and o.name not in given
    ]
