"""What kind of quantity a variable is. The readers decide once, in the attribute `quantity`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from climgui.core.views import Axis

if TYPE_CHECKING:
    import xarray as xr


def is_direction(variable: xr.DataArray) -> bool:
    """Degrees on a circle, where 359 lies next to 0."""
    return variable.attrs.get("quantity") == "direction"


def is_precipitation(variable: xr.DataArray) -> bool:
    return variable.attrs.get("quantity") == "precipitation"


def units_of(variable: xr.DataArray) -> str:
    """Empty where the file states none."""
    return str(variable.attrs.get("units", ""))


def axis_of(variable: xr.DataArray) -> Axis:
    return Axis(str(variable.name), units_of(variable))
