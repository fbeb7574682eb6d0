"""The design matrix of the regressions, and its chunks.

Its terms are variables, sines and cosines, lags, neighbours and products. Its chunks never cross a gap.
"""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes.lasso import Batch
from climgui.analyses.regimes.params import AUTO, Recipe, RegimeParams
from climgui.analyses.regimes.record import RegimeRecord
from climgui.cf.grids import unit_vectors
from climgui.core.durations import HOUR, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.stats.runs import run_bounds

FEWEST_STEPS = 3  # in a chunk
FEWEST_IN_ALL = 4  # chunks
_MOST_TERMS = 500
_POWERS = {1: "", 2: "²", 3: "³"}
_FULL_ENOUGH = 0.6  # the share of a chunk's steps that must have values
_ACCEPTED_LOSS = 1 / 3  # of the record, before short gaps are bridged


def make_recipe(record: RegimeRecord, params: RegimeParams) -> Recipe:
    return Recipe(
        record.target,
        {name: record.units(name) for name in record.values},
        record.step,
        usual_chunk(record) if params.chunk == AUTO else parse_duration(params.chunk),
        parse_duration(params.stride) if params.stride else None,
        params.max_gap,
        params.degree,
        sorted(set(map(parse_duration, params.lag))),
        params.neighbours,
        params.alpha,
        record.origins,
    )


def usual_chunk(record: RegimeRecord) -> int:
    """In seconds: 72 hours or, where that is under 12 steps, 14 steps; 12 for monthly data."""
    if record.axis.frequency.months:
        return 12 * record.step
    steps = round(72 * HOUR / record.step)
    return record.step * (steps if steps >= 12 else 14)


@dataclass(frozen=True)
class Factor:
    variable: str
    part: str = ""  # "sin" or "cos" of a direction
    lag: int = 0  # seconds
    neighbour: int = 0  # 1 is the nearest
    origin: float = 0  # taken off the values

    @property
    def name(self) -> str:
        name = f"{self.part} {self.variable}" if self.part else self.variable
        if self.origin:
            name = f"({name} − {self.origin:g})"
        if self.lag:
            name += f" {format_duration(self.lag)} earlier"
        if self.neighbour:
            name += f" at neighbour {self.neighbour}"
        return name


class Term(NamedTuple):
    """One column of the regression: the product of its factors."""

    name: str
    units: str
    factors: tuple[Factor, ...]

    @property
    def plain(self) -> bool:
        """Whether it is a variable itself, and no lag, neighbour or product."""
        return len(self.factors) == 1 and not (self.factors[0].lag or self.factors[0].neighbour)


class Design(NamedTuple):
    """The terms' values at the times when all of them are known."""

    terms: list[Term]
    values: list[np.ndarray]  # for each track: (term, row), with the target last
    rows: list[np.ndarray]  # for each track: positions along the record's times

    def narrowed(self, kept: list[int]) -> "Design":
        return Design([self.terms[at] for at in kept], [values[[*kept, -1]] for values in self.values], self.rows)

    def by_track(self, rows: np.ndarray) -> list[np.ndarray]:
        """One value for each row, track after track, cut into the tracks."""
        return np.split(rows, np.cumsum([len(own) for own in self.rows])[:-1])


def list_terms(record: RegimeRecord, recipe: Recipe) -> list[Term]:
    plain = [
        Factor(name, part)
        for name in record.predictors
        for part in (("sin", "cos") if record.is_direction(name) else ("",))
    ]
    # A lone variable can be explained only by its own past or its neighbours.
    shifted = plain or [Factor(record.target)]
    products: list[tuple[Factor, ...]] = [(factor,) for factor in plain]
    products += [(replace(factor, lag=lag),) for lag in recipe.lags if lag for factor in shifted]
    products += [(replace(factor, neighbour=rank + 1),) for rank in range(recipe.neighbours) for factor in shifted]
    # Powers and products depend on where a scale has its zero, so temperatures enter them from 0 °C.
    from_origin = [replace(factor, origin=record.origins.get(factor.variable, 0)) for factor in plain]
    for degree in range(2, recipe.degree + 1):
        products += combinations_with_replacement(from_origin, degree)
    if not products:
        raise ClimguiError(
            f"There is no other variable to explain {record.target} by. Choose more variables, or add a lag "
            f"such as --lag {format_duration(record.step)} to use its own past.",
            "var",
            "lag",
        )
    if len(products) > _MOST_TERMS:
        raise ClimguiError(
            f"The regression would have {len(products):,} terms, and the limit is {_MOST_TERMS}. "
            "Choose fewer variables, lags or neighbours, or a lower degree.",
            "var",
            "lag",
            "neighbours",
            "degree",
        )
    return [_term(record, factors) for factors in products]


