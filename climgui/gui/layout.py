"""The three columns: the request, the panels and the answer. The tabs stand over the last two."""

from typing import Any

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from climgui.gui.panels import PanelArea
from climgui.gui.widgets import column, holder
from climgui.gui.workspace import Workspace

_REQUEST_WIDTH = 340
_ANSWER_SHARE, _WIDEST_ANSWER = 0.235, 400  # of the window


class Columns(QSplitter):
    """The answer takes its room from the panels, and never from the request."""

    def __init__(self, workspace: Workspace, request: QWidget, tabs: QWidget, panels: PanelArea, answer: QWidget):
        super().__init__(childrenCollapsible=False, handleWidth=6)
        self._workspace, self.panels, self._answer = workspace, panels, answer
        self._widths = [0, 0]  # of the request and the answer, where the user has set them
        middle = holder(column(panels.controls, panels, panels.time_bar, spacing=3))
        middle.layout().setStretch(1, 1)  # type: ignore[union-attr]
        self._inner = QSplitter(childrenCollapsible=False, handleWidth=6)
        self._inner.addWidget(middle)
        self._inner.addWidget(answer)
        right = column(tabs, self._inner, spacing=3)
        right.setStretch(1, 1)
        self.addWidget(request)
        self.addWidget(holder(right))
        self.setStretchFactor(1, 1)
        self._inner.setStretchFactor(0, 1)
        answer.hide()
        self.splitterMoved.connect(lambda: self._note_width(0, request))
        self._inner.splitterMoved.connect(lambda: self._note_width(1, answer))
        workspace.result_changed.connect(self._follow)

    def state(self) -> dict[str, Any]:
        return {"columns": list(self._widths), "plots": self.panels.arrangement()}

    def restore(self, state: dict[str, Any]) -> None:
        """As `state` gave it; an empty one stands for the default."""
        self._widths = list(state.get("columns", (0, 0)))
        self._fit()
        self.panels.arrange(state.get("plots", ""))

    def reset(self) -> None:
        self.restore({})

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _note_width(self, side: int, widget: QWidget) -> None:
        self._widths[side] = widget.width()

    def _follow(self) -> None:
        wanted = bool(self._workspace.result or self._workspace.awaited)
        if wanted == self._answer.isHidden():
            self._answer.setVisible(wanted)
            self._fit()

    def _fit(self) -> None:
        request = self._widths[0] or _REQUEST_WIDTH
        answer = self._widths[1] or min(round(_ANSWER_SHARE * self.width()), _WIDEST_ANSWER)
        rest = self.width() - request - self.handleWidth()
        self.setSizes([request, rest])
        self._inner.setSizes([rest - answer - self._inner.handleWidth(), answer])
