"""Small widgets in the window's style. Users' text is never taken for markup or for a shortcut."""

from __future__ import annotations

import html
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QByteArray, QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDockWidget,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListWidget,
    QMainWindow,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from climgui.gui.theme import icon

_LayoutItem = QWidget | QLayout | None  # None is empty space that stretches
_BoxLayout = TypeVar("_BoxLayout", bound=QBoxLayout)


def tip(text: str) -> str:
    """A tooltip that wraps, and shows the text as it is."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def escape_mnemonics(text: str) -> str:
    """For buttons, tabs and menus, where & would mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    if wrap:
        made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        made.setMinimumWidth(1)  # or one long word would widen its dock
    return made


def show_text(target: QLabel, text: str | None) -> None:
    """A message or note. The label takes no room while it has nothing to say."""
    target.setText(text or "")
    target.setVisible(bool(text))


def button(text: str, pressed: Callable[[], object], role: str = "", help: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setToolTip(tip(help))
    made.setProperty("role", role)
    made.clicked.connect(lambda: pressed())
    return made


def tool(icon_name: str, help: str, pressed: Callable[[], object] | None = None) -> QToolButton:
    made = QToolButton(autoRaise=True)
    made.setToolTip(help)
    made.setAccessibleName(help)
    made.setIcon(icon(icon_name))
    if pressed:
        made.clicked.connect(lambda: pressed())
    return made


def switch(icon_name: str, help: str, pressed: Callable[[], object] | None = None) -> QToolButton:
    made = tool(icon_name, help, pressed)
    made.setCheckable(True)
    made.setProperty("role", "switch")
    return made


def link(text: str, pressed: Callable[[], object], help: str, width: int = 255) -> QPushButton:
    """For users' text, which may be long."""
    made = button("", pressed, "link", help)
    made.setText(escape_mnemonics(made.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)))
    made.setMinimumWidth(1)
    return made


def row(*items: _LayoutItem, margin: int = 0, spacing: int = 4) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: _LayoutItem, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def _filled(box: _BoxLayout, items: tuple[_LayoutItem, ...], margin: int, spacing: int) -> _BoxLayout:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def tab_through(*parts: QWidget) -> None:
    """Widgets that are made late would otherwise come last for the Tab key."""
    stops = [
        widget
        for part in parts
        for widget in (part, *part.findChildren(QWidget))
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and widget.window() is part.window()
        and not widget.focusProxy()
    ]
    for before, after in pairwise(stops):
        QWidget.setTabOrder(before, after)


def fit_rows(listing: QListWidget, most: int) -> None:
    """Half a row more shows that the list goes on."""
    listing.ensurePolished()
    rows = listing.count() if listing.count() <= most else most + 0.5
    listing.setFixedHeight(int(rows * listing.sizeHintForRow(listing.count() - 1)) + 2 * listing.frameWidth() + 1)


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


class ScrollArea(QScrollArea):
    """Asks for the height of its contents, and scrolls them where it gets less."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self._contents = holder(layout)
        self.setWidget(self._contents)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def sizeHint(self) -> QSize:
        return self._contents.sizeHint()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().viewportEvent(event)


class DropDown(QComboBox):
    """As narrow as its place, with a list as wide as its items."""

    def __init__(self, name: str) -> None:
        super().__init__(maxVisibleItems=24)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def fill(self, texts: list[str], current: int) -> None:
        with QSignalBlocker(self):
            if texts != [self.itemText(index) for index in range(self.count())]:
                self.clear()
                self.addItems(texts)
            self.setCurrentIndex(current)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling through a form must not change its values


class WrappingButton(QPushButton):
    """A button whose text wraps, in one label or several."""

    def __init__(self, role: str, pressed: Callable[[], object], *lines: QLabel, margin: int) -> None:
        super().__init__()
        self.setAccessibleName(lines[0].text())
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setProperty("role", role)
        for line in lines:
            line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._lines = column(*lines, None, margin=margin, spacing=4)
        self.setLayout(self._lines)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.clicked.connect(lambda: pressed())

    def sizeHint(self) -> QSize:
        return self._lines.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._lines.minimumSize()


def icon_label(icon_name: str, help: str) -> QLabel:
    made = QLabel()
    made.setToolTip(help)
    made.setPixmap(icon(icon_name).pixmap(16))
    return made


def layout_state(window: QMainWindow) -> str:
    return bytes(window.saveState().toBase64().data()).decode()


def restore_layout(window: QMainWindow, state: str) -> bool:
    return bool(state) and window.restoreState(QByteArray.fromBase64(state.encode()))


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
