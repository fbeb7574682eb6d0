"""Axes, titles and colour bars that several of the views share."""

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue
from climgui.cf.seasons import WHOLE
from climgui.core.views import Axis
from climgui.stats.som import lattice_shape

SHARE = Axis("Share of days", "%")


def capitalised(name: str) -> str:
    """A long name at the start of a sentence. A code such as `tg` stays as it is."""
    return name[0].upper() + name[1:] if " " in name else name


def partly_shared(composite: xr.DataArray) -> str:
    """For a variable that lacks many of the types' days, such as "11% of the days". Otherwise empty."""
    share = composite.attrs.get("share_of_days", 100)
    return f"{share:.0f}% of the days" if share < 100 * WHOLE else ""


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
    return Axis("Type", categories=catalogue.short_names, suffixes=["*" if star else "" for star in significant])
