"""Stations that share no time axis: each has its own row of times, or all lie end to end in one list of records."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from climgui.cf.calendars import NO_TIME
from climgui.core.distinct import sorted_distinct
from climgui.core.memory import require_memory
from climgui.io.formats.stored import StoredFile
from climgui.io.layout.grid import Grid, StoredGrid
from climgui.io.layout.pieces import Piece
from climgui.io.layout.space import Space, names_sites
from climgui.io.layout.times import StoredTimes


class Station(NamedTuple):
    space: StoredGrid
    times: np.ndarray  # NO_TIME in the records of other stations
    fixed: dict[str, int]

    def part_of(self, piece: Piece) -> Piece:
        return replace(piece, space=self.space, times=self.times, fixed=piece.fixed | self.fixed)


def find_stations(file: StoredFile, axis: StoredTimes, space: Space) -> list[Station]:
    """Empty for any other layout. The last of the axis' dimensions counts the records."""
    if len(axis.dims) == 2 and (sites := space.sites_along(axis.dims[0])):
        return [Station(_site(sites, at), times, {axis.dims[0]: at}) for at, times in enumerate(axis.times)]
    if len(axis.dims) != 1 or not (found := _ragged(file, axis, space) or _listed(file, axis, space)):
        return []
    sites, owners = found
    require_memory(8.0 * sites.size * len(owners), f"The {sites.size:,} stations of {file.name}", "Split the file.")
    held = (at for at in range(sites.size) if (owners == at).any())
    return [Station(_site(sites, at), np.where(owners == at, axis.times, NO_TIME), {}) for at in held]


def _ragged(file: StoredFile, axis: StoredTimes, space: Space) -> tuple[Grid, np.ndarray] | None:
    """CF's ragged arrays, which count each station's records or give each record's station."""
    for variable in file.variables.values():
        if variable.text("sample_dimension") == axis.dims[0] and (sites := space.sites_along(variable.dims[0])):
            return sites, np.searchsorted(np.cumsum(variable.raw()), np.arange(len(axis.times)), side="right")
        if variable.dims == axis.dims and (sites := space.sites_along(variable.text("instance_dimension"))):
            return sites, variable.raw()
    return None


def _listed(file: StoredFile, axis: StoredTimes, space: Space) -> tuple[Grid, np.ndarray] | None:
    """A table in all but format, in which every record names its station."""
    for variable in file.variables.values():
        is_name = variable.text("cf_role") == "timeseries_id" or names_sites(variable.name)
        if is_name and variable.dims[: len(variable.dims) - (variable.dtype == "S1")] == axis.dims:
            names, firsts, owners = np.unique(variable.labels(), return_index=True, return_inverse=True)
            if len(names) > 1 and len(sorted_distinct(axis.times)) < len(owners):
                lat, lon = (None if part is None else part[firsts] for part in space.positions_along(axis.dims[0]))
                return Grid("sites", (1, len(names)), lat, lon, tuple(names.tolist())), owners
    return None


def _site(sites: Grid, at: int) -> StoredGrid:
    lat, lon = (None if part is None else part[[at]] for part in (sites.lat, sites.lon))
    return StoredGrid.in_order(Grid("sites", (1, 1), lat, lon, sites.sites[at : at + 1]))
