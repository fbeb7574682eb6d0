"""The regimes analysis from end to end."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.inputs import Inputs
from climgui.analyses.regimes import regressions, roles, saved
from climgui.analyses.regimes.chunks import cut_chunks
from climgui.analyses.regimes.clustering import Clustering, cluster
from climgui.analyses.regimes.dataset import chunk_variables, regime_variables, series_variables
from climgui.analyses.regimes.editing import edit
from climgui.analyses.regimes.params import AUTO, RegimeParams
from climgui.analyses.regimes.predictors import choose_predictors
from climgui.analyses.regimes.profiles import chunk_means, profile_regimes
from climgui.analyses.regimes.recipe import Recipe, make_recipe
from climgui.analyses.regimes.record import Record, make_record
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.analyses.regimes.sweep import agreement, sweep_lengths
from climgui.analyses.regimes.terms import Design, build_design, list_terms
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.selection import Selection
from climgui.io.source import Source


def select(source: Source, selection: Selection, params: RegimeParams) -> Selection:
    """The target comes first among the variables, and a column of known classes last."""
    if params.regimes is not None:
        recipe = Recipe.of(params.regimes.data)
        if params.target not in (None, recipe.target):
            raise ClimguiError(
                f"The saved regimes are those of {recipe.target}, not {params.target}. Leave target out."
            )
        if lacking := [name for name in recipe.read if name not in source.variables]:
            raise ClimguiError(
                f"The saved regimes were found from {', '.join(lacking)}, which these files lack. "
                f"They hold {', '.join(source.variables)}. Find regimes on variables that both records have."
            )
        names = recipe.read
    else:
        for name in filter(None, (params.target, *selection.var)):
            _require(source, name, "variable")
        names = _usable(source, selection.var or tuple(source.variables), params)
        target = params.target or _default_target(source, names)
        if quantity := {"direction": "a direction", "label": "text"}.get(
            str(source.variables[target].attrs.get("quantity"))
        ):
            raise ClimguiError(f"The target {target} is {quantity}, which no regression can follow. Choose an amount.")
        dims = set(source.variables[target].dims)
        names = [
            target,
            *(n for n in names if n != target and (selection.var or set(source.variables[n].dims) <= dims)),
        ]
    return selection.replace(var=tuple(dict.fromkeys(filter(None, [*names, _class_column(source, params)]))))


def _require(source: Source, name: str, subject: str) -> None:
    if name not in source.variables:
        raise ClimguiError(f"There is no {subject} {name!r}. Choose from {', '.join(source.variables)}.")


def _is_text(source: Source, name: str) -> bool:
    return source.variables[name].attrs.get("quantity") == "label"


def _usable(source: Source, names: tuple[str, ...], params: RegimeParams) -> list[str]:
    return [n for n in names if not _is_text(source, n) and n != params.labels and "time" in source.variables[n].dims]


def _default_target(source: Source, names: list[str]) -> str:
    amounts = {n: source.variables[n].attrs for n in names if source.variables[n].attrs.get("quantity") != "direction"}
    if not amounts:
        raise ClimguiError("None of the chosen variables is an amount that varies in time. Choose one as the target.")
    return roles.first_with_role(roles.WAVE_HEIGHT, amounts) or next(iter(amounts))


def _class_column(source: Source, params: RegimeParams) -> str | None:
    if params.labels:
        _require(source, params.labels, "column of labels")
        if params.labels == params.target:
            raise ClimguiError(f"{params.labels} is both the target and the labels. Choose another for one of them.")
        return params.labels
    texts = [name for name in source.variables if _is_text(source, name)]
    return texts[0] if params.sweep and len(texts) == 1 else None


def compute(inputs: Inputs, params: RegimeParams, progress: Progress) -> xr.Dataset:
    record, classes = _read(inputs, params, progress)
    extras: dict[str, Any] = {}
    if params.regimes is not None:
        record, recipe, terms, scaling = saved.as_saved(record, params.regimes.data, progress)
        design = build_design(record, terms, progress.part(0, 0.1))
    else:
        everything = _usable(inputs.source, tuple(inputs.source.variables), params)
        narrowed = not set(everything) <= set(inputs.selection.var)
        record = choose_predictors(record, params.prune, narrowed, progress)
        recipe = make_recipe(record, _variables_used(inputs, record), params)
        design = build_design(record, list_terms(record, recipe), progress.part(0, 0.05))
        design, recipe, scaling, extras = _tune(record, design, recipe, classes, params, progress.part(0.05, 0.3))

    chunks = cut_chunks(record, design, recipe, params.max_gap, progress)
    fitted = regressions.regress(
        design, chunks, scaling.scale, recipe.alpha, progress.part(0.3, 0.35, "Fitting chunks")
    )
    if constant := np.count_nonzero(fitted.target_std == 0):
        progress.note(
            f"{record.target} is constant in {constant:,} of {len(chunks):,} chunks. "
            "They count as data, not as missing, with all coefficients 0."
        )
    found, count, names = _find(fitted, scaling, params, progress.part(0.35, 0.9, "Clustering"))
    label, count, names = edit(found.label, count, names, params)

    last = progress.part(0.9, 1, "Describing the regimes")
    row_labels, means = chunks.label_rows(label, record, design), chunk_means(record, design, chunks, last)
    profiles, described = profile_regimes(
        record, design, means, fitted.target_std, label, row_labels, count, recipe.alpha, last
    )
    variables = {
        **chunk_variables(record, design, chunks, fitted, scaling, found._replace(label=label)),
        **regime_variables(record, chunks, label, [names.get(k, name) for k, name in enumerate(described)]),
        **series_variables(record),
        **profiles,
        **extras,
        "agreement": ((), agreement(classes, design, row_labels), {"units": "1"}),
        "alpha": ((), recipe.alpha, {"units": "1"}),
    }
    return xr.Dataset(variables, attrs={**recipe.to_attrs(), "method": found.method, "features": found.features})


def _read(inputs: Inputs, params: RegimeParams, progress: Progress) -> tuple[Record, np.ndarray | None]:
    """The record, and the known class of each of its values."""
    data, column = inputs.data, _class_column(inputs.source, params)
    target = inputs.selection.var[0]
    if target not in data:
        raise ClimguiError(f"The preparation replaced {target}. Choose another target, or leave that preparation out.")
    if params.target is None and params.regimes is None:
        progress.note(f"No target was given, so {target} was taken.")
    record = make_record(data, target, progress)
    if column is None:
        return record, None
    progress.note(f"The regimes are scored against the classes in {column}.")
    return record.with_predictors([name for name in record.predictors if name != column]), record.values.get(column)


def _variables_used(inputs: Inputs, record: Record) -> list[str]:
    """What another file must hold to be treated alike."""
    parts = (roles.EASTWARD, roles.NORTHWARD) if record.values.keys() - set(inputs.selection.var) else ()
    attrs = {name: inputs.source.variables[name].attrs for name in inputs.selection.var}
    wind = [roles.first_with_role(role, attrs) for role in parts]
    return [name for name in inputs.selection.var if name in record.values or name in wind]


def _tune(
    record: Record, design: Design, recipe: Recipe, classes: np.ndarray | None, params: RegimeParams, progress: Progress
) -> tuple[Design, Recipe, Scaling, dict[str, Any]]:
    """Settle the scaling, alpha, the predictors and the chunk length, in that order."""
    quiet = progress.part(0, 0.3, "Screening")
    quiet.notes = []
    chunks = cut_chunks(record, design, recipe, params.max_gap, quiet)
    moments = regressions.record_moments(design, progress)
    scaling, extras = regressions.scaling_of(record, design, moments), {}
    regressions.note_degenerate_terms(design, moments, progress)
    if params.cross_validate:
        alpha, extras = regressions.cross_validate(design, chunks, scaling.scale, quiet)
        recipe = replace(recipe, alpha=alpha)
        progress.note(f"Cross-validation chose alpha {alpha:.2g}.")
    fitted = regressions.regress(design, chunks, scaling.scale, recipe.alpha, quiet)
    extras |= regressions.screening(design, fitted, moments, recipe.alpha)
    if params.screen and params.screen < len(design.terms):
        kept = np.sort(np.argsort(-extras["kept_share"][1], kind="stable")[: params.screen]).tolist()
        progress.note(f"Screening kept {len(kept)} of {len(design.terms)} predictors.")
        design, scaling = design.narrowed(kept), Scaling(scaling.scale[[*kept, -1]], scaling.plain[kept], scaling.floor)
    if params.sweep:
        best, scores = sweep_lengths(record, design, recipe, scaling, classes, params, progress.part(0.3, 1))
        recipe, extras = replace(recipe, chunk=best) if params.chunk == AUTO else recipe, extras | scores
        progress.note(f"The best chunk length of the sweep is {format_duration(best)}.")
    return design, recipe, scaling, extras


def _find(
    fitted: Regressions, scaling: Scaling, params: RegimeParams, progress: Progress
) -> tuple[Clustering, int, dict[int, str]]:
    """The regimes, their number, and the names that they bring with them."""
    if params.regimes is None:
        found = cluster(fitted, scaling, params, progress)
        return found, found.label.max() + 1, {}
    names = list(map(str, params.regimes.data["regime_name"].to_numpy()))
    found = saved.assign(fitted, params.regimes.data, scaling, progress.part(0, 0.2))
    if not params.drills_down:
        return found, len(names), dict(enumerate(names))
    found, staying = saved.drill_down(fitted, found.label, names, scaling, params, progress.part(0.2, 1))
    return found, max([found.label.max(), *staying]) + 1, staying
