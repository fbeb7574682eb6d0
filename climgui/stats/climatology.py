"""The seasonal cycle: the mean at each time of year, smoothed round the year."""

from collections.abc import Callable

import numpy as np

from climgui.cf import calendars
from climgui.cf.time_axis import Frequency
from climgui.core.durations import DAY

Smoothing = Callable[[np.ndarray], np.ndarray]  # from sums as (place, series) to weighted sums of their neighbours

_LEAP_DAY = 59  # counted from 0 in a year that has it


class Climatology:
    """The places in a year that share a mean: calendar days at each clock time, weeks, or months.

    `times` and `step`, in seconds, are those of the record. The means are smoothed over a running window of
    `smoothing` seconds, each clock time by itself. Anomalies of (time, series) values are

        places = climatology.places(times)
        values - climatology.means(places, values)[places]
    """

    def __init__(self, times: np.ndarray, step: int, calendar: str, smoothing: int = 0) -> None:
        self._step, self._calendar = step, calendar
        self._clocks = np.unique(self._clock(times))
        year = calendars.year_length(calendar)
        if step <= DAY:
            self._parts = 360 if calendar == "360_day" else 366
        else:
            self._parts = max(round(year / step), 1)
        self._reach = min(int(smoothing / year * self._parts / 2), (self._parts - 1) // 2)

    def __len__(self) -> int:
        """The number of places."""
        return self._parts * len(self._clocks)

    @property
    def is_smoothed(self) -> bool:
        return self._reach > 0

    @property
    def unit(self) -> str:
        """What a place is, in words."""
        if self._step > DAY:
            return "calendar month" if self._parts == 12 else "part of the year"
        return "calendar day and clock time" if len(self._clocks) > 1 else "calendar day"

    def places(self, times: np.ndarray) -> np.ndarray:
        """(time,) the place of each time, or -1 for a clock time that the record lacks."""
        _, month, day, _ = calendars.to_dates(times, self._calendar)
        if self._step <= DAY:
            part = calendars.to_time(1970, month, day, 0, "360_day" if self._parts == 360 else "all_leap") // DAY
        elif Frequency.of_step(self._step).months:
            part = (month - 1) * self._parts // 12
        else:
            part = (calendars.year_fraction(times, self._calendar) * self._parts).astype(np.int64)
        own = self._clock(times)
        clock = np.minimum(np.searchsorted(self._clocks, own), len(self._clocks) - 1)
        return np.where(self._clocks[clock] == own, part * len(self._clocks) + clock, -1)

    def means(self, places: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(place, series) means of (time, series) `values`, whose times have these `places`.

        Missing values are passed over. A place without any is NaN, but 29 February then takes the mean of the 28th.
        """
        order = np.argsort(places, kind="stable")[(places < 0).sum() :]
        held, firsts = np.unique(places[order], return_index=True)
        values, sums = values[order], np.zeros((2, len(self), values.shape[1]))
        if len(order):  # summed pairwise, unlike `group_sums`, so that saved anomalies are repeated to the last bit
            missing = np.isnan(values)
            sums[1, held] = np.diff(firsts, append=len(order))[:, None]
            if missing.any():
                values[missing] = 0
                sums[1, held] -= np.add.reduceat(missing, firsts, dtype=float)
            sums[0, held] = np.add.reduceat(values, firsts, dtype=float)
        totals, counts = map(running_smoothing(self._reach, self._parts), sums)
        means = totals / np.where(counts > 0, counts, np.nan)
        if self._reach:
            self._level_edges(means, sums)
        if self._parts == 366:
            days = means.reshape(366, -1)
            days[_LEAP_DAY] = np.where(np.isnan(days[_LEAP_DAY]), days[_LEAP_DAY - 1], days[_LEAP_DAY])
        return means

    def _level_edges(self, means: np.ndarray, sums: np.ndarray) -> None:
        """Where the record lacks part of a window, as at a season's edges, take a line's value in place of the mean.

        The mean of the first half of March is too warm for its first day. `sums` are the totals and the counts.
        """
        totals, counts = (each.reshape(self._parts, len(self._clocks), -1) for each in sums)
        offsets = np.arange(-self._reach, self._reach + 1)
        held = counts.any(axis=(1, 2)) | (np.arange(self._parts) == _LEAP_DAY) & (self._parts == 366)
        for part in np.flatnonzero(held):
            window = (part + offsets) % self._parts
            if held[window].all():
                continue
            number, first, second = (np.tensordot(offsets**power, counts[window], 1) for power in range(3))
            number = np.where(number > 0, number, np.nan)
            centre, own = first / number, means.reshape(totals.shape)[part]
            variance = second / number - centre**2
            covariance = np.tensordot(offsets, totals[window], 1) / number - centre * own
            own -= np.where(4 * variance > centre**2, centre * covariance / np.maximum(variance, 1e-9), 0)

    def _clock(self, times: np.ndarray) -> np.ndarray:
        return times % DAY // self._step if 0 < self._step < DAY else np.zeros_like(times)


def seasonal_means(places: np.ndarray, values: np.ndarray, count: int, smoothing: Smoothing) -> np.ndarray:
    """(place, series) means of (row, series) `values`, for rows whose `places` in the year run from 0 up to `count`.

    Each is `smoothing(sums) / smoothing(counts)`, so a place weighs as much as it has values. NaN where none count.
    """
    sums, counts = map(smoothing, group_sums(places, values, count))
    return sums / np.where(counts > 0, counts, np.nan)


def running_smoothing(reach: int, parts: int) -> Smoothing:
    """Equal weights for `reach` of the year's `parts` to either side, round the new year.

    A part may hold several places in a row, such as the hours of a day. Each is then smoothed with its like.
    """

    def smooth(sums: np.ndarray) -> np.ndarray:
        if not reach:
            return sums
        running = np.pad(sums.reshape(parts, -1), ((reach + 1, reach), (0, 0)), "wrap").cumsum(axis=0)
        return (running[2 * reach + 1 :] - running[:parts]).reshape(sums.shape)

    return smooth


def gaussian_smoothing(width: float, parts: int) -> Smoothing:
    """Gaussian weights with a standard deviation of `width` of the year's `parts`, round the new year.

    The places may be fewer than `parts`, as for a season. No weight is quite 0, so every place gets a mean.
    """

    def smooth(sums: np.ndarray) -> np.ndarray:
        apart = np.arange(len(sums))
        weight = np.exp(-0.5 * (np.minimum(apart, parts - apart) / width) ** 2) + 1e-12
        return weight[np.abs(apart[:, None] - apart)] @ sums

    return smooth


def local_line(years: np.ndarray, values: np.ndarray, at: np.ndarray, reach: float) -> np.ndarray:
    """(at, ...) the level of (year, ...) `values` by LOESS: a line through the nearest years, with tricube weights.

    They are those within `reach` years. Towards an end the window keeps its length and leans inwards. Missing values
    are passed over, and with fewer than three the level is NaN.
    """
    apart = years - at[:, None]
    radius = np.maximum(reach, 2 * reach - np.minimum(at - years[0], years[-1] - at))[:, None]
    weights = np.maximum(1 - np.abs(apart / radius) ** 3, 0) ** 3
    known, terms = np.isfinite(values), np.nan_to_num(values)
    total, first, second = (np.tensordot(weights * apart**power, known, 1) for power in range(3))
    sums, moments = (np.tensordot(weights * apart**power, terms, 1) for power in range(2))
    enough = np.tensordot((weights > 0).astype(float), known, 1) >= 3
    return (second * sums - first * moments) / np.where(enough, total * second - first**2, np.nan)


def group_sums(groups: np.ndarray, values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The sums of (row, series) `values` over `groups` numbered from 0 up to `count`, and how many values each has.

    Both are (group, series). NaN is passed over, and where there is none the counts are (group, 1).
    """
    width, missing = values.shape[1], np.isnan(values)
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    counts = np.bincount(groups, minlength=count)[:, None]
    if missing.any():
        values = np.where(missing, 0, values)
        counts = counts - np.bincount(cells[missing.ravel()], minlength=count * width).reshape(count, width)
    return np.bincount(cells, values.ravel(), count * width).reshape(count, width), counts
