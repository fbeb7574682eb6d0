"""Bringing another grid's days onto the cells of saved types."""

import numpy as np

from climgui.analyses.circulation.field import row_blocks
from climgui.cf.grids import Regridding, same_cells
from climgui.core.errors import ClimguiError
from climgui.core.memory import require_memory
from climgui.core.progress import Progress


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
