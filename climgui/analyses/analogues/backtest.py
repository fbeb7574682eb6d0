"""Forecasts over the held-out time, scored beside persistence and climatology."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from climgui.analyses.analogues.forecasting import AnalogueModel, Forecaster
from climgui.analyses.analogues.record import AnalogueRecord
from climgui.analyses.analogues.scores import LEVELS, MEDIAN, crps, quantiles_of, ranks_of
from climgui.cf.calendars import to_dates, year_length
from climgui.cf.seasons import SEASONS, season_of
from climgui.core.durations import DAY, HOUR
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.core.timestamps import time_attrs
from climgui.data.day_kinds import KIND_NAMES, has_weekdays

_INTERVALS = (50, 80, 90)
_BINS = len(LEVELS) + 1  # between the quantiles, of 5% each
_BLOCK_VALUES = 2_000_000
_DEPTH_ISSUES, _DEPTH_VALUES = 3000, 500_000
_LEAST_CLIMATE_VALUES = 10
_REFIT_GROWTH = 1.09


class Backtest:
    """Forecasts from the positions `issues`. `run` gives them and their scores as a result's variables."""

    def __init__(self, forecaster: Forecaster, issues: np.ndarray) -> None:
        self._forecaster, self._issues = forecaster, issues
        self._record, self._params, horizon = forecaster.record, forecaster.params, forecaster.windows.horizon
        self._observed = self._record.ahead(issues, horizon)
        self._quantiles = np.empty((len(issues), horizon, len(LEVELS)), np.float32)
        self._ages = np.full((len(issues), self._params.count), np.nan, np.float32)
        self._climate_class, self._climate = _climatology(self._record, forecaster.training_end)
        cost = max(horizon, 24) * self._params.count * (4 if self._params.method == "nearest" else 1)
        self._block = _BLOCK_VALUES // cost + 1

    def run(self, progress: Progress) -> dict[str, Any]:
        outcomes, by_depth, count = [], None, len(self._issues)
        for end, first, stop in self._stages():
            stage = progress.part(first / count, stop / count)
            model = self._forecaster.model(end, stage.part(0, 0.4))
            if by_depth is None:
                by_depth = self._crps_by_depth(model, stage.part(0.4, 0.5))
            blocks = [slice(at, min(at + self._block, stop)) for at in range(first, stop, self._block)]
            outcomes += stage.part(0.5, 1).map(partial(self._forecast_and_score, model), blocks)
            del model
        scores, ranks = (np.sum(parts, axis=0) for parts in zip(*outcomes, strict=True))
        scored = np.maximum(ranks.sum(axis=1), 1)
        return self._variables(scores / scored, 100 * (ranks / scored[:, None]), by_depth) | self._errors()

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
            seconds = record.issue_times[positions, None] - record.times[model.library.positions[analogues]]
            self._ages[rows] = np.where(analogues < 0, np.nan, seconds / HOUR)
        quantiles, leads = self._quantiles[rows], np.arange(observed.shape[1])
        usual = self._climate[self._climate_class[positions[:, None] + 1 + leads]]
        scores = [crps(quantiles, observed), np.abs(observed - record.values[positions, None]), crps(usual, observed)]
        chance = np.random.default_rng([self._params.seed, rows.start]).random(observed.shape)
        bins = leads * _BINS + ranks_of(quantiles, observed, chance)
        counted = bins[np.isfinite(observed)]
        return np.nansum(scores, axis=1), np.bincount(counted, minlength=_BINS * len(leads)).reshape(-1, _BINS)

    def _crps_by_depth(self, model: AnalogueModel, progress: Progress) -> np.ndarray:
        """On a random sample of the issue times, as an even one could keep to one hour of the day."""
        sample = np.random.default_rng(0).permutation(len(self._issues))[
            : min(_DEPTH_ISSUES, _DEPTH_VALUES // self._observed.shape[1] + 1)
        ]
        queries, baseline = model.situations(self._issues[sample])
        paths = model.tree.paths(queries, self._params.depth)
        scores = []
        for depth, nodes in enumerate(paths.T):
            progress.report(depth / paths.shape[1])
            errors = crps(model.in_nodes(nodes, baseline), self._observed[sample])
            scores.append(np.nansum(errors, axis=0) / np.maximum(np.isfinite(errors).sum(axis=0), 1))
        return np.array(scores)

    def _errors(self) -> dict[str, Any]:
        """The errors of the median by season and kind of day, as those of the valid time, and its skill."""
        record, subsets, naive = self._record, _subsets(self._record), _seasonal_naive(self._record)
        members = np.array(list(subsets.values()))
        sums = np.zeros((8, len(subsets), self._observed.shape[1]))
        for lead, observed in enumerate(self._observed.T):
            valid, quantiles = self._issues + lead + 1, self._quantiles[:, lead]
            error, earlier = np.abs(quantiles[:, MEDIAN] - observed), np.abs(naive(valid, lead + 1) - observed)
            inside = (quantiles[:, 0] <= observed) & (observed <= quantiles[:, -1])
            relative = error / np.where(observed > 0, observed, np.nan)
            terms = [np.isfinite(observed), error, relative, error + 0 * earlier, earlier, inside]
            terms += [crps(quantiles[:, None], observed[:, None])[:, 0], np.isfinite(earlier)]
            sums[..., lead] = np.nan_to_num(np.array(terms, float)) @ members[:, valid].T
        held = sums[0].any(axis=1)
        count, error, relative, paired, earlier, inside, scores, pairs = sums[:, held]

        def over(total: np.ndarray, divisor: np.ndarray, long_name: str, units: str = record.units) -> tuple:
            return ("subset", "lead"), total / np.where(divisor > 0, divisor, np.nan), described(long_name, units)

        variables = {
            "subset": ("subset", np.array(list(subsets))[held]),
            "forecast_count": (("subset", "lead"), count.astype(np.int32), described("Forecasts scored")),
            "mae": over(error, count, "Mean absolute error of the median"),
            "naive_mae": over(earlier, pairs, f"Mean absolute error of {naive_name(record)}"),
            "skill": over(100 * (earlier - paired), earlier, f"MAE skill against {naive_name(record)}", "%"),
            "subset_crps": over(scores, count, "Continuous ranked probability score"),
            "subset_coverage": over(100 * inside, count, "Observations inside the 90% interval", "%"),
        }
        if record.quantity.has_true_zero and not (self._observed <= 0).any():
            variables["mape"] = over(100 * relative, count, "Mean absolute percentage error of the median", "%")
        return variables

    def _variables(self, scores: np.ndarray, ranks: np.ndarray, by_depth: np.ndarray | None) -> dict[str, Any]:
        record, middle = self._record, _BINS // 2

        def attrs(long_name: str, units: str = record.units) -> dict[str, str]:
            return {"long_name": long_name, "units": units}

        coverage = [ranks[:, middle - width // 10 : middle + width // 10].sum(axis=1) for width in _INTERVALS]
        variables = {
            "issue_time": ("issue_time", record.issue_times[self._issues], time_attrs(record.calendar)),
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


def naive_name(record: AnalogueRecord) -> str:
    """The forecast that skill is measured against."""
    return "the same time last week" if record.step <= DAY else "the same time last year"


def _seasonal_naive(record: AnalogueRecord) -> Callable[[np.ndarray, int], np.ndarray]:
    """From valid positions and their lead to the values as few whole weeks, or years, before them as are known."""
    axis = record.axis
    cycle = max(round((7 * DAY if axis.step <= DAY else year_length(axis.calendar)) / axis.step), 1)
    if axis.frequency.months:
        cycle = max(12 // axis.frequency.months, 1)

    def values(valid: np.ndarray, lead: int) -> np.ndarray:
        found = axis.at_positions(axis.positions[valid] - math.ceil(lead / cycle) * cycle)
        return np.where(found < 0, np.nan, record.values[found])

    return values


def _subsets(record: AnalogueRecord) -> dict[str, np.ndarray]:
    """By name, which steps belong to each season and kind of day that the time step resolves."""
    subsets = {"all": np.ones(len(record.times), bool)}
    if record.axis.frequency.months <= 3:
        season = season_of(to_dates(record.times, record.calendar).month - 1)
        subsets |= {name: season == number for number, name in enumerate(SEASONS)}
    if record.step <= DAY and has_weekdays(record.calendar):
        kinds = record.days.of(record.times)
        subsets |= {name: kinds == number for number, name in enumerate(KIND_NAMES)}
    return subsets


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
