"""A form for a set of options: the main ones first, and the rest folded away."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLabel, QToolButton, QWidget

from climgui.core.errors import ClimguiError
from climgui.core.options import Option
from climgui.gui.editors import Choices, Editor, SwitchEditor, as_text, editor_for
from climgui.gui.theme import icon
from climgui.gui.widgets import label, tip

_LABEL_WIDTH = 104


class Form(QWidget):
    """Values are held as typed, wrong ones too, so that a mistake is refused and never quietly replaced."""

    edited = Signal(dict)  # the values that the user changed

    def __init__(self, options: Sequence[Option], fold: str | None = "More options", from_data: Collection[str] = ()):
        super().__init__()
        self.fields = {option.name: editor_for(option, option.name in from_data) for option in options}
        self._values: dict[str, Any] = {}
        self._absent: Collection[str] = ()
        self._problems: dict[str, QLabel] = {}
        self._folded = [option.name for option in options if fold and not option.main]
        self._fold_title = fold
        self.more = QToolButton(autoRaise=True)
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._refresh)
        self._rows = QFormLayout(self, verticalSpacing=4, horizontalSpacing=6)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name in self.fields:
            if name not in self._folded:
                self._add(self.fields[name])
        self._rows.addRow(self.more)
        for name in self._folded:
            self._add(self.fields[name])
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

    def set_choices_of_kind(self, kind: str, choices: Choices) -> None:
        for field in self.fields.values():
            if field.option.kind == kind:
                field.set_choices(choices)

    def set_absent(self, names: Collection[str]) -> None:
        """Hide fields that mean nothing for the data at hand."""
        self._absent = names
        self._refresh()

    def commit(self) -> None:
        """Take what the fields hold, including text that is still being typed."""
        typed = {name: _cleaned(field.option, field.value())[0] for name, field in self.fields.items()}
        if changes := {name: value for name, value in typed.items() if value != self._values[name]}:
            self._values |= changes
            self._refresh()
            self.edited.emit(changes)

    def _add(self, field: Editor) -> None:
        option = field.option
        field.setToolTip(tip(_tooltip_text(option)))
        if left_out := re.search(r"Left out: (.*?)\.?$", option.help):
            field.set_hint(left_out[1])
        field.edited.connect(self.commit)
        if isinstance(field, SwitchEditor):
            self._rows.addRow(field)
        else:
            name = label(option.label)
            name.setWordWrap(name.sizeHint().width() > _LABEL_WIDTH)
            name.setMaximumWidth(_LABEL_WIDTH)
            name.setToolTip(field.toolTip())
            self._rows.addRow(name, field)
        self._problems[option.name] = label(role="problem", wrap=True)
        self._rows.addRow(self._problems[option.name])

    def _refresh(self) -> None:
        unfolded, changed = self.more.isChecked(), self.values()
        for name, field in self.fields.items():
            option, problem = field.option, _cleaned(field.option, self._values[name])[1]
            applies = option.when is None or option.when[0] not in self._values or option.applies(self._values)
            relevant = applies and (name not in self._absent or name in changed)
            self._rows.setRowVisible(field, bool(problem) or (relevant and (unfolded or name not in self._folded)))
            self._problems[name].setText(problem)
            self._rows.setRowVisible(self._problems[name], bool(problem))
        count = len(changed.keys() & set(self._folded))
        self.more.setText(f"{self._fold_title} ({count} set)" if count else self._fold_title or "")
        self.more.setIcon(icon("down" if unfolded else "forward"))
        self._rows.setRowVisible(self.more, bool(self._folded))


def _cleaned(option: Option, value: Any) -> tuple[Any, str]:
    """The value in its own type; or as it is, with the reason why it will be refused."""
    try:
        return option.clean(value), ""
    except ClimguiError as error:
        return value, str(error)


def _tooltip_text(option: Option) -> str:
    limits = (("At least", option.low), ("At most", option.high))
    facts = [f"{word} {limit:,}." for word, limit in limits if limit is not None]
    if option.type is not bool and as_text(option.default):
        facts.append(f"Default: {as_text(option.default)}.")
    return f"{option.help}\n{' '.join(facts)}".strip()
