"""An axis: where its values lie, its ticks, and its labels beside a frame.

The tick functions give round positions with their labels. `count` is the most ticks that there is room for.
"""

from __future__ import annotations

import math
import re
from itertools import zip_longest
from typing import Any

import numpy as np

from climgui.cf.calendars import days_in_month, format_time, to_dates, to_time, year_length
from climgui.core.durations import DAY, HOUR, MINUTE, MONTH_NAMES
from climgui.core.formatting import fixed, quantity_title, round_step, rounded, scientific, with_units
from climgui.core.views import Axis
from climgui.plotting.surface import LABEL, SMALL, Look, PlotFrame, Rect, Surface, elided, printable, widest, wrap_text

Ticks = list[tuple[float, str]]
_CLOCK_STEPS = [size * unit for unit in (1, MINUTE) for size in (1, 2, 5, 10, 15, 30)]
_CLOCK_STEPS += [hours * HOUR for hours in (1, 2, 3, 6, 12, 24, 48)]
_MONTH_DAYS = {5: (1, 5, 10, 15, 20, 25), 10: (1, 10, 20), 15: (1, 15)}
_TICK, _SLANT = 6, 40


class Ruler:
    """An axis, as a mapping from values to plot coordinates, which always grow rightwards and upwards."""

    def __init__(self, axis: Axis, *, flipped: bool = False, whole: bool = False) -> None:
        self.axis, self.whole = axis, whole
        self.sign = -1 if flipped or (axis.limits and axis.limits[0] > axis.limits[1]) else 1
        self.names = [
            printable(f"{name}{end}") for name, end in zip_longest(axis.categories, axis.suffixes, fillvalue="")
        ]
        plain_date = axis.calendar and axis.label.lower() in ("time", "date")
        self.title = axis.written or ("" if axis.hidden or plain_date else quantity_title(axis.label, axis.units))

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
            ticks = time_ticks(
                low, high, count if upright else length / (40 if self.axis.yearless else 72), self.axis.calendar
            )
            if self.axis.yearless:
                ticks = [(time, re.sub(r" ?\d{4}", "", text) or MONTH_NAMES[0]) for time, text in ticks]
        elif self.axis.limits == (0, 360) and high - low > 180:  # directions
            ticks = [(angle, f"{angle:g}") for angle in multiples(low, high, 90 if count >= 4 else 180)]
        else:
            ticks = log_ticks(low, high, count) if self.axis.log else number_ticks(low, high, count, whole=self.whole)
        return [(self.sign * position, text) for position, text in ticks]

    def describe(self, place: float) -> str:
        value = self.value(place)
        if not math.isfinite(value):
            return f"{self.axis.label} missing".strip()
        if self.axis.calendar and self.axis.yearless:
            date = to_dates([round(value)], self.axis.calendar)
            return f"{date.day[0]} {MONTH_NAMES[date.month[0] - 1]}"
        if self.axis.calendar:
            return format_time(round(value), self.axis.calendar)
        text = self.names[round(value)] if 0 <= round(value) < len(self.names) else with_units(value, self.axis.units)
        return f"{self.axis.label} {text}".strip()


def degree_step(least: float) -> float:
    return round_step(least) if least <= 10 else next((size for size in (15, 20, 30, 60, 90) if size >= least), 180)


def multiples(low: float, high: float, step: float) -> np.ndarray:
    return np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * float(step)


def number_ticks(low: float, high: float, count: float, *, whole: bool = False) -> Ticks:
    step = round_step((high - low) / max(count, 2))
    if len(multiples(low, high, step)) < 2:  # one tick gives no scale
        step = round_step(step / 2.5)
    step = max(step, 1) if whole else step
    values, size = multiples(low, high, step), max(abs(low), abs(high))
    if not 1e-3 <= size < 1e7:
        digits = 2 + max(0, math.floor(math.log10(size / step)))
        return [(value, scientific(value, digits)) for value in values]
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    return [(value, fixed(value, decimals)) for value in values]


