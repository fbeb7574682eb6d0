"""Tables on screen."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QModelIndex, Qt, Signal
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
from climgui.gui.canvas.table_model import Index, TableModel
from climgui.plotting.surface import Look

_WIDEST, _PADDING = 420, 26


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
