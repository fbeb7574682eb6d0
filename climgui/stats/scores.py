"""Agreement between clusterings."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Written out because scikit-learn's checks cost more than the index, and it is called in loops."""

    def pairs_together(labels: np.ndarray) -> float:
        sizes = np.unique(labels, return_counts=True)[1].astype(float)
        return float(sizes @ (sizes - 1)) / 2

    first, second = (np.unique(labels, return_inverse=True)[1] for labels in (first, second))
    in_first, in_second = pairs_together(first), pairs_together(second)
    expected = in_first * in_second / max(len(first) * (len(first) - 1) / 2, 1)
    room = (in_first + in_second) / 2 - expected
    return (pairs_together(first * len(second) + second) - expected) / room if room else 1.0


def consensus(runs: Sequence[np.ndarray]) -> float:
    """The mean adjusted Rand index between runs; NaN for a single run."""
    indices = [adjusted_rand(*pair) for pair in combinations(runs, 2)]
    return float(np.mean(indices)) if indices else np.nan
