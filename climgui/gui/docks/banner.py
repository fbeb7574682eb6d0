"""A refusal, above the panels. It stays until it is closed, or until the next run or file."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from climgui.gui.widgets import label, row, show_text, tool
from climgui.gui.workspace import Workspace

_MOST_CHARACTERS = 1200


class Banner(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setProperty("role", "refusal")
        self.text = label(wrap=True)
        self.text.setIndent(6)
        close = tool("close", "Close this message", self.hide)
        line = row(self.text, close, margin=3)
        line.setAlignment(close, Qt.AlignmentFlag.AlignTop)
        self.setLayout(line)
        self.hide()
        workspace.refused.connect(self._show)
        workspace.moved_on.connect(self.hide)

    def _show(self, text: str) -> None:
        show_text(self.text, text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…")
        self.show()
