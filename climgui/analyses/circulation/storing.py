"""Types as a result's variables, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.classifier import Classifier, strongest, weights_of
from climgui.analyses.circulation.composites import Composites
from climgui.core.errors import ClimguiError
from climgui.core.result import described
from climgui.data.field_components import Components
from climgui.data.field_matrix import FieldMatrix, GridCells

_TYPES = ("classifier", "type")
_DAYS = ("classifier", "time", "type")
_MODEL = ("offset", "centre", "scale", "origin")
_STORED_COMPONENTS = 32


@dataclass(frozen=True, eq=False)
class Classified:
    """The days as one classifier sees them."""

    classifier: Classifier
    scores: np.ndarray  # (day, type)
    trials: list[Composites]  # one a threshold
    explained_variance: float


def padded(arrays: Sequence[np.ndarray], fill: Any = np.nan, axis: int = 0) -> np.ndarray:
    """One array a classifier, stacked. An unpruned network has more types than the others."""
    most = max(array.shape[axis] for array in arrays)
    widths = [[(0, most - size if dim == axis else 0) for dim, size in enumerate(array.shape)] for array in arrays]
    return np.array([np.pad(array, width, constant_values=fill) for array, width in zip(arrays, widths, strict=True)])


def type_variables(
    found: Sequence[Classified], thresholds: np.ndarray, threshold: float, cells: GridCells, units: str
) -> dict[str, Any]:
    """Scores, composites and statistics at `threshold`, and under `trial_` those at each of `thresholds`."""
    chosen = int(np.searchsorted(thresholds, threshold))
    scores = padded([each.scores for each in found], axis=1)
    weights = weights_of(scores, threshold)

    def trials(name: str) -> np.ndarray:
        return padded([np.array([getattr(trial, name) for trial in each.trials]) for each in found], axis=1)

    standard, physical, true_positives = trials("standard"), trials("physical"), trials("true_positives")
    closest = np.array([[trial.closest for trial in each.trials] for each in found])
    explained = [each.explained_variance for each in found]
    tried = ("classifier", "trial_threshold", "type")
    return {
        "weight": (_DAYS, weights, described("Score where the day is of the type, else 0")),
        "score": (_DAYS, scores, described("Score of the day on the type")),
        "congruence": (
            _DAYS,
            padded([each.trials[chosen].congruence for each in found], axis=1),
            described("Congruence of the day with the composite"),
        ),
        "label": (_DAYS[:2], strongest(weights).astype(np.int32), {"long_name": "Strongest type, or -1 for none"}),
        "composite": cells.on_grid(_TYPES, standard[:, chosen], described("Weighted mean of the standardised days")),
        "composite_physical": cells.on_grid(_TYPES, physical[:, chosen], described("Weighted mean of the days", units)),
        "frequency": (_TYPES, 100 * (weights > 0).mean(axis=1), described("Share of days", "%")),
        "true_positives": (_TYPES, true_positives[:, chosen], described("Days congruent with their type", "%")),
        "coverage": ("classifier", 100 * weights.any(axis=2).mean(axis=1), described("Share of days with a type", "%")),
        "closest_congruence": ("classifier", closest[:, chosen], described("Largest congruence between two types")),
        "explained_variance": ("classifier", explained, described("Variance between the strongest types", "%")),
        "type_count": ("classifier", [len(each.classifier) for each in found], {"long_name": "Number of types"}),
        "threshold": ((), threshold, described("Score above which a day is of a type")),
        "trial_threshold": ("trial_threshold", thresholds, described("Threshold")),
        "trial_composite": cells.on_grid(tried, standard, described("Standardised composite by threshold")),
        "trial_composite_physical": cells.on_grid(tried, physical, described("Composite by threshold", units)),
        "trial_true_positives": (tried, true_positives, described("True positives by threshold", "%")),
        "trial_closest_congruence": (tried[:2], closest, described("Closest congruence by threshold")),
        "classifier": ("classifier", [each.classifier.method for each in found]),
        "type": ("type", np.arange(scores.shape[2])),
    }


def component_variables(components: Components, field: FieldMatrix, cells: GridCells, units: str) -> dict[str, Any]:
    """For the scree plot, and to redraw any day without storing the field."""
    kept = slice(_STORED_COMPONENTS)
    loadings = components.loadings[:, kept].astype(np.float32)
    patterns = (components.patterns[kept] * np.sqrt(field.cells) / field.root_area).astype(np.float32)
    return {
        "component_variance": ("component", 100 * components.variance[kept], described("Share of the variance", "%")),
        "component_loading": (("time", "component"), loadings, described("Correlation of the day with the component")),
        "component_pattern": cells.on_grid(
            ("component",), patterns, described("Standardised pattern of the component")
        ),
        "day_mean": ("time", field.mean, described("Mean over space", units)),
        "day_spread": ("time", field.spread, described("Standard deviation over space", units)),
    }


def model_variables(classifiers: Sequence[Classifier], area: np.ndarray, cells: GridCells) -> dict[str, Any]:
    """All that is needed to classify new days."""

    def stacked(name: str, fill: Any = np.nan) -> np.ndarray:
        return padded([getattr(each, name) for each in classifiers], fill)

    physical = np.array([each.physical for each in classifiers], np.int8)
    return {
        "area_weight": cells.on_grid((), area, described("Weight of the cell")),
        "model_projection": cells.on_grid(_TYPES, stacked("projection"), described("Projection that scores a day")),
        "model_physical": ("classifier", physical, {"long_name": "1 if the projection acts on unstandardised days"}),
        "model_offset": (_TYPES, stacked("offset"), described("Offset added to the projection")),
        "model_centre": (_TYPES, stacked("centre"), described("Response that scores 0")),
        "model_scale": (_TYPES, stacked("scale"), described("Rise in response that scores 1")),
        "model_origin": (_TYPES, stacked("origin", ""), {"long_name": "Node, component or cluster behind the type"}),
    }


def saved_cells(saved: xr.Dataset) -> tuple[GridCells, np.ndarray]:
    """The cells of saved types, and their areas."""
    area = saved["area_weight"].to_numpy().ravel()
    return GridCells.of(saved["area_weight"], np.flatnonzero(np.isfinite(area))), area[np.isfinite(area)]


def saved_classifiers(saved: xr.Dataset, methods: Sequence[str], cells: GridCells) -> list[Classifier]:
    """The saved classifiers among `methods`, in that order."""
    held = list(map(str, saved["classifier"].to_numpy()))
    if not set(held) & set(methods):
        raise ClimguiError(
            f"The saved types come from {', '.join(held)}, not {', '.join(methods)}. Choose among them.", "method"
        )
    classifiers = []
    for method in (method for method in methods if method in held):
        own = saved.sel(classifier=method)
        own = own.isel(type=slice(int(own["type_count"])))
        projection = own["model_projection"].to_numpy().reshape(own.sizes["type"], -1).take(cells.index, axis=1)
        offset, centre, scale, origin = (own[f"model_{name}"].to_numpy() for name in _MODEL)
        physical = bool(own["model_physical"])
        classifiers.append(Classifier(method, projection, offset, centre, scale, origin.astype(str), physical))
    return classifiers


def reference_variables(saved: xr.Dataset, methods: Sequence[str], types: int, threshold: float) -> dict[str, Any]:
    """The saved types' own frequencies, at this run's threshold, to set new days against."""
    scores = saved["score"].sel(classifier=list(methods)).to_numpy()[..., :types]
    frequency = 100 * (weights_of(scores, threshold) > 0).mean(axis=1)
    return {"reference_frequency": (_TYPES, frequency, described("Share of the saved types' own days", "%"))}
