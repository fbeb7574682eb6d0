"""Types as patterns: how days are scored on them, and how they are ranked, matched and judged."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from climgui.analyses.circulation.days import Days
from climgui.analyses.circulation.methods import METHODS
from climgui.core.progress import Progress
from climgui.data.field_components import Components

_TRUE_POSITIVE = 0.8  # the least congruence of a day with its type


@dataclass(frozen=True, eq=False, kw_only=True)
class Classifier:
    """One method's types. Every array of a subclass has the types along its first axis."""

    method: str
    origin: np.ndarray  # the node, component or cluster behind each type, as text
    names: np.ndarray  # empty text for a type that is known by its number
    record: dict[str, Any] = field(default_factory=dict)  # result variables that tell how the types were found

    def __len__(self) -> int:
        return len(self.origin)

    def take(self, types: np.ndarray) -> Self:
        arrays: dict[str, Any] = {name: v[types] for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    def responses(self, days: Days, progress: Progress, components: Components | None = None) -> np.ndarray:
        """(day, type) how well each type suits each day. The days' `components` save a pass over the field."""
        raise NotImplementedError

    def scores(self, responses: np.ndarray) -> np.ndarray:
        """(day, type) 1 for the type that suits the day best, and 0 for the others."""
        return one_hot(nearest(responses), len(self))


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearClassifier(Classifier):
    """A type's response is `(day . projection + offset - centre) / scale`. A negative scale makes a negative phase."""

    projection: np.ndarray  # (type, cell), acting on `FieldMatrix.z`
    offset: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    physical: bool = False  # the projection acts on the field in its own units

    @classmethod
    def of(cls, method: str, projection: np.ndarray, offset: np.ndarray, origin: list[str], **more: Any) -> Self:
        count = len(projection)
        plain: dict[str, Any] = {"centre": np.zeros(count), "scale": np.ones(count), "names": np.full(count, "")} | more
        return cls(
            method=method, projection=projection.astype(np.float32), offset=offset, origin=np.array(origin), **plain
        )

    @classmethod
    def of_centres(cls, method: str, centres: np.ndarray, patterns: np.ndarray, origin: list[str]) -> Self:
        """Days go to the nearest of the (type, column) `centres`, where a day's columns are its loadings on the
        (column, cell) `patterns`. That is the centre with the largest x.c - |c|² / 2.
        """
        return cls.of(method, centres @ patterns / np.sqrt(patterns.shape[1]), -(centres**2).sum(axis=1) / 2, origin)

    def responses(self, days: Days, progress: Progress, components: Components | None = None) -> np.ndarray:
        matrix = days.matrix
        if components is None or self.physical:
            products = matrix.project(self.projection, progress).astype(float)
        else:
            products = components.loadings @ (components.patterns @ self.projection.T) * np.sqrt(matrix.cells)
        if self.physical:
            level = self.projection.astype(float) @ matrix.root_area
            products = products * matrix.spread[:, None] + matrix.mean[:, None] * level
        return (products + self.offset - self.centre) / self.scale

    def scores(self, responses: np.ndarray) -> np.ndarray:
        if not METHODS[self.method].overlaps:
            return super().scores(responses)
        if self.method == "autoencoder":  # the ReLU: a node's activity is never under 0
            idle = -self.centre / self.scale
            responses = np.where(self.scale > 0, np.maximum(responses, idle), np.minimum(responses, idle))
        return responses.astype(np.float32)


@dataclass(frozen=True, eq=False, kw_only=True)
class RuleClassifier(Classifier):
    """Types that are not fitted: a rule gives each day a code."""

    rule: Callable[[Days, Progress], np.ndarray]
    codes: np.ndarray

    def responses(self, days: Days, progress: Progress, components: Components | None = None) -> np.ndarray:
        return np.where(self.rule(days, progress)[:, None] == self.codes, 1.0, -np.inf)


def nearest(responses: np.ndarray) -> np.ndarray:
    """(day,) the one type that suits each day best, whatever the threshold; -1 where a rule gives none."""
    return np.where(responses.max(axis=1) > -np.inf, responses.argmax(axis=1), -1)


def one_hot(labels: np.ndarray, count: int) -> np.ndarray:
    """(day, type) 1 where the day has that label, else 0."""
    return (labels[:, None] == np.arange(count)).astype(np.float32)


def by_frequency(labels: np.ndarray, count: int) -> np.ndarray:
    """The types in order of how many `labels` they have, the most first."""
    return np.argsort(-one_hot(labels, count).sum(axis=0), kind="stable")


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


def congruences(loadings: np.ndarray, lengths: np.ndarray, composites: np.ndarray) -> np.ndarray:
    """(day, type) from the days' (day, component) `loadings` and whole `lengths`, and the composites' loadings."""
    return loadings @ unit_rows(composites).T / np.maximum(lengths, 1e-30)[:, None]


def mean_over_types(shares: np.ndarray) -> float:
    """Over those that have days."""
    known = shares[np.isfinite(shares)]
    return float(known.mean()) if len(known) else np.nan
