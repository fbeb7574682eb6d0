"""Masking cells, leaving out days and filling what holes remain."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from climgui.analyses.circulation.field import row_blocks
from climgui.cf.grids import cell_vectors
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

_MOST_MISSING = 0.1  # of a cell's days, and of a day's cells
_NEIGHBOURS = 8
_COPIED_BELOW = 500e6  # bytes; a source may hold on to a small array, but never to a large one
FEWEST_CELLS = 4


@dataclass(frozen=True, eq=False)
class Complete:
    """A matrix with no holes, and the days and cells of the variable that it holds."""

    matrix: np.ndarray
    days: np.ndarray
    cells: np.ndarray


def complete(variable: xr.DataArray, progress: Progress) -> Complete:
    """A large variable's own memory is used, and overwritten."""
    values = variable.to_numpy().reshape(len(variable), -1)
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
    return Complete(matrix, days, cells)


def _usable(matrix: np.ndarray, name: str, progress: Progress) -> tuple[np.ndarray, np.ndarray, int]:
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
            "Choose another box or period."
        )
    lacking, varies = map(np.concatenate, zip(*progress.part(0.5, 1).map(judge, row_blocks(matrix)), strict=True))
    whole = present & (lacking <= _MOST_MISSING * len(cells))
    days = np.flatnonzero(whole & varies)
    if not len(days):
        raise ClimguiError(
            f"{name} has no day that is nearly complete and differs from cell to cell, so it has no patterns. "
            "Choose another variable or a longer period."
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
