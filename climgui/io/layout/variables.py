"""Telling a file's data variables from its helpers, and what each of their dimensions is."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.cf.time_axis import step_of
from climgui.core.durations import DAY
from climgui.core.formatting import listed
from climgui.core.timestamps import calendar_of
from climgui.io.formats.stored import JOINED_FORECASTS, Origin, StoredFile, StoredVariable, slicing
from climgui.io.layout.grid import Grid, StoredGrid, point_grid, regular_grid, signed_longitudes
from climgui.io.layout.pieces import Piece
from climgui.io.layout.space import Space
from climgui.io.layout.stations import find_stations
from climgui.io.layout.times import StoredTimes, find_time_axis, further_time_axes, states_times
from climgui.io.netcdf_writer import TRUE_NAME
from climgui.io.quantity_guess import guess_quantity
from climgui.io.read_options import ReadOptions

_MEMBER = re.compile(r".*(member|reali[sz]ation|ensemble|scenario|simulation).*|number|ens|m|(run|model|sample)s?")
_LEVEL = re.compile(r".*(lev|depth|height|altitude|layer|bottom_top|isobaric|pressure).*|z|p|s_rho|sigma|hybrid")
_BOOKKEEPING = re.compile(
    r".*_(bnds|bounds)|expver|number|step|forecast_period|x?time|itimestep|date(sec)?|utc_date|year|month|day|hour|"
    r"lead_?time|time_(bnd|vectors)"
)
_ENCODING = {
    *("_FillValue", "missing_value", "scale_factor", "add_offset", "valid_range", "valid_min", "valid_max"),
    *("actual_range", "coordinates", "grid_mapping", "bounds", "GRIB_missingValue", "dtype", TRUE_NAME),
}


def pieces_of(file: StoredFile, reading: ReadOptions) -> list[Piece]:
    main = find_time_axis(file, reading)
    if not main.times.size:
        return []
    axes = [main, *further_time_axes(file, main, reading)]
    space = Space(file, tuple(dim for axis in axes for dim in axis.dims))
    stations = find_stations(file, main, space)
    track = space.positions_along(main.dims[0]) if main.dims and not stations else ()
    if any(part is not None and np.fmax.reduce(part) - np.fmin.reduce(part) > 0.1 for part in track):
        file.notes.append("The position changes with time. The data are shown at the first.")
    pieces, timeless, unclear = [], [], []
    for variable in _data_variables(file, space):
        axis = next((axis for axis in axes if set(axis.dims) <= set(variable.dims)), None)
        if axis is None:
            timeless.append(variable.name)
            continue
        if axis is main and stations:
            records = StoredTimes(main.dims[-1:], stations[0].times, main.calendar)
            alike = _pieces(file, variable, records, replace(stations[0].space, dims=(None, main.dims[0])))
            found = [station.part_of(piece) for piece in alike for station in stations]
        else:
            found = list(_pieces(file, variable, axis, space.grid_of(variable)))
        pieces += found
        unclear += [variable.name] * (not found)
    for names, reason in ((timeless, "they do not vary with time"), (unclear, "they have further dimensions")):
        if names:
            file.notes.append(f"Left out, as {reason}: {listed(names, 8)}.")
    return pieces


def _data_variables(file: StoredFile, space: Space) -> Iterator[StoredVariable]:
    helpers = {
        name
        for v in file.variables.values()
        for key in ("bounds", "coordinates", "climatology")
        for name in v.text(key).split()
    }
    for key, variable in file.variables.items():
        is_coordinate = key in helpers or variable.dims == (key,) or space.holds_positions(variable)
        is_index = variable.attrs.keys() & {"sample_dimension", "instance_dimension", "cf_role"} or key == "station"
        is_numbers = variable.dtype.kind in "fiub" and variable.dims and all(variable.shape)
        if is_numbers and not (
            is_coordinate or is_index or states_times(variable) or _BOOKKEEPING.fullmatch(key.lower())
        ):
            yield variable


def _pieces(file: StoredFile, variable: StoredVariable, axis: StoredTimes, space: StoredGrid) -> Iterator[Piece]:
    """Several where the variable has a spare dimension: versions of the data, leads, or a second kind of member."""
    sizes = dict(zip(variable.dims, variable.shape, strict=True))
    rest = [dim for dim in variable.dims if dim not in (*axis.dims, *space.dims, "expver")]
    roles = _roles(file, variable, [dim for dim in rest if sizes[dim] > 1])
    if roles is None:
        return
    member_dims, level_dim = roles
    time_dim = max(axis.dims, key=lambda dim: (sizes[dim] > 1, -axis.dims.index(dim)), default=None)
    name = variable.text(TRUE_NAME) or variable.name
    attrs = _attributes(name, variable, axis)
    piece = Piece(name, attrs, file.origin, variable, space, axis.times, axis.calendar, time_dim, level_dim=level_dim)
    piece.levels, piece.level_units = _levels(file, variable, level_dim, rest)
    piece.member_dim = member_dims.pop() if member_dims else None
    piece.members = _labels(file, piece.member_dim, sizes) if piece.member_dim else _sole_member(file)
    spare = {dim: range(sizes[dim]) for dim in (*member_dims, *axis.dims) if dim != time_dim}
    if len(axis.dims) == 2 and min(axis.times.shape) > 1 and "month" not in axis.dims:
        file.notes.append(JOINED_FORECASTS)
    if "expver" in sizes:
        versions = _labels(file, "expver", sizes)
        spare["expver"] = sorted(range(len(versions)), key=versions.__getitem__)  # type: ignore[assignment]
        file.notes.append("ERA5's final data are used where they exist, and its preliminary data elsewhere.")
    for positions in itertools.product(*spare.values()):
        fixed = dict(zip(spare, positions, strict=True))
        # An axis left whole stays the same array, by which joining knows that variables share it.
        cut = tuple(fixed.get(dim, slice(None)) for dim in axis.dims)
        times = np.atleast_1d(axis.times[cut] if fixed.keys() & set(axis.dims) else axis.times)
        prefix = "".join(f"{_labels(file, dim, sizes)[fixed[dim]]} " for dim in member_dims)
        yield replace(piece, times=times, fixed=fixed, members=tuple(prefix + label for label in piece.members))


def _roles(file: StoredFile, variable: StoredVariable, dims: list[str]) -> tuple[list[str], str | None] | None:
    """The dimensions of members and that of levels; `None` if some dimension can be neither."""
    members = [dim for dim in dims if _is_member(dim, file.coordinate(dim))]
    levels = [dim for dim in dims if dim not in members and _is_level(dim, file.coordinate(dim))]
    unknown = [dim for dim in dims if dim not in members + levels]
    if len(unknown) == 1:
        if len(variable.dims) == 2:  # many series side by side
            members, unknown = unknown, []
        elif variable.text("units"):
            levels, unknown = levels + unknown, []
    return None if unknown or len(levels) > 1 else (members, levels[0] if levels else None)


def _is_member(dim: str, coordinate: StoredVariable | None) -> bool:
    stated = coordinate and (coordinate.text("standard_name") == "realization" or coordinate.is_text)
    return bool(stated or _MEMBER.fullmatch(dim.lower())) and not _LEVEL.fullmatch(dim.lower())


def _is_level(dim: str, coordinate: StoredVariable | None) -> bool:
    stated = coordinate and (coordinate.text("axis") == "Z" or "positive" in coordinate.attrs)
    return bool(stated or _LEVEL.fullmatch(dim.lower()))


def _labels(file: StoredFile, dim: str, sizes: dict[str, int]) -> tuple[str, ...]:
    coordinate = file.coordinate(dim)
    labels = coordinate.labels() if coordinate else []
    return tuple(labels if len(set(labels)) == len(labels) == sizes[dim] else map(str, range(sizes[dim])))


def _sole_member(file: StoredFile) -> tuple[str, ...]:
    for name, variable in file.variables.items():
        if variable.shape in ((), (1,)) and name in ("number", "realization", "member", "member_id"):
            return tuple(variable.labels())
    return ()


def _levels(
    file: StoredFile, variable: StoredVariable, dim: str | None, rest: list[str]
) -> tuple[tuple[float, ...], str]:
    if dim:
        coordinate = file.coordinate(dim)
        if coordinate is None or coordinate.is_text:
            return tuple(map(float, range(variable.shape[variable.dims.index(dim)]))), "(position)"
    else:
        named = (file.variables.get(name) for name in (*rest, *variable.text("coordinates").split()))
        single = (v for v in named if v and v.shape in ((), (1,)) and not v.is_text and _is_level(v.name, v))
        if (coordinate := next(single, None)) is None:
            return (), ""
    values = coordinate.unpack(coordinate.raw(), float).ravel()
    if coordinate.name == "height" and values.max() <= 10 and not dim:
        return (), ""  # models differ in whether "near the surface" is at 1.5 or 2 m
    return tuple(float(f"{value:.7g}") for value in values), coordinate.text("units")


def _attributes(name: str, variable: StoredVariable, axis: StoredTimes) -> dict[str, Any]:
    attrs = {key: value for key, value in variable.attrs.items() if key not in _ENCODING and not key.startswith("_")}
    attrs["units"] = variable.text("units")
    if attrs.get("standard_name") == "unknown":
        del attrs["standard_name"]
    if "description" in attrs:
        attrs.setdefault("long_name", attrs["description"])
    if "flag_meanings" in attrs or "flag_values" in attrs:
        attrs["quantity"] = "label"
    elif "quantity" not in attrs and (quantity := guess_quantity(name, attrs)):
        attrs["quantity"] = quantity
    if attrs.get("quantity") == "precipitation" and attrs["units"] == "m" and "cell_methods" not in attrs:
        monthly = axis.times.ndim == 1 and step_of(axis.times) >= 28 * DAY
        if variable.text("GRIB_stepType").startswith("avga") or (monthly and name in ("tp", "cp", "lsp")):
            attrs["units"] = "m d-1"  # ECMWF's monthly means are amounts a day, though they say m
    return attrs


def table_pieces(origin: Origin, data: xr.Dataset) -> list[Piece]:
    """A table comes already understood, with the dimensions that `Source.read` gives."""
    lat, lon = (data[name].to_numpy().astype(float) if name in data.coords else None for name in ("lat", "lon"))
    if "lat" in data.dims and lat is not None and lon is not None:
        space = regular_grid(lat, lon, ("lat", "lon"))
    elif "site" in data.dims:
        sites = tuple(map(str, data["site"].to_numpy()))
        if lat is None or lon is None or lat.shape != (len(sites),):
            grid = Grid("sites", (1, len(sites)), sites=sites)
        else:
            grid = Grid("sites", (1, len(sites)), lat, signed_longitudes(lon), sites)
        space = StoredGrid.in_order(grid, (None, "site"))
    else:
        space = StoredGrid.in_order(point_grid() if lat is None or lon is None else point_grid(lat.item(), lon.item()))
    times, calendar = data["time"].to_numpy(), calendar_of(data)
    members = tuple(map(str, data["member"].to_numpy())) if "member" in data.dims else ()
    pieces = []
    for name in data.data_vars:
        column = data.variables[name]  # `data[name]` looks at every other column, and there may be thousands
        values, dims = column.to_numpy(), tuple(map(str, column.dims))
        stored = StoredVariable(str(name), dims, values.shape, values.dtype, {}, (1,) * len(dims), slicing(values))
        piece = Piece(str(name), {"units": "", **column.attrs}, origin, stored, space, times, calendar, "time")
        pieces.append(replace(piece, member_dim="member", members=members) if "member" in dims else piece)
    return pieces
