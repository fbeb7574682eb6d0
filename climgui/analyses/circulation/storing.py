"""Types as a result's variables, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.classifier import Classifier, LinearClassifier, strongest, weights_of
from climgui.analyses.circulation.composites import Composites
from climgui.analyses.circulation.days import Days, Frame, Layer, SeasonalCycle
from climgui.analyses.circulation.stored_names import field_suffix, field_suffixes
from climgui.analyses.circulation.validation import Evidence
from climgui.cf.grids import cell_vectors
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.data.field_components import Components
from climgui.data.field_matrix import GridCells

_TYPES = ("classifier", "type")
_TRIED = ("classifier", "trial_threshold", "type")
_STORED_COMPONENTS = 32
_MODEL = {
    "offset": "Offset added to the projection",
    "centre": "Response that scores 0",
    "scale": "Rise in response that scores 1",
}
_EVIDENCE = {
    "stability": "Overlap of the type's days with those of its match in resampled years",
    "half_agreement": "Overlap of the type's days as found in each half of the record",
    "held_out_variance": "Variance of the field explained in the other half",
    "held_out_true_positives": "True positives in the other half, with one type a day",
    "held_out_guide_variance": "Variance of the guide explained in the other half",
}
_NOISE = ("tested_variance", "noise_variance", "beats_noise", "tested_agreement", "chosen_types", "topographic_error")


@dataclass(frozen=True, eq=False)
class Classified:
    """The days as one classifier sees them."""

    classifier: Classifier
    scores: np.ndarray  # (day, type)
    trials: list[Composites]  # one a threshold
    explained_variance: float


def padded(arrays: Sequence[np.ndarray], fill: Any = np.nan, axis: int = 0) -> np.ndarray:
    """One array a classifier, stacked. Some classifiers have more types than others."""
    most = max(array.shape[axis] for array in arrays)
    widths = [[(0, most - size if dim == axis else 0) for dim, size in enumerate(array.shape)] for array in arrays]
    return np.array([np.pad(array, width, constant_values=fill) for array, width in zip(arrays, widths, strict=True)])


def _by_layer(days: Days) -> list[tuple[str, Layer, slice]]:
    """Each field's suffix, layer and columns."""
    ends = np.cumsum([layer.matrix.cells for layer in days.layers])
    return [
        (field_suffix(at), layer, slice(ends[at] - layer.matrix.cells, ends[at]))
        for at, layer in enumerate(days.layers)
    ]


def type_variables(found: Sequence[Classified], days: Days, thresholds: np.ndarray, threshold: float) -> dict[str, Any]:
    """Scores, and under `trial_` the composites and statistics at each of `thresholds`."""
    chosen = int(np.searchsorted(thresholds, threshold))

    def trials(name: str) -> np.ndarray:
        return padded([np.array([getattr(trial, name) for trial in each.trials]) for each in found], axis=1)

    def by_day(arrays: list[np.ndarray], long_name: str) -> tuple:
        values = padded(arrays, axis=1).reshape(len(found), *days.shape, -1)
        return ("classifier", *days.dims, "type"), values, described(long_name)

    closest = np.array([[trial.closest for trial in each.trials] for each in found])
    explained = [each.explained_variance for each in found]
    variables = {
        "score": by_day([each.scores for each in found], "Score of the day on the type"),
        "congruence": by_day(
            [each.trials[chosen].congruence for each in found], "Congruence of the day with the composite"
        ),
        "explained_variance": ("classifier", explained, described("Variance between the strongest types", "%")),
        "type_count": ("classifier", [len(each.classifier) for each in found], {"long_name": "Number of types"}),
        "trial_threshold": ("trial_threshold", thresholds, described("Threshold")),
        "trial_true_positives": (_TRIED, trials("true_positives"), described("Days congruent with their type", "%")),
        "trial_closest_congruence": (_TRIED[:2], closest, described("Largest congruence between two types")),
        "classifier": ("classifier", [each.classifier.method for each in found]),
        "type": ("type", np.arange(max(len(each.classifier) for each in found))),
    }
    standard, physical = trials("standard"), trials("physical")
    for end, layer, columns in _by_layer(days):
        on_grid = layer.frame.cells.on_grid
        variables |= {
            f"trial_composite{end}": on_grid(
                _TRIED, standard[..., columns], described("Weighted mean of the standardised days")
            ),
            f"trial_composite_physical{end}": on_grid(
                _TRIED, physical[..., columns], described("Weighted mean of the days", layer.units)
            ),
        }
    return variables


