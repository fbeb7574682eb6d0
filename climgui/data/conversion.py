"""The units that a selection asks for, and labels that the values rule out."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from climgui.cf import units
from climgui.core.errors import ClimguiError
from climgui.core.formatting import no_such_variable
from climgui.data.accumulation import is_amount
from climgui.io.layout.fields import Field

_DIFFERENCE = re.compile(r"anom|differ|\bdiff|range|dtr|perturb|bias|error|spread|std|deviat|change|delta|trend|index")
_AT_THE_GROUND = re.compile(r"msl|slp|psl|sea.level|surface.(air.)?pressure|^(sp|ps|psfc)\b")


def target_units(convert: Sequence[str], fields: Sequence[Field], known: Mapping[str, Field]) -> dict[str, str]:
    """The units that `Selection.convert` asks for, by variable. An entry with a name outranks one without."""
    targets: dict[str, str] = {}
    for entry in sorted(convert, key=lambda entry: "=" in entry):
        name, _, new = (part.strip() for part in entry.rpartition("="))
        if name and name not in known:
            raise no_such_variable(name, list(known))
        if name:
            takers = [known[name]] if units.conversion(known[name].units, new) else []
        else:
            # Units meant for a variable that is not selected now are no mistake.
            takers = [field for field in known.values() if _suits(field, new)]
            takers = takers or [field for field in fields if units.conversion(field.units, new)]
        if not takers:
            offered = ", ".join(f"{f.name} ({f.units or 'no units'})" for f in ([known[name]] if name else fields[:8]))
            raise ClimguiError(
                f"{offered} cannot be converted to {new}. Choose other units, or state the true ones with --units."
            )
        targets |= {field.name: new for field in takers}
    return targets


def _suits(field: Field, new: str) -> bool:
    """mm/d is meant for rain, and not for wind or wave height, though all are lengths and times."""
    change, is_water = units.conversion(field.units, new), field.quantity == "precipitation"
    if change is None or (change.step_power and not is_amount(field) and not is_water):
        return False
    depth = units.conversion(new, "m")
    return depth is None or is_water == (depth.scale < 0.03 and not re.match(r"[cm]m.?s", new))


def converted(
    name: str, values: np.ndarray, attrs: Mapping[str, Any], new: str, step_seconds: np.ndarray | float
) -> np.ndarray:
    change = units.conversion(attrs["units"], new)
    if change is None or (change.step_power and not np.all(step_seconds)):
        raise ClimguiError(
            f"{name} cannot be converted from {attrs['units']} to {new} at this time step. Leave it out."
        )
    if doubt := doubt_about(name, attrs, values):
        raise ClimguiError(doubt)
    if "difference" in str(attrs.get("units_metadata")) or "anomal" in f"{name} {attrs.get('long_name')}".lower():
        change = change._replace(offset=0)
    return change.apply(values, step_seconds)


def _is_difference(name: str, attrs: Mapping[str, Any]) -> bool:
    said = " ".join(str(attrs.get(key, "")) for key in ("long_name", "standard_name", "units_metadata"))
    return bool(_DIFFERENCE.search(f"{name} {said}".lower()))


def _likely_units(name: str, attrs: Mapping[str, Any], unit: units.Unit, low: float, high: float) -> str | None:
    """The units that values between `low` and `high` must have, where they cannot have the stated ones."""
    if unit.powers == units.TEMPERATURE and unit.size == 1:
        if unit.zero == 0 and low > -95 and high < 70:
            return "degC"
        return "K" if unit.zero and low > 170 and high < 345 else None
    said = f"{name} {attrs.get('standard_name', '')} {attrs.get('long_name', '')}".lower()
    if unit.powers == units.PRESSURE and _AT_THE_GROUND.search(said):
        if unit.size == 1 and low > 400 and high < 1100:
            return "hPa"
        return "Pa" if unit.size == 100 and low > 40_000 else None
    return None


def doubt_about(name: str, attrs: Mapping[str, Any], values: np.ndarray) -> str | None:
    unit = units.parse_units(str(attrs.get("units", "")))
    if unit is None or unit.powers not in (units.TEMPERATURE, units.PRESSURE):
        return None
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if _is_difference(name, attrs) or not (likely := _likely_units(name, attrs, unit, low, high)):
        return None
    return (
        f"{name} is labelled {attrs['units']}, but its values lie between {low:.4g} and {high:.4g}, as {likely} "
        f"would. Correct the label with --units '{name}={likely}'."
    )
