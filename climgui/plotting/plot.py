"""What charts, heat maps and maps have in common, with their titles and legends.

Legends and colour bars stand outside the frame, so they cover no data.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from climgui.plotting.axes import Ruler, Ticks
from climgui.plotting.colours import ColourScale
from climgui.plotting.surface import (
    SMALL,
    TITLE,
    Extent,
    Look,
    PlotFrame,
    Rect,
    Surface,
    elided,
    widest,
    wrap_text,
)

Swatch = Literal["solid", "dashed", "bold", "faint", "box", "dot", "arrow"]
LINE_WIDTHS = {"solid": 1.4, "dashed": 1.4, "bold": 2.3, "faint": 1.0}
Targets = list[tuple[Rect, int]]  # places where a click means a cluster
SWATCH, _GAP, _ROW = 16, 12, 16


class LegendEntry(NamedTuple):
    """One line of a legend."""

    label: str
    swatch: Swatch
    cluster: int | None
    tone: str | int = "accent"
    opacity: float = 1.0


@dataclass(frozen=True)
class Hit:
    """What lies under the pointer."""

    text: str
    distance: float = 0
    cluster: int | None = None
    spans: np.ndarray | None = None
    place: tuple[float, float] | None = None


class Plot(ABC):
    title: str
    x: Ruler
    y: Ruler
    home: Extent
    legend: Sequence[LegendEntry] = ()
    scale: ColourScale | None = None
    cluster: int | None = None
    has_swatch = True  # of its cluster's colour, before its title
    boxed = True  # a full frame, and no grid
    has_grid = True  # unless it is boxed
    zooms_y = True
    strips = (0, 0)  # room kept between the frame and the labels, on the left and below

    def zoom_key(self) -> Hashable:
        """Plots with equal keys can show the same extent."""
        return self.x.axis.calendar or (self.x.axis.label, self.x.axis.log, self.y.axis.label, self.y.axis.log)

    def fit(self, area: Rect, zoom: Extent | None, look: Look) -> PlotFrame:
        """The frame within `area` that shows about `zoom`, or everything."""
        home = self.home
        if zoom is None:
            return PlotFrame(area, home)
        upright = held_within(zoom.bottom, zoom.top, home.bottom, home.top) if self.zooms_y else home[2:]
        return PlotFrame(area, Extent(*held_within(zoom.left, zoom.right, home.left, home.right), *upright))

    def ticks(self, frame: PlotFrame, look: Look) -> tuple[Ticks, Ticks]:
        extent, rect = frame.extent, frame.rect
        return (
            self.x.ticks(extent.left, extent.right, rect.width, upright=False),
            self.y.ticks(extent.bottom, extent.top, rect.height, upright=True),
        )

    def frames_itself(self, frame: PlotFrame, look: Look) -> bool:
        """Whether `draw_frame` takes the place of the box, the ticks and their labels."""
        return False

    def draw_frame(self, surface: Surface, frame: PlotFrame, look: Look, x_labels: bool, y_labels: bool) -> None:
        raise NotImplementedError

    @abstractmethod
    def natural_height(self, width: float) -> float:
        """The height of frame that suits this width."""

    @abstractmethod
    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None: ...

    @abstractmethod
    def pick(self, frame: PlotFrame, x: float, y: float, look: Look) -> Hit: ...


def held_within(low: float, high: float, least: float, most: float) -> tuple[float, float]:
    """A range moved, and if need be cut, to lie within another."""
    span = min(max(high - low, (most - least) * 1e-7, abs(low) * 1e-13), most - least)
    low = min(max(low, least), most - span)
    return low, low + span


def readout(*parts: str) -> str:
    return "  ·  ".join(part for part in parts if part)


class Heading:
    """A title, and a legend beside or below it. `room` is the height that they should stay within."""

    def __init__(
        self,
        surface: Surface,
        title: str,
        legend: Sequence[LegendEntry],
        width: float,
        room: float,
        minor: bool = False,
    ) -> None:
        self.font, self._surface, self._width = SMALL if minor else TITLE, surface, width
        self.lines = wrap_text(surface, title, self.font, width, int(np.clip(room // 30, 2, 5)))
        self.title_width = widest(surface, self.lines, self.font)
        self._rows = self._flow(legend, max(1, int(room - len(self.lines) * self.font.line) // _ROW))
        legend_width = max((sum(width for _, width in row) - _GAP for row in self._rows), default=0)
        self._beside = len(self._rows) == len(self.lines) == 1 and self.title_width + legend_width + 24 < width
        self.width = self.title_width + legend_width + 24 if self._beside else max(self.title_width, legend_width)
        self.height = len(self.lines) * self.font.line + (0 if self._beside else len(self._rows) * _ROW)

    def _flow(self, legend: Sequence[LegendEntry], most: int) -> list[list[tuple[LegendEntry, float]]]:
        """Rows of entries with their widths. Labels are shortened before any entry is left out."""
        rows: list[list[tuple[LegendEntry, float]]] = []
        for share in (1, 2, 3, 4):
            rows, used = [], np.inf
            for entry in legend[:200]:
                label = elided(self._surface, entry.label, SMALL, max(70, self._width / share - SWATCH - 5 - _GAP))
                width = SWATCH + 5 + self._surface.text_width(label, SMALL) + _GAP
                if used + width - _GAP > self._width:
                    rows.append([])
                    used = 0
                rows[-1].append((entry._replace(label=label), width))
                used += width
            if len(rows) <= most:
                return rows
        rows = rows[:most]
        while rows[-1] and sum(width for _, width in rows[-1]) + 80 > self._width:
            rows[-1].pop()
        rows[-1].append((LegendEntry(f"{len(legend) - sum(map(len, rows))} more", "dot", None, "paper"), 80))
        return rows

    def draw(self, left: float, right: float, top: float, look: Look) -> Targets:
        for number, line in enumerate(self.lines):
            self._surface.text(line, left, top + (number + 0.5) * self.font.line, self.font, look.tone("ink"))
        top += 0 if self._beside else len(self.lines) * self.font.line
        targets = []
        for number, row in enumerate(self._rows):
            x = max(right, left + self.width) - sum(width for _, width in row) + _GAP if self._beside else left
            for entry, width in row:
                place = Rect(x, top + number * _ROW, x + width - _GAP, top + (number + 1) * _ROW)
                _draw_entry(self._surface, entry, x, place.top + _ROW / 2, look)
                if entry.cluster is not None:
                    targets.append((place, entry.cluster))
                x += width
        return targets


def arrow_lines(x: np.ndarray, y: np.ndarray, across: np.ndarray, down: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Arrows with their middles at `x` and `y`, as `Surface.lines` takes them."""
    middle, reach = x + 1j * y, across + 1j * down
    tip, barb = middle + reach / 2, reach * np.minimum(0.45, 4.5 / np.maximum(np.abs(reach), 1e-9))
    gap = np.full(len(x), complex(np.nan, np.nan))
    points = np.column_stack([tip - reach, tip, gap, tip - barb * np.exp(0.45j), tip, tip - barb * np.exp(-0.45j), gap])
    return points.real.ravel(), points.imag.ravel()


def _draw_entry(surface: Surface, entry: LegendEntry, x: float, y: float, look: Look) -> None:
    colour = look.colour(entry.cluster, entry.tone, 0.55 if entry.swatch == "faint" else entry.opacity)
    if entry.swatch == "dot":
        surface.dots(np.array([x + SWATCH - 5]), np.array([y]), 7, colour)
    elif entry.swatch == "arrow":
        surface.lines(*arrow_lines(*np.array([[x + SWATCH / 2], [y], [SWATCH], [0]])), colour, 1)
    elif entry.swatch == "box":
        surface.boxes([(x + 4, y - 5, x + SWATCH, y + 5)], colour)
    else:
        ends = np.array([x, x + SWATCH])
        surface.lines(ends, np.array([y, y]), colour, LINE_WIDTHS[entry.swatch] + 0.4, entry.swatch == "dashed")
    surface.text(entry.label, x + SWATCH + 5, y, SMALL, look.tone("muted" if look.fades(entry.cluster) else "label"))
