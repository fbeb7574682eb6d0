"""The record as the R package weathergen needs it: days with a state, a driver and a second variable."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from climgui.analyses.generate.changes import Changes
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.timeline import Cycle
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

_EXTREME_QUANTILE = 0.8
_FEWEST_DAYS, _FEWEST_YEARS = 25, 8
_WHOLE_YEAR = 0.9
_WINDOW_DAYS = 400  # the time-of-year window grows until it holds about this many observed days


@dataclass(frozen=True)
class ObservedDays:
    """The arguments of `set_record` in weathergen.R."""

    days: dict[str, np.ndarray]
    states: list[str]
    settings: dict[str, Any]


def observed_days(
    record: GeneratorRecord, cycle: Cycle, params: GenerateParams, changes: Changes, progress: Progress
) -> ObservedDays:
    rows = _drawable_days(record)
    year, day = cycle.locate(record.days)
    state = _states(record, rows, changes)
    driver, second = (values / (np.nanstd(values) or 1) for values in (record.daily_driver, _second_variable(record)))
    wanted = params.annual and record.cluster is None
    year, annual = _annual_means(record, year, rows, cycle) if wanted else (np.zeros_like(year), None)
    if wanted and annual is None:
        progress.note(f"The record has under {_FEWEST_YEARS} whole years, so there is no annual model.")
    days = {"ROW": rows, "YEAR": year[rows], "MONTH": record.day_month[rows] + 1, "DAY": day[rows]}
    for name, values in {"STATE": state, "PRCP": driver, "TEMP": second}.items():
        days |= {name: values[rows], f"{name}_PREV": values[rows - 1]}
    settings = {
        "annual": annual,
        "year_days": cycle.year_days,
        "window": np.clip(_WINDOW_DAYS * cycle.length / len(rows) / 2, 3, 20),
        # One cluster keeps its pooled shares in every month, or its rare months would count as much as the rest.
        "least_reach": 0 if record.cluster is None else 6,
        "dry_spell": changes.dry_spell_factor,
        "wet_spell": changes.wet_spell_factor,
    }
    return ObservedDays(days, np.unique(state).tolist() if _switches(record) else ["d", "w", "e"], settings)


def _switches(record: GeneratorRecord) -> bool:
    return record.labels is not None and record.cluster is None


def _drawable_days(record: GeneratorRecord) -> np.ndarray:
    """Usable days that follow a complete day."""
    usable, complete = record.by_day(record.usable & record.follows), record.by_day(record.complete)
    rows = 1 + np.flatnonzero((usable[1:] & complete[:-1]).all(axis=1))
    if len(rows) < _FEWEST_DAYS:
        raise ClimguiError(
            f"The weathergen engine draws whole days that follow a whole day, and there are {len(rows)} where it "
            f"needs {_FEWEST_DAYS}. Choose a longer record or a larger cluster, or use the built-in engine."
        )
    return rows


def _states(record: GeneratorRecord, rows: np.ndarray, changes: Changes) -> np.ndarray:
    """Dry or low, wet or high, and extreme; or each day's cluster, where the series switches between them."""
    if record.labels is not None and _switches(record):
        if changes.changes_spells:
            raise ClimguiError(
                "The weathergen engine cannot change spells while it switches between clusters. "
                "Choose one cluster, or use the built-in engine."
            )
        return record.by_day(record.labels)[:, record.steps_per_day // 2].astype(str)
    driver, month = record.daily_driver, record.day_month
    low, high = record.state_threshold.copy(), np.empty(12)
    for number in range(12):
        values = driver[rows][month[rows] == number]
        if record.cluster is not None or len(values) < 10:
            values = driver[rows]
            low[number] = low[number] if record.dry_threshold is not None else np.median(values)
        high[number] = np.quantile(values, _EXTREME_QUANTILE)
    return np.where(driver <= low[month], "d", np.where(driver <= high[month], "w", "e"))


def _second_variable(record: GeneratorRecord) -> np.ndarray:
    """The daily mean of a temperature if there is one, and otherwise of the next variable that has a level."""
    others = [n for n, column in enumerate(record.columns) if n not in record.drivers and column.has_level]
    others.sort(key=lambda n: record.columns[n].kind != "temperature")
    return record.by_day(record.values[:, others[0]]).mean(axis=1) if others else np.zeros(len(record.days))


def _annual_means(
    record: GeneratorRecord, year: np.ndarray, rows: np.ndarray, cycle: Cycle
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each day's whole year, numbered from 1 (0 for a part year), and the driver's mean in those years."""
    member = record.by_day(record.member)[:, 0]
    index = np.unique(member * 100_000 + year, return_inverse=True)[1]
    counts = np.bincount(index[rows], minlength=index.max() + 1)
    whole = counts >= _WHOLE_YEAR * cycle.length
    sums = np.bincount(index[rows], record.daily_driver[rows], len(counts))
    means = sums[whole] / counts[whole]
    return (whole.cumsum() * whole)[index], means if len(means) >= _FEWEST_YEARS and np.ptp(means) else None
