"""One editor for each kind of option. An editor gives what was typed, and the option itself judges that."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from climgui.core.options import Option
from climgui.gui.dialogs.ask import ask_file
from climgui.gui.forms.checks import CheckDropDown
from climgui.gui.widgets import DropDown, label, literal, quietly, row, tool

Choices = Mapping[str, Any]  # what is shown, and the value it stands for

_UNSET = "not set"
_HINTS = {"date": "YYYY-MM-DD", "file": "no file"}


def as_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(as_text, value))
    return "" if value is None else repr(value).removesuffix(".0") if type(value) is float else str(value)


class Field(QWidget):
    edited = Signal()

    def __init__(self, option: Option, *editors: QWidget) -> None:
        super().__init__()
        self.setObjectName(option.name)
        self.option = option
        self.setLayout(row(*editors, *([label(option.unit, "muted")] if option.unit else []), spacing=3))
        self.editor = editors[0]  # not a focus proxy, which would draw the Tab key back into the form

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def set_choices(self, choices: Choices) -> None:
        """For values that come from the data or from past results."""

    def set_hint(self, text: str) -> None:
        """Say what holds while the field is left empty."""


class Switch(Field):
    def __init__(self, option: Option) -> None:
        self.box = QCheckBox(literal(option.label))
        super().__init__(option, self.box)
        self.box.clicked.connect(self.edited)

    def value(self) -> bool:
        return self.box.isChecked()

    def set_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class Typed(Field):
    """Text, a number, or several numbers with commas between them."""

    def __init__(self, option: Option, *extra: QWidget) -> None:
        self.line = QLineEdit(placeholderText=_HINTS.get(option.kind, _UNSET))
        self.line.setAccessibleName(option.label)
        super().__init__(option, self.line, *extra)
        self.line.editingFinished.connect(self.edited)

    def value(self) -> Any:
        text = self.line.text().strip()
        return tuple(re.findall(r"[^\s,;]+", text)) if self.option.many else text or None

    def set_value(self, value: Any) -> None:
        self.line.setText(as_text(value))

    def set_hint(self, text: str) -> None:
        self.line.setPlaceholderText(text or _UNSET)


class FileName(Typed):
    def __init__(self, option: Option) -> None:
        super().__init__(option, tool("open", "Choose a file", lambda: ask_file(self, option.label, self._take)))

    def _take(self, path: Path) -> None:
        self.set_value(path)
        self.edited.emit()


class Numbers(Field):
    def __init__(self, option: Option) -> None:
        self.lines = [QLineEdit(placeholderText=part) for part in option.parts]
        super().__init__(option, *self.lines)
        for line in self.lines:
            line.setAccessibleName(f"{option.label} {line.placeholderText()}")
            line.setMinimumWidth(28)
            line.editingFinished.connect(self._finish)

    def value(self) -> Any:
        texts = tuple(line.text().strip() for line in self.lines)
        return texts if any(texts) else None

    def set_value(self, value: Any) -> None:
        for line, number in zip(self.lines, value or [None] * len(self.lines), strict=True):
            line.setText(as_text(number))
            line.setCursorPosition(0)

    def _finish(self) -> None:
        """Moving on to the next number is not yet a mistake."""
        texts = self.value()
        if texts is None or all(texts) or not any(line.hasFocus() for line in self.lines):
            self.edited.emit()


class Choice(Field):
    """One of a list. A value from elsewhere, such as a project, joins the list so that it is never lost."""

    def __init__(self, option: Option, *extra: QWidget) -> None:
        self.box = DropDown(option.label)
        super().__init__(option, self.box, *extra)
        self._unset, self._values = _UNSET, [None]
        self._choices: Choices = {"yes": True, "no": False} if option.type is bool else {c: c for c in option.choices}
        self.set_value(option.default)
        self.box.activated.connect(self.edited)

    def value(self) -> Any:
        return self._values[self.box.currentIndex()]

    def set_value(self, value: Any) -> None:
        listed = [*([(self._unset, None)] if self.option.optional else []), *self._choices.items()]
        if value not in [known for _, known in listed]:
            listed.append((self._name_of(value), value))
        self._values = [known for _, known in listed]
        self.box.fill([text for text, _ in listed], self._values.index(value))

    def set_choices(self, choices: Choices) -> None:
        self._choices = {**{c: c for c in self.option.choices}, **choices}
        self.set_value(self.value())

    def set_hint(self, text: str) -> None:
        self._unset = f"({text})" if text else _UNSET
        self.set_value(self.value())

    def _name_of(self, value: Any) -> str:
        return as_text(value)


class EarlierResult(Choice):
    def __init__(self, option: Option) -> None:
        super().__init__(option, tool("open", "Choose a saved result", self._browse))

    def _browse(self) -> None:
        ask_file(self, self.option.label, self._take, "Results (*.nc)")

    def _take(self, path: Path) -> None:
        self.set_value(str(path))
        self.edited.emit()

    def _name_of(self, value: Any) -> str:
        return Path(value).name if isinstance(value, str) else "an earlier result"


class Suggested(Field):
    """Any text, with a list of suggestions."""

    def __init__(self, option: Option) -> None:
        self.box, self.line = DropDown(option.label), QLineEdit(placeholderText=_UNSET)
        super().__init__(option, self.box)
        self.box.setLineEdit(self.line)
        self.box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.box.setCompleter(None)  # type: ignore[arg-type]  # or JJ would become JJA
        self.set_choices({})
        self.box.activated.connect(self.edited)
        self.line.editingFinished.connect(self.edited)

    def value(self) -> Any:
        return self.line.text().strip() or None

    def set_value(self, value: Any) -> None:
        with quietly(self.box):
            self.box.setCurrentIndex(self.box.findText(as_text(value)))
            self.line.setText(as_text(value))

    def set_choices(self, choices: Choices) -> None:
        value = self.value()
        self.box.fill([*([""] if self.option.optional else []), *self.option.choices, *choices], -1)
        self.set_value(value)

    def set_hint(self, text: str) -> None:
        self.line.setPlaceholderText(text or _UNSET)


class Several(Field):
    def __init__(self, option: Option, listed: bool) -> None:
        self.box = CheckDropDown(option.label, option.open_ended or not listed)
        super().__init__(option, self.box)
        self.set_choices({})
        self.set_hint("")
        self.box.edited.connect(self.edited)

    def value(self) -> Any:
        return self.box.list.ticked

    def set_value(self, value: Any) -> None:
        self.box.tick([value] if isinstance(value, str) else [*map(str, value or ())])

    def set_choices(self, choices: Choices) -> None:
        self.box.choices = [*self.option.choices, *choices]

    def set_hint(self, text: str) -> None:
        self.box.when_empty = text or _UNSET
        self.set_value(self.value())


def field_for(option: Option, from_data: bool) -> Field:
    """With `from_data`, the option's choices will be given by `set_choices`."""
    listed = from_data or bool(option.choices) or option.kind == "variable"
    if option.kind == "numbers":
        return Numbers(option)
    if option.kind == "result":
        return EarlierResult(option)
    if option.many:
        return Typed(option) if option.type in (int, float) else Several(option, listed)
    if option.type is bool:
        return Choice(option) if option.optional else Switch(option)
    if option.kind == "file":
        return FileName(option)
    if not listed:
        return Typed(option)
    return Suggested(option) if option.open_ended or option.kind == "duration" else Choice(option)
