"""The generated dates: the part of the year that there are data for, and each year's season within it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.cf.calendars import to_dates, to_time
from climgui.cf.seasons import SHORTEST_OFF_SEASON, covered_part
from climgui.cf.time_axis import follows_on
from climgui.core.durations import DAY, MONTH_NAMES
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.stats.climatology import gaussian_smoothing, seasonal_means
from climgui.stats.runs import run_bounds

_CLUSTER_GAP = 75  # days without data that make a cluster seasonal; it may miss a month or two by chance
_SMOOTHING = 10  # days
_FEWEST_DAYS = 5  # of a year, for it to have a season
_ALIKE = 0.95  # of the whole season; where most years span as much, every year is generated whole
_UNBROKEN = 0.75


def _without_leap_days(calendar: str) -> str:
    return "360_day" if calendar == "360_day" else "noleap"


@dataclass(frozen=True)
class GeneratedSeason:
    """The part of the year that is generated, which may be all of it. 29 February counts as the 28th."""

    calendar: str
    first: int  # day of the year, from 0
    length: int  # days

    @classmethod
    def whole(cls, calendar: str) -> GeneratedSeason:
        return cls(calendar, 0, cls(calendar, 0, 0).year_days)

    @property
    def year_days(self) -> int:
        return 360 if self.calendar == "360_day" else 365

    @property
    def is_whole_year(self) -> bool:
        return self.length == self.year_days

    def locate(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The year in which each time's season began, and its day in it: `length` or more is out of season."""
        days = times // DAY
        if len(days) > 1 and len(days) > 2 * (np.ptp(days) + 1):  # an ensemble repeats its days
            years, in_season = self.locate(DAY * np.arange(days.min(), days.max() + 1))
            return years[days - days.min()], in_season[days - days.min()]
        dates = to_dates(times, self.calendar)
        leap_day = (dates.month == 2) & (dates.day == 29) & (self.year_days == 365)
        month_starts = to_time(1970, np.arange(1, 13), 1, 0, _without_leap_days(self.calendar)) // DAY
        day = month_starts[dates.month - 1] + dates.day - 1 - leap_day - self.first
        return dates.year - (day < 0), day % self.year_days

    def month_of(self, day: np.ndarray) -> np.ndarray:
        """From 0, for days of the season."""
        return to_dates((day + self.first) * DAY, _without_leap_days(self.calendar)).month - 1

    def seasonal_means(self, day: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The smooth mean of `values`, (row, column), for each day of the season."""
        return seasonal_means(day, values, self.length, gaussian_smoothing(_SMOOTHING, self.year_days))

    def __str__(self) -> str:
        ends = to_dates(np.array([self.first, self.first + self.length - 1]) * DAY, _without_leap_days(self.calendar))
        return " to ".join(f"{day} {MONTH_NAMES[month - 1]}" for month, day in zip(ends.month, ends.day, strict=True))


@dataclass(frozen=True, eq=False)
class SyntheticTimeline:
    """Whole days, each with the record's clock times. A seasonal timeline has a gap between its years."""

    days: np.ndarray  # the time of each day's first step
    year: np.ndarray  # (day,) from 0
    season_day: np.ndarray  # (day,) its day in the season
    step: int
    season: GeneratedSeason
    spans: np.ndarray  # (observed year, 2) the days of the season on which each began and ended; see `_spans_of`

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
        return self.season.month_of(np.arange(self.season.length))[self.season_day]

    @cached_property
    def year_day(self) -> np.ndarray:
        """Each day's place in the calendar year, from 0."""
        return (self.season_day + self.season.first) % self.season.year_days

    @cached_property
    def decimal_years(self) -> np.ndarray:
        """Each day's date, such as 2030.5."""
        return to_dates(self.days, self.season.calendar).year + (self.year_day + 0.5) / self.season.year_days

    @cached_property
    def coverage(self) -> np.ndarray:
        """(day of the season,) the share of years that hold it."""
        day = np.arange(self.season.length)
        return np.mean((self.spans[:, :1] <= day) & (day < self.spans[:, 1:]), axis=0)

    @cached_property
    def follows(self) -> np.ndarray:
        """Whether each day comes straight after the one before."""
        return follows_on(self.days, DAY)

    @cached_property
    def year_starts(self) -> np.ndarray:
        """The first day of each year, and then the number of days."""
        return np.searchsorted(self.year, np.arange(self.year[-1] + 2))


def timeline_for(record: GeneratorRecord, params: GenerateParams, progress: Progress) -> SyntheticTimeline:
    """`params.years` years from `params.start_year`, each whole or the season that there are data to draw from."""
    season = season_of(record)
    spans = _spans_of(record, season)
    if not season.is_whole_year:
        subject = "The record" if record.cluster is None else record.cluster_names[record.cluster]
        lengths = np.diff(spans).ravel()
        extent = "is that season"
        if lengths.min() < season.length:
            extent = (
                f"has the dates of one of its {len(spans)} seasons, which last {lengths.min()} to {lengths.max()} days "
                f"(median {np.median(lengths):.0f})"
            )
        progress.note(f"{subject} has data to draw from only for {season}, so each generated year {extent}.")
    require_memory(
        params.years * 366 * (16 * record.steps_per_day + 100),
        f"The dates of {params.years:,} years",
        "Generate fewer years in more realisations.",
    )
    ends = to_time([params.start_year, params.start_year + params.years + 1], 1, 1, 0, record.calendar)
    days = np.arange(ends[0], ends[1], DAY) + record.times[0] % DAY
    year, day = season.locate(days)
    year -= params.start_year
    first, stop = spans_in_turn(spans, params.years, params.seed)[np.clip(year, 0, params.years - 1)].T
    kept = (year >= 0) & (year < params.years) & (first <= day) & (day < stop)
    return SyntheticTimeline(days[kept], year[kept], day[kept], record.step, season, spans)


def spans_in_turn(spans: np.ndarray, years: int, seed: int) -> np.ndarray:
    """(year, 2) in random order, but each once before any comes again."""
    rounds = np.tile(np.arange(len(spans)), (-(-years // len(spans)), 1))
    return spans[np.random.default_rng(seed).permuted(rounds, axis=1).ravel()[:years]]


def _spans_of(record: GeneratorRecord, season: GeneratedSeason) -> np.ndarray:
    """The first day of each observed year's season, and the day after its last. One row where all years are alike.

    A season that is nearly unbroken, as open water is, keeps its number of days: its short breaks are closed up.
    """
    alike = np.array([[0, season.length]])
    if season.is_whole_year:
        return alike
    year, day = season.locate(record.days)
    held = record.by_day(record.usable).mean(axis=1) * (day < season.length)
    member = record.member[:: record.steps_per_day]
    rows = np.flatnonzero(held)
    starts, stops = run_bounds((np.diff(year[rows], prepend=0) == 0) & (np.diff(member[rows], prepend=0) == 0))
    first, last, days = rows[starts], rows[stops - 1], np.add.reduceat(held[rows], starts)
    # A season that the record's own start or end cuts short says nothing about lengths.
    whole = (record.days[first] > record.days.min()) & (record.days[last] < record.days.max()) & (days >= _FEWEST_DAYS)
    first, length, days = day[first[whole]], (day[last] - day[first] + 1)[whole], np.rint(days[whole]).astype(int)
    if not whole.any() or np.median(length) >= _ALIKE * season.length:
        return alike
    if days.sum() >= _UNBROKEN * length.sum():
        first, length = first + (length - days) // 2, days
    return np.column_stack([first, first + length])


def season_of(record: GeneratorRecord) -> GeneratedSeason:
    """The year less its longest stretch without data, if that is long."""
    whole = GeneratedSeason.whole(record.calendar)
    year_days, day = whole.length, whole.locate(record.days)[1]
    tests = [(record.usable, SHORTEST_OFF_SEASON)]
    if record.cluster is not None and record.labels is not None:
        tests = [(record.usable, _CLUSTER_GAP), (record.complete & (record.labels >= 0), SHORTEST_OFF_SEASON)]
    for steps, shortest in tests:
        first, length = covered_part(np.unique(day[record.by_day(steps).any(axis=1)]), year_days)
        if year_days - length >= shortest:
            return GeneratedSeason(record.calendar, first, length)
    return whole
