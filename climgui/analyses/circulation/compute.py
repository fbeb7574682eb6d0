"""From a field to its types: found afresh, or taken from a saved result."""

from typing import Any

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from climgui.analyses.circulation import storing
from climgui.analyses.circulation.baselines import k_means, reference_centres, require_distinct_days, rotated_pca
from climgui.analyses.circulation.catalogue import episodes_of
from climgui.analyses.circulation.choosing import require_days, select
from climgui.analyses.circulation.classifier import Classifier, weights_of
from climgui.analyses.circulation.components import Components, leading_components
from climgui.analyses.circulation.composites import composites_at, explained_variance, mean_field
from climgui.analyses.circulation.field import Field
from climgui.analyses.circulation.missing import complete
from climgui.analyses.circulation.other_variable import other_composites, read_other
from climgui.analyses.circulation.params import METHODS, USUAL_THRESHOLD, CirculationParams
from climgui.analyses.circulation.ranking import order_like
from climgui.analyses.circulation.regridding import regrid
from climgui.cf.grids import area_weights, cell_vectors
from climgui.cf.quantities import units_of
from climgui.cf.time_axis import step_of
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of, time_attrs
from climgui.data.inputs import Inputs

__all__ = ["compute", "select"]

_TRIAL_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
_LOW_COVERAGE = 90  # per cent of days
_MOST_TRIAL_VALUES = 500_000  # types times cells, past which composites are kept for one threshold only


def compute(inputs: Inputs, params: CirculationParams, progress: Progress) -> xr.Dataset:
    # The cores are shared out by blocks of days. BLAS's own threads would make the sums depend on their number.
    with threadpool_limits(1, "blas"):
        return _compute(inputs, params, progress)


def _compute(inputs: Inputs, params: CirculationParams, progress: Progress) -> xr.Dataset:
    variable = inputs.data[inputs.selection.var[0]]
    saved = params.saved_types.data if params.saved_types else None
    other = read_other(inputs, params, progress.part(0, 0.02, "Reading the variable to average"))
    field, days, cells, area = _prepare(variable, params, progress.part(0.02, 0.08, "Standardising"))
    times, calendar, units = variable["time"].to_numpy()[days], calendar_of(variable), units_of(variable)
    components = leading_components(field, max(params.pairs, 6), progress.part(0.08, 0.25, "Finding components"))
    usual = USUAL_THRESHOLD if saved is None else float(saved["threshold"])
    threshold = usual if params.threshold is None else params.threshold
    if saved is None:
        classifiers, variables = _fit(field, components, params, progress.part(0.25, 0.8))
    else:
        classifiers = storing.saved_classifiers(saved, params.method, cells)
        methods = [each.method for each in classifiers]
        variables = storing.reference_variables(saved, methods, max(map(len, classifiers)), threshold)
    cheap = max(map(len, classifiers)) * field.cells <= _MOST_TRIAL_VALUES
    thresholds = np.union1d(_TRIAL_THRESHOLDS if cheap else (), threshold)
    found = []
    for done, classifier in enumerate(classifiers):
        part = progress.part(0.8, 0.96, "Making composites").part(
            done / len(classifiers), (done + 1) / len(classifiers)
        )
        found.append(_classify(classifier, field, thresholds, threshold, part))
    variables |= storing.type_variables(found, thresholds, threshold, cells, units)
    variables |= storing.component_variables(components, field, cells, units)
    variables |= storing.model_variables(classifiers, area, cells)
    variables["mean_field"] = cells.spread(
        (), mean_field(field, progress.part(0.96, 0.97)), storing.described("Mean of all days", units)
    )
    if other is not None:
        part = progress.part(0.97, 1, f"Averaging {other.name}")
        variables |= other_composites(other, times, variables["weight"][1], params.significance, part)
    step = step_of(variable["time"].to_numpy())
    variables |= episodes_of(times, step, calendar, weights_of(found[0].scores, threshold)).to_variables()
    coords = {"time": ("time", times, time_attrs(calendar)), **cells.coords}
    name = str(variable.name)
    described = f"{name} anomaly" if inputs.selection.anomaly else name
    attrs = {"variable": name, "field": described, "step": step, "significance": params.significance}
    data = xr.Dataset(variables, coords, attrs)
    _note_weaknesses(data, params, progress)
    return data


