"""The variables of a regimes result."""

from typing import Any

import numpy as np

from climgui.analyses.regimes.chunks import Chunks
from climgui.analyses.regimes.clustering import Clustering
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.analyses.regimes.terms import Design
from climgui.core.timestamps import time_attrs
from climgui.data.episodes import Episodes

_MOST_SERIES_VALUES = 3_000_000  # beyond this only the target is kept for the series view
_PURE, _MIXED = {"units": "1"}, {"units": ""}


def chunk_variables(
    record: RegimeRecord, design: Design, chunks: Chunks, fitted: Regressions, scaling: Scaling, found: Clustering
) -> dict[str, Any]:
    times, in_target = time_attrs(record.calendar), {"units": record.units(record.target)}
    physical = fitted.coefficient * scaling.scale[-1] / scaling.scale[:-1]
    by_predictor = ("chunk", "predictor")
    variables = {
        "predictor": ("predictor", np.array([term.name for term in design.terms], str)),
        "predictor_units": ("predictor", np.array([term.units for term in design.terms], str)),
        "predictor_scale": ("predictor", scaling.scale[:-1], _MIXED),
        "target_scale": ((), scaling.scale[-1], in_target),
        "target_floor": ((), scaling.floor, in_target),
        "chunk_start": ("chunk", chunks.start, times),
        "chunk_end": ("chunk", chunks.end, times),
        "label": ("chunk", found.label.astype(np.int32), {**_PURE, "long_name": "regime, or -1 for none"}),
        "coefficient": (by_predictor, fitted.coefficient, {**_PURE, "long_name": "standardised LASSO coefficient"}),
        "physical_coefficient": (
            by_predictor,
            physical,
            {**_MIXED, "long_name": "target's units per predictor's units"},
        ),
        "intercept": ("chunk", fitted.target_mean - (physical * fitted.predictor_mean).sum(axis=1), in_target),
        "predictor_mean": (by_predictor, fitted.predictor_mean, _MIXED),
        "target_mean": ("chunk", fitted.target_mean, in_target),
        "target_std": ("chunk", fitted.target_std, in_target),
        "r2": ("chunk", fitted.r2, _PURE),
        "missing_steps": ("chunk", chunks.missing.astype(np.int32)),
        "embedding": (("chunk", "embedding_axis"), found.embedding, _PURE),
        "stability": ((), found.stability, {**_PURE, "long_name": "mean adjusted Rand index between seeds"}),
        "eps": ((), found.eps, _PURE),
        "constant_chunks": ((), np.count_nonzero(fitted.target_std == 0)),
        "gaps": ((), chunks.gaps),
    }
    if len(record.tracks) > 1:
        variables["chunk_site"] = ("chunk", record.tracks[chunks.track])
    return variables


def regime_variables(record: RegimeRecord, chunks: Chunks, label: np.ndarray, names: list[str]) -> dict[str, Any]:
    several, count = len(record.tracks) > 1, len(names)
    shown = tuple(f"{k} {name}" for k, name in enumerate(names))
    track = record.tracks[chunks.track] if several else None
    episodes = Episodes(*chunks.own_times(record.step), label, shown, record.calendar, track)
    counts = np.zeros((len(record.tracks), count + 1))
    np.add.at(counts, (chunks.track, label), 1)
    at_site = 100 * counts[:, :-1] / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return {
        **episodes.to_variables(),
        "regime": ("regime", np.arange(count, dtype=np.int32)),
        "regime_name": ("regime", np.array(names, str)),
        "share": ("regime", 100 * counts[:, :-1].sum(axis=0) / len(label), {"units": "%"}),
        "site_share": (("site", "regime"), at_site, {"units": "%"}),
    }


def series_variables(record: RegimeRecord) -> dict[str, Any]:
    small = record.values[record.target].size * len(record.values) <= _MOST_SERIES_VALUES
    names = list(record.values) if small else [record.target]
    series = np.array([record.values[name] for name in names], np.float32)
    return {
        "time": ("time", record.times, time_attrs(record.calendar)),
        "site": ("site", record.tracks),
        "site_lat": ("site", record.lat, {"units": "degrees_north"}),
        "site_lon": ("site", record.lon, {"units": "degrees_east"}),
        "series_variable": ("series_variable", np.array(names, str)),
        "series": (("series_variable", "site", "time"), series, _MIXED),
    }
