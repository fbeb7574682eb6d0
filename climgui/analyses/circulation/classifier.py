"""Types as patterns: how days are scored on them, and how they are ranked, matched and judged."""

from dataclasses import dataclass, replace

import numpy as np

from climgui.core.progress import Progress
from climgui.data.field_matrix import FieldMatrix

_TRUE_POSITIVE = 0.8  # the least congruence of a day with its type


@dataclass(frozen=True, eq=False)
class Classifier:
    """A type's score is `(response(field . projection + offset) - centre) / scale`.

    The response is a ReLU for the autoencoder, nothing for PCA, and 1 for the largest for k-means. A negative
    scale makes the negative phase of a node.
    """

    method: str
    projection: np.ndarray  # (type, cell), acting on `FieldMatrix.z`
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

    def scores(self, field: FieldMatrix, progress: Progress) -> np.ndarray:
        """(day, type) each day's score on each type."""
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
    """(..., type) the scores that pass the threshold, and 0 for the others."""
    return np.where(scores > np.float32(threshold), scores, np.float32(0))


def strongest(weights: np.ndarray) -> np.ndarray:
    """Each day's type of largest weight, or -1."""
    return np.where(weights.any(axis=-1), weights.argmax(axis=-1), -1)


def node_scaling(activity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(node,) the mean of (day, node) `activity`, and its largest distance from that mean."""
    centre = activity.mean(axis=0, dtype=float)
    return centre, np.maximum(np.abs(activity - centre).max(axis=0), 1e-30)


def unit_rows(patterns: np.ndarray) -> np.ndarray:
    """Rows of length 1, whose products are congruences. An empty row stays zero."""
    return patterns / np.maximum(np.linalg.norm(patterns, axis=-1, keepdims=True), 1e-30)


def true_positives_of(members: np.ndarray, congruence: np.ndarray) -> np.ndarray:
    """From (day, type) arrays, in per cent of each type's days. NaN for a type without days."""
    days = np.where(members.any(axis=0), members.sum(axis=0), np.nan)
    return 100 * (members & (congruence >= _TRUE_POSITIVE)).sum(axis=0) / days


def greedy_ranking(fit: np.ndarray, patterns: np.ndarray, count: int, max_congruence: float) -> np.ndarray:
    """The best `count` candidates, best first. `fit` is how well each serves each day, as (day, candidate).

    Each next one adds most to the days' best fit so far. A near-duplicate of an earlier one is taken only when
    nothing else is left, and then the least congruent.
    """
    congruence = unit_rows(patterns) @ unit_rows(patterns).T
    best, nearest, chosen = np.zeros((len(fit), 1), fit.dtype), np.full(len(patterns), -1.0), []
    for _ in range(min(count, len(patterns))):
        distinct = nearest <= max_congruence
        gain = np.maximum(fit - best, 0).sum(axis=0)
        pick = int(np.argmax(np.where(distinct, gain, -1)) if distinct.any() else np.argmin(nearest))
        chosen.append(pick)
        best, nearest = np.maximum(best, fit[:, [pick]]), np.maximum(nearest, congruence[pick])
        nearest[pick] = np.inf
    return np.array(chosen, int)


def closest_pair(patterns: np.ndarray) -> float:
    """The largest congruence between two patterns that are not empty."""
    units = unit_rows(patterns[patterns.any(axis=1)])
    return float((units @ units.T)[np.triu_indices(len(units), 1)].max()) if len(units) > 1 else np.nan


def match_types(congruence: np.ndarray) -> np.ndarray:
    """For each row its own column, so that the congruences add up to most; -1 once the columns run out."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(congruence, maximize=True)
    partner = np.full(len(congruence), -1)
    partner[rows] = columns
    return partner


def order_like(patterns: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The order that puts each pattern in the place of its match. Those without one come last."""
    partner = match_types(unit_rows(patterns) @ unit_rows(reference).T)
    return np.argsort(np.where(partner < 0, len(reference), partner), kind="stable")
