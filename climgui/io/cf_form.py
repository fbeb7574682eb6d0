"""Series and fields in the form that CF and CDO ask for, and the way back."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf.quantities import quantity_of
from climgui.cf.standard_names import in_units
from climgui.cf.udunits import udunits_spelling
from climgui.cf.units import measures
from climgui.core.timestamps import holds_times

if TYPE_CHECKING:
    import xarray as xr

ENSEMBLE_DIMS = ("realisation", "scenario", "member")
TRUE_UNITS = "climgui_units"  # as the source spells them
MEMBERS_FIRST = "climgui_members_first"  # marks a variable that has them before time in memory
_LONG_NAMES = {"member": "Ensemble member", "step": "Step from the start", "site": "Site name"}


def in_cf_form(data: xr.Dataset) -> xr.Dataset:
    """Time comes first, every variable has a long name and units that UDUNITS reads, and sites are time series."""
    is_series = "time" in data.dims and holds_times(data["time"])
    data = data.transpose("time", ...) if is_series else data.copy()
    for name, variable in data.variables.items():
        if name not in ("time", "lat", "lon"):
            variable.attrs = _described(str(name), variable)
        if variable.dims[:2] == ("time", "member"):
            variable.attrs[MEMBERS_FIRST] = 1
    if "step" in data.dims and not is_series:  # scenarios keep their labels: CDO reads those if they are characters
        for dim in {"scenario", "site"} & set(data.indexes):
            data.variables[dim].encoding = {"dtype": "S1"}
        return data
    for dim in set(ENSEMBLE_DIMS) & set(data.indexes):
        data = _numbered(data, dim) if is_series or "site" in data.dims else data
        if dim != "scenario":
            data.variables[dim].attrs |= {"standard_name": "realization", "units": "1"}
        if "site" in data.dims:  # CDO has no axis for members, and reads them beside sites only as levels
            data.variables[dim].attrs |= {"axis": "Z", "positive": "up"}
            data = data if "lat" in data.coords else _numbered(data, "site")
    if is_series and {"site", "lat", "lon"} <= set(data.coords) and set(data.dims) <= {"time", "site"}:
        data.variables["site"].attrs["cf_role"] = "timeseries_id"
        data = data.assign_attrs(featureType="timeSeries")
    return data


def _numbered(data: xr.Dataset, dim: str) -> xr.Dataset:
    """CDO takes no text for an axis, so labels that are no numbers go beside it, as DIM_name."""
    labels = data[dim].variable.to_base_variable()
    if labels.dtype.kind not in "OUT":
        return data
    if dim == "member" and all(re.fullmatch(r"0|[1-9]\d{0,8}", label) for label in labels.to_numpy()):
        numbers = labels.astype(int)
        if (np.diff(numbers) > 0).all():
            return data.assign_coords({dim: numbers})
    return data.assign_coords({f"{dim}_name": labels, dim: (dim, np.arange(len(labels)), labels.attrs)})


def _described(name: str, variable: xr.Variable) -> dict[str, Any]:
    attrs, quantity = dict(variable.attrs), quantity_of({"quantity": "other", **variable.attrs})
    known = f"{name}: {quantity.label}" if quantity.key not in ("other", "label") else ""
    attrs["long_name"] = attrs.get("long_name") or known or _LONG_NAMES.get(name, name.replace("_", " ").capitalize())
    if holds_times(variable) or "units" not in attrs:
        return attrs
    units = str(attrs.pop("units"))
    if (spelling := udunits_spelling(units)) != units:
        attrs[TRUE_UNITS] = units
    if spelling is None or not re.fullmatch(r"[a-z0-9_]+( [a-z_]+)?", str(attrs.get("standard_name", "a"))):
        attrs.pop("standard_name", None)
    if spelling is None:
        return attrs
    attrs = in_units(attrs | {"units": spelling}, spelling)
    if re.fullmatch(r"(?!integral).*_flux", str(attrs.get("standard_name"))) and measures(units, "J m-2"):
        del attrs["standard_name"]  # ERA5 calls its joules a flux
    return attrs


def with_true_units(attrs: dict[Any, Any]) -> dict[Any, Any]:
    """The units as they were before `in_cf_form`, unless another program has changed them since."""
    attrs = {key: value for key, value in attrs.items() if key != MEMBERS_FIRST}
    true = attrs.pop(TRUE_UNITS, None)
    if true is not None and udunits_spelling(str(true)) == attrs.get("units"):
        attrs["units"] = true
    return attrs


def from_cf_form(data: xr.Dataset) -> xr.Dataset:
    """Members and sites get their labels again. `read_netcdf` has put members first."""
    for dim in {"member", "site"} & set(data.indexes):
        labels = data.variables.get(f"{dim}_name", data.variables[dim]).to_numpy().astype(str)
        data = data.drop_vars(f"{dim}_name", errors="ignore").assign_coords({dim: labels})
    for variable in data.variables.values():
        variable.attrs = with_true_units(variable.attrs)
        variable.attrs.pop("cf_role", None)
    data.attrs = {key: value for key, value in data.attrs.items() if key != "featureType"}
    return data
