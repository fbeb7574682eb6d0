"""The kernel of running means, apart from `runs` so that only they load the compiler."""

import numpy as np

from climgui.stats.jit import kernel


@kernel
def fill_running_means(values: np.ndarray, steps: int, means: np.ndarray) -> None:
    """Set (outer, start, inner) `means` from `steps` of (outer, step, inner) `values`. NaN where one is not finite.

    A sum is the difference of two running totals, so a stretch of zeros gives exactly 0.
    """
    inner = values.shape[2]
    for outer in range(len(values)):
        ahead, behind, missing = np.zeros(inner), np.zeros(inner), np.zeros(inner, np.int32)
        for end in range(values.shape[1]):
            entering, start = values[outer, end], end - steps + 1
            for at in range(inner):
                known = np.isfinite(entering[at])
                ahead[at] += entering[at] if known else 0.0
                missing[at] += not known
            if start < 0:
                continue
            leaving, row = values[outer, start], means[outer, start]
            for at in range(inner):
                row[at] = np.nan if missing[at] else (ahead[at] - behind[at]) / steps
                known = np.isfinite(leaving[at])
                behind[at] += leaving[at] if known else 0.0
                missing[at] -= not known
