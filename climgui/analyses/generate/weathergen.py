"""The engine that calls the R package weathergen. R draws dates, and each date brings every variable and hour."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from climgui.analyses.generate.changes import ClimateChanges
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import GeneratedSeason, SeriesSegment, SyntheticTimeline
from climgui.core.errors import ClimguiError
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.io.settings import read_setting
from climgui.rbridge import RProcess, load_weathergen

_BLOCK_YEARS = 5  # drawn in turn by one R process; blocks run side by side

_EXTREME_QUANTILE = 0.8
_FEWEST_DAYS, _FEWEST_YEARS = 25, 8
_WHOLE_YEAR = 0.9
_WINDOW_DAYS = 400  # the time-of-year window grows until it holds about this many observed days


@dataclass
class _RProcessPool:
    """R processes that hold the record, started as workers need them."""

    observed: ObservedDays
    progress: Progress
    running: ExitStack
    idle: SimpleQueue[RProcess] = field(default_factory=SimpleQueue)

    @contextmanager
    def borrow(self) -> Iterator[RProcess]:
        try:
            r = self.idle.get_nowait()
        except Empty:
            r = self.running.enter_context(RProcess(self.progress, read_setting("r_library")))
            load_weathergen(r)
            r.call("set_record", **vars(self.observed))
        yield r
        self.idle.put(r)


def simulate(
    record: GeneratorRecord, timeline: SyntheticTimeline, params: GenerateParams, progress: Progress
) -> Iterator[SeriesSegment]:
    changes = ClimateChanges.of(params, record)
    _check_factors(record, changes)
    size = timeline.steps * (16 * len(record.columns) + 100)
    require_memory(size, f"{params.years:,} years from weathergen", "Generate fewer years in more realisations.")
    observed = observed_days(record, timeline.season, params, changes, progress)
    with ExitStack() as running:
        processes = _RProcessPool(observed, progress, running)
        for number in range(params.realisations):
            share = progress.part(number / params.realisations, (number + 1) / params.realisations)
            seeds = np.random.default_rng([params.seed, number]).integers(2**31 - 1, size=params.years + 1).tolist()
            levels = _annual_levels(processes, params.years, seeds[-1])
            days = _draw_days(processes, timeline, levels, seeds, share)
            positions = (days[:, None] * record.steps_per_day + np.arange(record.steps_per_day)).ravel()
            values = record.values[positions]
            with processes.borrow() as r:
                if levels and record.dry_threshold is not None:
                    values[:, record.drivers] *= _annual_ratios(r, record.daily_driver[days], timeline, levels)[:, None]
                _apply_changes(r, values, np.repeat(timeline.month + 1, record.steps_per_day), changes)
            yield SeriesSegment(number, 0, positions, values)


def _scaled_columns(changes: ClimateChanges) -> np.ndarray:
    return np.flatnonzero(((changes.mean_factor != 1) | (changes.variability_factor != 1)).any(axis=0))


def _check_factors(record: GeneratorRecord, changes: ClimateChanges) -> None:
    for column in _scaled_columns(changes):
        if record.columns[column].floor < 0:
            raise ClimguiError(
                f"The weathergen engine applies factors under a gamma distribution, which does not suit "
                f"{record.columns[column].variable}. Give it a shift, or use the built-in engine.",
                "engine",
            )


def _annual_levels(processes: _RProcessPool, years: int, seed: int) -> list[float] | None:
    if (observed := processes.observed.settings["annual"]) is None:
        return None
    with processes.borrow() as r:
        return r.call("annual_levels", observed=observed, years=years, seed=seed)


def _draw_days(
    processes: _RProcessPool,
    timeline: SyntheticTimeline,
    levels: list[float] | None,
    seeds: list[int],
    progress: Progress,
) -> np.ndarray:
    """The observed day behind each day of the timeline."""
    starts = timeline.year_starts

    def draw_block(first: int) -> list[float]:
        drawn: list[float] = []
        with processes.borrow() as r:
            for year in range(first, min(first + _BLOCK_YEARS, len(starts) - 1)):
                days = slice(starts[year], starts[year + 1])
                drawn += r.call(
                    "simulate_year",
                    months=timeline.month[days] + 1,
                    days_of_year=timeline.season_day[days],
                    level=levels and levels[year],
                    previous=drawn[-1] if drawn and timeline.follows[days.start] else None,
                    seed=seeds[year],
                )
        return drawn

    return np.concatenate(progress.map(draw_block, range(0, len(starts) - 1, _BLOCK_YEARS))).astype(np.int64)


def _annual_ratios(r: RProcess, driver: np.ndarray, timeline: SyntheticTimeline, levels: list[float]) -> np.ndarray:
    """For each step, the factor that brings its year's precipitation towards the annual model's."""
    means = np.bincount(timeline.year, driver) / np.bincount(timeline.year)
    ratios = np.array(r.call("annual_ratios", means=means, levels=levels))
    return np.repeat(ratios[timeline.year], timeline.steps_per_day)


def _apply_changes(r: RProcess, values: np.ndarray, months: np.ndarray, changes: ClimateChanges) -> None:
    for column in _scaled_columns(changes):
        mean, variability = changes.mean_factor[:, column], changes.variability_factor[:, column]
        series = values[:, column]
        series[:] = r.call("scale_values", x=series, months=months, mean_factor=mean, variability_factor=variability)
    for column in np.flatnonzero(changes.shift.any(axis=0)):
        values[:, column] = r.call("shift_values", x=values[:, column], months=months, shift=changes.shift[:, column])


@dataclass(frozen=True)
class ObservedDays:
    """The arguments of `set_record` in weathergen.R."""

    days: dict[str, np.ndarray]
    states: list[str]
    settings: dict[str, Any]


def observed_days(
    record: GeneratorRecord,
    season: GeneratedSeason,
    params: GenerateParams,
    changes: ClimateChanges,
    progress: Progress,
) -> ObservedDays:
    rows = _drawable_days(record)
    year, day = season.locate(record.days)
    state = _states(record, rows, changes)
    driver, second = (values / (np.nanstd(values) or 1) for values in (record.daily_driver, _second_variable(record)))
    wanted = params.annual and record.cluster is None
    year, annual = _annual_means(record, year, rows, season) if wanted else (np.zeros_like(year), None)
    if wanted and annual is None:
        progress.note(f"The record has under {_FEWEST_YEARS} whole years, so there is no annual model.")
    days = {"ROW": rows, "YEAR": year[rows], "MONTH": record.day_month[rows] + 1, "DAY": day[rows]}
    for name, values in {"STATE": state, "PRCP": driver, "TEMP": second}.items():
        days |= {name: values[rows], f"{name}_PREV": values[rows - 1]}
    settings = {
        "annual": annual,
        "year_days": season.year_days,
        "window": np.clip(_WINDOW_DAYS * season.length / len(rows) / 2, 3, 20),
        # One cluster keeps its pooled shares in every month, or its rare months would count as much as the rest.
        "least_reach": 0 if record.cluster is None else 6,
        "dry_spell": changes.dry_spell_factor,
        "wet_spell": changes.wet_spell_factor,
    }
    return ObservedDays(days, np.unique(state).tolist() if record.switches else ["d", "w", "e"], settings)


def _drawable_days(record: GeneratorRecord) -> np.ndarray:
    """Usable days that follow a complete day."""
    usable, complete = record.by_day(record.usable & record.follows), record.by_day(record.complete)
    rows = 1 + np.flatnonzero((usable[1:] & complete[:-1]).all(axis=1))
    if len(rows) < _FEWEST_DAYS:
        raise ClimguiError(
            f"The weathergen engine draws whole days that follow a whole day, and there are {len(rows)} where it "
            f"needs {_FEWEST_DAYS}. Choose a longer record or a larger cluster, or use the built-in engine.",
            "engine",
        )
    return rows


def _states(record: GeneratorRecord, rows: np.ndarray, changes: ClimateChanges) -> np.ndarray:
    """Dry or low, wet or high, and extreme; or each day's cluster, where the series switches between them."""
    if record.labels is not None and record.switches:
        if changes.changes_spells:
            raise ClimguiError(
                "The weathergen engine cannot change spells while it switches between clusters. "
                "Choose one cluster, or use the built-in engine.",
                "engine",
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
    record: GeneratorRecord, year: np.ndarray, rows: np.ndarray, season: GeneratedSeason
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each day's whole year, numbered from 1 (0 for a part year), and the driver's mean in those years."""
    member = record.by_day(record.member)[:, 0]
    index = np.unique(member * 100_000 + year, return_inverse=True)[1]
    counts = np.bincount(index[rows], minlength=index.max() + 1)
    whole = counts >= _WHOLE_YEAR * season.length
    sums = np.bincount(index[rows], record.daily_driver[rows], len(counts))
    means = sums[whole] / counts[whole]
    return (whole.cumsum() * whole)[index], means if len(means) >= _FEWEST_YEARS and np.ptp(means) else None
