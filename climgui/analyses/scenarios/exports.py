"""What can be taken from a result: the weights, the chosen series, and the tables behind them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.channels import ORIGINAL_NAME, with_series
from climgui.analyses.scenarios.params import SCORES
from climgui.analyses.scenarios.summary import figure_names
from climgui.cf.calendars import is_leap_day, to_dates
from climgui.core.durations import HOUR
from climgui.core.result import Export, described
from climgui.core.timestamps import time_attrs

if TYPE_CHECKING:
    from climgui.analyses.scenarios.result import ScenarioResult


def exports(result: ScenarioResult) -> list[Export]:
    if result.mode == "cells":
        return [
            Export("best", "The best pipeline at each cell", partial(_best, result)),
            Export("indices", "Every pipeline's indices at each cell", lambda: result.data[list(SCORES)]),
        ]
    if result.mode == "space":
        units = {"distance_units"} & set(result.data)  # results of the first release lack them
        return [
            Export("nearer", "How often group B is nearer", lambda: result.data[["b_nearer"]]),
            Export("group-a", "Distances to other scenarios", lambda: result.data[["distance_a", *units]]),
            Export("group-b", "Distances to other places", lambda: result.data[["distance_b", *units]]),
        ]
    membership = Export("membership", "The cluster of each, under every pipeline", partial(_membership, result))
    weights = Export("weights", "Weights of the chosen ones", partial(_weights, result))
    scores = Export("indices", "Scores of the clustering pipelines", lambda: result.data[[*SCORES, "coefficients"]])
    if result.mode == "regions":
        regions = Export("regions", "The region of each cell", lambda: result.data[["region"]])
        return [regions, weights, membership, scores]
    offered = [
        weights,
        Export(
            "all-variables", "The chosen scenarios: every variable, at its own step", partial(_all_variables, result)
        ),
        Export("series", "Compared values, a column for each scenario", partial(_wide, result)),
        Export("values", "Compared values, with true dates and weights", partial(_compared, result)),
        membership,
    ]
    if result.has_periods:
        offered.append(Export("sequence", "The record as a sequence of the chosen periods", partial(_sequence, result)))
    if "subset_error" in result.data:
        offered.append(Export("errors", "The errors in peaks, spells and tails", partial(_errors, result)))
    if len(result.pipelines):
        offered.append(scores)
    if "curve" in result.data.dims:
        offered.append(Export("statistics", "The subsets beside the full set", partial(_statistics, result)))
    return offered


def _weights(result: ScenarioResult) -> xr.Dataset:
    columns = {
        result.item: ("cluster", result.typical_labels),
        "weight": result.data["typical_weight"].variable,
        "members": ("cluster", np.bincount(result.membership)),
    }
    if "pinned" in result.data:
        columns["pinned"] = result.data["pinned"].variable
    return xr.Dataset(columns, {"cluster": result.data["cluster"].variable})


def _membership(result: ScenarioResult) -> xr.Dataset:
    columns = {"cluster": result.membership, "medoid": result.typical_labels[result.membership]}
    for name in result.pipelines:
        columns[f"cluster by {name}"] = result.data["label"].sel(pipeline=name).to_numpy()
    return xr.Dataset({name: (result.item, column) for name, column in columns.items()}, {result.item: result.labels})


def _sequence(result: ScenarioResult) -> xr.Dataset:
    columns = {
        "start": ("period", result.data["source_time"].to_numpy()[:, 0], time_attrs(result.calendar)),
        "cluster": ("period", result.membership),
        "scenario": ("period", result.typical_labels[result.membership]),
    }
    if "episode_track" in result.data:
        columns["member"] = ("period", result.data["episode_track"].to_numpy())
    return xr.Dataset(columns, {"period": np.arange(len(result.labels))})


def _compared(result: ScenarioResult) -> xr.Dataset:
    variables = {name: values[result.typical] for name, values in result.variables.items()}
    return _long(result, variables, result.data["source_time"].to_numpy()[result.typical])


def _all_variables(result: ScenarioResult) -> xr.Dataset:
    return _long(result, *result.chosen_values())


def _long(result: ScenarioResult, variables: dict[str, xr.DataArray], times: np.ndarray) -> xr.Dataset:
    """(scenario, step[, site]) values at (scenario, step) times."""
    coords = {
        "scenario": result.typical_labels,
        "step": np.arange(times.shape[1]),
        "weight": ("scenario", result.weights, described("share that it stands for")),
        "cluster": ("scenario", np.arange(result.clusters)),
        "source_time": (("scenario", "step"), times, result.data["source_time"].attrs),
    }
    return with_series(xr.Dataset(coords=coords), variables)


def _wide(result: ScenarioResult) -> xr.Dataset:
    """A column for each typical scenario, beside true times where they share them, or else the date in the year."""
    typical, variables = result.typical, result.variables
    times, calendar = result.data["source_time"].to_numpy()[typical], result.calendar
    if (times == times[0]).all():
        wide = xr.Dataset(coords={"time": ("time", times[0], time_attrs(calendar))})
    else:
        dates = to_dates(times[is_leap_day(times, calendar).any(axis=1).argmin()], calendar)
        parts = {"step": np.arange(times.shape[1]), "month": dates.month, "day": dates.day}
        parts |= {"hour": dates.second / HOUR} if dates.second.any() else {}
        wide = xr.Dataset(coords={name: ("step", part) for name, part in parts.items()})
    dim, columns = next(iter(wide.dims)), {}
    for name, values in variables.items():
        sites = values["site"].to_numpy().tolist() if "site" in values.dims else [""]
        attrs = {key: value for key, value in values.attrs.items() if key != ORIGINAL_NAME}
        for one, label, weight in zip(typical, result.typical_labels, result.weights, strict=True):
            for site, column in zip(sites, values.to_numpy()[one].reshape(-1, len(sites)).T, strict=True):
                title = ", ".join(filter(None, [name if len(variables) > 1 else "", site, label]))
                title = f"{title}_values" if title in wide.coords else title
                columns[title] = (dim, column, {**attrs, "weight": weight})
    return wide.assign(columns)


def _statistics(result: ScenarioResult) -> xr.Dataset:
    """A row for each series and statistic, and a column for each subset."""
    subsets, random = result.data["subset_statistic"], result.data["random_statistic"]
    columns = {
        "all": result.data["full_statistic"],
        "chosen": subsets.sel(subset=result.chosen_by, drop=True),
        "random low": random.quantile(0.05, "draw").drop_vars("quantile"),
        "random median": random.median("draw"),
        "random high": random.quantile(0.95, "draw").drop_vars("quantile"),
        **{f"by {name}": subsets.sel(subset=name, drop=True) for name in result.data["subset"].to_numpy()},
    }
    return xr.Dataset({"units": result.data["curve_units"], **columns}).drop_attrs()


def _errors(result: ScenarioResult) -> xr.Dataset:
    """A row for each series and figure."""
    data = result.data
    names = [list(figure_names(result, curve).values()) for curve in data["curve"].to_numpy()]
    columns = {
        "meaning": (("curve", "figure"), names),
        "units": data["figure_units"],
        "all": data["full_figure"],
        "error": result.errors,
        "size at random": result.random_errors,
    }
    if "held_out_error" in data:
        columns["size held out"] = abs(data["held_out_error"]).mean("split")
        columns["size held out at random"] = data["held_out_random_error"].mean("split")
    return xr.Dataset(columns).drop_attrs()


def _best(result: ScenarioResult) -> xr.Dataset:
    best = result.data["best_pipeline"]
    names = best.copy(data=np.append(result.pipelines, "")[best.to_numpy()]).drop_attrs()
    return xr.Dataset({"best_pipeline": names, "best_index": result.data["best_index"]})
