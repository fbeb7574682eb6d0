"""The climate of one variable at one place: months, years, cycles, its distribution, its rose and a scatter table."""

from collections.abc import Mapping

import numpy as np

from climgui.analyses.statistics.layout import EXCEEDANCES, PERCENTS, Figures, with_interval, with_spread
from climgui.analyses.statistics.records import SiteRecord, flattened
from climgui.analyses.statistics.steps import RecordSteps
from climgui.analyses.statistics.variables import DescribedVariable
from climgui.cf.seasons import WHOLE
from climgui.core.durations import DAY, HOUR, format_duration, steps_in
from climgui.data.roses import ValueClasses, is_calm, sectors_of
from climgui.stats.runs import running_means
from climgui.stats.sampling import CONFIDENCE, mean_interval
from climgui.stats.trends import decadal_trends


def values_of(record: SiteRecord, variable: DescribedVariable) -> tuple[RecordSteps, np.ndarray]:
    """The steps at which a variable is known, and its values. A running mean is dated by its first step."""
    data = record.read([variable.name])
    values = record.classified(data, flattened(data[variable.name].variable, data))
    known = ~np.isnan(values)
    steps, values = record.steps_of(data).where(known), values if known.all() else values[known]
    if not variable.running or len(steps) < 2:
        return steps, values
    count = steps_in(format_duration(variable.running), steps.clock.step, "running")
    values = running_means(values, steps.clock.follows, count).round(10) * (count if variable.is_amount else 1)
    return steps.where(~np.isnan(values)), values[~np.isnan(values)]


def monthly_means(steps: RecordSteps, values: np.ndarray, variable: DescribedVariable) -> Figures:
    sums, seconds = steps.totals(values), steps.totals()
    means = _bounded(mean_interval(sums, seconds, steps.block_weights, steps.evidence), variable)
    figures = with_interval("mean", means) | with_spread("mean", steps.member_means(sums, seconds))
    if variable.is_amount and not variable.running:
        totals = mean_interval(sums / steps.clock.step, steps.coverage(), steps.block_weights, steps.evidence)
        if steps.years_covered[-1] < 2:  # the months that it has make no year
            totals[:, -1] = np.nan
        figures |= with_interval("total", _bounded(totals, variable))
    return figures


def percentiles(steps: RecordSteps, values: np.ndarray, variable: DescribedVariable) -> Figures:
    return with_interval("percentile", _bounded(steps.monthly_quantiles(values, PERCENTS / 100), variable))


def _bounded(interval: np.ndarray, variable: DescribedVariable) -> np.ndarray:
    """No end, open or not, passes the quantity's bounds. A figure that does so itself stays as the data give it."""
    low, high = variable.bounds
    return interval.clip(np.where(interval[0] < low, -np.inf, low), np.where(interval[0] > high, np.inf, high))


def distribution(steps: RecordSteps, values: np.ndarray, variable: DescribedVariable) -> Figures:
    """The monthly extremes, the duration curve and the daily cycle."""
    counted = values if steps.counted is None else np.where(steps.counted, values, np.nan)
    figures: Figures = {"coverage": steps.years_covered}
    for name, function in (("minimum", np.fmin), ("maximum", np.fmax)):
        by_month = function.reduce(steps.by_month(function, counted))
        figures[name] = np.append(by_month, function.reduce(by_month))
    curve = _bounded(steps.quantiles(values, 1 - EXCEEDANCES / 100), variable)
    curve[:, np.minimum(EXCEEDANCES, 100 - EXCEEDANCES) / 100 * len(values) < 1] = np.nan
    figures |= with_interval("exceeded_level", curve)
    if steps.clock.step < DAY:
        hour = np.empty(len(steps), np.int8)
        for first in range(0, len(steps), 10**6):  # in parts, to hold no long array of times
            hour[first : first + 10**6] = steps.clock.times[first : first + 10**6] % DAY // HOUR
        sums, seconds = steps.class_totals(hour, 24, values), steps.class_totals(hour, 24)
        figures |= with_interval("daily_cycle", mean_interval(sums, seconds, steps.block_weights, steps.evidence))
    return figures


def annual_figures(
    steps: RecordSteps, values: np.ndarray, variable: DescribedVariable, years: np.ndarray, *, trends: bool
) -> Figures:
    """Each whole year's mean, or total for an amount, and its highest and lowest value; and their linear trends."""
    if steps.years_covered[-1] < 2 * WHOLE:
        return {}
    coverage, seconds = steps.coverage()[:, -1], steps.totals()[:, -1]
    if variable.is_amount and not variable.running:
        seconds = coverage * steps.clock.step
    counted = values if steps.counted is None else np.where(steps.counted, values, np.nan)
    extremes = [function.reduce(steps.by_month(function, counted), axis=1) for function in (np.fmax, np.fmin)]
    by_block = [steps.totals(values)[:, -1] / np.where(seconds > 0, seconds, np.nan), *extremes]
    annual = np.array([steps.on_years(np.where(coverage >= WHOLE, each, np.nan), years) for each in by_block])
    if not (trends and (found := decadal_trends(years, annual.T, CONFIDENCE))):
        return {"annual": annual}
    slope, reach, p, significant = found
    ends = np.array([slope, slope - reach, slope + reach])
    return {"annual": annual, "trend_p_value": p, "has_trend": significant, **with_interval("trend", ends)}


def directions_at(record: SiteRecord, variable: DescribedVariable, count: int) -> np.ndarray:
    """The `sectors_of` a variable's direction, at the steps of `values_of`."""
    assert variable.direction is not None
    data = record.read([variable.name, variable.direction])
    known = ~np.isnan(record.classified(data, flattened(data[variable.name].variable, data)))
    return sectors_of(flattened(data[variable.direction].variable, data), count)[known]


def rose(
    steps: RecordSteps,
    values: np.ndarray,
    sector: np.ndarray,
    variable: DescribedVariable,
    classes: ValueClasses,
    count: int,
) -> Figures:
    """Shares of the time that is calm or has a direction."""
    calm, cells = is_calm(values, variable.attrs), count * classes.count
    held = calm | (sector >= 0)
    cell = np.where(calm, cells, sector * classes.count + classes.of(values))
    totals = steps.where(held).class_totals(cell[held], cells + 1)
    by_sector = totals[:, :-1].reshape(-1, count, classes.count).sum(axis=2)
    shares = steps.class_shares(np.column_stack([by_sector, totals[:, -1]]))
    return {
        "rose_share": steps.class_shares(totals)[0, :-1].reshape(count, classes.count),
        **with_interval("sector_share", shares[:, :-1]),
        **with_interval("calm_share", shares[:, -1]),
    }


def scatter_table(record: SiteRecord, classes: Mapping[str, ValueClasses]) -> Figures:
    data, (rows, columns) = record.read(list(classes)), classes.values()
    steps, values = record.observed(data, *(data[name].variable for name in classes))
    totals = steps.class_totals(rows.of(values[0]) * columns.count + columns.of(values[1]), rows.count * columns.count)
    return with_interval("scatter_share", steps.class_shares(totals).reshape(3, rows.count, columns.count))
