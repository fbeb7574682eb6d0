"""Messages above the panels. A refusal stays until it is closed or outdated; good news goes by itself."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from climgui.gui.widgets import label, row, tool
from climgui.gui.workspace import Workspace

_NEWS_MS = 8000
_MOST_CHARACTERS = 1200


class Banner(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setVisible(False)
        self.text = label(wrap=True)
        close = tool("close", "Close this message", self.hide)
        line = row(self.text, close, margin=3)
        line.setAlignment(close, Qt.AlignmentFlag.AlignTop)
        self.text.setIndent(6)
        self.setLayout(line)
        self._timer = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._timer.timeout.connect(self.hide)
        workspace.told.connect(lambda text: self._show(text, "news"))
        workspace.refused.connect(lambda text: self._show(text, "refusal"))

    def _show(self, text: str, role: str) -> None:
        self.text.setText(text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…")
        self.setProperty("role", role)
        self.style().polish(self)
        self.setVisible(bool(text))
        self.update()
        self._timer.start() if role == "news" else self._timer.stop()
