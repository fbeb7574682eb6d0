"""The statistics that are compared, computed in one way for the record and for the synthetic series."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.columns import Column
from climgui.analyses.generate.timeline import Cycle
from climgui.stats.circular import angle_between
from climgui.stats.climatology import group_sums
from climgui.stats.distributions import density
from climgui.stats.runs import follows_among, mean_run_lengths, run_survival, true_runs

_TAIL = np.array([0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005])
PROBABILITIES = np.concatenate([_TAIL, np.arange(1, 100) / 100, 1 - _TAIL[::-1]])
LONGEST_SPELL = 60  # days
DENSITY_BINS = 120
_DENSITY_SAMPLE = 4000  # every density is drawn from as many quantiles, so that all are equally smooth
_LAG_HOURS = (1, 2, 3, 6, 9, 12, 18, 24, 36, 48, 72, 96, 120, 168, 240)


@dataclass(frozen=True, eq=False)
class Sample:
    """Whole days of weather. Steps that are not `known` hold zeros."""

    values: np.ndarray  # (series, day, step)
    known: np.ndarray  # (day, step)
    follows: np.ndarray  # (day, step) known, and straight after a known step
    joins: np.ndarray  # (day, step) where a stretch begins; in the record, where one could
    cycle_day: np.ndarray  # (day,)
    month: np.ndarray  # (day,) from 0
    driver: np.ndarray  # (day,) its mean over the sites
    labels: np.ndarray  # (day, step)

    def days(self, span: slice | np.ndarray) -> Sample:
        return Sample(self.values[:, span], *(array[span] for array in list(vars(self).values())[1:]))

    @classmethod
    def joined(cls, samples: list[Sample]) -> Sample:
        fields = zip(*(vars(sample).values() for sample in samples), strict=True)
        return cls(*(np.concatenate(arrays, axis=int(first == 0)) for first, arrays in enumerate(fields)))


@dataclass(frozen=True, eq=False)
class Frame:
    """What both sides share."""

    columns: list[Column]
    cycle: Cycle
    seasonal: bool  # whether anomalies are taken from the seasonal cycle as well as the daily one
    lags: np.ndarray  # steps
    ranges: np.ndarray  # (series, 2) of the densities
    state_threshold: np.ndarray  # (month,)
    clusters: int


def lags_for(step: int) -> np.ndarray:
    return np.unique([hours * 3600 // step for hours in _LAG_HOURS if hours * 3600 % step == 0] + [1])


def anomalies_of(sample: Sample, frame: Frame) -> np.ndarray:
    """(series, day, step), zero where unknown."""
    values, known = sample.values, sample.known
    if frame.seasonal:
        whole = known.all(axis=1)
        season = frame.cycle.seasonal_means(sample.cycle_day[whole], values.mean(axis=2).T[whole])
        values = (values - season.T[:, sample.cycle_day, None]) * known
    return (values - values.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=0), 1)) * known


def describe(sample: Sample, anomalies: np.ndarray, frame: Frame) -> dict[str, np.ndarray]:
    values, known = sample.values, sample.known
    flat = values.reshape(len(values), -1)
    sums, _ = group_sums(sample.month, values.sum(axis=2).T, 12)
    anomalies = anomalies.reshape(flat.shape)
    products = anomalies @ anomalies.T
    return {
        **distribution(sample, frame),
        "seasonal_cycle": sums.T / np.bincount(sample.month, known.sum(axis=1), 12),
        "autocorrelation": _autocorrelation(anomalies, sample, frame.lags),
        "correlation": products / np.sqrt(np.outer(products.diagonal(), products.diagonal())),
        "jump": _jumps(flat, sample, frame),
        **_spells(sample, frame),
        **(_clusters(sample, frame) if frame.clusters else {}),
    }


def distribution(sample: Sample, frame: Frame) -> dict[str, np.ndarray]:
    """What does not depend on the order of the days."""
    flat, known = sample.values.reshape(len(sample.values), -1), sample.known
    ordered = np.sort(flat if known.all() else flat.compress(known.ravel(), axis=1), axis=1)
    return {
        "mean": ordered.mean(axis=1),
        "deviation": ordered.std(axis=1),
        "quantile": quantiles(ordered),
        "density": densities(ordered, frame),
        "daily_cycle": sample.values.sum(axis=1) / known.sum(axis=0),
    }


def quantiles(ordered: np.ndarray) -> np.ndarray:
    """NaN beyond what so many values can show."""
    count = ordered.shape[1]
    resolved = np.minimum(PROBABILITIES, 1 - PROBABILITIES) * count >= 0.3
    return np.where(resolved, ordered[:, np.minimum((PROBABILITIES * count).astype(int), count - 1)], np.nan)


def densities(ordered: np.ndarray, frame: Frame) -> np.ndarray:
    """Of precipitation, only where it falls."""
    curves = []
    for series, column, (low, high) in zip(ordered, frame.columns, frame.ranges, strict=True):
        if column.kind == "precipitation" and series[-1] > 0:
            series = series[np.searchsorted(series, 0, side="right") :]
        thinned = series[((np.arange(_DENSITY_SAMPLE) + 0.5) * len(series) / _DENSITY_SAMPLE).astype(int)]
        curves.append(density(thinned, low, high, circular=column.is_direction, bins=DENSITY_BINS)[1])
    return np.array(curves)


def _autocorrelation(anomalies: np.ndarray, sample: Sample, lags: np.ndarray) -> np.ndarray:
    """Over pairs of steps with no gap between them."""
    starts, ends = true_runs(sample.known.ravel(), sample.follows.ravel())
    correlations = np.full((len(anomalies), len(lags)), np.nan)
    # Unbroken runs are set apart by zeros, so that a plain product pairs no steps across a gap.
    count = np.count_nonzero(sample.known)
    spaced = np.zeros((len(anomalies), count + len(ends) * lags[-1]), np.float32)
    offsets = np.cumsum(ends - starts + lags[-1]) - (ends - starts + lags[-1])
    for start, end, offset in zip(starts, ends, offsets, strict=True):
        spaced[:, offset : offset + end - start] = anomalies[:, start:end]
    power = np.einsum("ij,ij->i", anomalies, anomalies) / count
    for position, lag in enumerate(lags):
        if (pairs := np.maximum(ends - starts - lag, 0).sum()) >= max(30, count / 10):
            correlations[:, position] = np.vecdot(spaced[:, lag:], spaced[:, :-lag]) / pairs / power
    return correlations


def _jumps(flat: np.ndarray, sample: Sample, frame: Frame) -> np.ndarray:
    """The mean size of the change across a join."""
    joins = np.flatnonzero((sample.joins & sample.follows).ravel()[1:]) + 1
    change = np.abs(flat[:, joins] - flat[:, joins - 1])
    circular = [column.is_direction for column in frame.columns]
    change[circular] = angle_between(change[circular], 0)
    return change.sum(axis=1) / len(joins)


def _spells(sample: Sample, frame: Frame) -> dict[str, np.ndarray]:
    """Of dry or low days, and of wet or high ones: the mean length, and the share that lasts 1, 2, ... days."""
    follows = follows_among(sample.follows[:, 0], np.all(sample.known, axis=1))
    wet = (sample.driver > frame.state_threshold[sample.month]).astype(int)
    return {
        "spell_mean": mean_run_lengths(follows, wet, 2),
        "spell_survival": run_survival(follows, wet, 2, LONGEST_SPELL),
    }


def _clusters(sample: Sample, frame: Frame) -> dict[str, np.ndarray]:
    """Each cluster's share of each month, and its mean duration in days."""
    states, steps = frame.clusters + 1, sample.known.shape[1]
    counts = np.bincount((12 * (sample.labels + 1) + sample.month[:, None])[sample.known], minlength=12 * states)
    counts = counts.reshape(states, 12)
    lengths = mean_run_lengths(sample.follows.ravel(), sample.labels.ravel() + 1, states)
    return {
        "cluster_share": 100 * counts[1:].sum(axis=1) / counts.sum(),
        "cluster_cycle": 100 * counts[1:] / counts.sum(axis=0),
        "cluster_duration": lengths[1:] / steps,
    }
