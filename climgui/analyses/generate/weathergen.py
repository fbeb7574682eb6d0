"""The engine that calls the R package weathergen. R draws dates, and each date brings every variable and hour."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from climgui.analyses.generate.changes import ClimateChanges
from climgui.analyses.generate.cycles import has_working_week, weekday
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import GeneratedSeason, SyntheticTimeline
from climgui.analyses.generate.series import SeriesSegment
from climgui.analyses.generate.synthesis import RandomDraw, Synthesis
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.io.settings import read_setting
from climgui.rbridge import RProcess, load_weathergen

_BLOCK_YEARS = 5  # drawn in turn by one R process; blocks run side by side
_UNREPEATED = 3  # days within which none is drawn again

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
    observed = observed_days(record, timeline.season, params, changes, progress)
    synthesis = Synthesis(record, timeline, params, progress, own_levels=False)
    with ExitStack() as running:
        processes = _RProcessPool(observed, progress, running)
        for number in range(params.realisations):
            share = progress.part(number / params.realisations, (number + 1) / params.realisations)
            random = np.random.default_rng([params.seed, number])
            seeds = random.integers(2**31 - 1, size=params.years + 1).tolist()
            levels = _annual_levels(processes, params.years, seeds[-1])
            days = _draw_days(processes, timeline, levels, seeds, share)
            draw = RandomDraw.of(days, record.follows[:: record.steps_per_day], timeline.follows, random)
            # Other spells change a year's total, and scaling it back would undo them.
            if levels and record.driver.kind == "precipitation" and not changes.changes_spells:
                draw = replace(draw, levels=_annual_ratios(processes, synthesis, days, levels))
            for start in range(0, len(days), synthesis.segment_days):
                yield synthesis.segment(number, draw, start)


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

    def draw_block(first: int, before: Sequence[float] = ()) -> list[float]:
        drawn = list(before)
        with processes.borrow() as r:
            for year in range(first, min(first + _BLOCK_YEARS, len(starts) - 1)):
                days = slice(starts[year], starts[year + 1])
                drawn += r.call(
                    "simulate_year",
                    months=timeline.month[days] + 1,
                    days_of_year=timeline.season_day[days],
                    weekdays=weekday(timeline.days[days]),
                    level=levels and levels[year],
                    recent=drawn[-_UNREPEATED:] if drawn and timeline.follows[days.start] else None,
                    seed=seeds[year],
                )
        return drawn[len(before) :]

    firsts, drawn = range(0, len(starts) - 1, _BLOCK_YEARS), list[float]()
    for first, block in zip(firsts, progress.map(draw_block, firsts), strict=True):
        # A block that began afresh did not know the days before it.
        repeats = set(drawn[-_UNREPEATED:]) & set(block[:_UNREPEATED])
        drawn += draw_block(first, drawn[-_UNREPEATED:]) if repeats else block
    return np.array(drawn, np.int64)


def _annual_ratios(processes: _RProcessPool, synthesis: Synthesis, days: np.ndarray, levels: list[float]) -> np.ndarray:
    """As `RandomDraw.levels`: the share that brings each year's precipitation towards the annual model's."""
    record, year, periods = synthesis.record, synthesis.timeline.year, synthesis.periods
    with processes.borrow() as r:
        ratios = r.call(
            "annual_ratios", means=np.bincount(year, record.daily_driver[days]) / np.bincount(year), levels=levels
        )
    shares = np.zeros((periods.count, len(synthesis.series)))
    shares[:, record.drivers] = np.take(ratios, np.arange(periods.count) // periods.parts, mode="clip")[:, None] - 1
    return shares * synthesis.slow.skewed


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
    driver, second = (values / (np.nanstd(values) or 1) for values in _matched_values(record))
    weekly = has_working_week(record)
    if weekly:
        progress.note("The record has a working week, so every day is drawn from the same weekday.")
    wanted = params.annual and record.cluster is None
    year, annual = _annual_means(record, year, rows, season) if wanted else (np.zeros_like(year), None)
    if wanted and annual is None:
        progress.note(f"The record has under {_FEWEST_YEARS} whole years, so there is no annual model.")
    days = {"ROW": rows, "YEAR": year[rows], "MONTH": record.day_month[rows] + 1, "DAY": day[rows]}
    days["WEEKDAY"] = weekday(record.days[rows])
    for name, values in {"STATE": state, "PRCP": driver, "TEMP": second}.items():
        days |= {name: values[rows], f"{name}_PREV": values[rows - 1]}
    settings = {
        "annual": annual,
        "year_days": season.year_days,
        "window": np.clip(_WINDOW_DAYS * (2 if weekly else 1) * season.length / len(rows) / 2, 3, 20),
        "weekly": weekly,
        "unrepeated": _UNREPEATED,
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


def _matched_values(record: GeneratorRecord) -> tuple[np.ndarray, np.ndarray]:
    """Each (day,), as the day ends: the driver, and a temperature or else the next variable that has a level.

    Precipitation is matched by its daily mean.
    """
    last = record.by_day(record.values)[:, -1]
    others = [n for n, column in enumerate(record.columns) if n not in record.drivers and column.has_level]
    others.sort(key=lambda n: record.columns[n].kind != "temperature")
    driver = last[:, record.drivers].mean(axis=1) if record.driver.is_continuous else record.daily_driver
    return driver, last[:, others[0]] if others else np.zeros(len(last))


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
