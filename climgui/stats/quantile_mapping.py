"""Quantile delta mapping (Cannon, Sobie and Murdock 2015), in windows that move through the year.

Series are (series, time) with NaN for missing, and a `season` is (time,): how far through its year each time lies,
from 0 up to 1. Tables are (series, window, level). Window k of n is centred on the season k / n.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from climgui.stats.distributions import midpoint_levels
from climgui.stats.jit import kernel

_OVERLAP = 6  # windows that hold each day
_LEAST_VALUES = 15  # in a window
_TRACE = 1e-9  # of a series' mean: dry steps are spread below this, so that they can be ranked
_DRIZZLE, _MOST_DRIZZLE_RATIO = 0.1, 2.0  # below this share of the mean, a ratio of two values means little


class SeasonalSeries(NamedTuple):
    values: np.ndarray
    season: np.ndarray


@dataclass(frozen=True)
class MovingWindows:
    width: float  # as a share of the year; 1 for no seasons

    @property
    def count(self) -> int:
        return 1 if self.width >= 1 else round(_OVERLAP / self.width)

    def quantiles(self, series: SeasonalSeries, levels: np.ndarray) -> np.ndarray:
        """The table at `levels`, which broadcast to it. NaN for a window with too few values."""
        table = np.empty((len(series.values), self.count, levels.shape[-1]))
        levels = np.broadcast_to(levels, table.shape)
        for window, values in enumerate(self._parts(series)):
            table[:, window] = _sorted_quantiles(np.sort(values), np.ascontiguousarray(levels[:, window]))
        return table

    def dry_shares(self, series: SeasonalSeries) -> np.ndarray:
        """(series, window) the share of values that are 0 or less."""
        parts = self._parts(series)
        return np.stack([(part <= 0).sum(1) / np.maximum(np.isfinite(part).sum(1), 1) for part in parts], axis=1)

    def _parts(self, series: SeasonalSeries) -> list[np.ndarray]:
        if self.count == 1:
            return [series.values]
        order = np.argsort(series.season, kind="stable")
        values, season = series.values.take(order, axis=1), series.season[order]
        centres = np.arange(self.count) / self.count
        starts, stops = (np.searchsorted(season, (centres + side * self.width / 2) % 1) for side in (-1, 1))
        wraps = (centres < self.width / 2) | (centres + self.width / 2 >= 1)
        return [
            np.hstack([values[:, start:], values[:, :stop]]) if wrapped else values[:, start:stop]
            for start, stop, wrapped in zip(starts, stops, wraps, strict=True)
        ]


class QuantileMapping:
    """A value x at the quantile q of its own period becomes reference(q) + x − historical(q).

    With `ratio` it becomes reference(q) × x / historical(q). Between the `count` levels (j + ½) / count the quantiles
    are linear, and beyond them the correction is that of the last. Each value takes the two windows on either side
    of it, weighted by their nearness.

    Given `random`, the values are precipitation: those below the reference's share of dry steps become 0, and the
    levels are spread over the wet steps. A model with too many dry steps has some made wet, at random.
    """

    def __init__(
        self,
        reference: SeasonalSeries,
        historical: SeasonalSeries,
        windows: MovingWindows,
        count: int,
        ratio: bool,
        random: np.random.Generator | None = None,
    ) -> None:
        self._windows, self._ratio, self._random = windows, ratio, random
        self._levels = midpoint_levels(count)
        self._size = _mean(historical.values) if ratio else np.ones(len(historical.values))
        self._least_wet = np.zeros(len(reference.values))
        if random:
            dry = windows.dry_shares(reference)[..., None]
            self._levels = dry + (1 - dry) * np.append(0, self._levels)
            self._least_wet = np.fmin.reduce(np.where(reference.values > 0, reference.values, np.nan), axis=1)
            self._least_wet = np.nan_to_num(self._least_wet).astype(float)
        self._reference = windows.quantiles(reference, self._levels)
        self._historical = windows.quantiles(self._untied(historical), self._levels)

    def apply(self, series: SeasonalSeries, own_period: SeasonalSeries | None = None) -> np.ndarray:
        """(series, time) adjusted values. Without `own_period`, q is taken in the historical run: plain mapping."""
        own = self._windows.quantiles(self._untied(own_period), self._levels) if own_period else self._historical
        if self._random:
            own = own.copy()
            own[..., 0] = np.where(self._levels[..., 0] > 0, own[..., 0], 0)  # nothing is cut where nothing is dry
        values, season = self._untied(series)
        tables = (own, self._historical, self._reference)
        kind = 2 if self._random else int(self._ratio)
        return _mapped(np.ascontiguousarray(values), season, *tables, kind, self._size, self._least_wet)

    def _untied(self, series: SeasonalSeries) -> SeasonalSeries:
        """Precipitation with no two values equal, so that a share of dry steps can be met exactly."""
        if not self._random:
            return series
        values = series.values
        noise = self._random.random(values.shape, np.float32)
        trace = (_TRACE * self._size[:, None]).astype(values.dtype)
        return series._replace(values=np.where(values <= 0, trace * (1 + noise), values * (1 + 1e-5 * (noise - 0.5))))


def quantile_changes(
    series: SeasonalSeries,
    base: SeasonalSeries,
    future: SeasonalSeries,
    windows: MovingWindows,
    count: int,
    ratio: bool,
) -> np.ndarray:
    """(time,) for each value of one series, at the quantile q of its time of year: future(q) − base(q), or their ratio.

    `base` and `future` are the members of a model, whose quantiles are averaged. Where base(q) is near 0, the ratio
    is that of the means. The levels and windows are those of `QuantileMapping`.
    """
    levels = midpoint_levels(count)
    before, after = (windows.quantiles(each, levels).mean(axis=0, keepdims=True) for each in (base, future))
    change = after - before
    if ratio:
        small = before < _DRIZZLE * before.mean(axis=-1, keepdims=True)
        before, after = (np.where(small, each.mean(axis=-1, keepdims=True), each) for each in (before, after))
        change = np.divide(after, before, out=np.ones_like(before), where=before != 0)
    values, own = np.ascontiguousarray(series.values, float), windows.quantiles(series, levels)
    return (_mapped(values, series.season, own, np.zeros_like(own), change, 0, np.ones(1), np.zeros(1)) - values)[0]


def _mean(values: np.ndarray) -> np.ndarray:
    """(series,) and above 0."""
    means = np.nansum(values, axis=1, dtype=float) / np.maximum(np.isfinite(values).sum(axis=1), 1)
    return np.where(means > 0, means, 1)


@kernel
def _sorted_quantiles(ordered: np.ndarray, levels: np.ndarray) -> np.ndarray:
    found = np.full(levels.shape, np.nan)
    for series in range(len(ordered)):
        row, count = ordered[series], ordered.shape[1]
        while count and np.isnan(row[count - 1]):
            count -= 1
        for level in range(levels.shape[1] if count >= _LEAST_VALUES else 0):
            place = levels[series, level] * (count - 1)
            below = min(int(place), count - 2)
            found[series, level] = row[below] + (place - below) * (row[below + 1] - row[below])
    return found


@kernel(inline="always")
def _position(x: float, own: np.ndarray, s: int, k: int) -> tuple[int, float]:
    """The level below x in the table `own[s, k]`, and how far x lies towards the next. Slicing would cost more."""
    below, top = 0, own.shape[2] - 1
    span = top
    while span > 1:
        half = span >> 1
        below += half * (own[s, k, below + half] < x)
        span -= half
    low, high = own[s, k, below], own[s, k, below + 1]
    if x != high:
        return below, min(max((x - low) / (high - low), 0.0), 1.0)
    last = below + 1
    while last < top and own[s, k, last + 1] == x:
        last += 1
    middle = ((below if low == x else below + 1) + last) / 2  # among equal values
    below = min(int(middle), top - 1)
    return below, middle - below


@kernel
def _mapped(
    values: np.ndarray,
    season: np.ndarray,
    own: np.ndarray,
    historical: np.ndarray,
    reference: np.ndarray,
    kind: int,
    size: np.ndarray,
    least_wet: np.ndarray,
) -> np.ndarray:
    """`kind` is 0 for differences, 1 for ratios and 2 for precipitation."""
    outcome, windows = np.empty_like(values), own.shape[1]
    for s in range(len(values)):
        usable = np.isfinite(own[s, :, 0] + historical[s, :, 0] + reference[s, :, 0])
        for t in range(values.shape[1]):
            x, place = float(values[s, t]), season[t] * windows
            first = min(int(place), windows - 1)
            total = weights = cut = 0.0
            for side in range(min(windows, 2)):
                k = first + side if first + side < windows else 0
                if not usable[k]:
                    continue
                weight = max(place - first if side else 1 - (place - first), 1e-9)
                j, share = _position(x, own, s, k)
                before = historical[s, k, j] + share * (historical[s, k, j + 1] - historical[s, k, j])
                observed = reference[s, k, j] + share * (reference[s, k, j + 1] - reference[s, k, j])
                if kind == 0:
                    total += weight * (observed + x - before)
                elif before >= _DRIZZLE * size[s]:
                    total += weight * observed * x / before
                elif x > 0:
                    total += weight * observed * min(x / max(before, 1e-300), _MOST_DRIZZLE_RATIO)
                weights += weight
                cut += weight * own[s, k, 0]
            y = total / weights
            if np.isnan(x) or not weights:
                y = np.nan
            elif kind == 2:
                is_dry = x <= cut / weights or (x <= 2 * _TRACE * size[s] and y < 1e3 * _TRACE * size[s])
                y = 0.0 if is_dry else max(y, least_wet[s])
            outcome[s, t] = y
    return outcome
