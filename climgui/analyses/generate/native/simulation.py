"""The built-in engine, put together: draw the blocks, then adjust their values."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from climgui.analyses.generate.changes import Changes
from climgui.analyses.generate.engine import Piece
from climgui.analyses.generate.native.baseline import FEWEST_YEARS, Baseline, Levels
from climgui.analyses.generate.native.blocks import Blocks
from climgui.analyses.generate.native.chain import Chain
from climgui.analyses.generate.native.climate import ClimateChange
from climgui.analyses.generate.native.joins import LONGEST_FADE, Fade, persistence
from climgui.analyses.generate.native.pools import seasonal_pools
from climgui.analyses.generate.native.tails import tails_of
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import MOST_WORKERS
from climgui.analyses.generate.timeline import Timeline, timeline_for
from climgui.core.durations import DAY, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

_PIECE_VALUES = 500_000
_UNCHANGED_VALUES, _UNCHANGED_YEARS = 3_000_000, (10, 1000)


@dataclass(frozen=True, eq=False)
class Draw:
    """All that is random in one realisation."""

    blocks: np.ndarray  # the record's block for each generated one
    joins: np.ndarray  # whether a new stretch begins there
    shocks: np.ndarray  # for the tails: one a stretch, shared by all columns
    levels: np.ndarray | None  # (year, column)


def simulate(
    record: GeneratorRecord, timeline: Timeline, params: GenerateParams, progress: Progress
) -> Iterator[Piece]:
    generator = Generator(record, timeline, params, progress.part(0, 0.2, "Fitting the generator"))
    days = max(_PIECE_VALUES // (record.steps_per_day * len(record.columns)), 5 * LONGEST_FADE)
    starts = range(0, len(timeline.days), days)
    # Short realisations are made several at a time, to keep every core busy.
    together = max(16 // len(starts), 1)
    for first in range(0, params.realisations, together):
        numbers = range(first, min(first + together, params.realisations))
        done, then = (0.2 + 0.8 * count / params.realisations for count in (first, numbers.stop))
        share = progress.part(done, then, "Generating")
        share.workers = min(share.workers, MOST_WORKERS)
        tasks = [(number, draw, start) for number in numbers for draw in [generator.draw(number)] for start in starts]
        yield from share.stream(lambda task: generator.piece(*task, days), tasks)


class Generator:
    def __init__(self, record: GeneratorRecord, timeline: Timeline, params: GenerateParams, progress: Progress) -> None:
        self.record, self.timeline, self.params = record, timeline, params
        stretch = parse_duration(params.stretch) / DAY
        if stretch < 1:
            raise ClimguiError(f"stretch is {params.stretch}, but whole days are copied. Give 1d or more.")
        changes = Changes.of(params, record)
        self.baseline = baseline = Baseline(record, timeline.cycle)
        has_levels = params.annual and record.cluster is None and self._has_years(progress)
        values = baseline.without_levels() if has_levels else record.values
        progress.check()
        anomalies = self._anomalies(values)
        after_a_day, keeping = persistence(record, anomalies)
        self.fades = [Fade.of(record, *each) for each in zip(record.columns, keeping, strict=True)]
        self.blocks = Blocks.of(record, anomalies, after_a_day)
        pools = seasonal_pools(record, self.blocks, timeline.cycle, changes)
        self.chain = Chain.fit(self.blocks, pools, timeline.cycle, stretch, progress)
        self.levels = Levels.fit(baseline, values, self._pilot) if has_levels else None
        if self.levels and self.levels.model.periods:
            periods = " and ".join(f"{period:.1f}" for period in self.levels.model.periods)
            driver = record.columns[record.drivers[0]].variable
            progress.note(f"The annual model has significant wavelet components of {driver} near {periods} years.")
        self.series = values.T.copy()
        self.tails = [
            tails_of(column, series[record.usable]) if params.tails else []
            for column, series in zip(record.columns, self.series, strict=True)
        ]
        self.ranges = np.min(record.values[record.usable], axis=0), np.max(record.values[record.usable], axis=0)
        unchanged = cache(self._unchanged_run)
        self.climate: dict[int, ClimateChange] = {}
        for position in np.flatnonzero(changes.changed_columns).tolist():
            progress.check()
            self.climate[position] = ClimateChange(changes, baseline, position, unchanged)

    def _unchanged_run(self) -> tuple[np.ndarray, np.ndarray]:
        """A long run without shifts or factors, the same for every seed, and the month of each of its steps."""
        record, pilot = self.record, copy.copy(self)
        a_year = self.timeline.cycle.length * record.steps_per_day * len(record.columns)
        pilot.params = replace(self.params, seed=0, years=int(np.clip(_UNCHANGED_VALUES // a_year, *_UNCHANGED_YEARS)))
        pilot.timeline, pilot.climate = timeline_for(record, pilot.params, Progress()), {}
        values = pilot.piece(0, pilot.draw(0), 0, len(pilot.timeline.days)).values
        return values, np.repeat(pilot.timeline.month, record.steps_per_day)

    def _has_years(self, progress: Progress) -> bool:
        years = np.count_nonzero(np.isfinite(self.baseline.annual_means()[:, 0]))
        if years < FEWEST_YEARS:
            progress.note(
                f"The record has {years} nearly complete year(s), and the annual model needs {FEWEST_YEARS}. "
                "The generated years will differ less than real ones."
            )
        return bool(years >= FEWEST_YEARS)

    def _anomalies(self, values: np.ndarray) -> np.ndarray:
        """From the seasonal and daily cycles, where the season is evened out. Directions stay as they are."""
        record, baseline = self.record, self.baseline
        anomalies = values.copy()
        for position, column in enumerate(record.columns):
            if column.is_direction:
                continue
            days, season = record.by_day(anomalies[:, position]), baseline.season[baseline.day, position, None]
            if column.skewed:
                days, season = (np.sqrt(np.maximum(each - column.floor, 0)) for each in (days, season))
            days = days - season * (column.has_level and record.cluster is None)
            anomalies[:, position] = (days - np.nanmean(days, axis=0)).ravel()
        return anomalies

    def _pilot(self, years: int) -> np.ndarray:
        cycle = self.timeline.cycle
        day = np.tile(np.arange(cycle.length), years)
        follows = np.arange(len(day)) > 0 if cycle.is_whole_year else day > 0
        return self.chain.draw(day, follows, np.random.default_rng(0)).reshape(years, -1)

    def draw(self, realisation: int) -> Draw:
        random = np.random.default_rng([self.params.seed, realisation])
        blocks = self.chain.draw(self.timeline.cycle_day, self.timeline.follows, random)
        joins = (np.diff(blocks, prepend=-2) != 1) | ~self.blocks.follows[blocks]
        joins[:: self.blocks.parts] |= ~self.timeline.follows
        shocks = random.normal(size=np.count_nonzero(joins))[np.cumsum(joins) - 1]
        levels = self.levels.simulate(blocks, self.timeline.year_starts, random) if self.levels else None
        return Draw(blocks, joins, shocks, levels)

    def piece(self, realisation: int, draw: Draw, start: int, length: int) -> Piece:
        """`length` days from the day `start`. Days round them are made too, so that fades cross the ends."""
        record, timeline, parts, steps = self.record, self.timeline, self.blocks.parts, self.blocks.length
        days = slice(max(start - LONGEST_FADE, 0), start + length + 1)
        span = slice(days.start * parts, days.stop * parts)
        blocks, shocks = draw.blocks[span], draw.shocks[span]
        joins = np.flatnonzero(draw.joins[span][1:]) + 1
        # A stretch with nothing before it in the record is compared with its own first step.
        preceding = blocks[joins] * steps - self.blocks.follows[blocks[joins]]
        after_gap = ~timeline.follows[days][joins // parts] & (joins % parts == 0)
        change = self._changes(draw, days, blocks)
        values = np.empty((len(record.columns), len(blocks) * steps))
        for position, column in enumerate(record.columns):
            drawn = self.series[position].reshape(-1, steps).take(blocks, axis=0)
            before = np.where(after_gap, np.nan, self.series[position, preceding])[:, None]
            for tail in self.tails[position]:
                tail.perturb(drawn, shocks)
                tail.perturb(before, shocks[joins])
            if change is not None and column.has_level:
                drawn = self.baseline.apply(drawn, position, change[:, position, None])
                before = self.baseline.apply(before, position, change[joins, position, None])
            values[position] = drawn.ravel()
            if self.params.smooth:
                self.fades[position].smooth(values[position], column, joins * steps, before.ravel())
            if not self.params.tails and not column.is_direction:
                values[position].clip(self.ranges[0][position], self.ranges[1][position], out=values[position])
            if position in self.climate:
                by_day = record.by_day(values[position])
                by_day[:] = self.climate[position].apply(by_day, timeline.month[days], timeline.cycle_day[days])
        own = slice(*((day - days.start) * record.steps_per_day for day in (start, start + length)))
        positions = (blocks[:, None] * steps + np.arange(steps)).ravel()
        return Piece(realisation, start * record.steps_per_day, positions[own], values[:, own].T)

    def _changes(self, draw: Draw, days: slice, blocks: np.ndarray) -> np.ndarray | None:
        """(day, column): the year's level, and the step from the source's time of year to the generated one."""
        if self.record.cluster is not None:
            return None
        baseline, day = self.baseline, self.timeline.cycle_day[days]
        level = np.zeros((len(day), len(self.series)))
        if draw.levels is not None:
            level = baseline.curve(draw.levels, self.timeline.year[days], day)
        change = baseline.as_change(level)
        if not self.params.smooth:
            return change
        here, there = baseline.season[day], baseline.season[baseline.day[blocks]]
        # Half the mean is added to both, which keeps the ratio calm where the values are small.
        ratio = (here - baseline.anchor + baseline.size / 2) / (there - baseline.anchor + baseline.size / 2)
        unscaled = np.array([column.intermittent for column in self.record.columns])
        return np.where(unscaled, change, np.where(baseline.skewed, change * ratio, change + here - there))
