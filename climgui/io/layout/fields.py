"""A variable over all its files, read as members by times by rows by columns.

A `Fragment` is one variable of one file, a `Segment` places it on the shared axes, and a `Field` is made of segments.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from climgui.cf.intervals import Bounds, Interval, interval_of
from climgui.cf.units import Conversion
from climgui.io.formats.stored import Origin, StoredVariable
from climgui.io.layout.grid import SpatialGrid, StoredGrid
from climgui.io.layout.screening import ValueScreen

_FREE_VALUES = 20_000  # reading this many unwanted values costs about as much as one more call


@dataclass(eq=False)
class Fragment:
    """One variable of one file, with what each of its dimensions is."""

    name: str
    attrs: dict[str, Any]
    origin: Origin
    stored: StoredVariable
    space: StoredGrid
    times: np.ndarray  # in stored order
    calendar: str
    time_dim: str | None
    member_dim: str | None = None
    members: tuple[str, ...] = ()
    level_dim: str | None = None
    levels: tuple[float, ...] = ()
    level_units: str = ""
    fixed: dict[str, int] = field(default_factory=dict)  # the position along each further dimension, if not 0
    codes: tuple[float, ...] = ()  # for missing, beyond those that the file declares
    screen: ValueScreen | None = None  # the limits and flags that the file declares
    is_dated_by_attribute: bool = False
    archive: Path | None = None  # the download that the file came in
    inside: Path = Path()  # and its path there
    bounds: np.ndarray | None = None  # (time, 2) the interval of each time, where the file states it

    @property
    def path(self) -> Path:
        """As the user knows it, and not where it was unpacked to."""
        return self.archive.with_suffix("") / self.inside if self.archive else self.origin.path

    @property
    def file(self) -> str:
        return self.origin.path.name

    @property
    def _axes(self) -> tuple[str | None, ...]:
        return (self.member_dim, self.time_dim, *self.space.dims)

    @property
    def chunks(self) -> tuple[int, ...]:
        """Along members, times, rows and columns."""
        sizes = dict(zip(self.stored.dims, self.stored.chunks, strict=True))
        return tuple(max(sizes.get(dim or "", 1), 1) for dim in self._axes)

    def read(
        self, members: np.ndarray, steps: np.ndarray, level: int, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """`members` and `steps` are stored positions; `rows` and `columns` are the grid's."""
        wanted = (members, steps, self.space.rows[rows], self.space.columns[columns])
        along = {dim: positions for dim, positions in zip(self._axes, wanted, strict=True) if dim in self.stored.dims}
        fixed = self.fixed | ({self.level_dim: level} if self.level_dim else {})
        order = [self.stored.dims.index(dim) for dim in along if dim]

        def raw_of(variable: StoredVariable) -> np.ndarray:
            raw = _gather(variable, [along.get(dim, np.array([fixed.get(dim, 0)])) for dim in variable.dims])
            raw = raw.transpose(order + [axis for axis in range(raw.ndim) if axis not in order])
            return raw.reshape([len(positions) for positions in wanted])

        raw = raw_of(self.stored)
        # Packing turns a dry step into a trace, sometimes a negative one.
        is_precipitation = self.attrs.get("quantity") == "precipitation"
        values = self.stored.unpack(raw, exact_zero=is_precipitation)
        if self.screen:
            values[self.screen.rejects(self.stored.unsigned(raw), raw_of)] = np.nan
        if self.codes:
            _blank_codes(values, np.array(self.codes, values.dtype))
        return values


def _blank_codes(values: np.ndarray, codes: np.ndarray) -> None:
    """Codes are extremes, so most blocks need no search. In the others the lowest value is mostly the only code."""
    lowest = np.fmin.reduce(values, None, initial=np.inf)
    if lowest in codes:
        values[values == lowest] = np.nan
        lowest = np.fmin.reduce(values, None, initial=np.inf)
    if (left := codes[codes >= lowest]).size:
        values[np.isin(values, left)] = np.nan