def at_threshold(data: xr.Dataset, threshold: float) -> dict[str, Any]:
    """The variables that follow from the scores and from those under `trial_`, at one of the thresholds tried."""
    dims, weights = data["score"].dims, weights_of(data["score"].to_numpy(), threshold)
    members = (weights > 0).reshape(len(weights), -1, weights.shape[-1])
    tried = {
        str(name).removeprefix("trial_"): variable.sel(trial_threshold=threshold).variable
        for name, variable in data.data_vars.items()
        if "trial_threshold" in variable.dims
    }
    return tried | {
        "weight": (dims, weights, described("Score where the day is of the type, else 0")),
        "label": (dims[:-1], strongest(weights).astype(np.int32), {"long_name": "Strongest type, or -1 for none"}),
        "frequency": (_TYPES, 100 * members.mean(axis=1), described("Share of days", "%")),
        "coverage": ("classifier", 100 * members.any(axis=2).mean(axis=1), described("Share of days with a type", "%")),
        "threshold": ((), threshold, described("Score above which a day is of a type")),
    }


def field_variables(days: Days, components: Components, standardised: bool, progress: Progress) -> dict[str, Any]:
    """The fields' means and scaling, and their components: for the scree plot, and to redraw any day."""
    kept = slice(_STORED_COMPONENTS)
    loadings = components.loadings[:, kept].astype(np.float32).reshape(*days.shape, -1)
    patterns = (components.patterns[kept] * np.sqrt(days.matrix.cells) / days.matrix.root_area).astype(np.float32)
    variables: dict[str, Any] = {
        "component_variance": ("component", 100 * components.variance[kept], described("Share of the variance", "%")),
        "component_loading": ((*days.dims, "component"), loadings, described("Loading of the day on the component")),
    }
    if not standardised:
        variables["day_length"] = (days.dims, days.lengths.reshape(days.shape), described("Strength of the day"))
    for end, layer, columns in _by_layer(days):
        on_grid, matrix, units = layer.frame.cells.on_grid, layer.matrix, layer.units
        mean = matrix.weighted_means(np.full((matrix.days, 1), 1 / matrix.days), progress)[0]
        variables |= {
            f"component_pattern{end}": on_grid(
                ("component",), patterns[:, columns], described("Standardised pattern of the component")
            ),
            f"day_mean{end}": (days.dims, matrix.mean.reshape(days.shape), described("Mean taken from the day", units)),
            f"day_spread{end}": (
                days.dims,
                matrix.spread.reshape(days.shape),
                described("Spread that the day is divided by", units),
            ),
            f"mean_field{end}": on_grid((), mean, {**described("Mean of all days", units), "quantity": layer.quantity}),
            f"area_weight{end}": on_grid((), layer.frame.area, described("Weight of the cell")),
        }
        if not standardised:
            variables[f"model_zero{end}"] = on_grid((), matrix.origin, described("Field taken from every day", units))
    return variables


def cycle_variables(days: Days, cycles: Sequence[SeasonalCycle]) -> dict[str, Any]:
    """On the days of the year that the first field's cycle has."""
    variables: dict[str, Any] = {}
    for (end, layer, _), cycle in zip(_by_layer(days), cycles, strict=False):
        values = cycle.values[np.minimum(np.searchsorted(cycle.keys, cycles[0].keys), len(cycle.keys) - 1)]
        attrs = described("Climate that the anomalies are measured from", layer.units)
        variables[f"seasonal_cycle{end}"] = layer.frame.cells.on_grid(("cycle_day",), values, attrs)
        variables["cycle_day"] = ("cycle_day", cycles[0].keys, {"long_name": "Day of a year of 31-day months, from 0"})
    return variables


