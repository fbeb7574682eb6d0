"""From a selection to its types: found afresh, or taken from a saved result."""

from typing import Any

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from climgui.analyses.circulation import storing
from climgui.analyses.circulation.catalogue import episodes_of
from climgui.analyses.circulation.classifier import Classifier, order_like, weights_of
from climgui.analyses.circulation.components import (
    kmeans_types,
    reference_centres,
    require_distinct_days,
    rotated_pca,
)
from climgui.analyses.circulation.composites import (
    composites_at,
    explained_variance,
    mean_field,
    other_composites,
    read_other,
)
from climgui.analyses.circulation.params import METHODS, USUAL_THRESHOLD, CirculationParams
from climgui.cf.grids import area_weights, cell_vectors
from climgui.cf.quantities import first_variable, quantity_of, units_of
from climgui.cf.time_axis import step_of
from climgui.cf.units import conversion, parse_units, same_units
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.result import Result, described
from climgui.core.timestamps import calendar_of, time_attrs
from climgui.data.field_components import Components, leading_components
from climgui.data.field_matrix import FEWEST_CELLS, FieldMatrix, GridCells, mask_and_fill, regrid
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source

_USUAL_QUANTITIES = ("sea_level_pressure", "geopotential")
_DAYS_A_TYPE, _FEWEST_DAYS = 5, 30
_YEAR = 366 * DAY
_TRIAL_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
_LOW_COVERAGE = 90  # per cent of days
_MOST_TRIAL_VALUES = 500_000  # types times cells, past which composites are kept for one threshold only


def select(source: Source, selection: Selection, params: CirculationParams) -> Selection:
    """One variable, in days or longer steps, and prepared like the saved types if there are any."""
    saved = params.saved_types
    if saved is not None and saved.analysis != "circulation":
        raise ClimguiError(f"saved_types is a result of {saved.analysis}. Give a result of circulation.", "saved_types")
    name = _variable(source, selection, saved)
    selection = selection.replace(var=(name,))
    _require_field(source, selection)
    if selection.resample is None and 0 < step_of(source.times_of(name)) < DAY:
        selection = selection.replace(resample="1d")
    if saved is not None:
        selection = _in_saved_units(saved.data, source, _prepared_like(saved, source, selection), params)
    sizes = source.size_of(selection)
    if sizes.get("member", 1) > 1:
        raise ClimguiError(
            f"{name} has {sizes['member']} members, and a catalogue is for one. Choose a member.", "member"
        )
    if (cells := int(np.prod([size for dim, size in sizes.items() if dim != "time"]))) < FEWEST_CELLS:
        raise ClimguiError(
            f"The selection has {cells} cells, and a pattern needs {FEWEST_CELLS}. Choose a larger box.", "box"
        )
    _require_days(sizes["time"], params)
    return selection


def _require_field(source: Source, selection: Selection) -> None:
    name = selection.var[0]
    source.variables_of(selection)  # refuses an unknown name
    lat = source.grid_of(name)[0]
    if lat is None or lat.size < 2:
        raise ClimguiError(
            f"Circulation types need a field, and {name} is one series or has no positions. Give a grid."
        )
    if selection.point or selection.box_mean:
        option, chosen = ("point", "point") if selection.point else ("box_mean", "box mean")
        raise ClimguiError(f"Circulation types need a field, and a {chosen} is selected. Clear the {chosen}.", option)
    quantity = (source.variables | source.derived)[name].quantity
    if quantity.is_direction or quantity.is_label:
        raise ClimguiError(
            f"{name} holds directions or labels, which cannot be averaged. Choose another variable.", "var"
        )


def _require_days(days: int, params: CirculationParams) -> None:
    needed = max(_DAYS_A_TYPE * params.types, _FEWEST_DAYS)
    if params.saved_types is None and days < needed:
        raise ClimguiError(
            f"The selection has {counted(days, 'usable time step')}, and {params.types} types need at least {needed}. "
            "Choose a longer period or fewer types.",
            "period",
            "types",
        )


def _variable(source: Source, selection: Selection, saved: Result | None) -> str:
    """The one selected; else that of the saved types, by name or quantity; else sea-level pressure or geopotential."""
    names = selection.var or source.default_variables
    if len(names) == 1:
        return names[0]
    if not selection.var:
        wanted = list(_USUAL_QUANTITIES)
        if saved is not None:
            if (earlier := str(saved.data.attrs["variable"])) in names:
                return earlier
            if (key := quantity_of(saved.data["mean_field"], earlier).key) != "other":
                wanted.insert(0, key)
        if found := first_variable({name: (source.variables | source.derived)[name].attrs for name in names}, *wanted):
            return found
    raise ClimguiError(f"Circulation types use one variable, and there are {', '.join(names)}. Choose one.", "var")


def _prepared_like(saved: Result, source: Source, selection: Selection) -> Selection:
    """New days must be prepared as the types' own were, or their scores would mean something else."""
    earlier, name = Selection(**saved.provenance.selection), selection.var[0]
    if selection.anomaly and not earlier.anomaly:
        raise ClimguiError("The saved types were found in whole fields, not anomalies. Turn anomalies off.", "anomaly")
    info = (source.variables | source.derived)[name]
    step = max(step_of(source.times_of(name)), DAY)
    selection = selection.replace(
        anomaly=earlier.anomaly,
        anomaly_smoothing=selection.changed().get("anomaly_smoothing", earlier.anomaly_smoothing),
        detrend=selection.detrend or earlier.detrend,
        level=earlier.level if selection.level is None and info.levels else selection.level,
    )
    # A record of under a year is taken whole, since a season keeps only whole seasons.
    if earlier.season and not selection.season and source.size_of(selection)["time"] * step > _YEAR:
        selection = selection.replace(season=earlier.season)
    if earlier.box and not selection.box:
        selection = selection.replace(box=_widened(earlier.box))
    return selection


