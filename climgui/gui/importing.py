"""The import dialog: a preview of how files are read, with what was assumed and a form to correct it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QPushButton, QTableWidget, QTableWidgetItem, QWidget

from climgui.cf.quantities import QUANTITIES
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.gui.dialogs import fixed_text
from climgui.gui.editors.base import Known, as_text
from climgui.gui.forms import Form
from climgui.gui.jobs import Jobs, LatestRequest, failure_of
from climgui.gui.open_sources import OpenSource, SourceOrigin, name_of, open_source, units_by_name
from climgui.gui.widgets import DropDown, ScrollArea, button, column, holder, label, row, show_text
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    from climgui.io.tables import Preview

_MOST_COLUMNS = 60


class ImportDialog(QDialog):
    opened = Signal(object)
    separated = Signal(object)  # the files are to be opened one by one

    def __init__(self, parent: QWidget, jobs: Jobs, origin: SourceOrigin, reading: ReadOptions, error: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"How to read {name_of(origin)}")
        self._origin, self._previewing, self._opening = origin, LatestRequest(jobs), LatestRequest(jobs)
        self.form = Form(options_of(ReadOptions), fold=None)
        self.form.set_values(reading.changed())
        self.form.edited.connect(self._revise)
        self.lines, self.table = fixed_text(), QTableWidget()
        self.table.setAlternatingRowColors(True)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.notes, self.problem = fixed_text(wrap=True), label(role="problem", wrap=True)
        self.notes.setFont(self.font())
        show_text(self.problem, error)
        headings = [label(text, "heading") for text in ("The file as it is", "As it is understood", "What was assumed")]
        self._table_part = holder(column(headings[0], self.lines, headings[1], self.table))
        self._table_part.hide()
        left = column(self._table_part, headings[2], self.notes)
        left.setStretch(0, 4)
        left.setStretch(2, 1)
        self._corrections = column(label("Corrections", "heading"), self.form, None, margin=4)
        corrections = ScrollArea(self._corrections)
        corrections.setFixedWidth(340)
        self.setLayout(column(row(left, corrections, spacing=10), self.problem, row(None, *self._buttons()), margin=12))
        self.resize(1060, 620)
        self.finished.connect(self._stop)
        self._preview()

    def offer_quantities(self, opened: OpenSource) -> None:
        """For data that are open, whose variables are known."""
        self.quantities = QuantityChooser(opened)
        self.form.set_known(Known(units_by_name(opened.source)))
        self.form.set_absent(["direction"])  # the chooser does that
        self.quantities.chosen.connect(self._state_quantity)
        self._corrections.insertWidget(0, self.quantities)

    def _state_quantity(self, variable: str, key: str) -> None:
        self.form.commit()
        values = self.form.values()
        others = [entry for entry in values.get("quantity", ()) if not entry.startswith(f"{variable}=")]
        self.form.set_values(values | {"quantity": (*others, f"{variable}={key}")})
        self._revise()

    def _buttons(self) -> list[QPushButton]:
        self.open_button = button("&Open", self._open, "primary")
        several = isinstance(self._origin, tuple) and len(self._origin) > 1
        separately = [button("Open each file by &itself", self._separate)] if several else []
        return [*separately, button("Cancel", self.reject), self.open_button]

    def _revise(self) -> None:
        show_text(self.problem, None)
        self._preview()

    def _preview(self) -> None:
        work = partial(preview, self._origin, self.form.values())
        self._previewing.request(work, self._show, partial(show_text, self.problem))

    def _show(self, found: Preview) -> None:
        self._table_part.setVisible(bool(found.lines or found.columns))
        self.lines.setPlainText("\n".join(found.lines))
        self.notes.setPlainText("\n".join(found.notes) or ("" if found.error else "Nothing."))
        if found.error:
            show_text(self.problem, failure_of(found.error))
        if found.columns and not hasattr(self, "quantities"):
            self.form.set_known(Known(dict.fromkeys(found.columns, "")))
        self._fill_table(dict(list(found.columns.items())[:_MOST_COLUMNS]))
        for name, field in self.form.fields.items():
            field.set_hint(_hint(found.assumed.get(name)))

    def _fill_table(self, columns: dict[str, list[str]]) -> None:
        self.table.clear()
        self.table.setColumnCount(len(columns))
        self.table.setRowCount(max(map(len, columns.values()), default=0))
        self.table.setHorizontalHeaderLabels(list(columns))
        for across, cells in enumerate(columns.values()):
            for down, cell in enumerate(cells):
                self.table.setItem(down, across, QTableWidgetItem(cell))
        self.table.resizeColumnsToContents()

    def _open(self) -> None:
        self.form.commit()
        if self.form.problems:
            self.form.reveal(next(iter(self.form.problems)))
            return
        origin, values = self._origin, self.form.values()

        def work(progress: Progress) -> OpenSource:
            return open_source(origin, ReadOptions(**values), progress)

        def failed(message: str) -> None:
            self.open_button.setEnabled(True)
            show_text(self.problem, message)

        def done(opened: OpenSource) -> None:
            self.opened.emit(opened)
            self.accept()

        self.open_button.setEnabled(False)
        self._opening.request(work, done, failed)

    def _separate(self) -> None:
        self.separated.emit(self._origin)
        self.reject()

    def _stop(self) -> None:
        self.form.blockSignals(True)  # losing the focus would ask for one more preview
        self._previewing.cancel()
        self._opening.cancel()


class QuantityChooser(QWidget):
    """Shows what each variable is taken to be, and lets the user say otherwise."""

    chosen = Signal(str, str)  # a variable, and the key of its quantity

    def __init__(self, opened: OpenSource) -> None:
        super().__init__()
        self._taken_as = {name: info.quantity.key for name, info in opened.source.variables.items()}
        self._keys = sorted(QUANTITIES, key=lambda key: QUANTITIES[key].label)
        self.variable, self.quantity = DropDown("Variable"), DropDown("Quantity")
        self.variable.addItems(list(self._taken_as))
        self.variable.setCurrentText(opened.shown)
        line = row(self.variable, label("is"), self.quantity)
        line.setStretch(0, 2)
        line.setStretch(2, 3)
        self.setLayout(column(label("What each variable is", "heading"), line))
        self.variable.activated.connect(self._show)
        self.quantity.activated.connect(self._choose)
        self._show()

    def _show(self) -> None:
        key = self._taken_as[self.variable.currentText()]
        self.quantity.fill([QUANTITIES[each].label for each in self._keys], self._keys.index(key))

    def _choose(self, position: int) -> None:
        self._taken_as[self.variable.currentText()] = self._keys[position]
        self.chosen.emit(self.variable.currentText(), self._keys[position])


def _hint(assumed: Any) -> str:
    return ("yes" if assumed else "no") if isinstance(assumed, bool) else as_text(assumed)


def preview(origin: SourceOrigin, corrections: dict[str, Any], progress: Progress) -> Preview:
    """Of the first table; for other data, what opening them assumes."""
    from climgui.io.formats.finding import data_files, format_of
    from climgui.io.tables import Preview, preview_table

    reading = ReadOptions(**corrections)
    if isinstance(origin, tuple) and format_of(first := data_files(origin)[0]) == "table":
        return preview_table(first, reading)
    source = open_source(origin, reading, progress).source
    source.close()
    return Preview((), {}, {"calendar": source.calendar}, source.notes, None)
