"""The editor of values that have parts, such as changes, limits and new variables: a row of cells for each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QToolButton, QWidget

from climgui.core.options import Option
from climgui.core.rows import Cell, Row, match_cells, plain_limit, split_cells
from climgui.gui.editors.base import Choices, Editor, Known
from climgui.gui.editors.cells import CellRow
from climgui.gui.editors.choices import SuggestingEditor
from climgui.gui.editors.faults import Limit, contradiction, plain_faults, repetition
from climgui.gui.jobs import Failure
from climgui.gui.theme import icon
from climgui.gui.widgets import add_button, button, column, label


class RemoveButton(QToolButton):
    """Its key is Delete, since a space is easily typed here by someone who has pressed Tab once too often."""

    def __init__(self, subject: str) -> None:
        super().__init__(autoRaise=True)
        self.setToolTip(f"Remove this {subject} (Delete)")
        self.setAccessibleName(f"Remove this {subject}")
        self.setIcon(icon("close"))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self.click()
        else:
            event.ignore()


class RowsEditor(Editor):
    wide = True

    def __init__(self, option: Option, forms: Mapping[str, Row]) -> None:
        """`forms` are the rows that a value may take, by the name of the button that adds one."""
        self.rows: list[CellRow] = []
        self.forms, self._known, self._rows = forms, Known(), column(spacing=4)
        self._removed: list[tuple[int, Row, tuple[str, ...]]] = []  # each row's position, form and texts
        self.hint = label(role="muted", wrap=True)
        self.undo_button = button("Put back the removed row", self._put_back, "link")
        super().__init__(option, layout=column(self._rows, self.hint, self.undo_button, spacing=2))
        self.hint.hide()
        self.undo_button.hide()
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
        self._removed = []
        self.undo_button.hide()
        for text in self._entries(value):
            self._append(self.forms[self.form_of(text)]).set_value(text)

    def set_known(self, known: Known) -> None:
        self._known = known
        for each in self.rows:
            each.set_known(known)

    def set_hint(self, text: str) -> None:
        self.hint.setText(f"Left empty: {text}." if text and self.option.many else "")
        self._fit_hint()

    def _fit_hint(self) -> None:
        self.hint.setVisible(bool(self.hint.text()) and not self.rows)

    def adding_buttons(self) -> list[QWidget]:
        return list(self.buttons.values())

    def unfinished(self, value: Any) -> str:
        rows = self._committed(value)
        faults = (each.unfinished() or self._clash(each, rows, contradiction) for each in rows)
        return next(filter(None, faults), "")

    def mark(self, value: Any, problems: Sequence[Failure]) -> list[str]:
        rows, own = self._committed(value), self.unfinished(value)
        placed = [(self._row_of(problem, rows), problem) for problem in problems if problem != own]
        sentences: list[str] = []
        for each in self.rows:
            problem = next((problem for at_fault, problem in placed if at_fault is each), None)
            faults = each.faults(problem) if problems and each in rows else {}
            if problems and not faults and (clash := self._clash(each, rows, contradiction)):
                faults = {len(each.cells) - 1: clash}
            each.mark(faults, problem)
            sentences += faults.values()
        return [*sentences, *(problem for row, problem in placed if not (row or own) and problem.entry is None)]

    def cautions(self, found: Sequence[Failure]) -> list[str]:
        return [*filter(None, (self._clash(each, self.rows, repetition) for each in self.rows)), *found]

    def take_focus(self) -> None:
        cells = [cell for each in self.rows for cell in each.cells]
        wrong = [cell for cell in cells if cell.property("wrong")]
        (wrong or cells or [self.add_button])[0].setFocus()

    def _committed(self, value: Any) -> list[CellRow]:
        """Only those rows are judged, and not one that has been changed since."""
        return [each for each in self.rows if each.value() and each.value() in self._entries(value)]

    def _row_of(self, problem: Failure, rows: Sequence[CellRow]) -> CellRow | None:
        if problem.entry is not None:
            return next((each for each in rows if each.value() == problem.entry), None)
        named = [each for each in rows if repr(each.value()) in problem or problem.formula in filter(None, each.texts)]
        named += [each for each in rows if each.value() == problem.formula or len(rows) == 1]
        return next(iter(named), None)

    def _clash(self, own: CellRow, rows: Sequence[CellRow], judge: Callable[[Limit, Sequence[Limit]], str]) -> str:
        """What `judge` says of a limit beside those above it."""
        earlier = [limit for each in takewhile(lambda each: each is not own, rows) if (limit := each.limit)]
        return judge(own.limit, earlier) if own.limit and own in rows else ""

    def _entries(self, value: Any) -> Sequence[str]:
        return [value] if isinstance(value, str) else value or ()

    def form_of(self, text: str) -> str:
        """The name of the first row that holds this value without a fault, or else of the last."""
        for name, cells in self.forms.items():
            texts = split_cells(cells, text)
            is_plain = self.option.kind != "formula" or plain_limit(text)
            if match_cells(cells, text) and is_plain and not plain_faults(cells, texts):
                return name
        return list(self.forms)[-1]

    def _add(self, form: str, _checked: bool = False) -> None:
        taken = [each.variable for each in self.rows]
        made = self._append(self.forms[form])
        made.show()
        made.start(taken)
        if made.value():
            self.edited.emit()

    def _append(self, cells: Sequence[Cell], position: int | None = None) -> CellRow:
        remove = [RemoveButton("row")] if self.option.many else []
        made = CellRow(cells, *remove, in_formula=self.option.kind == "formula")
        made.set_known(self._known)
        made.edited.connect(partial(self._finish, made))
        for each in remove:
            each.clicked.connect(lambda: self._remove(made))
        position = len(self.rows) if position is None else min(position, len(self.rows))
        self.rows.insert(position, made)
        self._rows.insertWidget(position, made)
        self._fit_hint()
        self.rebuilt.emit()
        return made

    def _remove(self, each: CellRow) -> None:
        if each.value():
            self._removed.append((self.rows.index(each), tuple(each.declared), each.texts))
            self.undo_button.show()
        self._drop(each)
        self.edited.emit()

    def _put_back(self) -> None:
        position, cells, texts = self._removed.pop()
        made = self._append(cells, position)
        made.set_texts(texts)
        made.show()
        made.cells[0].setFocus()
        self.undo_button.setVisible(bool(self._removed))
        self.edited.emit()

    def _drop(self, each: CellRow) -> None:
        self.rows.remove(each)
        each.blockSignals(True)  # hiding takes its focus, which is no edit
        each.hide()
        each.deleteLater()
        self._fit_hint()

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

    def mark(self, value: Any, problems: Sequence[Failure]) -> list[str]:
        super().mark(value, () if self._has_row else problems)
        self.cells.mark(self.cells.faults(problems[0]) if self._has_row and problems else {}, None)
        return list(problems)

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
