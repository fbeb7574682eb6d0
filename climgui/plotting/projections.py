"""The two map projections. Both give x and y in about degrees of latitude, so a map is drawn with equal scales."""

from dataclasses import dataclass
from typing import Any

import numpy as np

_POLAR_SCALE = np.degrees(2.0)


def wrapped(lon: Any, west: float = -180.0) -> Any:
    return (lon - west) % 360 + west


def longitude_range(lon: np.ndarray) -> tuple[float, float]:
    """West and east ends of the shortest arc that holds all the longitudes. East may exceed 180."""
    known = np.unique(np.round(wrapped(lon[np.isfinite(lon)].astype(float)), 4))
    gaps = np.diff(known, append=known[0] + 360)
    widest = len(gaps) - 1 - int(np.argmax(gaps[::-1]))
    west = float(known[(widest + 1) % len(known)])
    return west, west + 360 - float(gaps[widest])


def unit_vectors(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    lat, lon = np.radians(lat, dtype=float), np.radians(lon, dtype=float)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


@dataclass(frozen=True)
class Rectangular:
    """Equidistant cylindrical, with true shapes at the latitude whose cosine is `squeeze`."""

    centre: float
    squeeze: float

    def to_plane(self, lat: Any, lon: Any, *, wrap: bool = True) -> tuple[Any, Any]:
        return (wrapped(lon, self.centre - 180) if wrap else lon) * self.squeeze, lat

    def to_sphere(self, x: Any, y: Any) -> tuple[Any, Any]:
        return y, x / self.squeeze


@dataclass(frozen=True)
class Polar:
    """Polar stereographic about the north (1) or south (-1) pole, with north up along the meridian `centre`."""

    centre: float
    pole: int

    def to_plane(self, lat: Any, lon: Any, *, wrap: bool = True) -> tuple[Any, Any]:
        radius = _POLAR_SCALE * np.tan(np.radians(np.minimum(90 - self.pole * lat, 175)) / 2)
        angle = np.radians(lon - self.centre)
        return radius * np.sin(angle), -self.pole * radius * np.cos(angle)

    def to_sphere(self, x: Any, y: Any) -> tuple[Any, Any]:
        lat = self.pole * (90 - 2 * np.degrees(np.arctan(np.sqrt(x * x + y * y) / _POLAR_SCALE)))
        return lat, self.centre + np.degrees(np.arctan2(x, -self.pole * y))


Projection = Rectangular | Polar


def suits_polar_view(south: float, north: float, lon_span: float) -> bool:
    nearest, farthest = sorted((abs(south), abs(north)))
    if south * north <= 0:
        return False
    ring = lon_span > 270 and nearest >= 15 and farthest >= 60
    return ring or (nearest + farthest >= 2 * 68 and nearest >= 45)


def projection_for(south: float, north: float, west: float, east: float, polar: bool) -> Projection:
    centre = 0.0 if east - west > 340 else (west + east) / 2
    if polar:
        return Polar(centre, 1 if south + north >= 0 else -1)
    return Rectangular(centre, 1.0 if north - south > 100 else max(0.2, np.cos(np.radians((south + north) / 2))))
