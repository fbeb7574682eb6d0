"""Shifts and factors, tuned so that all that is asked together is delivered, or else refused.

Other spells change the means, and physical limits take back part of a change. A sample of days with the asked
spells is therefore changed and limited as the series will be, until it meets what was asked.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from climgui.analyses.generate.changes import ClimateChanges, Shares, month_groups, months_in_words, spell_weights
from climgui.analyses.generate.limits import PhysicalLimits
from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.season import GeneratedSeason
from climgui.analyses.generate.tails import tails_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import rounded
from climgui.core.progress import Progress

TOLERANCE = 0.02  # of what is asked
_ROUNDS = 25
_FARTHEST = 4  # times the asked change, by which the applied one may differ from it
_POWERS = (0.05, 8.0)
_SAMPLE_STEPS, _SAMPLE_VALUES = 200_000, 5_000_000


@dataclass(eq=False)
class ColumnChange:
    """One column's change by month: the variability first, then the mean factor, then the shift."""

    column: RecordColumn
    centre: np.ndarray  # (day of the year,) from which anomalies are stretched
    width: float  # at least, of the zone before a physical bound in which a change fades
    spread: np.ndarray  # the factor on anomalies or, for a skewed column, the power b in a x^b
    scale: np.ndarray  # a, which keeps the mean
    factor: np.ndarray
    shift: np.ndarray

    def apply(self, days: np.ndarray, fixed: np.ndarray | None, month: np.ndarray, year_day: np.ndarray) -> np.ndarray:
        """(day, step) values after the change. Their `fixed` part is left out of the factors."""
        month = month[:, None]
        if (self.spread != 1).any() and self.column.skewed:
            excess = self.excess(days, fixed)
            days = days - excess + self.scale[month] * excess ** self.spread[month]
        elif (self.spread != 1).any():
            days = days + (self.spread[month] - 1) * (days - self.centre[year_day, None])
        fixed_part = 0.0 if fixed is None else fixed
        return fixed_part + (days - fixed_part) * self.factor[month] + self.shift[month]

    def excess(self, days: np.ndarray, fixed: np.ndarray | None) -> np.ndarray:
        return np.maximum(days - (self.column.floor if fixed is None else fixed), 0)

    def anomalies(self, days: np.ndarray, year_day: np.ndarray, factor: np.ndarray | float = 1.0) -> np.ndarray:
        """What the variability is measured on, within each month. `factor` is the (day,) mean factor asked for."""
        return days if self.column.skewed else days - (self.centre[year_day] * factor)[:, None]


