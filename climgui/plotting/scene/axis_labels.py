"""Tick labels and titles along the two sides of a frame."""

import math

import numpy as np

from climgui.plotting.scene.plot import Ruler
from climgui.plotting.scene.surface import LABEL, SMALL, Frame, Look, Rect, Surface
from climgui.plotting.scene.text import elided, widest, wrapped
from climgui.plotting.ticks import Ticks

_TICK, _SLANT = 6, 40


class SideLabels:
    def __init__(self, surface: Surface, ruler: Ruler, ticks: Ticks, frame: Frame, cell: Rect) -> None:
        self._surface = surface
        room = 0.33 * cell.width if ruler.names else math.inf
        self._ticks = [(frame.y(at), elided(surface, text, SMALL, room)) for at, text in ticks]
        self._lines = wrapped(surface, ruler.title, LABEL, frame.rect.height + 16, 3)
        self._tick_width = _TICK + widest(surface, [text for _, text in self._ticks], SMALL) if ticks else 0
        self.width = self._tick_width + (len(self._lines) * LABEL.line + 4 if self._lines else 0)

    def draw(self, rect: Rect, strip: float, look: Look) -> None:
        left, last = rect.left - strip, math.inf
        for y, text in self._ticks:
            if abs(y - last) >= SMALL.size:
                self._surface.text(text, left - _TICK, y, SMALL, look.tone("label"), 1)
                last = y
        for number, line in enumerate(self._lines):
            x = left - self.width + (number + 0.5) * LABEL.line
            self._surface.text(line, x, (rect.top + rect.bottom) / 2, LABEL, look.tone("ink"), 0.5, 90)


class FootLabels:
    """Names that do not fit side by side are wrapped, or thinned if they are short, or else slanted."""

    def __init__(self, surface: Surface, ruler: Ruler, ticks: Ticks, frame: Frame, cell: Rect) -> None:
        self._surface, self._cell, self._slanted = surface, cell, False
        self._ticks = [(frame.x(at), [text]) for at, text in ticks]
        self._tick_height = _TICK - 2 + SMALL.line if ticks else 0.0
        if ruler.names and ticks:
            self._fit_names(abs(frame.x(ticks[1][0]) - frame.x(ticks[0][0])) if ticks[1:] else frame.rect.width)
        self._lines = wrapped(surface, ruler.title, LABEL, frame.rect.width, 2)
        self.height = self._tick_height + len(self._lines) * LABEL.line

    def _fit_names(self, slot: float) -> None:
        surface, names = self._surface, [lines[0] for _, lines in self._ticks]
        widths = np.array([surface.text_width(name, SMALL) for name in names])
        longest = float(widths.max())
        if longest <= slot - 3 or (longest < 1.4 * slot and (widths[1:] + widths[:-1] <= 2 * slot - 16).all()):
            return
        if slot > 30:
            broken = [wrapped(surface, name, SMALL, slot - 5, 3) for name in names]
            if [" ".join(lines) for lines in broken] == names:
                self._ticks = [(x, lines) for (x, _), lines in zip(self._ticks, broken, strict=True)]
                self._tick_height += (max(map(len, broken)) - 1) * SMALL.line
                return
        if all(name[:1].isdigit() and len(name) <= 10 for name in names):  # a run of years, hours or the like
            self._ticks = self._ticks[:: math.ceil((longest + 10) / slot)]
            return
        sine, cosine = math.sin(math.radians(_SLANT)), math.cos(math.radians(_SLANT))
        length = min(longest, min(0.27 * self._cell.height, 110) / sine)
        self._ticks = [
            (x, [elided(surface, lines[0], SMALL, min(length, (x - self._cell.left - 4) / cosine))])
            for x, lines in self._ticks[:: math.ceil(SMALL.size / sine / slot)]
        ]
        self._slanted, self._tick_height = True, _TICK + 8 + length * sine

    def draw(self, rect: Rect, strip: float, look: Look) -> None:
        surface, top, taken = self._surface, rect.bottom + strip, -math.inf
        for x, lines in sorted(self._ticks):
            if self._slanted:
                surface.text(lines[0], x + 2, top + _TICK + 2, SMALL, look.tone("label"), 1, _SLANT)
                continue
            half = widest(surface, lines, SMALL) / 2
            middle = float(np.clip(x, self._cell.left + half + 3, self._cell.right - half - 3))
            if middle - half >= taken + 2.5:
                for number, line in enumerate(lines):
                    y = top + _TICK - 2 + (number + 0.5) * SMALL.line
                    surface.text(line, middle, y, SMALL, look.tone("label"), 0.5)
                taken = middle + half
        for number, line in enumerate(self._lines):
            y = top + self._tick_height + (number + 0.5) * LABEL.line
            surface.text(line, (rect.left + rect.right) / 2, y, LABEL, look.tone("ink"), 0.5)
