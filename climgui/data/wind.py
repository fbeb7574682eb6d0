"""Wind speed and direction from the components u and v."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from climgui.cf.grids import bearing_of_y
from climgui.core.errors import ClimguiError
from climgui.io.layout.fields import Block, Field
from climgui.stats.circular import on_circle

_SECOND = {"u": "v", "U": "V", "x": "y", "X": "Y", "eastward": "northward", "zonal": "meridional"}
_U_NAME = re.compile(r"(\d*u|u_?\d+_?m?n?|ua(s|\d*m?)|ugrd.*|u_?wnd.*)|.*wi?nd.*", re.I)
_NOT_WIND = re.compile(r"sea.water|current|\bice|_ice|stokes|stress|flux|drift|shear|ocean", re.I)


class WindPair(NamedTuple):
    u: str
    v: str
    speed: Field
    direction: Field


def find_winds(fields: dict[str, Field], stated: str | None) -> list[WindPair]:
    pairs = (
        [_stated_pair(fields, stated)] if stated else [(u, v) for u in fields.values() if (v := _partner(u, fields))]
    )
    winds: list[WindPair] = []
    for u, v in pairs:
        height = re.search(r"\d+", u.name)
        suffix = "" if len(pairs) == 1 else f"_{height[0] if height else u.name}"
        taken = {*fields, *(wind.speed.name for wind in winds)}
        if {f"wind_speed{suffix}", f"wind_direction{suffix}"} & taken:
            suffix = f"_{u.name}_{v.name}"
        winds.append(WindPair(u.name, v.name, _speed(u, v, suffix), _direction(u, v, suffix)))
    return winds


def _stated_pair(fields: dict[str, Field], stated: str) -> tuple[Field, Field]:
    pair = [fields.get(name.strip()) for name in stated.split(",")]
    if len(pair) != 2 or pair[0] is None or pair[1] is None or not _are_alike(pair[0], pair[1]):
        raise ClimguiError(f"wind_components is {stated!r}. Give two variables on one grid and in one unit, as U,V.")
    return pair[0], pair[1]


def _partner(u: Field, fields: dict[str, Field]) -> Field | None:
    described = f"{u.name} {u.attrs.get('standard_name', '')} {u.attrs.get('long_name', '')}"
    if _NOT_WIND.search(described) or not (_U_NAME.fullmatch(u.name) or "wind" in described.lower()):
        return None
    for match in re.finditer("|".join(_SECOND), u.name):
        v = fields.get(u.name[: match.start()] + _SECOND[match[0]] + u.name[match.end() :])
        if v and _are_alike(u, v):
            return v
    return None


def _are_alike(u: Field, v: Field) -> bool:
    return u.grid is v.grid and (u.levels, u.members, u.units) == (v.levels, v.members, v.units)


def _speed(u: Field, v: Field, suffix: str) -> Field:
    attrs = {"units": u.units, "long_name": f"Wind speed from {u.name} and {v.name}", "standard_name": "wind_speed"}
    return u.derive(
        lambda block, u, v: np.hypot(u.read(block), v.read(block)), v, name=f"wind_speed{suffix}", attrs=attrs
    )


def _direction(u: Field, v: Field, suffix: str) -> Field:
    grid = u.grid
    # On a rotated or projected grid, models give the components along the grid's own axes.
    geographic = not u.attrs.get("GRIB_uvRelativeToGrid", u.attrs.get("standard_name") != "eastward_wind")
    turned = grid.kind == "curvilinear" and grid.lat is not None and grid.shape[0] > 1 and not geographic
    bearings = cache(lambda: bearing_of_y(*grid.positions))

    def formula(block: Block, u: Field, v: Field) -> np.ndarray:
        east, north = u.read(block), v.read(block)
        degrees = np.degrees(np.arctan2(-east, -north, dtype=float))
        if turned:
            degrees += bearings()[np.ix_(block.rows, block.columns)]
        return on_circle(np.where((east == 0) & (north == 0), 0, degrees), u.dtype)

    attrs = {
        "units": "degree",
        "long_name": f"Direction the wind comes from, from {u.name} and {v.name}" + ", turned to true north" * turned,
        "standard_name": "wind_from_direction",
        "quantity": "direction",
    }
    return u.derive(formula, v, name=f"wind_direction{suffix}", attrs=attrs)
