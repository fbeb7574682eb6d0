"""Series by member and place. A track is the series of one member at one site or cell.

Results store the names of their tracks, and a later run finds its own among them. So the names must not change.
"""

from collections.abc import Callable, Container
from functools import cached_property

import numpy as np
import xarray as xr

from climgui.cf.grids import format_position, space_dims


def cell_name(lat: float, lon: float) -> str:
    """A grid cell's name as a place, such as `71.5,-8.25`."""
    return f"{lat:g},{lon:g}"


def track_name(member: str, place: str) -> str:
    """A track's name, such as `r1 Oslo`. Either part may be empty."""
    return f"{member} {place}".strip() if member else place


def find_track(member: str, place: str, names: Container[str]) -> str | None:
    """Which of a result's track `names` stands for this member at this place: one for both, or for either."""
    return next((name for name in (track_name(member, place), place, member) if name and name in names), None)


class Tracks:
    """The tracks of what `Source.read` gives, or of one of its variables.

    They come member by member, and a grid's cells row by row. Without members or places there is one of each.
    """

    def __init__(self, data: xr.Dataset | xr.DataArray) -> None:
        self._data = data
        self._space = {dim: data.sizes[dim] for dim in space_dims(data)}
        self.shape = data.sizes.get("member", 1), int(np.prod(list(self._space.values())))  # members, places

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1]

    def values(self, variable: xr.DataArray) -> np.ndarray:
        """A variable as (track, time), repeated over the members or places that it lacks. It may be a view."""
        sizes = {"member": self.shape[0], **self._space, "time": self._data.sizes["time"]}
        return variable.variable.set_dims(sizes).to_numpy().reshape(len(self), sizes["time"])

    def by_member(self, variable: xr.DataArray) -> xr.DataArray:
        """A variable on (member, time[, space]), as `values` repeats it, with the coordinates of the places."""
        sizes = {"member": self.shape[0], "time": self._data.sizes["time"], **self._space}
        coords = {name: self._data[name].variable for name in ("site", "lat", "lon") if name in self._data.coords}
        return xr.DataArray(variable.variable.set_dims(sizes), coords)

    @cached_property
    def members(self) -> list[str]:
        """(member,) their names; one empty name if the data give none."""
        if "member" not in self._data.coords:
            return [""]
        return [str(name) for name in np.atleast_1d(self._data["member"])]

    @cached_property
    def places(self) -> list[str]:
        """(place,) each site's name or `cell_name`; one empty name if the data give neither."""
        return self._named_places(cell_name)

    @property
    def place_labels(self) -> list[str]:
        """(place,) as `places`, but with cells as people read them, such as `71.5°N 8.25°W`."""
        return self._named_places(format_position)

    @cached_property
    def names(self) -> np.ndarray:
        """(track,) each `track_name`, made only of what tells the tracks apart. It is empty for a single series."""
        members = self.members if "member" in self._data.dims else [""]
        places = self.places if self._space else [""]
        return np.array([track_name(member, place) for member in members for place in places], str)

    @property
    def member(self) -> np.ndarray:
        """(track,) the position of each in `members`."""
        return np.arange(len(self)) // self.shape[1]

    @property
    def place(self) -> np.ndarray:
        """(track,) the position of each in `places`."""
        return np.arange(len(self)) % self.shape[1]

    @property
    def lat(self) -> np.ndarray:
        """(track,) in degrees north, or NaN."""
        return self._degrees("lat")[self.place]

    @property
    def lon(self) -> np.ndarray:
        """(track,) in degrees east, or NaN."""
        return self._degrees("lon")[self.place]

    def _degrees(self, axis: str) -> np.ndarray:
        if axis not in self._data.coords:
            return np.full(self.shape[1], np.nan)
        return self._data[axis].variable.set_dims(self._space).to_numpy().ravel().astype(float)

    def _named_places(self, name_cell: Callable[[float, float], str]) -> list[str]:
        if "site" in self._data.coords:
            return [str(name) for name in np.atleast_1d(self._data["site"])]
        if "lat" in self._data.coords and "lon" in self._data.coords:
            return list(map(name_cell, self._degrees("lat"), self._degrees("lon")))
        return [""]


def cells_as_sites(data: xr.Dataset) -> xr.Dataset:
    """A grid's cells that hold any value, along `site` and under their `cell_name`. Other data stay as they are."""
    space = space_dims(data)
    if len(space) < 2:
        return data
    cells = data.stack(site=space, create_index=False)
    filled = [cells[name].notnull().any([dim for dim in cells[name].dims if dim != "site"]) for name in cells]
    cells = cells.isel(site=np.any([has.to_numpy() for has in filled if has.dims], axis=0))
    return cells.drop_vars({"y", "x"} & set(cells.coords)).assign_coords(site=np.array(Tracks(cells).places, str))


def columns_as_members(data: xr.Dataset) -> xr.Dataset:
    """A table's columns as the members of one variable, `value`, with the units and the quantity of the first."""
    columns = [data.variables[name] for name in data.data_vars]
    attrs = {key: value for key, value in columns[0].attrs.items() if key in ("units", "quantity")}
    stacked = ("member", *columns[0].dims), np.stack([column.to_numpy() for column in columns]), attrs
    return xr.Dataset({"value": stacked}, {**data.coords, "member": list(map(str, data.data_vars))})
