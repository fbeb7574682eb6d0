"""What each mode's result can show."""

import numpy as np
import xarray as xr

from climgui.analyses.scenarios import cluster_views
from climgui.analyses.scenarios.cluster_views import field_map, step_axis
from climgui.analyses.scenarios.index_views import index_offers
from climgui.analyses.scenarios.subset_views import subset_offers
from climgui.core.result import Result
from climgui.core.views import Axis, Band, Bars, Chart, Colours, Control, Focus, Grid, Lines, Map, Offer, Points, Rule
from climgui.stats.distributions import density

_GROUPS = {"a": ("A: same place, other scenarios", 1), "b": ("B: same scenario, other places", 0)}
_MOST_CURVES = 30


def offers(result: Result) -> list[Offer]:
    data = result.data
    return {"cells": _cell_offers, "space": _space_offers}.get(data.attrs["mode"], _clustering_offers)(data)


def _clustering_offers(data: xr.Dataset) -> list[Offer]:
    def anomaly(focus: Focus) -> Map:
        return cluster_views.anomaly_map(data, cluster_views.shown_cluster(data, focus))

    maps = []
    if "anomaly" in data and "lat" in data.coords and "variable" in data["anomaly"].attrs:
        maps.append(Offer("anomaly", "Anomaly of the cluster", "map", anomaly, follows=["cluster"]))
    if data.attrs["mode"] == "regions" and "lat" in data.coords:
        maps.append(Offer("regions", "Regions", "map", lambda _: _regions(data)))
    first, *scores = index_offers(data)
    return [
        *maps,
        *cluster_views.series_offers(data),
        first,
        Offer("chosen", "Medoids and weights", "index", lambda _: cluster_views.typical_table(data)),
        Offer("weights", "Weights", "index", lambda _: cluster_views.weights(data)),
        *subset_offers(data),
        *scores,
        Offer("membership", "Membership", "index", lambda _: cluster_views.membership_table(data)),
    ]


def _regions(data: xr.Dataset) -> Map:
    names = [str(cluster) for cluster in range(data.sizes["cluster"])]
    title = f"{len(names)} regions by {data.attrs['chosen_by']}"
    return field_map(data, title, data["region"].to_numpy(), Colours("Region", scale="clusters", names=names))


def _cell_offers(data: xr.Dataset) -> list[Offer]:
    names, best = data["pipeline"].to_numpy().tolist(), data["best_pipeline"].to_numpy()
    reference, pipelines = f"with {data.attrs['reference']} as reference", Axis("Pipeline", categories=names)
    control = Control("pipeline", "Pipeline", names, names[np.bincount(best[best >= 0]).argmax()])

    def best_pipeline(_: Focus) -> Map:
        colours = Colours("Pipeline", scale="categories", names=names)
        return field_map(data, f"The best pipeline {reference}", np.where(best < 0, np.nan, best), colours)

    def best_index(_: Focus) -> Map:
        return field_map(data, f"The best index {reference}", data["best_index"].to_numpy(), Colours("Index"))

    def one_index(focus: Focus) -> Map:
        values = data["index"].sel(pipeline=focus.value(control)).to_numpy()
        return field_map(data, f"Index of {focus.value(control)} {reference}", values, Colours("Index"))

    def wins(_: Focus) -> Chart:
        bars = Bars(np.bincount(best[best >= 0], minlength=len(names)))
        return Chart(f"Where each pipeline is the best, {reference}", pipelines, Axis("Cells"), [bars])

    def spread(_: Focus) -> Chart:
        bars = Bars(*np.percentile(data["index"].to_numpy()[:, best >= 0], [50, 5, 95], axis=1))
        return Chart(f"Index {reference}: median of the cells, and 5 to 95%", pipelines, Axis("Index"), [bars])

    maps = [
        Offer("best-pipeline", "Best pipeline", "map", best_pipeline),
        Offer("best-index", "Best index", "map", best_index),
        Offer("index-map", "Index of one pipeline", "map", one_index, [control]),
    ]
    charts = [Offer("spread", "Index over the cells", "index", spread), Offer("wins", "Cells won", "series", wins)]
    return [*(maps if "lat" in data.coords else []), *charts]


def _space_offers(data: xr.Dataset) -> list[Offer]:
    names = data["distance"].to_numpy().tolist()
    control = Control("distance", "Distance", names, names[0], slider=True)

    def all_densities(_: Focus) -> Grid:
        charts = [_densities(data, name, legend=False) for name in names]
        return Grid("Distances to A, other scenarios (orange), and to B, other places (blue)", charts)

    return [
        Offer("transition", "From the mean to correlation", "index", lambda _: _transition(data)),
        Offer("nearer", "How often B is nearer", "index", lambda _: _nearer(data)),
        Offer("groups", "Distances to A and B", "series", lambda f: _densities(data, f.value(control)), [control]),
        Offer("all-groups", "Distances to A and B, all", "series", all_densities),
        Offer("group-series", "Series of A and B", "series", lambda _: _group_series(data)),
    ]


def _distance_axis(data: xr.Dataset) -> Axis:
    names = [name.replace("haar-level", "H") for name in data["distance"].to_numpy().tolist()]
    return Axis("Distance (H: Haar level)", categories=names)


def _transition(data: xr.Dataset) -> Chart:
    x = np.arange(data.sizes["distance"])
    usual = np.median(data["distance_a"].to_numpy(), axis=1)
    marks: list[Band | Lines | Points] = []
    for group, (label, tone) in _GROUPS.items():
        low, middle, high = np.percentile(data[f"distance_{group}"], [10, 50, 90], axis=1) / np.where(usual, usual, 1)
        marks += [Band(x, low, high, tone=tone), Lines(x, middle, "bold", label=label, tone=tone)]
    title = f"Distances from {data.attrs['reference_scenario']} at {data.attrs['place']}: median and 10 to 90%"
    return Chart(title, _distance_axis(data), Axis("Distance / median of A"), marks)


def _nearer(data: xr.Dataset) -> Chart:
    marks: list[Bars | Rule] = [Bars(100 * data["b_nearer"].to_numpy()), Rule(y=50, tone="ink")]
    title = "How often another place (B) is nearer than another scenario (A)"
    return Chart(title, _distance_axis(data), Axis("Pairs", "%", limits=(0, 100)), marks)


def _densities(data: xr.Dataset, name: str, legend: bool = True) -> Chart:
    found = {group: data[f"distance_{group}"].sel(distance=name).to_numpy() for group in _GROUPS}
    high = 1.15 * max(values.max() for values in found.values()) or 1
    marks: list[Band | Lines] = []
    for group, (label, tone) in _GROUPS.items():
        x, y = density(found[group], 0, high)
        marks += [Band(x, 0 * y, y, tone=tone), Lines(x, y, label=label * legend, tone=tone)]
    units = "" if name == "mlcc" else data["distance_a"].attrs["units"]
    return Chart(f"Distances by {name}" if legend else name, Axis("Distance", units), Axis("Density"), marks)


def _group_series(data: xr.Dataset) -> Chart:
    (x, x_axis), reference = step_axis(data), data["reference_series"]
    marks = [
        Lines(x, data[f"series_{group}"].to_numpy()[:_MOST_CURVES], "faint", label=label, tone=tone)
        for group, (label, tone) in _GROUPS.items()
    ]
    marks.append(Lines(x, reference.to_numpy(), label="Reference", tone="ink"))
    y = Axis(reference.attrs["variable"], reference.attrs["units"])
    return Chart(f"{data.attrs['reference_scenario']} at {data.attrs['place']}", x_axis, y, marks)
