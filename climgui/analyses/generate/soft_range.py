"""Changes to copied values that fade out towards the record's extremes: peaks stay, and nothing piles up at a bound.

In the bulk of the distribution a value moves as far as asked. In a zone at either end it moves in proportion to the
room that is left, dx/dc = (high - x) / (high - upper), so it never reaches the end, and a value at the end stays there.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from climgui.stats.jit import kernel

_OUTER_SHARE = 0.01
_NARROWEST_ZONE = 0.5  # standard deviations
_SAMPLE = 100_000


class SoftRange(NamedTuple):
    """The record's extremes, and between them the bulk in which values move freely."""

    low: float
    lower: float
    upper: float
    high: float

    @classmethod
    def of(cls, values: np.ndarray, skewed: bool) -> SoftRange:
        """A skewed series changes by factors, which keep it off its floor without a wide zone."""
        low, high, sample = float(values.min()), float(values.max()), values[:: len(values) // _SAMPLE | 1]
        lower, upper = np.quantile(sample, [_OUTER_SHARE, 1 - _OUTER_SHARE])
        zone, middle = _NARROWEST_ZONE * sample.std(), (low + high) / 2
        lower = min(lower if skewed else max(lower, low + zone), middle)
        return cls(low, float(lower), float(max(min(upper, high - zone), lower)), high)


UNBOUNDED = SoftRange(-np.inf, -np.inf, np.inf, np.inf)


@kernel(inline="always")
def _moved(value: float, change: float, soft: SoftRange) -> float:
    low, lower, upper, high = soft
    if lower < value < upper and lower < value + change < upper:
        return value + change
    if change == 0 or not low < value < high:
        return value
    if value > upper:
        value = upper - (high - upper) * np.log((high - value) / (high - upper))
    elif value < lower:
        value = lower + (lower - low) * np.log((value - low) / (lower - low))
    value += change
    if value > upper:
        return high - (high - upper) * np.exp((upper - value) / (high - upper))
    if value < lower:
        return low + (lower - low) * np.exp((value - lower) / (lower - low))
    return value


@kernel
def change_blocks(values: np.ndarray, change: np.ndarray, anchor: float, soft: SoftRange) -> None:
    """Shift (block, step) `values` in place by each block's `change`.

    Where `anchor` is a number, the change is a share of each value's excess over it.
    """
    scaled = not np.isnan(anchor)
    for block in range(values.shape[0]):
        for step in range(values.shape[1]):
            value = values[block, step]
            if not scaled:
                values[block, step] = _moved(value, change[block], soft)
            elif value > anchor:
                values[block, step] = _moved(value, (value - anchor) * change[block], soft)


@kernel
def block_sensitivity(values: np.ndarray, anchor: float, soft: SoftRange) -> np.ndarray:
    """(block,) how far its mean moves for a small change by `change_blocks`: not at all at the extremes."""
    low, lower, upper, high = soft
    above, below, sums = 1 / max(high - upper, 1e-300), 1 / max(lower - low, 1e-300), np.zeros(len(values))
    for block in range(values.shape[0]):
        for value in values[block]:
            freedom = max(min((high - value) * above, (value - low) * below, 1.0), 0.0)
            sums[block] += freedom if np.isnan(anchor) else freedom * max(value - anchor, 0.0)
    return sums / values.shape[1]


@kernel
def carry(
    values: np.ndarray,
    joins: np.ndarray,
    before: np.ndarray,
    shares: np.ndarray,
    lead: int,
    approach: int,
    floor: float,
    ceiling: float,
    rooted: bool,
    circular: bool,
    soft: SoftRange,
) -> None:
    """Fade out, in place, the difference at each join between the series and what came `before` in the record.

    `shares` of it are added from `lead` steps before the join. What the first step cannot take, being near an extreme,
    is taken by the `approach` steps before it. A `rooted` series is shifted in its square root above the floor.
    """
    for join in range(len(joins)):
        start, stop = joins[join], joins[join + 1] if join + 1 < len(joins) else len(values)
        # Neither across a gap (NaN), nor from a bound: that could only ever push one way.
        if not (floor < before[join] < ceiling and floor < values[start - 1] < ceiling):
            continue
        difference, untaken = values[start - 1] - before[join], 0.0
        if rooted:
            difference = np.sqrt(values[start - 1] - floor) - np.sqrt(before[join] - floor)
        elif circular:
            difference = (difference + 180) % 360 - 180
        for step in range(max(start - lead, 0), min(stop, start - lead + len(shares))):
            value, change = values[step], difference * shares[step - start + lead]
            if not floor < value < ceiling:
                continue
            if rooted:
                root = np.sqrt(value - floor)
                change = max(root + change, root / 2) ** 2 - root**2
            values[step] = _moved(value, change, soft)
            if step == start:
                untaken = value + change - values[step]
        if untaken != 0:
            for back in range(1, min(approach, start) + 1):
                change = -untaken * (1 - back / (approach + 1))
                values[start - back] = _moved(values[start - back], change, soft)
