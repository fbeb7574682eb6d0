"""How a situation is described, and what is expected to follow it before any analogue is asked.

A baseline is fitted on its own windows and what came before them, which is what keeps a forecast from seeing ahead.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from climgui.analyses.analogues.network import ResidualNetwork, train_network
from climgui.analyses.analogues.record import AnalogueRecord, WindowShape, steps_ahead, windows_before
from climgui.cf.calendars import year_length
from climgui.core.durations import DAY
from climgui.core.progress import Progress
from climgui.data.day_kinds import HOLIDAY, WORKDAY

SHAPE, HOLIDAYS = "shape", "holiday"
BLOCK_ROWS = 4000
_COMMON_ZEROS = 0.02
_SHAPE_LAGS = 8
_REGRESSION_ROWS = 40_000
_NETWORK_ROWS, _NETWORK_VALUES = 120_000, 8_000_000
_WEEKLY_HARMONICS = 22
_PROFILE_DAYS = 28
_LEAST_SPANS = 30
_MEMORY_HISTORIES = (2, 4, 7, 14, 30)  # a series returns towards its means over these spans
_MOST_LEADS = 24  # at which something is given as a regressor
_PENALTIES = (0, 1e-4, 1e-3, 1e-2, 0.05, 0.2)
_WEIGHT_DECAYS = (0.3, 2.5)
_PENALTY_SHARPNESS, _NETWORK_SHARPNESS = 300, 50
_DRIFT_SAMPLE, _DRIFT_EPISODES = 8000, (180, 30)  # of recent errors, and the weight of the held-out ones
_LARGEST_RESIDUAL = 10  # scales
_LARGEST_INPUT = 6  # standard deviations


class Expectation(NamedTuple):
    """A baseline's outcome, each as (issue, lead)."""

    centre: np.ndarray
    scale: np.ndarray

    def plus(self, residuals: np.ndarray) -> np.ndarray:
        """For (issue, lead, member) `residuals`."""
        return self.centre.astype(np.float32)[..., None] + self.scale[..., None] * residuals


def calendar_cycles(record: AnalogueRecord) -> dict[str, float]:
    """The cycles that the time step resolves, in seconds."""
    cycles = {"hour": DAY, "weekday": 7 * DAY, "season": year_length(record.calendar)}
    return {name: length for name, length in cycles.items() if 2 * record.step < length}


def has_common_zeros(record: AnalogueRecord, end: int) -> bool:
    """Whether zero is a state before `end`, as it is for rain or sunshine."""
    seen = record.values[:end]
    return record.is_non_negative(end) and bool(np.nanmax(seen) > 0 and np.mean(seen == 0) > _COMMON_ZEROS)


