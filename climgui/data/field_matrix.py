"""A variable's days as one matrix of days by cells: holes masked or filled, regridded, scaled and weighted by area."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from climgui.cf.grids import Regridding, area_weights, cell_vectors, same_cells, space_dims
from climgui.core.errors import ClimguiError
from climgui.core.machine import require_memory
from climgui.core.progress import Progress

_BLOCK_VALUES = 8_000_000
_CACHED_VALUES = 200_000
_MOST_MISSING = 0.1  # of a cell's days, and of a day's cells
_NEIGHBOURS = 8
_COPIED_BELOW = 500e6  # bytes; a source may hold on to a small array, but never to a large one
FEWEST_CELLS = 4


def row_blocks(matrix: np.ndarray, values: int = _BLOCK_VALUES) -> list[slice]:
    """Slices of rows that hold about this many `values` each."""
    rows = max(values // matrix.shape[1], 1)
    return [slice(start, min(start + rows, len(matrix))) for start in range(0, len(matrix), rows)]


@dataclass(frozen=True, eq=False)
class FieldMatrix:
    """z = (x - origin - mean) / spread * root_area, so that plain sums over cells are weighted by area.

    `standardised` keeps only each day's pattern, and `centred` keeps its strength too. Either way z² averages 1.
    """

    z: np.ndarray  # (day, cell)
    mean: np.ndarray  # (day,) over space, in the variable's units
    spread: np.ndarray  # (day,) the standard deviation over space, likewise
    root_area: np.ndarray  # (cell,); its square averages 1
    origin: np.ndarray  # (cell,) in the variable's units

    @classmethod
    def standardised(cls, matrix: np.ndarray, area: np.ndarray, progress: Progress) -> "FieldMatrix":
        """Each day less its mean over space, over its standard deviation. Products of days are then correlations.

        Overwrites the (day, cell) float32 `matrix`, since a long record on a fine grid fits in memory only once.
        """
        root_area = np.sqrt(area / area.mean()).astype(np.float32)
        share, mean, spread = (area / area.sum()).astype(np.float32), np.empty(len(matrix)), np.empty(len(matrix))

        def standardise(rows: slice) -> None:
            for part in row_blocks(matrix[rows], _CACHED_VALUES):
                block = matrix[rows][part]
                # Sums of values near 100,000 Pa would lose the weather in single precision.
                origin = block[:, :1].copy()
                block -= origin
                centre = block @ share
                block -= centre[:, None]
                block *= root_area
                deviation = np.sqrt(np.vecdot(block, block) / block.shape[1])
                block *= (1 / deviation)[:, None]
                mean[rows][part], spread[rows][part] = origin[:, 0].astype(float) + centre, deviation

        progress.map(standardise, row_blocks(matrix))
        return cls(matrix, mean, spread, root_area, np.zeros(len(area)))

    @classmethod
    def centred(
        cls, matrix: np.ndarray, area: np.ndarray, origin: np.ndarray | None = None, spread: float | None = None
    ) -> "FieldMatrix":
        """Each cell less its mean over time, and all over one `spread`. Distances between days are then their RMSE
        times sqrt(cells) / spread. New days take the `origin` and `spread` of earlier ones. Overwrites `matrix`.
        """
        root_area = np.sqrt(area / area.mean()).astype(np.float32)
        origin = (matrix.mean(axis=0, dtype=float) if origin is None else origin).astype(np.float32)
        matrix -= origin
        matrix *= root_area
        if spread is None:
            spread = float(np.sqrt(np.vecdot(matrix, matrix).sum(dtype=float) / matrix.size)) or 1.0
        matrix /= np.float32(spread)
        return cls(matrix, np.zeros(len(matrix)), np.full(len(matrix), spread), root_area, origin.astype(float))

    def take(self, days: np.ndarray | slice) -> "FieldMatrix":
        return replace(self, z=self.z[days], mean=self.mean[days], spread=self.spread[days])

    def lengths(self) -> np.ndarray:
        """(day,) the root mean square of z, which is 1 for standardised days."""
        return np.sqrt(np.vecdot(self.z, self.z) / self.cells)

    def weighted_means(self, shares: np.ndarray, progress: Progress) -> np.ndarray:
        """(column, cell) means in the variable's units, for (day, column) `shares` that add up to 1 in each column."""
        departures = self.combine(shares * self.spread[:, None], progress) / self.root_area
        return departures + (self.mean @ shares)[:, None] + self.origin

    @property
    def days(self) -> int:
        return self.z.shape[0]

    @property
    def cells(self) -> int:
        return self.z.shape[1]

    def project(self, patterns: np.ndarray, progress: Progress) -> np.ndarray:
        """Each day's product with each pattern, as (day, pattern)."""
        columns = np.ascontiguousarray(patterns.T, np.float32)
        return np.concatenate(progress.map(lambda rows: self.z[rows] @ columns, row_blocks(self.z)))

    def combine(self, weights: np.ndarray, progress: Progress) -> np.ndarray:
        """For each column of `weights`, the weighted sum of the days, as (column, cell)."""
        weights = weights.astype(np.float32)
        return self.total(lambda rows: weights[rows].T @ self.z[rows], progress)

    def total(self, work: Callable[[slice], np.ndarray], progress: Progress) -> np.ndarray:
        """The sum of `work` over blocks of days, in double precision and in a fixed order."""
        parts = progress.stream(work, row_blocks(self.z, 4 * _BLOCK_VALUES))
        total = next(parts).astype(float)
        for part in parts:
            total += part
        return total

    def physical(self, rows: slice) -> np.ndarray:
        """These days in their own units, less the origin and the mean of the whole record."""
        values = self.z[rows] * self.spread[rows, None].astype(np.float32)
        values /= self.root_area
        values += (self.mean[rows, None] - self.mean.mean()).astype(np.float32)
        return values


