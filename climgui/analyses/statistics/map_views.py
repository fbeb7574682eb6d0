"""Views of a figure that was mapped cell by cell."""

from functools import partial

import numpy as np
import xarray as xr

from climgui.analyses.statistics.showing import MONTHS_AND_YEAR
from climgui.cf.titles import input_quantity
from climgui.core.views import Colours, Control, Focus, Map, Offer, Table
from climgui.stats.significance import benjamini_hochberg
from climgui.stats.trends import FALSE_DISCOVERIES

_ENDS = {"": "", "_lower": "lower end of the 90% interval", "_upper": "upper end of the 90% interval"}
_UNITS_IN = "units_in"


def _figure(data: xr.Dataset) -> str:
    return str(data.attrs["map"]).replace("-", "_")


def controls(data: xr.Dataset) -> list[Control]:
    """One for each dimension of the figure, but for those of the places."""
    dims, found = data[_figure(data)].dims, []
    labels = {
        "variable": "Variable",
        "tail": "Tail",
        "return_period": "Years",
        "percent": "Percentile",
        "quantile": "Quantile",
        "annual_statistic": "Annual",
    }
    for dim in (dim for dim in labels if dim in dims):
        values = data[dim].to_numpy().tolist()
        defaults = {"return_period": values[-1], "percent": values[-1], "quantile": 0.9}
        if dim == "tail":
            defaults[dim] = (str(data["variable_tails"][0].item()).split() or values)[0]
        found.append(Control(dim, labels[dim], values, defaults.get(dim, values[0]), subjects=dim == "variable"))
    return [*found, Control("month", "Month", MONTHS_AND_YEAR, "Year")] if "month" in dims else found


def mapped(data: xr.Dataset, focus: Focus, end: str = "") -> tuple[xr.DataArray, str, str]:
    """The figure at each place as the controls choose it, what it is in words, and its units."""
    where = {control.name: focus.value(control) for control in controls(data)}
    name, month = _figure(data) + end, where.pop("month", None)
    at = data.sel(where)
    values = (
        at[name]
        if month is None
        else at[f"overall_{name}"]
        if month == "Year"
        else at[name].isel(month=MONTHS_AND_YEAR.index(month))
    )
    words = {
        "mean": "Mean of {variable}",
        "percentile": "P{percent:g} of {variable}",
        "trend": "Trend of the annual {annual_statistic} of {variable}",
        "return_level": "{return_period:g}-year level of {tail} {variable}",
        "window_share": "Weather windows ({window_limits} for {hours:g} h)",
        "waiting_time": "Quantile {quantile:g} of the wait ({window_limits} for {hours:g} h)",
        "event_frequency": "Events a year ({event})",
    }[_figure(data)].format(**data.attrs | where, hours=float(at["window_hours"].max()) if "window_hours" in at else 0)
    if month not in (None, "Year"):
        words += f" in {month}"
    if "beyond_record" in at and (at["beyond_record"] & values.notnull()).any():
        words += ", far beyond the record"
    units = at[values.attrs[_UNITS_IN]].item() if _UNITS_IN in values.attrs else values.attrs["units"]
    return values, words, str(units)


def _map(data: xr.Dataset, end: str, focus: Focus) -> Map:
    values, words, units = mapped(data, focus, end)
    is_trend, stipple = _figure(data) == "trend", None
    if is_trend and not end:
        p = mapped(data, focus, "_p_value")[0].to_numpy()
        words = f"{words}; dotted where significant, at {FALSE_DISCOVERIES:.0%} false discoveries"
        stipple = benjamini_hochberg(p.ravel(), FALSE_DISCOVERIES).reshape(p.shape)
    label = (
        str(values["variable"].item()) if "variable" in values.coords else _figure(data).replace("_", " ").capitalize()
    )
    quantity = input_quantity(data, label, units) if "variable" in values.coords else ""
    sites = data["site"].to_numpy().astype(str).tolist() if "site" in data.dims else ()
    return Map(
        f"{words}: {_ENDS[end]}" if end else words,
        data["lat"].to_numpy(),
        data["lon"].to_numpy(),
        values.to_numpy(),
        Colours(label, units, "diverging" if is_trend else "sequential", quantity=quantity),
        stipple=stipple,
        site_names=sites,
    )


def _range_table(data: xr.Dataset, focus: Focus) -> Table:
    (values, words, units), rows = mapped(data, focus), {"Lowest": 0, "Median": 0.5, "Highest": 1}
    held = np.flatnonzero(values.notnull())
    order = held[np.argsort(values.to_numpy().ravel()[held])]
    cells = order[[round(share * (len(order) - 1)) for share in rows.values()]] if len(order) else order
    figures = {"Latitude": data["lat"], "Longitude": data["lon"], f"Value ({units})" if units else "Value": values}
    figures |= {"Lower": mapped(data, focus, "_lower")[0], "Upper": mapped(data, focus, "_upper")[0]}
    columns = {
        name: each.variable.set_dims(dict(values.sizes)).to_numpy().ravel()[cells] for name, each in figures.items()
    }
    return Table(f"{words}, with 90% intervals", {"Place": list(rows)[: len(cells)], **columns})


def offers(data: xr.Dataset) -> list[Offer]:
    own = [control for control in controls(data) if len(control.values) > 1]
    maps = [
        Offer(f"map{end.replace('_', '-')}", f"Map: {words}" if end else "Map", "map", partial(_map, data, end), own)
        for end, words in _ENDS.items()
        if not end or data[_figure(data) + end].notnull().any()
    ]
    return [*maps, Offer("range", "Range over the map", "index", partial(_range_table, data), own)]