def _in_saved_units(saved: xr.Dataset, source: Source, selection: Selection, params: CirculationParams) -> Selection:
    """Standardised days need no units, but the published network sees the values themselves."""
    name, theirs = selection.var[0], saved.attrs["variable"]
    units, wanted = source.units_of(name, selection), units_of(saved["mean_field"])
    if units == wanted:
        return selection
    if conversion(units, wanted) is not None:
        return selection.replace(convert=(f"{name}={wanted}",))
    unstated = "no stated units"
    found = f"{name} is in {units or unstated}, and the saved types are of {theirs} in {wanted or unstated}"
    if parse_units(units) and parse_units(wanted):
        raise ClimguiError(f"{found}. Choose the same quantity.", "var")
    if "autoencoder" in params.method and saved["model_physical"].any() and not same_units(units, wanted):
        raise ClimguiError(f"{found}. The published network needs both to be known. State them with --units.", "units")
    return selection


def _widened(box: tuple[float, float, float, float], margin: float = 5) -> tuple[float, float, float, float]:
    """With room to interpolate at the edges."""
    south, north, west, east = box
    sides = 0 if east - west >= 360 or (east - west) % 360 >= 360 - 2 * margin else margin
    return max(south - margin, -90), min(north + margin, 90), west - sides, east + sides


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
    mean_attrs = {**described("Mean of all days", units), "quantity": quantity_of(variable).key}
    variables["mean_field"] = cells.on_grid((), mean_field(field, progress.part(0.96, 0.97)), mean_attrs)
    if other is not None:
        part = progress.part(0.97, 1, f"Averaging {other.name}")
        variables |= other_composites(other, times, variables["weight"][1], params.significance, part)
    step = step_of(variable["time"].to_numpy())
    variables |= episodes_of(times, step, calendar, weights_of(found[0].scores, threshold)).to_variables()
    coords = {"time": ("time", times, time_attrs(calendar)), **cells.coords}
    name = str(variable.name)
    title = f"{name} anomaly" if inputs.selection.anomaly else name
    attrs = {"variable": name, "field": title, "step": step, "significance": params.significance}
    data = xr.Dataset(variables, coords, attrs)
    _note_weaknesses(data, params, progress)
    return data


def _prepare(
    variable: xr.DataArray, params: CirculationParams, progress: Progress
) -> tuple[FieldMatrix, np.ndarray, GridCells, np.ndarray]:
    """The standardised field, which of the variable's days it holds, its cells and their areas."""
    whole = mask_and_fill(variable, progress.part(0, 0.4))
    _require_days(len(whole.days), params)
    if params.saved_types is None:
        matrix, cells = whole.matrix, GridCells.of(variable, whole.cells)
        area = area_weights(variable).ravel()[whole.cells] if params.area_weights else np.ones(len(whole.cells))
        area = np.maximum(area / area.mean(), 1e-6)
    else:
        cells, area = storing.saved_cells(params.saved_types.data)
        target = cell_vectors(params.saved_types.data["area_weight"])[cells.index]
        matrix = regrid(whole.matrix, cell_vectors(variable)[whole.cells], target, progress.part(0.4, 0.6))
    return FieldMatrix.standardised(matrix, area, progress.part(0.6, 1)), whole.days, cells, area


def _fit(
    field: FieldMatrix, components: Components, params: CirculationParams, progress: Progress
) -> tuple[list[Classifier], dict[str, Any]]:
    """A classifier for each method, and the variables that record the autoencoder's training."""
    classifiers, record = {}, dict[str, Any]()
    require_distinct_days(components, params.types)
    if "pca" in params.method:
        classifiers["pca"] = rotated_pca(components, params)
    # Pruned sparse nodes are in order of rank. Other types take their order from reference patterns.
    ranked = params.network == "sparse" and params.prune
    if "kmeans" in params.method or ("autoencoder" in params.method and not ranked):
        reference = reference_centres(components, params.types, progress.part(0, 0.05, "k-means"))
    if "kmeans" in params.method:
        classifiers["kmeans"] = kmeans_types(components, reference, params.seed, progress.part(0.05, 0.1, "k-means"))
    if "autoencoder" in params.method:
        from climgui.analyses.circulation.autoencoder import autoencoder

        nodes, record = autoencoder(field, components, params, progress.part(0.1, 0.98))
        if not ranked:
            members = weights_of(nodes.scores(field, progress.part(0.98, 1)), USUAL_THRESHOLD)
            nodes = nodes.take(order_like(members.T @ components.loadings, reference))
        classifiers["autoencoder"] = nodes
    return [classifiers[method] for method in params.method], record


def _classify(
    classifier: Classifier, field: FieldMatrix, thresholds: np.ndarray, threshold: float, progress: Progress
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
        pruned = method == "autoencoder" and params.prune and not params.saved_types
        if pruned and closest > params.max_congruence + 0.01:
            progress.note(
                f"The autoencoder's closest two types have a congruence of {closest:.2f}. The field may hold fewer "
                f"than {params.types} distinct patterns; anomalies often set them further apart."
            )
