"""Drawing a view with matplotlib, as the bytes of a PNG, SVG or PDF file. Any thread may call `render_view`."""

from __future__ import annotations

import io
import math
import threading
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from itertools import zip_longest
from typing import Any

import matplotlib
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

from climgui.core.errors import ClimguiError
from climgui.core.views import Table, View
from climgui.plotting.colours import Colour
from climgui.plotting.fonts import families_for, has_postscript_outlines
from climgui.plotting.map import MapPlot
from climgui.plotting.page import Sheet, Subplot, page_of
from climgui.plotting.styling import finished
from climgui.plotting.surface import Extent, Font, Look, Rect
from climgui.plotting.table import TableSheet

_UNITS_A_CM = 108 / 2.54
_MOST_PIXELS = 120e6

# Hinting would make text wider than it was measured.
_STYLE: Any = {
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "climgui",
    "pdf.fonttype": 42,
    "agg.path.chunksize": 20_000,
}
_drawing = threading.Lock()  # matplotlib's settings and fonts belong to the whole process
POINTS_A_UNIT = 2 / 3  # so that labels are 8 points high
_MOST_VECTOR_DOTS = 5000


def render_view(view: View, format: str, *, cluster: int | None = None, **style: Any) -> bytes:
    """The bytes of a `png`, `svg` or `pdf` file, with `cluster` highlighted.

    The keywords of `FigureStyle`, such as `width` and `dpi`, go over the view's own style.
    """
    if format not in ("png", "svg", "pdf"):
        raise ClimguiError(f"A figure cannot be drawn as {format!r}. Choose png, svg or pdf.")
    view = replace(view, style=view.style.replace(**style))
    width, height, dpi = view.style.width, view.style.height, view.style.dpi
    settings: Any = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"} | _STYLE
    with _drawing, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        paper, look = Paper(dpi), Look(cluster=cluster, cluster_colours=view.cluster_colours)
        across, down = width * _UNITS_A_CM, height and height * _UNITS_A_CM
        if isinstance(view, Table):
            table = TableSheet(paper, finished(view), look, across, down)
            _check_pixels(across * paper.density, table.height * paper.density)
            paper.start(across, table.height)
            table.draw()
        else:
            page = page_of(view)
            look = page.suited(look)
            sheet = Sheet(paper, page, look, across, down)
            _check_pixels(across * paper.density, sheet.height * paper.density)
            paper.start(across, sheet.height)
            for plot, slot, zoom in zip_longest(page.plots, sheet.slots, view.zooms):
                cropped = isinstance(plot, MapPlot)  # the page has done that
                Subplot(paper, plot, slot, Extent(*zoom) if zoom and not cropped else None, look).draw()
            sheet.draw_shared()
        return paper.finish(format)


def _check_pixels(across: float, down: float) -> None:
    if across * down > _MOST_PIXELS or max(across, down) >= 2**16:
        raise ClimguiError(
            f"The figure would be {across:,.0f} by {down:,.0f} pixels, too many. Lower its size or resolution.", "dpi"
        )


@cache
def _properties(families: tuple[str, ...], font: Font) -> FontProperties:
    return FontProperties(family=families, size=font.size * POINTS_A_UNIT, weight="bold" if font.bold else "normal")


@lru_cache(maxsize=20_000)
def _text_width(text: str, font: Font) -> float:
    properties = _properties(families_for(text), font)
    return text_to_path.get_text_width_height_descent(text, properties, ismath=False)[0] / POINTS_A_UNIT


class Paper:
    """A `Surface`. It can measure text at once; `start` gives it a size, after which it can be drawn on."""

    patience = 3.0

    def __init__(self, dpi: float) -> None:
        self.density = dpi / 72 * POINTS_A_UNIT
        self.figure = Figure(dpi=dpi, facecolor="white")
        self._to_inches = Affine2D()
        self._transform = self._to_inches + self.figure.dpi_scale_trans
        self._clip: TransformedBbox | None = None
        self._families: set[str] = set()  # of the system, that its text needs

    def start(self, width: float, height: float) -> None:
        inch = POINTS_A_UNIT / 72
        self.figure.set_size_inches(width * inch, height * inch)
        self._to_inches.scale(inch, -inch).translate(0, height * inch)

    def finish(self, format: str) -> bytes:
        # Without a date, the same view gives the same file.
        metadata = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
        options: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if format == "png" else {}
        file = io.BytesIO()
        if format == "pdf" and any(map(has_postscript_outlines, self._families)):
            matplotlib.rcParams["pdf.fonttype"] = 3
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
        families = families_for(text)
        self._families.update(families[1:])
        label = Text(
            x + drop * math.sin(turn), y + drop * math.cos(turn), text, fontproperties=_properties(families, font)
        )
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
