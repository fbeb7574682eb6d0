"""Cutting the record and the synthetic series into samples, and summing them up year by year."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import Series
from climgui.analyses.generate.statistics import LONGEST_SPELL, Sample
from climgui.analyses.generate.timeline import Cycle
from climgui.analyses.generate.windows import Window
from climgui.cf.calendars import MONTH_NAMES
from climgui.core.progress import Progress
from climgui.stats.runs import follows_among

_COVERED = 0.9  # of a year's days, for an observed year to count
_UNEVEN = 1.25
_REPEATS = 10  # of each day at most, so that rounding them matters little
_YEARLY_VALUES = 60_000_000
_BLOCK_VALUES = 1_000_000

Span = tuple[int, slice]  # a realisation and its days


@dataclass(frozen=True, eq=False)
class Years:
    mean: np.ndarray  # (year, series)
    maximum: np.ndarray  # (year, series)
    windows: np.ndarray  # (year, month) steps at which a weather window opens
    chances: np.ndarray  # (year, month) steps at which one could


def observed_sample(record: GeneratorRecord, cycle: Cycle, chosen: list[int]) -> Sample:
    known = record.by_day(record.usable)
    follows = record.by_day(follows_among(record.follows, record.usable))
    values = np.where(known, record.values.T[chosen].reshape(len(chosen), *known.shape), 0)
    joins = np.zeros_like(known)
    joins[:, 0] = True
    labels = np.zeros_like(known, int) if record.labels is None else record.by_day(record.labels)
    day = np.minimum(cycle.locate(record.days)[1], cycle.length - 1)
    return Sample(values, known, follows, joins, day, record.day_month, record.daily_driver, labels)


def with_even_months(sample: Sample, cycle: Cycle, progress: Progress) -> Sample | None:
    """Where the record holds some months far more often than others: its days, repeated to make up whole years."""
    days = np.bincount(sample.month, sample.known.mean(axis=1), 12)
    wanted = np.bincount(cycle.month_of(np.arange(cycle.length)), minlength=12)
    months = np.flatnonzero((days > 0) & (wanted > 0))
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
    return sample.days(np.repeat(np.arange(len(sample.month)), _whole_counts(repeats[sample.month])))


def _whole_counts(shares: np.ndarray) -> np.ndarray:
    """Rounded so that every run of them keeps its sum."""
    return np.diff(np.rint(np.cumsum(shares)), prepend=0).astype(int)


def synthetic_sample(series: Series, span: Span, chosen: list[int]) -> Sample:
    record, timeline, days = series.record, series.timeline, span[1]
    values = np.array([record.by_day(_column(series, span, position)) for position in chosen], float)
    driver = record.by_day(series.read(record.columns[record.drivers[0]].variable, *span, slice(None)))
    if driver.ndim == 3:
        driver = driver[:, :, [record.columns[position].site for position in record.drivers]].mean(axis=2)
    known = np.ones(values.shape[1:], bool)
    labels = np.zeros_like(known, np.int16)
    if record.labels is not None:
        labels = record.by_day(series.read("source_cluster", *span))
    follows, joins = record.by_day(_follows(series, days)), record.by_day(_joins(series, span))
    return Sample(
        values, known, follows, joins, timeline.cycle_day[days], timeline.month[days], driver.mean(axis=1), labels
    )


def spans_of(series: Series, years: int, most_years: int, *, whole: bool) -> list[Span]:
    """The run's first `most_years`, cut into spans of `years`. With `whole`, no shorter span ends a realisation."""
    starts = series.timeline.year_starts
    length = len(starts) - 1
    firsts = range(0, length - (years - 1) * whole, years)
    count = min(max(most_years // min(years, length), 1), series.realisations * len(firsts))
    spans = ((number // len(firsts), firsts[number % len(firsts)]) for number in range(count))
    return [(realisation, slice(starts[first], starts[min(first + years, length)])) for realisation, first in spans]


def observed_years(record: GeneratorRecord, cycle: Cycle, sample: Sample, window: Window) -> Years:
    """The annual figures are NaN for a year with too few days."""
    year = cycle.locate(record.days)[0] + 20_000 * record.member[:: record.steps_per_day]
    starts = np.flatnonzero(np.diff(year, prepend=year[0] - 1))
    steps = np.add.reduceat(sample.known.sum(axis=1), starts)
    steps = np.where(steps >= _COVERED * cycle.length * record.steps_per_day, steps, np.nan)[:, None]
    mean = np.add.reduceat(sample.values.sum(axis=2), starts, axis=1).T / steps
    maximum = np.maximum.reduceat(np.where(sample.known, sample.values, -np.inf).max(axis=2), starts, axis=1).T
    opens = window.starts(lambda position: record.values[:, position], sample.follows.ravel())
    counts = (_by_month(each & record.usable, starts, record.day_month) for each in opens)
    return Years(mean, np.where(np.isnan(steps), np.nan, maximum), *counts)


def synthetic_years(
    series: Series, chosen: list[int], window: Window, progress: Progress
) -> tuple[Years, np.ndarray, float]:
    """Also how many copied stretches last up to 1, 2, ... days, and their mean length in days."""
    timeline = series.timeline
    year_values = timeline.cycle.length * timeline.steps_per_day * len(chosen)

    def sum_up(span: Span) -> tuple[np.ndarray, ...]:
        year, month = timeline.year[span[1]], timeline.month[span[1]]
        starts = np.flatnonzero(np.diff(year, prepend=-1))
        edges, steps = starts * timeline.steps_per_day, len(year) * timeline.steps_per_day
        columns = {position: _column(series, span, position) for position in chosen}
        mean = np.transpose([np.add.reduceat(values, edges, dtype=float) for values in columns.values()])
        maximum = np.transpose([np.maximum.reduceat(values, edges) for values in columns.values()])
        opens = window.starts(
            lambda position: columns[position] if position in columns else _column(series, span, position),
            _follows(series, span[1]),
        )
        stretches = np.diff(np.flatnonzero(_joins(series, span)), append=steps) / timeline.steps_per_day
        counts = (_by_month(each, starts, month) for each in opens)
        return mean / np.diff(edges, append=steps)[:, None], maximum, *counts, stretches

    spans = spans_of(series, max(_BLOCK_VALUES // year_values, 1), _YEARLY_VALUES // year_values, whole=False)
    *yearly, stretches = (np.concatenate(parts) for parts in zip(*progress.map(sum_up, spans), strict=True))
    counts = np.bincount(np.minimum(np.ceil(stretches), LONGEST_SPELL).astype(int) - 1, minlength=LONGEST_SPELL)
    return Years(*yearly), counts, float(stretches.mean())


def _by_month(steps: np.ndarray, year_starts: np.ndarray, month: np.ndarray) -> np.ndarray:
    year = np.repeat(np.arange(len(year_starts)), np.diff(year_starts, append=len(month)))
    counts = steps.reshape(len(month), -1).sum(axis=1)
    return np.bincount(12 * year + month, counts, 12 * len(year_starts)).reshape(-1, 12)


def _column(series: Series, span: Span, position: int) -> np.ndarray:
    column = series.record.columns[position]
    return series.read(column.variable, *span, column.site)


def _follows(series: Series, days: slice) -> np.ndarray:
    follows = np.ones((days.stop - days.start, series.timeline.steps_per_day), bool)
    follows[:, 0] = series.timeline.follows[days]
    follows[0, 0] = False
    return follows.ravel()


def _joins(series: Series, span: Span) -> np.ndarray:
    joins = np.append(True, np.diff(series.read("source_time", *span)) != series.record.step)
    if "source_member" in series.sources:
        joins[1:] |= np.diff(series.read("source_member", *span)) != 0
    return joins
