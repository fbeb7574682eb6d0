"""Which blocks of the record each time of year draws from, and how often."""

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.changes import Changes
from climgui.analyses.generate.native.blocks import Blocks
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.timeline import Cycle
from climgui.core.errors import ClimguiError

_VAST, _AMPLE, _ENOUGH, _FEWEST = 700, 400, 60, 8  # blocks in a pool
_NARROW, _USUAL, _WIDEST = 3, 7, 45  # days to either side
_OTHER_MONTH = 0.15  # the weight of a day across the month's edge


@dataclass(frozen=True, eq=False)
class Pool:
    blocks: np.ndarray  # ascending
    share: np.ndarray  # sums to 1


def seasonal_pools(record: GeneratorRecord, blocks: Blocks, cycle: Cycle, changes: Changes) -> list[Pool]:
    """One pool for each block of the cycle. Over a year, all blocks of the record are drawn equally often."""
    day = np.repeat(cycle.locate(record.days)[1], blocks.parts)
    usable = np.flatnonzero(blocks.usable & (day < cycle.length))
    months = cycle.month_of(np.arange(cycle.length))
    between_months = _between_months(record)[months[:, None], months]
    by_part = []
    for part in range(blocks.parts):
        members = usable[usable % blocks.parts == part]
        if len(members) < _FEWEST:
            raise ClimguiError(
                f"Only {len(members)} stretches to draw from begin {24 * part / blocks.parts:g} h into the day, and "
                f"generating needs {_FEWEST}. Choose a larger cluster, or find clusters in whole days."
            )
        members = members[np.argsort(day[members], kind="stable")]
        by_part.append(_pools_of(members, day[members], cycle, between_months, record.cluster is not None))
    pools = [pool for same_day in zip(*by_part, strict=True) for pool in same_day]
    if not changes.changes_spells:
        return pools
    kinds = 2 * blocks.wet_before + blocks.wet
    factors = np.column_stack([changes.dry_spell_factor, changes.wet_spell_factor])[np.repeat(months, blocks.parts)]
    return [_with_spells(pool, kinds[pool.blocks], factor) for pool, factor in zip(pools, factors, strict=True)]


def _pools_of(
    members: np.ndarray, day: np.ndarray, cycle: Cycle, between_months: np.ndarray, one_cluster: bool
) -> list[Pool]:
    """`members` come in the order of their `day` in the cycle."""
    if one_cluster:
        # Spread evenly over the cycle, in their seasonal order, so that the series pools to the cluster's distribution.
        day = ((np.arange(len(day)) + 0.5) * cycle.length / len(day)).astype(int)
    counts = np.bincount(day, minlength=cycle.length)
    weights = _day_weights(cycle, _reach(counts, cycle, one_cluster))
    if not one_cluster:
        weights = _evened(weights * between_months)
    starts = np.concatenate([[0], np.cumsum(counts)])
    pools = []
    for weight in weights:
        days = np.flatnonzero(weight)
        drawn = np.concatenate([members[starts[each] : starts[each + 1]] for each in days])
        share, order = np.repeat(weight[days], counts[days]), np.argsort(drawn)
        pools.append(Pool(drawn[order], share[order] / share.sum()))
    return pools


def _reach(counts: np.ndarray, cycle: Cycle, one_cluster: bool) -> int:
    """Days to either side: few where the record is long, more where it is short or has holes."""
    widest = (cycle.length - 1) // 2 if one_cluster else min(_WIDEST, (cycle.length - 1) // 2)

    def sizes(reach: int) -> np.ndarray:
        padded = np.pad(counts, reach, "wrap" if cycle.is_whole_year else "symmetric")
        return np.convolve(padded, np.ones(2 * reach + 1, int), "valid")

    for reach in range(1, widest):
        if sizes(reach).min() >= (_VAST if reach < _NARROW else _AMPLE if reach < _USUAL else _ENOUGH):
            return reach
    if (size := sizes(widest)).min() < _FEWEST:
        thinnest = Cycle(cycle.calendar, cycle.first + int(size.argmin()) - widest, 2 * widest + 1)
        raise ClimguiError(
            f"The record has only {size.min()} complete days for {thinnest}, over all its years, and generating "
            f"needs {_FEWEST}. Fill gaps, or choose a season that it covers."
        )
    return widest


def _day_weights(cycle: Cycle, reach: int) -> np.ndarray:
    """(generated day, record's day). A season is mirrored at its ends, so that no day is drawn less often."""
    days = np.arange(cycle.length)
    padded = np.pad(days, reach, "wrap" if cycle.is_whole_year else "symmetric")
    weights = np.zeros((cycle.length, cycle.length))
    for offset in range(2 * reach + 1):
        weights[days, padded[offset : offset + cycle.length]] += 1
    return weights


def _between_months(record: GeneratorRecord) -> np.ndarray:
    """(month, month) weights. Drawing mostly from the same month keeps monthly figures as they are in the record."""
    # Weights that change at a month's edge would force switches between clusters there.
    weights = np.full((12, 12), _OTHER_MONTH if record.labels is None else 1.0)
    # A month that never has rain, or waves, must get none from its neighbours.
    skewed = [position for position, column in enumerate(record.columns) if column.skewed]
    floors = np.array([record.columns[position].floor for position in skewed])
    active = np.any(record.by_day(record.values[:, skewed]) > floors, axis=1)
    still = [not active[record.day_month == month].any(axis=0).all() for month in range(12)]
    weights[still] = weights[:, still] = 1e-12
    np.fill_diagonal(weights, 1)
    return weights


def _evened(weights: np.ndarray) -> np.ndarray:
    """Symmetric weights scaled so that every row and column sums to 1."""
    scale = np.ones(len(weights))
    for _ in range(30):
        scale = np.sqrt(scale / (weights @ scale))
    return weights * scale * scale[:, None]


def _with_spells(pool: Pool, kinds: np.ndarray, factors: np.ndarray) -> Pool:
    """Reweight the four kinds of day (dry or wet, after dry or wet) to a chain with longer or shorter spells."""
    pairs = np.bincount(kinds, pool.share, 4).reshape(2, 2)
    if not pairs.all():
        return pool
    leaving = np.minimum(np.array([pairs[0, 1], pairs[1, 0]]) / pairs.sum(axis=1) / factors, 0.98)
    chain = np.array([[1 - leaving[0], leaving[0]], [leaving[1], 1 - leaving[1]]])
    wanted = chain * (leaving[::-1] / leaving.sum())[:, None]
    return Pool(pool.blocks, pool.share * (wanted / pairs).ravel()[kinds])
