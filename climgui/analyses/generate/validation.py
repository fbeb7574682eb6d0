"""The validation as variables of the result.

A statistic X is `observed_X`, and `synthetic_X` with a first dimension `spread`: the 5th percentile of the samples,
the value from all of them together, and the 95th percentile.
"""

from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.generate import statistics
from climgui.analyses.generate.changes import Changes
from climgui.analyses.generate.checks import Check, all_checks
from climgui.analyses.generate.comparison import RETURN_PERIODS, Comparison
from climgui.analyses.generate.samples import synthetic_sample
from climgui.analyses.generate.series import MOST_WORKERS, Series
from climgui.analyses.generate.windows import Window
from climgui.core.durations import DAY, HOUR
from climgui.core.progress import Progress

# Each statistic's dimensions and units. Empty units are those of the series, in `series_units`.
_LAYOUT = {
    "mean": (("series",), ""),
    "deviation": (("series",), ""),
    "quantile": (("series", "probability"), ""),
    "density": (("series", "density_bin"), ""),
    "seasonal_cycle": (("series", "calendar_month"), ""),
    "daily_cycle": (("series", "hour_of_day"), ""),
    "autocorrelation": (("series", "lag"), "1"),
    "correlation": (("series", "other_series"), "1"),
    "jump": (("series",), ""),
    "spell_mean": (("spell_state",), "d"),
    "spell_survival": (("spell_state", "spell_length"), "1"),
    "cluster_share": (("cluster",), "%"),
    "cluster_cycle": (("cluster", "calendar_month"), "%"),
    "cluster_duration": (("cluster",), "d"),
    "window_share": ((), "%"),
    "window_cycle": (("calendar_month",), "%"),
    "annual_deviation": (("series",), ""),
    "annual_maximum": (("series",), ""),
    "return_level": (("series", "return_period"), ""),
    "wavelet_power": (("wavelet_period",), "1"),
}


def validate(
    series: Series, generic: Series | None, window: Window, changes: Changes, progress: Progress
) -> xr.Dataset:
    """`generic` is a run from the whole record, to set beside one cluster's."""
    progress = progress.part(0, 1)
    progress.workers = min(progress.workers, MOST_WORKERS)
    with np.errstate(invalid="ignore", divide="ignore"):
        comparison = Comparison(series, window, progress)
        names = _series_names(series, comparison)
        variables = {**_descriptions(comparison, names), **_verdicts(all_checks(comparison, names, changes))}
        for name, statistic in comparison.statistics.items():
            dims, units = _LAYOUT[name]
            variables[f"observed_{name}"] = (dims, statistic.observed, {"units": units})
            variables[f"synthetic_{name}"] = (("spread", *dims), statistic.spread(), {"units": units})
        if generic is not None:
            variables |= _against_generic(comparison, generic)
    attrs = {
        "weather_window": str(window),
        "sample_years": comparison.sample_years,
        "detailed_years": comparison.detailed_years,
        "annual_years": comparison.annual_years,
    }
    return xr.Dataset(variables, _axes(comparison), attrs)


def _series_names(series: Series, comparison: Comparison) -> list[str]:
    data = series.data
    return [
        f"{column.variable} at {data['site'].to_numpy()[column.site]}"
        if "site" in data[column.variable].dims
        else column.variable
        for column in comparison.frame.columns
    ]


def _axes(comparison: Comparison) -> dict[str, Any]:
    record = comparison.record
    axes = {
        "probability": (statistics.PROBABILITIES, "1"),
        "lag": (comparison.frame.lags * record.step / HOUR, "h"),
        "hour_of_day": (record.times[: record.steps_per_day] % DAY / HOUR, "h"),
        "spell_length": (np.arange(statistics.LONGEST_SPELL) + 1, "d"),
        "return_period": (RETURN_PERIODS, "year"),
    }
    if comparison.spectrum:
        axes["wavelet_period"] = (comparison.spectrum.periods, "year")
    return {name: (name, values, {"units": units}) for name, (values, units) in axes.items()}


def _descriptions(comparison: Comparison, names: list[str]) -> dict[str, Any]:
    columns = comparison.frame.columns
    variables: dict[str, Any] = {
        "series_name": ("series", np.array(names, str)),
        "series_variable": ("series", np.array([column.variable for column in columns], str)),
        "series_site": ("series", np.array([column.site for column in columns])),
        "series_units": ("series", np.array([column.units for column in columns], str)),
        "series_kind": ("series", np.array([column.kind for column in columns], str)),
        "density_range": (("series", "range_end"), comparison.frame.ranges, {"units": ""}),
        "stretch_count": ("spell_length", comparison.stretch_counts),
        "stretch_mean": ((), comparison.stretch, {"units": "d"}),
    }
    if "return_level" in comparison.statistics:
        variables["observed_maxima"] = (("observed_year", "series"), comparison.observed_maxima, {"units": ""})
    if comparison.spectrum:
        variables["red_noise_power"] = ("wavelet_period", comparison.spectrum.red_noise, {"units": "1"})
    if comparison.record.cluster_names:
        variables["cluster_name"] = ("cluster", np.array(comparison.record.cluster_names, str))
    return variables


def _verdicts(checks: list[Check]) -> dict[str, Any]:
    columns = {field: np.array([getattr(check, field) for check in checks]) for field in vars(checks[0])}
    return {
        f"check_{field}": ("check", values, {"units": ""} if values.dtype.kind == "f" else {})
        for field, values in columns.items()
    }


def _against_generic(comparison: Comparison, generic: Series) -> dict[str, Any]:
    """The generic densities, and the Wasserstein distance of each run from the cluster's real data."""
    sample = synthetic_sample(generic, (0, slice(0, len(generic.timeline.days))), comparison.chosen)
    ordered = np.sort(sample.values.reshape(len(sample.values), -1), axis=1)
    real = comparison.statistics["quantile"]
    middles = (statistics.PROBABILITIES[1:] + statistics.PROBABILITIES[:-1]) / 2
    weights = np.diff(middles, prepend=0, append=1)

    def distance(quantiles: np.ndarray) -> tuple[str, np.ndarray, dict[str, str]]:
        return "series", np.nansum(np.abs(quantiles - real.observed) * weights, axis=1), {"units": ""}

    return {
        "generic_density": (_LAYOUT["density"][0], statistics.densities(ordered, comparison.frame), {"units": ""}),
        "synthetic_distance": distance(real.synthetic),
        "generic_distance": distance(statistics.quantiles(ordered)),
    }
