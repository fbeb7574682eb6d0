"""Conversion to other units, and stated units that the values rule out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from climgui.cf import calendars, units
from climgui.cf.intervals import Bounds, interval_of, is_rate
from climgui.cf.quantities import likely_units, quantity_of
from climgui.cf.reports import reported
from climgui.cf.standard_names import in_units, with_time_method
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import no_such_variable
from climgui.core.progress import Progress
from climgui.data.lazy import LazyDataset, LazyVariable
from climgui.data.timeline import SelectedTimes
from climgui.data.transforms.base import Transform, selection_option
from climgui.io.layout.fields import Field

# In SI units, the largest in which water falls: an inch, and for a rate anything below 1 mm/s.
_WATER_DEPTH, _WATER_SPEED = 0.03, 1e-3
_FIRST_LOOK = 1000


@dataclass(frozen=True, kw_only=True)
class Convert(Transform):
    """Convert to other units. A rate becomes an amount, or the reverse, by the length of each value's interval.

    Stated units that the values rule out are refused where a variable is converted, and noted where it is not.
    """

    units: tuple[str, ...] = selection_option("convert")

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        targets = self.targets([variable.field for variable in data.variables], data.known)
        return data.map(
            lambda each: _converted(each, targets[each.name], data.axis) if each.name in targets else _checked(each)
        )

    def targets(self, fields: Sequence[Field], known: Mapping[str, Field]) -> dict[str, str]:
        """The new units by variable, for the selected `fields` among those `known`. An entry with a name wins."""
        targets: dict[str, str] = {}
        for name, new in sorted(self.entries("units"), key=lambda entry: bool(entry[0])):
            if name and name not in known:
                raise no_such_variable(name, known, "convert")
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
    change, is_water = units.conversion(field.units, new), quantity_of(field.attrs, field.name).is_water
    if change is None or (change.step_power and not field.interval.is_amount and not is_water):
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


def _converted(variable: LazyVariable, new: str, planned: SelectedTimes) -> LazyVariable:
    def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
        return converted(variable.name, variable.load(axis, progress), variable.attrs, new, axis, variable.field.bounds)

    working = max(variable.working_bytes, variable.size_in_bytes(len(planned)))
    return variable.computed_by(compute, attrs=_converted_attrs(variable, new, planned), working_bytes=working)


def _converted_attrs(variable: LazyVariable, new: str, axis: TimeAxis) -> dict[str, Any]:
    """An amount that becomes a rate is a mean over the same interval, and the reverse."""
    attrs, interval = in_units(variable.attrs, new), variable.interval
    change = units.conversion(variable.attrs["units"], new)
    if change is None or not (change.step_power or change.month_power):
        return attrs
    if interval.running and change.step_power:
        raise ClimguiError(
            f"{variable.name} holds running totals, which have no rate. Give --deaccumulate first.", "deaccumulate"
        )
    if interval.kind in ("minimum", "maximum") or (interval.per and not interval.is_amount):
        return attrs | {"interval": str(replace(interval, per=0))}
    is_water = quantity_of(attrs, variable.name).is_water
    is_amount = not is_rate(attrs, variable.name, axis.frequency) if is_water else change.step_power == 1
    attrs.pop("GRIB_stepType", None)
    attrs["interval"] = str(replace(interval, kind="amount" if is_amount else "mean", per=0, assumed=False))
    return with_time_method(attrs, "sum" if is_amount else "mean", ("sum", "mean"))


def _checked(variable: LazyVariable) -> LazyVariable:
    def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
        values = variable.load(axis, progress)
        if doubt := unit_doubt(variable.name, variable.attrs, values):
            progress.note(f"{doubt[0]} State its true units when opening it.")
        return values

    return variable.computed_by(compute)


def converted(
    name: str, values: np.ndarray, attrs: Mapping[str, Any], new: str, axis: TimeAxis, stated: Bounds | None = None
) -> np.ndarray:
    """`values` of (..., time, row, column) at the times of `axis`, in the `new` units. `stated` is `Field.bounds`."""
    change, interval = quantity_of(attrs, name).conversion(attrs["units"], new), interval_of(attrs, name)
    if change is None:
        raise ClimguiError(f"{name} cannot be converted from {attrs['units']} to {new}. Leave it out.", "convert")
    if change.step_power and not (axis.step or interval.seconds or interval.varying):
        raise ClimguiError(
            f"{name} has a single time, so it cannot be converted from {attrs['units']} to {new}. "
            f"Say how long it is for, as in --interval '{name}=1h'.",
            "interval",
            "convert",
        )
    if doubt := unit_doubt(name, attrs, values):
        raise ClimguiError(" ".join(doubt), "units")
    if not change.step_power:
        return apply_over_steps(change, values, axis)
    # A variable that is reported on only some rows has a step of its own.
    held = ~np.isnan(np.fmax.reduce(values.reshape(-1, *values.shape[-3:]), axis=(0, 2, 3)))
    lengths = np.full(len(axis), np.nan)
    lengths[held] = interval.lengths(reported(axis, held), stated)
    return apply_over_steps(change, values, axis, np.where(lengths > 0, lengths, np.nan))


def apply_over_steps(
    change: units.Conversion, values: np.ndarray, axis: TimeAxis, lengths: np.ndarray | None = None
) -> np.ndarray:
    """`change.apply`, with the months that `axis` gives, and its steps unless the values have other `lengths`."""
    if not (change.step_power or change.month_power):
        return change.apply(values)
    steps = axis.durations()
    if axis.frequency.months:
        months = steps / np.maximum(np.rint(steps / units.MEAN_MONTH), 1)
    else:
        year, month, _, _ = calendars.to_dates(axis.times, axis.calendar)
        months = calendars.days_in_month(year, month, axis.calendar) * DAY
    return change.apply(values, (steps if lengths is None else lengths)[:, None, None], months[:, None, None])


def unit_doubt(name: str, attrs: Mapping[str, Any], values: np.ndarray) -> tuple[str, str] | None:
    """Where a temperature or a pressure cannot have its stated units: what was found, and the flag that mends it."""
    stated = str(attrs.get("units", ""))
    unit = units.parse_units(stated, everyday=True)
    if unit is None or unit.powers not in (units.TEMPERATURE, units.PRESSURE):
        return None
    quantity, sample = quantity_of(attrs, name), values.flat[:: values.size // _FIRST_LOOK | 1]
    for looked_at in (sample, values) if np.isfinite(sample).any() else (values,):  # a few values clear most variables
        low, high = np.fmin.reduce(looked_at, axis=None), np.fmax.reduce(looked_at, axis=None)
        if not (likely := likely_units(quantity, stated, low, high)):
            return None
    return (
        f"{name} is labelled {stated}, but its values lie between {low:.4g} and {high:.4g}, as {likely} would.",
        f"Correct the label with --units '{name}={likely}'.",
    )
