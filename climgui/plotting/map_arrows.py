"""Arrows of wind or current on a map."""

from __future__ import annotations

import numpy as np

from climgui.core.formatting import with_units
from climgui.core.views import Arrows
from climgui.plotting.colours import LIGHT, is_light, rgba
from climgui.plotting.map_grid import MapGrid
from climgui.plotting.plot import SWATCH, LegendEntry, arrow_lines
from climgui.plotting.projections import Projection
from climgui.plotting.surface import PlotFrame, Surface

_SPACING = 24
_STEP = 1e-3  # degrees, to find how a direction lies on the page


class ArrowField:
    """An arrow for the `reference` speed is as long as the one in the legend."""

    def __init__(self, grid: MapGrid, arrows: Arrows) -> None:
        self._grid, self._reference, self._units = grid, arrows.reference, arrows.units
        self._east, self._north = np.ravel(arrows.east), np.ravel(arrows.north)
        self.entry = LegendEntry(f"{arrows.label} {with_units(arrows.reference, arrows.units)}", "arrow", None, "ink")

    def draw(
        self, surface: Surface, frame: PlotFrame, projection: Projection, cells: np.ndarray, pixels: np.ndarray
    ) -> None:
        """`cells` and `pixels` are the field's image. Arrows are dark on its light colours, and light on its dark."""
        rows, columns = (
            (np.arange(_SPACING / 2, length, _SPACING) * count / length).astype(int)
            for length, count in zip((frame.rect.height, frame.rect.width), cells.shape, strict=True)
        )
        under, light = cells[np.ix_(rows, columns)].ravel(), is_light(pixels[np.ix_(rows, columns)]).ravel()
        cell, first = np.unique(under, return_index=True)
        cell, light = cell[cell >= 0], light[first][cell >= 0]
        x, y, across, down = self._on_page(frame, projection, cell)
        for own, ink in ((light, LIGHT.ink), (~light, LIGHT.paper)):
            surface.lines(*arrow_lines(x[own], y[own], across[own], down[own]), rgba(ink, 0.9), 1)

    def _on_page(self, frame: PlotFrame, projection: Projection, cell: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each arrow's middle, and its reach rightwards and downwards."""
        lat, lon = (degrees[cell] for degrees in self._grid.centres)
        east, north = self._east[cell], self._north[cell]
        speed, lat = np.hypot(east, north), lat.clip(-89.9, 89.9)
        step = _STEP / np.where(speed > 0, speed, np.nan)
        x, y = projection.to_plane(lat, lon)
        ahead = projection.to_plane(lat + north * step, lon + east * step / np.cos(np.radians(lat)))
        bearing, length = np.arctan2(ahead[0] - x, ahead[1] - y), SWATCH * speed / self._reference
        return frame.x(x), frame.y(y), length * np.sin(bearing), -length * np.cos(bearing)

    def describe(self, cell: int) -> str:
        east, north = float(self._east[cell]), float(self._north[cell])
        if not np.hypot(east, north) > 0:
            return ""
        origin = np.degrees(np.arctan2(-east, -north)) % 360
        return f"arrow {with_units(np.hypot(east, north), self._units)} from {origin:.0f}°"
