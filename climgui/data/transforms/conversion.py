"""Conversion to other units, and stated units that the values rule out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from climgui.cf import calendars, units
from climgui.cf.quantities import likely_units, quantity_of
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import no_such_variable
from climgui.core.progress import Progress
from climgui.data.lazy import LazyDataset, LazyVariable
from climgui.data.timeline import SelectedTimes
from climgui.data.transforms.accumulation import is_amount
from climgui.data.transforms.base import Transform, selection_option
from climgui.io.layout.fields import Field

# In SI units, the largest in which water falls: an inch, and for a rate anything below 1 mm/s.
_WATER_DEPTH, _WATER_SPEED = 0.03, 1e-3


@dataclass(frozen=True, kw_only=True)
class Convert(Transform):
    """Convert to other units. A rate becomes an amount, or the reverse, by the length of each step.

    Stated units that the values rule out are refused where a variable is converted, and noted where it is not.
    """

    units: tuple[str, ...] = selection_option("convert")

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        targets = self.targets([variable.field for variable in data.variables], data.known)
        return data.map(
            lambda each: (
                _converted(each, targets[each.name], len(data.axis)) if each.name in targets else _checked(each)
            )
        )

    def targets(self, fields: Sequence[Field], known: Mapping[str, Field]) -> dict[str, str]:
        """The new units by variable, for the selected `fields` among those `known`. An entry with a name wins."""
        targets: dict[str, str] = {}
        for name, new in sorted(self.entries("units"), key=lambda entry: bool(entry[0])):
            if name and name not in known:
                raise ClimguiError(str(no_such_variable(name, list(known))), "convert")
            candidates = [known[name]] if name else fields
            # Units meant for a variable that is not selected now are no mistake.
            takers = [field for field in known.values() if not name and _suits(field, new)]
            takers = takers or [field for field in candidates if units.conversion(field.units, new)]
            if not takers:
                raise _refusal(candidates[:8], new)
            targets |= {field.name: new for field in takers}
        return targets


def _suits(field: Field, new: str) -> bool:
    """mm/d is meant for rain, and not for wind or wave height, though all are lengths and times."""
    change, is_water = units.conversion(field.units, new), field.quantity == "precipitation"
    if change is None or (change.step_power and not is_amount(field) and not is_water):
        return False
    depth = units.conversion(new, "m")
    return depth is None or is_water == (depth.scale < (_WATER_SPEED if units.measures(new, "m/s") else _WATER_DEPTH))


def _refusal(fields: Sequence[Field], new: str) -> ClimguiError:
    offered = ", ".join(f"{field.name} ({field.units or 'no units'})" for field in fields)
    refused = f"{offered} cannot be converted to {new}"
    if units.parse_units(new) is None:
        return ClimguiError(f"{refused}, which is no known unit. Spell it as in m/s, hPa or kg m-2 s-1.", "convert")
    if unknown := next((field for field in fields if units.parse_units(field.units) is None), None):
        found = f"{unknown.units} is no known unit" if unknown.units else f"{unknown.name} states no units"
        return ClimguiError(
            f"{refused}: {found}. State the true ones, as in --units '{unknown.name}={new}'.", "units", "convert"
        )
    return ClimguiError(f"{refused}. Choose other units, or state the true ones with --units.", "convert", "units")


def _converted(variable: LazyVariable, new: str, steps: int) -> LazyVariable:
    def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
        return converted(variable.name, variable.load(axis, progress), variable.attrs, new, axis)

    attrs = {key: value for key, value in variable.attrs.items() if key != "GRIB_units"} | {"units": new}
    working = max(variable.working_bytes, variable.size_in_bytes(steps))
    return variable.computed_by(compute, attrs=attrs, working_bytes=working)


def _checked(variable: LazyVariable) -> LazyVariable:
    def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
        values = variable.load(axis, progress)
        if doubt := unit_doubt(variable.name, variable.attrs, values):
            progress.note(f"{doubt[0]} State its true units when opening it.")
        return values

    return variable.computed_by(compute)


def converted(name: str, values: np.ndarray, attrs: Mapping[str, Any], new: str, axis: TimeAxis) -> np.ndarray:
    """`values` of (..., time, row, column) at the times of `axis`, in the `new` units."""
    change = units.conversion(attrs["units"], new)
    if change is None or (change.step_power and not axis.step):
        raise ClimguiError(
            f"{name} cannot be converted from {attrs['units']} to {new} at this time step. Leave it out.", "convert"
        )
    if doubt := unit_doubt(name, attrs, values):
        raise ClimguiError(" ".join(doubt), "units")
    if quantity_of(attrs, name).is_difference:
        change = change._replace(offset=0)
    return apply_over_steps(change, values, axis)


def apply_over_steps(change: units.Conversion, values: np.ndarray, axis: TimeAxis) -> np.ndarray:
    """`change.apply`, with the lengths of the steps and of the months that `axis` gives."""
    if not (change.step_power or change.month_power):
        return change.apply(values)
    steps = axis.durations()
    if axis.frequency.months:
        months = steps / np.maximum(np.rint(steps / units.MEAN_MONTH), 1)
    else:
        year, month, _, _ = calendars.to_dates(axis.times, axis.calendar)
        months = calendars.days_in_month(year, month, axis.calendar) * DAY
    return change.apply(values, steps[:, None, None], months[:, None, None])


def unit_doubt(name: str, attrs: Mapping[str, Any], values: np.ndarray) -> tuple[str, str] | None:
    """Where a temperature or a pressure cannot have its stated units: what was found, and the flag that mends it."""
    stated = str(attrs.get("units", ""))
    unit = units.parse_units(stated, everyday=True)
    if unit is None or unit.powers not in (units.TEMPERATURE, units.PRESSURE):
        return None
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if not (likely := likely_units(quantity_of(attrs, name), stated, low, high)):
        return None
    return (
        f"{name} is labelled {stated}, but its values lie between {low:.4g} and {high:.4g}, as {likely} would.",
        f"Correct the label with --units '{name}={likely}'.",
    )
