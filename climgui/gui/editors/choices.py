"""Editors that choose one value from a list."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from climgui.core.options import Option
from climgui.gui.editors.base import NARROW, UNSET, Choices, Editor, as_text, titled
from climgui.gui.widgets import DropDown, TypingDropDown, column, text_width


class ChoiceEditor(Editor):
    """One of a list. A value from elsewhere, such as a project, joins the list so that it is never lost."""

    def __init__(self, option: Option, *extra: QWidget) -> None:
        self.box = DropDown(option.label)
        super().__init__(option, self.box, *extra)
        self._values = [None]
        self._choices: Choices = {"yes": True, "no": False} if option.type is bool else titled(option)
        self.wide = option.kind == "cluster" or any(text_width(text) > NARROW for text in self._choices)
        self.set_hint("")
        self.set_value(None if option.many else option.default)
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
        self._choices = {**titled(self.option), **choices}
        self.set_value(self.value())

    def set_hint(self, text: str) -> None:
        fits = text_width(f"({text})") <= (2 * NARROW if self.wide else NARROW)
        self._unset = f"({text if fits else 'automatic'})" if text else UNSET
        self.set_value(self.value())

    def _name_of(self, value: Any) -> str:
        return as_text(value)

    def _same(self, known: Any, value: Any) -> bool:
        return bool(known == value)


class SuggestionBox(TypingDropDown):
    """A click opens its list, and typing then replaces its text. If it `completes`, so does a name's beginning."""

    def __init__(self, name: str, fixed: bool = False, completes: bool = False) -> None:
        super().__init__(name, fixed)
        self._completes, self._is_typing, self._is_deleting = completes, False, False
        self.line.installEventFilter(self)
        self.view().installEventFilter(self)
        self.line.textEdited.connect(self._follow_typing)

    def set_value(self, value: str) -> None:
        super().set_value(value)
        self._is_typing = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Once the user has begun to type, a click only moves the cursor."""
        if watched is self.line and event.type() == QEvent.Type.MouseButtonRelease:
            if not self._is_typing and self.count():
                self.showPopup()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            self._is_deleting = event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete)
            is_text = self._is_deleting or bool(event.text().strip() and event.text().isprintable())
            if watched is not self.line and is_text and not self.line.isReadOnly():
                self.hidePopup()
                self.line.selectAll()
                QApplication.sendEvent(self.line, event)
                return True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys reach the line from here, past its event filter."""
        self._is_deleting = event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete)
        super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._is_typing = False
            self.line.setCursorPosition(0)
            self.edited.emit()

    def hidePopup(self) -> None:
        super().hidePopup()
        if not self.line.isReadOnly():
            self.line.selectAll()

    def _picked(self) -> None:
        super()._picked()
        if not self.line.isReadOnly():
            self.line.selectAll()

    def _follow_typing(self, text: str) -> None:
        self._is_typing = True
        if not (self._completes and text) or self._is_deleting or self.line.cursorPosition() < len(text):
            return
        names = [name for name in map(self.itemText, range(self.count())) if name.lower().startswith(text.lower())]
        if names:
            name = min(names, key=lambda name: (name != text, not name.startswith(text), len(name) != len(text)))
            self.line.setText(name)
            self.line.setSelection(len(text), len(name) - len(text))


class SuggestingEditor(Editor):
    """Any text, with a list of suggestions."""

    def __init__(self, option: Option, below: QWidget | None = None) -> None:
        self.box = SuggestionBox(option.label)
        self.line = self.box.line
        super().__init__(option, self.box, layout=column(self.box, below, spacing=3) if below else None)
        self.wide = any(text_width(text) > NARROW for text in titled(option))
        self._choices: Choices = {}
        self.set_hint("")
        self.box.edited.connect(self._take_choice)

    def value(self) -> Any:
        return self.box.value() or None

    def set_value(self, value: Any) -> None:
        self.box.set_value(as_text(value))

    def set_choices(self, choices: Choices) -> None:
        self._choices = choices
        self.box.suggest({**({self._unset: ""} if self.option.optional else {}), **titled(self.option), **choices})

    def set_hint(self, text: str) -> None:
        self.line.set_hint(text or UNSET)
        self._unset = f"({text})" if text else UNSET
        self.set_choices(self._choices)

    def _take_choice(self) -> None:
        self.edited.emit()
