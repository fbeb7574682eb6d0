"""Rotated T-mode principal components, each of which gives two types."""

from typing import Any

import numpy as np

from climgui.analyses.circulation.classifier import LinearClassifier
from climgui.analyses.circulation.training import TrainingDays
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.decomposition import promax


def fit(days: TrainingDays, progress: Progress) -> LinearClassifier:
    """Each component's positive phase, then its negative. An odd number of types leaves out the last."""
    pairs, (found, cells) = (days.types + 1) // 2, days.patterns.shape
    if found < pairs:
        raise ClimguiError(
            f"Rotated PCA needs {pairs} components for {days.types} types, and the field holds only {found}. "
            f"Ask for at most {2 * found} types, or choose a larger box.",
            "types",
        )
    rotation = promax(days.loadings[:, :pairs], days.params.promax_power)
    positive = rotation.T @ days.patterns[:pairs] / np.sqrt(cells)
    both = np.stack([positive, -positive], axis=1).reshape(2 * pairs, cells)
    origin = [f"component {number + 1}, {phase}" for number in range(pairs) for phase in ("positive", "negative")]
    return LinearClassifier.of("pca", both, np.zeros(2 * pairs), origin).take(np.arange(days.types))


def describe(params: dict[str, Any], count: int) -> str:
    return (
        f"The loadings of {(count + 1) // 2} T-mode principal components were rotated by varimax with "
        f"Kaiser normalisation and then promax of power {params['promax_power']}, and each gave two types."
    )
