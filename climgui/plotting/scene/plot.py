"""What charts, heat maps and maps have in common."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from climgui.cf.calendars import format_time
from climgui.core.formatting import quantity_title, with_units
from climgui.core.views import Axis
from climgui.plotting.colour_scales import ColourScale
from climgui.plotting.scene.surface import SMALL, Frame, Look, Rect, Surface, Window
from climgui.plotting.scene.text import printable
from climgui.plotting.ticks import Ticks, log_ticks, number_ticks, time_ticks

Swatch = Literal["solid", "dashed", "bold", "faint", "box", "dot"]


class Entry(NamedTuple):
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


class Ruler:
    """An axis, as a mapping from values to plot coordinates, which always grow rightwards and upwards."""

    def __init__(self, axis: Axis, *, flipped: bool = False, whole: bool = False) -> None:
        self.axis, self.whole = axis, whole
        self.sign = -1 if flipped or (axis.limits and axis.limits[0] > axis.limits[1]) else 1
        self.names = [printable(name) for name in axis.categories]
        plain_date = axis.calendar and axis.label.lower() in ("time", "date")
        self.title = "" if axis.hidden or plain_date else quantity_title(axis.label, axis.units)

    @property
    def follows_cursor(self) -> bool:
        return bool(self.axis.calendar and self.axis.linked)

    def place(self, values: Any) -> np.ndarray:
        places = np.asarray(values, float)
        if self.axis.log:
            places = np.log10(np.where(places > 0, places, np.nan))
        if np.isinf(places).any():
            places = np.where(np.isinf(places), np.nan, places)
        return places if self.sign > 0 else -places

    def value(self, place: float) -> float:
        return float(10 ** (self.sign * place) if self.axis.log else self.sign * place)

    def ticks(self, low: float, high: float, length: float, upright: bool) -> Ticks:
        low, high = sorted((self.sign * low, self.sign * high))
        count = length / (28 if upright else 66)
        if self.axis.hidden:
            ticks: Ticks = []
        elif self.names:
            shown = range(max(0, math.ceil(low)), min(len(self.names) - 1, math.floor(high)) + 1)
            step = math.ceil((high - low) / length * (SMALL.size + 1))
            ticks = [(position, self.names[position]) for position in shown[-shown.start % step :: step]]
        elif self.axis.calendar:
            ticks = time_ticks(low, high, count if upright else length / 72, self.axis.calendar)
        else:
            ticks = log_ticks(low, high, count) if self.axis.log else number_ticks(low, high, count, whole=self.whole)
        return [(self.sign * position, text) for position, text in ticks]

    def describe(self, place: float) -> str:
        value = self.value(place)
        if not math.isfinite(value):
            return f"{self.axis.label} missing".strip()
        if self.axis.calendar:
            return format_time(round(value), self.axis.calendar)
        text = self.names[round(value)] if 0 <= round(value) < len(self.names) else with_units(value, self.axis.units)
        return f"{self.axis.label} {text}".strip()


class Plot(ABC):
    title: str
    x: Ruler
    y: Ruler
    home: Window
    legend: Sequence[Entry] = ()
    scale: ColourScale | None = None
    cluster: int | None = None
    boxed = True  # a full frame, and no grid
    zooms_y = True
    strips = (0, 0)  # room kept between the frame and the labels, on the left and below

    def zoom_key(self, look: Look) -> Hashable:
        """Plots with equal keys can show the same window."""
        return self.x.axis.calendar or (self.x.axis.label, self.x.axis.log, self.y.axis.label, self.y.axis.log)

    def fit(self, area: Rect, zoom: Window | None, look: Look) -> Frame:
        """The frame within `area` that shows about `zoom`, or everything."""
        home = self.home
        if zoom is None:
            return Frame(area, home)
        upright = held_within(zoom.bottom, zoom.top, home.bottom, home.top) if self.zooms_y else home[2:]
        return Frame(area, Window(*held_within(zoom.left, zoom.right, home.left, home.right), *upright))

    def ticks(self, frame: Frame, look: Look) -> tuple[Ticks, Ticks]:
        window, rect = frame.window, frame.rect
        return (
            self.x.ticks(window.left, window.right, rect.width, upright=False),
            self.y.ticks(window.bottom, window.top, rect.height, upright=True),
        )

    def colour_scale(self, look: Look) -> ColourScale | None:
        return self.scale

    @abstractmethod
    def natural_height(self, width: float, look: Look) -> float:
        """The height of frame that suits this width."""

    @abstractmethod
    def draw(self, surface: Surface, frame: Frame, look: Look) -> None: ...

    @abstractmethod
    def pick(self, frame: Frame, x: float, y: float, look: Look) -> Hit: ...


def held_within(low: float, high: float, least: float, most: float) -> tuple[float, float]:
    """A range moved, and if need be cut, to lie within another."""
    span = min(max(high - low, (most - least) * 1e-7, abs(low) * 1e-13), most - least)
    low = min(max(low, least), most - span)
    return low, low + span


def sentence(*parts: str) -> str:
    return "  ·  ".join(part for part in parts if part)
