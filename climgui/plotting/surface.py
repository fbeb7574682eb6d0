"""What a renderer must be able to draw, the geometry it draws in, and how text is fitted to its room.

Lengths are in units of a screen pixel, from the top left. On paper a unit is two thirds of a point.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from climgui.plotting.colours import FADED, LIGHT, Colour, Theme, cluster_colour, rgba

_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and the scripts of India
# Units stay together. Chinese and Japanese have no spaces, and break after any letter.
_WORD = re.compile(r" *(?:\([^()]{1,14}\)\S*|[\u3040-\u9fff][、。，）]?|[^ \u3040-\u9fff]+)")


class Font(NamedTuple):
    size: int
    bold: bool = False

    @property
    def line(self) -> int:
        return round(1.3 * self.size)


TITLE, LABEL, SMALL, TINY = Font(12, bold=True), Font(12), Font(11), Font(9)


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, x: Any, y: Any) -> Any:
        return (x >= self.left) & (x <= self.right) & (y >= self.top) & (y <= self.bottom)

    def grown(self, margin: float) -> Rect:
        return Rect(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)


class Extent(NamedTuple):
    """The part of a plot's own coordinates that is in sight."""

    left: float
    right: float
    bottom: float
    top: float


@dataclass(frozen=True)
class PlotFrame:
    """An extent shown in a rectangle."""

    rect: Rect
    extent: Extent

    def x(self, values: Any) -> Any:
        extent = self.extent
        return (values - extent.left) * (self.rect.width / (extent.right - extent.left)) + self.rect.left

    def y(self, values: Any) -> Any:
        extent = self.extent
        return (values - extent.top) * (self.rect.height / (extent.bottom - extent.top)) + self.rect.top

    def at(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The plot's coordinates of a place on the page."""
        extent, rect = self.extent, self.rect
        return (
            extent.left + (x - rect.left) / rect.width * (extent.right - extent.left),
            extent.top + (y - rect.top) / rect.height * (extent.bottom - extent.top),
        )

    def pixels(self, density: float) -> tuple[np.ndarray, np.ndarray]:
        """The plot's coordinates at the centres of the columns, and of the rows from the top."""
        columns, rows = (max(1, round(length * density)) for length in (self.rect.width, self.rect.height))
        return self.at(
            self.rect.left + (np.arange(columns) + 0.5) * self.rect.width / columns,
            self.rect.top + (np.arange(rows) + 0.5) * self.rect.height / rows,
        )


@dataclass(frozen=True)
class Look:
    """All that changes a drawing besides the view and its zoom."""

    theme: Theme = LIGHT
    cluster: int | None = None  # highlighted
    fills_panel: bool = False  # a lone map shows what lies round its field, to fill the room that it is given
    cluster_colours: Mapping[int, str] = field(default_factory=dict, hash=False)

    def fades(self, cluster: int | None) -> bool:
        return cluster is not None and self.cluster is not None and cluster != self.cluster

    def colour(self, cluster: int | None, tone: str | int = "accent", opacity: float = 1.0) -> Colour:
        code = self.theme.tone(tone) if cluster is None else cluster_colour(cluster, self.cluster_colours)
        return rgba(code, opacity * FADED if self.fades(cluster) else opacity)

    def tone(self, tone: str, opacity: float = 1.0) -> Colour:
        return self.colour(None, tone, opacity)

    def in_order(self, clusters: np.ndarray) -> list[int]:
        """The clusters present, with the highlighted one last so that it lies on top."""
        present = np.flatnonzero(np.bincount(np.maximum(clusters, -1) + 1)) - 1
        return sorted(present.tolist(), key=lambda cluster: cluster == self.cluster)


class Surface(Protocol):
    density: float  # device pixels a unit
    patience: float  # how many times more shapes than on screen may be drawn one by one

    def text_width(self, text: str, font: Font) -> float: ...

    def text(
        self, text: str, x: float, y: float, font: Font, colour: Colour, align: float = 0, angle: float = 0
    ) -> None:
        """One line, centred on `y`. `align` is 0, 0.5 or 1 for left, middle or right; `angle` is anticlockwise."""

    def lines(self, x: np.ndarray, y: np.ndarray, colour: Colour, width: float = 1, dashed: bool = False) -> None:
        """NaN breaks the line."""

    def fill(self, x: np.ndarray, y: np.ndarray, colour: Colour) -> None:
        """NaN separates polygons."""

    def boxes(self, boxes: Any, colour: Colour) -> None:
        """Rows of left, top, right and bottom, with sharp edges."""

    def dots(self, x: np.ndarray, y: np.ndarray, size: float, colour: Colour) -> None: ...

    def image(self, pixels: np.ndarray, rect: Rect) -> None:
        """(row, column, RGBA) bytes, stretched without smoothing."""

    def clipped(self, rect: Rect) -> AbstractContextManager[None]: ...

    def reuse(self, key: Hashable, rect: Rect, draw: Callable[[], None]) -> None:
        """Call `draw`, or repeat what it drew before for the same key in a rectangle of the same size."""


def outline(surface: Surface, rect: Rect, colour: Colour, width: float = 1) -> None:
    """A line just outside the rectangle."""
    left, top, right, bottom = rect.grown(width)
    sides = [(left, top, right, rect.top), (left, rect.bottom, right, bottom)]
    surface.boxes(
        [*sides, (left, rect.top, rect.left, rect.bottom), (rect.right, rect.top, right, rect.bottom)], colour
    )


def box_rows(left: Any, top: Any, right: Any, bottom: Any) -> np.ndarray:
    """Boxes from arrays or numbers, leaving out those with a missing side."""
    boxes = np.column_stack(np.broadcast_arrays(left, top, right, bottom))
    return boxes[np.isfinite(boxes).all(axis=1)]


def segments(x0: Any, y0: Any, x1: Any, y1: Any) -> tuple[np.ndarray, np.ndarray]:
    """Separate straight lines, as `Surface.lines` takes them."""
    x0, y0, x1, y1, gap = np.broadcast_arrays(x0, y0, x1, y1, np.nan)
    return np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()


def printable(text: object) -> str:
    """One line. Control characters would also make an SVG file invalid."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() or letter in _JOINERS else " " for letter in text)


def elided(surface: Surface, text: str, font: Font, width: float) -> str:
    """Shortened in the middle, since names often differ only at their ends."""
    text = printable(text)
    if surface.text_width(text, font) <= width:
        return text

    def keeping(letters: int) -> str:
        return text[: letters - letters // 3].rstrip() + "…" + text[len(text) - letters // 3 :].lstrip()

    fitting = bisect_right(range(min(len(text), 400)), width, key=lambda n: surface.text_width(keeping(n), font))
    return keeping(max(fitting - 1, 0))


def wrap_text(surface: Surface, text: str, font: Font, width: float, most: int) -> list[str]:
    """At most `most` lines, broken between words."""
    text = printable(text).strip()
    if surface.text_width(text, font) <= width:
        return [text] if text else []
    lines = broken_lines(text, lambda line: surface.text_width(line, font), width, most)
    return [elided(surface, line, font, width) for line in lines]


def broken_lines(text: str, measure: Callable[[str], float], width: float, most: int | None = None) -> list[str]:
    """Lines of whole words. The last of `most` takes all the rest, however wide."""
    lines: list[str] = []
    for word in words_of(text):
        if lines and (len(lines) == most or measure(lines[-1] + word) <= width):
            lines[-1] += word
        else:
            lines.append(word.lstrip())
    return lines


def words_of(text: str) -> list[str]:
    """The pieces that a line is never broken in, each with the spaces before it."""
    return _WORD.findall(text)


def widest(surface: Surface, texts: list[str], font: Font) -> float:
    return max((surface.text_width(text, font) for text in texts), default=0)
