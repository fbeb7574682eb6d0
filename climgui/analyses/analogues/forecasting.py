"""From an issue time to an ensemble: a library with its search, the settings that suit it, and one whole forecast."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from climgui.analyses.analogues.library import (
    SHAPE,
    STAYS_ZERO,
    AnalogueLibrary,
    AnalogueRecord,
    WindowShape,
    windows_before,
)
from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.scores import MEDIAN, crps, quantiles_of
from climgui.analyses.analogues.search import ExactSearch, ForestSearch, TwoMeansTree, distinct_episodes, grow_tree
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

_PUBLISHED_MIN_SIZE = 10
_DRAWN_SAMPLE = 200_000
_TRIALS, _CALIBRATION_TRIALS, _LIBRARY_WINDOWS = 1200, 5000, 45_000
_START = {"level": 0.4, "hour": 0.4, "weekday": 0.0, "season": 0.4}
_PREDICTOR_START = 0.0
_WEIGHTS = (0.0, 0.15, 0.4, 1.0)
_MOST_WIDENING = 1.5
_WORTHWHILE = 0.998  # a smaller gain is noise
LEAST_WINDOWS = 20


@dataclass(frozen=True)
class ForestSettings:
    """What the forest chooses on the training period. A group without a weight has weight 1."""

    adjust: str = "none"
    cycles: bool = False  # whether the adjustment models the weekly and daily profiles in detail
    weights: dict[str, float] = field(default_factory=dict)
    widening: np.ndarray | None = None  # of the ensemble about its median, by lead


def build_library(
    record: AnalogueRecord,
    windows: WindowShape,
    end: int,
    settings: ForestSettings,
    seed: int,
    progress: Progress,
    most: int = 0,
) -> AnalogueLibrary:
    """The windows before `end`, or the latest `most` of them, shuffled so that no tie favours a date."""
    positions = windows_before(record, windows, end)[-most:]
    return AnalogueLibrary(
        record, windows, np.random.default_rng(seed).permutation(positions), settings.adjust, settings.cycles, progress
    )


class AnalogueModel:
    """A library, its features weighted by the settings, and the method's way to search them."""

    def __init__(
        self, library: AnalogueLibrary, settings: ForestSettings, params: AnalogueParams, progress: Progress
    ) -> None:
        self.library, self.params, self._widening = library, params, settings.widening
        weight = np.array([settings.weights.get(name, 1.0) for name in library.group_names])[library.group_of_column]
        self._columns, self._weight = np.flatnonzero(weight), weight[weight > 0].astype(np.float32)
        self.group_of_column = library.group_of_column[self._columns]
        self.features = self._weighted(library.features)
        self._node_quantiles: dict[int, np.ndarray] = {}
        wanted = (library.positions, library.windows.separation, params.analogues)
        self._search: ForestSearch | ExactSearch | None = None
        if params.method == "forest":
            seeds = range(params.seed * 64, params.seed * 64 + params.trees)
            self._search = ForestSearch(self.features, self.group_of_column, *wanted, seeds, progress)
        elif params.method == "nearest":
            self._search = ExactSearch(self.features, *wanted)

    @cached_property
    def tree(self) -> TwoMeansTree:
        """The published tree. For the other methods it is grown on their features, to be drawn."""
        sample = None if self._search is None else _DRAWN_SAMPLE
        return grow_tree(self.features, self.params.depth, _PUBLISHED_MIN_SIZE, self.params.seed, sample)

    def situations(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The queries for these issue times, and their baselines."""
        features, baseline = self.library.describe(positions)
        return self._weighted(features), baseline

    def forecast(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Quantiles (issue, lead, level), and the analogues' rows unless the ensemble is a whole node."""
        queries, baseline = self.situations(positions)
        if self._search is None:
            return self.in_nodes(self.tree.paths(queries, self.params.depth)[:, -1], baseline), None
        rows = self._search.find(queries)
        residuals = self.library.residuals[rows]
        residuals[rows < 0] = np.nan
        quantiles = quantiles_of(np.ascontiguousarray(residuals.transpose(0, 2, 1)))
        return self._restored(self._widened(quantiles, quantiles[..., MEDIAN, None]), baseline), rows

    def members(self, rows: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        """The trajectories (analogue, lead) of one forecast."""
        residuals = self.library.residuals[rows].T
        return self._restored(self._widened(residuals, np.median(residuals, axis=1, keepdims=True)), baseline)[0].T

    def in_nodes(self, nodes: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        """The quantiles of forecasts that stop at these nodes."""
        distinct, place = np.unique(nodes, return_inverse=True)
        return self._restored(np.array([self._quantiles_in(node) for node in distinct])[place], baseline)

    def closest_in_node(self, node: int, query: np.ndarray) -> np.ndarray:
        """The rows that stand for a node's many members where dates are listed."""
        rows = self.tree.rows(node)
        ranked = rows[np.argsort(((self.features[rows] - query) ** 2).sum(axis=1), kind="stable")].astype(np.int64)
        positions, separation = self.library.positions.astype(np.int32), self.library.windows.separation
        return distinct_episodes(ranked[None], positions, separation, self.params.analogues)[0]

    def _quantiles_in(self, node: int) -> np.ndarray:
        """Of its residuals, as (lead, level)."""
        if node not in self._node_quantiles:
            self._node_quantiles[node] = quantiles_of(self._by_lead[:, self.tree.start[node] : self.tree.stop[node]])
        return self._node_quantiles[node]

    @cached_property
    def _by_lead(self) -> np.ndarray:
        return np.ascontiguousarray(self.library.residuals[self.tree.order].T)

    def _widened(self, residuals: np.ndarray, median: np.ndarray) -> np.ndarray:
        if self._widening is None:
            return residuals
        return np.where(median < STAYS_ZERO / 1e9, residuals, median + self._widening[:, None] * (residuals - median))

    def _restored(self, residuals: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        return self.library.restore(residuals + baseline.astype(np.float32)[..., None])

    def _weighted(self, features: np.ndarray) -> np.ndarray:
        return np.take(features, self._columns, axis=1) * self._weight


def choose_settings(
    record: AnalogueRecord, windows: WindowShape, end: int, params: AnalogueParams, progress: Progress
) -> ForestSettings:
    """Those that best forecast the last quarter of the windows before `end` from the rest."""
    if params.method != "forest":
        return ForestSettings()
    positions = windows_before(record, windows, end)
    split = positions[len(positions) * 3 // 4]
    if len(windows_before(record, windows, split)) < 2:
        split = end
    quick = params.replace(trees=min(params.trees, 4))
    held_out = np.random.default_rng(params.seed).permutation(positions[len(positions) * 3 // 4 :])

    def trial(library: AnalogueLibrary, weights: dict[str, float], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Quantiles and observations, of fewer forecasts where the horizon is long."""
        progress.check()
        issues = held_out[: count * 24 // max(windows.horizon, 24) + 1]
        model = AnalogueModel(library, ForestSettings(weights=weights), quick, Progress(workers=1))
        return model.forecast(issues)[0], record.ahead(issues, windows.horizon)

    def score(library: AnalogueLibrary, weights: dict[str, float]) -> float:
        """A geometric mean over leads that favours the short ones, whose errors are small and which are few."""
        by_lead = crps(*trial(library, weights, _TRIALS)).mean(axis=0) + 1e-30
        return float(np.exp(np.average(np.log(by_lead), weights=np.arange(1, len(by_lead) + 1) ** -0.5)))

    def library_for(adjust: str, cycles: bool = False) -> AnalogueLibrary:
        settings = ForestSettings(adjust, cycles)
        return build_library(record, windows, split, settings, params.seed, Progress(workers=1), _LIBRARY_WINDOWS)

    libraries = progress.part(0, 0.1).map(library_for, _adjustments(record, end, params))
    fixed, names = params.numbers_by_name("weight"), [name for name in libraries[0].group_names if name != SHAPE]
    if unknown := sorted(fixed.keys() - set(names)):
        raise ClimguiError(
            f"There is nothing named {unknown[0]!r} to weight. Choose from {', '.join(names)}.", "weight"
        )
    weights = {name: fixed.get(name, _START.get(name, _PREDICTOR_START)) for name in names}
    scores = progress.part(0.1, 0.2).map(lambda library: score(library, weights), libraries)
    library, best = libraries[int(np.argmin(scores))], min(scores)
    if library.adjust != "none":
        detailed = library_for(library.adjust, cycles=True)
        if (detailed_score := score(detailed, weights)) < _WORTHWHILE * best:
            library, best = detailed, detailed_score
    free = [name for name in names if name not in fixed]
    for done, name in enumerate(free):
        tried = [weights | {name: weight} for weight in _WEIGHTS if weight != weights[name]]
        share = progress.part(0.2 + 0.8 * done / len(free), 0.2 + 0.8 * (done + 1) / len(free))
        scores = share.map(lambda candidate: score(library, candidate), tried)
        if min(scores) < _WORTHWHILE * best:
            weights, best = tried[int(np.argmin(scores))], min(scores)
    widening = None if library.adjust == "none" else _widening(*trial(library, weights, _CALIBRATION_TRIALS))
    return ForestSettings(library.adjust, library.cycles, weights, widening)


def _widening(quantiles: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """By how much the 90% interval must grow to hold 91% of the trials, smoothed over leads.

    Analogues know nothing of how a record drifts, so they tend to be too sure. They are never narrowed, and the
    extra point allows for the trials' own sampling error.
    """
    error = observed - quantiles[..., MEDIAN]
    reach = np.where(error > 0, quantiles[..., -1], quantiles[..., 0]) - quantiles[..., MEDIAN]
    needed = np.percentile(np.abs(error) / (np.abs(reach) + 1e-30), 91, axis=0).clip(1, _MOST_WIDENING)
    lead = np.log(np.arange(1, len(needed) + 1))
    smooth = np.polyval(np.polyfit(lead, needed, 3), lead) if len(needed) > 4 else needed
    return smooth.clip(1, _MOST_WIDENING).astype(np.float32)


def _adjustments(record: AnalogueRecord, end: int, params: AnalogueParams) -> list[str]:
    """The adjustments to try. A temperature is scaled only on request, since it never comes near its true zero."""
    if params.adjust == "auto":
        return ["none", "shift", "scale"] if record.is_non_negative(end) else ["none", "shift"]
    if params.adjust == "scale" and (lowest := np.nanmin(record.values[:end])) < record.origin():
        raise ClimguiError(
            f"{record.name} goes down to {lowest:g}, so it cannot be scaled. Adjust it by shift.", "adjust"
        )
    return [params.adjust]


@dataclass(frozen=True, eq=False)
class Outlook:
    """One forecast in full, from everything known at its `position` in the record."""

    position: int
    model: AnalogueModel
    baseline: np.ndarray  # (1, lead)
    path: np.ndarray  # the tree's node at each depth
    quantiles: np.ndarray  # (lead, level)
    analogues: np.ndarray  # positions in the record, closest first
    members: np.ndarray  # (analogue, lead), adjusted


@dataclass(frozen=True, eq=False)
class Forecaster:
    """What a run has fixed, from which a model or a forecast can be made at any time."""

    record: AnalogueRecord
    windows: WindowShape
    params: AnalogueParams
    training_end: int
    settings: ForestSettings

    def possible_issues(self) -> np.ndarray:
        """The positions with a whole history, and enough earlier windows to draw on."""
        library = windows_before(self.record, self.windows, len(self.record.times))
        positions = np.flatnonzero(self.record.has_past(self.windows.history))
        return positions[positions >= library[LEAST_WINDOWS - 1] + self.windows.horizon]

    def model(self, end: int, settings: ForestSettings, progress: Progress) -> AnalogueModel:
        """On the windows before `end`."""
        library = build_library(self.record, self.windows, end, settings, self.params.seed, progress.part(0, 0.5))
        return AnalogueModel(library, settings, self.params, progress.part(0.5, 1))

    def outlook(self, position: int, progress: Progress) -> Outlook:
        record, params, end = self.record, self.params, position + 1
        # Settings chosen on the training period would have seen this forecast's future.
        early = end < self.training_end
        settings = choose_settings(record, self.windows, end, params, progress) if early else self.settings
        model = self.model(end, settings, progress)
        queries, baseline = model.situations(np.array([position]))
        path = model.tree.paths(queries, params.depth)[0]
        quantiles, found = model.forecast(np.array([position]))
        rows = model.closest_in_node(path[-1], queries[0]) if found is None else found[0]
        rows = rows[rows >= 0]
        members = model.members(rows, baseline)
        return Outlook(position, model, baseline, path, quantiles[0], model.library.positions[rows], members)
