"""The validation: each statistic of the record set against the synthetic series, and a verdict on each.

In the result, a statistic X is `observed_X`, and `synthetic_X` with a first dimension `spread`: the 5th percentile of
the samples, the value from all of them together, and the 95th percentile.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.generate import statistics
from climgui.analyses.generate.annual import (
    FEWEST_WAVELET_YEARS,
    WaveletSpectrum,
    mean_power,
    wavelet_spectrum,
    wavelet_transform,
)
from climgui.analyses.generate.changes import ClimateChanges
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import MOST_WORKERS, SyntheticSeries
from climgui.analyses.generate.statistics import (
    PROBABILITIES,
    AnnualFigures,
    StatisticSettings,
    WeatherSample,
    WeatherWindow,
    observed_sample,
    observed_years,
    spans_of,
    synthetic_sample,
    synthetic_years,
    with_even_months,
)
from climgui.cf.calendars import MONTH_NAMES
from climgui.cf.units import quotient_units
from climgui.core.durations import DAY, HOUR
from climgui.core.progress import Progress

# Where each row has units of its own, these name the variable that holds them.
_OWN, _PER_OWN = "series_units", "density_units"
# Each statistic's dimensions, units and long name.
_STATISTICS = {
    "mean": (("series",), _OWN, "mean"),
    "deviation": (("series",), _OWN, "standard deviation"),
    "quantile": (("series", "probability"), _OWN, "quantile"),
    "density": (("series", "density_bin"), _PER_OWN, "probability density"),
    "seasonal_cycle": (("series", "calendar_month"), _OWN, "monthly mean"),
    "daily_cycle": (("series", "hour_of_day"), _OWN, "mean at each hour of the day"),
    "autocorrelation": (("series", "lag"), "1", "autocorrelation of anomalies"),
    "correlation": (("series", "other_series"), "1", "cross-correlation of anomalies"),
    "jump": (("series",), _OWN, "mean change across a join"),
    "spell_mean": (("spell_state",), "d", "mean length of dry or low, and of wet or high spells"),
    "spell_survival": (("spell_state", "spell_length"), "1", "share of spells that last so long"),
    "cluster_share": (("cluster",), "%", "share of time in the cluster"),
    "cluster_cycle": (("cluster", "calendar_month"), "%", "share of each month in the cluster"),
    "cluster_duration": (("cluster",), "d", "mean duration of the cluster"),
    "window_share": ((), "%", "share of times at which a weather window opens"),
    "window_cycle": (("calendar_month",), "%", "monthly share of times at which a weather window opens"),
    "annual_deviation": (("series",), _OWN, "standard deviation of annual means"),
    "annual_maximum": (("series",), _OWN, "mean annual maximum"),
    "return_level": (("series", "return_period"), _OWN, "return level of annual maxima"),
    "wavelet_power": (("wavelet_period",), "1", "wavelet power of the driver's annual means"),
}

RETURN_PERIODS = np.array([1.1, 1.5, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000])
_MOST_SERIES = 30
_MOST_SITES = 3
_DETAILED_VALUES = 3_000_000
_SAMPLES = 10, 20  # wanted, and most
_FEWEST_SAMPLES = _FEWEST_YEARS = 3

HOLDS, CHANCE, DIFFERS, CHANGED = "holds", "within chance", "differs", "changed as asked"
_LONGEST_STRETCH = 7.0  # days
_STANDARD_ERRORS = 3, 4  # for one value, and for the worst of several


def validate(
    series: SyntheticSeries,
    generic: SyntheticSeries | None,
    window: WeatherWindow,
    changes: ClimateChanges,
    progress: Progress,
) -> xr.Dataset:
    """`generic` is a run from the whole record, to set beside one cluster's."""
    progress = progress.part(0, 1)
    progress.workers = min(progress.workers, MOST_WORKERS)
    with np.errstate(invalid="ignore", divide="ignore"):
        comparison = RecordComparison(series, window, progress)
        variables = {**_descriptions(comparison), **_verdicts(all_checks(comparison, changes))}
        for name, statistic in comparison.statistics.items():
            dims, units, title = _STATISTICS[name]
            variables[f"observed_{name}"] = dims, statistic.observed, _attrs(units, f"observed {title}")
            variables[f"synthetic_{name}"] = ("spread", *dims), statistic.spread(), _attrs(units, f"synthetic {title}")
        if generic is not None:
            variables |= _against_generic(comparison, generic)
    years = {name: getattr(comparison, name) for name in ("sample_years", "detailed_years", "annual_years")}
    return xr.Dataset(variables, _axes(comparison), {"weather_window": str(window), **years})


