"""A Markov chain over the record's blocks: go on in the record, or join to a block that follows similar weather.

Each time of year draws from a pool of blocks. The flows between one day's pool and the next are balanced, so every
block is drawn exactly as often as its pool says. Plain nearest-neighbour resampling favours ordinary days, and so
loses variance.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.blocks import CLASS_GAP, RecordBlocks
from climgui.analyses.generate.pools import SeasonalPool
from climgui.analyses.generate.season import GeneratedSeason
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.stats.jit import kernel

_SCANNED = 128  # candidates nearest in the first feature, among which the neighbours are sought
_MOST_NEIGHBOURS = 8
_VAST, _FEW_NEIGHBOURS = 1000, 3  # a pool of so many blocks gives variety enough with few neighbours
_APART = 2  # days
_UNREPEATED = 3  # days for which no join leads back to a block
_BALANCING_ROUNDS = 12
_BLOCKS_A_TASK = 30_000
_BYTES_A_ROW = 250

Transitions = tuple[np.ndarray, np.ndarray, np.ndarray]  # as `tabulate` gives them


@dataclass(frozen=True, eq=False)
class MarkovChain:
    """A table of transitions into each pool, with one row for each block of the pool before."""

    blocks: RecordBlocks
    pools: list[SeasonalPool]
    pool_starts: np.ndarray  # (pool,) where each begins in `pooled`
    pooled: np.ndarray  # the blocks of all pools
    leap_tables: np.ndarray  # (pool,) the table into it on 29 February; on other days that has the number of the pool
    first_rows: np.ndarray  # (table,)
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
        staying = 1 - np.minimum(blocks.joinable / (stretch * blocks.parts), 1)

        def couple_all(some: list[tuple[int, int]]) -> list[Transitions]:
            return [_couple(blocks, pools[before], pools[after], staying) for before, after in some]

        size = max(_BLOCKS_A_TASK // len(pools[0].blocks), 1)
        tasks = [steps[start : start + size] for start in range(0, len(steps), size)]
        tables = [table for done in progress.stream(couple_all, tasks) for table in done]
        counts, entries, cumulative = (np.concatenate(part) for part in zip(*tables, strict=True))
        first_rows = _starts([len(table[0]) for table in tables])[:-1]
        del tables
        row_starts = _starts(counts)
        firsts = np.minimum(row_starts[:-1], len(entries) - 1)
        return cls(
            blocks,
            pools,
            _starts([len(pool.blocks) for pool in pools]),
            np.concatenate([pool.blocks for pool in pools], dtype=np.int32),
            leap_tables,
            first_rows,
            np.stack([cumulative[firsts], entries[firsts]], axis=1, dtype=np.float32),
            row_starts,
            entries,
            cumulative,
        )

    def draw(
        self, season_day: np.ndarray, follows: np.ndarray, weekdays: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """The record's block for each block of these days. A day that does not follow on starts afresh."""
        parts = self.blocks.parts
        pool = (season_day[:, None] * parts + np.arange(parts)).ravel()
        table = pool.copy()
        repeated = (np.flatnonzero(np.diff(season_day) == 0) + 1) * parts
        table[repeated] = self.leap_tables[pool[repeated]]
        chance = random.random(len(pool), np.float32)
        fresh = np.full(len(pool), -1, np.int32)
        for day in np.flatnonzero(~follows).tolist():
            fresh[day * parts] = self._first_place(self.pools[pool[day * parts]], weekdays[day], chance[day * parts])
        edges = self.first_edges, self.row_starts, self.entries, self.cumulative
        pools = pool, self.pool_starts, self.pooled, self.blocks.entries[0]
        return walk(self.first_rows[table], fresh, chance, *edges, *pools, _UNREPEATED * parts)

    def _first_place(self, pool: SeasonalPool, weekday: int, chance: float) -> int:
        weekdays = self.blocks.weekdays
        shares = np.cumsum(pool.share if weekdays is None else pool.share * (weekdays[pool.blocks] == weekday))
        return int(np.searchsorted(shares, float(chance) * shares[-1], side="right"))


def _starts(counts: list[int] | np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)])


def _couple(blocks: RecordBlocks, before: SeasonalPool, after: SeasonalPool, staying: np.ndarray) -> Transitions:
    """The probabilities of going from each block of one pool to the blocks of the next."""
    successor = np.minimum(np.searchsorted(after.blocks, before.blocks + 1), len(after.blocks) - 1)
    going_on = np.flatnonzero((after.blocks[successor] == before.blocks + 1) & blocks.follows[after.blocks[successor]])
    successor = successor[going_on]
    copied = staying[before.blocks[going_on]] * np.minimum(before.share[going_on], after.share[successor])
    leaving, arriving = before.share.copy(), after.share.copy()
    leaving[going_on] -= copied
    arriving[successor] -= copied

    exit_order = np.argsort(blocks.exits[0, before.blocks], kind="stable")
    entry_order = np.argsort(blocks.entries[0, after.blocks], kind="stable")
    exits, entries = before.blocks[exit_order], after.blocks[entry_order]
    count = _FEW_NEIGHBOURS if len(entries) > _VAST else min(int(np.sqrt(len(entries)) / 2) + 1, _MOST_NEIGHBOURS)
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
    pool: np.ndarray,
    pool_starts: np.ndarray,
    pooled: np.ndarray,
    weather: np.ndarray,
    unrepeated: int,
) -> np.ndarray:
    """The record's block for each of a series. `fresh` is the place in its pool of one that starts afresh, else -1.

    A block that is among the last `unrepeated` gives way to the one of its pool that is nearest in `weather`.
    """
    drawn = np.empty(len(chance), np.int64)
    place = 0
    for block in range(len(chance)):
        row, first = first_rows[block] + place, pool_starts[pool[block]]
        if fresh[block] >= 0:
            place = fresh[block]
        # Most steps take their row's first edge, and a small table of those stays in the processor's cache.
        elif chance[block] < first_edges[row, 0]:
            place = int(first_edges[row, 1])
        else:
            edge, last = row_starts[row], row_starts[row + 1] - 1
            while edge < last and cumulative[edge] <= chance[block]:
                edge += 1
            place = entries[edge]
        if _is_among(drawn, block, unrepeated, pooled[first + place]):
            wanted, nearest = weather[pooled[first + place]], np.inf
            for other in range(first, pool_starts[pool[block] + 1]):
                distance = abs(weather[pooled[other]] - wanted)
                if distance < nearest and not _is_among(drawn, block, unrepeated, pooled[other]):
                    place, nearest = other - first, distance
        drawn[block] = pooled[first + place]
    return drawn


@kernel(inline="always")
def _is_among(drawn: np.ndarray, stop: int, count: int, block: int) -> bool:
    found = False
    for earlier in range(max(stop - count, 0), stop):
        found |= drawn[earlier] == block
    return found