@dataclass(frozen=True, eq=False)
class AppliedChanges:
    """The last step of every series: its shifts and factors, and the physical limits."""

    record: GeneratorRecord
    limits: PhysicalLimits
    columns: dict[int, ColumnChange]  # by position

    @classmethod
    def fit(
        cls, record: GeneratorRecord, asked: ClimateChanges, tails: bool, trial: WeightedDays | None, progress: Progress
    ) -> AppliedChanges:
        """A `trial` run with the asked spells is what the changes are tuned on. Without one, the record is."""
        changed = np.flatnonzero(asked.changed_columns).tolist()
        columns = {position: _as_asked(record, asked, position) for position in changed}
        applied = cls(record, PhysicalLimits.of(record, asked.changed_columns), columns)
        if tuned := [position for position in changed if not record.columns[position].is_direction]:
            sample = trial or WeightedDays.of(record, asked, tails).with_spells(record, asked)
            _tune(applied, asked, sample, tuned, progress)
        return applied

    def finish(
        self, values: np.ndarray, positions: np.ndarray, year_day: np.ndarray, shares: Shares | None = None
    ) -> None:
        """Change and limit (step, column) `values` of whole days in place. They were drawn from `positions`."""
        self.change(values, year_day, shares or {}, bounded=True)
        self.limits.enforce(values, positions, year_day)

    def change(self, values: np.ndarray, year_day: np.ndarray, shares: Shares, *, bounded: bool) -> None:
        if not self.columns:
            return
        record = self.record
        month, fixed = GeneratedSeason.whole(record.calendar).month_of(year_day), self.fixed_parts(values)
        for position, change in self.columns.items():
            days = record.by_day(values[:, position])
            moved = change.apply(days, fixed.get(position), month, year_day)
            if bounded and not change.column.is_direction:
                above_floor = change.column.skewed and not (change.shift < 0).any()
                moved = self.limits.softened(position, days, moved, year_day, change.width, above_floor)
            if position in shares:
                moved = days + shares[position][:, None] * (moved - days)
            values[:, position] = moved.ravel()

    def changed_record(self, season: GeneratedSeason, run_shares: Shares) -> GeneratorRecord:
        """The record as the series should come out. Its years take in turn the `run_shares` of equal parts of a run."""
        record = self.record
        if not self.columns:
            return record
        _, year = np.unique(season.locate(record.days)[0], return_inverse=True)
        parts = np.arange(year.max() + 2) / (year.max() + 1)
        shares = {}
        for position, own in run_shares.items():
            totals = np.interp(parts * len(own), np.arange(len(own) + 1), np.append(0, own.cumsum()))
            shares[position] = (np.diff(totals) / np.diff(parts) / len(own))[year]
        values, year_day = record.values.copy(), GeneratedSeason.whole(record.calendar).locate(record.days)[1]
        self.finish(values, np.arange(len(values)), year_day, shares)
        return replace(record, values=np.where(np.isnan(record.values), np.nan, values))

    def fixed_parts(self, values: np.ndarray) -> dict[int, np.ndarray]:
        """Of a driver that is rain, the (day, step) part up to the dry threshold, so that no day changes its state."""
        record = self.record
        if record.driver.family != "precipitation" or not self.columns.keys() & set(record.drivers.tolist()):
            return {}
        days = record.by_day(values[:, record.drivers])
        share = np.minimum(record.state_threshold[0] / np.maximum(days.mean(axis=(1, 2)), 1e-300), 1)
        return {position: days[:, :, n] * share[:, None] for n, position in enumerate(record.drivers.tolist())}


def _as_asked(record: GeneratorRecord, asked: ClimateChanges, position: int) -> ColumnChange:
    year, values = GeneratedSeason.whole(record.calendar), record.values[record.usable, position]
    centre = np.full(year.length, values.mean())
    if record.cluster is None:
        known = record.by_day(record.usable).all(axis=1)
        centre = year.seasonal_means(year.locate(record.days[known])[1], record.daily_means[known, position, None])[
            :, 0
        ]
    spread, factor, shift = (t[:, position].copy() for t in (asked.variability_factor, asked.mean_factor, asked.shift))
    return ColumnChange(record.columns[position], centre, values.std() / 2, spread, np.ones(12), factor, shift)


