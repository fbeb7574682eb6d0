"""From a selection to its types, their worth, their weather and their change in a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from climgui.analyses.circulation import finding, storing
from climgui.analyses.circulation.catalogue import Catalogue, catalogues
from climgui.analyses.circulation.classifier import Classifier, nearest, one_hot, weights_of
from climgui.analyses.circulation.composites import composites_at, explained_variance
from climgui.analyses.circulation.days import Days, SeasonalCycle, read_days, seasonal_cycles
from climgui.analyses.circulation.impacts import impact_variables, index_variables, prefixed
from climgui.analyses.circulation.local import LocalVariable, find_variables, read_local
from climgui.analyses.circulation.methods import METHODS
from climgui.analyses.circulation.model_runs import Run, model_variables
from climgui.analyses.circulation.params import MOST_AVERAGED, USUAL_THRESHOLD, CirculationParams
from climgui.analyses.circulation.selecting import in_anomalies, select
from climgui.analyses.circulation.stored_names import field_suffix, other_prefix
from climgui.analyses.circulation.training import TrainingDays
from climgui.analyses.circulation.validation import FEWEST_RESAMPLED_YEARS, halves_of, validate
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.data.field_components import Components, leading_components
from climgui.data.inputs import Inputs

__all__ = ["compute", "select"]

_TRIAL_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
_LOW_COVERAGE = 90  # per cent of days
_MOST_TRIAL_VALUES = 500_000  # types times cells, past which composites are kept for one threshold only


def compute(inputs: Inputs, params: CirculationParams, progress: Progress) -> xr.Dataset:
    import scipy.linalg  # noqa: F401  The kernels' BLAS, which must be loaded to be limited.

    # The cores are shared out by blocks of days. BLAS's own threads would make the sums depend on their number.
    with threadpool_limits(1, "blas"):
        return _compute(inputs, params, progress)


def _compute(inputs: Inputs, params: CirculationParams, progress: Progress) -> xr.Dataset:
    saved = finding.in_order(params.saved_types.data, params.order) if params.saved_types else None
    averaged = find_variables(params.composite_var, inputs.roles["composite_file"], [inputs], "composite_var")
    if len(averaged) > MOST_AVERAGED:
        raise ClimguiError(
            f"{len(averaged)} variables are to be averaged, and a run takes {MOST_AVERAGED}. "
            "Average the others in a second run on the saved types.",
            "composite_var",
        )
    days, cycles = _days(inputs, params, progress.part(0, 0.06, "Standardising"))
    others = [read_local(*each, days, "composite_file", progress.part(0.06, 0.07)) for each in averaged]
    exact = max(((params.types or 20) + 1) // 2, 6)
    components = leading_components(days.matrix, exact, progress.part(0.07, 0.2, "Finding components"))
    training = TrainingDays(days, inputs, params, params.types or 2, components.loadings, components.patterns)
    if saved is None:
        classifiers, variables = _fit(training, components, progress.part(0.2, 0.8))
    else:
        classifiers, variables = finding.saved_types(saved, training, progress.part(0.2, 0.8)), {}
    classifiers[0] = finding.named(classifiers[0], params.entries("name"))
    usual = USUAL_THRESHOLD if saved is None else float(saved["threshold"])
    threshold = usual if params.threshold is None else params.threshold
    thresholds = _thresholds(classifiers, days, threshold)
    responses = [each.responses(days, progress.part(0.8, 0.8, "Making composites")) for each in classifiers]
    found = [
        _classify(each, own, days, thresholds, threshold, progress.part(0.8, 0.9, "Making composites"))
        for each, own in zip(classifiers, responses, strict=True)
    ]
    observed = Run.of(inputs, days, classifiers, responses)
    for each in classifiers:
        variables |= each.record
    variables |= storing.type_variables(found, days, thresholds, threshold)
    variables |= storing.field_variables(days, components, params.standardise, progress.part(0.9, 0.9))
    variables |= storing.model_variables(classifiers, days) | storing.cycle_variables(days, cycles)
    variables |= _impacts(inputs, others, days, observed, threshold, params, progress.part(0.9, 0.95))
    if params.historical or params.future:
        part = progress.part(0.95, 1)
        variables |= model_variables(inputs, days, observed, classifiers, cycles, thresholds, params, part)
    data = _dataset(variables, days, params)
    if saved is not None:
        data = data.assign(storing.inherited_variables(saved, data))
    data = data.assign(storing.at_threshold(data, threshold))
    data = data.assign(Catalogue(data, classifiers[0].method).episodes().to_variables())
    _note_weaknesses(data, params, progress)
    return data


def _days(inputs: Inputs, params: CirculationParams, progress: Progress) -> tuple[Days, list[SeasonalCycle]]:
    """The days, and what their anomalies are measured from if they are anomalies."""
    saved = params.saved_types
    frames = storing.saved_frames(saved.data) if saved else []
    if saved and in_anomalies(saved) and not inputs.selection.anomaly:
        cycles = storing.saved_cycles(saved.data, frames)
        progress.note("Anomalies are from the climate of the saved types.")
        return read_days(inputs, progress, standardise=params.standardise, frames=frames, cycles=cycles), cycles
    days = read_days(inputs, progress, standardise=params.standardise, area_weights=params.area_weights, frames=frames)
    if not inputs.selection.anomaly:
        return days, []
    frames = [layer.frame for layer in days.layers]
    return days, seasonal_cycles(inputs, inputs.data["time"].to_numpy(), frames, progress.part(1, 1))


def _fit(training: TrainingDays, components: Components, progress: Progress) -> tuple[list[Classifier], dict[str, Any]]:
    """A classifier for each method, and the variables that tell how far they can be trusted."""
    params, days = training.params, training.whole
    guide, variables = _guide(training, progress.part(0, 0))
    types, tested = finding.number_of_types(training, progress.part(0, 0.15, "Testing against red noise"))
    training = replace(training, types=types, guide=guide)
    classifiers = finding.find_types(training, components, progress.part(0.15, 0.7))
    part = progress.part(0.7, 1, "Finding the types again in other years")
    labelled = [(each, nearest(each.responses(days, part.part(0, 0), components))) for each in classifiers]
    evidence = validate(training, components, labelled, part)
    years, fitted = len(days.years.whole), any(METHODS[method].fitted for method in params.method)
    if params.resamples and fitted and years < FEWEST_RESAMPLED_YEARS:
        progress.note(
            f"The record has {counted(years, 'whole year')}, and resampling years needs {FEWEST_RESAMPLED_YEARS}. "
            "Stability is measured only between its halves."
        )
    return classifiers, variables | tested | storing.evidence_variables(evidence)


def _guide(training: TrainingDays, progress: Progress) -> tuple[np.ndarray | None, dict[str, Any]]:
    """(row, series) anomalies, scaled so that each variable counts equally; and the variables' names."""
    inputs, days, params = training.inputs, training.whole, training.params
    if "guided" not in params.method:
        return None, {}
    named = find_variables(params.guide, inputs.roles["guide_file"], [*inputs.roles["composite_file"], inputs], "guide")
    columns = []
    for given, name in named:
        values = read_local(given, name, days, "guide", progress).on(days)
        values = values if len(values) == days.matrix.days else days.by_row(values)
        held = np.isfinite(values).any(axis=1)
        years = len(days.years.holding(held[: len(days.axis)]))
        if years < FEWEST_RESAMPLED_YEARS or min(held[rows].mean() for rows in halves_of(training)) < 0.2:
            raise ClimguiError(
                f"{name} has values in {years} of the field's {counted(len(days.years.whole), 'whole year')}. Scoring "
                f"guided types on held-out years needs {FEWEST_RESAMPLED_YEARS}, with some in each half of the "
                "record. Choose a period that both cover.",
                "guide",
                "period",
            )
        if not (squares := np.nansum(values**2, dtype=float)) > 0:
            raise ClimguiError(f"{name} never differs from its seasonal cycle. Choose another guide.", "guide")
        columns.append(values / np.sqrt(squares / held.sum()))
    return np.hstack(columns), {"guide_name": ("guide", [name for _, name in named])}


