"""A network with one ReLU layer that learns its own input, trained by Adam with early stopping, in single precision.

Weights are stored in tiles of neighbouring inputs, each beside its two Adam moments, so that a tile's gradient is
made and used while the tile is in the cache. Tiles are grouped in shards, which different cores may work on at
once. Each shard has its own partial sums, added in a fixed order, so the number of cores changes no result.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from climgui.core.progress import Progress
from climgui.stats.jit import kernel

_TILE = 32_768  # weights; with their moments and gradient they fill half a megabyte of cache
_SHARDS = 16
_SHARED_ABOVE = 400_000  # weights in a layer; below this, handing a step to other cores costs more than it saves
_WORK_PER_CALL = 2e8  # days times weights, between two looks at cancel
_SETTLING_RATE = 0.3  # of the learning rate, in the first epoch of settling
f32 = np.float32
_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-7


class Samples(NamedTuple):
    """What a network learns, as `NetworkState` describes it, but with `cell` as (4, input)."""

    values: np.ndarray
    day: np.ndarray
    cell: np.ndarray


class NetworkState(NamedTuple):
    """The arrays that the kernels work in. An axis of 3 holds a weight and its two moments.

    The input at a day and cell is `values * day[0] * cell[0] + day[1] * cell[1] + cell[2]`, and `cell[3]` weighs
    its squared error.
    """

    values: np.ndarray  # (day, input)
    day: np.ndarray  # (day, 2)
    cell: np.ndarray  # (tile, 4, width)
    encoder: np.ndarray  # (tile, 3, node * width)
    decoder: np.ndarray
    encoder_bias: np.ndarray  # (3, node)
    decoder_bias: np.ndarray  # (tile, 3, width)
    shard_start: np.ndarray  # the first tile of each shard, and the end of the last
    inputs: np.ndarray  # (tile, batch, width)
    hidden: np.ndarray  # (batch, node)
    hidden_gradient: np.ndarray
    partial: np.ndarray  # (shard, batch, node)
    partial_loss: np.ndarray  # (shard,)
    length: np.ndarray  # (node,) of each node's decoder weights
    sigmoid: bool  # otherwise the output is linear, and has no bias
    sparsity: float


class NetworkWeights(NamedTuple):
    encoder: np.ndarray  # (node, input)
    encoder_bias: np.ndarray
    decoder: np.ndarray  # (node, input)
    decoder_bias: np.ndarray | None  # None makes the output linear; otherwise it is a sigmoid

    def keep(self, nodes: np.ndarray) -> "NetworkWeights":
        return NetworkWeights(self.encoder[nodes], self.encoder_bias[nodes], self.decoder[nodes], self.decoder_bias)


class DaySplit(NamedTuple):
    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, days: int) -> "DaySplit":
        """70, 10 and 20 per cent, dealt out by weeks, since neighbouring days are nearly copies of each other."""
        turn = np.arange(days) // min(7, max(days // 50, 1)) % 10
        parts = np.array([0, 0, 2, 0, 0, 1, 0, 0, 2, 0])[turn]
        return cls(*(np.flatnonzero(parts == part) for part in range(3)))


@dataclass(frozen=True)
class Schedule:
    epochs: int
    patience: int
    batch: int
    learning_rate: float
    sparsity: float = 0.0
    least_gain: float = 0.0  # the share by which the validation loss must fall to count as better


@dataclass
class Training:
    """The weights of the best epoch, and the losses of all."""

    weights: NetworkWeights
    validation_loss: float = np.inf
    test_loss: float = np.nan
    curve: list[tuple[float, float]] = field(default_factory=list)  # training and validation
    stages: dict[str, int] = field(default_factory=dict)  # changes to the network, and the epochs before each


Train = Callable[[NetworkWeights, Schedule], Training]


def shares_cores(nodes: int, inputs: int) -> bool:
    """Whether a single network of this size is spread over the cores."""
    return nodes * inputs > _SHARED_ABOVE


class Network:
    """A network's weights and Adam's moments, laid out for the kernels."""

    def __init__(self, samples: Samples, weights: NetworkWeights, batch: int, sparsity: float = 0.0) -> None:
        nodes, self._inputs = weights.encoder.shape
        even_share = self._inputs / math.ceil(self._inputs * nodes / _TILE)
        self._width = 16 * math.ceil(even_share / 16)
        self._tiles = math.ceil(self._inputs / self._width)
        shards = min(_SHARDS, self._tiles) if shares_cores(nodes, self._inputs) else 1
        self._steps = 0
        sigmoid = weights.decoder_bias is not None
        decoder_bias = np.zeros(self._inputs) if weights.decoder_bias is None else weights.decoder_bias
        self.state = NetworkState(
            values=samples.values,
            day=np.ascontiguousarray(samples.day, np.float32),
            cell=self._tiled(samples.cell),
            encoder=_with_moments(self._tiled(weights.encoder)),
            decoder=_with_moments(self._tiled(weights.decoder)),
            encoder_bias=_with_moments(weights.encoder_bias[None])[0],
            decoder_bias=_with_moments(self._tiled(decoder_bias[None])),
            shard_start=np.arange(shards + 1) * self._tiles // shards,
            inputs=np.zeros((self._tiles, batch, self._width), np.float32),
            hidden=np.zeros((batch, nodes), np.float32),
            hidden_gradient=np.zeros((batch, nodes), np.float32),
            partial=np.zeros((shards, batch, nodes), np.float32),
            partial_loss=np.zeros(shards),
            length=np.ones(nodes, np.float32),
            sigmoid=sigmoid,
            sparsity=float(sparsity),
        )

    def weights(self, layer: int = 0) -> NetworkWeights:
        """A copy of the weights; with `layer` 1, of Adam's running mean of their gradients."""
        state = self.state
        encoder, decoder, bias = (
            self._untiled(a[:, layer]) for a in (state.encoder, state.decoder, state.decoder_bias)
        )
        return NetworkWeights(encoder, state.encoder_bias[layer].copy(), decoder, bias[0] if state.sigmoid else None)

    @property
    def is_dead(self) -> bool:
        """No gradient has passed through any node for a few hundred steps, so none can come back."""
        return bool(np.abs(self.state.encoder_bias[1]).max() < 1e-14)

    def run(self, rows: np.ndarray, learning_rate: float, progress: Progress) -> float:
        """The mean loss of one pass over `rows`, which learns from them unless the rate is 0."""
        batch, loss = len(self.state.hidden), 0.0
        if len(self.state.partial) > 1:
            return self._run_shared(rows, learning_rate, progress) / len(rows)
        stretch = batch * max(int(_WORK_PER_CALL / self.state.encoder[:, 0].size / batch), 1)
        for start in range(0, len(rows), stretch):
            progress.check()
            part = rows[start : start + stretch]
            loss += run_batches(self.state, part, float(learning_rate), self._steps)
            self._steps += math.ceil(len(part) / batch) if learning_rate else 0
        return loss / len(rows)

    def _run_shared(self, rows: np.ndarray, learning_rate: float, progress: Progress) -> float:
        """As `run_batches`, with each step's shards spread over the cores."""
        state, loss = self.state, 0.0
        batch, shards = len(state.hidden), len(state.partial)
        workers = min(progress.workers, shards)
        own, *others = pairwise(worker * shards // workers for worker in range(workers + 1))
        # `Progress.map` would start new threads three times a step.
        with ThreadPoolExecutor(max(len(others), 1), "climgui-shard") as pool:

            def on_all_shards(work: Callable[..., None], *arguments: Any) -> None:
                running = [pool.submit(work, state, *arguments, *span) for span in others]
                work(state, *arguments, *own)
                for future in running:
                    future.result()

            for start in range(0, len(rows), batch):
                progress.check()
                days, rate = len(rows[start : start + batch]), step_size(float(learning_rate), self._steps + 1)
                on_all_shards(encode, rows[start : start + batch])
                loss += activate(state, days)
                on_all_shards(decode, days, rate)
                loss += state.partial_loss.sum()
                if rate:
                    pass_back(state, days, rate)
                    on_all_shards(move_encoder, days, rate)
                    self._steps += 1
        return loss

    def _tiled(self, rows: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(rows), self._tiles * self._width), np.float32)
        padded[:, : self._inputs] = rows
        return np.ascontiguousarray(padded.reshape(len(rows), self._tiles, self._width).swapaxes(0, 1))

    def _untiled(self, tiles: np.ndarray) -> np.ndarray:
        rows = tiles.reshape(self._tiles, -1, self._width).swapaxes(0, 1).copy()
        return rows.reshape(len(rows), -1)[:, : self._inputs]