@dataclass(frozen=True, eq=False)
class WeightedDays:
    """Whole days of the record, or of a trial run."""

    positions: np.ndarray  # (step,) their rows in the record
    values: np.ndarray  # (step, column)
    year_day: np.ndarray  # (day,)
    month: np.ndarray  # (day,)
    weights: np.ndarray  # (day, step) how often each is drawn

    @classmethod
    def of(cls, record: GeneratorRecord, asked: ClimateChanges, tails: bool) -> WeightedDays:
        steps, usable = record.steps_per_day, record.by_day(record.usable)
        days = np.flatnonzero(usable.any(axis=1) & record.by_day(record.complete).all(axis=1))
        wanted = max(min(_SAMPLE_STEPS, _SAMPLE_VALUES // len(record.columns)) // steps, 3650)
        days = days[:: len(days) // (2 * wanted) + 1]
        # A power law magnifies what the tails add to the largest values, so it is fitted with them.
        powered = [
            n
            for n, column in enumerate(record.columns)
            if column.skewed and (asked.variability_factor[:, n] != 1).any()
        ]
        if tails and powered:
            days = np.tile(days, max(wanted // len(days), 1))
        positions = (days[:, None] * steps + np.arange(steps)).ravel()
        values, shocks = record.values.T[:, positions].copy(), np.random.default_rng(0).normal(size=len(days))
        for position in powered if tails else ():
            for tail in tails_of(record.columns[position], record.values[record.usable, position]):
                tail.perturb(record.by_day(values[position]), shocks)
        year_day = GeneratedSeason.whole(record.calendar).locate(record.days[days])[1]
        return cls(positions, values.T, year_day, record.day_month[days], usable[days].astype(float))

    def with_spells(self, record: GeneratorRecord, asked: ClimateChanges) -> WeightedDays:
        kinds, weights = (
            record.day_kinds[self.positions[:: record.steps_per_day] // record.steps_per_day],
            self.weights.copy(),
        )
        for month, factors in enumerate(zip(asked.dry_spell_factor, asked.wet_spell_factor, strict=True)):
            if (own := self.month == month).any() and factors != (1, 1):
                shares = weights[own].sum(axis=1) / weights[own].sum()
                weights[own] *= spell_weights(kinds[own], shares, np.array(factors))[:, None]
        return replace(self, weights=weights)

    def means(self, days: np.ndarray) -> np.ndarray:
        """(month,) of (day, step) values, and 0 for a month without any."""
        return np.bincount(self.month, (days * self.weights).sum(axis=1), 12) / np.maximum(self.month_weights, 1e-300)

    def variances(self, days: np.ndarray) -> np.ndarray:
        return self.means((days - self.means(days)[self.month, None]) ** 2)

    @property
    def month_weights(self) -> np.ndarray:
        return np.bincount(self.month, self.weights.sum(axis=1), 12)


@dataclass(frozen=True, eq=False)
class _Target:
    """One column's monthly means and variances, in the record and as asked."""

    asked: ColumnChange
    observed: np.ndarray
    mean: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(cls, asked: ColumnChange, sample: WeightedDays, days: np.ndarray) -> _Target:
        mean, variance = sample.means(days), sample.variances(asked.anomalies(days, sample.year_day))
        return cls(asked, mean, mean * asked.factor + asked.shift, variance * (asked.spread * asked.factor) ** 2)

    def errors(self, sample: WeightedDays, days: np.ndarray, months: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean that is lacking and the wanted deviation's ratio, each (month,), pooled as `_pooling` says."""
        anomalies = self.asked.anomalies(days, sample.year_day, self.asked.factor[sample.month])
        wanted, variance = months @ self.variance, months @ sample.variances(anomalies)
        ratio = np.sqrt(np.divide(wanted, variance, out=np.ones(12), where=(variance > 0) & (self.asked.spread != 1)))
        return months @ (self.mean - sample.means(days)), ratio

    def tolerance(self, months: np.ndarray) -> np.ndarray:
        """(month,) for the mean: a share of the shift, or else of the mean and at least of its deviation."""
        size = np.maximum(np.abs(months @ self.mean), np.sqrt(months @ self.variance) / 4)
        return TOLERANCE * np.where((self.asked.shift != 0) & (self.asked.factor == 1), np.abs(self.asked.shift), size)


def _tune(
    applied: AppliedChanges, asked: ClimateChanges, sample: WeightedDays, tuned: list[int], progress: Progress
) -> None:
    """Each month by itself without the limits, and then with them, over all months for which the same is asked."""
    record, plain = applied.record, WeightedDays.of(applied.record, asked, tails=False)
    fixed = applied.fixed_parts(sample.values)
    targets = {n: _Target.of(_as_asked(record, asked, n), plain, record.by_day(plain.values[:, n])) for n in tuned}
    for limited in (False, True):
        pooling = {n: _pooling(target.asked, sample.month_weights, limited) for n, target in targets.items()}
        for turn in range(_ROUNDS):
            progress.check()
            for n in tuned:
                _keep_mean(applied.columns[n], sample, record.by_day(sample.values[:, n]), fixed.get(n))
            values = sample.values.copy(order="F")
            if limited:
                applied.finish(values, sample.positions, sample.year_day)
            else:
                applied.change(values, sample.year_day, {}, bounded=False)
            errors = {n: targets[n].errors(sample, record.by_day(values[:, n]), pooling[n]) for n in tuned}
            worst = max(_miss(targets[n], pooling[n], *errors[n]).max() for n in tuned)
            if worst < 0.02 or turn == _ROUNDS - 1:
                break
            for n in tuned:
                _correct(applied.columns[n], targets[n], pooling[n], *errors[n])
    for n in tuned:
        _check_reached(targets[n], pooling[n], *errors[n], asked.changes_spells)


def _pooling(asked: ColumnChange, weights: np.ndarray, together: bool) -> np.ndarray:
    """(month, month) weights of the months that are judged with each. None for a month without a change."""
    table, months = np.column_stack([asked.spread - 1, asked.factor - 1, asked.shift]), np.zeros((12, 12))
    for group in month_groups(table):
        months[np.ix_(group, group)] = 1 if together else np.eye(len(group))
    months *= weights
    return months / np.maximum(months.sum(axis=1, keepdims=True), 1e-300)


def _keep_mean(change: ColumnChange, sample: WeightedDays, days: np.ndarray, fixed: np.ndarray | None) -> None:
    if change.column.skewed and (change.spread != 1).any():
        excess = change.excess(days, fixed)
        raised = sample.means(excess ** change.spread[sample.month, None])
        change.spread[raised == 0] = 1
        change.scale = np.divide(sample.means(excess), raised, out=np.ones(12), where=raised > 0)


def _miss(target: _Target, months: np.ndarray, lacking: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """(2, month) the errors of the mean and of the deviation, where 1 is as much as is tolerated."""
    return np.array([np.abs(lacking) / np.maximum(target.tolerance(months), 1e-300), np.abs(ratio - 1) / TOLERANCE])


def _correct(change: ColumnChange, target: _Target, months: np.ndarray, lacking: np.ndarray, ratio: np.ndarray) -> None:
    asked, mean = target.asked, months @ target.mean
    # A power changes the deviation up to twice as fast as a factor does.
    change.spread = np.clip(change.spread * ratio ** (0.6 if change.column.skewed else 1), *_POWERS)
    by_factor = (asked.shift == 0) & (change.column.floor >= 0) & (mean - lacking > 0)
    gain = np.divide(mean, mean - lacking, out=np.ones(12), where=by_factor)
    change.factor = np.clip(change.factor * gain, asked.factor / _FARTHEST, asked.factor * _FARTHEST)
    if change.column.family != "precipitation":
        farthest = _FARTHEST * np.abs(target.mean - target.observed) + 2 * change.width
        change.shift = np.clip(change.shift + lacking * ~by_factor, asked.shift - farthest, asked.shift + farthest)


def _check_reached(target: _Target, months: np.ndarray, lacking: np.ndarray, ratio: np.ndarray, spells: bool) -> None:
    miss, asked = _miss(target, months, lacking, ratio), target.asked
    if miss.max() <= 1:
        return
    of_spread, month = np.unravel_index(miss.argmax(), miss.shape)
    if of_spread or (asked.shift[month] == 0 and asked.factor[month] == 1):
        option, wanted, reached = "variability_factor", asked.spread[month], asked.spread[month] / ratio[month]
    elif asked.shift[month] != 0:
        option, wanted, reached = "shift", asked.shift[month], asked.shift[month] - lacking[month]
    else:
        option, wanted = "mean_factor", asked.factor[month]
        reached = wanted - lacking[month] / (months @ target.observed)[month]
    when, also = months_in_words(np.flatnonzero(months[month])), " with these spells" if spells else ""
    raise ClimguiError(
        f"A {option.replace('_', ' ')} of {wanted:g} for {asked.column.name}{when} cannot be delivered{also}: within "
        f"the physical limits it reaches {rounded(reached, 3)}. Ask for a smaller change than that.",
        option,
    )
