"""The dates of the synthetic series: whole years, or the season that the record or the cluster covers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.cf.calendars import MONTH_NAMES, to_dates, to_time
from climgui.cf.seasons import SHORTEST_OFF_SEASON, covered_part
from climgui.core.durations import DAY
from climgui.core.memory import require_memory
from climgui.core.progress import Progress
from climgui.stats.climatology import gaussian_smoothing, seasonal_means

_CLUSTER_GAP = 75  # days without data that make a cluster seasonal; it may miss a month or two by chance
_SMOOTHING = 10  # days


def _plain(calendar: str) -> str:
    return "360_day" if calendar == "360_day" else "noleap"


@dataclass(frozen=True)
class Cycle:
    """The part of the year that is generated. 29 February counts as the 28th."""

    calendar: str
    first: int  # day of the year, from 0
    length: int  # days

    @property
    def year_days(self) -> int:
        return 360 if self.calendar == "360_day" else 365

    @property
    def is_whole_year(self) -> bool:
        return self.length == self.year_days

    def locate(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The year in which each time's cycle began, and its day in it: `length` or more is out of season."""
        dates = to_dates(times, self.calendar)
        leap_day = (dates.month == 2) & (dates.day == 29) & (self.year_days == 365)
        month_starts = to_time(1970, np.arange(1, 13), 1, 0, _plain(self.calendar)) // DAY
        day = month_starts[dates.month - 1] + dates.day - 1 - leap_day - self.first
        return dates.year - (day < 0), day % self.year_days

    def month_of(self, day: np.ndarray) -> np.ndarray:
        """From 0, for days of the cycle."""
        return to_dates((day + self.first) * DAY, _plain(self.calendar)).month - 1

    def seasonal_means(self, day: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The smooth mean of `values`, (row, column), for each day of the cycle."""
        return seasonal_means(day, values, self.length, gaussian_smoothing(_SMOOTHING, self.year_days))

    def __str__(self) -> str:
        ends = to_dates(np.array([self.first, self.first + self.length - 1]) * DAY, _plain(self.calendar))
        return " to ".join(f"{day} {MONTH_NAMES[month - 1]}" for month, day in zip(ends.month, ends.day, strict=True))


@dataclass(frozen=True, eq=False)
class Timeline:
    """Whole days, each with the record's clock times. A seasonal timeline has a gap between its years."""

    days: np.ndarray  # the time of each day's first step
    year: np.ndarray  # (day,) from 0
    cycle_day: np.ndarray  # (day,) its day in the cycle
    step: int
    cycle: Cycle

    @property
    def steps_per_day(self) -> int:
        return DAY // self.step

    @property
    def steps(self) -> int:
        return len(self.days) * self.steps_per_day

    @cached_property
    def times(self) -> np.ndarray:
        return (self.days[:, None] + np.arange(0, DAY, self.step)).ravel()

    @cached_property
    def month(self) -> np.ndarray:
        """Of each day, from 0."""
        return self.cycle.month_of(np.arange(self.cycle.length))[self.cycle_day]

    @cached_property
    def follows(self) -> np.ndarray:
        """Whether each day comes straight after the one before."""
        return np.concatenate([[False], np.diff(self.days) == DAY])

    @cached_property
    def year_starts(self) -> np.ndarray:
        """The first day of each year, and then the number of days."""
        return np.searchsorted(self.year, np.arange(self.year[-1] + 2))


def timeline_for(record: GeneratorRecord, params: GenerateParams, progress: Progress) -> Timeline:
    cycle = _cycle_of(record)
    if not cycle.is_whole_year:
        subject = "The record" if record.cluster is None else record.cluster_names[record.cluster]
        progress.note(f"{subject} has data to draw from only for {cycle}, so each generated year is that season.")
    require_memory(
        params.years * 366 * (16 * record.steps_per_day + 100),
        f"The dates of {params.years:,} years",
        "Generate fewer years in more realisations.",
    )
    ends = to_time([params.start_year, params.start_year + params.years + 1], 1, 1, 0, record.calendar)
    days = np.arange(ends[0], ends[1], DAY) + record.times[0] % DAY
    year, day = cycle.locate(days)
    year -= params.start_year
    kept = (year >= 0) & (year < params.years) & (day < cycle.length)
    return Timeline(days[kept], year[kept], day[kept], record.step, cycle)


def _cycle_of(record: GeneratorRecord) -> Cycle:
    """The year less its longest stretch without data, if that is long."""
    year_days = Cycle(record.calendar, 0, 0).year_days
    whole = Cycle(record.calendar, 0, year_days)
    day = whole.locate(record.days)[1]
    tests = [(record.usable, SHORTEST_OFF_SEASON)]
    if record.cluster is not None and record.labels is not None:
        tests = [(record.usable, _CLUSTER_GAP), (record.complete & (record.labels >= 0), SHORTEST_OFF_SEASON)]
    for steps, shortest in tests:
        first, length = covered_part(np.unique(day[record.by_day(steps).any(axis=1)]), year_days)
        if year_days - length >= shortest:
            return Cycle(record.calendar, first, length)
    return whole
