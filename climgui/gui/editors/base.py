"""What every editor is, and what it is told of the data at hand."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from climgui.core.options import Option
from climgui.gui.jobs import Failure
from climgui.gui.widgets import label, row, set_state

Choices = Mapping[str, Any]  # what is shown, and the value it stands for
UNSET = "not set"
NARROW = 128  # the width of text that an editor beside its label can always show


@dataclass(frozen=True)
class Known:
    """The names that an option's value may hold."""

    variables: Mapping[str, str] = field(default_factory=dict)  # with their units
    likely: Sequence[str] = ()  # the variables that new rows start with, in turn
    clusters: Sequence[str] = ()
    cursor: Callable[[], str] | None = None  # gives the time under the cursor
    functions: Mapping[str, str] = field(default_factory=dict)  # of formulas: how each is written, and its help
    sites: Sequence[str] = ()


def as_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(as_text, value))
    return "" if value is None else repr(value).removesuffix(".0") if type(value) is float else str(value)


def titled(option: Option) -> dict[str, str]:
    """The option's own choices, by what is shown for each."""
    return {option.titles.get(choice, choice): choice for choice in option.choices}


class Editor(QWidget):
    edited = Signal()
    rebuilt = Signal()  # it has other widgets than before
    wide = False  # it stands under its label, and not beside it

    def __init__(self, option: Option, *parts: QWidget, layout: QLayout | None = None) -> None:
        """The parts stand in a line with the option's unit, unless a `layout` holds them."""
        super().__init__()
        self.setObjectName(option.name)
        self.option, self._parts = option, parts
        self.setLayout(layout or row(*parts, *([label(option.unit, "muted")] if option.unit else []), spacing=3))

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def set_choices(self, choices: Choices) -> None:
        """For values that come from the data or from past results."""

    def set_known(self, known: Known) -> None:
        if self.option.kind == "variable":
            self.set_choices({name: name for name in known.variables})
        elif self.option.kind == "cluster":
            self.set_choices({name: number for number, name in enumerate(known.clusters)})

    def set_hint(self, text: str) -> None:
        """Say what holds while the field is left empty."""

    def adding_buttons(self) -> list[QWidget]:
        """They stand beside its label."""
        return []

    def unfinished(self, value: Any) -> str:
        """What is still to be filled in, where the option itself could not say it in the form's words."""
        return ""

    def mark(self, value: Any, problems: Sequence[Failure]) -> list[str]:
        """Turn red what is wrong in `value`, which is as last committed, and give the sentences to put under it."""
        for part in self._parts:
            set_state(part, "wrong", bool(problems))
        return list(problems)

    def cautions(self, found: Sequence[Failure]) -> list[str]:
        """Sentences on values that can be run, but are hardly meant. Those `found` come from the data."""
        return list(found)

    def take_focus(self) -> None:
        self._parts[0].setFocus()