class RidgeBaseline:
    """The present value plus a ridge regression on the situation, fitted on the windows at `positions`.

    With the adjustment "scale" it is of logarithms, and with "none" it is 0. `cycles` adds the weekly and daily
    profiles, and `extended` the same hours two days and a week before, and a penalty for each lead.
    """

    def __init__(
        self,
        record: AnalogueRecord,
        windows: WindowShape,
        positions: np.ndarray,
        adjust: str,
        cycles: bool = False,
        extended: bool = False,
    ) -> None:
        self.record, self.windows, self.positions, self.adjust = record, windows, positions, adjust
        self.cycles, self._is_extended = cycles, extended
        seen = record.values[: positions.max() + windows.horizon + 1]
        self.series = record.values
        if adjust == "scale":
            # The offset keeps the logarithm finite at zero, and at lower values that come later.
            # Where zeros are common it is large, or each rise from zero would be a huge factor.
            origin, intermittent = record.origin(), has_common_zeros(record, len(seen))
            offset = (np.mean(seen[seen > 0]) if intermittent else 0.02 * (np.nanmean(seen) - origin)) or 1.0
            self._offset = offset - origin
            self.series = np.log(np.maximum(record.values, origin) + self._offset)
        # Adjusted members need no match in absolute level, and a drift would only spoil it.
        self._level = self.series
        if adjust != "none":
            known = [count for count in _MEMORY_HISTORIES if _LEAST_SPANS * count * windows.history < len(positions)]
            spans = [*(count * windows.history * record.step for count in known), year_length(record.calendar)]
            self._above_means = self.series[:, None] - _trailing_means(self.series, record.times, spans)
            self._level = self._above_means[:, -1]
        self._usual = _usual_at_this_hour(self.series, record) if cycles else None
        self._season_harmonics = 0
        if np.ptp(record.times[positions]) > 1.5 * year_length(record.calendar):
            self._season_harmonics = 3 if cycles else 1
        self._leads = np.unique(np.linspace(1, windows.horizon, _MOST_LEADS).round()).astype(int)
        sample = positions[:: len(positions) // _REGRESSION_ROWS + 1]
        self._known = [
            (values - values[sample].mean()) / (values[sample].std() or 1) for values in _known_series(record)
        ]
        groups = self._groups(sample)
        self.group_names = tuple(groups)
        self.group_of_column = np.repeat(np.arange(len(groups)), [group.shape[1] for group in groups.values()])
        self._centre = np.hstack(list(groups.values())).mean(axis=0)
        self._spread = np.concatenate([self._group_spread(name, group) for name, group in groups.items()])
        self._coefficients = None if adjust == "none" else self._fit(sample)

    def describe(self, positions: np.ndarray) -> tuple[np.ndarray, Expectation]:
        """The features (position, column), each group with unit variance, and what is expected to follow."""
        features, shape = self._features(positions), (len(positions), self.windows.horizon)
        centre = np.zeros(shape)
        if self._coefficients is not None:
            centre = self.series[positions, None] + self._regressors(positions, features) @ self._coefficients
        return features.astype(np.float32), Expectation(centre, np.ones(shape, np.float32))

    def futures(self, positions: np.ndarray) -> np.ndarray:
        return steps_ahead(self.series, positions, self.windows.horizon)

    def in_units(self, values: np.ndarray) -> np.ndarray:
        return np.exp(values) - float(self._offset) if self.adjust == "scale" else values

    def network_inputs(self, positions: np.ndarray, centre: np.ndarray) -> np.ndarray:
        """(position, input) the situation, and the changes that the regression expects in reaching `centre`."""
        record, now = self.record, self.series[positions, None]
        steps = np.diff(self.series[positions[:, None] - np.arange(self.windows.history)])
        parts = [steps, self._above_means[positions], np.diff(centre[:, self._leads - 1], prepend=now)]
        parts.append(centre[:, self._leads[2::3] - 1] - now)
        for count in (2, 6, self.windows.history):  # how restless the series has been
            parts += [np.sqrt(np.abs(each[:, :count]).sum(axis=1, keepdims=True)) for each in (steps, np.diff(steps))]
        parts += [self._harmonics(positions, "hour", 3), self._harmonics(positions, "weekday", 3 * self.cycles)]
        parts.append(self._harmonics(positions, "season", min(self._season_harmonics, 2)))
        recent = positions[:, None] - np.unique(np.minimum([0, 1, 3, 6], self.windows.history - 1))
        for values, circular in zip(record.predictors[~record.known], record.circular[~record.known], strict=True):
            parts.append(_on_circle(values[recent] / 360) if circular else values[recent])
        parts += self._known_windows(positions)
        if record.days.holidays is not None:
            kinds = self._day_kinds(positions)
            parts += [kinds == HOLIDAY, kinds == WORKDAY]
        return np.hstack(parts)

    def _features(self, positions: np.ndarray) -> np.ndarray:
        return (np.hstack(list(self._groups(positions).values())) - self._centre) / self._spread

    def _groups(self, positions: np.ndarray) -> dict[str, np.ndarray]:
        history, now = self.windows.history, self.series[positions, None]
        if self.windows.published:
            return {SHAPE: self.series[positions[:, None] + np.arange(1 - history, 1)]}
        # Recent steps matter most, so the lags thin out with age.
        lags = np.unique(np.geomspace(1, max(history - 1, 1), _SHAPE_LAGS).round()).astype(int).clip(max=history - 1)
        groups = {SHAPE: self.series[positions[:, None] - lags] - now, "level": self._level[positions, None]}
        for name in calendar_cycles(self.record):
            groups[name] = self._harmonics(positions, name, 1)
        recent = positions[:, None] - np.array([0, min(2, history - 1)])
        record = self.record
        ahead = positions[:, None] + np.array([0, (self.windows.horizon + 1) // 2, self.windows.horizon])
        if record.days.holidays is not None:
            groups[HOLIDAYS] = 1.0 * (self._kinds_after(positions, ahead[0] - positions[0]) == HOLIDAY)
        for row, name in enumerate(record.predictor_names):
            values = record.predictors[row][ahead if record.known[row] else recent]
            key = f"{name} (predictor)" if name in groups else name
            groups[key] = _on_circle(values / 360) if record.circular[row] else values
        return groups

    def _group_spread(self, name: str, group: np.ndarray) -> np.ndarray:
        variance = group.var(axis=0)
        # Only the changes over different lags are unlike in size. Scaling other columns apart would bend them.
        if name != SHAPE or self.windows.published:
            variance[:] = variance.mean()
        return np.where(variance > 1e-20 * np.mean(group**2), np.sqrt(variance * group.shape[1]), 1.0)

    def _harmonics(self, positions: np.ndarray, cycle: str, count: int) -> np.ndarray:
        """The first harmonics of a calendar cycle, as far as the time step resolves them."""
        length = calendar_cycles(self.record).get(cycle, 1)
        orders = np.arange(1, min(count + 1, length / self.record.step / 2), dtype=np.float32)
        return _on_circle((self.record.times[positions, None] % int(length) / length).astype(np.float32) * orders)

    def _regressors(self, positions: np.ndarray, features: np.ndarray) -> np.ndarray:
        past = self.series[positions[:, None] - np.arange(1, self.windows.history)] - self.series[positions, None]
        names = np.array(self.group_names)[self.group_of_column]
        parts = [past, features[:, ~np.isin(names, [SHAPE, "season"])], np.ones((len(positions), 1))]
        seasons = self._harmonics(positions, "season", self._season_harmonics)
        parts += [seasons, self._above_means[positions, :-1]]
        if self._usual is not None:  # a weekly profile, and a daily one that varies with the season and the situation
            modifiers = np.hstack([seasons, features[:, np.isin(names, [SHAPE, "level"])]], dtype=np.float32)
            parts.append(self._harmonics(positions, "weekday", _WEEKLY_HARMONICS))
            recent = positions[:, None] - np.arange(self.windows.history - 1)
            parts.append(self._usual[recent] - self.series[positions, None])
            parts += [modifiers * wave[:, None] for wave in self._harmonics(positions, "hour", 2).T]
        if self._is_extended and self.cycles and self.record.step <= DAY:
            parts.append(self._earlier_days(positions))
        for window in self._known_windows(positions):  # a response may bend, as load does between heating and cooling
            parts += [window, *(np.maximum(window[:, ::3] - knot, 0) for knot in (-0.6, 0.2, 0.9))]
        if self.record.days.holidays is not None:
            parts.append(self._day_kinds(positions) == HOLIDAY)
        return np.hstack(parts)

    def _earlier_days(self, positions: np.ndarray) -> np.ndarray:
        """The series less its present value, round the same time two days and a week before. 0 where it has a gap."""
        record, ahead = self.record, np.append(0, self._leads)
        back = np.concatenate([days * DAY // record.step - ahead for days in (2, 7)])
        wanted = record.axis.positions[positions, None] - np.unique(back[back >= self.windows.history])
        found = record.axis.at_positions(wanted)
        return np.nan_to_num(np.where(found < 0, 0, self.series[found] - self.series[positions, None]))

    def _known_windows(self, positions: np.ndarray) -> list[np.ndarray]:
        """Each known predictor at some steps of the history and at the leads, as (position, step)."""
        past = np.unique(np.linspace(1 - self.windows.history, 0, 7).round()).astype(int)
        return [values[positions[:, None] + np.concatenate([past, self._leads])] for values in self._known]

    def _day_kinds(self, positions: np.ndarray) -> np.ndarray:
        """At the leads, on the day after them, and on the earlier days that the regression leans on."""
        day, some = max(DAY // self.record.step, 1), np.append(0, self._leads[5::6])
        around = [self._leads, some + day, some - day, some - 2 * day, some - 7 * day]
        return self._kinds_after(positions, np.unique(np.concatenate(around)))

    def _kinds_after(self, positions: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return self.record.days.of(self.record.times[positions, None] + steps * self.record.step)

    def _fit(self, sample: np.ndarray) -> np.ndarray:
        """Ridge regression of the change ahead on the situation. With too few rows it tends to persistence."""
        regressors = self._regressors(sample, self._features(sample))
        gram = regressors.T @ regressors
        episodes = len(self.positions) / self.windows.separation
        ridge = (1e-7 + (len(gram) / len(sample)) ** 3 + 0.02 * (len(gram) / episodes) ** 4) * np.diag(gram) + 1e-12
        change = self.futures(sample) - self.series[sample, None]
        moments, held_out = regressors.T @ change, is_held_out(sample, self.windows)
        if not self._is_extended or held_out.sum() < len(gram):
            return np.linalg.solve(gram + np.diag(ridge), moments)
        # Long leads bear far more shrinkage than short ones, so each takes the penalty that suits held-out windows.
        apart, their_change = regressors[held_out], change[held_out]
        rest, rest_moments = gram - apart.T @ apart, moments - apart.T @ their_change
        penalties = [np.diag(ridge + more * np.diag(gram)) for more in _PENALTIES]
        errors = [
            np.abs(apart @ np.linalg.solve(rest + each, rest_moments) - their_change).mean(axis=0) for each in penalties
        ]
        solutions = [np.linalg.solve(gram + each, moments) for each in penalties]
        return np.einsum("pl,prl->rl", _shares(np.array(errors), _PENALTY_SHARPNESS), solutions)


class NetworkBaseline:
    """A ridge baseline, whose residual two networks move and scale. They take their `weights`, or else are trained.

    Short leads gain from a free network and long ones from a restrained one, so each lead blends the two by how they
    do on the windows that neither has learned. After the training period the scale follows the size of the recent
    errors, since a record drifts away from what was learned.
    """

    def __init__(self, ridge: RidgeBaseline, seed: int, progress: Progress, weights: np.ndarray | None = None) -> None:
        self.ridge = ridge
        positions = ridge.positions[: min(_NETWORK_ROWS, _NETWORK_VALUES // ridge.windows.horizon)]
        blocks = np.array_split(positions, len(positions) // BLOCK_ROWS + 1)
        inputs, residuals = map(np.concatenate, zip(*progress.part(0, 0.1).map(self._sample, blocks), strict=True))
        self._mean, spread = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float)
        self._spread = np.where(spread > 1e-6 * np.abs(self._mean), spread, np.inf)
        self._usual_error = np.abs(residuals).mean(axis=0) + np.float32(1e-20)
        held_out, residuals = is_held_out(positions, ridge.windows), residuals / self._usual_error
        for rows in (slice(start, start + BLOCK_ROWS) for start in range(0, len(inputs), BLOCK_ROWS)):
            inputs[rows] = self._standardised(inputs[rows])

        def train(number: int) -> np.ndarray:
            decay = _WEIGHT_DECAYS[number]
            return train_network(inputs, residuals, held_out, decay, 2 * seed + number, progress.part(0.1, 1)).weights

        self.weights = np.array(progress.part(0.1, 0.1).map(train, range(2))) if weights is None else weights
        self._networks = [ResidualNetwork(inputs.shape[1], ridge.windows.horizon, each) for each in self.weights]
        losses = [each.losses(inputs[held_out], residuals[held_out]) for each in self._networks]
        self._shares = _shares(np.array(losses), _NETWORK_SHARPNESS).astype(np.float32)
        self._drift_from, self._drift = self._follow_errors(positions[held_out][:_DRIFT_SAMPLE])

    def describe(self, positions: np.ndarray) -> tuple[np.ndarray, Expectation]:
        features, (centre, scale) = self._as_trained(positions)
        return features, Expectation(centre, scale * self._drift[np.searchsorted(self._drift_from, positions, "right")])

    def _follow_errors(self, held_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions from which the error of a later window is known, and the (position + 1, lead) factors on the
        scale: the recent mean size of residuals over that of the `held_out` ones, towards which it is drawn."""
        record, windows = self.ridge.record, self.ridge.windows
        later = windows_before(record, windows, len(record.times))
        stride = max(windows.separation // 4, 1) | 1
        later = later[(later > self.ridge.positions.max()) & (later % stride == 0)]
        totals = np.vstack(
            [np.zeros(windows.horizon), self._sizes(later) / (self._sizes(held_out).mean(axis=0) + 1e-20)]
        ).cumsum(axis=0)
        memory, prior = (episodes * windows.separation // stride for episodes in _DRIFT_EPISODES)
        counts = np.minimum(np.arange(len(totals)), memory)
        recent = totals - totals[np.arange(len(totals)) - counts]
        return later + windows.horizon, ((recent + prior) / (counts + prior)[:, None]).astype(np.float32)

    def _sizes(self, positions: np.ndarray) -> np.ndarray:
        """(position, lead) how large the residuals are, in scales. A spike counts as a large error and no more."""
        sizes = np.empty((len(positions), self.ridge.windows.horizon), np.float32)
        for rows in (slice(start, start + BLOCK_ROWS) for start in range(0, len(positions), BLOCK_ROWS)):
            centre, scale = self._as_trained(positions[rows])[1]
            sizes[rows] = (np.abs(self.ridge.futures(positions[rows]) - centre) / scale).clip(max=_LARGEST_RESIDUAL)
        return sizes

    def _as_trained(self, positions: np.ndarray) -> tuple[np.ndarray, Expectation]:
        features, (centre, _) = self.ridge.describe(positions)
        inputs = self._standardised(self.ridge.network_inputs(positions, centre))
        outcomes = np.array([each.predict(inputs) for each in self._networks])
        shift, scale = (self._shares[:, None, None] * outcomes).sum(axis=0)
        return features, Expectation(centre + self._usual_error * shift, self._usual_error * scale)

    def _sample(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centre = self.ridge.describe(positions)[1].centre
        inputs, residuals = self.ridge.network_inputs(positions, centre), self.ridge.futures(positions) - centre
        return inputs.astype(np.float32), residuals.astype(np.float32)

    def _standardised(self, inputs: np.ndarray) -> np.ndarray:
        return ((inputs - self._mean) / self._spread).clip(-_LARGEST_INPUT, _LARGEST_INPUT).astype(np.float32)


def is_held_out(positions: np.ndarray, windows: WindowShape) -> np.ndarray:
    """The windows that the network does not learn: every seventh stretch, since neighbours are nearly copies."""
    return positions // (5 * windows.separation + 1) % 7 == 3


def _shares(errors: np.ndarray, sharpness: float) -> np.ndarray:
    """(candidate, lead) weights that add up to 1: exp(-sharpness x the share by which each error exceeds the least)."""
    weights = np.exp(-sharpness * (errors / (errors.min(axis=0) + 1e-30) - 1).clip(0))
    return weights / weights.sum(axis=0)


def _known_series(record: AnalogueRecord) -> list[np.ndarray]:
    """The known predictors, with a direction as its sine and its cosine."""
    series: list[np.ndarray] = []
    for values, circular in zip(record.predictors[record.known], record.circular[record.known], strict=True):
        series += list(_on_circle(values[:, None] / 360).T) if circular else [values]
    return series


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
