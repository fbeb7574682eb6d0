"""The distinct values of a long array."""

import numpy as np


def sorted_distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique` for a flat array without NaN. That hashes integers, which is far slower on a long time axis."""
    ordered = np.sort(values)
    return ordered[np.concatenate([np.ones(min(len(ordered), 1), bool), ordered[1:] != ordered[:-1]])]
