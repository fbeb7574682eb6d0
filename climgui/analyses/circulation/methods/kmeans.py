"""k-means of the days' loadings on the leading components."""

from typing import Any

from climgui.analyses.circulation.classifier import LinearClassifier, by_frequency
from climgui.analyses.circulation.training import TrainingDays
from climgui.core.progress import Progress
from climgui.stats.annealing import annealed_kmeans
from climgui.stats.clustering import kmeans, nearest_centre


def fit(days: TrainingDays, progress: Progress) -> LinearClassifier:
    """The most frequent type comes first."""
    if days.params.search == "quick" and days.rows is None:
        centres = kmeans(days.loadings, days.types, days.params.seed, progress=progress)[1]
    else:
        centres = annealed_kmeans(days.loadings, days.types, days.random("kmeans"), progress, days.effort)
    centres = centres[by_frequency(nearest_centre(days.loadings, centres), days.types)]
    return LinearClassifier.of_centres("kmeans", centres, days.patterns, [f"cluster {k}" for k in range(days.types)])


def describe(params: dict[str, Any], count: int) -> str:
    search = (
        "annealed from the best of a genetic search" if params.get("search") == "thorough" else "the best of 10 starts"
    )
    return f"k-means on the leading components, {search}, gave {count} types."
