"""What each statistic may differ by, and the verdict on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from climgui.analyses.generate import verdicts as uses
from climgui.analyses.generate.cycles import has_working_week
from climgui.analyses.generate.validation.comparison import ComparedStatistic, RecordComparison
from climgui.analyses.generate.validation.statistics import PROBABILITIES, SECTORS
from climgui.analyses.generate.validation.years import MULTI_DAY
from climgui.analyses.generate.verdicts import CHANCE, DIFFERS, HOLDS, UNJUDGED, WEEKDAYS, ValidationCheck
from climgui.cf.seasons import SEASONS
from climgui.core.durations import DAY, HOUR, MONTH_NAMES

FALSE_ALARM = 0.002  # the chance that a statistic at the very edge of its tolerance is said to differ


class Criterion(NamedTuple):
    title: str
    use: str
    statistic: ComparedStatistic
    units: str
    tolerance: np.ndarray | float  # NaN for a value that is not judged
    labels: Sequence[str] = ()  # where it has several values, such as months
    # Resampling keeps the record's distribution, but need not keep what is chance in it, such as one month's windows.
    rough: bool = False


def statistic_checks(comparison: RecordComparison, *, held_out: bool = False) -> list[ValidationCheck]:
    """The verdicts on each of the compared series, and then on the weather as a whole.

    With `held_out`, the record is one that the generator has not seen.
    """
    criteria = [
        (column.name, criterion)
        for series, column in enumerate(comparison.chosen.columns)
        for criterion in _SeriesCriteria(comparison, series).all()
    ]
    judged = (
        _judge(criterion, subject, held_out, comparison.basis.changes_spells and criterion.title != "Jump at joins")
        for subject, criterion in (*criteria, *_weather_criteria(comparison))
    )
    return [check for check in judged if check]


class _SeriesCriteria:
    def __init__(self, comparison: RecordComparison, series: int) -> None:
        self.comparison, self.series, self.column = comparison, series, comparison.chosen.columns[series]
        self.record, self.units = comparison.basis.expected, self.column.units
        self.deviation = float(self.own("deviation").expected)

    def own(self, name: str, *index: int) -> ComparedStatistic:
        return self.comparison.statistics[name][(self.series, *index)]

    def relative(self, title: str, use: str, statistic: ComparedStatistic, share: float, least: float = 0) -> Criterion:
        """A share of the figure itself, and at `least` so many standard deviations."""
        tolerance = np.maximum(share * np.abs(statistic.expected), least * self.deviation)
        return Criterion(title, use, statistic, self.units, tolerance)

    def level(self, title: str, use: str, statistic: ComparedStatistic, share: float, least: float = 0) -> Criterion:
        """As `relative` for a series that lies near its zero, and otherwise a share of twice the standard deviation."""
        if self.column.skewed:
            return self.relative(title, use, statistic, share, least)
        return Criterion(title, use, statistic, self.units, 2 * share * self.deviation)

    def all(self) -> Iterator[Criterion]:
        if not self.deviation > 1e-9 * abs(self.own("mean").expected):
            return
        jump = self.own("jump")
        yield Criterion("Jump at joins", uses.RATES, jump, self.units, 0.25 * jump.expected + 0.03 * self.deviation)
        if self.column.is_direction:
            shares, names = self.own("sector_share"), [f"round {360 // SECTORS * n}°" for n in range(SECTORS)]
            yield Criterion("Share of a 30° sector (%)", uses.AVERAGES, shares, "%", _of_share(shares, 0.5, 2), names)
            return
        yield self.level(
            "Mean", uses.AVERAGES, self.own("mean"), 0.02 if self.column.family == "precipitation" else 0.03
        )
        yield self.relative("Standard deviation", uses.AVERAGES, self.own("deviation"), 0.04)
        yield from self.cycles()
        if not self.column.coded:  # a few values have no tails
            yield from self.tails()
        a_day = int(np.searchsorted(self.comparison.settings.lags, self.record.steps_per_day))
        yield Criterion("Autocorrelation at 24 h", uses.SPELLS, self.own("autocorrelation", a_day), "1", 0.05)
        if self.series:
            columns = self.comparison.chosen.columns
            tolerances = np.where([c.is_direction or at >= self.series for at, c in enumerate(columns)], np.nan, 0.05)
            names = [f"with {column.name}" for column in columns]
            yield Criterion("Cross-correlation", uses.JOINT, self.own("correlation"), "1", tolerances, names)
        if "annual_deviation" in self.comparison.statistics and self.record.cluster is None:
            yield from (criterion._replace(rough=True) for criterion in self.years())

    def cycles(self) -> Iterator[Criterion]:
        record, deviation = self.record, self.deviation

        def means(title: str, statistic: ComparedStatistic, labels: Sequence[str]) -> Criterion:
            size = np.clip(np.abs(statistic.expected), deviation / 5, deviation) if self.column.skewed else deviation
            return Criterion(title, uses.CYCLES, statistic, self.units, 0.1 * size, labels, rough=True)

        if record.cluster is None:
            yield means("Monthly means", self.own("seasonal_cycle"), MONTH_NAMES)
        if record.steps_per_day > 1:
            clock = [f"{at // 60:02}:{at % 60:02}" for at in record.times[: record.steps_per_day] % DAY // 60]
            yield means("Daily cycle", self.own("daily_cycle"), clock)
        weekly = self.own("weekly_cycle")
        if (swing := np.ptp(weekly.expected)) > 0.2 * deviation and has_working_week(record):
            yield Criterion("Weekly cycle", uses.CYCLES, weekly, self.units, 0.1 * swing, WEEKDAYS, rough=True)

    def tails(self) -> Iterator[Criterion]:
        for title, probability in (("99th percentile", 0.99), ("1st percentile", 0.01)):
            quantile = self.own("quantile", int(np.abs(PROBABILITIES - probability).argmin()))
            yield self.level(title, uses.EXTREMES, quantile, 0.05, 0.05)
        yield self.relative("Fast change over a step", uses.RATES, self.own("fast_change"), 0.15, 0.02)
        for tail, side in enumerate(("high", "low")):
            rate, duration = self.own("event_rate", tail), self.own("event_duration", tail)
            yield Criterion(f"Number of {side} events", uses.SPELLS, rate, "1/year", 0.15 * rate.expected, rough=True)
            allowed = 0.15 * duration.expected
            yield Criterion(f"Length of {side} events (h)", uses.SPELLS, duration, "h", allowed, rough=True)

    def years(self) -> Iterator[Criterion]:
        yield self.relative("Variation between years", uses.YEARS, self.own("annual_deviation"), 0.15, 0.01)
        seasons = self.relative("Variation between seasons", uses.YEARS, self.own("season_deviation"), 0.1, 0.01)
        yield seasons._replace(labels=SEASONS)
        for extreme in () if self.column.coded else ("maximum", "minimum"):
            yield self.level(f"Mean annual {extreme}", uses.EXTREMES, self.own(f"annual_{extreme}"), 0.1, 0.1)
            lasting = self.own(f"multi_day_{extreme}")
            yield self.level(f"Mean annual {MULTI_DAY}-day {extreme}", uses.SPELLS, lasting, 0.08, 0.08)


def _of_share(shares: ComparedStatistic, least: float, most: float) -> np.ndarray:
    """A fifth of a share in %, or of what it lacks of 100, held between `least` and `most` points."""
    return np.clip(0.2 * np.minimum(shares.expected, 100 - shares.expected), least, most)


def _weather_criteria(comparison: RecordComparison) -> Iterator[tuple[str, Criterion]]:
    """Each with its subject."""
    found, record = comparison.statistics, comparison.basis.expected
    for state, name in enumerate(uses.state_names(record.dry_threshold is not None)):
        spells = found["spell_mean"][state,]
        yield record.driver.name, Criterion(f"{name} spell (d)", uses.SPELLS, spells, "d", 0.05 * spells.expected)
    windows, months = (found["window_cycle"], MONTH_NAMES) if record.cluster is None else (found["window_share"], ())
    yield "", Criterion("Weather windows (%)", uses.WINDOWS, windows, "%", _of_share(windows, 0.3, 3), months, True)
    if record.cluster is None:
        waits = found["waiting_time"]
        allowed = np.maximum(0.2 * waits.expected, record.step / HOUR)
        yield "", Criterion("Wait for a window (h)", uses.WINDOWS, waits, "h", allowed, MONTH_NAMES, rough=True)
    for cluster, name in enumerate(record.cluster_names if record.switches else ()):
        shares, lengths = found["cluster_cycle"][cluster,], found["cluster_duration"][cluster,]
        allowed = _of_share(shares, 1, 5)
        yield name, Criterion("Cluster share by month (%)", uses.CYCLES, shares, "%", allowed, MONTH_NAMES, rough=True)
        yield name, Criterion("Cluster duration (d)", uses.SPELLS, lengths, "d", 0.1 * lengths.expected)


def _judge(criterion: Criterion, subject: str, held_out: bool, unjudged: bool) -> ValidationCheck | None:
    """Of several values, such as months, the worst stands for all. `None` if the statistic is undefined."""
    statistic = criterion.statistic
    sides = statistic.expected, statistic.synthetic, statistic.error(held_out=held_out), statistic.margin
    expected, synthetic, error, margin, allowed = map(np.ravel, np.broadcast_arrays(*sides, criterion.tolerance))
    miss = np.abs(synthetic - expected)
    if not (count := np.isfinite(miss - allowed).sum()):
        return None
    # Half the margin is about the record's own standard error.
    excused = np.maximum(allowed, np.nan_to_num(margin) / 2) if criterion.rough else allowed
    chance = stdtrit(max(len(statistic.samples) - 1, 1), 1 - FALSE_ALARM / count) * error
    unexplained = miss - excused - chance
    worst = int(np.nanargmax(unexplained if np.nanmax(unexplained) > 0 else miss - allowed))
    verdict = HOLDS if miss[worst] <= allowed[worst] else DIFFERS if unexplained[worst] > 0 else CHANCE
    return ValidationCheck(
        criterion.title,
        ", ".join(filter(None, [subject, *criterion.labels[worst : worst + 1]])) or "all",
        float(expected[worst]),
        float(synthetic[worst]),
        float(allowed[worst]),
        float(error[worst]) if np.isfinite(error[worst]) else np.nan,
        UNJUDGED if unjudged else verdict,
        criterion.units,
        criterion.use,
        subject,
    )
