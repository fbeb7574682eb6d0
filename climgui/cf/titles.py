"""What a variable is called on an axis, and how a result remembers that of its inputs."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from climgui.cf.quantities import (
    Attrs,
    difference_of,
    identify,
    is_part_of_precipitation,
    names_a_quantity,
    quantity_of,
    units_of,
    words_of,
)
from climgui.cf.units import measures
from climgui.core.result import LONG_NAMES
from climgui.core.views import Axis

if TYPE_CHECKING:
    import xarray as xr

_LONGEST_LABEL = 50
_QUANTITIES, _MOST_DESCRIBED = "input_quantities", 200


def long_name_of(variable: xr.DataArray | Attrs, name: str = "") -> str:
    """For labels: the file's long name if that is short enough, or else the quantity's in place of a code.

    A code stays beside it where it says more, as `ws50` does. Give `name` with bare attributes.
    """
    attrs = variable if isinstance(variable, Mapping) else variable.attrs
    name = name or str(getattr(variable, "name", ""))
    stated, quantity = " ".join(str(attrs.get("long_name", "")).split()), quantity_of(attrs, name)
    if stated.startswith(f"{name}, "):  # a step of preparation has added to a bare name
        return long_name_of({"units": attrs.get("units", "")}, name) + stated.removeprefix(name)
    if stated not in ("", name) and len(stated) <= _LONGEST_LABEL:
        return _capitalised(stated if " " in stated else stated.replace("_", " ").strip() or name)
    if "formula" in attrs or quantity.key in ("other", "label", "power") or quantity.is_difference:
        return name
    words = words_of(name)
    if names_a_quantity(words) and re.search(r"[^\W\d]{4}", words):
        return _capitalised(name.replace("_", " "))
    if quantity.key == "geopotential":
        return "Geopotential height" if measures(str(attrs.get("units", "")), "m") else "Geopotential"
    is_part = quantity.key == "precipitation" and is_part_of_precipitation(words)
    is_plain = name.isalpha() and quantity.standard_name and not is_part
    return _capitalised(quantity.label if is_plain else f"{quantity.label}, {name}")


def _capitalised(text: str) -> str:
    """Only a first word in small letters, so that pH stays."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def axis_of(variable: xr.DataArray) -> Axis:
    return Axis(long_name_of(variable), units_of(variable))


def describing_inputs(variables: Mapping[str, Attrs], as_anomalies: bool) -> dict[str, str]:
    """The attributes in which a result keeps the long names and quantities of its input's variables, as JSON."""
    first = dict(list(variables.items())[:_MOST_DESCRIBED])
    long_names = {name: long_name_of(attrs, name) for name, attrs in first.items()}
    uses, names, keys = Counter(long_names.values()), {}, {}
    for name, long_name in long_names.items():
        quantity = quantity_of(first[name], name)
        long_name = f"{long_name}, {name}" if uses[long_name] > 1 else long_name
        if as_anomalies and not (quantity.is_direction or quantity.is_label):
            long_name, quantity = f"{long_name}, anomaly", difference_of(quantity)
        keys[name] = quantity.key
        if long_name != name:
            names[name] = long_name
    return {LONG_NAMES: json.dumps(names), _QUANTITIES: json.dumps(keys)}


def input_quantity(result: xr.Dataset, name: str, units: str = "") -> str:
    """The key of the quantity of a variable that a result was made from. In an older result its name decides."""
    return json.loads(result.attrs.get(_QUANTITIES, "{}")).get(name) or identify(name, {"units": units}).key
