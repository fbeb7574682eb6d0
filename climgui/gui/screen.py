"""Drawing with Qt: the window's `Surface`, and the cursor and marks that only the window draws over a plot."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPainterPath, QPen, QPixmap

from climgui.plotting.colours import LIGHT, Colour, rgba
from climgui.plotting.map import MapPlot
from climgui.plotting.map_lines import Box
from climgui.plotting.marks import shade_spans
from climgui.plotting.page import Subplot
from climgui.plotting.projections import Equirectangular, wrap_longitude
from climgui.plotting.surface import Font, Look, PlotFrame, Rect, Surface

_FAR = 1e6  # Qt's rasteriser fails on coordinates much beyond this
_MOST_STROKED = 4000  # length of line drawn as one joined stroke; Qt is slow at longer ones
_MOST_WIDE = 40_000  # length of line drawn wider than one pixel
_KEPT_LAYERS = 12


def _qt_rect(rect: Rect) -> QRectF:
    return QRectF(rect.left, rect.top, rect.width, rect.height)


def _array_of(kind: type, rows: np.ndarray) -> PrimitiveArray:
    array = PrimitiveArray(kind, rows.shape[1])
    array.resize(len(rows))
    array.ndarray()[:] = rows
    return array


def _path(x: np.ndarray, y: np.ndarray) -> QPainterPath:
    known = ~np.isnan(x + y)
    joined = np.append(known[1:], False)[known]
    return pg.arrayToQPath(x[known], y[known], connect=joined, finiteCheck=False)


class Screen:
    """A `Surface`. It can always measure text, and draws inside `painting` or `recording`."""

    patience = 1.0

    def __init__(self, font: QFont, density: float) -> None:
        self.density, self.base_font = density, font
        self._fonts: dict[Font, tuple[QFont, QFontMetricsF]] = {}
        self._layers: dict[Hashable, QPixmap] = {}
        self._painter: QPainter

    @contextmanager
    def painting(self, painter: QPainter) -> Iterator[None]:
        outer = getattr(self, "_painter", None)
        self._painter = painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        try:
            yield
        finally:
            del self._painter
            if outer:
                self._painter = outer

    @contextmanager
    def recording(self, rect: Rect, background: Colour = (0, 0, 0, 0)) -> Iterator[QPixmap]:
        """Draw into a picture of this part of the page."""
        picture = QPixmap(*(max(1, math.ceil(length * self.density)) for length in (rect.width, rect.height)))
        picture.setDevicePixelRatio(self.density)
        picture.fill(QColor.fromRgbF(*background))
        with QPainter(picture) as painter, self.painting(painter):
            painter.translate(-rect.left, -rect.top)
            yield picture

    def _font(self, font: Font) -> tuple[QFont, QFontMetricsF]:
        if font not in self._fonts:
            made = QFont(self.base_font)
            made.setPixelSize(font.size)
            made.setBold(font.bold)
            self._fonts[font] = made, QFontMetricsF(made)
        return self._fonts[font]

    def text_width(self, text: str, font: Font) -> float:
        return self._font(font)[1].horizontalAdvance(text)

    def text(
        self, text: str, x: float, y: float, font: Font, colour: Colour, align: float = 0, angle: float = 0
    ) -> None:
        painter = self._painter
        painter.save()
        painter.setFont(self._font(font)[0])
        painter.setPen(QColor.fromRgbF(*colour))
        painter.translate(x, y)
        painter.rotate(-angle)
        painter.drawText(QPointF(-align * self.text_width(text, font) if align else 0, 0.36 * font.size), text)
        painter.restore()

    def lines(self, x: np.ndarray, y: np.ndarray, colour: Colour, width: float = 1, dashed: bool = False) -> None:
        x, y = np.clip(x, -_FAR, _FAR), np.clip(y, -_FAR, _FAR)
        lengths = np.abs(np.diff(x)) + np.abs(np.diff(y))
        length = np.nansum(lengths)
        if not length:
            return
        pen = QPen(QColor.fromRgbF(*colour), width if length < _MOST_WIDE else min(width, 1 / self.density))
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        if dashed:
            pen.setDashPattern([4 * max(width, 1) / width, 2.5 * max(width, 1) / width])
        if dashed or length < _MOST_STROKED or pen.widthF() * self.density <= 1:
            self._painter.strokePath(_path(x, y), pen)
            return
        if colour[3] == 1:
            pen.setCapStyle(Qt.PenCapStyle.SquareCap)
        self._painter.setPen(pen)
        array = _array_of(QLineF, np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])[lengths > 0])
        self._painter.drawLines(*array.drawargs())

    def fill(self, x: np.ndarray, y: np.ndarray, colour: Colour) -> None:
        self._painter.fillPath(_path(np.clip(x, -_FAR, _FAR), np.clip(y, -_FAR, _FAR)), QColor.fromRgbF(*colour))

    def boxes(self, boxes: Any, colour: Colour) -> None:
        sides = np.clip(np.reshape(boxes, (-1, 2, 2)), -_FAR, _FAR) * self.density
        if not len(sides):
            return
        # Whole pixels, and at least one, keep thin lines sharp and alike.
        low, high = sides.min(axis=1), sides.max(axis=1)
        corner = np.floor(low + 0.5)
        size = np.maximum(np.floor(high + 0.5) - corner, 1)
        array = _array_of(QRectF, np.hstack([corner, size]) / self.density)
        painter = self._painter
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor.fromRgbF(*colour))
        painter.drawRects(*array.drawargs())
        painter.restore()

    def dots(self, x: np.ndarray, y: np.ndarray, size: float, colour: Colour) -> None:
        if not len(x):
            return
        side = 2 * math.ceil(size / 2) + 2
        with self.recording(Rect(0, 0, side, side)) as dot:
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(QColor.fromRgbF(*colour))
            self._painter.drawEllipse(QPointF(side / 2, side / 2), size / 2, size / 2)
        stamps = np.empty((len(x), 10))
        stamps[:, 0], stamps[:, 1] = np.clip(x, -_FAR, _FAR), np.clip(y, -_FAR, _FAR)
        stamps[:, 2:] = 0, 0, dot.width(), dot.height(), 1 / self.density, 1 / self.density, 0, 1
        array = _array_of(QPainter.PixmapFragment, stamps)
        self._painter.drawPixmapFragments(*array.drawargs(), dot)  # type: ignore[call-arg]

    def image(self, pixels: np.ndarray, rect: Rect) -> None:
        pixels = np.ascontiguousarray(pixels)
        self._painter.drawImage(_qt_rect(rect), pg.functions.ndarray_to_qimage(pixels, QImage.Format.Format_RGBA8888))

    @contextmanager
    def clipped(self, rect: Rect) -> Iterator[None]:
        self._painter.save()
        self._painter.setClipRect(_qt_rect(rect), Qt.ClipOperation.IntersectClip)
        try:
            yield
        finally:
            self._painter.restore()

    def reuse(self, key: Hashable, rect: Rect, draw: Callable[[], None]) -> None:
        key = key, rect.width, rect.height
        picture = self._layers.pop(key, None)
        if picture is None:
            with self.recording(rect) as picture:
                draw()
        self._layers[key] = picture
        if len(self._layers) > _KEPT_LAYERS:
            del self._layers[next(iter(self._layers))]
        self._painter.drawPixmap(QPointF(rect.left, rect.top), picture)


@dataclass
class Overlays:
    """What is drawn over a finished plot, and so moves without the plot being drawn again."""

    time: int | None = None
    spans: np.ndarray | None = None  # sorted by their start
    point: tuple[float, float] | None = None
    box: Box | None = None
    trail: list[tuple[float, float]] = field(default_factory=list)  # where a drag that draws has been
    trail_subplot: Subplot | None = None

    def draw(self, surface: Surface, subplot: Subplot, look: Look) -> None:
        plot, frame = subplot.plot, subplot.frame
        with surface.clipped(frame.rect):
            if plot.x.follows_cursor:
                self._draw_times(surface, subplot, look)
            if isinstance(plot, MapPlot) and plot.cluster is None:
                self._draw_place(surface, plot, frame, look)
            if subplot is self.trail_subplot:
                x, y = drawn_shape(subplot, self.trail)
                surface.fill(x, y, look.tone("cursor", 0.12))
                surface.lines(np.append(x, x[0]), np.append(y, y[0]), look.tone("cursor"), 1.4, dashed=True)

    def _draw_times(self, surface: Surface, subplot: Subplot, look: Look) -> None:
        frame, ruler = subplot.frame, subplot.plot.x
        if self.spans is not None:
            start, end = ruler.place(self.spans).T
            shade_spans(surface, frame, start, end, look.tone("cursor", 0.2))
        if self.time is not None:
            x, top = float(frame.x(ruler.place(self.time))), frame.rect.top
            surface.boxes([(x - 0.5, top, x + 0.5, frame.rect.bottom)], look.tone("cursor"))
            surface.fill(np.array([x - 4.5, x + 4.5, x]), np.array([top, top, top + 7]), look.tone("cursor"))

    def _draw_place(self, surface: Surface, plot: MapPlot, frame: PlotFrame, look: Look) -> None:
        projection, white = plot.projection, rgba(LIGHT.paper)
        if self.box is not None:
            south, north, west, east = self.box
            start = wrap_longitude(west, projection.centre - 180)
            along = start + np.linspace(0, min(360, east - west) if east >= west else (east - west) % 360, 90)
            lat, lon = np.r_[np.repeat([south, north], 90), south], np.r_[along, along[::-1], start]
            for turn in (0, -360) if isinstance(projection, Equirectangular) else (0,):
                x, y = projection.to_plane(lat, lon + turn, wrap=False)
                for colour, width in ((white, 3.5), (rgba(LIGHT.cursor), 1.8)):
                    surface.lines(frame.x(x), frame.y(y), colour, width)
        if self.point is not None:
            x, y = projection.to_plane(*np.array(self.point, float)[:, None])
            angles = np.linspace(0, 2 * np.pi, 25)
            for colour, width in ((white, 4.5), (rgba(LIGHT.cursor), 2.2)):
                surface.lines(frame.x(x) + 6.5 * np.sin(angles), frame.y(y) + 6.5 * np.cos(angles), colour, width)


def draws_lasso(subplot: Subplot) -> bool:
    return bool(getattr(subplot.plot, "dated_points", ()))


def drawn_shape(subplot: Subplot, trail: list[tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
    """The corners of what a drag has drawn: a lasso round points, a box on a map, or else a stretch of time."""
    rect = subplot.frame.rect
    x, y = np.clip(trail, rect[:2], rect[2:]).T
    if draws_lasso(subplot):
        return x, y
    top, bottom = y[[0, -1]] if isinstance(subplot.plot, MapPlot) else (rect.top, rect.bottom)
    return x[[0, -1, -1, 0]], np.array([top, top, bottom, bottom])
