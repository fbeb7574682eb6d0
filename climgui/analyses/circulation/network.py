"""An autoencoder with one ReLU layer, trained by Adam with early stopping."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from climgui.analyses.circulation import kernels
from climgui.core.progress import Progress

_TILE = 32_768  # weights; with their moments and gradient they fill half a megabyte of cache
_SHARDS = 16
_SHARED_ABOVE = 400_000  # weights in a layer; below this, handing a step to other cores costs more than it saves
_WORK_PER_CALL = 2e8  # days times weights, between two looks at cancel


class Samples(NamedTuple):
    """What a network learns, as `kernels.State` describes it, but with `cell` as (4, input)."""

    values: np.ndarray
    day: np.ndarray
    cell: np.ndarray


class Weights(NamedTuple):
    encoder: np.ndarray  # (node, input)
    encoder_bias: np.ndarray
    decoder: np.ndarray  # (node, input)
    decoder_bias: np.ndarray | None  # None makes the output linear; otherwise it is a sigmoid

    def keep(self, nodes: np.ndarray) -> "Weights":
        return Weights(self.encoder[nodes], self.encoder_bias[nodes], self.decoder[nodes], self.decoder_bias)


class Split(NamedTuple):
    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, days: int) -> "Split":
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

    weights: Weights
    validation_loss: float = np.inf
    test_loss: float = np.nan
    curve: list[tuple[float, float]] = field(default_factory=list)  # training and validation
    stages: dict[str, int] = field(default_factory=dict)  # changes to the network, and the epochs before each


Train = Callable[[Weights, Schedule], Training]


def shares_cores(nodes: int, inputs: int) -> bool:
    """Whether a single network of this size is spread over the cores."""
    return nodes * inputs > _SHARED_ABOVE


class Network:
    def __init__(self, samples: Samples, weights: Weights, batch: int, sparsity: float = 0.0) -> None:
        nodes, self._inputs = weights.encoder.shape
        even_share = self._inputs / math.ceil(self._inputs * nodes / _TILE)
        self._width = 16 * math.ceil(even_share / 16)
        self._tiles = math.ceil(self._inputs / self._width)
        shards = min(_SHARDS, self._tiles) if shares_cores(nodes, self._inputs) else 1
        self._steps = 0
        sigmoid = weights.decoder_bias is not None
        decoder_bias = np.zeros(self._inputs) if weights.decoder_bias is None else weights.decoder_bias
        self.state = kernels.State(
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

    def weights(self, layer: int = 0) -> Weights:
        """A copy of the weights; with `layer` 1, of Adam's running mean of their gradients."""
        state = self.state
        encoder, decoder, bias = (
            self._untiled(a[:, layer]) for a in (state.encoder, state.decoder, state.decoder_bias)
        )
        return Weights(encoder, state.encoder_bias[layer].copy(), decoder, bias[0] if state.sigmoid else None)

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
            loss += kernels.run_batches(self.state, part, float(learning_rate), self._steps)
            self._steps += math.ceil(len(part) / batch) if learning_rate else 0
        return loss / len(rows)

    def _run_shared(self, rows: np.ndarray, learning_rate: float, progress: Progress) -> float:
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
                days, rate = len(rows[start : start + batch]), kernels.step_size(float(learning_rate), self._steps + 1)
                on_all_shards(kernels.encode, rows[start : start + batch])
                loss += kernels.activate(state, days)
                on_all_shards(kernels.decode, days, rate)
                loss += state.partial_loss.sum()
                if rate:
                    kernels.pass_back(state, days, rate)
                    on_all_shards(kernels.move_encoder, days, rate)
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
    start: Weights,
    schedule: Schedule,
    random: np.random.Generator,
    progress: Progress,
    on_epoch: Callable[[Training], None],
) -> Training:
    """A training that diverges at once comes back with an infinite validation loss."""
    split, network = Split.of(len(samples.values)), Network(samples, start, schedule.batch, schedule.sparsity)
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
