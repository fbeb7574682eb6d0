"""The series to forecast, the past situations in it that may serve as analogues, and how a situation is described.

A library is fitted on its own windows and what came before them, which is what keeps a forecast from seeing ahead.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from climgui.cf.calendars import format_time, year_length
from climgui.cf.quantities import QUANTITIES, Quantity, quantity_of, units_of
from climgui.cf.time_axis import TimeAxis
from climgui.cf.units import convert
from climgui.core.durations import DAY
from climgui.core.progress import Progress
from climgui.stats.runs import run_ages

SHAPE = "shape"
STAYS_ZERO = -1e30  # a residual that no baseline lifts off the floor
_COMMON_ZEROS = 0.02
_SHAPE_LAGS = 8
_REGRESSION_ROWS = 40_000
_BLOCK_ROWS = 4000
_WEEKLY_HARMONICS = 22
_PROFILE_DAYS = 28
_LEAST_SPANS = 30
_MEMORY_HISTORIES = (2, 4, 7, 14, 30)  # a series returns towards its means over these spans


def steps_ahead(series: np.ndarray, positions: np.ndarray, horizon: int) -> np.ndarray:
    """The values after each position, as (position, lead)."""
    return sliding_window_view(series[1:], horizon)[positions]


@dataclass(frozen=True, eq=False)
class AnalogueRecord:
    """The target's (time,) `values` and its (predictor, time) `predictors`, in their own units, with NaN in gaps."""

    name: str
    units: str
    quantity: Quantity
    axis: TimeAxis
    values: np.ndarray
    predictor_names: tuple[str, ...]
    predictors: np.ndarray
    circular: np.ndarray  # (predictor,) whether it is a direction

    @classmethod
    def from_selection(cls, data: xr.Dataset, target: str) -> AnalogueRecord:
        others = [data[name] for name in data.data_vars if name != target]
        return cls(
            target,
            units_of(data[target]),
            quantity_of(data[target]),
            TimeAxis.of(data),
            data[target].to_numpy().astype(float),
            tuple(str(other.name) for other in others),
            np.array(others, float).reshape(len(others), data.sizes["time"]),
            np.array([quantity_of(other).is_direction for other in others], bool),
        )

    @classmethod
    def from_result(cls, data: xr.Dataset) -> AnalogueRecord:
        series = data["series"]
        return cls(
            series.attrs["long_name"],
            units_of(series),
            # Results of format 1 were forecast without a quantity, and their views must show the same forecasts.
            QUANTITIES[series.attrs.get("quantity", "other")],
            TimeAxis.of(data),
            series.to_numpy(),
            tuple(map(str, data["predictor"].to_numpy())),
            data["predictor_series"].to_numpy(),
            data["predictor_is_direction"].to_numpy().astype(bool),
        )

    @property
    def times(self) -> np.ndarray:
        return self.axis.times

    @property
    def calendar(self) -> str:
        return self.axis.calendar

    @property
    def step(self) -> int:
        return self.axis.step

    def is_non_negative(self, end: int) -> bool:
        """Whether the values before `end` rest on a true zero. A temperature's never do, whatever its units."""
        return self.quantity.has_true_zero and bool(np.nanmin(self.values[:end]) >= 0)

    def origin(self) -> float:
        """The value from which ratios are taken: 0, or for a temperature 0 K in its units."""
        return 0.0 if self.quantity.has_true_zero else convert(0, "K", self.units, self.name)

    def date(self, position: int) -> str:
        return format_time(self.times[position], self.calendar)

    def has_past(self, history: int) -> np.ndarray:
        """Whether each step ends `history` steps without a gap in any variable."""
        return self._unbroken(np.isfinite(self.values) & np.isfinite(self.predictors).all(axis=0)) >= history

    def has_future(self, horizon: int) -> np.ndarray:
        """Whether each step is followed by `horizon` steps of the target without a gap."""
        whole = self._unbroken(np.isfinite(self.values))[horizon:] > horizon
        return np.concatenate([whole, np.zeros(len(self.times) - len(whole), bool)])

    def ahead(self, positions: np.ndarray, horizon: int) -> np.ndarray:
        """(position, lead) what was observed after each position."""
        return steps_ahead(self.values, positions, horizon)

    def _unbroken(self, present: np.ndarray) -> np.ndarray:
        """How many steps in a row, ending with each, are present."""
        return np.where(present, run_ages(self.axis.follows, present) + 1, 0)


@dataclass(frozen=True)
class WindowShape:
    """A window is `history` steps up to and including its position, and the `horizon` steps after it."""

    history: int
    horizon: int
    published: bool  # described by the last values as they are, and nothing else

    @property
    def separation(self) -> int:
        """Two situations nearer in time than this overlap, and are one episode."""
        return max(self.history, self.horizon)


