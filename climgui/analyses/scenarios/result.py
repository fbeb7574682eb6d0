"""What is said about a result, and where it leads."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.cluster_views import shown_cluster
from climgui.analyses.scenarios.exports import exports
from climgui.analyses.scenarios.index_views import best_first
from climgui.analyses.scenarios.params import DURATION_CURVE
from climgui.analyses.scenarios.pipelines import SCORES
from climgui.analyses.scenarios.stored import item_labels, series_of
from climgui.analyses.scenarios.views import offers
from climgui.cf.time_axis import step_of
from climgui.core.durations import DAY
from climgui.core.formatting import counted
from climgui.core.result import Export, NextStep, Result
from climgui.core.views import Axis, Focus, Offer

_PAPER = "Barrera et al. (arXiv:2012.07487)"


def next_steps(result: Result, focus: Focus) -> list[NextStep]:
    data, given = result.data, result.provenance.params
    if data.attrs["mode"] not in ("typical", "regions"):
        return []

    def step(label: str, run: bool = True, **changes: Any) -> NextStep:
        return NextStep(label, "scenarios", {**given, **changes}, run)

    steps = _generating_steps(result, focus)
    if "curve" in data.dims and data.attrs["chosen_by"] != DURATION_CURVE:
        steps.append(step("Choose by duration curve", choose_by=DURATION_CURVE))
    for sweep, label in (("clusters", "Sweep the number of clusters"), ("reduction", "Sweep the reduction")):
        if sweep not in given["sweep"]:
            steps.append(step(label, sweep=[*given["sweep"], sweep]))
    if "anomaly" in data and result.provenance.selection.get("point"):
        steps.append(step("Compare places with scenarios", mode="space"))
    return steps


def _generating_steps(result: Result, focus: Focus) -> list[NextStep]:
    """The generator needs a step that divides a day, and takes a table's columns for different variables."""
    data = result.data
    if data.attrs["mode"] != "typical" or data.attrs["scenarios_from"] == "columns":
        return []
    step = step_of(data["source_time"].to_numpy()[0])
    if not step or DAY % step:
        return []
    cluster = shown_cluster(data, focus)
    return [NextStep(f"Generate weather from cluster {cluster}", "generate", {"regimes": result, "regime": cluster})]


def summary(result: Result) -> str:
    data = result.data
    return "\n".join({"cells": _cell_lines, "space": _space_lines}.get(data.attrs["mode"], _clustering_lines)(data))


def _table(title: str, names: np.ndarray, columns: Mapping[str, np.ndarray], style: str) -> list[str]:
    width = max(map(len, [*names, title]))
    return [
        f"  {title:<{width}}" + "".join(f"{heading:>12}" for heading in columns),
        *(
            f"  {name:<{width}}" + "".join(f"{column[row]:12{style}}" for column in columns.values())
            for row, name in enumerate(names)
        ),
    ]


def _clustering_lines(data: xr.Dataset) -> list[str]:
    labels, order = item_labels(data), best_first(data)
    what = ", ".join(filter(None, [*series_of(data), data.attrs["place"]]))
    scores = {score: data[score].to_numpy()[order] for score in SCORES}
    lines = [
        f"{len(labels):,} {data['membership'].dims[0]}s of {counted(data.sizes['step'], 'step')} ({what}) "
        f"in {counted(data.sizes['cluster'], 'cluster')}, with {data.attrs['reference']} as reference:",
        *_table("pipeline", data["pipeline"].to_numpy()[order], scores, ".3f"),
        f"Chosen by {data.attrs['chosen_by']}, with weights:",
    ]
    chosen = labels[data["typical"].to_numpy()]
    for cluster, (label, weight) in enumerate(zip(chosen, data["typical_weight"].to_numpy(), strict=True)):
        pin = data["pinned"].to_numpy()[cluster] if "pinned" in data else ""
        lines.append(f"  {cluster:>2}  {label:<{max(map(len, chosen))}}  {weight:.3f}" + f"  pinned: {pin}" * bool(pin))
    return lines + (_error_lines(data) if "curve" in data.dims else [])


