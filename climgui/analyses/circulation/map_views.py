"""Maps of the types, of their matches in another method, and of a day beside its types."""

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue
from climgui.analyses.circulation.classifier import match_types
from climgui.analyses.circulation.view_parts import SHARE, map_columns, map_title
from climgui.cf.calendars import format_time
from climgui.cf.field_conventions import centred_colours, in_map_units
from climgui.cf.quantities import units_of
from climgui.cf.titles import input_quantity
from climgui.core.views import Axis, Colours, Grid, Map

_MOST_BESIDE_A_DAY = 3


def composite_maps(catalogue: Catalogue, physical: bool = False, field: str = "") -> Grid:
    """Isobars over the standardised composites, or over their departures from the mean. `field` is a suffix."""
    isobars, units = _physical(catalogue.data, "trial_composite_physical", field)
    variable = catalogue.data.attrs[f"field{field}"]
    if physical:
        values, label = isobars, variable
        if "anomaly" not in variable:
            values, label = isobars - _physical(catalogue.data, "mean_field", field)[0], f"{variable} less its mean"
        colours = centred_colours(label, units, values, _quantity(catalogue.data, field))
    else:
        values = catalogue.data[f"trial_composite{field}"].to_numpy()
        colours = centred_colours(f"{variable}, standardised", "1", values)
    maps = [_map(catalogue, map_title(catalogue, k), values[k], colours, isobars[k], k) for k in range(catalogue.count)]
    maps = [replace(each, contour_axis=Axis("" if physical else variable, units)) for each in maps]
    share = "share of days as the strongest" if catalogue.overlaps else "share of days"
    return Grid(f"{catalogue.title} types and their {share}", maps, map_columns(catalogue))


def matched_maps(first: Catalogue, second: Catalogue) -> Grid:
    """Each type of one method beside its match in the other."""
    congruence = first.congruence_with(second)
    ours, theirs = (each.data["trial_composite"].to_numpy() for each in (first, second))
    colours = centred_colours(f"{first.data.attrs['field']}, standardised", "1", np.concatenate([ours, theirs]))
    maps = []
    for k, partner in enumerate(match_types(congruence)):
        if partner >= 0:
            title = f"{second.title} {second.short_names[partner]}: {congruence[k, partner]:.2f}"
            maps.append(_map(first, f"{first.title} {first.short_names[k]}", ours[k], colours, cluster=k))
            maps.append(_map(second, title, theirs[partner], colours, cluster=k))
    return Grid("Matched types and their congruence", maps, 4)


def day_maps(catalogue: Catalogue, time: int | None) -> Grid:
    """The day nearest `time`, redrawn from the leading components, beside its strongest types. For one member."""
    day = 0 if time is None else int(np.abs(catalogue.times - time).argmin())
    data, weights = catalogue.data, catalogue.weights[day]
    field = np.tensordot(data["component_loading"].to_numpy()[day], data["component_pattern"].to_numpy(), 1)
    composites, isobars = data["trial_composite"].to_numpy(), _physical(data, "trial_composite_physical")[0]
    colours = centred_colours("Standardised", "1", field)
    date = format_time(catalogue.times[day], catalogue.calendar)
    types = [int(k) for k in np.argsort(-weights)[:_MOST_BESIDE_A_DAY] if weights[k]]
    zero = _physical(data, "model_zero")[0] if "model_zero" in data else _physical(data, "day_mean")[0][day]
    own_isobars = field * _physical(data, "day_spread", is_difference=True)[0][day] + zero
    maps = [_map(catalogue, "The day, smoothed", field, colours, own_isobars)]
    maps += [
        _map(catalogue, f"{catalogue.names[k]}: weight {weights[k]:.2f}", composites[k], colours, isobars[k], k)
        for k in types
    ]
    found = ", ".join(catalogue.names[k] for k in np.flatnonzero(weights)) or "no type"
    return Grid(f"{date}: {found} ({catalogue.title})", maps, max(len(maps), 2))


def flow_frequency_maps(data: xr.Dataset) -> Grid:
    """How often each cell is at the centre of the main Jenkinson-Collison types. Hybrids go with their direction."""
    codes, names = data["cell_type"], data["cell_type"].attrs["flag_meanings"].split()
    values = codes.to_numpy().reshape(-1, *data["area_weight"].shape)
    groups = {
        name: [at for at, own in enumerate(names) if own in (name, f"A{name}", f"C{name}")] for name in names[:10]
    }
    shares = {name: 100 * np.isin(values, members).mean(axis=0) for name, members in (groups | {"U": [26]}).items()}
    colours = Colours(SHARE.label, SHARE.units, limits=(0, float(np.ceil(max(map(np.max, shares.values())))) or 1))
    lat, lon = data["lat"].to_numpy(), data["lon"].to_numpy()
    maps = [Map(name, lat, lon, np.where(values[0] < 0, np.nan, share), colours) for name, share in shares.items()]
    return Grid("Jenkinson-Collison types round every cell, with hybrids under their direction", maps, 4)


def _quantity(data: xr.Dataset, field: str) -> str:
    return input_quantity(data, data.attrs[f"field{field}"], units_of(data[f"trial_composite_physical{field}"]))


def _physical(data: xr.Dataset, name: str, field: str = "", is_difference: bool = False) -> tuple[np.ndarray, str]:
    return in_map_units(data[f"{name}{field}"], _quantity(data, field), is_difference=is_difference)


def _map(
    catalogue: Catalogue,
    title: str,
    values: np.ndarray,
    colours: Colours,
    isobars: np.ndarray | None = None,
    cluster: int | None = None,
) -> Map:
    lat, lon = catalogue.data["lat"].to_numpy(), catalogue.data["lon"].to_numpy()
    drawable = isobars is not None and values.ndim == 2 and np.isfinite(isobars).any()
    return Map(title, lat, lon, values, colours, isobars if drawable else None, cluster=cluster, smooth=True)
