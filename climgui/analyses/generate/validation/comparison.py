"""Each statistic of the record beside that of the series, with the chance variation of both."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from climgui.analyses.generate.annual import (
    FEWEST_WAVELET_YEARS,
    WaveletSpectrum,
    mean_power,
    wavelet_spectrum,
    wavelet_transform,
)
from climgui.analyses.generate.limits import PhysicalLimits
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import SyntheticSeries
from climgui.analyses.generate.validation import statistics
from climgui.analyses.generate.validation.samples import (
    Span,
    ValidatedSeries,
    WeatherSample,
    calendar_years,
    observed_sample,
    spans_of,
    synthetic_sample,
    with_even_months,
)
from climgui.analyses.generate.validation.statistics import StatisticSettings
from climgui.analyses.generate.validation.windows import WeatherWindow
from climgui.analyses.generate.validation.years import FEWEST_YEARS, AnnualFigures
from climgui.cf.seasons import nearly_whole
from climgui.core.progress import Progress
from climgui.stats.sampling import FEWEST_BLOCKS, mean_interval

DETAILED_VALUES = 3_000_000
WANTED_SAMPLES, _MOST_SAMPLES = 10, 20
_YEARLY_VALUES, _BLOCK_VALUES = 60_000_000, 1_000_000
_RECORD_BLOCKS, _BLOCK_YEARS = 10, 30  # more years, as in a large ensemble, would show their scatter no better
_OF_FEW_YEARS = ("window_cycle", "window_share", "waiting_time")

Statistics = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class ValidationBasis:
    """What a run is judged against."""

    observed: GeneratorRecord
    expected: GeneratorRecord  # the record in the climate that was asked for; `observed` itself with no change
    limits: PhysicalLimits
    window: WeatherWindow
    changes_spells: bool = False  # which no change of the record's values can stand for
    ramps: bool = False


@dataclass(frozen=True, eq=False)
class ComparedStatistic:
    """One statistic of the record, of the whole synthetic run, and of samples cut from that run."""

    expected: np.ndarray
    margin: np.ndarray  # half the width of its 90% interval, for the shortness of the record; NaN under three years
    synthetic: np.ndarray  # from all the samples together
    samples: np.ndarray  # (sample, ...)
    coverage: float  # the share that those samples make of all that gave `synthetic`
    length: float  # of a sample, as a share of the record's

    def spread(self) -> np.ndarray:
        """The samples' 5th percentile, the synthetic value, and their 95th."""
        count = np.isfinite(self.samples).sum(axis=0)
        ordered = np.sort(self.samples, axis=0)
        ends = [np.take_along_axis(ordered, np.rint(p * (count - 1)).astype(int)[None], 0)[0] for p in (0.05, 0.95)]
        low, high = (np.where(count >= FEWEST_BLOCKS, end, np.nan) for end in ends)
        return np.array([low, self.synthetic, high])

    def error(self, *, held_out: bool = False) -> np.ndarray:
        """The standard error of the synthetic value; infinite where there are too few samples to tell.

        Against a record that was `held_out`, the chance of that record and of the one fitted to are added.
        """
        count = np.isfinite(self.samples).sum(axis=0)
        squares = np.nansum((self.samples - np.nansum(self.samples, axis=0) / count) ** 2, axis=0)
        share = self.coverage / count + (2 * self.length if held_out else 0)
        return np.where(count >= FEWEST_BLOCKS, np.sqrt(squares / (count - 1) * share), np.inf)

    def __getitem__(self, key: tuple[int, ...]) -> ComparedStatistic:
        sides = self.expected[key], self.margin[key], self.synthetic[key]
        return ComparedStatistic(
            *sides, np.moveaxis(np.moveaxis(self.samples, 0, -1)[key], -1, 0), self.coverage, self.length
        )


