"""Quantiles of an ensemble, and how good they were."""

import numpy as np

from climgui.stats.jit import kernel

LEVELS = np.arange(1, 20) / 20
MEDIAN = 9


def quantiles_of(members: np.ndarray) -> np.ndarray:
    """Quantiles at `LEVELS` along the last axis, on which NaN pads an ensemble that is short of members."""
    ordered = np.sort(members, axis=-1).reshape(-1, members.shape[-1])
    return _interpolate(ordered, LEVELS).reshape(*members.shape[:-1], len(LEVELS))


@kernel
def _interpolate(ordered: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The i-th of n members stands at level i / (n + 1): only then does a 90% interval hold 90% of new values."""
    quantiles = np.empty((len(ordered), len(levels)), ordered.dtype)
    for row in range(len(ordered)):
        size = ordered.shape[1]
        while size > 1 and np.isnan(ordered[row, size - 1]):
            size -= 1
        for level in range(len(levels)):
            place = min(max(levels[level] * (size + 1) - 1, 0), size - 1)
            below = int(place)
            low, high = ordered[row, below], ordered[row, min(below + 1, size - 1)]
            quantiles[row, level] = low + (place - below) * (high - low)
    return quantiles


@kernel
def crps(quantiles: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The CRPS (issue, lead), taking the ascending quantiles (issue, lead, level) as an ensemble."""
    issues, leads, size = quantiles.shape
    scores = np.zeros((issues, leads))
    for issue in range(issues):
        for lead in range(leads):
            total = 0.0
            for member in range(size):
                error = quantiles[issue, lead, member] - observed[issue, lead]
                total += max(error, 0.0) * size - error * (member + 0.5)
            scores[issue, lead] = 2 * total / size**2
    return scores


def ranks_of(quantiles: np.ndarray, observed: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """How many quantiles lie below each observation. `chance`, from 0 to 1, places it among its equals."""
    seen = observed[..., None].astype(quantiles.dtype)
    equal = np.count_nonzero(quantiles == seen, axis=-1)
    return np.count_nonzero(quantiles < seen, axis=-1) + (chance * (equal + 1)).astype(int)
