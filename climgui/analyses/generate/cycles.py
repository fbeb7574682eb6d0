"""Cycles that follow the generated date and not the copied one: the sun's height, the tide and the working week."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.season import GeneratedSeason
from climgui.analyses.generate.soft_range import SoftRange, change_blocks
from climgui.core.durations import DAY, HOUR
from climgui.stats.climatology import group_sums

_SOLAR = ("sunshine", "radiation")
_CEILING_DAYS, _CEILING_REACH = 100, (7, 20)  # observed days wanted in the window; days to either side

# Degrees an hour. Those of the sun alone, such as S2, keep the clock's time, and so are copied rightly as they are.
_LUNAR = {"M2": 28.9841042, "N2": 28.4397295, "O1": 13.9430356, "M4": 57.9682084}
_LESSER = {
    "Q1": 13.3986609,
    "2N2": 27.8953548,
    "MU2": 27.9682084,
    "NU2": 28.5125831,
    "L2": 29.5284789,
    "MN4": 57.4238337,
    "MS4": 58.9841042,
    "M6": 86.9523127,
}
_SPEEDS = np.radians([*_LUNAR.values(), *_LESSER.values()]) / HOUR
_COARSEST_TIDE = 3 * HOUR
_TIDAL_SHARE, _WEAK_SHARE = 0.1, 0.002  # of a column's variance; the second counts only beside the first
_TIDE_SAMPLE = 20_000

_WEEKLY_SHARE = 0.03  # of the variance of changes from day to day
_WEEKLY_EVIDENCE = 50  # chi-squared with 6 degrees of freedom


@dataclass(frozen=True, eq=False)
class SolarCeiling:
    """The most sunshine or radiation at each time of day and year. The weather is the share of it that arrives."""

    floor: float  # 0, or below where an instrument reads less at night
    ceiling: np.ndarray  # (day of the year, step of the day) above the floor

    @classmethod
    def of(cls, record: GeneratorRecord, position: int) -> SolarCeiling | None:
        column = record.columns[position]
        if column.quantity.key not in _SOLAR or column.coded:
            return None
        year, days = GeneratedSeason.whole(record.calendar), record.by_day(record.values[:, position])
        floor = min(float(np.nanmin(days)), 0.0)
        highest = np.zeros((year.length, record.steps_per_day))
        np.fmax.at(highest, year.locate(record.days)[1], days - floor)
        seen = int(np.count_nonzero(np.isfinite(days).all(axis=1)))
        width = 2 * int(np.clip(_CEILING_DAYS * year.length / max(seen, 1) / 2, *_CEILING_REACH)) + 1
        # The minimum takes back what the maximum borrows from longer days, and leaves only dull spells filled in.
        widened = maximum_filter1d(highest, width, axis=0, mode="wrap")
        return cls(floor, minimum_filter1d(widened, width, axis=0, mode="wrap"))

    def weather_column(self, column: RecordColumn) -> RecordColumn:
        return replace(column, floor=0.0, ceiling=1.0, skewed=False, intermittent=False)

    def removed(self, days: np.ndarray, _times: np.ndarray, year_day: np.ndarray) -> np.ndarray:
        return (days - self.floor) / np.maximum(self.ceiling[year_day], 1e-300)

    def restored(self, days: np.ndarray, _times: np.ndarray, year_day: np.ndarray) -> np.ndarray:
        return self.floor + days * self.ceiling[year_day]


@dataclass(frozen=True, eq=False)
class Tide:
    """The lunar constituents of one column, fitted by least squares. The weather is what they leave."""

    daily: np.ndarray  # (constituent, step of the day) complex amplitudes, for a day that begins at time 0
    codes: np.ndarray | None  # the only values that the column takes, where it is stored so coarsely
    soft: SoftRange | None  # where the tide is weak, as in a wave period: the column keeps its traits and its extremes

    @classmethod
    def of_columns(cls, record: GeneratorRecord) -> dict[int, Tide]:
        """By position, for the columns that have a tide."""
        if record.step > _COARSEST_TIDE:
            return {}
        rows = np.flatnonzero(record.complete)
        rows = np.random.default_rng(0).choice(rows, min(len(rows), _TIDE_SAMPLE), replace=False)
        angles, values = record.times[rows, None] * _SPEEDS, record.values[rows]
        cosines, sines = np.split(
            np.linalg.lstsq(np.hstack([np.cos(angles), np.sin(angles)]), values - values.mean(0))[0], 2
        )
        amplitudes = cosines - 1j * sines
        share = (
            (np.abs(amplitudes[: len(_LUNAR)]) ** 2).sum(axis=0) / 2 / np.where(values.var(0), values.var(0), np.inf)
        )
        daily = amplitudes.T[:, :, None] * np.exp(1j * _SPEEDS[:, None] * np.arange(0, DAY, record.step))
        tides = {
            n: cls(daily[n], np.unique(values[:, n]) if column.coded else None, None)
            for n, column in enumerate(record.columns)
            if share[n] > _TIDAL_SHARE and not (column.is_direction or column.quantity.is_label)
        }
        for n, column in enumerate(record.columns if tides else ()):
            is_plain = column.has_level and not column.intermittent and "wind" not in column.family
            if _WEAK_SHARE < share[n] <= _TIDAL_SHARE and is_plain:
                tides[n] = cls(daily[n], None, SoftRange.of(record.values[record.complete, n], column.skewed))
        return tides

    def weather_column(self, column: RecordColumn) -> RecordColumn:
        if self.soft:
            return column
        unbounded = replace(column, floor=-np.inf, ceiling=np.inf)
        return replace(unbounded, coded=False, skewed=False, saturates=False, intermittent=False)

    def removed(self, days: np.ndarray, times: np.ndarray, _year_day: np.ndarray) -> np.ndarray:
        return self._plus(days, -self._predicted(times))

    def restored(self, days: np.ndarray, times: np.ndarray, _year_day: np.ndarray) -> np.ndarray:
        days = self._plus(days, self._predicted(times))
        if self.codes is None:
            return days
        return self.codes[np.searchsorted((self.codes[1:] + self.codes[:-1]) / 2, days)]

    def _plus(self, days: np.ndarray, tide: np.ndarray) -> np.ndarray:
        if self.soft is None:
            return days + tide
        steps = days.reshape(-1, 1).copy()
        change_blocks(steps, tide.ravel(), np.nan, self.soft)
        return steps.reshape(days.shape)

    def _predicted(self, times: np.ndarray) -> np.ndarray:
        """(day, step) for days that begin at `times`."""
        return (np.exp(1j * times[:, None] * _SPEEDS) @ self.daily).real


def weekday(times: np.ndarray) -> np.ndarray:
    """From 0 to 6, counting days from 1970, so that it runs on in every calendar."""
    return times // DAY % 7


def has_working_week(record: GeneratorRecord) -> bool:
    """Whether the change from one day's mean to the next depends on the weekday, in any column."""
    plain = [position for position, column in enumerate(record.columns) if not column.is_direction]
    days = np.flatnonzero(record.by_day(record.follows).all(axis=1))
    changes = np.diff(record.daily_means[:, plain], axis=0)[days - 1]
    known = np.isfinite(changes).all(axis=1)
    changes = changes[known] - changes[known].mean(axis=0) if known.any() else changes[known]
    sums, counts = group_sums(weekday(record.days[days[known]]), changes, 7)
    share = (sums**2 / np.maximum(counts, 1)).sum(axis=0) / np.maximum((changes**2).sum(axis=0), 1e-300)
    return bool((share > max(_WEEKLY_SHARE, _WEEKLY_EVIDENCE / max(len(changes), 1))).any())