def _prepare(
    variable: xr.DataArray, params: CirculationParams, progress: Progress
) -> tuple[Field, np.ndarray, storing.Cells, np.ndarray]:
    """The standardised field, which of the variable's days it holds, its cells and their areas."""
    whole = complete(variable, progress.part(0, 0.4))
    require_days(len(whole.days), params)
    if params.saved_types is None:
        matrix, cells = whole.matrix, storing.Cells.on(variable, whole.cells)
        area = area_weights(variable).ravel()[whole.cells] if params.area_weights else np.ones(len(whole.cells))
        area = np.maximum(area / area.mean(), 1e-6)
    else:
        cells, area = storing.saved_cells(params.saved_types.data)
        target = cell_vectors(params.saved_types.data["area_weight"])[cells.index]
        matrix = regrid(whole.matrix, cell_vectors(variable)[whole.cells], target, progress.part(0.4, 0.6))
    return Field.standardising(matrix, area, progress.part(0.6, 1)), whole.days, cells, area


def _fit(
    field: Field, components: Components, params: CirculationParams, progress: Progress
) -> tuple[list[Classifier], dict[str, Any]]:
    classifiers, record = {}, dict[str, Any]()
    require_distinct_days(components, params.types)
    if "pca" in params.method:
        classifiers["pca"] = rotated_pca(components, params)
    # Pruned sparse nodes are in order of rank. Other types take their order from reference patterns.
    ranked = params.network == "sparse" and params.prune
    if "kmeans" in params.method or ("autoencoder" in params.method and not ranked):
        reference = reference_centres(components, params.types, progress.part(0, 0.05, "k-means"))
    if "kmeans" in params.method:
        classifiers["kmeans"] = k_means(components, reference, params.seed, progress.part(0.05, 0.1, "k-means"))
    if "autoencoder" in params.method:
        from climgui.analyses.circulation.autoencoder import autoencoder

        nodes, record = autoencoder(field, components, params, progress.part(0.1, 0.98))
        if not ranked:
            members = weights_of(nodes.scores(field, progress.part(0.98, 1)), USUAL_THRESHOLD)
            nodes = nodes.take(order_like(members.T @ components.loadings, reference))
        classifiers["autoencoder"] = nodes
    return [classifiers[method] for method in params.method], record


def _classify(
    classifier: Classifier, field: Field, thresholds: np.ndarray, threshold: float, progress: Progress
) -> storing.Classified:
    scores = classifier.scores(field, progress.part(0, 0.1))
    if classifier.method == "kmeans":  # its scores are 0 or 1, whatever the threshold
        trials = composites_at(field, scores, thresholds[:1], progress.part(0.1, 0.9)) * len(thresholds)
    else:
        trials = composites_at(field, scores, thresholds, progress.part(0.1, 0.9))
    variance = explained_variance(field, weights_of(scores, threshold), progress.part(0.9, 1))
    return storing.Classified(classifier, scores, trials, variance)


def _note_weaknesses(data: xr.Dataset, params: CirculationParams, progress: Progress) -> None:
    for method in data["classifier"].to_numpy():
        own = data.sel(classifier=method)
        empty = np.flatnonzero(own["frequency"].to_numpy()[: int(own["type_count"])] == 0)
        if len(empty):
            progress.note(f"{METHODS[method]}: no day passes the threshold for type {', '.join(map(str, empty))}.")
        if (coverage := float(own["coverage"])) < _LOW_COVERAGE:
            progress.note(
                f"{METHODS[method]}: only {coverage:.0f}% of days have a type, which flatters its true positives. "
                "A lower threshold assigns more."
            )
        closest = float(own["closest_congruence"])
        if (
            method == "autoencoder"
            and params.prune
            and not params.saved_types
            and closest > params.max_congruence + 0.01
        ):
            progress.note(
                f"The autoencoder's closest two types have a congruence of {closest:.2f}. The field may hold fewer "
                f"than {params.types} distinct patterns; anomalies often set them further apart."
            )
