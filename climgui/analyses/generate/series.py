"""The synthetic series: their dates, the segments that an engine makes, and their storage in memory or on disk."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike

from climgui.analyses.generate.limits import PhysicalLimits
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.cf.calendars import MONTH_NAMES, to_dates, to_time
from climgui.cf.seasons import SHORTEST_OFF_SEASON, covered_part
from climgui.cf.time_axis import follows_on
from climgui.core.durations import DAY
from climgui.core.machine import memory_limit, require_memory
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.io.disk_array import DiskArray, require_disk
from climgui.stats.climatology import gaussian_smoothing, seasonal_means

_CLUSTER_GAP = 75  # days without data that make a cluster seasonal; it may miss a month or two by chance
_SMOOTHING = 10  # days


SOURCE_VARIABLES = ("source_time", "source_member", "source_cluster")
IN_MEMORY = 200e6  # bytes
MOST_WORKERS = 6  # each holds a few blocks of the series, so more would cost memory and wait for the disk
_DIMS = ("realisation", "time", "site")


def _without_leap_days(calendar: str) -> str:
    return "360_day" if calendar == "360_day" else "noleap"


@dataclass(frozen=True)
class GeneratedSeason:
    """The part of the year that is generated, which may be all of it. 29 February counts as the 28th."""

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
        """The year in which each time's season began, and its day in it: `length` or more is out of season."""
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
    def follows(self) -> np.ndarray:
        """Whether each day comes straight after the one before."""
        return follows_on(self.days, DAY)

    @cached_property
    def year_starts(self) -> np.ndarray:
        """The first day of each year, and then the number of days."""
        return np.searchsorted(self.year, np.arange(self.year[-1] + 2))


def timeline_for(record: GeneratorRecord, params: GenerateParams, progress: Progress) -> SyntheticTimeline:
    """`params.years` years from `params.start_year`, each whole or the season that there are data to draw from."""
    season = _season_of(record)
    if not season.is_whole_year:
        subject = "The record" if record.cluster is None else record.cluster_names[record.cluster]
        progress.note(f"{subject} has data to draw from only for {season}, so each generated year is that season.")
    # Before the dates are made: each step takes at least four bytes a column, and eight for its source's time.
    steps = params.years * params.realisations * season.length * record.steps_per_day
    if (least := steps * (4 * len(record.columns) + 8)) > IN_MEMORY:
        require_disk(least, "These series", "Generate fewer years, realisations or variables.")
    require_memory(
        params.years * 366 * (16 * record.steps_per_day + 100),
        f"The dates of {params.years:,} years",
        "Generate fewer years in more realisations.",
    )
    ends = to_time([params.start_year, params.start_year + params.years + 1], 1, 1, 0, record.calendar)
    days = np.arange(ends[0], ends[1], DAY) + record.times[0] % DAY
    year, day = season.locate(days)
    year -= params.start_year
    kept = (year >= 0) & (year < params.years) & (day < season.length)
    return SyntheticTimeline(days[kept], year[kept], day[kept], record.step, season)


def _season_of(record: GeneratorRecord) -> GeneratedSeason:
    """The year less its longest stretch without data, if that is long."""
    year_days = GeneratedSeason(record.calendar, 0, 0).year_days
    whole = GeneratedSeason(record.calendar, 0, year_days)
    day = whole.locate(record.days)[1]
    tests = [(record.usable, SHORTEST_OFF_SEASON)]
    if record.cluster is not None and record.labels is not None:
        tests = [(record.usable, _CLUSTER_GAP), (record.complete & (record.labels >= 0), SHORTEST_OFF_SEASON)]
    for steps, shortest in tests:
        first, length = covered_part(np.unique(day[record.by_day(steps).any(axis=1)]), year_days)
        if year_days - length >= shortest:
            return GeneratedSeason(record.calendar, first, length)
    return whole


@dataclass(frozen=True, eq=False)
class SeriesSegment:
    """Consecutive steps of one realisation: all of it, or a part so that a long run need not fit in memory."""

    realisation: int
    start: int  # the first step's position in the timeline
    positions: np.ndarray  # (step,) the row of `GeneratorRecord.values` that each step was drawn from
    values: np.ndarray  # (step, column) float64, climate changes applied; the caller may change it


