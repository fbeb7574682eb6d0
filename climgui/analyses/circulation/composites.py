"""Weighted means of the classified fields over each type's days, and how well they stand for those days."""

from dataclasses import dataclass

import numpy as np

from climgui.analyses.circulation.classifier import closest_pair, strongest, true_positives_of, unit_rows, weights_of
from climgui.analyses.circulation.days import Days
from climgui.core.progress import Progress


@dataclass(frozen=True, eq=False)
class Composites:
    """At one threshold. A type with no days has NaN."""

    standard: np.ndarray  # (type, cell), of the standardised days
    physical: np.ndarray  # (type, cell), each field in its own units
    true_positives: np.ndarray  # (type,), in per cent of its days
    closest: float  # the largest congruence between two types
    congruence: np.ndarray  # (day, type)


def composites_at(days: Days, scores: np.ndarray, thresholds: np.ndarray, progress: Progress) -> list[Composites]:
    """sum(weight * day) / sum(weight) at each threshold on the (day, type) `scores`."""
    matrix, weights = days.matrix, np.hstack([weights_of(scores, threshold) for threshold in thresholds])
    shares = weights / np.maximum(weights.sum(axis=0, dtype=float), 1e-30)
    patterns = matrix.combine(shares, progress.part(0, 0.35))
    means = np.hstack([layer.matrix.weighted_means(shares, progress.part(0.35, 0.7)) for layer in days.layers])
    congruence = matrix.project(unit_rows(patterns) / np.sqrt(matrix.cells), progress.part(0.7, 1))
    congruence /= np.maximum(days.lengths, 1e-30)[:, None]
    true_positives = true_positives_of(weights > 0, congruence)
    empty = 0 * true_positives[:, None]
    standard, physical = (patterns / matrix.root_area + empty).astype(np.float32), (means + empty).astype(np.float32)
    return [
        Composites(standard[t], physical[t], true_positives[t], closest_pair(patterns[t]), congruence[:, t])
        for t in np.split(np.arange(len(patterns)), len(thresholds))
    ]


def explained_variance(days: Days, weights: np.ndarray, progress: Progress) -> float:
    """The per cent of the scaled days' variance that lies between their strongest types, or none."""
    labels = np.unique(strongest(weights), return_inverse=True)[1]
    sums = days.matrix.combine(np.eye(labels.max() + 1)[labels], progress) / np.sqrt(days.matrix.cells)
    return variance_between(sums, np.bincount(labels), days.lengths)


def variance_between(sums: np.ndarray, counts: np.ndarray, lengths: np.ndarray) -> float:
    """In per cent, from the (class, column) `sums` of days that have these `lengths`, and the classes' `counts`."""
    about_zero = (sums.sum(axis=0) ** 2).sum() / len(lengths)
    total = (lengths**2).sum(dtype=float) - about_zero
    between = ((sums**2).sum(axis=1) / counts).sum() - about_zero
    return float(100 * between / total) if total > 1e-4 * len(lengths) else np.nan
