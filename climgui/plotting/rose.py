"""Roses: stacked wedges round a compass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.core.formatting import rounded
from climgui.core.views import Axis, Rose
from climgui.plotting.axes import Ruler, number_ticks
from climgui.plotting.colours import ColourScale
from climgui.plotting.plot import Hit, Plot, readout
from climgui.plotting.surface import SMALL, TINY, Extent, Look, PlotFrame, Rect, Surface, segments

_HOLE = 0.17  # of the radius, for the calms
_MARGIN = 14  # for the points of the compass
_WEDGE = 0.88  # of a sector's width


class RosePlot(Plot):
    """Roses of one variable on a page have the same rings, so that they can be compared."""

    boxed = has_grid = zooms_y = False
    scale: ColourScale

    def __init__(self, view: Rose, alike: Sequence[Rose]) -> None:
        self.title, self._calm = view.title, view.calm
        self._shares = np.nan_to_num(np.asarray(view.shares, float))
        self._reach = 1.03 * max(float(np.nansum(each.shares, axis=1).max()) for each in alike) or 1
        classes = np.arange(self._shares.shape[1])
        self.scale = ColourScale.fitted(replace(view.colours, scale="classes"), [classes])
        self.x = self.y = Ruler(Axis(hidden=True))
        self.home = Extent(-1, 1, -1, 1)

    def natural_height(self, width: float) -> float:
        return min(width, 340)

    def fit(self, area: Rect, zoom: Extent | None, look: Look) -> PlotFrame:
        side = min(area.width, area.height)
        left, top = area.left + (area.width - side) // 2, area.top + (area.height - side) // 2
        return PlotFrame(Rect(left, top, left + side, top + side), self.home)

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        rings = [ring for ring in number_ticks(0, self._reach, 4) if ring[0] > 0]
        for share in (0, *(share for share, _ in rings)):
            surface.lines(*self._place(frame, np.linspace(0, 360, 91), share), look.tone("frame", 0.5), 0.7)
        spokes = np.arange(0, 360, 45)
        ends = (*self._place(frame, spokes, 0), *self._place(frame, spokes, self._reach))
        surface.lines(*segments(*ends), look.tone("frame", 0.5), 0.7)
        self._draw_wedges(surface, frame)
        for name, angle in zip("NESW", range(0, 360, 90), strict=True):
            surface.text(name, *self._place(frame, angle, self._reach, _MARGIN / 2), SMALL, look.tone("label"), 0.5)
        totals = self._shares.sum(axis=1)
        emptiest = (np.argmin(totals + np.roll(totals, -1)) + 0.5) * 360 / len(totals)
        for share, text in rings[:: -1 if frame.rect.width > 140 or len(rings) < 3 else -2]:
            (x, y), half = self._place(frame, emptiest, share), surface.text_width(f"{text}%", TINY) / 2 + 1
            surface.boxes([(x - half, y - 4.5, x + half, y + 4.5)], look.tone("paper", 0.75))
            surface.text(f"{text}%", x, y, TINY, look.tone("ink"), 0.5)
        if self._calm is not None and np.isfinite(self._calm):
            lines = ["calm", f"{self._calm:.1f}%"] if frame.rect.width > 200 else [f"{self._calm:.0f}%"]
            for row, line in enumerate(lines):
                y = frame.y(0) + (row - (len(lines) - 1) / 2) * TINY.line
                surface.text(line, frame.x(0), y, TINY, look.tone("ink"), 0.5)

    def _draw_wedges(self, surface: Surface, frame: PlotFrame) -> None:
        sectors, classes = self._shares.shape
        arcs = (np.arange(sectors)[:, None] + np.linspace(-_WEDGE / 2, _WEDGE / 2, 9)) * 360 / sectors
        outlines = np.column_stack([arcs, arcs[:, ::-1], np.full(sectors, np.nan)])
        edges = np.insert(self._shares.cumsum(axis=1), 0, 0, axis=1)
        for strength, colour in enumerate(self.scale.pixels(np.arange(classes)) / 255):
            held = self._shares[:, strength] > 0
            if held.any():
                radii = np.repeat(edges[held, strength : strength + 2], [9, 10], axis=1)
                surface.fill(*self._place(frame, outlines[held].ravel(), radii.ravel()), tuple(colour))

    def _place(
        self, frame: PlotFrame, degrees: np.ndarray | float, share: np.ndarray | float, beyond: float = 0
    ) -> tuple[Any, Any]:
        """On the page, of a share in a direction."""
        radius = (_HOLE + (1 - _HOLE) * share / self._reach) * _radius(frame) + beyond
        return frame.x(0) + radius * np.sin(np.radians(degrees)), frame.y(0) - radius * np.cos(np.radians(degrees))

    def pick(self, frame: PlotFrame, x: float, y: float, look: Look) -> Hit:
        east, north = x - frame.x(0), frame.y(0) - y
        share = (np.hypot(east, north) / _radius(frame) - _HOLE) / (1 - _HOLE) * self._reach
        if share < 0:
            return Hit("" if self._calm is None else f"calm {rounded(self._calm, 3)}%")
        width = 360 / len(self._shares)
        sector = round(np.degrees(np.arctan2(east, north)) / width) % len(self._shares)
        own = self._shares[sector]
        whole = f"{sector * width:g}°: {rounded(own.sum(), 3)}%"
        if share >= own.sum():
            return Hit(whole)
        strength = int(np.searchsorted(own.cumsum(), share, side="right"))
        return Hit(readout(whole, f"{self.scale.describe(strength)}: {rounded(own[strength], 3)}%"))


def _radius(frame: PlotFrame) -> float:
    return max(frame.rect.width / 2 - _MARGIN, 1)
