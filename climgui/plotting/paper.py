"""Drawing with matplotlib, for files."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from climgui.plotting.palette import Colour
from climgui.plotting.scene.surface import Font, Rect

POINTS_A_UNIT = 2 / 3  # so that labels are 8 points high
_MOST_VECTOR_DOTS = 5000


@cache
def _properties(font: Font) -> FontProperties:
    return FontProperties(
        family=["sans-serif"], size=font.size * POINTS_A_UNIT, weight="bold" if font.bold else "normal"
    )


@lru_cache(maxsize=20_000)
def _text_width(text: str, font: Font) -> float:
    return text_to_path.get_text_width_height_descent(text, _properties(font), ismath=False)[0] / POINTS_A_UNIT


class Paper:
    """A `Surface`. It can measure text at once; `start` gives it a size, after which it can be drawn on."""

    patience = 3.0

    def __init__(self, dpi: float) -> None:
        self.density = dpi / 72 * POINTS_A_UNIT
        self.figure = Figure(dpi=dpi, facecolor="white")
        self._to_inches = Affine2D()
        self._transform = self._to_inches + self.figure.dpi_scale_trans
        self._clip: TransformedBbox | None = None

    def start(self, width: float, height: float) -> None:
        inch = POINTS_A_UNIT / 72
        self.figure.set_size_inches(width * inch, height * inch)
        self._to_inches.scale(inch, -inch).translate(0, height * inch)

    def finish(self, format: str) -> bytes:
        # Without a date, the same view gives the same file.
        metadata = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
        options: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if format == "png" else {}
        file = io.BytesIO()
        self.figure.savefig(file, format=format, dpi=self.figure.dpi, metadata=metadata, **options)
        return file.getvalue()

    def _add(self, artist: Artist) -> None:
        artist.set(transform=self._transform, zorder=1, clip_box=self._clip)
        self.figure.add_artist(artist)

    def _box(self, rect: Rect) -> TransformedBbox:
        return TransformedBbox(Bbox.from_extents(*rect), self._transform)

    def text_width(self, text: str, font: Font) -> float:
        return _text_width(text, font) if text else 0

    def text(
        self, text: str, x: float, y: float, font: Font, colour: Colour, align: float = 0, angle: float = 0
    ) -> None:
        drop, turn = 0.36 * font.size, math.radians(angle)  # from the middle of the line to its baseline
        side = ("left", "center", "right")[round(2 * align)]
        label = Text(x + drop * math.sin(turn), y + drop * math.cos(turn), text, fontproperties=_properties(font))
        label.set(color=colour, parse_math=False, rotation=angle, rotation_mode="anchor", horizontalalignment=side)
        self._add(label)

    def lines(self, x: np.ndarray, y: np.ndarray, colour: Colour, width: float = 1, dashed: bool = False) -> None:
        if len(x):
            line = Line2D(
                x, y, linewidth=width * POINTS_A_UNIT, color=colour, linestyle=(0, (4, 2.5)) if dashed else "-"
            )
            line.set(solid_capstyle="butt", solid_joinstyle="round", snap=False)
            self._add(line)

    def fill(self, x: np.ndarray, y: np.ndarray, colour: Colour, snap: bool = False) -> None:
        known = ~np.isnan(x + y)
        if known.any():
            codes = np.where(np.concatenate([[False], known[:-1]]), Path.LINETO, Path.MOVETO)
            path = Path(np.column_stack([x, y])[known], codes[known])
            self._add(PathPatch(path, facecolor=colour, edgecolor="none", linewidth=0, snap=snap))

    def boxes(self, boxes: Any, colour: Colour) -> None:
        sides = np.pad(np.reshape(boxes, (-1, 4)).astype(float), ((0, 0), (0, 1)), constant_values=np.nan)
        self.fill(sides[:, [0, 2, 2, 0, 4]].ravel(), sides[:, [1, 1, 3, 3, 4]].ravel(), colour, snap=self.density > 1.5)

    def dots(self, x: np.ndarray, y: np.ndarray, size: float, colour: Colour) -> None:
        if len(x):
            dots = Line2D(x, y, linestyle="none", marker="o", markersize=size * POINTS_A_UNIT, color=colour)
            dots.set(markeredgewidth=0, rasterized=len(x) > _MOST_VECTOR_DOTS, snap=False)
            self._add(dots)

    def image(self, pixels: np.ndarray, rect: Rect) -> None:
        image = BboxImage(self._box(rect), interpolation="nearest", origin="upper")
        image.set_data(pixels)
        image.set(zorder=1)
        self.figure.add_artist(image)

    @contextmanager
    def clipped(self, rect: Rect) -> Iterator[None]:
        self._clip = self._box(rect)
        yield
        self._clip = None

    def reuse(self, key: Hashable, rect: Rect, draw: Callable[[], None]) -> None:
        draw()
