"""One row of cells, which stands for a value such as a limit or a change."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QWidget

from climgui.core.durations import MONTH_NAMES
from climgui.core.formatting import typeset_units
from climgui.core.formulas import as_written
from climgui.core.rows import COMPARISON, Cell, join_cells, split_cells
from climgui.gui.editors.base import Known
from climgui.gui.editors.choices import SuggestionBox
from climgui.gui.editors.faults import Faults, Limit, plain_faults, refused_cells, without_formula
from climgui.gui.editors.formula import FormulaBox
from climgui.gui.jobs import Failure
from climgui.gui.widgets import ElidedLabel, Line, column, label, row, set_state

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
        self.returnPressed.connect(self.edited)

    def value(self) -> str:
        return self.text().strip()

    def set_value(self, text: str) -> None:
        self.show_text(text)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """Changed or not, since leaving it may be leaving the row."""
        super().focusOutEvent(event)
        self.edited.emit()


class CellRow(QWidget):
    edited = Signal()

    def __init__(self, cells: Sequence[Cell], *extra: QWidget, in_formula: bool = False) -> None:
        super().__init__()
        self._written: Callable[[str], str] = as_written if in_formula else str
        self.declared, self._known = cells, Known()
        self.cells = [_widget_for(cell) for cell in cells]
        self._blank = ("",) * len(cells)  # as the row was offered, which counts for nothing yet
        self.units = ElidedLabel("muted", _UNITS_WIDTH)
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
        lines[0].addWidget(self.units)
        whole = row(column(*lines, spacing=3), spacing=3)
        for widget in extra:  # after every cell, for the Tab key too
            whole.addWidget(widget, alignment=Qt.AlignmentFlag.AlignTop)
        self.setLayout(whole)

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(widget.value() for widget in self.cells)

    @property
    def variable(self) -> str:
        named = (text for cell, text in zip(self.declared, self.texts, strict=True) if cell.kind == "variable")
        return next(named, "").strip("`")

    @property
    def limit(self) -> Limit | None:
        """If the row is a whole one."""
        if COMPARISON not in self.declared or plain_faults(self.declared, self.texts):
            return None
        return self.variable, self.texts[1], float(self.texts[2])

    def value(self) -> str:
        return "" if self.texts == self._blank else join_cells(self.declared, self.texts)

    def set_value(self, value: str) -> None:
        self.set_texts(split_cells(self.declared, value))

    def set_texts(self, texts: Sequence[str]) -> None:
        for widget, text in zip(self.cells, texts, strict=True):
            widget.set_value(text)
        self._fit_to_data()

    def start(self, taken: Container[str] = ()) -> None:
        """Fill in what is likely, and go to the first cell that is left. Other rows have the variables `taken`."""
        likely = iter(sorted(self._known.likely, key=lambda name: name in taken))
        for cell, widget in zip(self.declared, self.cells, strict=True):
            if cell.start:
                widget.set_value(cell.start)
            elif cell.kind == "variable" and (cell.named_first or not cell.empty):
                name = next(likely, "")
                widget.set_value(name and self._written(name))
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
            elif isinstance(widget, SuggestionBox):
                widget.suggest(_choices_of(cell, known, self._written))
        self._fit_to_data()

    def faults(self, problem: Failure | None) -> Faults:
        """Its own, or else the cells that `problem`, which is about this row, lies in."""
        if own := plain_faults(self.declared, self.texts):
            return own
        if not problem:
            return {}
        for at, widget in enumerate(self.cells):
            if isinstance(widget, FormulaBox) and problem.formula == widget.value():
                return {at: without_formula(problem)}
        return refused_cells(self.declared, self.texts, problem, self._known)

    def mark(self, faults: Faults, problem: Failure | None) -> None:
        for at, widget in enumerate(self.cells):
            set_state(widget, "wrong", at in faults)
            if isinstance(widget, FormulaBox):
                widget.point_at(problem)

    def unfinished(self) -> str:
        return next(iter(self.faults(None).values()), "") if self.value() else ""

    @property
    def is_being_filled(self) -> bool:
        """Moving on to the next cell, to its list or to another program is not yet a mistake."""
        lacks = any(not (text or cell.empty) for cell, text in zip(self.declared, self.texts, strict=True))
        focus = self.window().focusWidget()
        return bool(lacks and self.value() and focus and any(cell.isAncestorOf(focus) for cell in self.cells))

    def _follow(self) -> None:
        self._fit_to_data()
        self.edited.emit()

    def _fit_to_data(self) -> None:
        for cell, widget in zip(self.declared, self.cells, strict=True):
            if cell.kind == "site" and cell.empty:
                widget.setVisible(len(self._known.sites) > 1 or bool(widget.value()))
        units = self._known.variables.get(self.variable, "") if any(cell.in_units for cell in self.declared) else ""
        self.units.setText(typeset_units(units) if units != "1" else "")
        self.units.setVisible(bool(self.units.text()))


def _widget_for(cell: Cell) -> Any:
    if cell.kind == "formula":
        return FormulaBox(cell.label)
    if cell.kind not in _LISTED and not cell.choices:
        return TextCell(cell)
    made = SuggestionBox(cell.label, cell.kind in ("choice", "cluster"), completes=cell.kind in ("variable", "site"))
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
