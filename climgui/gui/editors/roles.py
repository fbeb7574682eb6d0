"""Editors of what stands under a role: an earlier result, or one or several inputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from climgui.core.formatting import listed
from climgui.core.options import Option
from climgui.data.inputs import Input, as_paths
from climgui.gui.dialogs import ask_file, ask_files
from climgui.gui.editors.base import Choices, Editor
from climgui.gui.editors.choices import ChoiceEditor
from climgui.gui.editors.rows import RemoveButton
from climgui.gui.jobs import Failure
from climgui.gui.widgets import add_button, button, column, escape_mnemonics, label, show_text, tool
from climgui.gui.wording import options_in_words


class ResultEditor(ChoiceEditor):
    def __init__(self, option: Option) -> None:
        super().__init__(option, tool("open", "Choose a saved result", self._browse))
        self.wide = True

    def _browse(self) -> None:
        ask_file(self, self.option.label, self._take, "Results (*.nc)")

    def _take(self, path: Path) -> None:
        self.set_value(str(path))
        self.edited.emit()

    def _name_of(self, value: Any) -> str:
        return Path(paths[0]).name if (paths := as_paths(value)) else "an earlier result"


class InputChooser(ChoiceEditor):
    """The line of an `InputEditor`, which chooses the data."""

    def _name_of(self, value: Any) -> str:
        if value is None:
            return ""
        return listed((Path(path).name for path in as_paths(value.data)), 1) or "an earlier result's series"

    def _same(self, known: Any, value: Any) -> bool:
        """The same data, whatever their options."""
        return getattr(known, "data", None) == getattr(value, "data", None)


class InputEditor(Editor):
    """Data under a role, as an `Input`: what is open, or any files. Its owner answers `options_requested`."""

    options_requested = Signal(object)  # itself
    wide = True

    def __init__(self, option: Option, *extra: QWidget) -> None:
        self.browse_button = tool("open", "Choose files", lambda: ask_files(self, option.label, self._take_files))
        self.options_button = button("Its variables, place and reading…", self._ask_for_options, "link")
        self._chooser = InputChooser(option, self.browse_button, *extra)
        self.box, self.settings = self._chooser.box, label(role="muted", wrap=True)
        super().__init__(option, self.box, layout=column(self._chooser, self.settings, self.options_button, spacing=1))
        self._chooser.edited.connect(lambda: self.take(self.value()))
        self._describe()

    def value(self) -> Any:
        return self._chooser.value()

    def set_value(self, value: Any) -> None:
        self._chooser.set_value(value)
        self._describe()

    def set_choices(self, choices: Choices) -> None:
        self._chooser.set_choices(choices)

    def set_hint(self, text: str) -> None:
        self._chooser.set_hint(text)

    def take(self, value: Input) -> None:
        """As if the user had chosen it."""
        self.set_value(value)
        self.edited.emit()

    def _take_files(self, paths: list[Path]) -> None:
        self.take(Input(paths))

    def _ask_for_options(self) -> None:
        self.options_requested.emit(self)

    def _describe(self) -> None:
        given = self.value()
        self.options_button.setVisible(given is not None)
        show_text(self.settings, given and "; ".join(options_in_words(given.options).values()))


class InputsEditor(Editor):
    """Several inputs under one role, each with its own read options and selection."""

    options_requested = Signal(object)  # the `InputEditor` of one of them
    wide = True

    def __init__(self, option: Option) -> None:
        self.rows: list[InputEditor] = []
        self.add_button, self._rows = add_button(option.label), column(spacing=4)
        super().__init__(option, self.add_button, layout=column(self._rows, spacing=0))
        self._choices: Choices = {}
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._list_choices)
        self.add_button.setMenu(self.menu)

    def value(self) -> Any:
        return tuple(each.value() for each in self.rows)

    def set_value(self, value: Any) -> None:
        for each in list(self.rows):
            self._drop(each)
        for given in value or ():
            self._append(given)

    def set_choices(self, choices: Choices) -> None:
        self._choices = choices
        for each in self.rows:
            each.set_choices(choices)

    def adding_buttons(self) -> list[QWidget]:
        return [self.add_button]

    def mark(self, value: Any, problems: Sequence[Failure]) -> list[str]:
        for each in self.rows:
            each.mark(each.value(), [problem for problem in problems if self._is_about(each, problem)])
        return list(problems)

    def _is_about(self, row: InputEditor, problem: Failure) -> bool:
        """A run's refusal can only be placed by the file that it names."""
        if problem.entry is not None:
            return problem.entry is row.value()
        return len(self.rows) == 1 or row.box.currentText() in problem

    def add(self, given: Input) -> None:
        """As if the user had chosen it."""
        self._append(given)
        self.edited.emit()

    def ask_for_files(self) -> None:
        ask_files(self, self.option.label, lambda paths: self.add(Input(paths)))

    def _list_choices(self) -> None:
        self.menu.clear()
        self.menu.addAction("Files…", self.ask_for_files)
        self.menu.addSeparator()
        for name, given in self._choices.items():
            self.menu.addAction(escape_mnemonics(name), partial(self.add, given))

    def _append(self, given: Input) -> None:
        remove = RemoveButton("input")
        made = InputEditor(replace(self.option, many=False, optional=False, default=None), remove)
        made.set_value(given)
        made.set_choices(self._choices)
        made.edited.connect(self.edited)
        made.options_requested.connect(self.options_requested)
        remove.clicked.connect(lambda: self._remove(made))
        self.rows.append(made)
        self._rows.addWidget(made)
        self.rebuilt.emit()

    def _remove(self, each: InputEditor) -> None:
        self._drop(each)
        self.edited.emit()

    def _drop(self, each: InputEditor) -> None:
        self.rows.remove(each)
        each.hide()
        each.deleteLater()
