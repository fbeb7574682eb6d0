"""How each quantity is usually mapped: its colours, its units and its contour interval."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from climgui.cf.quantities import QUANTITIES, Attrs, quantity_of, units_of
from climgui.cf.titles import long_name_of
from climgui.cf.units import Conversion, same_units
from climgui.core.views import Colours

if TYPE_CHECKING:
    import xarray as xr

_OUTERMOST = 0.1  # per cent of the values, at each end, that may lie beyond a colour bar


class FieldConvention(NamedTuple):
    sequential: str = "viridis"
    diverging: str = "blue-red"  # for its anomalies and differences
    shown_as: tuple[tuple[str, str], ...] = ()  # units that files use and maps do not, each with those of maps
    is_signed: bool = False
    contour_interval: float | None = None  # in the quantity's usual units, for a field that is read by its contours

    def units_for(self, units: str) -> str:
        """Units that someone chose, such as °F or knots, stay."""
        return next((shown for stored, shown in self.shown_as if same_units(units, stored)), units)


_KELVIN, _PASCAL = (("K", "°C"),), (("Pa", "hPa"), ("kPa", "hPa"), ("mbar", "hPa"))
_WATER = (("m", "mm"), ("kg m-2", "mm"), ("kg m-2 s-1", "mm/d"), ("m/s", "mm/d"), ("mm/s", "mm/d"))
_WET, _SIGNED = FieldConvention("yellow-blue", "brown-blue"), FieldConvention(is_signed=True)
_CONVENTIONS = {
    "temperature": FieldConvention("blue-yellow-red", shown_as=_KELVIN),
    "temperature_difference": FieldConvention("yellow-red", shown_as=_KELVIN),
    "pressure": FieldConvention("ice", shown_as=_PASCAL),
    "sea_level_pressure": FieldConvention("ice", shown_as=_PASCAL, contour_interval=4),
    "geopotential": FieldConvention("blue-yellow-red", shown_as=(("m2 s-2", "m"),), contour_interval=60),
    "precipitation": _WET._replace(shown_as=_WATER),
    "runoff": _WET._replace(shown_as=_WATER),
    "evaporation": FieldConvention(diverging="brown-green", shown_as=_WATER),
    **dict.fromkeys(("relative_humidity", "specific_humidity", "discharge"), _WET),
    **dict.fromkeys(("snow_depth", "new_snow"), FieldConvention("blues", "brown-blue")),
    "ice_cover": FieldConvention("ice", "brown-blue"),
    "cloud_cover": FieldConvention("greys", "brown-blue"),
    **dict.fromkeys(("wind_speed", "current_speed", "wave_height"), FieldConvention("yellow-purple")),
    **dict.fromkeys(("radiation", "sunshine"), FieldConvention("yellow-red")),
    **dict.fromkeys(("eastward_wind", "northward_wind", "eastward_current", "northward_current"), _SIGNED),
    **dict.fromkeys(("water_level", "net_radiation"), _SIGNED),
    "difference": _SIGNED._replace(shown_as=_PASCAL),  # which an anomaly of pressure is
}


def convention_for(quantity: str) -> FieldConvention:
    """By a key of `QUANTITIES`. Any other text gets plain colours."""
    family = QUANTITIES[quantity].family if quantity in QUANTITIES else ""
    return _CONVENTIONS.get(quantity) or _CONVENTIONS.get(family) or FieldConvention()


def shown_conversion(quantity: str, units: str, is_difference: bool, asked: str = "") -> tuple[Conversion | None, str]:
    """How values in `units` are converted to be shown, and the units that they then have.

    These are the `asked` ones, or else the usual ones of `quantity`, a key of `QUANTITIES`. `is_difference` marks
    anomalies, errors and spreads, of which 1 K is 1 °C. Where nothing is or can be converted: `None` and `units`.
    """
    shown = asked or convention_for(quantity).units_for(units)
    if shown == units:
        return None, units
    change = QUANTITIES.get(quantity, QUANTITIES["other"]).conversion(units, shown, of_differences=is_difference)
    return (change, shown) if change and not change.step_power else (None, units)


def in_shown_units(values: np.ndarray, quantity: str, units: str, is_difference: bool) -> tuple[np.ndarray, str]:
    """Values and units for contours, scores and words, such as hPa and °C, by `shown_conversion`."""
    change, shown = shown_conversion(quantity, units, is_difference)
    return change.apply(values) if change else values, shown


def in_map_units(variable: xr.DataArray, quantity: str, *, is_difference: bool) -> tuple[np.ndarray, str]:
    """`in_shown_units` for a variable of a result."""
    return in_shown_units(variable.to_numpy(), quantity, units_of(variable), is_difference)


def centred_colours(label: str, units: str, values: np.ndarray, quantity: str = "") -> Colours:
    """A colour bar about zero for all but the outermost of `values`, which are differences of `quantity`."""
    low, high = _ends(values, 100 - _OUTERMOST)
    reach = max(-low, high)
    return Colours(label, units, "diverging", (-reach, reach) if reach else None, quantity=quantity)


def colours_of(attrs: Attrs, name: str, values: np.ndarray, quantity: str = "", is_difference: bool = False) -> Colours:
    """A colour bar for all but the outermost of `values`. Signed values are centred on zero.

    For differences give `quantity`, the key of what they are differences of.
    """
    own, label, units = quantity_of(attrs, name), long_name_of(attrs, name), str(attrs.get("units", ""))
    quantity, values = quantity or own.key, values[np.isfinite(values)]
    if own.is_direction and not is_difference:
        return Colours(label, units, "cyclic", (-180, 180) if (values < 0).any() else (0, 360))
    low, high = _ends(values, 99 if own.is_water else 100 - _OUTERMOST)  # a few downpours would leave the rest pale
    may_be_signed = convention_for(quantity).is_signed or own.is_difference or own.key in ("other", "power")
    if is_difference or (may_be_signed and low < 0 < high and min(-low, high) > max(-low, high) / 20):
        return centred_colours(label, units, values, quantity)
    return Colours(label, units, limits=(low, high) if low < high else None, quantity=quantity)


def _ends(values: np.ndarray, top: float) -> tuple[float, float]:
    """Up to the percentile `top`. Where nearly all values are the same, the few others set the range."""
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 0.0
    low, high = map(float, np.percentile(values, [_OUTERMOST, top]))
    return (low, high) if low < high else (float(values.min()), float(values.max()))