def model_variables(classifiers: Sequence[Classifier], days: Days) -> dict[str, Any]:
    """All that is needed to classify new days. Types that follow a rule have no projection."""

    def stacked(name: str, *shape: int) -> np.ndarray:
        return padded([getattr(each, name, np.full((len(each), *shape), np.nan, np.float32)) for each in classifiers])

    def texts(name: str, long_name: str) -> tuple:
        return _TYPES, padded([getattr(each, name) for each in classifiers], ""), {"long_name": long_name}

    physical = np.array([getattr(each, "physical", False) for each in classifiers], np.int8)
    projection, attrs = stacked("projection", days.matrix.cells), described("Projection that scores a day")
    return {
        **{
            f"model_projection{end}": layer.frame.cells.on_grid(_TYPES, projection[..., columns], attrs)
            for end, layer, columns in _by_layer(days)
        },
        **{f"model_{name}": (_TYPES, stacked(name), described(long_name)) for name, long_name in _MODEL.items()},
        "model_physical": ("classifier", physical, {"long_name": "1 if the projection acts on unstandardised days"}),
        "model_origin": texts("origin", "Node, component or cluster behind the type"),
        "model_name": texts("names", "Name of the type, if it has more than a number"),
    }


def evidence_variables(evidence: Sequence[Evidence]) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    for name in (field.name for field in fields(Evidence)):
        values = [getattr(each, name) for each in evidence]
        stacked = padded(values) if np.ndim(values[0]) else np.array(values)
        if np.isfinite(stacked).any():
            variables[name] = (_TYPES[: stacked.ndim], stacked, described(_EVIDENCE[name], "%"))
    return variables


def saved_frames(saved: xr.Dataset) -> list[Frame]:
    frames = []
    for end in field_suffixes(saved):
        grid = saved[f"area_weight{end}"]
        index = np.flatnonzero(np.isfinite(grid.to_numpy()))
        origin = saved[f"model_zero{end}"].to_numpy().ravel()[index] if "model_zero" in saved else None
        spread = float(saved[f"day_spread{end}"].max()) if "model_zero" in saved else None
        area = grid.to_numpy().ravel()[index]
        frames.append(Frame(GridCells.of(grid, index), cell_vectors(grid)[index], area, origin, spread))
    return frames


def _on_cells(saved: xr.Dataset, name: str, frames: Sequence[Frame]) -> list[np.ndarray]:
    """Each field's (row, cell) values of a variable on (row, space)."""
    variables = [saved[name + end].to_numpy() for end in field_suffixes(saved)]
    return [each.reshape(len(each), -1)[:, frame.cells.index] for each, frame in zip(variables, frames, strict=True)]


def saved_cycles(saved: xr.Dataset, frames: Sequence[Frame]) -> list[SeasonalCycle]:
    return [SeasonalCycle(saved["cycle_day"].to_numpy(), each) for each in _on_cells(saved, "seasonal_cycle", frames)]


def saved_classifier(saved: xr.Dataset, method: str, frames: Sequence[Frame], names: np.ndarray) -> LinearClassifier:
    own = saved.sel(classifier=method).isel(type=slice(len(names)))
    return LinearClassifier(
        method=method,
        projection=np.hstack(_on_cells(own, "model_projection", frames)),
        origin=own["model_origin"].to_numpy().astype(str),
        names=names,
        physical=bool(own["model_physical"]),
        offset=own["model_offset"].to_numpy(),
        centre=own["model_centre"].to_numpy(),
        scale=own["model_scale"].to_numpy(),
    )


def inherited_variables(saved: xr.Dataset, data: xr.Dataset) -> dict[str, Any]:
    """The saved types' own frequencies, to set new days against, and what was learnt of their worth."""
    kept = [name for name in (*_EVIDENCE, *_NOISE) if name in saved and name != "held_out_guide_variance"]
    own = saved[["score", *kept]].assign_coords(type=np.arange(saved.sizes["type"]))
    own = own.reindex(classifier=data["classifier"].to_numpy(), type=data["type"].to_numpy())
    scores = own["score"].to_numpy().reshape(data.sizes["classifier"], -1, data.sizes["type"])
    tried = [100 * (weights_of(scores, threshold) > 0).mean(axis=1) for threshold in data["trial_threshold"].values]
    frequency = np.stack(tried, axis=1) + np.where(np.isfinite(scores).any(axis=(1, 2)), 0, np.nan)[:, None, None]
    found = {name: own[name].variable for name in (*kept, "tested_types") if name in own.variables}
    return found | {
        "trial_reference_frequency": (_TRIED, frequency, described("Share of the saved types' own days", "%"))
    }
