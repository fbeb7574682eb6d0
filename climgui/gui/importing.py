"""The import dialog: a preview of how files are read, with what was assumed and a form to correct it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QPushButton, QTableWidget, QTableWidgetItem, QWidget

from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.gui.dialogs import fixed_text
from climgui.gui.editors import as_text
from climgui.gui.forms import Form
from climgui.gui.jobs import Jobs, LatestRequest, failure_text
from climgui.gui.widgets import ScrollArea, button, column, holder, label, row, show_text
from climgui.gui.workspace import OpenSource, name_of, open_source
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    from climgui.io.tables import Preview

_MOST_COLUMNS = 60


class ImportDialog(QDialog):
    opened = Signal(object)
    separated = Signal()  # the files are to be opened one by one

    def __init__(self, parent: QWidget, jobs: Jobs, paths: Sequence[Path], reading: ReadOptions, error: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"How to read {name_of(paths)}")
        self._paths, self._previewing, self._opening = paths, LatestRequest(jobs), LatestRequest(jobs)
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
        corrections = ScrollArea(column(label("Corrections", "heading"), self.form, None, margin=4))
        corrections.setFixedWidth(340)
        self.setLayout(column(row(left, corrections, spacing=10), self.problem, row(None, *self._buttons()), margin=12))
        self.resize(1060, 620)
        self.finished.connect(self._stop)
        self._preview()

    def _buttons(self) -> list[QPushButton]:
        self.open_button = button("&Open", self._open, "primary")
        separately = [button("Open each file by &itself", self._separate)] if len(self._paths) > 1 else []
        return [*separately, button("Cancel", self.reject), self.open_button]

    def _revise(self) -> None:
        show_text(self.problem, None)
        self._preview()

    def _preview(self) -> None:
        work = partial(preview, self._paths, self.form.values())
        self._previewing.request(work, self._show, partial(show_text, self.problem))

    def _show(self, found: Preview) -> None:
        self._table_part.setVisible(bool(found.lines or found.columns))
        self.lines.setPlainText("\n".join(found.lines))
        self.notes.setPlainText("\n".join(found.notes) or ("" if found.error else "Nothing."))
        if found.error:
            show_text(self.problem, failure_text(found.error))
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
        paths, values = self._paths, self.form.values()

        def work(progress: Progress) -> OpenSource:
            return open_source(paths, ReadOptions(**values), progress)

        def failed(message: str) -> None:
            self.open_button.setEnabled(True)
            show_text(self.problem, message)

        def done(opened: OpenSource) -> None:
            self.opened.emit(opened)
            self.accept()

        self.open_button.setEnabled(False)
        self._opening.request(work, done, failed)

    def _separate(self) -> None:
        self.separated.emit()
        self.reject()

    def _stop(self) -> None:
        self.form.blockSignals(True)  # losing the focus would ask for one more preview
        self._previewing.cancel()
        self._opening.cancel()


def _hint(assumed: Any) -> str:
    return ("yes" if assumed else "no") if isinstance(assumed, bool) else as_text(assumed)


def preview(paths: Sequence[Path], corrections: dict[str, Any], progress: Progress) -> Preview:
    """Of the first table; for other files, what opening them assumes."""
    from climgui.io.formats.finding import data_files, format_of
    from climgui.io.tables import Preview, preview_table

    reading, first = ReadOptions(**corrections), data_files(paths)[0]
    if format_of(first) == "table":
        return preview_table(first, reading)
    source = open_source(paths, reading, progress).source
    source.close()
    return Preview((), {}, {"calendar": source.calendar}, source.notes, None)
