"""The engine that calls the R package weathergen. R draws dates, and each date brings every variable and hour.

Where one cluster comes and goes within days, R's "days" are equal parts of a day, as the built-in engine's blocks are.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from climgui.analyses.generate.blocks import day_parts, ends_unusually, weather_features
from climgui.analyses.generate.changes import ClimateChanges
from climgui.analyses.generate.cycles import has_working_week, weekday
from climgui.analyses.generate.levels import SeasonLevels
from climgui.analyses.generate.native import fit_chain, pilot_seasons
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import GeneratedSeason, SyntheticTimeline
from climgui.analyses.generate.series import SeriesSegment
from climgui.analyses.generate.synthesis import RandomDraw, Synthesis
from climgui.cf.seasons import nearly_whole
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.io.settings import read_setting
from climgui.rbridge import RProcess, load_weathergen
from climgui.stats.climatology import group_sums

_BLOCK_YEARS = 5  # drawn in turn by one R process; blocks run side by side
_UNREPEATED = 3  # days within which none is drawn again
_GOING_ON = 0.8  # the probability of the record's own next day, where it is in the state that was drawn
_STRETCH = 2.0  # days that the package copies in one piece, on average
_PILOT_YEARS = 500

_EXTREME_QUANTILE = 0.8
_MOST_CLASSES, _CLASS_DAYS = 10, 25
_FEWEST_DAYS, _FEWEST_YEARS = 25, 8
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
    synthesis = Synthesis(record, timeline, params, progress)
    observed = observed_days(synthesis, progress)
    with ExitStack() as running:
        processes = _RProcessPool(observed, progress, running)
        seasons = _season_levels(processes, synthesis, progress.without_notes().part(0, 0))
        for number in range(params.realisations):
            share = progress.part(number / params.realisations, (number + 1) / params.realisations)
            random = np.random.default_rng([params.seed, number])
            seeds = random.integers(2**31 - 1, size=params.years + 1).tolist()
            days = _draw_days(processes, timeline, _annual_levels(processes, params.years, seeds[-1]), seeds, share)
            draw = RandomDraw.of(
                days, record.follows[:: record.steps_per_day // observed.parts], timeline.follows, random
            )
            draw = synthesis.with_levels(draw, seasons, random)
            for start in range(0, len(timeline.days), synthesis.segment_days):
                yield synthesis.segment(number, draw, start)


def _season_levels(processes: _RProcessPool, synthesis: Synthesis, progress: Progress) -> SeasonLevels | None:
    """Their pilot run would take R many minutes, so the built-in chain stands in for it, with as many joins."""
    if not synthesis.has_levels:
        return None
    drawn, sensitivity = pilot_seasons(fit_chain(synthesis, _STRETCH, progress), synthesis)
    if processes.observed.settings["annual"] is not None:
        drawn, sensitivity = drawn[:_PILOT_YEARS], sensitivity[:_PILOT_YEARS]
        with processes.borrow() as r:
            chosen = np.array(r.call("pilot_years", years=len(drawn)), int).reshape(len(drawn), -1)
        # The package makes each year of a few observed ones, and their seasons add to the variation.
        drawn = drawn + _observed_seasons(processes.observed, synthesis)[chosen - 1].mean(axis=1)
    return synthesis.fit_levels(drawn, sensitivity)


def _observed_seasons(observed: ObservedDays, synthesis: Synthesis) -> np.ndarray:
    """(whole year, part, column) mean anomalies of the days as they are drawn."""
    rows, year, periods = observed.days["ROW"], observed.days["YEAR"], synthesis.slow.periods
    season = periods.parts * year + periods.period[rows] % periods.parts
    sums, counts = group_sums(season, synthesis.season_sums.days[:, rows, 0].T, periods.parts * (year.max() + 1))
    means = periods.by_year(sums / np.maximum(counts, 1))[1:]
    return means - means.mean(axis=0)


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
    starts, parts = timeline.year_starts, processes.observed.parts
    recent = slice(-_UNREPEATED * parts, None)

    def draw_block(first: int, before: Sequence[float] = ()) -> list[float]:
        drawn = list(before)
        with processes.borrow() as r:
            for year in range(first, min(first + _BLOCK_YEARS, len(starts) - 1)):
                days = slice(starts[year], starts[year + 1])
                drawn += r.call(
                    "simulate_year",
                    months=np.repeat(timeline.month[days] + 1, parts),
                    days_of_year=np.repeat(timeline.season_day[days], parts),
                    slots=_slots(timeline.days[days], parts, processes.observed.settings["weekly"]),
                    level=levels and levels[year],
                    recent=drawn[recent] if drawn and timeline.follows[days.start] else None,
                    seed=seeds[year],
                )
        return drawn[len(before) :]

    firsts, drawn = range(0, len(starts) - 1, _BLOCK_YEARS), list[float]()
    for first, block in zip(firsts, progress.map(draw_block, firsts), strict=True):
        # A block that began afresh did not know the days before it.
        repeats = set(drawn[recent]) & set(block[: _UNREPEATED * parts])
        drawn += draw_block(first, drawn[recent]) if repeats else block
    return np.array(drawn, np.int64)


def _slots(days: np.ndarray, parts: int, weekly: bool) -> np.ndarray:
    """A number for each part of these days. It is drawn from the same part, and if `weekly` the same weekday."""
    return (parts * (weekday(days) if weekly else np.zeros_like(days))[:, None] + np.arange(parts)).ravel()


@dataclass(frozen=True)
class ObservedDays:
    """The arguments of `set_record` in weathergen.R."""

    days: dict[str, np.ndarray]
    starts: np.ndarray
    ends: np.ndarray
    states: list[str]
    settings: dict[str, Any]

    @property
    def parts(self) -> int:
        return int(self.settings["parts"])


def observed_days(synthesis: Synthesis, progress: Progress) -> ObservedDays:
    record, season, params = synthesis.record, synthesis.timeline.season, synthesis.params
    parts, changes = day_parts(record), ClimateChanges.of(params, record)
    length = record.steps_per_day // parts
    rows, (year, day) = _drawable_days(record, parts), season.locate(record.days)
    month, driver = (
        np.repeat(record.day_month, parts),
        record.values[:, record.drivers].mean(axis=1).reshape(-1, length),
    )
    state = _states(record, driver.mean(axis=1), month, rows, changes)
    usable = np.all(record.usable.reshape(-1, length), axis=1)
    ends, firsts = weather_features(record, synthesis.anomalies, synthesis.after_a_day, length, usable)
    # The weather before a cluster is none of its own, so its first step is matched instead.
    starts = np.where(usable[rows - 1] | (record.steps_per_day == 1), ends[:, rows - 1], firsts[:, rows])
    weekly = has_working_week(record)
    if weekly:
        progress.note("The record has a working week, so every day is drawn from the same weekday.")
    wanted = params.annual and record.cluster is None
    year, annual = _annual_means(record, year, rows, season) if wanted else (np.zeros_like(year), None)
    days = {"ROW": rows, "YEAR": year[rows // parts], "MONTH": month[rows] + 1, "DAY": day[rows // parts]}
    days["SLOT"] = _slots(record.days, parts, weekly)[rows]
    # Precipitation is matched by its mean, and any other driver as the day ends.
    matched = driver[:, -1] if record.driver.is_continuous else driver.mean(axis=1)
    for name, values in {"STATE": state, "PRCP": matched / (np.nanstd(matched) or 1)}.items():
        days |= {name: values[rows], f"{name}_PREV": values[rows - 1]}
    days["STATE_NEXT"] = np.where(np.isin(rows + 1, rows), np.roll(state, -1)[rows], state[rows])
    days["UNUSUAL"] = ends_unusually(record, ends, usable)[rows]
    settings = {
        "going_on": _GOING_ON ** (1 / parts),
        "looks_ahead": record.steps_per_day > 1 and record.driver.is_continuous,
        "annual": annual,
        "year_days": season.year_days,
        "window": np.clip(_WINDOW_DAYS * (2 if weekly else 1) * season.length * parts / len(rows) / 2, 3, 20),
        "weekly": weekly,
        "parts": parts,
        "unrepeated": _UNREPEATED * parts,
        # One cluster keeps its pooled shares in every month, or its rare months would count as much as the rest.
        "least_reach": 0 if record.cluster is None else 6,
        "dry_spell": changes.dry_spell_factor,
        "wet_spell": changes.wet_spell_factor,
    }
    states = np.unique(state).tolist() if state[0].isdecimal() or record.switches else ["d", "w", "e"]
    return ObservedDays(days, starts.T.ravel(), ends.T[rows].ravel(), states, settings)


def _drawable_days(record: GeneratorRecord, parts: int) -> np.ndarray:
    """Usable days that follow a complete day."""
    usable, complete = (
        each.reshape(len(record.days) * parts, -1) for each in (record.usable & record.follows, record.complete)
    )
    rows = 1 + np.flatnonzero((usable[1:] & complete[:-1]).all(axis=1))
    if len(rows) < _FEWEST_DAYS * parts:
        raise ClimguiError(
            f"The weathergen engine draws whole days that follow a whole day, and there are {len(rows) // parts} where "
            f"it needs {_FEWEST_DAYS}. Choose a longer record or a larger cluster, or use the built-in engine.",
            "engine",
        )
    return rows


def _states(
    record: GeneratorRecord, driver: np.ndarray, month: np.ndarray, rows: np.ndarray, changes: ClimateChanges
) -> np.ndarray:
    """Dry or low, wet or high, and extreme. Numbers stand for clusters, or for classes of the driver in one cluster."""
    if record.labels is not None and record.switches:
        if changes.changes_spells:
            raise ClimguiError(
                "The weathergen engine cannot change spells while it switches between clusters. "
                "Choose one cluster, or use the built-in engine.",
                "engine",
            )
        return record.by_day(record.labels)[:, record.steps_per_day // 2].astype(str)
    classes = min(len(rows) * len(record.days) // len(driver) // _CLASS_DAYS, _MOST_CLASSES)
    if record.cluster is not None and record.driver.is_continuous and not changes.changes_spells and classes > 3:
        # Joins to like weather would keep a cluster near its middle. The chain gives each class its share.
        return np.digitize(driver, np.quantile(driver[rows], np.arange(1, classes) / classes)).astype(str)
    low, high = record.state_threshold.copy(), np.empty(12)
    for number in range(12):
        values = driver[rows][month[rows] == number]
        if record.cluster is not None or len(values) < 10:
            values = driver[rows]
            low[number] = low[number] if record.dry_threshold is not None else np.median(values)
        high[number] = np.quantile(values, _EXTREME_QUANTILE)
    return np.where(driver <= low[month], "d", np.where(driver <= high[month], "w", "e"))


def _annual_means(
    record: GeneratorRecord, year: np.ndarray, rows: np.ndarray, season: GeneratedSeason
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each day's whole year, numbered from 1 (0 for a part year), and the driver's mean in those years."""
    member = record.by_day(record.member)[:, 0]
    index = np.unique(member * 100_000 + year, return_inverse=True)[1]
    counts = np.bincount(index[rows], minlength=index.max() + 1)
    whole = nearly_whole(counts, season.length)
    sums = np.bincount(index[rows], record.daily_driver[rows], len(counts))
    means = sums[whole] / counts[whole]
    return (whole.cumsum() * whole)[index], means if len(means) >= _FEWEST_YEARS and np.ptp(means) else None
