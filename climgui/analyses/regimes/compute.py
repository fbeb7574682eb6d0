"""The regimes analysis from end to end."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.regimes import regressions, saved
from climgui.analyses.regimes.chunks import cut_chunks
from climgui.analyses.regimes.clustering import Clustering, cluster
from climgui.analyses.regimes.dataset import chunk_variables, regime_variables, series_variables
from climgui.analyses.regimes.editing import edit
from climgui.analyses.regimes.params import AUTO, RegimeParams
from climgui.analyses.regimes.profiles import chunk_means, profile_regimes
from climgui.analyses.regimes.reading import fill_selection, read_record
from climgui.analyses.regimes.recipe import Recipe, make_recipe
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.analyses.regimes.sweep import agreement, sweep_lengths
from climgui.analyses.regimes.terms import Design, build_design, list_terms
from climgui.core.durations import format_duration
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source


def select(source: Source, selection: Selection, params: RegimeParams) -> Selection:
    return fill_selection(source, selection, params)


def compute(inputs: Inputs, params: RegimeParams, progress: Progress) -> xr.Dataset:
    record, classes = read_record(inputs, params, progress)
    extras: dict[str, Any] = {}
    if params.regimes is not None:
        record, recipe, terms, scaling = saved.as_saved(record, params.regimes.data, params.max_gap, progress)
        design = build_design(record, terms, progress.part(0, 0.1))
    else:
        recipe = make_recipe(record, params)
        design = build_design(record, list_terms(record, recipe), progress.part(0, 0.05))
        design, recipe, scaling, extras = _tune(record, design, recipe, classes, params, progress.part(0.05, 0.3))

    chunks = cut_chunks(record, design, recipe, progress)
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


def _tune(
    record: RegimeRecord,
    design: Design,
    recipe: Recipe,
    classes: np.ndarray | None,
    params: RegimeParams,
    progress: Progress,
) -> tuple[Design, Recipe, Scaling, dict[str, Any]]:
    """Settle the scaling, alpha, the predictors and the chunk length, in that order."""
    quiet = progress.part(0, 0.3, "Screening")
    quiet.notes = []
    chunks = cut_chunks(record, design, recipe, quiet)
    moments = regressions.record_moments(design, progress)
    scaling = regressions.scaling_of(record, design, moments)
    extras: dict[str, Any] = {}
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
        progress.note(
            f"Of the chunk lengths that score best in the sweep, {format_duration(best)} is nearest the usual."
        )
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
