"""The statistics that are validated, weather windows among them, computed alike for the record and the series."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.season import GeneratedSeason, SyntheticTimeline
from climgui.analyses.generate.series import SyntheticSeries
from climgui.analyses.window_limits import default_limits, limit_formula, limits_in_words, variables_in, workable
from climgui.cf.calendars import MONTH_NAMES
from climgui.cf.quantities import first_variable
from climgui.cf.time_axis import follows_on
from climgui.cf.units import conversion, convert, same_units
from climgui.core.durations import DAY, HOUR, format_duration, parse_duration
from climgui.core.formulas import Formula, as_written, parse_formula
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.stats.circular import angle_between
from climgui.stats.climatology import group_sums
from climgui.stats.distributions import density
from climgui.stats.runs import (
    follows_among,
    mean_run_lengths,
    run_bounds,
    run_survival,
    true_runs,
)
from climgui.stats.windows import window_starts

_TAIL = np.array([0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005])
PROBABILITIES = np.concatenate([_TAIL, np.arange(1, 100) / 100, 1 - _TAIL[::-1]])
LONGEST_SPELL = 60  # days
DENSITY_BINS = 120
_DENSITY_SAMPLE = 4000  # every density is drawn from as many quantiles, so that all are equally smooth
_LAG_HOURS = (1, 2, 3, 6, 9, 12, 18, 24, 36, 48, 72, 96, 120, 168, 240)

_TIE = 1e-6  # relative; a value that lay exactly at a limit lies this near it after a change of units

_COVERED = 0.9  # of a year's days, for an observed year to count
_UNEVEN = 1.25
_REPEATS = 10  # of each day at most, so that rounding them matters little
_YEARLY_VALUES = 60_000_000
_BLOCK_VALUES = 1_000_000

Span = tuple[int, slice]  # a realisation and its days


@dataclass(frozen=True, eq=False)
class WeatherSample:
    """Whole days of weather. Steps that are not `known` hold zeros."""

    values: np.ndarray  # (series, day, step)
    known: np.ndarray  # (day, step)
    follows: np.ndarray  # (day, step) known, and straight after a known step
    joins: np.ndarray  # (day, step) where a stretch begins; in the record, where one could
    season_day: np.ndarray  # (day,)
    month: np.ndarray  # (day,) from 0
    driver: np.ndarray  # (day,) its mean over the sites
    labels: np.ndarray  # (day, step)

    def days(self, span: slice | np.ndarray) -> WeatherSample:
        return WeatherSample(self.values[:, span], *(array[span] for array in list(vars(self).values())[1:]))

    @classmethod
    def joined(cls, samples: list[WeatherSample]) -> WeatherSample:
        fields = zip(*(vars(sample).values() for sample in samples), strict=True)
        return cls(*(np.concatenate(arrays, axis=int(first == 0)) for first, arrays in enumerate(fields)))


@dataclass(frozen=True, eq=False)
class StatisticSettings:
    """What the statistics of the record and of the series must share to be comparable."""

    columns: list[RecordColumn]
    timeline: SyntheticTimeline
    seasonal: bool  # whether anomalies are taken from the seasonal cycle as well as the daily one
    lags: np.ndarray  # steps
    ranges: np.ndarray  # (series, 2) of the densities
    state_threshold: np.ndarray  # (month,)
    clusters: int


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
    """Every statistic of a sample but the annual ones, by name. `validation` lists their dimensions."""
    values, known = sample.values, sample.known
    flat = values.reshape(len(values), -1)
    sums, _ = group_sums(sample.month, values.sum(axis=2).T, 12)
    anomalies = anomalies.reshape(flat.shape)
    products = anomalies @ anomalies.T
    return {
        **distribution(sample, settings),
        "seasonal_cycle": sums.T / np.bincount(sample.month, known.sum(axis=1), 12),
        "autocorrelation": _autocorrelation(anomalies, sample, settings.lags),
        "correlation": products / np.sqrt(np.outer(products.diagonal(), products.diagonal())),
        "jump": _jumps(flat, sample, settings),
        **_spells(sample, settings),
        **(_clusters(sample, settings) if settings.clusters else {}),
    }


def distribution(sample: WeatherSample, settings: StatisticSettings) -> dict[str, np.ndarray]:
    """What does not depend on the order of the days."""
    flat, known = sample.values.reshape(len(sample.values), -1), sample.known
    ordered = np.sort(flat if known.all() else flat.compress(known.ravel(), axis=1), axis=1)
    return {
        "mean": ordered.mean(axis=1),
        "deviation": ordered.std(axis=1),
        "quantile": quantiles(ordered),
        "density": densities(ordered, settings),
        "daily_cycle": sample.values.sum(axis=1) / known.sum(axis=0),
    }


def quantiles(ordered: np.ndarray) -> np.ndarray:
    """NaN beyond what so many values can show."""
    count = ordered.shape[1]
    resolved = np.minimum(PROBABILITIES, 1 - PROBABILITIES) * count >= 0.3
    return np.where(resolved, ordered[:, np.minimum((PROBABILITIES * count).astype(int), count - 1)], np.nan)


def densities(ordered: np.ndarray, settings: StatisticSettings) -> np.ndarray:
    """Of precipitation, only where it falls."""
    curves = []
    for series, column, (low, high) in zip(ordered, settings.columns, settings.ranges, strict=True):
        if column.kind == "precipitation" and series[-1] > 0:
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


def _jumps(flat: np.ndarray, sample: WeatherSample, settings: StatisticSettings) -> np.ndarray:
    """The mean size of the change across a join."""
    joins = np.flatnonzero((sample.joins & sample.follows).ravel()[1:]) + 1
    change = np.abs(flat[:, joins] - flat[:, joins - 1])
    circular = [column.is_direction for column in settings.columns]
    change[circular] = angle_between(change[circular], 0)
    return change.sum(axis=1) / len(joins)


def _spells(sample: WeatherSample, settings: StatisticSettings) -> dict[str, np.ndarray]:
    """Of dry or low days, and of wet or high ones: the mean length, and the share that lasts 1, 2, ... days."""
    follows = follows_among(sample.follows[:, 0], np.all(sample.known, axis=1))
    wet = (sample.driver > settings.state_threshold[sample.month]).astype(int)
    return {
        "spell_mean": mean_run_lengths(follows, wet, 2),
        "spell_survival": run_survival(follows, wet, 2, LONGEST_SPELL),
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


@dataclass(frozen=True)
class WeatherWindow:
    """A stretch of `steps` in which every limit is kept. With several sites, the limits are those of the first."""

    limits: tuple[Formula, ...]
    steps: int
    record: GeneratorRecord
    position: dict[str, float]  # `lat` and `lon` where they are known, for limits such as daylight

    @classmethod
    def of(cls, record: GeneratorRecord, data: xr.Dataset, params: GenerateParams, progress: Progress) -> WeatherWindow:
        first = data.isel(site=0, missing_dims="ignore")
        limits = [limit_formula(text, first) for text in params.window_limit]
        if not limits:
            limits = (
                default_limits(first, progress) if first_variable(first, "wave_height") else [_low_state_limit(record)]
            )
        workable(limits, first, progress)  # what it refuses is refused before generating
        steps = max(math.ceil(parse_duration(params.window_length) / record.step), 1)
        return cls(
            tuple(limits), steps, record, {name: float(first[name]) for name in ("lat", "lon") if name in first.coords}
        )

    def starts(
        self, column: Callable[[int], np.ndarray], times: np.ndarray, follows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each step, whether a window opens there, and whether enough unbroken steps follow to tell."""
        columns = self.record.columns
        first = {each.variable: position for position, each in reversed(list(enumerate(columns)))}
        names = variables_in(self.limits, {name: columns[at].attrs for name, at in first.items()}) or list(first)[:1]
        series = {name: ("time", column(first[name]), columns[first[name]].attrs) for name in names}
        data, kept = xr.Dataset(series, self.position), np.empty(len(times), np.float32)
        for start, stop in zip(*run_bounds(np.diff(times, prepend=times[0]) > 0), strict=True):  # each member
            own = data.isel(time=slice(start, stop))
            own["time"] = "time", times[start:stop], time_attrs(self.record.calendar)
            kept[start:stop] = workable(self.limits, own, Progress(workers=1)).to_numpy()
        return window_starts(kept > 0, ~np.isnan(kept), follows, self.steps)

    def __str__(self) -> str:
        return f"{limits_in_words(self.limits)} for {format_duration(self.steps * self.record.step)}"