def _gather(variable: StoredVariable, wanted: list[np.ndarray]) -> np.ndarray:
    """The values at any positions along each dimension, fetched as a few contiguous slabs."""
    touched = [max(len(positions), chunk) for positions, chunk in zip(wanted, variable.chunks, strict=True)]
    plans = [
        _runs(positions, max(min(chunk, 64), _FREE_VALUES * size // math.prod(touched)))
        for positions, chunk, size in zip(wanted, variable.chunks, touched, strict=True)
    ]
    parts = variable.fetch(list(itertools.product(*(runs for runs, _ in plans))))
    for axis in reversed(range(len(plans))):
        if (count := len(plans[axis][0])) > 1:
            parts = [np.concatenate(parts[start : start + count], axis) for start in range(0, len(parts), count)]
    values = np.asarray(parts[0])
    for axis, (_, places) in enumerate(plans):
        if places is not None:
            values = values.take(places, axis)
    return values


def _runs(positions: np.ndarray, slack: int) -> tuple[list[slice], np.ndarray | None]:
    """Slices that cover the positions, bridging gaps up to `slack`, and each position's place in what they give."""
    first = int(positions[0])
    if positions[-1] - first == len(positions) - 1 and (len(positions) < 3 or (np.diff(positions) == 1).all()):
        return [slice(first, first + len(positions))], None
    ordered = np.sort(positions)
    breaks = np.flatnonzero(np.diff(ordered) > slack)
    starts, stops = ordered[np.r_[0, breaks + 1]], ordered[np.r_[breaks, -1]] + 1
    run = np.searchsorted(starts, positions, side="right") - 1
    places = positions + (np.cumsum(stops - starts) - stops)[run]
    return [slice(start, stop) for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)], places


class Block(NamedTuple):
    """Positions along each axis of a field."""

    members: np.ndarray
    steps: np.ndarray  # ascending
    level: int
    rows: np.ndarray
    columns: np.ndarray

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return len(self.members), len(self.steps), len(self.rows), len(self.columns)


@dataclass(frozen=True, eq=False)
class Segment:
    """Where a fragment lies in its field."""

    fragment: Fragment
    steps: np.ndarray  # the field's steps that it holds, ascending
    stored_steps: np.ndarray  # and where it stores each
    members: np.ndarray  # for each of the field's members, where the fragment stores it; -1 if it does not
    levels: np.ndarray  # likewise
    sites: np.ndarray | None  # likewise, where files hold different sites
    conversion: Conversion | None
    codes: dict[float, int]  # of its labels, where the field numbers them otherwise

    def read(self, block: Block) -> tuple[tuple[np.ndarray, ...], np.ndarray] | None:
        """The places in the block that the fragment holds, and their values."""
        first, stop = np.searchsorted(block.steps, (self.steps[0], self.steps[-1] + 1))
        own = np.searchsorted(self.steps, block.steps[first:stop])
        held = self.steps[own] == block.steps[first:stop]
        members = self.members[block.members]
        columns = block.columns if self.sites is None else self.sites[block.columns]
        places = (
            np.flatnonzero(members >= 0),
            first + np.flatnonzero(held),
            np.arange(len(block.rows)),
            np.flatnonzero(columns >= 0),
        )
        if self.levels[block.level] < 0 or not all(map(len, places)):
            return None
        values = self.fragment.read(
            members[places[0]], self.stored_steps[own[held]], self.levels[block.level], block.rows, columns[places[3]]
        )
        values = _recoded(values, self.codes) if self.codes else values
        return places, self.conversion.apply(values) if self.conversion else values


@dataclass(frozen=True, eq=False)
class Field:
    """One variable of a source. All but `read` is metadata."""

    name: str
    attrs: dict[str, Any]
    grid: SpatialGrid
    dtype: np.dtype
    members: tuple[str, ...]
    levels: tuple[float, ...]
    level_units: str
    times: np.ndarray  # the source's
    chunks: tuple[int, ...]  # the least that can be read at once, along members, times, rows and columns
    segments: tuple[Segment, ...]  # where two hold a value, the earlier counts
    inputs: tuple[Field, ...] = ()
    formula: Callable[..., np.ndarray] | None = None  # of a block and the inputs, for a field that is not stored
    bounds: Bounds | None = None  # where its `interval` is varying

    @property
    def units(self) -> str:
        return str(self.attrs["units"])

    @property
    def quantity(self) -> str:
        return str(self.attrs.get("quantity", ""))

    @property
    def interval(self) -> Interval:
        return interval_of(self.attrs, self.name)

    @property
    def origins(self) -> list[Origin]:
        return list(dict.fromkeys(segment.fragment.origin for segment in self.segments))

    def derive(self, formula: Callable[..., np.ndarray], *others: Field, **changes: Any) -> Field:
        """A field on the same axes, whose blocks are `formula(block, self, *others)`."""
        return replace(self, inputs=(self, *others), formula=formula, **changes)

    def served_from(self, values: np.ndarray, held: Block) -> Field:
        """The same field, for blocks within the members and cells of `held`, whose values are in memory."""

        def formula(block: Block) -> np.ndarray:
            steps = np.minimum(np.searchsorted(held.steps, block.steps), len(held.steps) - 1)
            members, rows, columns = (_positions_in(block[axis], held[axis]) for axis in (0, 3, 4))
            part = np.array(values[_indexer((members, steps, rows, columns))])
            part[:, held.steps[steps] != block.steps] = np.nan
            return part

        return replace(self, inputs=(), formula=formula, chunks=(1, 1, 1, 1))

    @cached_property
    def steps(self) -> np.ndarray:
        """The steps that some file holds."""
        return self._steps_in(self.segments)

    def steps_of(self, members: np.ndarray, level: int) -> np.ndarray:
        segments = [s for s in self.segments if s.levels[level] >= 0 and s.members[members].max() >= 0]
        return self.steps if len(segments) == len(self.segments) else self._steps_in(segments)

    def _steps_in(self, segments: Sequence[Segment]) -> np.ndarray:
        if len(segments) == 1:
            return segments[0].steps
        held = np.zeros(len(self.times), bool)
        for segment in segments:
            held[segment.steps] = True
        return np.flatnonzero(held)

    def whole(self, level: int = 0) -> Block:
        """Every member, held step and cell of one level."""
        rows, columns = map(np.arange, self.grid.shape)
        return Block(np.arange(max(len(self.members), 1)), self.steps, level, rows, columns)

    @cached_property
    def _spans(self) -> np.ndarray:
        return np.array([(segment.steps[0], segment.steps[-1]) for segment in self.segments]).T

    def read(self, block: Block) -> np.ndarray:
        """A new array of members by steps by rows by columns, with NaN where no file has a value."""
        if self.formula:
            return self.formula(block, *self.inputs)
        merged = None
        for index in np.flatnonzero((self._spans[0] <= block.steps[-1]) & (self._spans[1] >= block.steps[0])):
            if (found := self.segments[index].read(block)) is None:
                continue
            places, values = found
            if merged is None and values.shape == block.shape:
                merged = values.astype(self.dtype, copy=False)
                continue
            merged = np.full(block.shape, np.nan, self.dtype) if merged is None else merged
            where = _indexer(places)
            earlier = merged[where]
            merged[where] = np.where(np.isnan(earlier), values, earlier)
        return np.full(block.shape, np.nan, self.dtype) if merged is None else merged


@dataclass(frozen=True, eq=False, kw_only=True)
class ComputedField(Field):
    """A variable that no file holds, so that its steps are given and not found from its segments."""

    held_steps: np.ndarray
    operations: int = 1  # of its formula, with those that it builds on written out

    @cached_property
    def steps(self) -> np.ndarray:
        return self.held_steps

    def steps_of(self, members: np.ndarray, level: int) -> np.ndarray:
        return self.held_steps


def _indexer(places: tuple[np.ndarray, ...]) -> tuple[Any, ...]:
    """Slices where they will do, since they are many times faster."""
    scattered = [bool((np.diff(part) != 1).any()) for part in places]
    if sum(scattered) > 1:
        return np.ix_(*places)
    return tuple(part if apart else slice(part[0], part[-1] + 1) for part, apart in zip(places, scattered, strict=True))


def _positions_in(wanted: Any, held: Any) -> np.ndarray:
    order = np.argsort(held)
    return order[np.searchsorted(held, wanted, sorter=order)]


def sample_positions(count: int, wanted: int) -> np.ndarray:
    """Positions all over a record, ascending, that keep in step with no daily or yearly cycle."""
    if count <= wanted:
        return np.arange(count)
    return np.unique((np.arange(wanted) * 0.6180339887 % 1 * count).astype(np.int64))


def meanings_of(attrs: Mapping[str, Any]) -> dict[float, str]:
    """The word for each code of a label variable; empty for any other."""
    if not (words := str(attrs.get("flag_meanings", "")).split()):
        return {}
    codes = np.ravel(attrs.get("flag_values", np.arange(len(words))))
    is_sound = codes.dtype.kind in "fiu" and len(codes) == len(words) and "flag_masks" not in attrs
    return dict(zip(codes.tolist(), words, strict=True)) if is_sound else {}


def label_attrs(words: Sequence[str]) -> dict[str, Any]:
    """The attributes of a variable whose values 0, 1, ... stand for these words."""
    meanings = " ".join(word.replace(" ", "_") for word in words)
    return {"flag_values": np.arange(len(words), dtype=float), "flag_meanings": meanings, "quantity": "label"}


def _recoded(values: np.ndarray, codes: dict[float, int]) -> np.ndarray:
    return np.select([values == old for old in codes], list(codes.values()), np.nan).astype(values.dtype)
