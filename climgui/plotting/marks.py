"""The marks of a chart, drawn and picked: lines, bands, points, bars, spans and rules."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from climgui.core.views import Band, Bars, Lines, Mark, Points, Rule, Spans
from climgui.plotting.axes import Ruler
from climgui.plotting.colours import Colour, finite_range, widened
from climgui.plotting.plot import LINE_WIDTHS, Hit, LegendEntry, Swatch, readout
from climgui.plotting.surface import Look, PlotFrame, Surface, box_rows, segments
from climgui.plotting.thinning import Trace, cluster_envelope, coverage, merged, one_a_cell, runs, split_at_changes

REACH = 8  # how close the pointer must come to a mark
_MOST_SEGMENTS = 30_000  # in a chart, beyond which bundles of curves become an image
_MOST_CELLS = 700_000  # curves times columns of that image
_MOST_DOTS = 20_000
_OVERVIEW_CELLS = 600


class MarkLayer:
    """One mark of a chart, in the plot's coordinates."""

    xs: Sequence[np.ndarray] = ()  # what the axes must span
    ys: Sequence[np.ndarray] = ()

    def __init__(self, mark: Mark, x: Ruler, y: Ruler, swatch: Swatch, opacity: float = 1.0) -> None:
        self.x, self.y, self.tone = x, y, mark.tone
        self.cluster = None if mark.cluster is None else int(mark.cluster)
        self.entry = LegendEntry(mark.label, swatch, self.cluster, mark.tone, opacity)

    def colour(self, look: Look, opacity: float = 1.0) -> Colour:
        return look.colour(self.cluster, self.tone, opacity)

    def groups(
        self, look: Look, clusters: np.ndarray | None, opacity: float = 1.0
    ) -> list[tuple[np.ndarray | slice, Colour]]:
        """Which items take which colour."""
        if clusters is None:
            return [(slice(None), self.colour(look, opacity))]
        return [(clusters == cluster, look.colour(cluster, opacity=opacity)) for cluster in look.in_order(clusters)]

    def describe(self, x: float, *ys: float) -> str:
        values = [self.y.describe(y) for y in ys]
        values[1:] = [text.removeprefix(self.y.axis.label).strip() for text in values[1:]]
        return readout(self.entry.label, self.x.describe(x), " to ".join(values))

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        raise NotImplementedError

    def pick(self, frame: PlotFrame, x: float, y: float) -> Hit | None:
        return None


def whole_numbers(values: np.ndarray | None) -> np.ndarray | None:
    return None if values is None else np.asarray(values).astype(np.int32)


