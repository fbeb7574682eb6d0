"""Distributions of samples: smooth densities, and quantiles of rows that carry weights."""

import numpy as np
from scipy.ndimage import gaussian_filter1d


def density(
    values: np.ndarray, low: float, high: float, *, circular: bool = False, bins: int = 200
) -> tuple[np.ndarray, np.ndarray]:
    """(bin,) centres from `low` to `high`, and a Gaussian kernel density with Scott's bandwidth on them.

    The density is per unit of `values`, and leaves out missing ones. With `circular`, the two ends are one point.
    """
    values = values[np.isfinite(values)]
    counts, edges = np.histogram(values, bins, (low, high))
    width = edges[1] - edges[0]
    bandwidth = 1.06 * values.std() * len(values) ** -0.2 if len(values) else 0
    # Reflection keeps all the mass inside a hard bound, such as zero for wave heights.
    mode = "wrap" if circular else "reflect"
    smooth = gaussian_filter1d(counts.astype(float), max(bandwidth / width, 1), mode=mode)
    return edges[:-1] + width / 2, smooth / (max(len(values), 1) * width)


def weighted_ecdf(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values of (row, step) `rows` in rising order, and the share at or below each, with (row,) `weights`."""
    if (weights == weights[0]).all():
        return np.sort(rows, axis=None), np.arange(1, rows.size + 1) / rows.size
    order = np.argsort(rows, axis=None)
    shares = np.cumsum(weights[order // rows.shape[1]])
    return rows.ravel()[order], shares / shares[-1]


def ecdf_quantiles(values: np.ndarray, shares: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """For each probability, the first of the `values` of `weighted_ecdf` whose share reaches it."""
    return values[np.minimum(np.searchsorted(shares, probabilities - 1e-11), len(values) - 1)]
