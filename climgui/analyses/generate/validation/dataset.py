"""The validation as the result holds it.

A statistic X is `observed_X`, and `synthetic_X` with a first dimension `spread`: the 5th percentile of the samples, the
value from all of them together, and the 95th percentile. Under a climate change there is also `expected_X`, of the
changed record. `margin_X` is half the width of the 90% interval of the latter, or else of the observed value.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.generate.series import MOST_WORKERS, SyntheticSeries
from climgui.analyses.generate.validation import statistics
from climgui.analyses.generate.validation.checks import statistic_checks
from climgui.analyses.generate.validation.comparison import RecordComparison, ValidationBasis
from climgui.analyses.generate.validation.plausibility import mean_stretch, plausibility_checks
from climgui.analyses.generate.validation.samples import synthetic_sample
from climgui.analyses.generate.validation.years import MULTI_DAY, RETURN_PERIODS
from climgui.analyses.generate.verdicts import ValidationCheck
from climgui.cf.units import quotient_units
from climgui.core.durations import DAY, HOUR
from climgui.core.progress import Progress
from climgui.stats.extremes import bootstrap_laws, fit_maxima, level_interval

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
    "weekly_cycle": (("series", "weekday"), _OWN, "mean anomaly on each day of the week, from Monday"),
    "sector_share": (("series", "sector"), "%", "share of a direction's 30° sectors, from north"),
    "autocorrelation": (("series", "lag"), "1", "autocorrelation of anomalies"),
    "correlation": (("series", "other_series"), "1", "cross-correlation of anomalies"),
    "jump": (("series",), _OWN, "mean change across a join"),
    "fast_change": (("series",), _OWN, "99th percentile of the change over a step"),
    "event_rate": (("series", "tail"), "1/year", "number of runs beyond event_threshold"),
    "event_duration": (("series", "tail"), "h", "mean length of a run beyond event_threshold"),
    "spell_mean": (("spell_state",), "d", "mean length of dry or low, and of wet or high spells"),
    "spell_survival": (("spell_state", "spell_length"), "1", "share of spells that last so long"),
    "cluster_share": (("cluster",), "%", "share of time in the cluster"),
    "cluster_cycle": (("cluster", "calendar_month"), "%", "share of each month in the cluster"),
    "cluster_duration": (("cluster",), "d", "mean duration of the cluster"),
    "window_share": ((), "%", "share of times at which a weather window opens"),
    "window_cycle": (("calendar_month",), "%", "monthly share of times at which a weather window opens"),
    "waiting_time": (("calendar_month",), "h", "mean wait for a weather window"),
    "season_deviation": (("series", "calendar_season"), _OWN, "standard deviation of the means of DJF, MAM, JJA, SON"),
    "annual_deviation": (("series",), _OWN, "standard deviation of annual means"),
    "annual_maximum": (("series",), _OWN, "mean annual maximum"),
    "annual_minimum": (("series",), _OWN, "mean annual minimum"),
    "multi_day_maximum": (("series",), _OWN, f"mean annual maximum of {MULTI_DAY}-day means"),
    "multi_day_minimum": (("series",), _OWN, f"mean annual minimum of {MULTI_DAY}-day means"),
    "low_return_level": (("series", "return_period"), _OWN, "return level of annual minima"),
    "return_level": (("series", "return_period"), _OWN, "return level of annual maxima"),
    "wavelet_power": (("wavelet_period",), "1", "wavelet power of the driver's annual means"),
}
_FEWEST_MAXIMA, _MOST_MAXIMA, _BOOTSTRAP_VALUES = 10, 300, 2000
_CHECK_NUMBERS = {
    "observed": "value in the record, with any climate change",
    "synthetic": "value in the series",
    "tolerance": "allowed difference",
    "error": "standard error of the difference",
}


def validate(
    series: SyntheticSeries,
    basis: ValidationBasis,
    generic: SyntheticSeries | None,
    other_checks: Sequence[ValidationCheck],
    progress: Progress,
) -> xr.Dataset:
    """`generic` is a run from the whole record, to set beside one cluster's."""
    with np.errstate(invalid="ignore", divide="ignore"):
        comparison = _compared(series, basis, progress)
        checks = [*other_checks, *statistic_checks(comparison), *plausibility_checks(comparison)]
        variables = _descriptions(comparison) | _check_variables(checks, "check")
        for name, statistic in comparison.statistics.items():
            dims, units, title = _STATISTICS[name]
            variables[f"observed_{name}"] = dims, comparison.observed[name], _attrs(units, f"observed {title}")
            variables[f"synthetic_{name}"] = ("spread", *dims), statistic.spread(), _attrs(units, f"synthetic {title}")
            variables[f"margin_{name}"] = dims, statistic.margin, _attrs(units, f"90% margin of the record's {title}")
            if basis.expected is not basis.observed:
                variables[f"expected_{name}"] = dims, statistic.expected, _attrs(units, f"changed record's {title}")
        if generic is not None:
            variables |= _against_generic(comparison, generic)
    attrs = {
        "weather_window": str(basis.window),
        "sample_years": comparison.sample_years,
        "detailed_years": comparison.detailed_years,
        "annual_years": len(comparison.made),
    }
    return xr.Dataset(variables, _axes(comparison), attrs)


