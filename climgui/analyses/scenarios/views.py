"""What each mode's result can show: the clusters with their series and maps, and the comparisons between places."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from climgui.analyses.scenarios.channels import site_mean
from climgui.analyses.scenarios.error_views import error_offers
from climgui.analyses.scenarios.score_views import index_offers
from climgui.cf.calendars import to_dates
from climgui.cf.quantities import is_direction, units_of
from climgui.cf.time_axis import follows_on
from climgui.cf.titles import input_quantity
from climgui.core.durations import DAY, HOUR, MONTH_NAMES
from climgui.core.timestamps import calendar_of
from climgui.core.views import (
    Axis,
    Band,
    Bars,
    Chart,
    Colours,
    Control,
    Focus,
    Grid,
    Lines,
    Map,
    Offer,
    Points,
    Rule,
    Table,
)
from climgui.stats.distributions import density
from climgui.stats.runs import with_breaks

if TYPE_CHECKING:
    from climgui.analyses.scenarios.result import ScenarioResult

_GROUPS = {"a": ("A: same place, other scenarios", 1), "b": ("B: same scenario, other places", 0)}
_MOST_CURVES = 30
_MOST_MEMBERS = 100
_MOST_PANELS = 24


def offers(result: ScenarioResult) -> list[Offer]:
    return {"cells": _cell_offers, "space": _space_offers}.get(result.mode, _clustering_offers)(result)


def _clustering_offers(result: ScenarioResult) -> list[Offer]:
    data, maps = result.data, []
    if "anomaly" in data and "lat" in data.coords and "variable" in data["anomaly"].attrs:
        maps.append(Offer("anomaly", "Anomaly of the cluster", "map", partial(_anomaly, result), follows=["cluster"]))
    if result.mode == "regions" and "lat" in data.coords:
        maps.append(Offer("regions", "Regions", "map", lambda _: _regions(result)))
    scores = index_offers(result) if len(result.pipelines) else []
    is_by_pipeline = result.chosen_by in result.pipelines
    return [
        *maps,
        *(scores[:1] if is_by_pipeline else error_offers(result)),
        *(_series_offers(result) if is_by_pipeline else []),
        *(error_offers(result) if is_by_pipeline else _series_offers(result)),
        Offer("chosen", "The chosen and their weights", "index", lambda _: _typical_table(result)),
        Offer("weights", "Weights", "index", lambda _: _weights(result)),
        *(scores[1:] if is_by_pipeline else scores),
        Offer("membership", "Membership", "index", lambda _: _membership_table(result)),
    ]


def _series_offers(result: ScenarioResult) -> list[Offer]:
    names = list(result.variables)
    control = Control("variable", "Variable", names, names[0], subjects=True)
    controls = [control] if len(names) > 1 else []

    def one(focus: Focus) -> Chart:
        return _cluster_chart(result, focus.value(control), result.shown_cluster(focus))

    offers = [
        Offer("cluster", "A chosen one and its members", "series", one, controls, ["cluster"]),
        Offer("typical", "All the chosen", "series", lambda f: _medoids(result, f.value(control)), controls),
        Offer("clusters", "Every cluster", "series", lambda f: _every_cluster(result, f.value(control)), controls),
    ]
    if result.has_periods:
        offers.append(
            Offer(
                "sequence",
                "The record and its sequence",
                "series",
                lambda f: _sequence(result, f.value(control)),
                controls,
            )
        )
    return offers if result.data.sizes["step"] > 1 else offers[:1]


def _step_axis(result: ScenarioResult) -> tuple[np.ndarray, Axis]:
    """True dates where all scenarios share them, and otherwise the time since their start."""
    times, calendar = np.atleast_2d(result.data["source_time"].to_numpy()), calendar_of(result.data, "source_time")
    if (times == times[0]).all():
        return times[0], Axis("Time", calendar=calendar, linked=False)
    elapsed = (times - times[:, :1]).min(axis=0)
    start = to_dates(times[0, :1], calendar)
    unit, size = ("Days", DAY) if elapsed[-1] > 3 * DAY else ("Hours", HOUR)
    since = "the start" if result.has_periods else f"{start.day[0]} {MONTH_NAMES[start.month[0] - 1]}"
    return elapsed / size, Axis(f"{unit} since {since}")


def _values(result: ScenarioResult, variable: str) -> tuple[np.ndarray, Axis]:
    """A variable as (scenario or cell, step), and its axis."""
    values = result.variables[variable]
    label = str(values.attrs.get("long_name") or variable)
    if values.ndim > 2:
        label += ", mean of the sites"
    elif result.item == "cell" and result.data.sizes["scenario"] > 1:
        label += ", mean of the scenarios"
    return site_mean(values), Axis(label, units_of(values))


def _cluster_chart(result: ScenarioResult, variable: str, cluster: int) -> Chart:
    values, y = _values(result, variable)
    inside = result.membership == cluster
    title = f"{result.cluster_names[cluster]}: {inside.sum():,} of {len(values):,} {result.item}s"
    if result.data.sizes["step"] == 1:
        return _single_values(result, title, values[:, 0], y, cluster)
    (x, x_axis), members = _step_axis(result), values[inside]
    drawn = members[:: len(members) // _MOST_MEMBERS + 1]
    marks: list[Lines | Band] = [Lines(x, drawn, "faint", label="Members", tone="muted")]
    if not is_direction(result.variables[variable]):
        low, high = np.percentile(members, [10, 90], axis=0)
        marks.append(Band(x, low, high, 0.55, label="10 to 90%", cluster=cluster))
    marks.append(Lines(x, values[result.typical[cluster]], label="Chosen", tone="ink"))
    return Chart(title, x_axis, y, marks)


def _single_values(result: ScenarioResult, title: str, values: np.ndarray, y: Axis, cluster: int) -> Chart:
    """One step makes no curve, so all are drawn as points: in time if they are years, and otherwise in order."""
    x_axis = Axis("Time", calendar=calendar_of(result.data, "source_time"))
    x = result.data["source_time"].to_numpy()[:, 0]
    if result.item == "cell" or not np.ptp(x):
        x, x_axis = np.arange(len(values)), Axis(result.item.capitalize())
    medoid = result.typical[[cluster]]
    marks = [
        Points(x, values, result.membership, texts=result.labels.tolist()),
        Points(x[medoid], values[medoid], size=10, label="Chosen", tone="ink"),
    ]
    return Chart(title, x_axis, y, marks)


def _every_cluster(result: ScenarioResult, variable: str) -> Grid:
    values, y = _values(result, variable)
    y = Axis(y.units or y.label, limits=(float(values.min()), float(values.max())))
    x, x_axis = _step_axis(result)
    charts = []
    for cluster, (one, weight) in enumerate(zip(result.typical, result.weights, strict=True)):
        members = values[result.membership == cluster]
        marks: list[Band | Lines] = [
            Band(x, members.min(axis=0), members.max(axis=0), cluster=cluster),
            Lines(x, values[one], cluster=cluster),
        ]
        charts.append(Chart(f"{cluster}: {result.labels[one]} ({weight:.0%})", x_axis, y, marks))
    part = f" (the first {_MOST_PANELS})" if len(charts) > _MOST_PANELS else ""
    return Grid(f"{variable}: each chosen one, and the range of its members{part}", charts[:_MOST_PANELS])


def _medoids(result: ScenarioResult, variable: str) -> Chart:
    values, y = _values(result, variable)
    x, x_axis = _step_axis(result)
    lines = [Lines(x, values[one], cluster=cluster) for cluster, one in enumerate(result.typical)]
    title = ", ".join(filter(None, [f"The {len(lines)} chosen by {result.chosen_by}", result.place]))
    return Chart(title, x_axis, y, lines)


def _sequence(result: ScenarioResult, variable: str) -> Chart:
    """Of the first member."""
    (values, y), times = _values(result, variable), result.data["source_time"].to_numpy()
    tracks = result.data["episode_track"].to_numpy() if "episode_track" in result.data else np.zeros(len(times))
    own = tracks == tracks[0]
    stamps, rebuilt = times[own].ravel(), values[result.typical[result.membership[own]]]
    follows = follows_on(stamps)
    x, clusters = with_breaks(stamps, follows), with_breaks(result.membership[own].repeat(times.shape[1]), follows)
    marks = [
        Lines(x, with_breaks(values[own].ravel(), follows, np.nan), label="Record", tone="muted"),
        Lines(x, with_breaks(rebuilt.ravel(), follows, np.nan), clusters=clusters),
    ]
    title = f"The record, and the chosen {result.noun} that stands for each"
    return Chart(title, Axis("Time", calendar=result.calendar), y, marks)


def _weights(result: ScenarioResult) -> Chart:
    clusters = np.arange(result.clusters)
    bars = Bars(100 * result.weights, clusters=clusters)
    x = Axis("Cluster", categories=list(map(str, clusters)))
    return Chart(f"Weights by {result.chosen_by}", x, Axis("Weight", "%"), [bars])


def _typical_table(result: ScenarioResult) -> Table:
    clusters, typical = np.arange(result.clusters), result.typical
    columns = {
        "Cluster": clusters,
        result.item.capitalize(): result.typical_labels,
        "Weight": result.weights,
        "Members": np.bincount(result.membership),
    }
    for name, values in result.variables.items():
        if not is_direction(values):
            columns[Axis(f"Mean {name}", units_of(values)).title] = site_mean(values)[typical].mean(axis=1, dtype=float)
    if "pinned" in result.data and any(result.data["pinned"].to_numpy()):
        columns["Pinned"] = result.data["pinned"].to_numpy()
    times = result.data["source_time"].to_numpy()[typical, 0] if "pinned" in result.data else None
    return Table(f"Chosen by {result.chosen_by}", columns, clusters, times)


def _membership_table(result: ScenarioResult) -> Table:
    labels, clusters = result.labels, result.membership
    columns = {result.item.capitalize(): labels, "Cluster": clusters, "Stood for by": result.typical_labels[clusters]}
    return Table("Membership", columns, clusters)


def _anomaly(result: ScenarioResult, focus: Focus) -> Map:
    field, membership, cluster = result.data["anomaly"].to_numpy(), result.membership, result.shown_cluster(focus)
    read = np.isfinite(field).reshape(len(field), -1).any(axis=1)
    means = np.array([field[read & (membership == k)].mean(axis=0) for k in range(result.clusters)])
    limit = float(np.abs(means[np.isfinite(means)]).max(initial=0)) or 1
    attrs = result.data["anomaly"].attrs
    quantity = input_quantity(result.data, attrs["variable"], attrs["units"])
    colours = Colours(f"{attrs['variable']} anomaly", attrs["units"], "diverging", (-limit, limit), quantity=quantity)
    title = f"Cluster {cluster}: its mean, less the mean of all"
    if not read.all():
        title = f"{result.cluster_names[cluster]}, less the weighted mean of the chosen"
    return _map(result, title, means[cluster], colours, cluster)


def _map(result: ScenarioResult, title: str, values: np.ndarray, colours: Colours, cluster: int | None = None) -> Map:
    lat, lon = result.data["lat"].to_numpy(), result.data["lon"].to_numpy()
    names = result.data["place"].to_numpy().tolist() if "place" in result.data.coords else ()
    return Map(title, lat, lon, values, colours, site_names=names, cluster=cluster)


def _regions(result: ScenarioResult) -> Map:
    names = [str(cluster) for cluster in range(result.clusters)]
    title = f"{len(names)} regions by {result.chosen_by}"
    return _map(result, title, result.data["region"].to_numpy(), Colours("Region", scale="clusters", names=names))


def _cell_offers(result: ScenarioResult) -> list[Offer]:
    names, best = result.pipelines.tolist(), result.data["best_pipeline"].to_numpy()
    reference, pipelines = f"with {result.reference} as reference", Axis("Pipeline", categories=names)
    control = Control("pipeline", "Pipeline", names, names[np.bincount(best[best >= 0]).argmax()])

    def best_pipeline(_: Focus) -> Map:
        colours = Colours("Pipeline", scale="categories", names=names)
        return _map(result, f"The best pipeline {reference}", np.where(best < 0, np.nan, best), colours)

    def best_index(_: Focus) -> Map:
        return _map(result, f"The best index {reference}", result.data["best_index"].to_numpy(), Colours("Index"))

    def one_index(focus: Focus) -> Map:
        values = result.data["index"].sel(pipeline=focus.value(control)).to_numpy()
        return _map(result, f"Index of {focus.value(control)} {reference}", values, Colours("Index"))

    def wins(_: Focus) -> Chart:
        bars = Bars(np.bincount(best[best >= 0], minlength=len(names)))
        return Chart(f"Where each pipeline is the best, {reference}", pipelines, Axis("Cells"), [bars])

    def spread(_: Focus) -> Chart:
        bars = Bars(*np.percentile(result.data["index"].to_numpy()[:, best >= 0], [50, 5, 95], axis=1))
        return Chart(f"Index {reference}: median of the cells, and 5 to 95%", pipelines, Axis("Index"), [bars])

    maps = [
        Offer("best-pipeline", "Best pipeline", "map", best_pipeline),
        Offer("best-index", "Best index", "map", best_index),
        Offer("index-map", "Index of one pipeline", "map", one_index, [control]),
    ]
    charts = [Offer("spread", "Index over the cells", "index", spread), Offer("wins", "Cells won", "series", wins)]
    return [*(maps if "lat" in result.data.coords else []), *charts]


def _space_offers(result: ScenarioResult) -> list[Offer]:
    names = result.data["distance"].to_numpy().tolist()
    control = Control("distance", "Distance", names, names[0], slider=True)

    def all_densities(_: Focus) -> Grid:
        charts = [_densities(result, name, legend=False) for name in names]
        return Grid("Distances to A, other scenarios (orange), and to B, other places (blue)", charts)

    return [
        Offer("transition", "From the mean to correlation", "index", lambda _: _transition(result)),
        Offer("nearer", "How often B is nearer", "index", lambda _: _nearer(result)),
        Offer("groups", "Distances to A and B", "series", lambda f: _densities(result, f.value(control)), [control]),
        Offer("all-groups", "Distances to A and B, all", "series", all_densities),
        Offer("group-series", "Series of A and B", "series", lambda _: _group_series(result)),
    ]


def _distance_axis(result: ScenarioResult) -> Axis:
    names = [name.replace("haar-level", "H") for name in result.data["distance"].to_numpy().tolist()]
    return Axis("Distance (H: Haar level)", categories=names)


def _transition(result: ScenarioResult) -> Chart:
    x = np.arange(result.data.sizes["distance"])
    usual = np.median(result.data["distance_a"].to_numpy(), axis=1)
    marks: list[Band | Lines | Points] = []
    for group, (label, tone) in _GROUPS.items():
        percentiles = np.percentile(result.data[f"distance_{group}"], [10, 50, 90], axis=1)
        low, middle, high = percentiles / np.where(usual, usual, 1)
        marks += [Band(x, low, high, tone=tone), Lines(x, middle, "bold", label=label, tone=tone)]
    title = f"Distances from {result.data.attrs['reference_scenario']} at {result.place}: median and 10 to 90%"
    return Chart(title, _distance_axis(result), Axis("Distance / median of A"), marks)


def _nearer(result: ScenarioResult) -> Chart:
    marks: list[Bars | Rule] = [Bars(100 * result.data["b_nearer"].to_numpy()), Rule(y=50, tone="ink")]
    title = "How often another place (B) is nearer than another scenario (A)"
    return Chart(title, _distance_axis(result), Axis("Pairs", "%", limits=(0, 100)), marks)


def _densities(result: ScenarioResult, name: str, legend: bool = True) -> Chart:
    found = {group: result.data[f"distance_{group}"].sel(distance=name).to_numpy() for group in _GROUPS}
    high = 1.15 * max(values.max() for values in found.values()) or 1
    marks: list[Band | Lines] = []
    for group, (label, tone) in _GROUPS.items():
        x, y = density(found[group], 0, high)
        marks += [Band(x, 0 * y, y, tone=tone), Lines(x, y, label=label if legend else "", tone=tone)]
    units = "" if name == "mlcc" else result.data["distance_a"].attrs["units"]
    return Chart(f"Distances by {name}" if legend else name, Axis("Distance", units), Axis("Density"), marks)


def _group_series(result: ScenarioResult) -> Chart:
    (x, x_axis), reference = _step_axis(result), result.data["reference_series"]
    marks = [
        Lines(x, result.data[f"series_{group}"].to_numpy()[:_MOST_CURVES], "faint", label=label, tone=tone)
        for group, (label, tone) in _GROUPS.items()
    ]
    marks.append(Lines(x, reference.to_numpy(), label="Reference", tone="ink"))
    y = Axis(reference.attrs["variable"], reference.attrs["units"])
    return Chart(f"{result.data.attrs['reference_scenario']} at {result.place}", x_axis, y, marks)
