"""Where a variable's values lie. Every layout is held as rows by columns; sites form a single row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from climgui.cf import grids
from climgui.core.formatting import counted

Kind = Literal["point", "sites", "cells", "regular", "curvilinear"]  # cells: a grid stored as a list


@dataclass(frozen=True, eq=False)
class Grid:
    kind: Kind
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
        if self.lat is None or self.lon is None or self.kind in ("point", "sites"):
            return np.ones(self.shape)
        if self.kind != "cells":
            return grids.cell_areas(self.lat, self.lon)
        circles, circle, counts = np.unique(self.lat, return_inverse=True, return_counts=True)
        if 4 * len(circles) > self.size:  # a mesh, whose cells are taken to be alike
            return np.ones(self.shape)
        return (grids.cell_areas(circles, np.zeros(1))[:, 0] / counts)[circle][None]

    def matches(self, other: Grid) -> bool:
        if self is other:
            return True
        if (self.kind, self.shape, self.sites) != (other.kind, other.shape, other.sites):
            return False
        if self.lat is None or other.lat is None:
            return True
        (lat, lon), (other_lat, other_lon) = self.positions, other.positions
        return not (
            (np.abs(lat - other_lat) > 1e-3).any() or (np.abs((lon - other_lon + 180) % 360 - 180) > 1e-3).any()
        )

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

    grid: Grid
    dims: tuple[str | None, str | None]  # of the rows and the columns
    rows: np.ndarray  # where each of the grid's rows is stored
    columns: np.ndarray

    @classmethod
    def in_order(cls, grid: Grid, dims: tuple[str | None, str | None] = (None, None)) -> StoredGrid:
        return cls(grid, dims, np.arange(grid.shape[0]), np.arange(grid.shape[1]))


def point_grid(lat: float | None = None, lon: float | None = None) -> Grid:
    if lat is None or lon is None or np.isnan(lat + lon):
        return Grid("point", (1, 1))
    return Grid("point", (1, 1), np.array([lat], float), signed_longitudes(np.array([lon], float)))


def signed_longitudes(lon: np.ndarray) -> np.ndarray:
    return np.where(lon > 180, lon - 360, lon)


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
    return StoredGrid(Grid("regular", (len(rows), len(columns)), lat[rows], east.round(9)), dims, rows, columns)
