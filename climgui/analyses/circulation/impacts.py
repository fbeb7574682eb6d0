"""The weather of each type: another variable's composites with their tests, odds and shares; and an index."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.days import Days
from climgui.analyses.circulation.local import LocalVariable, only_series
from climgui.analyses.circulation.params import CirculationParams
from climgui.analyses.circulation.years import Years, group_means, sums_by_year
from climgui.cf.calendars import month_numbers, to_dates, to_time
from climgui.cf.grids import space_dims
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.time_axis import TimeAxis, align
from climgui.cf.titles import long_name_of
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.data.inputs import OpenInput
from climgui.data.thresholds import daily_depth
from climgui.stats.climatology import group_sums
from climgui.stats.significance import YearPermutations, benjamini_hochberg, jackknife

FEWEST_YEARS, _FEWEST_INDEX_YEARS = 3, 5
_WET, _EXTREME = 1.0, 0.1  # mm a day; the share of each calendar month's days in either tail
_HELD_VALUES = 4_000_000
_TYPES = ("classifier", "type")
EVENTS = {"wet": "a wet day", "high": "a day in the month's highest tenth", "low": "a day in the month's lowest tenth"}


def impact_variables(
    local: LocalVariable,
    days: Days,
    weights: np.ndarray,
    chosen: np.ndarray,
    params: CirculationParams,
    progress: Progress,
) -> xr.Dataset:
    """On `classifier`, `type` and the variable's own space. `weights` and `chosen` are (row, classifier, type).

    Composites take the `weights`. Means, odds and shares take each day once, in the type `chosen` for it.
    """
    anomalies, values, units = local.on(days), local.on(days, anomalies=False), units_of(local.values)
    copies = len(anomalies) // len(days.axis)
    shape = (*weights.shape[1:], *(local.values.sizes[dim] for dim in space_dims(local.values)))
    dims = (*_TYPES, *space_dims(local.values))
    # Members that share one record of the variable are one sample of it, not several.
    weights, chosen = (each.reshape(-1, len(anomalies), each[0].size).mean(axis=0) for each in (weights, chosen))
    held = np.isfinite(anomalies).any(axis=1)
    if not held.any():
        raise ClimguiError(f"{local.name} has no values on the days that have types. Choose another.", "composite_file")
    year, found = np.tile(days.years.year, copies), dict[str, Any]()

    def add(name: str, estimate: Sequence[np.ndarray], long_name: str, units: str) -> None:
        ends = {"": "", "_lower": ", lower end of the 95% interval", "_upper": ", upper end of the 95% interval"}
        for (end, words), numbers in zip(ends.items(), estimate, strict=True):
            numbers = np.where(np.isfinite(numbers), numbers, np.nan).reshape(shape)
            found[name + end] = (dims, numbers, described(long_name + words, units))

    title = long_name_of(local.values.attrs, local.name)
    add("composite", _means(year[held], weights[held], anomalies[held]), title, units)
    add("mean", _means(year[held], chosen[held], values[held]), f"Mean of {title}", units)
    quantity = quantity_of(local.values)
    for event, happened in _events(local, days, values, anomalies).items():
        odds = _odds(year[held], chosen[held], happened[held])
        add(f"{event}_odds", odds, f"Odds of {EVENTS[event]}, over those on other days", "1")
    if quantity.is_amount:
        add("share", _shares(year[held], chosen[held], values[held]), f"Share of the total of {title}", "%")
    lags = sorted({0, *params.lag})
    lagged = [local.on(days, lag) if lag else anomalies for lag in lags]
    p = np.array(_tests(local.name, days, weights, lagged, params.seed, progress)).reshape(len(lags), *shape)
    significant, now = benjamini_hochberg(p, params.significance).astype(np.int8), lags.index(0)
    p_attrs = described("p-value of the composite anomaly")
    flag_attrs = {"long_name": "1 where significant at the false discovery rate"}
    found |= {"p_value": (dims, p[now], p_attrs), "significant": (dims, significant[now], flag_attrs)}
    if len(lags) > 1:
        means = np.array([_means(0 * year, weights, each)[0] for each in lagged]).reshape(p.shape)
        found |= {
            "lag": ("lag", lags, {"long_name": "Time steps after the type's days"}),
            "lagged": (("lag", *dims), means, described(f"Composite anomaly of {title} by lag", units)),
            "lagged_p_value": (("lag", *dims), p, p_attrs),
            "lagged_significant": (("lag", *dims), significant, flag_attrs),
        }
    data = xr.Dataset(found | place_variables(local.values))
    data["composite"].attrs |= {"variable": local.name, "of_quantity": quantity.key, "share_of_days": 100 * held.mean()}
    return data


def place_variables(variable: xr.DataArray) -> dict[str, Any]:
    names = {"lat": "Latitude", "lon": "Longitude", "site": "Site"}
    return {
        name: (variable[name].dims, variable[name].to_numpy(), {"long_name": long_name, **variable[name].attrs})
        for name, long_name in names.items()
        if name in variable.coords
    }


def prefixed(data: xr.Dataset, prefix: str) -> dict[str, Any]:
    """Its variables and own dimensions under a prefix, to stand beside those of another grid."""
    return {
        prefix + str(name): (tuple(dim if dim in _TYPES else f"{prefix}{dim}" for dim in v.dims), v.values, v.attrs)
        for name, v in data.variables.items()
    }


def _by_columns(statistic: Any, year: np.ndarray, weights: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """A `statistic` of the types' sums and counts and of all days' sums and counts, with its 95% interval."""
    width = max(_HELD_VALUES // (len(np.unique(year)) * weights.shape[1]), 1)
    weights, parts = np.column_stack([weights, np.ones(len(weights), np.float32)]), []
    for first in range(0, values.shape[1], width):
        known = np.isfinite(block := values[:, first : first + width])
        sums, counts = (sums_by_year(year, weights, each) for each in (np.where(known, block, 0), known.astype("f4")))
        parts.append(jackknife(statistic, sums[:, :-1], counts[:, :-1], sums[:, -1:], counts[:, -1:]))
    value, half_width = (np.hstack(each) for each in zip(*parts, strict=True))
    return value, value - half_width, value + half_width


def _means(year: np.ndarray, weights: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    return _by_columns(lambda total, count, *_: total / count, year, weights, values)


def _shares(year: np.ndarray, chosen: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    shares = _by_columns(lambda total, _, whole, __: 100 * total / whole, year, chosen, values)
    return tuple(np.clip(each, 0, 100) for each in shares)


def _odds(year: np.ndarray, chosen: np.ndarray, happened: np.ndarray) -> tuple[np.ndarray, ...]:
    """Half a day is added to each of the four counts, so that a type in which it never happened has finite odds."""

    def log_ratio(events: np.ndarray, count: np.ndarray, all_events: np.ndarray, all_days: np.ndarray) -> np.ndarray:
        own = (events + 0.5) / (count - events + 0.5)
        others = (all_events - events + 0.5) / (all_days - count - all_events + events + 0.5)
        return np.where((count > 0) & (all_events > 0), np.log(own / others), np.nan)

    def plain_variance(events: np.ndarray, count: np.ndarray, *_: np.ndarray) -> np.ndarray:
        return 1 / (events + 0.5) + 1 / (count - events + 0.5)

    value, _, upper = _by_columns(log_ratio, year, chosen, happened)
    # Leaving out years sees no doubt in a count of 0, so the interval is never under that of independent days.
    half_width = np.maximum(upper - value, 1.96 * np.sqrt(_by_columns(plain_variance, 0 * year, chosen, happened)[0]))
    return np.exp(value), np.exp(value - half_width), np.exp(value + half_width)


def _events(local: LocalVariable, days: Days, values: np.ndarray, anomalies: np.ndarray) -> dict[str, np.ndarray]:
    """(row, series) 1 where each of `EVENTS` happened, 0 where it did not, and NaN where that is unknown."""
    is_rain, events = quantity_of(local.values).key == "precipitation", {}
    if is_rain and days.axis.step == DAY and (wet := _wet_limit(local.values)) is not None:
        events["wet"] = values >= np.float32(wet * (1 - 1e-6))
    ranked = values if is_rain else anomalies  # dry days have unequal anomalies
    month = np.resize(to_dates(days.axis.times, days.axis.calendar).month, len(values))
    high, low = np.zeros((2, *values.shape), bool)
    for rows in (month == one for one in np.unique(month)):
        ordered, known = np.sort(ranked[rows], axis=0), np.isfinite(ranked[rows]).sum(axis=0)
        tail = np.round(_EXTREME * known).astype(int)
        limits = np.take_along_axis(ordered, np.maximum([tail, known - 1 - tail], 0), axis=0)
        low[rows], high[rows] = ranked[rows] < limits[0], ranked[rows] > limits[1]
    events |= {"high": high} if is_rain else {"high": high, "low": low}
    return {event: np.where(np.isfinite(values), happened, np.float32(np.nan)) for event, happened in events.items()}


def _wet_limit(rain: xr.DataArray) -> float | None:
    """`None` where its units are not known."""
    try:
        return daily_depth(_WET, str(rain.name), units_of(rain), DAY)
    except ClimguiError:
        return None


def _tests(
    name: str, days: Days, weights: np.ndarray, lagged: Sequence[np.ndarray], seed: int, progress: Progress
) -> list[np.ndarray]:
    """For each of the `lagged` anomalies, (weight column, series) p-values."""
    copies, years = len(weights) // len(days.axis), days.years
    present = np.any([np.isfinite(each).any(axis=1) for each in lagged], axis=0).reshape(copies, -1).any(axis=0)
    if len(usable := years.holding(present)) < FEWEST_YEARS:
        progress.note(
            f"{name} shares {counted(len(usable), 'whole year')} with the types, and a test needs {FEWEST_YEARS}. "
            "Its composites are not tested."
        )
        return [np.full((weights.shape[1], lagged[0].shape[1]), np.nan)] * len(lagged)
    test, rows = _permutations(years, usable, copies, seed)
    tested, width = weights[rows], test.columns_at_once(weights.shape[1])
    columns = [each[:, first : first + width] for each in lagged for first in range(0, each.shape[1], width)]
    p = np.hstack(progress.map(lambda block: test.p_values(tested, block[rows]), columns))
    return np.split(p, len(lagged), axis=1)


def _permutations(years: Years, usable: np.ndarray, copies: int, seed: int) -> tuple[YearPermutations, np.ndarray]:
    """The test over the `usable` years, and the rows in them. Members go with their year, as they may share it."""
    times = np.isin(years.year, usable)
    year = np.tile(np.searchsorted(usable, years.year[times]), copies)
    place = (np.arange(copies)[:, None] * (years.place.max() + 1) + years.place[times]).ravel()
    return YearPermutations(year, place, years.seasons * copies, np.random.default_rng(seed)), np.tile(times, copies)


def index_variables(
    given: OpenInput, days: Days, chosen: np.ndarray, params: CirculationParams, progress: Progress
) -> dict[str, Any]:
    """The correlation of each type's monthly frequency with an index, both less their calendar month's mean."""
    finer = not given.source.axis.frequency.months
    index = only_series(given, "index_file", "month" if finer else None)
    calendar, name = days.axis.calendar, str(index.name)
    months, counts, frequency = group_means(
        days.by_row(month_numbers(days.axis.times, calendar)), chosen.reshape(len(chosen), -1)
    )
    axis = TimeAxis.from_times(to_time(0, months + 1, 15, 0, calendar), calendar)
    found = align(axis, TimeAxis.of(index))
    values = np.where((found >= 0) & (counts >= counts.max() / 2), index.to_numpy()[found], np.nan)
    years, known = Years.of(axis), np.isfinite(values)
    if len(usable := years.holding(known)) < _FEWEST_INDEX_YEARS:
        raise ClimguiError(
            f"{name} runs from {TimeAxis.of(index).span()} and shares {counted(len(usable), 'whole year')} with the "
            f"types. A test of correlation needs {_FEWEST_INDEX_YEARS}. Give a longer index or field.",
            "index_file",
        )
    both = np.where(known[:, None], np.column_stack([frequency, values]), np.nan)
    sums, held = group_sums(months % 12, both, 12)
    both = np.nan_to_num(both - (sums / np.maximum(held, 1))[months % 12])
    x, y = both[:, :-1], both[:, -1:]
    by_year = [group_sums(years.year, each, years.year.max() + 1)[0] for each in (x * y, x * x, y * y)]
    fisher, half_width = jackknife(
        lambda xy, xx, yy: np.arctanh(np.clip(xy / np.sqrt(xx * yy), -1 + 1e-9, 1 - 1e-9)),
        *(each[np.unique(years.year[known])] for each in by_year),
    )
    test, rows = _permutations(years, usable, 1, params.seed)
    p = test.p_values(x[rows], y[rows]).reshape(chosen.shape[1:])
    progress.note(f"{name} is correlated with the frequencies over {counted(int(known.sum()), 'month')}.")
    ends = {"": fisher, "_lower": fisher - half_width, "_upper": fisher + half_width}
    attrs = {**described(f"Correlation of monthly frequency with {name}"), "variable": name}
    significant = benjamini_hochberg(p, params.significance).astype(np.int8)
    return {
        **{f"index_correlation{end}": (_TYPES, np.tanh(z).reshape(p.shape), attrs) for end, z in ends.items()},
        "index_p_value": (_TYPES, p, described("p-value of the correlation")),
        "index_significant": (_TYPES, significant, {"long_name": "1 where significant at the false discovery rate"}),
    }
