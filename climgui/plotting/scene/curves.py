"""Lines and bands, thinned to the pixels in sight."""

from __future__ import annotations

import numpy as np

from climgui.cf.time_axis import step_of
from climgui.core.views import Band, Lines
from climgui.plotting.palette import Colour
from climgui.plotting.scene.keys import LINE_WIDTHS
from climgui.plotting.scene.layer import REACH, Layer
from climgui.plotting.scene.plot import Hit, Ruler
from climgui.plotting.scene.surface import Frame, Look, Surface
from climgui.plotting.thinning import Pyramid, coverage, runs

_MOST_SEGMENTS = 30_000  # in a chart, beyond which bundles of curves become an image
_MOST_CELLS = 700_000  # curves times columns of that image
_GAP_STEPS = 8


class Trace:
    """Curves `y[point, curve]` over one x, with a break wherever x is missing or time jumps."""

    def __init__(self, x: np.ndarray, y: np.ndarray, is_time: bool, clusters: np.ndarray | None = None) -> None:
        missing = np.isnan(x)
        if missing.any():
            known = np.flatnonzero(~missing)
            y = np.where(missing[:, None], np.nan, y)
            x = np.interp(np.arange(len(x)), known, x[known]) if len(known) else np.zeros(len(x))
        if len(x) > 1 and x[0] > x[-1]:
            x, y, clusters = x[::-1], y[::-1], None if clusters is None else clusters[::-1]
        steps = np.diff(x)
        self.in_order = not (steps < 0).any()
        if is_time and self.in_order and (step := step_of(x[:100_000])):
            after = np.flatnonzero(steps > _GAP_STEPS * step) + 1
            if len(after):
                x, y = np.insert(x, after, (x[after - 1] + x[after]) / 2), np.insert(y, after, np.nan, axis=0)
                clusters = None if clusters is None else np.insert(clusters, after, -1)
        self.x, self.clusters = np.ascontiguousarray(x), clusters
        self.y = np.ascontiguousarray(y)
        self.pyramid = Pyramid(self.y)

    def in_sight(self, frame: Frame) -> slice:
        if not self.in_order:
            return slice(0, len(self.x))
        start, stop = np.searchsorted(self.x, frame.window[:2])
        return slice(max(0, start - 1), min(len(self.x), stop + 1))

    def columns(self, frame: Frame, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The runs of points that share a column, with the neighbours out of sight as runs of their own."""
        part = self.in_sight(frame)
        edges = np.searchsorted(self.x, np.linspace(*frame.window[:2], count + 1))
        edges = np.unique(np.concatenate([[part.start], edges, [part.stop]]))
        return edges[:-1], edges[1:]

    def spanned(self, frame: Frame, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest value of each curve in every one of `count` columns."""
        borders = np.linspace(*frame.window[:2], count + 1)
        edges = np.searchsorted(self.x, borders)
        after = edges.clip(1, len(self.x) - 1)
        with np.errstate(all="ignore"):
            share = (borders - self.x[after - 1]) / (self.x[after] - self.x[after - 1])
        share[~((share >= 0) & (share <= 1))] = np.nan
        before = self.y[after - 1]
        crossing = before + (self.y[after] - before) * share.astype(self.y.dtype)[:, None]
        low, high = np.fmin(crossing[:-1], crossing[1:]), np.fmax(crossing[:-1], crossing[1:])
        held = np.flatnonzero(np.diff(edges))
        if len(held):
            least, most = self.pyramid.envelope(edges[held], edges[held + 1])
            where = slice(None) if len(held) == count else held
            low[where], high[where] = np.fmin(low[where], least), np.fmax(high[where], most)
        return low, high

    def nearest(self, frame: Frame, x: float, y: float) -> tuple[int, int, float]:
        """The point and curve closest to a place on the page, and how far the curve passes from it."""
        if self.in_order:
            start, stop = np.searchsorted(self.x, [frame.at(x - 1, y)[0], frame.at(x + 1, y)[0]])
            points = np.arange(max(0, start - 1), min(len(self.x), stop + 1))
        else:
            points = np.arange(len(self.x))
        points = points[:: len(points) * self.y.shape[1] // 200_000 + 1]
        across, up = (frame.x(self.x[points]) - x)[:, None], frame.y(self.y[points]) - y
        distance = np.nan_to_num(np.hypot(across, up), nan=np.inf)
        if self.in_order and len(points) == 2 and across[0, 0] < across[1, 0]:  # between two distant points
            share = float(-across[0, 0] / (across[1, 0] - across[0, 0]))
            distance[round(share)] = np.fmin(distance[round(share)], np.abs(up[0] + share * (up[1] - up[0])))
        point, curve = np.unravel_index(np.argmin(distance), distance.shape)
        return int(points[point]), int(curve), float(distance[point, curve])


class CurveLayer(Layer):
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

    def draw(self, surface: Surface, frame: Frame, look: Look) -> None:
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
        x, y, clusters = self._thin(frame, columns, look) if thinned else self._points(part, surface.patience)
        width = LINE_WIDTHS[self._style]
        if count > frame.rect.width and self._style != "dashed":
            width = min(width, 1.5 if self._style == "bold" else 1.0)
        x, y = frame.x(x), frame.y(y)
        if self._style == "bold" and self._crowd > 12 * curves and not look.fades(self.cluster):
            self._draw_curves(surface, x, y, look.tone("paper"), width + 2)  # lifts it off a bundle of its own colour
        if clusters is None:
            self._draw_curves(surface, x, y, self.colour(look, opacity), width)
            return
        for cluster in look.in_order(clusters):
            own = clusters == cluster
            own[1:] |= own[:-1].copy()  # a stretch runs on to the first point of the next
            keep = own | np.roll(own, 1)
            colour = look.colour(cluster, opacity=opacity)
            self._draw_curves(surface, x[keep], np.where(own[:, None], y, np.nan)[keep], colour, width)

    def _points(self, part: slice, patience: float) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        trace = self._trace
        if not trace.in_order:
            part = slice(0, None, int(trace.y.size // (300_000 * patience)) + 1)
        return trace.x[part], trace.y[part], None if trace.clusters is None else trace.clusters[part]

    def _thin(self, frame: Frame, columns: int, look: Look) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Two points a column: its extremes, in the order in which the curve tends to pass them."""
        trace = self._trace
        start, stop = trace.columns(frame, columns)
        low, high = trace.pyramid.envelope(start, stop)
        falling = trace.y[start] > trace.y[stop - 1]
        y = np.stack([np.where(falling, high, low), np.where(falling, low, high)], axis=1).reshape(-1, low.shape[1])
        x = np.column_stack([trace.x[start], trace.x[stop - 1]]).ravel()
        if trace.clusters is None:
            return x, y, None
        return x, y, np.repeat(trace.clusters[(start + stop) // 2], 2)

    def _draw_curves(self, surface: Surface, x: np.ndarray, y: np.ndarray, colour: Colour, width: float) -> None:
        flat_x = np.tile(np.append(x, np.nan), y.shape[1])
        flat_y = np.vstack([y, np.full(y.shape[1], np.nan)]).T.ravel()
        surface.lines(flat_x, flat_y, colour, width, self._style == "dashed")
        known = ~np.isnan(flat_y)
        alone = known & ~np.roll(known, 1) & ~np.roll(known, -1)
        surface.dots(flat_x[alone], flat_y[alone], width + 2, colour)

    def _draw_image(self, surface: Surface, frame: Frame, colour: Colour) -> None:
        density = min(surface.density, 1 if surface.patience == 1 else 3)
        columns = int(min(frame.rect.width * density, max(120, _MOST_CELLS * surface.patience**2 / self._crowd)))
        rows = max(1, round(frame.rect.height * density))
        low, high = self._trace.spanned(frame, columns)
        top, scale = float(frame.window.top), float(rows / (frame.window.top - frame.window.bottom))
        counts = coverage((top - high) * scale, (top - low) * scale, rows)
        # Opacity follows the logarithm of the count, so that both a lone curve and the core of the bundle show.
        share = np.log(np.maximum(np.arange(counts.max() + 1), 1)) / np.log(max(self._trace.y.shape[1], 2))
        shades = np.tile(colour, (len(share), 1))
        shades[:, 3] = np.minimum(1, colour[3] * (1.5 + share**1.5 * min(10, self._trace.y.shape[1] / 4)))
        shades[0, 3] = 0
        packed = np.round(255 * shades).astype(np.uint8).view(np.uint32).ravel()
        surface.image(packed.take(counts)[..., None].view(np.uint8), frame.rect)

    def pick(self, frame: Frame, x: float, y: float) -> Hit | None:
        trace = self._trace
        if not trace.y.size:
            return None
        point, curve, distance = trace.nearest(frame, x, y)
        if not np.isfinite(distance):
            return None
        cluster = self.cluster if trace.clusters is None else int(trace.clusters[point])
        near = distance <= REACH or trace.clusters is not None
        text = self.describe(trace.x[point], trace.y[point, curve])
        return Hit(text, distance + (self._style == "faint") * 3, cluster if near else None)


class BandLayer(Layer):
    """`under` is the opacity of the wider bands of its colour beneath it, which its legend entry must include."""

    def __init__(self, mark: Band, x: Ruler, y: Ruler, under: float) -> None:
        super().__init__(mark, x, y, "box", 1 - (1 - under) * (1 - mark.opacity))
        self._opacity = mark.opacity
        low, high = np.broadcast_arrays(y.place(mark.low), y.place(mark.high))
        floored = np.isnan(low) & ~np.isnan(high) & y.axis.log  # zero lies below a logarithmic axis
        self.xs, self.ys = [x.place(mark.x)], [low, high]
        edges = np.column_stack([np.where(floored, -400, low), high])
        self._trace = Trace(self.xs[0], edges, bool(x.axis.calendar))

    def draw(self, surface: Surface, frame: Frame, look: Look) -> None:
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
            surface.fill(frame.x(across), frame.y(up), self.colour(look, self._opacity))

    def pick(self, frame: Frame, x: float, y: float) -> Hit | None:
        trace, (across, up) = self._trace, frame.at(x, y)
        if not (len(trace.x) and trace.in_order and trace.x[0] <= across <= trace.x[-1]):
            return None
        point = int(np.searchsorted(trace.x, across))
        low, high = trace.y[point]
        if not low <= up <= high:
            return None
        return Hit(self.describe(trace.x[point], low, high), REACH + 1 - self._opacity, self.cluster)
