"""The leading principal components of a field's matrix, at any size of grid and record."""

from dataclasses import dataclass

import numpy as np

from climgui.core.progress import Progress
from climgui.data.field_matrix import FieldMatrix
from climgui.stats.decomposition import leading_signs

_KEPT = 48  # components, if there are so many
_TOLERANCE = 1e-5  # of a component's residual, as a share of the first eigenvalue
_MOST_PASSES = 30


@dataclass(frozen=True, eq=False)
class Components:
    patterns: np.ndarray  # (component, cell), orthonormal
    loadings: np.ndarray  # (day, component): z . pattern / sqrt(cells), their correlation for a standardised day
    variance: np.ndarray  # the share that each holds


def leading_components(field: FieldMatrix, exact: int, progress: Progress) -> Components:
    """The leading components, of which the first `exact` are converged, by block Lanczos iteration.

    Each pass reads the field once, and no matrix of days by days or cells by cells is formed.
    """
    block = min(max(exact + 10, _KEPT // 2), field.cells)
    # Sums of days start near the answer. The seed is fixed, because components do not depend on chance.
    random = np.random.default_rng(0)
    sample = field.z[:: max(field.days // 512, 1)]
    fresh = sample.T @ random.standard_normal((len(sample), block), np.float32)
    basis, images, loadings = np.empty((field.cells, 0)), np.empty((field.cells, 0)), []
    for done in range(_MOST_PASSES):
        fresh = _orthonormal(fresh[:, : field.cells - basis.shape[1]], basis)
        products, image = _gram_product(field, fresh, progress.part(1 - 0.7**done, 1 - 0.7 ** (done + 1)))
        basis, images, fresh = np.hstack([basis, fresh]), np.hstack([images, image]), image
        loadings.append(products)
        values, vectors = np.linalg.eigh(basis.T @ images)
        values, vectors = values[::-1], vectors[:, ::-1]
        residuals = images @ vectors[:, :exact] - basis @ (vectors[:, :exact] * values[:exact])
        converged = done >= 2 and np.linalg.norm(residuals, axis=0).max() < _TOLERANCE * values[0]
        if converged or basis.shape[1] == field.cells:
            break
    kept = min(max(_KEPT, 2 * exact), int((values > 1e-6 * values[0]).sum()))
    scores = np.hstack(loadings) @ vectors[:, :kept] / np.sqrt(field.cells)
    signs = leading_signs(scores)
    return Components((basis @ (vectors[:, :kept] * signs)).T, scores * signs, values[:kept] / field.z.size)


def _orthonormal(columns: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Twice, because once leaves rounding errors that grow from pass to pass."""
    for _ in range(2):
        columns = np.linalg.qr(columns - basis @ (basis.T @ columns))[0]
    return columns


def _gram_product(field: FieldMatrix, columns: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Z Q as (day, column) and Z'Z Q as (cell, column), for the field Z and the `columns` Q."""
    single, products = columns.astype(np.float32), np.empty((field.days, columns.shape[1]), np.float32)

    def work(rows: slice) -> np.ndarray:
        products[rows] = field.z[rows] @ single
        return products[rows].T @ field.z[rows]

    return products, field.total(work, progress).T