def _term(record: RegimeRecord, factors: tuple[Factor, ...]) -> Term:
    name = " × ".join(factor.name + _POWERS[power] for factor, power in Counter(factors).items())
    units = Counter(record.units(factor.variable) for factor in factors if not factor.part)
    units.pop("1", None)
    product = " ".join(u if len(factors) == 1 else f"({u}){_POWERS[power]}" for u, power in units.items())
    return Term(name, "" if "" in units else product or "1", factors)


def build_design(record: RegimeRecord, terms: list[Term], progress: Progress) -> Design:
    size = record.values[record.target].size * (len(terms) + 2) * 8
    require_memory(size, f"{len(terms)} terms at {len(record.tracks):,} points", "Choose fewer points or terms.")
    factors = {factor for term in terms for factor in term.factors}
    nearest = _nearest_tracks(record, max(factor.neighbour for factor in factors))
    earlier = {lag: _earlier_rows(record, lag) for lag in {factor.lag for factor in factors} - {0}}

    def series(factor: Factor, track: int) -> np.ndarray:
        values = record.values[factor.variable][nearest[track, factor.neighbour]]
        if factor.origin:
            values = values - factor.origin
        if factor.part:
            values = getattr(np, factor.part)(np.radians(values))
        return np.append(values, np.nan)[earlier[factor.lag]] if factor.lag else values

    def build(track: int) -> tuple[np.ndarray, np.ndarray]:
        known = {factor: series(factor, track) for factor in factors}
        values = np.empty((len(terms) + 1, len(record.axis)))
        values[-1] = record.values[record.target][track]
        for column, term in zip(values, terms, strict=False):
            column[:] = known[term.factors[0]]
            for factor in term.factors[1:]:
                column *= known[factor]
        rows = np.flatnonzero(np.isfinite(values.sum(axis=0)))
        return values if len(rows) == len(record.axis) else values.take(rows, axis=1), rows

    values, rows = zip(*progress.map(build, range(len(record.tracks))), strict=True)
    return Design(terms, list(values), list(rows))


def _earlier_rows(record: RegimeRecord, lag: int) -> np.ndarray:
    """The row that lies exactly `lag` before each row, or -1."""
    wanted = record.position - record.steps_in(lag, "lag")
    rows = np.searchsorted(record.position, wanted)
    return np.where(record.position[rows] == wanted, rows, -1)


def _nearest_tracks(record: RegimeRecord, count: int) -> np.ndarray:
    """For each track: itself, then its `count` nearest points in the same member."""
    nearest = np.tile(np.arange(len(record.tracks))[:, None], count + 1)
    if not count:
        return nearest
    points = int(np.bincount(record.member).min())
    if points <= count:
        raise ClimguiError(
            f"neighbours is {count}, but the selection has {counted(points, 'point')}. "
            "Choose a box or several sites, or fewer neighbours.",
            "neighbours",
        )
    if np.isnan(record.lat + record.lon).any():
        raise ClimguiError(
            "The sites have no latitude and longitude, so their neighbours are unknown. Set neighbours to 0.",
            "neighbours",
        )
    places = unit_vectors(record.lat, record.lon)
    for track, place in enumerate(places):
        distance = np.where(
            record.member == record.member[track], ((places - place) ** 2).sum(axis=1).round(14), np.inf
        )
        distance[track] = -1
        nearest[track] = np.argsort(distance, kind="stable")[: count + 1]
    return nearest


