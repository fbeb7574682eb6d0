"""The statistics of a sample that do not go by years, computed alike for the record and the series."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.cycles import weekday
from climgui.analyses.generate.record import RecordColumn
from climgui.analyses.generate.season import SyntheticTimeline
from climgui.analyses.generate.validation.samples import WeatherSample
from climgui.core.durations import HOUR
from climgui.stats.circular import angle_between
from climgui.stats.distributions import density
from climgui.stats.events import find_events
from climgui.stats.runs import follows_among, mean_run_lengths, run_survival, true_runs

_TAIL = np.array([0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005])
PROBABILITIES = np.concatenate([_TAIL, np.arange(1, 100) / 100, 1 - _TAIL[::-1]])
TAIL_SIGNS = (1, -1)  # high and low
LONGEST_SPELL = 60  # days
DENSITY_BINS = 120
SECTORS = 12
_DENSITY_SAMPLE = 4000  # every density is drawn from as many quantiles, so that all are equally smooth
_LAG_HOURS = (1, 2, 3, 6, 9, 12, 18, 24, 36, 48, 72, 96, 120, 168, 240)
_EVENT_SHARE = 0.05  # of the record's steps, which lie beyond the threshold of an event
_FAST = 0.99  # the quantile of the changes over a step that counts as a fast one
_MONDAY = 4  # as `weekday` counts


@dataclass(frozen=True, eq=False)
class StatisticSettings:
    """What the statistics of the record and of the series must share to be comparable."""

    columns: list[RecordColumn]
    timeline: SyntheticTimeline
    seasonal: bool  # whether anomalies are taken from the seasonal cycle as well as the daily one
    lags: np.ndarray  # steps
    ranges: np.ndarray  # (series, 2) of the densities
    event_thresholds: np.ndarray  # (series, tail)
    clusters: int


def event_thresholds(sample: WeatherSample) -> np.ndarray:
    """(series, tail) the 95th and 5th percentiles, moved midway to the next value so that rounding decides nothing.

    NaN where no value lies beyond, as for the low tail of rain.
    """
    thresholds = np.full((len(sample.values), 2), np.nan)
    for row, values in enumerate(sample.values):
        for tail, sign in enumerate(TAIL_SIGNS):
            own = sign * values[sample.known]
            level = np.quantile(own, 1 - _EVENT_SHARE, method="lower")
            if len(beyond := own[own > level]) > _EVENT_SHARE / 5 * len(own):
                thresholds[row, tail] = sign * (level + beyond.min()) / 2
    return thresholds


def lags_for(step: int) -> np.ndarray:
    return np.unique([hours * HOUR // step for hours in _LAG_HOURS if hours * HOUR % step == 0] + [1])


def anomalies_of(sample: WeatherSample, settings: StatisticSettings) -> np.ndarray:
    """(series, day, step), zero where unknown."""
    values, known = sample.values, sample.known
    if settings.seasonal:
        whole = known.all(axis=1)
        seasonal_cycle = settings.timeline.season.seasonal_means(sample.season_day[whole], values.mean(axis=2).T[whole])
        values = (values - seasonal_cycle.T[:, sample.season_day, None]) * known
    return (values - values.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=0), 1)) * known


def describe(sample: WeatherSample, anomalies: np.ndarray, settings: StatisticSettings) -> dict[str, np.ndarray]:
    """Every statistic by name. `dataset` lists their dimensions."""
    weekly = _group_means((weekday(sample.time) - _MONDAY) % 7, 7, anomalies, sample.known)
    anomalies = anomalies.reshape(len(anomalies), -1)
    products = anomalies @ anomalies.T
    return {
        **distribution(sample, settings),
        "seasonal_cycle": _group_means(sample.month, 12, sample.values, sample.known),
        "weekly_cycle": weekly,
        "autocorrelation": _autocorrelation(anomalies, sample, settings.lags),
        "correlation": products / np.sqrt(np.outer(products.diagonal(), products.diagonal())),
        **_changes(sample, settings),
        **_events(sample, settings),
        **_spells(sample),
        **(_clusters(sample, settings) if settings.clusters else {}),
    }


def _group_means(group: np.ndarray, groups: int, values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(series, group) of (series, day, step) values, by each day's group."""
    sums = np.array([np.bincount(group, days, groups) for days in values.sum(axis=2)])
    return sums / np.bincount(group, known.sum(axis=1), groups)


def distribution(sample: WeatherSample, settings: StatisticSettings) -> dict[str, np.ndarray]:
    """What does not depend on the order of the days."""
    flat, known = sample.flat, sample.known
    ordered = np.sort(flat if known.all() else flat.compress(known.ravel(), axis=1), axis=1)
    return {
        "mean": ordered.mean(axis=1),
        "deviation": ordered.std(axis=1),
        "quantile": quantiles(ordered),
        "density": densities(ordered, settings),
        "sector_share": np.array([_sector_shares(*each) for each in zip(ordered, settings.columns, strict=True)]),
        "daily_cycle": sample.values.sum(axis=1) / known.sum(axis=0),
    }


