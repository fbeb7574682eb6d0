"""One editor for each kind of option. An editor gives what was typed, and the option itself judges that."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QLineEdit, QListWidget, QListWidgetItem, QWidget

from climgui.core.formatting import listed
from climgui.core.options import Option
from climgui.data.inputs import Input, as_paths
from climgui.gui.dialogs import ask_file, ask_files
from climgui.gui.widgets import DropDown, button, column, escape_mnemonics, fit_rows, label, row, tip, tool

Choices = Mapping[str, Any]  # what is shown, and the value it stands for
_UNSET = "not set"
NAME = Qt.ItemDataRole.UserRole
_FILTER_FROM = 12  # items


def as_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(as_text, value))
    return "" if value is None else repr(value).removesuffix(".0") if type(value) is float else str(value)


class Editor(QWidget):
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


class SwitchEditor(Editor):
    def __init__(self, option: Option) -> None:
        self.box = QCheckBox(escape_mnemonics(option.label))
        super().__init__(option, self.box)
        self.box.clicked.connect(self.edited)

    def value(self) -> bool:
        return self.box.isChecked()

    def set_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class TextEditor(Editor):
    """Text, a number, or several numbers with commas between them."""

    def __init__(self, option: Option) -> None:
        self.line = QLineEdit(placeholderText="YYYY-MM-DD" if option.kind == "date" else _UNSET)
        self.line.setAccessibleName(option.label)
        super().__init__(option, self.line)
        self.line.editingFinished.connect(self.edited)

    def value(self) -> Any:
        text = self.line.text().strip()
        return tuple(re.findall(r"[^\s,;]+", text)) if self.option.many else text or None

    def set_value(self, value: Any) -> None:
        self.line.setText(as_text(value))

    def set_hint(self, text: str) -> None:
        self.line.setPlaceholderText(text or _UNSET)


class NumbersEditor(Editor):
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


class ChoiceEditor(Editor):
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
        items = [*([(self._unset, None)] if self.option.optional else []), *self._choices.items()]
        position = next((n for n, (_, known) in enumerate(items) if self._same(known, value)), len(items))
        if position == len(items):
            items.append((self._name_of(value), value))
        self._values = [known for _, known in items]
        self._values[position] = value
        self.box.fill([text for text, _ in items], position)

    def set_choices(self, choices: Choices) -> None:
        self._choices = {**{c: c for c in self.option.choices}, **choices}
        self.set_value(self.value())

    def set_hint(self, text: str) -> None:
        self._unset = f"({text})" if text else _UNSET
        self.set_value(self.value())

    def _name_of(self, value: Any) -> str:
        return as_text(value)

    def _same(self, known: Any, value: Any) -> bool:
        return bool(known == value)


class ResultEditor(ChoiceEditor):
    def __init__(self, option: Option) -> None:
        super().__init__(option, tool("open", "Choose a saved result", self._browse))

    def _browse(self) -> None:
        ask_file(self, self.option.label, self._take, "Results (*.nc)")

    def _take(self, path: Path) -> None:
        self.set_value(str(path))
        self.edited.emit()

    def _name_of(self, value: Any) -> str:
        return Path(paths[0]).name if (paths := as_paths(value)) else "an earlier result"


class InputEditor(ChoiceEditor):
    """Data under a role, as an `Input`: what is open, or any files. Its owner answers `options_requested`."""

    options_requested = Signal()

    def __init__(self, option: Option) -> None:
        self.browse_button = tool("open", "Choose files", lambda: ask_files(self, option.label, self._take_files))
        self.options_button = tool("more", "Selection and read options", lambda: self.options_requested.emit())
        super().__init__(option, self.browse_button, self.options_button)
        self.edited.connect(self._show_options)

    def set_value(self, value: Any) -> None:
        super().set_value(value)
        self._show_options()

    def take(self, value: Input) -> None:
        """As if the user had chosen it."""
        self.set_value(value)
        self.edited.emit()

    def _take_files(self, paths: list[Path]) -> None:
        self.take(Input(paths))

    def _show_options(self) -> None:
        given = self.value()
        lines = [f"{name}: {as_text(value)}" for name, value in given.options.items()] if given else []
        self.options_button.setEnabled(given is not None)
        self.options_button.setToolTip(tip("\n".join(["Its own selection and read options", *lines])))

    def _name_of(self, value: Any) -> str:
        return listed((Path(path).name for path in as_paths(value.data)), 1) or "an earlier result's series"

    def _same(self, known: Any, value: Any) -> bool:
        """The same data, whatever their options."""
        return getattr(known, "data", None) == getattr(value, "data", None)


class SuggestingEditor(Editor):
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
        with QSignalBlocker(self.box):
            self.box.setCurrentIndex(self.box.findText(as_text(value)))
            self.line.setText(as_text(value))

    def set_choices(self, choices: Choices) -> None:
        value = self.value()
        self.box.fill([*([""] if self.option.optional else []), *self.option.choices, *choices], -1)
        self.set_value(value)

    def set_hint(self, text: str) -> None:
        self.line.setPlaceholderText(text or _UNSET)


class ListEditor(Editor):
    def __init__(self, option: Option, has_list: bool) -> None:
        self.box = CheckDropDown(option.label, option.open_ended or not has_list)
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


def editor_for(option: Option, from_data: bool) -> Editor:
    """With `from_data`, the option's choices will be given by `set_choices`."""
    has_list = from_data or bool(option.choices) or option.kind == "variable"
    if option.kind == "numbers":
        return NumbersEditor(option)
    if option.kind == "result":
        return ResultEditor(option)
    if option.kind == "input":
        return InputEditor(option)
    if option.many:
        return TextEditor(option) if option.type in (int, float) else ListEditor(option, has_list)
    if option.type is bool:
        return ChoiceEditor(option) if option.optional else SwitchEditor(option)
    if not has_list:
        return TextEditor(option)
    return SuggestingEditor(option) if option.open_ended or option.kind == "duration" else ChoiceEditor(option)


