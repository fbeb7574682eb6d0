"""Records whose times are uneven: extra reports between the routine ones, and a step that changes."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from climgui.cf.time_axis import Frequency, TimeAxis
from climgui.core.durations import DAY, HOUR, MINUTE

_Axis = TypeVar("_Axis", bound=TimeAxis)
_ROUTINE_STEPS = (10 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR)
_PART_STEPS = 1000  # within which a station's routine is taken to stay the same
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

    Where a routine report is lacking, another from about its time stands in. A record without a routine, such as one
    with a row for each tip of a gauge, has no extra reports.
    """
    extra, undecided, rank = np.ones(len(times), bool), np.arange(len(times)), _routine_rank(times, lengths)
    while len(undecided):
        own, reach = times[undecided], 0.85 * lengths[undecided]
        wins = ~_is_outranked(own, reach, rank[undecided])
        extra[undecided[wins]] = False
        undecided = undecided[~wins & ~_is_outranked(own, reach, wins)]
    has_routine = _recurs(times[~extra], lengths[~extra]).mean() >= 0.5
    return extra & has_routine


def _routine_rank(times: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """How common each report's minute of the hour, or hour of the day, is in its part of the record.

    Ties go to the full hour or day, and then to the later.
    """
    phases, parts = (times - 1) % lengths, (times - times[0]) // (_PART_STEPS * lengths.max())
    _, which, counts = np.unique(parts * lengths.max() + phases, return_inverse=True, return_counts=True)
    most = np.zeros(parts[-1] + 1)
    np.maximum.at(most, parts, counts[which])
    tenths = np.rint(10 * counts[which] / most[parts])
    # Among an airport's five-minute reports, the hourly one is that at an odd minute.
    return tenths * np.where(times % (5 * MINUTE), 1.2, 1) + 0.1 * phases / lengths


def _is_outranked(times: np.ndarray, reach: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """(time,) whether a report of higher rank lies less than `reach` seconds away."""
    outranked = np.zeros(len(times), bool)
    for apart in range(1, len(times)):
        near = times[apart:] - times[:-apart] < np.minimum(reach[apart:], reach[:-apart])
        if not near.any():
            break
        outranked[apart:] |= near & (rank[apart:] < rank[:-apart])
        outranked[:-apart] |= near & (rank[:-apart] < rank[apart:])
    return outranked


def _recurs(times: np.ndarray, after: np.ndarray | int) -> np.ndarray:
    later = times + after
    return times[np.minimum(np.searchsorted(times, later), len(times) - 1)] == later
