"""The chosen clusters: their series, their weights and their maps."""

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.channels import site_mean
from climgui.analyses.scenarios.stored import cluster_name, item_labels, series_of
from climgui.cf.calendars import MONTH_NAMES, to_dates
from climgui.cf.quantities import is_direction, units_of
from climgui.core.durations import DAY, HOUR
from climgui.core.timestamps import calendar_of
from climgui.core.views import Axis, Band, Bars, Chart, Colours, Control, Focus, Grid, Lines, Map, Offer, Points, Table

_MOST_MEMBERS = 100
_MOST_PANELS = 24


def series_offers(data: xr.Dataset) -> list[Offer]:
    names = list(series_of(data))
    control = Control("variable", "Variable", names, names[0])
    controls = [control] if len(names) > 1 else []

    def one(focus: Focus) -> Chart:
        return cluster_chart(data, focus.value(control), shown_cluster(data, focus))

    offers = [
        Offer("cluster", "Members, band and medoid", "series", one, controls, ["cluster"]),
        Offer("typical", "All medoids", "series", lambda f: medoids(data, f.value(control)), controls),
        Offer("clusters", "Every cluster", "series", lambda f: every_cluster(data, f.value(control)), controls),
    ]
    return offers if data.sizes["step"] > 1 else offers[:1]


def shown_cluster(data: xr.Dataset, focus: Focus) -> int:
    """The highlighted one, or else the one that pulls hardest on the mean: large, and far from the middle."""
    if focus.cluster in range(data.sizes["cluster"]):
        return int(focus.cluster or 0)
    means = site_mean(next(iter(series_of(data).values()))).mean(axis=1, dtype=float)
    return int(np.abs(np.bincount(data["membership"].to_numpy(), means - means.mean())).argmax())


def step_axis(data: xr.Dataset) -> tuple[np.ndarray, Axis]:
    """True dates where all scenarios share them, and otherwise the time since their start."""
    times, calendar = np.atleast_2d(data["source_time"].to_numpy()), calendar_of(data, "source_time")
    if (times == times[0]).all():
        return times[0], Axis("Time", calendar=calendar, linked=False)
    elapsed = (times - times[:, :1]).min(axis=0)
    start = to_dates(times[0, :1], calendar)
    unit, size = ("Days", DAY) if elapsed[-1] > 3 * DAY else ("Hours", HOUR)
    return elapsed / size, Axis(f"{unit} since {start.day[0]} {MONTH_NAMES[start.month[0] - 1]}")


