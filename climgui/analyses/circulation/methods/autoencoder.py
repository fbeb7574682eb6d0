"""Types from an autoencoder: the sweep of sizes, the best of several trainings, and retries after a collapse.

The sparse and the published autoencoder have the same methods, which are called in turn: `start`, `prune`, `count`
and `classifier`. The sparse one has a last training before that.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.analyses.circulation.classifier import (
    LinearClassifier,
    by_frequency,
    closest_pair,
    greedy_ranking,
    node_scaling,
    strongest,
    unit_rows,
    weights_of,
)
from climgui.analyses.circulation.method_views import loss_chart
from climgui.analyses.circulation.methods.network import (
    NetworkWeights,
    Samples,
    Schedule,
    Train,
    Training,
    settle,
    shares_cores,
    train,
)
from climgui.analyses.circulation.params import USUAL_THRESHOLD, CirculationParams
from climgui.analyses.circulation.training import TrainingDays
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.data.field_matrix import FieldMatrix, row_blocks
from climgui.stats.annealing import annealed_kmeans

SWEEP = (2, 4, 8, 16, 32, 64, 128, 256)
_ENOUGH = 0.05  # of the fall in loss over the whole sweep, that a larger layer may still offer
_RETRIES = 3
_LIVE_VIEW_SECONDS = 0.2
_LEAST_COVERAGE = 0.93
_EASING, _EASINGS = 0.92, 28
_RATE_FACTOR = 3  # its inputs have length 1, where the published network's have about the root of the cells
_LEAST_GAIN = 1e-3
_SETTLING_EPOCHS, _EASING_EPOCHS = 12, 4
_FIRST_BIAS = -0.5
_NEARLY = 0.02


def fit(days: TrainingDays, progress: Progress) -> LinearClassifier:
    params, settled = days.params, days.params.search == "thorough" and days.params.prune
    form: SparseAutoencoder | PublishedAutoencoder = (
        SparseAutoencoder(days) if params.network == "sparse" else PublishedAutoencoder(days, progress.part(0, 0.02))
    )
    if days.checked is not None:  # a repeat on other days takes the size and the penalty that were chosen
        chosen = days.checked.record
        params = params.replace(nodes=chosen["layer_nodes"][1], sweep=False, trainings=1)
        if isinstance(form, SparseAutoencoder) and settled:
            schedule = replace(form.schedule, sparsity=chosen["final_sparsity"][1])
            return form.classifier(form.settled(form.searched((), progress), schedule, progress), progress)
    trainer, nodes = _Trainer(form, params, days.types), params.nodes
    record: dict[str, Any] = {}
    begin = 0.5 if params.sweep else 0.02
    if params.sweep:
        losses = trainer.sweep(progress.part(0.02, begin, "Trying layer sizes"))
        nodes = enough_nodes(losses, params.fewest_nodes(days.types) if params.prune else 2)
        progress.note(f"The sweep of layer sizes chose {nodes} nodes.")
        record["sweep_nodes"] = ("sweep_nodes", list(SWEEP))
        record["sweep_loss"] = ("sweep_nodes", losses, described("Validation loss by layer size"))
    training, schedule = trainer.best(nodes, progress.part(begin, 0.6, "Training the autoencoder"))
    if isinstance(form, SparseAutoencoder) and settled:
        training, schedule = form.settle(training, schedule, progress.part(0.6, 0.95, "Settling the nodes"))
    elif isinstance(form, SparseAutoencoder):
        training, schedule = form.fine_tune(training, schedule, trainer.trains(progress, "settle"))
    losses, changes = np.array(training.curve), {epoch: change for change, epoch in training.stages.items()}
    record |= {
        "training_loss": ("epoch", losses[:, 0], described("Loss on the training days")),
        "validation_loss": ("epoch", losses[:, 1], described("Loss on the validation days")),
        "epoch_change": ("epoch", np.array([changes.get(epoch, "") for epoch in range(len(losses))])),
        "test_loss": ((), training.test_loss, described("Loss on the test days")),
        "layer_nodes": ((), nodes, {"long_name": "Nodes before pruning"}),
        "final_sparsity": ((), schedule.sparsity, described("Penalty on active nodes in the last training")),
    }
    return replace(form.classifier(training, progress.part(0.95, 1)), record=record)


def describe(params: dict[str, Any], count: int) -> str:
    nodes = "a size chosen by a sweep" if params["sweep"] else f"{params['nodes']} nodes"
    form = (
        "Unlike that study's, it had a linear output and an L1 penalty on its nodes, learnt the leading principal "
        "components of the fields, and gave one type a node."
        if params["network"] == "sparse"
        else "It learnt min-max scaled cells through a sigmoid output, and gave up to two types a node."
    )
    kept = "Ranking them and dropping dead and near-duplicate ones" if params["prune"] else "Dropping dead ones"
    if params["network"] == "sparse" and params["prune"] and params.get("search") == "thorough":
        kept = "Restarting the best of them along annealed k-means centres, for a last training on all days,"
    return (
        f"An autoencoder with one ReLU layer of {nodes}, after Ibebuchi (2024), was trained with Adam in batches of "
        f"{params['batch']} for at most {params['epochs']} epochs with a patience of {params['patience']}, on a "
        f"70/10/20 split; the best of {params['trainings']} trainings was kept (seed {params['seed']}). {form} Nodes "
        f"were z-scored and divided by their largest absolute value. {kept} left {count} types."
    )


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
    def __init__(self, form: SparseAutoencoder | PublishedAutoencoder, params: CirculationParams, types: int) -> None:
        self._form, self._params, self._types, self._shown = form, params, types, -np.inf

    def sweep(self, progress: Progress) -> np.ndarray:
        def try_size(nodes: int, part: Progress) -> float:
            start = self._form.start(nodes, self._random("sweep", nodes))
            loss = self.trains(part, "sweep", nodes)(start, self._form.schedule).validation_loss
            return loss if np.isfinite(loss) else np.nan

        return np.array(self._each(try_size, SWEEP, max(SWEEP), progress))

    def best(self, nodes: int, progress: Progress) -> tuple[Training, Schedule]:
        """The training of least validation loss among those that did not collapse."""
        params, schedule, most = self._params, self._form.schedule, 0
        needed = self._types if params.prune else 2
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

    def __init__(self, given: TrainingDays) -> None:
        params = given.params
        self._given, self._params, self._types = given, params, given.types
        self._days, self._random = np.ascontiguousarray(given.loadings, np.float32), given.random("autoencoder")
        days, inputs = self._days.shape
        cell = np.repeat([[1], [0], [0], [1]], inputs, axis=1)
        self.samples = Samples(self._days, np.tile([1, 0], (days, 1)), cell)
        rate = _RATE_FACTOR * params.learning_rate
        self.schedule = Schedule(params.epochs, params.patience, params.batch, rate, params.sparsity, _LEAST_GAIN)

    def start(self, nodes: int, random: np.random.Generator) -> NetworkWeights:
        """Each node starts as a real day, and answers only to days like it, so that none starts dead."""
        patterns = unit_rows(self._days[random.choice(len(self._days), nodes, replace=nodes > len(self._days))])
        return NetworkWeights(patterns, np.full(nodes, _FIRST_BIAS), patterns * min(1, 8 / nodes), None)

    def prune(self, wide: Training, schedule: Schedule, train: Train) -> Training:
        """The best nodes, trained again without the others."""
        live = wide.weights.keep(self._live(wide.weights))
        if not self._params.prune or len(live.encoder) < self._types:
            return wide
        patterns = unit_rows(live.decoder)
        best = patterns[greedy_ranking(self._days @ patterns.T, patterns, self._types, self._params.max_congruence)]
        return _continued(wide, train(_nodes_along(best), schedule), "Pruned")

    def count(self, training: Training, progress: Progress) -> int:
        return len(self._live(training.weights))

    def fine_tune(self, training: Training, schedule: Schedule, train: Train) -> tuple[Training, Schedule]:
        """The last training of a quick search, from the nodes as they are."""
        last = _continued(training, train(training.weights, schedule))
        if len(self._live(last.weights)) >= min(len(self._live(training.weights)), self._types):
            training = last
        return self._eased(training, schedule, train) if self._params.prune else (training, schedule)

    def settle(self, training: Training, schedule: Schedule, progress: Progress) -> tuple[Training, Schedule]:
        """The last training of a thorough search.

        Many sets of nodes rebuild the days about equally well, and a training stays with the set that it starts
        near. So it starts along the centres of the best k-means that a search from them and from random days finds.
        """
        directions = self.searched((unit_rows(training.weights.decoder),), progress)
        last = _continued(training, self.settled(directions, schedule, progress), "Best nodes, on all days")

        def train(start: NetworkWeights, eased: Schedule) -> Training:
            return settle(self.samples, start, replace(eased, epochs=_EASING_EPOCHS), self._random, progress)

        last, schedule = self._eased(last, schedule, train)
        order = by_frequency(strongest(self._members(last.weights)), self._types)
        return replace(last, weights=last.weights.keep(order), test_loss=training.test_loss), schedule

    def searched(self, starts: tuple[np.ndarray, ...], progress: Progress) -> np.ndarray:
        effort = self._given.effort
        return unit_rows(annealed_kmeans(self._days, self._types, self._random, progress, effort, starts))

    def settled(self, directions: np.ndarray, schedule: Schedule, progress: Progress) -> Training:
        """The nodes along these directions, trained. They stay as they began if too high a rate kills one."""
        start, schedule = _nodes_along(directions), replace(schedule, epochs=_SETTLING_EPOCHS)
        last = settle(self.samples, start, schedule, self._random, progress)
        return last if len(self._live(last.weights)) >= len(self._live(start)) else Training(start)

    def _eased(self, training: Training, schedule: Schedule, train: Train) -> tuple[Training, Schedule]:
        """The penalty is eased until nearly every day has a type and none is a near-duplicate."""
        tried = [(self._shortfall(training.weights), training, schedule)]
        while tried[-1][0] > 0 and len(tried) <= _EASINGS and schedule.sparsity:
            schedule = replace(schedule, sparsity=schedule.sparsity * _EASING)
            training = _continued(training, train(training.weights, schedule), "Penalty eased from here")
            tried.append((self._shortfall(training.weights), training, schedule))
        least = min(attempt[0] for attempt in tried)
        # Where the aims cannot be met, the last steps differ by chance, so the first that comes near is taken.
        near = least + _NEARLY if least and self._params.search == "thorough" else least
        return next(attempt for attempt in tried if attempt[0] <= near)[1:]

    def classifier(self, training: Training, progress: Progress) -> LinearClassifier:
        weights = training.weights.keep(self._live(training.weights))
        patterns = self._given.patterns
        projection = weights.encoder @ patterns / np.sqrt(patterns.shape[1])
        origin = [f"node {number + 1}" for number in range(len(projection))]
        centre, scale = node_scaling(self._activity(weights))
        offset = weights.encoder_bias.astype(float)
        return LinearClassifier.of("autoencoder", projection, offset, origin, centre=centre, scale=scale)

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


def _nodes_along(directions: np.ndarray) -> NetworkWeights:
    return NetworkWeights(directions, np.full(len(directions), _FIRST_BIAS), directions, None)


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

    def __init__(self, given: TrainingDays, progress: Progress) -> None:
        params = given.params
        self._field, self._loadings, self._params, self._types = given.matrix, given.loadings, params, given.types
        self.samples = min_max_samples(self._field, progress)
        self.schedule = Schedule(params.epochs, params.patience, params.batch, params.learning_rate)

    def start(self, nodes: int, random: np.random.Generator) -> NetworkWeights:
        """Glorot's uniform weights, and no bias."""
        cells = self._field.cells
        encoder, decoder = np.sqrt(6 / (nodes + cells)) * random.uniform(-1, 1, (2, nodes, cells))
        return NetworkWeights(encoder, np.zeros(nodes), decoder, np.zeros(cells))

    def prune(self, wide: Training, schedule: Schedule, train: Train) -> Training:
        """The network stays whole: its types are pruned in `classifier`."""
        return wide

    def count(self, training: Training, progress: Progress) -> int:
        return len(self._phases(training.weights, progress)[0])

    def classifier(self, training: Training, progress: Progress) -> LinearClassifier:
        phases, members = self._phases(training.weights, progress)
        if not self._params.prune:
            return phases.take(by_frequency(strongest(members), len(phases)))
        days = self._loadings
        composites = unit_rows(members.T @ days)
        # Having a type at all counts for a day, and a congruent type counts for more.
        fit = (members > 0) * (1 + days @ composites.T)
        return phases.take(greedy_ranking(fit, composites, self._types, self._params.max_congruence))

    def _phases(self, weights: NetworkWeights, progress: Progress) -> tuple[LinearClassifier, np.ndarray]:
        """Both phases of every node, less those that have no days, and the days' weights in them."""
        field, cell, nodes = self._field, self.samples.cell, len(weights.encoder)
        projection = (weights.encoder * cell[0]).astype(np.float32)
        level = projection.astype(float) @ field.root_area
        offset = weights.encoder @ cell[2] + weights.encoder_bias - level * field.mean.mean()
        raw = LinearClassifier.of("autoencoder", projection, offset, [""] * nodes, physical=True)
        products = field.project(projection, progress) * field.spread[:, None] + field.mean[:, None] * level
        activity = np.maximum(products + offset, 0)
        centre, scale = node_scaling(activity)
        node, sign = np.repeat(np.arange(nodes), 2), np.tile([1, -1], nodes)
        origin = [f"node {n + 1}, {'positive' if s > 0 else 'negative'}" for n, s in zip(node, sign, strict=True)]
        both = replace(raw.take(node), centre=centre[node], scale=scale[node] * sign, origin=np.array(origin))
        members = weights_of((activity[:, node] - both.centre) / both.scale, USUAL_THRESHOLD)
        live = np.flatnonzero(members.any(axis=0))
        return both.take(live), members[:, live]
