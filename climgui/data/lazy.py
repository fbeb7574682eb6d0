"""Data that are selected but not yet read, on which transforms are planned.

A transform wraps each variable's way of reading in its own. Nothing runs until `LazyDataset.load`, which takes one
variable at a time through all of them. Transforms that pass blocks on are thereby fused, and only their outcome is
held. Files and datasets in memory differ only in the `Field` at the bottom.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from climgui.cf.grids import space_dims
from climgui.cf.intervals import Interval, interval_of
from climgui.cf.quantities import quantity_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.core.timestamps import holds_times, time_attrs
from climgui.data.blocks import read_tile, tiles_of
from climgui.data.caching import from_cache
from climgui.data.cells import DIMS, SelectedCells
from climgui.data.timeline import SelectedTimes
from climgui.io.layout.fields import Block, ComputedField, Field

if TYPE_CHECKING:
    import xarray as xr

Group = tuple[int, int]  # the rows and columns that are averaged into one cell

_POSITION_ATTRS = {"lat": {"units": "degrees_north"}, "lon": {"units": "degrees_east"}}
_VALUES_AT_ONCE = 2_000_000  # where values that are already loaded are passed on in blocks


class VariableList(NamedTuple):
    """The variables that there are to choose from."""

    known: Mapping[str, Field]
    chosen: list[str]
    calendar: str
    notes: tuple[str, ...] = ()  # what was assumed in defining them
    former: Mapping[str, Field] = {}  # by the names that they had before they were renamed


@dataclass(frozen=True, eq=False)
class ValueBlock:
    """Some of a variable's values, and where they lie. Whoever is given it may change them."""

    members: slice
    steps: slice
    rows: slice
    values: np.ndarray  # (member, time, row, column)

    @cached_property
    def missing(self) -> np.ndarray | None:
        """Which values are NaN; `None` if none is."""
        missing = np.isnan(self.values)
        return missing if missing.any() else None


@dataclass(frozen=True, eq=False)
class LazyVariable:
    """One variable, with the transforms so far. It has `stream`, `compute` or both, each for the times asked for."""

    field: Field  # as it is stored
    members: np.ndarray  # positions among the field's
    level: int
    cells: SelectedCells
    attrs: dict[str, Any]
    # Blocks come tile by tile, each tile in time order. Given a group, they hold only whole groups of cells.
    stream: Callable[[SelectedTimes, Group | None, Progress], Iterable[ValueBlock]] | None = None
    compute: Callable[[SelectedTimes, Progress], np.ndarray] | None = None
    working_bytes: float = 0  # held at most while it is loaded, beside the outcome
    # Companions, on the same cells and times. A transform that does not carry them along drops them.
    vectors: LazyVariable | None = None  # of a direction: speed × (cos + i sin)
    ice: LazyVariable | None = None  # of waves: the ice cover

    @classmethod
    def of(cls, field: Field, members: np.ndarray, level: int, cells: SelectedCells) -> LazyVariable:
        attrs = dict(field.attrs)
        if len(field.levels) > 1:
            attrs["level"] = f"{field.levels[level]:g} {field.level_units}".strip()
        return cls(field, members, level, cells, attrs, partial(_stored_blocks, field, members, level, cells))

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def interval(self) -> Interval:
        """After the transforms so far. Its methods take `field.bounds`."""
        return interval_of(self.attrs, self.name)

    def shape(self, steps: int) -> tuple[int, int, int, int]:
        return len(self.members), steps, *self.cells.shape

    def size_in_bytes(self, steps: int) -> int:
        return math.prod(self.shape(steps)) * self.field.dtype.itemsize

    def load(self, axis: SelectedTimes, progress: Progress) -> np.ndarray:
        """A new array of (member, time, row, column)."""
        if self.compute:
            return self.compute(axis, progress)
        values = np.empty(self.shape(len(axis)), self.field.dtype)
        for block in self.blocks(axis, None, progress):
            values[block.members, block.steps, block.rows] = block.values
        return values

    def blocks(self, axis: SelectedTimes, group: Group | None, progress: Progress) -> Iterable[ValueBlock]:
        if self.stream:
            return self.stream(axis, group, progress)
        rows, columns = self.cells.filling(group)
        return in_blocks(self.load(axis, progress)[:, :, :rows, :columns], progress)

    def computed_by(self, compute: Callable[[SelectedTimes, Progress], np.ndarray], **changes: Any) -> LazyVariable:
        """The variable after a transform that gives its values all at once. `changes` are to its other fields."""
        return replace(self, **{"stream": None, "compute": compute, "vectors": None, "ice": None, **changes})


