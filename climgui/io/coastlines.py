"""The shipped land outlines and borders.

For each detail and kind the file holds `sizes`, the number of points in each piece, and `steps`, the differences
between successive (longitude, latitude) points in 250ths of a degree. Longitude runs on past 180 within a piece.
"""

from functools import cache
from typing import Literal

import numpy as np

from climgui.core.machine import resource

_STEPS_A_DEGREE = 250


class Outlines:
    def __init__(self, lon: np.ndarray, lat: np.ndarray, sizes: np.ndarray) -> None:
        ends = np.cumsum(sizes)
        self.west, self.south = (np.minimum.reduceat(values, ends - sizes) for values in (lon, lat))
        self.east, self.north = (np.maximum.reduceat(values, ends - sizes) for values in (lon, lat))
        self._lon, self._lat = (np.insert(values, ends, np.nan) for values in (lon, lat))
        self._sizes = sizes + 1

    def within(
        self, south: float, north: float, west: float, east: float, smallest: float = 0, repeat: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Latitudes and longitudes of the pieces that reach into a box, each followed by NaN.

        Longitudes are shifted by whole turns to meet the box, and with `repeat` a piece comes at both its ends.
        Pieces under `smallest` degrees across are left out.
        """
        wanted = (self.north >= south) & (self.south <= north)
        wanted &= np.maximum(self.east - self.west, self.north - self.south) >= smallest
        lats, lons = [], []
        for turn in (-360, 0, 360):
            pieces = wanted & (self.east + turn > west) & (self.west + turn < east)
            wanted &= repeat | ~pieces
            points = np.repeat(pieces, self._sizes)
            lats.append(self._lat[points])
            lons.append(self._lon[points] + turn)
        return np.concatenate(lats), np.concatenate(lons)


@cache
def outlines(kind: Literal["land", "borders"], detail: Literal["coarse", "fine"]) -> Outlines:
    with np.load(resource("coastlines.npz")) as file:
        lon, lat = np.cumsum(file[f"{detail}_{kind}_steps"], axis=1) / _STEPS_A_DEGREE
        return Outlines(lon, lat, file[f"{detail}_{kind}_sizes"])