def _thresholds(classifiers: Sequence[Classifier], days: Days, threshold: float) -> np.ndarray:
    """Those at which composites are kept, for the slider."""
    cheap = max(map(len, classifiers)) * days.matrix.cells <= _MOST_TRIAL_VALUES
    overlapping = any(METHODS[each.method].overlaps for each in classifiers)
    return np.union1d(_TRIAL_THRESHOLDS if cheap and overlapping else (), threshold)


def _classify(
    classifier: Classifier,
    responses: np.ndarray,
    days: Days,
    thresholds: np.ndarray,
    threshold: float,
    progress: Progress,
) -> storing.Classified:
    scores = classifier.scores(responses)
    if METHODS[classifier.method].overlaps:
        trials = composites_at(days, scores, thresholds, progress.part(0, 0.9))
    else:  # its scores are 0 or 1, whatever the threshold
        trials = composites_at(days, scores, thresholds[:1], progress.part(0, 0.9)) * len(thresholds)
    variance = explained_variance(days, weights_of(scores, threshold), progress.part(0.9, 1))
    return storing.Classified(classifier, scores, trials, variance)


def _impacts(
    inputs: Inputs,
    others: Sequence[LocalVariable],
    days: Days,
    observed: Run,
    threshold: float,
    params: CirculationParams,
    progress: Progress,
) -> dict[str, Any]:
    weights = weights_of(observed.scores, threshold).swapaxes(0, 1)
    chosen = np.stack([one_hot(labels, weights.shape[2]) for labels in observed.labels], axis=1)
    variables: dict[str, Any] = {}
    for at, other in enumerate(others):
        part = progress.part(at / len(others), (at + 1) / len(others), f"Averaging {other.name}")
        impacts = impact_variables(other, days, weights, chosen, params, part)
        impacts["composite"].attrs["threshold"] = threshold
        variables |= prefixed(impacts, other_prefix(at))
    for given in inputs.roles["index_file"]:
        variables |= index_variables(given, days, chosen, params, progress.part(1, 1))
    return variables


