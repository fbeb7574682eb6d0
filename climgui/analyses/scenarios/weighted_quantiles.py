"""Quantiles of scenarios that carry weights."""

import numpy as np


def weighted_curve(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' values in rising order, and the share of time at or below each."""
    if (weights == weights[0]).all():
        return np.sort(rows, axis=None), np.arange(1, rows.size + 1) / rows.size
    order = np.argsort(rows, axis=None)
    shares = np.cumsum(weights[order // rows.shape[1]])
    return rows.ravel()[order], shares / shares[-1]


def quantiles_of(values: np.ndarray, shares: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return values[np.minimum(np.searchsorted(shares, probabilities - 1e-11), len(values) - 1)]
