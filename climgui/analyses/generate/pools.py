"""The blocks of the record that each time of year draws from, and how often."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.blocks import RecordBlocks
from climgui.analyses.generate.changes import ClimateChanges, spell_weights
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import GeneratedSeason, SyntheticTimeline
from climgui.core.errors import ClimguiError

_VAST, _AMPLE, _ENOUGH, _FEWEST = 700, 400, 60, 8  # blocks in a pool
_NARROW, _USUAL, _WIDEST = 3, 7, 45  # days to either side
_OTHER_MONTH = 0.15  # the weight of a day across the month's edge


@dataclass(frozen=True, eq=False)
class SeasonalPool:
    """The blocks that one time of year draws from, and how often."""

    blocks: np.ndarray  # ascending
    share: np.ndarray  # sums to 1


def seasonal_pools(
    record: GeneratorRecord, blocks: RecordBlocks, timeline: SyntheticTimeline, changes: ClimateChanges, weekly: bool
) -> list[SeasonalPool]:
    """One pool for each block of the season. Over a year, all blocks of the record are drawn equally often.

    The pools of a `weekly` record are wider, since each weekday draws from a seventh of them.
    """
    season = timeline.season
    day = np.repeat(season.locate(record.days)[1], blocks.parts)
    usable = np.flatnonzero(blocks.usable & (day < season.length))
    months = season.month_of(np.arange(season.length))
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
        by_part.append(_pools_of(members, day[members], timeline, between_months, record.cluster is not None, weekly))
    pools = [pool for same_day in zip(*by_part, strict=True) for pool in same_day]
    if not changes.changes_spells:
        return pools
    kinds = 2 * blocks.wet_before + blocks.wet
    factors = np.column_stack([changes.dry_spell_factor, changes.wet_spell_factor])[np.repeat(months, blocks.parts)]
    # Each pool starts from the states that the one before ends in, or joins would have to cut spells short. A whole
    # year is gone through twice, so that its end meets its start.
    changed, before = list(pools), None
    for number in list(range(len(pools))) * (2 if season.is_whole_year else 1):
        own, share = kinds[pools[number].blocks], pools[number].share
        changed[number] = SeasonalPool(pools[number].blocks, share * spell_weights(own, share, factors[number], before))
        before = np.bincount(own % 2, changed[number].share, 2)
    return changed


def with_every_weekday(pools: list[SeasonalPool], weekdays: np.ndarray, parts: int) -> list[SeasonalPool] | None:
    """The pools with a seventh of their share on each weekday, or None if one of them lacks a weekday."""
    evened = []
    for pool in pools:
        own = weekdays[pool.blocks // parts]
        shares = np.bincount(own, pool.share, 7)
        if shares.min() < 1e-6:
            return None
        evened.append(SeasonalPool(pool.blocks, pool.share / (7 * shares[own])))
    return evened


def _pools_of(
    members: np.ndarray,
    day: np.ndarray,
    timeline: SyntheticTimeline,
    between_months: np.ndarray,
    one_cluster: bool,
    weekly: bool,
) -> list[SeasonalPool]:
    """`members` come in the order of their `day` in the season."""
    season = timeline.season
    if one_cluster:
        # Spread over the generated days, in their order, so that the series pools to the cluster's distribution.
        generated = np.cumsum(timeline.coverage)
        day = np.searchsorted(generated, (np.arange(len(day)) + 0.5) * generated[-1] / len(day))
    counts = np.bincount(day, minlength=season.length)
    weights = _day_weights(season, _reach(counts, timeline, one_cluster, weekly))
    if not one_cluster:
        weights = _doubly_stochastic(weights * between_months)
    starts = np.concatenate([[0], np.cumsum(counts)])
    pools = []
    for weight in weights:
        days = np.flatnonzero(weight)
        drawn = np.concatenate([members[starts[each] : starts[each + 1]] for each in days])
        share, order = np.repeat(weight[days], counts[days]), np.argsort(drawn)
        order = order[share[order] > 1e-6 * share.max()]  # the rest belong to a month that is kept apart
        pools.append(SeasonalPool(drawn[order], share[order] / share[order].sum()))
    return pools


def _reach(counts: np.ndarray, timeline: SyntheticTimeline, one_cluster: bool, weekly: bool) -> int:
    """Days to either side: few where the record is long, more where it is short or has holes."""
    season = timeline.season
    widest = (season.length - 1) // 2 if one_cluster else min(_WIDEST, (season.length - 1) // 2)

    def sizes(reach: int) -> np.ndarray:
        padded = np.pad(counts, reach, "wrap" if season.is_whole_year else "symmetric")
        return np.convolve(padded, np.ones(2 * reach + 1, int), "valid")

    # Days that few years hold are as seldom generated, so they need only a few blocks.
    common = timeline.coverage >= timeline.coverage.max() / 2
    for reach in range(_NARROW if weekly else 0, widest):
        wanted = _VAST if reach < _NARROW else _AMPLE if reach < _USUAL else _ENOUGH
        if sizes(reach)[common].min() >= wanted * (2 if weekly else 1) and sizes(reach).min() >= _FEWEST:
            return reach
    if (size := sizes(widest)).min() < _FEWEST:
        thinnest = GeneratedSeason(season.calendar, season.first + int(size.argmin()) - widest, 2 * widest + 1)
        raise ClimguiError(
            f"The record has only {size.min()} complete days for {thinnest}, over all its years, and generating "
            f"needs {_FEWEST}. Fill gaps, or choose a season that it covers."
        )
    return widest


def _day_weights(season: GeneratedSeason, reach: int) -> np.ndarray:
    """(generated day, record's day). A season is mirrored at its ends, so that no day is drawn less often."""
    days = np.arange(season.length)
    padded = np.pad(days, reach, "wrap" if season.is_whole_year else "symmetric")
    weights = np.zeros((season.length, season.length))
    for offset in range(2 * reach + 1):
        weights[days, padded[offset : offset + season.length]] += 1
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


def _doubly_stochastic(weights: np.ndarray) -> np.ndarray:
    """Symmetric weights scaled so that every row and column sums to 1."""
    scale = np.ones(len(weights))
    for _ in range(30):
        scale = np.sqrt(scale / (weights @ scale))
    return weights * scale * scale[:, None]
