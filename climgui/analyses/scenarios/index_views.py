"""The ranking of the pipelines."""

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.pipelines import SCORES, Pipeline
from climgui.core.views import Axis, Bars, Chart, Colours, Control, HeatMap, Lines, Offer, Points, Rule, Table

_FAMILIES = {"pca": "PCA", "fourier": "Fourier", "haar": "Haar", "haar-level": "Haar levels"}
_MOST_BARS = 12


def index_offers(data: xr.Dataset) -> list[Offer]:
    control = Control("reference", "Reference", data["reference"].to_numpy().tolist(), data.attrs["reference"])
    offers = [
        Offer("ranking", "Ranking of pipelines", "index", lambda f: ranking(data, f.value(control)), [control]),
        Offer("scores", "The four indices", "index", lambda _: side_by_side(data)),
        Offer("score-table", "Table of indices", "index", lambda _: score_table(data)),
        Offer("reduction", "Index against reduction", "index", lambda f: reduction(data, f.value(control)), [control]),
    ]
    if data.sizes["reference"] > 1:
        offers.append(Offer("references", "Index under each reference", "index", lambda _: references(data)))
    if "sweep_index" in data:
        offers.insert(0, Offer("cluster-sweep", "Index against clusters", "index", lambda _: cluster_sweep(data)))
    return offers


def best_first(data: xr.Dataset) -> np.ndarray:
    return np.argsort(-data["index"].to_numpy(), kind="stable")


def ranking(data: xr.Dataset, reference: str) -> Chart:
    index = data["index_by_reference"].sel(reference=reference).to_numpy()
    order = np.argsort(-index, kind="stable")[:_MOST_BARS]
    # Only `within` differs between runs, so under any reference the runs keep their ratios.
    runs, own = data["run_index"].to_numpy(), data["index"].to_numpy()
    runs = (runs * (index / np.where(own != 0, own, 1))[:, None])[order]
    bars = Bars(index[order], runs.min(axis=1), runs.max(axis=1))
    title = f"Index with {reference} as reference: mean and range of {data.sizes['run']} runs"
    return Chart(title, _pipelines(data, order), Axis("Index", limits=(min(runs.min(), 0), 1)), [bars])


def side_by_side(data: xr.Dataset) -> Chart:
    order = best_first(data)[:_MOST_BARS]
    bars = [Bars(data[name].to_numpy()[order], label=name, tone=tone) for tone, name in enumerate(SCORES)]
    title = f"Indices with {data.attrs['reference']} as reference (low is good only for within)"
    return Chart(title, _pipelines(data, order), Axis("Value"), bars)


def score_table(data: xr.Dataset) -> Table:
    order = best_first(data)
    columns = {name.capitalize(): data[name].to_numpy()[order].round(3) for name in SCORES}
    names, kept = (data[name].to_numpy()[order] for name in ("pipeline", "coefficients"))
    title = f"Pipelines with {data.attrs['reference']} as reference"
    return Table(title, {"Pipeline": names, **columns, "Coefficients": kept})


def reduction(data: xr.Dataset, reference: str) -> Chart:
    index, kept = data["index_by_reference"].sel(reference=reference).to_numpy(), data["coefficients"].to_numpy()
    names = data["pipeline"].to_numpy().astype(str)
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


def references(data: xr.Dataset) -> HeatMap:
    places = (-data["index_by_reference"].to_numpy()).argsort(axis=1).argsort(axis=1).min(axis=0)
    order = np.sort(np.argsort(places, kind="stable")[:_MOST_BARS])
    rows = Axis("Reference", categories=data["reference"].to_numpy().tolist())
    values, colours = data["index_by_reference"].to_numpy()[:, order].round(2), Colours("Index", limits=(0, 1))
    return HeatMap("Index under each reference", _pipelines(data, order), rows, values, colours, annotate=True)


def cluster_sweep(data: xr.Dataset) -> Chart:
    clusters, index, names = (data[name].to_numpy() for name in ("clusters", "sweep_index", "pipeline"))
    lines = [
        Lines(clusters, index[row], label=str(names[row]), tone=tone) for tone, row in enumerate(best_first(data)[:8])
    ]
    title = f"Index against the number of clusters, with {data.attrs['reference']} as reference"
    return Chart(title, Axis("Clusters"), Axis("Index"), [*lines, Rule(x=data.sizes["cluster"], tone="muted")])


def _pipelines(data: xr.Dataset, order: np.ndarray) -> Axis:
    count = data.sizes["pipeline"]
    label = "Pipeline" if len(order) == count else f"The best {len(order)} of {count} pipelines"
    return Axis(label, categories=data["pipeline"].to_numpy()[order].tolist())
