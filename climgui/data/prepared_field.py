"""One variable's whole field as a selection prepares it, for maps: at a time, or as a mean over times."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from climgui.cf.calendars import format_times
from climgui.cf.time_axis import Frequency, nearest_step
from climgui.core.durations import DAY, parse_duration
from climgui.core.progress import Progress
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.timeline import SelectedTimes, select_times
from climgui.stats.circular import as_degrees, as_vectors

_MOST_VALUES = 60_000_000  # that are held at once
_BLOCK_VALUES = 4_000_000
_FRAMES_SAMPLED = 5
Steps = tuple[np.ndarray, np.ndarray]  # (time,) and (time, ...)


class PreparedField:
    """Of the first member. The selection names no place and no variables.

    A field that needs no preparation is read frame by frame. A small one that does is read whole, and a large one
    round the time asked for. Where that will not do, as for anomalies, cells are averaged until it fits.
    """

    def __init__(self, source: Source, name: str, selection: Selection) -> None:
        info = source.all_variables[name]
        self._source, self.name, self.quantity = source, name, info.quantity
        member = (selection.member or source.members)[:1] if "member" in info.dims else ()
        self._selection = selection.replace(var=(name,), member=member, convert=_own_units(source, name, selection))
        self.attrs: dict[str, Any] = info.attrs | {"units": source.units_of(name, self._selection)}
        self.is_anomaly = selection.anomaly and not (info.quantity.is_direction or info.quantity.is_label)
        self.notes: list[str] = []
        self.lat, self.lon = (np.asarray(degrees) for degrees in source.grid_of(name))
        self._stored = source.times_of(name)
        self._cells = math.prod(self._shape)
        self._held: Steps | None = None
        self._held_for = (math.inf, -math.inf)  # the times that it answers for

    @property
    def units(self) -> str:
        return str(self.attrs["units"])

    @property
    def is_direction(self) -> bool:
        return self.quantity.is_direction

    @property
    def _shape(self) -> tuple[int, ...]:
        is_regular = self.lat.ndim == 1 and "lat" in self._source.all_variables[self.name].dims
        return (self.lat.size, self.lon.size) if is_regular else self.lat.shape or (1,)

    @property
    def _needs_neighbours(self) -> bool:
        """Whether a step's values depend on other steps."""
        chosen = self._selection
        in_time = (chosen.resample, chosen.interpolate, chosen.fill_gaps, chosen.deaccumulate)
        return any(in_time) or chosen.anomaly or chosen.detrend

    @property
    def _is_stored(self) -> bool:
        return not (self._needs_neighbours or self._selection.coarsen)

    @property
    def _is_read_in_parts(self) -> bool:
        is_large = len(self._stored) * self._cells > _MOST_VALUES
        return is_large and not (self._selection.anomaly or self._selection.detrend)

    def at(self, time: int, progress: Progress) -> tuple[int, np.ndarray]:
        """The stamp and the values of the step that holds `time`, or is nearest to it."""
        if self._is_stored:
            stamp = int(self._stored[nearest_step(self._stored, time)])
            return stamp, np.atleast_1d(self._source.frame(self.name, stamp, self._selection))
        if self._is_read_in_parts and not self._held_for[0] <= time <= self._held_for[1]:
            self._read_round(time, progress)
        times, values = self._held if self._held and self._is_read_in_parts else self._whole(progress)
        begun = max(int(np.searchsorted(times, time, "right")) - 1, 0)
        step = begun if self._selection.resample else nearest_step(times, time)
        return int(times[step]), values[step]

    def sample(self, progress: Progress) -> np.ndarray:
        """Frames from all over the record, to choose a scale by: all of them, if that is quickly read."""
        if self._is_stored and len(self._stored) * self._cells <= _BLOCK_VALUES:
            record = self._selection.replace(period=None, season=None)
            return self._source.read(record, progress.without_notes())[self.name].to_numpy()
        if not (self._is_stored or self._is_read_in_parts):
            values = self._whole(progress)[1]
            return values[_spread(len(values), _FRAMES_SAMPLED + _BLOCK_VALUES // 10 // self._cells)]
        times = self._stored[_spread(len(self._stored), _FRAMES_SAMPLED)]
        return np.stack([self.at(int(time), progress)[1] for time in times[::-1]])

    def times(self, progress: Progress) -> np.ndarray:
        """Those of the selection."""
        return self._whole(progress)[0] if self._needs_neighbours else self._selected(self._selection, progress)

    def times_within(self, period: str | None, progress: Progress) -> np.ndarray:
        """Those of its `times` that a selection of this period would have too."""
        stored, times = self._selected(self._selection.replace(period=period), progress), self.times(progress)
        if self._selection.resample:  # the steps that hold those
            return times[np.unique(np.maximum(np.searchsorted(times, stored, "right") - 1, 0))]
        return times[(times >= stored[0]) & (times <= stored[-1])]

    def mean(
        self, times: np.ndarray, weights: np.ndarray | None, progress: Progress, less: PreparedField | None = None
    ) -> np.ndarray:
        """Of each cell over the `times` at which it has a value, or of its difference from `less` where both have.

        Directions are averaged as unit vectors.
        """
        weights = np.ones(len(times)) if weights is None else weights
        total: Any = 0
        counted: Any = 0
        for block in self._blocks(times):
            values = self._values_at(times[block], progress)
            if less:
                other = less._values_at(times[block], progress)
                change = less.quantity.conversion(less.units, self.units, of_differences=less.is_anomaly)
                values = values - (change.apply(other) if change else other)
            values = as_vectors(values) if self.is_direction else values
            known = np.isfinite(values)
            total = total + np.tensordot(weights[block], np.where(known, values, 0), 1)
            counted = counted + np.tensordot(weights[block], known, 1)
        mean = total / np.where(counted > 0, counted, np.nan)
        if self.is_direction:
            return np.angle(mean, deg=True) if less else as_degrees(mean)
        return mean

    def _blocks(self, times: np.ndarray) -> Iterator[slice]:
        """Each is short, and in a large field skips no stored step, so that nothing is read in vain."""
        length, cuts = max(_BLOCK_VALUES // self._cells, 1), [0, len(times)]
        if self._is_read_in_parts and not self._needs_neighbours:
            cuts[1:1] = (np.flatnonzero(np.diff(np.searchsorted(self._stored, times)) > length // 8 + 1) + 1).tolist()
        for start, end in pairwise(cuts):
            yield from (slice(first, min(first + length, end)) for first in range(start, end, length))

    def _values_at(self, times: np.ndarray, progress: Progress) -> np.ndarray:
        """NaN at the times that it lacks."""
        progress.check()
        if self._is_read_in_parts and not self._needs_neighbours:
            own, values = self._read(
                self._selection.replace(period=self._period(*times[[0, -1]]), season=None), progress
            )
        else:
            own, values = self._whole(progress)
        steps = np.minimum(np.searchsorted(own, times), len(own) - 1)
        values = values[steps]
        values[own[steps] != times] = np.nan
        return values

    def _selected(self, selection: Selection, progress: Progress) -> np.ndarray:
        record = SelectedTimes.of_steps(self._stored, np.arange(len(self._stored)), self._source.calendar)
        return select_times(record, selection.replace(fill_gaps=None), progress.without_notes()).times

    @cached_property
    def _first_day(self) -> int:
        return int(self._selected(self._selection, Progress())[0]) // DAY * DAY

    def _period(self, first: int, last: int) -> str:
        return "/".join(format_times([first, last], self._source.calendar, clock=True))

    def _whole(self, progress: Progress) -> Steps:
        if self._held is None or self._held_for != (-math.inf, math.inf):
            selection, sizes = self._selection, self._source.size_of(self._selection)
            if (excess := math.prod(sizes.values()) / _MOST_VALUES) > 1 and len(self._shape) == 2:
                selection = selection.replace(coarsen=math.ceil((selection.coarsen or 1) * math.sqrt(excess)))
            self._held, self._held_for = self._read(selection, progress), (-math.inf, math.inf)
            if selection.coarsen != self._selection.coarsen:
                self.notes.insert(0, f"To fit in memory, blocks of {selection.coarsen}² cells are averaged.")
        return self._held

    def _read_round(self, time: int, progress: Progress) -> None:
        """With a margin, so that the steps that it answers for are whole."""
        chosen, step = self._selection, max(self._source.axis.step, 1)
        reach = step * (_BLOCK_VALUES // self._cells // 2)
        margin = 2 * step + (parse_duration(chosen.fill_gaps) if chosen.fill_gaps else 0)
        new = Frequency.parse(chosen.resample) if chosen.resample else Frequency(0)
        by_season = chosen.resample == "year" and chosen.season
        margin += max(new.seconds, new.months * 31 * DAY) * (2 if by_season else 1)
        time = int(self._stored[nearest_step(self._stored, time)])
        start = time - reach - margin
        if new.seconds > DAY and not new.months:  # such steps count from the selection's first day
            start -= (start - self._first_day) % new.seconds
        period = self._period(max(start, self._stored[0]), time + reach + margin)
        self._held = self._read(chosen.replace(period=period, season=chosen.season if by_season else None), progress)
        self._held_for = time - reach, time + reach

    def _read(self, selection: Selection, progress: Progress) -> Steps:
        """Laid out as `Map` takes them."""
        reading = progress.without_notes()
        field = self._source.read(selection, reading)[self.name]
        self.attrs, self.notes = dict(field.attrs) | {"units": field.attrs.get("units", "")}, list(reading.notes)
        if "lat" in field.coords:
            self.lat, self.lon = (np.atleast_1d(field[name].to_numpy()) for name in ("lat", "lon"))
        values = field.to_numpy()
        return field["time"].to_numpy(), values if values.ndim > 1 else values[:, None]


def _own_units(source: Source, name: str, selection: Selection) -> tuple[str, ...]:
    """The conversion that concerns this variable, since one that concerns only others would be refused."""
    units = source.units_of(name, selection)
    return () if units == source.all_variables[name].units else (f"{name}={units}",)


def _spread(length: int, count: int) -> np.ndarray:
    """Steps of the golden ratio fall in different seasons and hours, whatever the record's length."""
    return np.unique((np.arange(count) * 0.618034 % 1 * length).astype(int))
