"""Each type's weighted composite, and how well the types fit their days."""

from dataclasses import dataclass

import numpy as np

from climgui.analyses.circulation.classifier import strongest, weights_of
from climgui.analyses.circulation.field import Field, unit_rows
from climgui.analyses.circulation.ranking import closest_pair
from climgui.core.progress import Progress

_TRUE_POSITIVE = 0.8


@dataclass(frozen=True, eq=False)
class Composites:
    """At one threshold. A type with no days has NaN."""

    standard: np.ndarray  # (type, cell)
    physical: np.ndarray
    true_positives: np.ndarray  # (type,), in per cent of its days
    closest: float
    congruence: np.ndarray  # (day, type)


def true_positives_of(members: np.ndarray, congruence: np.ndarray) -> np.ndarray:
    """From (day, type) arrays, in per cent of each type's days. NaN for a type without days."""
    days = np.where(members.any(axis=0), members.sum(axis=0), np.nan)
    return 100 * (members & (congruence >= _TRUE_POSITIVE)).sum(axis=0) / days


def composites_at(field: Field, scores: np.ndarray, thresholds: np.ndarray, progress: Progress) -> list[Composites]:
    """All thresholds share two passes over the field."""
    weights = np.hstack([weights_of(scores, threshold) for threshold in thresholds])
    shares = weights / np.maximum(weights.sum(axis=0, dtype=float), 1e-30)
    sums = field.combine(np.hstack([shares, shares * field.spread[:, None]]), progress.part(0, 0.7))
    patterns, departures = np.split(sums, 2)
    congruence = field.project(unit_rows(patterns) / np.sqrt(field.cells), progress.part(0.7, 1))
    true_positives = true_positives_of(weights > 0, congruence)
    empty = 0 * true_positives[:, None]
    standard = (patterns / field.root_area + empty).astype(np.float32)
    physical = (departures / field.root_area + (field.mean @ shares)[:, None] + empty).astype(np.float32)
    return [
        Composites(standard[t], physical[t], true_positives[t], closest_pair(patterns[t]), congruence[:, t])
        for t in np.split(np.arange(len(patterns)), len(thresholds))
    ]


def explained_variance(field: Field, weights: np.ndarray, progress: Progress) -> float:
    """The per cent of the standardised days' variance that lies between their strongest types, or none."""
    labels = np.unique(strongest(weights), return_inverse=True)[1]
    sums, counts = field.combine(np.eye(labels.max() + 1)[labels], progress), np.bincount(labels)
    about_zero = (sums.sum(axis=0) ** 2).sum() / field.days
    total = field.z.size - about_zero
    return float(100 * (((sums**2).sum(axis=1) / counts).sum() - about_zero) / total) if total > 1e-3 else np.nan


def mean_field(field: Field, progress: Progress) -> np.ndarray:
    return field.combine(field.spread[:, None] / field.days, progress)[0] / field.root_area + field.mean.mean()
