"""A report as a list of blocks, which the web page, the PDF and the workbook all follow. Text is never markup."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from climgui.core.views import Chart, Grid, Table, View
from climgui.plotting.colours import LIGHT, cluster_colour
from climgui.plotting.table import FormattedColumn, columns_of, row_count, row_tone

TEXT_WIDTH = 17.0  # centimetres, on A4
_CHART_HEIGHT = 6.8  # so that a page holds three
_LEAST_DPI, _MOST_DPI = 200, 600


@dataclass(frozen=True)
class ReportHeading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["body", "answer", "aside", "code"] = "body"


@dataclass(frozen=True)
class Bullets:
    points: Sequence[str]
    is_aside: bool = False


@dataclass(frozen=True)
class Facts:
    rows: Sequence[tuple[str, str]]  # a name and its text


@dataclass(frozen=True)
class Caption:
    title: str
    explanation: str  # of what is shown, and of which variable
    data: str
    name: str  # a few words, for a sheet
    subject: str = ""  # the variable or site that tells it from others of its name

    def __str__(self) -> str:
        return " ".join(filter(None, [self.title, self.explanation, self.data]))


@dataclass(frozen=True, eq=False)
class ReportFigure:
    number: int
    caption: Caption
    view: View

    @property
    def label(self) -> str:
        return f"Figure {self.number}"

    @property
    def panels(self) -> Sequence[View]:
        return self.view.views if isinstance(self.view, Grid) else [self.view]

    @property
    def width(self) -> float:
        """In centimetres: the user's, unless that is wider than the page."""
        return min(self.view.style.width, TEXT_WIDTH)

    def render(self, format: str, height: float | None = None) -> bytes:
        """In the user's style, but for its title, which stands in the caption."""
        from climgui.plotting.paper import render_view  # matplotlib is slow to load

        style = self.view.style
        if style.height:
            height = max(style.height * self.width / style.width, 2)
        elif isinstance(self.view, Chart):
            height = height or _CHART_HEIGHT
        dpi = min(max(style.dpi, _LEAST_DPI), _MOST_DPI)
        return render_view(self.view, format, width=self.width, height=height, dpi=dpi, hide_title=True)


@dataclass(frozen=True)
class TableRow:
    cells: list[str]
    ink: str
    chip: str | None  # its cluster's colour


@dataclass(frozen=True, eq=False)
class ReportTable:
    number: int
    caption: Caption
    table: Table

    @property
    def label(self) -> str:
        return f"Table {self.number}"

    @property
    def length(self) -> int:
        return row_count(self.table)

    @property
    def columns(self) -> list[FormattedColumn]:
        return columns_of(self.table)

    @property
    def flush_right(self) -> list[bool]:
        return [column.is_flush_right for column in self.columns]

    def rows(self, most: int) -> list[TableRow]:
        """What is good is in plain ink, so that what is not stands out."""
        table, columns = self.table, self.columns
        return [
            TableRow(
                [column.text(row) for column in columns],
                str(LIGHT.tone("ink" if row_tone(table, row) == "good" else row_tone(table, row))),
                None if table.clusters is None else cluster_colour(table.clusters[row], table.cluster_colours),
            )
            for row in range(min(self.length, most))
        ]


ReportBlock = ReportHeading | Paragraph | Bullets | Facts | ReportFigure | ReportTable


@dataclass(frozen=True)
class Document:
    title: str
    author: str
    reference: str
    date: str
    summary: Sequence[ReportBlock]  # stands before the contents
    body: Sequence[ReportBlock]

    @property
    def byline(self) -> str:
        return " · ".join(filter(None, [self.author, self.reference, self.date]))
