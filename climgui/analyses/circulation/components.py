"""T-mode principal components, and the two methods that take their types from them: rotated PCA and k-means."""

import numpy as np

from climgui.analyses.circulation.classifier import Classifier, order_like
from climgui.analyses.circulation.params import CirculationParams
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.field_components import Components
from climgui.stats.clustering import kmeans
from climgui.stats.decomposition import promax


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
