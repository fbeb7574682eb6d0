"""What is drawn over a finished plot, and so moves without the plot being drawn again."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from climgui.plotting.colours import LIGHT, rgba
from climgui.plotting.map import MapPlot
from climgui.plotting.map_grid import PolarStereographic, wrap_longitude
from climgui.plotting.marks import shade_spans
from climgui.plotting.page import Subplot
from climgui.plotting.surface import Look, PlotFrame, Surface

Box = tuple[float, float, float, float]  # south, north, west, east


@dataclass
class Overlays:
    time: int | None = None
    spans: np.ndarray | None = None  # sorted by their start
    point: tuple[float, float] | None = None
    box: Box | None = None
    trail: list[tuple[float, float]] = field(default_factory=list)  # where a drag that draws has been
    trail_panel: Subplot | None = None

    def draw(self, surface: Surface, panel: Subplot, look: Look) -> None:
        plot, frame = panel.plot, panel.frame
        with surface.clipped(frame.rect):
            if plot.x.follows_cursor:
                self._draw_times(surface, panel, look)
            if isinstance(plot, MapPlot) and plot.cluster is None:
                self._draw_place(surface, plot, frame, look)
            if panel is self.trail_panel:
                x, y = drawn_shape(panel, self.trail)
                surface.fill(x, y, look.tone("cursor", 0.12))
                surface.lines(np.append(x, x[0]), np.append(y, y[0]), look.tone("cursor"), 1.4, dashed=True)

    def _draw_times(self, surface: Surface, panel: Subplot, look: Look) -> None:
        frame, ruler = panel.frame, panel.plot.x
        if self.spans is not None:
            start, end = ruler.place(self.spans).T
            shade_spans(surface, frame, start, end, look.tone("cursor", 0.2))
        if self.time is not None:
            x, top = float(frame.x(ruler.place(self.time))), frame.rect.top
            surface.boxes([(x - 0.5, top, x + 0.5, frame.rect.bottom)], look.tone("cursor"))
            surface.fill(np.array([x - 4.5, x + 4.5, x]), np.array([top, top, top + 7]), look.tone("cursor"))

    def _draw_place(self, surface: Surface, plot: MapPlot, frame: PlotFrame, look: Look) -> None:
        projection, white = plot.plane(look).projection, rgba(LIGHT.paper)
        if self.box is not None:
            south, north, west, east = self.box
            start = wrap_longitude(west, projection.centre - 180)
            along = start + np.linspace(0, min(360, east - west) if east >= west else (east - west) % 360, 90)
            lat, lon = np.r_[np.repeat([south, north], 90), south], np.r_[along, along[::-1], start]
            for turn in (0,) if isinstance(projection, PolarStereographic) else (0, -360):
                x, y = projection.to_plane(lat, lon + turn, wrap=False)
                for colour, width in ((white, 3.5), (rgba(LIGHT.cursor), 1.8)):
                    surface.lines(frame.x(x), frame.y(y), colour, width)
        if self.point is not None:
            x, y = projection.to_plane(*np.array(self.point, float)[:, None])
            angles = np.linspace(0, 2 * np.pi, 25)
            for colour, width in ((white, 4.5), (rgba(LIGHT.cursor), 2.2)):
                surface.lines(frame.x(x) + 6.5 * np.sin(angles), frame.y(y) + 6.5 * np.cos(angles), colour, width)


def draws_lasso(panel: Subplot) -> bool:
    return bool(getattr(panel.plot, "dated_points", ()))


def drawn_shape(panel: Subplot, trail: list[tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
    """The corners of what a drag has drawn: a lasso round points, a box on a map, or else a stretch of time."""
    rect = panel.frame.rect
    x, y = np.clip(trail, rect[:2], rect[2:]).T
    if draws_lasso(panel):
        return x, y
    top, bottom = y[[0, -1]] if isinstance(panel.plot, MapPlot) else (rect.top, rect.bottom)
    return x[[0, -1, -1, 0]], np.array([top, top, bottom, bottom])
