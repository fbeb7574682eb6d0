"""Each climate change that was asked for, beside what the generated series show against the record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from climgui.analyses.generate.changes import (
    ClimateChanges,
    month_groups,
    months_in_words,
    observed_spell_sums,
    spell_sums,
)
from climgui.analyses.generate.delivery import TOLERANCE, AppliedChanges
from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.season import GeneratedSeason
from climgui.analyses.generate.series import SyntheticSeries
from climgui.analyses.generate.validation.samples import Span, spans_of
from climgui.analyses.generate.verdicts import CHANCE, CLIMATE, DIFFERS, HOLDS, ValidationCheck
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.stats.circular import circular_difference

_MOST_VALUES, _BLOCK_VALUES = 60_000_000, 2_000_000
_MOST_SITES = 10  # of each variable
_GROUPS = 10  # of years, left out in turn for the standard error (jackknife)
_STANDARD_ERRORS = 3.8  # which ten groups pass by chance as seldom as the other checks do
_LEAST_SHIFT = 0.01  # standard deviations that a shift may miss by, however small it is


@dataclass(frozen=True)
class DeliveredChange:
    name: str
    asked: float  # NaN for what only follows from the other changes
    delivered: float
    error: float
    units: str
    tolerance: float  # NaN for one that is not judged
    series: str


def delivered_changes(
    series: SyntheticSeries, asked: ClimateChanges, applied: AppliedChanges, progress: Progress
) -> list[DeliveredChange]:
    """Of the shifts and factors."""
    if not (asked.changes_spells or applied.columns):
        return []
    sums = _MonthlySums(series, asked, applied, progress)
    with np.errstate(invalid="ignore", divide="ignore"):
        return [row for row in (*sums.spell_changes(), *sums.value_changes()) if np.isfinite(row.delivered)]


def change_checks(rows: list[DeliveredChange]) -> list[ValidationCheck]:
    """A verdict on each change that was asked for."""
    checks = []
    for row in (row for row in rows if np.isfinite(row.asked + row.tolerance)):
        beyond = abs(row.delivered - row.asked) - row.tolerance
        verdict = HOLDS if beyond <= 0 else DIFFERS if beyond > _STANDARD_ERRORS * row.error else CHANCE
        numbers = row.asked, row.delivered, row.tolerance, row.error
        checks.append(ValidationCheck("Change delivered", row.name, *numbers, verdict, row.units, CLIMATE, row.series))
    return checks


def some_sites(record: GeneratorRecord, positions: Iterable[int]) -> list[int]:
    """Of the columns of each variable among `positions`, a few that stand for all."""
    by_variable: dict[str, list[int]] = {}
    for position in sorted(positions):
        by_variable.setdefault(record.columns[position].variable, []).append(position)
    return [position for own in by_variable.values() for position in own[:: -(-len(own) // _MOST_SITES)]]


def change_variables(rows: list[DeliveredChange]) -> dict[str, Any]:
    """The result's `change_` variables, on the dimension `change`."""
    if not rows:
        return {}
    titles = {"asked": "change asked for", "delivered": "change from the record", "error": "its standard error"}
    return {
        f"change_{field}": (
            "change",
            np.array([getattr(row, field) for row in rows], float if field in titles else str),
            {"units": "", "units_in": "change_units", "long_name": titles[field]} if field in titles else {},
        )
        for field in ("name", *titles, "units")
    }