class SyntheticSeries:
    """Each variable on (realisation, time[, site]), and the `SOURCE_VARIABLES` that say where each step is from."""

    def __init__(
        self, record: GeneratorRecord, timeline: SyntheticTimeline, realisations: int, data: xr.Dataset
    ) -> None:
        self.record, self.timeline, self.realisations, self.data = record, timeline, realisations, data
        self.names = list(dict.fromkeys(column.variable for column in record.columns))
        self.sources = {"source_time": record.times}
        if "member" in data.dims:
            self.sources["source_member"] = record.member.astype(np.int32)
        if record.labels is not None:
            self.sources["source_cluster"] = record.labels.astype(np.int16)
        layout: dict[str, tuple[tuple[int, ...], DTypeLike]] = {
            name: ((data.sizes["site"],) if "site" in data[name].dims else (), self._dtype(name)) for name in self.names
        }
        layout |= {name: ((), values.dtype) for name, values in self.sources.items()}
        shape = (realisations, timeline.steps)
        size = sum(np.prod(shape + sites, dtype=float) * np.dtype(dtype).itemsize for sites, dtype in layout.values())
        on_disk = size > min(IN_MEMORY, memory_limit() / 4)
        if on_disk:
            require_disk(size, "These series", "Generate fewer years, realisations or variables.")
        create: Any = DiskArray if on_disk else np.empty
        self._arrays = {name: create(shape + sites, dtype) for name, (sites, dtype) in layout.items()}

    def _dtype(self, name: str) -> DTypeLike:
        return np.float32 if self.data[name].dtype == np.float32 else np.float64

    def fill(self, segments: Iterable[SeriesSegment], limits: PhysicalLimits) -> None:
        """Store an engine's segments, after bringing them within the physical limits."""
        columns = self.record.columns
        for segment in segments:
            limits.enforce(segment.values)
            for name, values in self.sources.items():
                self._write(name, segment, values[segment.positions])
            for name in self.names:
                own = [position for position, column in enumerate(columns) if column.variable == name]
                values = segment.values[:, own[0]]
                if "site" in self.data[name].dims:
                    values = np.full((len(values), self.data.sizes["site"]), np.nan, self._dtype(name))
                    values[:, [columns[position].site for position in own]] = segment.values[:, own[0] : own[-1] + 1]
                self._write(name, segment, values)

    def _write(self, name: str, segment: SeriesSegment, values: np.ndarray) -> None:
        array = self._arrays[name]
        if isinstance(array, DiskArray):
            array.write((segment.realisation, segment.start, 0)[: len(array.shape)], values)
        else:
            array[segment.realisation, segment.start : segment.start + len(values)] = values

    def variable(self, name: str) -> xr.Variable:
        array = self._arrays[name]
        return xr.Variable(_DIMS[: len(array.shape)], array.lazily() if isinstance(array, DiskArray) else array)

    def read(self, name: str, realisation: int, days: slice, site: int | slice = 0) -> np.ndarray:
        steps = slice(days.start * self.timeline.steps_per_day, days.stop * self.timeline.steps_per_day)
        variable = self.variable(name)
        return variable[(realisation, steps, site)[: variable.ndim]].to_numpy()

    def to_dataset(self) -> xr.Dataset:
        data, times = self.data, time_attrs(self.record.calendar)
        attrs = {name: {"units": "", "long_name": f"synthetic {name}", **data[name].attrs} for name in self.names}
        attrs["source_time"] = {**times, "long_name": "time in the record that the step was drawn from"}
        attrs["source_member"] = {"long_name": "position in member_name of the series that the step was drawn from"}
        attrs["source_cluster"] = {"long_name": "cluster of the step that was drawn; -1 is none"}
        variables = {name: self.variable(name) for name in self._arrays}
        for name, variable in variables.items():
            variable.attrs = attrs[name]
        if "source_member" in variables:
            variables["member_name"] = xr.Variable("member", data["member"].to_numpy().astype(str))
        places = {name: data[name].variable for name in ("site", "lat", "lon") if name in data.coords}
        axes = {"realisation": np.arange(self.realisations), "time": ("time", self.timeline.times, times)}
        return xr.Dataset(variables, {**axes, **places})
