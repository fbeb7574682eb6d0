"""Whole days of the record or of the series, in one form, so that the same code describes both."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.season import GeneratedSeason, SyntheticTimeline
from climgui.analyses.generate.series import SyntheticSeries
from climgui.analyses.generate.weather import polar_columns, wind_columns
from climgui.cf.time_axis import follows_on
from climgui.core.durations import MONTH_NAMES
from climgui.core.progress import Progress
from climgui.stats.runs import follows_among

_MOST_SITES = 3
_MOST_SERIES = 30  # beyond which only the first site of each variable is validated
_UNEVEN = 1.25
_REPEATS = 10  # of each day at most, so that rounding them matters little
_REPEATED_VALUES = 1_000_000
_MEMBERS_APART = 10**13  # added to a year or a time for each member

Span = tuple[int, slice]  # a realisation and its days


@dataclass(frozen=True, eq=False)
class ValidatedSeries:
    """The driver, every other variable at a few sites, and then the speed of each wind that is given as u and v."""

    positions: list[int]  # of the record's columns
    winds: list[tuple[int, int, float]]  # east and north among `positions`, and the scale from north's units to east's
    columns: list[RecordColumn]  # a speed has no `variable`

    @classmethod
    def of(cls, record: GeneratorRecord) -> ValidatedSeries:
        sites = [record.columns[position].site for position in record.drivers]
        sites = sites[:: -(-len(sites) // _MOST_SITES)]
        firsts = {column.variable: n for n, column in reversed(list(enumerate(record.columns)))}
        positions = list(dict.fromkeys([int(record.drivers[0]), *sorted(firsts.values())]))
        others = [n for site in sites for n, column in enumerate(record.columns) if column.site == site]
        positions = list(dict.fromkeys(positions + others))[: max(_MOST_SERIES, len(positions))]
        columns, winds = [record.columns[position] for position in positions], []
        for east, north in wind_columns(record):
            if east in positions and north in positions:
                first, second = record.columns[east], record.columns[north]
                scale = float(second.in_units_of(first, np.ones(1))[0])
                winds.append((positions.index(east), positions.index(north), scale))
                name = f"speed of {first.variable} and {second.name}"
                columns.append(replace(polar_columns(first)[0], name=name, variable=""))
        return cls(positions, winds, columns)

    def stacked(self, read: Callable[[int], np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
        """(series, *shape), where `read` gives the record's column at a position."""
        values = np.empty((len(self.columns), *shape))
        for row, position in enumerate(self.positions):
            values[row] = read(position).reshape(shape)
        for row, (east, north, scale) in enumerate(self.winds, len(self.positions)):
            np.sqrt(values[east] ** 2 + (scale * values[north]) ** 2, out=values[row])
        return values


@dataclass(frozen=True, eq=False)
class WeatherSample:
    """Whole days of weather. Steps that are not `known` hold zeros."""

    values: np.ndarray  # (series, day, step)
    known: np.ndarray  # (day, step)
    follows: np.ndarray  # (day, step) known, and straight after a known step
    joins: np.ndarray  # (day, step) where a stretch begins; in the record, where one could
    labels: np.ndarray  # (day, step)
    time: np.ndarray  # (day,) of its first step
    source: np.ndarray  # (day,) a number for the record's day that it is, or that it was drawn from
    year: np.ndarray  # (day,) a number that changes with each year and member
    season_day: np.ndarray  # (day,)
    month: np.ndarray  # (day,) from 0
    wet: np.ndarray  # (day,) 1 where the driver is wet or high

    def days(self, span: slice | np.ndarray) -> WeatherSample:
        return WeatherSample(self.values[:, span], *(array[span] for array in list(vars(self).values())[1:]))

    @classmethod
    def joined(cls, samples: list[WeatherSample]) -> WeatherSample:
        fields = zip(*(vars(sample).values() for sample in samples), strict=True)
        return cls(*(np.concatenate(arrays, axis=int(first == 0)) for first, arrays in enumerate(fields)))

    @property
    def flat(self) -> np.ndarray:
        """(series, step)"""
        return self.values.reshape(len(self.values), -1)

    @property
    def year_starts(self) -> np.ndarray:
        """(year,) the position of its first day."""
        return np.flatnonzero(np.diff(self.year, prepend=self.year[0] - 1))


