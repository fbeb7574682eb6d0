"""Types as a result's variables, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.classifier import Classifier, strongest, weights_of
from climgui.analyses.circulation.components import Components
from climgui.analyses.circulation.composites import Composites
from climgui.analyses.circulation.field import Field
from climgui.cf.grids import space_dims
from climgui.core.errors import ClimguiError

ONE, PER_CENT = {"units": "1"}, {"units": "%"}
_TYPES = ("classifier", "type")
_DAYS = ("classifier", "time", "type")
_MODEL = ("offset", "centre", "scale", "origin")
_STORED_COMPONENTS = 32


def described(long_name: str, units: str = "1") -> dict[str, str]:
    return {"long_name": long_name, "units": units}


@dataclass(frozen=True, eq=False)
class Cells:
    """Where the columns of a field's matrix lie on its grid."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    coords: dict[str, xr.Variable]
    index: np.ndarray

    @classmethod
    def on(cls, grid: xr.DataArray, index: np.ndarray) -> "Cells":
        dims = space_dims(grid)
        coords = {name: grid[name].variable for name in ("lat", "lon", "site") if name in grid.coords}
        return cls(dims, tuple(grid.sizes[dim] for dim in dims), coords, index)

    def spread(self, dims: tuple[str, ...], values: np.ndarray, attrs: dict[str, str]) -> tuple:
        """A variable on the whole grid, with NaN in masked cells."""
        whole = np.full((*values.shape[:-1], int(np.prod(self.shape))), np.nan, values.dtype)
        whole[..., self.index] = values
        return (*dims, *self.dims), whole.reshape(*values.shape[:-1], *self.shape), attrs


@dataclass(frozen=True, eq=False)
class Classified:
    classifier: Classifier
    scores: np.ndarray
    trials: list[Composites]  # one a threshold
    explained_variance: float


def padded(arrays: Sequence[np.ndarray], fill: Any = np.nan, axis: int = 0) -> np.ndarray:
    """One array a classifier, stacked. An unpruned network has more types than the others."""
    most = max(array.shape[axis] for array in arrays)
    widths = [[(0, (most - size) * (dim == axis)) for dim, size in enumerate(array.shape)] for array in arrays]
    return np.array([np.pad(array, width, constant_values=fill) for array, width in zip(arrays, widths, strict=True)])


def type_variables(
    found: Sequence[Classified], thresholds: np.ndarray, threshold: float, cells: Cells, units: str
) -> dict[str, Any]:
    chosen = int(np.searchsorted(thresholds, threshold))
    scores = padded([each.scores for each in found], axis=1)
    weights = weights_of(scores, threshold)

    def trials(name: str) -> np.ndarray:
        return padded([np.array([getattr(trial, name) for trial in each.trials]) for each in found], axis=1)

    standard, physical, true_positives = trials("standard"), trials("physical"), trials("true_positives")
    closest = np.array([[trial.closest for trial in each.trials] for each in found])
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
        "composite": cells.spread(_TYPES, standard[:, chosen], described("Weighted mean of the standardised days")),
        "composite_physical": cells.spread(_TYPES, physical[:, chosen], described("Weighted mean of the days", units)),
        "frequency": (_TYPES, 100 * (weights > 0).mean(axis=1), described("Share of days", "%")),
        "true_positives": (_TYPES, true_positives[:, chosen], PER_CENT),
        "coverage": ("classifier", 100 * weights.any(axis=2).mean(axis=1), PER_CENT),
        "closest_congruence": ("classifier", closest[:, chosen], ONE),
        "explained_variance": ("classifier", [each.explained_variance for each in found], PER_CENT),
        "type_count": ("classifier", [len(each.classifier) for each in found]),
        "threshold": ((), threshold, ONE),
        "trial_threshold": ("trial_threshold", thresholds, ONE),
        "trial_composite": cells.spread(tried, standard, ONE),
        "trial_composite_physical": cells.spread(tried, physical, {"units": units}),
        "trial_true_positives": (tried, true_positives, PER_CENT),
        "trial_closest_congruence": (tried[:2], closest, ONE),
        "classifier": ("classifier", [each.classifier.method for each in found]),
        "type": ("type", np.arange(scores.shape[2])),
    }


def component_variables(components: Components, field: Field, cells: Cells, units: str) -> dict[str, Any]:
    """For the scree plot, and to redraw any day without storing the field."""
    kept = slice(_STORED_COMPONENTS)
    patterns = (components.patterns[kept] * np.sqrt(field.cells) / field.root_area).astype(np.float32)
    return {
        "component_variance": ("component", 100 * components.variance[kept], PER_CENT),
        "component_loading": (("time", "component"), components.loadings[:, kept].astype(np.float32), ONE),
        "component_pattern": cells.spread(("component",), patterns, ONE),
        "day_mean": ("time", field.mean, described("Mean over space", units)),
        "day_spread": ("time", field.spread, described("Standard deviation over space", units)),
    }


def model_variables(classifiers: Sequence[Classifier], area: np.ndarray, cells: Cells) -> dict[str, Any]:
    """All that is needed to classify new days."""
    variables = {
        "area_weight": cells.spread((), area, ONE),
        "model_projection": cells.spread(_TYPES, padded([each.projection for each in classifiers]), ONE),
        "model_physical": ("classifier", np.array([each.physical for each in classifiers], np.int8)),
    }
    for name in _MODEL:
        fill, attrs = ("", {}) if name == "origin" else (np.nan, ONE)
        variables[f"model_{name}"] = (_TYPES, padded([getattr(each, name) for each in classifiers], fill), attrs)
    return variables


def saved_cells(saved: xr.Dataset) -> tuple[Cells, np.ndarray]:
    """The cells of saved types, and their areas."""
    area = saved["area_weight"].to_numpy().ravel()
    return Cells.on(saved["area_weight"], np.flatnonzero(np.isfinite(area))), area[np.isfinite(area)]


def saved_classifiers(saved: xr.Dataset, methods: Sequence[str], cells: Cells) -> list[Classifier]:
    held = list(map(str, saved["classifier"].to_numpy()))
    if not set(held) & set(methods):
        raise ClimguiError(f"The saved types come from {', '.join(held)}, not {', '.join(methods)}. Choose among them.")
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
    return {"reference_frequency": (_TYPES, 100 * (weights_of(scores, threshold) > 0).mean(axis=1), PER_CENT)}