def _attrs(units: str, long_name: str) -> dict[str, str]:
    if units.endswith("_units"):
        return {"units": "", "units_in": units, "long_name": long_name}
    return {"units": units, "long_name": long_name}


def _axes(comparison: RecordComparison) -> dict[str, Any]:
    record = comparison.record
    axes = {
        "probability": (statistics.PROBABILITIES, "1"),
        "lag": (comparison.settings.lags * record.step / HOUR, "h"),
        "hour_of_day": (record.times[: record.steps_per_day] % DAY / HOUR, "h"),
        "spell_length": (np.arange(statistics.LONGEST_SPELL) + 1, "d"),
        "return_period": (RETURN_PERIODS, "year"),
    }
    if comparison.spectrum:
        axes["wavelet_period"] = (comparison.spectrum.periods, "year")
    return {name: (name, values, {"units": units}) for name, (values, units) in axes.items()}


def _descriptions(comparison: RecordComparison) -> dict[str, Any]:
    columns, texts = comparison.settings.columns, ("name", "variable", "units", "kind")
    variables: dict[str, Any] = {
        **{f"series_{field}": ("series", [getattr(column, field) for column in columns]) for field in texts},
        "series_site": ("series", np.array([column.site for column in columns]), {"long_name": "position in site"}),
        "density_units": ("series", np.array([quotient_units("1", column.units) for column in columns], str)),
        "density_range": (("series", "range_end"), comparison.settings.ranges, _attrs(_OWN, "ends of the density")),
        "stretch_count": ("spell_length", comparison.stretch_counts, {"long_name": "number of copied stretches"}),
        "stretch_mean": ((), comparison.stretch, _attrs("d", "mean length of a copied stretch")),
    }
    if "return_level" in comparison.statistics:
        attrs = _attrs(_OWN, "observed annual maxima, in rising order")
        variables["observed_maxima"] = ("observed_year", "series"), comparison.observed_maxima, attrs
    if comparison.spectrum:
        variables["red_noise_power"] = "wavelet_period", comparison.spectrum.red_noise, _attrs("1", "95% of red noise")
    if comparison.record.cluster_names:
        variables["cluster_name"] = ("cluster", np.array(comparison.record.cluster_names, str))
    return variables


def _verdicts(checks: list[ValidationCheck]) -> dict[str, Any]:
    titles = {"observed": "value in the record", "synthetic": "value in the series", "tolerance": "allowed difference"}
    columns = {field: np.array([getattr(check, field) for check in checks]) for field in vars(checks[0])}
    return {
        f"check_{field}": ("check", values, _attrs("check_units", titles[field]) if field in titles else {})
        for field, values in columns.items()
    }


def _against_generic(comparison: RecordComparison, generic: SyntheticSeries) -> dict[str, Any]:
    """The generic densities, and the Wasserstein distance of each run from the cluster's real data."""
    sample = synthetic_sample(generic, (0, slice(0, len(generic.timeline.days))), comparison.chosen)
    ordered = np.sort(sample.values.reshape(len(sample.values), -1), axis=1)
    real = comparison.statistics["quantile"]
    middles = (statistics.PROBABILITIES[1:] + statistics.PROBABILITIES[:-1]) / 2
    weights = np.diff(middles, prepend=0, append=1)

    def distance(quantiles: np.ndarray, run: str) -> tuple[str, np.ndarray, dict[str, str]]:
        attrs = _attrs(_OWN, f"Wasserstein distance of the {run} series from the cluster's real data")
        return "series", np.nansum(np.abs(quantiles - real.observed) * weights, axis=1), attrs

    dims, units, title = _STATISTICS["density"]
    densities = statistics.densities(ordered, comparison.settings)
    return {
        "generic_density": (dims, densities, _attrs(units, f"{title} of a series from the whole record")),
        "synthetic_distance": distance(real.synthetic, "synthetic"),
        "generic_distance": distance(statistics.quantiles(ordered), "generic"),
    }


@dataclass(frozen=True, eq=False)
class ComparedStatistic:
    """One statistic of the record, of the whole synthetic run, and of samples cut from that run."""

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

    def __getitem__(self, key: tuple[int | slice, ...]) -> ComparedStatistic:
        return ComparedStatistic(
            self.observed[key], self.synthetic[key], self.samples[(slice(None), *key)], self.coverage
        )


