"""Map projections of the sphere. Each gives x and y in about degrees of latitude, so maps have equal scales.

`to_sphere` gives NaN off the globe. `to_plane` puts what cannot be seen outside `rim`, where it is painted over.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from climgui.plotting.surface import Extent

_RADIUS = np.degrees(1.0)
_CONE_END = 60  # degrees into the other hemisphere
Ring = tuple[np.ndarray, np.ndarray]


def wrap_longitude(lon: Any, west: float = -180.0) -> Any:
    """Never west of `west`. `wrap_longitudes` allows a hair for stored coordinates, which would open a map's seam."""
    return (lon - west) % 360 + west


@dataclass(frozen=True)
class Equirectangular:
    """Equidistant cylindrical, with true shapes at the latitude whose cosine is `squeeze`."""

    has_seam: ClassVar[bool] = True  # it is cut along the meridian opposite `centre`
    centre: float
    squeeze: float

    def to_plane(self, lat: Any, lon: Any, *, wrap: bool = True) -> tuple[Any, Any]:
        return (wrap_longitude(lon, self.centre - 180) if wrap else lon) * self.squeeze, lat

    def to_sphere(self, x: Any, y: Any) -> tuple[Any, Any]:
        return y, x / self.squeeze

    def world(self) -> Extent:
        return Extent(self.squeeze * (self.centre - 180), self.squeeze * (self.centre + 180), -90, 90)

    def rim(self) -> Ring | None:
        return None


@dataclass(frozen=True)
class PolarStereographic:
    """About the north (1) or south (-1) pole, with north up along the meridian `centre`."""

    has_seam: ClassVar[bool] = False
    centre: float
    pole: int

    def to_plane(self, lat: Any, lon: Any, *, wrap: bool = True) -> tuple[Any, Any]:
        radius = 2 * _RADIUS * np.tan(np.radians(np.minimum(90 - self.pole * lat, 175)) / 2)
        angle = np.radians(lon - self.centre)
        return radius * np.sin(angle), -self.pole * radius * np.cos(angle)

    def to_sphere(self, x: Any, y: Any) -> tuple[Any, Any]:
        lat = self.pole * (90 - 2 * np.degrees(np.arctan(np.sqrt(x * x + y * y) / (2 * _RADIUS))))
        return lat, self.centre + np.degrees(np.arctan2(x, -self.pole * y))

    def world(self) -> Extent:
        return Extent(-300, 300, -300, 300)

    def rim(self) -> Ring | None:
        return None


@dataclass(frozen=True)
class LambertConformal:
    """A cone about the north (1) or south (-1) pole, which lies at the origin.

    A parallel has the radius `equator` * tan(45° - latitude / 2) ** `cone`, and a meridian the angle `cone` times its
    longitude from `centre`.
    """

    has_seam: ClassVar[bool] = True
    centre: float
    pole: int
    cone: float
    equator: float

    @classmethod
    def true_at(cls, first: float, second: float, centre: float) -> LambertConformal:
        """With these standard parallels. They are kept 5° from the equator and the pole, where there is no cone."""
        pole = 1 if first + second >= 0 else -1
        parallels = np.radians(np.clip(pole * np.array([first, second]), 5, 85))
        cosines, tangents = np.cos(parallels), np.tan(np.pi / 4 - parallels / 2)
        if np.ptp(parallels) < 1e-6:
            cone = np.sin(parallels[0])
        else:
            cone = np.log(cosines[0] / cosines[1]) / np.log(tangents[0] / tangents[1])
        return cls(centre, pole, float(cone), float(_RADIUS * cosines[0] / cone / tangents[0] ** cone))

    def to_plane(self, lat: Any, lon: Any, *, wrap: bool = True) -> tuple[Any, Any]:
        from_pole = np.clip(90 - self.pole * lat, 0, 91 + _CONE_END)
        radius = self.equator * np.tan(np.radians(from_pole) / 2) ** self.cone
        east = wrap_longitude(lon - self.centre) if wrap else np.clip(lon - self.centre, -180.5, 180.5)
        angle = self.cone * np.radians(east)
        return radius * np.sin(angle), -self.pole * radius * np.cos(angle)

    def to_sphere(self, x: Any, y: Any) -> tuple[Any, Any]:
        from_pole = 2 * np.degrees(np.arctan((np.sqrt(x * x + y * y) / self.equator) ** (1 / self.cone)))
        east = np.degrees(np.arctan2(x, -self.pole * y)) / self.cone
        off = np.where((np.abs(east) > 180) | (from_pole > 90 + _CONE_END), np.nan, 0)
        return self.pole * (90 - from_pole) + off, self.centre + east + off

    def world(self) -> Extent:
        x, y = self.rim()
        return Extent(x.min(), x.max(), y.min(), y.max())

    def rim(self) -> Ring:
        lat = self.pole * np.r_[90, np.full(361, -_CONE_END), 90]
        return self.to_plane(lat, self.centre + np.r_[0, np.arange(-180, 181), 0], wrap=False)


