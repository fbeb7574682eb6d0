"""What a transform is, and how a list of them is run on files or on a dataset in memory."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from climgui.core.options import Options, option_named
from climgui.core.progress import Progress
from climgui.data.cells import SelectedCells
from climgui.data.companions import with_companions
from climgui.data.lazy import LazyDataset, LazyVariable, VariableList, held_fields
from climgui.data.selection import Selection
from climgui.data.timeline import SelectedTimes
from climgui.io.layout.fields import Field

if TYPE_CHECKING:
    import xarray as xr

# The variables as they are stored and their times, for the selected period or for another one.
Select = Callable[[str | None, Progress], tuple[Sequence[LazyVariable], SelectedTimes]]


@dataclass(frozen=True, kw_only=True)
class Transform(Options):
    """One step of preparation. A subclass declares its options, and overrides `plan` or `define`."""

    reshapes: ClassVar[bool] = False  # it changes a dimension's size, and its `plan` looks at no value

    def apply(self, dataset: xr.Dataset, progress: Progress | None = None) -> xr.Dataset:
        """A new dataset with this step applied. Both are laid out as `Source.read` gives them.

        `dataset` is not changed. What is left out, filled or assumed is added to `progress.notes`.
        """
        return transformed(dataset, [self], progress or Progress())

    def define(self, listing: VariableList) -> VariableList:
        """Add variables to those known, or change which are chosen. This precedes the choice of place and time."""
        return listing

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        """The data with this step added to the way in which their variables will be loaded."""
        return data


def selection_option(name: str, **changes: Any) -> Any:
    """Declare an option as `Selection` declares its shorthand `name`."""
    declared = dataclasses.replace(option_named(Selection, name), when=None, **changes)
    return dataclasses.field(default=declared.default, metadata={"option": declared})


def defined(transforms: Sequence[Transform], listing: VariableList) -> VariableList:
    for transform in transforms:
        listing = transform.define(listing)
    return listing


def planned(
    transforms: Sequence[Transform],
    known: Mapping[str, Field],
    select: Select,
    progress: Progress,
    period: str | None = None,
) -> LazyDataset:
    """What `select` gives, with the transforms planned on it in turn."""

    def over(count: int) -> Callable[[str], LazyDataset]:
        return lambda other: planned(transforms[:count], known, select, progress.without_notes(), other)

    variables, axis = select(period, progress)
    data = LazyDataset(tuple(with_companions(list(variables), known)), axis, known, over(0))
    for count, transform in enumerate(transforms, 1):
        data = dataclasses.replace(transform.plan(data, progress), over=over(count))
    return data


def transformed(dataset: xr.Dataset, transforms: Sequence[Transform], progress: Progress) -> xr.Dataset:
    """A dataset in memory after the transforms, which stand in the order of `Selection.transforms`."""
    fields, cells = held_fields(dataset)
    axis = SelectedTimes.of(dataset)
    listing = defined(transforms, VariableList(fields, list(fields), axis.calendar))
    known, chosen = listing.known, [listing.known[name] for name in listing.chosen]
    if chosen[0].grid is not cells.grid:  # a sum over sites
        cells = SelectedCells.from_coords((), (1, 1), {})
    variables = [LazyVariable.of(field, np.arange(len(field.members) or 1), 0, cells) for field in chosen]
    for note in listing.notes:
        progress.note(note)

    def select(period: str | None, _: Progress) -> tuple[Sequence[LazyVariable], SelectedTimes]:
        return variables, axis.in_period(period, "base_period") if period else axis

    return planned(transforms, known, select, progress).load(progress).assign_attrs(dataset.attrs)
