"""The tables and maps that can be saved from a circulation result."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue, catalogues
from climgui.analyses.circulation.stored_names import field_suffixes, other_prefixes
from climgui.core.result import Export


def exports(data: xr.Dataset) -> list[Export]:
    composites = [f"composite{kind}{end}" for end in field_suffixes(data) for kind in ("", "_physical")]
    found = [
        Export("catalogue", "The dated catalogue", lambda: _dated_catalogue(data)),
        Export("composites", "The composites", lambda: _with_flags(data[[*composites, "frequency"]], data)),
        Export("types", "Statistics of each type", lambda: _by_method(data, _type_statistics)),
        Export("years", "Frequency by year", lambda: _by_method(data, lambda c: _frequency("year", *c.by_year()))),
        Export("months", "Frequency by month", lambda: _by_method(data, lambda c: _frequency("month", *c.by_month()))),
    ]
    for prefix in other_prefixes(data):
        title = f"Composites of {data[f'{prefix}composite'].attrs['long_name']}"
        found.append(Export(f"{prefix[:-1]}-composites", title, partial(_other_composites, data, prefix)))
    if "run_frequency" in data:
        found.append(
            Export("model-frequency", "Frequencies, bias and change", lambda: _by_method(data, _model_frequency))
        )
    if "change_split" in data:
        found.append(Export("model-split", "The change, split by type", lambda: _without_prefix(data, "change_")))
    if "cell_type" in data:
        found.append(Export("cells", "Jenkinson-Collison types of every cell", lambda: data[["cell_type"]]))
    return found


def _dated_catalogue(data: xr.Dataset) -> xr.Dataset:
    """One row a day: for each method the strongest type, or -1, and the weight in every type; then the types' names."""
    columns: dict[str, Any] = {}
    names: dict[str, Any] = {}
    for each in catalogues(data):
        dims, shape = each.data["label"].dims, each.data["label"].shape
        columns[f"{each.method}_type"] = (dims, each.data["label"].to_numpy())
        columns |= {
            f"{each.method}_weight_{k}": (dims, each.weights[:, k].reshape(shape), {"units": "1"}) for k in each.types
        }
        if each.short_names != tuple(map(str, each.types)):
            names[f"{each.method}_name"] = (dims, np.array([*each.names, ""])[each.labels].reshape(shape))
    return xr.Dataset(columns | names, {dim: data[dim].variable for dim in data["label"].dims[1:]})


def _other_composites(data: xr.Dataset, prefix: str) -> xr.Dataset:
    """A table of a few series gets the types' names. Maps stay numbers only, for programs that read no text."""
    composites = _without_prefix(data, prefix).copy()
    composites["composite"].attrs["long_name"] = f"Anomaly of {composites['composite'].attrs['long_name']}"
    if "lat" in composites:
        return _with_flags(composites, data)
    return composites.assign(_by_method(data, lambda each: xr.Dataset({"name": ("type", list(each.names))})))


def _with_flags(maps: xr.Dataset, data: xr.Dataset) -> xr.Dataset:
    """With the first method's names of the types as CF flags."""
    first = catalogues(data)[0]
    flags = {"flag_values": first.types, "flag_meanings": " ".join("_".join(name.split()) for name in first.names)}
    return maps.assign_coords(type=("type", np.arange(maps.sizes["type"]), {"long_name": "Circulation type", **flags}))


def _without_prefix(data: xr.Dataset, prefix: str) -> xr.Dataset:
    """Under plain names such as `lat` and `lon`, which other programs look for."""
    own = data[[name for name in data.data_vars if str(name).startswith(prefix)]]
    plain = own.rename({name: str(name).removeprefix(prefix) for name in {*own.variables, *own.dims}})
    return plain.set_coords([name for name in ("lat", "lon", "site") if name in plain])


def _by_method(data: xr.Dataset, build: Callable[[Catalogue], xr.Dataset]) -> xr.Dataset:
    parts = [build(each).assign_coords(type=each.types) for each in catalogues(data)]
    joined = xr.concat(parts, "classifier", join="outer", fill_value={"name": ""})
    return joined.assign_coords(classifier=data["classifier"].variable)


def _frequency(period: str, keys: np.ndarray, frequency: np.ndarray) -> xr.Dataset:
    return xr.Dataset({"frequency": ((period, "type"), frequency, {"units": "%"})}, {period: keys})


def _type_statistics(catalogue: Catalogue) -> xr.Dataset:
    data = catalogue.data
    columns = {"frequency": (catalogue.frequency, "%"), "true_positives": (catalogue.true_positives, "%")}
    if "reference_frequency" in data:
        columns["reference_frequency"] = (data["reference_frequency"].to_numpy(), "%")
    if trends := catalogue.trends():
        columns |= {"trend": (trends.slope, "%/decade"), "trend_p_value": (trends.p_value, "1")}
    columns["strongest_frequency"] = (catalogue.share, "%")
    index = [f"index_{name}" for name in ("correlation", "correlation_lower", "correlation_upper", "p_value")]
    for name in ("stability", "half_agreement", *index):
        if name in data:
            columns[name] = (data[name].to_numpy(), data[name].attrs["units"])
    table = xr.Dataset({name: ("type", values, {"units": units}) for name, (values, units) in columns.items()})
    return table.assign(name=("type", list(catalogue.names)))


def _model_frequency(catalogue: Catalogue) -> xr.Dataset:
    columns = {}
    for name, dim in (("run_frequency", "run"), ("frequency_difference", "difference")):
        for at, label in enumerate(catalogue.data[dim].to_numpy()):
            for end in ("", "_margin"):
                values = catalogue.data[name + end].to_numpy()[at]
                columns[str(label).replace(" ", "_") + end] = ("type", values, {"units": "%"})
    return xr.Dataset(columns).assign(name=("type", list(catalogue.names)))
