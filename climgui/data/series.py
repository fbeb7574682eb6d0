"""Steps that need each series whole. Values are members by steps by cells, and are changed in place."""

from collections.abc import Iterator

import numpy as np

from climgui.cf import calendars
from climgui.core.durations import DAY
from climgui.core.progress import Progress
from climgui.stats.circular import on_circle

_BLOCK_VALUES = 1_000_000
_LEAP_DAY = 59  # counted from 0 in a year that has it


def _bundles(values: np.ndarray, progress: Progress, length: int = 0) -> Iterator[tuple[int, slice]]:
    """A member and some cells at a time, which keeps temporary arrays small."""
    width = max(_BLOCK_VALUES // max(values.shape[1], length), 1)
    for member in range(len(values)):
        for first in range(0, values.shape[2], width):
            progress.check()
            yield member, slice(first, first + width)


def fill_gaps(
    values: np.ndarray, times: np.ndarray, step: int, longest: int, circular: bool, progress: Progress
) -> int:
    """Interpolate across runs of missing values that last up to `longest` seconds. Gives the number filled."""
    filled, count = 0, len(times)
    slack = 4 * DAY if step >= 28 * DAY else 0
    for member, cells in _bundles(values, progress):
        series = values[member, :, cells]
        missing = np.isnan(series)
        if not missing.any():
            continue
        positions = np.arange(count, dtype=np.int32)[:, None]
        before = np.maximum.accumulate(np.where(missing, -1, positions))
        after = np.minimum.accumulate(np.where(missing, count, positions)[::-1])[::-1]
        at, cell = np.nonzero(missing & (before >= 0) & (after < count))
        short = times[after[at, cell]] - times[before[at, cell]] - step <= longest + slack
        at, cell = at[short], cell[short]
        left, right = before[at, cell], after[at, cell]
        start = series[left, cell].astype(float)
        change, share = series[right, cell] - start, (times[at] - times[left]) / (times[right] - times[left])
        if circular:
            series[at, cell] = on_circle(start + share * ((change + 180) % 360 - 180), values.dtype)
        else:
            series[at, cell] = start + share * change
        filled += len(at)
    return filled


def detrend(values: np.ndarray, times: np.ndarray, progress: Progress) -> None:
    """Remove the least-squares line, and keep the mean."""
    elapsed = (times - times.mean()) / max(np.ptp(times), 1)
    for member, cells in _bundles(values, progress):
        series = values[member, :, cells]
        known = ~np.isnan(series)
        centred = (elapsed[:, None] - elapsed @ known / np.maximum(known.sum(axis=0), 1)) * known
        spread = np.einsum("tc,tc->c", centred, centred)
        slope = np.einsum("tc,tc->c", centred, np.where(known, series, 0)) / np.where(spread > 0, spread, 1)
        series -= slope * centred


class Cycle:
    """The places in a year that share a mean: calendar days at each clock time, weeks, or months."""

    def __init__(self, times: np.ndarray, step: int, calendar: str) -> None:
        self._step, self._calendar = step, calendar
        self._clocks = np.unique(self._clock(times))
        self._by_day = step <= DAY
        year = calendars.year_length(calendar)
        self.days = (360 if calendar == "360_day" else 366) if self._by_day else max(round(year / step), 1)
        day = "calendar day" + " and clock time" * (len(self._clocks) > 1)
        self.unit = day if self._by_day else "calendar month" if self.days == 12 else "part of the year"

    def _clock(self, times: np.ndarray) -> np.ndarray:
        return times % DAY // self._step if 0 < self._step < DAY else np.zeros_like(times)

    def places(self, times: np.ndarray) -> np.ndarray:
        """-1 for a clock time that the cycle lacks."""
        _, month, day, _ = calendars.to_dates(times, self._calendar)
        if self._by_day:
            place = calendars.to_time(1970, month, day, 0, "360_day" if self.days == 360 else "all_leap") // DAY
        elif self._step >= 28 * DAY:
            place = (month - 1) * self.days // 12
        else:
            place = (calendars.year_fraction(times, self._calendar) * self.days).astype(np.int64)
        clock = np.minimum(np.searchsorted(self._clocks, self._clock(times)), len(self._clocks) - 1)
        return np.where(self._clocks[clock] == self._clock(times), place * len(self._clocks) + clock, -1)

    def subtract(
        self,
        values: np.ndarray,
        times: np.ndarray,
        base: np.ndarray,
        base_times: np.ndarray,
        smoothing: int,
        progress: Progress,
    ) -> None:
        """Subtract the cycle of `base`, smoothed over `smoothing` seconds. `base` may be `values` itself."""
        own, theirs = self.places(times), self.places(base_times)
        order = np.argsort(theirs, kind="stable")[(theirs < 0).sum() :]
        held, firsts = np.unique(theirs[order], return_index=True)
        reach = min(int(smoothing / calendars.year_length(self._calendar) * self.days / 2), (self.days - 1) // 2)
        for member, cells in _bundles(values, progress, max(len(base_times), self.days * len(self._clocks))):
            series = base[member, :, cells][order]
            known = ~np.isnan(series)
            sums = np.zeros((2, self.days * len(self._clocks), series.shape[1]))
            if len(order):
                sums[0, held] = np.add.reduceat(np.where(known, series, 0), firsts, dtype=float)
                sums[1, held] = np.add.reduceat(known, firsts, dtype=float)
            totals, counts = _running_sums(sums.reshape(2, self.days, -1), reach)
            means = np.where(counts > 0, totals, np.nan) / np.maximum(counts, 1)
            if self.days == 366:
                means[_LEAP_DAY] = np.where(counts[_LEAP_DAY] > 0, means[_LEAP_DAY], means[_LEAP_DAY - 1])
            values[member, :, cells] -= means.reshape(-1, series.shape[1])[own]


def _running_sums(sums: np.ndarray, reach: int) -> np.ndarray:
    """Along the second axis, round the year."""
    if not reach:
        return sums
    running = np.pad(sums, ((0, 0), (reach + 1, reach), (0, 0)), "wrap").cumsum(axis=1)
    return running[:, 2 * reach + 1 :] - running[:, : sums.shape[1]]