class CurveLayer(MarkLayer):
    """`crowd` is the number of curves in the whole chart."""

    def __init__(self, mark: Lines, x: Ruler, y: Ruler, crowd: int) -> None:
        super().__init__(mark, x, y, mark.style)
        self._style, self._crowd = mark.style, crowd
        across, up = x.place(mark.x), np.atleast_2d(y.place(mark.y))
        if across.ndim == 2:  # each curve has its own x
            across, up = (np.pad(a, ((0, 0), (0, 1)), constant_values=np.nan) for a in (across, up))
            across, up = across.ravel(), up.reshape(1, -1)
        # Single precision halves the work on a bundle, and is plenty unless the values sit on a large offset.
        if len(up) > 16 and np.nanmax(np.abs(up[:, ::16]), initial=0) < 1e6:
            up = up.astype(np.float32)
        clusters = None if mark.clusters is None else np.asarray(mark.clusters, np.int32)
        self._trace = Trace(across, up.T, bool(x.axis.calendar), clusters)
        self.xs, self.ys = [self._trace.x], list(self._trace.pyramid.levels[-1])

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        trace, part = self._trace, self._trace.in_sight(frame)
        count, curves = part.stop - part.start, trace.y.shape[1]
        if not count * curves:
            return
        columns = max(1, round(frame.rect.width * min(surface.density, 2)))
        opacity = float(np.clip(2 / np.sqrt(self._crowd), 0.05, 0.45)) if self._style == "faint" else 1.0
        crowded = self._crowd * min(count, 2 * columns) > _MOST_SEGMENTS * surface.patience
        if crowded and curves > 3 and count > 1 and trace.in_order:
            self._draw_image(surface, frame, self.colour(look, opacity))
            return
        thinned = trace.in_order and count > 2 * columns
        width = self._line_width(crowded=count > frame.rect.width)
        if trace.clusters is not None:
            curves_of = self._thin_clusters(frame, columns) if thinned else self._stretches(part, surface.patience)
            # Later clusters tend to lie higher and span more, so the earlier go on top. A highlighted one is last.
            for cluster in sorted(curves_of, key=lambda cluster: (cluster == look.cluster, -cluster)):
                x, y = curves_of[cluster]
                self._draw_curves(surface, frame.x(x), frame.y(y), look.colour(cluster, opacity=opacity), width)
            return
        x, y = self._thin(frame, columns) if thinned else self._points(part, surface.patience)[:2]
        x, y = frame.x(x), frame.y(y)
        if self._style == "bold" and self._crowd > 12 * curves and not look.fades(self.cluster):
            self._draw_curves(surface, x, y, look.tone("paper"), width + 2)  # lifts it off a bundle of its own colour
        self._draw_curves(surface, x, y, self.colour(look, opacity), width)

    def _line_width(self, crowded: bool) -> float:
        if crowded and self._style != "dashed":
            return 1.5 if self._style == "bold" else 1.0
        return LINE_WIDTHS[self._style]

    def _points(self, part: slice, patience: float) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        trace = self._trace
        if not trace.in_order:
            part = slice(0, None, int(trace.y.size // (300_000 * patience)) + 1)
        return trace.x[part], trace.y[part], None if trace.clusters is None else trace.clusters[part]

    def _thin(self, frame: PlotFrame, columns: int) -> tuple[np.ndarray, np.ndarray]:
        """Two points a column: its extremes, in the order in which the curve tends to pass them."""
        trace = self._trace
        start, stop = trace.columns(frame, columns)
        low, high = trace.pyramid.envelope(start, stop)
        falling = trace.y[start] > trace.y[stop - 1]
        y = np.stack([np.where(falling, high, low), np.where(falling, low, high)], axis=1).reshape(-1, low.shape[1])
        return np.column_stack([trace.x[start], trace.x[stop - 1]]).ravel(), y

    def _thin_clusters(self, frame: PlotFrame, columns: int) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """By cluster, two points a column: that cluster's own extremes, so that each has the colour of its label."""
        trace, (start, stop) = self._trace, self._trace.columns(frame, columns)
        x, y, clusters = self._points(slice(start[0], stop[-1]), 1)
        assert clusters is not None
        x, y, clusters = split_at_changes(x, y, clusters)
        low, high = cluster_envelope(np.searchsorted(trace.x[start[1:]], x, "right"), y, clusters)
        across = np.column_stack([trace.x[start], trace.x[stop - 1]]).ravel()
        falling = trace.y[start] > trace.y[stop - 1]
        up = np.stack([np.where(falling, high, low), np.where(falling, low, high)], axis=2)
        return {k - 1: (across, own.reshape(len(across), -1)) for k, own in enumerate(up) if not np.isnan(own).all()}

    def _stretches(self, part: slice, patience: float) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """By cluster, its stretches of the curve, with a break after each."""
        x, y, clusters = self._points(part, patience)
        assert clusters is not None
        x, y, clusters = split_at_changes(x, y, clusters)
        stretches = {}
        for cluster in np.unique(clusters).tolist():
            own = clusters == cluster
            keep = own | np.roll(own, 1)
            stretches[cluster] = x[keep], np.where(own[:, None], y, np.nan)[keep]
        return stretches

    def _draw_curves(self, surface: Surface, x: np.ndarray, y: np.ndarray, colour: Colour, width: float) -> None:
        flat_x = np.tile(np.append(x, np.nan), y.shape[1])
        flat_y = np.vstack([y, np.full(y.shape[1], np.nan)]).T.ravel()
        surface.lines(flat_x, flat_y, colour, width, self._style == "dashed")
        known = ~np.isnan(flat_y)
        alone = known & ~np.roll(known, 1) & ~np.roll(known, -1)
        surface.dots(flat_x[alone], flat_y[alone], width + 2, colour)

    def _draw_image(self, surface: Surface, frame: PlotFrame, colour: Colour) -> None:
        density = min(surface.density, 1 if surface.patience == 1 else 3)
        columns = int(min(frame.rect.width * density, max(120, _MOST_CELLS * surface.patience**2 / self._crowd)))
        rows = max(1, round(frame.rect.height * density))
        low, high = self._trace.spanned(frame, columns)
        top, scale = float(frame.extent.top), float(rows / (frame.extent.top - frame.extent.bottom))
        counts = coverage((top - high) * scale, (top - low) * scale, rows)
        # Opacity follows the logarithm of the count, so that both a lone curve and the core of the bundle show.
        share = np.log(np.maximum(np.arange(counts.max() + 1), 1)) / np.log(max(self._trace.y.shape[1], 2))
        shades = np.tile(colour, (len(share), 1))
        shades[:, 3] = np.minimum(1, colour[3] * (1.5 + share**1.5 * min(10, self._trace.y.shape[1] / 4)))
        shades[0, 3] = 0
        packed = np.round(255 * shades).astype(np.uint8).view(np.uint32).ravel()
        surface.image(packed.take(counts)[..., None].view(np.uint8), frame.rect)

    def pick(self, frame: PlotFrame, x: float, y: float) -> Hit | None:
        trace = self._trace
        if not trace.y.size:
            return None
        point, curve, distance = trace.nearest(frame, x, y)
        if not np.isfinite(distance):
            return None
        cluster = self.cluster if trace.clusters is None else int(trace.clusters[point])
        near = distance <= REACH or trace.clusters is not None
        text = self.describe(trace.x[point], trace.y[point, curve])
        return Hit(text, distance + 3 if self._style == "faint" else distance, cluster if near else None)


class BandLayer(MarkLayer):
    """`under` is the opacity of the wider bands of its colour beneath it, which its legend entry must include."""

    def __init__(self, mark: Band, x: Ruler, y: Ruler, under: float) -> None:
        super().__init__(mark, x, y, "box", 1 - (1 - under) * (1 - mark.opacity))
        self._opacity = mark.opacity
        low, high = np.broadcast_arrays(y.place(mark.low), y.place(mark.high))
        floored = np.isnan(low) & ~np.isnan(high) & y.axis.log  # zero lies below a logarithmic axis
        self.xs, self.ys = [x.place(mark.x)], [low, high]
        edges = np.column_stack([np.where(floored, -400, low), high])
        edges[np.broadcast_to(np.isposinf(mark.high), len(edges)), 1] = np.inf
        self._trace = Trace(self.xs[0], edges, bool(x.axis.calendar))

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        trace, part = self._trace, self._trace.in_sight(frame)
        x, (low, high) = trace.x[part], trace.y[part].T
        if trace.in_order and len(x) > 2 * frame.rect.width:
            start, stop = trace.columns(frame, int(frame.rect.width))
            least, most = trace.pyramid.envelope(start, stop)
            x, low, high = trace.x[(start + stop) // 2], least[:, 0], most[:, 1]
        pieces = runs(~np.isnan(low + high))
        if pieces:
            across = np.concatenate([np.r_[x[run], x[run][::-1], np.nan] for run in pieces])
            up = np.concatenate([np.r_[low[run], high[run][::-1], np.nan] for run in pieces])
            up = np.where(np.isposinf(up), frame.at(frame.rect.left, frame.rect.top)[1], up)
            surface.fill(frame.x(across), frame.y(up), self.colour(look, self._opacity))

    def pick(self, frame: PlotFrame, x: float, y: float) -> Hit | None:
        trace, (across, up) = self._trace, frame.at(x, y)
        if not (len(trace.x) and trace.in_order and trace.x[0] <= across <= trace.x[-1]):
            return None
        point = int(np.searchsorted(trace.x, across))
        low, high = trace.y[point]
        if not low <= up <= high:
            return None
        return Hit(self.describe(trace.x[point], low, high), REACH + 1 - self._opacity, self.cluster)


class PointLayer(MarkLayer):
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

    def _in_sight(self, frame: PlotFrame) -> np.ndarray:
        """A huge cloud is stood in for by one point in each cell of a fine lattice, until the zoom opens it up."""
        seen = self._overview[frame.rect.grown(4).holds(frame.x(self.xs[0]), frame.y(self.ys[0]))]
        if len(seen) < min(_MOST_DOTS / 5, len(self._overview) / 4) and len(self._overview) < len(self._known):
            left, right, bottom, top = frame.extent
            seen = np.flatnonzero((self._x >= left) & (self._x <= right))
            seen = seen[(self._y[seen] >= bottom) & (self._y[seen] <= top)]
        return seen[:: len(seen) // (16 * _MOST_DOTS) + 1]

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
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

    def pick(self, frame: PlotFrame, x: float, y: float) -> Hit | None:
        seen = self._in_sight(frame)
        distance = np.hypot(frame.x(self._x[seen]) - x, frame.y(self._y[seen]) - y)
        if not len(seen) or distance.min() > REACH:
            return None
        point = seen[np.argmin(distance)]
        text = readout(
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


class BarLayer(MarkLayer):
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

    def _boxes(self, frame: PlotFrame) -> np.ndarray:
        base = frame.y(np.nan_to_num(self._base, nan=frame.extent.bottom))
        left, right, top = frame.x(self._middle - self._half), frame.x(self._middle + self._half), frame.y(self._top)
        return np.column_stack([left, np.minimum(base, top), right, np.maximum(base, top)])

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        boxes = self._boxes(frame)
        for own, colour in self.groups(look, self._clusters, self.entry.opacity):
            surface.boxes(box_rows(*boxes[own][boxes[own][:, 1] < boxes[own][:, 3]].T), colour)
        if self._whiskers and len(boxes):
            x, cap = frame.x(self._middle), min(4.0, (boxes[0, 2] - boxes[0, 0]) / 4)
            low, high = (frame.y(end) for end in self._whiskers)
            strokes = [box_rows(x - 0.5, np.minimum(low, high), x + 0.5, np.maximum(low, high))]
            strokes += [box_rows(x - cap - 0.5, end - 0.5, x + cap + 0.5, end + 0.5) for end in (low, high)]
            surface.boxes(np.vstack(strokes), look.tone("ink", 0.3 if look.fades(self.cluster) else 0.85))

    def pick(self, frame: PlotFrame, x: float, y: float) -> Hit | None:
        left, top, right, bottom = self._boxes(frame).T
        under = np.flatnonzero((left - 1 <= x) & (x <= right + 1) & (top - REACH <= y) & (y <= bottom + REACH))
        if not len(under):
            return None
        bar = under[0]
        text = self.describe(np.round(self._middle[bar]), float(self.y.place(self._heights[bar])))
        if self._whiskers:
            text = readout(text, " to ".join(self.y.describe(end[bar]) for end in self._whiskers))
        cluster = self.cluster if self._clusters is None else int(self._clusters[bar])
        return Hit(text, max(top[bar] - y, y - bottom[bar], 0), cluster)


class SpanLayer(MarkLayer):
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

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        seen = np.flatnonzero((self._end >= frame.extent.left) & (self._start <= frame.extent.right))
        start, end, clusters = self._start[seen], self._end[seen], self._clusters
        if clusters is not None and len(seen) > frame.rect.width:
            # Too many to show each: a column takes the cluster at its middle, unless the highlighted one is in it.
            middles = frame.pixels(min(surface.density, 2))[0]
            half, span = (frame.extent.right - frame.extent.left) / len(middles) * 0.501, self._under(middles)
            middles, span, chosen = middles[span >= 0], span[span >= 0], seen[clusters[seen] == look.cluster]
            start, end = np.r_[middles - half, self._start[chosen]], np.r_[middles + half, self._end[chosen]]
            order = np.argsort(start)
            start, end, seen = start[order], end[order], np.r_[span, chosen][order]
        for own, colour in self.groups(look, None if clusters is None else clusters[seen], self.entry.opacity):
            shade_spans(surface, frame, start[own], end[own], colour)

    def pick(self, frame: PlotFrame, x: float, y: float) -> Hit | None:
        span = int(self._under(np.array([frame.at(x, y)[0]]))[0]) if len(self._start) else -1
        if span < 0:
            return None
        text = readout(self.entry.label, f"{self.x.describe(self._start[span])} to {self.x.describe(self._end[span])}")
        return Hit(text, 10_000, self.cluster if self._clusters is None else int(self._clusters[span]))


def shade_spans(surface: Surface, frame: PlotFrame, start: np.ndarray, end: np.ndarray, colour: tuple) -> None:
    """Stretches sorted by their start, each at least a pixel wide, and none shaded twice."""
    rect, left = frame.rect, frame.x(start)
    left, right = merged(left, np.maximum(frame.x(end), left + 1 / min(surface.density, 2)))
    seen = (right > rect.left) & (left < rect.right)
    surface.boxes(box_rows(left[seen].clip(rect.left), rect.top, right[seen].clip(max=rect.right), rect.bottom), colour)


class RuleLayer(MarkLayer):
    def __init__(self, mark: Rule, x: Ruler, y: Ruler) -> None:
        super().__init__(mark, x, y, "dashed")
        self.xs = [] if mark.x is None else [x.place([mark.x])]
        self.ys = [] if mark.y is None else [y.place([mark.y])]

    def draw(self, surface: Surface, frame: PlotFrame, look: Look) -> None:
        left, top, right, bottom = frame.rect
        for x in map(frame.x, self.xs):
            surface.lines(*segments(x, top, x, bottom), self.colour(look), 1.1, dashed=True)
        for y in map(frame.y, self.ys):
            surface.lines(*segments(left, y, right, y), self.colour(look), 1.1, dashed=True)
