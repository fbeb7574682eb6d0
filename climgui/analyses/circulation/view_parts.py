"""Axes, titles and colour bars that several of the views share."""

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue
from climgui.cf.quantities import units_of
from climgui.cf.units import conversion, usual_units
from climgui.core.views import Axis, Colours
from climgui.stats.som import lattice_shape

SHARE = Axis("Share of days", "%")


def capitalised(name: str) -> str:
    """A long name at the start of a sentence. A code such as `tg` stays as it is."""
    return name[0].upper() + name[1:] if " " in name else name


def map_title(catalogue: Catalogue, k: int) -> str:
    """The share is the one in the window's list, in which a day counts once."""
    return f"{catalogue.names[k]}: {catalogue.share[k]:.1f}%"


def map_columns(catalogue: Catalogue) -> int:
    """A self-organising map is drawn as its lattice."""
    maps = catalogue.count
    if catalogue.method == "som" and lattice_shape(maps)[0] > 1:
        return lattice_shape(maps)[1]
    if maps <= 3:
        return maps
    return {4: 2, 5: 3, 6: 3, 9: 3}.get(maps, max(4, round(maps**0.5)))


def type_axis(catalogue: Catalogue) -> Axis:
    return Axis("Type", categories=catalogue.short_names)


def starred(catalogue: Catalogue, significant: np.ndarray) -> Axis:
    names = [f"{name}*" if star else name for name, star in zip(catalogue.short_names, significant, strict=True)]
    return Axis("Type", categories=names)


def readable(variable: xr.DataArray) -> tuple[np.ndarray, str]:
    """Values and units for a map. Isobars are labelled in hPa, whatever the pressure is given in."""
    values, units = variable.to_numpy(), units_of(variable)
    if "hPa" in usual_units(units) and (change := conversion(units, "hPa")):
        return change.apply(values), "hPa"
    return values, units


def centred(label: str, units: str, values: np.ndarray) -> Colours:
    sizes = np.abs(values[np.isfinite(values)])
    reach = float(f"{np.quantile(sizes, 0.995):.2g}") if sizes.any() else 1.0
    return Colours(label, units, "diverging", (-reach, reach))