def calendar_years(years: np.ndarray) -> np.ndarray:
    """A `WeatherSample`'s years, without what tells its members apart."""
    return years % _MEMBERS_APART


def observed_sample(record: GeneratorRecord, season: GeneratedSeason, chosen: ValidatedSeries) -> WeatherSample:
    """The record's usable steps."""
    year, day = season.locate(record.days)
    known = record.by_day(record.usable) & (day < season.length)[:, None]
    follows = record.by_day(follows_among(record.follows, known.ravel()))
    values = chosen.stacked(lambda position: record.values[:, position], known.shape)
    values[:, ~known] = 0
    joins = np.zeros_like(known)
    joins[:, 0] = True
    labels = np.zeros_like(known, np.int16) if record.labels is None else record.by_day(record.labels)
    year = year + _MEMBERS_APART * record.member[:: record.steps_per_day].astype(np.int64)
    dates = record.days, np.arange(len(day)), year, np.minimum(day, season.length - 1), record.day_month
    return WeatherSample(values, known, follows, joins, labels, *dates, record.day_kinds % 2)


def synthetic_sample(
    series: SyntheticSeries, span: Span, chosen: ValidatedSeries, state_threshold: np.ndarray
) -> WeatherSample:
    """A span of the series. Days above the (month,) `state_threshold` are wet or high."""
    record, timeline, days = series.record, series.timeline, span[1]
    known, month = np.ones((days.stop - days.start, timeline.steps_per_day), bool), timeline.month[days]
    values = chosen.stacked(
        lambda n: series.read(record.columns[n].variable, *span, record.columns[n].site), known.shape
    )
    driver = values[0]
    if len(record.drivers) > 1:
        sites = [record.columns[position].site for position in record.drivers]
        driver = series.read(record.driver.variable, *span, slice(None))[:, sites].reshape(len(month), -1)
    labels = np.zeros_like(known, np.int16)
    if record.labels is not None:
        labels = record.by_day(series.read("source_cluster", *span))
    follows = known.copy()
    follows[:, 0] = timeline.follows[days]
    follows[0, 0] = False
    source = series.read("source_time", *span)
    if "source_member" in series.sources:
        source = source + _MEMBERS_APART * series.read("source_member", *span).astype(np.int64)
    joins = record.by_day(~follows_on(source, record.step))
    dates = (
        timeline.days[days],
        source[:: timeline.steps_per_day],
        timeline.year[days],
        timeline.season_day[days],
        month,
    )
    wet = (driver.mean(axis=1, dtype=float) > state_threshold[month]).astype(int)
    return WeatherSample(values, known, follows, joins, labels, *dates, wet)


def spans_of(series: SyntheticSeries, years: int, most_years: int, *, whole: bool) -> list[Span]:
    """Spans of `years`, spread evenly over the run, that make at most `most_years`. With `whole`, none is shorter."""
    starts = series.timeline.year_starts
    length = len(starts) - 1
    firsts = range(0, length - years + 1 if whole else length, years)
    total = series.realisations * len(firsts)
    count = total if most_years >= length * series.realisations else max(most_years // min(years, length), 1)
    count = min(count, total)
    # Realisations take turns, so that the spans also cover the dates of a ramp evenly.
    numbers = ((2 * np.arange(count) + 1) * total // (2 * count)).tolist()
    spans = sorted((number % series.realisations, firsts[number // series.realisations]) for number in numbers)
    return [(realisation, slice(starts[first], starts[min(first + years, length)])) for realisation, first in spans]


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
    repeats[months] = min(_REPEATS, _REPEATED_VALUES / sample.values.size + 1) * years.max() / years
    # Rounded so that every run of them keeps its sum.
    counts = np.diff(np.rint(np.cumsum(repeats[sample.month])), prepend=0).astype(int)
    return sample.days(np.repeat(np.arange(len(sample.month)), counts))
