"""Telling a file's data variables from its helpers, and what each of their dimensions is.

Stations that share no time axis, as in CF's ragged arrays, become a fragment each.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from climgui.cf.calendars import NO_TIME
from climgui.cf.name_hints import is_ecmwf_accumulation
from climgui.cf.time_axis import Frequency, sorted_distinct, step_of
from climgui.core.formatting import listed
from climgui.core.machine import require_memory
from climgui.io.cf_form import with_true_units
from climgui.io.formats.stored import JOINED_FORECASTS, StoredFile, StoredVariable
from climgui.io.layout.fields import Fragment
from climgui.io.layout.grid import (
    GridFinder,
    SpatialGrid,
    StoredGrid,
    names_sites,
)
from climgui.io.layout.screening import has_flags_among_values, quality_variables, screen_of
from climgui.io.layout.stated_dates import dated_by_attribute
from climgui.io.layout.times import NoTimeAxis, StoredTimes, find_time_axis, further_time_axes, states_times
from climgui.io.netcdf_writer import TRUE_NAME
from climgui.io.read_options import ReadOptions

_MEMBER = re.compile(r".*(member|reali[sz]ation|ensemble|scenario|simulation).*|number|ens|m|(run|model|sample)s?")
_LEVEL = re.compile(r".*(lev|depth|height|altitude|layer|bottom_top|isobaric|pressure).*|z|p|s_rho|sigma|hybrid")
_BOOKKEEPING = re.compile(
    r".*_(bnds|bounds)|expver|number|step|forecast_period|x?time|itimestep|date(sec)?|utc_date|year|month|day|hour|"
    r"lead_?time|time_(bnd|vectors)"
)
_ECMWF_AMOUNT_UNITS = re.compile(r"m|m of water equivalent|J m(\*\*)?-2|N m\*\*-2 s")
_ENCODING = {
    *("_FillValue", "missing_value", "scale_factor", "add_offset", "valid_range", "valid_min", "valid_max"),
    *("actual_range", "coordinates", "grid_mapping", "bounds", "GRIB_missingValue", "dtype", TRUE_NAME),
}


def fragments_of(file: StoredFile, reading: ReadOptions) -> list[Fragment]:
    """The variables that vary with time. What is assumed or left out is added to `file.notes`."""
    try:
        main = find_time_axis(file, reading)
    except NoTimeAxis:
        if not (dated := dated_by_attribute(file)):
            raise
        return [replace(fragment, is_dated_by_attribute=True) for fragment in fragments_of(dated, reading)]
    if not main.times.size:
        return []
    axes = [main, *further_time_axes(file, main, reading)]
    finder = GridFinder(file, tuple(dim for axis in axes for dim in axis.dims))
    stations = _find_stations(file, main, finder)
    track = finder.positions_along(main.dims[0]) if main.dims and not stations else ()
    if any(part is not None and np.fmax.reduce(part) - np.fmin.reduce(part) > 0.1 for part in track):
        file.notes.append("The position changes with time. The data are shown at the first.")
    fragments, timeless, unclear = [], [], []
    flags = {other.name for variable in file.variables.values() for other in quality_variables(file, variable)}
    for variable in _data_variables(file, finder):
        axis = next((axis for axis in axes if set(axis.dims) <= set(variable.dims)), None)
        if axis is None:
            timeless.append(variable.name)
            continue
        if axis is main and stations:
            records = StoredTimes(main.dims[-1:], stations[0].times, main.calendar)
            alike = _fragments(file, variable, records, replace(stations[0].space, dims=(None, main.dims[0])))
            found = [station.part_of(fragment) for fragment in alike for station in stations]
        else:
            found = list(_fragments(file, variable, axis, finder.grid_of(variable)))
        screen = screen_of(file, variable, reading.keep_flagged) if found else None
        for fragment in found:
            fragment.screen = screen
            if variable.name in flags:
                fragment.attrs["quantity"] = "label"
        fragments += found
        if not found:
            unclear.append(variable.name)
    for names, reason in ((timeless, "they do not vary with time"), (unclear, "they have further dimensions")):
        if names:
            file.notes.append(f"Left out, as {reason}: {listed(names, 8)}.")
    return fragments


def _data_variables(file: StoredFile, finder: GridFinder) -> Iterator[StoredVariable]:
    helpers = file.borrowed | {
        name
        for v in file.variables.values()
        for key in ("bounds", "coordinates", "climatology")
        for name in v.text(key).split()
    }
    for key, variable in file.variables.items():
        is_coordinate = key in helpers or variable.dims == (key,) or finder.holds_positions(variable)
        is_index = variable.attrs.keys() & {"sample_dimension", "instance_dimension", "cf_role"} or key == "station"
        is_numbers = variable.dtype.kind in "fiub" and variable.dims and all(variable.shape)
        if is_numbers and not (
            is_coordinate or is_index or states_times(variable) or _BOOKKEEPING.fullmatch(key.lower())
        ):
            yield variable


def _fragments(file: StoredFile, variable: StoredVariable, axis: StoredTimes, space: StoredGrid) -> Iterator[Fragment]:
    """Several where the variable has a spare dimension: versions of the data, leads, or a second kind of member."""
    sizes = dict(zip(variable.dims, variable.shape, strict=True))
    rest = [dim for dim in variable.dims if dim not in (*axis.dims, *space.dims, "expver")]
    roles = _roles(file, variable, [dim for dim in rest if sizes[dim] > 1])
    if roles is None:
        return
    member_dims, level_dim = roles
    time_dim = max(axis.dims, key=lambda dim: (sizes[dim] > 1, -axis.dims.index(dim)), default=None)
    name = variable.text(TRUE_NAME) or variable.name
    attrs = with_true_units(_attributes(name, variable, axis, file))
    fragment = Fragment(
        name, attrs, file.origin, variable, space, axis.times, axis.calendar, time_dim, level_dim=level_dim
    )
    fragment.bounds = axis.bounds
    fragment.levels, fragment.level_units = _levels(file, variable, level_dim, rest)
    fragment.member_dim = member_dims.pop() if member_dims else None
    fragment.members = _labels(file, fragment.member_dim, sizes) if fragment.member_dim else _sole_member(file)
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
        yield replace(fragment, times=times, fixed=fixed, members=tuple(prefix + label for label in fragment.members))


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
    named = file.variables.get(f"{dim}_name")
    coordinate = named if named and named.dims == (dim,) else file.coordinate(dim)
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


def _attributes(name: str, variable: StoredVariable, axis: StoredTimes, file: StoredFile) -> dict[str, Any]:
    attrs = {key: value for key, value in variable.attrs.items() if key not in _ENCODING and not key.startswith("_")}
    attrs["units"] = variable.text("units")
    if has_flags_among_values(variable):
        attrs = {key: value for key, value in attrs.items() if not key.startswith("flag_")}
    if attrs.get("standard_name") == "unknown":
        del attrs["standard_name"]
    if "description" in attrs:
        attrs.setdefault("long_name", attrs["description"])
    if "cell_methods" not in attrs and "interval" not in attrs and _ECMWF_AMOUNT_UNITS.fullmatch(attrs["units"]):
        attrs |= _ecmwf_conventions(name, variable, axis, file)
    return attrs


def _ecmwf_conventions(name: str, variable: StoredVariable, axis: StoredTimes, file: StoredFile) -> dict[str, str]:
    """Its monthly means of accumulations are amounts a day, and its older NetCDF files lack the step type."""
    step_type = variable.text("GRIB_stepType")
    history = str(file.attrs.get("history", ""))
    is_converted = "grib_to_netcdf" in history
    is_known = name in ("tp", "cp", "lsp") or is_converted or "**" in variable.text("units")
    is_accumulation = is_ecmwf_accumulation(name) and (is_known or bool(step_type))
    is_monthly = axis.times.ndim == 1 and Frequency.of_step(step_of(axis.times)).months > 0
    if step_type == "avgad" or (is_accumulation and is_monthly and axis.bounds is None):
        return {"units": f"{variable.text('units')} d-1"}
    if step_type or not (is_accumulation and is_converted):
        return {}
    # Only the Climate Data Store's are ERA5's, which are for one hour each.
    return {"GRIB_stepType": "accum"} if re.search("adaptor|/cache/", history) else {"stamped_at": "end"}


class _Station(NamedTuple):
    """A site with its own row of times, or its own records in one list for all sites."""

    space: StoredGrid
    times: np.ndarray  # NO_TIME in the records of other stations
    fixed: dict[str, int]

    def part_of(self, fragment: Fragment) -> Fragment:
        return replace(fragment, space=self.space, times=self.times, fixed=fragment.fixed | self.fixed)


def _find_stations(file: StoredFile, axis: StoredTimes, finder: GridFinder) -> list[_Station]:
    """Empty for any other layout. The last of the axis' dimensions counts the records."""
    if len(axis.dims) == 2 and (sites := finder.sites_along(axis.dims[0])):
        return [_Station(_site(sites, at), times, {axis.dims[0]: at}) for at, times in enumerate(axis.times)]
    if len(axis.dims) != 1 or not (found := _ragged(file, axis, finder) or _listed(file, axis, finder)):
        return []
    sites, owners = found
    require_memory(8.0 * sites.size * len(owners), f"The {sites.size:,} stations of {file.name}", "Split the file.")
    held = (at for at in range(sites.size) if (owners == at).any())
    return [_Station(_site(sites, at), np.where(owners == at, axis.times, NO_TIME), {}) for at in held]


