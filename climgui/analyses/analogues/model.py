"""A library and a way to search it: what turns an issue time into an ensemble."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from climgui.analyses.analogues.library import STAYS_ZERO, Library, Windows, windows_before
from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.record import AnalogueRecord
from climgui.analyses.analogues.scores import MEDIAN, quantiles_of
from climgui.analyses.analogues.search import ExactSearch, ForestSearch, distinct_episodes
from climgui.analyses.analogues.tree import Tree, grow
from climgui.core.progress import Progress

_PUBLISHED_MIN_SIZE = 10
_DRAWN_SAMPLE = 200_000


@dataclass(frozen=True)
class Settings:
    """What the forest chooses on the training period. A group without a weight has weight 1."""

    adjust: str = "none"
    cycles: bool = False  # whether the adjustment models the weekly and daily profiles in detail
    weights: dict[str, float] = field(default_factory=dict)
    widening: np.ndarray | None = None  # of the ensemble about its median, by lead


def build_library(
    record: AnalogueRecord, windows: Windows, end: int, settings: Settings, seed: int, progress: Progress, most: int = 0
) -> Library:
    """The windows before `end`, or the latest `most` of them, shuffled so that no tie favours a date."""
    positions = windows_before(record, windows, end)[-most:]
    return Library(
        record, windows, np.random.default_rng(seed).permutation(positions), settings.adjust, settings.cycles, progress
    )


class Model:
    def __init__(self, library: Library, settings: Settings, params: AnalogueParams, progress: Progress) -> None:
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
    def tree(self) -> Tree:
        """The published tree. For the other methods it is grown on their features, to be drawn."""
        sample = None if self._search is None else _DRAWN_SAMPLE
        return grow(self.features, self.params.depth, _PUBLISHED_MIN_SIZE, self.params.seed, sample)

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