class _MonthlySums:
    """Sums by month of the record, (sum, month), and of groups of generated years, (group, sum, month)."""

    def __init__(
        self, series: SyntheticSeries, asked: ClimateChanges, applied: AppliedChanges, progress: Progress
    ) -> None:
        self.record, self.asked, self.applied = series.record, asked, applied
        record, timeline, self.chosen = series.record, series.timeline, self._chosen()
        year_day = GeneratedSeason.whole(record.calendar).locate(record.days)[1]
        usable = record.by_day(record.usable)
        self.observed = {
            n: self._value_sums(n, record.by_day(record.values[:, n]), usable, record.day_month, year_day, False)
            for n in self.chosen
        }
        self.observed_spells = observed_spell_sums(record)
        self.made = {n: np.zeros((_GROUPS, 4, 12)) for n in self.chosen}
        self.shares: dict[int, list[np.ndarray]] = {n: [] for n in asked.ramps}
        self.made_spells, thresholds = np.zeros((_GROUPS, 4, 12)), self._thresholds()
        for number, (realisation, days) in enumerate(self._spans(series)):
            progress.check()
            month = timeline.month[days]
            for n, own in asked.shares(timeline.decimal_years[days]).items() if asked.ramps else ():
                self.shares[n].append(np.array([np.bincount(month, own**power, 12) for power in range(3)]))
            for n in self.chosen:
                values = record.by_day(
                    series.read(record.columns[n].variable, realisation, days, record.columns[n].site)
                )
                known = np.ones(values.shape, bool)
                self.made[n][number % _GROUPS] += self._value_sums(
                    n, values, known, month, timeline.year_day[days], True
                )
            if asked.changes_spells:
                driver = series.read(record.driver.variable, realisation, days, slice(None)).reshape(len(month), -1)
                wet = np.nanmean(driver, axis=1, dtype=float) > thresholds[month]
                self.made_spells[number % _GROUPS] += spell_sums(wet, timeline.follows[days], month)

    def _chosen(self) -> list[int]:
        """The changed columns, and the driver where its spells change. Of many sites with one change, a few."""
        positions = {*self.applied.columns, *(self.record.drivers.tolist() if self.asked.changes_spells else ())}
        return [position for own in self._alike(sorted(positions)) for position in some_sites(self.record, own)]

    def _alike(self, positions: Iterable[int]) -> list[list[int]]:
        """Grouped by variable and change."""
        asked, alike = self.asked, dict[tuple[str, bytes], list[int]]()
        for n in positions:
            tables = np.array([asked.shift[:, n], asked.mean_factor[:, n], asked.variability_factor[:, n]])
            alike.setdefault((self.record.columns[n].variable, tables.tobytes()), []).append(n)
        return list(alike.values())

    def _spans(self, series: SyntheticSeries) -> list[Span]:
        years, width = len(series.timeline.year_starts) - 1, len(self.chosen) + len(self.record.drivers)
        a_year = width * series.timeline.steps // years
        size = max(min(_BLOCK_VALUES // a_year, years * series.realisations // _GROUPS, years), 1)
        # Under a ramp, each group takes years from all along it.
        return spans_of(series, 1 if self.asked.ramps else size, _MOST_VALUES // a_year, whole=False)

    def _thresholds(self) -> np.ndarray:
        """(month,) A dry day is dry in any climate, but low and high move with the driver's change."""
        record = self.record
        if record.dry_threshold is not None or not self.applied.columns.keys() & set(record.drivers.tolist()):
            return record.state_threshold
        year = GeneratedSeason.whole(record.calendar)
        middles, before = ((np.arange(12) + 0.5) * year.length / 12).astype(int), record.state_threshold[:, None]
        changes = [self.applied.columns.get(position) for position in record.drivers.tolist()]
        after = [before if each is None else each.apply(before, None, np.arange(12), middles) for each in changes]
        return np.mean(after, axis=0)[:, 0]

    def _value_sums(
        self, position: int, days: np.ndarray, known: np.ndarray, month: np.ndarray, year_day: np.ndarray, made: bool
    ) -> np.ndarray:
        """(4, month): the count, and the sums of the values, their anomalies and the squares of those.

        For a direction, the sums of its sine and cosine stand second and third.
        """
        days, change = days.astype(float), self.applied.columns.get(position)
        anomalies = days
        if self.record.columns[position].is_direction:
            days, anomalies = np.sin(np.radians(days)), np.cos(np.radians(days))
        elif change is not None:
            anomalies = change.anomalies(days, year_day, self.asked.mean_factor[month, position] if made else 1.0)
        terms = (1, days, anomalies, anomalies**2)
        return np.array([np.bincount(month, np.where(known, each, 0).sum(axis=1), 12) for each in terms])

    def spell_changes(self) -> Iterator[DeliveredChange]:
        record = self.record
        names = ("dry", "wet") if record.dry_threshold is not None else ("low", "high")
        for state, factors in enumerate((self.asked.dry_spell_factor, self.asked.wet_spell_factor)):
            for months in month_groups(factors[:, None] - 1):
                made, observed = (
                    each[..., months].sum(axis=-1) for each in (_left_out(self.made_spells), self.observed_spells)
                )
                ratio = made[:, state] / made[:, 2 + state] / (observed[state] / observed[2 + state])
                name = f"Factor on {names[state]} spells of {record.driver.variable}{months_in_words(months)}"
                yield _row(name, record.driver, factors[months[0]], ratio, "1")

    def value_changes(self) -> Iterator[DeliveredChange]:
        """One row for all the sites of a variable that have the same change."""
        asked, columns = self.asked, self.record.columns
        sites = {n: own for own in self._alike(range(len(columns))) for n in own}
        for positions in self._alike(self.chosen):
            first, subject = positions[0], columns[positions[0]].variable
            if len(sites[first]) < sum(column.variable == subject for column in columns):
                subject += f" at {listed((columns[n].site_name for n in sites[first]), 2)}"
            tables = np.column_stack(
                [asked.shift[:, first], asked.mean_factor[:, first] - 1, asked.variability_factor[:, first] - 1]
            )
            for months in month_groups(tables) or [np.arange(12)]:
                yield from self._rows(positions, months, subject + months_in_words(months))

    def _rows(self, positions: list[int], months: np.ndarray, subject: str) -> Iterator[DeliveredChange]:
        asked, at, column = self.asked, (months[0], positions[0]), self.record.columns[positions[0]]
        shift, factor, spread = asked.shift[at], asked.mean_factor[at], asked.variability_factor[at]
        if positions[0] in self.shares:
            days, share, square = np.sum(self.shares[positions[0]], axis=0)[:, months].sum(axis=1)
            rise, subject = spread - 1, f"{subject}, on average over its ramp"
            # The ramp of a mean adds variability of its own, so that is told only where nothing else changes.
            spread = np.sqrt(1 + (2 * rise * share + rise**2 * square) / days) if (shift, factor) == (0, 1) else 1
            shift, factor = shift * share / days, 1 + (factor - 1) * share / days
        made = np.array([_left_out(self.made[n]) for n in positions])[..., months]  # (site, left out, sum, month)
        observed = np.array([self.observed[n] for n in positions])[:, None, :, months]
        if self.record.cluster is None:  # the record's months count as often as the series' do
            observed = observed * np.nan_to_num(made[:, :, :1] / observed[:, :, :1], posinf=0)
        ours, theirs = (each.sum(axis=(0, 3)) / each[:, :, :1].sum(axis=(0, 3)) for each in (made, observed))
        if column.is_direction:
            turned = np.degrees(np.arctan2(ours[:, 1], ours[:, 2]) - np.arctan2(theirs[:, 1], theirs[:, 2]))
            yield _row(
                f"Shift of {subject}", column, shift, shift + circular_difference(turned, shift), column.units, 1
            )
            return
        unasked = (shift, factor, spread) == (0, 1, 1)
        if shift != 0 or (unasked and column.floor < 0):
            least = _LEAST_SHIFT * np.nanstd(self.record.values[:, positions[0]])
            found = ours[:, 1] - factor * theirs[:, 1]
            yield _row(f"Shift of {subject}", column, shift or np.nan, found, column.units, least)
        if factor != 1 or (unasked and column.floor >= 0):
            yield _row(
                f"Factor on the mean of {subject}",
                column,
                np.nan if unasked else factor,
                (ours[:, 1] - shift) / theirs[:, 1],
                "1",
            )
        if spread != 1:
            ratio = np.sqrt(_variance_within_months(made) / _variance_within_months(observed)) / factor
            yield _row(f"Factor on the variability of {subject}", column, spread, ratio, "1")


def _left_out(groups: np.ndarray) -> np.ndarray:
    """The sum of all the groups, and then that of all but each."""
    groups = groups[groups.any(axis=(1, 2))]
    return groups.sum(axis=0) - np.concatenate([np.zeros((1, *groups.shape[1:])), groups])


def _variance_within_months(sums: np.ndarray) -> np.ndarray:
    count, _, anomalies, squares = np.moveaxis(sums, 2, 0)
    return np.nansum(squares - anomalies**2 / count, axis=(0, 2)) / count.sum(axis=(0, 2))


def _row(
    name: str, column: RecordColumn, asked: float, estimates: np.ndarray, units: str, least: float = 0
) -> DeliveredChange:
    """`estimates` are from all groups of years, and then from all but each. The tolerance is at `least` so much."""
    error = np.sqrt(len(estimates) - 2) * estimates[1:].std() if len(estimates) > 3 else np.nan
    return DeliveredChange(
        name,
        float(asked),
        float(estimates[0]),
        float(error),
        units,
        float(max(TOLERANCE * abs(asked), least)),
        column.variable,
    )
