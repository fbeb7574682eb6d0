"""From the chunks' features to numbered regimes."""

from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes.by_density import density_runs
from climgui.analyses.regimes.by_kmeans import kmeans_runs
from climgui.analyses.regimes.features import principal_plane
from climgui.analyses.regimes.params import RegimeParams
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.numerics.scores import consensus


class Clustering(NamedTuple):
    label: np.ndarray
    embedding: np.ndarray  # (chunk, 2)
    stability: float = np.nan
    eps: float = np.nan
    method: str = "assigned"


def cluster(points: np.ndarray, level: np.ndarray, params: RegimeParams, progress: Progress) -> Clustering:
    """Regimes are numbered by their mean `level`, from the lowest."""
    _refuse_too_few(points, params.clusters)
    seeds, eps = [params.seed + run for run in range(params.runs)], np.nan
    if params.method == "kmeans":
        runs, reason = kmeans_runs(points, params.clusters, seeds, progress)
        plane = principal_plane(points, points)
        if reason:
            progress.note(reason)
    else:
        runs, plane, eps = density_runs(points, params, seeds, progress)
        _tell_of_density(runs[0], params, progress)
    found = np.unique(runs[0][runs[0] >= 0])
    number = np.full(found.max() + 2, -1)
    number[found[np.argsort([level[runs[0] == label].mean() for label in found], kind="stable")]] = range(len(found))
    return Clustering(number[runs[0]], plane, consensus(runs), eps, params.method)


def _refuse_too_few(points: np.ndarray, clusters: int | None) -> None:
    needed, remedy = clusters or 4, "Choose a longer period or a shorter chunk"
    if len(points) < needed:
        wanted = f"{clusters} regimes. {remedy}, or fewer regimes" if clusters else f"finding regimes. {remedy}"
        raise ClimguiError(f"The record is too short: it gives {len(points)} chunks, too few for {wanted}.")
    if clusters and len(np.unique(points.sum(axis=1).round(9))) < clusters:
        distinct = len(np.unique(points.round(9), axis=0))
        if distinct < clusters:
            raise ClimguiError(
                f"{clusters} regimes are asked for, but only {distinct} of the {len(points):,} chunks differ. "
                "Ask for fewer, or lower alpha."
            )


def _tell_of_density(labels: np.ndarray, params: RegimeParams, progress: Progress) -> None:
    count, name = labels.max() + 1, params.method.upper()
    if not count:
        remedy = "Give a larger eps" if params.eps and params.method == "dbscan" else "Lower --smallest"
        raise ClimguiError(f"{name} found no dense patch among {len(labels):,} chunks. {remedy}, or choose k-means.")
    if params.clusters not in (None, count):
        progress.note(f"{name} found {count} regimes, not the {params.clusters} asked for. k-means gives any number.")
    if noise := np.count_nonzero(labels < 0):
        progress.note(f"{noise:,} of {len(labels):,} chunks lie in no dense patch, and have no regime.")
