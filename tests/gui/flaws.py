"""What a designer would circle in a window: clipped text, overlaps and sideways scrolling."""

from itertools import combinations

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit, QScrollArea, QTableView, QWidget

from climgui.gui.canvas import ControlWidget
from climgui.gui.editors.choices import ChoiceEditor
from climgui.gui.widgets import ElidedLabel, widgets_of


def flaws_in(part):
    """Users' own text may end in an ellipsis where a tooltip or a list has it whole. Ours may not."""
    widgets = [
        each for each in (part, *part.findChildren(QWidget)) if each.isVisible() and each.window() is part.window()
    ]
    return [f"{_name(widget)}: {flaw}" for widget in widgets for check in _CHECKS for flaw in check(widget)]


def _name(widget):
    text = widget.text() if hasattr(widget, "text") and callable(widget.text) else ""
    return f"{type(widget).__name__} {(text or widget.accessibleName() or widget.objectName())[:50]!r}"


def _clipped(widget):
    metrics = widget.fontMetrics()
    if isinstance(widget, QLabel) and widget.wordWrap():
        if widget.heightForWidth(widget.width()) > widget.height():
            yield "its last lines are cut off"
        if _unbreakable_width(widget) > widget.contentsRect().width():
            yield "a word is cut off"
    elif isinstance(widget, QLabel | QAbstractButton) and not isinstance(widget, ElidedLabel) and widget.text():
        if widget.sizeHint().width() > widget.width() or metrics.height() > widget.height():
            yield "its text is cut off"
    elif isinstance(widget, QLineEdit):
        if (
            metrics.horizontalAdvance(widget.placeholderText()) > widget.width() - 4
            or metrics.height() > widget.height()
        ):
            yield "its hint is cut off"
        if widget.width() < metrics.horizontalAdvance("0.25"):
            yield "it is too narrow to type in"
    elif isinstance(widget, ControlWidget) and isinstance(widget.editor, QComboBox):
        if widget.editor.shown_text() != widget.editor.currentText() and widget.editor.width() < 130:
            yield "its value is cut off"
    elif isinstance(widget, ChoiceEditor) and widget.option.kind == "plain":
        texts = [widget.box.itemText(row) for row in range(widget.box.count())]
        yield from (f"{text} is cut off" for text in texts if metrics.horizontalAdvance(text) > widget.box.width() - 28)


def _unbreakable_width(label):
    document = QTextDocument(documentMargin=0, defaultFont=label.font())
    wrapping = document.defaultTextOption()
    wrapping.setWrapMode(wrapping.WrapMode.WordWrap)
    document.setDefaultTextOption(wrapping)
    (document.setHtml if label.textFormat() == Qt.TextFormat.RichText else document.setPlainText)(label.text())
    document.setTextWidth(label.contentsRect().width())
    return int(document.idealWidth()) - 1


def _overlaps(widget):
    children = (
        [each for each in widgets_of(widget.layout(), widget) if each.isVisible() and not each.isWindow()]
        if widget.layout()
        else []
    )
    for child in children:
        if not (child.size().isEmpty() or widget.rect().contains(child.geometry())):
            yield f"{_name(child)} runs off its edge"
    for one, other in combinations(children, 2):
        if one.geometry().intersects(other.geometry()):
            yield f"{_name(one)} overlaps {_name(other)}"


def _scrolls_sideways(widget):
    if isinstance(widget, QScrollArea) and widget.widget().width() > widget.viewport().width():
        yield f"its contents are {widget.widget().width()} wide, in {widget.viewport().width()}"
    if isinstance(widget, QTableView) and widget.horizontalHeader().length() > widget.viewport().width():
        yield f"its columns are {widget.horizontalHeader().length()} wide, in {widget.viewport().width()}"


_CHECKS = (_clipped, _overlaps, _scrolls_sideways)
