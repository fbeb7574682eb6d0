"""Tables: their cells as text, with each column's numbers rounded alike, and a table as a figure."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from climgui.core.formatting import decimals_for, fixed, rounded, typeset_units
from climgui.core.views import NumberCell, Table
from climgui.plotting.plot import Heading
from climgui.plotting.surface import SMALL, Font, Look, Surface, printable, widest, wrap_text

_HEAD, _GAP, _EDGE, _CHIP = Font(11, bold=True), 14, 6, 16
_MOST_ROWS = 60


class FormattedColumn:
    """Cells are formatted when asked for, so a long table costs nothing until it is scrolled."""

    def __init__(self, name: str, values: Sequence[Any] | np.ndarray, is_first: bool = False) -> None:
        self.name, self.values, self._is_first = printable(name), values, is_first
        self.title = re.sub(r"(?<=\()[^()]*(?=\)$)", lambda units: typeset_units(units[0]), self.name)
        sample = list(values[:: len(values) // 500 + 1])
        numbers = np.array([value for value in sample if _is_number(value)], float)
        self.is_numeric = len(numbers) > 0 and len(numbers) == sum(value not in (None, "") for value in sample)
        numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
        # Sizes too far apart for one number of decimals are rounded one by one.
        self._decimals: int | None = 0
        if (numbers % 1 != 0).any():
            typical, largest = float(np.median(np.abs(numbers))), float(np.abs(numbers).max())
            alike = typical >= 1e-3 and largest < min(1e7, 40 * typical) and self.is_numeric
            needed = next((places for places in range(1, 7) if np.allclose(numbers.round(places), numbers, 1e-7, 0)), 9)
            smallest = float(np.abs(numbers).min(where=np.abs(numbers) > largest / 1000, initial=largest))
            finest = min(smallest, float(np.ptp(numbers)) or largest)
            wanted = max(decimals_for(typical, 3), decimals_for(finest, 2))
            self._decimals = min(needed, wanted, decimals_for(largest, 4), 5) if alike else None

    @cached_property
    def is_flush_right(self) -> bool:
        """Numbers are, with or without their intervals. The first column names the rows."""
        from climgui.plotting.estimates import estimates_in  # the first paint does without it

        return not self._is_first and (self.is_numeric or estimates_in(self.values[:200]) is not None)

    def value(self, row: int) -> Any:
        return self.values[row] if row < len(self.values) else None

    def number(self, row: int) -> float:
        cell = self.value(row)
        if isinstance(cell, NumberCell):
            return cell.value
        return float(cell) if _is_number(cell) else math.nan

    def text(self, row: int) -> str:
        value = self.value(row)
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if not _is_number(value):
            return "" if value is None else printable(value)
        if math.isnan(value):
            return "–"
        if self._decimals is None or math.isinf(value):
            return (
                fixed(int(value), 0)
                if isinstance(value, int | np.integer)
                else rounded(float(value), 3 + (abs(value) >= 10))
            )
        text = fixed(value, self._decimals)
        # A small number, such as a p-value, must not read as zero.
        return rounded(float(value), 2) if value and not text.strip("0.") else text


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)


def columns_of(table: Table) -> list[FormattedColumn]:
    return [FormattedColumn(name, values, at == 0) for at, (name, values) in enumerate(table.columns.items())]


def row_count(table: Table) -> int:
    return max((len(values) for values in table.columns.values()), default=0)


def row_tone(table: Table, row: int) -> str | int:
    return table.tones[row] if row < len(table.tones) else "ink"


@dataclass
class _ColumnBlock:
    columns: list[FormattedColumn]
    widths: list[float]
    rows: list[list[list[str]]]  # the lines of each cell, with the header as the first row


class TableSheet:
    """A table as a figure. Columns that do not fit the width continue in a block below."""

    def __init__(self, surface: Surface, table: Table, look: Look, width: float, height: float | None) -> None:
        self._surface, self._table, self._look, self._width = surface, table, look, width
        self._heading = Heading(surface, table.title, (), width - 2 * _EDGE, 150)
        self._left = _EDGE if table.clusters is None else _EDGE + _CHIP
        self._shown = min(row_count(table), _MOST_ROWS)
        self._blocks = self._arrange()
        while height and self._shown > 1 and self._needed_height() > height:
            self._shown -= 1
        self.height = max(height or 0, self._needed_height())

    def _arrange(self) -> list[_ColumnBlock]:
        columns, room = columns_of(self._table), self._width - self._left - _EDGE
        texts = [[column.text(row) for row in range(self._shown)] for column in columns]
        sizes = [self._measure(column.title, cells, room) for column, cells in zip(columns, texts, strict=True)]
        blocks = []
        for group in side_by_side([least for least, _ in sizes], room + _GAP):
            widths = share_width([sizes[n] for n in group], room + _GAP)
            rows = [self._wrap([columns[n].title for n in group], widths, _HEAD)]
            rows += [self._wrap(row, widths, SMALL) for row in zip(*(texts[n] for n in group), strict=True)]
            blocks.append(_ColumnBlock([columns[n] for n in group], widths, rows))
        return blocks

    def _measure(self, title: str, cells: list[str], room: float) -> tuple[float, float]:
        """The least width of a column, with its text wrapped, and the width that it wants."""
        body, words = widest(self._surface, cells, SMALL), widest(self._surface, title.split(), _HEAD)
        head = self._surface.text_width(title, _HEAD)
        return min(max(words, head / 2.5, min(body, 130)), room / 2 - _GAP) + _GAP + 1, max(body, head) + _GAP + 1

    def _wrap(self, row: Sequence[str], widths: list[float], font: Font) -> list[list[str]]:
        return [wrap_text(self._surface, text, font, width - _GAP, 8) for text, width in zip(row, widths, strict=True)]

    def _needed_height(self) -> float:
        rows = sum(_row_height(row) for block in self._blocks for row in block.rows[: self._shown + 1])
        footnote = 14 if self._shown < row_count(self._table) else 0
        return self._heading.height + 12 + rows + 8 * len(self._blocks) + footnote

    def draw(self) -> None:
        surface, look, right = self._surface, self._look, self._width - _EDGE
        self._heading.draw(_EDGE, right, 4, look)
        top = self._heading.height + 10.0
        for block in self._blocks:
            rules = [top, top + _row_height(block.rows[0])]
            for number, row in enumerate(block.rows[: self._shown + 1]):
                self._draw_row(block, number - 1, top)
                top += _row_height(row)
            surface.boxes([(_EDGE, y - 0.4, right, y + 0.4) for y in [*rules, top]], look.tone("label"))
            top += 8
        if (more := row_count(self._table) - self._shown) > 0:
            surface.text(f"{more:,} more rows are in the CSV version", _EDGE, top + 4, SMALL, look.tone("muted"))

    def _draw_row(self, block: _ColumnBlock, row: int, top: float) -> None:
        surface, look, table, cells = self._surface, self._look, self._table, block.rows[row + 1]
        stripe = [(_EDGE, top, self._width - _EDGE, top + _row_height(cells))]
        if row >= 0 and row % 2:
            surface.boxes(stripe, look.tone("grid", 0.55))
        if row >= 0 and table.clusters is not None:
            cluster = int(table.clusters[row])
            surface.boxes([(_EDGE + 2, top + 5, _EDGE + 12, top + 15)], look.colour(cluster))
            if cluster == look.cluster:
                surface.boxes(stripe, look.colour(cluster, opacity=0.15))
        ink, left = look.colour(None, "ink" if row < 0 else row_tone(table, row)), float(self._left)
        for column, width, lines in zip(block.columns, block.widths, cells, strict=True):
            flush_right = column.is_flush_right
            for number, line in enumerate(lines):
                x, y = left + width - _GAP if flush_right else left, top + 3 + (number + 0.5) * SMALL.line
                surface.text(line, x, y, _HEAD if row < 0 else SMALL, ink, int(flush_right))
            left += width


def side_by_side(widths: list[float], room: float) -> list[list[int]]:
    """The columns of each block. Every block starts with the table's first column."""
    groups: list[list[int]] = []
    for number, width in enumerate(widths):
        if not groups or sum(widths[n] for n in groups[-1]) + width > room:
            groups.append([0] if number else [])
        groups[-1].append(number)
    return groups


def share_width(sizes: list[tuple[float, float]], room: float) -> list[float]:
    """Each column's least width, then as much as there is of what it wants, then an equal share of the rest."""
    spare, short = room - sum(least for least, _ in sizes), sum(wanted - least for least, wanted in sizes)
    extra = max(0, spare - short) / len(sizes)
    return [least + (wanted - least) * min(1, spare / max(short, 1)) + extra for least, wanted in sizes]


def _row_height(cells: list[list[str]]) -> float:
    return max(1, *map(len, cells)) * SMALL.line + 6