def cluster_chart(data: xr.Dataset, variable: str, cluster: int) -> Chart:
    values, y = _values(data, variable)
    inside = data["membership"].to_numpy() == cluster
    title = f"{cluster_name(data, cluster)}: {inside.sum():,} of {len(values):,} {data['membership'].dims[0]}s"
    if data.sizes["step"] == 1:
        return _single_values(data, title, values[:, 0], y, cluster)
    (x, x_axis), members = step_axis(data), values[inside]
    drawn = members[:: len(members) // _MOST_MEMBERS + 1]
    marks: list[Lines | Band] = [Lines(x, drawn, "faint", label="Members", tone="muted")]
    if not is_direction(series_of(data)[variable]):
        low, high = np.percentile(members, [10, 90], axis=0)
        marks.append(Band(x, low, high, 0.55, label="10 to 90%", cluster=cluster))
    marks.append(Lines(x, values[data["typical"].to_numpy()[cluster]], label="Medoid", tone="ink"))
    return Chart(title, x_axis, y, marks)


def _single_values(data: xr.Dataset, title: str, values: np.ndarray, y: Axis, cluster: int) -> Chart:
    """One step makes no curve, so all are drawn as points: in time if they are years, and otherwise in order."""
    x, x_axis = data["source_time"].to_numpy()[:, 0], Axis("Time", calendar=calendar_of(data, "source_time"))
    if "cell" in data.dims or not np.ptp(x):
        x, x_axis = np.arange(len(values)), Axis(str(data["membership"].dims[0]).capitalize())
    medoid = data["typical"].to_numpy()[[cluster]]
    marks = [
        Points(x, values, data["membership"].to_numpy(), texts=item_labels(data).tolist()),
        Points(x[medoid], values[medoid], size=10, label="Medoid", tone="ink"),
    ]
    return Chart(title, x_axis, y, marks)


def every_cluster(data: xr.Dataset, variable: str) -> Grid:
    values, y = _values(data, variable)
    y = Axis(y.units or y.label, limits=(float(values.min()), float(values.max())))
    x, x_axis = step_axis(data)
    charts = []
    for cluster, (one, weight) in enumerate(
        zip(data["typical"].to_numpy(), data["typical_weight"].to_numpy(), strict=True)
    ):
        members = values[data["membership"].to_numpy() == cluster]
        marks: list[Band | Lines] = [
            Band(x, members.min(axis=0), members.max(axis=0), cluster=cluster),
            Lines(x, values[one], cluster=cluster),
        ]
        charts.append(Chart(f"{cluster}: {item_labels(data)[one]} ({weight:.0%})", x_axis, y, marks))
    part = f" (the first {_MOST_PANELS})" * (len(charts) > _MOST_PANELS)
    return Grid(f"{variable}: each cluster's medoid and range{part}", charts[:_MOST_PANELS])


def medoids(data: xr.Dataset, variable: str) -> Chart:
    values, y = _values(data, variable)
    x, x_axis = step_axis(data)
    lines = [Lines(x, values[one], cluster=cluster) for cluster, one in enumerate(data["typical"].to_numpy())]
    title = ", ".join(filter(None, [f"The {len(lines)} medoids by {data.attrs['chosen_by']}", data.attrs["place"]]))
    return Chart(title, x_axis, y, lines)


def weights(data: xr.Dataset) -> Chart:
    clusters = np.arange(data.sizes["cluster"])
    bars = Bars(100 * data["typical_weight"].to_numpy(), clusters=clusters)
    x = Axis("Cluster", categories=list(map(str, clusters)))
    return Chart(f"Weights by {data.attrs['chosen_by']}", x, Axis("Weight", "%"), [bars])


def typical_table(data: xr.Dataset) -> Table:
    clusters, typical = np.arange(data.sizes["cluster"]), data["typical"].to_numpy()
    columns = {
        "Cluster": clusters,
        str(data["membership"].dims[0]).capitalize(): item_labels(data)[typical],
        "Weight": data["typical_weight"].to_numpy().round(4),
        "Members": np.bincount(data["membership"].to_numpy()),
    }
    for name, values in series_of(data).items():
        if not is_direction(values):
            columns[Axis(f"Mean {name}", units_of(values)).title] = site_mean(values)[typical].mean(axis=1, dtype=float)
    if "pinned" in data and any(data["pinned"].to_numpy()):
        columns["Pinned"] = data["pinned"].to_numpy()
    times = data["source_time"].to_numpy()[typical, 0] if "pinned" in data else None
    return Table(f"Chosen by {data.attrs['chosen_by']}", columns, clusters, times)


def membership_table(data: xr.Dataset) -> Table:
    labels, clusters = item_labels(data), data["membership"].to_numpy()
    columns = {
        str(data["membership"].dims[0]).capitalize(): labels,
        "Cluster": clusters,
        "Stood for by": labels[data["typical"].to_numpy()[clusters]],
    }
    return Table("Membership", columns, clusters)


def anomaly_map(data: xr.Dataset, cluster: int) -> Map:
    field, membership = data["anomaly"].to_numpy(), data["membership"].to_numpy()
    read = np.isfinite(field).reshape(len(field), -1).any(axis=1)
    means = np.array([field[read & (membership == k)].mean(axis=0) for k in range(data.sizes["cluster"])])
    limit = float(np.abs(means[np.isfinite(means)]).max(initial=0)) or 1
    attrs = data["anomaly"].attrs
    colours = Colours(f"{attrs['variable']} anomaly", attrs["units"], "diverging", (-limit, limit))
    title = f"Cluster {cluster}: its mean, less the mean of all"
    if not read.all():
        title = f"{cluster_name(data, cluster)}, less the weighted mean of the medoids"
    return field_map(data, title, means[cluster], colours, cluster)


def field_map(data: xr.Dataset, title: str, values: np.ndarray, colours: Colours, cluster: int | None = None) -> Map:
    names = data["place"].to_numpy().tolist() if "place" in data.coords else ()
    return Map(
        title, data["lat"].to_numpy(), data["lon"].to_numpy(), values, colours, site_names=names, cluster=cluster
    )


def _values(data: xr.Dataset, variable: str) -> tuple[np.ndarray, Axis]:
    values = series_of(data)[variable]
    of_sites = ", mean of the sites" * (values.ndim > 2)
    of_scenarios = ", mean of the scenarios" * ("cell" in values.dims and data.sizes["scenario"] > 1)
    return site_mean(values), Axis(variable + of_sites + of_scenarios, units_of(values))
