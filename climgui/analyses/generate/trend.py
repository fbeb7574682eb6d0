"""Whether the record has a trend, and the record brought to the climate of one year."""

from __future__ import annotations

from typing import Any

import numpy as np

from climgui.analyses.generate.changed_record import can_change, changed_days, with_changed_days
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import GeneratedSeason
from climgui.cf.calendars import to_dates
from climgui.cf.seasons import nearly_whole, season_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.core.result import described, described_by_row
from climgui.data.matching import changes_by_ratio
from climgui.stats.climatology import group_sums, local_line
from climgui.stats.significance import benjamini_hochberg
from climgui.stats.trends import FALSE_DISCOVERIES, Trends, decadal_trends

_FEWEST_YEARS = 10  # to tell one year's level
_REACH = 21  # years to either side of the local line, which is then about as steady as a 30-year mean
_FARTHEST = 10  # years beyond the record
_RATIOS, _SPREADS = (0.25, 4.0), (0.7, 1.4)


class RecordTrend:
    """Each column's annual and seasonal mean anomalies. Members are pooled."""

    def __init__(self, record: GeneratorRecord) -> None:
        self.record, self.whole_year = record, GeneratedSeason.whole(record.calendar)
        year, self.year_day = self.whole_year.locate(record.days)
        self.held = held = np.all(record.by_day(record.complete), axis=1)
        self.years = np.arange(year[held].min(), year[held].max() + 1)
        self.year = np.clip(year - self.years[0], 0, len(self.years) - 1)
        self.positions = [n for n, column in enumerate(record.columns) if column.has_level]
        days = record.daily_means[held][:, self.positions]
        self.cycle = self.whole_year.seasonal_means(self.year_day[held], days)
        self.mean, anomalies = days.mean(axis=0), days - self.cycle[self.year_day[held]]
        self.annual = _covered_means(self.year[held], anomalies, len(self.years), 1)[:, 0]
        season = season_of(record.day_month[held])
        self._groups = 4 * self.year[held] + season
        self.seasons = _covered_means(self._groups, anomalies, len(self.years), 4)
        self.slope, self.margin, self.p, self.significant = _tested(self.years, self.annual)

    @property
    def span(self) -> str:
        first, last = self.years[[0, -1]]
        return str(first) if first == last else f"{first} to {last}"

    def variables(self) -> dict[str, Any]:
        """The result's `trend_` variables: of each variable, the site with the clearest trend. None if too short."""
        clearest: dict[str, int] = {}
        for row in np.argsort(self.p, kind="stable")[: np.count_nonzero(np.isfinite(self.p))].tolist():
            clearest.setdefault(self.record.columns[self.positions[row]].variable, row)
        if not (rows := sorted(clearest.values())):
            return {}
        columns, annual = [self.record.columns[self.positions[row]] for row in rows], self.annual[:, rows]
        numbers = {
            "slope": (self.slope[rows], "linear trend of the record, per decade"),
            "margin": (self.margin[rows], "half the width of the trend's 95% interval"),
            "mean": (annual + self.mean[rows], "annual mean of the record"),
            "level": (local_line(self.years, annual, self.years, _REACH) + self.mean[rows], "its smoothed level"),
        }
        return {
            "trend_year": ("trend_year", self.years),
            "trend_name": ("trend", np.array([column.name for column in columns], str)),
            "trend_units": ("trend", np.array([column.units for column in columns], str)),
            "trend_found": ("trend", self.significant[rows].astype(np.int8), described("1 for a significant trend")),
            **{
                f"trend_{name}": (
                    ("trend_year", "trend")[-values.ndim :],
                    values,
                    described_by_row(title, "trend_units"),
                )
                for name, (values, title) in numbers.items()
            },
        }

    def record_at(self, year: int, progress: Progress) -> GeneratorRecord:
        """Each day moves by its season's level in `year` less that in its own, in the variables that have a trend."""
        self._check(year)
        record, rows, changed = self.record, self._moving(), {}
        levels = local_line(self.years, self.seasons[:, :, rows], np.append(self.years, year), _REACH)
        for at, row in enumerate(rows):
            own, wanted = self._on_days(levels[:, :, at])
            column = record.columns[position := self.positions[row]]
            change = wanted - own
            if ratio := changes_by_ratio(column.quantity, column.units, record.values[:, position]):
                usual = self.cycle[self.year_day, row]
                change = np.clip(1 + change / np.where(usual + own > 0, usual + own, np.inf), *_RATIOS)
            else:
                change += self._change_of_spread(row, own, year)
            changed[position] = changed_days(record, position, change, ratio)
        moved = dict.fromkeys(record.columns[position].variable for position in changed)
        if left := dict.fromkeys(c.variable for c in record.columns if can_change(c) and c.variable not in moved):
            progress.note(f"Not moved to the climate of {year}, for want of a significant trend: {listed(left)}.")
        return with_changed_days(record, changed)

    def _change_of_spread(self, row: int, level: np.ndarray, year: int) -> np.ndarray:
        """(day,) what widens the days' departures from their `level` as those of `year` are: tails have own trends."""
        departures = self.record.daily_means[:, self.positions[row]] - self.cycle[self.year_day, row] - level
        sizes = _covered_means(self._groups, np.abs(departures[self.held, None]), len(self.years), 4)[:, :, 0]
        own, wanted = self._on_days(local_line(self.years, sizes, np.append(self.years, year), _REACH))
        return departures * (np.clip(np.divide(wanted, own, out=np.ones(len(own)), where=own > 0), *_SPREADS) - 1)

    def _check(self, year: int) -> None:
        if np.count_nonzero(np.isfinite(self.annual).all(axis=1)) < _FEWEST_YEARS or not np.isfinite(self.p).any():
            raise ClimguiError(
                f"The record, {self.span}, is too short to tell the climate of {year}: a trend needs {_FEWEST_YEARS} "
                "nearly complete years. Give a longer record, or a shift.",
                "climate_of",
            )
        check_reach(year, self.years[0], self.years[-1])

    def _moving(self) -> list[int]:
        """A variable moves at all its sites if it has a trend in a season, or one of its kind has over the year."""
        seasonal = np.array([_tested(self.years, self.seasons[:, season]).p_value for season in range(4)])
        found = self.significant | benjamini_hochberg(seasonal, FALSE_DISCOVERIES).any(axis=0)
        columns = [self.record.columns[position] for position in self.positions]
        names, kinds = np.array([[column.variable, column.family or column.variable] for column in columns]).T
        moving = np.isin(names, names[found]) | np.isin(kinds, kinds[self.significant])
        return [row for row in np.flatnonzero(moving).tolist() if can_change(columns[row])]

    def _on_days(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each (day,): its own year's level and the last of the (year, season) `levels`, linear between seasons."""
        known, length = np.flatnonzero(np.isfinite(levels).all(axis=0)), self.whole_year.length
        if not len(known):
            return np.zeros(len(self.year)), np.zeros(len(self.year))
        middles = (known / 4 + 1 / 24) * length
        weights = np.array([np.interp(np.arange(length), middles, one, period=length) for one in np.eye(len(known))])
        if len(known) == 4:  # so that each season's mean is its level, and not a blend with its neighbours'
            season = season_of(self.whole_year.month_of(np.arange(length)))
            sums, counts = group_sums(season, weights.T, 4)
            weights = np.linalg.solve((sums / counts).T, weights)
        by_day = levels[:, known] @ weights
        return by_day[self.year, self.year_day], by_day[-1, self.year_day]


def record_years(record: GeneratorRecord) -> tuple[int, int]:
    """The first and the last that have a complete step."""
    times = record.times[record.complete]
    first, last = to_dates(np.array([times.min(), times.max()]), record.calendar).year
    return int(first), int(last)


def _covered_means(groups: np.ndarray, anomalies: np.ndarray, years: int, parts: int) -> np.ndarray:
    """(year, part, column), NaN where a part has far fewer days than it usually does."""
    sums, counts = (each.reshape(years, parts, -1) for each in group_sums(groups, anomalies, years * parts))
    return sums / np.where(nearly_whole(counts), counts, np.nan)


def _tested(years: np.ndarray, means: np.ndarray) -> Trends:
    """Of (year, column) means, and NaN with too few."""
    unknown = np.full(means.shape[1], np.nan)
    return decadal_trends(years, means) or Trends(unknown, unknown, unknown, unknown > 0)


def check_reach(year: int, first: int, last: int) -> None:
    """Refuse a climate that lies too far outside the record's `first` and `last` year."""
    if not first - _FARTHEST <= year <= last + _FARTHEST:
        raise ClimguiError(
            f"The record, {first} to {last}, cannot tell the climate of {year}. Give a year from {first - _FARTHEST} "
            f"to {last + _FARTHEST}, or take the change from a climate model.",
            "climate_of",
        )
