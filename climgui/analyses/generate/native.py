"""The built-in engine: draw blocks of the record, then set their annual levels, tails, joins and climate changes."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from climgui.analyses.generate.annual import FEWEST_MODEL_YEARS, AnnualLevels, SlowComponents
from climgui.analyses.generate.chain import MarkovChain, RecordBlocks, seasonal_pools
from climgui.analyses.generate.changes import ClimateChanges
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.series import MOST_WORKERS, SeriesSegment, SyntheticTimeline, timeline_for
from climgui.core.durations import DAY, HOUR, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.jit import kernel
from climgui.stats.runs import unbroken_for

_SEGMENT_VALUES = 500_000
_UNCHANGED_VALUES, _UNCHANGED_YEARS = 3_000_000, (10, 1000)

LONGEST_FADE = 40  # days
_CLUSTER_FADE = 4 * HOUR  # to either side
_SAMPLE = 50_000

TAIL_SHARE = 0.01
CORRELATION = 0.9  # between the normal scores of an extreme before and after
_FEWEST_EXCESSES = 30
_SHAPES = (-0.4, 0.25)
_SCORES = np.linspace(-5, 7, 241)
_LOG_SURVIVAL = np.log([math.erfc(score / math.sqrt(2)) / 2 for score in _SCORES])


@dataclass(frozen=True, eq=False)
class RandomDraw:
    """All that is random in one realisation."""

    blocks: np.ndarray  # the record's block for each generated one
    joins: np.ndarray  # whether a new stretch begins there
    shocks: np.ndarray  # for the tails: one a stretch, shared by all columns
    levels: np.ndarray | None  # (year, column)


def simulate(
    record: GeneratorRecord, timeline: SyntheticTimeline, params: GenerateParams, progress: Progress
) -> Iterator[SeriesSegment]:
    generator = NativeGenerator(record, timeline, params, progress.part(0, 0.2, "Fitting the generator"))
    days = max(_SEGMENT_VALUES // (record.steps_per_day * len(record.columns)), 5 * LONGEST_FADE)
    starts = range(0, len(timeline.days), days)
    # Short realisations are made several at a time, to keep every core busy.
    together = max(16 // len(starts), 1)
    for first in range(0, params.realisations, together):
        numbers = range(first, min(first + together, params.realisations))
        done, then = (0.2 + 0.8 * count / params.realisations for count in (first, numbers.stop))
        share = progress.part(done, then, "Generating")
        share.workers = min(share.workers, MOST_WORKERS)
        tasks = [(number, draw, start) for number in numbers for draw in [generator.draw(number)] for start in starts]
        yield from share.stream(lambda task: generator.segment(*task, days), tasks)


class NativeGenerator:
    """The engine, fitted to a record. `draw` makes a realisation's random choices, and `segment` its values."""

    def __init__(
        self, record: GeneratorRecord, timeline: SyntheticTimeline, params: GenerateParams, progress: Progress
    ) -> None:
        self.record, self.timeline, self.params = record, timeline, params
        stretch = parse_duration(params.stretch) / DAY
        if stretch < 1:
            raise ClimguiError(f"stretch is {params.stretch}, but whole days are copied. Give 1d or more.", "stretch")
        changes = ClimateChanges.of(params, record)
        self.slow = slow = SlowComponents(record, timeline.season)
        has_levels = params.annual and record.cluster is None and self._has_years(progress)
        values = slow.without_levels() if has_levels else record.values
        progress.check()
        anomalies = self._anomalies(values)
        after_a_day, keeping = persistence(record, anomalies)
        self.fades = [JoinFade.of(record, *each) for each in zip(record.columns, keeping, strict=True)]
        self.blocks = RecordBlocks.of(record, anomalies, after_a_day)
        pools = seasonal_pools(record, self.blocks, timeline.season, changes)
        self.chain = MarkovChain.fit(self.blocks, pools, timeline.season, stretch, progress)
        self.levels = AnnualLevels.fit(slow, values, self._pilot) if has_levels else None
        if self.levels and self.levels.model.periods:
            periods = " and ".join(f"{period:.1f}" for period in self.levels.model.periods)
            driver = record.driver.variable
            progress.note(f"The annual model has significant wavelet components of {driver} near {periods} years.")
        self.series = values.T.copy()
        self.tails = [
            tails_of(column, series[record.usable]) if params.tails else []
            for column, series in zip(record.columns, self.series, strict=True)
        ]
        self.ranges = np.min(record.values[record.usable], axis=0), np.max(record.values[record.usable], axis=0)
        unchanged = cache(self._unchanged_run)
        self.climate: dict[int, ColumnChange] = {}
        for position in np.flatnonzero(changes.changed_columns).tolist():
            progress.check()
            self.climate[position] = ColumnChange(changes, slow, position, unchanged)

    def _unchanged_run(self) -> tuple[np.ndarray, np.ndarray]:
        """A long run without shifts or factors, the same for every seed, and the month of each of its steps."""
        record, pilot = self.record, copy.copy(self)
        a_year = self.timeline.season.length * record.steps_per_day * len(record.columns)
        pilot.params = replace(self.params, seed=0, years=int(np.clip(_UNCHANGED_VALUES // a_year, *_UNCHANGED_YEARS)))
        pilot.timeline, pilot.climate = timeline_for(record, pilot.params, Progress()), {}
        values = pilot.segment(0, pilot.draw(0), 0, len(pilot.timeline.days)).values
        return values, np.repeat(pilot.timeline.month, record.steps_per_day)

    def _has_years(self, progress: Progress) -> bool:
        years = np.count_nonzero(np.isfinite(self.slow.annual_means()[:, 0]))
        if years < FEWEST_MODEL_YEARS:
            progress.note(
                f"The record has {years} nearly complete year(s), and the annual model needs {FEWEST_MODEL_YEARS}. "
                "The generated years will differ less than real ones."
            )
        return bool(years >= FEWEST_MODEL_YEARS)

    def _anomalies(self, values: np.ndarray) -> np.ndarray:
        """From the seasonal and daily cycles, where the season is evened out. Directions stay as they are."""
        record, slow = self.record, self.slow
        anomalies = values.copy()
        for position, column in enumerate(record.columns):
            if column.is_direction:
                continue
            days, seasonal_cycle = record.by_day(anomalies[:, position]), slow.seasonal_cycle[slow.day, position, None]
            if column.skewed:
                days, seasonal_cycle = (np.sqrt(np.maximum(each - column.floor, 0)) for each in (days, seasonal_cycle))
            if column.has_level and record.cluster is None:
                days = days - seasonal_cycle
            anomalies[:, position] = (days - np.nanmean(days, axis=0)).ravel()
        return anomalies

    def _pilot(self, years: int) -> np.ndarray:
        season = self.timeline.season
        day = np.tile(np.arange(season.length), years)
        follows = np.arange(len(day)) > 0 if season.is_whole_year else day > 0
        return self.chain.draw(day, follows, np.random.default_rng(0)).reshape(years, -1)

    def draw(self, realisation: int) -> RandomDraw:
        random = np.random.default_rng([self.params.seed, realisation])
        blocks = self.chain.draw(self.timeline.season_day, self.timeline.follows, random)
        joins = (np.diff(blocks, prepend=-2) != 1) | ~self.blocks.follows[blocks]
        joins[:: self.blocks.parts] |= ~self.timeline.follows
        shocks = random.normal(size=np.count_nonzero(joins))[np.cumsum(joins) - 1]
        levels = self.levels.simulate(blocks, self.timeline.year_starts, random) if self.levels else None
        return RandomDraw(blocks, joins, shocks, levels)

    def segment(self, realisation: int, draw: RandomDraw, start: int, length: int) -> SeriesSegment:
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
                drawn = self.slow.apply(drawn, position, change[:, position, None])
                before = self.slow.apply(before, position, change[joins, position, None])
            values[position] = drawn.ravel()
            if self.params.smooth:
                self.fades[position].smooth(values[position], column, joins * steps, before.ravel())
            if not self.params.tails and not column.is_direction:
                values[position].clip(self.ranges[0][position], self.ranges[1][position], out=values[position])
            if position in self.climate:
                by_day = record.by_day(values[position])
                by_day[:] = self.climate[position].apply(by_day, timeline.month[days], timeline.season_day[days])
        own = slice(*((day - days.start) * record.steps_per_day for day in (start, start + length)))
        positions = (blocks[:, None] * steps + np.arange(steps)).ravel()
        return SeriesSegment(realisation, start * record.steps_per_day, positions[own], values[:, own].T)

    def _changes(self, draw: RandomDraw, days: slice, blocks: np.ndarray) -> np.ndarray | None:
        """(day, column): the year's level, and the step from the source's time of year to the generated one."""
        if self.record.cluster is not None:
            return None
        slow, day = self.slow, self.timeline.season_day[days]
        level = np.zeros((len(day), len(self.series)))
        if draw.levels is not None:
            level = slow.curve(draw.levels, self.timeline.year[days], day)
        change = slow.as_change(level)
        if not self.params.smooth:
            return change
        here, there = slow.seasonal_cycle[day], slow.seasonal_cycle[slow.day[blocks]]
        # Half the mean is added to both, which keeps the ratio calm where the values are small.
        ratio = (here - slow.anchor + slow.size / 2) / (there - slow.anchor + slow.size / 2)
        unscaled = np.array([column.intermittent for column in self.record.columns])
        return np.where(unscaled, change, np.where(slow.skewed, change * ratio, change + here - there))


def persistence(record: GeneratorRecord, anomalies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's correlation after a day, and the share of a difference that it keeps from step to step.

    That share is the fastest decay seen within a day: a slower one would add variance.
    """
    lags = sorted({max(record.steps_per_day * quarter // 4, 1) for quarter in range(1, 5)})
    correlations = []
    for lag in lags:
        rows = np.flatnonzero(unbroken_for(record.follows, lag + 1))
        rows = rows[:: len(rows) // _SAMPLE + 1]
        before, after = anomalies[rows], anomalies[rows + lag]
        power = np.einsum("ij,ij->j", before, before) + np.einsum("ij,ij->j", after, after)
        correlations.append(2 * np.einsum("ij,ij->j", before, after) / np.maximum(power, 1e-300))
    keeping = np.min([np.clip(each, 0.01, 0.98) ** (1 / lag) for each, lag in zip(correlations, lags, strict=True)], 0)
    return correlations[-1], keeping


@dataclass(frozen=True, eq=False)
class JoinFade:
    """Smoothing at a join: what still differs there is carried into the new stretch, and fades as anomalies do."""

    shares: np.ndarray  # of the difference, added at each step round a join
    lead: int = 0  # how many of them come before it

    @classmethod
    def of(cls, record: GeneratorRecord, column: RecordColumn, keeping: float) -> JoinFade:
        if column.coded or column.kind == "precipitation":
            return cls(np.empty(0))
        if record.cluster is not None:
            # A cluster's days follow days of other clusters. Meeting half-way keeps the series from drifting to those.
            lead = _CLUSTER_FADE // record.step
            half = np.arange(lead, 0, -1) / (2 * lead + 1)
            return cls(np.concatenate([-half[::-1], half]), lead)
        steps = np.arange(1, LONGEST_FADE * record.steps_per_day + 1)
        shares = keeping**steps
        if column.is_direction or column.intermittent or (column.skewed and record.steps_per_day > 1):
            # A long fade would blur a skewed distribution.
            shares = np.minimum(shares, 1 - steps / record.steps_per_day)
        return cls(shares[shares > 0.005])

    def smooth(self, values: np.ndarray, column: RecordColumn, joins: np.ndarray, before: np.ndarray) -> None:
        """Change one column in place. `before` is what preceded, in the record, the stretch at each join."""
        bounds = (-np.inf, np.inf) if column.is_direction else (column.floor, column.ceiling)
        _carry(values, joins, before, self.shares, self.lead, *bounds, column.skewed, column.is_direction)


@kernel(fastmath={"contract", "reassoc"})
def _carry(
    values: np.ndarray,
    joins: np.ndarray,
    before: np.ndarray,
    shares: np.ndarray,
    lead: int,
    floor: float,
    ceiling: float,
    rooted: bool,
    circular: bool,
) -> None:
    """A skewed series is shifted in its square root. Values at a bound, such as calm under ice, stay there."""
    for join in range(len(joins)):
        start, stop = joins[join], joins[join + 1] if join + 1 < len(joins) else len(values)
        # Neither across a gap (NaN), nor from a bound: that could only ever push one way.
        if not (floor < before[join] < ceiling and floor < values[start - 1] < ceiling):
            continue
        difference = values[start - 1] - before[join]
        if rooted:
            difference = np.sqrt(max(values[start - 1] - floor, 0.0)) - np.sqrt(max(before[join] - floor, 0.0))
        elif circular:
            difference = (difference + 180) % 360 - 180
        for step in range(max(start - lead, 0), min(stop, start - lead + len(shares))):
            value, carried = values[step], difference * shares[step - start + lead]
            if floor < value < ceiling:
                if rooted:
                    root = np.sqrt(value - floor)
                    values[step] = floor + max(root + carried, root / 2) ** 2
                else:
                    values[step] = value + carried


@dataclass(frozen=True, eq=False)
class ParetoTail:
    """Extremes beyond the record: each is moved a little in probability under a fitted generalised Pareto law."""

    sign: int  # -1 for the lower tail
    threshold: float  # times the sign
    excesses: np.ndarray  # at _SCORES

    @classmethod
    def fit(cls, values: np.ndarray, sign: int) -> ParetoTail | None:
        count = max(int(TAIL_SHARE * len(values)), _FEWEST_EXCESSES)
        if count > len(values) / 10:
            return None
        top = np.sort(np.partition(sign * values, -count - 1)[-count - 1 :])
        excess = top[top > top[0]] - top[0]
        if len(np.unique(excess)) < 5:
            return None
        shape, scale = fit_pareto(excess)
        return cls(sign, float(top[0]), scale * np.expm1(-shape * _LOG_SURVIVAL) / shape)

    def perturb(self, values: np.ndarray, shocks: np.ndarray) -> None:
        """Change `values`, (block, step), in place. One shock a block keeps a storm's shape."""
        extreme = np.flatnonzero(values > self.threshold if self.sign > 0 else values < -self.threshold)
        score = np.interp(self.sign * values.flat[extreme] - self.threshold, self.excesses, _SCORES)
        score = CORRELATION * score + math.sqrt(1 - CORRELATION**2) * shocks[extreme // values.shape[1]]
        values.flat[extreme] = self.sign * (self.threshold + np.interp(score, _SCORES, self.excesses))


def fit_pareto(excess: np.ndarray) -> tuple[float, float]:
    """Shape and scale from ascending excesses by L-moments, which keeps their mean."""
    mean = excess.mean()
    spread = np.mean(excess * np.linspace(-1, 1, len(excess)))
    # A bounded tail must end well beyond the largest value seen.
    reaching = -mean / max(1.3 * excess[-1] - mean, 1e-300)
    shape = float(np.clip(max(2 - mean / spread, reaching), *_SHAPES)) or 1e-9
    return shape, float(mean * (1 - shape))


def tails_of(column: RecordColumn, values: np.ndarray) -> list[ParetoTail]:
    """A tail at each end that has no physical bound near it."""
    if not column.has_level:
        return []
    bounded = {1: np.isfinite(column.ceiling), -1: column.skewed}
    return [tail for sign in bounded if not bounded[sign] and (tail := ParetoTail.fit(values, sign))]


class ColumnChange:
    """One column's changes. The variability changes first, then the mean factor applies, then the shift.

    `unchanged` gives a run without them: its values, (step, column), and their months. A power law must be fitted to
    that and not to the record, since it magnifies what the annual levels and the tails add to the largest values.
    """

    def __init__(
        self,
        changes: ClimateChanges,
        slow: SlowComponents,
        column: int,
        unchanged: Callable[[], tuple[np.ndarray, np.ndarray]],
    ) -> None:
        record = slow.record
        self.shift, self.factor = changes.shift[:, column], changes.mean_factor[:, column]
        self.spread = changes.variability_factor[:, column]
        self.anchor, self.skewed = slow.anchor[column], record.columns[column].skewed
        self.power, self.scale = np.ones(12), np.ones(12)
        self.centre = slow.seasonal_cycle[:, column]
        if record.cluster is not None:
            self.centre = np.full_like(self.centre, record.values[record.usable, column].mean())
        for each in np.flatnonzero(self.spread != 1) if self.skewed else ():
            values, month = unchanged()
            self.power[each], self.scale[each] = _power_law(
                values[month == each, column], self.anchor, self.spread[each]
            )

    def apply(self, days: np.ndarray, month: np.ndarray, season_day: np.ndarray) -> np.ndarray:
        """`days` is (day, step)."""
        month = month[:, None]
        if not self.skewed:
            days = days + (self.spread[month] - 1) * (days - self.centre[season_day, None])
        elif (self.spread != 1).any():
            excess = np.maximum(days - self.anchor, 0)
            days = np.minimum(days, self.anchor) + self.scale[month] * excess ** self.power[month]
        return days * self.factor[month] + self.shift[month]


def _power_law(values: np.ndarray, anchor: float, spread: float) -> tuple[float, float]:
    """b and a such that a x^b, for the excess x over the anchor, keeps the mean and scales the standard deviation."""
    base, excess = np.minimum(values, anchor), np.maximum(values - anchor, 0)
    if not excess.any():
        return 1, 1
    mean, low, high = excess.mean(), 0.05, 8.0
    for _ in range(20):
        power = (low + high) / 2
        raised = (excess / mean) ** power
        too_even = np.std(base + raised * mean / raised.mean()) < spread * values.std()
        low, high = (power, high) if too_even else (low, power)
    return power, mean ** (1 - power) / raised.mean()