def _with_moments(tiles: np.ndarray) -> np.ndarray:
    held = np.zeros((len(tiles), 3, tiles[0].size), np.float32)
    held[:, 0] = tiles.reshape(len(tiles), -1)
    return held


def train(
    samples: Samples,
    start: NetworkWeights,
    schedule: Schedule,
    random: np.random.Generator,
    progress: Progress,
    on_epoch: Callable[[Training], None],
) -> Training:
    """Train from `start` until the validation loss stops falling. It is infinite if the training diverges at once."""
    split, network = DaySplit.of(len(samples.values)), Network(samples, start, schedule.batch, schedule.sparsity)
    training, waited = Training(start), 0
    while len(training.curve) < schedule.epochs and waited < schedule.patience:
        loss = network.run(random.permutation(split.training), schedule.learning_rate, progress)
        validation = network.run(split.validation, 0, progress)
        if not np.isfinite(loss + validation):
            break
        training.curve.append((loss, validation))
        waited = 0 if validation < training.validation_loss * (1 - schedule.least_gain) else waited + 1
        if validation < training.validation_loss:
            training.weights, training.validation_loss = network.weights(), validation
        on_epoch(training)
        if network.is_dead:
            break
    training.test_loss = Network(samples, training.weights, schedule.batch, schedule.sparsity).run(
        split.test, 0, progress
    )
    return training


