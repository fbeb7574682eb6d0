"""From an issue time to an ensemble: a library with its search, the settings that suit it, and one whole forecast."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from climgui.analyses.analogues.baseline import (
    HOLIDAYS,
    SHAPE,
    Expectation,
    NetworkBaseline,
    RidgeBaseline,
    is_held_out,
)
from climgui.analyses.analogues.library import STAYS_ZERO, AnalogueLibrary
from climgui.analyses.analogues.network import lead_weights
from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.record import AnalogueRecord, WindowShape, steps_ahead, windows_before
from climgui.analyses.analogues.scores import MEDIAN, crps, quantiles_of
from climgui.analyses.analogues.search import ExactSearch, ForestSearch, TwoMeansTree, distinct_episodes, grow_tree
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

_PUBLISHED_MIN_SIZE = 10
_DRAWN_SAMPLE = 200_000
_TRIALS, _CALIBRATION_TRIALS, _LIBRARY_WINDOWS = 1200, 5000, 45_000
_START = {"level": 0.4, "hour": 0.4, "weekday": 0.0, "season": 0.4, HOLIDAYS: 0.15}
_PREDICTOR_START = 0.0
_WEIGHTS = (0.0, 0.15, 0.4, 1.0)
_MOST_WIDENING = 1.5
_LEAST_EPISODES = 60  # for a network
_RETRAINING_GROWTH = 1.3
_POOLED_WINDOWS = 20_000
_LIBRARY_VALUES = 15_000_000
_WORTHWHILE = 0.998  # a smaller gain is noise
LEAST_WINDOWS = 20


@dataclass(frozen=True)
class ForestSettings:
    """What the forest chooses on the training period. A group without a weight has weight 1."""

    adjust: str = "none"
    cycles: bool = False  # whether the adjustment models the weekly and daily profiles in detail
    weights: dict[str, float] = field(default_factory=dict)
    widening: np.ndarray | None = None  # of the ensemble about its median, by lead
    network: np.ndarray | None = None  # the networks' weights, if they did better than the regression alone


def shuffled_windows(record: AnalogueRecord, windows: WindowShape, end: int, seed: int, most: int = 0) -> np.ndarray:
    """The windows before `end`, or the latest `most` of them, in an order by which no tie favours a date."""
    return np.random.default_rng(seed).permutation(windows_before(record, windows, end)[-most:])


def _ridge(
    record: AnalogueRecord,
    windows: WindowShape,
    positions: np.ndarray,
    settings: ForestSettings,
    params: AnalogueParams,
) -> RidgeBaseline:
    return RidgeBaseline(record, windows, positions, settings.adjust, settings.cycles, params.has_network)


class AnalogueModel:
    """A library, its features weighted by the settings, and the method's way to search them."""

    def __init__(
        self, library: AnalogueLibrary, settings: ForestSettings, params: AnalogueParams, progress: Progress
    ) -> None:
        self.library, self.params, self._widening = library, params, settings.widening
        ridge = library.ridge
        weight = np.array([settings.weights.get(name, 1.0) for name in ridge.group_names])[ridge.group_of_column]
        self._columns, self._weight = np.flatnonzero(weight), weight[weight > 0].astype(np.float32)
        self.group_of_column = ridge.group_of_column[self._columns]
        self.features = self._weighted(library.features)
        self._node_quantiles: dict[int, np.ndarray] = {}
        # A network leaves residuals that are much alike in all situations. Going half way to the quantiles of all of
        # them halves the chance in a small ensemble.
        self._pooled = None
        if isinstance(library.baseline, NetworkBaseline) and not library.keeps_zeros:
            self._pooled = quantiles_of(np.ascontiguousarray(library.residuals[:_POOLED_WINDOWS].T))
        wanted = (library.positions, library.windows.separation, params.count)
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

    def situations(self, positions: np.ndarray) -> tuple[np.ndarray, Expectation]:
        """The queries for these issue times, and their baselines."""
        features, baseline = self.library.baseline.describe(positions)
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
        if self._pooled is not None:
            quantiles = (quantiles + self._pooled) / 2
        return self._restored(self._widened(quantiles, quantiles[..., MEDIAN, None]), baseline), rows

    def members(self, rows: np.ndarray, baseline: Expectation) -> np.ndarray:
        """The trajectories (analogue, lead) of one forecast."""
        residuals = self.library.residuals[rows].T
        if self._pooled is not None:
            levels, ranks = np.arange(1, len(rows) + 1) / (len(rows) + 1), residuals.argsort().argsort()
            pooled = np.quantile(self.library.residuals[:_POOLED_WINDOWS], levels, axis=0, method="weibull").T
            residuals = (residuals + np.take_along_axis(pooled, ranks, axis=1).astype(np.float32)) / 2
        return self._restored(self._widened(residuals, np.median(residuals, axis=1, keepdims=True)), baseline)[0].T

    def in_nodes(self, nodes: np.ndarray, baseline: Expectation) -> np.ndarray:
        """The quantiles of forecasts that stop at these nodes."""
        distinct, place = np.unique(nodes, return_inverse=True)
        return self._restored(np.array([self._quantiles_in(node) for node in distinct])[place], baseline)

    def closest_in_node(self, node: int, query: np.ndarray) -> np.ndarray:
        """The rows that stand for a node's many members where dates are listed."""
        rows = self.tree.rows(node)
        ranked = rows[np.argsort(((self.features[rows] - query) ** 2).sum(axis=1), kind="stable")].astype(np.int64)
        positions, separation = self.library.positions.astype(np.int32), self.library.windows.separation
        return distinct_episodes(ranked[None], positions, separation, self.params.count)[0]

    def _quantiles_in(self, node: int) -> np.ndarray:
        """Of its residuals, as (lead, level)."""
        if node not in self._node_quantiles:
            rows, residuals = self.tree.rows(node), self.library.residuals
            some = range(0, residuals.shape[1], 16)  # leads at once, so that a large node needs little memory
            parts = [quantiles_of(np.ascontiguousarray(residuals[rows, lead : lead + 16].T)) for lead in some]
            self._node_quantiles[node] = np.concatenate(parts)
        return self._node_quantiles[node]

    def _widened(self, residuals: np.ndarray, median: np.ndarray) -> np.ndarray:
        if self._widening is None:
            return residuals
        return np.where(median < STAYS_ZERO / 1e9, residuals, median + self._widening[:, None] * (residuals - median))

    def _restored(self, residuals: np.ndarray, baseline: Expectation) -> np.ndarray:
        return self.library.restore(baseline.plus(residuals))

    def _weighted(self, features: np.ndarray) -> np.ndarray:
        return np.take(features, self._columns, axis=1) * self._weight


