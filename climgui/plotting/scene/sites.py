"""Stations on a map: coloured dots or pies, with names where there is room."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from climgui.plotting.colour_scales import ColourScale
from climgui.plotting.projections import Projection
from climgui.plotting.scene.surface import SMALL, Frame, Look, Rect, Surface
from climgui.plotting.scene.text import elided

_MOST_NAMES = 60


class Sites:
    def __init__(
        self,
        lat: np.ndarray,
        lon: np.ndarray,
        values: np.ndarray,
        shares: np.ndarray | None,
        names: Sequence[str],
        marked: np.ndarray | None,
    ) -> None:
        self._lat, self._lon, self._values, self._names, self._marked = lat, lon, values, names, marked
        self._shares = None
        if shares is not None:
            shares = np.nan_to_num(np.asarray(shares, float)).reshape(len(lat), np.shape(shares)[-1])
            self._shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)

    def _placed(self, frame: Frame, projection: Projection) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The sites in sight, their places on the page, and a size at which they seldom overlap."""
        x, y = projection.to_plane(self._lat, self._lon)
        x, y = frame.x(x), frame.y(y)
        seen = np.flatnonzero(frame.rect.grown(10).holds(x, y))
        x, y, some = x[seen], y[seen], slice(None, None, len(seen) // 40 + 1)
        apart = np.hypot(x[some, None] - x, y[some, None] - y)
        spacing = np.median(np.where(apart > 0, apart, 99).min(axis=1)) if len(seen) else 99
        least, most = (4, 12) if self._shares is None else (7, 40)
        return seen, x, y, float(np.clip(0.85 * spacing, least, most))

    def draw(self, surface: Surface, frame: Frame, projection: Projection, scale: ColourScale, look: Look) -> None:
        seen, x, y, size = self._placed(frame, projection)
        surface.dots(x, y, size + 1.8, look.tone("ink" if self._shares is None else "paper", 0.85))
        if self._shares is not None:
            _draw_pies(surface, x, y, size / 2, self._shares[seen], look)
        elif np.isnan(self._values).all():
            surface.dots(x, y, size, look.tone("accent"))
        else:
            surface.dots(x, y, size, look.tone("paper"))
            colours = scale.pixels(self._values[seen], look.cluster).view(np.uint32).ravel()
            for colour in np.unique(colours):
                own = colours == colour
                surface.dots(x[own], y[own], size, tuple(colour[None].view(np.uint8) / 255))
        if self._marked is not None:
            surface.dots(x[self._marked[seen]], y[self._marked[seen]], size / 3, look.tone("ink"))
        if len(self._names) and len(seen) <= _MOST_NAMES:
            self._draw_names(surface, frame.rect, seen, x, y, size / 2, look)

    def _draw_names(
        self, surface: Surface, rect: Rect, seen: np.ndarray, x: np.ndarray, y: np.ndarray, radius: float, look: Look
    ) -> None:
        taken = [Rect(a, b, a, b).grown(radius) for a, b in zip(x, y, strict=True)]
        for site, across, up in zip(seen, x, y, strict=True):
            name = elided(surface, self._names[site], SMALL, 140)
            width = surface.text_width(name, SMALL)
            beside = [(across + radius + 4, up), (across - radius - 4 - width, up)]
            for left, middle in [*beside, *((across - width / 2, up + side * (radius + 9)) for side in (-1, 1))]:
                box = Rect(left - 2, middle - 7, left + width + 2, middle + 7)
                if rect.holds(*box[:2]) and rect.holds(*box[2:]) and not any(_overlap(box, other) for other in taken):
                    taken.append(box)
                    surface.boxes([box], look.tone("paper", 0.65))
                    surface.text(name, left, middle, SMALL, look.tone("ink"))
                    break

    def under(self, frame: Frame, projection: Projection, x: float, y: float) -> int | None:
        seen, across, up, size = self._placed(frame, projection)
        distance = np.hypot(across - x, up - y)
        return int(seen[np.argmin(distance)]) if len(seen) and distance.min() <= size / 2 + 6 else None

    def describe(self, site: int, scale: ColourScale) -> tuple[str, str, int | None]:
        """The site's name, its value in words, and its cluster."""
        name, value = str(self._names[site]) if len(self._names) else "", self._values[site]
        if self._shares is None:
            return name, "" if np.isnan(self._values).all() else scale.describe(value), scale.cluster_at(value)
        names, shares = dict(enumerate(scale.names)), self._shares[site]
        largest = [cluster for cluster in np.argsort(-shares)[:5] if shares[cluster] > 0]
        return name, ", ".join(f"{names.get(k, f'cluster {k}')}: {shares[k]:.0%}" for k in largest), None


def _overlap(a: Rect, b: Rect) -> bool:
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


def _draw_pies(surface: Surface, x: np.ndarray, y: np.ndarray, radius: float, shares: np.ndarray, look: Look) -> None:
    ends = 2 * np.pi * np.cumsum(shares, axis=1)
    for cluster in range(shares.shape[1]):
        own = shares[:, cluster] > 0
        along = np.linspace(1, 0, 36 if radius > 8 else 12)
        angles = ends[own, cluster, None] - 2 * np.pi * shares[own, cluster, None] * along
        rim = radius * np.sin(angles), -radius * np.cos(angles)
        wedges = (np.pad(part, ((0, 0), (1, 1)), constant_values=(0, np.nan)) for part in rim)
        across, up = ((wedge + centre[own, None]).ravel() for wedge, centre in zip(wedges, (x, y), strict=True))
        surface.fill(across, up, look.colour(cluster))