def _dataset(variables: dict[str, Any], days: Days, params: CirculationParams) -> xr.Dataset:
    coords: dict[str, Any] = {"time": ("time", days.axis.times, time_attrs(days.axis.calendar))}
    if days.members:
        coords["member"] = ("member", list(days.members))
    attrs: dict[str, Any] = {"step": days.axis.step, "significance": params.significance}
    for at, layer in enumerate(days.layers):
        attrs |= {f"variable{field_suffix(at)}": layer.name, f"field{field_suffix(at)}": layer.title}
    return xr.Dataset(variables, coords | days.layers[0].frame.cells.coords, attrs)


def _note_weaknesses(data: xr.Dataset, params: CirculationParams, progress: Progress) -> None:
    for each in catalogues(data):
        if empty := [each.short_names[k] for k in np.flatnonzero(each.frequency == 0)]:
            progress.note(f"{each.title}: no day is of type {', '.join(empty)}.")
        if each.coverage < _LOW_COVERAGE:
            advice = ", which flatters its true positives. A lower threshold assigns more" if each.overlaps else ""
            progress.note(f"{each.title}: only {each.coverage:.0f}% of days have a type{advice}.")
        closest = float(each.data["closest_congruence"])
        pruned = each.method == "autoencoder" and params.prune and not params.saved_types
        if pruned and closest > params.max_congruence + 0.01:
            progress.note(
                f"The autoencoder's closest two types have a congruence of {closest:.2f}. The field may hold fewer "
                f"than {each.count} distinct patterns; anomalies often set them further apart."
            )
