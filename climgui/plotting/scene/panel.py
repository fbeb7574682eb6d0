"""One plot with its heading, axes and colour bar, fitted into its place on the page."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from climgui.plotting.scene.axis_labels import FootLabels, SideLabels
from climgui.plotting.scene.keys import ColourBar, Heading, Targets
from climgui.plotting.scene.plot import Plot
from climgui.plotting.scene.surface import Look, Rect, Surface, Window, box_rows, outline

_PAD, _CHIP, _LEAST = 5, 14, 12


@dataclass(frozen=True)
class Slot:
    """A place for a plot. In a grid, what the plots share is shown once, and their margins are made equal."""

    cell: Rect
    minor: bool = False
    legend: bool = True
    colour_bar: bool = True
    x_labels: bool = True
    y_labels: bool = True
    least_top: float = 0
    least_left: float = 0
    least_bottom: float = 0


class Panel:
    def __init__(self, surface: Surface, plot: Plot, slot: Slot, zoom: Window | None, look: Look) -> None:
        self.plot, self.slot, self._surface, self._look = plot, slot, surface, look
        inner = slot.cell.grown(-_PAD)
        self._chip = 0 if plot.cluster is None else _CHIP
        legend = plot.legend if slot.legend else ()
        width = inner.width - self._chip - (0 if slot.colour_bar and not slot.minor else slot.least_left)
        self._heading = Heading(surface, plot.title, legend, width, 0.3 * inner.height, slot.minor)
        self.heading_width = self._heading.width + self._chip
        self.top = max(self._heading.height, slot.least_top)
        self.left, self.bottom, right = slot.least_left, slot.least_bottom, 0.0 if slot.minor else 6.0
        # Labels depend on the frame and the frame on the labels. Margins only grow, so this settles.
        for _ in range(4):
            before = self.left, self.bottom, right
            left, top = math.ceil(inner.left + self.left), math.ceil(inner.top + self.top + 4)
            width, height = inner.right - right - left, inner.bottom - self.bottom - top
            self.area = Rect(left, top, left + max(int(width), _LEAST), top + max(int(height), _LEAST))
            self.frame = plot.fit(self.area, zoom, look)
            self._make_labels()
            self.left = max(self.left, self._side.width + plot.strips[0] if self._side else 0)
            self.bottom = max(self.bottom, self._foot.height + plot.strips[1] if self._foot else 0)
            right = max(right, self._bar.width if self._bar else 0)
            if before == (self.left, self.bottom, right):
                break

    def _make_labels(self) -> None:
        surface, plot, slot, frame = self._surface, self.plot, self.slot, self.frame
        self._ticks = plot.ticks(frame, self._look)
        self._foot = FootLabels(surface, plot.x, self._ticks[0], frame, slot.cell) if slot.x_labels else None
        self._side = SideLabels(surface, plot.y, self._ticks[1], frame, slot.cell) if slot.y_labels else None
        scale = plot.colour_scale(self._look) if slot.colour_bar else None
        # A flat map would leave too short a bar to read.
        extra = max(0, min(110, self.area.height) - frame.rect.height) // 2
        self._bar_ends = frame.rect.top - extra, frame.rect.bottom + extra
        self._bar = scale and ColourBar(surface, scale, frame.rect.height + 2 * extra, 0.2 * slot.cell.width)

    def natural_height(self) -> float:
        """The height of cell that suits the plot at this width."""
        return self.slot.cell.height - self.area.height + self.plot.natural_height(self.area.width, self._look)

    def draw(self) -> Targets:
        surface, plot, look, rect = self._surface, self.plot, self._look, self.frame.rect
        self._draw_grid()
        plot.draw(surface, self.frame, look)
        if plot.cluster is not None and plot.cluster == look.cluster:
            outline(surface, rect, look.colour(plot.cluster), 3)
        elif plot.boxed:
            outline(surface, rect, look.tone("frame"), 0.8)
        if look.fades(plot.cluster):
            surface.boxes([rect], look.tone("paper", 0.22))
        for labels, strip in zip((self._side, self._foot), plot.strips, strict=True):
            if labels:
                labels.draw(rect, strip, look)
        targets = self._bar.draw(rect.right, *self._bar_ends, look) if self._bar else []
        return targets + self._draw_heading()

    def _draw_grid(self) -> None:
        surface, plot, look, frame = self._surface, self.plot, self._look, self.frame
        left, top, right, bottom = frame.rect
        x = frame.x(np.array([at for at, _ in self._ticks[0] if not plot.x.names]))
        y = frame.y(np.array([at for at, _ in self._ticks[1] if not plot.y.names]))
        below, beside = bottom + plot.strips[1], left - plot.strips[0]
        marks = [box_rows(x - 0.4, below, x + 0.4, below + 3.5)]
        if plot.boxed:
            marks.append(box_rows(beside - 3.5, y - 0.4, beside, y + 0.4))
        else:
            grid = [box_rows(x - 0.4, top, x + 0.4, bottom), box_rows(left, y - 0.4, right, y + 0.4)]
            surface.boxes(np.vstack(grid), look.tone("grid"))
            marks.append(box_rows(left, bottom, right, bottom + 0.8))
        surface.boxes(np.vstack(marks), look.tone("frame"))

    def _draw_heading(self) -> Targets:
        heading, rect, inner = self._heading, self.frame.rect, self.slot.cell.grown(-_PAD)
        left = max(inner.left, min(rect.left, inner.right - self.heading_width))
        top = (self._bar_ends[0] if self._bar else rect.top) - 4 - heading.height
        targets = heading.draw(left + self._chip, rect.right, top, self._look)
        if self.plot.cluster is not None:
            middle = top + heading.font.line / 2 if heading.lines else top - 6
            self._surface.boxes([(left, middle - 5, left + 10, middle + 5)], self._look.colour(self.plot.cluster))
            targets.append((Rect(left, top, left + self._chip + heading.title_width, rect.top), self.plot.cluster))
        return targets
