"""What is read for a run: its fields in days or longer steps, and prepared like the types where those exist."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.circulation.methods.jenkinson import require_room
from climgui.analyses.circulation.params import CirculationParams
from climgui.analyses.circulation.stored_names import field_suffixes
from climgui.cf.quantities import first_variable, quantity_of, units_of
from climgui.cf.time_axis import step_of
from climgui.cf.units import conversion, parse_units, same_units
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.result import Result
from climgui.data.field_matrix import FEWEST_CELLS
from climgui.data.selection import Selection
from climgui.data.source import Source

_USUAL_QUANTITIES = ("sea_level_pressure", "geopotential")
DAYS_A_TYPE, _FEWEST_DAYS = 5, 30
_YEAR = 366 * DAY
_OWN_CLIMATE = 9.5 * _YEAR  # the shortest record that is measured from its own climate unasked


class TypesField(NamedTuple):
    """A field in which types were found, as new days must match it."""

    name: str
    quantity: str
    units: str


def select(source: Source, selection: Selection, params: CirculationParams) -> Selection:
    saved = params.saved_types
    if saved is None:
        selection = _as_fields(source, selection.replace(var=selection.var or (_default_field(source, None),)))
        require_days(source.size_of(selection)["time"], params.types or 2)
    elif saved.analysis != "circulation":
        raise ClimguiError(f"saved_types is a result of {saved.analysis}. Give a result of circulation.", "saved_types")
    else:
        physical = depends_on_values(params) or ("seasonal_cycle" in saved.data and params.climatology != "own")
        selection = like_types(source, selection, _saved_fields(saved.data), _saved_selection(saved), physical)
        if selection.anomaly and _takes_saved_climate(source, selection, saved, params):
            selection = selection.replace(anomaly=False, detrend=False)
    _require_suitable(source, selection, params)
    return selection


def depends_on_values(params: CirculationParams) -> bool:
    """Whether scores depend on a day's values, and so on their units, and not only on its pattern."""
    return not params.standardise or ("autoencoder" in params.method and params.network == "published")


def in_anomalies(saved: Result) -> bool:
    return bool(saved.provenance.selection.get("anomaly")) or "seasonal_cycle" in saved.data


def require_days(days: int, types: int) -> None:
    if days < (needed := max(DAYS_A_TYPE * types, _FEWEST_DAYS)):
        raise ClimguiError(
            f"The selection has {counted(days, 'usable time step')}, and {types} types need at least {needed}. "
            "Choose a longer period or fewer types.",
            "period",
            "types",
        )


def like_types(
    source: Source, selection: Selection, fields: Sequence[TypesField], earlier: Selection, physical: bool
) -> Selection:
    """New days must be prepared as the types' own were, `earlier`, or their scores would mean something else.

    With `physical`, scores depend on the values themselves and not only on each day's pattern.
    """
    names = selection.var or tuple(_default_field(source, field) for field in fields)
    if len(set(names)) != len(fields):
        raise ClimguiError(
            f"The types are of {', '.join(field.name for field in fields)}, and these data give "
            f"{', '.join(dict.fromkeys(names))}. Choose one variable for each, in that order.",
            "var",
        )
    if set(names) == {field.name for field in fields}:
        names = tuple(field.name for field in fields)
    selection = _as_fields(source, selection.replace(var=names))
    if selection.anomaly and not earlier.anomaly:
        raise ClimguiError("The types were found in whole fields, not anomalies. Turn anomalies off.", "anomaly")
    has_levels = any(source.all_variables[name].levels for name in names)
    selection = selection.replace(
        anomaly=earlier.anomaly,
        anomaly_smoothing=selection.changed().get("anomaly_smoothing", earlier.anomaly_smoothing),
        detrend=selection.detrend or earlier.detrend,
        level=earlier.level if selection.level is None and has_levels else selection.level,
    )
    # A record of under a year is taken whole, since a season keeps only whole seasons.
    if earlier.season and not selection.season and _span(source, selection) > _YEAR:
        selection = selection.replace(season=earlier.season)
    if earlier.box and not selection.box:
        selection = selection.replace(box=_widened(earlier.box))
    changes = [_conversion(source, selection, *pair, physical) for pair in zip(names, fields, strict=True)]
    return selection.replace(convert=tuple(filter(None, changes))) if any(changes) else selection


def _span(source: Source, selection: Selection) -> int:
    """The seconds that the selected times cover, without their gaps."""
    step = max(step_of(source.times_of(selection.var[0])), DAY)
    return (
        source.size_of(selection.replace(resample="1d" if step == DAY and selection.resample else None))["time"] * step
    )


