"""Building on regimes: assigning a record to saved ones, clustering some again, merging and naming."""

import re
from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.regimes.clustering import ChunkClusters, cluster, feature_space, nearest_rows
from climgui.analyses.regimes.design import Term, list_terms
from climgui.analyses.regimes.params import AUTO, Recipe, RegimeParams
from climgui.analyses.regimes.record import RegimeRecord, fill_under_ice
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.cf.units import conversion, same_units
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.transforms.conversion import apply_over_steps
from climgui.stats.decomposition import principal_plane


def as_saved(
    record: RegimeRecord, saved: xr.Dataset, max_gap: str, progress: Progress
) -> tuple[RegimeRecord, Recipe, list[Term], Scaling]:
    """The record in the units of the `saved` result, with that result's recipe, terms and scaling."""
    recipe = Recipe.from_attrs(saved.attrs)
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
            raise ClimguiError(
                f"The saved regimes need {name}, which is not given where {record.target} is here.", "regimes"
            )
        values[name] = record.values[name] if circular else _in_units(record, name, units, progress)
        attrs[name] = record.attrs[name] | {"units": units}
        if circular != record.is_direction(name):
            attrs[name]["quantity"] = "direction" if circular else "other"
    record = fill_under_ice(replace(record, values=values, attrs=attrs, origins=recipe.origins), progress)
    terms = {term.name: term for term in list_terms(record, recipe)}
    used = [terms[name] for name in saved["predictor"].to_numpy()]
    scale = np.append(saved["predictor_scale"], saved["target_scale"])
    return record, recipe, used, Scaling(scale, np.array([term.plain for term in used]), float(saved["target_floor"]))


def _in_units(record: RegimeRecord, name: str, units: str, progress: Progress) -> np.ndarray:
    own, values = record.units(name), record.values[name]
    if same_units(own, units):
        return values
    if not units:
        progress.note(f"{name} had no units in the saved regimes, and is taken to have been in {own}.")
        return values
    change = conversion(own, units)
    if change is None:
        found = f"is in {own}" if own else "has no units"
        raise ClimguiError(
            f"{name} {found}, but the saved regimes were found in {units}. "
            f"State its true units, as in --units '{name}={units}'.",
            "units",
        )
    if record.quantity(name).is_difference:
        change = change._replace(offset=0)
    progress.note(f"{name} was converted from {own} to the saved regimes' {units}.")
    return apply_over_steps(change, values[..., None, None], record.axis)[..., 0, 0]


def assign(chunks: Regressions, saved: xr.Dataset, scaling: Scaling, progress: Progress) -> ChunkClusters:
    """Each chunk takes the regime of the saved chunk that is most like it."""
    known, labels, features = Regressions.of(saved), saved["label"].to_numpy(), saved.attrs["features"]
    if np.array_equal(chunks.coefficient, known.coefficient) and np.array_equal(chunks.target_mean, known.target_mean):
        kept = (float(saved["stability"]), float(saved["eps"]), saved.attrs["method"], features)
        return ChunkClusters(labels, saved["embedding"].to_numpy(), *kept)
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
    return ChunkClusters(labels[nearest], principal_plane(points, space(known)), np.nan, np.nan, "assigned", features)


def drill_down(
    chunks: Regressions,
    before: np.ndarray,
    names: list[str],
    scaling: Scaling,
    params: RegimeParams,
    progress: Progress,
) -> tuple[ChunkClusters, dict[int, str]]:
    """The chosen chunks clustered again, on their own scale, and the names of the regimes that stay."""
    option = "only" if params.only else "without"
    if (last := max(params.only or params.without)) >= len(names):
        raise ClimguiError(f"There is no regime {last}. The saved regimes are 0 to {len(names) - 1}.", option)
    others = [k for k in range(len(names)) if (k not in params.only if params.only else k in params.without)]
    inner = (before >= 0) & ~np.isin(before, others)
    if not inner.any():
        raise ClimguiError("No chunks are left to cluster again. Leave fewer regimes out.", option)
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


def merge_and_name(
    label: np.ndarray, count: int, names: dict[int, str], params: RegimeParams
) -> tuple[np.ndarray, int, dict[int, str]]:
    """The (chunk,) labels, the number of regimes and their fixed names, after the options `merge` and `name`."""

    def regime(text: str, option: str, form: str) -> int:
        if not text.strip().isdecimal():
            raise ClimguiError(f"{option} holds {text!r} where a regime's number belongs. Write it as {form}.", option)
        if int(text) >= count:
            raise ClimguiError(f"{option}: there is no regime {int(text)}. The regimes are 0 to {count - 1}.", option)
        return int(text)

    group = np.arange(count)
    for entry in params.merge:
        members = [regime(part, "merge", "1+2") for part in re.split(r"[+,]", entry)]
        if len(set(members)) < 2:
            raise ClimguiError(f"merge is {entry!r}, but it needs two regimes or more. Write it as 1+2.", "merge")
        group[np.isin(group, group[members])] = group[members].min()
    kept, number, sizes = np.unique(group, return_inverse=True, return_counts=True)
    settled = {int(number[k]): name for k, name in names.items() if sizes[number[k]] == 1}
    for which, name in params.entries("name"):
        if not name:
            raise ClimguiError(f"name gives regime {which} no name. Write it as 0=Ice.", "name")
        settled[int(number[regime(which, "name", "0=Ice")])] = name
    return np.append(number, -1)[label], len(kept), settled
