"""Asking how series are to be laid out in their files, and showing what that gives."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from climgui.core.errors import ClimguiError
from climgui.core.options import options_of
from climgui.gui.editors.base import Known
from climgui.gui.forms import Form
from climgui.gui.jobs import Failure, failure_of
from climgui.gui.widgets import ScrollArea, button, column, label, row, show_text, size_within_screen, tip
from climgui.io.export_options import ExportOptions

if TYPE_CHECKING:
    import xarray as xr

    from climgui.io.export_preview import ExportPreview


@dataclass(frozen=True)
class SeriesOutline:
    columns: dict[str, str]  # with their units
    splits: tuple[str, ...]  # the choices of `ExportOptions.split_by` that give several files


def outline_of(data: xr.Dataset) -> SeriesOutline | None:
    """`None` for a table that is no set of series."""
    from climgui.io.cf_form import ENSEMBLE_DIMS
    from climgui.io.table_columns import rows_along

    if not rows_along(data):
        return None
    names = [*data.data_vars, *(name for name, coord in data.coords.items() if coord.dims)]
    ensemble = next((dim for dim in ENSEMBLE_DIMS if dim in data.dims), "")
    splits = tuple(dim for dim in (ensemble, "site") if data.sizes.get(dim, 1) > 1)
    return SeriesOutline({str(name): data[name].attrs.get("units", "") for name in names}, splits)


class ExportDialog(QDialog):
    """It stays open on Save, so that its owner can try the options first and then accept it or show a problem."""

    chosen = Signal(object)  # the `ExportOptions`

    def __init__(self, parent: QWidget, title: str, outline: SeriesOutline, values: dict[str, object]) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Save: {title}")
        options = {option.name: option for option in options_of(ExportOptions)}
        options["layout"] = replace(options["layout"], default="long", optional=False)
        options["split_by"] = replace(options["split_by"], choices=outline.splits or options["split_by"].choices)
        self.form = Form(list(options.values()), fold=None)
        self.form.set_known(Known(outline.columns, list(outline.columns)))
        self.form.set_absent(() if outline.splits else ("layout", "split_by"))
        self.form.fields["split_by"].set_hint("one file for all")
        self.form.set_values(values)
        self.save_button = button("&Save…", self._choose, "primary")
        buttons = row(None, button("Cancel", self.reject), self.save_button)
        self.contents, self.gaps = label("Looking at the data…", wrap=True), label(role="notice", wrap=True)
        self.gaps.hide()
        self.preview = QTableWidget()
        self.preview.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.preview.setWordWrap(False)
        self.preview.setAccessibleName("The first rows")
        self.preview.setTabKeyNavigation(False)
        self.preview.verticalHeader().hide()
        self.preview.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 6)
        self.preview.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.preview.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        what = column(label(title, "heading", wrap=True), self.contents, self.gaps, self.preview, margin=4)
        layout = column(what, ScrollArea(column(self.form, None, margin=4)), buttons, margin=12)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        size_within_screen(self, 760, 560)

    def show_preview(self, preview: ExportPreview) -> None:
        self.form.show_problem(None)
        show_text(self.contents, preview.contents)
        show_text(self.gaps, preview.gaps)
        # A line for each of the file's columns, since there may be more of those than fit side by side.
        rows = max((len(cells) for _, cells in preview.columns), default=0)
        self.preview.setColumnCount(1 + rows)
        self.preview.setRowCount(len(preview.columns))
        self.preview.setHorizontalHeaderLabels(["Column", *(f"Row {number + 1}" for number in range(rows))])
        for down, (heading, cells) in enumerate(preview.columns):
            for across, text in enumerate([heading, *cells]):
                self.preview.setItem(down, across, item := QTableWidgetItem(text))
                item.setToolTip(tip(text))

    def show_problem(self, problem: Failure) -> None:
        self.form.show_problem(problem)

    def options(self) -> ExportOptions | None:
        """`None` while a field is wrong, which it then shows."""
        try:
            return None if self.form.problems else ExportOptions(**self.form.values())
        except ClimguiError as error:
            self.show_problem(failure_of(error))
            return None

    def _choose(self) -> None:
        self.form.commit()
        if options := self.options():
            self.chosen.emit(options)
