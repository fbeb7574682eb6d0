"""The step Prepare: new variables, and what is done to the values before an analysis sees them."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from climgui.gui.request.inputs import PREPARING, SelectionForm
from climgui.gui.widgets import column, label
from climgui.gui.wording import options_in_words
from climgui.gui.workspace import Workspace

_HELP = "The panels show the data as they are prepared, and a new variable as soon as its formula is whole."


class PreparationPage(QWidget):
    rebuilt = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._form: SelectionForm | None = None
        self._rows = column(label(_HELP, "muted", wrap=True), spacing=8)
        self.setLayout(self._rows)
        for signal in (workspace.source_changed, workspace.selection_changed):
            signal.connect(self._follow)

    @property
    def form(self) -> SelectionForm:
        """Made on first use, which is after the first paint."""
        if self._form is None:
            self._form = SelectionForm(PREPARING)
            self._form.edited.connect(self._workspace.select)
            self._form.rebuilt.connect(self.rebuilt)
            self._rows.addWidget(self._form)
            self.rebuilt.emit()
        return self._form

    def summary(self) -> str:
        return ", ".join(options_in_words(self.form.values()).values()) or "as they are"

    def _follow(self) -> None:
        opened = self._workspace.source
        self.setVisible(opened is not None)
        if opened:
            self.form.set_values(opened.selection)
            self.form.fit(opened)
