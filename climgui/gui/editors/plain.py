"""Editors of switches, text, numbers and periods."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from climgui.core.options import Option
from climgui.gui.editors.base import UNSET, Editor, Known, as_text
from climgui.gui.editors.faults import number_fault
from climgui.gui.jobs import Failure
from climgui.gui.widgets import Line, escape_mnemonics, set_state, tool

_EXAMPLES = {"date": "YYYY-MM-DD", "duration": "such as 12h"}
_PART_NAMES = {"LAT": "latitude", "LON": "longitude", "S": "south", "N": "north", "W": "west", "E": "east"}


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

    def __init__(self, option: Option, *extra: QWidget) -> None:
        self.line = Line(option.label)
        super().__init__(option, self.line, *extra)
        self.set_hint("")
        self.line.editingFinished.connect(self.edited)

    def value(self) -> Any:
        text = self.line.text().strip()
        return tuple(re.findall(r"[^\s,;]+", text)) if self.option.many else text or None

    def set_value(self, value: Any) -> None:
        self.line.show_text(as_text(value))

    def set_hint(self, text: str) -> None:
        self.line.set_hint(text or _EXAMPLES.get(self.option.kind, UNSET))

    def unfinished(self, value: Any) -> str:
        """A decimal comma, or a unit after the number."""
        is_near = self.option.type in (int, float) and isinstance(value, str) and re.match(r"[-+]?[\d.,]*\d", value)
        return number_fault(value) if is_near else ""


class DateEditor(TextEditor):
    def __init__(self, option: Option) -> None:
        self.cursor_button, self._known = tool("cursor", "Take the time under the cursor", self._take_cursor), Known()
        super().__init__(option, self.cursor_button)

    def set_known(self, known: Known) -> None:
        self._known = known

    def _take_cursor(self) -> None:
        if self._known.cursor:
            self.set_value(self._known.cursor())
            self.edited.emit()


class PartsEditor(Editor):
    """One value in several lines, side by side."""

    def __init__(self, option: Option, names: Sequence[str]) -> None:
        self.lines = [Line(f"{option.label} {name}", name) for name in names]
        super().__init__(option, *self.lines)
        for line in self.lines:
            line.editingFinished.connect(self._finish)

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(line.text().strip() for line in self.lines)

    def _show(self, parts: Sequence[Any]) -> None:
        for at, line in enumerate(self.lines):
            line.show_text(as_text(parts[at]) if at < len(parts) else "")

    def _finish(self) -> None:
        """Moving on to the next part is not yet a mistake."""
        if all(self.texts) or not any(self.texts) or not any(line.hasFocus() for line in self.lines):
            self.edited.emit()


class NumbersEditor(PartsEditor):
    def __init__(self, option: Option) -> None:
        self._names = [_PART_NAMES.get(part, part.lower()) for part in option.parts]
        super().__init__(option, self._names)
        self.wide = len(self.lines) > 2

    def value(self) -> Any:
        return self.texts if any(self.texts) else None

    def set_value(self, value: Any) -> None:
        self._show(value or ())

    def unfinished(self, value: Any) -> str:
        missing = [name for name, part in zip(self._names, value or (), strict=False) if part == ""]
        if missing:
            return f"Give the {' and '.join(missing)} too."
        return next(filter(None, (number_fault(str(part)) for part in value or ())), "")

    def mark(self, value: Any, problems: Sequence[Failure]) -> list[str]:
        faults = [bool(number_fault(text)) for text in self.texts]
        for line, is_wrong in zip(self.lines, faults, strict=True):
            set_state(line, "wrong", bool(problems) and (is_wrong or not any(faults)))
        return list(problems)


class PeriodEditor(PartsEditor):
    def __init__(self, option: Option) -> None:
        super().__init__(option, ("from", "to"))

    def value(self) -> Any:
        start, end = self.texts
        if "/" in start and not end:  # written as the command line takes it
            return start
        return f"{start}/{end}" if start or end else None

    def set_value(self, value: Any) -> None:
        start, slash, end = as_text(value).partition("/")
        self._show((start, end if slash else start))

    def _finish(self) -> None:
        """Either end may stay open."""
        self.edited.emit()
