"""Editors that choose one value from a list."""

from __future__ import annotations

from typing import Any

from PySide6.QtWidgets import QWidget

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


class SuggestingEditor(Editor):
    """Any text, with a list of suggestions."""

    def __init__(self, option: Option, below: QWidget | None = None) -> None:
        self.box = TypingDropDown(option.label)
        self.line = self.box.line
        super().__init__(option, self.box, layout=column(self.box, below, spacing=3) if below else None)
        self.wide = any(text_width(text) > NARROW for text in titled(option))
        self.set_hint("")
        self.set_choices({})
        self.box.edited.connect(self._take_choice)

    def value(self) -> Any:
        return self.box.value() or None

    def set_value(self, value: Any) -> None:
        self.box.set_value(as_text(value))

    def set_choices(self, choices: Choices) -> None:
        self.box.suggest({**({"": ""} if self.option.optional else {}), **titled(self.option), **choices})

    def set_hint(self, text: str) -> None:
        self.line.set_hint(text or UNSET)

    def _take_choice(self) -> None:
        self.edited.emit()
