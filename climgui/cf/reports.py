"""Records whose times are uneven: extra reports between the routine ones, and a step that changes."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from climgui.cf.time_axis import Frequency, TimeAxis
from climgui.core.durations import DAY, HOUR, MINUTE

_Axis = TypeVar("_Axis", bound=TimeAxis)
_ROUTINE_STEPS = (10 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR)
_LEAST_REPORTS = 6  # from which a routine can be told
_LEAST_SLOW_SPELL = 20 * HOUR  # a shorter spell of longer steps is a few gaps


def is_even(axis: TimeAxis) -> bool:
    """Whether most times follow at one step, and the others after a whole number of steps."""
    if axis.frequency.months or not axis.step:
        return True
    distances = np.diff(axis.times)
    others = distances[distances != axis.step]
    return len(others) <= 0.45 * len(distances) and not (others % axis.step).any()


def routine_step(axis: TimeAxis) -> int:
    """The seconds between routine reports: the shortest step after which about as many recur as after any."""
    if is_even(axis) or len(axis) < _LEAST_REPORTS:
        return axis.step
    distances, counts = np.unique(np.diff(axis.times), return_counts=True)
    commonest = distances[np.argsort(-counts, kind="stable")[:3]]
    steps = sorted({axis.step, *_ROUTINE_STEPS, *commonest[commonest <= max(axis.step, 6 * HOUR)].tolist()})
    shares = np.array([_recurs(axis.times, step).mean() for step in steps])
    return steps[np.argmax(shares >= 0.85 * shares.max())] if shares.max() > 0.2 else axis.step


def reported(axis: _Axis, held: np.ndarray) -> _Axis:
    """The times that are `held`, with their own step if they keep to one, as a buoy's waves on one row in six do."""
    own = axis.take(held)
    if axis.frequency.months or not _LEAST_REPORTS <= len(own) < len(axis):
        return own
    step = routine_step(TimeAxis.from_times(own.times, own.calendar))
    keeps_to_it = axis.step < step <= DAY and _recurs(own.times, step).mean() > 0.5
    return replace(own, frequency=Frequency(step)) if keeps_to_it else own


def local_steps(axis: TimeAxis, before: bool = False) -> np.ndarray:
    """(time,) the step in seconds at which the record runs after each time, or `before` it.

    It is the routine step, except from where the record keeps to another for long.
    """
    usual, distances = routine_step(axis), np.diff(axis.times)
    firsts = np.flatnonzero(np.diff(distances, prepend=0))
    counts, steps = np.diff(firsts, append=len(distances)), distances[firsts]
    spells = counts * steps
    lasts = np.where(steps > usual, (spells >= _LEAST_SLOW_SPELL) & (steps <= DAY), spells >= 3 * usual)
    kept = lasts & (counts >= _LEAST_REPORTS - 1)
    if (steps[kept] == usual).all():
        return np.full(len(axis), usual)
    spell = np.searchsorted(firsts[kept], np.arange(len(axis)) - before, side="right") - 1
    return steps[kept][np.maximum(spell, 0)]


def extra_reports(times: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(time,) which reports fall between routine ones, so that their amounts over `lengths` seconds would count twice.

    A report is the more routine, the more others lie whole lengths from it. Of two routines, the earlier in the hour
    or day counts.
    """
    reach = 0.85 * np.minimum(lengths[1:], lengths[:-1])
    extra = np.zeros(len(times), bool)
    if not (np.diff(times) < reach).any():
        return extra
    partners = np.sum([_recurs(times, count * lengths) for count in (-3, -2, -1, 1, 2, 3)], axis=0)
    rank = np.where(partners > 0, partners + 1 - times % lengths / lengths, 0)
    for apart in range(1, len(times)):
        near = times[apart:] - times[:-apart] < 0.85 * np.minimum(lengths[apart:], lengths[:-apart])
        if not near.any():
            break
        extra[apart:] |= near & (rank[apart:] < rank[:-apart])
        extra[:-apart] |= near & (rank[:-apart] < rank[apart:])
    return extra


def _recurs(times: np.ndarray, after: np.ndarray | int) -> np.ndarray:
    later = times + after
    return times[np.minimum(np.searchsorted(times, later), len(times) - 1)] == later
