"""A longer time step: the bins, and combining a stream of blocks into them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from climgui.cf import calendars
from climgui.cf.calendars import month_numbers
from climgui.cf.seasons import Season
from climgui.core.distinct import sorted_distinct
from climgui.core.durations import DAY, parse_duration, steps_in
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.data.selection import Selection
from climgui.data.timeline import Timeline, format_step
from climgui.stats.circular import as_degrees, as_vectors

USUAL_COVERAGE = 80.0
_COMBINE: dict[str, Any] = {"mean": np.add, "sum": np.add, "direction": np.add, "min": np.fmin, "max": np.fmax}


@dataclass(frozen=True)
class Bins:
    """Each is stamped with its start."""

    starts: np.ndarray
    ends: np.ndarray
    sizes: np.ndarray  # the steps that each holds when it is full
    step: int

    def locate(self, times: np.ndarray) -> np.ndarray:
        """Each time's bin; -1 for none."""
        index = np.searchsorted(self.starts, times, side="right") - 1
        return np.where(times < self.ends[index], index, -1)


def make_bins(line: Timeline, selection: Selection, notes: list[str]) -> Bins | None:
    """`None` where the data already have the step. Bins with too few steps are left out."""
    if not selection.resample:
        return None
    step = {"month": 30 * DAY, "year": 365 * DAY}.get(selection.resample) or parse_duration(selection.resample)
    by_calendar = selection.resample in ("month", "year")
    if not line.step or not step or step < 0.9 * line.step or (line.months and not by_calendar):
        found = f"a step of {format_step(line.step)}" if line.step else "a single step"
        raise ClimguiError(f"resample is {selection.resample}, but the data have {found}. Give a longer step.")
    if not by_calendar and not line.step % 60:
        steps_in(selection.resample, line.step, "resample")
    if format_step(step) == format_step(line.step) and not (np.diff(line.times) < 0.9 * line.step).any():
        return None
    starts, ends = _edges(line, selection, step)
    if line.months:
        sizes = (month_numbers(ends, line.calendar) - month_numbers(starts, line.calendar)) / line.months
    else:
        sizes = (ends - starts - DAY * _skipped_days(starts, ends, line, selection)) / line.step
    bins = Bins(starts, ends, sizes, step)
    held = np.bincount(bins.locate(line.times) + 1, step_weights(line.times, line), len(starts) + 1)[1:] / sizes
    wanted = USUAL_COVERAGE if selection.resample_coverage is None else selection.resample_coverage
    full = held >= wanted / 100 - 1e-9
    if not full.any():
        raise ClimguiError(
            f"No step of {format_step(step)} is {wanted:g}% covered by the data from {line.span()}. "
            "Choose a shorter step, or a lower resample coverage."
        )
    if not full.all():
        notes.append(
            f"Resampling leaves out {counted(int((~full).sum()), 'step')} less than {wanted:g}% covered, "
            f"the first from {calendars.format_time(starts[~full][0], line.calendar)}."
        )
    return Bins(starts[full], ends[full], sizes[full], step)


def _edges(line: Timeline, selection: Selection, step: int) -> tuple[np.ndarray, np.ndarray]:
    calendar, season = line.calendar, selection.season and Season.parse(selection.season)
    if selection.resample == "year" and season:
        return season.bounds(np.unique(season.locate(line.times, calendar)[1]), calendar)
    if selection.resample in ("month", "year"):
        length = 1 if selection.resample == "month" else 12
        months = np.unique(month_numbers(line.times, calendar) // length) * length
        return calendars.to_time(0, months + 1, 1, 0, calendar), calendars.to_time(
            0, months + 1 + length, 1, 0, calendar
        )
    anchor = (
        season.bounds(season.locate(line.times, calendar)[1], calendar)[0] if season else line.times[0] // DAY * DAY
    )
    starts = sorted_distinct(anchor + (line.times - anchor) // step * step)
    return starts, starts + step


def _skipped_days(starts: np.ndarray, ends: np.ndarray, line: Timeline, selection: Selection) -> np.ndarray | int:
    if not selection.skip_leap_day or line.calendar == "360_day":
        return 0
    year = calendars.to_dates(ends - 1, line.calendar).year
    day = calendars.to_time(year, 2, 29, 0, line.calendar)
    return (calendars.days_in_month(year, 2, line.calendar) == 29) & (starts <= day) & (day < ends)


def step_weights(times: np.ndarray, line: Timeline) -> np.ndarray:
    """How many usual steps each time stands for: not one where a record changes its step, as buoys do."""
    distances = np.diff(times)
    if line.months or len(times) < 12 or (distances == line.step).mean() > 0.98:
        return np.ones(len(times))
    return sliding_window_view(np.pad(distances, 5, "edge"), 10).min(axis=1) / line.step


class Resampler:
    """Takes blocks of members by steps by rows by columns in time order, and holds only the bin still open."""

    def __init__(self, method: str, sizes: np.ndarray, values: np.ndarray, coverage: np.ndarray) -> None:
        """`values` and `coverage` (in percent) are written to."""
        self._method, self._sizes, self._values, self._coverage = method, sizes, values, coverage
        self._open: tuple[int, np.ndarray, np.ndarray] | None = None

    def add(self, bins: np.ndarray, weights: np.ndarray, block: np.ndarray) -> None:
        combine = _COMBINE[self._method]
        known = ~np.isnan(block)
        if self._method == "direction":
            block = as_vectors(block)
        if combine is np.add and not known.all():
            block = np.where(known, block, 0)
        shares = known
        if (weights != 1).any():
            shares = known * weights[:, None, None]
            block = block * shares if self._method in ("mean", "direction") else block
        firsts = np.flatnonzero(np.diff(bins, prepend=-1))
        totals, counts = _by_bin(combine, block, firsts), _by_bin(np.add, shares, firsts)
        if self._open and self._open[0] == bins[0]:
            totals[:, :1], counts[:, :1] = combine(totals[:, :1], self._open[1]), counts[:, :1] + self._open[2]
        else:
            self.finish()
        self._store(bins[firsts[:-1]], totals[:, :-1], counts[:, :-1])
        self._open = int(bins[-1]), totals[:, -1:], counts[:, -1:]

    def finish(self) -> None:
        if self._open:
            self._store(np.array([self._open[0]]), *self._open[1:])
        self._open = None

    def _store(self, bins: np.ndarray, totals: np.ndarray, counts: np.ndarray) -> None:
        if self._method in ("mean", "direction"):
            totals = totals / np.where(counts > 0, counts, 1)
        if self._method == "direction":
            totals = as_degrees(totals, self._values.dtype)
        self._values[:, bins] = np.where(counts > 0, totals, np.nan)
        # Weeks do not divide a month, so a full bin may hold only the whole number of steps below its size.
        full = np.maximum(np.floor(self._sizes[bins] + 1e-9), 1)[:, None, None]
        self._coverage[:, bins] = np.clip(100 * counts / full + 1e-6, counts > 0, 100)


def _by_bin(combine: np.ufunc, block: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    dtype = np.result_type(block, float)
    if block[:, 0].size < 64:
        return combine.reduceat(block, firsts, axis=1, dtype=dtype)
    # Across wide blocks `reduceat` is several times slower than this.
    return np.stack([combine.reduce(part, axis=1, dtype=dtype) for part in np.split(block, firsts[1:], axis=1)], axis=1)
