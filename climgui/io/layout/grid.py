"""Where a variable's values lie, and how that is found in a file.

Every layout is held as rows by columns; sites form a single row.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from climgui.cf import grids
from climgui.cf.units import conversion, measures, parse_units
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.io.formats.stored import StoredFile, StoredVariable
from climgui.stats.circular import angle_between

GridKind = Literal["point", "sites", "cells", "regular", "curvilinear"]  # cells: a grid stored as a list

_LATITUDE = re.compile(r"(nav_|x|g)?lat(itude)?s?(_?\d|_(rho|psi|[uvtm]))?")
_LONGITUDE = re.compile(r"(nav_|x|g)?lon(g|gitude)?s?(_?\d|_(rho|psi|[uvtm]))?")
_SITE_DIM = re.compile(r"n?_?(site|station|stn|location|loc|point|region|basin|city|buoy|id)s?(_?id|_name)?")
_X, _Y = re.compile(r"x|xc|rlon|easting|west_east"), re.compile(r"y|yc|rlat|northing|south_north")
_FURTHEST_ORIGIN = 4e7  # metres
_MOST_NAMELESS_SITES = 5000  # a longer list of positions is a grid


@dataclass(frozen=True, eq=False)
class SpatialGrid:
    """The cells or sites of a variable, in degrees north and east."""

    kind: GridKind
    shape: tuple[int, int]
    lat: np.ndarray | None = None  # as `views.Map` takes them
    lon: np.ndarray | None = None
    sites: tuple[str, ...] = ()
    projection: str = ""

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """Latitudes and longitudes that broadcast to `shape`."""
        if self.lat is None or self.lon is None:
            return np.full(self.shape, np.nan), np.full(self.shape, np.nan)
        return self.lat[:, None] if self.kind == "regular" else np.atleast_2d(self.lat), np.atleast_2d(self.lon)

    def position(self, row: int, column: int) -> tuple[float, float]:
        lat, lon = (float(np.broadcast_to(part, self.shape)[row, column]) for part in self.positions)
        return lat, lon

    @cached_property
    def areas(self) -> np.ndarray:
        """(row, column) weights in proportion to area; all 1 for sites."""
        if self.lat is None or self.lon is None or self.kind in ("point", "sites"):
            return np.ones(self.shape)
        if self.kind != "cells":
            return grids.cell_areas(self.lat, self.lon)
        circles, circle, counts = np.unique(self.lat, return_inverse=True, return_counts=True)
        if 4 * len(circles) > self.size:  # a mesh, whose cells are taken to be alike
            return np.ones(self.shape)
        return (grids.cell_areas(circles, np.zeros(1))[:, 0] / counts)[circle][None]

    def matches(self, other: SpatialGrid) -> bool:
        if self is other:
            return True
        if (self.kind, self.shape, self.sites) != (other.kind, other.shape, other.sites):
            return False
        if self.lat is None or other.lat is None:
            return True
        (lat, lon), (other_lat, other_lon) = self.positions, other.positions
        return not ((np.abs(lat - other_lat) > 1e-3).any() or (angle_between(lon, other_lon) > 1e-3).any())

    def __str__(self) -> str:
        what = {
            "point": "one point",
            "sites": counted(self.size, "site"),
            "cells": f"{self.size:,} cells in a list",
        }.get(self.kind, f"{self.shape[0]} × {self.shape[1]} cells, {self.projection or self.kind}")
        if self.lat is None or self.lon is None or np.isnan(self.lat).all():
            return what
        corners = [grids.format_position(pick(self.lat), pick(self.lon)) for pick in (np.nanmin, np.nanmax)]
        return f"{what}, at {corners[0]}" if self.size == 1 else f"{what}, {corners[0]} to {corners[1]}"


@dataclass(frozen=True, eq=False)
class StoredGrid:
    """A grid, and how one file stores it."""

    grid: SpatialGrid
    dims: tuple[str | None, str | None]  # of the rows and the columns
    rows: np.ndarray  # where each of the grid's rows is stored
    columns: np.ndarray

    @classmethod
    def in_order(cls, grid: SpatialGrid, dims: tuple[str | None, str | None] = (None, None)) -> StoredGrid:
        return cls(grid, dims, np.arange(grid.shape[0]), np.arange(grid.shape[1]))


def point_grid(lat: float | None = None, lon: float | None = None) -> SpatialGrid:
    if lat is None or lon is None or np.isnan(lat + lon):
        return SpatialGrid("point", (1, 1))
    return SpatialGrid("point", (1, 1), np.array([lat], float), grids.signed_longitudes(np.array([lon], float)))


def regular_grid(lat: np.ndarray, lon: np.ndarray, dims: tuple[str | None, str | None]) -> StoredGrid:
    """Both axes ascending. Longitudes start at -180 or further east, and pass 180 only where a region does."""
    if len(lat) == len(lon) == 1:
        return StoredGrid.in_order(point_grid(lat[0], lon[0]), dims)
    rows = np.argsort(lat, kind="stable")
    # A global grid may repeat its first meridian at the end.
    _, columns = np.unique(grids.wrap_longitudes(lon).round(4), return_index=True)
    east = grids.wrap_longitudes(lon)[columns]
    gaps = np.diff(east, prepend=east[-1] - 360)
    if gaps.max() > 1.5 * gaps[0]:
        columns = np.roll(columns, -gaps.argmax())
        east = grids.wrap_longitudes(lon[columns], east[gaps.argmax()])
    return StoredGrid(SpatialGrid("regular", (len(rows), len(columns)), lat[rows], east.round(9)), dims, rows, columns)


def _is_latitude(variable: StoredVariable) -> bool:
    return _is_coordinate(variable, _LATITUDE, "latitude", r"degrees?_?n(orth)?")


def _is_longitude(variable: StoredVariable) -> bool:
    return _is_coordinate(variable, _LONGITUDE, "longitude", r"degrees?_?e(ast)?")


def _is_coordinate(variable: StoredVariable, names: re.Pattern[str], standard_name: str, units: str) -> bool:
    stated = variable.text("standard_name")
    if variable.is_text or stated.startswith(("grid_", "projection_")) or variable.name in ("rlat", "rlon"):
        return False
    measured = re.fullmatch(units, variable.text("units").lower()) and "dir" not in f"{variable.name} {stated}".lower()
    return bool(stated == standard_name or names.fullmatch(variable.name.lower()) or measured)


def _is_in(coordinate: StoredVariable, units: str) -> bool:
    return parse_units(coordinate.text("units"), everyday=True) == parse_units(units)


def names_sites(name: str) -> bool:
    return name.lower() != "id" and bool(_SITE_DIM.fullmatch(name.lower()))


class GridFinder:
    """The grids of one file. Variables that share dimensions share a grid."""

    def __init__(self, file: StoredFile, time_dims: tuple[str, ...]) -> None:
        self._file, self._time_dims = file, time_dims
        self._lats = [variable for variable in file.variables.values() if _is_latitude(variable)]
        self._lons = [variable for variable in file.variables.values() if _is_longitude(variable)]
        self._found: dict[tuple[object, ...], StoredGrid] = {}

    def holds_positions(self, variable: StoredVariable) -> bool:
        return variable in self._lats or variable in self._lons

    def grid_of(self, variable: StoredVariable) -> StoredGrid:
        dims = tuple(dim for dim in variable.dims if dim not in self._time_dims)
        lat, lon = self._best(self._lats, variable), self._best(self._lons, variable)
        plane = self._plane(dims)
        if lat and lon and (self._dims(lat) or self._dims(lon) or not plane):
            key: tuple[object, ...] = (lat.name, lon.name)
            if key not in self._found:
                self._found[key] = self._from_positions(lat, lon, variable)
        elif (key := (plane or dims)) not in self._found:
            self._found[key] = self._projected(plane, variable) if plane else self._unplaced(dims, variable)
        return self._found[key]

    def positions_along(self, dim: str) -> tuple[np.ndarray, np.ndarray] | tuple[None, None]:
        lat, lon = (next((v for v in found if v.dims == (dim,)), None) for found in (self._lats, self._lons))
        if lat and lon:
            return lat.unpack(lat.raw(), float), grids.signed_longitudes(lon.unpack(lon.raw(), float))
        return None, None

    def sites_along(self, dim: str) -> SpatialGrid | None:
        lat, lon = self.positions_along(dim)
        count = next((v.shape[0] for v in self._file.variables.values() if v.dims[:1] == (dim,)), 0)
        if count and (lat is not None or names_sites(dim)):
            return SpatialGrid("sites", (1, count), lat, lon, self._site_names(dim, count))
        return None

    def _dims(self, coordinate: StoredVariable) -> tuple[str, ...]:
        return tuple(dim for dim in coordinate.dims if dim not in self._time_dims)

    def _best(self, candidates: list[StoredVariable], variable: StoredVariable) -> StoredVariable | None:
        named = variable.text("coordinates").split()
        fitting = [
            c
            for c in candidates
            if all(
                d in variable.dims or n == 1 for d, n in zip(c.dims, c.shape, strict=True) if d not in self._time_dims
            )
        ]
        return max(fitting, key=lambda c: (len(self._dims(c)), c.name in named), default=None)

    def _degrees(self, coordinate: StoredVariable) -> np.ndarray:
        """Positions that vary with time, as WRF and wave models write them, are taken at the first step."""
        raw = coordinate.raw(**dict.fromkeys(self._time_dims, 0))
        values = coordinate.unpack(raw, float)
        if _is_in(coordinate, "radian"):
            return np.degrees(values)
        return values.round(5) if raw.dtype.itemsize == 4 else values

    def _from_positions(self, lat: StoredVariable, lon: StoredVariable, variable: StoredVariable) -> StoredGrid:
        north, east = self._degrees(lat), self._degrees(lon)
        lat_dims, lon_dims = self._dims(lat), self._dims(lon)
        if (np.abs(north) > 90.001).all():
            raise ClimguiError(f"{self._file.name}: {lat.name} lies beyond ±90, so it is no latitude. Mend the file.")
        if north.size == east.size == 1:
            return StoredGrid.in_order(point_grid(north.item(), east.item()))
        if lat_dims == lon_dims and north.ndim == 1:
            return self._sites(lat_dims[0], len(north), north, grids.signed_longitudes(east), variable)
        if north.ndim <= 1 and east.ndim <= 1:
            return regular_grid(north.ravel(), east.ravel(), ((*lat_dims, None)[0], (*lon_dims, None)[0]))
        if north.ndim != 2 or set(lat_dims) != set(lon_dims):
            raise ClimguiError(f"{self._file.name}: {lat.name} and {lon.name} form no grid. Regrid the file first.")
        if lon_dims != lat_dims:
            east = east.T
        if (north == north[:, :1]).all() and (east == east[:1]).all():
            return regular_grid(north[:, 0], east[0], (lat_dims[0], lat_dims[1]))
        north = np.where(np.abs(north) > 90.001, np.nan, north)
        mapping = self._mapping(variable)
        name = mapping.text("grid_mapping_name").replace("_", " ") if mapping else ""
        grid = SpatialGrid("curvilinear", north.shape, north, grids.signed_longitudes(east), projection=name)
        return StoredGrid.in_order(grid, (lat_dims[0], lat_dims[1]))

    def _sites(
        self, dim: str, count: int, lat: np.ndarray | None, lon: np.ndarray | None, variable: StoredVariable
    ) -> StoredGrid:
        named = self._naming(dim)
        is_grid = "GRIB_gridType" in variable.attrs or (count > _MOST_NAMELESS_SITES and not (named and named.is_text))
        if is_grid and lat is not None:
            return StoredGrid.in_order(SpatialGrid("cells", (1, count), lat, lon), (None, dim))
        return StoredGrid.in_order(
            SpatialGrid("sites", (1, count), lat, lon, self._site_names(dim, count)), (None, dim)
        )

    def _naming(self, dim: str) -> StoredVariable | None:
        along = [
            v for v in self._file.variables.values() if v.dims[:1] == (dim,) and len(v.dims) == 1 + (v.dtype == "S1")
        ]
        naming = [v for v in along if v.is_text or v.name == dim or v.text("cf_role") == "timeseries_id"]
        return max(naming, key=lambda v: (v.is_text, v.name == dim, "name" in v.name), default=None)

    def _site_names(self, dim: str, count: int) -> tuple[str, ...]:
        names = named.labels() if (named := self._naming(dim)) else list(map(str, range(count)))
        return tuple(names if len(set(names)) == count else (f"{name} ({at})" for at, name in enumerate(names)))

    def _unplaced(self, dims: tuple[str, ...], variable: StoredVariable) -> StoredGrid:
        for dim in dims:
            if _SITE_DIM.fullmatch(dim.lower()):
                return self._sites(dim, variable.shape[variable.dims.index(dim)], None, None, variable)
        return StoredGrid.in_order(point_grid())

    def _plane(self, dims: tuple[str, ...]) -> tuple[str, str] | None:
        """The y and x dimensions of a grid that states no latitudes."""

        def along(names: re.Pattern[str], *standard_names: str) -> str | None:
            for dim in dims:
                coordinate = self._file.coordinate(dim)
                if names.fullmatch(dim.lower()) or (coordinate and coordinate.text("standard_name") in standard_names):
                    return dim
            return None

        y = along(_Y, "projection_y_coordinate", "grid_latitude")
        x = along(_X, "projection_x_coordinate", "grid_longitude")
        return (y, x) if y and x else None

    def _mapping(self, variable: StoredVariable) -> StoredVariable | None:
        named = self._file.variables.get(variable.text("grid_mapping").split(":")[0])
        others = (v for v in self._file.variables.values() if {"grid_mapping_name", "crs_wkt"} & v.attrs.keys())
        return named or next(others, None)

    def _projected(self, plane: tuple[str, str], variable: StoredVariable) -> StoredGrid:
        y, x = map(self._file.coordinate, plane)
        mapping = self._mapping(variable)
        if mapping and y and x:
            terms = tuple(
                (k, v if isinstance(v, str) else tuple(np.ravel(v).tolist())) for k, v in mapping.attrs.items()
            )
            rows_at, columns_at = (tuple(axis.unpack(axis.raw(), float).tolist()) for axis in (y, x))
            if stored := _unproject(terms, rows_at, columns_at, x.text("units"), plane):
                return stored
        self._file.notes.append("The grid has no latitudes and no known projection, so its place is unknown.")
        rows, columns = (variable.shape[variable.dims.index(dim)] for dim in plane)
        return StoredGrid.in_order(SpatialGrid("curvilinear", (rows, columns)), plane)


@lru_cache(maxsize=2)  # the files of one run repeat their grid
def _unproject(
    terms: tuple, y: tuple[float, ...], x: tuple[float, ...], units: str, dims: tuple[str, str]
) -> StoredGrid | None:
    """`terms` are the grid mapping's attributes, and `units` those of `y` and `x`."""
    import pyproj

    attrs = {key: value[0] if isinstance(value, tuple) and len(value) == 1 else value for key, value in terms}
    stated = next((attrs[key] for key in ("proj4", "proj4_params", "proj4string") if key in attrs), None)
    try:
        metres = _metres_in(units, attrs)
        if metres and not _is_angle(units):
            attrs |= _origin_in_metres(attrs, metres)
        crs = pyproj.CRS(stated) if stated and "crs_wkt" not in attrs else pyproj.CRS.from_cf(attrs)
        if crs.is_geographic and not crs.is_derived:
            return regular_grid(np.array(y), np.array(x), dims)
        base = crs.source_crs if crs.is_derived else crs.geodetic_crs
        scale = 1.0
        if crs.is_projected:
            base = crs.geodetic_crs
            scale = metres / crs.axis_info[0].unit_conversion_factor if metres else 1.0
        places = np.meshgrid(scale * np.array(x), scale * np.array(y))
        lon, lat = pyproj.Transformer.from_crs(crs, base, always_xy=True).transform(*places)
    except (pyproj.exceptions.ProjError, KeyError, ValueError):
        return None
    lat, lon = (np.where(np.isfinite(part), part, np.nan) for part in (lat, lon))
    name = str(attrs.get("grid_mapping_name", "projected")).replace("_", " ")
    return StoredGrid.in_order(SpatialGrid("curvilinear", lat.shape, lat, lon, projection=name), dims)


def _is_angle(units: str) -> bool:
    return measures(units, "radian")


def _metres_in(units: str, mapping: dict[str, Any]) -> float | None:
    """The length of one unit of a projection's axes. A geostationary satellite's are the angles at which it scans."""
    if "perspective_point_height" in mapping and (angle := conversion(units, "radian")) and _is_angle(units):
        return angle.scale * float(mapping["perspective_point_height"])
    count, unit = re.fullmatch(r"(\d+ ?)?(.*)", units, re.DOTALL).groups()  # type: ignore[union-attr]
    length = conversion(unit, "m") if measures(unit, "m") else None
    return length.scale * int(count or 1) if length else None


def _origin_in_metres(mapping: dict[str, Any], metres: float) -> dict[str, float]:
    """CF gives the false origin in the axes' units. Some files give metres, too many to be kilometres."""
    origin = {key: float(value) for key, value in mapping.items() if key in ("false_easting", "false_northing")}
    if any(abs(value) * metres > _FURTHEST_ORIGIN for value in origin.values()):
        return origin
    return {key: value * metres for key, value in origin.items()}
