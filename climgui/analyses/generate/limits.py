"""Physical limits, learnt from the record and kept in every generated step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from climgui.analyses.generate.cycles import SolarCeiling
from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.cf.orders import ordered_pairs
from climgui.cf.units import measures, same_units

_RECORDING_ERRORS = 0.002  # the share of steps that may break an order which still counts as physical
_CROSSINGS = 0.05  # the same for an order that is known, beyond which the variables are not what they seem
_ADDS_UP = 0.08  # the share of a sea's energy by which that of its parts may miss it, as rounded heights do
_MOST_PARTS, _SAMPLE = 4, 5000
_FULL_ICE = 0.95  # of complete cover


@dataclass(frozen=True)
class ColumnOrder:
    """The lower column is never above the upper, and keeps some of the distance that it had on the copied step."""

    lower: int
    upper: int
    least_gap: float  # in the record, in the lower column's units; not below 0
    raises: bool  # whether the upper column gives way, as it does where only the lower has a climate change


@dataclass(frozen=True)
class SeaParts:
    """Wind sea and swell, whose squared heights add up to that of the total sea as nearly as on the copied step."""

    total: int
    parts: tuple[int, ...]
    following: tuple[int, ...]  # the columns that give way: those without a climate change, the parts if possible


@dataclass(frozen=True, eq=False)
class PhysicalLimits:
    record: GeneratorRecord
    rounded: np.ndarray  # (column,) whether it is kept at the record's precision
    ranges: list[tuple[float, float]]  # each column's floor and ceiling
    solar: dict[int, SolarCeiling]  # by column
    orders: list[ColumnOrder]  # in the order in which they are enforced
    steepness: list[tuple[int, int, float]]  # height, period, and the greatest height / period²
    ice: list[tuple[int, int, float, float]]  # ice, height, a cover, and the highest wave at or above that cover
    seas: list[SeaParts]

    @classmethod
    def of(cls, record: GeneratorRecord, changed: np.ndarray) -> PhysicalLimits:
        """Columns with a climate change are not rounded, since a small change would be rounded away."""
        measured = record.complete if record.filled is None else record.complete & ~record.filled
        columns, series = record.columns, record.values[measured].T.copy()
        natural = {pair[:2] for pair in ordered_pairs({column.variable: column.attrs for column in columns})}
        pairs, steepness, ice = [], [], []
        for site in {column.site for column in columns}:
            for a, b in permutations([i for i, column in enumerate(columns) if column.site == site], 2):
                families = (columns[a].family, columns[b].family)
                if families == ("wave_height", "wave_period") and (moving := series[b] > 0).any():
                    steepness.append((a, b, float((series[a, moving] / series[b, moving] ** 2).max())))
                elif families == ("ice_cover", "wave_height"):
                    ice += [(a, b, *limit) for limit in _ice_limits(columns[a], series[a], series[b])]
                elif _is_below(
                    columns[a], columns[b], series[a], series[b], (columns[a].variable, columns[b].variable) in natural
                ):
                    pairs.append((a, b))
        return cls(
            record,
            np.array([column.decimals is not None for column in columns]) & ~changed,
            [_range(column, own) for column, own in zip(columns, series, strict=True)],
            {n: ceiling for n in range(len(columns)) if (ceiling := SolarCeiling.of(record, n))},
            _orders(columns, series, pairs, changed),
            [limit for limit in steepness if limit[2] > 0],
            ice,
            _seas(columns, series, changed),
        )

    @property
    def columns(self) -> tuple[RecordColumn, ...]:
        return self.record.columns

    def bounds(self, position: int, year_day: np.ndarray) -> tuple[float, np.ndarray | float]:
        """A column's floor, and its ceiling: (day, step) where that follows the sun on these days of the year."""
        if solar := self.solar.get(position):
            return solar.floor, solar.floor + solar.ceiling[year_day]
        return self.ranges[position]

    def softened(
        self, position: int, old: np.ndarray, new: np.ndarray, year_day: np.ndarray, width: float, above_floor: bool
    ) -> np.ndarray:
        """A column's `new` (day, step) values, with their change from `old` fading at least `width` before a bound.

        A change by factors stays `above_floor` by itself.
        """
        floor, ceiling = self.bounds(position, year_day)
        zone = np.minimum(np.maximum(width, 2 * np.abs(new - old)), (ceiling - floor) / 3)
        new = _short_of(old, new, ceiling, zone)
        return new if above_floor else -_short_of(-old, -new, -floor, zone)

    def enforce(self, values: np.ndarray, positions: np.ndarray, year_day: np.ndarray) -> None:
        """Mend `values`, (step, column) of whole days, in place. They were drawn from the record's `positions`."""
        columns = self.columns
        for position, (column, series) in enumerate(zip(columns, values.T, strict=True)):
            if self.rounded[position]:
                np.round(series, column.decimals or 0, out=series)
            floor, ceiling = self.bounds(position, year_day)
            if column.is_direction:
                outside = np.flatnonzero((series < floor) | (series > floor + 360))
                series[outside] = np.round((series[outside] - floor) % 360 + floor, 9)
            elif np.isfinite(floor) or np.isfinite(ceiling).all():
                np.clip(series, floor, np.ravel(ceiling), out=series)
        for ice, height, cover, highest in self.ice:
            values[(values[:, ice] >= cover) & (values[:, height] > highest), height] = highest
        for sea in self.seas:
            if sea.total in sea.following:
                self._add_up(values, positions, sea)
        for order in self.orders:
            if not any(order.upper == sea.total and order.lower in sea.parts for sea in self.seas):
                self._keep_apart(values, positions, order)
        for sea in self.seas:
            if sea.total not in sea.following:
                self._add_up(values, positions, sea)
        for height, period, steepest in self.steepness:
            self._lengthen(values[:, height], values[:, period], steepest, period)
        for order in reversed(self.orders):
            if columns[order.upper].family == "wave_period":
                shortest = columns[order.lower].in_units_of(columns[order.upper], values[:, order.lower])
                np.maximum(shortest, values[:, order.upper], out=values[:, order.upper])

    def _add_up(self, values: np.ndarray, positions: np.ndarray, sea: SeaParts) -> None:
        """Bring the parts' energy to the copied step's share of the total's. The largest part takes most of that."""
        parts, source = list(sea.parts), self.record.values[:, [sea.total, *sea.parts]][positions] ** 2
        copied, own = source[:, 1:].sum(axis=1), (values[:, parts] ** 2).sum(axis=1)
        share = np.divide(copied, source[:, 0], out=np.ones(len(own)), where=(source[:, 0] > 0) & (copied > 0))
        if sea.total in sea.following:
            values[:, sea.total] = np.where(copied > 0, np.sqrt(own / share), values[:, sea.total])
        else:
            energy = values[:, list(sea.following)].T ** 2
            wanted = np.maximum(share * values[:, sea.total] ** 2 - own + energy.sum(axis=0), 0)
            moved = energy + (wanted - energy.sum(axis=0)) * _shares(energy**2)
            values[:, list(sea.following)] = np.sqrt(wanted * _shares(np.maximum(moved, energy / 4))).T
        for position in sea.following:
            if self.rounded[position]:
                values[:, position] = values[:, position].round(self.columns[position].decimals or 0)
        values[:, parts] = np.minimum(values[:, parts], values[:, [sea.total]])

    def _keep_apart(self, values: np.ndarray, positions: np.ndarray, order: ColumnOrder) -> None:
        """A gap g under half its source's, h, becomes h / (2 - g / h): it shrinks ever more slowly, and stays open."""
        lower, upper = self.columns[order.lower], self.columns[order.upper]

        def gaps(low: np.ndarray, high: np.ndarray) -> np.ndarray:
            return upper.in_units_of(lower, high) - low - order.least_gap

        source = self.record.values
        half = np.maximum(gaps(source[:, order.lower], source[:, order.upper]), 0).take(positions) / 2
        gap = gaps(values[:, order.lower], values[:, order.upper])
        near = np.flatnonzero(gap < half - 1e-9 * order.least_gap)
        kept = order.least_gap + half[near] ** 2 / (2 * half[near] - gap[near])
        if order.raises:
            position, moved = order.upper, lower.in_units_of(upper, values[near, order.lower] + kept)
        else:
            position, moved = order.lower, upper.in_units_of(lower, values[near, order.upper]) - kept
        if self.rounded[position]:  # away from the other column
            scale = 10.0 ** (self.columns[position].decimals or 0)
            moved = (np.ceil(moved * scale - 1e-9) if order.raises else np.floor(moved * scale + 1e-9)) / scale
        values[near, position] = np.clip(moved, *self.ranges[position])
        if order.raises:  # as far as its own ceiling lets it
            highest = upper.in_units_of(lower, values[near, order.upper])
            values[near, order.lower] = np.minimum(values[near, order.lower], highest)

    def _lengthen(self, height: np.ndarray, period: np.ndarray, steepest: float, column: int) -> None:
        """A wave that is too steep gets a longer period, which leaves the heights' distribution alone."""
        steep = np.flatnonzero((height > steepest * (1 + 1e-12) * period**2) & (period > 0))
        scale = 10.0 ** ((self.columns[column].decimals or 0) if self.rounded[column] else 4)
        period[steep] = np.ceil(np.sqrt(height[steep] / steepest) * scale) / scale

    def in_words(self) -> list[str]:
        name = [column.variable for column in self.columns]
        rules = [f"{name[order.lower]} ≤ {name[order.upper]}" for order in self.orders]
        rules += [f"{name[sea.total]}² = {' + '.join(f'{name[n]}²' for n in sea.parts)}" for sea in self.seas]
        rules += [f"{name[position]} within the record's highest at that time of year" for position in self.solar]
        if self.steepness:
            rules.append("no wave steeper than the record's steepest")
        rules += [f"{name[height]} under full {name[ice]} within the record's" for ice, height, *_ in self.ice]
        return list(dict.fromkeys(rules))


