"""Views of the pipelines' indices."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from climgui.analyses.scenarios.params import SCORES, Pipeline
from climgui.core.views import Axis, Bars, Chart, Colours, Control, HeatMap, Lines, Offer, Points, Rule, Table

if TYPE_CHECKING:
    from climgui.analyses.scenarios.result import ScenarioResult

_FAMILIES = {"pca": "PCA", "fourier": "Fourier", "haar": "Haar", "haar-level": "Haar levels"}
_MOST_BARS = 12


def index_offers(result: ScenarioResult) -> list[Offer]:
    control = Control("reference", "Reference", result.data["reference"].to_numpy().tolist(), result.reference)
    offers = [
        Offer("ranking", "Ranking of pipelines", "index", lambda f: _ranking(result, f.value(control)), [control]),
        Offer("scores", "The four indices", "index", lambda _: _side_by_side(result)),
        Offer("score-table", "Table of indices", "index", lambda _: _score_table(result)),
        Offer(
            "reduction", "Index against reduction", "index", lambda f: _reduction(result, f.value(control)), [control]
        ),
    ]
    if result.data.sizes["reference"] > 1:
        offers.append(Offer("references", "Index under each reference", "index", lambda _: _references(result)))
    if "sweep_index" in result.data:
        offers.insert(0, Offer("cluster-sweep", "Index against clusters", "index", lambda _: _cluster_sweep(result)))
    return offers


def _ranking(result: ScenarioResult, reference: str) -> Chart:
    index = result.data["index_by_reference"].sel(reference=reference).to_numpy()
    order = np.argsort(-index, kind="stable")[:_MOST_BARS]
    # Only `within` differs between runs, so under any reference the runs keep their ratios.
    runs, own = result.data["run_index"].to_numpy(), result.data["index"].to_numpy()
    runs = (runs * (index / np.where(own != 0, own, 1))[:, None])[order]
    bars = Bars(index[order], runs.min(axis=1), runs.max(axis=1))
    title = f"Index with {reference} as reference: mean and range of {result.data.sizes['run']} runs"
    return Chart(title, _pipelines(result, order), Axis("Index", limits=(min(runs.min(), 0), 1)), [bars])


def _side_by_side(result: ScenarioResult) -> Chart:
    order = result.ranking[:_MOST_BARS]
    bars = [Bars(result.data[name].to_numpy()[order], label=name, tone=tone) for tone, name in enumerate(SCORES)]
    title = f"Indices with {result.reference} as reference (low is good only for within)"
    return Chart(title, _pipelines(result, order), Axis("Value"), bars)


def _score_table(result: ScenarioResult) -> Table:
    order = result.ranking
    columns = {name.capitalize(): result.data[name].to_numpy()[order] for name in SCORES}
    names, kept = (result.data[name].to_numpy()[order] for name in ("pipeline", "coefficients"))
    title = f"Pipelines with {result.reference} as reference"
    return Table(title, {"Pipeline": names, **columns, "Coefficients": kept})


def _reduction(result: ScenarioResult, reference: str) -> Chart:
    index, kept = (
        result.data["index_by_reference"].sel(reference=reference).to_numpy(),
        result.data["coefficients"].to_numpy(),
    )
    names = result.pipelines
    families = np.array([Pipeline.parse(name).family for name in names])
    marks: list[Lines | Points] = []
    for tone, family in enumerate(dict.fromkeys(families)):
        own = np.flatnonzero(families == family)
        own = own[np.argsort(kept[own], kind="stable")]
        label = _FAMILIES.get(family, family) if len(own) > 1 else names[own[0]]
        marks += [Lines(kept[own], index[own], tone=tone)] if len(own) > 1 else []
        marks.append(Points(kept[own], index[own], texts=names[own].tolist(), size=8, label=label, tone=tone))
    title = f"Index against the amount of reduction, with {reference} as reference"
    return Chart(title, Axis("Coefficients kept", log=True), Axis("Index"), marks)


def _references(result: ScenarioResult) -> HeatMap:
    places = (-result.data["index_by_reference"].to_numpy()).argsort(axis=1).argsort(axis=1).min(axis=0)
    order = np.sort(np.argsort(places, kind="stable")[:_MOST_BARS])
    rows = Axis("Reference", categories=result.data["reference"].to_numpy().tolist())
    values, colours = result.data["index_by_reference"].to_numpy()[:, order], Colours("Index", limits=(0, 1))
    return HeatMap("Index under each reference", _pipelines(result, order), rows, values, colours, annotate=True)


def _cluster_sweep(result: ScenarioResult) -> Chart:
    clusters, index, names = (result.data[name].to_numpy() for name in ("clusters", "sweep_index", "pipeline"))
    lines = [
        Lines(clusters, index[row], label=str(names[row]), tone=tone) for tone, row in enumerate(result.ranking[:8])
    ]
    title = f"Index against the number of clusters, with {result.reference} as reference"
    return Chart(title, Axis("Clusters"), Axis("Index"), [*lines, Rule(x=result.clusters, tone="muted")])


def _pipelines(result: ScenarioResult, order: np.ndarray) -> Axis:
    count = result.data.sizes["pipeline"]
    label = "Pipeline" if len(order) == count else f"The best {len(order)} of {count} pipelines"
    return Axis(label, categories=result.pipelines[order].tolist())
