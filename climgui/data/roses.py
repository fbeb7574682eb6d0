"""The parts of a rose: sectors of direction, classes of strength, calms, and the share of the time in each."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from climgui.cf.quantities import Attrs, quantity_of
from climgui.cf.reports import local_steps
from climgui.cf.time_axis import TimeAxis
from climgui.cf.units import conversion
from climgui.core.formatting import round_step

_CALM_WIND = 0.5  # m/s
_TIE = 1e-4  # of a class's width, by which a value on an edge may miss it after a change of units
_CLASSES = 6


def sectors_of(degrees: np.ndarray, count: int) -> np.ndarray:
    """The sector of each direction, of which 0 is centred on north; -1 where it is missing."""
    position = degrees * (count / 360)
    position += count + 0.5 + 1e-9
    return np.where(np.isnan(degrees), -1, np.nan_to_num(position, copy=False).astype(np.int16) % count)


@dataclass(frozen=True)
class ValueClasses:
    """Classes of equal width with round edges in the quantity's usual `units`. The first and last are open."""

    units: str
    scale: float  # from the variable's own units
    offset: float
    low: float
    width: float
    count: int

    @classmethod
    def spanning(cls, low: float, high: float, attrs: Attrs, about: int) -> ValueClasses:
        """From `low` to `high`, in the variable's own units."""
        units, scale, offset = _usual_units(attrs)
        low, high = (float(f"{end * scale + offset:.5g}") for end in (low, high))
        width = round_step((high - low) / about, nearest=True)
        first = math.floor(low / width + _TIE)
        return cls(units, scale, offset, first * width, width, math.floor(high / width + _TIE) - first + 1)

    def of(self, values: np.ndarray) -> np.ndarray:
        """The class of each value. One on an edge is in the class above."""
        position = values * (self.scale / self.width)
        position += (self.offset - self.low) / self.width + _TIE
        return position.clip(0, self.count - 1, out=position).astype(np.int16)

    @property
    def names(self) -> list[str]:
        edges = [f"{self.low + self.width * edge:z.6g}" for edge in range(self.count)]
        between = " to " if self.low < 0 else "–"
        return [f"{low}{between}{high}" for low, high in pairwise(edges)] + [f"≥ {edges[-1]}"]


def is_calm(values: np.ndarray, attrs: Attrs) -> np.ndarray:
    """Where there is no direction to speak of: a wind under 0.5 m/s, and anything else at zero."""
    if quantity_of(attrs).family == "wind_speed":
        return values < _CALM_WIND * (1 - _TIE) / _usual_units(attrs)[1]
    return values == 0 if quantity_of(attrs).bounds[0] == 0 else np.zeros(len(values), bool)


def _usual_units(attrs: Mapping[Any, Any]) -> tuple[str, float, float]:
    quantity, own = quantity_of(attrs), str(attrs.get("units", ""))
    change = conversion(own, quantity.units) if own and quantity.units and not quantity.is_difference else None
    return (own, 1, 0) if change is None or change.step_power else (quantity.units, change.scale, change.offset)


class RoseShares(NamedTuple):
    """In % of the time that is calm or has a direction."""

    shares: np.ndarray  # (sector, class)
    calm: float
    classes: ValueClasses


def rose_shares(values: np.ndarray, attrs: Attrs, degrees: np.ndarray, axis: TimeAxis, count: int) -> RoseShares | None:
    """Of (time,) strengths and directions, in `count` sectors. `None` if no time but a calm has both.

    Each value counts for the time that it stands for.
    """
    sector, calm = sectors_of(degrees, count), is_calm(values, attrs)
    blowing = np.isfinite(values) & (sector >= 0) & ~calm
    if not blowing.any():
        return None
    seconds = np.maximum(local_steps(axis), 1)
    weights = 100 * seconds / seconds[blowing | calm].sum()
    classes = ValueClasses.spanning(0, float(np.quantile(values[blowing], 0.99)), attrs, _CLASSES)
    cell = sector[blowing].astype(int) * classes.count + classes.of(values[blowing])
    shares = np.bincount(cell, weights[blowing], count * classes.count).reshape(count, -1)
    return RoseShares(shares, float(weights[calm].sum()), classes)