class CheckList(QListWidget):
    """`ticked` keeps the order of ticking, since for some options the first is special."""

    edited = Signal()

    def __init__(self, name: str, rows: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.ticked: tuple[str, ...] = ()
        self._rows = rows
        self.itemChanged.connect(self._toggle)

    def items_shown(self) -> list[QListWidgetItem]:
        return [item for item in map(self.item, range(self.count())) if not item.isHidden()]

    def fill(self, texts: Mapping[str, str], ticked: Sequence[str]) -> None:
        """`texts` gives what is shown for each name."""
        with QSignalBlocker(self):
            self.clear()
            for name, text in {**texts, **{name: name for name in ticked if name not in texts}}.items():
                QListWidgetItem(text, self).setData(NAME, name)
        self.tick(ticked)
        fit_rows(self, self._rows)

    def tick(self, names: Sequence[str]) -> None:
        self.ticked, wanted = tuple(names), set(names)
        with QSignalBlocker(self):
            for item in map(self.item, range(self.count())):
                item.setCheckState(Qt.CheckState.Checked if item.data(NAME) in wanted else Qt.CheckState.Unchecked)

    def _toggle(self, item: QListWidgetItem) -> None:
        others = tuple(name for name in self.ticked if name != item.data(NAME))
        self.ticked = (*others, item.data(NAME)) if item.checkState() == Qt.CheckState.Checked else others
        self.edited.emit()


class CheckDropDown(DropDown):
    """One line that opens into a `CheckList`. If `open_ended`, other values can be typed there."""

    edited = Signal()

    def __init__(self, name: str, open_ended: bool) -> None:
        super().__init__(name)
        self.choices: Sequence[str] = ()
        self.when_empty = ""
        self.list = CheckList(name, rows=14)
        self.entry = QLineEdit(placeholderText="Type another, then Enter" if open_ended else "Filter")
        self._open_ended = open_ended
        self._popup = QFrame(self, Qt.WindowType.Popup, frameShape=QFrame.Shape.StyledPanel)
        every = button("All", lambda: self._choose([item.data(NAME) for item in self.list.items_shown()]))
        buttons = row(every, button("None", lambda: self._choose([])), button("Done", self._popup.hide))
        self._popup.setLayout(column(self.entry, self.list, buttons, margin=6))
        self.list.edited.connect(lambda: self._choose(self.list.ticked))
        if open_ended:
            self.entry.returnPressed.connect(self._add_typed)
        else:
            self.entry.textChanged.connect(self._filter)

    def tick(self, names: Sequence[str]) -> None:
        self.list.tick(names)
        self.setPlaceholderText(self.when_empty)
        self.fill([", ".join(names)] if names else [], 0 if names else -1)

    def showPopup(self) -> None:
        self.entry.clear()
        self.entry.setVisible(self._open_ended or len(self.choices) >= _FILTER_FROM)
        self._list_choices()
        self._popup.setMinimumWidth(max(self.width(), min(self.list.sizeHintForColumn(0) + 40, 480)))
        self._popup.adjustSize()
        corner, screen = self.mapToGlobal(QPoint(0, self.height())), self.screen().availableGeometry()
        self._popup.move(
            min(corner.x(), screen.right() - self._popup.width()),
            min(corner.y(), screen.bottom() - self._popup.height()),
        )
        self._popup.show()
        (self.list if self.choices else self.entry).setFocus()

    def _list_choices(self) -> None:
        self.list.fill({name: name for name in self.choices}, self.list.ticked)

    def _choose(self, names: Sequence[str]) -> None:
        self.tick(names)
        self.edited.emit()

    def _add_typed(self) -> None:
        if (text := self.entry.text().strip()) and text not in self.list.ticked:
            self._choose([*self.list.ticked, text])
            self._list_choices()
        self.entry.clear()

    def _filter(self, text: str) -> None:
        for item in map(self.list.item, range(self.list.count())):
            item.setHidden(text.casefold() not in item.text().casefold())
