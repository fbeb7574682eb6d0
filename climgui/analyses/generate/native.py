"""The built-in engine: a Markov chain draws blocks of the record, and each season is given its level."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from climgui.analyses.generate.chain import MarkovChain, RecordBlocks
from climgui.analyses.generate.changes import ClimateChanges
from climgui.analyses.generate.cycles import has_working_week, weekday
from climgui.analyses.generate.levels import SeasonPeriods
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.pools import seasonal_pools, with_every_weekday
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import SyntheticTimeline, spans_in_turn
from climgui.analyses.generate.series import MOST_WORKERS, SeriesSegment
from climgui.analyses.generate.synthesis import RandomDraw, Synthesis
from climgui.core.durations import DAY, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

_PILOT_VALUES, _PILOT_YEARS = 20_000_000, (200, 2000)


def simulate(
    record: GeneratorRecord, timeline: SyntheticTimeline, params: GenerateParams, progress: Progress
) -> Iterator[SeriesSegment]:
    generator = NativeGenerator(record, timeline, params, progress.part(0, 0.2, "Fitting the generator"))
    starts = range(0, len(timeline.days), generator.synthesis.segment_days)
    # Short realisations are made several at a time, to keep every core busy.
    together = max(16 // len(starts), 1)
    for first in range(0, params.realisations, together):
        numbers = range(first, min(first + together, params.realisations))
        done, then = (0.2 + 0.8 * count / params.realisations for count in (first, numbers.stop))
        share = progress.part(done, then, "Generating")
        share.workers = min(share.workers, MOST_WORKERS)
        tasks = [(number, draw, start) for number in numbers for draw in [generator.draw(number)] for start in starts]
        yield from share.stream(lambda task: generator.synthesis.segment(*task), tasks)


class NativeGenerator:
    """The engine, fitted to a record. `draw` makes a realisation's random choices, and `synthesis` its values."""

    def __init__(
        self, record: GeneratorRecord, timeline: SyntheticTimeline, params: GenerateParams, progress: Progress
    ) -> None:
        self.timeline, self.params = timeline, params
        stretch = parse_duration(params.stretch) / DAY
        if stretch < 1:
            raise ClimguiError(f"stretch is {params.stretch}, but whole days are copied. Give 1d or more.", "stretch")
        self.synthesis = synthesis = Synthesis(record, timeline, params, progress)
        self.chain = fit_chain(synthesis, stretch, progress)
        self.levels = None
        if synthesis.has_levels:
            self.levels = synthesis.fit_levels(*pilot_seasons(self.chain, synthesis))
            if periods := " and ".join(f"{period:.1f}" for period in self.levels.model.periods):
                driver = record.driver.variable
                progress.note(f"The annual model has significant wavelet components of {driver} near {periods} years.")

    def draw(self, realisation: int) -> RandomDraw:
        random, timeline = np.random.default_rng([self.params.seed, realisation]), self.timeline
        blocks = self.chain.draw(timeline.season_day, timeline.follows, weekday(timeline.days), random)
        draw = RandomDraw.of(blocks, self.chain.blocks.follows, timeline.follows, random)
        return self.synthesis.with_levels(draw, self.levels, random)


def fit_chain(synthesis: Synthesis, stretch: float, progress: Progress) -> MarkovChain:
    """`stretch` is the mean number of days between joins."""
    record, timeline = synthesis.record, synthesis.timeline
    blocks, weekly = RecordBlocks.of(record, synthesis.anomalies, synthesis.after_a_day), has_working_week(record)
    pools = seasonal_pools(record, blocks, timeline, ClimateChanges.of(synthesis.params, record), weekly)
    if weekly and (by_weekday := with_every_weekday(pools, weekday(record.days), blocks.parts)):
        pools, blocks = by_weekday, blocks.keeping_weekdays(weekday(record.days))
        progress.note("The record has a working week, so every day is drawn from the same weekday.")
    elif weekly:
        progress.note("The record has a working week, but too few days of some weekdays to keep it.")
    return MarkovChain.fit(blocks, pools, timeline.season, stretch, progress)


def pilot_seasons(chain: MarkovChain, synthesis: Synthesis) -> tuple[np.ndarray, np.ndarray]:
    """The seasons of a long run without levels, as `SeasonSums` gives them. They are the same for every seed."""
    season, random = synthesis.timeline.season, np.random.default_rng(0)
    years = int(np.clip(_PILOT_VALUES // (season.length * len(synthesis.series)), *_PILOT_YEARS))
    first, stop = spans_in_turn(synthesis.timeline.spans, years, 0).T[:, :, None]
    year, day = np.nonzero((first <= np.arange(season.length)) & (np.arange(season.length) < stop))
    follows = np.arange(len(day)) > 0 if season.is_whole_year else np.diff(year, prepend=-1) == 0
    blocks = chain.draw(day, follows, (year * season.year_days + day) % 7, random)
    joins = (np.diff(blocks, prepend=-2) != 1) | ~follows
    drawn, sensitivity = synthesis.season_sums(blocks, joins, SeasonPeriods.of(season, year, day))
    return drawn[1:-1], sensitivity[1:-1]  # the first and last winters are not whole