def _low_state_limit(record: GeneratorRecord) -> Formula:
    """The driver is dry, or at most its median. That is rounded to three figures in the quantity's usual units."""
    position, driver, low = int(record.drivers[0]), record.driver, record.state_threshold[0]
    if record.dry_threshold is None:
        median, usual = np.median(record.values[record.usable, position]), driver.quantity.units
        change = None if driver.quantity.is_difference or not usual else conversion(driver.units, usual)
        if change is None or change.step_power or same_units(driver.units, usual):
            low = float(f"{median:.3g}")
        else:
            low = convert(float(f"{change.apply(median):.3g}"), usual, driver.units, driver.variable)
            low += _TIE * abs(low)
    return parse_formula(f"{as_written(driver.variable)} <= {low:.8g}", "window_limit")


@dataclass(frozen=True, eq=False)
class AnnualFigures:
    mean: np.ndarray  # (year, series)
    maximum: np.ndarray  # (year, series)
    windows: np.ndarray  # (year, month) steps at which a weather window opens
    chances: np.ndarray  # (year, month) steps at which one could


def observed_sample(record: GeneratorRecord, season: GeneratedSeason, chosen: list[int]) -> WeatherSample:
    """The record's usable steps, of the `chosen` columns."""
    known = record.by_day(record.usable)
    follows = record.by_day(follows_among(record.follows, record.usable))
    values = np.where(known, record.values.T[chosen].reshape(len(chosen), *known.shape), 0)
    joins = np.zeros_like(known)
    joins[:, 0] = True
    labels = np.zeros_like(known, int) if record.labels is None else record.by_day(record.labels)
    day = np.minimum(season.locate(record.days)[1], season.length - 1)
    return WeatherSample(values, known, follows, joins, day, record.day_month, record.daily_driver, labels)


