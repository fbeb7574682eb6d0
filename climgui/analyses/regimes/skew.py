"""Transforms that take the skew out of a variable. Waves vary more the higher they are, and that is no regime.

As for a Box-Cox transform, the choice is by the likelihood of the changes from step to step.
"""

import numpy as np
from scipy.special import ndtr

LOG_OFFSET = 0.1  # of the mean, added before a logarithm so that 0 has one
SCORES = np.linspace(-3, 3, 13)  # the standard Gaussian values whose quantiles are kept
_CLEARLY = 0.05  # in log-likelihood a step: normal scores also press regimes together, so they must gain this much


def choose_transform(values: np.ndarray, follows: np.ndarray) -> tuple[float, np.ndarray]:
    """The offset for a logarithm, and the (score,) quantiles for normal scores. What is not to be used is NaN.

    `values` is (step,), and `follows` (step - 1,) says whether each comes straight before the next.
    """
    moved, no_quantiles = follows & (np.diff(values) != 0), np.full(len(SCORES), np.nan)
    if not moved.any():
        return np.nan, no_quantiles

    def cost(changed: np.ndarray, log_slope: np.ndarray) -> float:
        size = np.abs(np.diff(changed)[moved]).mean()
        return float(np.log(size) - (log_slope[1:] + log_slope[:-1])[moved].mean() / 2) if size else np.inf

    offset, least = np.nan, cost(values, np.zeros(len(values)))
    if values.min() >= 0:
        logs = np.log(values + LOG_OFFSET * values.mean())
        if (logged := cost(logs, -logs)) < least:
            offset, least = LOG_OFFSET * values.mean(), logged
    quantiles = np.quantile(values, ndtr(SCORES))
    if (np.diff(quantiles) > 0).all():
        piece = np.searchsorted(quantiles[1:-1], values)
        log_slopes = np.log(np.diff(SCORES) / np.diff(quantiles))
        if cost(_scores(values, quantiles), log_slopes[piece]) < least - _CLEARLY:
            return np.nan, quantiles
    return offset, no_quantiles


def transformed(values: np.ndarray, offset: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """(term, step) values as log(1 + value / offset), as normal scores, or as they are. See `choose_transform`."""

    def one(own: np.ndarray, add: float, knots: np.ndarray) -> np.ndarray:
        if np.isfinite(knots[0]):
            return _scores(own, knots)
        return own if np.isnan(add) else np.log1p(np.maximum(own, 0) / add)

    return np.array(list(map(one, values, offset, quantiles)))


def _scores(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Straight lines between the `SCORES`, of which the first and last run on."""
    piece = np.searchsorted(quantiles[1:-1], values)
    return SCORES[piece] + (values - quantiles[piece]) * (np.diff(SCORES) / np.diff(quantiles))[piece]
