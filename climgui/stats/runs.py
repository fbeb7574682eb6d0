"""Runs of consecutive steps, and figures over them that never cross a gap.

`follows` is (step,) throughout: whether each step comes straight after the one before, as `TimeAxis.follows` gives
it. It is False for the first. A run ends at a gap and, where a (step,) `state` is given, where that changes.
"""

import math

import numpy as np
from numpy.typing import DTypeLike


def follows_among(follows: np.ndarray, present: np.ndarray) -> np.ndarray:
    """`follows` with a gap at every step that is not `present`: true where a step and the one before both are."""
    joined = follows & present
    joined[1:] &= present[:-1]
    joined[:1] = False
    return joined


def run_starts(follows: np.ndarray, state: np.ndarray | None = None) -> np.ndarray:
    """(run,) the position of each run's first step."""
    return np.flatnonzero(_begins(follows, state))


def run_bounds(follows: np.ndarray, state: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each (run,): the position of its first step, and the position after its last."""
    starts = run_starts(follows, state)
    return starts, np.append(starts, len(follows))[1:]


def true_runs(condition: np.ndarray, follows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """`run_bounds` of the runs in which `condition` holds. Without `follows` there are no gaps."""
    starts, stops = run_bounds(np.ones_like(condition) if follows is None else follows, condition)
    return starts[condition[starts]], stops[condition[starts]]


def run_ages(follows: np.ndarray, state: np.ndarray | None = None) -> np.ndarray:
    """(step,) how many steps of its run come before each."""
    position = np.arange(len(follows))
    return position - np.maximum.accumulate(np.where(_begins(follows, state), position, 0))


def _begins(follows: np.ndarray, state: np.ndarray | None) -> np.ndarray:
    begins = ~follows
    begins[:1] = True
    if state is not None:
        begins[1:] |= state[1:] != state[:-1]
    return begins


def holds_for(condition: np.ndarray, steps: int) -> np.ndarray:
    """(step,) whether `condition` holds at each step and the `steps - 1` after it. Gaps are for `unbroken_for`.

    A weather window opens where `holds_for(workable, steps) & unbroken_for(follows, steps)`.
    """
    holds, span = condition.copy() if steps else np.ones_like(condition), 1
    while span < steps:  # the span doubles with each pass
        shift = min(span, steps - span)
        holds[:-shift] &= holds[shift:]
        holds[-shift:] = False
        span += shift
    return holds


def unbroken_for(follows: np.ndarray, steps: int) -> np.ndarray:
    """(step,) whether each step begins `steps` steps with no gap between them. `steps` is at least 1."""
    return holds_for(np.append(follows, False)[1:], steps - 1)


def running_means(
    values: np.ndarray, follows: np.ndarray, steps: int, axis: int = -1, dtype: DTypeLike = float
) -> np.ndarray:
    """The mean of each step of `values`, along `axis`, and the `steps - 1` after it.

    NaN where those would cross a gap, pass the end or hold a missing value.
    """
    from climgui.stats.running_sums import fill_running_means

    axis %= values.ndim
    shape = math.prod(values.shape[:axis]), len(follows), math.prod(values.shape[axis + 1 :])
    means = np.empty(shape, dtype)
    fill_running_means(np.ascontiguousarray(values).reshape(shape), steps, means)
    means[:, ~unbroken_for(follows, steps)] = np.nan
    return means.reshape(values.shape)


def mean_run_lengths(follows: np.ndarray, state: np.ndarray, states: int) -> np.ndarray:
    """(state,) the mean length in steps of each state from 0 up to `states`; NaN for one that is never left.

    It is the steps spent in a state over the times it is left, so a run that a gap cuts short does no harm.
    """
    before, after = state[:-1][follows[1:]], state[1:][follows[1:]]
    left = np.bincount(before[before != after], minlength=states)
    return np.bincount(before, minlength=states) / np.where(left, left, np.nan)


def run_survival(follows: np.ndarray, state: np.ndarray, states: int, longest: int) -> np.ndarray:
    """(state, length) the share of each state's runs that last at least 1, 2, ... `longest` steps, by Kaplan-Meier.

    A run that ends at a gap counts for as long as it is seen, and one that begins at a gap is left out. NaN past
    the longest that is seen.
    """
    starts, stops = run_bounds(follows, state)
    lengths, ended = np.minimum(stops - starts, longest + 1), np.append(follows, False)[stops]
    lasting = []
    for each in range(states):
        own = (state[starts] == each) & follows[starts]
        endings = np.bincount(lengths[own & ended], minlength=longest + 2)
        at_risk = np.bincount(lengths[own] - ~ended[own], minlength=longest + 2)[::-1].cumsum()[::-1]
        lasting.append(np.cumprod(1 - endings / np.where(at_risk, at_risk, np.nan))[:longest])
    return np.array(lasting)


def with_breaks(values: np.ndarray, follows: np.ndarray, filler: float | None = None) -> np.ndarray:
    """(step,) `values` with `filler` put into each gap, as NaN is to break a curve. By default, the next value."""
    gaps = run_starts(follows)[1:]
    return np.insert(values, gaps, values[gaps] if filler is None else filler)
