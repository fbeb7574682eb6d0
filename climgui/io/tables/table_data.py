"""A table once it is understood, and the fragments that it gives for joining with other files."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf.grids import signed_longitudes
from climgui.core.timestamps import time_attrs
from climgui.io.formats.stored import Origin, StoredVariable, slicing
from climgui.io.layout.fields import Fragment
from climgui.io.layout.grid import SpatialGrid, StoredGrid, point_grid, regular_grid

if TYPE_CHECKING:
    import xarray as xr

_POSITION_UNITS = {"lat": {"units": "degrees_north"}, "lon": {"units": "degrees_east"}}


@dataclass(frozen=True)
class TableVariable:
    values: np.ndarray  # one for each row, until they are laid out on the table's dimensions
    attrs: dict[str, Any]


@dataclass(frozen=True)
class TableData:
    """Plain arrays, since building a Dataset takes longer than reading a small table."""

    variables: dict[str, TableVariable]
    times: np.ndarray
    calendar: str
    dims: tuple[str, ...] = ("time",)  # as `Source.read` gives them: with any of `member`, `site` or `lat, lon`
    labels: dict[str, np.ndarray] = field(default_factory=dict)  # along each but `time`
    positions: dict[str, np.ndarray] = field(default_factory=dict)  # lat and lon, of each site or of the table

    def only(self, names: Iterable[str]) -> TableData:
        return replace(self, variables={name: self.variables[name] for name in names})

    def to_dataset(self) -> xr.Dataset:
        import xarray as xr

        coords: dict[str, tuple] = {"time": ("time", self.times, time_attrs(self.calendar))}
        coords |= {name: (name, labels, _POSITION_UNITS.get(name)) for name, labels in self.labels.items()}
        for name, angles in self.positions.items():
            coords[name] = (("site",) * np.ndim(angles), angles, _POSITION_UNITS[name])
        return xr.Dataset({name: (self.dims, each.values, each.attrs) for name, each in self.variables.items()}, coords)

    def fragments(self, origin: Origin) -> list[Fragment]:
        space, chunks = self._space(), (1,) * len(self.dims)
        members = tuple(map(str, self.labels.get("member", ())))
        axes = (space, self.times, self.calendar, "time", "member" if members else None, members)
        fragments = []
        for name, variable in self.variables.items():
            values = variable.values
            stored = StoredVariable(name, self.dims, values.shape, values.dtype, {}, chunks, slicing(values))
            fragments.append(Fragment(name, {"units": "", **variable.attrs}, origin, stored, *axes))
        return fragments

    def _space(self) -> StoredGrid:
        known = self.labels | self.positions
        lat, lon = (np.asarray(known[name], float) if name in known else None for name in ("lat", "lon"))
        if "lat" in self.dims and lat is not None and lon is not None:
            return regular_grid(lat, lon, ("lat", "lon"))
        if "site" not in self.dims:
            return _NOWHERE if lat is None or lon is None else StoredGrid.in_order(point_grid(lat.item(), lon.item()))
        sites = tuple(map(str, self.labels["site"]))
        if lat is None or lon is None or lat.shape != (len(sites),):
            grid = SpatialGrid("sites", (1, len(sites)), sites=sites)
        else:
            grid = SpatialGrid("sites", (1, len(sites)), lat, signed_longitudes(lon), sites)
        return StoredGrid.in_order(grid, (None, "site"))


_NOWHERE = StoredGrid.in_order(point_grid())


@dataclass(frozen=True)
class TableFile:
    data: TableData
    notes: tuple[str, ...] = ()  # what was assumed or left out, in words
    unchanging: TableData | None = None  # columns of one word, which are labels only beside a file where they vary