def settle(
    samples: Samples, start: NetworkWeights, schedule: Schedule, random: np.random.Generator, progress: Progress
) -> Training:
    """Train on all days with a step that falls to 0, so that the order of the batches leaves almost no trace."""
    network, curve = Network(samples, start, schedule.batch, schedule.sparsity), []
    for epoch in range(schedule.epochs):
        rate = _SETTLING_RATE * schedule.learning_rate * (1 - epoch / schedule.epochs)
        curve.append((network.run(random.permutation(len(samples.values)), rate, progress), np.nan))
    return Training(network.weights(), curve=curve)


@kernel
def step_size(learning_rate: float, step: int) -> float:
    """Adam's step, corrected for moments that start at zero."""
    return learning_rate * np.sqrt(1 - _BETA2 ** float(step)) / (1 - _BETA1 ** float(step))


@kernel(fastmath=True)
def _adam(held: np.ndarray, gradient: np.ndarray, rate: float) -> None:
    weight, mean, square, size = held[0], held[1], held[2], f32(rate)
    for i in range(len(gradient)):
        g = gradient[i] + f32(1e-16)  # keeps a dead node's moments out of the slow subnormal range
        m = f32(_BETA1) * mean[i] + f32(1 - _BETA1) * g
        v = f32(_BETA2) * square[i] + f32(1 - _BETA2) * g * g
        mean[i], square[i] = m, v
        weight[i] -= size * m / (np.sqrt(v) + f32(_EPSILON))


@kernel(fastmath=True)
def _sigmoid(x: np.float32) -> np.float32:
    """Within 1e-6, from a Padé form of tanh(x / 8) doubled twice. Unlike `exp`, it is vectorised."""
    u = min(max(x, f32(-18)), f32(18)) * f32(0.125)
    s = u * u
    top = u * (f32(135135) + s * (f32(17325) + s * (f32(378) + s)))
    bottom = f32(135135) + s * (f32(62370) + s * (f32(3150) + s * f32(28)))
    top, bottom = f32(2) * top * bottom, top * top + bottom * bottom
    return f32(0.5) + top * bottom / (top * top + bottom * bottom)


@kernel(fastmath=True)
def _add(total: np.ndarray, part: np.ndarray) -> None:
    for i in range(part.shape[0]):
        for j in range(part.shape[1]):
            total[i, j] += part[i, j]


@kernel(fastmath=True)
def encode(state: NetworkState, rows: np.ndarray, first: int, last: int) -> None:
    """Gather the batch, and sum its products with the encoder, for the shards from `first` up to `last`."""
    days, nodes, width = len(rows), len(state.length), state.inputs.shape[2]
    product = np.empty((nodes, days), f32)  # BLAS is quicker with the weights as the first factor
    for shard in range(first, last):
        state.partial[shard] = 0
        for tile in range(state.shard_start[shard], state.shard_start[shard + 1]):
            inputs, cell = state.inputs[tile][:days], state.cell[tile]
            for i in range(days):
                values = state.values[rows[i]][tile * width : (tile + 1) * width]
                spread, level = state.day[rows[i], 0], state.day[rows[i], 1]
                for c in range(len(values)):
                    inputs[i, c] = values[c] * spread * cell[0, c] + level * cell[1, c] + cell[2, c]
            np.dot(state.encoder[tile, 0].reshape(nodes, width), inputs.T, product)
            _add(state.partial[shard], product.T)


@kernel(fastmath=True)
def activate(state: NetworkState, days: int) -> float:
    """Finish the hidden layer, and give the batch's sparsity penalty."""
    hidden = state.hidden[:days]
    hidden[:] = 0
    for shard in range(len(state.partial)):
        _add(hidden, state.partial[shard][:days])
    if state.sparsity:
        width = state.inputs.shape[2]
        for node in range(len(state.length)):
            square = f32(1e-12)
            for tile in range(len(state.decoder)):
                weights = state.decoder[tile, 0][node * width : (node + 1) * width]
                for c in range(width):
                    square += weights[c] * weights[c]
            state.length[node] = np.sqrt(square)
    activity = f32(0)
    for i in range(days):
        for node in range(len(state.length)):
            hidden[i, node] = max(hidden[i, node] + state.encoder_bias[0, node], f32(0))
            activity += hidden[i, node] * state.length[node]
    return float(2 * state.sparsity * activity)