@dataclass(frozen=True)
class Orthographic:
    """The globe from far above the point at the longitude `centre` and the latitude `above`."""

    has_seam: ClassVar[bool] = False
    centre: float
    above: float

    def _seen_from_above(self, lat: Any, lon: Any) -> tuple[Any, Any, Any]:
        """Rightwards, upwards and towards the viewer, on a globe of radius 1."""
        lat, east, tilt = np.radians(lat), np.radians(lon - self.centre), np.radians(self.above)
        forward, north = np.cos(lat) * np.cos(east), np.sin(lat)
        up, near = np.cos(tilt) * north - np.sin(tilt) * forward, np.sin(tilt) * north + np.cos(tilt) * forward
        return np.cos(lat) * np.sin(east), up, near

    def faces(self, lat: Any, lon: Any) -> Any:
        return self._seen_from_above(lat, lon)[2] >= 0

    def to_plane(self, lat: Any, lon: Any, *, wrap: bool = True) -> tuple[Any, Any]:
        x, y, near = self._seen_from_above(lat, lon)
        # The far side is unfolded outwards, and so steeply that no line near the antipode cuts back across the globe.
        unfolded = (1 - near + 20 * near**8) / np.maximum(np.hypot(x, y), 1e-300)
        stretch = _RADIUS * np.where(near < 0, unfolded, 1)
        return x * stretch, y * stretch

    def to_sphere(self, x: Any, y: Any) -> tuple[Any, Any]:
        x, y, tilt = x / _RADIUS, y / _RADIUS, np.radians(self.above)
        square = 1 - x * x - y * y
        near = np.sqrt(np.where(square >= 0, square, np.nan))
        lat = np.arcsin(np.clip(np.cos(tilt) * y + np.sin(tilt) * near, -1, 1))
        return np.degrees(lat), self.centre + np.degrees(np.arctan2(x, np.cos(tilt) * near - np.sin(tilt) * y))

    def world(self) -> Extent:
        reach = 1.01 * _RADIUS
        return Extent(-reach, reach, -reach, reach)

    def rim(self) -> Ring:
        angles = np.linspace(0, 2 * np.pi, 361)
        return _RADIUS * np.cos(angles), _RADIUS * np.sin(angles)


Projection = Equirectangular | PolarStereographic | LambertConformal | Orthographic


def suits_polar_view(south: float, north: float, lon_span: float) -> bool:
    nearest, farthest = sorted((abs(south), abs(north)))
    if south * north <= 0:
        return False
    ring = lon_span > 270 and nearest >= 15 and farthest >= 60
    return ring or (nearest + farthest >= 2 * 68 and nearest >= 45)


def projection_for(
    south: float, north: float, west: float, east: float, name: str | None, centre: tuple[float, float] | None = None
) -> Projection:
    """The one of that name, or the usual one, fitted to these bounds unless a `centre` (lat, lon) is given."""
    is_ring, is_tall = east - west > 340, north - south > 100
    lat, lon = centre or ((south + north) / 2, 0.0 if is_ring else (west + east) / 2)
    at_pole = suits_polar_view(south, north, east - west)
    if name == "polar" or (name is None and at_pole):
        return PolarStereographic(lon, 1 if lat >= 0 else -1)
    if name == "lambert":
        lat = 45 if is_tall and not centre else lat
        apart = 15 if is_tall else (north - south) / 3  # a sixth of the way in from each edge
        return LambertConformal.true_at(lat - apart, lat + apart, lon)
    if name == "orthographic":
        if is_ring and not centre:
            lat = float(np.copysign(90, lat)) if at_pole else 30 if is_tall else lat
        return Orthographic(lon, lat)
    return Equirectangular(lon, 1.0 if is_tall else max(0.2, np.cos(np.radians(lat))))
