"""A self-organising map: types on a rectangular lattice, on which neighbours look alike."""

from dataclasses import replace
from typing import Any

from climgui.analyses.circulation.classifier import LinearClassifier
from climgui.analyses.circulation.training import TrainingDays
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.stats.som import batch_som, lattice_shape, topographic_error


def fit(days: TrainingDays, progress: Progress) -> LinearClassifier:
    """The types are numbered row by row."""
    rows, columns = lattice_shape(days.types)
    nodes = batch_som(days.loadings, rows, columns, progress)
    origin = [f"row {k // columns + 1}, column {k % columns + 1}" for k in range(days.types)]
    error = 100 * topographic_error(days.loadings, nodes, columns)
    record = {"topographic_error": ((), error, described("Days whose two nearest nodes are not neighbours", "%"))}
    return replace(LinearClassifier.of_centres("som", nodes, days.patterns, origin), record=record)


def describe(params: dict[str, Any], count: int) -> str:
    rows, columns = lattice_shape(count)
    return (
        f"A self-organising map of {rows} by {columns} nodes was started on the plane of the first two components and "
        "trained by the batch algorithm, with a Gaussian neighbourhood that shrank to 0.3 nodes."
    )