def _error_lines(data: xr.Dataset) -> list[str]:
    errors = data[["subset_statistic", "random_statistic"]].sel(statistic="duration-curve error")
    chosen, fitted = (
        errors["subset_statistic"].sel(subset=by).to_numpy() for by in (data.attrs["chosen_by"], DURATION_CURVE)
    )
    columns = {"chosen": chosen, "random": errors["random_statistic"].median("draw").to_numpy()}
    advice = []
    if data.attrs["chosen_by"] != DURATION_CURVE and (fitted < chosen).any():
        columns["fitted"] = fitted
        worse = (chosen > columns["random"]).mean() > 0.5
        verdict = "Medoids are middling, and these keep the curve less well than most random subsets. " * bool(worse)
        advice = [f"{verdict}For the fitted subset, choose by {DURATION_CURVE}."]
    names = [Axis(*pair).title for pair in zip(data["curve"].to_numpy(), data["curve_units"].to_numpy(), strict=True)]
    return ["Error of the duration curve:", *_table("series", np.array(names), columns, ".3g"), *advice]


def _cell_lines(data: xr.Dataset) -> list[str]:
    best, names = data["best_pipeline"].to_numpy(), data["pipeline"].to_numpy()
    scored = best >= 0
    wins, index = np.bincount(best[scored], minlength=len(names)), data["index"].to_numpy()[:, scored].mean(axis=1)
    order = np.lexsort((-index, -wins))
    return [
        f"{scored.sum():,} cells, {data.attrs['clusters']} clusters, with {data.attrs['reference']} as reference:",
        *_table("pipeline", names[order], {"cells won": wins[order], "mean index": index[order].round(3)}, "g"),
    ]


def _space_lines(data: xr.Dataset) -> list[str]:
    shares = zip(data["distance"].to_numpy(), data["b_nearer"].to_numpy(), strict=True)
    return [
        f"From {data.attrs['reference_scenario']} at {data.attrs['place']}, how often another place (B, "
        f"{data.sizes['cell']:,} in all) is nearer than another scenario (A, {data.sizes['scenario']:,}):",
        *(f"  {name:<13}{share:5.0%}" for name, share in shares),
    ]


def methods(result: Result) -> str:
    data, given = result.data, result.provenance.params
    mode = data.attrs["mode"]
    window = f"Shifts in time were limited to {given['window']}." if given["window"] else "Shifts in time had no limit."
    scaling = " Each series was z-normalised first." * given["z_normalise"]
    if mode == "space":
        return (
            f"Following {_PAPER}, the series of {data.attrs['reference_scenario']} at {data.attrs['place']} was "
            f"compared with {data.sizes['scenario']} other scenarios at that place and with the same scenario at "
            f"{data.sizes['cell']} random other places, by its mean, Haar approximations, Euclidean distance, dynamic "
            f"time warping and largest lagged correlation. {window}{scaling}"
        )
    subject = {"typical": "The scenarios", "regions": "The cells", "cells": "At each cell, the scenarios"}[mode]
    clusters = data.attrs["clusters"] if mode == "cells" else data.sizes["cluster"]
    text = (
        f"{subject} were divided into {clusters} clusters by k-medoids, from {given['runs']} random starts (seed "
        f"{given['seed']}), under each of the pipelines {', '.join(data['pipeline'].to_numpy())}. {window}{scaling} "
        f"The pipelines were ranked by an index after {_PAPER}: the fidelity of their Gaussian neighbour affinities to "
        f"those of the {data.attrs['reference']} distance, times one minus the normalised within-cluster spread."
    )
    if mode == "cells":
        return text
    if data.attrs["chosen_by"] == DURATION_CURVE:
        text += " The typical scenarios and their weights were fitted to the duration curve of all scenarios."
    else:
        text += f" The medoids of {data.attrs['chosen_by']} were kept, each weighted by its cluster's share."
    return text + f" These were pinned: {'; '.join(given['pin'])}." * bool(given["pin"] and mode == "typical")


class ScenarioResult(Result):
    def summary(self) -> str:
        return summary(self)

    def methods(self) -> str:
        return methods(self)

    def exports(self) -> Sequence[Export]:
        return exports(self)

    def offers(self) -> Sequence[Offer]:
        return offers(self)

    def next_steps(self, focus: Focus) -> Sequence[NextStep]:
        return next_steps(self, focus)
