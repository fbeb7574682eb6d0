"""Positions and areas on the sphere, and interpolation from one grid to another."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from climgui.core.formatting import latitude_text, longitude_text

if TYPE_CHECKING:
    import xarray as xr
    from scipy.sparse import csr_array

EARTH_RADIUS_KM = 6371.0088
_EDGE_DEGREES = 1e-4  # coordinates stored as float32 miss a box's edge by less than this
_SAME_PLACE = 1e-6  # on a sphere of radius 1, about 6 m
_NEIGHBOURS = 12  # cells that a plane is fitted through


def space_dims(data: xr.Dataset | xr.DataArray) -> tuple[str, ...]:
    """The spatial dimensions of what `Source.read` gives; none for a single series."""
    return tuple(dim for dim in ("site", "lat", "lon", "y", "x") if dim in data.dims)


def area_weights(data: xr.Dataset | xr.DataArray) -> np.ndarray:
    """Each cell's share of the area, shaped like `space_dims`. Sites count equally."""
    dims = space_dims(data)
    if len(dims) == 2:
        areas = cell_areas(data["lat"].to_numpy(), data["lon"].to_numpy())
    else:
        areas = np.ones([data.sizes[dim] for dim in dims])
    return areas / areas.sum()


def cell_areas(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Relative areas on a regular grid (the two axes) or a curvilinear one (two-dimensional positions)."""
    if lat.ndim == 1:
        edges = np.radians(np.clip(_edges(lat), -90, 90))
        return np.abs(np.outer(np.diff(np.sin(edges)), np.diff(_edges(lon))))
    if min(lat.shape) < 2:
        return np.ones(lat.shape)
    along_y, along_x = np.gradient(unit_vectors(lat, lon), axis=(0, 1))
    return np.nan_to_num(np.linalg.norm(np.cross(along_y, along_x), axis=-1))


def _edges(centres: np.ndarray) -> np.ndarray:
    if len(centres) == 1:
        return centres + np.array([-0.5, 0.5])
    outer = np.concatenate([[2 * centres[0] - centres[1]], centres, [2 * centres[-1] - centres[-2]]])
    return (outer[1:] + outer[:-1]) / 2


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
    """(..., 3) positions in degrees as points on the unit sphere."""
    north, east = np.broadcast_arrays(np.radians(lat, dtype=float), np.radians(lon, dtype=float))
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=-1)


def positions_of(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latitudes and longitudes, in degrees, at which (..., 3) vectors of any length point."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def cell_vectors(data: xr.Dataset | xr.DataArray) -> np.ndarray:
    """(cell, 3) every cell or site as a point on the unit sphere, in storage order."""
    sizes = {dim: data.sizes[dim] for dim in space_dims(data)}
    return unit_vectors(*(data[axis].variable.set_dims(sizes).to_numpy().ravel() for axis in ("lat", "lon")))


def mean_position(lat: np.ndarray, lon: np.ndarray, axis: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The centre of several positions, right across the date line and the poles."""
    return positions_of(unit_vectors(lat, lon).sum(axis))


def bearing_of_y(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Where a curvilinear grid's y axis points, in degrees clockwise from north."""
    along_y = np.gradient(unit_vectors(lat, lon), axis=0)
    east, north = unit_vectors(0, lon + 90), unit_vectors(lat + 90, lon)
    return np.degrees(np.arctan2((along_y * east).sum(-1), (along_y * north).sum(-1)))


def great_circle_km(lat: ArrayLike, lon: ArrayLike, point: tuple[float, float]) -> np.ndarray:
    """Distances from a point. `lat` and `lon` broadcast, so pass `lat[:, None]` for a regular grid."""
    north, east = np.radians(lat, dtype=float), np.radians(lon, dtype=float)
    to_north, to_east = np.radians(point)
    half = np.sin((north - to_north) / 2) ** 2 + np.cos(north) * np.cos(to_north) * np.sin((east - to_east) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.clip(half, 0, 1)))


def nearest_cell(
    lat: np.ndarray, lon: np.ndarray, point: tuple[float, float], usable: np.ndarray | None = None
) -> tuple[int, ...]:
    """The index of the nearest position, among the `usable` ones if given. Broadcasts as `great_circle_km`."""
    distances = great_circle_km(lat, lon, point)
    known = ~np.isnan(distances)
    distances = np.where(known if usable is None else known & usable, distances, np.inf)
    return tuple(map(int, np.unravel_index(distances.argmin(), distances.shape)))


def wrap_longitudes(lon: ArrayLike, west: float = -180) -> np.ndarray:
    """The same meridians, from `west` up to 360 further east. Those already there keep their exact values."""
    lon = np.asarray(lon, float)
    return lon - 360 * np.floor((lon - west + _EDGE_DEGREES) / 360)


def signed_longitudes(lon: ArrayLike) -> np.ndarray:
    """Longitudes of 0 to 360 as -180 to 180. Unlike `wrap_longitudes`, it leaves a place at 180 as it is written."""
    lon = np.asarray(lon)
    return np.where(lon > 180, lon - 360, lon)


def within_latitudes(lat: np.ndarray, south: float, north: float) -> np.ndarray:
    return (lat >= south - _EDGE_DEGREES) & (lat <= north + _EDGE_DEGREES)


def within_longitudes(lon: np.ndarray, west: float, east: float) -> np.ndarray:
    """Going east from `west`, so that 170 to -170 crosses the date line."""
    width = 360 if east - west >= 360 else (east - west) % 360
    return wrap_longitudes(lon, west) <= west + width + _EDGE_DEGREES


def format_position(lat: float, lon: float) -> str:
    """Such as `71.5°N 8.25°W`."""
    return f"{latitude_text(float(lat))} {longitude_text(float(lon))}"


def same_cells(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two sets of `cell_vectors` are the same places in the same order."""
    return first.shape == second.shape and bool(np.abs(first - second).max() < _SAME_PLACE)


class Regridding(NamedTuple):
    """Interpolation by a plane fitted through the nearest cells. That serves any grid, masks and edges included."""

    weights: csr_array  # (target, source)
    outside: np.ndarray  # (target,) more than one cell from any source, so that its value is an extrapolation
    copied: np.ndarray  # (target,) at a source cell, whose value it takes as it is

    @classmethod
    def between(cls, source: np.ndarray, target: np.ndarray) -> Regridding:
        """From the `cell_vectors` of the cells that have values, and of those that are to get them."""
        from scipy.sparse import csr_array
        from scipy.spatial import KDTree

        tree = KDTree(source)
        spacing = np.median(tree.query(source, min(5, len(source)))[0][:, -1])
        distance, nearest = tree.query(target, min(_NEIGHBOURS, len(source)))
        outside, copied = distance[:, 0] > spacing, distance[:, 0] < _SAME_PLACE
        weights = _plane_weights((source[nearest] - target[:, None]) / spacing, target)
        weights[copied] = np.eye(1, nearest.shape[1])
        starts = np.arange(len(target) + 1) * nearest.shape[1]
        return cls(csr_array((weights.ravel(), nearest.ravel(), starts), (len(target), len(source))), outside, copied)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """(time, source) values, without NaN, as (time, target)."""
        return (self.weights @ values.T).T


def _plane_weights(offsets: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The share of each neighbour in a weighted least-squares plane's value at the target."""
    closeness = 1 / ((offsets**2).sum(axis=2) + 1e-4) ** 2
    along_surface = offsets - np.vecdot(offsets, target[:, None])[..., None] * target[:, None]
    design = np.concatenate([np.ones((*closeness.shape, 1)), along_surface], axis=2)
    weighted = (design * closeness[..., None]).swapaxes(1, 2)
    # The ridge leaves a slope at zero in a direction that the neighbours do not span.
    return np.linalg.solve(weighted @ design + np.diag([0, 1e-6, 1e-6, 1e-6]), weighted)[:, 0]
