"""Events: runs of steps in which a condition holds. `follows` is as in `runs`, and all lengths are in steps."""

from typing import NamedTuple

import numpy as np

from climgui.stats.runs import follows_among, run_starts, true_runs


class EventRuns(NamedTuple):
    start: np.ndarray  # (event,) the position of its first step
    stop: np.ndarray  # (event,) the position after its last
    cut: np.ndarray  # (event,) whether it touches a gap or an end of the record, and so may have been longer

    def reduce(self, function: np.ufunc, values: np.ndarray) -> np.ndarray:
        """(event,) such as the sum of (step,) `values` over each event, with `np.add`."""
        if not len(self.start):
            return np.empty(0, values.dtype)
        edges = np.column_stack([self.start, self.stop]).ravel()
        return function.reduceat(values, edges[edges < len(values)])[::2]


def find_events(
    holds: np.ndarray, known: np.ndarray, follows: np.ndarray, least_steps: int = 1, separation: int = 0
) -> EventRuns:
    """The runs of at least `least_steps` in which (step,) `holds` is true and `known`.

    Two of them with fewer than `separation` steps between them are then one event, unless a gap parts them.
    """
    follows = follows_among(follows, known)
    start, stop = true_runs(holds & known, follows)
    lasting = stop - start >= least_steps
    start, stop = start[lasting], stop[lasting]
    if len(start):
        stretch = np.searchsorted(run_starts(follows), start, side="right")
        apart = (start[1:] - stop[:-1] >= separation) | (stretch[1:] != stretch[:-1])
        start, stop = start[np.append(True, apart)], stop[np.append(apart, True)]
    return EventRuns(start, stop, ~follows[start] | ~np.append(follows, False)[stop])
