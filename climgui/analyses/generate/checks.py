"""Verdicts: whether each statistic of the synthetic series is close enough to the record's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.changes import Changes
from climgui.analyses.generate.comparison import Comparison, Statistic
from climgui.analyses.generate.statistics import PROBABILITIES
from climgui.cf.calendars import MONTH_NAMES

HOLDS, CHANCE, DIFFERS, CHANGED = "holds", "within chance", "differs", "changed as asked"
_LONGEST_STRETCH = 7.0  # days
_STANDARD_ERRORS = 3, 4  # for one value, and for the worst of several


@dataclass(frozen=True)
class Check:
    statistic: str
    subject: str
    observed: float
    synthetic: float
    tolerance: float
    verdict: str


def state_names(has_dry_days: bool) -> tuple[str, str]:
    return ("Dry", "Wet") if has_dry_days else ("Low", "High")


def all_checks(comparison: Comparison, names: list[str], changes: Changes) -> list[Check]:
    changed = changes.changed_columns[comparison.chosen] | changes.changes_spells
    checks = []
    for series, name in enumerate(names):
        for title, statistic, tolerance, labels in _of_series(comparison, series, names):
            checks += _judge(title, name, statistic, tolerance, labels, changed[series])
    for title, subject, statistic, tolerance, labels in _of_weather(comparison, names[0]):
        checks += _judge(title, subject, statistic, tolerance, labels, changed.any())
    verdict = HOLDS if comparison.stretch <= _LONGEST_STRETCH else DIFFERS
    return [*checks, Check("Copied stretch (d)", "all", np.nan, comparison.stretch, _LONGEST_STRETCH, verdict)]


Labels = list[str] | tuple[str, ...]


def _of_series(
    comparison: Comparison, series: int, names: list[str]
) -> Iterator[tuple[str, Statistic, np.ndarray | float, Labels]]:
    found, record, columns = comparison.statistics, comparison.record, comparison.frame.columns
    own = {name: found[name][series,] for name in found if not name.startswith(("spell", "cluster", "win", "wavelet"))}
    column, deviation = columns[series], float(own["deviation"].observed)
    if not deviation > 1e-9 * abs(own["mean"].observed):
        return
    jump = "Jump at joins", own["jump"], 0.25 * own["jump"].observed + 0.03 * deviation, ()
    if column.is_direction:
        # The density's bins are 3° wide.
        *sides, coverage = vars(own["density"]).values()
        observed, synthetic, samples = (100 * 3 * side.reshape(*side.shape[:-1], 12, -1).sum(axis=-1) for side in sides)
        sectors = Statistic(observed, synthetic, samples, coverage)
        yield "Share of a 30° sector (%)", sectors, 2, [f"from {column.floor + 30 * i:g}°" for i in range(12)]
        yield jump
        return

    def within(statistic: Statistic, share: float) -> np.ndarray:
        """A share of the value where it has a true zero, and otherwise of twice the standard deviation."""
        return share * (np.abs(statistic.observed) if column.skewed else np.asarray(2 * deviation))

    yield "Mean", own["mean"], within(own["mean"], 0.02 if column.kind == "precipitation" else 0.03), ()
    yield "Standard deviation", own["deviation"], 0.04 * deviation, ()
    high = own["quantile"][int(np.abs(PROBABILITIES - 0.99).argmin()),]
    yield "99th percentile", high, within(high, 0.05), ()
    if record.cluster is None:
        yield "Monthly means", own["seasonal_cycle"], 0.1 * deviation, MONTH_NAMES
    if record.steps_per_day > 1:
        clock = record.times[: record.steps_per_day] % 86400 // 60
        yield "Daily cycle", own["daily_cycle"], 0.1 * deviation, [f"{at // 60:02}:{at % 60:02}" for at in clock]
    a_day = int(np.searchsorted(comparison.frame.lags, record.steps_per_day))
    yield "Autocorrelation at 24 h", own["autocorrelation"][a_day,], 0.05, ()
    if series:
        tolerances = np.where([other.is_direction or at >= series for at, other in enumerate(columns)], np.nan, 0.05)
        yield "Cross-correlation", own["correlation"], tolerances, [f"with {name}" for name in names]
    yield jump
    if "annual_deviation" in own and record.cluster is None:
        # A few years give their own standard deviation only roughly: to this standard error.
        share = max(0.15, (2 * len(comparison.observed_maxima) - 2) ** -0.5)
        allowed = max(share * float(own["annual_deviation"].observed), 0.01 * deviation)
        yield "Variation between years", own["annual_deviation"], allowed, ()
        yield "Mean annual maximum", own["annual_maximum"], within(own["annual_maximum"], 0.1), ()


def _of_weather(
    comparison: Comparison, driver: str
) -> Iterator[tuple[str, str, Statistic, np.ndarray | float, Labels]]:
    found, record = comparison.statistics, comparison.record
    for state, name in enumerate(state_names(record.dry_threshold is not None)):
        spells = found["spell_mean"][state,]
        yield f"{name} spell (d)", driver, spells, 0.05 * spells.observed, ()
    if record.cluster is None:
        yield "Weather windows (%)", "all", found["window_cycle"], 3, MONTH_NAMES
    else:
        yield "Weather windows (%)", "all", found["window_share"], 3, ()
    for cluster, name in enumerate(record.cluster_names if comparison.frame.clusters else ()):
        durations = found["cluster_duration"][cluster,]
        yield "Cluster share by month (%)", name, found["cluster_cycle"][cluster,], 5, MONTH_NAMES
        yield "Cluster duration (d)", name, durations, 0.1 * durations.observed, ()


def _judge(
    title: str, subject: str, statistic: Statistic, tolerance: np.ndarray | float, labels: Labels, changed: bool
) -> list[Check]:
    """Of several values, such as months, the worst stands for all. None if the statistic is undefined."""
    observed, synthetic, error, allowed = map(
        np.ravel, np.broadcast_arrays(statistic.observed, statistic.synthetic, statistic.error(), tolerance)
    )
    beyond = np.abs(synthetic - observed) - allowed
    if not np.isfinite(beyond).any():
        return []
    unexplained = beyond - _STANDARD_ERRORS[len(beyond) > 1] * error
    worst = int(np.nanargmax(unexplained if np.nanmax(unexplained) > 0 else beyond))
    verdict = HOLDS if beyond[worst] <= 0 else CHANGED if changed else CHANCE if unexplained[worst] <= 0 else DIFFERS
    subject = f"{subject}, {labels[worst]}".removeprefix("all, ") if labels else subject
    return [Check(title, subject, float(observed[worst]), float(synthetic[worst]), float(allowed[worst]), verdict)]