@dataclass(frozen=True, eq=False)
class LazyDataset:
    variables: tuple[LazyVariable, ...]
    axis: SelectedTimes
    known: Mapping[str, Field]  # every variable of the source, selected or not
    over: Callable[[str], LazyDataset]  # the same selection and transforms, over another period

    def map(self, change: Callable[[LazyVariable], LazyVariable], **changes: Any) -> LazyDataset:
        return replace(self, variables=tuple(map(change, self.variables)), **changes)

    def sizes(self) -> dict[str, int]:
        """Of the dimensions that `load` gives."""
        first = self.variables[0]
        other = next((each for each in self.variables if each.field.grid is not first.field.grid), None)
        if other and any(each.cells.dims for each in self.variables):
            raise ClimguiError(
                f"{first.name} ({first.field.grid}) and {other.name} ({other.field.grid}) are on different grids. "
                "Take them one at a time, or at a point or as a box mean.",
                "var",
            )
        members = max(len(each.members) for each in self.variables)
        return {**({"member": members} if members > 1 else {}), "time": len(self.axis), **first.cells.sizes}

    def load(self, progress: Progress) -> xr.Dataset:
        """The values, laid out as `Source.read` gives them. What would not fit in memory is refused first."""
        import xarray as xr

        self._require_memory()
        loading, count = progress.without_notes(), len(self.variables)
        variables = {}
        for done, variable in enumerate(self.variables):
            values = variable.load(self.axis, loading.part(done / count, (done + 1) / count))
            sizes = {"member": len(values), "time": len(self.axis), **variable.cells.sizes}
            if len(values) == 1:
                del sizes["member"]
            variables[variable.name] = xr.Variable(tuple(sizes), values.reshape(tuple(sizes.values())), variable.attrs)
        for note in _merged(loading.notes, variables):
            progress.note(note)
        return xr.Dataset(variables, self._coordinates())

    def _require_memory(self) -> None:
        sizes = " × ".join(f"{size:,} {dim}" for dim, size in self.sizes().items())
        outcome = sum(each.size_in_bytes(len(self.axis)) for each in self.variables)
        require_memory(
            outcome + max(each.working_bytes for each in self.variables),
            f"The selection ({sizes}, of {', '.join(each.name for each in self.variables[:8])})",
            "Choose a point, a smaller box, a shorter period or fewer variables, "
            "or use a box mean, coarsen or resample.",
        )

    def _coordinates(self) -> dict[str, Any]:
        axis = self.axis
        coords: dict[str, Any] = {"time": ("time", axis.times.copy(), time_attrs(axis.calendar), axis.encoding())}
        for variable in self.variables:
            if len(variable.members) > 1:
                coords["member"] = np.array(variable.field.members)[variable.members]
        for name, (dims, values) in self.variables[0].cells.coords.items():
            coords[name] = (dims, values, _POSITION_ATTRS.get(name, {}))
        return coords


