"""Maps of the types."""

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue
from climgui.analyses.circulation.ranking import match
from climgui.cf.calendars import format_time
from climgui.cf.quantities import units_of
from climgui.core.views import Axis, Bars, Chart, Colours, Grid, Map

_MOST_BESIDE_A_DAY = 3


def composite_maps(catalogue: Catalogue, physical: bool = False) -> Grid:
    """Isobars over the standardised composites, or over their departures from the mean field."""
    isobars, units = _isobars(catalogue)
    variable = catalogue.data.attrs["field"]
    if physical:
        values = isobars - _readable(catalogue.data["mean_field"])[0]
        colours = _centred(f"{variable} less its mean", units, values)
    else:
        values = catalogue.data["trial_composite"].to_numpy()
        colours = _centred(f"Standardised {variable}", "1", values)
    maps = [_map(catalogue, _title(catalogue, k), values[k], colours, isobars[k], k) for k in range(catalogue.count)]
    lines = f"lines: {variable} in {units}" if units else f"lines: {variable}"
    return Grid(f"{catalogue.title} types and their share of days ({lines})", maps, _columns(len(maps)))


def matched_maps(first: Catalogue, second: Catalogue) -> Grid:
    """Each type of one method beside its match in the other."""
    congruence = first.congruence_with(second)
    ours, theirs = (each.data["trial_composite"].to_numpy() for each in (first, second))
    colours = _centred(f"Standardised {first.data.attrs['field']}", "1", np.concatenate([ours, theirs]))
    maps = []
    for k, partner in enumerate(match(congruence)):
        if partner >= 0:
            maps.append(_map(first, f"{first.title} {k}", ours[k], colours, cluster=k))
            maps.append(
                _map(second, f"{second.title} {partner}: {congruence[k, partner]:.2f}", theirs[partner], colours)
            )
    return Grid("Matched types and their congruence", maps, 4)


def day_maps(catalogue: Catalogue, time: int | None) -> Grid:
    """The day nearest `time`, redrawn from the leading components, beside its strongest types."""
    day = 0 if time is None else int(np.abs(catalogue.times - time).argmin())
    data, weights = catalogue.data, catalogue.weights[day]
    field = np.tensordot(data["component_loading"].to_numpy()[day], data["component_pattern"].to_numpy(), 1)
    composites, isobars = data["trial_composite"].to_numpy(), _isobars(catalogue)[0]
    colours = _centred(f"Standardised {data.attrs['field']}", "1", field)
    date = format_time(catalogue.times[day], catalogue.calendar)
    types = [int(k) for k in np.argsort(-weights)[:_MOST_BESIDE_A_DAY] if weights[k]]
    own_isobars = field * _readable(data["day_spread"])[0][day] + _readable(data["day_mean"])[0][day]
    maps = [_map(catalogue, f"The day, from {data.sizes['component']} components", field, colours, own_isobars)]
    maps += [
        _map(catalogue, f"Type {k}: weight {weights[k]:.2f}", composites[k], colours, isobars[k], k) for k in types
    ]
    found = ", ".join(catalogue.names[k] for k in np.flatnonzero(weights)) or "no type"
    return Grid(f"{date}: {found} ({catalogue.title})", maps, max(len(maps), 2))


def other_composite(catalogue: Catalogue) -> Grid | Chart:
    """Maps, or bars where the other variable is a single series."""
    composite, significant = catalogue.data["other_composite"], catalogue.data["other_significant"].to_numpy() > 0
    name, values = composite.attrs["long_name"], composite.to_numpy()
    level = f"significant at a false discovery rate of {100 * catalogue.data.attrs['significance']:g}%"
    if values.ndim == 1:
        names = [f"{k}{'*' * int(significant[k])}" for k in catalogue.types]
        bars = [Bars(values, clusters=catalogue.types)]
        return Chart(f"{name} (*: {level})", Axis("Type", categories=names), Axis("Anomaly", units_of(composite)), bars)
    if "other_lat" not in catalogue.data:
        sites = list(map(str, catalogue.data["other_site"].to_numpy()))
        bars = [Bars(values[k], label=catalogue.names[k], cluster=k) for k in range(catalogue.count)]
        return Chart(f"{name} by site", Axis(categories=sites), Axis("Anomaly", units_of(composite)), bars)
    lat, lon = catalogue.data["other_lat"].to_numpy(), catalogue.data["other_lon"].to_numpy()
    colours = _centred(f"{name} anomaly", units_of(composite), values)
    maps = [
        Map(_title(catalogue, k), lat, lon, values[k], colours, stipple=significant[k], cluster=k)
        for k in range(catalogue.count)
    ]
    return Grid(f"{name} by {catalogue.title} type (dots: {level})", maps, _columns(len(maps)))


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


def _title(catalogue: Catalogue, k: int) -> str:
    return f"{catalogue.names[k]}: {catalogue.frequency[k]:.1f}%"


def _isobars(catalogue: Catalogue) -> tuple[np.ndarray, str]:
    return _readable(catalogue.data["trial_composite_physical"])


def _readable(variable: xr.DataArray) -> tuple[np.ndarray, str]:
    """Isobars are labelled in hPa."""
    units = units_of(variable)
    return (variable.to_numpy() / 100, "hPa") if units == "Pa" else (variable.to_numpy(), units)


def _centred(label: str, units: str, values: np.ndarray) -> Colours:
    sizes = np.abs(values[np.isfinite(values)])
    reach = float(f"{np.quantile(sizes, 0.995):.2g}") if sizes.any() else 1.0
    return Colours(label, units, "diverging", (-reach, reach))


def _columns(maps: int) -> int:
    return maps if maps <= 3 else 2 if maps == 4 else 3 if maps in (5, 6, 9) else max(4, round(maps**0.5))
