"""k-means on the components together with what they predict of a local variable.

The prediction is linear in the field, so a new day is classified from its field alone.
"""

from typing import Any

import numpy as np

from climgui.analyses.circulation.classifier import LinearClassifier
from climgui.analyses.circulation.training import TrainingDays
from climgui.core.progress import Progress
from climgui.stats.annealing import annealed_kmeans
from climgui.stats.decomposition import principal_axes

_RIDGE = 1e-4  # of the components' summed squares


def fit(days: TrainingDays, progress: Progress) -> LinearClassifier:
    """The types are in order of the first guide's predicted mean, the lowest first."""
    assert days.guide is not None
    centred, weight = days.loadings - days.loadings.mean(axis=0), days.params.guide_weight
    slopes = _ridge_slopes(centred, days.guide)
    # Distances count the loadings and the predictions, each scaled to its share of the variance.
    products, predicted = centred.T @ centred, slopes @ slopes.T
    stretch = weight * np.trace(products) / max((products * predicted).sum(), 1e-30)
    mapping = np.linalg.cholesky((1 - weight) * np.eye(len(slopes)) + stretch * predicted)
    mapping = mapping @ principal_axes(centred @ mapping)[1]
    middle = days.loadings.mean(axis=0) @ mapping
    centres = middle + annealed_kmeans(centred @ mapping, days.types, days.random("guided"), progress, days.effort)
    centres = centres[np.argsort(centres @ np.linalg.solve(mapping, slopes[:, 0]))]
    origin = [f"cluster {k}" for k in range(days.types)]
    return LinearClassifier.of_centres("guided", centres, mapping.T @ days.patterns, origin)


def _ridge_slopes(centred: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """(component, series) the regression of each series on the loadings, with missing values as no anomaly."""
    known = np.isfinite(guide)
    rows = centred[known.any(axis=1)]
    products = rows.T @ rows
    ridge = (_RIDGE * np.trace(products) + 1e-30) * np.eye(len(products))
    return np.linalg.solve(products + ridge, centred.T @ np.where(known, guide, 0))


def describe(params: dict[str, Any], count: int) -> str:
    return (
        f"{count} guided types came from annealed k-means on the leading components together with their ridge "
        f"regression for the anomalies of the guide, which held {100 * params['guide_weight']:g}% of the variance."
    )
