"""Small widgets in the window's style. Users' text is never taken for markup or for a shortcut."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QByteArray, QEvent, QPoint, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFontMetrics, QHideEvent, QPainter, QPaintEvent, QPalette, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListWidget,
    QMainWindow,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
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
    target.setText(breakable(text or "") if target.wordWrap() else text or "")
    target.setVisible(bool(text))


def breakable(text: str, longest: int = 31) -> str:
    """With places to wrap inside words of more than `longest` characters, such as paths."""
    return re.sub(rf"\S{{{longest + 1},}}", lambda word: "\u200b".join(re.findall(r".{1,8}", word[0])), text)


def text_width(text: str) -> int:
    return QFontMetrics(QApplication.font()).horizontalAdvance(text)


def size_within_screen(dialog: QWidget, width: int, height: int) -> None:
    dialog.resize(QSize(width, height).boundedTo(dialog.screen().availableSize() * 0.92))


def set_state(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet looks at."""
    if (widget.property(name) or False) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        QApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))


def set_role(widget: QWidget, role: str) -> None:
    set_state(widget, "role", role)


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


def add_button(subject: str, text: str = "+ Add") -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setAccessibleName(f"Add to {subject}")
    made.setProperty("role", "link")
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
    """Let the Tab key go as the parts are laid out. Widgets that are made late would otherwise come last."""
    stops = [
        widget
        for part in parts
        for widget in _as_laid_out(part)
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
    ]
    for before, after in pairwise(stops):
        QWidget.setTabOrder(before, after)


def _as_laid_out(part: QWidget) -> Iterator[QWidget]:
    yield part
    if isinstance(part, ScrollArea):
        yield from _as_laid_out(part.contents)
    elif layout := part.layout():
        for inner in widgets_of(layout, part):
            yield from _as_laid_out(inner)


def widgets_of(layout: QLayout, owner: QWidget) -> Iterator[QWidget]:
    """In order, with those of inner layouts. Not by `itemAt`, whose Python objects outlive their items and crash."""
    held = [child for child in (*owner.children(), *layout.children()) if isinstance(child, QWidget | QLayout)]
    for part in sorted((part for part in held if layout.indexOf(part) >= 0), key=layout.indexOf):
        yield from widgets_of(part, owner) if isinstance(part, QLayout) else [part]


def scroll_to(widget: QWidget) -> None:
    """Bring it into sight, once it has been laid out."""
    area = widget.parentWidget()
    while area and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if isinstance(area, QScrollArea):
        QTimer.singleShot(50, widget, partial(_scroll, area, widget))


def _scroll(area: QScrollArea, widget: QWidget) -> None:
    """As little as shows it whole; or, where it is taller than the area, to its top."""
    bar, top = area.verticalScrollBar(), widget.mapTo(area.viewport(), QPoint()).y()
    below = top + widget.height() + 8 - area.viewport().height()
    bar.setValue(bar.value() + min(max(below, 0), top - 8))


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
    """Scrolls up and down only."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self.contents = holder(layout)
        self.contents.setObjectName("contents")
        self.setWidget(self.contents)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


class Fold(QWidget):
    """A heading that shows or hides what stands under it."""

    def __init__(self, title: str, contents: QLayout) -> None:
        super().__init__()
        self._title, self.body = title, holder(contents)
        self.button = button("", lambda: scroll_to(self), "fold")
        self.button.setCheckable(True)
        self.setLayout(column(self.button, self.body, spacing=4))
        self.button.toggled.connect(self.set_open)
        self.set_note("")
        self.set_open(False)

    def set_open(self, opened: bool) -> None:
        self.button.setChecked(opened)
        self.button.setIcon(icon("down" if opened else "forward"))
        self.body.setVisible(opened)

    def set_note(self, note: str) -> None:
        self.button.setText(escape_mnemonics(f"{self._title} ({note})" if note else self._title))


class PopUp(QFrame):
    hidden = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup, frameShape=QFrame.Shape.StyledPanel)

    def show_at(self, corner: QPoint) -> None:
        self.adjustSize()
        screen = self.screen().availableGeometry()
        self.move(min(corner.x(), screen.right() - self.width()), min(corner.y(), screen.bottom() - self.height()))
        self.show()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.hidden.emit()


class ElidedLabel(QLabel):
    """One line of users' text. What does not fit ends in an ellipsis, and the tooltip has it whole."""

    def __init__(self, role: str = "", most_width: int | None = None) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setMinimumWidth(1)
        if most_width:
            self.setMaximumWidth(most_width)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class FoldedNote(QWidget):
    """One line of a note, with a link to the rest where it is longer."""

    def __init__(self) -> None:
        super().__init__()
        self.line, self.whole = ElidedLabel("muted"), label(role="muted", wrap=True)
        self.more = button("more", self._fit, "link")
        self.more.setCheckable(True)
        for text in (self.line, self.whole):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        parts = row(self.line, self.whole, self.more)
        parts.setContentsMargins(6, 0, 6, 2)
        parts.setStretch(0, 1)
        parts.setStretch(1, 1)
        parts.setAlignment(self.more, Qt.AlignmentFlag.AlignBottom)
        self.setLayout(parts)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._fit()

    def text(self) -> str:
        return self.line.text()

    def show_text(self, text: str) -> None:
        self.line.setText(text)
        self.whole.setText(breakable(text))
        self.setVisible(bool(text))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        is_long = text_width(self.line.text()) > self.width() - 12
        is_open = is_long and self.more.isChecked()
        self.more.setText("less" if is_open else "more")
        self.more.setVisible(is_long)
        self.whole.setVisible(is_open)
        self.line.setVisible(not is_open)


