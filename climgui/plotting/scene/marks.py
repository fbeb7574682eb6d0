"""Points, bars, spans and rules."""

from __future__ import annotations

import numpy as np

from climgui.core.views import Bars, Points, Rule, Spans
from climgui.plotting.colour_scales import finite_range, widened
from climgui.plotting.scene.layer import REACH, Layer, whole_numbers
from climgui.plotting.scene.plot import Hit, Ruler, sentence
from climgui.plotting.scene.surface import Frame, Look, Surface, box_rows, segments
from climgui.plotting.thinning import merged, one_a_cell

_MOST_DOTS = 20_000
_OVERVIEW_CELLS = 600


class PointLayer(Layer):
    def __init__(self, mark: Points, x: Ruler, y: Ruler) -> None:
        super().__init__(mark, x, y, "dot")
        self._x, self._y, self._clusters = x.place(mark.x), y.place(mark.y), whole_numbers(mark.clusters)
        self._size, self._texts = mark.size, mark.texts
        self.spans = None if mark.spans is None else np.asarray(mark.spans)
        self._known = np.flatnonzero(~np.isnan(self._x + self._y))
        self._overview = self._known
        if len(self._known) > 10 * _MOST_DOTS:
            self._overview = self._known[one_a_cell(*(_lattice(axis[self._known]) for axis in (self._x, self._y)))]
        self.xs, self.ys = [self._x[self._overview]], [self._y[self._overview]]

    def _in_sight(self, frame: Frame) -> np.ndarray:
        """A huge cloud is stood in for by one point in each cell of a fine lattice, until the zoom opens it up."""
        seen = self._overview[frame.rect.grown(4).holds(frame.x(self.xs[0]), frame.y(self.ys[0]))]
        if len(seen) < min(_MOST_DOTS / 5, len(self._overview) / 4) and len(self._overview) < len(self._known):
            left, right, bottom, top = frame.window
            seen = np.flatnonzero((self._x >= left) & (self._x <= right))
            seen = seen[(self._y[seen] >= bottom) & (self._y[seen] <= top)]
        return seen[:: len(seen) // (16 * _MOST_DOTS) + 1]

    def draw(self, surface: Surface, frame: Frame, look: Look) -> None:
        seen = self._in_sight(frame)
        size = max(2.0, self._size * min(1.0, (2000 / max(len(seen), 1)) ** 0.25))
        opacity, cell = 0.9 if len(seen) < 300 else 0.65, 0.7
        x, y = frame.x(self._x[seen]), frame.y(self._y[seen])
        while (excess := len(seen) / (_MOST_DOTS * surface.patience)) > 1:
            cell *= np.clip(np.sqrt(excess), 1.2, 2.5)
            kept = one_a_cell((x - frame.rect.left + 5) / cell, (y - frame.rect.top + 5) / cell)
            seen, x, y, size = seen[kept], x[kept], y[kept], max(size, 1.5 * cell)
        for own, colour in self.groups(look, None if self._clusters is None else self._clusters[seen], opacity):
            surface.dots(x[own], y[own], size, colour)

    def pick(self, frame: Frame, x: float, y: float) -> Hit | None:
        seen = self._in_sight(frame)
        distance = np.hypot(frame.x(self._x[seen]) - x, frame.y(self._y[seen]) - y)
        if not len(seen) or distance.min() > REACH:
            return None
        point = seen[np.argmin(distance)]
        text = sentence(
            str(self._texts[point]) if len(self._texts) else "", self.describe(self._x[point], self._y[point])
        )
        cluster = self.cluster if self._clusters is None else int(self._clusters[point])
        return Hit(text, distance.min() - REACH, cluster, None if self.spans is None else self.spans[[point]])

    def spans_within(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The times of the points inside a polygon: those with an odd number of its edges to their right."""
        assert self.spans is not None
        near = np.flatnonzero((self._x >= x.min()) & (self._x <= x.max()) & (self._y >= y.min()) & (self._y <= y.max()))
        across, up, inside = self._x[near], self._y[near], np.zeros(len(near), bool)
        for x0, y0, x1, y1 in zip(x, y, np.roll(x, 1), np.roll(y, 1), strict=True):
            if y0 != y1:
                inside ^= ((y0 > up) != (y1 > up)) & (across < x0 + (up - y0) * (x1 - x0) / (y1 - y0))
        return self.spans[near[inside]]


def _lattice(values: np.ndarray) -> np.ndarray:
    low, high = widened(*(finite_range([values]) or (0, 1)))
    return (values - low) * (_OVERVIEW_CELLS / (high - low))


class BarLayer(Layer):
    """Bars from `base`, in the `place`th of `places` that stand side by side."""

    def __init__(self, mark: Bars, x: Ruler, y: Ruler, base: np.ndarray, place: int, places: int) -> None:
        # The roles' colours are dark, and would hide whiskers and rules.
        is_role = mark.cluster is None and mark.clusters is None and isinstance(mark.tone, str)
        super().__init__(mark, x, y, "box", 0.7 if is_role else 1.0)
        self._heights = np.asarray(mark.heights, float)
        self._half = min(0.38 / places, max(len(base), 1) / 20)
        self._middle = x.place(np.arange(len(base)) + (2 * place + 1 - places) * self._half)
        self._base, self._top = y.place(base), y.place(base + self._heights)
        self._clusters = whole_numbers(mark.clusters)
        ends = (self._heights if end is None else np.asarray(end) for end in (mark.low, mark.high))
        self._whiskers = [] if mark.low is None and mark.high is None else [y.place(base + end) for end in ends]
        self.xs = [x.place([-0.5, len(base) - 0.5])] if len(base) else []
        self.ys = [self._base, self._top, *self._whiskers]

    def _boxes(self, frame: Frame) -> np.ndarray:
        base = frame.y(np.nan_to_num(self._base, nan=frame.window.bottom))
        left, right, top = frame.x(self._middle - self._half), frame.x(self._middle + self._half), frame.y(self._top)
        return np.column_stack([left, np.minimum(base, top), right, np.maximum(base, top)])

    def draw(self, surface: Surface, frame: Frame, look: Look) -> None:
        boxes = self._boxes(frame)
        for own, colour in self.groups(look, self._clusters, self.entry.opacity):
            surface.boxes(box_rows(*boxes[own][boxes[own][:, 1] < boxes[own][:, 3]].T), colour)
        if self._whiskers and len(boxes):
            x, cap = frame.x(self._middle), min(4.0, (boxes[0, 2] - boxes[0, 0]) / 4)
            low, high = (frame.y(end) for end in self._whiskers)
            strokes = [box_rows(x - 0.5, np.minimum(low, high), x + 0.5, np.maximum(low, high))]
            strokes += [box_rows(x - cap - 0.5, end - 0.5, x + cap + 0.5, end + 0.5) for end in (low, high)]
            surface.boxes(np.vstack(strokes), look.tone("ink", 0.3 if look.fades(self.cluster) else 0.85))

    def pick(self, frame: Frame, x: float, y: float) -> Hit | None:
        left, top, right, bottom = self._boxes(frame).T
        under = np.flatnonzero((left - 1 <= x) & (x <= right + 1) & (top - REACH <= y) & (y <= bottom + REACH))
        if not len(under):
            return None
        bar = under[0]
        text = self.describe(np.round(self._middle[bar]), float(self.y.place(self._heights[bar])))
        if self._whiskers:
            text = sentence(text, " to ".join(self.y.describe(end[bar]) for end in self._whiskers))
        cluster = self.cluster if self._clusters is None else int(self._clusters[bar])
        return Hit(text, max(top[bar] - y, y - bottom[bar], 0), cluster)


class SpanLayer(Layer):
    """`alone` spans are the chart's subject and are drawn solid; otherwise they are a tint behind it."""

    def __init__(self, mark: Spans, x: Ruler, y: Ruler, alone: bool) -> None:
        super().__init__(mark, x, y, "box", 0.95 if alone else 0.18)
        start, end = np.sort([x.place(mark.start), x.place(mark.end)], axis=0)
        order = np.argsort(start)[: np.count_nonzero(~np.isnan(end))]
        self._start, self._end = start[order], end[order]
        self._clusters = None if mark.clusters is None else np.asarray(mark.clusters, np.int32)[order]
        self.xs = [self._start, self._end]

    def _under(self, places: np.ndarray) -> np.ndarray:
        span = np.searchsorted(self._start, places, side="right") - 1
        return np.where(self._end[span] >= places, span, -1)

    def draw(self, surface: Surface, frame: Frame, look: Look) -> None:
        seen = np.flatnonzero((self._end >= frame.window.left) & (self._start <= frame.window.right))
        start, end, clusters = self._start[seen], self._end[seen], self._clusters
        if clusters is not None and len(seen) > frame.rect.width:
            # Too many to show each: a column takes the cluster at its middle, unless the highlighted one is in it.
            middles = frame.pixels(min(surface.density, 2))[0]
            half, span = (frame.window.right - frame.window.left) / len(middles) * 0.501, self._under(middles)
            middles, span, chosen = middles[span >= 0], span[span >= 0], seen[clusters[seen] == look.cluster]
            start, end = np.r_[middles - half, self._start[chosen]], np.r_[middles + half, self._end[chosen]]
            order = np.argsort(start)
            start, end, seen = start[order], end[order], np.r_[span, chosen][order]
        for own, colour in self.groups(look, None if clusters is None else clusters[seen], self.entry.opacity):
            shade_spans(surface, frame, start[own], end[own], colour)

    def pick(self, frame: Frame, x: float, y: float) -> Hit | None:
        span = int(self._under(np.array([frame.at(x, y)[0]]))[0]) if len(self._start) else -1
        if span < 0:
            return None
        text = sentence(self.entry.label, f"{self.x.describe(self._start[span])} to {self.x.describe(self._end[span])}")
        return Hit(text, 10_000, self.cluster if self._clusters is None else int(self._clusters[span]))


def shade_spans(surface: Surface, frame: Frame, start: np.ndarray, end: np.ndarray, colour: tuple) -> None:
    """Stretches sorted by their start, each at least a pixel wide, and none shaded twice."""
    rect, left = frame.rect, frame.x(start)
    left, right = merged(left, np.maximum(frame.x(end), left + 1 / min(surface.density, 2)))
    seen = (right > rect.left) & (left < rect.right)
    surface.boxes(box_rows(left[seen].clip(rect.left), rect.top, right[seen].clip(max=rect.right), rect.bottom), colour)


class RuleLayer(Layer):
    def __init__(self, mark: Rule, x: Ruler, y: Ruler) -> None:
        super().__init__(mark, x, y, "dashed")
        self.xs = [] if mark.x is None else [x.place([mark.x])]
        self.ys = [] if mark.y is None else [y.place([mark.y])]

    def draw(self, surface: Surface, frame: Frame, look: Look) -> None:
        left, top, right, bottom = frame.rect
        for x in map(frame.x, self.xs):
            surface.lines(*segments(x, top, x, bottom), self.colour(look), 1.1, dashed=True)
        for y in map(frame.y, self.ys):
            surface.lines(*segments(left, y, right, y), self.colour(look), 1.1, dashed=True)
