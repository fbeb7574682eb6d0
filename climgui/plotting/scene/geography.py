"""What a map shows besides its data: land, coastlines, borders, and lines of latitude and longitude."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np

from climgui.core.formatting import latitude_text, longitude_text
from climgui.io.coastlines import outlines
from climgui.plotting.palette import LIGHT, rgba
from climgui.plotting.projections import Polar, Projection, longitude_range
from climgui.plotting.scene.surface import Frame, Look, Rect, Surface, Window
from climgui.plotting.thinning import without_repeats
from climgui.plotting.ticks import Ticks, degree_step, multiples

_FINE_BELOW = 0.02  # degrees a unit of the page


def degrees_in_sight(projection: Projection, window: Window) -> tuple[float, float, float, float]:
    """South, north, west and east."""
    if not isinstance(projection, Polar):
        return window.bottom, window.top, window.left / projection.squeeze, window.right / projection.squeeze
    lat, lon = projection.to_sphere(*np.meshgrid(np.linspace(*window[:2], 25), np.linspace(*window[2:], 25)))
    if window.left < 0 < window.right and window.bottom < 0 < window.top:
        return (lat.min(), 90, -180, 180) if projection.pole > 0 else (-90, lat.max(), -180, 180)
    return lat.min(), lat.max(), *longitude_range(lon)


@lru_cache(maxsize=8)
def _outlines_in_sight(
    kind: Literal["land", "borders"], projection: Projection, frame: Frame, density: float
) -> tuple[np.ndarray, np.ndarray]:
    unit = (frame.window.top - frame.window.bottom) / frame.rect.height
    south, north, west, east = degrees_in_sight(projection, frame.window)
    world = outlines(kind, "fine" if unit < _FINE_BELOW else "coarse")
    lat, lon = world.within(south, north, west, east, 1.2 * unit, repeat=not isinstance(projection, Polar))
    x, y = projection.to_plane(lat, lon, wrap=False)
    # What is out of sight is pressed against the outside of the frame, where it thins to almost nothing.
    left, top, right, bottom = frame.rect.grown(4)
    x, y = without_repeats(frame.x(x).clip(left, right), frame.y(y).clip(top, bottom), 1.2 / min(density, 2))
    along_edge = np.zeros(len(x), bool)
    for values, sides in ((x, (left, right)), (y, (top, bottom))):
        along_edge[1:-1] |= (values[:-2] == values[2:]) & (values[1:-1] == values[2:]) & np.isin(values[2:], sides)
    return x[~along_edge], y[~along_edge]


def _placed(
    kind: Literal["land", "borders"], surface: Surface, frame: Frame, projection: Projection
) -> tuple[np.ndarray, np.ndarray]:
    at_origin = Frame(Rect(0, 0, frame.rect.width, frame.rect.height), frame.window)
    x, y = _outlines_in_sight(kind, projection, at_origin, surface.density)
    return x + frame.rect.left, y + frame.rect.top


def draw_land(surface: Surface, frame: Frame, projection: Projection, look: Look) -> None:
    surface.fill(*_placed("land", surface, frame, projection), look.tone("land"))


def draw_lines(
    surface: Surface, frame: Frame, projection: Projection, look: Look, over_field: bool, shaded: bool
) -> None:
    """Over a field the coast is dark with a pale edge, which shows on any colour and in both themes.

    Under contours the land is `shaded` and its edge is soft, so that the two kinds of line are told apart.
    """
    ink = LIGHT.ink if over_field else look.theme.muted
    small = frame.rect.width * frame.rect.height < 200**2
    if isinstance(projection, Polar) or not over_field:
        surface.lines(*_graticule(frame, projection), rgba(look.theme.muted, 0.35), 0.6)
    if not (small or shaded):
        surface.lines(*_placed("borders", surface, frame, projection), rgba(ink, 0.3 if over_field else 0.45), 0.6)
    x, y = _placed("land", surface, frame, projection)
    if shaded:
        surface.fill(x, y, rgba(ink, 0.09))
    if isinstance(projection, Polar) and projection.pole < 0:  # Antarctica's outline is closed through the pole
        x = np.where(np.hypot(x - frame.x(0), y - frame.y(0)) < 1e-6, np.nan, x)
    if over_field and not shaded:
        surface.lines(x + 0.7, y + 0.7, rgba(LIGHT.paper, 0.55), 0.8)
    surface.lines(x, y, rgba(ink, 0.5 if shaded else 0.65 if small else 0.9), 0.6 if small else 0.8)


def _step(low: float, high: float, count: float) -> float:
    step = degree_step((high - low) / count)
    return step if len(multiples(low, high, step)) > 1 else degree_step(step / 2.5)


def _steps(frame: Frame, projection: Projection) -> tuple[float, float]:
    south, north, west, east = degrees_in_sight(projection, frame.window)
    across = max(frame.rect.width / 56, 2.5) * (1.7 if isinstance(projection, Polar) else 1)
    lon_step = 30 if isinstance(projection, Polar) and east - west > 180 else _step(west, east, across)
    return _step(south, north, max(frame.rect.height / 36, 2.5)), lon_step


def _graticule(frame: Frame, projection: Projection) -> tuple[np.ndarray, np.ndarray]:
    south, north, west, east = degrees_in_sight(projection, frame.window)
    lat_step, lon_step = _steps(frame, projection)
    along = np.append(np.linspace(-0.02, 1.02, 120 if isinstance(projection, Polar) else 2), np.nan)
    parallels = np.broadcast_arrays(multiples(south, north, lat_step)[:, None], west + along * (east - west))
    meridians = np.broadcast_arrays(south + along * (north - south), multiples(west, east, lon_step)[:, None])
    lat, lon = (np.append(a, b) for a, b in zip(parallels, meridians, strict=True))
    x, y = projection.to_plane(lat.clip(-90, 90), lon, wrap=False)
    return frame.x(x), frame.y(y)


def degree_ticks(frame: Frame, projection: Projection) -> tuple[Ticks, Ticks]:
    """Where meridians cross the bottom edge, and parallels the left."""
    window, (lat_step, lon_step) = frame.window, _steps(frame, projection)
    x, y = np.linspace(*window[:2], 200), np.linspace(*window[2:], 200)
    lon = np.unwrap(projection.to_sphere(x, np.full(200, window.bottom))[1], period=360)
    lat = projection.to_sphere(np.full(200, window.left), y)[0]
    return _crossings(x, lon, lon_step, longitude_text), _crossings(y, lat, lat_step, latitude_text)


def _crossings(places: np.ndarray, degrees: np.ndarray, step: float, write: Callable[[float, int], str]) -> Ticks:
    line = np.floor(degrees / step)
    ticks = []
    for at in np.flatnonzero(np.diff(line)):
        value = step * max(line[at], line[at + 1])
        share = (value - degrees[at]) / (degrees[at + 1] - degrees[at])
        ticks.append((places[at] + share * (places[at + 1] - places[at]), write(value, 4)))
    return ticks


def load_outlines(fine: bool) -> None:
    """Read ahead, on a worker, what drawing will need."""
    for kind in ("land", "borders"):
        outlines(kind, "coarse")
        if fine:
            outlines(kind, "fine")