def _short_of(old: np.ndarray, new: np.ndarray, ceiling: np.ndarray | float, width: np.ndarray) -> np.ndarray:
    """`new`, but a rise slows within `width` of the ceiling in proportion to the room left, and never reaches it."""
    if not np.isfinite(ceiling).all():
        return new
    start = np.maximum(old, ceiling - width)
    slowed = ceiling - (ceiling - start) * np.exp(-np.maximum(new - start, 0) / np.maximum(width, 1e-100))
    return np.where(new > start, slowed, new)


def _range(column: RecordColumn, values: np.ndarray) -> tuple[float, float]:
    """The column's own bounds, and those of its quantity where the record keeps them."""
    low, high = column.quantity.bounds_in(column.units) if column.units else (-np.inf, np.inf)
    if column.is_direction or values.min() < low or values.max() > high:
        return column.floor, column.ceiling
    return max(column.floor, low), min(column.ceiling, high)


def _orders(
    columns: Sequence[RecordColumn], series: np.ndarray, pairs: list[tuple[int, int]], changed: np.ndarray
) -> list[ColumnOrder]:
    """Those that raise, from the bottom up, and then the rest from the top down: one pass then settles any chain."""
    means, first = series.mean(axis=1), {column.family: column for column in reversed(columns) if column.family}
    heights = [column.in_units_of(first.get(column.family, column), means[n]) for n, column in enumerate(columns)]
    pushing, raising, lowering = changed.copy(), [], []
    for lower, upper in sorted(pairs, key=lambda pair: heights[pair[1]]):
        gap = max(float((columns[upper].in_units_of(columns[lower], series[upper]) - series[lower]).min()), 0.0)
        if pushing[lower] and not changed[upper]:
            pushing[upper] = True
            raising.append(ColumnOrder(lower, upper, gap, raises=True))
        else:
            lowering.append(ColumnOrder(lower, upper, gap, raises=False))
    return raising + lowering[::-1]


