"""Building on saved regimes: treating a record as theirs was treated, assigning its chunks, and drilling down."""

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.regimes.by_density import nearest_rows
from climgui.analyses.regimes.clustering import Clustering, cluster
from climgui.analyses.regimes.features import feature_space
from climgui.analyses.regimes.params import AUTO, RegimeParams
from climgui.analyses.regimes.predictors import fill_under_ice
from climgui.analyses.regimes.recipe import Recipe
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.analyses.regimes.terms import Term, list_terms
from climgui.cf.units import conversion
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.decomposition import principal_plane


def as_saved(
    record: RegimeRecord, saved: xr.Dataset, max_gap: str, progress: Progress
) -> tuple[RegimeRecord, Recipe, list[Term], Scaling]:
    recipe = Recipe.of(saved)
    recipe = recipe if max_gap == AUTO else replace(recipe, max_gap=max_gap)
    progress.note("The target, predictors, chunks, alpha and scaling are those of the saved regimes.")
    if record.step != recipe.step:
        progress.note(
            f"The saved regimes were found at a step of {format_duration(recipe.step)}, "
            f"and this record's is {format_duration(record.step)}."
        )
    values, attrs = {}, {}
    for (name, units), circular in zip(recipe.variables.items(), saved["is_direction"].to_numpy(), strict=True):
        if name not in record.values:
            raise ClimguiError(f"The saved regimes need {name}, which is not given where {record.target} is here.")
        values[name] = record.values[name] if circular else _in_units(record, name, units, progress)
        attrs[name] = record.attrs[name] | {"units": units, "quantity": "direction" if circular else None}
    record = fill_under_ice(replace(record, values=values, attrs=attrs), progress)
    terms = {term.name: term for term in list_terms(record, recipe)}
    used = [terms[name] for name in saved["predictor"].to_numpy()]
    scale = np.append(saved["predictor_scale"], saved["target_scale"])
    return record, recipe, used, Scaling(scale, np.array([term.plain for term in used]), float(saved["target_floor"]))


def _in_units(record: RegimeRecord, name: str, units: str, progress: Progress) -> np.ndarray:
    own = record.units(name)
    if own == units or not (own and units):
        return record.values[name]
    change = conversion(own, units)
    if change is None:
        raise ClimguiError(
            f"{name} is in {own}, but the saved regimes were found in {units}. "
            f'If these are the same, add --units "{name}={units}".'
        )
    if not change.changes_nothing:
        progress.note(f"{name} was converted from {own} to the saved regimes' {units}.")
    return change.apply(record.values[name], record.step)


def assign(chunks: Regressions, saved: xr.Dataset, scaling: Scaling, progress: Progress) -> Clustering:
    """Each chunk takes the regime of the saved chunk that is most like it."""
    known, labels, features = Regressions.of(saved), saved["label"].to_numpy(), saved.attrs["features"]
    if np.array_equal(chunks.coefficient, known.coefficient) and np.array_equal(chunks.target_mean, known.target_mean):
        kept = (float(saved["stability"]), float(saved["eps"]), saved.attrs["method"], features)
        return Clustering(labels, saved["embedding"].to_numpy(), *kept)
    space = feature_space(known, scaling, features)
    points = space(chunks)
    nearest = nearest_rows(points, space(known), progress.part(0, 0.5))
    # Regimes from a drill-down were told apart on the scale of their own chunks.
    inner = np.flatnonzero(np.isfinite(saved["embedding"].to_numpy()[:, 0]))
    again = np.isin(nearest, inner)
    if len(inner) < len(labels) and again.any():
        closer = feature_space(known[inner], scaling, features)
        nearest[again] = inner[nearest_rows(closer(chunks[again]), closer(known[inner]), progress.part(0.5, 1))]
    outside = (chunks.target_mean > known.target_mean.max()) | (chunks.target_mean < known.target_mean.min())
    if outside.any():
        progress.note(
            f"In {outside.sum():,} of {len(outside):,} chunks the target's mean lies beyond all saved chunks."
        )
    return Clustering(labels[nearest], principal_plane(points, space(known)), np.nan, np.nan, "assigned", features)


def drill_down(
    chunks: Regressions,
    before: np.ndarray,
    names: list[str],
    scaling: Scaling,
    params: RegimeParams,
    progress: Progress,
) -> tuple[Clustering, dict[int, str]]:
    """The chosen chunks clustered again, on their own scale, and the names of the regimes that stay."""
    for number in (*params.only, *params.without):
        if number >= len(names):
            raise ClimguiError(f"There is no regime {number}. The saved regimes are 0 to {len(names) - 1}.")
    others = [k for k in range(len(names)) if (k not in params.only if params.only else k in params.without)]
    inner = (before >= 0) & ~np.isin(before, others)
    if not inner.any():
        raise ClimguiError("No chunks are left to cluster again. Leave fewer regimes out.")
    found = cluster(chunks[inner], scaling, params, progress)
    label, embedding = np.full(len(before), -1), np.full((len(before), 2), np.nan)
    count, kept = found.label.max() + 1, others if params.keep_others else []
    # Regimes that stay keep their numbers, and so their colours, unless that would leave a number unused.
    total = count + len(kept)
    free = [k for k in range(total) if k not in kept]
    staying = {(k if k < total else free.pop()): k for k in kept}
    label[inner], embedding[inner] = np.array([*free, -1])[found.label], found.embedding
    for number, earlier in staying.items():
        label[before == earlier] = number
    fate = "stay as they were" if params.keep_others else "are left out"
    progress.note(f"{inner.sum():,} chunks were clustered again, and the other {(~inner).sum():,} {fate}.")
    return found._replace(label=label, embedding=embedding), {new: names[old] for new, old in staying.items()}
