"""A table as a figure. Columns that do not fit the width continue in a block below."""

from __future__ import annotations

from dataclasses import dataclass

from climgui.core.views import Table
from climgui.plotting.scene.keys import Heading
from climgui.plotting.scene.surface import SMALL, Font, Look, Surface
from climgui.plotting.scene.table import Column, columns_of, row_count, row_tone
from climgui.plotting.scene.text import widest, wrapped

_HEAD, _GAP, _EDGE, _CHIP = Font(11, bold=True), 14, 6, 16
_MOST_ROWS = 60


@dataclass
class _Block:
    columns: list[Column]
    widths: list[float]
    rows: list[list[list[str]]]  # the lines of each cell, with the header as the first row


class TableSheet:
    def __init__(self, surface: Surface, table: Table, look: Look, width: float, height: float | None) -> None:
        self._surface, self._table, self._look, self._width = surface, table, look, width
        self._heading = Heading(surface, table.title, (), width - 2 * _EDGE, 150)
        self._left = _EDGE + _CHIP * (table.clusters is not None)
        self._shown = min(row_count(table), _MOST_ROWS)
        self._blocks = self._arrange()
        while height and self._shown > 1 and self._needed_height() > height:
            self._shown -= 1
        self.height = max(height or 0, self._needed_height())

    def _arrange(self) -> list[_Block]:
        surface, columns, room = self._surface, columns_of(self._table), self._width - self._left - _EDGE
        texts = [[column.text(row) for row in range(self._shown)] for column in columns]
        least, wanted = [], []
        for column, cells in zip(columns, texts, strict=True):
            body, words = widest(surface, cells, SMALL), widest(surface, column.title.split(), _HEAD)
            head = surface.text_width(column.title, _HEAD)
            least.append(min(max(words, head / 2.5, min(body, 130)), room / 2 - _GAP) + _GAP + 1)
            wanted.append(max(body, head) + _GAP + 1)
        groups: list[list[int]] = []
        for number in range(len(columns)):
            if not groups or sum(least[n] for n in groups[-1]) + least[number] > room + _GAP:
                groups.append([0] if number else [])
            groups[-1].append(number)
        blocks = []
        for group in groups:
            spare, short = room + _GAP - sum(least[n] for n in group), sum(wanted[n] - least[n] for n in group)
            extra = max(0, spare - short) / len(group)
            widths = [least[n] + (wanted[n] - least[n]) * min(1, spare / max(short, 1)) + extra for n in group]
            rows = [[columns[n].title for n in group], *zip(*(texts[n] for n in group), strict=True)]
            lines = [
                [
                    wrapped(surface, text, SMALL if number else _HEAD, w - _GAP, 8)
                    for text, w in zip(row, widths, strict=True)
                ]
                for number, row in enumerate(rows)
            ]
            blocks.append(_Block([columns[n] for n in group], widths, lines))
        return blocks

    def _needed_height(self) -> float:
        rows = sum(_row_height(row) for block in self._blocks for row in block.rows[: self._shown + 1])
        return self._heading.height + 12 + rows + 8 * len(self._blocks) + 14 * (self._shown < row_count(self._table))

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

    def _draw_row(self, block: _Block, row: int, top: float) -> None:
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
            flush_right = column.is_numeric and column is not block.columns[0]
            for number, line in enumerate(lines):
                x, y = left + (width - _GAP) * flush_right, top + 3 + (number + 0.5) * SMALL.line
                surface.text(line, x, y, _HEAD if row < 0 else SMALL, ink, int(flush_right))
            left += width


def _row_height(cells: list[list[str]]) -> float:
    return max(1, *map(len, cells)) * SMALL.line + 6
