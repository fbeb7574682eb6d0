"""A variable over all its files, on the source's one time axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from climgui.cf.units import Conversion
from climgui.io.formats.stored import Origin
from climgui.io.layout.grid import Grid
from climgui.io.layout.labels import recoded
from climgui.io.layout.pieces import Piece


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
    """Where a piece lies in its field."""

    piece: Piece
    steps: np.ndarray  # the field's steps that it holds, ascending
    stored_steps: np.ndarray  # and where it stores each
    members: np.ndarray  # for each of the field's members, where the piece stores it; -1 if it does not
    levels: np.ndarray  # likewise
    sites: np.ndarray | None  # likewise, where files hold different sites
    conversion: Conversion | None
    codes: dict[float, int]  # of its labels, where the field numbers them otherwise

    def read(self, block: Block) -> tuple[tuple[np.ndarray, ...], np.ndarray] | None:
        """The places in the block that the piece holds, and their values."""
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
        values = self.piece.read(
            members[places[0]], self.stored_steps[own[held]], self.levels[block.level], block.rows, columns[places[3]]
        )
        values = recoded(values, self.codes) if self.codes else values
        return places, self.conversion.apply(values) if self.conversion else values


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    attrs: dict[str, Any]
    grid: Grid
    dtype: np.dtype
    members: tuple[str, ...]
    levels: tuple[float, ...]
    level_units: str
    times: np.ndarray  # the source's
    chunks: tuple[int, ...]  # the least that can be read at once, along members, times, rows and columns
    segments: tuple[Segment, ...]  # where two hold a value, the earlier counts
    inputs: tuple[Field, ...] = ()
    formula: Callable[..., np.ndarray] | None = None  # of a block and the inputs, for a field that is not stored

    @property
    def units(self) -> str:
        return str(self.attrs["units"])

    @property
    def quantity(self) -> str:
        return str(self.attrs.get("quantity", ""))

    @property
    def origins(self) -> list[Origin]:
        return list(dict.fromkeys(segment.piece.origin for segment in self.segments))

    def derive(self, formula: Callable[..., np.ndarray], *others: Field, **changes: Any) -> Field:
        return replace(self, inputs=(self, *others), formula=formula, **changes)

    def served_from(self, values: np.ndarray, held: Block) -> Field:
        """The same field, for blocks within the members and cells of `held`, whose values are in memory."""

        def formula(block: Block) -> np.ndarray:
            steps = np.minimum(np.searchsorted(held.steps, block.steps), len(held.steps) - 1)
            members, rows, columns = (_among(block[axis], held[axis]) for axis in (0, 3, 4))
            part = np.array(values[_index((members, steps, rows, columns))])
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
            where = _index(places)
            earlier = merged[where]
            merged[where] = np.where(np.isnan(earlier), values, earlier)
        return np.full(block.shape, np.nan, self.dtype) if merged is None else merged


def _index(places: tuple[np.ndarray, ...]) -> tuple[Any, ...]:
    """Slices where they will do, since they are many times faster."""
    scattered = [bool((np.diff(part) != 1).any()) for part in places]
    if sum(scattered) > 1:
        return np.ix_(*places)
    return tuple(part if apart else slice(part[0], part[-1] + 1) for part, apart in zip(places, scattered, strict=True))


def _among(wanted: Any, held: Any) -> np.ndarray:
    order = np.argsort(held)
    return order[np.searchsorted(held, wanted, sorter=order)]


def spread(count: int, wanted: int) -> np.ndarray:
    """Positions all over a record, ascending, that keep in step with no daily or yearly cycle."""
    if count <= wanted:
        return np.arange(count)
    return np.unique((np.arange(wanted) * 0.6180339887 % 1 * count).astype(np.int64))
