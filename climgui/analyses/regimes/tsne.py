"""t-SNE with exact forces, for a few thousand points. It can be cancelled, and no thread count changes it."""

import numpy as np

from climgui.core.progress import Progress
from climgui.stats.jit import kernel

_ROUNDS, _EXAGGERATED_ROUNDS, _EXAGGERATION = 500, 125, 12.0
_ROUNDS_A_BLOCK = 25


def affinities(points: np.ndarray, perplexity: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest neighbours, and the Gaussian weight of each, summing to 1 for a point."""
    from scipy.spatial import KDTree

    perplexity = min(perplexity, max((len(points) - 1) / 3, 1))
    distance, neighbours = KDTree(points).query(points, min(int(3 * perplexity), len(points) - 1) + 1)
    squared = distance[:, 1:] ** 2 - distance[:, 1:2] ** 2
    squared /= np.maximum(squared.mean(axis=1, keepdims=True), 1e-300)
    low, high = np.full((len(points), 1), -10.0), np.full((len(points), 1), 20.0)
    for _ in range(25):  # bisection on the logarithm of the precision
        middle = (low + high) / 2
        exponent = np.minimum(squared * np.exp(middle), 50)
        weights = np.exp(-exponent)
        total = weights.sum(axis=1, keepdims=True)
        too_wide = np.log(total) + (weights * exponent).sum(axis=1, keepdims=True) / total > np.log(perplexity)
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    return np.ascontiguousarray(neighbours[:, 1:]), (weights / total).astype(np.float32)


def embed(neighbours: np.ndarray, weights: np.ndarray, start: np.ndarray, seed: int, progress: Progress) -> np.ndarray:
    """(point, 2). Noise alone as a start can tear one patch in two, so the noise is added to a rough layout."""
    count = len(neighbours)
    noise = np.random.default_rng(seed).normal(0, 0.5, (2, count))
    place = np.ascontiguousarray(1e-4 * (start.T / start[:, 0].std() + noise), np.float32)
    velocity, gain, force = np.zeros_like(place), np.ones_like(place), np.empty_like(place)
    rate = max(count / _EXAGGERATION, 200)
    for done in range(0, _ROUNDS, _ROUNDS_A_BLOCK):
        progress.check()
        exaggeration, momentum = (_EXAGGERATION, 0.5) if done < _EXAGGERATED_ROUNDS else (1.0, 0.8)
        _descend(place, velocity, gain, force, neighbours, weights, exaggeration / (2 * count), momentum, float(rate))
    return place.T.astype(float)


@kernel(fastmath=True)
def _descend(
    place: np.ndarray,
    velocity: np.ndarray,
    gain: np.ndarray,
    force: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    attraction: float,
    momentum: float,
    rate: float,
) -> None:
    x, y, one = place[0], place[1], np.float32(1)
    for _ in range(_ROUNDS_A_BLOCK):
        normaliser = 0.0
        for i in range(len(x)):
            total = push_x = push_y = np.float32(0)
            for j in range(len(x)):
                dx, dy = x[i] - x[j], y[i] - y[j]
                closeness = one / (one + dx * dx + dy * dy)
                total += closeness
                push_x += closeness * closeness * dx
                push_y += closeness * closeness * dy
            normaliser += float(total) - 1
            force[0, i], force[1, i] = push_x, push_y
        to_attraction = np.float32(1 / (normaliser * attraction))
        for i in range(len(x)):
            force[0, i] *= to_attraction
            force[1, i] *= to_attraction
        for i in range(len(x)):
            pull_x = pull_y = np.float32(0)
            for n in range(neighbours.shape[1]):
                j = neighbours[i, n]
                dx, dy = x[i] - x[j], y[i] - y[j]
                pull = weights[i, n] / (one + dx * dx + dy * dy)
                pull_x += pull * dx
                pull_y += pull * dy
                force[0, j] += pull * dx
                force[1, j] += pull * dy
            force[0, i] -= pull_x
            force[1, i] -= pull_y
        for axis in range(2):
            for i in range(len(x)):
                onward = force[axis, i] * velocity[axis, i] > 0
                gain[axis, i] = gain[axis, i] + 0.2 if onward else max(gain[axis, i] * 0.8, 0.01)
                velocity[axis, i] = momentum * velocity[axis, i] + rate * gain[axis, i] * attraction * force[axis, i]
                place[axis, i] += velocity[axis, i]
