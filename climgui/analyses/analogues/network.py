"""A small network that gives the centre and the scale of a residual at each lead, trained on their CRPS."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from climgui.core.progress import Progress

_HIDDEN = (128, 128)
_BATCH, _EPOCHS, _MOST_SAMPLES = 256, 20, 900_000
_LEARNING_RATE = 3e-3
_BETA1, _BETA2, _EPSILON = 0.9, 0.99, 1e-6
_LOG_SCALES = (-4, 3)
_ROUNDING = 0.04  # b in squareplus
_CHECKS = 10  # of the held-out loss, in a whole training


@dataclass(frozen=True, eq=False)
class ResidualNetwork:
    """Two hidden layers of squareplus units, (x + sqrt(x² + b)) / 2. The corner of a ReLU would let the rounding of
    another unit of measure change the training.

    `weights` holds each layer's matrix and then its bias, in one float32 vector."""

    inputs: int
    leads: int
    weights: np.ndarray

    @classmethod
    def untrained(cls, inputs: int, leads: int, random: np.random.Generator) -> ResidualNetwork:
        """Its last layer is zero, so it starts by leaving the regression as it is."""
        sizes = (inputs, *_HIDDEN, 2 * leads)
        network = cls(inputs, leads, np.zeros(sum((rows + 1) * columns for rows, columns in pairwise(sizes)), "f4"))
        for matrix, _ in network.layers()[:-1]:
            matrix[:] = random.normal(0, len(matrix) ** -0.5, matrix.shape)
        return network

    def layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Views of each (input, output) matrix and its bias."""
        layers, start = [], 0
        for rows, columns in pairwise((self.inputs, *_HIDDEN, 2 * self.leads)):
            block = self.weights[start : start + (rows + 1) * columns].reshape(rows + 1, columns)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def predict(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centre and the scale, each as (row, lead), for standardised (row, input) values."""
        return self._outcome(self._activations(inputs)[-1])

    def losses(self, inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """(lead,) the mean CRPS of a logistic law, s (z - 2 ln F(z) - 1) with z = (y - centre) / s."""
        centre, scale = self.predict(inputs)
        z = np.abs(targets - centre) / scale
        return (scale * (z + 2 * np.log1p(np.exp(-z)) - 1)).mean(axis=0, dtype=float)

    def loss(self, inputs: np.ndarray, targets: np.ndarray) -> float:
        return float(self.losses(inputs, targets) @ lead_weights(self.leads))

    def gradient(self, inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Of `loss`, laid out as `weights`."""
        *activations, output = self._activations(inputs)
        centre, scale = self._outcome(output)
        z = (targets - centre) / scale
        size = np.minimum(np.abs(z), 30)
        by_scale = scale * (size * (1 - np.tanh(size / 2)) + 2 * np.log1p(np.exp(-size)) - 1)
        by_scale[(output[:, self.leads :] > _LOG_SCALES[1]) & (by_scale < 0)] = 0
        by_scale[(output[:, self.leads :] < _LOG_SCALES[0]) & (by_scale > 0)] = 0
        delta = np.hstack([-np.tanh(z / 2), by_scale]) * np.tile(lead_weights(self.leads) / len(inputs), 2)
        gradient = ResidualNetwork(self.inputs, self.leads, np.empty_like(self.weights))
        for below, (matrix, _), (of_matrix, of_bias) in zip(
            activations[::-1], self.layers()[::-1], gradient.layers()[::-1], strict=True
        ):
            np.matmul(below.T, delta, out=of_matrix)
            of_bias[:] = delta.sum(axis=0)
            if below is not inputs:
                squares = below * below
                delta = delta @ matrix.T * (squares / (squares + _ROUNDING / 4))
        return gradient.weights

    def _activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        *hidden, (matrix, bias) = self.layers()
        found = [inputs]
        for weights, offset in hidden:
            half = (found[-1] @ weights + offset) / 2
            found.append(half + np.sqrt(half * half + _ROUNDING / 4))
        return [*found, found[-1] @ matrix + bias]

    def _outcome(self, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return output[:, : self.leads], np.exp(output[:, self.leads :].clip(*_LOG_SCALES))


def lead_weights(leads: int) -> np.ndarray:
    """1 / sqrt(lead), adding up to 1. Long leads are many and alike, and would otherwise drown the short ones."""
    weights = np.arange(1, leads + 1, dtype=np.float32) ** -0.5
    return weights / weights.sum()


def train_network(
    inputs: np.ndarray, targets: np.ndarray, held_out: np.ndarray, decay: float, seed: int, progress: Progress
) -> ResidualNetwork:
    """By AdamW with this weight `decay`, on float32 (row, input) `inputs` and (row, lead) `targets` of about unit size.

    The rows where `held_out` is true are not learned. They choose the moment whose weights are kept.
    """
    random = np.random.default_rng(seed)
    network = ResidualNetwork.untrained(inputs.shape[1], targets.shape[1], random)
    weights, learned, check = network.weights, np.flatnonzero(~held_out), (inputs[held_out], targets[held_out])
    steps = max(min(_EPOCHS * len(learned), _MOST_SAMPLES) // _BATCH, _CHECKS)
    order = np.concatenate([random.permutation(learned) for _ in range(steps * _BATCH // len(learned) + 1)])
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    best, lowest = weights.copy(), network.loss(*check)
    for step in range(1, steps + 1):
        rows = order[(step - 1) * _BATCH : step * _BATCH]
        gradient = network.gradient(inputs[rows], targets[rows])
        mean += (1 - _BETA1) * (gradient - mean)
        square += (1 - _BETA2) * (gradient**2 + _EPSILON**2 - square)
        rate = _LEARNING_RATE * min(step / 20, 1) * (1 - (step - 1) / steps)
        weights *= 1 - rate * decay
        weights -= rate * (1 - _BETA2**step) ** 0.5 / (1 - _BETA1**step) * mean / np.sqrt(square)
        if step % 50 == 0:
            progress.report(step / steps)
        if (steps - step) % (steps // _CHECKS) == 0 and (loss := network.loss(*check)) < lowest:
            best, lowest = weights.copy(), loss
    return ResidualNetwork(network.inputs, network.leads, best)
