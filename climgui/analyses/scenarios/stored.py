"""How a result holds the user's own values, and the clustering that was chosen."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.clustering import Clustering
from climgui.analyses.scenarios.params import ScenarioParams
from climgui.data.episodes import Episodes

ORIGINAL_NAME = "source_variable"


def with_series(data: xr.Dataset, variables: Mapping[str, xr.DataArray]) -> xr.Dataset:
    """Each variable under its own name, or with a suffix where the result uses that name."""
    data = data.copy()
    for name, values in variables.items():
        stored = name
        while stored in data.variables or stored in data.dims or stored in values.dims:
            stored += "_values"
        data[stored] = (values.dims, values.to_numpy(), {"units": "", **values.attrs, ORIGINAL_NAME: name})
        if "site" in values.dims:
            data.coords["site"] = values["site"].to_numpy().astype(str)
    return data


def series_of(data: xr.Dataset) -> dict[str, xr.DataArray]:
    return {v.attrs[ORIGINAL_NAME]: v for v in data.data_vars.values() if ORIGINAL_NAME in v.attrs}


def clustering_of(scores: xr.Dataset, position: int) -> Clustering:
    return Clustering(scores["medoid"].to_numpy()[position], scores["label"].to_numpy()[position])


def chosen_pipeline(scores: xr.Dataset, params: ScenarioParams) -> int:
    named = params.choose_by.strip().lower()
    return params.pipelines.index(named) if named in params.pipelines else int(np.argmax(scores["index"].to_numpy()))


def with_choice(scores: xr.Dataset, chosen: Clustering, chosen_by: str) -> xr.Dataset:
    return scores.assign(
        typical=("cluster", chosen.medoids, {"long_name": "position of the one chosen for the cluster"}),
        typical_weight=("cluster", chosen.weights(), {"units": "1", "long_name": "share that it stands for"}),
        membership=("scenario", chosen.labels, {"long_name": "cluster in the chosen clustering"}),
    ).assign_attrs(chosen_by=chosen_by)


def with_episodes(data: xr.Dataset, times: np.ndarray, step: int, calendar: str, tracks: np.ndarray) -> xr.Dataset:
    """The chosen clusters as dated stretches, which the generator takes. `times` is (scenario or cell, step)."""
    names = tuple(cluster_name(data, cluster) for cluster in range(data.sizes["cluster"]))
    start, end, labels = times[:, 0], times[:, -1] + (step or 1), data["membership"].to_numpy()
    return data.assign(Episodes(start, end, labels, names, calendar, tracks if any(tracks) else None).to_variables())


def cluster_name(data: xr.Dataset, cluster: int) -> str:
    kind = "Region" if "cell" in data.dims else "Cluster"
    return f"{kind} {cluster} ({item_labels(data)[data['typical'].to_numpy()[cluster]]})"


def item_labels(data: xr.Dataset) -> np.ndarray:
    """The names of the scenarios, or of the cells."""
    return data[data["membership"].dims[0]].to_numpy().astype(str)
