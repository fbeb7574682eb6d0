"""Extreme values: peaks over a threshold with a generalised Pareto law, and block maxima with a GEV law.

All is for the high tail: negate the values for the low one. Both laws are fitted by maximum likelihood, with the
shape ξ held within `SHAPES`. It is positive for a heavy tail, as in Coles (2001).
"""

import math
from typing import NamedTuple

import numpy as np

from climgui.stats.jit import kernel
from climgui.stats.sampling import CONFIDENCE

SHAPES = (-0.9, 1.0)  # at -1 the likelihood has no maximum, and from 1 the law has no mean
SAMPLES = 1000
_MOST_EXCEEDING = 0.1  # the share of the steps that may lie over an automatic threshold
_GOLDEN = (math.sqrt(5) - 1) / 2


class TailLaw(NamedTuple):
    """A fitted law. With (sample, 1) arrays for its numbers it is many laws."""

    location: float | np.ndarray  # the threshold, for peaks
    scale: float | np.ndarray
    shape: float | np.ndarray
    rate: float | np.ndarray | None = None  # peaks a year; `None` for annual maxima

    def levels(self, periods: np.ndarray) -> np.ndarray:
        """The return levels of (period,) years: location + scale (exp(ξ y) - 1) / ξ.

        For peaks y = log(rate period), and the level is passed once in the period on average. For annual maxima
        y = -log(-log(1 - 1 / period)), and it is passed in one year of the period. NaN for too short a period.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.rate is None:
                reduced = np.where(periods > 1, -np.log(-np.log1p(-1 / periods)), np.nan)
            else:
                reduced = np.where(self.rate * periods >= 1, np.log(self.rate * periods), np.nan)
        return self.location + self.scale * _stretched(reduced, self.shape)

    def probabilities(self, extremes: np.ndarray) -> np.ndarray:
        """The share of peaks or maxima at or below each of `extremes`."""
        standard = (extremes - self.location) / self.scale
        with np.errstate(divide="ignore"):
            beyond = np.exp(-np.log1p(np.maximum(self.shape * standard, -1)) / self.shape)
        return np.exp(-beyond) if self.rate is None else 1 - beyond


def _stretched(reduced: np.ndarray, shape: float | np.ndarray) -> np.ndarray:
    shape = np.where(shape == 0, 1e-12, shape)
    return np.expm1(shape * reduced) / shape


@kernel
def cluster_peaks(values: np.ndarray, times: np.ndarray, threshold: float, separation: int) -> np.ndarray:
    """(peak,) the position of the highest of (step,) `values` in each cluster of those over `threshold`.

    A cluster ends where the next such value comes more than `separation` later in ascending (step,) `times`.
    """
    peaks, count, last = np.empty(np.count_nonzero(values > threshold), np.int64), 0, 0
    for step in range(len(values)):
        if values[step] > threshold:
            if count == 0 or times[step] - last > separation:
                peaks[count] = step
                count += 1
            elif values[step] > values[peaks[count - 1]]:
                peaks[count - 1] = step
            last = times[step]
    return peaks[:count]


def thresholds_for(values: np.ndarray, times: np.ndarray, separation: int, counts: np.ndarray) -> np.ndarray:
    """For each of `counts`, a threshold that leaves about that many `cluster_peaks`, or as many as there can be.

    At most a tenth of the values lie over it. It lies midway between two of them, so that rounded values do not
    bias the excesses. NaN where the highest tenth are all equal.
    """
    known = values[~np.isnan(values)]
    thresholds = np.full(len(counts), np.nan)
    if not len(known):
        return thresholds
    rank = min(int((1 - _MOST_EXCEEDING) * len(known)), len(known) - 1)
    known.partition(rank)
    high = values >= known[rank]
    values, times = values[high], times[high]
    distinct = np.unique(values).astype(float)[::-1]
    candidates = (distinct[1:] + distinct[:-1]) / 2
    if not len(candidates):
        return thresholds
    # The count of peaks need not grow as the threshold falls, since clusters merge. So a ladder finds the bracket.
    ladder = np.unique(np.geomspace(1, len(candidates), 24).round().astype(int) - 1)
    found = np.array([len(cluster_peaks(values, times, candidates[rung], separation)) for rung in ladder])
    for position, count in enumerate(np.minimum(counts, found.max())):
        rung = int(np.argmax(found >= count))
        few, enough = ladder[max(rung - 1, 0)], ladder[rung]
        while enough - few > 1:
            middle = (few + enough) // 2
            if len(cluster_peaks(values, times, candidates[middle], separation)) >= count:
                enough = middle
            else:
                few = middle
        thresholds[position] = candidates[enough]
    return thresholds


def fit_peaks(peaks: np.ndarray, threshold: float, rate: float) -> TailLaw:
    """The generalised Pareto law of (peak,) values over `threshold`, which come `rate` times a year."""
    _, scale, shape = _fit_rows(np.asarray(peaks, float)[None] - threshold, False)[0]
    return TailLaw(threshold, scale, shape, rate)


def fit_maxima(maxima: np.ndarray) -> TailLaw:
    """The generalised extreme value law of (year,) maxima, which must not all be equal."""
    return TailLaw(*_fit_rows(np.asarray(maxima, float)[None], True)[0])


def bootstrap_laws(law: TailLaw, count: int, random: np.random.Generator, samples: int = SAMPLES) -> TailLaw:
    """Laws that could as well have given the `count` extremes to which `law` was fitted, as (sample, 1) arrays.

    It is a parametric bootstrap with the errors turned round: if a sample drawn from the law gives too light a
    tail, the record may have done so too, and the truth is heavier by that much. Plain percentiles of the refitted
    levels repeat the fit's bias, and miss the true level too often from below.
    """
    of_maxima = law.rate is None
    reduced = random.gumbel(size=(samples, count)) if of_maxima else random.exponential(size=(samples, count))
    shape = np.full((samples, 1), law.shape)
    for _ in range(2):  # the error depends a little on the shape, so it is taken again at the corrected one
        location, scale, refitted = _fit_rows(_stretched(reduced, shape), of_maxima).T[:, :, None]
        shape = np.clip(shape + law.shape - refitted, *SHAPES)
    scale = law.scale / scale
    rate = None if law.rate is None else law.rate * random.gamma(count, 1 / count, (samples, 1))
    return TailLaw(law.location - scale * location, scale, shape, rate)


def level_interval(laws: TailLaw, periods: np.ndarray) -> np.ndarray:
    """(2, period) the lower and upper end of the return levels' interval, from `bootstrap_laws`."""
    levels = laws.levels(periods)
    if laws.rate is not None:  # with less than one peak in the period, the level is at most the threshold
        levels = np.where(np.isnan(levels), laws.location, levels)
    return np.quantile(levels, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)


