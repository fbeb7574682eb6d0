"""The formula box: it completes names, grows with its text, and underlines the place of a mistake."""

from __future__ import annotations

import re
from typing import cast

from PySide6.QtCore import QEvent, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QResizeEvent,
    QStandardItem,
    QStandardItemModel,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QAbstractItemView, QCompleter, QPlainTextEdit, QTextEdit

from climgui.core.formatting import quantity_title
from climgui.core.formulas import as_written
from climgui.gui.editors.base import Known
from climgui.gui.jobs import Failure

_PAUSE_MS = 700  # without a key, after which the formula is tried out
_WORD = Qt.ItemDataRole.UserRole
_LEAST_LINES, _LIST_WIDTH = 2, 520
_TAKING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class FormulaBox(QPlainTextEdit):
    edited = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(tabChangesFocus=True, placeholderText="formula; press ↓ for names and functions")
        self.setAccessibleName(name)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(1)
        self._known = Known()
        self.completer = QCompleter(self, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive, maxVisibleItems=12)
        self.completer.setWidget(self)
        self.completer.setCompletionRole(_WORD)
        self.completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.completer.activated[QModelIndex].connect(self._insert)  # type: ignore[index]
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._try_out)
        self.textChanged.connect(self._fit)
        self._fit()

    def value(self) -> str:
        return self.toPlainText().replace("\n", " ").strip()

    def set_value(self, text: str) -> None:
        if text != self.value():
            self.setPlainText(text)

    def set_known(self, known: Known) -> None:
        self._known = known

    def point_at(self, problem: Failure | None) -> None:
        """Underline the word at fault, if the problem lies in this formula."""
        text = self.toPlainText()
        if not (problem and problem.formula and problem.formula == self.value()):
            self.setExtraSelections([])
            return
        start = min(problem.place + len(text) - len(text.lstrip()), len(text.rstrip()) - 1)
        word = re.match(r"`[^`]*`|[\w.]+|.", text[start:], re.DOTALL)
        place = QTextEdit.ExtraSelection()
        place.cursor = QTextCursor(self.document())
        place.cursor.setPosition(start)
        place.cursor.setPosition(start + len(word[0] if word else ""), QTextCursor.MoveMode.KeepAnchor)
        place.format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        place.format.setUnderlineColor(QColor(230, 60, 50))
        place.format.setBackground(QColor(230, 60, 50, 60))
        self.setExtraSelections([place])

    def event(self, event: QEvent) -> bool:
        """Tab takes the name that is chosen in the list, before Qt can move the focus with it."""
        is_key = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if is_key and event.key() in _TAKING_KEYS and self._listing:  # type: ignore[attr-defined]
            chosen = self.names.currentIndex()
            self.names.hide()
            if chosen.isValid():
                self._insert(chosen)
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.edited.emit()
        elif event.key() == Qt.Key.Key_Down and self._on_last_line() and not self._listing:
            self._list_names(self._word_before())
        else:
            before = self.toPlainText()
            super().keyPressEvent(event)
            if self.toPlainText() != before:
                self._follow_typing()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._pause.stop()
            self.edited.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    @property
    def names(self) -> QAbstractItemView:
        """The list of completions."""
        return cast(QAbstractItemView, self.completer.popup())

    @property
    def _listing(self) -> bool:
        return self.names.isVisible()

    def _on_last_line(self) -> bool:
        return not self.textCursor().movePosition(QTextCursor.MoveOperation.Down)

    def _word_before(self) -> str:
        text = self.textCursor().block().text()[: self.textCursor().positionInBlock()]
        if text.count("`") % 2:
            return text[text.rindex("`") :]
        word = re.search(r"(?<![\w.])[^\W\d]\w*$", text)
        return word[0] if word else ""

    def _follow_typing(self) -> None:
        self.setExtraSelections([])
        self._pause.start()
        if (word := self._word_before()) and word not in (*self._known.variables, "and", "or", "not"):
            self._list_names(word)
        elif self._listing:
            self.names.hide()

    def _try_out(self) -> None:
        if not self._listing:
            self.edited.emit()

    def _list_names(self, word: str) -> None:
        """Variables first, and of each sort those that start with the word."""
        known, model = self._known, QStandardItemModel(self.completer)
        names = {as_written(name): quantity_title(name, units) for name, units in known.variables.items()}
        names |= {"".join(usage.partition("(")[:2]): f"{usage}: {help}" for usage, help in known.functions.items()}
        for name in sorted(names, key=lambda name: not name.strip("`").lower().startswith(word.strip("`").lower())):
            item = QStandardItem(names[name])
            item.setData(name, _WORD)
            model.appendRow(item)
        self.completer.setModel(model)
        self.completer.setCompletionPrefix(word)
        self.names.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        place = self.cursorRect()
        place.setLeft(0)
        place.setWidth(min(self.names.sizeHintForColumn(0) + 24, _LIST_WIDTH))
        self.completer.complete(place)
        self.names.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _insert(self, chosen: QModelIndex) -> None:
        cursor = self.textCursor()
        for _ in self._word_before():
            cursor.deletePreviousChar()
        cursor.insertText(chosen.data(_WORD))
        self._pause.start()

    def _fit(self) -> None:
        lines = max(round(self.document().size().height()), _LEAST_LINES)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 12)
