"""The deliverables."""

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.pipelines import SCORES
from climgui.analyses.scenarios.stored import ORIGINAL_NAME, item_labels, series_of, with_series
from climgui.cf.calendars import to_dates
from climgui.core.durations import HOUR
from climgui.core.result import Export, Result
from climgui.core.timestamps import calendar_of, time_attrs


def exports(result: Result) -> list[Export]:
    data, mode = result.data, result.data.attrs["mode"]
    if mode == "cells":
        return [
            Export("best", "The best pipeline at each cell", lambda: _best(data)),
            Export("indices", "Every pipeline's indices at each cell", lambda: data[list(SCORES)]),
        ]
    if mode == "space":
        return [
            Export("nearer", "How often group B is nearer", lambda: data[["b_nearer"]]),
            Export("group-a", "Distances to other scenarios", lambda: data[["distance_a"]]),
            Export("group-b", "Distances to other places", lambda: data[["distance_b"]]),
        ]
    membership = Export("membership", "The cluster of each, under every pipeline", lambda: _membership(data))
    weights = Export("weights", "The medoids and their weights", lambda: _weights(data))
    scores = Export("indices", "The pipelines' indices", lambda: data[[*SCORES, "coefficients"]])
    if mode == "regions":
        return [Export("regions", "The region of each cell", lambda: data[["region"]]), weights, membership, scores]
    offered = [
        weights,
        Export("series", "The typical scenarios' values, a column each", lambda: _wide(data)),
        Export("values", "The typical scenarios' values with their true dates and weights", lambda: _long(data)),
        membership,
        scores,
    ]
    if "curve" in data.dims:
        offered.append(Export("statistics", "The subsets beside the full set", lambda: _statistics(data)))
    return offered


def _weights(data: xr.Dataset) -> xr.Dataset:
    columns = {
        data["membership"].dims[0]: ("cluster", item_labels(data)[data["typical"].to_numpy()]),
        "weight": data["typical_weight"].variable,
        "members": ("cluster", np.bincount(data["membership"].to_numpy())),
    }
    if "pinned" in data:
        columns["pinned"] = data["pinned"].variable
    return xr.Dataset(columns, {"cluster": data["cluster"].variable})


def _membership(data: xr.Dataset) -> xr.Dataset:
    item, labels, clusters = data["membership"].dims[0], item_labels(data), data["membership"].to_numpy()
    columns = {"cluster": clusters, "medoid": labels[data["typical"].to_numpy()[clusters]]}
    for name, found in zip(data["pipeline"].to_numpy(), data["label"].to_numpy(), strict=True):
        columns[f"cluster by {name}"] = found
    return xr.Dataset({name: (item, column) for name, column in columns.items()}, {item: labels})


def _long(data: xr.Dataset) -> xr.Dataset:
    typical = data["typical"].to_numpy()
    coords = {
        "scenario": item_labels(data)[typical],
        "step": np.arange(data.sizes["step"]),
        "weight": ("scenario", data["typical_weight"].to_numpy(), {"units": "1"}),
        "cluster": ("scenario", np.arange(len(typical))),
        "source_time": data["source_time"].variable[typical],
    }
    return with_series(xr.Dataset(coords=coords), {name: values[typical] for name, values in series_of(data).items()})


def _wide(data: xr.Dataset) -> xr.Dataset:
    """Beside true times where the scenarios share them, and otherwise beside the date in the year."""
    typical, variables = data["typical"].to_numpy(), series_of(data)
    times, calendar = data["source_time"].to_numpy()[typical], calendar_of(data, "source_time")
    if (times == times[0]).all():
        wide = xr.Dataset(coords={"time": ("time", times[0], time_attrs(calendar))})
    else:
        dates = to_dates(times[0], calendar)
        parts = {"step": np.arange(times.shape[1]), "month": dates.month, "day": dates.day}
        parts |= {"hour": dates.second / HOUR} if dates.second.any() else {}
        wide = xr.Dataset(coords={name: ("step", part) for name, part in parts.items()})
    dim, columns = next(iter(wide.dims)), {}
    for name, values in variables.items():
        sites = values["site"].to_numpy().tolist() if "site" in values.dims else [""]
        attrs = {key: value for key, value in values.attrs.items() if key != ORIGINAL_NAME}
        for one, label, weight in zip(
            typical, item_labels(data)[typical], data["typical_weight"].to_numpy(), strict=True
        ):
            for site, column in zip(sites, values.to_numpy()[one].reshape(-1, len(sites)).T, strict=True):
                title = ", ".join(filter(None, [name * (len(variables) > 1), site, label]))
                columns[title + "_values" * (title in wide.coords)] = (dim, column, {**attrs, "weight": weight})
    return wide.assign(columns)


def _statistics(data: xr.Dataset) -> xr.Dataset:
    """A row for each series and statistic, and a column for each subset."""
    subsets, random = data["subset_statistic"], data["random_statistic"]
    columns = {
        "all": data["full_statistic"],
        "chosen": subsets.sel(subset=data.attrs["chosen_by"], drop=True),
        "random low": random.quantile(0.05, "draw").drop_vars("quantile"),
        "random median": random.median("draw"),
        "random high": random.quantile(0.95, "draw").drop_vars("quantile"),
        **{f"by {name}": subsets.sel(subset=name, drop=True) for name in data["subset"].to_numpy()},
    }
    return xr.Dataset({"units": data["curve_units"], **{name: one.drop_attrs() for name, one in columns.items()}})


def _best(data: xr.Dataset) -> xr.Dataset:
    best = data["best_pipeline"]
    names = np.append(data["pipeline"].to_numpy().astype(str), "")
    return xr.Dataset(
        {"best_pipeline": best.copy(data=names[best.to_numpy()]).drop_attrs(), "best_index": data["best_index"]}
    )