class RecordComparison:
    """Every `ComparedStatistic` by name. Of a long run, only spans that are spread over it count."""

    def __init__(self, series: SyntheticSeries, basis: ValidationBasis, progress: Progress) -> None:
        self.series, self.basis, self.chosen = series, basis, ValidatedSeries.of(series.record)
        timeline, record = series.timeline, basis.expected
        self.sample = observed_sample(record, timeline.season, self.chosen)
        self.record_years = np.count_nonzero(self.sample.known) / timeline.steps_per_day / timeline.coverage.sum()
        self._year_values = timeline.season.length * timeline.steps_per_day * len(self.chosen.columns)
        self.statistics = self._in_detail(progress.part(0, 0.7))
        self.seen = self._yearly(self.sample)
        years = max(_BLOCK_VALUES // self._year_values, FEWEST_YEARS)
        spans = spans_of(series, years, _YEARLY_VALUES // self._year_values, whole=False)
        self.made = AnnualFigures.joined(progress.part(0.7, 1).map(lambda span: self._yearly(self._of(span)), spans))
        self.statistics |= self._by_year()
        self.observed, self.observed_years = {name: each.expected for name, each in self.statistics.items()}, self.seen
        if basis.observed is not record:
            unchanged = observed_sample(basis.observed, timeline.season, self.chosen)
            self.observed_years = self._yearly(unchanged)
            self.observed = self._of_record(unchanged, progress.without_notes())[0] | self.observed_years.statistics()
        self.spectrum: WaveletSpectrum | None = None
        self._add_wavelets()

    def _of(self, span: Span) -> WeatherSample:
        return synthetic_sample(self.series, span, self.chosen, self.basis.expected.state_threshold)

    def _yearly(self, sample: WeatherSample) -> AnnualFigures:
        with np.errstate(invalid="ignore", divide="ignore"):
            return AnnualFigures.of(sample, self.chosen, self.series.timeline, self.basis.window, self.basis.limits)

    def _describe(self, sample: WeatherSample, anomalies: np.ndarray) -> Statistics:
        with np.errstate(invalid="ignore", divide="ignore"):
            return statistics.describe(sample, anomalies, self.settings)

    def _of_record(self, sample: WeatherSample, progress: Progress) -> tuple[Statistics, np.ndarray]:
        anomalies = statistics.anomalies_of(sample, self.settings)
        found = self._describe(sample, anomalies)
        if self.settings.seasonal and (even := with_even_months(sample, self.settings.timeline, progress)):
            found |= statistics.distribution(even, self.settings)
        return found, anomalies

    def _in_detail(self, progress: Progress) -> dict[str, ComparedStatistic]:
        series = self.series
        years = len(series.timeline.year_starts) - 1
        most_years = min(max(DETAILED_VALUES // self._year_values, FEWEST_YEARS), years * series.realisations)
        self.sample_years = max(min(round(self.record_years), years, most_years // WANTED_SAMPLES), 1)
        spans = spans_of(series, self.sample_years, most_years, whole=True)
        self.detailed_years = len(spans) * self.sample_years
        pooled = WeatherSample.joined(progress.part(0, 0.1).map(self._of, spans))
        edges = np.cumsum([0, *(days.stop - days.start for _, days in spans)]).tolist()
        parts = list(map(slice, edges, edges[1:]))[:: -(-len(spans) // _MOST_SAMPLES)]
        self.settings = self._settings(pooled)
        seen, own_anomalies = self._of_record(self.sample, progress)
        anomalies = statistics.anomalies_of(pooled, self.settings)
        blocks, described = self._record_blocks()
        tasks = [(pooled.days(days), anomalies[:, days]) for days in (slice(None), *parts)]
        tasks += [(self.sample.days(days), own_anomalies[:, days]) for days in blocks]
        made, *each = progress.part(0.2, 1).map(lambda task: self._describe(*task), tasks)
        weights = np.array([np.count_nonzero(self.sample.known[days]) for days in blocks])
        shares = len(parts) / len(spans), self.sample_years / self.record_years
        return {
            name: ComparedStatistic(
                value,
                described**0.5 * _margin([one[name] for one in each[len(parts) :]], weights, np.shape(value)),
                made[name],
                np.array([one[name] for one in each[: len(parts)]]),
                *shares,
            )
            for name, value in seen.items()
        }

    def _record_blocks(self) -> tuple[list[np.ndarray], float]:
        """The record's days in up to ten blocks of whole years, and the share of its years that those make."""
        starts = self.sample.year_starts
        stops, steps = np.append(starts[1:], len(self.sample.year)), np.add.reduceat(self.sample.known.sum(1), starts)
        # A part of a year would add its season to the scatter between years.
        years = np.flatnonzero(nearly_whole(steps, np.median(steps[steps > 0]) if self.settings.seasonal else 0))
        blocks = [own[:_BLOCK_YEARS] for own in self._year_blocks(years)]
        if len(blocks) < FEWEST_BLOCKS:
            return [], 1
        days = [np.concatenate([np.arange(starts[year], stops[year]) for year in own]) for own in blocks]
        return days, sum(map(len, blocks)) / len(years)

    def _year_blocks(self, years: np.ndarray) -> list[np.ndarray]:
        """These of the sample's years in up to ten blocks. One year at several pooled sites is never parted."""
        names = self.sample.year[self.sample.year_starts[years]]
        if self.basis.observed.pooled_sites > 1:
            names = calendar_years(names)
        distinct = np.unique(names)
        return [years[np.isin(names, own)] for own in np.array_split(distinct, min(len(distinct), _RECORD_BLOCKS))]

    def _settings(self, pooled: WeatherSample) -> StatisticSettings:
        record, ranges = self.basis.observed, []
        # The whole record's range, so that a generic series fits beside a cluster's.
        rows = np.flatnonzero(record.complete)
        rows = rows[:: len(rows) // 20_000 | 1]
        whole = self.chosen.stacked(lambda position: record.values[rows, position], rows.shape)
        for column, real, made in zip(self.chosen.columns, whole, pooled.flat, strict=True):
            ends = np.array([np.quantile(side, [0.0005, 0.9995]) for side in (real, made[:: len(made) // 20_000 | 1])])
            margin = 0.05 * np.ptp(ends) or 0.5
            low, high = max(ends.min() - margin, column.floor), min(ends.max() + margin, column.ceiling)
            ranges.append((column.floor, column.ceiling) if column.is_direction else (low, max(high, low + margin)))
        return StatisticSettings(
            self.chosen.columns,
            self.series.timeline,
            record.cluster is None,
            statistics.lags_for(record.step),
            np.array(ranges),
            statistics.event_thresholds(self.sample),
            len(record.cluster_names) if record.switches else 0,
        )

    def _by_year(self) -> dict[str, ComparedStatistic]:
        """The record's margins come from leaving out each block of its years in turn (jackknife)."""
        seen, made = self.seen, self.made
        years = min(round(self.record_years), len(made) // WANTED_SAMPLES)
        years = max(years, FEWEST_YEARS if len(made) >= FEWEST_YEARS * FEWEST_BLOCKS else 1)
        parts = list(pairwise(range(0, len(made) + 1, years)))
        samples = [made[slice(*part)].statistics() for part in parts[:: -(-len(parts) // _MOST_SAMPLES)]]
        held = np.flatnonzero(seen.steps.any(axis=1))
        blocks = self._year_blocks(held)
        others = [seen[np.setdiff1d(held, block)].statistics() for block in blocks]
        ours, shares = made.statistics(), (len(samples) * years / len(made), years / self.record_years)
        has_years = min(np.count_nonzero(seen.covered), np.count_nonzero(made.covered)) >= FEWEST_YEARS
        return {
            name: ComparedStatistic(
                value,
                (len(blocks) - 1) * _margin([one[name] for one in others], np.ones(len(blocks)), np.shape(value)),
                ours[name],
                np.array([one[name] for one in samples]),
                *shares,
            )
            for name, value in seen.statistics().items()
            if has_years or name in _OF_FEW_YEARS
        }

    def _add_wavelets(self) -> None:
        annual, years = (
            self.observed_years.mean[self.observed_years.covered, 0],
            len(self.series.timeline.year_starts) - 1,
        )
        if not (FEWEST_WAVELET_YEARS <= len(annual) <= min(years, len(self.made)) and annual.std() > 0):
            return
        self.spectrum = spectrum = wavelet_spectrum(annual)
        runs = [self.made.mean[first : first + years, 0] for first in range(0, len(self.made), years)]
        pieces = np.concatenate([run[: len(run) - len(run) % len(annual)].reshape(-1, len(annual)) for run in runs])
        power = mean_power(wavelet_transform(pieces[:100], spectrum.periods)).T
        self.observed["wavelet_power"] = spectrum.power
        found = ComparedStatistic(spectrum.power, spectrum.power * np.nan, power.mean(axis=0), power, 1, 1)
        expected = self.seen.mean[self.seen.covered, 0]
        if self.seen is not self.observed_years and len(expected) == len(annual):
            found = replace(found, expected=wavelet_spectrum(expected).power)
        self.statistics["wavelet_power"] = found


def _margin(blocks: list[np.ndarray], weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Half the width of the interval of a statistic, from its value in each block of years."""
    if len(blocks) < FEWEST_BLOCKS:
        return np.full(shape, np.nan)
    values = np.array(blocks)
    mean, _, upper = mean_interval(np.nan_to_num(values), np.isfinite(values), weights)
    return upper - mean
