"""The autoencoder of Ibebuchi (2024): min-max scaled cells, one ReLU layer, a sigmoid output, two types a node."""

from dataclasses import replace

import numpy as np

from climgui.analyses.circulation.classifier import Classifier, node_scaling, weights_of
from climgui.analyses.circulation.components import Components
from climgui.analyses.circulation.field import Field, row_blocks, unit_rows
from climgui.analyses.circulation.network import Samples, Schedule, Train, Training, Weights
from climgui.analyses.circulation.params import USUAL_THRESHOLD, CirculationParams
from climgui.analyses.circulation.ranking import rank
from climgui.core.progress import Progress


def min_max_samples(field: Field, progress: Progress) -> Samples:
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


class PublishedForm:
    def __init__(self, field: Field, components: Components, params: CirculationParams, progress: Progress) -> None:
        self._field, self._components, self._params = field, components, params
        self.samples = min_max_samples(field, progress)
        self.schedule = Schedule(params.epochs, params.patience, params.batch, params.learning_rate)

    def start(self, nodes: int, random: np.random.Generator) -> Weights:
        """Glorot's uniform weights, and no bias."""
        cells = self._field.cells
        encoder, decoder = np.sqrt(6 / (nodes + cells)) * random.uniform(-1, 1, (2, nodes, cells))
        return Weights(encoder, np.zeros(nodes), decoder, np.zeros(cells))

    def prune(self, wide: Training, schedule: Schedule, train: Train) -> Training:
        """The network stays whole: its types are pruned in `classifier`."""
        return wide

    def settle(self, training: Training, schedule: Schedule, train: Train) -> tuple[Training, Schedule]:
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
        return phases.take(rank(fit, composites, self._params.types, self._params.max_congruence))

    def _phases(self, weights: Weights, progress: Progress) -> tuple[Classifier, np.ndarray]:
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
