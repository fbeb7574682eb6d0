"""Smooth probability densities for plotting."""

import numpy as np
from scipy.ndimage import gaussian_filter1d


def density(
    values: np.ndarray, low: float, high: float, *, circular: bool = False, bins: int = 200
) -> tuple[np.ndarray, np.ndarray]:
    """Bin centres from `low` to `high`, and a Gaussian kernel density with Scott's bandwidth on them."""
    values = values[np.isfinite(values)]
    counts, edges = np.histogram(values, bins, (low, high))
    width = edges[1] - edges[0]
    bandwidth = 1.06 * values.std() * len(values) ** -0.2 if len(values) else 0
    # Reflection keeps all the mass inside a hard bound, such as zero for wave heights.
    mode = "wrap" if circular else "reflect"
    smooth = gaussian_filter1d(counts.astype(float), max(bandwidth / width, 1), mode=mode)
    return edges[:-1] + width / 2, smooth / (max(len(values), 1) * width)
