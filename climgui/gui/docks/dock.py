"""The frame that the side docks share."""

from PySide6.QtWidgets import QDockWidget, QLayout, QWidget

from climgui.gui.widgets import holder, label, row

SIDE_WIDTH = 290


class SideDock(QDockWidget):
    def __init__(self, title: str, *tools: QWidget) -> None:
        super().__init__(title)
        self.setObjectName(title.lower())
        self.setMinimumWidth(240)
        self.heading = label(title, "heading")
        self.heading.setMinimumSize(1, 22)
        bar = row(self.heading, None, *tools, spacing=0)
        bar.setContentsMargins(8, 2, 4, 0)
        self.setTitleBarWidget(holder(bar))

    def set_body(self, layout: QLayout) -> None:
        layout.setContentsMargins(8, 2, 6, 4)
        self.setWidget(holder(layout))
