"""The registry of methods. Each is a module of this folder, which is imported when it is first used."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from climgui.analyses.circulation.classifier import Classifier
    from climgui.analyses.circulation.training import TrainingDays
    from climgui.core.progress import Progress


class Method(NamedTuple):
    title: str
    overlaps: bool = False  # a day may have several types or none, by a threshold on its scores
    fitted: bool = True  # its types depend on the days that it is given


class Implementation(Protocol):
    def fit(self, days: TrainingDays, progress: Progress, /) -> Classifier: ...

    def describe(self, params: dict[str, Any], count: int, /) -> str:
        """For a paper's methods section, from the recorded options and the number of types found."""


METHODS = {
    "autoencoder": Method("Autoencoder", overlaps=True),
    "pca": Method("Rotated PCA", overlaps=True),
    "kmeans": Method("k-means"),
    "som": Method("Self-organising map"),
    "jenkinson": Method("Jenkinson-Collison", fitted=False),
    "guided": Method("Guided k-means"),
    "table": Method("Given catalogue", fitted=False),
}
# The first of these that is run numbers the types, and the others' types take the numbers of their matches.
NUMBERING = ("som", "guided", "kmeans", "autoencoder", "pca", "jenkinson", "table")


def implementation(method: str) -> Implementation:
    return import_module(f"{__name__}.{method}")