@kernel(fastmath=True)
def _output_error(state: NetworkState, tile: int, output: np.ndarray) -> float:
    """The tile's squared error. `output` becomes the gradient of the batch's mean loss."""
    inputs, weight, bias = state.inputs[tile], state.cell[tile, 3], state.decoder_bias[tile, 0]
    loss, share = f32(0), f32(2 / len(output))
    for i in range(len(output)):
        if state.sigmoid:
            for c in range(len(weight)):
                value = _sigmoid(output[i, c] + bias[c])
                error = value - inputs[i, c]
                loss += weight[c] * error * error
                output[i, c] = share * weight[c] * error * value * (f32(1) - value)
        else:
            for c in range(len(weight)):
                error = output[i, c] - inputs[i, c]
                loss += weight[c] * error * error
                output[i, c] = share * weight[c] * error
    return float(loss)


@kernel(fastmath=True)
def decode(state: NetworkState, days: int, rate: float, first: int, last: int) -> None:
    """Find the error and, unless `rate` is 0, pass it back and move the decoder."""
    nodes, width, hidden = len(state.length), state.inputs.shape[2], state.hidden[:days]
    output, product = np.empty((days, width), f32), np.empty((nodes, days), f32)
    gradient, bias_gradient, pull = np.empty((nodes, width), f32), np.empty(width, f32), np.zeros(nodes, f32)
    for i in range(days):
        for node in range(nodes):
            pull[node] += f32(2 * state.sparsity / days) * hidden[i, node] / state.length[node]
    for shard in range(first, last):
        state.partial[shard] = 0
        state.partial_loss[shard] = 0
        for tile in range(state.shard_start[shard], state.shard_start[shard + 1]):
            weights = state.decoder[tile, 0].reshape(nodes, width)
            np.dot(hidden, weights, output)
            state.partial_loss[shard] += _output_error(state, tile, output)
            if rate == 0:
                continue
            np.dot(weights, output.T, product)
            _add(state.partial[shard], product.T)
            np.dot(hidden.T, output, gradient)
            if state.sparsity:
                for node in range(nodes):
                    for c in range(width):
                        gradient[node, c] += pull[node] * weights[node, c]
            _adam(state.decoder[tile], gradient.reshape(nodes * width), rate)
            if state.sigmoid:
                bias_gradient[:] = 0
                for i in range(days):
                    for c in range(width):
                        bias_gradient[c] += output[i, c]
                _adam(state.decoder_bias[tile], bias_gradient, rate)


@kernel(fastmath=True)
def pass_back(state: NetworkState, days: int, rate: float) -> None:
    """Finish the gradient at the hidden layer, and move the encoder's bias."""
    gradient, bias_gradient = state.hidden_gradient[:days], np.zeros(len(state.length), f32)
    gradient[:] = 0
    for shard in range(len(state.partial)):
        _add(gradient, state.partial[shard][:days])
    penalty = f32(2 * state.sparsity / days)
    for i in range(days):
        for node in range(len(state.length)):
            slope = f32(state.hidden[i, node] > 0)
            gradient[i, node] = slope * (gradient[i, node] + penalty * state.length[node])
            bias_gradient[node] += gradient[i, node]
    _adam(state.encoder_bias, bias_gradient, rate)


@kernel(fastmath=True)
def move_encoder(state: NetworkState, days: int, rate: float, first: int, last: int) -> None:
    nodes, width = len(state.length), state.inputs.shape[2]
    gradient = np.empty((nodes, width), f32)
    for tile in range(state.shard_start[first], state.shard_start[last]):
        np.dot(state.hidden_gradient[:days].T, state.inputs[tile][:days], gradient)
        _adam(state.encoder[tile], gradient.reshape(nodes * width), rate)


@kernel
def run_batches(state: NetworkState, rows: np.ndarray, learning_rate: float, steps_done: int) -> float:
    """The summed loss of `rows`, learning from them unless the rate is 0. For a network of one shard."""
    batch, first, last, loss = len(state.hidden), np.int64(0), np.int64(1), 0.0
    for start in range(0, len(rows), batch):
        days, rate = min(batch, len(rows) - start), step_size(learning_rate, steps_done + 1 + start // batch)
        encode(state, rows[start : start + days], first, last)
        loss += activate(state, days)
        decode(state, days, rate, first, last)
        loss += state.partial_loss[0]
        if rate:
            pass_back(state, days, rate)
            move_encoder(state, days, rate, first, last)
    return loss
