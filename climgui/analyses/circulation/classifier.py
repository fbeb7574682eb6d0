"""What a method has learnt, in the one form that scores both its own days and new ones."""

from dataclasses import dataclass, replace

import numpy as np

from climgui.analyses.circulation.field import Field
from climgui.core.progress import Progress


@dataclass(frozen=True, eq=False)
class Classifier:
    """A type's score is `(response(field . projection + offset) - centre) / scale`.

    The response is a ReLU for the autoencoder, nothing for PCA, and 1 for the largest for k-means. A negative
    scale makes the negative phase of a node.
    """

    method: str
    projection: np.ndarray  # (type, cell), acting on `Field.z`
    offset: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    origin: np.ndarray  # the node, component or cluster behind each type, as text
    physical: bool = False  # the projection acts on the field in its own units

    @classmethod
    def linear(
        cls, method: str, projection: np.ndarray, offset: np.ndarray, origin: list[str], physical: bool = False
    ) -> "Classifier":
        count = len(projection)
        return cls(
            method, projection.astype(np.float32), offset, np.zeros(count), np.ones(count), np.array(origin), physical
        )

    def __len__(self) -> int:
        return len(self.projection)

    def take(self, types: np.ndarray) -> "Classifier":
        names = ("projection", "offset", "centre", "scale", "origin")
        return replace(self, **{name: getattr(self, name)[types] for name in names})

    def scores(self, field: Field, progress: Progress) -> np.ndarray:
        """As (day, type)."""
        response = field.project(self.projection, progress).astype(float)
        if self.physical:
            level = self.projection.astype(float) @ field.root_area
            response = response * field.spread[:, None] + field.mean[:, None] * level
        response += self.offset
        if self.method == "autoencoder":
            response = np.maximum(response, 0)
        elif self.method == "kmeans":
            response = np.eye(len(self))[response.argmax(axis=1)]
        return ((response - self.centre) / self.scale).astype(np.float32)


def weights_of(scores: np.ndarray, threshold: float) -> np.ndarray:
    """A day's score where it is of the type, and 0 elsewhere."""
    return np.where(scores > np.float32(threshold), scores, np.float32(0))


def strongest(weights: np.ndarray) -> np.ndarray:
    """Each day's type of largest weight, or -1."""
    return np.where(weights.any(axis=-1), weights.argmax(axis=-1), -1)


def node_scaling(activity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and scale that z-score each node and divide it by its largest absolute value."""
    centre = activity.mean(axis=0, dtype=float)
    return centre, np.maximum(np.abs(activity - centre).max(axis=0), 1e-30)
