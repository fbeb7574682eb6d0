"""Applying shifts, mean factors and variability factors."""

from collections.abc import Callable

import numpy as np

from climgui.analyses.generate.changes import Changes
from climgui.analyses.generate.native.baseline import Baseline


class ClimateChange:
    """One column's changes. The variability changes first, then the mean factor applies, then the shift.

    `unchanged` gives a run without them: its values, (step, column), and their months. A power law must be fitted to
    that and not to the record, since it magnifies what the annual levels and the tails add to the largest values.
    """

    def __init__(
        self, changes: Changes, baseline: Baseline, column: int, unchanged: Callable[[], tuple[np.ndarray, np.ndarray]]
    ) -> None:
        record = baseline.record
        self.shift, self.factor = changes.shift[:, column], changes.mean_factor[:, column]
        self.spread = changes.variability_factor[:, column]
        self.anchor, self.skewed = baseline.anchor[column], record.columns[column].skewed
        self.power, self.scale = np.ones(12), np.ones(12)
        self.centre = baseline.season[:, column]
        if record.cluster is not None:
            self.centre = np.full_like(self.centre, record.values[record.usable, column].mean())
        for each in np.flatnonzero(self.spread != 1) if self.skewed else ():
            values, month = unchanged()
            self.power[each], self.scale[each] = _power_law(
                values[month == each, column], self.anchor, self.spread[each]
            )

    def apply(self, days: np.ndarray, month: np.ndarray, cycle_day: np.ndarray) -> np.ndarray:
        """`days` is (day, step)."""
        month = month[:, None]
        if not self.skewed:
            days = days + (self.spread[month] - 1) * (days - self.centre[cycle_day, None])
        elif (self.spread != 1).any():
            excess = np.maximum(days - self.anchor, 0)
            days = np.minimum(days, self.anchor) + self.scale[month] * excess ** self.power[month]
        return days * self.factor[month] + self.shift[month]


def _power_law(values: np.ndarray, anchor: float, spread: float) -> tuple[float, float]:
    """b and a such that a x^b, for the excess x over the anchor, keeps the mean and scales the standard deviation."""
    base, excess = np.minimum(values, anchor), np.maximum(values - anchor, 0)
    if not excess.any():
        return 1, 1
    mean, low, high = excess.mean(), 0.05, 8.0
    for _ in range(20):
        power = (low + high) / 2
        raised = (excess / mean) ** power
        too_even = np.std(base + raised * mean / raised.mean()) < spread * values.std()
        low, high = (power, high) if too_even else (low, power)
    return power, mean ** (1 - power) / raised.mean()
