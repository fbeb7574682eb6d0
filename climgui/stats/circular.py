"""Directions in degrees: their means, differences and interpolation. A mean is that of their unit vectors."""

import numpy as np
from numpy.typing import DTypeLike

_CANCELLED = 1e-9  # the length below which a sum of unit vectors points nowhere
_DECIMALS = 9  # so that the mean of 10° and 30° is 20°, and not 19.999999999999996°
# By the number of directions that a record can hold, the sectors that take an equal share of them.
_EVEN_SECTORS = {4: 4, 8: 8, 12: 12, 16: 16, 18: 18, 24: 24, 32: 16, 36: 12, 72: 24}
_ROUNDING = 0.6  # degrees; NNE is often written as 22 or 23


def as_vectors(degrees: np.ndarray, dtype: DTypeLike = float) -> np.ndarray:
    """Unit vectors as complex numbers, cos + i sin, which can be summed and weighted. `dtype` is that of each part."""
    angles = np.radians(degrees, dtype=dtype)
    vectors = np.empty(angles.shape, np.result_type(angles, 1j))
    vectors.real, vectors.imag = np.cos(angles), np.sin(angles)
    return vectors


def as_degrees(vectors: np.ndarray, dtype: DTypeLike = float, *, rounded: bool = True) -> np.ndarray:
    """The directions of sums or means of `as_vectors`, as `on_circle` gives them. NaN where the vectors cancel."""
    degrees = np.where(np.abs(vectors) < _CANCELLED, np.nan, np.angle(vectors, deg=True))
    return on_circle(degrees, dtype, rounded=rounded)


def on_circle(degrees: np.ndarray, dtype: DTypeLike = float, *, rounded: bool = True) -> np.ndarray:
    """The same directions from 0 up to, but never at, 360. They are `rounded` to nine decimals."""
    if rounded:
        degrees = degrees.round(_DECIMALS)
    turned = (degrees - 360 * np.floor(degrees / 360)).astype(dtype)  # several times as fast as `% 360`
    return turned * (turned < 360)  # a value just below 360 may be rounded up to it


def circular_mean(degrees: np.ndarray, axis: int | tuple[int, ...] | None = None) -> np.ndarray:
    """The mean direction along `axis`. NaN where one is missing, or where they cancel."""
    return as_degrees(as_vectors(degrees).mean(axis=axis))


def circular_difference(degrees: np.ndarray | float, origin: np.ndarray | float) -> np.ndarray:
    """`degrees - origin` the short way round, from -180 up to 180."""
    return (np.subtract(degrees, origin) + 180) % 360 - 180


def angle_between(degrees: np.ndarray, other: np.ndarray | float) -> np.ndarray:
    """How far apart two directions are, from 0 to 180."""
    apart = np.abs(degrees - other) % 360
    return np.minimum(apart, 360 - apart)


def circular_interpolation(
    start: np.ndarray, end: np.ndarray, share: np.ndarray, dtype: DTypeLike = float
) -> np.ndarray:
    """The direction that lies `share`, from 0 to 1, of the short way from `start` to `end`."""
    return on_circle(start + share * circular_difference(end, start), dtype)


def suitable_sectors(degrees: np.ndarray, wanted: int) -> int:
    """`wanted`, unless the directions come in steps of 5° or more that so many sectors would share out unevenly.

    Directions in steps of 15° fall into 16 sectors by ones and twos, which draws false spikes; they get 24.
    """
    known = np.ravel(degrees)[:: np.size(degrees) // 50_000 + 1].astype(float)
    known = known[np.isfinite(known) & (known != 0)]  # 0 often stands for a calm, whatever the steps
    if len(np.unique(known.round() % 360)) < 3:
        return wanted
    for count, sectors in _EVEN_SECTORS.items():
        phases = count * known  # alike for all the directions that lie whole steps apart
        if np.mean(angle_between(phases, circular_mean(phases)) <= count * _ROUNDING) >= 0.95:
            return wanted if count % wanted == 0 else sectors
    return wanted
