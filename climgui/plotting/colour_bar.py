"""Colour bars: upright beside a plot, or level under the maps of a narrow page."""

from __future__ import annotations

import numpy as np

from climgui.core.formatting import rounded
from climgui.plotting.axes import Ticks, multiples, number_ticks
from climgui.plotting.colours import Colour, ColourScale
from climgui.plotting.plot import Targets
from climgui.plotting.surface import LABEL, SMALL, Look, Rect, Surface, elided, outline, widest, wrap_text

_BAR, _POINT = 11, 6


class ColourBar:
    def __init__(self, surface: Surface, scale: ColourScale, height: float, room: float) -> None:
        self._surface, self._scale = surface, scale
        self._ticks = [(at, elided(surface, text, SMALL, room)) for at, text in _scale_ticks(scale, height)]
        self._lines = wrap_text(surface, scale.title, LABEL, height + 20, 3)
        self._label_width = widest(surface, [text for _, text in self._ticks], SMALL)
        self.width = 10 + _BAR + 6 + self._label_width + 4 + len(self._lines) * LABEL.line

    def draw(self, left: float, top: float, bottom: float, look: Look) -> Targets:
        surface, scale, bar = self._surface, self._scale, Rect(left + 10, top, left + 10 + _BAR, bottom)
        shades = _shades(scale)
        count = len(shades)
        # Names read downwards, and numbers grow upwards.
        surface.image(
            scale.pixels(shades[:: 1 if scale.discrete else -1, None], look.cluster, look.cluster_colours), bar
        )
        outline(surface, bar, look.tone("frame"), 0.7)
        for side, colour in _pointed_ends(scale):
            y = bar.top if side > 0 else bar.bottom
            surface.fill(
                np.array([bar.left, bar.right, bar.left + _BAR / 2]), np.array([y, y, y - side * _POINT]), colour
            )
        for value, text in self._ticks:
            share = (value - scale.low) / (scale.high - scale.low)
            y = top + bar.height * (share if scale.discrete else 1 - share)
            surface.boxes([(bar.right, y - 0.5, bar.right + 3, y + 0.5)], look.tone("frame"))
            surface.text(text, bar.right + 6, y, SMALL, look.tone("label"))
        for number, line in enumerate(self._lines):
            x = bar.right + 10 + self._label_width + (number + 0.5) * LABEL.line
            surface.text(line, x, (top + bottom) / 2, LABEL, look.tone("ink"), 0.5, 90)
        edges = np.linspace(top, bottom, count + 1)
        clusters = range(count if scale.kind == "clusters" else 0)
        return [(Rect(bar.left, edges[k], left + self.width, edges[k + 1]), k) for k in clusters]


class LevelColourBar:
    """For a scale of numbers."""

    def __init__(self, surface: Surface, scale: ColourScale, width: float) -> None:
        self._surface, self._scale, self._width, self._length = surface, scale, width, min(0.8 * width, 300)
        label = widest(surface, [text for _, text in _scale_ticks(scale, self._length)], SMALL)
        self._ticks = _scale_ticks(scale, self._length * min(1, (SMALL.size + 5) / (label + 7)))
        self._lines = wrap_text(surface, scale.title, LABEL, width - 12, 3)
        self.height = _BAR + 10 + SMALL.line + len(self._lines) * LABEL.line

    def draw(self, top: float, look: Look) -> None:
        surface, scale, left = self._surface, self._scale, (self._width - self._length) / 2
        bar = Rect(left, top + 2, left + self._length, top + 2 + _BAR)
        surface.image(scale.pixels(_shades(scale)[None]), bar)
        outline(surface, bar, look.tone("frame"), 0.7)
        for side, colour in _pointed_ends(scale):
            x = bar.right if side > 0 else bar.left
            surface.fill(
                np.array([x, x, x + side * _POINT]), np.array([bar.top, bar.bottom, bar.top + _BAR / 2]), colour
            )
        for value, text in self._ticks:
            x = left + self._length * (value - scale.low) / (scale.high - scale.low)
            surface.boxes([(x - 0.5, bar.bottom, x + 0.5, bar.bottom + 3)], look.tone("frame"))
            surface.text(text, x, bar.bottom + 3 + SMALL.line / 2, SMALL, look.tone("label"), 0.5)
        for number, line in enumerate(self._lines):
            y = bar.bottom + 3 + SMALL.line + (number + 0.5) * LABEL.line
            surface.text(line, self._width / 2, y, LABEL, look.tone("ink"), 0.5)


def _shades(scale: ColourScale) -> np.ndarray:
    """A value for each of its colours."""
    count = len(scale.names) if scale.discrete else scale.steps or 255
    return scale.low + (np.arange(count) + 0.5) / count * (scale.high - scale.low)


def _pointed_ends(scale: ColourScale) -> list[tuple[int, Colour]]:
    """The ends that values lie beyond, as 1 for the high one and -1 for the low, each with its colour."""
    if scale.discrete or not scale.reach:
        return []
    ends = ((1, scale.high, scale.reach[1]), (-1, scale.low, scale.reach[0]))
    passed = [(side, end) for side, end, reach in ends if side * (reach - end) > (scale.high - scale.low) / 500]
    return [(side, tuple(scale.pixels(np.array([end]))[0] / 255)) for side, end in passed]


def _scale_ticks(scale: ColourScale, height: float) -> Ticks:
    if scale.discrete:
        step = int(np.ceil(len(scale.names) * (SMALL.size + 1) / height))
        return [(position, scale.names[position]) for position in range(0, len(scale.names), step)]
    if scale.steps:
        return _step_ticks(scale.low, scale.high, scale.steps, height)
    if scale.kind == "cyclic" and scale.high - scale.low == 360:
        return [(angle, f"{angle:g}") for angle in multiples(scale.low, scale.high, 90)]
    return number_ticks(scale.low, scale.high, min(height / 26, 9))


def _step_ticks(low: float, high: float, steps: int, height: float) -> Ticks:
    """At the edges of the steps, or at every so many counted from the one nearest zero."""
    edges, size = np.linspace(low, high, steps + 1), (high - low) / steps
    edges[np.abs(edges) < 1e-9 * size] = 0
    every = int(np.ceil(steps * (SMALL.size + 5) / height))
    digits = 3 + int(np.log10(max(abs(low), abs(high), size) / size) + 1)
    return [(edge, rounded(edge, digits)) for edge in edges[np.abs(edges).argmin() % every :: every]]
