"""How faithful a pipeline's distances are to the reference, and how tight its clusters are."""

from typing import NamedTuple

import numpy as np

from climgui.analyses.scenarios.clustering import Clustering
from climgui.core.progress import Progress

PERPLEXITY = 30
_FLOOR = 1e-12
_BLOCK_VALUES = 250_000


class Affinities(NamedTuple):
    probability: np.ndarray
    logarithm: np.ndarray


def affinities(distances: np.ndarray, progress: Progress) -> Affinities:
    """t-SNE's symmetric Gaussian affinities."""
    count = len(distances)
    entropy = np.log(np.clip((count - 1) / 3, 1, PERPLEXITY))
    step = _BLOCK_VALUES // count + 1
    conditional = np.concatenate(
        progress.map(lambda start: _conditional(distances[start : start + step], start, entropy), range(0, count, step))
    )
    joint = np.maximum((conditional + conditional.T) / (2 * count), _FLOOR)
    return Affinities(joint, np.log(joint))


def fidelity(reference: Affinities, other: Affinities) -> float:
    """1 - tanh(D / 2), where D is the mean of the two Kullback-Leibler divergences."""
    terms = (reference.probability - other.probability) * (reference.logarithm - other.logarithm)
    return float(1 - np.tanh(terms.sum(dtype=float) / 4))


def mean_square(distances: np.ndarray) -> float:
    """Over pairs of different scenarios."""
    return float(np.vdot(distances, distances)) / (len(distances) * (len(distances) - 1))


def within(distances: np.ndarray, clustering: Clustering, spread: float) -> float:
    """`spread` is `mean_square(distances)`. A pipeline that tells no scenarios apart scores 1."""
    return float(np.mean(clustering.to_medoid(distances) ** 2)) / spread if spread else 1.0


def _conditional(distances: np.ndarray, first_row: int, entropy: float) -> np.ndarray:
    """For each row, a Gaussian over the other scenarios whose width gives this entropy."""
    rows = np.arange(len(distances))
    itself = rows, first_row + rows
    squares = distances**2
    squares[itself] = np.inf
    squares -= squares.min(axis=1, keepdims=True)
    squares[itself] = 0
    # In units of the distance to about the last neighbour that counts, the right precision is near 1.
    last = min(int(np.exp(entropy)) + 1, squares.shape[1] - 1)
    unit = np.partition(squares, last, axis=1)[:, last : last + 1]
    unit = np.where(unit > 0, unit, squares.max(axis=1, keepdims=True) * 1e-6 + 1e-300)
    scaled = np.minimum(squares / unit, 1e15).astype(np.float32)
    scaled[itself] = 1e18

    found = np.empty_like(scaled)
    log_precision, low, high = np.ones(len(rows)), np.full(len(rows), -30.0), np.full(len(rows), 30.0)
    for _ in range(60):
        # The cap keeps the exponential away from subnormal numbers, which are slow.
        energy = np.minimum(scaled * np.exp(log_precision).astype(np.float32)[:, None], np.float32(60))
        weights = np.exp(-energy)
        total = weights.sum(axis=1)
        found[rows] = weights / total[:, None]
        weights *= energy
        mean = weights.sum(axis=1) / total
        variance = np.einsum("rn,rn->r", weights, energy) / total - mean**2
        excess = np.log(total) + mean - entropy
        low, high = np.where(excess > 0, log_precision, low), np.where(excess > 0, high, log_precision)
        newton = log_precision + np.clip(excess / np.maximum(variance, 1e-9), -3, 3)
        log_precision = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
        going = (np.abs(excess) > 1e-5) & (high - low > 1e-3 * (high == 30) + 1e-7)
        if not going.any():
            break
        rows, scaled, log_precision, low, high = (part[going] for part in (rows, scaled, log_precision, low, high))
    return found
