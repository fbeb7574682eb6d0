"""Each statistic of the record, set against the synthetic series and their spread."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate import statistics, wavelets
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.samples import (
    Years,
    observed_sample,
    observed_years,
    spans_of,
    synthetic_sample,
    synthetic_years,
    with_even_months,
)
from climgui.analyses.generate.series import Series
from climgui.analyses.generate.statistics import Frame, Sample
from climgui.analyses.generate.windows import Window
from climgui.core.progress import Progress

RETURN_PERIODS = np.array([1.1, 1.5, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000])
_MOST_SERIES = 30
_MOST_SITES = 3
_DETAILED_VALUES = 3_000_000
_SAMPLES = 10, 20  # wanted, and most
_FEWEST_SAMPLES = _FEWEST_YEARS = 3


@dataclass(frozen=True, eq=False)
class Statistic:
    observed: np.ndarray
    synthetic: np.ndarray  # from all the samples together
    samples: np.ndarray  # (sample, ...)
    coverage: float = 1.0  # the share that those samples make of all that gave `synthetic`

    def spread(self) -> np.ndarray:
        """The samples' 5th percentile, the synthetic value, and their 95th."""
        count = np.isfinite(self.samples).sum(axis=0)
        ordered = np.sort(self.samples, axis=0)
        ends = [np.take_along_axis(ordered, np.rint(p * (count - 1)).astype(int)[None], 0)[0] for p in (0.05, 0.95)]
        low, high = (np.where(count >= _FEWEST_SAMPLES, end, np.nan) for end in ends)
        return np.array([low, self.synthetic, high])

    def error(self) -> np.ndarray:
        """The standard error of the synthetic value; infinite where there are too few samples to tell."""
        if len(self.samples) < _FEWEST_SAMPLES:
            return np.full(np.shape(self.synthetic), np.inf)
        return np.nan_to_num(self.samples.std(axis=0) * np.sqrt(self.coverage / (len(self.samples) - 1)))

    def __getitem__(self, key: tuple[int | slice, ...]) -> Statistic:
        return Statistic(self.observed[key], self.synthetic[key], self.samples[(slice(None), *key)], self.coverage)


