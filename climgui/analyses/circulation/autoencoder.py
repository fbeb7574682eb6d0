"""Types from an autoencoder: the sweep of sizes, the best of several trainings, and retries after a collapse.

The sparse and the published autoencoder have the same methods, which are called in turn: `start`, `prune`, `count`,
`fine_tune` and `classifier`.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.analyses.circulation.classifier import (
    Classifier,
    closest_pair,
    greedy_ranking,
    node_scaling,
    unit_rows,
    weights_of,
)
from climgui.analyses.circulation.network import NetworkWeights, Samples, Schedule, Train, Training, shares_cores, train
from climgui.analyses.circulation.params import USUAL_THRESHOLD, CirculationParams
from climgui.analyses.circulation.views import loss_chart
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.data.field_components import Components
from climgui.data.field_matrix import FieldMatrix, row_blocks

SWEEP = (2, 4, 8, 16, 32, 64, 128, 256)
_ENOUGH = 0.05  # of the fall in loss over the whole sweep, that a larger layer may still offer
_RETRIES = 3
_LIVE_VIEW_SECONDS = 0.2
_LEAST_COVERAGE = 0.93
_EASING, _EASINGS = 0.92, 28
_RATE_FACTOR = 3  # its inputs have length 1, where the published network's have about the root of the cells
_LEAST_GAIN = 1e-3


def autoencoder(
    field: FieldMatrix, components: Components, params: CirculationParams, progress: Progress
) -> tuple[Classifier, dict[str, Any]]:
    """The types, and variables that record the training."""
    form: SparseAutoencoder | PublishedAutoencoder = (
        SparseAutoencoder(components, params)
        if params.network == "sparse"
        else PublishedAutoencoder(field, components, params, progress.part(0, 0.02))
    )
    # Many sets of sparse nodes rebuild the days about equally well, and chance would choose among them. So the
    # search for nodes is the same for every seed, and the seed enters in the last training.
    search_seed = 0 if params.network == "sparse" else params.seed
    trainer, nodes = _Trainer(form, params.replace(seed=search_seed)), params.nodes
    record: dict[str, Any] = {}
    begin = 0.5 if params.sweep else 0.02
    if params.sweep:
        losses = trainer.sweep(progress.part(0.02, begin, "Trying layer sizes"))
        nodes = enough_nodes(losses, params.fewest_nodes if params.prune else 2)
        progress.note(f"The sweep of layer sizes chose {nodes} nodes.")
        record["sweep_nodes"] = ("sweep_nodes", list(SWEEP))
        record["sweep_loss"] = ("sweep_nodes", losses, described("Validation loss by layer size"))
    training, schedule = trainer.best(nodes, progress.part(begin, 0.9, "Training the autoencoder"))
    training, schedule = form.fine_tune(training, schedule, _Trainer(form, params).trains(progress, "settle"))
    losses, changes = np.array(training.curve), {epoch: change for change, epoch in training.stages.items()}
    record |= {
        "training_loss": ("epoch", losses[:, 0], described("Loss on the training days")),
        "validation_loss": ("epoch", losses[:, 1], described("Loss on the validation days")),
        "epoch_change": ("epoch", np.array([changes.get(epoch, "") for epoch in range(len(losses))])),
        "test_loss": ((), training.test_loss, described("Loss on the test days")),
        "layer_nodes": ((), nodes, {"long_name": "Nodes before pruning"}),
        "final_sparsity": ((), schedule.sparsity, described("Penalty on active nodes in the last training")),
    }
    return form.classifier(training, progress.part(0.95, 1)), record


def enough_nodes(losses: np.ndarray, fewest: int) -> int:
    """The smallest size of the sweep past which the validation loss hardly falls."""
    sizes = np.array(SWEEP)
    usable = np.isfinite(losses) & (sizes >= fewest)
    if not usable.any():
        raise ClimguiError(
            "Every training in the sweep of layer sizes diverged. Give a lower learning rate.", "learning_rate"
        )
    best = losses[usable].min()
    return int(sizes[usable & (losses <= best + _ENOUGH * (np.nanmax(losses) - best))][0])


class _Trainer:
    def __init__(self, form: SparseAutoencoder | PublishedAutoencoder, params: CirculationParams) -> None:
        self._form, self._params, self._shown = form, params, -np.inf

    def sweep(self, progress: Progress) -> np.ndarray:
        def try_size(nodes: int, part: Progress) -> float:
            start = self._form.start(nodes, self._random("sweep", nodes))
            loss = self.trains(part, "sweep", nodes)(start, self._form.schedule).validation_loss
            return loss if np.isfinite(loss) else np.nan

        return np.array(self._each(try_size, SWEEP, max(SWEEP), progress))

    def best(self, nodes: int, progress: Progress) -> tuple[Training, Schedule]:
        """The training of least validation loss among those that did not collapse."""
        params, schedule, most = self._params, self._form.schedule, 0
        needed = params.types if params.prune else 2
        for retry in range(_RETRIES + 1):
            trainings = self._several(nodes, schedule, retry, progress)
            for training in sorted(trainings, key=lambda training: training.validation_loss):
                most = max(most, self._form.count(training, progress.part(1, 1)) if training.curve else 0)
                if most >= needed:
                    if retry:
                        progress.note(
                            f"{counted(retry * params.trainings, 'training')} collapsed to fewer than {needed} types, "
                            f"so the autoencoder was trained again with the learning rate divided by {4**retry}."
                        )
                    return training, schedule
            schedule = replace(schedule, learning_rate=schedule.learning_rate / 4, sparsity=schedule.sparsity / 2)
        raise ClimguiError(
            f"The autoencoder collapsed in all {(_RETRIES + 1) * params.trainings} trainings: its live nodes gave at "
            f"most {most} types of the {needed} needed. Ask for fewer types, more nodes or a lower learning rate.",
            "types",
            "nodes",
            "learning_rate",
        )

    def trains(self, progress: Progress, *key: str | int) -> Train:
        random = self._random("order", *key)

        def run(start: NetworkWeights, schedule: Schedule) -> Training:
            return train(self._form.samples, start, schedule, random, progress, lambda t: self._show(t, progress))

        return run

    def _several(self, nodes: int, schedule: Schedule, retry: int, progress: Progress) -> list[Training]:
        def one(number: int, part: Progress) -> Training:
            run = self.trains(part, retry, number)
            wide = run(self._form.start(nodes, self._random(retry, number)), schedule)
            return self._form.prune(wide, schedule, run)

        return self._each(one, range(self._params.trainings), nodes, progress)

    def _each(self, work: Callable[[int, Progress], Any], items: Sequence[int], nodes: int, progress: Progress) -> list:
        """Small networks train side by side. A large one takes all the cores itself."""
        if not shares_cores(nodes, self._form.samples.values.shape[1]):
            return progress.map(lambda item: work(item, progress), items)
        return [work(item, progress.part(i / len(items), (i + 1) / len(items))) for i, item in enumerate(items)]

    def _random(self, *key: str | int) -> np.random.Generator:
        """A stream of its own for each use, so that the order in which trainings run changes nothing."""
        return np.random.default_rng(list(repr((self._params.seed, *key)).encode()))

    def _show(self, training: Training, progress: Progress) -> None:
        if shares_cores(*training.weights.encoder.shape):
            progress.report(len(training.curve) / self._params.epochs)
        if time.monotonic() > self._shown + _LIVE_VIEW_SECONDS:
            self._shown = time.monotonic()
            progress.show(loss_chart(np.array(training.curve)))


class SparseAutoencoder:
    """The default: few nodes are active on a day, so that each comes to stand for one kind of day.

    It learns the days' loadings on the leading components. With a linear output that is the same as learning the
    standardised fields, less their smallest scales, and its cost does not grow with the grid.
    """

    def __init__(self, components: Components, params: CirculationParams) -> None:
        self._components, self._params = components, params
        self._days = np.ascontiguousarray(components.loadings, np.float32)
        days, inputs = self._days.shape
        cell = np.repeat([[1], [0], [0], [1]], inputs, axis=1)
        self.samples = Samples(self._days, np.tile([1, 0], (days, 1)), cell)
        rate = _RATE_FACTOR * params.learning_rate
        self.schedule = Schedule(params.epochs, params.patience, params.batch, rate, params.sparsity, _LEAST_GAIN)

    def start(self, nodes: int, random: np.random.Generator) -> NetworkWeights:
        """Each node starts as a real day, and answers only to days like it, so that none starts dead."""
        patterns = unit_rows(self._days[random.choice(len(self._days), nodes, replace=nodes > len(self._days))])
        return NetworkWeights(patterns, np.full(nodes, -0.5), patterns * min(1, 8 / nodes), None)

    def prune(self, wide: Training, schedule: Schedule, train: Train) -> Training:
        """The best nodes, trained again without the others."""
        live = wide.weights.keep(self._live(wide.weights))
        if not self._params.prune or len(live.encoder) < self._params.types:
            return wide
        patterns = unit_rows(live.decoder)
        best = patterns[
            greedy_ranking(self._days @ patterns.T, patterns, self._params.types, self._params.max_congruence)
        ]
        return _continued(wide, train(NetworkWeights(best, np.full(len(best), -0.5), best, None), schedule), "Pruned")

    def count(self, training: Training, progress: Progress) -> int:
        return len(self._live(training.weights))

    def fine_tune(self, training: Training, schedule: Schedule, train: Train) -> tuple[Training, Schedule]:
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

    def _activity(self, weights: NetworkWeights) -> np.ndarray:
        return np.maximum(self._days @ weights.encoder.T + weights.encoder_bias, 0)

    def _live(self, weights: NetworkWeights) -> np.ndarray:
        return np.flatnonzero(self._members(weights).any(axis=0))

    def _members(self, weights: NetworkWeights) -> np.ndarray:
        activity = self._activity(weights)
        centre, scale = node_scaling(activity)
        return weights_of((activity - centre) / scale, USUAL_THRESHOLD)

    def _shortfall(self, weights: NetworkWeights) -> float:
        """The coverage that is lacking plus the congruence in excess; infinite if a type has no days."""
        members = self._members(weights)
        if not members.any(axis=0).all():
            return np.inf
        uncovered = _LEAST_COVERAGE - members.any(axis=1).mean()
        return max(uncovered, 0) + max(closest_pair(members.T @ self._days) - self._params.max_congruence, 0)


def _continued(earlier: Training, later: Training, change: str = "") -> Training:
    stages = {change: len(earlier.curve)} if change else {}
    return replace(later, curve=earlier.curve + later.curve, stages=stages | earlier.stages)


def min_max_samples(field: FieldMatrix, progress: Progress) -> Samples:
    """Each cell scaled from 0 to 1 over the record. The scaling is applied batch by batch, so nothing is copied."""

    def extremes(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        values = field.physical(rows)
        return values.min(axis=0), values.max(axis=0)

    lows, highs = zip(*progress.map(extremes, row_blocks(field.z)), strict=True)
    low, high = np.min(lows, axis=0), np.max(highs, axis=0)
    # A cell that never changes is 0 throughout; what is left in it is rounding.
    gain = np.divide(1, high - low, out=np.zeros(field.cells), where=high - low > 1e-5 * (high - low).max())
    cell = np.array([gain / field.root_area, gain, -low * gain, field.root_area**2 / field.cells])
    return Samples(field.z, np.column_stack([field.spread, field.mean - field.mean.mean()]), cell)


class PublishedAutoencoder:
    """That of Ibebuchi (2024): min-max scaled cells, one ReLU layer, a sigmoid output, and two types a node."""

    def __init__(
        self, field: FieldMatrix, components: Components, params: CirculationParams, progress: Progress
    ) -> None:
        self._field, self._components, self._params = field, components, params
        self.samples = min_max_samples(field, progress)
        self.schedule = Schedule(params.epochs, params.patience, params.batch, params.learning_rate)

    def start(self, nodes: int, random: np.random.Generator) -> NetworkWeights:
        """Glorot's uniform weights, and no bias."""
        cells = self._field.cells
        encoder, decoder = np.sqrt(6 / (nodes + cells)) * random.uniform(-1, 1, (2, nodes, cells))
        return NetworkWeights(encoder, np.zeros(nodes), decoder, np.zeros(cells))

    def prune(self, wide: Training, schedule: Schedule, train: Train) -> Training:
        """The network stays whole: its types are pruned in `classifier`."""
        return wide

    def fine_tune(self, training: Training, schedule: Schedule, train: Train) -> tuple[Training, Schedule]:
        return training, schedule

    def count(self, training: Training, progress: Progress) -> int:
        return len(self._phases(training.weights, progress)[0])

    def classifier(self, training: Training, progress: Progress) -> Classifier:
        phases, members = self._phases(training.weights, progress)
        if not self._params.prune:
            return phases
        days = self._components.loadings
        composites = unit_rows(members.T @ days)
        # Having a type at all counts for a day, and a congruent type counts for more.
        fit = (members > 0) * (1 + days @ composites.T)
        return phases.take(greedy_ranking(fit, composites, self._params.types, self._params.max_congruence))

    def _phases(self, weights: NetworkWeights, progress: Progress) -> tuple[Classifier, np.ndarray]:
        """Both phases of every node, less those that have no days, and the days' weights in them."""
        field, cell, nodes = self._field, self.samples.cell, len(weights.encoder)
        projection = (weights.encoder * cell[0]).astype(np.float32)
        level = projection.astype(float) @ field.root_area
        offset = weights.encoder @ cell[2] + weights.encoder_bias - level * field.mean.mean()
        raw = Classifier.linear("autoencoder", projection, offset, [""] * nodes, physical=True)
        activity = raw.scores(field, progress)
        centre, scale = node_scaling(activity)
        node, sign = np.repeat(np.arange(nodes), 2), np.tile([1, -1], nodes)
        origin = [f"node {n + 1}, {'positive' if s > 0 else 'negative'}" for n, s in zip(node, sign, strict=True)]
        both = replace(raw.take(node), centre=centre[node], scale=scale[node] * sign, origin=np.array(origin))
        members = weights_of((activity[:, node] - both.centre) / both.scale, USUAL_THRESHOLD)
        live = np.flatnonzero(members.any(axis=0))
        return both.take(live), members[:, live]