def with_even_months(sample: WeatherSample, timeline: SyntheticTimeline, progress: Progress) -> WeatherSample | None:
    """Where the record holds some months far more often than others: its days, repeated to make up whole years."""
    days = np.bincount(sample.month, sample.known.mean(axis=1), 12)
    wanted = np.bincount(timeline.season.month_of(np.arange(timeline.season.length)), timeline.coverage, 12)
    months = np.flatnonzero((days > 0) & (wanted > 0.05 * wanted.max()))
    years = days[months] / wanted[months]
    if years.max() <= _UNEVEN * years.min():
        return None
    most, fewest = months[years.argmax()], months[years.argmin()]
    progress.note(
        f"The record has {days[most]:,.0f} days of {MONTH_NAMES[most]} but {days[fewest]:,.0f} of "
        f"{MONTH_NAMES[fewest]}. The series are whole years, so its months are weighted alike in the validation."
    )
    repeats = np.zeros(12)
    repeats[months] = min(_REPEATS, _BLOCK_VALUES / sample.values.size + 1) * years.max() / years
    # Rounded so that every run of them keeps its sum.
    counts = np.diff(np.rint(np.cumsum(repeats[sample.month])), prepend=0).astype(int)
    return sample.days(np.repeat(np.arange(len(sample.month)), counts))


def synthetic_sample(series: SyntheticSeries, span: Span, chosen: list[int]) -> WeatherSample:
    """A span of the generated series, of the `chosen` columns."""
    record, timeline, days = series.record, series.timeline, span[1]
    values = np.array([record.by_day(_column(series, span, position)) for position in chosen], float)
    driver = record.by_day(series.read(record.driver.variable, *span, slice(None)))
    if driver.ndim == 3:
        driver = driver[:, :, [record.columns[position].site for position in record.drivers]].mean(axis=2)
    known = np.ones(values.shape[1:], bool)
    labels = np.zeros_like(known, np.int16)
    if record.labels is not None:
        labels = record.by_day(series.read("source_cluster", *span))
    follows, joins = record.by_day(_follows(series, days)), record.by_day(_joins(series, span))
    return WeatherSample(
        values, known, follows, joins, timeline.season_day[days], timeline.month[days], driver.mean(axis=1), labels
    )


