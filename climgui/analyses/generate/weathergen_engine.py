"""The engine that calls the R package weathergen. R draws dates, and each date brings every variable and hour."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

import numpy as np

from climgui.analyses.generate.changes import Changes
from climgui.analyses.generate.engine import Piece
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.timeline import Timeline
from climgui.analyses.generate.weathergen_days import ObservedDays, observed_days
from climgui.core.errors import ClimguiError
from climgui.core.memory import require_memory
from climgui.core.progress import Progress
from climgui.io.settings import read_setting
from climgui.rbridge import RProcess, load_weathergen

_BLOCK_YEARS = 5  # drawn in turn by one R process; blocks run side by side


@dataclass
class _Processes:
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
    record: GeneratorRecord, timeline: Timeline, params: GenerateParams, progress: Progress
) -> Iterator[Piece]:
    changes = Changes.of(params, record)
    _check_factors(record, changes)
    size = timeline.steps * (16 * len(record.columns) + 100)
    require_memory(size, f"{params.years:,} years from weathergen", "Generate fewer years in more realisations.")
    observed = observed_days(record, timeline.cycle, params, changes, progress)
    with ExitStack() as running:
        processes = _Processes(observed, progress, running)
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
            yield Piece(number, 0, positions, values)


def _scaled_columns(changes: Changes) -> np.ndarray:
    return np.flatnonzero(((changes.mean_factor != 1) | (changes.variability_factor != 1)).any(axis=0))


def _check_factors(record: GeneratorRecord, changes: Changes) -> None:
    for column in _scaled_columns(changes):
        if record.columns[column].floor < 0:
            raise ClimguiError(
                f"The weathergen engine applies factors under a gamma distribution, which does not suit "
                f"{record.columns[column].variable}. Give it a shift, or use the built-in engine."
            )


def _annual_levels(processes: _Processes, years: int, seed: int) -> list[float] | None:
    if (observed := processes.observed.settings["annual"]) is None:
        return None
    with processes.borrow() as r:
        return r.call("annual_levels", observed=observed, years=years, seed=seed)


def _draw_days(
    processes: _Processes, timeline: Timeline, levels: list[float] | None, seeds: list[int], progress: Progress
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
                    days_of_year=timeline.cycle_day[days],
                    level=levels and levels[year],
                    previous=drawn[-1] if drawn and timeline.follows[days.start] else None,
                    seed=seeds[year],
                )
        return drawn

    return np.concatenate(progress.map(draw_block, range(0, len(starts) - 1, _BLOCK_YEARS))).astype(np.int64)


def _annual_ratios(r: RProcess, driver: np.ndarray, timeline: Timeline, levels: list[float]) -> np.ndarray:
    """For each step, the factor that brings its year's precipitation towards the annual model's."""
    means = np.bincount(timeline.year, driver) / np.bincount(timeline.year)
    ratios = np.array(r.call("annual_ratios", means=means, levels=levels))
    return np.repeat(ratios[timeline.year], timeline.steps_per_day)


def _apply_changes(r: RProcess, values: np.ndarray, months: np.ndarray, changes: Changes) -> None:
    for column in _scaled_columns(changes):
        mean, variability = changes.mean_factor[:, column], changes.variability_factor[:, column]
        series = values[:, column]
        series[:] = r.call("scale_values", x=series, months=months, mean_factor=mean, variability_factor=variability)
    for column in np.flatnonzero(changes.shift.any(axis=0)):
        values[:, column] = r.call("shift_values", x=values[:, column], months=months, shift=changes.shift[:, column])