def _sector_shares(ordered: np.ndarray, column: RecordColumn) -> np.ndarray:
    """(sector,) in %, of sectors centred on north and every 30° from it. NaN unless the column is a direction."""
    if not column.is_direction:
        return np.full(SECTORS, np.nan)
    # Directions are often kept to the nearest 10° or 15°, and half of those on an edge belong to either side.
    sides = (np.floor(ordered * SECTORS / 360 + 0.5 + nudge).astype(int) % SECTORS for nudge in (-1e-6, 1e-6))
    return 50 * np.sum([np.bincount(side, minlength=SECTORS) for side in sides], axis=0) / len(ordered)


def quantiles(ordered: np.ndarray) -> np.ndarray:
    """NaN beyond what so many values can show."""
    count = ordered.shape[1]
    resolved = np.minimum(PROBABILITIES, 1 - PROBABILITIES) * count >= 0.3
    return np.where(resolved, ordered[:, np.minimum((PROBABILITIES * count).astype(int), count - 1)], np.nan)


def densities(ordered: np.ndarray, settings: StatisticSettings) -> np.ndarray:
    """Of precipitation, only where it falls."""
    curves = []
    for series, column, (low, high) in zip(ordered, settings.columns, settings.ranges, strict=True):
        if column.family == "precipitation" and series[-1] > 0:
            series = series[np.searchsorted(series, 0, side="right") :]
        thinned = series[((np.arange(_DENSITY_SAMPLE) + 0.5) * len(series) / _DENSITY_SAMPLE).astype(int)]
        curves.append(density(thinned, low, high, circular=column.is_direction, bins=DENSITY_BINS)[1])
    return np.array(curves)


def _autocorrelation(anomalies: np.ndarray, sample: WeatherSample, lags: np.ndarray) -> np.ndarray:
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


def step_changes(values: np.ndarray, column: RecordColumn) -> np.ndarray:
    """(step,) the size of the change from the step before, and 0 for the first."""
    change = np.zeros(values.size)
    np.abs(np.diff(values.ravel()), out=change[1:])
    return angle_between(change, 0) if column.is_direction else change


def _changes(sample: WeatherSample, settings: StatisticSettings) -> dict[str, np.ndarray]:
    """The mean size of the change across a join, and the size of a fast change over any step."""
    follows, (jump, fast) = sample.follows.ravel(), np.full((2, len(settings.columns)), np.nan)
    joins = np.flatnonzero(sample.joins.ravel() & follows)
    for row, column in enumerate(settings.columns if follows.any() else ()):
        change = step_changes(sample.values[row], column)
        jump[row] = change[joins].sum() / len(joins)
        change = change[follows]
        change.partition(rank := int(_FAST * len(change)))
        fast[row] = change[rank]
    return {"jump": jump, "fast_change": fast}


def _events(sample: WeatherSample, settings: StatisticSettings) -> dict[str, np.ndarray]:
    """(series, tail) how many runs beyond the threshold there are in a year, and their mean length in hours."""
    known, follows, timeline = sample.known.ravel(), sample.follows.ravel(), settings.timeline
    counts, steps = np.full((2, *settings.event_thresholds.shape), np.nan)
    for (row, tail), threshold in np.ndenumerate(settings.event_thresholds):
        if np.isfinite(threshold) and not settings.columns[row].is_direction:
            values = sample.values[row].ravel()
            events = find_events(values < threshold if tail else values > threshold, known, follows)
            # One that begins at a gap may have begun earlier, and is not counted twice.
            counts[row, tail] = np.count_nonzero(follows[events.start])
            steps[row, tail] = (events.stop - events.start).sum()
    years = np.count_nonzero(follows) / timeline.steps_per_day / timeline.coverage.sum()
    return {
        "event_rate": counts / years,
        "event_duration": steps / np.where(counts > 0, counts, np.nan) * timeline.step / HOUR,
    }


def _spells(sample: WeatherSample) -> dict[str, np.ndarray]:
    """Of dry or low days, and of wet or high ones: the mean length, and the share that lasts 1, 2, ... days."""
    follows = follows_among(sample.follows[:, 0], np.all(sample.known, axis=1))
    return {
        "spell_mean": mean_run_lengths(follows, sample.wet, 2),
        "spell_survival": run_survival(follows, sample.wet, 2, LONGEST_SPELL),
    }


def _clusters(sample: WeatherSample, settings: StatisticSettings) -> dict[str, np.ndarray]:
    """Each cluster's share of each month, and its mean duration in days."""
    states, steps = settings.clusters + 1, sample.known.shape[1]
    counts = np.bincount((12 * (sample.labels + 1) + sample.month[:, None])[sample.known], minlength=12 * states)
    counts = counts.reshape(states, 12)
    lengths = mean_run_lengths(sample.follows.ravel(), sample.labels.ravel() + 1, states)
    return {
        "cluster_share": 100 * counts[1:].sum(axis=1) / counts.sum(),
        "cluster_cycle": 100 * counts[1:] / counts.sum(axis=0),
        "cluster_duration": lengths[1:] / steps,
    }