def side_by_side(fields: Sequence[FieldMatrix]) -> tuple[FieldMatrix, list[FieldMatrix]]:
    """Fields of the same days as one matrix in which each counts equally, and each as a view of its own columns.

    Only the views know their units: the joint matrix has the `mean` and `spread` of the first.
    """
    if len(fields) == 1:
        return fields[0], list(fields)
    z = np.hstack([field.z for field in fields])
    ends, parts = np.cumsum([field.cells for field in fields]), []
    for field, end in zip(fields, ends, strict=True):
        weight, columns = np.float32(np.sqrt(ends[-1] / len(fields) / field.cells)), z[:, end - field.cells : end]
        columns *= weight
        parts.append(replace(field, z=columns, root_area=field.root_area * weight))
    root_area, origin = np.hstack([part.root_area for part in parts]), np.hstack([part.origin for part in parts])
    return replace(fields[0], z=z, root_area=root_area, origin=origin), parts


def relative_areas(variable: xr.DataArray, cells: np.ndarray) -> np.ndarray:
    """(cell,) the areas of these `cells` of a variable's grid, with a mean of 1. None is quite 0, even at a pole."""
    area = area_weights(variable).ravel()[cells]
    return np.maximum(area / area.mean(), 1e-6)


@dataclass(frozen=True, eq=False)
class GridCells:
    """Where the columns of a field's matrix lie on its grid."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    coords: dict[str, xr.Variable]
    index: np.ndarray

    @classmethod
    def of(cls, grid: xr.DataArray, index: np.ndarray) -> "GridCells":
        dims = space_dims(grid)
        coords = {name: grid[name].variable for name in ("lat", "lon", "site") if name in grid.coords}
        return cls(dims, tuple(grid.sizes[dim] for dim in dims), coords, index)

    def on_grid(self, dims: tuple[str, ...], values: np.ndarray, attrs: dict[str, str]) -> tuple:
        """A variable on the whole grid, with NaN in masked cells."""
        whole = np.full((*values.shape[:-1], int(np.prod(self.shape))), np.nan, values.dtype)
        whole[..., self.index] = values
        return (*dims, *self.dims), whole.reshape((*values.shape[:-1], *self.shape)), attrs


@dataclass(frozen=True, eq=False)
class FilledMatrix:
    """A matrix with no holes, and the days and cells of the variable that it holds."""

    matrix: np.ndarray
    days: np.ndarray
    cells: np.ndarray


def mask_and_fill(variable: xr.DataArray, progress: Progress) -> FilledMatrix:
    """A (time, space) variable without the cells and days that lack over 10%, and with other holes filled.

    Members, if there are several, follow each other as further days. A large variable's own memory is overwritten.
    """
    values = variable.to_numpy().reshape(variable.sizes.get("member", 1) * variable.sizes["time"], -1)
    matrix = np.array(values, np.float32, order="C", copy=True if values.nbytes < _COPIED_BELOW else None)
    days, cells, holes = _usable(matrix, str(variable.name), progress)
    if (len(days), len(cells)) != matrix.shape:
        packed = matrix.reshape(-1)[: len(days) * len(cells)].reshape(len(days), len(cells))
        for rows in row_blocks(packed):  # in order, since each block moves onto the ones before
            progress.check()
            packed[rows] = matrix[days[rows]].take(cells, axis=1)
        matrix = packed
    if holes:
        _fill(matrix, cell_vectors(variable)[cells], progress)
        progress.note(f"{holes:,} missing values were filled from the anomalies of the nearest cells on that day.")
    return FilledMatrix(matrix, days, cells)


def _usable(matrix: np.ndarray, name: str, progress: Progress) -> tuple[np.ndarray, np.ndarray, int]:
    """The days and cells to keep, and the number of holes among them."""

    def count(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        absent = ~np.isfinite(matrix[rows])
        present = ~absent.all(axis=1)
        return present, absent[present].sum(axis=0) if absent.any() else np.zeros(matrix.shape[1], int)

    def judge(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        block = matrix[rows] if len(cells) == matrix.shape[1] else matrix[rows].take(cells, axis=1)
        varies = np.fmax.reduce(block, axis=1) > np.fmin.reduce(block, axis=1)
        return (~np.isfinite(block)).sum(axis=1) if absences.any() else np.zeros(len(block), int), varies

    by_day, by_cell = zip(*progress.part(0, 0.5).map(count, row_blocks(matrix)), strict=True)
    present, absences = np.concatenate(by_day), np.sum(by_cell, axis=0)
    cells = np.flatnonzero((absences <= _MOST_MISSING * present.sum()) & present.any())
    if len(cells) < FEWEST_CELLS:
        raise ClimguiError(
            f"{name} has data on nine days in ten at {len(cells)} cells, and a pattern needs {FEWEST_CELLS}. "
            "Choose another box or period.",
            "box",
            "period",
        )
    lacking, varies = map(np.concatenate, zip(*progress.part(0.5, 1).map(judge, row_blocks(matrix)), strict=True))
    whole = present & (lacking <= _MOST_MISSING * len(cells))
    days = np.flatnonzero(whole & varies)
    if not len(days):
        raise ClimguiError(
            f"{name} has no day that is nearly complete and differs from cell to cell, so it has no patterns. "
            "Choose another variable or a longer period.",
            "var",
            "period",
        )
    if masked := (absences < present.sum()).sum() - len(cells):  # the reader tells of those that have no value at all
        progress.note(f"{masked:,} of {matrix.shape[1]:,} cells are masked: they lack more than 10% of the days.")
    if thin := (~whole).sum():
        progress.note(f"{thin:,} of {len(matrix):,} days are left out: they lack more than 10% of the cells.")
    if flat := (whole & ~varies).sum():
        progress.note(f"{flat:,} of {len(matrix):,} days are left out: they have the same value in every cell.")
    return days, cells, int(lacking[days].sum())


def _fill(matrix: np.ndarray, positions: np.ndarray, progress: Progress) -> None:
    """A hole gets its cell's mean plus its neighbours' mean anomaly, or the day's where they are missing too."""
    from scipy.spatial import KDTree

    sums, counts = np.zeros(matrix.shape[1]), np.zeros(matrix.shape[1])
    for rows in row_blocks(matrix):
        progress.check()
        known = np.isfinite(matrix[rows])
        sums += matrix[rows].sum(axis=0, where=known, dtype=float)
        counts += known.sum(axis=0)
    mean = sums / np.maximum(counts, 1)
    nearest = KDTree(positions).query(positions, min(_NEIGHBOURS + 1, len(positions)))[1]
    for day in matrix:
        progress.check()
        known = np.isfinite(day)
        if not known.all():
            anomaly, around = np.where(known, day - mean, 0), nearest[~known]
            found = known[around].sum(axis=1)
            local = anomaly[around].sum(axis=1) / np.maximum(found, 1)
            day[~known] = mean[~known] + np.where(found, local, anomaly[known].mean())


def regrid(matrix: np.ndarray, source: np.ndarray, target: np.ndarray, progress: Progress) -> np.ndarray:
    """(day, cell) values from one set of `cell_vectors` to another."""
    if same_cells(source, target):
        return matrix
    require_memory(matrix.nbytes + 4 * len(matrix) * len(target), "Regridding these days", "Choose a shorter period.")
    regridding = Regridding.between(source, target)
    if outside := regridding.outside.sum():
        raise ClimguiError(
            f"{outside:,} of the saved types' {len(target):,} cells lie more than one cell away from these data. "
            "Give data that cover the types' region."
        )
    if not regridding.copied.all():
        progress.note(f"The field was interpolated from {len(source):,} cells to the types' {len(target):,}.")
    moved = np.empty((len(matrix), len(target)), np.float32)

    def move(rows: slice) -> None:
        moved[rows] = regridding.apply(matrix[rows])

    progress.map(move, row_blocks(matrix, 1_000_000))
    return moved
