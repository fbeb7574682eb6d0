"""The import dialog: a preview of how files are read, with what was assumed and a form to correct it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QFormLayout, QPushButton, QSizePolicy, QTableWidget, QTableWidgetItem, QWidget

from climgui.cf.quantities import QUANTITIES, Quantity, identify
from climgui.core.progress import Progress
from climgui.gui.dialogs import fixed_text
from climgui.gui.editors.base import Known, as_text
from climgui.gui.jobs import Failure, Jobs, LatestRequest, failure_of
from climgui.gui.open_sources import OpenSource, SourceOrigin, name_of, open_source, units_by_name
from climgui.gui.reading import ReadingForm, doubtful_units, time_zones
from climgui.gui.widgets import (
    DropDown,
    Line,
    ScrollArea,
    button,
    column,
    holder,
    label,
    row,
    show_text,
    size_within_screen,
    tab_through,
)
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
        self.quantities: QuantityChooser | None = None
        self.form = ReadingForm()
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
        size_within_screen(self, 1060, 620)
        self.finished.connect(self._stop)
        self._listing = LatestRequest(jobs)
        self._listing.request(lambda _: time_zones(), self.form.offer_zones)
        self._preview()

    def offer_quantities(self, opened: OpenSource) -> None:
        """For data that are open, whose variables are known."""
        self.quantities = QuantityChooser(opened)
        names = [opened.shown, *opened.selection.get("var", ()), *opened.source.variables]
        likely = [name for name in dict.fromkeys(names) if name in opened.source.variables]
        self.form.set_known(Known(units_by_name(opened.source), likely))
        self.form.set_absent(["direction"])  # the chooser does that
        self.quantities.stated.connect(self._state)
        self._corrections.insertWidget(0, self.quantities)
        tab_through(self)

    def _state(self, option: str, variable: str, value: str) -> None:
        self.form.commit()
        values = self.form.values()
        others = [entry for entry in values.get(option, ()) if not entry.startswith(f"{variable}=")]
        self.form.set_values(values | {option: (*others, f"{variable}={value}") if value else tuple(others)})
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
        origin, values = self._origin, self.form.values()
        taken_for = self.quantities and dict(self.quantities.taken_for)
        if self.quantities:
            self.quantities.show_stated(values.get("units", ()))

        def work(progress: Progress) -> tuple[Preview, list[Failure]]:
            found = preview(origin, values, progress)
            quantities = taken_for or {name: identify(name, {}) for name in found.variables}
            return found, doubtful_units(ReadOptions(**values), quantities)

        self._previewing.request(work, lambda found: self._show(*found), self._refuse)

    def _refuse(self, failure: Failure) -> None:
        """A value that the user gave is refused at its field. What the file lacks is said under the preview."""
        is_given = bool(failure.options) and failure.options[0] in self.form.values()
        if not (is_given and self.form.take_failure(failure)):
            show_text(self.problem, failure)

    def _show(self, found: Preview, cautions: list[Failure]) -> None:
        self._table_part.setVisible(bool(found.lines or found.columns))
        self.lines.setPlainText("\n".join(found.lines))
        self.notes.setPlainText("\n".join(found.notes) or ("" if found.error else "Nothing."))
        self.form.show_problem(cautions=cautions)
        if found.error:
            self._refuse(failure_of(found.error))
        if found.variables and not self.quantities:
            self.form.set_known(Known(dict.fromkeys(found.variables, ""), found.variables))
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
        if self.quantities:
            self.quantities.commit()
        self.form.commit()
        if self.form.problems:
            self.form.reveal(next(iter(self.form.problems)))
            return
        origin, values = self._origin, self.form.values()

        def work(progress: Progress) -> OpenSource:
            return open_source(origin, ReadOptions(**values), progress)

        def failed(failure: Failure) -> None:
            self.open_button.setEnabled(True)
            self._refuse(failure)

        def done(opened: OpenSource) -> None:
            self.opened.emit(opened)
            self.accept()

        self.open_button.setEnabled(False)
        self._opening.request(work, done, failed)

    def _separate(self) -> None:
        self.separated.emit(self._origin)
        self.reject()

    def _stop(self) -> None:
        for part in filter(None, (self.form, self.quantities)):
            part.blockSignals(True)  # losing the focus would ask for one more preview
        for request in (self._previewing, self._opening, self._listing):
            request.cancel()


class QuantityChooser(QWidget):
    """Shows what each variable is taken to be, and in what units, and lets the user say otherwise."""

    stated = Signal(str, str, str)  # a read option, a variable, and its value

    def __init__(self, opened: OpenSource) -> None:
        super().__init__()
        self.taken_for: dict[str, Quantity] = {name: info.quantity for name, info in opened.source.variables.items()}
        self._as_read = units_by_name(opened.source)
        self._stated: Mapping[str, str] = dict(opened.source.read_options.entries("units"))
        self._choices = sorted(QUANTITIES.values(), key=lambda quantity: quantity.label)
        self.variable, self.quantity, self.units = DropDown("Variable"), DropDown("Quantity"), Line("Units")
        self.variable.addItems(list(self.taken_for))
        self.variable.setCurrentText(opened.shown)
        lines = QFormLayout(horizontalSpacing=8, verticalSpacing=4)
        for word, widget in {"Variable": self.variable, "is": self.quantity, "in": self.units}.items():
            widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            lines.addRow(label(word), widget)
        self.setLayout(column(label("What each variable is", "heading"), lines))
        self.variable.activated.connect(self._go_to_variable)
        self.quantity.activated.connect(self._choose)
        self.units.editingFinished.connect(self.commit)
        self._show()

    def commit(self) -> None:
        if (units := self.units.text().strip()) != self._stated.get(self._shown, ""):
            self.stated.emit("units", self._shown, units)

    def show_stated(self, entries: Sequence[str]) -> None:
        """Follow the form's rows of units."""
        self._stated = {name: units for name, _, units in (entry.rpartition("=") for entry in entries)}
        self.units.show_text(self._stated.get(self._shown, ""))

    def _go_to_variable(self) -> None:
        self.commit()
        self._show()

    def _show(self) -> None:
        self._shown = self.variable.currentText()
        quantity = self.taken_for[self._shown]
        self.quantity.fill([each.label for each in self._choices], self._choices.index(quantity))
        example = f", such as {quantity.units}" if quantity.units else ""
        self.units.set_hint(self._as_read[self._shown] or f"no units stated{example}")
        self.units.show_text(self._stated.get(self._shown, ""))

    def _choose(self, position: int) -> None:
        self.commit()
        self.taken_for[self._shown] = self._choices[position]
        self.stated.emit("quantity", self._shown, self._choices[position].key)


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
