"""A table for Qt: sortable, and copied as text that a spreadsheet takes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QWidget,
)

from climgui.core.views import Table
from climgui.plotting.surface import Look
from climgui.plotting.table import FormattedColumn, columns_of, row_count, row_tone

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag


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