def spans_of(series: SyntheticSeries, years: int, most_years: int, *, whole: bool) -> list[Span]:
    """The run's first `most_years`, cut into spans of `years`. With `whole`, no shorter span ends a realisation."""
    starts = series.timeline.year_starts
    length = len(starts) - 1
    firsts = range(0, length - years + 1 if whole else length, years)
    count = min(max(most_years // min(years, length), 1), series.realisations * len(firsts))
    spans = ((number // len(firsts), firsts[number % len(firsts)]) for number in range(count))
    return [(realisation, slice(starts[first], starts[min(first + years, length)])) for realisation, first in spans]


def observed_years(
    record: GeneratorRecord, season: GeneratedSeason, sample: WeatherSample, window: WeatherWindow
) -> AnnualFigures:
    """The annual figures are NaN for a year with too few days."""
    year = season.locate(record.days)[0] + 20_000 * record.member[:: record.steps_per_day]
    starts = np.flatnonzero(np.diff(year, prepend=year[0] - 1))
    steps = np.add.reduceat(sample.known.sum(axis=1), starts)
    steps = np.where(steps >= _COVERED * season.length * record.steps_per_day, steps, np.nan)[:, None]
    mean = np.add.reduceat(sample.values.sum(axis=2), starts, axis=1).T / steps
    maximum = np.maximum.reduceat(np.where(sample.known, sample.values, -np.inf).max(axis=2), starts, axis=1).T
    opens = window.starts(lambda position: record.values[:, position], record.times, sample.follows.ravel())
    counts = (_by_month(each & record.usable, starts, record.day_month) for each in opens)
    return AnnualFigures(mean, np.where(np.isnan(steps), np.nan, maximum), *counts)


def synthetic_years(
    series: SyntheticSeries, chosen: list[int], window: WeatherWindow, progress: Progress
) -> tuple[AnnualFigures, np.ndarray, float]:
    """Also how many copied stretches last up to 1, 2, ... days, and their mean length in days."""
    timeline = series.timeline
    year_values = timeline.season.length * timeline.steps_per_day * len(chosen)

    def sum_up(span: Span) -> tuple[np.ndarray, ...]:
        year, month = timeline.year[span[1]], timeline.month[span[1]]
        starts = np.flatnonzero(np.diff(year, prepend=-1))
        edges, steps = starts * timeline.steps_per_day, len(year) * timeline.steps_per_day
        columns = {position: _column(series, span, position) for position in chosen}
        mean = np.transpose([np.add.reduceat(values, edges, dtype=float) for values in columns.values()])
        maximum = np.transpose([np.maximum.reduceat(values, edges) for values in columns.values()])
        opens = window.starts(
            lambda position: columns[position] if position in columns else _column(series, span, position),
            (timeline.days[span[1], None] + np.arange(0, DAY, timeline.step)).ravel(),
            _follows(series, span[1]),
        )
        stretches = np.diff(np.flatnonzero(_joins(series, span)), append=steps) / timeline.steps_per_day
        counts = (_by_month(each, starts, month) for each in opens)
        return mean / np.diff(edges, append=steps)[:, None], maximum, *counts, stretches

    spans = spans_of(series, max(_BLOCK_VALUES // year_values, 1), _YEARLY_VALUES // year_values, whole=False)
    *yearly, stretches = (np.concatenate(parts) for parts in zip(*progress.map(sum_up, spans), strict=True))
    counts = np.bincount(np.minimum(np.ceil(stretches), LONGEST_SPELL).astype(int) - 1, minlength=LONGEST_SPELL)
    return AnnualFigures(*yearly), counts, float(stretches.mean())


def _by_month(steps: np.ndarray, year_starts: np.ndarray, month: np.ndarray) -> np.ndarray:
    year = np.repeat(np.arange(len(year_starts)), np.diff(year_starts, append=len(month)))
    counts = steps.reshape(len(month), -1).sum(axis=1)
    return np.bincount(12 * year + month, counts, 12 * len(year_starts)).reshape(-1, 12)


def _column(series: SyntheticSeries, span: Span, position: int) -> np.ndarray:
    column = series.record.columns[position]
    return series.read(column.variable, *span, column.site)


def _follows(series: SyntheticSeries, days: slice) -> np.ndarray:
    follows = np.ones((days.stop - days.start, series.timeline.steps_per_day), bool)
    follows[:, 0] = series.timeline.follows[days]
    follows[0, 0] = False
    return follows.ravel()


def _joins(series: SyntheticSeries, span: Span) -> np.ndarray:
    joins = ~follows_on(series.read("source_time", *span), series.record.step)
    if "source_member" in series.sources:
        joins[1:] |= np.diff(series.read("source_member", *span)) != 0
    return joins
