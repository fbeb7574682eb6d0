"""The units and colour bars in which fields are shown."""

import numpy as np
import xarray as xr

from climgui.cf.quantities import units_of
from climgui.cf.units import conversion, usual_units
from climgui.core.views import Colours


def readable(variable: xr.DataArray) -> tuple[np.ndarray, str]:
    """Values and units for a map. Isobars are labelled in hPa, whatever the pressure is given in."""
    values, units = variable.to_numpy(), units_of(variable)
    if "hPa" in usual_units(units) and (change := conversion(units, "hPa")):
        return change.apply(values), "hPa"
    return values, units


def centred(label: str, units: str, values: np.ndarray, quantity: str = "") -> Colours:
    sizes = np.abs(values[np.isfinite(values)])
    reach = float(f"{np.quantile(sizes, 0.995):.2g}") if sizes.any() else 1.0
    return Colours(label, units, "diverging", (-reach, reach), quantity=quantity)
