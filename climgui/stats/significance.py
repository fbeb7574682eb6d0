"""Tests that allow for the weather's memory, and for being many."""

import numpy as np

from climgui.cf.time_axis import step_of
from climgui.core.durations import DAY

_BLOCK, _FEWEST_BLOCK_STEPS = 30 * DAY, 6
_FEWEST_BLOCKS = 3


def t_test_p_value(t: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The two-sided p-value of Student's `t` with these degrees of freedom."""
    from scipy.special import stdtr

    return 2 * stdtr(freedom, -np.abs(t))


def benjamini_hochberg(p: np.ndarray, rate: float) -> np.ndarray:
    """Which p-values are significant at this false discovery `rate`. All that are not NaN make one family."""
    ranked = np.sort(p[np.isfinite(p)])
    passing = ranked[ranked <= rate * np.arange(1, len(ranked) + 1) / max(len(ranked), 1)]
    return p <= (passing[-1] if len(passing) else -1)


def block_starts(times: np.ndarray) -> np.ndarray:
    """(block,) where in `times` blocks of about a month begin. A long gap, such as a summer, begins a new one."""
    length = max(_BLOCK, _FEWEST_BLOCK_STEPS * step_of(times))
    run = np.cumsum(np.diff(times, prepend=times[0]) > length)
    block = (times - times[np.searchsorted(run, run)]) // length
    return np.flatnonzero(np.diff(run, prepend=-1) | np.diff(block, prepend=-1))


def composite_test(weights: np.ndarray, anomalies: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weighted mean anomalies as (type, cell), and the p-values of their being zero.

    `weights` is (day, type) and `anomalies` (day, cell). The variance comes from the scatter between the blocks of
    days that begin at `starts`, so any dependence within a block is allowed for.
    """
    known = np.isfinite(anomalies)
    values, spans = np.where(known, anomalies, 0), zip(starts, [*starts[1:], None], strict=True)
    blocks = [slice(*span) for span in spans]
    sums = np.array([weights[rows].T @ values[rows] for rows in blocks], float)
    sizes = np.array([weights[rows].T @ known[rows] for rows in blocks], float)
    with np.errstate(divide="ignore", invalid="ignore"):
        total = sizes.sum(axis=0)
        mean, effective = sums.sum(axis=0) / total, total**2 / (sizes**2).sum(axis=0)
        variance = ((sums - sizes * mean) ** 2).sum(axis=0) / total**2 * effective / (effective - 1)
        p = t_test_p_value(mean / np.sqrt(variance), effective - 1)
    return mean, np.where((effective >= _FEWEST_BLOCKS) & (variance > 0), p, np.nan)


def trend_test(
    years: np.ndarray, values: np.ndarray, confidence: float = 0.95
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column of (year, column) `values`: its slope a year, the half-width of its interval, and p.

    The count of years is reduced by the lag-1 autocorrelation of the residuals, where that is positive.
    """
    from scipy.special import stdtrit

    x, y = years - years.mean(), values - values.mean(axis=0)
    slope = x @ y / (x @ x)
    residuals = y - np.outer(x, slope)
    squares = (residuals**2).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        memory = np.maximum((residuals[1:] * residuals[:-1])[np.diff(years) == 1].sum(axis=0) / squares, 0)
        freedom = np.maximum(len(years) * (1 - memory) / (1 + memory) - 2, 1)
        error = np.sqrt(squares / freedom / (x @ x))
        return slope, error * stdtrit(freedom, (1 + confidence) / 2), t_test_p_value(slope / error, freedom)
