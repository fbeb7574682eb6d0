"""The result's variables: their dimensions, units and long names, and how figures of single places become them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from climgui.core.durations import MONTH_NAMES
from climgui.core.result import described, described_by_row

Figures = dict[str, np.ndarray]  # by name, on the last of its dimensions

METHODS = ("peaks over a threshold", "annual maxima")
ANNUAL = ("mean", "maximum", "minimum")
PERCENTS = np.array([1.0, 5, 10, 50, 90, 95, 99])
QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 0.95])
EXCEEDANCES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 2, 5, *range(10, 100, 10), 95, 98, 99, 99.9, 99.99])
START_DAYS = tuple(f"{day} {month}" for month in MONTH_NAMES for day in (1, 11, 21))

_OWN = "variable_units"
_TAIL, _FIT, _SCAN = "variable tail", "variable tail fitted_to", "variable tail scan"
# The dimensions, the units or the variable that holds them, and the long name. A figure by month comes with a
# thirteenth for the whole year, which becomes `overall_NAME`.
_LAYOUT = {
    "mean": ("variable month", _OWN, "mean"),
    "total": ("variable month", "total_units", "mean total"),
    "percentile": ("variable month percent", _OWN, "percentile"),
    "minimum": ("variable month", _OWN, "lowest value"),
    "maximum": ("variable month", _OWN, "highest value"),
    "coverage": ("variable month", "1", "how often the data cover the month or the year"),
    "exceeded_level": ("variable exceedance", _OWN, "level that is exceeded for this share of the time"),
    "daily_cycle": ("variable hour", _OWN, "mean by hour of the day"),
    "annual": ("variable annual_statistic year", _OWN, "the year's mean (total for an amount), maximum and minimum"),
    "trend": ("variable annual_statistic", "trend_units", "linear trend"),
    "trend_p_value": ("variable annual_statistic", "1", "p-value of the trend"),
    "has_trend": ("variable annual_statistic", "1", "whether the trend is significant, at 5% false discoveries"),
    "rose_share": ("variable sector rose_class", "%", "share of the time in the sector and class"),
    "sector_share": ("variable sector", "%", "share of the time in the sector"),
    "calm_share": ("variable", "%", "share of the time that is calm"),
    "scatter_share": ("scatter_row scatter_column", "%", "share of the time in both classes"),
    "return_level": (f"{_TAIL} return_period", _OWN, "return level"),
    "beyond_record": (f"{_TAIL} return_period", "1", "whether the return period is over three times the record"),
    "record_years": (_TAIL, "year", "length of the record behind the return levels"),
    "counted_up_to": (_TAIL, "year", "longest return period whose level is counted in the series, and not fitted"),
    "refusal": (_TAIL, "", "why there are no return levels"),
    "season_level": (f"{_TAIL} season return_period", _OWN, "return level within the season"),
    "season_peaks": (f"{_TAIL} season", "1", "peaks within the season"),
    "sector_level": (f"{_TAIL} sector return_period", _OWN, "return level within the sector"),
    "sector_peaks": (f"{_TAIL} sector", "1", "peaks within the sector"),
    "fitted_level": (f"{_FIT} curve_period", _OWN, "return level by this method"),
    "fit_refusal": (_FIT, "", "why this method gives no levels"),
    "fit_count": (_FIT, "1", "number of peaks or maxima"),
    "fit_rate": (_FIT, "1/year", "peaks or maxima a year"),
    "fit_location": (_FIT, _OWN, "threshold of the peaks, or location of the maxima"),
    "fit_scale": (_FIT, _OWN, "scale of the law"),
    "fit_shape": (_FIT, "1", "shape of the law; positive for a heavy tail"),
    "fit_p_value": (_FIT, "1", "p-value of the Anderson-Darling test"),
    "extreme_value": (f"{_FIT} rank", _OWN, "peak or annual maximum"),
    "extreme_fitted": (f"{_FIT} rank", _OWN, "the law's level for that rank"),
    "extreme_period": (f"{_FIT} rank", "year", "return period of that rank"),
    "extreme_date": (f"{_FIT} rank", "", "date of the peak or annual maximum"),
    "scan_threshold": (_SCAN, _OWN, "another threshold"),
    "scan_peaks": (_SCAN, "1", "peaks beyond that threshold"),
    "scan_mean_excess": (_SCAN, _OWN, "mean excess over that threshold"),
    "scan_shape": (_SCAN, "1", "shape at that threshold"),
    "scan_level": (_SCAN, _OWN, "level of the longest return period at that threshold"),
    "window_hours": ("", "h", "length of a weather window, in whole steps"),
    "window_steps": ("", "1", "values in a row that make a weather window"),
    "window_share": ("month", "%", "share of times at which a weather window starts"),
    "waiting_time": ("month quantile", "h", "waiting time for a weather window, of the waits that end"),
    "censored_waiting_time": ("month quantile", "h", "waiting time, allowing for the waits that are cut short"),
    "waits_cut_short": ("month", "%", "share of the waits that run into a gap or the end"),
    "limit_share": ("limit length month", "%", "share of times at which a window of this limit and length starts"),
    "campaign_duration": ("start_day quantile", "h", "duration of the campaign, waits included"),
    "censored_campaign_duration": ("start_day quantile", "h", "duration, allowing for campaigns that are cut short"),
    "campaigns_cut_short": ("start_day", "%", "share of the campaigns that run into a gap or the end"),
    "campaign_net_hours": ("", "h", "duration of the campaign with no waits"),
    "event_count": ("", "1", "number of events"),
    "event_frequency": ("month", "1/year", "events that begin"),
    "event_share": ("month", "%", "share of the time in events"),
    "ranked_severity": ("event_rank", "severity_units", "severity of the ranked events"),
    "ranked_period": ("event_rank", "year", "return period of the ranked events"),
    "season_start": ("year", "d", "start of the year's first event, from 1 January"),
    "season_end": ("year", "d", "end of the year's last event, from 1 January"),
    "season_start_date": ("year", "", "start of the year's first event"),
    "season_end_date": ("year", "", "end of the year's last event"),
    "season_length": ("year", "d", "from the year's first event to its last"),
    "season_event_days": ("year", "d", "the year's days in events"),
}
CATALOGUE = {
    "event_start": ("", "start of the event"),
    "event_end": ("", "first moment after the event"),
    "event_hours": ("h", "length of the event"),
    "event_peak": ("peak_units", "most extreme value of the formula's first comparison"),
    "event_severity": ("severity_units", "margin of the formula's first comparison, summed over the hours"),
    "event_return_period": ("year", "mean time between events that are as severe"),
    "event_cut": ("1", "whether the event touches a gap or an end, and may have been longer"),
    "event_member": ("1", "position of the event's member or realisation"),
    "event_scenario": ("", "name of the event's scenario"),
}
_SUFFIXES = {
    "_lower": "lower end of the 90% interval",
    "_upper": "upper end of the 90% interval",
    "_member_low": "5th percentile of the members",
    "_member_high": "95th percentile of the members",
}
_COMPARED = (
    "mean",
    "total",
    "percentile",
    "return_level",
    "window_share",
    "waiting_time",
    "event_frequency",
    "event_share",
    "campaign_duration",
)


def with_interval(name: str, interval: np.ndarray) -> Figures:
    """From the estimate and the two ends, along the first axis. An open end becomes NaN."""
    interval = np.where(np.isinf(interval), np.nan, interval)
    return {name + suffix: np.asarray(each) for suffix, each in zip(("", "_lower", "_upper"), interval, strict=True)}


def with_spread(name: str, by_member: np.ndarray) -> Figures:
    if len(by_member) < 2:
        return {}
    low, high = np.quantile(by_member, [0.05, 0.95], axis=0)
    return {f"{name}_member_low": low, f"{name}_member_high": high}


def with_intervals_of(real: Figures, synthetic: Figures) -> Figures:
    """A synthetic series' figures with the intervals of the record behind it, widened to hold its own figures.

    A figure that the record lacks keeps its own interval.
    """
    figures = dict(synthetic)
    for name in (each for each in synthetic if f"{each}_lower" in synthetic and each in real):
        for end, function in (("_lower", np.minimum), ("_upper", np.maximum)):
            widened = function(real[name + end], synthetic[name])
            figures[name + end] = np.where(np.isnan(real[name]), synthetic[name + end], widened)
    if "record_years" in real and "record_years" in synthetic:
        held = ~np.isnan(real["record_years"])
        figures["record_years"] = np.where(held, real["record_years"], synthetic["record_years"])
        figures["beyond_record"] = np.where(held[..., None], real["beyond_record"], synthetic["beyond_record"])
    return figures


def stacked(parts: Sequence[Figures]) -> Figures:
    """Along a new first dimension. What one part lacks, or has less of, is filled with NaN, False or empty text."""
    figures = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        given = {position: part[name] for position, part in enumerate(parts) if name in part}
        shape = np.max([each.shape for each in given.values()], axis=0).astype(int)
        dtype = np.result_type(*{each.dtype for each in given.values()})
        figures[name] = (
            np.full((len(parts), *shape), np.nan) if dtype.kind in "fi" else np.zeros((len(parts), *shape), dtype)
        )
        for position, each in given.items():
            corner: Any = (position, *map(slice, each.shape))
            figures[name][corner] = each
    return figures


def as_dataset(figures: Figures, outer: Mapping[str, int], coords: Mapping[str, Any]) -> xr.Dataset:
    """`figures` have the `outer` dimensions first, and the result has them last. Those of size 0 are left out."""
    variables: dict[str, xr.Variable] = {}
    for name, values in figures.items():
        suffix = next((each for each in _SUFFIXES if name.endswith(each)), "")
        dims, units, long_name = _LAYOUT[name.removesuffix(suffix)]
        attrs = attrs_for(f"{long_name}: {_SUFFIXES[suffix]}" if suffix else long_name, units)
        variable = xr.Variable((*outer, *dims.split()), values, attrs)
        variable = variable.isel({dim: 0 for dim, size in outer.items() if not size})
        variable = variable.transpose(*dims.split(), ...)
        if "month" in variable.dims:
            variables[f"overall_{name}"] = variable.isel(month=12)
            variable = variable.isel(month=slice(12))
        variables[name] = variable
    data = xr.Dataset(_padded(variables))
    data = data.assign_coords({name: each for name, each in coords.items() if name in data.dims})
    if "source" in data.dims:
        for name in (prefix + each for each in _COMPARED for prefix in ("", "overall_") if prefix + each in data):
            own = data[name].variable
            attrs = own.attrs | {"long_name": f"{own.attrs['long_name']}, less that of the first source"}
            data[f"{name}_difference"] = own.dims, (own - own.isel(source=0)).to_numpy(), attrs
    return data


def _padded(variables: Mapping[str, xr.Variable]) -> dict[str, xr.Variable]:
    """All of one size along each dimension. They differ where the longest list of peaks, say, had no fit."""
    sizes: dict[Any, int] = {}
    for variable in variables.values():
        sizes |= {dim: max(size, sizes.get(dim, 0)) for dim, size in variable.sizes.items()}
    short = {name: each for name, each in variables.items() if any(each.sizes[dim] < sizes[dim] for dim in each.dims)}
    return dict(variables) | {
        name: each.pad({dim: (0, sizes[dim] - size) for dim, size in each.sizes.items()}, keep_attrs=True)
        for name, each in short.items()
    }


def attrs_for(long_name: str, units: str) -> dict[str, str]:
    if units.endswith("_units"):
        return described_by_row(long_name, units)
    return described(long_name, units) if units else {"long_name": long_name}
