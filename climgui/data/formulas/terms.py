"""A part of a formula, with what is known of it before any value is read: its place, members, times and units."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from climgui.cf.quantities import Quantity, quantity_of
from climgui.cf.time_axis import TimeAxis
from climgui.core.errors import ClimguiError
from climgui.data.caching import from_cache
from climgui.io.layout.fields import Block, ComputedField, Field
from climgui.io.layout.grid import SpatialGrid

FIRST = np.zeros(1, np.intp)


# The block that a formula is working on and what it has read of it, so that a variable named twice is read once.
_IN_HAND: ContextVar[tuple[Block | None, dict[Field, np.ndarray]]] = ContextVar("in_hand")


class Unfit(ClimguiError):
    """What a function cannot take. The compiler adds the place in the formula."""


@dataclass(frozen=True, eq=False)
class Operand:
    """`read` gives values that broadcast to a block's shape, and that the caller must not change."""

    read: Callable[[Block], np.ndarray]
    attrs: dict[str, Any] = field(default_factory=dict)  # as far as they are known
    fields: tuple[Field, ...] = ()  # that it is made of
    grid: SpatialGrid | None = None  # `None` for what is the same everywhere
    constant: float | None = None
    size: int = 1  # the number of operations, with each earlier formula written out

    @classmethod
    def of_number(cls, number: float) -> Operand:
        return cls(lambda block: np.float64(number), constant=float(number))  # type: ignore[arg-type, return-value]

    @classmethod
    def of_field(cls, source: Field) -> Operand:
        def read(block: Block) -> np.ndarray:
            in_hand, known = _IN_HAND.get((None, {}))
            if block is not in_hand:
                return stored(block)
            if source not in known:
                known[source] = stored(block)
            return known[source]

        def stored(block: Block) -> np.ndarray:
            if len(source.members) < 2:
                block = block._replace(members=FIRST)
            if len(source.levels) < 2:
                block = block._replace(level=0)
            if source.grid.size == 1:
                block = block._replace(rows=FIRST, columns=FIRST)
            return from_cache(source, block).read(block)

        quantity = quantity_of(source.attrs, source.name)
        attrs = source.attrs | {"quantity": quantity.key}
        if quantity.is_direction and not attrs.get("units") and "formula" not in attrs:
            attrs["units"] = "degree"  # as every stored direction is taken to be
        return cls(read, attrs, (source,), source.grid, size=getattr(source, "operations", 1))

    @property
    def units(self) -> str:
        return str(self.attrs.get("units", ""))

    @property
    def quantity(self) -> Quantity:
        return quantity_of({"quantity": "other", **self.attrs})

    def values(self, block: Block) -> np.ndarray:
        """(member, time, row, column), with a size of 1 along whatever it does not vary over but time."""
        values = np.asarray(self.read(block))
        return np.broadcast_to(values, np.broadcast_shapes(values.shape, (1, len(block.steps), 1, 1)))

    def changed(self, read: Callable[[Block], np.ndarray], attrs: Mapping[str, Any], **changes: Any) -> Operand:
        return replace(self, read=read, attrs=dict(attrs), constant=None, size=self.size + 1, **changes)


def _read_once(term: Operand, block: Block) -> np.ndarray:
    _IN_HAND.set((block, {}))
    return term.read(block)


def combined(
    operation: Callable[..., Any], terms: Sequence[Operand], attrs: Mapping[str, Any] | None = None
) -> Operand:
    """`operation` on the terms' values, step by step and cell by cell."""
    if all(term.constant is not None for term in terms):
        with np.errstate(all="ignore"):
            number = Operand.of_number(operation(*(np.float64(term.constant) for term in terms)))
        return replace(number, attrs=dict(attrs or {}))
    grids = [term.grid for term in terms if term.grid]
    spread = [grid for grid in grids if grid.size > 1]
    if other := next((grid for grid in spread if not grid.matches(spread[0])), None):
        raise Unfit(f"the variables are on different grids: {spread[0]}, and {other}.")

    def read(block: Block) -> np.ndarray:
        # A plain number takes the precision of the values beside it, so that `x <= 0.1` holds for a stored 0.1.
        return operation(*(term.read(block) if term.constant is None else term.constant for term in terms))

    fields = tuple(dict.fromkeys(each for term in terms for each in term.fields))
    grid = next(iter(spread or grids), None)
    return Operand(read, dict(attrs or {}), fields, grid, size=1 + sum(term.size for term in terms))


@dataclass(eq=False)
class Scope:
    """What a formula may speak of, and what was assumed about it."""

    known: Mapping[str, Field]
    main: Field  # whose times and place stand for the data's where a formula names no variable
    calendar: str
    notes: list[str] = field(default_factory=list)

    @cached_property
    def axis(self) -> TimeAxis:
        return TimeAxis.from_times(self.main.times, self.calendar)

    def steps_of(self, term: Operand) -> np.ndarray:
        """The steps that all of a term's variables have."""
        held = [each.steps for each in term.fields] or [self.main.steps]
        return reduce(lambda a, b: a if np.array_equal(a, b) else np.intersect1d(a, b, assume_unique=True), held)

    def axis_of(self, term: Operand) -> TimeAxis:
        return TimeAxis.from_times(self.main.times[self.steps_of(term)], self.calendar)

    def field_of(self, term: Operand, name: str, attrs: dict[str, Any]) -> ComputedField:
        """A variable whose values are worked out as they are read. What is not finite is missing."""
        grid = term.grid or self.main.grid
        alike = tuple(each for each in term.fields if each.grid is grid)
        dtype = np.result_type(*(each.dtype for each in term.fields or (self.main,)))

        def formula(block: Block, *inputs: Field) -> np.ndarray:
            values = np.empty(block.shape, dtype)
            with np.errstate(all="ignore"):
                values[...] = copy_context().run(_read_once, term, block)
            values[np.isinf(values)] = np.nan
            return values

        members = _shared(term, "members")
        levels = _shared(term, "levels")
        return ComputedField(
            name=name,
            attrs=attrs,
            grid=grid,
            dtype=dtype,
            members=members.members if members else (),
            levels=levels.levels if levels else (),
            level_units=levels.level_units if levels else "",
            times=self.main.times,
            chunks=alike[0].chunks if alike else (1, 1, 1, 1),
            segments=tuple(segment for each in alike for segment in each.segments),
            inputs=alike,
            formula=formula,
            bounds=next((each.bounds for each in term.fields if each.bounds), None),
            held_steps=self.steps_of(term),
            operations=term.size,
        )


def spread_over(series: Field, grid: SpatialGrid) -> Field:
    """A single series, at every place of a grid."""
    read = Operand.of_field(series).read
    return replace(
        series, grid=grid, inputs=(), chunks=(1, 1, 1, 1), formula=lambda block: np.tile(read(block), block.shape[2:])
    )


def _shared(term: Operand, axis: str) -> Field | None:
    """The first of a term's variables that has several members, or levels. Any others must have the same."""
    having = [each for each in term.fields if len(getattr(each, axis)) > 1]
    if other := next((each for each in having if getattr(each, axis) != getattr(having[0], axis)), None):
        raise Unfit(f"{having[0].name} and {other.name} have different {axis}.")
    return having[0] if having else None
