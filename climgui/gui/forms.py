"""A form for a set of options: the main ones first, and the rest folded away by section."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from climgui.core.errors import ClimguiError
from climgui.core.options import Option
from climgui.gui.editors import editor_for
from climgui.gui.editors.base import Choices, Editor, Known, as_text
from climgui.gui.editors.plain import SwitchEditor
from climgui.gui.editors.rows import RowsEditor
from climgui.gui.jobs import Failure, failure_of, with_label
from climgui.gui.widgets import Fold, column, label, row, scroll_to, set_role, show_text, tab_through, text_width, tip

_LABEL_WIDTH = 104


class FormRow(QWidget):
    """An editor with its label, and under it what is wrong with its value."""

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        option = editor.option
        self.setToolTip(tip(_tooltip_text(option)))
        self.problem = label(role="problem", wrap=True)
        self.caution = label(role="notice", wrap=True)
        self.problem.hide()
        self.caution.hide()
        if left_out := re.search(r"Left out: (.*?)\.?$", option.help):
            editor.set_hint(left_out[1])
        whole = column(self.problem, self.caution, spacing=2)
        name = None if isinstance(editor, SwitchEditor) else label(option.label, wrap=True)
        if name is None:
            whole.insertWidget(0, editor)
        elif editor.wide or max(map(text_width, option.label.split())) > _LABEL_WIDTH:
            heading = row(name, *editor.adding_buttons(), spacing=8)
            heading.setStretch(0, 1)
            whole.insertLayout(0, heading)
            whole.insertWidget(1, editor)
        else:
            name.setFixedWidth(_LABEL_WIDTH)
            line = row(name, editor, spacing=6)
            if editor.option.rows:  # which may open under its first line
                name.setFixedHeight(editor.sizeHint().height())
                line.setAlignment(name, Qt.AlignmentFlag.AlignTop)
            whole.insertLayout(0, line)
        if name:
            name.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.setLayout(whole)


class Form(QWidget):
    """Values are held as typed, wrong ones too, so that a mistake is refused and never quietly replaced."""

    edited = Signal(dict)  # the values that the user changed
    rebuilt = Signal()  # it has other widgets than before

    def __init__(self, options: Sequence[Option], fold: str | None = "Advanced", from_data: Collection[str] = ()):
        """Options that are not main and have no section are folded under `fold`; with `None`, nothing is folded."""
        super().__init__()
        self.fields = {option.name: editor_for(option, option.name in from_data) for option in options}
        self.rows = {name: FormRow(field) for name, field in self.fields.items()}
        self.folds: dict[str, Fold] = {}
        self.problems: dict[str, Failure] = {}  # that the form finds by itself, by option
        self._values: dict[str, Any] = {}
        self._absent: Collection[str] = ()
        self._found: Sequence[Failure] = ()
        self._cautions: Sequence[Failure] = ()
        self._counts_set = fold is not None
        self._section = {o.name: o.section or ("" if o.main else fold or "") for o in options}
        whole = column(spacing=6)
        self.setLayout(whole)
        for title in sorted(dict.fromkeys(self._section.values()), key=lambda title: (title != "", title == fold)):
            own = [name for name, section in self._section.items() if section == title]
            rows = column(*(self.rows[name] for name in own), spacing=6)
            if title:
                self.folds[title] = Fold(title, rows)
                self.folds[title].set_open(fold is None or any(self.fields[name].option.main for name in own))
                whole.addWidget(self.folds[title])
            else:
                whole.addLayout(rows)
        for field in self.fields.values():
            field.edited.connect(self.commit)
            field.rebuilt.connect(self._follow_rebuilding)
        self.set_values({})

    def values(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return {name: value for name, value in self._values.items() if value != self.fields[name].option.default}

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Fields that are not named return to their defaults."""
        for name, field in self.fields.items():
            value = _cleaned(field.option, values.get(name, field.option.default))[0]
            if name not in self._values or value != self._values[name]:
                self._values[name] = value
                field.set_value(value)
        self._refresh()

    def set_choices(self, name: str, choices: Choices) -> None:
        self.fields[name].set_choices(choices)

    def set_known(self, known: Known, by_role: Mapping[str, Known] | None = None) -> None:
        """`by_role` holds what is known of each input or earlier result that is given."""
        for field in self.fields.values():
            field.set_known((by_role or {}).get(field.option.of, known))

    def set_absent(self, names: Collection[str]) -> None:
        """Hide fields that mean nothing for the data at hand."""
        self._absent = names
        self._refresh()

    def show_problem(self, *problems: Failure | None, cautions: Sequence[Failure] = ()) -> None:
        """What was found by trying the values on the data. Each is shown if its first option is in this form."""
        self._found, self._cautions = [problem for problem in problems if problem], cautions
        self._refresh()

    def reveal(self, name: str) -> None:
        self.bring_into_sight(name)
        self.fields[name].take_focus()

    def bring_into_sight(self, name: str) -> None:
        if fold := self.folds.get(self._section[name]):
            fold.set_open(True)
        scroll_to(self.rows[name])

    def commit(self) -> None:
        """Take what the fields hold, including text that is still being typed."""
        typed = {name: _cleaned(field.option, field.value())[0] for name, field in self.fields.items()}
        if changes := {name: value for name, value in typed.items() if value != self._values[name]}:
            self._values |= changes
            self._refresh()
            self.edited.emit(changes)

    def _follow_rebuilding(self) -> None:
        if isinstance(self.window(), QDialog):
            tab_through(self.window())
        self.rebuilt.emit()

    def _refresh(self) -> None:
        changed, shown, self.problems = self.values(), [], {}
        for name, field in self.fields.items():
            option = field.option
            applies = (option.when and option.when[0] not in self._values) or option.applies(self._values)
            if applies and (own := _problem_of(field, self._values[name])):
                self.problems[name] = own
            problems = _about(name, self._found)
            if name in self.problems:  # of the rest, only what is known to be about other rows
                problems = [self.problems[name], *(p for p in problems if isinstance(field, RowsEditor) and p.entry)]
            relevant = applies and (name in changed or (option.in_form and name not in self._absent))
            self._mark(name, problems, is_fault=name in changed)
            self.rows[name].setVisible(relevant or bool(problems))
            if relevant or problems:
                shown.append(name)
        for title, fold in self.folds.items():
            own_names = [name for name in shown if self._section[name] == title]
            count = len(changed.keys() & set(own_names))
            fold.set_note(f"{count} set" if count and self._counts_set else "")
            fold.setVisible(bool(own_names))

    def _mark(self, name: str, problems: Sequence[Failure], is_fault: bool) -> None:
        """A field that merely waits for a value is not shown as a mistake."""
        field, form_row = self.fields[name], self.rows[name]
        sentences = field.mark(self._values[name], problems if is_fault else ())
        told = (with_label(text, name, field.option.label) for text in (sentences if is_fault else problems))
        set_role(form_row.problem, "problem" if is_fault else "notice")
        show_text(form_row.problem, "\n".join(dict.fromkeys(told)))
        cautions = [] if problems else field.cautions(_about(name, self._cautions))
        show_text(form_row.caution, "\n".join(dict.fromkeys(cautions)))


def _about(name: str, problems: Sequence[Failure]) -> list[Failure]:
    return [problem for problem in problems if problem.options[:1] == (name,)]


def _problem_of(field: Editor, value: Any) -> Failure | None:
    lacking = field.unfinished(value)
    error = ClimguiError(lacking, field.option.name) if lacking else _cleaned(field.option, value)[1]
    return failure_of(error) if error else None


def _cleaned(option: Option, value: Any) -> tuple[Any, ClimguiError | None]:
    """The value in its own type; or as it is, with the reason why it will be refused."""
    try:
        return option.clean(value), None
    except ClimguiError as error:
        return value, error.with_traceback(None)


def _tooltip_text(option: Option) -> str:
    limits = (("At least", option.low), ("At most", option.high))
    facts = [f"{word} {limit:,}." for word, limit in limits if limit is not None]
    if option.type is not bool and as_text(option.default):
        facts.append(f"Default: {as_text(option.default)}.")
    return f"{option.help}\n{' '.join(facts)}".strip()
