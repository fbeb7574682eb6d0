"""Daily fields as one matrix of days by cells, each day standardised over space."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from climgui.core.progress import Progress

_BLOCK_VALUES = 8_000_000
_CACHED_VALUES = 200_000


def row_blocks(matrix: np.ndarray, values: int = _BLOCK_VALUES) -> list[slice]:
    rows = max(values // matrix.shape[1], 1)
    return [slice(start, min(start + rows, len(matrix))) for start in range(0, len(matrix), rows)]


@dataclass(frozen=True, eq=False)
class Field:
    """`z` is the standardised field times `root_area`, so that plain sums over cells are weighted by area."""

    z: np.ndarray
    mean: np.ndarray  # of each day, over space
    spread: np.ndarray  # each day's standard deviation over space
    root_area: np.ndarray  # its square averages 1

    @classmethod
    def standardising(cls, matrix: np.ndarray, area: np.ndarray, progress: Progress) -> "Field":
        """Works in `matrix` itself, since a long record on a fine grid fits in memory only once."""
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
        return cls(matrix, mean, spread, root_area)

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
        """These days in their own units, less the mean of the whole record."""
        values = self.z[rows] * self.spread[rows, None].astype(np.float32)
        values /= self.root_area
        values += (self.mean[rows, None] - self.mean.mean()).astype(np.float32)
        return values


def unit_rows(patterns: np.ndarray) -> np.ndarray:
    """Rows of length 1, whose products are congruences. An empty row stays zero."""
    return patterns / np.maximum(np.linalg.norm(patterns, axis=-1, keepdims=True), 1e-30)
