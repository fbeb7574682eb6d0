"""Wind speed and direction from the components u and v."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from climgui.cf.grids import bearing_of_y
from climgui.cf.pairing import wind_pairs
from climgui.cf.units import same_units
from climgui.core.errors import ClimguiError
from climgui.core.options import option
from climgui.data.lazy import VariableList
from climgui.data.transforms.base import Transform
from climgui.io.layout.fields import Block, Field
from climgui.stats.circular import on_circle


@dataclass(frozen=True, kw_only=True)
class Wind(Transform):
    """Replace each u and v by the speed √(u² + v²) and the direction that the wind comes from, atan2(−u, −v).

    A calm has no direction.
    """

    components: str | None = option(None, "The eastward and northward wind, as U,V. Left out: found by their names.")

    def define(self, variables: VariableList) -> VariableList:
        known = dict(variables.known)
        winds = {name: field for name, field in known.items() if is_derived_wind(field)}
        winds = winds or wind_fields(known, self.components)
        if not winds:
            raise ClimguiError(
                "No pair of wind components was found. Name them with --wind-components U,V.", "wind_components"
            )
        made: dict[str, list[str]] = {}
        for name, wind in winds.items():
            for component in wind.inputs:
                made.setdefault(component.name, []).append(name)
        chosen = dict.fromkeys(new for name in variables.chosen for new in made.get(name, [name]))
        return variables._replace(known=known | winds, chosen=list(chosen))


def wind_fields(fields: dict[str, Field], stated: str | None) -> dict[str, Field]:
    """The speed and direction of each pair of components, or of the `stated` U,V. They are computed on reading."""
    if stated:
        pairs = [_stated_pair(fields, stated)]
    else:
        named = wind_pairs({name: field.attrs for name, field in fields.items()})
        pairs = [(fields[u], fields[v]) for u, v in named if _are_alike(fields[u], fields[v])]
    winds: dict[str, Field] = {}
    for u, v in pairs:
        height = re.search(r"\d+", u.name)
        suffix = "" if len(pairs) == 1 else f"_{height[0] if height else u.name}"
        if {f"wind_speed{suffix}", f"wind_direction{suffix}"} & {*fields, *winds}:
            suffix = f"_{u.name}_{v.name}"
        winds |= {field.name: field for field in (_speed(u, v, suffix), _direction(u, v, suffix))}
    return winds


def is_derived_wind(field: Field) -> bool:
    """A source offers these from the start, so that they can be selected by name."""
    return len(field.inputs) == 2 and field.attrs.get("standard_name") in ("wind_speed", "wind_from_direction")


def follows_grid_axes(u_attrs: Mapping[str, Any], lat: np.ndarray | None) -> bool:
    """On a rotated or projected grid, models give the components along the grid's own axes, unless they say not."""
    relative = u_attrs.get("GRIB_uvRelativeToGrid", u_attrs.get("standard_name") != "eastward_wind")
    return bool(relative) and lat is not None and lat.ndim == 2 and len(lat) > 1


def _stated_pair(fields: dict[str, Field], stated: str) -> tuple[Field, Field]:
    pair = [fields.get(name.strip()) for name in stated.split(",")]
    if len(pair) != 2 or pair[0] is None or pair[1] is None or not _are_alike(pair[0], pair[1]):
        raise ClimguiError(
            f"--wind-components is {stated!r}. Give two variables on one grid and in one unit, as U,V.",
            "wind_components",
        )
    return pair[0], pair[1]


def _are_alike(u: Field, v: Field) -> bool:
    return u.grid is v.grid and (u.levels, u.members) == (v.levels, v.members) and same_units(u.units, v.units)


def _interval_attrs(u: Field) -> dict[str, str]:
    return {key: u.attrs[key] for key in ("interval", "interval_step") if key in u.attrs}


def _speed(u: Field, v: Field, suffix: str) -> Field:
    attrs = {
        "units": u.units,
        "long_name": f"Wind speed from {u.name} and {v.name}",
        "standard_name": "wind_speed",
        "quantity": "wind_speed",
        **_interval_attrs(u),
    }
    return u.derive(
        lambda block, u, v: np.hypot(u.read(block), v.read(block)), v, name=f"wind_speed{suffix}", attrs=attrs
    )


def _direction(u: Field, v: Field, suffix: str) -> Field:
    grid = u.grid
    turned = grid.kind == "curvilinear" and follows_grid_axes(u.attrs, grid.lat)
    bearings = cache(lambda: bearing_of_y(*grid.positions))

    def formula(block: Block, u: Field, v: Field) -> np.ndarray:
        east, north = u.read(block), v.read(block)
        degrees = np.degrees(np.arctan2(-east, -north, dtype=float))
        if turned:
            degrees += bearings()[np.ix_(block.rows, block.columns)]
        return on_circle(np.where((east == 0) & (north == 0), np.nan, degrees), u.dtype)

    long_name = f"Direction the wind comes from, from {u.name} and {v.name}"
    attrs = {
        "units": "degree",
        "long_name": f"{long_name}, turned to true north" if turned else long_name,
        "standard_name": "wind_from_direction",
        "quantity": "direction",
        **_interval_attrs(u),
    }
    return u.derive(formula, v, name=f"wind_direction{suffix}", attrs=attrs)
