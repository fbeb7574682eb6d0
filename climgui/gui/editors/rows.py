"""The editor of values that have parts, such as changes, limits and new variables: a row of cells for each."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from climgui.core.durations import MONTH_NAMES
from climgui.core.formatting import typeset_units
from climgui.core.formulas import as_written
from climgui.core.options import Option
from climgui.core.rows import Cell, Row, join_cells, match_cells, split_cells
from climgui.gui.editors.base import Choices, Editor, Known
from climgui.gui.editors.choices import SuggestingEditor
from climgui.gui.editors.formula import FormulaBox
from climgui.gui.jobs import Failure
from climgui.gui.widgets import ElidedLabel, Line, TypingDropDown, add_button, column, label, row, set_state, tool

_MONTHS = {
    **{season: season for season in ("DJF", "MAM", "JJA", "SON", "ONDJFM", "AMJJAS")},
    **{month: month for month in MONTH_NAMES},
}
_LISTED = ("variable", "site", "months", "choice", "cluster")
_STRETCH = {"variable": 7, "site": 7, "cluster": 7, "text": 7, "months": 6, "choice": 6, "duration": 5, "number": 4}
_UNITS_WIDTH, _WORD_WIDTH = 44, 34


class TextCell(Line):
    edited = Signal()

    def __init__(self, cell: Cell) -> None:
        hint = cell.empty if cell.word and cell.empty else cell.label[0].lower() + cell.label[1:]
        super().__init__(cell.label, "such as 12h" if cell.kind == "duration" else hint)
        self.editingFinished.connect(self.edited)

    def value(self) -> str:
        return self.text().strip()

    def set_value(self, text: str) -> None:
        self.show_text(text)


class CellRow(QWidget):
    edited = Signal()

    def __init__(self, cells: Sequence[Cell], *extra: QWidget, in_formula: bool = False) -> None:
        super().__init__()
        self._written: Callable[[str], str] = as_written if in_formula else str
        self.declared, self._known = cells, Known()
        self.cells = [_widget_for(cell) for cell in cells]
        self._blank = ("",) * len(cells)  # as the row was offered, which counts for nothing yet
        self._units = ElidedLabel("muted", _UNITS_WIDTH)
        lines = [row(spacing=3)]
        for at, (cell, widget) in enumerate(zip(cells, self.cells, strict=True)):
            widget.edited.connect(self._follow)
            if at and (cell.word or cell.kind == "formula"):
                lines.append(row(spacing=3))
            if cell.word:
                word = label(cell.word, "muted")
                word.setMinimumWidth(_WORD_WIDTH)
                lines[-1].addWidget(word)
            lines[-1].addWidget(widget, _STRETCH.get(cell.kind, 1))
        for widget in (self._units, *extra):
            lines[0].addWidget(widget)
        self.setLayout(column(*lines, spacing=3))

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(widget.value() for widget in self.cells)

    def value(self) -> str:
        return "" if self.texts == self._blank else join_cells(self.declared, self.texts)

    def set_value(self, value: str) -> None:
        for widget, text in zip(self.cells, split_cells(self.declared, value), strict=True):
            widget.set_value(text)
        self._fit_to_data()

    def start(self) -> None:
        """Fill in what is likely, and go to the first cell that is left."""
        for cell, widget in zip(self.declared, self.cells, strict=True):
            if cell.start:
                widget.set_value(cell.start)
            elif cell.kind == "variable" and not cell.empty:
                widget.set_value(self._written(self._known.shown))
            elif cell.kind == "choice" and not cell.empty:
                widget.set_value(next(iter(cell.choices)))
        self._fit_to_data()
        left = [
            widget for cell, widget in zip(self.declared, self.cells, strict=True) if not (cell.empty or widget.value())
        ]
        if left:
            self._blank = self.texts
        (left or self.cells)[0].setFocus()

    def set_known(self, known: Known) -> None:
        self._known = known
        for cell, widget in zip(self.declared, self.cells, strict=True):
            if isinstance(widget, FormulaBox):
                widget.set_known(known)
            elif isinstance(widget, TypingDropDown):
                widget.suggest(_choices_of(cell, known, self._written))
        self._fit_to_data()

    def mark(self, problem: Failure | None, alone: bool) -> None:
        """Mark the cells at fault. Where they cannot be told, a row that is `alone` is marked whole."""
        faults = _faults(self.declared, self.texts) if problem and self.value() else {}
        for at, widget in enumerate(self.cells):
            if isinstance(widget, FormulaBox) and widget.point_at(problem):
                faults[at] = ""
        for at, widget in enumerate(self.cells):
            set_state(widget, "wrong", at in faults or bool(problem and alone and not faults))

    def unfinished(self) -> str:
        return next(iter(_faults(self.declared, self.texts).values()), "") if self.value() else ""

    @property
    def is_being_filled(self) -> bool:
        """Moving on to the next cell is not yet a mistake."""
        lacks = any(not (text or cell.empty) for cell, text in zip(self.declared, self.texts, strict=True))
        return bool(lacks and self.value() and any(cell.hasFocus() for cell in self.cells))

    def _follow(self) -> None:
        self._fit_to_data()
        self.edited.emit()

    def _fit_to_data(self) -> None:
        for cell, widget in zip(self.declared, self.cells, strict=True):
            if cell.kind == "site" and cell.empty:
                widget.setVisible(len(self._known.sites) > 1 or bool(widget.value()))
        variable = next(
            (text for cell, text in zip(self.declared, self.texts, strict=True) if cell.kind == "variable"), ""
        )
        units = (
            self._known.variables.get(variable.strip("`"), "") if any(cell.in_units for cell in self.declared) else ""
        )
        self._units.setText(typeset_units(units) if units != "1" else "")
        self._units.setVisible(bool(self._units.text()))


class RowsEditor(Editor):
    wide = True

    def __init__(self, option: Option, forms: Mapping[str, Row]) -> None:
        """`forms` are the rows that a value may take, by the name of the button that adds one."""
        self.rows: list[CellRow] = []
        self.forms, self._known, self._rows = forms, Known(), column(spacing=4)
        super().__init__(option, layout=self._rows)
        self.buttons = {name: add_button(option.label, f"+ {name}") for name in forms if option.many}
        for name, made in self.buttons.items():
            made.clicked.connect(partial(self._add, name))
        self.add_button = next(iter(self.buttons.values()), None)
        if not option.many:
            self._append(next(iter(forms.values())))

    def value(self) -> Any:
        values = tuple(filter(None, (each.value() for each in self.rows)))
        return values if self.option.many else next(iter(values), None)

    def set_value(self, value: Any) -> None:
        if not self.option.many:
            self.rows[0].set_value(value or "")
            return
        for each in list(self.rows):
            self._drop(each)
        for text in self._entries(value):
            self._append(self.forms[self.form_of(text)]).set_value(text)

    def set_known(self, known: Known) -> None:
        self._known = known
        for each in self.rows:
            each.set_known(known)

    def adding_buttons(self) -> list[QWidget]:
        return list(self.buttons.values())

    def unfinished(self, value: Any) -> str:
        return next(filter(None, (each.unfinished() for each in self.rows if each.value() in self._entries(value))), "")

    def mark(self, problem: Failure | None) -> None:
        for each in self.rows:
            each.mark(problem, alone=len(self.rows) == 1)

    def take_focus(self) -> None:
        cells = [cell for each in self.rows for cell in each.cells]
        wrong = [cell for cell in cells if cell.property("wrong")]
        (wrong or cells or [self.add_button])[0].setFocus()

    def _entries(self, value: Any) -> Sequence[str]:
        return [value] if isinstance(value, str) else value or ()

    def form_of(self, text: str) -> str:
        """The name of the first row that holds this value without a fault, or else of the last."""
        for name, cells in self.forms.items():
            texts = split_cells(cells, text)
            is_plain = self.option.kind != "formula" or re.fullmatch(r"\w+|`[^`]+`", texts[0])
            if match_cells(cells, text) and is_plain and not _faults(cells, texts):
                return name
        return list(self.forms)[-1]

    def _add(self, form: str, _checked: bool = False) -> None:
        made = self._append(self.forms[form])
        made.show()
        made.start()
        if made.value():
            self.edited.emit()

    def _append(self, cells: Sequence[Cell]) -> CellRow:
        remove = [tool("close", "Remove this row")] if self.option.many else []
        made = CellRow(cells, *remove, in_formula=self.option.kind == "formula")
        made.set_known(self._known)
        made.edited.connect(partial(self._finish, made))
        for each in remove:
            each.clicked.connect(lambda: self._remove(made))
        self.rows.append(made)
        self._rows.addWidget(made)
        self.rebuilt.emit()
        return made

    def _remove(self, each: CellRow) -> None:
        self._drop(each)
        self.edited.emit()

    def _drop(self, each: CellRow) -> None:
        self.rows.remove(each)
        each.blockSignals(True)  # hiding takes its focus, which is no edit
        each.hide()
        each.deleteLater()

    def _finish(self, edited: CellRow) -> None:
        if not edited.is_being_filled:
            self.edited.emit()


class ChoiceOrRowEditor(SuggestingEditor):
    """One value from a list, whose last item opens a row for any other, such as a season between two dates."""

    def __init__(self, option: Option) -> None:
        ((self._other, cells),) = option.rows.items()
        self.cells = CellRow(cells)
        self.cells.set_known(Known())
        super().__init__(option, self.cells)
        self.cells.hide()
        self.cells.edited.connect(self._finish)

    def value(self) -> Any:
        return (self.cells.value() or None) if self._has_row else super().value()

    def set_value(self, value: Any) -> None:
        has_row = bool(value and match_cells(self.cells.declared, value))
        super().set_value(self._other if has_row else value)
        self.cells.set_value(value if has_row else "")
        self.cells.setVisible(has_row)

    def set_choices(self, choices: Choices) -> None:
        super().set_choices({**choices, self._other: self._other})

    def unfinished(self, value: Any) -> str:
        return self.cells.unfinished() if self._has_row and value == self.value() else ""

    def mark(self, problem: Failure | None) -> None:
        super().mark(None if self._has_row else problem)
        self.cells.mark(problem, alone=True)

    @property
    def _has_row(self) -> bool:
        return self.box.value() == self._other

    def _take_choice(self) -> None:
        self.cells.setVisible(self._has_row)
        if self._has_row and not self.cells.value():
            self.cells.start()
        self.edited.emit()

    def _finish(self) -> None:
        if not self.cells.is_being_filled:
            self.edited.emit()


def _widget_for(cell: Cell) -> Any:
    if cell.kind == "formula":
        return FormulaBox(cell.label)
    if cell.kind not in _LISTED and not cell.choices:
        return TextCell(cell)
    made = TypingDropDown(cell.label, fixed=cell.kind in ("choice", "cluster"))
    made.line.set_hint(cell.empty or cell.label.lower())
    return made


def _choices_of(cell: Cell, known: Known, written: Callable[[str], str]) -> dict[str, str]:
    """By what is shown for each."""
    from_data = {
        "variable": {name: written(name) for name in known.variables},
        "cluster": {name: str(number) for number, name in enumerate(known.clusters)},
        "site": {name: name for name in known.sites},
        "months": _MONTHS,
    }
    own = {shown: text for text, shown in cell.choices.items()}
    return {**({cell.empty: ""} if cell.empty else {}), **from_data.get(cell.kind, {}), **own}


def _faults(cells: Sequence[Cell], texts: Sequence[str]) -> dict[int, str]:
    """What is wrong with each cell that can be judged without the data, by its position."""
    faults = {}
    for at, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        if not (text or cell.empty):
            faults[at] = f"Fill in “{cell.label.lower()}”, or remove the row."
        elif text and cell.kind == "number" and not all(map(_is_number, text.split(","))):
            faults[at] = f"“{text}” is not a number. Give one such as 1.5."
    return faults


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
