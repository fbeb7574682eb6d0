"""The regimes analysis from end to end: tuning, a regression in each chunk, clustering, and the result's variables."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.regimes import refining, regressions
from climgui.analyses.regimes.clustering import ChunkClusters
from climgui.analyses.regimes.design import (
    FEWEST_STEPS,
    Chunks,
    Design,
    build_design,
    cut_chunks,
    list_terms,
    make_recipe,
    usual_chunk,
)
from climgui.analyses.regimes.finding import ChunkedRecord, FoundRegimes, find_regimes
from climgui.analyses.regimes.params import AUTO, Recipe, RegimeParams
from climgui.analyses.regimes.profiles import profile_regimes
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.analyses.regimes.variables import read_record, select_variables
from climgui.cf.units import quotient_units
from climgui.core.durations import HOUR, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.options import option_named
from climgui.core.progress import Progress
from climgui.core.result import described, described_by_row
from climgui.core.timestamps import time_attrs
from climgui.data.episodes import Episodes
from climgui.data.inputs import Inputs
from climgui.stats.clustering import adjusted_rand
from climgui.stats.runs import run_bounds

_SWEPT_MULTIPLES = (1 / 3, 2 / 3, 1, 4 / 3, 2, 4)  # of the usual chunk
_AS_GOOD = 0.02  # a sweep's scores that are this near the best
_MOST_SERIES_VALUES = 3_000_000  # beyond this only the target is kept for the series view

select = select_variables


def compute(inputs: Inputs, params: RegimeParams, progress: Progress) -> xr.Dataset:
    record, classes = read_record(inputs, params, progress)
    extras: dict[str, Any] = {}
    if params.regimes is not None:
        record, recipe, terms, scaling = refining.as_saved(record, params.regimes.data, params.max_gap, progress)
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
    data = ChunkedRecord(record, recipe, design, scaling, chunks, fitted)
    found, count, names = _find_or_assign(data, params, progress.part(0.35, 0.9, "Finding regimes"))
    number, names = refining.merge_and_name(count, names, params)
    found, count = found.renumbered(number), number.max() + 1

    profiles, own_names = profile_regimes(data, found, count, progress.part(0.9, 1, "Describing the regimes"))
    if found.evidence.verdict == "none" and count > 1:
        own_names = ["arbitrary part"] * count
    elif count == 1 and found.evidence.verdict != "untested" and not params.drills_down:
        own_names = ["whole record"]
    units = np.array([*(term.units for term in design.terms), record.units(record.target)], str)
    variables = {
        **_chunk_variables(record, design, chunks, fitted, scaling, found.clusters),
        **_regime_variables(data, found, [names.get(k, name) for k, name in enumerate(own_names)]),
        **found.evidence.to_variables(),
        **(found.model.to_variables(units) if found.model else {}),
        **_series_variables(record),
        **profiles,
        **extras,
        "agreement": ((), _agreement(classes, design, found.rows), described("adjusted Rand index against labels")),
        "alpha": ((), recipe.alpha, described("LASSO penalty")),
    }
    attrs = {**recipe.to_attrs(), "method": found.clusters.method, "features": found.clusters.features}
    return xr.Dataset(variables, attrs=attrs)


def _tune(
    record: RegimeRecord,
    design: Design,
    recipe: Recipe,
    classes: np.ndarray | None,
    params: RegimeParams,
    progress: Progress,
) -> tuple[Design, Recipe, Scaling, dict[str, Any]]:
    """Settle the scaling, alpha, the predictors and the chunk length, in that order."""
    quiet = progress.part(0, 0.3, "Screening").without_notes()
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
        design, scaling = design.narrowed(kept), Scaling(scaling.scale[[*kept, -1]], scaling.plain[kept])
    if params.sweep:
        best, scores = _sweep_lengths(record, design, recipe, scaling, classes, params, progress.part(0.3, 1))
        recipe, extras = replace(recipe, chunk=best) if params.chunk == AUTO else recipe, extras | scores
        progress.note(
            f"Of the chunk lengths that score best in the sweep, {format_duration(best)} is nearest the usual."
        )
    return design, recipe, scaling, extras


def _find_or_assign(
    data: ChunkedRecord, params: RegimeParams, progress: Progress
) -> tuple[FoundRegimes, int, dict[int, str]]:
    """The regimes, their number, and the names that they bring with them."""
    if params.regimes is None:
        found = find_regimes(data, params, progress)
        return found, found.rows.max() + 1, {}
    names = list(map(str, params.regimes.data["regime_name"].to_numpy()))
    found = refining.assign(data, params.regimes.data, progress.part(0, 0.2))
    if not params.drills_down:
        return found, len(names), dict(enumerate(names))
    found, staying = refining.drill_down(data, found, names, params, progress.part(0.2, 1))
    return found, max([found.rows.max(), *staying]) + 1, staying


def _sweep_lengths(
    record: RegimeRecord,
    design: Design,
    recipe: Recipe,
    scaling: Scaling,
    classes: np.ndarray | None,
    params: RegimeParams,
    progress: Progress,
) -> tuple[int, dict[str, Any]]:
    """The best chunk length in seconds, and the scores of all: agreement with the `classes`, or else stability.

    Of lengths that score alike, the one nearest the usual wins.
    """
    usual, lengths = usual_chunk(record), {parse_duration(text) for text in params.sweep if text != AUTO}
    if AUTO in params.sweep:
        lengths |= {record.step * max(round(m * usual / record.step), FEWEST_STEPS) for m in _SWEPT_MULTIPLES}
    scores, refusal = {}, None
    for done, length in enumerate(sorted(lengths, key=lambda length: (abs(np.log(length / usual)), length))):
        part = progress.part(
            done / len(lengths), (done + 1) / len(lengths), f"Chunks of {format_duration(length)}"
        ).without_notes()
        try:
            own = replace(recipe, chunk=length, stride=None)
            chunks = cut_chunks(record, design, own, part)
            fitted = regressions.regress(design, chunks, scaling.scale, recipe.alpha, part.part(0, 0.2))
            found = find_regimes(ChunkedRecord(record, own, design, scaling, chunks, fitted), params, part.part(0.2, 1))
        except ClimguiError as error:
            reason = error.worded(lambda name: option_named(RegimeParams, name).label.lower())
            progress.note(f"The sweep leaves out {format_duration(length)}. {reason}")
            refusal = error
            continue
        count = found.rows.max() + 1
        scores[length] = (count, found.clusters.stability, _agreement(classes, design, found.rows))
        # Fewer regimes are more stable, so their number is held.
        if classes is None and params.method in ("model", "kmeans"):
            params = params.replace(clusters=count)
    if refusal and not scores:
        raise refusal
    scores = dict(sorted(scores.items()))
    tried, (count, stability, matched) = np.array(list(scores)), np.transpose(list(scores.values()))
    score = stability if np.isnan(matched).all() else matched
    score = np.nan_to_num(score)  # one regime has no stability
    good = tried[score >= score.max() - _AS_GOOD]
    return int(good[np.abs(np.log(good / usual)).argmin()]), {
        "sweep_chunk": ("sweep_chunk", tried / HOUR, described("chunk length", "h")),
        "sweep_regimes": ("sweep_chunk", count.astype(np.int32), {"long_name": "number of regimes"}),
        "sweep_stability": (
            "sweep_chunk",
            stability,
            described("adjusted Rand index between halves, or between seeds"),
        ),
        "sweep_agreement": ("sweep_chunk", matched, described("adjusted Rand index against labels")),
    }


def _agreement(classes: np.ndarray | None, design: Design, found: np.ndarray) -> float:
    """The adjusted Rand index against known classes, over the time steps that have both."""
    if classes is None:
        return np.nan
    known = np.concatenate([track[rows] for track, rows in zip(classes, design.rows, strict=True)])
    both = np.isfinite(known) & (found >= 0)
    return adjusted_rand(known[both], found[both]) if both.any() else np.nan


def _chunk_variables(
    record: RegimeRecord, design: Design, chunks: Chunks, fitted: Regressions, scaling: Scaling, found: ChunkClusters
) -> dict[str, Any]:
    times, units = time_attrs(record.axis.calendar), record.units(record.target)
    slope = fitted.coefficient * scaling.scale[-1] / scaling.scale[:-1]
    intercept = fitted.target_mean - (slope * fitted.predictor_mean).sum(axis=1)
    table, constant = ("chunk", "predictor"), np.count_nonzero(fitted.target_std == 0)
    variables = {
        "predictor": ("predictor", np.array([term.name for term in design.terms], str)),
        "predictor_units": ("predictor", np.array([term.units for term in design.terms], str)),
        "slope_units": ("predictor", np.array([quotient_units(units, term.units) for term in design.terms], str)),
        "predictor_scale": ("predictor", scaling.scale[:-1], described_by_row("standard deviation", "predictor_units")),
        "target_scale": ((), scaling.scale[-1], described("target's standard deviation", units)),
        "chunk_start": ("chunk", chunks.start, times | {"long_name": "start of the chunk"}),
        "chunk_end": ("chunk", chunks.end, times | {"long_name": "first moment after the chunk"}),
        "label": ("chunk", found.label.astype(np.int32), described("regime of most of its steps, or -1 for none")),
        "coefficient": (table, fitted.coefficient, described("standardised LASSO coefficient")),
        "physical_coefficient": (table, slope, described_by_row("LASSO slope", "slope_units")),
        "intercept": ("chunk", intercept, described("regression's value where all terms are 0", units)),
        "predictor_mean": (table, fitted.predictor_mean, described_by_row("mean in the chunk", "predictor_units")),
        "target_mean": ("chunk", fitted.target_mean, described("target's mean in the chunk", units)),
        "target_std": ("chunk", fitted.target_std, described("target's standard deviation in the chunk", units)),
        "r2": ("chunk", fitted.r2, described("share of the variance that the regression explains")),
        "missing_steps": ("chunk", chunks.missing.astype(np.int32), {"long_name": "steps without a value"}),
        "embedding": (("chunk", "embedding_axis"), found.embedding, described("place in the embedding")),
        "stability": ((), found.stability, described("adjusted Rand index between halves, or between seeds")),
        "eps": ((), found.eps, described("DBSCAN's radius in the embedding")),
        "constant_chunks": ((), constant, {"long_name": "number of chunks with a constant target"}),
        "gaps": ((), chunks.gaps, {"long_name": "number of gaps between chunks"}),
    }
    if len(record.tracks) > 1:
        variables["chunk_site"] = ("chunk", record.tracks[chunks.track])
    return variables


def _regime_variables(data: ChunkedRecord, found: FoundRegimes, names: list[str]) -> dict[str, Any]:
    record, count = data.record, len(names)
    track = np.repeat(np.arange(len(record.tracks)), [len(rows) for rows in data.design.rows])
    episodes = _episodes(data, found, track, tuple(f"{k} {name}" for k, name in enumerate(names)))
    counted = (found.rows >= 0) | (data.by_row(np.zeros(len(data.chunks), int)) == 0)
    cells = (track * (count + 1) + found.rows % (count + 1))[counted]
    counts = np.bincount(cells, minlength=len(record.tracks) * (count + 1)).reshape(-1, count + 1)
    at_site = 100 * counts[:, :-1] / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return {
        **episodes.to_variables(),
        "regime": ("regime", np.arange(count, dtype=np.int32)),
        "regime_name": ("regime", np.array(names, str)),
        "share": ("regime", 100 * counts[:, :-1].sum(axis=0) / counts.sum(), described("share of the time", "%")),
        "site_share": (("site", "regime"), at_site, described("share of the site's time", "%")),
    }


def _episodes(data: ChunkedRecord, found: FoundRegimes, track: np.ndarray, names: tuple[str, ...]) -> Episodes:
    """The chunks where regimes are those of whole chunks, and otherwise the spells. `track` is that of each row."""
    record, label = data.record, found.clusters.label
    if not found.model and np.array_equal(found.rows, data.by_row(label)):
        (start, end), track = data.chunks.own_times(record.step), data.chunks.track
    else:
        rows = np.concatenate(data.design.rows)
        follows = (np.diff(record.position[rows], prepend=-2) == 1) & (np.diff(track, prepend=-1) == 0)
        first, stop = run_bounds(follows, found.rows)
        start, end = record.axis.times[rows[first]], record.step_ends()[rows[stop - 1]]
        label, track = found.rows[first], track[first]
    sites = record.tracks[track] if len(record.tracks) > 1 else None
    return Episodes(start, end, label, names, record.axis.calendar, sites)


def _series_variables(record: RegimeRecord) -> dict[str, Any]:
    small = record.values[record.target].size * len(record.values) <= _MOST_SERIES_VALUES
    names = list(record.values) if small else [record.target]
    series = np.array([record.values[name] for name in names], np.float32)
    return {
        "time": ("time", record.axis.times, time_attrs(record.axis.calendar)),
        "site": ("site", record.tracks),
        "site_lat": ("site", record.lat, described("latitude", "degrees_north")),
        "site_lon": ("site", record.lon, described("longitude", "degrees_east")),
        "series_variable": ("series_variable", np.array(names, str)),
        "series": (("series_variable", "site", "time"), series, described_by_row("the record", "series_units")),
        "series_units": ("series_variable", np.array(list(map(record.units, names)), str)),
    }
