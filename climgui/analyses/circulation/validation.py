"""How far types can be trusted: found again in resampled years and in each half, and scored on the other half."""

from dataclasses import dataclass, replace

import numpy as np

from climgui.analyses.circulation.classifier import (
    Classifier,
    congruences,
    match_types,
    mean_over_types,
    nearest,
    one_hot,
    true_positives_of,
)
from climgui.analyses.circulation.methods import METHODS, implementation
from climgui.analyses.circulation.training import TrainingDays
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.field_components import Components

FEWEST_RESAMPLED_YEARS = 4


@dataclass(frozen=True, eq=False)
class Evidence:
    """In per cent, with NaN for what was not measured. Every day counts once, in the type that suits it best."""

    stability: np.ndarray  # (type,) the overlap of its days with those of its match, over resampled years
    half_agreement: np.ndarray  # (type,) the overlap of its days as found in each half
    held_out_variance: float = np.nan
    held_out_true_positives: float = np.nan
    held_out_guide_variance: float = np.nan


def halves_of(training: TrainingDays) -> list[np.ndarray]:
    """The rows of the earlier and the later half of the record, cut between years where there are several."""
    days = training.whole
    year = days.years.year
    cut = year >= max(year[len(year) // 2], 1) if len(days.years.whole) > 1 else np.arange(len(year)) >= len(year) // 2
    return [np.flatnonzero(days.by_row(part)) for part in (~cut, cut)]


def resamples_of(training: TrainingDays) -> list[np.ndarray]:
    """The rows of years drawn with replacement; none if there are too few years."""
    days, random = training.whole, training.random("resamples")
    if len(days.years.whole) < FEWEST_RESAMPLED_YEARS:
        return []
    year = days.by_row(days.years.year)
    rows = [np.flatnonzero(year == one) for one in range(year.max() + 1)]
    draws = random.integers(len(rows), size=(training.params.resamples, len(rows)))
    return [np.concatenate([rows[one] for one in draw]) for draw in draws]


def validate(
    training: TrainingDays,
    components: Components,
    found: list[tuple[Classifier, np.ndarray]],
    progress: Progress,
) -> list[Evidence]:
    """For each classifier, given with its (row,) labels."""
    params, halves = training.params, halves_of(training)
    samples = [*halves, *resamples_of(training)] if params.resamples else halves * (training.guide is not None)
    quiet = progress.without_notes()

    def repeat(number: int) -> list[np.ndarray | None]:
        subset = training.subset(samples[number], number + 1)
        return [_labels_from(subset, *each, components, quiet) for each in found]

    repeats = progress.map(repeat, range(len(samples))) or [[None] * len(found)] * 2
    return [
        _evidence(training, labels, len(classifier), [each[at] for each in repeats], halves)
        for at, (classifier, labels) in enumerate(found)
    ]


def _labels_from(
    subset: TrainingDays, classifier: Classifier, labels: np.ndarray, components: Components, progress: Progress
) -> np.ndarray | None:
    """All the days' labels by types that are found afresh in a subset. `None` if it cannot give them."""
    params = subset.params
    if not METHODS[classifier.method].fitted:
        return labels
    slow = classifier.method == "autoencoder" and params.network == "published"
    if slow and subset.repeat > 2:  # each would take as long as a training on the whole grid
        return None
    try:
        again = implementation(classifier.method).fit(replace(subset, checked=classifier), progress.part(0, 0))
    except ClimguiError:
        return None
    return nearest(again.responses(subset.whole, progress.part(0, 0), components))


def _evidence(
    training: TrainingDays, labels: np.ndarray, count: int, repeats: list[np.ndarray | None], halves: list[np.ndarray]
) -> Evidence:
    unknown = np.full(count, np.nan)
    resampled = [overlaps(labels, again, count)[0] for again in repeats[2:] if again is not None]
    stability = 100 * np.mean(resampled, axis=0) if resampled else unknown
    first, second = repeats[:2]
    if first is None or second is None:
        return Evidence(stability, unknown)
    # Each half's types are matched to the whole record's, and then compared with each other.
    early, late = (each[:, None] == overlaps(labels, each, count)[1] for each in (first, second))
    agreement = 200 * (early & late).sum(axis=0) / np.maximum(early.sum(axis=0) + late.sum(axis=0), 1)
    splits = [(first, halves[0], halves[1]), (second, halves[1], halves[0])]
    loadings, lengths = training.loadings, training.whole.lengths
    beyond = float((lengths**2).sum() - (loadings**2).sum())  # what the components leave out is never explained
    hits = [_true_positives(loadings, lengths, *split) for split in splits]
    guide = np.nan if training.guide is None else held_out_variance(training.guide, splits)
    absent = np.where(one_hot(labels, count).any(axis=0), 0, np.nan)
    variance = held_out_variance(loadings, splits, beyond)
    return Evidence(stability + absent, agreement + absent, variance, float(np.mean(hits)), guide)


def overlaps(labels: np.ndarray, others: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(type,) each type's shared days with its match among the `others`, over their mean number; and that match."""
    ours, theirs = one_hot(labels, count), one_hot(others, max(others.max() + 1, 1))
    shared = ours.T @ theirs
    partner = match_types(shared)
    sizes = (ours.sum(axis=0) + theirs.sum(axis=0)[partner]) / 2
    return np.where(partner >= 0, shared[np.arange(count), partner] / np.maximum(sizes, 1), 0), partner


def held_out_variance(
    values: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray, np.ndarray]], beyond: float = 0
) -> float:
    """The per cent of the variance of (row, series) `values` that the types' means in other rows predict.

    Each split holds all rows' labels, the rows that the types were fitted to, and the rows to score.
    """
    errors = totals = beyond
    for labels, fitted, scored in splits:
        known, members = np.isfinite(values[fitted]), one_hot(labels[fitted] + 1, labels.max() + 2)
        sums, counts = members.T @ np.where(known, values[fitted], 0), members.T @ known
        overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        means = np.where(counts > 0, sums / np.maximum(counts, 1), overall)
        errors += np.nansum((values[scored] - means[labels[scored] + 1]) ** 2)
        totals += np.nansum((values[scored] - overall) ** 2)
    return float(100 * (1 - errors / totals)) if totals > 0 else np.nan


def _true_positives(
    loadings: np.ndarray, lengths: np.ndarray, labels: np.ndarray, fitted: np.ndarray, scored: np.ndarray
) -> float:
    members = one_hot(labels, max(labels.max() + 1, 1))
    congruence = congruences(loadings[scored], lengths[scored], members[fitted].T @ loadings[fitted])
    return mean_over_types(true_positives_of(members[scored] > 0, congruence))
