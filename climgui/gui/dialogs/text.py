"""Plain text in a window of its own."""

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from climgui.gui.jobs import Jobs, Latest, Work
from climgui.gui.widgets import button, column, row


def fixed_text(text: str = "", wrap: bool = False) -> QPlainTextEdit:
    box = QPlainTextEdit(text, readOnly=True, tabChangesFocus=True)
    box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    if not wrap:
        box.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    return box


class TextDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.text = fixed_text(text, wrap=True)
        self.setLayout(column(self.text, row(None, button("Close", self.reject)), margin=12))
        self.resize(820, 560)

    def fill_from(self, jobs: Jobs, work: Work) -> None:
        reading = Latest(jobs)
        reading.request(work, self.text.setPlainText, self.text.setPlainText)
        self.finished.connect(lambda: reading.cancel())