def log_ticks(low: float, high: float, count: float) -> Ticks:
    """`low`, `high` and the positions are powers of ten."""
    if high - low < 1:
        return [(math.log10(value), text) for value, text in number_ticks(10**low, 10**high, count) if value > 0]
    sizes = (1, 2, 5) if 3 * (high - low) <= max(count, 5) else (1,)
    step = math.ceil((high - low) / max(count, 2))
    powers = [power + math.log10(size) for power in multiples(math.floor(low), high, step) for size in sizes]
    write = rounded if low >= -4 and high <= 6 else scientific
    return [(power, write(10**power)) for power in powers if low <= power <= high]


def time_ticks(low: float, high: float, count: float, calendar: str) -> Ticks:
    """Dates in the data's own calendar. A label names the year, or the day, first and whenever it changes."""
    least = (high - low) / max(count, 2)
    times = _round_times(low, high, least, calendar)
    times = times[(times >= low) & (times <= high)]
    ticks: Ticks = []
    last_year, last_day = None, None
    for time, year, month, day, second in zip(times, *to_dates(times, calendar), strict=True):
        name = MONTH_NAMES[month - 1]
        if least > year_length(calendar) / 2:
            text = str(year)
        elif least > 15 * DAY:
            text = f"{name} {year}"
        else:
            text = "" if (month, day) == last_day else f"{day} {name}" + (f" {year}" if year != last_year else "")
            if second or not text:
                text += f" {second // HOUR:02}:{second // MINUTE % 60:02}"
                text += f":{second % 60:02}" if least <= 30 else ""
        ticks.append((float(time), text.strip()))
        last_year, last_day = year, (month, day)
    return ticks


def _round_times(low: float, high: float, least: float, calendar: str) -> np.ndarray:
    if least <= _CLOCK_STEPS[-1]:
        return multiples(low, high, next(step for step in _CLOCK_STEPS if step >= least))
    ends = to_dates([low, high], calendar)
    first, last = ends.year * 12 + ends.month - 1
    if least <= 15 * DAY:
        years, months = np.divmod(np.arange(first, last + 1)[:, None], 12)
        days = np.array(next(days for step, days in _MONTH_DAYS.items() if step * DAY >= least))
        return to_time(years, months + 1, days, 0, calendar)[days <= days_in_month(years, months + 1, calendar)]
    in_years = least / year_length(calendar)
    in_years = max(0.75 * in_years, 0.6) if in_years > 0.5 else in_years  # a bare year is a short label
    step = next((size for size in (1, 2, 3, 6, 12) if size >= 12 * in_years), 12 * round_step(in_years))
    years, months = np.divmod(multiples(first, last, step).astype(np.int64), 12)
    return to_time(years, months + 1, 1, 0, calendar)


class SideLabels:
    def __init__(self, surface: Surface, ruler: Ruler, ticks: Ticks, frame: PlotFrame, cell: Rect) -> None:
        self._surface = surface
        room = 0.33 * cell.width if ruler.names else math.inf
        self._ticks = [(frame.y(at), elided(surface, text, SMALL, room)) for at, text in ticks]
        self._lines = wrap_text(surface, ruler.title, LABEL, frame.rect.height + 16, 3)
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

    def __init__(self, surface: Surface, ruler: Ruler, ticks: Ticks, frame: PlotFrame, cell: Rect) -> None:
        self._surface, self._cell, self._slanted = surface, cell, False
        self._ticks = [(frame.x(at), [text]) for at, text in ticks]
        self._tick_height = _TICK - 2 + SMALL.line if ticks else 0.0
        if ruler.names and ticks:
            self._fit_names(abs(frame.x(ticks[1][0]) - frame.x(ticks[0][0])) if ticks[1:] else frame.rect.width)
        self._lines = wrap_text(surface, ruler.title, LABEL, frame.rect.width, 2)
        self.height = self._tick_height + len(self._lines) * LABEL.line

    def _fit_names(self, slot: float) -> None:
        surface, names = self._surface, [lines[0] for _, lines in self._ticks]
        widths = np.array([surface.text_width(name, SMALL) for name in names])
        longest = float(widths.max())
        if longest <= slot - 3 or (longest < 1.4 * slot and (widths[1:] + widths[:-1] <= 2 * slot - 16).all()):
            return
        if slot > 30:
            broken = [wrap_text(surface, name, SMALL, slot - 5, 3) for name in names]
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
