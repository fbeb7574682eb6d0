"""An iterated local search for a few vectors, each taken a whole number of times, whose sum is short."""

import numpy as np

from climgui.core.progress import Progress
from climgui.stats.clustering import random_medoids
from climgui.stats.jit import kernel

_MOST_CANDIDATES = 1000
_STARTS = 8
_KICKS = 150
_BLOCK_MOVES = 2e6
_TIED = 1e-7  # a smaller gain is rounding, which must not decide


def best_subset(
    vectors: np.ndarray,
    shortfalls: np.ndarray,
    size: int,
    candidates: np.ndarray,
    pinned: np.ndarray,
    effort: float,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray]:
    """(size,) rows, the `pinned` ones first, and (size,) counts of at least 1 that add up to the number of rows.

    The cost is |sum of count x vector|², plus the least of the chosen rows in each column of `shortfalls`.
    `effort` is the share of the usual number of trials.
    """
    count = len(vectors)
    if len(candidates) > (room := max(_MOST_CANDIDATES, 2 * size)):
        holders = candidates[shortfalls[candidates].argmin(axis=0)]
        candidates = np.union1d(holders, random.permutation(candidates)[:room])
    rows = np.union1d(candidates, pinned)
    vectors, shortfalls = vectors[rows], np.ascontiguousarray(shortfalls[rows])
    gram = vectors @ vectors.T
    kicks = int(np.clip(_BLOCK_MOVES / (size * (len(rows) + size)), 1, _KICKS))
    best = (np.inf, pinned, pinned)
    for _ in range(max(round(effort * _STARTS), 1)):
        progress.check()
        chosen = random_medoids(np.arange(len(rows)), size, np.searchsorted(rows, pinned), random)
        counts = np.diff(np.arange(size + 1) * count // size)
        cost = _search(gram, shortfalls, chosen, counts, len(pinned), random.random((kicks, 2, 2)))
        if cost < best[0] - _TIED:
            best = cost, rows[chosen], counts
    return best[1:]


@kernel
def _search(
    gram: np.ndarray, shortfalls: np.ndarray, chosen: np.ndarray, counts: np.ndarray, pinned: int, kicks: np.ndarray
) -> float:
    """Improves `chosen` and `counts` in place. Each kick replaces two rows at random, and is kept if it ends lower."""
    size, norms = len(chosen), np.diag(gram).copy()
    least = _descend(gram, norms, shortfalls, chosen, counts, pinned)
    for kick in range(len(kicks) if pinned < size < len(gram) else 0):
        tried, tried_counts = chosen.copy(), counts.copy()
        for move in range(kicks.shape[1]):
            row = int(kicks[kick, move, 0] * len(gram))
            if not _holds(tried, row):
                tried[pinned + int(kicks[kick, move, 1] * (size - pinned))] = row
        cost = _descend(gram, norms, shortfalls, tried, tried_counts, pinned)
        if cost < least - _TIED:
            least = cost
            for place in range(size):
                chosen[place], counts[place] = tried[place], tried_counts[place]
    return least


@kernel
def _holds(chosen: np.ndarray, row: int) -> bool:
    found = False
    for each in chosen:
        found |= each == row
    return found


@kernel
def _descend(
    gram: np.ndarray, norms: np.ndarray, shortfalls: np.ndarray, chosen: np.ndarray, counts: np.ndarray, pinned: int
) -> float:
    """Move counts and swap rows until neither helps. Gives the cost."""
    pull, others = np.zeros(len(gram)), np.empty(shortfalls.shape[1])  # pull: each row's product with the sum
    costs, swapped = np.empty(len(gram)), True
    while swapped:
        _move_counts(gram, chosen, counts)
        pull[:] = 0
        for place in range(len(chosen)):
            times, products = counts[place], gram[chosen[place]]
            for row in range(len(gram)):
                pull[row] += times * products[row]
        swapped = False
        for place in range(pinned, len(chosen)):
            old, times = chosen[place], counts[place]
            _least_shortfalls(shortfalls, chosen, place, others)
            new, least = old, _shortfall_with(shortfalls, old, others)
            products, own_pull, own_norm, hopeful = gram[old], pull[old], norms[old], 0
            for row in range(len(gram)):  # free of branches, and so vectorised
                costs[row] = times * (2 * (pull[row] - own_pull) + times * (norms[row] + own_norm - 2 * products[row]))
                hopeful += (costs[row] < least - _TIED) & (row != old)
            for row in range(len(gram) if hopeful else 0):
                if costs[row] < least - _TIED:
                    cost = costs[row] + _shortfall_with(shortfalls, row, others)
                    if cost < least - _TIED and not _holds(chosen, row):
                        new, least = row, cost
            if new != old:
                chosen[place], swapped = new, True
                for row in range(len(gram)):
                    pull[row] += times * (gram[new, row] - gram[old, row])
    _least_shortfalls(shortfalls, chosen, -1, others)
    total = _shortfall_with(shortfalls, chosen[0], others)
    for place in range(len(chosen)):
        total += counts[place] * pull[chosen[place]]
    return total


@kernel
def _move_counts(gram: np.ndarray, chosen: np.ndarray, counts: np.ndarray) -> None:
    """Between each two chosen rows, move the whole number that shortens the sum most, until none does."""
    size, moved = len(chosen), True
    own, pull = np.empty((size, size)), np.zeros(size)
    for one in range(size):
        for other in range(size):
            own[one, other] = gram[chosen[one], chosen[other]]
            pull[one] += counts[other] * own[one, other]
    while moved:
        moved = False
        for taker in range(size):
            for giver in range(taker):
                slope = pull[taker] - pull[giver]
                curvature = own[taker, taker] + own[giver, giver] - 2 * own[taker, giver]
                if 2 * abs(slope) <= curvature + _TIED:
                    continue
                amount = int(min(max(np.rint(-slope / max(curvature, 1e-300)), 1 - counts[taker]), counts[giver] - 1))
                if amount * (2 * slope + amount * curvature) < -_TIED:
                    counts[taker] += amount
                    counts[giver] -= amount
                    moved = True
                    for place in range(size):
                        pull[place] += amount * (own[taker, place] - own[giver, place])


@kernel
def _least_shortfalls(shortfalls: np.ndarray, chosen: np.ndarray, without: int, least: np.ndarray) -> None:
    least[:] = np.inf
    for place in range(len(chosen)):
        for column in range(len(least) if place != without else 0):
            least[column] = min(least[column], shortfalls[chosen[place], column])


@kernel
def _shortfall_with(shortfalls: np.ndarray, row: int, others: np.ndarray) -> float:
    total = 0.0
    for column in range(len(others)):
        total += min(others[column], shortfalls[row, column])
    return total
