"""The default autoencoder: few nodes are active on a day, so that each comes to stand for one kind of day.

It learns the days' loadings on the leading components. With a linear output that is the same as learning the
standardised fields, less their smallest scales, and its cost does not grow with the grid.
"""

from dataclasses import replace

import numpy as np

from climgui.analyses.circulation.classifier import Classifier, node_scaling, weights_of
from climgui.analyses.circulation.components import Components
from climgui.analyses.circulation.field import unit_rows
from climgui.analyses.circulation.network import Samples, Schedule, Train, Training, Weights
from climgui.analyses.circulation.params import USUAL_THRESHOLD, CirculationParams
from climgui.analyses.circulation.ranking import closest_pair, rank
from climgui.core.progress import Progress

_LEAST_COVERAGE = 0.93
_EASING, _EASINGS = 0.92, 28
_RATE_FACTOR = 3  # its inputs have length 1, where the published network's have about the root of the cells
_LEAST_GAIN = 1e-3


class SparseForm:
    def __init__(self, components: Components, params: CirculationParams) -> None:
        self._components, self._params = components, params
        self._days = np.ascontiguousarray(components.loadings, np.float32)
        days, inputs = self._days.shape
        cell = np.repeat([[1], [0], [0], [1]], inputs, axis=1)
        self.samples = Samples(self._days, np.tile([1, 0], (days, 1)), cell)
        rate = _RATE_FACTOR * params.learning_rate
        self.schedule = Schedule(params.epochs, params.patience, params.batch, rate, params.sparsity, _LEAST_GAIN)

    def start(self, nodes: int, random: np.random.Generator) -> Weights:
        """Each node starts as a real day, and answers only to days like it, so that none starts dead."""
        patterns = unit_rows(self._days[random.choice(len(self._days), nodes, replace=nodes > len(self._days))])
        return Weights(patterns, np.full(nodes, -0.5), patterns * min(1, 8 / nodes), None)

    def prune(self, wide: Training, schedule: Schedule, train: Train) -> Training:
        """The best nodes, trained again without the others."""
        live = wide.weights.keep(self._live(wide.weights))
        if not self._params.prune or len(live.encoder) < self._params.types:
            return wide
        patterns = unit_rows(live.decoder)
        best = patterns[rank(self._days @ patterns.T, patterns, self._params.types, self._params.max_congruence)]
        return _continued(wide, train(Weights(best, np.full(len(best), -0.5), best, None), schedule), "Pruned")

    def count(self, training: Training, progress: Progress) -> int:
        return len(self._live(training.weights))

    def settle(self, training: Training, schedule: Schedule, train: Train) -> tuple[Training, Schedule]:
        """The last training. Its penalty is eased until nearly every day has a type and none is a near-duplicate."""
        last = _continued(training, train(training.weights, schedule))
        if len(self._live(last.weights)) >= min(len(self._live(training.weights)), self._params.types):
            training = last
        if not self._params.prune:
            return training, schedule
        tried = [(self._shortfall(training.weights), training, schedule)]
        while tried[-1][0] > 0 and len(tried) <= _EASINGS and schedule.sparsity:
            schedule = replace(schedule, sparsity=schedule.sparsity * _EASING)
            training = _continued(training, train(training.weights, schedule), "Penalty eased from here")
            tried.append((self._shortfall(training.weights), training, schedule))
        return min(tried, key=lambda attempt: attempt[0])[1:]

    def classifier(self, training: Training, progress: Progress) -> Classifier:
        weights = training.weights.keep(self._live(training.weights))
        patterns = self._components.patterns
        projection = weights.encoder @ patterns / np.sqrt(patterns.shape[1])
        origin = [f"node {number + 1}" for number in range(len(projection))]
        centre, scale = node_scaling(self._activity(weights))
        nodes = Classifier.linear("autoencoder", projection, weights.encoder_bias.astype(float), origin)
        return replace(nodes, centre=centre, scale=scale)

    def _activity(self, weights: Weights) -> np.ndarray:
        return np.maximum(self._days @ weights.encoder.T + weights.encoder_bias, 0)

    def _live(self, weights: Weights) -> np.ndarray:
        return np.flatnonzero(self._members(weights).any(axis=0))

    def _members(self, weights: Weights) -> np.ndarray:
        activity = self._activity(weights)
        centre, scale = node_scaling(activity)
        return weights_of((activity - centre) / scale, USUAL_THRESHOLD)

    def _shortfall(self, weights: Weights) -> float:
        members = self._members(weights)
        if not members.any(axis=0).all():
            return np.inf
        uncovered = _LEAST_COVERAGE - members.any(axis=1).mean()
        return max(uncovered, 0) + max(closest_pair(members.T @ self._days) - self._params.max_congruence, 0)


def _continued(earlier: Training, later: Training, change: str = "") -> Training:
    stages = {change: len(earlier.curve)} if change else {}
    return replace(later, curve=earlier.curve + later.curve, stages=stages | earlier.stages)
