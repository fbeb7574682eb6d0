"""A report as a list of blocks, which the web page, the PDF and the workbook all follow. Text is never markup."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from climgui.core.views import Table
from climgui.plotting.colours import LIGHT, cluster_colour
from climgui.plotting.table import FormattedColumn, columns_of, row_count, row_tone

TEXT_WIDTH = 17.0  # centimetres, on A4


@dataclass(frozen=True)
class ReportHeading:
    text: str
    level: int = 1
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["body", "answer", "aside", "code"] = "body"


@dataclass(frozen=True)
class Bullets:
    points: Sequence[str]


@dataclass(frozen=True)
class Facts:
    rows: Sequence[tuple[str, str]]  # a name and its text


@dataclass(frozen=True)
class ReportFigure:
    number: int
    caption: str
    png: bytes
    width: float  # centimetres


@dataclass(frozen=True)
class TableRow:
    cells: list[str]
    ink: str
    chip: str | None  # its cluster's colour


@dataclass(frozen=True)
class ReportTable:
    number: int
    name: str  # a few words, for its sheet
    caption: str
    table: Table

    @property
    def length(self) -> int:
        return row_count(self.table)

    @property
    def columns(self) -> list[FormattedColumn]:
        return columns_of(self.table)

    def rows(self, most: int) -> list[TableRow]:
        table, columns = self.table, self.columns
        return [
            TableRow(
                [column.text(row) for column in columns],
                str(LIGHT.tone(row_tone(table, row))),
                None if table.clusters is None else cluster_colour(table.clusters[row], table.cluster_colours),
            )
            for row in range(min(self.length, most))
        ]


ReportBlock = ReportHeading | Paragraph | Bullets | Facts | ReportFigure | ReportTable


@dataclass(frozen=True)
class Document:
    title: str
    author: str
    date: str
    summary: Sequence[ReportBlock]  # stands before the contents
    body: Sequence[ReportBlock]

    @property
    def byline(self) -> str:
        return " · ".join(filter(None, [self.author, self.date]))

    @property
    def tables(self) -> list[ReportTable]:
        return [block for block in self.body if isinstance(block, ReportTable)]
