"""The cell for a point: the nearest on the sphere that has data."""

from collections.abc import Sequence

import numpy as np

from climgui.cf import grids
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.blocks import read_tile, tiles_of
from climgui.io.layout.fields import Field, sample_positions
from climgui.io.layout.grid import SpatialGrid

_SAMPLED_VALUES, _LEAST_STEPS = 4_000_000, 16
_COAST_CELLS = 3  # how far a point moves so that every variable has data


class NearestCells:
    """Remembers where each field has data. That does not depend on the period, so neither does the cell."""

    def __init__(self) -> None:
        self._has_data: dict[tuple[str, int], np.ndarray] = {}
        self._last: dict[tuple[object, ...], tuple[tuple[int, int], str]] = {}

    def find(
        self, fields: Sequence[tuple[Field, int]], point: tuple[float, float], progress: Progress
    ) -> tuple[tuple[int, int], str]:
        """For fields on one grid, each with its level. Gives the cell and a note about it."""
        key = (point, *((field.name, level) for field, level in fields))
        if (found := self._last.get(key)) is None:
            found = self._search(fields, point, progress)
            self._last = dict([*list(self._last.items())[-15:], (key, found)])
        return found

    def _search(
        self, fields: Sequence[tuple[Field, int]], point: tuple[float, float], progress: Progress
    ) -> tuple[tuple[int, int], str]:
        grid = fields[0][0].grid
        cell = closest = _closest(grid, point)
        width = _cell_width(grid, cell)
        if _distance(grid, cell, point) > 1.5 * width:
            raise ClimguiError(
                f"The point {grids.format_position(*point)} lies {_distance(grid, cell, point):,.0f} km outside "
                f"the data ({grid}). Give LAT,LON within them."
            )
        if not all(_starts_at(field, level, cell) for field, level in fields):
            cell = (
                _wet_cell(grid, point, [self._mask(field, level, progress) for field, level in fields], width) or cell
            )
        noun = "site" if grid.sites else "cell"
        name = f"{grid.sites[cell[1]]}, " if grid.sites else ""
        return cell, (
            f"The nearest {noun}{' with data' * (cell != closest)} is {name}"
            f"{grids.format_position(*grid.position(*cell))}, {_distance(grid, cell, point):,.1f} km from the point."
        )

    def _mask(self, field: Field, level: int, progress: Progress) -> np.ndarray:
        """Judged by all steps of a small field, and by steps spread over a large one."""
        if (field.name, level) not in self._has_data:
            whole = field.whole(level)
            count = max(_SAMPLED_VALUES // (field.grid.size * len(whole.members)), _LEAST_STEPS)
            sample = whole._replace(steps=whole.steps[sample_positions(len(whole.steps), count)])
            mask = np.zeros(field.grid.shape, bool)
            for tile in tiles_of(field, sample):
                for _, values in read_tile(field, sample, tile):
                    progress.check()
                    mask[tile.rows] |= ~np.isnan(values).all(axis=(0, 1))
            self._has_data[field.name, level] = mask
        return self._has_data[field.name, level]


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
    first = field.whole(level)._replace(steps=field.steps[:1], rows=np.array(cell[:1]), columns=np.array(cell[1:]))
    return not np.isnan(field.read(first._replace(members=first.members[:1]))).all()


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
