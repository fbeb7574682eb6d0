"""The autoencoder's forward pass, gradients and Adam, in single precision.

Weights are stored in tiles of neighbouring inputs, each beside its two Adam moments, so that a tile's gradient is
made and used while the tile is in the cache. Tiles are grouped in shards, which different cores may work on at
once. Each shard has its own partial sums, added in a fixed order, so the number of cores changes no result.
"""

from typing import NamedTuple

import numpy as np

from climgui.stats.jit import kernel

f32 = np.float32
_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-7


class State(NamedTuple):
    """An axis of 3 holds a weight and its two moments.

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
def encode(state: State, rows: np.ndarray, first: int, last: int) -> None:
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
def activate(state: State, days: int) -> float:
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
def _output_error(state: State, tile: int, output: np.ndarray) -> float:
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
def decode(state: State, days: int, rate: float, first: int, last: int) -> None:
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
def pass_back(state: State, days: int, rate: float) -> None:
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
def move_encoder(state: State, days: int, rate: float, first: int, last: int) -> None:
    nodes, width = len(state.length), state.inputs.shape[2]
    gradient = np.empty((nodes, width), f32)
    for tile in range(state.shard_start[first], state.shard_start[last]):
        np.dot(state.hidden_gradient[:days].T, state.inputs[tile][:days], gradient)
        _adam(state.encoder[tile], gradient.reshape(nodes * width), rate)


@kernel
def run_batches(state: State, rows: np.ndarray, learning_rate: float, steps_done: int) -> float:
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
