"""Answering a selection from a source's fields: variables, levels, members, cells and times, then its transforms."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from climgui.cf.time_axis import Frequency
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable
from climgui.core.progress import Progress
from climgui.data.caching import FieldCache
from climgui.data.cells import NearestCells, SelectedCells, positions_of, select_cells
from climgui.data.formulas.terms import spread_over
from climgui.data.lazy import LazyDataset, LazyVariable, VariableList
from climgui.data.selection import Selection
from climgui.data.timeline import SelectedTimes, select_times
from climgui.data.transforms.base import Select, defined, planned
from climgui.data.transforms.wind import wind_fields
from climgui.io.layout.fields import Field
from climgui.io.layout.grid import SpatialGrid

if TYPE_CHECKING:
    import xarray as xr

# The cell for a point, given the fields on one grid, each with its level.
_FindCell = Callable[[Sequence[tuple[Field, int]], tuple[float, float]], tuple[int, int]]


class Reader:
    def __init__(self, listing: VariableList) -> None:
        """What the listing has chosen are the default variables."""
        self.listing, self.fields = listing, dict(listing.known)
        self.default_variables, self.grid = tuple(listing.chosen), self.fields[listing.chosen[0]].grid
        self.members = next((field.members for field in self.fields.values() if field.members), ())
        self.cache = FieldCache()
        self._calendar, self._nearest = listing.calendar, NearestCells()
        self._has_levels = any(len(field.levels) > 1 for field in self.fields.values())
        self._records: dict[tuple[object, ...], SelectedTimes] = {}

    @classmethod
    def of_stored(cls, stored: dict[str, Field], calendar: str, wind_components: str | None) -> Reader:
        numbers = [field for field in stored.values() if field.quantity != "label"] or list(stored.values())
        grids = [field.grid for field in numbers]
        grid = max(dict.fromkeys(grids), key=grids.count)
        chosen = [field.name for field in numbers if field.grid is grid]
        return cls(VariableList(stored | wind_fields(stored, wind_components), chosen, calendar))

    def field(self, name: str) -> Field:
        return self.listing.former.get(name) or _named(name, self.fields)

    def chosen(self, selection: Selection) -> tuple[list[Field], dict[str, Field]]:
        """The selected fields, and all that might have been."""
        former = self.listing.former
        asked = [former[name].name if name in former else name for name in selection.var or self.default_variables]
        listing = defined(selection.transforms(), self.listing._replace(chosen=asked))
        known = {**former, **listing.known}
        return _on_one_grid([_named(name, known) for name in dict.fromkeys(listing.chosen)]), known

    def outline(self, selection: Selection) -> LazyDataset:
        """The shape and times of what `read` would give. No value is looked at: any cell will do for a point."""
        (fields, known), progress = self.chosen(selection), Progress()
        levels = {field: self.level_of(field, selection, progress) for field in fields}
        select = self._select(levels, selection, lambda *_: (0, 0), progress)
        outline = planned([each for each in selection.transforms() if each.reshapes], known, select, progress)
        if selection.anomaly and selection.base_period:
            outline.over(selection.base_period)  # refuses one without data
        return outline

    def read(self, selection: Selection, progress: Progress) -> xr.Dataset:
        fields, known = self.chosen(selection)
        for note in self.listing.notes:
            progress.note(note)
        levels = {field: self.level_of(field, selection, progress) for field in fields}
        levels = {self.cache.serving(field, level, progress): level for field, level in levels.items()}
        select = self._select(levels, selection, partial(self._nearest.find, progress=progress), progress)
        return planned(selection.transforms(with_checks=True), known, select, progress).load(progress)

    def members_of(self, field: Field, selection: Selection) -> np.ndarray:
        """Members apply to the variables that have some."""
        chosen = positions_of(selection.member, self.members, "member") if selection.member else None
        return chosen if chosen is not None and field.members else np.arange(max(len(field.members), 1))

    def level_of(self, field: Field, selection: Selection, progress: Progress) -> int:
        """A level applies to the variables that have several."""
        levels = listed([f"{level:g}" for level in field.levels]) + f" {field.level_units}".rstrip()
        if selection.level is None or (len(field.levels) < 2 and self._has_levels):
            if len(field.levels) > 1:
                progress.note(f"No level was chosen, so the first of {levels} is used.")
            return 0
        in_hectopascals = [selection.level * 100] if field.level_units == "Pa" else []
        for wanted in (selection.level, *in_hectopascals):
            for position, level in enumerate(field.levels):
                if math.isclose(level, wanted, rel_tol=1e-5, abs_tol=1e-9):
                    return position
        remedy = f"Choose from {levels}." if field.levels else "Leave the level out."
        raise ClimguiError(f"{field.name} has no level {selection.level:g}. {remedy}", "level")

    def _select(self, levels: dict[Field, int], selection: Selection, find_cell: _FindCell, job: Progress) -> Select:
        cells: dict[SpatialGrid, SelectedCells] = {}
        for grid in dict.fromkeys(field.grid for field in levels):
            on_it = [(field, level) for field, level in levels.items() if field.grid is grid]
            cells[grid] = select_cells(grid, selection, partial(find_cell, on_it), job)
        variables = [
            LazyVariable.of(field, self.members_of(field, selection), level, cells[field.grid])
            for field, level in levels.items()
        ]
        record = self._record(variables)
        return lambda period, progress: (variables, select_times(record, selection, progress, period))

    def _record(self, variables: list[LazyVariable]) -> SelectedTimes:
        """The times at which any of the variables has data. The last few answers are kept, for clicks on the map."""
        key = tuple((each.name, each.level, each.members.tobytes()) for each in variables)
        if (record := self._records.get(key)) is None:
            times = variables[0].field.times
            held = np.zeros(len(times), bool)
            for each in variables:
                held[each.field.steps_of(each.members, each.level)] = True
            if not held.any():
                raise ClimguiError(
                    f"No file holds {variables[0].name} for this level and member. Choose others.", "level", "member"
                )
            if len(steps := variables[0].field.steps) == len(times) and held.all():  # a long axis is not copied
                record = SelectedTimes(times, self._calendar, Frequency.of(times, self._calendar), steps)
            else:
                record = SelectedTimes.of_steps(times, np.flatnonzero(held), self._calendar)
            self._records = dict([*list(self._records.items())[-3:], (key, record)])
        return record


def _on_one_grid(fields: list[Field]) -> list[Field]:
    """A single series beside sites or a grid holds for each of their places."""
    grid = next((field.grid for field in fields if field.grid.kind != "point"), None)
    return [spread_over(field, grid) if grid and field.grid.kind == "point" else field for field in fields]


def _named(name: str, fields: dict[str, Field]) -> Field:
    if name not in fields:
        raise no_such_variable(name, fields, "var")
    return fields[name]
