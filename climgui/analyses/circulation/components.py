"""T-mode principal components, and the two methods that take their types from them: rotated PCA and k-means."""

from dataclasses import dataclass

import numpy as np

from climgui.analyses.circulation.classifier import Classifier, order_like
from climgui.analyses.circulation.field import StandardisedField
from climgui.analyses.circulation.params import CirculationParams
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.clustering import kmeans
from climgui.stats.decomposition import leading_signs, promax

_KEPT = 48  # components that k-means and the sparse network work on, if there are so many
_TOLERANCE = 1e-5  # of a component's residual, as a share of the first eigenvalue
_MOST_PASSES = 30


@dataclass(frozen=True, eq=False)
class Components:
    patterns: np.ndarray  # (component, cell), orthonormal
    loadings: np.ndarray  # (day, component): each day's correlation with each pattern
    variance: np.ndarray  # the share that each holds


def leading_components(field: StandardisedField, exact: int, progress: Progress) -> Components:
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


def _gram_product(field: StandardisedField, columns: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Z Q as (day, column) and Z'Z Q as (cell, column), for the field Z and the `columns` Q."""
    single, products = columns.astype(np.float32), np.empty((field.days, columns.shape[1]), np.float32)

    def work(rows: slice) -> np.ndarray:
        products[rows] = field.z[rows] @ single
        return products[rows].T @ field.z[rows]

    return products, field.total(work, progress).T


def rotated_pca(components: Components, params: CirculationParams) -> Classifier:
    """Each component's positive phase, then its negative. An odd number of types leaves out the last."""
    pairs, (found, cells) = params.pairs, components.patterns.shape
    if found < pairs:
        raise ClimguiError(
            f"Rotated PCA needs {pairs} components for {params.types} types, and the field holds only {found}. "
            f"Ask for at most {2 * found} types, or choose a larger box.",
            "types",
        )
    rotation = promax(components.loadings[:, :pairs], params.promax_power)
    positive = rotation.T @ components.patterns[:pairs] / np.sqrt(cells)
    both = np.stack([positive, -positive], axis=1).reshape(2 * pairs, cells)
    origin = [f"component {number + 1}, {phase}" for number in range(pairs) for phase in ("positive", "negative")]
    return Classifier.linear("pca", both, np.zeros(2 * pairs), origin).take(np.arange(params.types))


def require_distinct_days(components: Components, types: int) -> None:
    distinct = len(np.unique(components.loadings[:, :4].round(4), axis=0))
    if distinct < types:
        raise ClimguiError(
            f"Only {distinct} of the days' patterns differ, which cannot give {types} types. Ask for fewer types.",
            "types",
        )


def reference_centres(components: Components, types: int, progress: Progress) -> np.ndarray:
    """k-means centres from a fixed seed, the most frequent first. Other types are numbered after them."""
    labels, centres = kmeans(components.loadings, types, 0, progress=progress)
    return centres[np.argsort(-np.bincount(labels, minlength=types), kind="stable")]


def kmeans_types(components: Components, reference: np.ndarray, seed: int, progress: Progress) -> Classifier:
    """k-means of the days' loadings, numbered like the (type, component) `reference` centres."""
    centres = kmeans(components.loadings, len(reference), seed, progress=progress)[1] if seed else reference
    centres = centres[order_like(centres, reference)]
    # The nearest centre is the one with the largest x.c - |c|^2 / 2.
    projection = centres @ components.patterns / np.sqrt(components.patterns.shape[1])
    origin = [f"cluster {number}" for number in range(len(centres))]
    return Classifier.linear("kmeans", projection, -(centres**2).sum(axis=1) / 2, origin)
