"""Building on regimes: assigning a record to saved ones, clustering some again, merging and naming."""

import re
from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.regimes.clustering import ChunkClusters, feature_space, nearest_rows
from climgui.analyses.regimes.design import Term, list_terms
from climgui.analyses.regimes.evidence import RegimeEvidence
from climgui.analyses.regimes.finding import ChunkedRecord, FoundRegimes, find_regimes
from climgui.analyses.regimes.model import RegimeModel, with_other_states
from climgui.analyses.regimes.params import AUTO, Recipe, RegimeParams
from climgui.analyses.regimes.record import RegimeRecord, fill_under_ice
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.cf.units import same_units
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.episodes import Episodes
from climgui.data.transforms.conversion import apply_over_steps
from climgui.stats.decomposition import principal_plane

_SHRINKAGE = 0.003  # added to each variance, so that a feature which is constant within regimes does not decide alone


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
    return record, recipe, used, Scaling(scale, np.array([term.plain for term in used]))


def _in_units(record: RegimeRecord, name: str, units: str, progress: Progress) -> np.ndarray:
    own, values = record.units(name), record.values[name]
    if same_units(own, units):
        return values
    if not units:
        progress.note(f"{name} had no units in the saved regimes, and is taken to have been in {own}.")
        return values
    change = record.quantity(name).conversion(own, units)
    if change is None:
        found = f"is in {own}" if own else "has no units"
        raise ClimguiError(
            f"{name} {found}, but the saved regimes were found in {units}. "
            f"State its true units, as in --units '{name}={units}'.",
            "units",
        )
    progress.note(f"{name} was converted from {own} to the saved regimes' {units}.")
    return apply_over_steps(change, values[..., None, None], record.axis)[..., 0, 0]


def assign(data: ChunkedRecord, saved: xr.Dataset, progress: Progress) -> FoundRegimes:
    """Each step takes its likeliest saved regime. Without a saved model, each chunk takes that of its nearest like."""
    chunks, known, features = data.fitted, Regressions.of(saved), saved.attrs["features"]
    model = RegimeModel.of(saved) if "model_mean" in saved else None
    if np.array_equal(data.chunks.start, saved["chunk_start"]) and _same_fits(chunks, known):
        kept = (float(saved["stability"]), float(saved["eps"]), saved.attrs["method"], features)
        same = ChunkClusters(saved["label"].to_numpy(), saved["embedding"].to_numpy(), *kept)
        return FoundRegimes(same, _saved_rows(data, saved), model, RegimeEvidence.of(saved))
    space = feature_space(known, data.scaling, features)
    points, basis, labels = space(chunks), space(known), saved["label"].to_numpy()
    if model:
        rows = model.label(data.record, data.design)
        label = data.by_chunk(rows)
    else:
        axes = np.eye(basis.shape[1]) if features == "coefficients" else _discriminant_axes(basis, labels)
        label = labels[nearest_rows(points @ axes, basis @ axes, progress)]
        rows = data.by_row(label)
    outside = (chunks.target_mean > known.target_mean.max()) | (chunks.target_mean < known.target_mean.min())
    if outside.any():
        progress.note(
            f"In {outside.sum():,} of {len(outside):,} chunks the target's mean lies beyond all saved chunks."
        )
    assigned = ChunkClusters(label, principal_plane(points, basis), np.nan, np.nan, "assigned", features)
    return FoundRegimes(assigned, rows, model)


def _same_fits(one: Regressions, other: Regressions) -> bool:
    return np.array_equal(one.coefficient, other.coefficient) and np.array_equal(one.target_mean, other.target_mean)


def _saved_rows(data: ChunkedRecord, saved: xr.Dataset) -> np.ndarray:
    episodes, times = Episodes.of(saved), data.record.axis.times
    tracks = zip(saved["site"].to_numpy(), data.design.rows, strict=True)
    return np.concatenate([episodes.on_track(site).label_at(times[rows]) for site, rows in tracks])


def _discriminant_axes(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(feature, axis): Fisher's linear discriminants, along which the labelled (chunk, feature) `points` differ."""
    from scipy.linalg import eigh

    kinds, kind = np.unique(labels, return_inverse=True)
    centres = np.array([points[kind == k].mean(axis=0) for k in range(len(kinds))])[kind]
    within = (points - centres).T @ (points - centres) + _SHRINKAGE * len(points) * np.eye(points.shape[1])
    return eigh(centres.T @ centres, within)[1][:, ::-1][:, : max(len(kinds) - 1, 1)]


def drill_down(
    data: ChunkedRecord, before: FoundRegimes, names: list[str], params: RegimeParams, progress: Progress
) -> tuple[FoundRegimes, dict[int, str]]:
    """The regimes found anew within the chosen ones, and the names of the regimes that stay."""
    option = "only" if params.only else "without"
    if (last := max(params.only or params.without)) >= len(names):
        raise ClimguiError(f"There is no regime {last}. The saved regimes are 0 to {len(names) - 1}.", option)
    others = [k for k in range(len(names)) if (k not in params.only if params.only else k in params.without)]
    inner = (before.rows >= 0) & ~np.isin(before.rows, others)
    if not inner.any():
        raise ClimguiError("No chunks are left to cluster again. Leave fewer regimes out.", option)
    found = find_regimes(data, params, progress, inner)
    count, kept = found.rows.max() + 1, others if params.keep_others else []
    # Regimes that stay keep their numbers, unless that would leave a number unused.
    total = count + len(kept)
    free = [k for k in range(total) if k not in kept]
    staying = {(k if k < total else free.pop()): k for k in kept}
    found, number = found.renumbered(np.array(free)), np.full(len(names) + 1, -1)
    number[list(staying.values())] = list(staying)
    rows, model = np.where(inner, found.rows, number[before.rows]), found.model
    if model and not inner.all():  # another record has steps like those that were left out, too
        earlier = np.unique(before.rows[~inner])
        other = np.where(inner, -1, np.searchsorted(earlier, before.rows))
        model = with_other_states(model, data.record, data.design, other, np.append(model.regime, number[earlier]))
    fate = "stay as they were" if params.keep_others else "are left out"
    progress.note(f"{inner.sum():,} steps were clustered again, and the other {(~inner).sum():,} {fate}.")
    found = FoundRegimes(found.clusters._replace(label=data.by_chunk(rows)), rows, model, found.evidence)
    return found, {new: names[old] for new, old in staying.items()}


def merge_and_name(count: int, names: dict[int, str], params: RegimeParams) -> tuple[np.ndarray, dict[int, str]]:
    """The (regime,) new numbers and, by those, the fixed names, after the options `merge` and `name`."""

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
    _, number, sizes = np.unique(group, return_inverse=True, return_counts=True)
    settled = {int(number[k]): name for k, name in names.items() if sizes[number[k]] == 1}
    for which, name in params.entries("name"):
        if not name:
            raise ClimguiError(f"name gives regime {which} no name. Write it as 0=Ice.", "name")
        settled[int(number[regime(which, "name", "0=Ice")])] = name
    return number, settled