def windows_before(record: AnalogueRecord, windows: WindowShape, end: int) -> np.ndarray:
    """The positions whose past and future are both whole and lie before `end`."""
    whole = record.has_past(windows.history) & record.has_future(windows.horizon)
    return np.flatnonzero(whole[: max(end - windows.horizon, 0)])


def calendar_cycles(record: AnalogueRecord) -> dict[str, float]:
    """The cycles that the time step resolves, in seconds."""
    cycles = {"hour": DAY, "weekday": 7 * DAY, "season": year_length(record.calendar)}
    return {name: length for name, length in cycles.items() if 2 * record.step < length}


class AnalogueLibrary:
    """The windows at `positions`: their (window, column) `features`, and their (window, lead) `residuals`.

    A member of a forecast is `restore(baseline(now) + future(analogue) - baseline(analogue))`, where the last two
    make the residual. With the adjustment "scale" that sum is of logarithms, and with "none" the baseline is 0.
    """

    def __init__(
        self,
        record: AnalogueRecord,
        windows: WindowShape,
        positions: np.ndarray,
        adjust: str,
        cycles: bool,
        progress: Progress,
    ) -> None:
        self.record, self.windows, self.positions, self.adjust = record, windows, positions, adjust
        self.cycles = cycles
        seen = record.values[: positions.max() + windows.horizon + 1]
        self._floor = 0.0 if record.is_non_negative(len(seen)) else -np.inf
        # A highest value that recurs is a bound, as with ice cover or humidity.
        highest = np.nanmax(seen)
        self._ceiling = highest if np.sum(seen == highest) > 5 + 0.002 * len(seen) else np.inf
        intermittent = self._floor == 0 and highest > 0 and np.mean(seen == 0) > _COMMON_ZEROS
        if adjust == "scale":
            # The offset keeps the logarithm finite at zero, and at lower values that come later.
            # Where zeros are common it is large, or each rise from zero would be a huge factor.
            origin = record.origin()
            offset = (np.mean(seen[seen > 0]) if intermittent else 0.02 * (np.nanmean(seen) - origin)) or 1.0
            self._offset = offset - origin
            self._series = np.log(np.maximum(record.values, origin) + self._offset)
        else:
            self._series = record.values
        # Adjusted members need no match in absolute level, and a drift would only spoil it.
        self._level = self._series
        if adjust != "none":
            known = [count for count in _MEMORY_HISTORIES if _LEAST_SPANS * count * windows.history < len(positions)]
            spans = [*(count * windows.history * record.step for count in known), year_length(record.calendar)]
            self._above_means = self._series[:, None] - _trailing_means(self._series, record.times, spans)
            self._level = self._above_means[:, -1]
        progress.check()
        self._usual = _usual_at_this_hour(self._series, record) if cycles else None
        self._season_harmonics = 0
        if np.ptp(record.times[positions]) > 1.5 * year_length(record.calendar):
            self._season_harmonics = 3 if cycles else 1
        sample = positions[:: len(positions) // _REGRESSION_ROWS + 1]
        groups = self._groups(sample)
        self.group_names = tuple(groups)
        self.group_of_column = np.repeat(np.arange(len(groups)), [group.shape[1] for group in groups.values()])
        self._centre = np.hstack(list(groups.values())).mean(axis=0)
        self._spread = np.concatenate([self._group_spread(name, group) for name, group in groups.items()])
        self._coefficients = None if adjust == "none" else self._fit_baseline(sample)
        self.features = np.empty((len(positions), len(self._centre)), np.float32)
        self.residuals = np.empty((len(positions), windows.horizon), np.float32)

        def fill(start: int) -> None:
            rows = slice(start, start + _BLOCK_ROWS)
            self.features[rows], baseline = self.describe(positions[rows])
            self.residuals[rows] = self._futures(positions[rows]) - baseline

        progress.map(fill, range(0, len(positions), _BLOCK_ROWS))
        # No rain, no sun and no waves are states, and stay so however the other values are adjusted.
        if adjust != "none" and intermittent:
            np.copyto(self.residuals, STAYS_ZERO, where=steps_ahead(record.values == 0, positions, windows.horizon))

    def describe(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features (position, column), each group with unit variance, and the baseline (position, lead)."""
        features = self._features(positions)
        if self._coefficients is None:
            return features.astype(np.float32), np.zeros((len(positions), self.windows.horizon))
        change = self._regressors(positions, features) @ self._coefficients
        return features.astype(np.float32), self._series[positions, None] + change

    def restore(self, values: np.ndarray) -> np.ndarray:
        """From baseline plus residual to the variable's own units."""
        restored = np.exp(values) - float(self._offset) if self.adjust == "scale" else values
        return np.clip(restored, self._floor, float(self._ceiling))

    def _features(self, positions: np.ndarray) -> np.ndarray:
        return (np.hstack(list(self._groups(positions).values())) - self._centre) / self._spread

    def _groups(self, positions: np.ndarray) -> dict[str, np.ndarray]:
        history, now = self.windows.history, self._series[positions, None]
        if self.windows.published:
            return {SHAPE: self._series[positions[:, None] + np.arange(1 - history, 1)]}
        # Recent steps matter most, so the lags thin out with age.
        lags = np.unique(np.geomspace(1, max(history - 1, 1), _SHAPE_LAGS).round()).astype(int).clip(max=history - 1)
        groups = {SHAPE: self._series[positions[:, None] - lags] - now, "level": self._level[positions, None]}
        for name in calendar_cycles(self.record):
            groups[name] = self._harmonics(positions, name, 1)
        recent = positions[:, None] - np.array([0, min(2, history - 1)])
        record = self.record
        for name, values, circular in zip(record.predictor_names, record.predictors, record.circular, strict=True):
            key = f"{name} (predictor)" if name in groups else name
            groups[key] = _on_circle(values[recent] / 360) if circular else values[recent]
        return groups

    def _group_spread(self, name: str, group: np.ndarray) -> np.ndarray:
        variance = group.var(axis=0)
        # Only the changes over different lags are unlike in size. Scaling other columns apart would bend them.
        if name != SHAPE or self.windows.published:
            variance[:] = variance.mean()
        return np.where(variance > 1e-20 * np.mean(group**2), np.sqrt(variance * group.shape[1]), 1.0)

    def _futures(self, positions: np.ndarray) -> np.ndarray:
        return steps_ahead(self._series, positions, self.windows.horizon)

    def _harmonics(self, positions: np.ndarray, cycle: str, count: int) -> np.ndarray:
        """The first harmonics of a calendar cycle, as far as the time step resolves them."""
        length = calendar_cycles(self.record).get(cycle, 1)
        orders = np.arange(1, min(count + 1, length / self.record.step / 2), dtype=np.float32)
        return _on_circle((self.record.times[positions, None] % int(length) / length).astype(np.float32) * orders)

    def _regressors(self, positions: np.ndarray, features: np.ndarray) -> np.ndarray:
        past = self._series[positions[:, None] - np.arange(1, self.windows.history)] - self._series[positions, None]
        names = np.array(self.group_names)[self.group_of_column]
        parts = [past, features[:, ~np.isin(names, [SHAPE, "season"])], np.ones((len(positions), 1))]
        seasons = self._harmonics(positions, "season", self._season_harmonics)
        parts += [seasons, self._above_means[positions, :-1]]
        if self._usual is not None:  # a weekly profile, and a daily one that varies with the season and the situation
            modifiers = np.hstack([seasons, features[:, np.isin(names, [SHAPE, "level"])]], dtype=np.float32)
            parts.append(self._harmonics(positions, "weekday", _WEEKLY_HARMONICS))
            recent = positions[:, None] - np.arange(self.windows.history - 1)
            parts.append(self._usual[recent] - self._series[positions, None])
            parts += [modifiers * wave[:, None] for wave in self._harmonics(positions, "hour", 2).T]
        return np.hstack(parts)

    def _fit_baseline(self, sample: np.ndarray) -> np.ndarray:
        """Ridge regression of the change ahead on the situation. With too few rows it tends to persistence."""
        regressors = self._regressors(sample, self._features(sample))
        gram = regressors.T @ regressors
        episodes = len(self.positions) / self.windows.separation
        ridge = (1e-7 + (len(gram) / len(sample)) ** 3 + 0.02 * (len(gram) / episodes) ** 4) * np.diag(gram) + 1e-12
        change = self._futures(sample) - self._series[sample, None]
        return np.linalg.solve(gram + np.diag(ridge), regressors.T @ change)


def _trailing_means(series: np.ndarray, times: np.ndarray, spans: list[float]) -> np.ndarray:
    """The mean of what is known of each span of seconds up to each step, as (step, span)."""
    present = np.isfinite(series)
    totals, counts = (np.concatenate([[0], part.cumsum()]) for part in (np.where(present, series, 0), present))
    firsts = (np.searchsorted(times, times - int(span), side="right") for span in spans)
    means = [(totals[1:] - totals[first]) / np.maximum(counts[1:] - counts[first], 1) for first in firsts]
    return np.column_stack(means)


def _usual_at_this_hour(series: np.ndarray, record: AnalogueRecord) -> np.ndarray:
    """The mean at the same time of day over the last weeks."""
    span = _PROFILE_DAYS * DAY
    # Each time of day gets a stretch of its own on one long axis.
    apart = record.times % DAY * (np.ptp(record.times) + 2 * span) + record.times
    order, usual = np.argsort(apart, kind="stable"), np.empty(len(series))
    usual[order] = _trailing_means(series[order], apart[order], [span])[:, 0]
    return usual


def _on_circle(turns: np.ndarray) -> np.ndarray:
    angle = (2 * np.pi * turns).astype(np.float32)
    return np.hstack([np.sin(angle), np.cos(angle)])
