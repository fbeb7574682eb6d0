"""When a value becomes known, so that a forecast is given nothing before its time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from climgui.cf.calendars import NO_TIME
from climgui.cf.intervals import Interval
from climgui.cf.time_axis import Frequency, TimeAxis, times_in
from climgui.core.durations import DAY


def known_times(interval: Interval, axis: TimeAxis, beside: Frequency | None = None) -> np.ndarray:
    """(time,) from when each value is known: an instant at its time, and any other at the end of its interval.

    Where no file states the interval, a step of a day or more is taken to be summed up in its value. A shorter one is
    trusted to its stamp if it is the step of the data `beside` it.
    """
    if interval.assumed and axis.step >= DAY:
        return np.maximum(axis.intervals(interval.stamp == "end")[1], axis.times)
    if interval.kind == "instant" or (interval.assumed and axis.frequency == beside):
        return axis.times
    return np.maximum(interval.bounds(axis)[1], axis.times)


class Deadlines(NamedTuple):
    """For each time of `axis`, by when a value must be known to go with it, and its latest stamp."""

    axis: TimeAxis
    known_by: np.ndarray
    stamped_by: np.ndarray

    @classmethod
    def of(cls, interval: Interval, axis: TimeAxis, resample: str | None = None) -> Deadlines:
        """For a series with this `interval`. Steps that will be combined in whole days may wait for the day's end."""
        known = known_times(interval, axis, axis.frequency)
        if resample and axis.step < DAY and not Frequency.parse(resample).seconds % DAY and interval.stamp != "end":
            known = np.maximum(known, axis.times // DAY * DAY + DAY)
            return cls(axis, known, known - 1)
        return cls(axis, known, axis.times if axis.step < DAY else np.maximum(known - 1, axis.times))


def latest_known(
    usual: np.ndarray, theirs: TimeAxis, known: np.ndarray, deadlines: Deadlines, patience: int = 0
) -> np.ndarray:
    """For each deadline, the position in `theirs` of the value to use, or -1.

    That is the `usual` one if it is `known` in time. Otherwise it is the latest that is, unless the next is overdue
    by `patience` seconds or more.
    """
    ours = deadlines.axis
    times = times_in(ours, theirs.calendar, ours.frequency.period)
    known_by, stamped_by = (each - ours.times + times for each in (deadlines.known_by, deadlines.stamped_by))
    counts = np.minimum(np.searchsorted(known, known_by, "right"), np.searchsorted(theirs.times, stamped_by, "right"))
    latest = np.where(times == NO_TIME, -1, counts - 1)
    slack = theirs.frequency.slack if theirs.frequency.months else 0
    is_fresh = known_by - known[latest] < max(theirs.step, ours.step) + slack + patience
    return np.where((usual >= 0) & (usual <= latest), usual, np.where(is_fresh, latest, -1))
