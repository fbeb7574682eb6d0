"""Distributions of samples: smooth densities, and quantiles of values that carry weights."""

from collections.abc import Callable
from functools import partial

import numpy as np


def density(
    values: np.ndarray, low: float, high: float, *, circular: bool = False, bins: int = 200
) -> tuple[np.ndarray, np.ndarray]:
    """(bin,) centres from `low` to `high`, and a Gaussian kernel density with Scott's bandwidth on them.

    The density is per unit of `values`, and leaves out missing ones. With `circular`, the two ends are one point.
    """
    from scipy.ndimage import gaussian_filter1d

    values = values[np.isfinite(values)]
    counts, edges = np.histogram(values, bins, (low, high))
    width = edges[1] - edges[0]
    bandwidth = 1.06 * values.std() * len(values) ** -0.2 if len(values) else 0
    bandwidth = max(bandwidth, 0.6 * width * _usual_spacing(counts))  # or rounded values would make a sawtooth
    # Reflection keeps all the mass inside a hard bound, such as zero for wave heights.
    mode = "wrap" if circular else "reflect"
    smooth = gaussian_filter1d(counts.astype(float), max(bandwidth / width, 1), mode=mode)
    return edges[:-1] + width / 2, smooth / (max(len(values), 1) * width)


def _usual_spacing(counts: np.ndarray) -> float:
    """The gap in bins to the next filled one that nine tenths of the values are within; 0 if only a few are filled."""
    filled = np.flatnonzero(counts)
    if len(filled) < 8:
        return 0
    return float(np.quantile(np.diff(filled), 0.9, weights=counts[filled[1:]], method="inverted_cdf"))


def weighted_ecdf(values: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The (row, ...) `values`, none missing, in rising order, and the share at or below each, by (row,) `weights`."""
    if weights is None or (weights == weights[0]).all():
        return np.sort(values, axis=None), np.arange(1, values.size + 1) / values.size
    order = np.argsort(values, axis=None)
    shares = np.cumsum(weights[order // (values.size // len(values))], dtype=float)
    return values.ravel()[order], shares / shares[-1]


def ecdf_quantiles(values: np.ndarray, shares: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """For each probability, the first of the `values` of `weighted_ecdf` whose share reaches it. NaN if none does."""
    ranks = np.searchsorted(shares, probabilities - 1e-11)
    return np.where(ranks < len(values), values[np.minimum(ranks, len(values) - 1)], np.nan)


def quantile_function(values: np.ndarray, weights: np.ndarray | None = None) -> Callable[[np.ndarray], np.ndarray]:
    """The `weighted_quantiles` as a function of the probabilities, for which the values are sorted once."""
    if weights is not None and (weights != weights[0]).any():
        return partial(ecdf_quantiles, *weighted_ecdf(values, weights))
    ordered = np.sort(values, axis=None)

    def by_rank(probabilities: np.ndarray) -> np.ndarray:  # which needs no shares as long as the record
        ranks = np.ceil((np.nan_to_num(probabilities) - 1e-11) * len(ordered)).astype(int) - 1
        return np.where(np.isnan(probabilities), np.nan, ordered[ranks.clip(0, len(ordered) - 1)])

    return by_rank


def weighted_quantiles(values: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each probability, the lowest of (row, ...) `values`, none missing, whose weighted share reaches it."""
    return quantile_function(values, weights)(probabilities)


def midpoint_levels(count: int) -> np.ndarray:
    """(count,) the probabilities (j + 1/2) / count, each in the middle of an equal share."""
    return (np.arange(count) + 0.5) / count
