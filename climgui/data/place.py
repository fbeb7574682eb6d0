"""Which cells a selection takes, and the coordinates that they get."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from climgui.cf import grids
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.data.selection import Selection
from climgui.io.layout.grid import SpatialGrid

DIMS = {"regular": ("lat", "lon"), "curvilinear": ("y", "x"), "sites": ("site",), "cells": ("site",), "point": ()}


@dataclass(frozen=True, eq=False)
class Place:
    grid: SpatialGrid
    rows: np.ndarray
    columns: np.ndarray
    dims: tuple[str, ...]
    coords: dict[str, Any]
    inside: np.ndarray | None = None  # where the box is no rectangle of cells
    group: tuple[int, int] = (1, 1)  # the rows and columns that are averaged into one cell
    mean: bool = False  # over all the cells

    @property
    def shape(self) -> tuple[int, int]:
        """Of the outcome, in rows and columns."""
        return (1, 1) if self.mean else (len(self.rows) // self.group[0], len(self.columns) // self.group[1])

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.dims, self.shape[2 - len(self.dims) :], strict=True))


def select_place(
    grid: SpatialGrid, selection: Selection, notes: list[str], nearest: Callable[[tuple[float, float]], tuple[int, int]]
) -> Place:
    """`nearest` gives the cell for a point."""
    rows, columns = map(np.arange, grid.shape)
    if selection.site:
        if selection.point:
            raise ClimguiError("Both a point and a site are given. Choose one.")
        names = grid.sites or (tuple(map(str, columns)) if grid.kind == "cells" else ())
        columns = positions_of(selection.site, names, "site")
    if grid.kind == "point":
        if (selection.point or selection.box) and grid.lat is not None:
            notes.append(f"The data are for one place, {grids.format_position(*grid.position(0, 0))}.")
        return _one_cell(grid, 0, 0)
    if (selection.point or selection.box) and grid.lat is None:
        remedy = "Choose a site by name." if grid.sites else "Leave it out."
        raise ClimguiError(f"The data state no positions, so a point or a box cannot be found. {remedy}")
    if selection.point:
        return _one_cell(grid, *nearest(selection.point))
    place = _in_box(grid, columns, selection.box) if selection.box else _cells(grid, rows, columns)
    if place.sizes == {"site": 1}:
        return _one_cell(grid, 0, place.columns[0])
    if selection.box_mean:
        return replace(place, dims=(), coords={}, mean=True)
    return _coarsened(place, selection.coarsen, notes) if (selection.coarsen or 1) > 1 else place


def positions_of(wanted: Sequence[str], labels: Sequence[str], noun: str) -> np.ndarray:
    """By label, or failing that by position from 0."""
    if not labels:
        raise ClimguiError(f"The {noun} {wanted[0]} is asked for, but the data have no {noun}s. Leave it out.")
    known = {label.casefold(): position for position, label in enumerate(labels)}
    known |= {label: position for position, label in enumerate(labels)}
    by_position = noun == "site" or not any(label.isdecimal() for label in labels)
    found = []
    for text in wanted:
        position = known.get(text, known.get(text.strip().casefold()))
        if position is None and not (by_position and text.isdecimal() and int(text) < len(labels)):
            raise ClimguiError(f"There is no {noun} {text}. Choose from {listed(labels)}.")
        found.append(int(text) if position is None else position)
    return np.array(list(dict.fromkeys(found)))


def _one_cell(grid: SpatialGrid, row: int, column: int) -> Place:
    coords: dict[str, Any] = {"site": grid.sites[column]} if grid.sites else {}
    if grid.lat is not None:
        lat, lon = grid.position(row, column)
        coords |= {"lat": lat, "lon": lon - 360 * (lon > 180)}
    return Place(grid, np.array([row]), np.array([column]), (), coords)


def _cells(grid: SpatialGrid, rows: np.ndarray, columns: np.ndarray) -> Place:
    dims = DIMS[grid.kind]
    coords: dict[str, Any] = {}
    if dims == ("site",):
        coords["site"] = np.array(grid.sites)[columns] if grid.sites else columns.astype(str)
    if grid.lat is not None and grid.lon is not None:
        if grid.kind == "regular":
            coords |= {"lat": grid.lat[rows], "lon": grid.lon[columns]}
        else:
            where = np.ix_(rows, columns) if grid.kind == "curvilinear" else columns
            coords |= {"lat": (dims, grid.lat[where]), "lon": (dims, grid.lon[where])}
    return Place(grid, rows, columns, dims, coords)


def _in_box(grid: SpatialGrid, columns: np.ndarray, box: tuple[float, float, float, float]) -> Place:
    lat, lon = grid.positions
    inside = grids.within_latitudes(lat, *box[:2]) & grids.within_longitudes(lon, *box[2:])
    rows, columns = np.flatnonzero(inside.any(axis=1)), columns[inside.any(axis=0)[columns]]
    if not len(columns):
        raise ClimguiError(
            f"The box {','.join(f'{edge:g}' for edge in box)} holds none of the data's {grid}. "
            "Give it as S,N,W,E, and larger than a cell."
        )
    if grid.kind == "regular":
        east = grids.wrap_longitudes(lon[0, columns], float(grids.wrap_longitudes(box[2]))).round(9)
        place = _cells(grid, rows, columns[np.argsort(east)])
        return replace(place, coords=place.coords | {"lon": np.sort(east)})
    if grid.kind != "curvilinear":
        return _cells(grid, rows, columns)
    rows, columns = np.arange(rows[0], rows[-1] + 1), np.arange(columns[0], columns[-1] + 1)
    return replace(_cells(grid, rows, columns), inside=inside[np.ix_(rows, columns)])


def _coarsened(place: Place, cells: Any, notes: list[str]) -> Place:
    if len(place.dims) != 2:
        raise ClimguiError(f"coarsen needs rows and columns, and the data are {place.grid}. Leave it out.")
    group = min(cells, len(place.rows)), min(cells, len(place.columns))
    spare = len(place.rows) % group[0], len(place.columns) % group[1]
    rows, columns = len(place.rows) - spare[0], len(place.columns) - spare[1]
    if any(spare):
        notes.append(
            f"Coarsening leaves out the last {counted(spare[0], 'row')} and {counted(spare[1], 'column')}, "
            "which fill no block."
        )
    coords = dict(place.coords)
    if place.grid.kind == "regular":
        coords["lat"] = coords["lat"][:rows].reshape(-1, group[0]).mean(axis=1)
        coords["lon"] = coords["lon"][:columns].reshape(-1, group[1]).mean(axis=1)
    elif coords:
        lat, lon = (in_groups(coords[name][1][:rows, :columns], group) for name in ("lat", "lon"))
        coords["lat"], coords["lon"] = ((place.dims, part) for part in grids.mean_position(lat, lon, (1, 3)))
    inside = None if place.inside is None else place.inside[:rows, :columns]
    return Place(place.grid, place.rows[:rows], place.columns[:columns], place.dims, coords, inside, group)


def in_groups(values: np.ndarray, group: tuple[int, int]) -> np.ndarray:
    """The last two axes, each split into blocks and the cells of a block."""
    return values.reshape(*values.shape[:-2], values.shape[-2] // group[0], group[0], -1, group[1])