class Line(QLineEdit):
    """A line to type in. A hint that does not fit gives way to a short word."""

    def __init__(self, name: str, hint: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumWidth(36)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.set_hint(hint)

    def set_hint(self, hint: str) -> None:
        self._hint = hint
        room = self.width() - (4 if self.parent() and isinstance(self.parent(), QComboBox) else 10)
        shorter = "automatic" if " " in hint else hint[:3]
        self.setPlaceholderText(next((text for text in (hint, shorter) if text_width(text) <= room), ""))

    def show_text(self, text: str) -> None:
        self.setText(text)
        self.setCursorPosition(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.set_hint(self._hint)


class DropDown(QComboBox):
    """As narrow as its place, with a list as wide as its items."""

    def __init__(self, name: str) -> None:
        super().__init__(maxVisibleItems=24)
        self.short_text = ""  # shown where the current item does not fit, in place of its beginning
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(2)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def fill(self, texts: list[str], current: int) -> None:
        with QSignalBlocker(self):
            if texts != [self.itemText(index) for index in range(self.count())]:
                self.clear()
                self.addItems(texts)
            self.setCurrentIndex(current)

    def shown_text(self) -> str:
        """The current item, as far as it fits."""
        text, room = self.currentText() or self.placeholderText(), self.width() - 28
        if self.short_text and text_width(text) > room:
            text = self.short_text
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)

    def paintEvent(self, event: QPaintEvent) -> None:
        style = QStyleOptionComboBox()
        self.initStyleOption(style)
        painter = QStylePainter(self)
        painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, style)
        if not self.isEditable():
            role = QPalette.ColorRole.Text if self.currentIndex() >= 0 else QPalette.ColorRole.PlaceholderText
            painter.setPen(self.palette().color(role))
            painter.drawText(self.rect().adjusted(6, 0, -20, 0), Qt.AlignmentFlag.AlignVCenter, self.shown_text())
        painter.end()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling through a form must not change its values


class TypingDropDown(DropDown):
    """Text to type or to pick. If `fixed`, it can only be picked."""

    edited = Signal()

    def __init__(self, name: str, fixed: bool = False) -> None:
        super().__init__(name)
        self._written: Mapping[str, str] = {}
        self.line = Line(name)
        self.setLineEdit(self.line)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setCompleter(None)  # type: ignore[arg-type]  # or JJ would become JJA
        self.line.setMinimumWidth(1)
        self.line.setReadOnly(fixed)
        self.activated.connect(self._picked)
        self.line.editingFinished.connect(self.edited)

    def suggest(self, choices: Mapping[str, str]) -> None:
        """`choices` holds the value that each shown text stands for."""
        if choices != self._written:
            value, self._written = self.value(), choices
            self.fill(list(choices), -1)
            self.set_value(value)

    def value(self) -> str:
        text = self.line.text().strip()
        return self._written.get(text, text)

    def set_value(self, value: str) -> None:
        shown = next((text for text, written in self._written.items() if written == value), value)
        with QSignalBlocker(self):
            self.setCurrentIndex(self.findText(shown))
            self.line.show_text(shown if value else "")

    def _picked(self) -> None:
        self.set_value(self.value())
        self.edited.emit()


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
