"""Charts: marks between two axes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from climgui.core.views import Band, Bars, Chart, Lines, Mark, Points, Rule, Spans
from climgui.plotting.axes import Ruler
from climgui.plotting.colours import finite_range, widened
from climgui.plotting.marks import BandLayer, BarLayer, CurveLayer, MarkLayer, PointLayer, RuleLayer, SpanLayer
from climgui.plotting.plot import Hit, LegendEntry, Plot, readout
from climgui.plotting.surface import LABEL, Extent, Look, PlotFrame, Surface


class ChartPlot(Plot):
    boxed = False

    def __init__(self, chart: Chart) -> None:
        marks = _bundled(chart.marks)
        kinds = {type(mark) for mark in marks}
        self.title, self.x, self.y = chart.title, Ruler(chart.x, whole=_has_whole_x(marks)), Ruler(chart.y)
        self.layers = _layers(marks, self.x, self.y, chart.stacked)
        self.legend = _legend(self.layers)
        self.zooms_y = not (chart.x.calendar or Bars in kinds)
        across = finite_range(values for layer in self.layers for values in layer.xs)
        up = finite_range(values for layer in self.layers for values in layer.ys)
        only_spans = up is None and any(isinstance(mark, Spans) and len(mark.start) for mark in marks)
        self.is_empty = up is None and not only_spans
        if only_spans and not chart.y.limits:
            self.y = Ruler(replace(chart.y, hidden=True))
        is_scatter = kinds & {Points, Bars} == {Points}
        self.home = Extent(
            *_span(self.x, across, 0.03 if is_scatter else 0.008 if Points in kinds else 0, rests_on_zero=False),
            *_span(self.y, up, 0.05, rests_on_zero=not is_scatter),
        )

    def natural_height(self, width: float) -> float:
        if self.y.names:
            return float(np.clip(18 * len(self.y.names), 80, 600))
        if self.y.axis.hidden and self.x.axis.calendar:
            return 70
        return max(120, width * (0.33 if self.x.axis.calendar else 0.45 if width > 400 else 0.62))

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        def depth(layer: MarkLayer) -> tuple[bool, bool]:
            return not isinstance(layer, SpanLayer), not look.fades(layer.cluster)

        with surface.clipped(frame.rect):
            for layer in sorted(self.layers, key=depth):
                layer.draw(surface, frame, look)
        if self.is_empty:
            left, top, right, bottom = frame.rect
            surface.text("No data", (left + right) / 2, (top + bottom) / 2, LABEL, look.tone("muted"), 0.5)

    def pick(self, frame: PlotFrame, x: float, y: float, look: Look) -> Hit:
        hits = sorted((hit for layer in self.layers if (hit := layer.pick(frame, x, y))), key=lambda hit: hit.distance)
        if not hits:
            across, up = frame.at(x, y)
            return Hit(readout(self.x.describe(across), "" if self.y.axis.hidden else self.y.describe(up)))
        return replace(hits[0], cluster=next((hit.cluster for hit in hits if hit.cluster is not None), None))

    @property
    def dated_points(self) -> list[PointLayer]:
        return [layer for layer in self.layers if isinstance(layer, PointLayer) and layer.spans is not None]


def _has_whole_x(marks: list[Mark]) -> bool:
    placed = [mark for mark in marks if isinstance(mark, Lines | Points | Band)]
    return bool(marks) and all(np.asarray(mark.x).dtype.kind in "iu" for mark in placed)


def _legend(layers: list[MarkLayer]) -> list[LegendEntry]:
    """One entry for each label: that of its first layer, in the place of its last."""
    entries = {layer.entry.label: layer.entry for layer in reversed(layers) if layer.entry.label}
    return list(entries.values())[::-1]


def _span(ruler: Ruler, data: tuple[float, float] | None, margin: float, rests_on_zero: bool) -> tuple[float, float]:
    if ruler.axis.limits is not None and np.isfinite(limits := ruler.place(ruler.axis.limits)).all():
        return widened(float(limits.min()), float(limits.max()))
    if ruler.names:
        low, high = sorted(ruler.place([-0.5, len(ruler.names) - 0.5]).tolist())
        return low, high
    if data and ruler.axis.calendar and data[0] == data[1]:
        return data[0] - 86400, data[1] + 86400
    low, high = widened(*(data or (0.0, 1.0)))
    room = margin * (high - low)
    return low if low == 0 and rests_on_zero and not ruler.axis.log else low - room, high + room


def _bundled(marks: Sequence[Mark]) -> list[Mark]:
    """Curves that look alike and share their x become one mark, which is far quicker to draw."""
    if len(marks) < 30:
        return list(marks)
    groups: dict[object, list[Mark]] = {}
    for number, mark in enumerate(marks):
        key: object = number
        if isinstance(mark, Lines) and mark.clusters is None and np.ndim(mark.x) == 1:
            key = mark.label, mark.cluster, mark.tone, mark.style, hash(np.asarray(mark.x).tobytes())
        groups.setdefault(key, []).append(mark)
    return [
        replace(group[0], y=np.vstack([mark.y for mark in group])) if group[1:] else group[0]  # type: ignore[attr-defined,call-arg]
        for group in groups.values()
    ]


def _layers(marks: list[Mark], x: Ruler, y: Ruler, stacked: bool) -> list[MarkLayer]:
    crowd = sum(len(np.atleast_2d(mark.y)) for mark in marks if isinstance(mark, Lines))
    bars = _bar_layers([mark for mark in marks if isinstance(mark, Bars)], x, y, stacked)
    spans_alone = {type(mark) for mark in marks} <= {Spans, Rule}
    opacity: dict[object, float] = {}  # of the bands so far, by their colour
    layers: list[MarkLayer] = []
    for mark in marks:
        match mark:
            case Lines():
                layers.append(CurveLayer(mark, x, y, crowd))
            case Band():
                layers.append(BandLayer(mark, x, y, opacity.get((mark.cluster, mark.tone), 0)))
                opacity[mark.cluster, mark.tone] = layers[-1].entry.opacity
            case Points():
                layers.append(PointLayer(mark, x, y))
            case Spans():
                layers.append(SpanLayer(mark, x, y, spans_alone))
            case Rule():
                layers.append(RuleLayer(mark, x, y))
            case Bars():
                layers.append(next(bars))
    return layers


def _bar_layers(bars: list[Bars], x: Ruler, y: Ruler, stacked: bool) -> Iterator[BarLayer]:
    piles = np.zeros((2, max(len(mark.heights) for mark in bars)))  # above and below zero
    for place, mark in enumerate(bars):
        if stacked:
            heights = np.nan_to_num(np.asarray(mark.heights, float), posinf=0, neginf=0)
            pile = (heights < 0).astype(int), np.arange(len(heights))
            yield BarLayer(mark, x, y, piles[pile], 0, 1)
            piles[pile] += heights
        else:
            yield BarLayer(mark, x, y, np.zeros(len(mark.heights)), place, len(bars))