def _seas(columns: Sequence[RecordColumn], series: np.ndarray, changed: np.ndarray) -> list[SeaParts]:
    """At each site, a wave height and the other heights, in the same units, that make it up best."""
    seas, heights = [], [n for n, column in enumerate(columns) if column.family == "wave_height" and not column.coded]
    for site in sorted({columns[n].site for n in heights}):
        own = sorted((n for n in heights if columns[n].site == site), key=lambda n: -series[n].mean())
        sample = {n: series[n, :: series.shape[1] // _SAMPLE | 1] ** 2 for n in own}
        sums = (
            (total, parts)
            for rank, total in enumerate(own)
            for count in range(2, _MOST_PARTS + 1)
            for parts in combinations([n for n in own[rank:] if n != total], count)
            if all(same_units(columns[n].units, columns[total].units) for n in parts)
        )
        misses = {(total, parts): _miss(sample[total], sum(sample[n] for n in parts)) for total, parts in sums}
        if misses and min(misses.values()) < _ADDS_UP:
            total, parts = min(misses, key=misses.__getitem__)
            if not changed[total] and changed[list(parts)].any():
                seas.append(SeaParts(total, parts, (total,)))
            else:
                seas.append(SeaParts(total, parts, tuple(n for n in parts if not changed[n]) or parts))
    return seas


def _shares(parts: np.ndarray) -> np.ndarray:
    return parts / np.maximum(parts.sum(axis=0), 1e-300)


def _miss(energy: np.ndarray, of_parts: np.ndarray | int) -> float:
    return float(np.abs(of_parts - energy).sum() / max(energy.sum(), 1e-300))


def _is_below(lower: RecordColumn, upper: RecordColumn, low: np.ndarray, high: np.ndarray, by_nature: bool) -> bool:
    """Two measures of one quantity, of which the first stays under the second, or should `by_nature`."""
    if (lower.family != upper.family and not by_nature) or lower.is_direction or lower.coded or upper.coded:
        return False
    convertible = lower.family and not lower.quantity.is_difference
    if not (same_units(lower.units, upper.units) or (convertible and measures(lower.units, upper.units))):
        return False
    low = lower.in_units_of(upper, low)
    ordered = np.mean(low > high) <= (_CROSSINGS if by_nature else _RECORDING_ERRORS) and low.mean() < high.mean()
    return bool(ordered and (lower.family or (low.max() > high.min() and np.corrcoef(low, high)[0, 1] > 0.5)))


def _ice_limits(column: RecordColumn, cover: np.ndarray, height: np.ndarray) -> list[tuple[float, float]]:
    whole = column.ceiling if np.isfinite(column.ceiling) else cover.max()
    limits = [(full, float(height[cover >= full].max(initial=0))) for full in (_FULL_ICE * whole, whole) if whole > 0]
    closed = cover[cover > cover[height > 0].max(initial=0)]
    return [*limits, (float(closed.min()), 0.0)] if len(closed) > _RECORDING_ERRORS * len(cover) else limits