def _ragged(file: StoredFile, axis: StoredTimes, finder: GridFinder) -> tuple[SpatialGrid, np.ndarray] | None:
    """CF's ragged arrays, which count each station's records or give each record's station."""
    for variable in file.variables.values():
        if variable.text("sample_dimension") == axis.dims[0] and (sites := finder.sites_along(variable.dims[0])):
            return sites, np.searchsorted(np.cumsum(variable.raw()), np.arange(len(axis.times)), side="right")
        if variable.dims == axis.dims and (sites := finder.sites_along(variable.text("instance_dimension"))):
            return sites, variable.raw()
    return None


def _listed(file: StoredFile, axis: StoredTimes, finder: GridFinder) -> tuple[SpatialGrid, np.ndarray] | None:
    """A table in all but format, in which every record names its station."""
    for variable in file.variables.values():
        is_name = variable.text("cf_role") == "timeseries_id" or names_sites(variable.name)
        if is_name and variable.dims[: len(variable.dims) - (variable.dtype == "S1")] == axis.dims:
            names, firsts, owners = np.unique(variable.labels(), return_index=True, return_inverse=True)
            if len(names) > 1 and len(sorted_distinct(axis.times)) < len(owners):
                lat, lon = (None if part is None else part[firsts] for part in finder.positions_along(axis.dims[0]))
                return SpatialGrid("sites", (1, len(names)), lat, lon, tuple(names.tolist())), owners
    return None


def _site(sites: SpatialGrid, at: int) -> StoredGrid:
    lat, lon = (None if part is None else part[[at]] for part in (sites.lat, sites.lon))
    return StoredGrid.in_order(SpatialGrid("sites", (1, 1), lat, lon, sites.sites[at : at + 1]))