def goodness_of_fit(law: TailLaw, extremes: np.ndarray, random: np.random.Generator, samples: int = 200) -> float:
    """The p-value of the Anderson-Darling statistic, among samples that are drawn from the law and refitted."""
    of_maxima, size = law.rate is None, (samples, len(extremes))
    drawn = _stretched(random.gumbel(size=size) if of_maxima else random.exponential(size=size), law.shape)
    refitted = TailLaw(*_fit_rows(drawn, of_maxima).T[:, :, None])._replace(rate=law.rate)
    own, others = _anderson_darling(law.probabilities(extremes)), _anderson_darling(refitted.probabilities(drawn))
    return float((1 + np.count_nonzero(others >= own)) / (1 + samples))


def _anderson_darling(probabilities: np.ndarray) -> np.ndarray:
    ordered, count = np.sort(probabilities).clip(1e-12, 1 - 1e-12), probabilities.shape[-1]
    return -count - (np.log(ordered) + np.log1p(-ordered[..., ::-1])) @ np.arange(1, 2 * count, 2) / count


def plotting_periods(count: int, rate: float = 1) -> np.ndarray:
    """(count,) the return period in years of the highest, second highest, ... extreme, by Weibull's formula."""
    return (count + 1) / np.arange(1, count + 1) / rate


