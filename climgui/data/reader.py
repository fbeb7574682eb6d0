"""Answering selections from a source's fields."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable
from climgui.core.memory import require_memory
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.data.accumulation import Restarts, find_restarts, is_amount
from climgui.data.conversion import target_units
from climgui.data.keeping import Keeping
from climgui.data.nearest import NearestCells
from climgui.data.plan import Choice, Plan, Planner
from climgui.data.selection import Selection
from climgui.data.variable import Prepared
from climgui.data.wind import find_winds
from climgui.io.layout.fields import Field

_POSITION_ATTRS = {"lat": {"units": "degrees_north"}, "lon": {"units": "degrees_east"}}


class Reader:
    def __init__(self, stored: dict[str, Field], calendar: str, wind_components: str | None) -> None:
        self.winds = find_winds(stored, wind_components)
        self.fields = stored | {field.name: field for wind in self.winds for field in (wind.speed, wind.direction)}
        numbers = [field for field in stored.values() if field.quantity != "label"] or list(stored.values())
        grids = [field.grid for field in numbers]
        self.grid = max(dict.fromkeys(grids), key=grids.count)
        self.default_variables = tuple(field.name for field in numbers if field.grid is self.grid)
        self.planner = Planner(stored, calendar)
        self._nearest, self.kept = NearestCells(), Keeping()
        self._restarts: dict[tuple[str, int, bool], Restarts | None] = {}

    def field(self, name: str) -> Field:
        if name not in self.fields:
            raise no_such_variable(name, list(self.fields))
        return self.fields[name]

    def chosen(self, selection: Selection) -> list[Field]:
        names: Sequence[str] = selection.var or self.default_variables
        if selection.wind:
            if not self.winds:
                raise ClimguiError("No pair of wind components was found. Name them with --wind-components U,V.")
            made = {part: (wind.speed.name, wind.direction.name) for wind in self.winds for part in (wind.u, wind.v)}
            names = [new for name in names for new in made.get(name, (name,))]
        return [self.field(name) for name in dict.fromkeys(names)]

    def sizes(self, selection: Selection) -> dict[str, int]:
        return self.planner.plan(self.chosen(selection), selection, [], lambda *_: (0, 0)).sizes

    def read(self, selection: Selection, progress: Progress) -> xr.Dataset:
        fields, notes = self.chosen(selection), list[str]()
        targets = target_units(selection.convert, fields, self.fields)

        def find_cell(on_grid: Sequence[tuple[Field, int]], point: tuple[float, float]) -> tuple[int, int]:
            cell, note = self._nearest.find(on_grid, point, progress)
            notes.append(note)
            return cell

        plan, base = self.planner.plan(fields, selection, notes, find_cell), None
        if selection.anomaly and selection.base_period:
            earlier = selection.replace(period=selection.base_period)
            base = self.planner.plan(fields, earlier, [], find_cell, whole_seasons=selection.resample == "year")
        _check_fits(plan, base)
        for note in notes:
            progress.note(note)
        totals = self._running_totals(plan, progress)
        variables, remarks = {}, list[str]()
        for done, choice in enumerate(plan.choices):
            name, part = choice.field.name, progress.part(done / len(fields), (done + 1) / len(fields))
            how = totals.get(name), targets.get(name)
            choice = replace(choice, field=self.kept.serving(choice.field, choice.level, progress))
            own = Prepared(plan, choice, *how, part.part(0, 0.5 if base else 1), remarks.append)
            if selection.anomaly and own.is_linear("anomalies"):
                own.subtract_cycle(Prepared(base, choice, *how, part.part(0.5, 1), lambda _: None) if base else own)
            if selection.detrend and own.is_linear("detrending"):
                own.detrend()
            variables[name] = _as_variable(own, choice)
        for note in _merged(remarks, variables):
            progress.note(note)
        return xr.Dataset(variables, _coordinates(plan))

    def restarts_of(self, field: Field, level: int, sure: bool, progress: Progress) -> Restarts | None:
        if (key := (field.name, level, sure)) not in self._restarts:
            self._restarts[key] = find_restarts(field, level, sure, progress)
        return self._restarts[key]

    def _running_totals(self, plan: Plan, progress: Progress) -> dict[str, Restarts]:
        """Those to turn into amounts per step: where asked, and wherever adding them up would be wrong."""
        selection, totals = plan.selection, {}
        for choice in plan.choices:
            field, name = choice.field, choice.field.name
            if not (is_amount(field) or (selection.deaccumulate and len(plan.choices) == 1)):
                continue
            if (restarts := self.restarts_of(field, choice.level, selection.deaccumulate, progress)) is None:
                continue
            if selection.deaccumulate or plan.bins:
                totals[name] = restarts
                progress.note(f"{name} holds running totals, which are turned into amounts per step.")
            else:
                progress.note(f"{name} holds running totals, as in the file. --deaccumulate gives amounts per step.")
        if selection.deaccumulate and not totals:
            names = ", ".join(choice.field.name for choice in plan.choices)
            raise ClimguiError(
                f"deaccumulate finds no running total in {names}. Leave it out, or select only the total."
            )
        return totals


def _merged(notes: list[str], names: Container[str]) -> list[str]:
    """What holds for several variables is said once."""
    about: dict[str, list[str]] = {}
    for note in notes:
        name, _, text = note.partition(": ")
        about.setdefault(text if name in names else note, []).extend([name] * (name in names))
    return [f"{listed(own, 8)}: {text}" if own else text for text, own in about.items()]


def _check_fits(plan: Plan, base: Plan | None) -> None:
    sizes = " × ".join(f"{size:,} {dim}" for dim, size in plan.sizes.items())
    require_memory(
        plan.peak_bytes + (base.peak_bytes / len(base.choices) if base else 0),
        f"The selection ({sizes}, of {', '.join(choice.field.name for choice in plan.choices[:8])})",
        "Choose a point, a smaller box, a shorter period or fewer variables, or use a box mean, coarsen or resample.",
    )


def _as_variable(prepared: Prepared, choice: Choice) -> xr.Variable:
    values = prepared.values
    sizes = {**({"member": len(values)} if len(values) > 1 else {}), "time": values.shape[1], **choice.place.sizes}
    return xr.Variable(tuple(sizes), values.reshape(tuple(sizes.values())), prepared.attrs)


def _coordinates(plan: Plan) -> dict[str, Any]:
    coords: dict[str, Any] = {"time": ("time", plan.times.copy(), time_attrs(plan.line.calendar))}
    for choice in plan.choices:
        if len(choice.members) > 1:
            coords["member"] = np.array(choice.field.members)[choice.members]
    for name, value in plan.choices[0].place.coords.items():
        dims, values = value if isinstance(value, tuple) else ((name,) * np.ndim(value), value)
        coords[name] = (dims, values, _POSITION_ATTRS.get(name, {}))
    return coords