def in_blocks(values: np.ndarray, progress: Progress) -> Iterator[ValueBlock]:
    """Loaded values of (member, time, row, column), a stretch of time at once."""
    members, steps, rows, columns = values.shape
    length = max(_VALUES_AT_ONCE // (members * rows * columns), 1)
    for first in range(0, steps, length):
        progress.check()
        stretch = slice(first, min(first + length, steps))
        yield ValueBlock(slice(0, members), stretch, slice(0, rows), values[:, stretch])


def _stored_blocks(
    field: Field,
    members: np.ndarray,
    level: int,
    cells: SelectedCells,
    axis: SelectedTimes,
    group: Group | None,
    progress: Progress,
) -> Iterator[ValueBlock]:
    """The field's own values, in blocks that suit its chunks. What is missing is noted at the end."""
    rows, columns = cells.filling(group)
    whole = Block(members, axis.steps, level, cells.rows[:rows], cells.columns[:columns])
    inside = None if cells.inside is None else cells.inside[:rows, :columns]
    field, missing = from_cache(field, whole), np.zeros((rows, columns), np.int64)
    tiles = tiles_of(field, whole, group[0] if group else 1)
    for done, tile in enumerate(tiles):
        for steps, values in read_tile(field, whole, tile):
            progress.report((done + steps.stop / len(axis)) / len(tiles))
            if inside is not None:
                values[:, :, ~inside[tile.rows]] = np.nan
            block = ValueBlock(tile.members, steps, tile.rows, values)
            if block.missing is not None:
                missing[tile.rows] += block.missing.sum(axis=(0, 1))
            yield block
    missing = missing if inside is None else missing[inside]
    if missing.any():
        progress.note(_about_missing(field, missing, len(members) * len(axis), averaged=group is not None))


def _about_missing(field: Field, missing: np.ndarray, length: int, averaged: bool) -> str:
    """`missing` counts, for each cell, how many of its `length` values are."""
    masked, others = int((missing == length).sum()), int(missing[missing < length].sum())
    if masked == missing.size:
        return f"{field.name} has no values in this selection."
    noun, parts = "site" if field.grid.sites else "cell", []
    if masked:
        parts.append(f"{masked:,} of {counted(missing.size, noun)} never have a value and are masked")
    if others:
        rule = f", and at those steps averages use the other {noun}s" if averaged else ""
        parts.append(f"{others:,} of {(missing.size - masked) * length:,} values are missing{rule}")
    return f"{field.name}: {'; '.join(parts)}."


def _merged(notes: list[str], names: Container[str]) -> list[str]:
    """What holds for several variables is said once."""
    about: dict[str, list[str]] = {}
    for note in notes:
        name, _, text = note.partition(": ")
        if name in names:
            about.setdefault(text, []).append(name)
        else:
            about.setdefault(note, [])
    return [f"{listed(own, 8)}: {text}" if own else text for text, own in about.items()]


def held_fields(dataset: xr.Dataset, whole: bool = False) -> tuple[dict[str, Field], SelectedCells]:
    """The variables and cells of a dataset that is laid out as `Source.read` gives it. Its values are never changed.

    With `whole`, a variable holds every step, even those at which it has no value.
    """
    if not _is_laid_out(dataset):
        raise ClimguiError(
            "A transform takes a dataset as a source's read gives it: every variable on the same dimensions, and "
            "ascending times in seconds. Open other data with climgui.open, and read them first."
        )
    cells = SelectedCells.of(dataset)
    return {str(name): _held_field(variable, cells, whole) for name, variable in dataset.items()}, cells


def _is_laid_out(dataset: object) -> bool:
    import xarray as xr

    if not isinstance(dataset, xr.Dataset) or not len(dataset):
        return False
    dims = {"time", *space_dims(dataset)}
    if space_dims(dataset) not in DIMS.values() or any(
        set(each.dims) - {"member"} != dims for each in dataset.values()
    ):
        return False
    time = dataset["time"]
    return holds_times(time) and len(time) > 0 and bool((np.diff(time) > 0).all())


def _held_field(variable: xr.DataArray, cells: SelectedCells, whole: bool) -> Field:
    members = tuple(map(str, variable["member"].to_numpy())) if "member" in variable.dims else ()
    times, dtype = variable["time"].to_numpy(), np.result_type(variable.dtype, np.float32)
    values = variable.transpose(..., "time", *cells.dims).to_numpy().astype(dtype, copy=False)
    values = values.reshape(-1, len(times), *cells.shape)
    field = ComputedField(
        name=str(variable.name),
        attrs={"units": "", **variable.attrs, "quantity": quantity_of(variable).key},
        grid=cells.grid,
        dtype=dtype,
        members=members,
        levels=(),
        level_units="",
        times=times,
        chunks=(1, 1, 1, 1),
        segments=(),
        held_steps=np.arange(len(times)) if whole else np.flatnonzero(~np.isnan(np.fmax.reduce(values, (0, 2, 3)))),
    )
    return field.served_from(values, field.whole()._replace(steps=np.arange(len(times))))
