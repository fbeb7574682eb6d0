"""Linear trends of yearly values, and the one rule by which a trend counts as found."""

from typing import NamedTuple

import numpy as np

from climgui.stats.significance import FEWEST_TREND_YEARS, benjamini_hochberg, t_test_p_value

FALSE_DISCOVERIES = 0.05


class Trends(NamedTuple):
    """Each field is (column,). Slopes are for a decade."""

    slope: np.ndarray
    half_width: np.ndarray  # of the slope's interval
    p_value: np.ndarray
    significant: np.ndarray  # among all the columns, by Benjamini and Hochberg's rule


def decadal_trends(
    years: np.ndarray, values: np.ndarray, confidence: float = 0.95, rate: float = FALSE_DISCOVERIES
) -> Trends | None:
    """Least-squares trends of (year, column) `values`, over the years that lack none. `None` with too few of those.

    The count of years is reduced by the lag-1 autocorrelation of the residuals, where that is positive.
    """
    from scipy.special import stdtrit

    held = np.isfinite(values).all(axis=1)
    years, values = years[held], values[held]
    if len(years) < FEWEST_TREND_YEARS:
        return None
    x, y = (years - years.mean()) / 10, values - values.mean(axis=0)
    slope = x @ y / (x @ x)
    residuals = y - np.outer(x, slope)
    squares = (residuals**2).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        memory = np.maximum((residuals[1:] * residuals[:-1])[np.diff(years) == 1].sum(axis=0) / squares, 0)
        freedom = np.maximum(len(years) * (1 - memory) / (1 + memory) - 2, 1)
        error = np.sqrt(squares / freedom / (x @ x))
        p = t_test_p_value(slope / error, freedom)
    return Trends(slope, error * stdtrit(freedom, (1 + confidence) / 2), p, benjamini_hochberg(p, rate))
