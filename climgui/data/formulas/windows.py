"""The parts of formulas that look back in time. They read the steps before a block too, and never cross a gap."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from climgui.cf.intervals import Interval
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import format_duration
from climgui.data.formulas.arithmetic import kind_of
from climgui.data.formulas.terms import Operand, Scope, Unfit
from climgui.io.layout.fields import Block
from climgui.stats.runs import running_means, unbroken_for


class Span(NamedTuple):
    """A duration, or a bare number of steps."""

    seconds: int = 0
    steps: float = 0

    def steps_of(self, axis: TimeAxis) -> int:
        if self.seconds and axis.frequency.months:
            raise Unfit(f"the step is {axis.frequency}, so give the span as a number of steps.")
        steps = self.seconds / max(axis.step, 1) if self.seconds else self.steps
        if steps < 1 or steps % 1:
            given = format_duration(self.seconds) if self.seconds else f"{self.steps:g} steps"
            raise Unfit(f"the span is {given}, but it must be one or more whole steps of {axis.frequency}.")
        if steps > axis.positions[-1] + 1:
            raise Unfit(f"the span is longer than the record, which runs from {axis.span()}.")
        return int(steps)


def seconds_covered(scope: Scope, term: Operand, interval: Interval) -> Operand:
    """The length of this interval at each of a term's steps."""
    axis = scope.axis_of(term)
    if not axis.step:
        raise Unfit("the data have a single time, and so no step.")
    own = interval.lengths(axis, next((each.bounds for each in term.fields if each.bounds), None))
    if (own == own[0]).all():
        return Operand.of_number(own[0])
    lengths = np.full(len(scope.main.times), np.nan)
    lengths[scope.steps_of(term)] = own
    return Operand(lambda block: lengths[block.steps][None, :, None, None])


def lagged(scope: Scope, term: Operand, span: Span) -> Operand:
    steps, axis = scope.steps_of(term), scope.axis_of(term)
    wanted = axis.positions - span.steps_of(axis)
    found = np.searchsorted(axis.positions, wanted)
    earlier = np.full(len(scope.main.times), -1)
    earlier[steps] = np.where(axis.positions[found] == wanted, steps[found], -1)

    def read(block: Block) -> np.ndarray:
        return taken(term, block, earlier[block.steps])

    return term.changed(read, kind_of(term))


def taken(term: Operand, block: Block, steps: np.ndarray) -> np.ndarray:
    """A term's values at other `steps`, one for each of the block's, which may repeat. Missing where that is -1."""
    held = steps >= 0
    if held.all() and (np.diff(steps) > 0).all():
        return term.values(block._replace(steps=steps))
    if not held.any():
        return np.full((1, len(steps), 1, 1), np.nan, np.float32)
    distinct, places = np.unique(np.where(held, steps, steps.max()), return_inverse=True)
    values = term.values(block._replace(steps=distinct)).take(places, axis=1)
    values[:, ~held] = np.nan
    return values


def running(scope: Scope, term: Operand, span: Span, method: str) -> Operand:
    """The `method` (mean, sum, min or max) of the span that ends with each step."""
    if term.quantity.is_direction:
        raise Unfit("a direction has no running mean, sum or extreme. Use the wind's components.")
    steps, axis = scope.steps_of(term), scope.axis_of(term)
    length = span.steps_of(axis)

    def read(block: Block) -> np.ndarray:
        ends = np.minimum(np.searchsorted(steps, block.steps), len(steps) - 1)
        stretch = slice(max(ends[0] - length + 1, 0), ends[-1] + 1)
        starts = ends - length + 1 - stretch.start
        missing = (starts < 0) | (steps[ends] != block.steps)
        values = term.values(block._replace(steps=steps[stretch]))
        outcome = _over_spans(values, axis.follows[stretch], length, method).take(np.maximum(starts, 0), axis=1)
        outcome[:, missing] = np.nan
        return outcome

    # Spans overlap, so their sums are no amounts to be added up again.
    attrs = {"units": term.units, "quantity": "other"} if method == "sum" else kind_of(term)
    return term.changed(read, attrs)


def _over_spans(values: np.ndarray, follows: np.ndarray, length: int, method: str) -> np.ndarray:
    """(member, step, row, column) for the span that starts at each step."""
    if method in ("mean", "sum"):
        means = running_means(values, follows, length, 1, values.dtype if method == "mean" else float)
        return means if method == "mean" else (means * length).astype(values.dtype)
    choose, extremes, covered = np.minimum if method == "min" else np.maximum, np.array(values), 1
    while covered < length:
        shift = min(covered, length - covered)
        extremes[:, :-shift] = choose(extremes[:, :-shift], extremes[:, shift:])
        covered += shift
    extremes[:, ~unbroken_for(follows, length)] = np.nan
    return extremes
