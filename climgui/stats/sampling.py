"""Means, shares and quantiles with the uncertainty that comes from a record's length.

Steps are not independent, but blocks of them, such as years, nearly are. So each interval comes from the scatter
between blocks, as for a cluster sample in a survey. Every function gives the estimate and the lower and upper end of
its interval along the first axis. The ends are NaN with fewer than `FEWEST_BLOCKS`.

`weights` are (block,), unless said. `evidence` is the share of the blocks that count as independent: 0.02 for
1,000 synthetic years that were drawn from 20 real ones.
"""

import numpy as np
from scipy.special import gammaincinv, stdtrit

from climgui.stats.distributions import quantile_function

CONFIDENCE = 0.9
FEWEST_BLOCKS = 3


def mean_interval(sums: np.ndarray, counts: np.ndarray, weights: np.ndarray, evidence: float = 1) -> np.ndarray:
    """(3, ...) the weighted mean from each block's (block, ...) `sums` and `counts`, with Student's interval."""
    mean, error, blocks = _ratio(sums, counts, weights, evidence)
    reach = _student(blocks) * error
    return np.array([mean, mean - reach, mean + reach])


def share_interval(hits: np.ndarray, counts: np.ndarray, weights: np.ndarray, evidence: float = 1) -> np.ndarray:
    """(3, ...) the share, from 0 to 1, of (block, ...) `counts` that are `hits`.

    It has Wilson's interval, for as many independent trials as would scatter as much. What was never or always seen
    shows no scatter. Its trials are taken to be as long as the longest of the other shares', and at most a block.
    """
    share, error, blocks = _ratio(hits, counts, weights, evidence)
    spread, total = np.abs(share * (1 - share)), np.tensordot(weights, np.broadcast_to(counts, hits.shape), 1)
    varies = spread > 1e-12
    with np.errstate(divide="ignore", invalid="ignore"):
        trial = error**2 / spread  # as a share of the total
        longest = np.fmax.reduce(np.where(varies, trial * total, np.nan), axis=None)
        pull = _student(blocks) ** 2 * np.where(varies, trial, np.fmin(longest / total, 1 / blocks))
        middle, reach = share + pull / 2, np.sqrt(pull * spread + pull**2 / 4)
    lower, upper = np.clip([(middle - reach) / (1 + pull), (middle + reach) / (1 + pull)], 0, 1)
    return np.array([share, np.minimum(lower, share), np.maximum(upper, share)])


def rate_interval(counts: np.ndarray, exposure: np.ndarray, weights: np.ndarray, evidence: float = 1) -> np.ndarray:
    """(3, ...) events for each unit of (block, ...) `exposure`. Under five, the upper end is at least Poisson's."""
    rate, lower, upper = mean_interval(counts, exposure, weights, evidence)
    seen, time = counts.sum(axis=0) * evidence, exposure.sum(axis=0) * evidence
    poisson = gammaincinv(seen + 1, (1 + CONFIDENCE) / 2) / np.where(time > 0, time, np.nan)
    return np.array([rate, np.maximum(lower, 0), np.where(seen < 5, np.maximum(upper, poisson), upper)])


def quantile_interval(
    values: np.ndarray,
    block: np.ndarray,
    probabilities: np.ndarray,
    weights: np.ndarray | None = None,
    evidence: float = 1,
) -> np.ndarray:
    """(3, probability) the quantiles of (step,) `values`, none missing, whose (step,) `block` numbers ascend.

    A quantile is the lowest value whose share reaches the probability, by (step,) `weights` if there are any. The
    interval is Woodruff's: that of the share below the quantile, read back through the distribution. An end that would
    lie beyond the record's extremes is infinite. A quantile that falls on infinite `values` is NaN.
    """
    if not len(values):
        return np.full((3, len(probabilities)), np.nan)
    starts = np.flatnonzero(np.append(True, block[1:] != block[:-1]))

    def totals(chosen: np.ndarray) -> np.ndarray:
        if weights is None:
            return np.add.reduceat(chosen, starts, dtype=np.int32)
        return np.add.reduceat(chosen * weights, starts, dtype=float)

    at, highest = quantile_function(values, weights), values.max()
    levels = at(probabilities)
    below = np.transpose([totals(values <= level if level < highest else values < level) for level in levels])
    _, error, blocks = _ratio(below, totals(np.ones(len(values), bool))[:, None], np.ones(len(starts)), evidence)
    low, high = probabilities - _student(blocks) * error, probabilities + _student(blocks) * error
    found = np.array([levels, np.where(low < 0, -np.inf, at(low)), np.where(high > 1, np.inf, at(high))], float)
    return np.where(np.isinf(levels), np.nan, found)


def jackknife_error(without: np.ndarray) -> np.ndarray:
    """(...) the standard error of a statistic, from its (block, ...) values with each block left out in turn.

    It is sqrt((n - 1) variance) of the n values that are finite, and NaN with fewer than `FEWEST_BLOCKS` of them.
    """
    known = np.isfinite(without)
    blocks = np.where(known.sum(axis=0) >= FEWEST_BLOCKS, known.sum(axis=0), np.nan)
    departures = np.where(known, without - np.sum(without, axis=0, where=known) / blocks, 0)
    return np.sqrt((blocks - 1) / blocks * (departures**2).sum(axis=0))


def jackknife_margin(without: np.ndarray, confidence: float = CONFIDENCE) -> np.ndarray:
    """(...) half the width of Student's interval round a statistic with that `jackknife_error`."""
    return jackknife_error(without) * _student(np.isfinite(without).sum(axis=0), confidence)


def _ratio(
    sums: np.ndarray, counts: np.ndarray, weights: np.ndarray, evidence: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ratio of the weighted totals, its standard error, and the number of independent blocks behind it."""
    weights = weights.reshape(-1, *[1] * (sums.ndim - 1))
    sums, counts = sums * weights, np.broadcast_to(counts * weights, sums.shape)
    total, held = counts.sum(axis=0), np.count_nonzero(counts, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = sums.sum(axis=0) / total
        variance = ((sums - ratio * counts) ** 2).sum(axis=0) / total**2 * held / (held - 1) / evidence
    return ratio, np.sqrt(variance), np.where(held >= FEWEST_BLOCKS, held * evidence, np.nan)


def _student(blocks: np.ndarray, confidence: float = CONFIDENCE) -> np.ndarray:
    return stdtrit(np.where(blocks > FEWEST_BLOCKS - 0.5, blocks - 1, np.nan), (1 + confidence) / 2)
