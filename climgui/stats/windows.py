"""Weather windows, the waits for them, and campaigns of several in turn. All lengths are in steps.

`workable` and `known` are (step,): whether every limit holds, and whether every value that they need is there.
`follows` is as in `runs`. A step that is not known is a gap.
"""

from collections.abc import Iterable

import numpy as np

from climgui.stats.distributions import weighted_quantiles
from climgui.stats.jit import kernel
from climgui.stats.runs import follows_among, holds_for, unbroken_for

CUT_SHORT = -1  # a wait or a campaign that runs into a gap or the end
_LEAST_WATCHED = 0.1  # with less, a spell or two would stand for all the long waits


def window_starts(
    workable: np.ndarray, known: np.ndarray, follows: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each (step,): whether a window of `steps` starts there, and whether enough unbroken steps follow to tell."""
    judged = unbroken_for(follows_among(follows, known), steps) & known
    return holds_for(workable, steps) & judged, judged


def waiting_steps(starts: np.ndarray, known: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """(step,) the steps until the next of the window `starts`: 0 at one, or `CUT_SHORT`."""
    return _waits(starts, follows_among(follows, known))


@kernel
def _waits(starts: np.ndarray, follows: np.ndarray) -> np.ndarray:
    waits, wait = np.empty(len(starts), np.int32), CUT_SHORT
    for step in range(len(starts) - 1, -1, -1):
        if starts[step]:
            wait = 0
        elif wait != CUT_SHORT:
            wait += 1
        waits[step] = wait
        if not follows[step]:
            wait = CUT_SHORT
    return waits


def campaign_steps(tasks: Iterable[tuple[np.ndarray, int]], known: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """(step,) how long a campaign takes from each step, waits included, or `CUT_SHORT`.

    `tasks` gives each task's `workable` and its steps, in turn. A task takes the first window after the one before.
    """
    follows = follows_among(follows, known)
    taken = np.zeros(len(known), np.int32)
    for workable, steps in tasks:
        _add_task(taken, _waits(window_starts(workable, known, follows, steps)[0], follows), follows, steps)
    return taken


@kernel
def _add_task(taken: np.ndarray, waits: np.ndarray, follows: np.ndarray, steps: int) -> None:
    for step in range(len(taken)):
        if taken[step] == CUT_SHORT:
            continue
        ready = step + taken[step]
        if ready == len(taken) or (ready > step and not follows[ready]) or waits[ready] == CUT_SHORT:
            taken[step] = CUT_SHORT
        else:
            taken[step] += waits[ready] + steps


@kernel
def steps_left(follows: np.ndarray) -> np.ndarray:
    """(step,) how many steps there are from each, itself included, to the next gap or the end."""
    left, count = np.empty(len(follows), np.int32), 0
    for step in range(len(follows) - 1, -1, -1):
        count += 1
        left[step] = count
        if not follows[step]:
            count = 0
    return left


def kaplan_meier(
    taken: np.ndarray, watched: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The Kaplan-Meier distribution of (step,) waits or durations, as (step,) lengths and the weight of each.

    One that is `CUT_SHORT` in `taken` is longer than the steps for which it could be `watched`. It hands its weight on
    to all that are longer still, in proportion, so the sum of the `weights` is kept. A length is infinite where the
    record cannot tell it: no wait that long was seen to end, or under `_LEAST_WATCHED` of all are watched so long.
    """
    cut = taken == CUT_SHORT
    lengths, weights = np.where(cut, watched, taken), np.ones(len(taken)) if weights is None else weights
    told = np.where(watched >= 0, weights, 0)
    if not told.any():
        return np.full(len(taken), np.inf), 1.0 * weights
    lengths, told = np.maximum(lengths, 0), told * (weights.sum() / told.sum())
    lost, leaving = np.bincount(lengths, told * cut), np.bincount(lengths, told)
    longer = np.append(np.cumsum(leaving[:0:-1])[::-1], 0)
    # The share that is still watched after each length. A wait that ends stands for 1 / that share before it.
    still = np.cumprod(np.divide(longer, longer + lost, out=np.zeros(len(lost)), where=longer > 0))
    last = min(int(np.argmin(still)), int(weighted_quantiles(watched, np.array(1 - _LEAST_WATCHED), told)))
    beyond = lengths + cut > last
    kept = np.where(cut & ~beyond, 0, told / np.append(1, still)[np.minimum(lengths, last)])
    return np.where(beyond, np.inf, lengths), kept
