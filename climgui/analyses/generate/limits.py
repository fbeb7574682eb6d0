"""Physical limits, learnt from the record and kept in every generated step."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.cf.units import measures, same_units

_RECORDING_ERRORS = 0.002  # the share of steps that may break an order which still counts as physical
_FULL_ICE = 0.95  # of complete cover


@dataclass(frozen=True, eq=False)
class PhysicalLimits:
    columns: tuple[RecordColumn, ...]
    rounded: np.ndarray  # (column,) whether it is kept at the record's precision
    orders: list[tuple[int, int]]  # the first column is never above the second
    steepness: list[tuple[int, int, float]]  # height, period, and the greatest height / period²
    ice: list[tuple[int, int, float, float]]  # ice, height, a cover, and the highest wave at or above that cover

    @classmethod
    def of(cls, record: GeneratorRecord, changed: np.ndarray) -> PhysicalLimits:
        """Columns with a climate change are not rounded, since a small change would be rounded away."""
        columns, series = record.columns, record.values[record.complete].T.copy()
        orders, steepness, ice = [], [], []
        for site in {column.site for column in columns}:
            for a, b in permutations([i for i, column in enumerate(columns) if column.site == site], 2):
                kinds = (columns[a].kind, columns[b].kind)
                if kinds == ("wave height", "wave period") and (moving := series[b] > 0).any():
                    steepness.append((a, b, float((series[a, moving] / series[b, moving] ** 2).max())))
                elif kinds == ("ice", "wave height"):
                    ice += [(a, b, *limit) for limit in _ice_limits(columns[a], series[a], series[b])]
                elif _is_below(columns[a], columns[b], series[a], series[b]):
                    orders.append((a, b))
        # From the top down, so that one pass settles a chain such as minimum, mean, maximum.
        means, first = series.mean(axis=1), {column.kind: column for column in reversed(columns) if column.kind}
        alike = [first.get(column.kind, column) for column in columns]
        orders.sort(key=lambda pair: -columns[pair[1]].in_units_of(alike[pair[1]], means[pair[1]]))
        rounded = np.array([column.decimals is not None for column in columns]) & ~changed
        return cls(columns, rounded, orders, [limit for limit in steepness if limit[2] > 0], ice)

    def enforce(self, values: np.ndarray) -> None:
        """Mend `values`, (step, column), in place."""
        columns = self.columns
        for column, series, rounded in zip(columns, values.T, self.rounded, strict=True):
            if rounded:
                np.round(series, column.decimals or 0, out=series)
            if column.is_direction:
                start = column.floor
                outside = np.flatnonzero((series < start) | (series > start + 360))
                series[outside] = np.round((series[outside] - start) % 360 + start, 9)
            elif np.isfinite(column.floor) or np.isfinite(column.ceiling):
                np.clip(series, column.floor, column.ceiling, out=series)
        for ice, height, cover, highest in self.ice:
            values[(values[:, ice] >= cover) & (values[:, height] > highest), height] = highest
        for lower, upper in self.orders:
            np.minimum(
                values[:, lower], columns[upper].in_units_of(columns[lower], values[:, upper]), out=values[:, lower]
            )
        for height, period, steepest in self.steepness:
            self._lengthen(values[:, height], values[:, period], steepest, period)
        for lower, upper in reversed(self.orders):
            if columns[upper].kind == "wave period":
                shortest = columns[lower].in_units_of(columns[upper], values[:, lower])
                np.maximum(shortest, values[:, upper], out=values[:, upper])

    def _lengthen(self, height: np.ndarray, period: np.ndarray, steepest: float, column: int) -> None:
        """A wave that is too steep gets a longer period, which leaves the heights' distribution alone."""
        steep = np.flatnonzero((height > steepest * (1 + 1e-12) * period**2) & (period > 0))
        scale = 10.0 ** ((self.columns[column].decimals or 0) if self.rounded[column] else 4)
        period[steep] = np.ceil(np.sqrt(height[steep] / steepest) * scale) / scale

    def in_words(self) -> list[str]:
        name = [column.variable for column in self.columns]
        rules = [f"{name[lower]} ≤ {name[upper]}" for lower, upper in self.orders]
        if self.steepness:
            rules.append("no wave steeper than the record's steepest")
        rules += [f"{name[height]} under full {name[ice]} within the record's" for ice, height, *_ in self.ice]
        return list(dict.fromkeys(rules))


def _is_below(lower: RecordColumn, upper: RecordColumn, low: np.ndarray, high: np.ndarray) -> bool:
    """Two measures of one quantity, of which the first stays under the second."""
    alike = lower.quantity.family == upper.quantity.family or not (lower.kind or upper.kind)
    if not alike or lower.is_direction or lower.coded or upper.coded:
        return False
    convertible = lower.kind and not lower.quantity.is_difference
    if not (same_units(lower.units, upper.units) or (convertible and measures(lower.units, upper.units))):
        return False
    low = lower.in_units_of(upper, low)
    ordered = np.mean(low > high) <= _RECORDING_ERRORS and low.mean() < high.mean()
    return bool(ordered and (lower.kind or (low.max() > high.min() and np.corrcoef(low, high)[0, 1] > 0.5)))


def _ice_limits(column: RecordColumn, cover: np.ndarray, height: np.ndarray) -> list[tuple[float, float]]:
    whole = column.ceiling if np.isfinite(column.ceiling) else cover.max()
    limits = [(full, float(height[cover >= full].max(initial=0))) for full in (_FULL_ICE * whole, whole) if whole > 0]
    closed = cover[cover > cover[height > 0].max(initial=0)]
    return [*limits, (float(closed.min()), 0.0)] if len(closed) > _RECORDING_ERRORS * len(cover) else limits
