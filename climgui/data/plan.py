"""What a selection comes to: variables, levels, members, cells and times. Only a point may need a look at values."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from climgui.cf.time_axis import step_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.data.place import Place, positions_of, select_place
from climgui.data.resampling import Bins, make_bins
from climgui.data.selection import Selection
from climgui.data.timeline import Timeline, select_times
from climgui.io.layout.fields import Block, Field

FindCell = Callable[[Sequence[tuple[Field, int]], tuple[float, float]], tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Choice:
    """One variable's part in a plan."""

    field: Field
    members: np.ndarray
    level: int
    place: Place

    def block(self, steps: np.ndarray) -> Block:
        return Block(self.members, steps, self.level, self.place.rows, self.place.columns)

    @property
    def step_bytes(self) -> int:
        return len(self.members) * math.prod(self.place.shape) * self.field.dtype.itemsize


@dataclass(frozen=True, eq=False)
class Plan:
    selection: Selection
    choices: list[Choice]
    line: Timeline
    bins: Bins | None

    @property
    def times(self) -> np.ndarray:
        return self.bins.starts if self.bins else self.line.times

    @property
    def sizes(self) -> dict[str, int]:
        members = max(len(choice.members) for choice in self.choices)
        return {**({"member": members} if members > 1 else {}), "time": len(self.times), **self.choices[0].place.sizes}

    @property
    def peak_bytes(self) -> float:
        """The outcome, and one variable's working copy."""
        sizes = [choice.step_bytes for choice in self.choices]
        labels = bool(self.bins) and any(choice.field.quantity == "label" for choice in self.choices)
        working = len(self.line.times) if self.selection.fill_gaps or labels else len(self.times)
        copies = bool(self.selection.fill_gaps or self.selection.convert) + 0.5 * bool(self.bins) + 3 * labels
        return sum(sizes) * len(self.times) + copies * max(sizes) * working


class Planner:
    def __init__(self, fields: dict[str, Field], calendar: str) -> None:
        self._calendar = calendar
        self._members = next((field.members for field in fields.values() if field.members), ())
        self._has_levels = any(len(field.levels) > 1 for field in fields.values())
        self._records: dict[tuple[object, ...], Timeline] = {}

    def plan(
        self,
        fields: Sequence[Field],
        selection: Selection,
        notes: list[str],
        find_cell: FindCell,
        whole_seasons: bool = True,
    ) -> Plan:
        levels = {field: self.level_of(field, selection, notes) for field in fields}
        places: dict[object, Place] = {}
        for grid in dict.fromkeys(field.grid for field in fields):
            on_it = [(field, level) for field, level in levels.items() if field.grid is grid]
            places[grid] = select_place(grid, selection, notes, partial(find_cell, on_it))
        if len(places) > 1 and any(place.dims for place in places.values()):
            other = next(field for field in fields if field.grid is not fields[0].grid)
            raise ClimguiError(
                f"{fields[0].name} ({fields[0].grid}) and {other.name} ({other.grid}) are on different grids. "
                "Take them one at a time, or at a point or as a box mean."
            )
        choices = [Choice(f, self.members_of(f, selection), level, places[f.grid]) for f, level in levels.items()]
        line = select_times(self._record(choices), selection, notes, whole_seasons)
        return Plan(selection, choices, line, make_bins(line, selection, notes))

    def members_of(self, field: Field, selection: Selection) -> np.ndarray:
        chosen = positions_of(selection.member, self._members, "member") if selection.member else None
        return chosen if chosen is not None and field.members else np.arange(max(len(field.members), 1))

    def level_of(self, field: Field, selection: Selection, notes: list[str]) -> int:
        """A level applies to the variables that have several."""
        levels = listed([f"{level:g}" for level in field.levels]) + f" {field.level_units}".rstrip()
        if selection.level is None or (len(field.levels) < 2 and self._has_levels):
            if len(field.levels) > 1:
                notes.append(f"No level was chosen, so the first of {levels} is used.")
            return 0
        for wanted in (selection.level, *[selection.level * 100] * (field.level_units == "Pa")):
            for position, level in enumerate(field.levels):
                if math.isclose(level, wanted, rel_tol=1e-5, abs_tol=1e-9):
                    return position
        remedy = f"Choose from {levels}." if field.levels else "Leave the level out."
        raise ClimguiError(f"{field.name} has no level {selection.level:g}. {remedy}")

    def _record(self, choices: list[Choice]) -> Timeline:
        """The times at which any of the chosen has data."""
        key = tuple((choice.field.name, choice.level, choice.members.tobytes()) for choice in choices)
        if (record := self._records.get(key)) is None:
            times = choices[0].field.times
            held = np.zeros(len(times), bool)
            for choice in choices:
                held[choice.field.steps_of(choice.members, choice.level)] = True
            if not held.any():
                raise ClimguiError(f"No file holds {choices[0].field.name} for this level and member. Choose others.")
            record = Timeline(times[held], np.flatnonzero(held), step_of(times[held]), self._calendar)
            self._records = dict([*list(self._records.items())[-3:], (key, record)])
        return record
