"""The change between two periods of a climate model, given to the record by site, season and quantile."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from climgui.analyses.generate.changed_record import changed_days, with_changed_days
from climgui.analyses.generate.delivered import DeliveredChange, some_sites
from climgui.analyses.generate.model_run import ROLE, ModelRun, ModelSeries
from climgui.analyses.generate.record import GeneratorRecord, RecordColumn, describe_column, dry_threshold
from climgui.analyses.generate.series import SyntheticSeries
from climgui.analyses.generate.validation.samples import spans_of
from climgui.analyses.generate.wet_days import WetDayChange
from climgui.cf.calendars import year_fraction
from climgui.core.durations import DAY, MONTH_NAMES
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.stats.distributions import midpoint_levels, weighted_quantiles
from climgui.stats.quantile_mapping import MovingWindows, SeasonalSeries, quantile_changes
from climgui.stats.sampling import jackknife_error

_WINDOW = MovingWindows(31 / 365)
_SHORT_WINDOW, _SHORT_RECORD = MovingWindows(61 / 365), 3650  # days
_QUANTILES = 50
_LEVELS = midpoint_levels(_QUANTILES)
_FIGURES = {"mean": None, "1st percentile": 0.01, "99th percentile": 0.99}
_GROUPS, _MOST_VALUES = 10, 10_000_000
_OF_CHANGE, _OF_DEVIATION, _OF_RATIO = 0.05, 0.03, 0.03  # tolerances

Probability = np.ndarray | float | None  # of quantiles, or `None` for the mean


@dataclass(eq=False)
class ModelChange:
    run: ModelRun
    record: GeneratorRecord  # before the change
    progress: Progress
    rain: dict[int, tuple[WetDayChange, float]] = field(default_factory=dict)  # by column, with its dry threshold
    periods: dict[int, list[ModelSeries]] = field(default_factory=dict)  # by column; differences are in its units

    def changed_record(self) -> GeneratorRecord:
        record, changed = self.record, {}
        for position, column in enumerate(record.columns):
            if column.variable in self.run.pairs:
                self.progress.check()
                self.periods[position] = self._series(column)
                changed[position] = self._changed(position)
        if not self._is_daily:
            self.progress.note("The model has no daily values, so all quantiles and wet days take its mean change.")
        return with_changed_days(record, changed)

    @property
    def _is_daily(self) -> bool:
        return self.run.step <= DAY

    def _series(self, column: RecordColumn) -> list[ModelSeries]:
        periods, variable = self.run.series(column.variable, column.site), self.run.variable(column.variable)
        if not len(periods[0].values):
            raise ClimguiError(
                f"The model has no values of {variable.name} for {column.name}. Leave that site out.", ROLE
            )
        months = np.unique(self.record.day_month[np.isfinite(self.record.daily_driver)])
        lacking = [MONTH_NAMES[month] for month in months if any(month not in each.month for each in periods)]
        if lacking and self.run.step < 32 * DAY:
            raise ClimguiError(
                f"The model has nothing for {listed(lacking)}. Generate only its season.", ROLE, "season"
            )
        return periods

    def _changed(self, position: int) -> np.ndarray:
        """(day, step)"""
        record, periods, column = self.record, self.periods[position], self.record.columns[position]
        ratio = self.run.by_ratio[column.variable]
        if self._is_daily and column.family == "precipitation":
            return self._changed_rain(position)
        season = year_fraction(record.days - record.days % DAY + DAY // 2, record.calendar)
        if not self._is_daily:
            return changed_days(record, position, _mean_changes(periods, season, ratio), ratio)
        days = SeasonalSeries(record.daily_means[None, :, position], season)
        windows = _WINDOW if np.isfinite(days.values).sum() >= _SHORT_RECORD else _SHORT_WINDOW
        base, future = (SeasonalSeries(each.values, each.season) for each in periods)
        change = quantile_changes(days, base, future, windows, _QUANTILES, ratio)
        return changed_days(record, position, self._over_the_year(position, change, ratio), ratio)

    def _over_the_year(self, position: int, change: np.ndarray, ratio: bool) -> np.ndarray:
        """The (day,) `change` by season, corrected so that the whole year's quantiles move as the model's do too.

        They would not quite, where the record's seasons overlap more or less than the model's.
        """
        days, month = self.record.daily_means[:, position], self.record.day_month
        known = np.isfinite(days + change)
        months = (np.bincount(month[known], minlength=12) > 0).astype(float)
        add, remove = (np.multiply, np.divide) if ratio else (np.add, np.subtract)
        before, after = (
            _figure(own[known], _month_weights(month[known], months), _LEVELS) for own in (days, add(days, change))
        )
        base, future = (self._model_figure(each, months, _LEVELS) for each in self.periods[position])
        # A ratio of two values near zero means little.
        kept = (base > base.mean() / 10) & (after > after.mean() / 10) if ratio else np.isfinite(base)
        if not kept.any():
            return change
        lacking = remove(add(before[kept], remove(future[kept], base[kept])), after[kept])
        return add(change, np.interp(add(days, change), after[kept], lacking))

    @staticmethod
    def _model_figure(period: ModelSeries, months: np.ndarray, probability: Probability) -> np.ndarray:
        weights = _month_weights(period.month, months)
        return np.mean([_figure(member, weights, probability) for member in period.values], axis=0)

    def _changed_rain(self, position: int) -> np.ndarray:
        record, column, quiet = self.record, self.record.columns[position], self.progress.without_notes()
        periods, days, month = self.periods[position], record.daily_means[:, position], record.day_month
        threshold = record.dry_threshold if position in record.drivers else None
        threshold = (1 + 1e-6) * (dry_threshold(column, record.step, quiet) if threshold is None else threshold)
        values = periods[0].values
        model = describe_column(
            self.run.variable(column.variable).isel(site=0, missing_dims="ignore"), 0, values[np.isfinite(values)]
        )
        shares = np.bincount(month, days > threshold, 12) / np.maximum(np.bincount(month, np.isfinite(days), 12), 1)
        change = WetDayChange.of(
            [(each.values, each.month) for each in periods], dry_threshold(model, DAY, quiet), shares
        )
        self.rain[position] = change, threshold
        sites = [n for n, other in enumerate(record.columns) if other.variable == column.variable]
        everywhere = np.nansum(record.daily_means[:, sites] > threshold, axis=1) / len(sites)
        nearby = np.convolve(everywhere, [0.2, 0.6, 0.2], "same")
        return change.apply(record.by_day(record.values[:, position]), month, threshold, nearby)

    def delivered(self, series: SyntheticSeries, manual: np.ndarray) -> Iterator[DeliveredChange]:
        """The model's change beside that of the series' daily means. Where (column,) `manual` changes add, none."""
        record, timeline = self.record, series.timeline
        years = (len(timeline.year_starts) - 1) * series.realisations
        most = max(min(_MOST_VALUES // (timeline.season.length * timeline.steps_per_day), years), 1)
        spans = spans_of(series, max(most // _GROUPS, 1), most, whole=False)
        usable = np.all(record.by_day(record.usable), axis=1)
        for position in some_sites(record, [n for n in self.periods if not manual[n]]) if usable.any() else ():
            self.progress.check()
            column = record.columns[position]
            made = [
                record.by_day(series.read(column.variable, *span, column.site)).mean(axis=1, dtype=float)
                for span in spans
            ]
            groups = [np.concatenate(made[first::_GROUPS]) for first in range(min(len(made), _GROUPS))]
            days, month = record.daily_means[usable, position], record.day_month[usable]
            weights = _month_weights(
                month, np.bincount(timeline.month if record.cluster is None else month, minlength=12)
            )
            rows = self._rain_rows if position in self.rain else self._level_rows
            with np.errstate(invalid="ignore", divide="ignore"):
                found = list(rows(position, days, month, weights, [np.concatenate(groups), *groups]))
            yield from (row for row in found if np.isfinite(row.delivered))

    def _level_rows(
        self, position: int, days: np.ndarray, month: np.ndarray, weights: np.ndarray, made: list[np.ndarray]
    ) -> Iterator[DeliveredChange]:
        column = self.record.columns[position]
        ratio = self.run.by_ratio[column.variable]
        compare, like = np.divide if ratio else np.subtract, np.bincount(month, weights, 12)
        for name, probability in _FIGURES.items():
            if probability and (not self._is_daily or (ratio and probability < 0.5)):
                continue
            base, future = (self._model_figure(each, like, probability) for each in self.periods[position])
            asked = float(compare(future, base))
            if ratio and not self._is_daily:  # the record's wet months need not be the model's
                monthly = _mean_changes(self.periods[position], (month + 0.5) / 12, ratio)
                asked = float(np.average(monthly, weights=days * weights + 1e-300))
            found = compare([_figure(own, None, probability) for own in made], _figure(days, weights, probability))
            tolerance = _OF_RATIO * asked if ratio else max(_OF_CHANGE * abs(asked), _OF_DEVIATION * days.std())
            title = f"{'Factor on' if ratio else 'Shift of'} the {name} of {column.name}"
            yield self._row(title, column, asked, found, tolerance, "1" if ratio else column.units)

    def _rain_rows(
        self, position: int, days: np.ndarray, month: np.ndarray, weights: np.ndarray, made: list[np.ndarray]
    ) -> Iterator[DeliveredChange]:
        """The model's monthly factors count as much as the record has wet days, or rain, in each month."""
        column, (change, threshold) = self.record.columns[position], self.rain[position]
        wet = weights * (days > threshold)
        later = wet * change.frequency[month]
        share, amount = wet.sum() / weights.sum(), wet @ days / wet.sum()
        asked = later.sum() / wet.sum(), later @ (days * change.intensity[month]) / later.sum() / amount
        counts, sums = np.transpose([(np.mean(own > threshold), np.mean(own * (own > threshold))) for own in made])
        titles = "the number of wet days", "a wet day's amount"
        for title, wanted, found in zip(titles, asked, (counts / share, sums / counts / amount), strict=True):
            yield self._row(f"Factor on {title} of {column.name}", column, wanted, found, _OF_RATIO * wanted, "1")

    def _row(
        self, name: str, column: RecordColumn, asked: float, found: np.ndarray, tolerance: float, units: str
    ) -> DeliveredChange:
        """`found` is of the whole run and then of its parts. One cluster's days need not change as all days do."""
        parts = found[1:]
        error = jackknife_error((parts.sum() - parts) / max(len(parts) - 1, 1))
        tolerance = tolerance if self.record.cluster is None else np.nan
        return DeliveredChange(name, float(asked), float(found[0]), float(error), units, float(tolerance), column.name)


def _mean_changes(periods: list[ModelSeries], season: np.ndarray, ratio: bool) -> np.ndarray:
    """(time,) at each `season`, from a model of monthly, seasonal or annual means."""
    months = np.intersect1d(periods[0].month, periods[1].month)
    base, future = (np.array([np.nanmean(each.values[:, each.month == month]) for month in months]) for each in periods)
    change = np.divide(future, base, out=np.ones(len(base)), where=base > 0) if ratio else future - base
    return np.interp(season, (months + 0.5) / 12, change, period=1)


def _month_weights(month: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(time,) weights with which the months count as the (12,) `wanted` ones say."""
    return ((wanted + 1e-12) / np.maximum(np.bincount(month, minlength=12), 1))[month]


def _figure(values: np.ndarray, weights: np.ndarray | None, probability: Probability) -> np.ndarray:
    known = np.isfinite(values)
    values, weights = values[known], None if weights is None else weights[known]
    if probability is None:
        return np.asarray(np.average(values, weights=weights))
    return weighted_quantiles(values, np.asarray(probability), weights)
