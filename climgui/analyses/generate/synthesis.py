"""From the blocks that an engine drew to their values: levels, tails and joins, alike for every engine."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from climgui.analyses.generate.cycles import Tide
from climgui.analyses.generate.joins import LONGEST_FADE, JoinFade, StepLimit, persistence
from climgui.analyses.generate.levels import (
    FEWEST_MODEL_YEARS,
    SeasonLevels,
    SeasonPeriods,
    SeasonSums,
    SideEffect,
    SlowComponents,
)
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import SyntheticTimeline
from climgui.analyses.generate.series import SeriesSegment
from climgui.analyses.generate.soft_range import SoftRange, change_blocks
from climgui.analyses.generate.tails import tails_of
from climgui.analyses.generate.weather import RecordWeather, WindColumns
from climgui.core.progress import Progress

_SEGMENT_VALUES = 500_000


@dataclass(frozen=True, eq=False)
class RandomDraw:
    """All that is random in one realisation. A block is a day, or an equal part of one."""

    blocks: np.ndarray  # the record's block for each generated one
    joins: np.ndarray  # whether a new stretch begins there
    shocks: np.ndarray  # for the tails: one a stretch, shared by all columns
    levels: np.ndarray | None = None  # (period of `SeasonPeriods`, column) shares for skewed columns, else shifts

    @classmethod
    def of(
        cls, blocks: np.ndarray, leads_in: np.ndarray, day_follows: np.ndarray, random: np.random.Generator
    ) -> RandomDraw:
        """`leads_in` says for each block of the record whether the one before runs straight into it."""
        joins = (np.diff(blocks, prepend=-2) != 1) | ~leads_in[blocks]
        joins[:: len(blocks) // len(day_follows)] |= ~day_follows
        return cls(blocks, joins, random.normal(size=np.count_nonzero(joins))[np.cumsum(joins) - 1])


class Synthesis:
    """Fitted to a record, it makes the values of any `RandomDraw`."""

    def __init__(
        self, record: GeneratorRecord, timeline: SyntheticTimeline, params: GenerateParams, progress: Progress
    ) -> None:
        """If it `has_levels`, those of the source seasons are taken out, for `with_levels` to put in new ones."""
        self.record, self.timeline, self.params = record, timeline, params
        self.weather = RecordWeather.of(record, params.smooth, params.smooth or params.tails or params.annual)
        weather = self.weather.record
        if tidal := [record.columns[n].variable for n, each in self.weather.cycles.items() if isinstance(each, Tide)]:
            progress.note(f"The tide in {', '.join(dict.fromkeys(tidal))} is predicted for the generated dates.")
        self.periods = SeasonPeriods.of(timeline.season, timeline.year, timeline.season_day)
        self.slow = SlowComponents(weather, timeline.season, _anchors(weather))
        self.series = weather.values.T.copy()
        drawn = [series[record.usable] for series in self.series]
        self.ranges = [SoftRange.of(own, column.skewed) for own, column in zip(drawn, weather.columns, strict=True)]
        self.has_levels = params.annual and record.cluster is None and self._has_years(progress)
        if self.has_levels:
            self.slow.remove_levels(self.series, self.ranges)
            for wind in self.weather.winds:
                wind.turn(self.series)
                self.series[[wind.east, wind.north]] = wind.components(*self.series[[wind.speed, wind.direction]])
        progress.check()
        self.tails = [
            tails_of(column, own) if params.tails else [] for column, own in zip(weather.columns, drawn, strict=True)
        ]
        self.anomalies = self._anomalies()
        self.after_a_day, keeping = persistence(weather, self.anomalies)
        self.fades = [JoinFade.of(weather, *each) for each in zip(weather.columns, keeping, strict=True)]
        if not params.smooth:
            self.fades = [JoinFade(np.empty(0))] * len(self.fades)
        self.step_limits = [StepLimit.of(weather, position) for position in range(len(self.series))]
        self.extremes = np.min(record.values[record.usable], axis=0), np.max(record.values[record.usable], axis=0)

    @property
    def segment_days(self) -> int:
        return max(_SEGMENT_VALUES // (self.record.steps_per_day * len(self.series)), 5 * LONGEST_FADE)

    def _has_years(self, progress: Progress) -> bool:
        years = np.count_nonzero(np.isfinite(self.slow.annual_means[:, 0]))
        if years < FEWEST_MODEL_YEARS:
            progress.note(
                f"The record has {years} nearly complete year(s), and the annual model needs {FEWEST_MODEL_YEARS}. "
                "The generated years will differ less than real ones."
            )
        return bool(years >= FEWEST_MODEL_YEARS)

    def _anomalies(self) -> np.ndarray:
        """(step, column) from the seasonal and daily cycles, where the season is evened out. Directions stay."""
        record, slow = self.weather.record, self.slow
        anomalies = self.series.copy()
        for position, column in enumerate(record.columns):
            if column.is_direction:
                continue
            days, seasonal_cycle = record.by_day(anomalies[position]), slow.seasonal_cycle[slow.day, position, None]
            if column.skewed:
                days, seasonal_cycle = (np.sqrt(np.maximum(each - column.floor, 0)) for each in (days, seasonal_cycle))
            if column.has_level and record.cluster is None:
                days = days - seasonal_cycle
            anomalies[position] = (days - np.nanmean(days, axis=0)).ravel()
        return anomalies.T

    def fit_levels(self, drawn: np.ndarray, sensitivity: np.ndarray) -> SeasonLevels:
        """From the seasons of a pilot run, as `season_sums` gives them."""
        effects = []
        for wind in self.weather.winds:
            askew = -np.sin(2 * np.radians(self.series[wind.direction])) / 2
            steps = np.column_stack([self.series[wind.east], self.series[wind.north], askew])
            east, north, askew = self.slow.part_means(self.record.by_day(steps).mean(axis=1)).T
            effects += [
                SideEffect(wind.speed, wind.east, east),
                SideEffect(wind.speed, wind.north, north),
                SideEffect(wind.north, wind.east, askew * wind.scale),
                SideEffect(wind.east, wind.north, askew / wind.scale),
            ]
        leaks = self.slow.leaks(self.season_sums.days[:, :, 1].T)
        return SeasonLevels.fit(self.slow, leaks, effects, drawn, sensitivity)

    def with_levels(self, draw: RandomDraw, levels: SeasonLevels | None, random: np.random.Generator) -> RandomDraw:
        if levels is None:
            return draw
        return replace(draw, levels=levels.simulate(*self.season_sums(draw.blocks, draw.joins, self.periods), random))

    @cached_property
    def season_sums(self) -> SeasonSums:
        sensitivities = np.array([self.slow.sensitivity(own, n, self.ranges[n]) for n, own in enumerate(self.series)])
        fades = list(self.fades)
        for wind in self.weather.winds:
            fades[wind.east] = fades[wind.north] = fades[wind.direction]
            # The speed has a level of its own, so a component moves only by turning the wind.
            across = self.record.by_day(np.cos(np.radians(self.series[wind.direction])) ** 2).mean(axis=1)
            sensitivities[wind.east] *= across
            sensitivities[wind.north] *= 1 - across
        return SeasonSums.of(self.slow, self.series, sensitivities, fades)

    def segment(self, realisation: int, draw: RandomDraw, start: int) -> SeriesSegment:
        """`segment_days` days from the day `start`. Days round them are made too, so that fades cross the ends."""
        record, timeline, parts = self.record, self.timeline, len(draw.blocks) // len(self.timeline.days)
        steps, stop = record.steps_per_day // parts, start + self.segment_days
        days = slice(max(start - LONGEST_FADE, 0), stop + 1)
        span = slice(days.start * parts, days.stop * parts)
        blocks, joins = draw.blocks[span], np.flatnonzero(draw.joins[span][1:]) + 1
        values = self.series.reshape(len(self.series), -1, steps).take(blocks, axis=1)
        # A stretch with nothing before it in the record, or in its cluster, is compared with its own first step.
        before = self.series[:, blocks[joins] * steps - record.usable_follows[blocks[joins] * steps], None].copy()
        before[:, ~timeline.follows[days][joins // parts] & (joins % parts == 0)] = np.nan
        changes = self._changes(draw, days, blocks)
        copied = [values[[wind.speed, wind.direction]].reshape(2, -1) for wind in self.weather.winds]
        self._adjust(values, changes, draw.shocks[span])
        self._adjust(before, None if changes is None else changes[:, joins], draw.shocks[span][joins])
        values = values.reshape(len(values), -1)
        self._join(values, before[:, :, 0], joins * steps, days, copied)
        values = self._restored(values, days)
        own = slice(*((day - days.start) * record.steps_per_day for day in (start, stop)))
        positions = (blocks[:, None] * steps + np.arange(steps)).ravel()
        return SeriesSegment(realisation, start * record.steps_per_day, positions[own], values[:, own].T)

    def _changes(self, draw: RandomDraw, days: slice, blocks: np.ndarray) -> np.ndarray | None:
        """(column, day): the season's level, and the step from the source's time of year to the generated one."""
        if self.record.cluster is not None:
            return None
        slow, day = self.slow, self.timeline.season_day[days]
        changes = np.zeros((len(self.series), len(day)))
        if draw.levels is not None:
            changes = np.ascontiguousarray(self.periods.on_days(draw.levels, days))
        source_day = slow.day[blocks]
        for change, column, cycle in zip(changes, self.weather.record.columns, slow.seasonal_cycle.T, strict=True):
            if not self.params.smooth or column.intermittent:
                continue
            if column.skewed:
                # Half the mean is added to both, which keeps the ratio calm where the values are small.
                size = cycle - column.floor + (cycle.mean() - column.floor) / 2
                change[:] = (1 + change) * size[day] / size[source_day] - 1
            else:
                change += cycle[day] - cycle[source_day]
        return changes

    def _adjust(self, values: np.ndarray, changes: np.ndarray | None, shocks: np.ndarray) -> None:
        """Give (column, block, step) `values` their levels and then their tails, in place."""
        if changes is not None:
            for position in np.flatnonzero(self.slow.has_level).tolist():
                change_blocks(
                    values[position], changes[position].copy(), self.slow.anchor[position], self.ranges[position]
                )
        for wind in self.weather.winds:
            wind.turn(values)
        for own, tails in zip(values, self.tails, strict=True):
            for tail in tails:
                tail.perturb(own, shocks)

    def _join(
        self, values: np.ndarray, before: np.ndarray, joins: np.ndarray, days: slice, copied: list[np.ndarray]
    ) -> None:
        """Smooth (column, step) `values` in place. A wind is joined by its speed and direction.

        `copied` holds each wind's speed and direction as they were in the record.
        """
        run_starts = np.union1d(0, np.flatnonzero(~self.timeline.follows[days])) * self.record.steps_per_day
        components = [position for wind in self.weather.winds for position in (wind.east, wind.north)]
        for position, column in enumerate(self.weather.record.columns):
            if self.params.smooth and position not in components:
                self.fades[position].smooth(values[position], column, self.ranges[position], joins, before[position])
                self.step_limits[position].enforce(values[position], run_starts)
        for wind, own in zip(self.weather.winds, copied, strict=True):
            self._compose(values, wind, *own)
            if self.params.smooth:
                self._limit_wind(values, wind, run_starts)

    def _compose(self, values: np.ndarray, wind: WindColumns, speed: np.ndarray, direction: np.ndarray) -> None:
        """Set a wind's components from its joined speed and direction. The arguments are those that were copied."""
        in_tail = speed > self.ranges[wind.speed].upper
        speeds = np.array([np.where(in_tail, values[wind.speed], speed), values[wind.speed]])
        components = wind.components(speeds, np.array([direction, values[wind.direction]]))
        for position, (plain, turned) in zip((wind.east, wind.north), components, strict=True):
            # Only a tail takes a component past its extreme, or a gale could blow from a sheltered side.
            change_blocks(plain[:, None], turned - plain, np.nan, self.ranges[position])
            values[position] = np.where(np.abs(plain) < np.abs(turned), plain, turned)

    def _limit_wind(self, values: np.ndarray, wind: WindColumns, run_starts: np.ndarray) -> None:
        """Limit the steps of the components, and then those of the speed that they make."""
        for position in (wind.east, wind.north):
            self.step_limits[position].enforce(values[position], run_starts)
        speed = np.hypot(values[wind.east], wind.scale * values[wind.north])
        limited = speed.copy()
        self.step_limits[wind.speed].enforce(limited, run_starts)
        moved = np.flatnonzero((limited != speed) & (speed > 0))
        for position in (wind.east, wind.north):
            values[position, moved] *= limited[moved] / speed[moved]

    def _restored(self, values: np.ndarray, days: slice) -> np.ndarray:
        """The record's own columns, with the cycles of the generated dates."""
        record, timeline = self.record, self.timeline
        for position, cycle in self.weather.cycles.items():
            own = record.by_day(values[position])
            own[:] = cycle.restored(own, timeline.days[days], timeline.year_day[days])
        for position, column in enumerate(record.columns):
            if not self.params.tails and not column.is_direction:
                values[position].clip(self.extremes[0][position], self.extremes[1][position], out=values[position])
        return values[: len(record.columns)]


def _anchors(record: GeneratorRecord) -> np.ndarray:
    """(column,) the value above which a skewed column is scaled, and NaN for the rest."""
    anchors = np.array([column.floor if column.skewed else np.nan for column in record.columns])
    if record.driver.family == "precipitation" and record.steps_per_day == 1:
        anchors[record.drivers] = np.maximum(anchors[record.drivers], record.state_threshold[0])  # no day changes state
    return anchors
