"""Types from an autoencoder: the sweep of sizes, the best of several trainings, and retries after a collapse."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.analyses.circulation.classifier import Classifier
from climgui.analyses.circulation.components import Components
from climgui.analyses.circulation.field import Field
from climgui.analyses.circulation.network import Schedule, Train, Training, Weights, shares_cores, train
from climgui.analyses.circulation.params import CirculationParams
from climgui.analyses.circulation.published_network import PublishedForm
from climgui.analyses.circulation.score_views import loss_chart
from climgui.analyses.circulation.sparse_network import SparseForm
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress

SWEEP = (2, 4, 8, 16, 32, 64, 128, 256)
_ENOUGH = 0.05  # of the fall in loss over the whole sweep, that a larger layer may still offer
_RETRIES = 3
_LIVE_VIEW_SECONDS = 0.2


def autoencoder(
    field: Field, components: Components, params: CirculationParams, progress: Progress
) -> tuple[Classifier, dict[str, Any]]:
    """The types, and variables that record the training."""
    form: SparseForm | PublishedForm = (
        SparseForm(components, params)
        if params.network == "sparse"
        else PublishedForm(field, components, params, progress.part(0, 0.02))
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
        record = {"sweep_nodes": ("sweep_nodes", list(SWEEP)), "sweep_loss": ("sweep_nodes", losses, {"units": "1"})}
    training, schedule = trainer.best(nodes, progress.part(begin, 0.9, "Training the autoencoder"))
    training, schedule = form.settle(training, schedule, _Trainer(form, params).trains(progress, "settle"))
    losses, changes = np.array(training.curve), {epoch: change for change, epoch in training.stages.items()}
    record |= {
        "training_loss": ("epoch", losses[:, 0], {"units": "1"}),
        "validation_loss": ("epoch", losses[:, 1], {"units": "1"}),
        "epoch_change": ("epoch", np.array([changes.get(epoch, "") for epoch in range(len(losses))])),
        "test_loss": ((), training.test_loss, {"units": "1"}),
        "layer_nodes": ((), nodes),
        "final_sparsity": ((), schedule.sparsity, {"units": "1"}),
    }
    return form.classifier(training, progress.part(0.95, 1)), record


def enough_nodes(losses: np.ndarray, fewest: int) -> int:
    """The smallest size of the sweep past which the validation loss hardly falls."""
    sizes = np.array(SWEEP)
    usable = np.isfinite(losses) & (sizes >= fewest)
    if not usable.any():
        raise ClimguiError("Every training in the sweep of layer sizes diverged. Give a lower learning rate.")
    best = losses[usable].min()
    return int(sizes[usable & (losses <= best + _ENOUGH * (np.nanmax(losses) - best))][0])


class _Trainer:
    def __init__(self, form: SparseForm | PublishedForm, params: CirculationParams) -> None:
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
            f"most {most} types of the {needed} needed. Ask for fewer types, more nodes or a lower learning rate."
        )

    def trains(self, progress: Progress, *key: str | int) -> Train:
        random = self._random("order", *key)

        def run(start: Weights, schedule: Schedule) -> Training:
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