class RecordComparison:
    """Every `ComparedStatistic` by name, for the `chosen` columns. Of a long run, only the first years count."""

    def __init__(self, series: SyntheticSeries, window: WeatherWindow, progress: Progress) -> None:
        record, season = series.record, series.timeline.season
        self.record, self.window, self.chosen = record, window, _chosen_columns(record)
        observed = observed_sample(record, season, self.chosen)
        years = int(series.timeline.year[-1]) + 1
        record_years = max(round(observed.known.mean() * len(record.days) / season.length), 1)
        most_years = max(_DETAILED_VALUES // (season.length * record.steps_per_day * len(self.chosen)), 3)
        most_years = min(most_years, years * series.realisations)
        self.sample_years = max(min(record_years, years, most_years // _SAMPLES[0]), 1)
        spans = spans_of(series, self.sample_years, most_years, whole=True)
        samples = progress.part(0, 0.1).map(lambda span: synthetic_sample(series, span, self.chosen), spans)
        pooled = WeatherSample.joined(samples)
        edges = np.cumsum([0, *(len(sample.month) for sample in samples[: _SAMPLES[1]])])
        del samples
        self.detailed_years = len(spans) * self.sample_years
        self.settings = _settings(series, self.chosen, pooled)
        self.statistics = _in_detail(observed, pooled, list(map(slice, edges, edges[1:])), self.settings, progress)

        seen = observed_years(record, season, observed, window)
        made, self.stretch_counts, self.stretch = synthetic_years(series, self.chosen, window, progress.part(0.7, 1))
        self.annual_years = len(made.mean)
        self.observed_maxima = np.sort(seen.maximum[np.isfinite(seen.mean[:, 0])], axis=0)
        self.statistics |= _by_year(seen, made, max(min(record_years, len(made.mean) // _SAMPLES[0]), 1))
        self.spectrum: WaveletSpectrum | None = None
        annual = seen.mean[np.isfinite(seen.mean[:, 0]), 0]
        if FEWEST_WAVELET_YEARS <= len(annual) <= min(years, len(made.mean)) and annual.std() > 0:
            self.spectrum = wavelet_spectrum(annual)
            runs = [made.mean[first : first + years, 0] for first in range(0, len(made.mean), years)]
            pieces = np.concatenate([_cut(run, len(annual)) for run in runs])[:100]
            power = mean_power(wavelet_transform(pieces, self.spectrum.periods)).T
            self.statistics["wavelet_power"] = ComparedStatistic(self.spectrum.power, power.mean(axis=0), power)


def _chosen_columns(record: GeneratorRecord) -> list[int]:
    """The driver first, then every variable at the first site, and so on through a few more sites."""
    sites = [record.columns[position].site for position in record.drivers]
    sites = sites[:: -(-len(sites) // _MOST_SITES)]
    others = [i for site in sites for i, column in enumerate(record.columns) if column.site == site]
    return list(dict.fromkeys([int(record.drivers[0]), *others]))[:_MOST_SERIES]


def _settings(series: SyntheticSeries, chosen: list[int], pooled: WeatherSample) -> StatisticSettings:
    record = series.record
    columns, ranges = [record.columns[position] for position in chosen], []
    for position, column, made in zip(chosen, columns, pooled.values, strict=True):
        # The whole record's range, so that a generic series fits beside a cluster's.
        sides = (record.values[record.complete, position], made.ravel())
        ends = np.array([np.quantile(side[:: len(side) // 20_000 | 1], [0.0005, 0.9995]) for side in sides])
        margin = 0.05 * np.ptp(ends) or 0.5
        low, high = max(ends.min() - margin, column.floor), min(ends.max() + margin, column.ceiling)
        ranges.append((column.floor, column.ceiling) if column.is_direction else (low, max(high, low + margin)))
    return StatisticSettings(
        columns,
        series.timeline,
        record.cluster is None,
        statistics.lags_for(record.step),
        np.array(ranges),
        record.state_threshold,
        len(record.cluster_names) if record.switches else 0,
    )


def _in_detail(
    observed: WeatherSample, pooled: WeatherSample, spans: list[slice], settings: StatisticSettings, progress: Progress
) -> dict[str, ComparedStatistic]:
    anomalies = statistics.anomalies_of(pooled, settings)
    tasks = [(pooled, anomalies), (observed, statistics.anomalies_of(observed, settings))]
    tasks += [(pooled.days(span), anomalies[:, span]) for span in spans]

    def describe(task: tuple[WeatherSample, np.ndarray]) -> dict[str, np.ndarray]:
        with np.errstate(invalid="ignore", divide="ignore"):
            return statistics.describe(*task, settings)

    made, seen, *each = progress.part(0.2, 0.7).map(describe, tasks)
    if settings.seasonal and (even := with_even_months(observed, settings.timeline, progress)):
        seen |= statistics.distribution(even, settings)
    coverage = spans[-1].stop / len(pooled.month)
    return {
        name: ComparedStatistic(seen[name], made[name], np.array([one[name] for one in each]), coverage)
        for name in seen
    }


def _cut(yearly: np.ndarray, years: int) -> np.ndarray:
    return yearly[: len(yearly) // years * years].reshape(-1, years, *yearly.shape[1:])


def _by_year(seen: AnnualFigures, made: AnnualFigures, sample_years: int) -> dict[str, ComparedStatistic]:
    windows, chances = (_cut(counts, sample_years).sum(axis=1) for counts in (made.windows, made.chances))
    sides = [(side.windows.sum(axis=0), side.chances.sum(axis=0)) for side in (seen, made)] + [(windows, chances)]
    found = {
        "window_cycle": ComparedStatistic(*(100 * opened / could for opened, could in sides)),
        "window_share": ComparedStatistic(*(100 * opened.sum(axis=-1) / could.sum(axis=-1) for opened, could in sides)),
    }
    counted = np.isfinite(seen.mean[:, 0])
    if min(counted.sum(), len(made.mean)) < _FEWEST_YEARS:
        return found
    years = max(min(counted.sum(), len(made.mean) // _SAMPLES[0]), _FEWEST_YEARS)
    means, maxima = (
        (own[counted], ours, _cut(ours, years)) for own, ours in [(seen.mean, made.mean), (seen.maximum, made.maximum)]
    )
    return found | {
        "annual_deviation": ComparedStatistic(*(each.std(axis=-2, ddof=1) for each in means)),
        "annual_maximum": ComparedStatistic(*(each.mean(axis=-2) for each in maxima)),
        "return_level": ComparedStatistic(
            _return_levels(maxima[0]), _return_levels(maxima[1]), _return_levels(maxima[2])
        ),
    }


def _return_levels(maxima: np.ndarray) -> np.ndarray:
    """(..., series, period) from (..., year, series), by Weibull plotting positions, and NaN beyond them."""
    levels = np.quantile(maxima, 1 - 1 / RETURN_PERIODS, axis=-2, method="weibull")
    return np.where(maxima.shape[-2] + 1 >= RETURN_PERIODS, np.moveaxis(levels, 0, -1), np.nan)


@dataclass(frozen=True)
class ValidationCheck:
    statistic: str
    subject: str
    observed: float
    synthetic: float
    tolerance: float
    verdict: str
    units: str


def state_names(has_dry_days: bool) -> tuple[str, str]:
    return ("Dry", "Wet") if has_dry_days else ("Low", "High")


class _Criterion(NamedTuple):
    title: str
    statistic: ComparedStatistic
    units: str
    tolerance: np.ndarray | float  # NaN for a value that is not judged
    labels: Sequence[str] = ()  # where it has several values, such as months


def all_checks(comparison: RecordComparison, changes: ClimateChanges) -> list[ValidationCheck]:
    """The verdicts on each of the compared series, and then on the weather as a whole."""
    changed = changes.changed_columns[comparison.chosen] | changes.changes_spells
    checks = []
    for series, column in enumerate(comparison.settings.columns):
        for criterion in _series_criteria(comparison, series):
            checks += _judge(criterion, column.name, changed[series])
    for subject, criterion in _weather_criteria(comparison):
        checks += _judge(criterion, subject, changed.any())
    stretch = comparison.stretch
    verdict = HOLDS if stretch <= _LONGEST_STRETCH else DIFFERS
    return [*checks, ValidationCheck("Copied stretch (d)", "all", np.nan, stretch, _LONGEST_STRETCH, verdict, "d")]


def _series_criteria(comparison: RecordComparison, series: int) -> Iterator[_Criterion]:
    found, record, columns = comparison.statistics, comparison.record, comparison.settings.columns
    own = {name: found[name][series,] for name in found if "series" in _STATISTICS[name][0]}
    column, units, deviation = columns[series], columns[series].units, float(own["deviation"].observed)
    if not deviation > 1e-9 * abs(own["mean"].observed):
        return
    jump = _Criterion("Jump at joins", own["jump"], units, 0.25 * own["jump"].observed + 0.03 * deviation)
    if column.is_direction:
        # The density's bins are 3° wide.
        *sides, coverage = vars(own["density"]).values()
        observed, synthetic, samples = (100 * 3 * side.reshape(*side.shape[:-1], 12, -1).sum(axis=-1) for side in sides)
        sectors = ComparedStatistic(observed, synthetic, samples, coverage)
        starts = [f"from {column.floor + 30 * i:g}°" for i in range(12)]
        yield from (_Criterion("Share of a 30° sector (%)", sectors, "%", 2, starts), jump)
        return

    def within(title: str, statistic: ComparedStatistic, share: float) -> _Criterion:
        """A share of the value where it has a true zero, and otherwise of twice the standard deviation."""
        size = np.abs(statistic.observed) if column.skewed else 2 * deviation
        return _Criterion(title, statistic, units, share * size)

    yield within("Mean", own["mean"], 0.02 if column.kind == "precipitation" else 0.03)
    yield _Criterion("Standard deviation", own["deviation"], units, 0.04 * deviation)
    yield within("99th percentile", own["quantile"][int(np.abs(PROBABILITIES - 0.99).argmin()),], 0.05)
    if record.cluster is None:
        yield _Criterion("Monthly means", own["seasonal_cycle"], units, 0.1 * deviation, MONTH_NAMES)
    if record.steps_per_day > 1:
        clock = [f"{at // 60:02}:{at % 60:02}" for at in record.times[: record.steps_per_day] % DAY // 60]
        yield _Criterion("Daily cycle", own["daily_cycle"], units, 0.1 * deviation, clock)
    a_day = int(np.searchsorted(comparison.settings.lags, record.steps_per_day))
    yield _Criterion("Autocorrelation at 24 h", own["autocorrelation"][a_day,], "1", 0.05)
    if series:
        tolerances = np.where([other.is_direction or at >= series for at, other in enumerate(columns)], np.nan, 0.05)
        yield _Criterion("Cross-correlation", own["correlation"], "1", tolerances, [f"with {c.name}" for c in columns])
    yield jump
    if "annual_deviation" in own and record.cluster is None:
        # A few years give their own standard deviation only roughly: to this standard error.
        share = max(0.15, (2 * len(comparison.observed_maxima) - 2) ** -0.5)
        allowed = max(share * float(own["annual_deviation"].observed), 0.01 * deviation)
        yield _Criterion("Variation between years", own["annual_deviation"], units, allowed)
        yield within("Mean annual maximum", own["annual_maximum"], 0.1)


def _weather_criteria(comparison: RecordComparison) -> Iterator[tuple[str, _Criterion]]:
    """Each with its subject."""
    found, record = comparison.statistics, comparison.record
    for state, name in enumerate(state_names(record.dry_threshold is not None)):
        spells = found["spell_mean"][state,]
        yield record.driver.name, _Criterion(f"{name} spell (d)", spells, "d", 0.05 * spells.observed)
    if record.cluster is None:
        yield "all", _Criterion("Weather windows (%)", found["window_cycle"], "%", 3, MONTH_NAMES)
    else:
        yield "all", _Criterion("Weather windows (%)", found["window_share"], "%", 3)
    for cluster, name in enumerate(record.cluster_names if record.switches else ()):
        durations = found["cluster_duration"][cluster,]
        yield name, _Criterion("Cluster share by month (%)", found["cluster_cycle"][cluster,], "%", 5, MONTH_NAMES)
        yield name, _Criterion("Cluster duration (d)", durations, "d", 0.1 * durations.observed)


def _judge(criterion: _Criterion, subject: str, changed: bool) -> list[ValidationCheck]:
    """Of several values, such as months, the worst stands for all. Empty if the statistic is undefined."""
    title, statistic, units, tolerance, labels = criterion
    observed, synthetic, error, allowed = map(
        np.ravel, np.broadcast_arrays(statistic.observed, statistic.synthetic, statistic.error(), tolerance)
    )
    beyond = np.abs(synthetic - observed) - allowed
    if not np.isfinite(beyond).any():
        return []
    unexplained = beyond - _STANDARD_ERRORS[len(beyond) > 1] * error
    worst = int(np.nanargmax(unexplained if np.nanmax(unexplained) > 0 else beyond))
    verdict = HOLDS if beyond[worst] <= 0 else CHANGED if changed else CHANCE if unexplained[worst] <= 0 else DIFFERS
    subject = f"{subject}, {labels[worst]}".removeprefix("all, ") if labels else subject
    numbers = float(observed[worst]), float(synthetic[worst]), float(allowed[worst])
    return [ValidationCheck(title, subject, *numbers, verdict, units)]
