"""Tables on screen: sortable, and copied as text that a spreadsheet takes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QAction, QColor, QGuiApplication, QKeySequence, QPalette, QShortcut
from PySide6.QtWidgets import (
    QHeaderView,
    QLabel,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from climgui.core.views import Table
from climgui.plotting.surface import Look
from climgui.plotting.table import FormattedColumn, columns_of, row_count, row_tone

_WIDEST, _PADDING = 420, 26
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag


def _halved(title: str) -> str:
    spaces = [place for place, letter in enumerate(title) if letter == " "]
    middle = min(spaces, key=lambda place: abs(2 * place - len(title)), default=0)
    return f"{title[:middle]}\n{title[middle + 1 :]}" if middle else title


class _SpacedCells(QStyledItemDelegate):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = f"\u2002{option.text}\u2002"


class TableView(QWidget):
    cluster_clicked = Signal(int)
    time_clicked = Signal(object)
    hovered = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAutoFillBackground(True)
        self.model, self.cells = TableModel(self), QTableView(self)
        self._title = QLabel(self, textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=5)
        font = self._title.font()
        font.setBold(True)
        self._title.setFont(font)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._title)
        layout.addWidget(self.cells)
        self._set_up_cells()

    def _set_up_cells(self) -> None:
        cells, header = self.cells, self.cells.horizontalHeader()
        cells.setModel(self.model)
        cells.setItemDelegate(_SpacedCells(cells))
        cells.setFrameShape(QTableView.Shape.NoFrame)
        cells.setShowGrid(False)
        cells.setWordWrap(False)
        cells.setAlternatingRowColors(True)
        cells.setMouseTracking(True)
        cells.setTabKeyNavigation(False)
        cells.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        cells.verticalHeader().hide()
        cells.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        cells.verticalHeader().setDefaultSectionSize(cells.fontMetrics().height() + 8)
        header.setHighlightSections(False)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        cells.setSortingEnabled(True)
        cells.clicked.connect(self._choose)
        QShortcut(Qt.Key.Key_Return, cells, self._choose_current, context=Qt.ShortcutContext.WidgetShortcut)
        cells.entered.connect(self._hover)
        copy = QAction("Copy", cells)
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(self.copy)
        cells.addAction(copy)
        cells.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def show_table(self, table: Table, keep_place: bool) -> None:
        cells, header = self.cells, self.cells.horizontalHeader()
        same = keep_place and list(table.columns) == list(self.model.table.columns)
        scrolled = cells.verticalScrollBar().value() if same else 0
        self._title.setText(table.title)
        self._title.setVisible(bool(table.title))
        self.model.set_table(table)
        cells.sortByColumn(header.sortIndicatorSection() if same else -1, header.sortIndicatorOrder())
        cells.verticalScrollBar().setValue(scrolled)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Titles go on two lines when that saves scrolling sideways."""
        model, measure = self.model, self.cells.fontMetrics().horizontalAdvance
        sample = range(0, len(model.order), len(model.order) // 40 + 1)
        bodies = [max((measure(column.text(row)) for row in sample), default=0) for column in model.columns]
        if bodies and model.table.clusters is not None:
            bodies[0] += 24
        if (
            sum(max(body, measure(title)) + _PADDING for body, title in zip(bodies, model.titles, strict=True))
            > self.width()
        ):
            model.titles = [
                _halved(t) if measure(t) > body else t for body, t in zip(bodies, model.titles, strict=True)
            ]
            model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(bodies) - 1)
        for number, (body, title) in enumerate(zip(bodies, model.titles, strict=True)):
            self.cells.setColumnWidth(number, min(_WIDEST, max(body, *map(measure, title.split("\n"))) + _PADDING))
        self.cells.horizontalHeader().setStretchLastSection(bool(bodies) and not model.columns[-1].is_numeric)

    def set_look(self, look: Look) -> None:
        self.model.look, theme, palette, role = look, look.theme, self.palette(), QPalette.ColorRole
        for roles, colour in (
            ((role.Window, role.Base), QColor(theme.paper)),
            ((role.AlternateBase,), QColor.fromRgbF(*(np.add(look.tone("paper"), look.tone("grid")) / 2))),
            ((role.Text, role.WindowText), QColor(theme.ink)),
        ):
            for each in roles:
                palette.setColor(each, colour)
        self.setPalette(palette)
        self.cells.horizontalHeader().setStyleSheet(
            f"QHeaderView {{ background: {theme.paper} }} QHeaderView::section {{ background: {theme.paper}; "
            f"color: {theme.label}; padding: 3px 8px; border: none; border-bottom: 1px solid {theme.frame} }}"
        )
        self.cells.viewport().update()

    def copy(self) -> None:
        """The selected rows and columns, or the whole table if at most one cell is selected."""
        parts = self.cells.selectionModel().selection().toList()
        rows = sorted({row for part in parts for row in range(part.top(), part.bottom() + 1)})
        columns = sorted({column for part in parts for column in range(part.left(), part.right() + 1)})
        if len(rows) * len(columns) <= 1:
            rows, columns = list(range(self.model.rowCount())), list(range(self.model.columnCount()))
        QGuiApplication.clipboard().setText(self.model.copied(rows, columns))

    def _choose_current(self) -> None:
        if self.cells.currentIndex().isValid():
            self._choose(self.cells.currentIndex())

    def _choose(self, index: QModelIndex) -> None:
        table, row = self.model.table, self.model.order[index.row()]
        if table.clusters is not None and table.clusters[row] >= 0:
            self.cluster_clicked.emit(int(table.clusters[row]))
        if table.times is not None and np.isfinite(table.times[row]):
            self.time_clicked.emit(int(table.times[row]))

    def _hover(self, index: QModelIndex) -> None:
        self.hovered.emit(f"{self.model.columns[index.column()].name}: {index.data()}")


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.look = Look()
        self.set_table(Table("", {}))

    def set_table(self, table: Table) -> None:
        self.beginResetModel()
        self.table, self.order = table, np.arange(row_count(table))
        self.columns: list[FormattedColumn] = columns_of(table)
        self.titles = [column.title for column in self.columns]
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        flush_right = column > 0 and self.columns[column].is_numeric
        return (_Align.AlignRight if flush_right else _Align.AlignLeft) | _Align.AlignVCenter

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        if role == _Role.TextAlignmentRole:
            return self._alignment(section)
        return self.titles[section] if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        row = int(self.order[index.row()])
        if role == _Role.DisplayRole:
            return self.columns[index.column()].text(row)
        if role == _Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role == _Role.ForegroundRole:
            return QColor.fromRgbF(*self.look.colour(None, row_tone(self.table, row)))
        if self.table.clusters is None:
            return None
        cluster = int(self.table.clusters[row])
        if role == _Role.DecorationRole and index.column() == 0:
            return QColor.fromRgbF(*self.look.colour(cluster))
        if role == _Role.BackgroundRole and cluster == self.look.cluster:
            return QColor.fromRgbF(*self.look.colour(cluster, opacity=0.2))
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        rows, falling = range(len(self.order)), order == Qt.SortOrder.DescendingOrder
        if not 0 <= column < len(self.columns):
            self.order = np.array(rows, int)
        elif self.columns[column].is_numeric:
            values = np.array([self.columns[column].number(row) for row in rows])
            self.order = np.argsort(-values if falling else values, kind="stable")
        else:
            self.order = np.array(sorted(rows, key=self.columns[column].text, reverse=falling), int)
        self.endResetModel()

    def copied(self, rows: list[int], columns: list[int]) -> str:
        """Tab-separated, with the header, and with numbers in full."""
        from climgui.io.csv_writer import as_plain_text

        def cell(column: FormattedColumn, row: int) -> str:
            if math.isnan(column.number(row)):
                return "" if column.is_numeric else as_plain_text(column.text(row))
            return str(column.value(row))

        chosen = [self.columns[column] for column in columns]
        lines = [[as_plain_text(column.name) for column in chosen]]
        lines += [[cell(column, self.order[row]) for column in chosen] for row in rows]
        return "".join("\t".join(map(_quoted, line)) + "\n" for line in lines)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
