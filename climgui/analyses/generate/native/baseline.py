"""The slow parts of each series: its seasonal cycle, and the level of each year.

Stretches from many years average out, so a resampled year varies too little. Part of each source year's level is
therefore taken out, and a level from the annual model is put in, sized so that annual means vary as observed.
A skewed series is scaled above its anchor; any other is shifted.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.native.annual import AnnualModel, between_years
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.timeline import Cycle
from climgui.stats.climatology import group_sums

FEWEST_YEARS = 3
_COVERED = 0.75  # of a year's days, for its mean to count
_WATER_YEAR = 92  # days by which it starts before the calendar year
_PILOT_VALUES, _PILOT_YEARS = 4_000_000, (200, 1500)
_LOWEST_FACTOR = 0.2


class Baseline:
    def __init__(self, record: GeneratorRecord, cycle: Cycle) -> None:
        self.record, self.cycle = record, cycle
        year, day = cycle.locate(record.days)
        self.day = np.minimum(day, cycle.length - 1)
        # An empty year keeps ensemble members apart.
        self.year = year - year.min() + record.member[:: record.steps_per_day] * (np.ptp(year) + 2)
        drawn = record.complete if record.cluster is not None else record.usable
        self.known = record.by_day(drawn).all(axis=1) & (day < cycle.length)
        self.skewed = np.array([column.skewed for column in record.columns])
        self.has_level = np.array([column.has_level for column in record.columns])
        self.anchor = np.array([column.floor if column.skewed else 0.0 for column in record.columns])
        if record.columns[record.drivers[0]].kind == "precipitation" and record.steps_per_day == 1:
            self.anchor[record.drivers] = record.state_threshold[0]  # so that no day changes state
        daily = record.by_day(record.values).mean(axis=1)
        self.season = cycle.seasonal_means(self.day[self.known], daily[self.known])
        self.anomalies = np.where(self.known[:, None], daily - self.season[self.day], 0)
        above = np.maximum(record.values[drawn] - self.anchor, 0).mean(axis=0)
        self.size = np.where(self.skewed, np.maximum(above, 1e-300), 1)

    def as_change(self, level: np.ndarray) -> np.ndarray:
        """Anomalies of the mean, (day, column), as factors for skewed columns and shifts for the rest."""
        return np.where(self.skewed, np.maximum(1 + level / self.size, _LOWEST_FACTOR), level)

    def apply(self, values: np.ndarray, column: int, change: np.ndarray) -> np.ndarray:
        if not self.skewed[column]:
            return values + change
        return values + np.maximum(values - self.anchor[column], 0) * (change - 1)

    def curve(self, knots: np.ndarray, year: np.ndarray, day: np.ndarray) -> np.ndarray:
        """Annual values on days."""
        if not self.cycle.is_whole_year:
            return knots[year]
        days = between_years(knots, range(year.min(), year.max() + 1), self.cycle.length)
        return days.reshape(-1, knots.shape[1]).take((year - year.min()) * self.cycle.length + day, axis=0)

    def annual_means(self, offset: int = 0) -> np.ndarray:
        """(year, column) anomalies, NaN for a year with too few days. Years start `offset` days early."""
        year = self.year + (self.day + offset >= self.cycle.length)
        sums, counts = group_sums(year[self.known], self.anomalies[self.known], self.year.max() + 2)
        return sums / np.where(counts >= _COVERED * self.cycle.length, counts, np.nan)

    def annual_variance(self) -> np.ndarray:
        """Over calendar years and water years alike, since users count either."""
        means = [self.annual_means(offset) for offset in ((0, _WATER_YEAR) if self.cycle.is_whole_year else (0,))]
        enough = [each for each in means if np.isfinite(each[:, 0]).sum() >= FEWEST_YEARS]
        return np.mean([np.nanvar(each, axis=0, ddof=1) for each in enough], axis=0)

    def without_levels(self) -> np.ndarray:
        """The record's values less the part of each year's level that the weather within it does not explain."""
        record, annual = self.record, np.nan_to_num(self.annual_means())
        level = self.curve(annual, self.year, self.day)
        months = max(round(self.cycle.length / 30), 2)
        month = self.year * months + self.day * months // self.cycle.length
        sums, counts = group_sums(month[self.known], (self.anomalies - level)[self.known], month.max() + 1)
        weather = (sums**2 / np.maximum(counts, 1)).sum(axis=0) / counts.sum() / (months - 1)
        # Taking out this share, and adding the missing variance later, leaves the variance of the steps unchanged.
        share = 1 - np.sqrt(np.minimum(weather / np.maximum(self.annual_variance(), 1e-300), 1))
        change = self.as_change(share * level)
        values = record.values.copy()
        for column in np.flatnonzero(self.has_level).tolist():
            days = record.by_day(values[:, column])
            if self.skewed[column]:
                above = np.maximum(days - self.anchor[column], 0).sum(axis=1)[self.known]
                undo = 1 / change[:, column]
                undo *= above.sum() / max(above @ undo[self.known], 1e-300)
            else:
                undo = change[self.known, column].mean() - change[:, column]
            values[:, column] = self.apply(days, column, undo[:, None]).ravel()
        return values


@dataclass(frozen=True, eq=False)
class Levels:
    model: AnnualModel
    gain: np.ndarray  # (column,) the standard deviation of the annual values that are put in
    damping: np.ndarray  # (column,) the share of a resampled year's own anomaly taken out, where those vary too much
    anomalies: np.ndarray  # (column, day) of the record, from the seasonal cycle

    @classmethod
    def fit(cls, baseline: Baseline, values: np.ndarray, draw_years: Callable[[int], np.ndarray]) -> Levels:
        """A pilot run shows how much the years vary by resampling alone. `draw_years` gives its (year, day) sources."""
        record, length = baseline.record, baseline.cycle.length
        annual = baseline.annual_means()
        counted = np.flatnonzero(np.isfinite(annual[:, 0]))
        model = AnnualModel.fit(annual[counted[0] : counted[-1] + 1], record.drivers)
        years = int(np.clip(_PILOT_VALUES // (length * len(record.columns)), *_PILOT_YEARS))
        anomalies = (record.by_day(values).mean(axis=1) - baseline.season[baseline.day]).T.copy()
        sources = draw_years(years)
        resampled = np.array([series[sources].mean(axis=1).var() for series in anomalies])
        # The curve between the years smooths them a little.
        knots = model.simulate(years, np.random.default_rng(0))
        curve = between_years(knots, range(years), 8).reshape(8 * years, -1)
        means = curve[1:-7].reshape(years - 1, 8, -1).mean(axis=1)  # years half-way between the two kinds
        kept = means.var(axis=0) / np.maximum(knots.var(axis=0), 1e-300) if baseline.cycle.is_whole_year else 1
        observed, kept = baseline.annual_variance(), np.maximum(kept, 0.1)
        gain = np.sqrt(np.maximum(observed - resampled, 0) / kept)
        damping = np.clip((1 - np.sqrt(observed / np.maximum(resampled, 1e-300))) / kept, 0, 1)
        return cls(model, gain * baseline.has_level, damping * baseline.has_level, anomalies)

    def simulate(self, sources: np.ndarray, year_starts: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """(year, column) for a series drawn from these days of the record."""
        levels = self.model.simulate(len(year_starts) - 1, random) * self.gain
        for column in np.flatnonzero(self.damping):
            own = np.add.reduceat(self.anomalies[column, sources], year_starts[:-1]) / np.diff(year_starts)
            levels[:, column] -= self.damping[column] * own
        return levels
