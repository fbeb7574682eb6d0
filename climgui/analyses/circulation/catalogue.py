"""One classifier's types at one threshold, read from a result: their days, frequencies and trends."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from climgui.analyses.circulation.classifier import strongest, true_positives_of, unit_rows, weights_of
from climgui.analyses.circulation.params import METHODS
from climgui.cf.calendars import to_dates
from climgui.cf.seasons import season_covered
from climgui.cf.time_axis import Frequency, TimeAxis, period_starts
from climgui.core.durations import DAY
from climgui.core.timestamps import calendar_of
from climgui.data.episodes import Episodes
from climgui.stats.climatology import group_sums
from climgui.stats.significance import benjamini_hochberg, trend_test

_FEWEST_YEARS = 5
_WHOLE_YEAR = 0.8  # of the days in the fullest year


def type_names(count: int) -> tuple[str, ...]:
    return tuple(f"Type {number}" for number in range(count))


def episodes_of(times: np.ndarray, step: int, calendar: str, weights: np.ndarray) -> Episodes:
    """Each time in its strongest type by the (time, type) `weights`, over the day, month or step that it covers.

    `step` is the record's own, in seconds, which days that were left out may hide.
    """
    frequency = Frequency.of(times, calendar)
    if not step or frequency.seconds != step:
        frequency = Frequency.of_step(step or DAY)
    days = period_starts(times, calendar, "day" if frequency.seconds >= DAY else None)
    start, end = TimeAxis(days, calendar, frequency).intervals()
    end[:-1] = np.minimum(end[:-1], start[1:])  # irregular times must not overlap
    return Episodes(start, end, strongest(weights), type_names(weights.shape[1]), calendar)


@dataclass(frozen=True, eq=False)
class Trends:
    """Of each type's frequency, in per cent of days a decade."""

    slope: np.ndarray
    half_width: np.ndarray
    p_value: np.ndarray
    significant: np.ndarray


def _mean_over_types(shares: np.ndarray) -> float:
    """Over those that have days."""
    known = shares[np.isfinite(shares)]
    return float(known.mean()) if len(known) else np.nan


class Catalogue:
    """One method's types, at the run's threshold or another of its `trial_threshold`.

    `scores`, `weights` and `members` are (day, type). `frequency` and `true_positives` are (type,) and, like
    `coverage`, in per cent.
    """

    def __init__(self, data: xr.Dataset, method: str, threshold: float | None = None) -> None:
        self.method, self.title = method, METHODS[method]
        self.threshold = float(data["threshold"]) if threshold is None else threshold
        own = data.sel(classifier=method, trial_threshold=self.threshold)
        self.count = int(own["type_count"])
        self.data = own.isel(type=slice(self.count))
        self.types, self.names = np.arange(self.count), type_names(self.count)
        self.times, self.calendar = data["time"].to_numpy(), calendar_of(data)
        self.scores = self.data["score"].to_numpy()
        self.weights = weights_of(self.scores, self.threshold)
        self.members = self.weights > 0
        self.frequency, self.coverage = 100 * self.members.mean(axis=0), 100 * self.members.any(axis=1).mean()
        self.true_positives = self.data["trial_true_positives"].to_numpy()

    @property
    def mean_true_positives(self) -> float:
        return _mean_over_types(self.true_positives)

    @property
    def types_a_day(self) -> float:
        return float(self.frequency.sum() / 100)

    @property
    def strongest_true_positives(self) -> float:
        """With each day in its strongest type only, which takes away the cost of overlap. At the run's threshold."""
        members = self.data["label"].to_numpy()[:, None] == self.types
        return _mean_over_types(true_positives_of(members, self.data["congruence"].to_numpy()))

    def chosen(self, cluster: int | None) -> int | None:
        return cluster if cluster is not None and 0 <= cluster < self.count else None

    def episodes(self, only: int | None = None) -> Episodes:
        """With `only`, every day of that type, whether it is the strongest or not."""
        weights = self.weights if only is None else self.weights * (self.types == only)
        return episodes_of(self.times, int(self.data.attrs["step"]), self.calendar, weights)

    def congruence_with(self, other: "Catalogue") -> np.ndarray:
        """(own type, other type) the congruences of their composites."""
        return self._unit_composites @ other._unit_composites.T

    @cached_property
    def _unit_composites(self) -> np.ndarray:
        weighted = self.data["trial_composite"].to_numpy() * np.sqrt(self.data["area_weight"].to_numpy())
        return unit_rows(np.nan_to_num(weighted).reshape(self.count, -1))

    def by_month(self) -> tuple[np.ndarray, np.ndarray]:
        """The months that have days, from the season's first, and each type's per cent of them."""
        first = self._first_month
        months, _, frequency = group_means((to_dates(self.times, self.calendar).month - first) % 12, self.members)
        return (months + first - 1) % 12 + 1, 100 * frequency

    def by_year(self) -> tuple[np.ndarray, np.ndarray]:
        """The years that are nearly whole, and each type's per cent of them. A winter counts in the year it began."""
        dates = to_dates(self.times, self.calendar)
        years, days, frequency = group_means(dates.year - (dates.month < self._first_month), self.members)
        whole = days >= _WHOLE_YEAR * days.max()
        return years[whole], 100 * frequency[whole]

    def trends(self) -> Trends | None:
        """`None` with fewer than five whole years."""
        years, frequency = self.by_year()
        if len(years) < _FEWEST_YEARS:
            return None
        slope, half_width, p = trend_test(years, frequency)
        return Trends(10 * slope, 10 * half_width, p, benjamini_hochberg(p, float(self.data.attrs["significance"])))

    @cached_property
    def _first_month(self) -> int:
        return season_covered(self.times, self.calendar).first[0]


def group_means(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, how many rows each has, and the mean of its rows."""
    distinct, group, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return distinct, counts, group_sums(group, values, len(distinct))[0] / counts[:, None]


def catalogues(data: xr.Dataset, threshold: float | None = None) -> list[Catalogue]:
    return [Catalogue(data, str(method), threshold) for method in data["classifier"].to_numpy()]
