"""Which cells a selection takes, by site, box or nearest point, and the coordinates that they get."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf import grids
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.blocks import read_blocks
from climgui.data.selection import Selection
from climgui.io.layout.fields import Field, sample_positions
from climgui.io.layout.grid import GridKind, SpatialGrid

if TYPE_CHECKING:
    import xarray as xr

Coords = dict[str, tuple[tuple[str, ...], Any]]  # the dimensions and the values of each coordinate

DIMS: dict[GridKind, tuple[str, ...]] = {
    "regular": ("lat", "lon"),
    "curvilinear": ("y", "x"),
    "sites": ("site",),
    "cells": ("site",),
    "point": (),
}
_SAMPLED_VALUES, _LEAST_STEPS = 4_000_000, 16
_COAST_CELLS = 3  # how far a point moves so that every variable has data


@dataclass(frozen=True, eq=False)
class SelectedCells:
    """Some rows and columns of a grid, and the dimensions and coordinates that they have in a dataset."""

    grid: SpatialGrid
    rows: np.ndarray
    columns: np.ndarray
    dims: tuple[str, ...]
    coords: Coords
    inside: np.ndarray | None = None  # (row, column), where the box is no rectangle of cells

    @classmethod
    def from_coords(cls, dims: tuple[str, ...], shape: tuple[int, int], coords: Coords) -> SelectedCells:
        """All of the grid that these coordinates describe."""
        kind = next(kind for kind, own in DIMS.items() if own == dims)
        lat, lon = (coords[name][1] if dims and coords.get(name, ((),))[0] else None for name in ("lat", "lon"))
        if kind == "point" and {"lat", "lon"} <= coords.keys():  # so that formulas know where the sun stands
            lat, lon = (np.reshape(coords[name][1], 1) for name in ("lat", "lon"))
        sites = tuple(map(str, coords["site"][1])) if kind == "sites" and "site" in coords else ()
        return cls(SpatialGrid(kind, shape, lat, lon, sites), np.arange(shape[0]), np.arange(shape[1]), dims, coords)

    @classmethod
    def of(cls, data: xr.Dataset) -> SelectedCells:
        """Those of a dataset in memory."""
        dims = grids.space_dims(data)
        *_, rows, columns = 1, 1, *(data.sizes[dim] for dim in dims)
        placed = {str(name): each.transpose(*dims, ..., missing_dims="ignore") for name, each in data.coords.items()}
        coords = {
            name: (tuple(map(str, each.dims)), each.to_numpy())
            for name, each in placed.items()
            if set(each.dims) <= set(dims)
        }
        return cls.from_coords(dims, (rows, columns), coords)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.dims, self.shape[2 - len(self.dims) :], strict=True))

    @cached_property
    def areas(self) -> np.ndarray:
        """(row, column) relative areas."""
        return self.grid.areas[np.ix_(self.rows, self.columns)]

    def filling(self, group: tuple[int, int] | None) -> tuple[int, int]:
        """How many of the rows and columns fill whole groups of so many rows and columns."""
        rows, columns = self.shape
        return (rows - rows % group[0], columns - columns % group[1]) if group else self.shape


def select_cells(
    grid: SpatialGrid,
    selection: Selection,
    nearest: Callable[[tuple[float, float]], tuple[int, int]],
    progress: Progress,
) -> SelectedCells:
    """`nearest` gives the row and column for a point."""
    rows, columns = map(np.arange, grid.shape)
    if selection.site:
        if selection.point:
            raise ClimguiError("Both a point and a site are given. Choose one.", "point", "site")
        names = grid.sites or (tuple(map(str, columns)) if grid.kind == "cells" else ())
        columns = positions_of(selection.site, names, "site")
    if grid.kind == "point":
        if (selection.point or selection.box) and grid.lat is not None:
            progress.note(f"The data are for one place, {grids.format_position(*grid.position(0, 0))}.")
        return _one_cell(grid, 0, 0)
    if (selection.point or selection.box) and grid.lat is None:
        remedy = "Choose a site by name." if grid.sites else "Leave it out."
        raise ClimguiError(
            f"The data state no positions, so a point or a box cannot be found. {remedy}",
            "point" if selection.point else "box",
        )
    if selection.point:
        return _one_cell(grid, *nearest(selection.point))
    cells = _in_box(grid, columns, selection.box) if selection.box else _cells(grid, rows, columns)
    return _one_cell(grid, 0, cells.columns[0]) if cells.sizes == {"site": 1} else cells


def positions_of(wanted: Sequence[str], labels: Sequence[str], noun: str) -> np.ndarray:
    """Of sites or members, as `noun` says: by label, or failing that by position from 0."""
    if not labels:
        raise ClimguiError(f"The {noun} {wanted[0]} is asked for, but the data have no {noun}s. Leave it out.", noun)
    known = {label.casefold(): position for position, label in enumerate(labels)}
    known |= {label: position for position, label in enumerate(labels)}
    by_position = noun == "site" or not any(label.isdecimal() for label in labels)
    found = []
    for text in wanted:
        position = known.get(text, known.get(text.strip().casefold()))
        if position is None and not (by_position and text.isdecimal() and int(text) < len(labels)):
            raise ClimguiError(f"There is no {noun} {text}. Choose from {listed(labels)}.", noun)
        found.append(int(text) if position is None else position)
    return np.array(list(dict.fromkeys(found)))


def _one_cell(grid: SpatialGrid, row: int, column: int) -> SelectedCells:
    coords: Coords = {"site": ((), grid.sites[column])} if grid.sites else {}
    if grid.lat is not None:
        lat, lon = grid.position(row, column)
        coords |= {"lat": ((), lat), "lon": ((), float(grids.signed_longitudes(lon)))}
    return SelectedCells(grid, np.array([row]), np.array([column]), (), coords)


def _cells(grid: SpatialGrid, rows: np.ndarray, columns: np.ndarray) -> SelectedCells:
    dims = DIMS[grid.kind]
    coords: Coords = {}
    if dims == ("site",):
        coords["site"] = dims, np.array(grid.sites)[columns] if grid.sites else columns.astype(str)
    if grid.lat is not None and grid.lon is not None:
        if grid.kind == "regular":
            coords |= {"lat": (("lat",), grid.lat[rows]), "lon": (("lon",), grid.lon[columns])}
        else:
            where = np.ix_(rows, columns) if grid.kind == "curvilinear" else columns
            coords |= {"lat": (dims, grid.lat[where]), "lon": (dims, grid.lon[where])}
    return SelectedCells(grid, rows, columns, dims, coords)


def _in_box(grid: SpatialGrid, columns: np.ndarray, box: tuple[float, float, float, float]) -> SelectedCells:
    lat, lon = grid.positions
    inside = grids.within_latitudes(lat, *box[:2]) & grids.within_longitudes(lon, *box[2:])
    rows, columns = np.flatnonzero(inside.any(axis=1)), columns[inside.any(axis=0)[columns]]
    if not len(columns):
        raise ClimguiError(
            f"The box {','.join(f'{edge:g}' for edge in box)} holds none of the data's {grid}. "
            "Give its south, north, west and east edges, further apart than a cell.",
            "box",
        )
    if grid.kind == "regular":
        east = grids.wrap_longitudes(lon[0, columns], float(grids.wrap_longitudes(box[2]))).round(9)
        cells = _cells(grid, rows, columns[np.argsort(east)])
        return replace(cells, coords=cells.coords | {"lon": (("lon",), np.sort(east))})
    if grid.kind != "curvilinear":
        return _cells(grid, rows, columns)
    rows, columns = np.arange(rows[0], rows[-1] + 1), np.arange(columns[0], columns[-1] + 1)
    return replace(_cells(grid, rows, columns), inside=inside[np.ix_(rows, columns)])


class NearestCells:
    """Remembers where each field has data. That does not depend on the period, so neither does the cell."""

    def __init__(self) -> None:
        self._has_data: dict[tuple[str, int], np.ndarray] = {}
        self._last: dict[tuple[object, ...], tuple[tuple[int, int], str]] = {}

    def find(
        self, fields: Sequence[tuple[Field, int]], point: tuple[float, float], progress: Progress
    ) -> tuple[int, int]:
        """The row and column nearest on the sphere that has data, for fields on one grid, each with its level."""
        key = (point, *((field.name, level) for field, level in fields))
        if (found := self._last.get(key)) is None:
            found = self._search(fields, point, progress)
            self._last = dict([*list(self._last.items())[-15:], (key, found)])
        progress.note(found[1])
        return found[0]

    def _search(
        self, fields: Sequence[tuple[Field, int]], point: tuple[float, float], progress: Progress
    ) -> tuple[tuple[int, int], str]:
        grid = fields[0][0].grid
        cell = closest = _closest(grid, point)
        width = _cell_width(grid, cell)
        if _distance(grid, cell, point) > 1.5 * width:
            raise ClimguiError(
                f"The point {grids.format_position(*point)} lies {_distance(grid, cell, point):,.0f} km outside "
                f"the data ({grid}). Give a latitude and a longitude within them.",
                "point",
            )
        if not all(_starts_at(field, level, cell) for field, level in fields):
            cell = (
                _wet_cell(grid, point, [self._mask(field, level, progress) for field, level in fields], width) or cell
            )
        noun = "site" if grid.sites else "cell"
        noun += "" if cell == closest else " with data"
        name = f"{grid.sites[cell[1]]}, " if grid.sites else ""
        return cell, (
            f"The nearest {noun} is {name}"
            f"{grids.format_position(*grid.position(*cell))}, {_distance(grid, cell, point):,.1f} km from the point."
        )

    def _mask(self, field: Field, level: int, progress: Progress) -> np.ndarray:
        if (field.name, level) not in self._has_data:
            self._has_data[field.name, level] = where_data(field, level, progress)
        return self._has_data[field.name, level]


def where_data(field: Field, level: int, progress: Progress) -> np.ndarray:
    """(row, column) which cells have values, judged by all steps of a small field and by a sample of a large one."""
    whole = field.whole(level)
    count = max(_SAMPLED_VALUES // (field.grid.size * len(whole.members)), _LEAST_STEPS)
    sample = whole._replace(steps=whole.steps[sample_positions(len(whole.steps), count)])
    mask = np.zeros(field.grid.shape, bool)
    for tile, _, values in read_blocks(field, sample, progress):
        mask[tile.rows] |= ~np.isnan(values).all(axis=(0, 1))
    return mask


def _closest(grid: SpatialGrid, point: tuple[float, float]) -> tuple[int, int]:
    lat, lon = grid.positions
    if grid.kind != "regular":
        row, column = grids.nearest_cell(lat, lon, point)
        return row, column
    # In every row of a regular grid the same column is the nearest.
    column = int(np.abs(grids.wrap_longitudes(lon[0] - point[1])).argmin())
    return grids.nearest_cell(lat[:, 0], lon[0, column], point)[0], column


def _distance(grid: SpatialGrid, cell: tuple[int, int], point: tuple[float, float]) -> float:
    return float(grids.great_circle_km(*grid.position(*cell), point))


def _cell_width(grid: SpatialGrid, cell: tuple[int, int]) -> float:
    """The distance to the farthest of the cells that adjoin; unlimited among sites."""
    if grid.shape[0] == 1 and grid.kind != "regular":
        return np.inf
    around = np.clip(np.add(cell, [(-1, 0), (1, 0), (0, -1), (0, 1)]), 0, np.subtract(grid.shape, 1))
    return float(np.nanmax([_distance(grid, (row, column), grid.position(*cell)) for row, column in around]))


def _starts_at(field: Field, level: int, cell: tuple[int, int]) -> bool:
    """Whether the first step has a value there, which spares most reads any search."""
    # A second chunk costs no more waiting, as another core inflates it, and the read that follows has both.
    steps = field.steps[:: field.chunks[1]][: 2 if field.chunks[1] > 1 else 1]
    first = field.whole(level)._replace(steps=steps, rows=np.array(cell[:1]), columns=np.array(cell[1:]))
    return not np.isnan(field.read(first._replace(members=first.members[:1]))[:, 0]).all()


def _wet_cell(
    grid: SpatialGrid, point: tuple[float, float], masks: list[np.ndarray], width: float
) -> tuple[int, int] | None:
    """At a coast, the cell where all have data. Inland, air temperature is not moved to the sea for the waves' sake."""
    lat, lon = grid.positions
    if not (masks := [mask for mask in masks if mask.any()]):
        return None
    if np.isfinite(width) and (shared := np.logical_and.reduce(masks)).any():
        row, column = grids.nearest_cell(lat, lon, point, shared)
        if _distance(grid, (row, column), point) <= _COAST_CELLS * width:
            return row, column
    row, column = grids.nearest_cell(lat, lon, point, np.logical_or.reduce(masks))
    return row, column