@dataclass(frozen=True, eq=False)
class Chunks:
    """Each array is (chunk,), in order of track and time. Times are in seconds."""

    track: np.ndarray
    first: np.ndarray  # rows `first:stop` of the track's design
    stop: np.ndarray
    start: np.ndarray
    end: np.ndarray  # the first second after the chunk
    missing: np.ndarray  # steps without a value inside the chunk
    gaps: int  # in the record, between chunks

    def __len__(self) -> int:
        return len(self.track)

    def of_track(self, track: int) -> slice:
        return slice(*np.searchsorted(self.track, [track, track + 1]))

    def batches(self, design: Design, every: int = 1) -> list[Batch]:
        chosen = np.arange(len(self)) % every == 0
        parts = map(self.of_track, range(len(design.values)))
        return [
            Batch(values, self.first[part][chosen[part]], self.stop[part][chosen[part]])
            for values, part in zip(design.values, parts, strict=True)
        ]

    def own_times(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The stretch that each chunk labels: sliding chunks share their overlap half and half."""
        overlap = np.where(self.track[1:] == self.track[:-1], self.end[:-1] - self.start[1:], 0).clip(0)
        border = self.start[1:] + overlap // (2 * step) * step
        start = np.concatenate([self.start[:1], border])
        return start, np.concatenate([np.where(overlap, border, self.end[:-1]), self.end[-1:]])

    def label_rows(self, labels: np.ndarray, record: RegimeRecord, design: Design) -> list[np.ndarray]:
        """For each track, the label of each row of the design, or -1."""
        start, end = self.own_times(record.step)
        found = []
        for track, rows in enumerate(design.rows):
            part, times = self.of_track(track), record.axis.times[rows]
            borders = np.searchsorted(times, np.column_stack([start[part], end[part]]).ravel())
            values = np.append(np.column_stack([np.full_like(labels[part], -1), labels[part]]), -1)
            found.append(np.repeat(values, np.diff(borders, prepend=0, append=len(rows))))
        return found

    def rows_covered(self) -> int:
        following = np.where(self.track[1:] == self.track[:-1], self.first[1:], self.stop[:-1])
        return int((np.minimum(self.stop, np.append(following, self.stop[-1:])) - self.first).sum())


def cut_chunks(record: RegimeRecord, design: Design, recipe: Recipe, progress: Progress) -> Chunks:
    """Chunks of the recipe's length, which start again after each gap that is too long to bridge."""
    length = record.steps_in(recipe.chunk, "chunk")
    stride = length if recipe.stride is None else record.steps_in(recipe.stride, "stride")
    shown, step = format_duration(recipe.chunk), format_duration(record.step)
    if length < FEWEST_STEPS:
        raise ClimguiError(
            f"A chunk of {shown} holds only {length} steps of {step}, too few for a regression. "
            f"Give at least {format_duration(FEWEST_STEPS * record.step)}, or auto.",
            "chunk",
        )
    if not 1 <= stride <= length:
        raise ClimguiError(
            f"stride is {format_duration(recipe.stride or 0)}, but it must be from {step} to {shown}.", "stride"
        )
    bridged = 0 if recipe.max_gap == AUTO else parse_duration(recipe.max_gap) // record.step
    chunks, rows = _cut(record, design, length, stride, bridged), sum(map(len, design.rows))
    if recipe.max_gap == AUTO and chunks.gaps and chunks.rows_covered() < (1 - _ACCEPTED_LOSS) * rows:
        looser = _cut(record, design, length, stride, longest := max(length // 12, 1))
        if looser.rows_covered() > chunks.rows_covered():
            chunks, bridged = looser, longest
    if not len(chunks):
        raise _no_chunks(record, design, length)
    if chunks.missing.any():
        progress.note(
            f"{np.count_nonzero(chunks.missing):,} chunks lack some values, never more than "
            f"{format_duration(bridged * record.step)} in a row, and were fitted on the rest."
        )
    if chunks.gaps:
        progress.note(
            f"The record has {counted(chunks.gaps, 'gap')}, which no chunk crosses. "
            f"{rows - chunks.rows_covered():,} of {rows:,} steps did not fill a chunk."
        )
    return chunks


def _no_chunks(record: RegimeRecord, design: Design, length: int) -> ClimguiError:
    """The refusal of a record that fills no chunk of `length` steps, with a remedy that has been tried."""
    found = (
        f"The record is too short: no stretch of {format_duration(length * record.step)} has {record.target} and its "
        f"predictors without a gap ({sum(map(len, design.rows)):,} steps of {format_duration(record.step)} in all)."
    )
    for steps in (length >> halvings for halvings in range(length.bit_length()) if length >> halvings >= FEWEST_STEPS):
        if len(_cut(record, design, steps, steps, steps)) >= FEWEST_IN_ALL:
            shown = format_duration(steps * record.step)
            return ClimguiError(f"{found} Give --chunk {shown} and --max-gap {shown}.", "chunk", "max_gap")
    return ClimguiError(f"{found} Choose a longer period, or variables with fewer gaps.", "period", "var")


def _cut(record: RegimeRecord, design: Design, length: int, stride: int, bridged: int) -> Chunks:
    """`length`, `stride` and the longest gap that is `bridged` are in steps."""
    ends = record.step_ends()
    parts, gaps = [], 0
    for track, rows in enumerate(design.rows):
        position = record.position[rows]
        starts, stops = run_bounds(np.diff(position, prepend=position[:1]) <= bridged + 1)
        gaps += len(starts[1:])
        opens, closes = position[starts], position[stops - 1]
        counts = np.maximum((closes + 1 - opens - length) // stride + 1, 0)
        begin = np.repeat(opens - stride * (counts.cumsum() - counts), counts) + stride * np.arange(counts.sum())
        first, stop = np.searchsorted(position, begin), np.searchsorted(position, begin + length)
        full = stop - first >= max(_FULL_ENOUGH * length, FEWEST_STEPS)
        begin, first, stop = begin[full], first[full], stop[full]
        start = record.axis.times[rows[first]] - (position[first] - begin) * record.step
        end = ends[rows[stop - 1]] + (begin + length - 1 - position[stop - 1]) * record.step
        parts.append(np.array([np.full(len(first), track), first, stop, start, end, length - (stop - first)]))
    track_of, first, stop, start, end, missing = np.hstack(parts)
    return Chunks(track_of, first, stop, start, end, missing, gaps)
