"""Tables on screen: sortable, and copied as text that a spreadsheet takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QColor, QGuiApplication, QKeySequence, QPalette, QResizeEvent, QShortcut
from PySide6.QtWidgets import (
    QHeaderView,
    QLabel,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from climgui.core.views import Table
from climgui.gui import widgets
from climgui.gui.widgets import ScrollArea, text_width
from climgui.plotting.surface import Look, broken_lines, words_of
from climgui.plotting.table import FormattedColumn, columns_of, row_count, row_tone, share_width, side_by_side

_PADDING, _CHIP, _ANY_HEIGHT = 20, 24, 2**24 - 1
_MOST_BLOCKS = 12  # each takes some milliseconds to make
_UNBROKEN = 10  # characters
_SHORT, _BLOCK_ROWS = 60, 12  # rows; each block of a longer table shows this many, and scrolls by itself
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag


class _SpacedCells(QStyledItemDelegate):
    def __init__(self, parent: QWidget, lines_of: Callable[[str, int], list[str]]) -> None:
        super().__init__(parent)
        self._lines_of = lines_of

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = "\u2028".join(f"\u2002{line}\u2002" for line in self._lines_of(option.text, index.column()))


class TableView(QWidget):
    """It never scrolls sideways. Cells wrap if that makes it fit; else its columns go on in blocks, as on paper."""

    cluster_clicked = Signal(int)
    time_clicked = Signal(object)
    hovered = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAutoFillBackground(True)
        self.model, self._stack = TableModel(self), widgets.column(spacing=10)
        self._selection = QItemSelectionModel(self.model, self)
        self._bodies: list[int] = []  # the width of each column's text
        self._wrapped_bodies: list[int] = []  # the same on two lines
        self._text_widths: dict[int, float] = {}  # at which each column's cells wrap, if they do
        self._header_style = ""
        self.blocks: list[QTableView] = []
        self.cells = self._add_block()
        self._title = QLabel(self, textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=5)
        font = self._title.font()
        font.setBold(True)
        self._title.setFont(font)
        self._area = ScrollArea(self._stack)
        self.setLayout(widgets.column(self._title, self._area, spacing=0))

    def _add_block(self) -> QTableView:
        cells = QTableView(self)
        header = cells.horizontalHeader()
        cells.setModel(self.model)
        cells.setSelectionModel(self._selection)
        cells.setItemDelegate(_SpacedCells(cells, self._lines_of))
        cells.setFrameShape(QTableView.Shape.NoFrame)
        cells.setShowGrid(False)
        cells.setWordWrap(False)
        cells.setAlternatingRowColors(True)
        cells.setMouseTracking(True)
        cells.setTabKeyNavigation(False)
        cells.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        cells.verticalHeader().hide()
        cells.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        cells.verticalHeader().setDefaultSectionSize(cells.fontMetrics().height() + 8)
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setStyleSheet(self._header_style)
        header.sortIndicatorChanged.connect(self._sort)
        cells.verticalScrollBar().valueChanged.connect(self._scroll)
        cells.clicked.connect(self._choose)
        QShortcut(Qt.Key.Key_Return, cells, self._choose_current, context=Qt.ShortcutContext.WidgetShortcut)
        cells.entered.connect(self._hover)
        copy = QAction("Copy", cells)
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(self.copy)
        cells.addAction(copy)
        cells.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.blocks.append(cells)
        self._stack.addWidget(cells)
        return cells

    def show_table(self, table: Table, keep_place: bool) -> None:
        model, header = self.model, self.cells.horizontalHeader()
        same = keep_place and list(table.columns) == list(model.table.columns)
        scrolled = self.cells.verticalScrollBar().value() if same else 0
        model.set_table(table)
        self._text_widths = {}
        self._sort(header.sortIndicatorSection() if same else -1, header.sortIndicatorOrder())
        sample = range(0, len(model.order), len(model.order) // _SHORT + 1)
        texts = [[each.text(row) for row in sample] for each in model.columns]
        self._bodies = [max(map(text_width, column), default=0) for column in texts]
        self._wrapped_bodies = [max(map(_halved_width, column), default=0) for column in texts]
        if self._bodies and table.clusters is not None:
            self._bodies[0] += _CHIP
            self._wrapped_bodies[0] += _CHIP
        self._fit_columns()
        self._scroll(scrolled)
        if not same:
            self._area.verticalScrollBar().setValue(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _sort(self, by: int, order: Qt.SortOrder) -> None:
        for header in (block.horizontalHeader() for block in self.blocks):
            with QSignalBlocker(header):
                header.setSortIndicator(by, order)
        self.model.sort(by, order)
        self._fit_rows()

    def _scroll(self, position: int) -> None:
        for block in self.blocks:
            block.verticalScrollBar().setValue(position)

    def _fit_columns(self) -> None:
        model, bar = self.model, self.cells.verticalScrollBar().sizeHint().width()
        titles, room, is_short = [each.title for each in model.columns], self.width() - bar, model.rowCount() <= _SHORT
        sizes, wraps = _column_sizes(titles, self._bodies, self._bodies, room), False
        if sum(least for least, _ in sizes) > room:
            if is_short:
                narrow = _column_sizes(titles, self._wrapped_bodies, self._bodies, room)
                if wraps := sum(least for least, _ in narrow) <= room:
                    sizes = narrow
            else:
                room -= bar  # each block has a scroll bar too
                sizes = _column_sizes(titles, self._bodies, self._bodies, room)
        groups = side_by_side([least for least, _ in sizes], room)
        by_block = [_shared(group, sizes, room, is_alone=len(groups) == 1) for group in groups[:_MOST_BLOCKS]]
        every = {number: width - _PADDING for widths in by_block for number, width in widths.items()}
        model.set_titles(["\n".join(_lines(title, every.get(number, room))) for number, title in enumerate(titles)])
        self._text_widths = every if wraps else {}
        if wraps and model.table.clusters is not None:
            self._text_widths[0] -= _CHIP
        while len(self.blocks) < len(by_block):
            self._add_block()
        for block, widths in zip_longest(self.blocks, by_block):
            block.setVisible(widths is not None)
            if widths is not None:
                self._fit_block(block, widths, is_alone=len(groups) == 1)
        self._stack.setAlignment(_Align.AlignTop if groups[1:] else _Align(0))
        self._fit_rows()
        more = " (more columns below)" if groups[1:] else ""
        if len(every) < len(titles):
            more = f" ({len(every):,} of {len(titles):,} columns: copy or save it for all)"
        widgets.show_text(self._title, (model.table.title + more).strip())

    def _fit_block(self, block: QTableView, widths: Mapping[int, float], is_alone: bool) -> None:
        for number in range(self.model.columnCount()):
            block.setColumnHidden(number, number not in widths)
            if number in widths:
                block.setColumnWidth(number, int(widths[number]))
        rows = self.model.rowCount() if self.model.rowCount() <= _SHORT else _BLOCK_ROWS
        height = block.horizontalHeader().sizeHint().height() + rows * block.verticalHeader().defaultSectionSize() + 2
        block.setMinimumHeight(1 if is_alone else height)
        block.setMaximumHeight(_ANY_HEIGHT if is_alone else height)

    def _fit_rows(self) -> None:
        """Only a table in one block has cells of several lines."""
        model, usual = self.model, self.cells.verticalHeader().defaultSectionSize()
        for row, own in enumerate(model.order[:_SHORT]):
            lines = [len(self._lines_of(each.text(own), number)) for number, each in enumerate(model.columns)]
            self.cells.setRowHeight(row, usual + (max(lines, default=1) - 1) * self.fontMetrics().height())

    def _lines_of(self, text: str, number: int) -> list[str]:
        return (_lines(text, self._text_widths[number]) if number in self._text_widths else []) or [text]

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
        self._area.setStyleSheet(f"#contents {{ background: {theme.paper} }}")
        self._header_style = (
            f"QHeaderView {{ background: {theme.paper} }} QHeaderView::section {{ background: {theme.paper}; "
            f"color: {theme.label}; padding: 3px 8px; border: none; border-bottom: 1px solid {theme.frame} }}"
        )
        for block in self.blocks:
            block.horizontalHeader().setStyleSheet(self._header_style)
            block.viewport().update()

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


def _column_sizes(
    titles: Sequence[str], least_bodies: Sequence[int], bodies: Sequence[int], room: int
) -> list[tuple[float, float]]:
    """For each column its least width, with its title wrapped, and the width that it wants."""
    sizes: list[tuple[float, float]] = []
    for title, least, body in zip(titles, least_bodies, bodies, strict=True):
        head = max(map(text_width, _lines(title, text_width(title) / 2.5)), default=0)
        most = room - sizes[0][0] if sizes else room * 0.6
        sizes.append((min(max(least, head) + _PADDING, most), min(max(body, text_width(title)) + _PADDING, most)))
    return sizes


def _shared(group: Sequence[int], sizes: Sequence[tuple[float, float]], room: int, is_alone: bool) -> dict[int, float]:
    """The widths of a block's columns. The first is alike in every block, and none is much wider than it wants."""
    own = [sizes[n] if n or is_alone else (sizes[0][0], sizes[0][0]) for n in group]
    widths = share_width(own, min(room, sum(wanted for _, wanted in own)))
    spare = min((room - sum(widths)) / len(group), _PADDING / 2)
    return {n: width + (spare if n or is_alone else 0) for n, width in zip(group, widths, strict=True)}


def _halved_width(text: str) -> int:
    """The least width of a text on two lines. A short one stays on one."""
    words = words_of(text) if len(text) > _UNBROKEN else [text]
    halves = (("".join(words[:at]), "".join(words[at:]).lstrip()) for at in range(len(words)))
    return min((max(map(text_width, pair)) for pair in halves), default=0)


def _lines(text: str, width: float) -> list[str]:
    return broken_lines(text, text_width, width)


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

    def set_titles(self, titles: list[str]) -> None:
        if titles != self.titles:
            self.titles = titles
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(titles) - 1)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        flush_right = self.columns[column].is_flush_right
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