class _Trials:
    """Forecasts from the positions `issues` of the training period, by which settings are judged."""

    def __init__(self, issues: np.ndarray, params: AnalogueParams, progress: Progress) -> None:
        self._issues, self._params, self._progress = issues, params.replace(trees=min(params.trees, 4)), progress

    def run(self, library: AnalogueLibrary, weights: dict[str, float], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Quantiles and observations, of fewer forecasts where the horizon is long."""
        self._progress.check()
        horizon = library.windows.horizon
        issues = self._issues[: count * 24 // max(horizon, 24) + 1]
        model = AnalogueModel(library, ForestSettings(weights=weights), self._params, Progress(workers=1))
        quantiles = np.concatenate([model.forecast(part)[0] for part in np.array_split(issues, 1 + len(issues) // 800)])
        return quantiles, steps_ahead(library.record.values, issues, horizon)

    def score(self, library: AnalogueLibrary, weights: dict[str, float]) -> float:
        return _mean_crps(*self.run(library, weights, _TRIALS))


def _mean_crps(quantiles: np.ndarray, observed: np.ndarray) -> float:
    """A geometric mean over leads that favours the short ones, whose errors are small and which are few."""
    by_lead = crps(quantiles, observed).mean(axis=0) + 1e-30
    return float(np.exp(np.log(by_lead) @ lead_weights(len(by_lead))))


def choose_settings(
    record: AnalogueRecord, windows: WindowShape, end: int, params: AnalogueParams, progress: Progress
) -> ForestSettings:
    """Those that do best on the windows before `end`."""
    if params.method != "forest":
        return ForestSettings()
    settings = _choose_for_ridge(record, windows, end, params, progress.part(0, 0.3 if params.has_network else 1))
    if not params.has_network or settings.adjust == "none":
        return settings
    return _with_network(record, windows, end, settings, params, progress.part(0.3, 1))


def _choose_for_ridge(
    record: AnalogueRecord, windows: WindowShape, end: int, params: AnalogueParams, progress: Progress
) -> ForestSettings:
    """Those that best forecast the last quarter of the windows from the rest."""
    positions = windows_before(record, windows, end)
    split = positions[len(positions) * 3 // 4]
    if len(windows_before(record, windows, split)) < 2:
        split = end
    trials = _Trials(
        np.random.default_rng(params.seed).permutation(positions[len(positions) * 3 // 4 :]), params, progress
    )
    earlier = shuffled_windows(record, windows, split, params.seed, _LIBRARY_WINDOWS)

    def library_for(adjust: str, cycles: bool = False) -> AnalogueLibrary:
        ridge = _ridge(record, windows, earlier, ForestSettings(adjust, cycles), params)
        return AnalogueLibrary(ridge, earlier, Progress(workers=1))

    libraries = progress.part(0, 0.1).map(library_for, _adjustments(record, end, params))
    fixed, names = params.numbers_by_name("weight"), [name for name in libraries[0].ridge.group_names if name != SHAPE]
    if unknown := sorted(fixed.keys() - set(names)):
        raise ClimguiError(
            f"There is nothing named {unknown[0]!r} to weight. Choose from {', '.join(names)}.", "weight"
        )
    weights = {name: fixed.get(name, _START.get(name, _PREDICTOR_START)) for name in names}
    scores = progress.part(0.1, 0.2).map(lambda library: trials.score(library, weights), libraries)
    library, best = libraries[int(np.argmin(scores))], min(scores)
    libraries.clear()
    if library.ridge.adjust != "none":
        detailed = library_for(library.ridge.adjust, cycles=True)
        if (detailed_score := trials.score(detailed, weights)) < _WORTHWHILE * best:
            library, best = detailed, detailed_score
    free = [name for name in names if name not in fixed]
    for done, name in enumerate(free):
        tried = [weights | {name: weight} for weight in _WEIGHTS if weight != weights[name]]
        share = progress.part(0.2 + 0.8 * done / len(free), 0.2 + 0.8 * (done + 1) / len(free))
        scores = share.map(lambda candidate: trials.score(library, candidate), tried)
        if min(scores) < _WORTHWHILE * best:
            weights, best = tried[int(np.argmin(scores))], min(scores)
    adjust = library.ridge.adjust
    widening = None if adjust == "none" else _widening(*trials.run(library, weights, _CALIBRATION_TRIALS))
    return ForestSettings(adjust, library.ridge.cycles, weights, widening)


def _with_network(
    record: AnalogueRecord,
    windows: WindowShape,
    end: int,
    settings: ForestSettings,
    params: AnalogueParams,
    progress: Progress,
) -> ForestSettings:
    """With a network, if it beats the regression alone on the windows that it has not learned."""
    positions = shuffled_windows(record, windows, end, params.seed)
    held_out = is_held_out(positions, windows)
    if min(len(positions), 10 * held_out.sum(), 2 * (~held_out).sum()) < _LEAST_EPISODES * windows.separation:
        return settings
    ridge = _ridge(record, windows, positions, settings, params)
    network = NetworkBaseline(ridge, params.seed, progress.part(0, 0.85))
    trials, learned = _Trials(positions[held_out], params, progress), positions[~held_out][:_LIBRARY_WINDOWS]

    def tried(baseline: RidgeBaseline | NetworkBaseline) -> tuple[np.ndarray, np.ndarray]:
        library = AnalogueLibrary(baseline, learned, Progress(workers=1))
        return trials.run(library, settings.weights, _CALIBRATION_TRIALS)

    baselines: list[RidgeBaseline | NetworkBaseline] = [ridge, network]
    alone, together = progress.part(0.85, 1).map(tried, baselines)
    if _mean_crps(*together) >= _mean_crps(*alone):
        return settings
    return replace(settings, widening=_widening(*together, aim=90.5), network=network.weights)


def _widening(quantiles: np.ndarray, observed: np.ndarray, aim: float = 91) -> np.ndarray:
    """By how much the 90% interval must grow to hold `aim` per cent of the trials, smoothed over leads.

    Analogues know nothing of how a record drifts, so they tend to be too sure. They are never narrowed, and the
    excess over 90 allows for the trials' own sampling error.
    """
    error = observed - quantiles[..., MEDIAN]
    reach = np.where(error > 0, quantiles[..., -1], quantiles[..., 0]) - quantiles[..., MEDIAN]
    needed = np.percentile(np.abs(error) / (np.abs(reach) + 1e-30), aim, axis=0).clip(1, _MOST_WIDENING)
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
    baseline: Expectation
    path: np.ndarray  # the tree's node at each depth
    quantiles: np.ndarray  # (lead, level)
    analogues: np.ndarray  # positions in the record, closest first
    members: np.ndarray  # (analogue, lead), adjusted


@dataclass(eq=False)
class Forecaster:
    """What a run has fixed, from which a model or a forecast can be made at any time."""

    record: AnalogueRecord
    windows: WindowShape
    params: AnalogueParams
    training_end: int
    settings: ForestSettings
    _chosen: dict[int, ForestSettings] = field(default_factory=dict)  # by the end of what they have seen
    _networks: dict[int, NetworkBaseline] = field(default_factory=dict)

    @cached_property
    def possible_issues(self) -> np.ndarray:
        """The positions with a whole history, and enough earlier windows to draw on."""
        library = windows_before(self.record, self.windows, len(self.record.times))
        positions = np.flatnonzero(self.record.can_issue(self.windows))
        return positions[positions >= library[LEAST_WINDOWS - 1] + self.windows.horizon]

    def model(self, end: int, progress: Progress) -> AnalogueModel:
        """On the windows before `end`, with settings that have seen nothing later."""
        record, windows, params = self.record, self.windows, self.params
        fitted_until = self._last_fit(end)
        settings = self.settings
        if end < self.training_end:
            if fitted_until not in self._chosen:
                self._chosen[fitted_until] = choose_settings(
                    record, windows, fitted_until, params, progress.part(0, 0.5)
                )
            settings = self._chosen[fitted_until]
        positions = shuffled_windows(record, windows, end, params.seed)
        if params.has_network:  # windows a few steps apart are one episode, so a very long record can spare some
            positions = positions[: _LIBRARY_VALUES // windows.horizon]
        baseline: RidgeBaseline | NetworkBaseline
        if settings.network is None:
            baseline = _ridge(record, windows, positions, settings, params)
        else:
            baseline = self._network(fitted_until, settings, progress.part(0.5, 0.6))
        library = AnalogueLibrary(baseline, positions, progress.part(0.6, 0.8))
        return AnalogueModel(library, settings, params, progress.part(0.8, 1))

    def _last_fit(self, end: int) -> int:
        """A network is costly, so it is trained anew only when the record has grown by a share."""
        if not self.params.has_network:
            return end
        times = np.floor(np.log(end / self.training_end) / np.log(_RETRAINING_GROWTH))
        earlier = min(int(self.training_end * _RETRAINING_GROWTH**times), end)
        enough = len(windows_before(self.record, self.windows, earlier)) >= LEAST_WINDOWS
        return earlier if enough else end

    def _network(self, end: int, settings: ForestSettings, progress: Progress) -> NetworkBaseline:
        if end not in self._networks:
            positions = shuffled_windows(self.record, self.windows, end, self.params.seed)
            ridge = _ridge(self.record, self.windows, positions, settings, self.params)
            weights = settings.network if end <= self.training_end else None
            self._networks = {end: NetworkBaseline(ridge, self.params.seed, progress, weights)}
        return self._networks[end]

    def outlook(self, position: int, progress: Progress) -> Outlook:
        params, model = self.params, self.model(position + 1, progress)
        queries, baseline = model.situations(np.array([position]))
        path = model.tree.paths(queries, params.depth)[0]
        quantiles, found = model.forecast(np.array([position]))
        rows = model.closest_in_node(path[-1], queries[0]) if found is None else found[0]
        rows = rows[rows >= 0]
        members = model.members(rows, baseline)
        return Outlook(position, model, baseline, path, quantiles[0], model.library.positions[rows], members)
