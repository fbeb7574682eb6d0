"""Weather windows, the waits for them, and campaigns of several in turn. All lengths are in steps.

`workable` and `known` are (step,): whether every limit holds, and whether every value that they need is there.
`follows` is as in `runs`. A step that is not known is a gap.
"""

from collections.abc import Iterable

import numpy as np

from climgui.stats.jit import kernel
from climgui.stats.runs import follows_among, holds_for, unbroken_for

CUT_SHORT = -1  # a wait or a campaign that runs into a gap or the end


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
