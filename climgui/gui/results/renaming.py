"""A name that is changed where it stands."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

from climgui.gui.widgets import Line, breakable, column, label


class RenamableLabel(QWidget):
    """A double click turns it into a line to type in. Leaving that keeps the text, and only Esc drops it."""

    renamed = Signal(str)
    double_clicked = Signal()

    def __init__(self, subject: str, role: str = "") -> None:
        super().__init__()
        self.text, self.label, self.line = "", label(role=role, wrap=True), Line(subject)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.setLayout(column(self.label, self.line, spacing=0))
        self.line.hide()
        self.line.installEventFilter(self)

    def set_text(self, text: str) -> None:
        self.text = text
        self.label.setText(breakable(text))

    def edit(self) -> None:
        self.line.setText(self.text)
        self.line.selectAll()
        self.label.hide()
        self.line.show()
        self.line.setFocus()

    def finish(self, keep: bool = True) -> None:
        if not self.label.isHidden():
            return
        self.label.show()
        if self.line.hasFocus() and (parent := self.parentWidget()):
            parent.setFocus()
        self.line.hide()
        if keep and self.line.text().strip() not in ("", self.text):
            self.renamed.emit(self.line.text().strip())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()
        self.edit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and event.reason() != Qt.FocusReason.PopupFocusReason:  # type: ignore[attr-defined]
            self.finish()
        elif isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.accept()  # before the window's own shortcut for Esc
            if event.type() == QEvent.Type.KeyPress:
                self.finish(keep=event.key() != Qt.Key.Key_Escape)
            return True
        return False
