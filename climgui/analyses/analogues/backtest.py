"""Forecasts over the held-out time, scored beside persistence and climatology."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from climgui.analyses.analogues.forecasting import AnalogueModel, Forecaster
from climgui.analyses.analogues.library import AnalogueRecord
from climgui.analyses.analogues.scores import LEVELS, crps, quantiles_of, ranks_of
from climgui.cf.calendars import to_dates
from climgui.core.durations import HOUR
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs

_INTERVALS = (50, 80, 90)
_BINS = len(LEVELS) + 1  # between the quantiles, of 5% each
_BLOCK_VALUES = 2_000_000
_DEPTH_ISSUES = 3000
_LEAST_CLIMATE_VALUES = 10
_REFIT_GROWTH = 1.09


class Backtest:
    """Forecasts from the positions `issues`. `run` gives them and their scores as a result's variables."""

    def __init__(self, forecaster: Forecaster, issues: np.ndarray) -> None:
        self._forecaster, self._issues = forecaster, issues
        self._record, self._params, horizon = forecaster.record, forecaster.params, forecaster.windows.horizon
        self._observed = self._record.ahead(issues, horizon)
        self._quantiles = np.empty((len(issues), horizon, len(LEVELS)), np.float32)
        self._ages = np.full((len(issues), self._params.analogues), np.nan, np.float32)
        self._climate_class, self._climate = _climatology(self._record, forecaster.training_end)
        cost = max(horizon, 24) * self._params.analogues * (4 if self._params.method == "nearest" else 1)
        self._block = _BLOCK_VALUES // cost + 1

    def run(self, progress: Progress) -> dict[str, Any]:
        outcomes, by_depth, count = [], None, len(self._issues)
        for end, first, stop in self._stages():
            stage = progress.part(first / count, stop / count)
            model = self._forecaster.model(end, self._forecaster.settings, stage.part(0, 0.4))
            if by_depth is None:
                by_depth = self._crps_by_depth(model, stage.part(0.4, 0.5))
            blocks = [slice(at, min(at + self._block, stop)) for at in range(first, stop, self._block)]
            outcomes += stage.part(0.5, 1).map(partial(self._forecast_and_score, model), blocks)
            del model
        scores, ranks = (np.sum(parts, axis=0) / count for parts in zip(*outcomes, strict=True))
        return self._variables(scores, 100 * ranks, by_depth)

    def _stages(self) -> Iterator[tuple[int, int, int]]:
        """Where each library ends, and the range of issues it serves.

        The forest takes in what has happened since the training period, as it would in use. The published
        methods keep to their one library.
        """
        end, first = self._forecaster.training_end, 0
        while first < len(self._issues):
            next_end = int(end * _REFIT_GROWTH) + 1 if self._params.method == "forest" else len(self._record.times)
            stop = int(np.searchsorted(self._issues, next_end))
            if stop > first:
                yield end, first, stop
            end, first = next_end, stop

    def _forecast_and_score(self, model: AnalogueModel, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """Sums over these issues: the CRPS (forecaster, lead), and the ranks (lead, bin)."""
        record, positions, observed = self._record, self._issues[rows], self._observed[rows]
        self._quantiles[rows], analogues = model.forecast(positions)
        if analogues is not None:
            seconds = record.times[positions, None] - record.times[model.library.positions[analogues]]
            self._ages[rows] = np.where(analogues < 0, np.nan, seconds / HOUR)
        quantiles, leads = self._quantiles[rows], np.arange(observed.shape[1])
        usual = self._climate[self._climate_class[positions[:, None] + 1 + leads]]
        scores = [crps(quantiles, observed), np.abs(observed - record.values[positions, None]), crps(usual, observed)]
        chance = np.random.default_rng([self._params.seed, rows.start]).random(observed.shape)
        bins = leads * _BINS + ranks_of(quantiles, observed, chance)
        return np.sum(scores, axis=1), np.bincount(bins.ravel(), minlength=_BINS * len(leads)).reshape(-1, _BINS)

    def _crps_by_depth(self, model: AnalogueModel, progress: Progress) -> np.ndarray:
        """On a random sample of the issue times, as an even one could keep to one hour of the day."""
        sample = np.random.default_rng(0).permutation(len(self._issues))[:_DEPTH_ISSUES]
        queries, baseline = model.situations(self._issues[sample])
        paths = model.tree.paths(queries, self._params.depth)
        scores = []
        for depth, nodes in enumerate(paths.T):
            progress.report(depth / paths.shape[1])
            scores.append(crps(model.in_nodes(nodes, baseline), self._observed[sample]).mean(axis=0))
        return np.array(scores)

    def _variables(self, scores: np.ndarray, ranks: np.ndarray, by_depth: np.ndarray | None) -> dict[str, Any]:
        record, middle = self._record, _BINS // 2

        def attrs(long_name: str, units: str = record.units) -> dict[str, str]:
            return {"long_name": long_name, "units": units}

        coverage = [ranks[:, middle - width // 10 : middle + width // 10].sum(axis=1) for width in _INTERVALS]
        variables = {
            "issue_time": ("issue_time", record.times[self._issues], time_attrs(record.calendar)),
            "forecaster": ("forecaster", np.array([self._params.method, "persistence", "climatology"])),
            "depth": ("depth", np.arange(self._params.depth + 1)),
            "interval": ("interval", np.array(_INTERVALS), attrs("Central interval", "%")),
            "quantile_forecast": (("issue_time", "lead", "quantile"), self._quantiles, attrs("Held-out forecast")),
            "observed": (("issue_time", "lead"), self._observed, attrs("Observed value")),
            "crps": (("forecaster", "lead"), scores, attrs("Continuous ranked probability score")),
            "crps_by_depth": (("depth", "lead"), by_depth, attrs("CRPS of the tree's nodes")),
            "coverage": (("interval", "lead"), np.array(coverage), attrs("Observations inside the interval", "%")),
            "rank_histogram": (("lead", "rank"), ranks, attrs("Observations between neighbouring quantiles", "%")),
        }
        if self._params.method != "tree":
            variables["analogue_age"] = (
                ("issue_time", "analogue"),
                self._ages,
                attrs("Time back to the analogue", "h"),
            )
        return variables


def _climatology(record: AnalogueRecord, end: int) -> tuple[np.ndarray, np.ndarray]:
    """Each step's class by month and hour of the day, and each class's quantiles in the training period."""
    dates = to_dates(record.times, record.calendar)
    classes = (dates.month - 1) * 24 + dates.second // HOUR
    present = np.isfinite(record.values[:end])
    values, seen = record.values[:end][present].astype(np.float32), classes[:end][present]
    quantiles = np.tile(quantiles_of(values), (12 * 24, 1))
    groups = np.split(values[np.argsort(seen.astype(np.int16), kind="stable")], np.bincount(seen).cumsum()[:-1])
    for number, group in enumerate(groups):
        if len(group) >= _LEAST_CLIMATE_VALUES:
            quantiles[number] = quantiles_of(group)
    return classes, quantiles
