"""A record cut into years, which are the units that every test and interval here takes as independent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from climgui.cf.calendars import to_dates
from climgui.cf.seasons import DAY_KEYS, WHOLE_YEAR, day_keys, nearly_whole, season_covered
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY
from climgui.stats.climatology import group_sums


@dataclass(frozen=True, eq=False)
class Years:
    """A year begins with the season that the record covers, or else on the record's first date."""

    year: np.ndarray  # (time,) counted from 0
    place: np.ndarray  # (time,) within the year, counted from 0
    seasons: int  # the stretches of about three months in the places

    @classmethod
    def of(cls, axis: TimeAxis) -> "Years":
        keys, season = day_keys(axis), season_covered(axis.times, axis.calendar)
        first = keys[0] if season == WHOLE_YEAR else 31 * (season.first[0] - 1) + season.first[1] - 1
        year = np.unique(to_dates(axis.times, axis.calendar).year - (keys < first), return_inverse=True)[1]
        since = (keys - first) % DAY_KEYS
        days_a_step = 1 if axis.frequency.months else max(axis.step // DAY, 1)
        place = np.unique(since // days_a_step, return_inverse=True)[1]
        return cls(year, place, max(round(float(since.max()) / (DAY_KEYS / 4)), 1))

    @cached_property
    def whole(self) -> np.ndarray:
        return np.flatnonzero(nearly_whole(np.bincount(self.year)))

    def holding(self, present: np.ndarray) -> np.ndarray:
        """The whole years in which at least half of the times are `present`."""
        return self.whole[(np.bincount(self.year, present) >= np.bincount(self.year) / 2)[self.whole]]


def sums_by_year(year: np.ndarray, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(year, weight column, value column) the sums of (row, column) `weights` times `values` in each `year` held."""
    return np.array([weights[year == one].T @ values[year == one] for one in np.unique(year)], float)


def group_means(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, how many rows each has, and the mean of its rows."""
    distinct, group, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return distinct, counts, group_sums(group, values, len(distinct))[0] / counts[:, None]