def held_out_checks(series: SyntheticSeries, basis: ValidationBasis, progress: Progress) -> dict[str, Any]:
    """The result's `split_` variables, for a series whose generator has not seen the record of `basis`."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return _check_variables(statistic_checks(_compared(series, basis, progress), held_out=True), "split")


def _compared(series: SyntheticSeries, basis: ValidationBasis, progress: Progress) -> RecordComparison:
    progress = progress.part(0, 1)
    progress.workers = min(progress.workers, MOST_WORKERS)
    return RecordComparison(series, basis, progress)


def _attrs(units: str, long_name: str) -> dict[str, str]:
    if units.endswith("_units"):
        return {"units": "", "units_in": units, "long_name": long_name}
    return {"units": units, "long_name": long_name}


def _axes(comparison: RecordComparison) -> dict[str, Any]:
    record = comparison.basis.observed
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
    columns, settings, texts = comparison.chosen.columns, comparison.settings, ("name", "variable", "units")
    stretches = comparison.made.stretches.sum(axis=0)
    variables: dict[str, Any] = {
        **{f"series_{field}": ("series", [getattr(column, field) for column in columns]) for field in texts},
        "series_kind": ("series", [column.family for column in columns]),
        "series_site": ("series", np.array([column.site for column in columns]), {"long_name": "position in site"}),
        "density_units": ("series", np.array([quotient_units("1", column.units) for column in columns], str)),
        "density_range": (("series", "range_end"), settings.ranges, _attrs(_OWN, "ends of the density")),
        "event_threshold": (("series", "tail"), settings.event_thresholds, _attrs(_OWN, "of high and of low events")),
        "stretch_count": ("spell_length", stretches, {"long_name": "number of copied stretches"}),
        "stretch_mean": ((), mean_stretch(comparison), _attrs("d", "mean length of a copied stretch")),
    }
    sides = {"observed": comparison.observed_years}
    if comparison.seen is not comparison.observed_years:
        sides["expected"] = comparison.seen
    for side, years in sides.items() if "return_level" in comparison.statistics else ():
        ordered = np.sort(years.extreme[years.covered], axis=0)
        for name, values in {"maxima": ordered[..., 0], "minima": -ordered[..., 1]}.items():
            attrs = _attrs(_OWN, f"{side} annual {name}, the most extreme last")
            variables[f"{side}_{name}"] = (f"{side}_year", "series"), values, attrs
    for tail, name in enumerate(("maxima", "minima") if "return_level" in comparison.statistics else ()):
        ends = [_level_interval(own) for own in comparison.seen.extreme[comparison.seen.covered, :, tail].T]
        attrs = _attrs(_OWN, f"90% interval of the return levels of a GEV law of the record's annual {name}")
        intervals = np.sort(statistics.TAIL_SIGNS[tail] * np.stack(ends, axis=1), axis=0)
        variables[f"{name}_interval"] = ("range_end", "series", "return_period"), intervals, attrs
    if comparison.spectrum:
        variables["red_noise_power"] = "wavelet_period", comparison.spectrum.red_noise, _attrs("1", "95% of red noise")
    if names := comparison.basis.observed.cluster_names:
        variables["cluster_name"] = ("cluster", np.array(names, str))
    return variables


def _level_interval(maxima: np.ndarray) -> np.ndarray:
    """(2, period), and NaN where the years are too few or too much alike to fit a law."""
    if len(np.unique(maxima)) < _FEWEST_MAXIMA:
        return np.full((2, len(RETURN_PERIODS)), np.nan)
    # The interval from very many maxima is that from fewer, narrowed by the square root of their share.
    law, count = fit_maxima(maxima), min(len(maxima), _MOST_MAXIMA)
    laws = bootstrap_laws(law, count, np.random.default_rng(0), _BOOTSTRAP_VALUES // count + 40)
    levels = law.levels(RETURN_PERIODS)
    return levels + (level_interval(laws, RETURN_PERIODS) - levels) * np.sqrt(count / len(maxima))


def _check_variables(checks: Sequence[ValidationCheck], dim: str) -> dict[str, Any]:
    return {
        f"{dim}_{field}": (
            dim,
            np.array([getattr(check, field) for check in checks], float if field in _CHECK_NUMBERS else str),
            _attrs(f"{dim}_units", _CHECK_NUMBERS[field]) if field in _CHECK_NUMBERS else {},
        )
        for field in ValidationCheck.__dataclass_fields__
    }


def _against_generic(comparison: RecordComparison, generic: SyntheticSeries) -> dict[str, Any]:
    """The generic densities, and the Wasserstein distance of each run from the cluster's real data."""
    whole = 0, slice(0, len(generic.timeline.days))
    ordered = np.sort(synthetic_sample(generic, whole, comparison.chosen, generic.record.state_threshold).flat, axis=1)
    real = comparison.statistics["quantile"]
    middles = (statistics.PROBABILITIES[1:] + statistics.PROBABILITIES[:-1]) / 2
    weights = np.diff(middles, prepend=0, append=1)

    def distance(quantiles: np.ndarray, run: str) -> tuple[str, np.ndarray, dict[str, str]]:
        attrs = _attrs(_OWN, f"Wasserstein distance of the {run} series from the cluster's real data")
        return "series", np.nansum(np.abs(quantiles - comparison.observed["quantile"]) * weights, axis=1), attrs

    dims, units, title = _STATISTICS["density"]
    densities = statistics.densities(ordered, comparison.settings)
    return {
        "generic_density": (dims, densities, _attrs(units, f"{title} of a series from the whole record")),
        "synthetic_distance": distance(real.synthetic, "synthetic"),
        "generic_distance": distance(statistics.quantiles(ordered), "generic"),
    }
