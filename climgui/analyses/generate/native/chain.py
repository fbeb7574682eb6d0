"""A Markov chain over the record's blocks: go on in the record, or join to a block that follows similar weather.

The flows between one day's pool and the next are balanced, so every block is drawn exactly as often as its pool
says. Plain nearest-neighbour resampling favours ordinary days, and so loses variance.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.native.blocks import Blocks
from climgui.analyses.generate.native.coupling import CLASS_GAP, balance, neighbours, tabulate, walk
from climgui.analyses.generate.native.pools import Pool
from climgui.analyses.generate.timeline import Cycle
from climgui.core.memory import require_memory
from climgui.core.progress import Progress

_MOST_NEIGHBOURS = 8
_APART = 2  # days
_BLOCKS_A_TASK = 30_000
_BYTES_A_ROW = 250

Table = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Chain:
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
    def fit(cls, blocks: Blocks, pools: list[Pool], cycle: Cycle, stretch: float, progress: Progress) -> Chain:
        """`stretch` is the mean number of days between joins."""
        require_memory(
            _BYTES_A_ROW * sum(len(pool.blocks) for pool in pools),
            f"The transitions between {np.count_nonzero(blocks.usable) // blocks.parts:,} days",
            "Choose fewer members or sites, or a shorter period.",
        )
        steps = [(pool - 1, pool) for pool in range(len(pools))]
        leap_tables = np.arange(len(pools))
        leap_pool = (58 - cycle.first) % cycle.year_days * blocks.parts
        if leap_pool < len(pools):
            leap_tables[leap_pool] = len(steps)
            steps.append((leap_pool + blocks.parts - 1, leap_pool))
        staying = 1 - 1 / max(stretch * blocks.parts, 1)

        def couple_all(some: list[tuple[int, int]]) -> list[Table]:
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

    def draw(self, cycle_day: np.ndarray, follows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The record's block for each block of these days. A day that does not follow on is the cycle's first."""
        pool = (cycle_day[:, None] * self.parts + np.arange(self.parts)).ravel()
        table = pool.copy()
        repeated = (np.flatnonzero(np.diff(cycle_day) == 0) + 1) * self.parts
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


def _couple(blocks: Blocks, before: Pool, after: Pool, staying: float) -> Table:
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
