"""A Markov chain over the record's blocks: go on in the record, or join to a block that follows similar weather.

Each time of year draws from a pool of blocks. The flows between one day's pool and the next are balanced, so every
block is drawn exactly as often as its pool says. Plain nearest-neighbour resampling favours ordinary days, and so
loses variance.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.changes import ClimateChanges
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import GeneratedSeason
from climgui.core.errors import ClimguiError
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.stats.circular import as_vectors
from climgui.stats.decomposition import principal_axes
from climgui.stats.jit import kernel
from climgui.stats.runs import follows_among, run_ages

_MOST_FEATURES = 6
_DRIVER_WEIGHT, _AGE_WEIGHT, _CLUSTER_AGE_WEIGHT = 1.5, 0.4, 1.6
_MOST_PARTS, _KEPT_SHARE = 8, 0.95

_VAST, _AMPLE, _ENOUGH, _FEWEST = 700, 400, 60, 8  # blocks in a pool
_NARROW, _USUAL, _WIDEST = 3, 7, 45  # days to either side
_OTHER_MONTH = 0.15  # the weight of a day across the month's edge

CLASS_GAP = 1000.0  # added to the first feature for each class, so that no neighbour is of another class
_SCANNED = 128  # candidates nearest in the first feature, among which the neighbours are sought
_MOST_NEIGHBOURS = 8
_APART = 2  # days
_BALANCING_ROUNDS = 12
_BLOCKS_A_TASK = 30_000
_BYTES_A_ROW = 250

Transitions = tuple[np.ndarray, np.ndarray, np.ndarray]  # as `tabulate` gives them


@dataclass(frozen=True, eq=False)
class RecordBlocks:
    """A block is a day, or an equal part of one where clusters change within days."""

    parts: int  # in a day
    length: int  # steps
    usable: np.ndarray
    follows: np.ndarray  # whether the block before is complete and leads straight into it
    wet: np.ndarray  # the Markov state of its day: wet or high, against dry or low
    exits: np.ndarray  # (feature, block) the weather as it ends
    entries: np.ndarray  # (feature, block) the weather just before it begins

    @classmethod
    def of(cls, record: GeneratorRecord, anomalies: np.ndarray, persistence: np.ndarray) -> RecordBlocks:
        parts = _parts(record)
        length = record.steps_per_day // parts
        complete = np.all(record.complete.reshape(-1, length), axis=1)
        follows = follows_among(record.follows[::length], complete)
        usable = np.all(record.usable.reshape(-1, length), axis=1)
        wet = np.repeat(record.daily_driver > record.state_threshold[record.day_month], parts)
        label = record.labels[length - 1 :: length] + 1 if record.labels is not None and record.switches else 0 * wet

        ends, starts = _weather_features(record, anomalies, persistence, length, usable)
        # A spell's age keeps long spells as common as they are in the record.
        state, weight = (label, _CLUSTER_AGE_WEIGHT) if record.switches else (wet, _AGE_WEIGHT)
        age = np.log1p(run_ages(follows, state) / parts) * weight
        exits, unled = (np.vstack([weather, age]).astype(np.float32) for weather in (ends, starts))
        # The day before the clusters begin is in none of them, so it cannot say which may lead here.
        led = follows & np.roll(usable, 1) if record.switches else follows
        for features in (exits, unled):
            features[0] += CLASS_GAP * (2 * label + wet)
        return cls(parts, length, usable, follows, wet, exits, np.where(led, np.roll(exits, 1, axis=1), unled))

    @property
    def wet_before(self) -> np.ndarray:
        return np.where(self.follows, np.roll(self.wet, 1), self.wet)


def _parts(record: GeneratorRecord) -> int:
    """The fewest parts of a day whose blocks keep nearly all of the cluster."""
    if record.cluster is None or record.labels is None:
        return 1
    inside = record.labels == record.cluster
    for parts in (choices := [n for n in range(1, _MOST_PARTS + 1) if record.steps_per_day % n == 0]):
        if inside.reshape(-1, record.steps_per_day // parts).all(axis=1).mean() >= _KEPT_SHARE * inside.mean():
            return parts
    return choices[-1]


def _weather_features(
    record: GeneratorRecord, anomalies: np.ndarray, persistence: np.ndarray, length: int, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The leading principal components of each block's last step, and of its first.

    A series counts by how much it says about the next day.
    """
    weight = np.sqrt(np.clip(persistence, 0.1, 1))
    weight[record.drivers] *= _DRIVER_WEIGHT
    circular = np.array([column.is_direction for column in record.columns])
    weight = np.concatenate([weight[~circular], *[weight[circular] / 2] * 2])

    def with_unit_vectors(steps: np.ndarray) -> np.ndarray:
        vectors = as_vectors(steps[:, circular])
        return np.nan_to_num(np.hstack([steps[:, ~circular], vectors.imag, vectors.real]))

    ends, starts = with_unit_vectors(anomalies[length - 1 :: length]), with_unit_vectors(anomalies[::length])
    sample = ends[usable][:: max(np.count_nonzero(usable) // 5000, 1)]
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    scale = np.divide(weight, spread, out=np.zeros_like(spread), where=spread > 1e-9 * np.abs(sample).max(axis=0))
    axes = principal_axes((sample - centre) * scale)[1][:, :_MOST_FEATURES]
    # Many sites must not outweigh the spell's age.
    axes = axes * scale[:, None] / np.sqrt(len(record.drivers))
    reach = CLASS_GAP / 10
    return np.clip((ends - centre) @ axes, -reach, reach).T, np.clip((starts - centre) @ axes, -reach, reach).T


@dataclass(frozen=True, eq=False)
class SeasonalPool:
    """The blocks that one time of year draws from, and how often."""

    blocks: np.ndarray  # ascending
    share: np.ndarray  # sums to 1


def seasonal_pools(
    record: GeneratorRecord, blocks: RecordBlocks, season: GeneratedSeason, changes: ClimateChanges
) -> list[SeasonalPool]:
    """One pool for each block of the season. Over a year, all blocks of the record are drawn equally often."""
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
        by_part.append(_pools_of(members, day[members], season, between_months, record.cluster is not None))
    pools = [pool for same_day in zip(*by_part, strict=True) for pool in same_day]
    if not changes.changes_spells:
        return pools
    kinds = 2 * blocks.wet_before + blocks.wet
    factors = np.column_stack([changes.dry_spell_factor, changes.wet_spell_factor])[np.repeat(months, blocks.parts)]
    return [_with_spells(pool, kinds[pool.blocks], factor) for pool, factor in zip(pools, factors, strict=True)]


def _pools_of(
    members: np.ndarray, day: np.ndarray, season: GeneratedSeason, between_months: np.ndarray, one_cluster: bool
) -> list[SeasonalPool]:
    """`members` come in the order of their `day` in the season."""
    if one_cluster:
        # Spread evenly over the season, in their order, so that the series pools to the cluster's distribution.
        day = ((np.arange(len(day)) + 0.5) * season.length / len(day)).astype(int)
    counts = np.bincount(day, minlength=season.length)
    weights = _day_weights(season, _reach(counts, season, one_cluster))
    if not one_cluster:
        weights = _doubly_stochastic(weights * between_months)
    starts = np.concatenate([[0], np.cumsum(counts)])
    pools = []
    for weight in weights:
        days = np.flatnonzero(weight)
        drawn = np.concatenate([members[starts[each] : starts[each + 1]] for each in days])
        share, order = np.repeat(weight[days], counts[days]), np.argsort(drawn)
        pools.append(SeasonalPool(drawn[order], share[order] / share.sum()))
    return pools


def _reach(counts: np.ndarray, season: GeneratedSeason, one_cluster: bool) -> int:
    """Days to either side: few where the record is long, more where it is short or has holes."""
    widest = (season.length - 1) // 2 if one_cluster else min(_WIDEST, (season.length - 1) // 2)

    def sizes(reach: int) -> np.ndarray:
        padded = np.pad(counts, reach, "wrap" if season.is_whole_year else "symmetric")
        return np.convolve(padded, np.ones(2 * reach + 1, int), "valid")

    for reach in range(1, widest):
        if sizes(reach).min() >= (_VAST if reach < _NARROW else _AMPLE if reach < _USUAL else _ENOUGH):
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


def _with_spells(pool: SeasonalPool, kinds: np.ndarray, factors: np.ndarray) -> SeasonalPool:
    """Reweight the four kinds of day (dry or wet, after dry or wet) to a chain with longer or shorter spells."""
    pairs = np.bincount(kinds, pool.share, 4).reshape(2, 2)
    if not pairs.all():
        return pool
    leaving = np.minimum(np.array([pairs[0, 1], pairs[1, 0]]) / pairs.sum(axis=1) / factors, 0.98)
    chain = np.array([[1 - leaving[0], leaving[0]], [leaving[1], 1 - leaving[1]]])
    wanted = chain * (leaving[::-1] / leaving.sum())[:, None]
    return SeasonalPool(pool.blocks, pool.share * (wanted / pairs).ravel()[kinds])


@dataclass(frozen=True, eq=False)
class MarkovChain:
    """A table of transitions into each pool, with one row for each block of the pool before."""

    parts: int
    pool_starts: np.ndarray  # (pool,) where each begins in `pooled`
    pooled: np.ndarray  # the blocks of all pools
    leap_tables: np.ndarray  # (pool,) the table into it on 29 February; on other days that has the number of the pool
    first_rows: np.ndarray  # (table,) the last table starts a series afresh
    first_edges: np.ndarray  # (row, 2) the probability of going on in the record, and the place that leads to
    row_starts: np.ndarray
    entries: np.ndarray
    cumulative: np.ndarray

    @classmethod
    def fit(
        cls,
        blocks: RecordBlocks,
        pools: list[SeasonalPool],
        season: GeneratedSeason,
        stretch: float,
        progress: Progress,
    ) -> MarkovChain:
        """`stretch` is the mean number of days between joins."""
        require_memory(
            _BYTES_A_ROW * sum(len(pool.blocks) for pool in pools),
            f"The transitions between {np.count_nonzero(blocks.usable) // blocks.parts:,} days",
            "Choose fewer members or sites, or a shorter period.",
        )
        steps = [(pool - 1, pool) for pool in range(len(pools))]
        leap_tables = np.arange(len(pools))
        leap_pool = (58 - season.first) % season.year_days * blocks.parts
        if leap_pool < len(pools):
            leap_tables[leap_pool] = len(steps)
            steps.append((leap_pool + blocks.parts - 1, leap_pool))
        staying = 1 - 1 / max(stretch * blocks.parts, 1)

        def couple_all(some: list[tuple[int, int]]) -> list[Transitions]:
            return [_couple(blocks, pools[before], pools[after], staying) for before, after in some]

        size = max(_BLOCKS_A_TASK // len(pools[0].blocks), 1)
        tasks = [steps[start : start + size] for start in range(0, len(steps), size)]
        tables = [table for done in progress.stream(couple_all, tasks) for table in done]
        places = np.arange(len(pools[0].blocks), dtype=np.int32)
        tables.append(tabulate(0 * places, places, pools[0].share, 1))
        counts, entries, cumulative = (np.concatenate(part) for part in zip(*tables, strict=True))
        row_starts = _starts(counts)
        firsts = np.minimum(row_starts[:-1], len(entries) - 1)
        return cls(
            blocks.parts,
            _starts([len(pool.blocks) for pool in pools]),
            np.concatenate([pool.blocks for pool in pools]),
            leap_tables,
            _starts([len(table[0]) for table in tables])[:-1],
            np.column_stack([cumulative[firsts], entries[firsts]]).astype(np.float32),
            row_starts,
            entries,
            cumulative,
        )

    def draw(self, season_day: np.ndarray, follows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The record's block for each block of these days. A day that does not follow on is the season's first."""
        pool = (season_day[:, None] * self.parts + np.arange(self.parts)).ravel()
        table = pool.copy()
        repeated = (np.flatnonzero(np.diff(season_day) == 0) + 1) * self.parts
        table[repeated] = self.leap_tables[pool[repeated]]
        fresh = np.zeros(len(pool), bool)
        fresh[:: self.parts] = ~follows
        table[fresh] = -1
        chance = random.random(len(pool), np.float32)
        edges = self.first_edges, self.row_starts, self.entries, self.cumulative
        places = walk(self.first_rows[table], fresh, chance, *edges)
        return self.pooled[self.pool_starts[pool] + places]


def _starts(counts: list[int] | np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)])


def _couple(blocks: RecordBlocks, before: SeasonalPool, after: SeasonalPool, staying: float) -> Transitions:
    """The probabilities of going from each block of one pool to the blocks of the next."""
    successor = np.minimum(np.searchsorted(after.blocks, before.blocks + 1), len(after.blocks) - 1)
    going_on = np.flatnonzero((after.blocks[successor] == before.blocks + 1) & blocks.follows[after.blocks[successor]])
    successor = successor[going_on]
    copied = staying * np.minimum(before.share[going_on], after.share[successor])
    leaving, arriving = before.share.copy(), after.share.copy()
    leaving[going_on] -= copied
    arriving[successor] -= copied

    exit_order = np.argsort(blocks.exits[0, before.blocks], kind="stable")
    entry_order = np.argsort(blocks.entries[0, after.blocks], kind="stable")
    exits, entries = before.blocks[exit_order], after.blocks[entry_order]
    count = min(int(np.sqrt(len(entries)) / 2) + 1, _MOST_NEIGHBOURS)
    features = blocks.exits.take(exits, axis=1), blocks.entries.take(entries, axis=1)
    source, target, flow = neighbours(*features, exits, entries, _APART * blocks.parts, count)
    classes = (np.rint(each[0] / CLASS_GAP).astype(np.int64) for each in features)
    totals = leaving[exit_order], arriving[entry_order]
    more_source, more_target, more_flow = balance(source, target, flow, *totals, *classes)
    return tabulate(
        np.concatenate([going_on, exit_order[source], exit_order[more_source]], dtype=np.int32),
        np.concatenate([successor, entry_order[target], entry_order[more_target]], dtype=np.int32),
        np.concatenate([copied, flow, more_flow]),
        len(exits),
    )


@kernel(fastmath=True)
def neighbours(
    exits: np.ndarray,
    entries: np.ndarray,
    exit_blocks: np.ndarray,
    entry_blocks: np.ndarray,
    apart: int,
    count: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Edges from each exit to its `count` nearest entries, weighted 1 / rank, and to each entry from its nearest exit.

    Features are (feature, block), sorted by the first. Blocks within `apart` of each other in the record get no
    edge: repeating a day, or skipping one, would draw storms out or cut them short.
    """
    size, entry_size = exits.shape[1], entries.shape[1]
    far = np.float32((CLASS_GAP / 2) ** 2)
    source, target = np.empty(size * count + entry_size, np.int32), np.empty(size * count + entry_size, np.int32)
    weight = np.empty(len(source), np.float64)
    width = min(_SCANNED, entry_size)
    distance, best, chosen = np.empty(width, np.float32), np.empty(count, np.float32), np.empty(count, np.int32)
    nearest, nearest_exit = np.full(entry_size, far, np.float32), np.zeros(entry_size, np.int32)
    edges = centre = 0
    for i in range(size):
        while centre < entry_size and entries[0, centre] < exits[0, i]:
            centre += 1
        first = max(min(centre - width // 2, entry_size - width), 0)
        blocks, block = entry_blocks[first : first + width], exit_blocks[i] + 1
        for j in range(width):
            distance[j] = far if abs(blocks[j] - block) <= apart else np.float32(0)
        for feature in range(len(exits)):
            row, value = entries[feature, first : first + width], exits[feature, i]
            for j in range(width):
                distance[j] += (row[j] - value) * (row[j] - value)
        closest, closest_exit = nearest[first : first + width], nearest_exit[first : first + width]
        for j in range(width):
            closest_exit[j] = i if distance[j] < closest[j] else closest_exit[j]
            closest[j] = min(distance[j], closest[j])
        best[:] = far
        for turn in range(width):
            # From the middle outwards, where the nearest lie, so that few are inserted and then pushed out.
            j = (width - 1) // 2 + ((turn + 1) // 2 if turn % 2 else -(turn // 2))
            if distance[j] < best[count - 1]:
                rank = count - 1
                while rank and best[rank - 1] > distance[j]:
                    best[rank], chosen[rank] = best[rank - 1], chosen[rank - 1]
                    rank -= 1
                best[rank], chosen[rank] = distance[j], first + j
        for rank in range(count):
            if best[rank] < far:
                source[edges], target[edges], weight[edges] = i, chosen[rank], 1 / (rank + 1)
                edges += 1
    for j in range(entry_size):
        if nearest[j] < far:
            source[edges], target[edges], weight[edges] = nearest_exit[j], j, 0.5
            edges += 1
    return source[:edges], target[:edges], weight[:edges]


@kernel(fastmath=True)
def _scale_to(ends: np.ndarray, flow: np.ndarray, wanted: np.ndarray, most: float) -> np.ndarray:
    """Scale the edges of each end towards its wanted total, by `most` at most. Returns what each then lacks."""
    total = np.zeros(len(wanted))
    for edge in range(len(flow)):
        total[ends[edge]] += flow[edge]
    factor = np.empty(len(wanted))
    for end in range(len(wanted)):
        factor[end] = min(wanted[end] / max(total[end], 1e-200), most)
        total[end] = max(wanted[end] - total[end] * factor[end], 0.0)
    for edge in range(len(flow)):
        flow[edge] *= factor[ends[edge]]
    return total


@kernel
def balance(
    source: np.ndarray,
    target: np.ndarray,
    flow: np.ndarray,
    leaving: np.ndarray,
    arriving: np.ndarray,
    exit_classes: np.ndarray,
    entry_classes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scale `flow` in place until each exit sends `leaving` and each entry gets `arriving` (Sinkhorn).

    What the edges cannot carry is returned as further edges, paired in sorted order, so the totals are exact.
    """
    for _ in range(_BALANCING_ROUNDS):
        _scale_to(source, flow, leaving, 1e100)
        _scale_to(target, flow, arriving, 1e100)
    unsent = _scale_to(source, flow, leaving, 1.0)
    unmet = _scale_to(target, flow, arriving, 1.0)
    most = len(leaving) + len(arriving)
    more_source, more_target, more_flow = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most)
    edges = 0
    # Within a class first, then within a cluster (two classes), and only then across clusters.
    for together in (1, 2, 1 << 30):
        i = j = 0
        while i < len(leaving) and j < len(arriving):
            ours, theirs = exit_classes[i] // together, entry_classes[j] // together
            if unsent[i] <= 0 or ours < theirs:
                i += 1
            elif unmet[j] <= 0 or theirs < ours:
                j += 1
            else:
                moved = min(unsent[i], unmet[j])
                more_source[edges], more_target[edges], more_flow[edges] = i, j, moved
                edges += 1
                unsent[i] -= moved
                unmet[j] -= moved
    return more_source[:edges], more_target[:edges], more_flow[:edges]


@kernel
def tabulate(
    source: np.ndarray, target: np.ndarray, flow: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges grouped by exit: how many each has, their entries, and their cumulative probabilities."""
    counts, total = np.zeros(size, np.int64), np.zeros(size)
    for edge in range(len(flow)):
        counts[source[edge]] += 1
        total[source[edge]] += flow[edge]
    place, so_far = np.zeros(size, np.int64), np.zeros(size)
    for i in range(1, size):
        place[i] = place[i - 1] + counts[i - 1]
    entries, cumulative = np.empty(len(flow), np.int32), np.empty(len(flow), np.float32)
    for edge in range(len(flow)):
        i = source[edge]
        so_far[i] += flow[edge]
        entries[place[i]], cumulative[place[i]] = target[edge], so_far[i] / total[i]
        place[i] += 1
    return counts, entries, cumulative


@kernel
def walk(
    first_rows: np.ndarray,
    fresh: np.ndarray,
    chance: np.ndarray,
    first_edges: np.ndarray,
    row_starts: np.ndarray,
    entries: np.ndarray,
    cumulative: np.ndarray,
) -> np.ndarray:
    """The place in its pool of each block of a series. A `fresh` block's table has one row, whatever came before."""
    places = np.empty(len(chance), np.int32)
    place = 0
    for block in range(len(chance)):
        row = first_rows[block] + (0 if fresh[block] else place)
        # Most steps take their row's first edge, and a small table of those stays in the processor's cache.
        if chance[block] < first_edges[row, 0]:
            place = places[block] = int(first_edges[row, 1])
            continue
        edge, last = row_starts[row], row_starts[row + 1] - 1
        while edge < last and cumulative[edge] <= chance[block]:
            edge += 1
        place = entries[edge]
        places[block] = place
    return places
