"""Cutting series into chunks that follow time and never cross a gap."""

from dataclasses import dataclass

import numpy as np

from climgui.analyses.regimes.lasso import Batch
from climgui.analyses.regimes.params import AUTO
from climgui.analyses.regimes.recipe import Recipe
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.terms import Design
from climgui.core.durations import format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.stats.runs import run_bounds

FEWEST_STEPS = 3
_FULL_ENOUGH = 0.6
_ACCEPTED_LOSS = 1 / 3


@dataclass(frozen=True, eq=False)
class Chunks:
    """In order of track and time."""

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
            part, times = self.of_track(track), record.times[rows]
            borders = np.searchsorted(times, np.column_stack([start[part], end[part]]).ravel())
            values = np.append(np.column_stack([np.full_like(labels[part], -1), labels[part]]), -1)
            found.append(np.repeat(values, np.diff(borders, prepend=0, append=len(rows))))
        return found

    def rows_covered(self) -> int:
        following = np.where(self.track[1:] == self.track[:-1], self.first[1:], self.stop[:-1])
        return int((np.minimum(self.stop, np.append(following, self.stop[-1:])) - self.first).sum())


def cut_chunks(record: RegimeRecord, design: Design, recipe: Recipe, progress: Progress) -> Chunks:
    length = record.steps_in(recipe.chunk, "chunk")
    stride = length if recipe.stride is None else record.steps_in(recipe.stride, "stride")
    shown, step = format_duration(recipe.chunk), format_duration(record.step)
    if length < FEWEST_STEPS:
        raise ClimguiError(
            f"A chunk of {shown} holds only {length} steps of {step}, too few for a regression. "
            f"Give at least {format_duration(FEWEST_STEPS * record.step)}, or auto."
        )
    if not 1 <= stride <= length:
        raise ClimguiError(f"stride is {format_duration(recipe.stride or 0)}, but it must be from {step} to {shown}.")
    bridged = 0 if recipe.max_gap == AUTO else parse_duration(recipe.max_gap) // record.step
    chunks, rows = _cut(record, design, length, stride, bridged), sum(map(len, design.rows))
    if recipe.max_gap == AUTO and chunks.gaps and chunks.rows_covered() < (1 - _ACCEPTED_LOSS) * rows:
        looser = _cut(record, design, length, stride, longest := max(length // 12, 1))
        if looser.rows_covered() > chunks.rows_covered():
            chunks, bridged = looser, longest
    if not len(chunks):
        raise ClimguiError(
            f"The record is too short: no stretch of {shown} has {record.target} and its predictors without a gap "
            f"({rows:,} steps of {step} in all). Choose a shorter chunk, a longer period or a longer --max-gap."
        )
    if chunks.missing.any():
        progress.note(
            f"{np.count_nonzero(chunks.missing):,} chunks lack some values, never more than "
            f"{format_duration(bridged * record.step)} in a row, and were fitted on the rest."
        )
    if chunks.gaps:
        progress.note(
            f"The record has {counted(chunks.gaps, 'gap')}, which no chunk crosses. "
            f"{rows - chunks.rows_covered():,} of {rows:,} steps did not fill a chunk and have no regime."
        )
    return chunks


def _cut(record: RegimeRecord, design: Design, length: int, stride: int, bridged: int) -> Chunks:
    follows = np.append(np.diff(record.position) == 1, False)
    ends = np.where(follows, np.roll(record.times, -1), record.times + record.step)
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
        start = record.times[rows[first]] - (position[first] - begin) * record.step
        end = ends[rows[stop - 1]] + (begin + length - 1 - position[stop - 1]) * record.step
        parts.append(np.array([np.full(len(first), track), first, stop, start, end, length - (stop - first)]))
    track_of, first, stop, start, end, missing = np.hstack(parts)
    return Chunks(track_of, first, stop, start, end, missing, gaps)
