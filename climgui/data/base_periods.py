"""Matching a base period to the times that are set against it, so that no cycle shows as a change."""

import numpy as np

from climgui.cf.time_axis import TimeAxis
from climgui.stats.climatology import Climatology


def matched_base(times: np.ndarray, base: np.ndarray, calendar: str) -> tuple[np.ndarray, np.ndarray] | None:
    """Those of `times` whose calendar day and clock time the `base` has too, and a weight for each time of the base.

    So weighted, the base holds each part of the year and day as often as they do. `None` unless over half are matched.
    """
    both = TimeAxis.from_times(np.union1d(times, base), calendar)
    cycle = Climatology(both.times, both.step, both.calendar)
    places, base_places = cycle.places(times), cycle.places(base)
    wanted, held = (np.bincount(each, minlength=len(cycle)) for each in (places, base_places))
    matched = held[places] > 0
    return (times[matched], wanted[base_places] / held[base_places]) if matched.mean() > 0.5 else None