def _takes_saved_climate(source: Source, selection: Selection, saved: Result, params: CirculationParams) -> bool:
    if "seasonal_cycle" not in saved.data:
        if params.climatology == "saved":
            raise ClimguiError(
                "The saved types hold no climatology, since an earlier release made them. Find the types again.",
                "climatology",
            )
        return False
    if params.climatology != "auto":
        return params.climatology == "saved"
    season = min(saved.data.sizes["cycle_day"] * max(int(saved.data.attrs["step"]), DAY) / _YEAR, 1)
    return not selection.base_period and _span(source, selection) < _OWN_CLIMATE * season


def _saved_selection(saved: Result) -> Selection:
    return Selection(**saved.provenance.selection).replace(anomaly=in_anomalies(saved))


def _saved_fields(saved: xr.Dataset) -> list[TypesField]:
    means = {str(saved.attrs[f"variable{end}"]): saved[f"mean_field{end}"] for end in field_suffixes(saved)}
    return [TypesField(name, quantity_of(mean, name).key, units_of(mean)) for name, mean in means.items()]


def _default_field(source: Source, wanted: TypesField | None) -> str:
    """The only one; else that of the types, by name or quantity; else sea-level pressure or geopotential."""
    names, known = source.default_variables, source.all_variables
    if len(names) == 1:
        return names[0]
    if wanted and wanted.name in known:
        return wanted.name
    quantities = [wanted.quantity] if wanted and wanted.quantity != "other" else []
    if found := first_variable({name: known[name].attrs for name in names}, *quantities, *_USUAL_QUANTITIES):
        return found
    raise ClimguiError(f"Circulation types need a field, and there are {', '.join(names)}. Choose one or more.", "var")


def _as_fields(source: Source, selection: Selection) -> Selection:
    """In days or longer steps, and without the point that a click on the map leaves behind."""
    selection = selection.replace(point=None)
    source.variables_of(selection)  # refuses an unknown name
    if selection.box_mean:
        raise ClimguiError("Circulation types need a field, and a box mean is selected. Clear it.", "box_mean")
    for name in selection.var:
        lat, quantity = source.grid_of(name)[0], source.all_variables[name].quantity
        if lat is None or lat.size < 2:
            raise ClimguiError(
                f"Circulation types need a field, and {name} is one series or has no positions. Give a grid."
            )
        if quantity.is_direction or quantity.is_label:
            raise ClimguiError(
                f"{name} holds directions or labels, which cannot be averaged. Choose another variable.", "var"
            )
    if selection.resample is None and any(0 < step_of(source.times_of(name)) < DAY for name in selection.var):
        selection = selection.replace(resample="1d")
    sizes = source.size_of(selection)
    if (cells := int(np.prod([size for dim, size in sizes.items() if dim not in ("time", "member")]))) < FEWEST_CELLS:
        raise ClimguiError(
            f"The selection has {cells} cells, and a pattern needs {FEWEST_CELLS}. Choose a larger box.", "box"
        )
    return selection


def _require_suitable(source: Source, selection: Selection, params: CirculationParams) -> None:
    name = selection.var[0]
    if len(selection.var) > 1 and "autoencoder" in params.method and params.network == "published":
        raise ClimguiError(
            f"The published network takes one field, and {len(selection.var)} are selected. Use the sparse one.",
            "network",
        )
    if "jenkinson" not in params.method:
        return
    if conversion(units := source.units_of(name, selection), "hPa") is None:
        raise ClimguiError(
            f"Jenkinson-Collison types need sea-level pressure, and {name} is in {units or 'no stated units'}. "
            "Put a pressure first, or state its units with --units.",
            "var",
            "units",
        )
    lat, lon = source.grid_of(name)
    assert lat is not None and lon is not None
    require_room(lat, lon)
    if selection.anomaly:
        raise ClimguiError(
            "Jenkinson-Collison types need the pressure itself, and anomalies are selected. Turn them off.", "anomaly"
        )


def _conversion(source: Source, selection: Selection, name: str, wanted: TypesField, physical: bool) -> str | None:
    """The entry that brings a field to the types' units, if it can be and needs to be."""
    units = source.units_of(name, selection)
    if conversion(units, wanted.units) is not None:
        return f"{name}={wanted.units}" if units != wanted.units or selection.convert else None
    unstated = "no stated units"
    found = f"{name} is in {units or unstated}, and the types are of {wanted.name} in {wanted.units or unstated}"
    if parse_units(units) and parse_units(wanted.units):
        raise ClimguiError(f"{found}. Choose the same quantity.", "var")
    if physical and not same_units(units, wanted.units):
        raise ClimguiError(f"{found}. These types need both to be known. State them with --units.", "units")
    return None


def _widened(box: tuple[float, float, float, float], margin: float = 5) -> tuple[float, float, float, float]:
    """With room to interpolate at the edges."""
    south, north, west, east = box
    sides = 0 if east - west >= 360 or (east - west) % 360 >= 360 - 2 * margin else margin
    return max(south - margin, -90), min(north + margin, 90), west - sides, east + sides
