"""Comparing chunk lengths, against known classes or by stability."""

from dataclasses import replace
from typing import Any

import numpy as np

from climgui.analyses.regimes.chunks import FEWEST_STEPS, cut_chunks
from climgui.analyses.regimes.clustering import cluster
from climgui.analyses.regimes.params import AUTO, RegimeParams
from climgui.analyses.regimes.recipe import Recipe, usual_chunk
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Scaling, regress
from climgui.analyses.regimes.terms import Design
from climgui.core.durations import HOUR, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.clustering import adjusted_rand

_MULTIPLES = (1 / 3, 2 / 3, 1, 4 / 3, 2, 4)
_AS_GOOD = 0.02


def agreement(classes: np.ndarray | None, design: Design, row_labels: list[np.ndarray]) -> float:
    """The adjusted Rand index against known classes, over the time steps that have both."""
    if classes is None:
        return np.nan
    known = np.concatenate([track[rows] for track, rows in zip(classes, design.rows, strict=True)])
    found = np.concatenate(row_labels)
    both = np.isfinite(known) & (found >= 0)
    return adjusted_rand(known[both], found[both]) if both.any() else np.nan


def sweep_lengths(
    record: RegimeRecord,
    design: Design,
    recipe: Recipe,
    scaling: Scaling,
    classes: np.ndarray | None,
    params: RegimeParams,
    progress: Progress,
) -> tuple[int, dict[str, Any]]:
    """The best length, and the scores of all. Of lengths that score alike, the one nearest the usual wins."""
    usual, lengths = usual_chunk(record.step), {parse_duration(text) for text in params.sweep if text != AUTO}
    if AUTO in params.sweep:
        lengths |= {record.step * max(round(m * usual / record.step), FEWEST_STEPS) for m in _MULTIPLES}
    scores, refusal = {}, None
    for done, length in enumerate(sorted(lengths, key=lambda length: (abs(np.log(length / usual)), length))):
        part = progress.part(done / len(lengths), (done + 1) / len(lengths), f"Chunks of {format_duration(length)}")
        part.notes = []  # they would describe chunks that the result does not hold
        try:
            chunks = cut_chunks(record, design, replace(recipe, chunk=length, stride=None), part)
            fitted = regress(design, chunks, scaling.scale, recipe.alpha, part.part(0, 0.2))
            found = cluster(fitted, scaling, params, part.part(0.2, 1))
        except ClimguiError as error:
            progress.note(f"The sweep leaves out {format_duration(length)}. {error}")
            refusal = error
            continue
        matched = agreement(classes, design, chunks.label_rows(found.label, record, design))
        scores[length] = (found.label.max() + 1, found.stability, matched)
        if classes is None and params.method == "kmeans":  # fewer regimes are more stable, so their number is held
            params = params.replace(clusters=found.label.max() + 1)
    if refusal and not scores:
        raise refusal
    scores = dict(sorted(scores.items()))
    tried, (count, stability, matched) = np.array(list(scores)), np.transpose(list(scores.values()))
    score = stability if np.isnan(matched).all() else matched
    good = tried[score >= np.nanmax(score) - _AS_GOOD]
    return int(good[np.abs(np.log(good / usual)).argmin()]), {
        "sweep_chunk": ("sweep_chunk", tried / HOUR, {"units": "h"}),
        "sweep_regimes": ("sweep_chunk", count.astype(np.int32)),
        "sweep_stability": ("sweep_chunk", stability, {"units": "1"}),
        "sweep_agreement": ("sweep_chunk", matched, {"units": "1"}),
    }