class Comparison:
    def __init__(self, series: Series, window: Window, progress: Progress) -> None:
        record, cycle = series.record, series.timeline.cycle
        self.record, self.window, self.chosen = record, window, _chosen_columns(record)
        observed = observed_sample(record, cycle, self.chosen)
        years = int(series.timeline.year[-1]) + 1
        record_years = max(round(observed.known.mean() * len(record.days) / cycle.length), 1)
        most_years = max(_DETAILED_VALUES // (cycle.length * record.steps_per_day * len(self.chosen)), 3)
        most_years = min(most_years, years * series.realisations)
        self.sample_years = max(min(record_years, years, most_years // _SAMPLES[0]), 1)
        spans = spans_of(series, self.sample_years, most_years, whole=True)
        samples = progress.part(0, 0.1).map(lambda span: synthetic_sample(series, span, self.chosen), spans)
        pooled = Sample.joined(samples)
        edges = np.cumsum([0, *(len(sample.month) for sample in samples[: _SAMPLES[1]])])
        del samples
        self.detailed_years = len(spans) * self.sample_years
        self.frame = _frame(series, self.chosen, pooled)
        self.statistics = _in_detail(observed, pooled, list(map(slice, edges, edges[1:])), self.frame, progress)

        seen = observed_years(record, cycle, observed, window)
        made, self.stretch_counts, self.stretch = synthetic_years(series, self.chosen, window, progress.part(0.7, 1))
        self.annual_years = len(made.mean)
        self.observed_maxima = np.sort(seen.maximum[np.isfinite(seen.mean[:, 0])], axis=0)
        self.statistics |= _by_year(seen, made, max(min(record_years, len(made.mean) // _SAMPLES[0]), 1))
        self.spectrum: wavelets.Spectrum | None = None
        annual = seen.mean[np.isfinite(seen.mean[:, 0]), 0]
        if wavelets.FEWEST_YEARS <= len(annual) <= min(years, len(made.mean)) and annual.std() > 0:
            self.spectrum = wavelets.spectrum(annual)
            runs = [made.mean[first : first + years, 0] for first in range(0, len(made.mean), years)]
            pieces = np.concatenate([_cut(run, len(annual)) for run in runs])[:100]
            power = wavelets.mean_power(wavelets.transform(pieces, self.spectrum.periods)).T
            self.statistics["wavelet_power"] = Statistic(self.spectrum.power, power.mean(axis=0), power)


def _chosen_columns(record: GeneratorRecord) -> list[int]:
    """The driver first, then every variable at the first site, and so on through a few more sites."""
    sites = [record.columns[position].site for position in record.drivers]
    sites = sites[:: -(-len(sites) // _MOST_SITES)]
    others = [i for site in sites for i, column in enumerate(record.columns) if column.site == site]
    return list(dict.fromkeys([int(record.drivers[0]), *others]))[:_MOST_SERIES]


def _frame(series: Series, chosen: list[int], pooled: Sample) -> Frame:
    record = series.record
    columns, ranges = [record.columns[position] for position in chosen], []
    for position, column, made in zip(chosen, columns, pooled.values, strict=True):
        # The whole record's range, so that a generic series fits beside a cluster's.
        sides = (record.values[record.complete, position], made.ravel())
        ends = np.array([np.quantile(side[:: len(side) // 20_000 | 1], [0.0005, 0.9995]) for side in sides])
        margin = 0.05 * np.ptp(ends) or 0.5
        low, high = max(ends.min() - margin, column.floor), min(ends.max() + margin, column.ceiling)
        ranges.append((column.floor, column.ceiling) if column.is_direction else (low, max(high, low + margin)))
    switching = record.labels is not None and record.cluster is None
    return Frame(
        columns,
        series.timeline.cycle,
        record.cluster is None,
        statistics.lags_for(record.step),
        np.array(ranges),
        record.state_threshold,
        len(record.cluster_names) * switching,
    )


def _in_detail(
    observed: Sample, pooled: Sample, spans: list[slice], frame: Frame, progress: Progress
) -> dict[str, Statistic]:
    anomalies = statistics.anomalies_of(pooled, frame)
    tasks = [(pooled, anomalies), (observed, statistics.anomalies_of(observed, frame))]
    tasks += [(pooled.days(span), anomalies[:, span]) for span in spans]

    def describe(task: tuple[Sample, np.ndarray]) -> dict[str, np.ndarray]:
        with np.errstate(invalid="ignore", divide="ignore"):
            return statistics.describe(*task, frame)

    made, seen, *each = progress.part(0.2, 0.7).map(describe, tasks)
    if frame.seasonal and (even := with_even_months(observed, frame.cycle, progress)):
        seen |= statistics.distribution(even, frame)
    coverage = spans[-1].stop / len(pooled.month)
    return {name: Statistic(seen[name], made[name], np.array([one[name] for one in each]), coverage) for name in seen}


def _cut(yearly: np.ndarray, years: int) -> np.ndarray:
    return yearly[: len(yearly) // years * years].reshape(-1, years, *yearly.shape[1:])


def _by_year(seen: Years, made: Years, sample_years: int) -> dict[str, Statistic]:
    windows, chances = (_cut(counts, sample_years).sum(axis=1) for counts in (made.windows, made.chances))
    sides = [(side.windows.sum(axis=0), side.chances.sum(axis=0)) for side in (seen, made)] + [(windows, chances)]
    found = {
        "window_cycle": Statistic(*(100 * opened / could for opened, could in sides)),
        "window_share": Statistic(*(100 * opened.sum(axis=-1) / could.sum(axis=-1) for opened, could in sides)),
    }
    counted = np.isfinite(seen.mean[:, 0])
    if min(counted.sum(), len(made.mean)) < _FEWEST_YEARS:
        return found
    years = max(min(counted.sum(), len(made.mean) // _SAMPLES[0]), _FEWEST_YEARS)
    means, maxima = (
        (own[counted], ours, _cut(ours, years)) for own, ours in [(seen.mean, made.mean), (seen.maximum, made.maximum)]
    )
    return found | {
        "annual_deviation": Statistic(*(each.std(axis=-2, ddof=1) for each in means)),
        "annual_maximum": Statistic(*(each.mean(axis=-2) for each in maxima)),
        "return_level": Statistic(_return_levels(maxima[0]), _return_levels(maxima[1]), _return_levels(maxima[2])),
    }


def _return_levels(maxima: np.ndarray) -> np.ndarray:
    """(..., series, period) from (..., year, series), by Weibull plotting positions, and NaN beyond them."""
    levels = np.quantile(maxima, 1 - 1 / RETURN_PERIODS, axis=-2, method="weibull")
    return np.where(maxima.shape[-2] + 1 >= RETURN_PERIODS, np.moveaxis(levels, 0, -1), np.nan)