def empirical_levels(extremes: np.ndarray, periods: np.ndarray, rate: float = 1) -> np.ndarray:
    """(period,) levels read from ranked `extremes` that come `rate` times a year. NaN beyond what they show."""
    own = np.log(plotting_periods(len(extremes), rate))[::-1]
    return np.interp(np.log(periods), own, np.sort(extremes), np.nan, np.nan)


@kernel
def _fit_rows(rows: np.ndarray, of_maxima: bool) -> np.ndarray:
    """(row, 3) the location, scale and shape for each row of maxima or excesses.

    With x scaled to end at 1, log(1 + θ x) / θ is exponential for excesses and Gumbel for maxima. Their parameters
    follow from θ, so only t = log(1 + θ) is searched: on a coarse grid, and then by golden section.
    """
    fits = np.empty((len(rows), 3))
    work, found = np.empty(rows.shape[1]), np.empty(3)
    for row in range(len(rows)):
        origin = rows[row].min() if of_maxima else 0.0
        span = rows[row].max() - origin
        x = (rows[row] - origin) / span
        found[:] = 0
        best, most = 0.0, -np.inf
        for t in np.arange(-7.0, 10.0, 2.0):
            likelihood = _profile(x, t, of_maxima, work, found)
            if likelihood > most:
                best, most = t, likelihood
        low, high = best - 2, best + 2
        left, right = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
        at_left, at_right = _profile(x, left, of_maxima, work, found), _profile(x, right, of_maxima, work, found)
        while high - low > (1e-6 if len(rows) == 1 else 1e-2):  # a bootstrap's samples need few digits
            if at_left > at_right:
                high, right, at_right = right, left, at_left
                left = high - _GOLDEN * (high - low)
                at_left = _profile(x, left, of_maxima, work, found)
            else:
                low, left, at_left = left, right, at_right
                right = low + _GOLDEN * (high - low)
                at_right = _profile(x, right, of_maxima, work, found)
        fits[row, 0], fits[row, 1], fits[row, 2] = origin + span * found[0], span * found[1], found[2]
    return fits


@kernel
def _profile(x: np.ndarray, t: float, of_maxima: bool, work: np.ndarray, found: np.ndarray) -> float:
    """The greatest mean log-likelihood at this t. Its location, scale and shape are left in `found`."""
    theta = math.expm1(t) if abs(t) > 1e-7 else 1e-7
    widest = (SHAPES[1] if theta > 0 else SHAPES[0]) / theta
    if not of_maxima:
        total, product = 0.0, 1.0
        for step in range(len(x)):  # one logarithm serves 32 values
            product *= 1 + theta * x[step]
            if step % 32 == 31:
                total, product = total + math.log(product), 1.0
        mean = (total + math.log(product)) / len(x) / theta
        scale = min(mean, widest)
        found[1], found[2] = scale, scale * theta
        return -math.log(scale) - mean / scale - theta * mean
    for step in range(len(x)):
        work[step] = math.log(1 + theta * x[step]) / theta
    mean = work.mean()
    scale, share = _gumbel_scale(work, mean, widest)
    location = -scale * math.log(share)
    found[0], found[1] = math.expm1(theta * location) / theta, scale * math.exp(theta * location)
    found[2] = scale * theta
    return -math.log(scale) - (mean - location) / scale - 1 - theta * mean


@kernel
def _gumbel_scale(y: np.ndarray, mean: float, widest: float) -> tuple[float, float]:
    """The likeliest scale up to `widest`, by Newton's method, and the mean of exp(-y / scale) there."""
    scale = min(0.78 * y.std(), widest)
    for _ in range(50):
        total, first, second = 0.0, 0.0, 0.0
        for value in y:
            weight = math.exp(-value / scale)
            total, first, second = total + weight, first + weight * value, second + weight * value * value
        first, second = first / total, second / total
        better = scale - (scale - mean + first) / (1 + (second - first * first) / scale**2)
        better = min(max(better, scale / 2), widest)
        if abs(better - scale) < 1e-4 * scale:
            break
        scale = better
    return scale, total / len(y)
