"""From the chunks' features to numbered regimes."""

from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes.by_density import density_runs
from climgui.analyses.regimes.by_kmeans import Split, kmeans_runs, natural_split, stable_split
from climgui.analyses.regimes.features import WEIGHTS, feature_space
from climgui.analyses.regimes.params import RegimeParams
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.clustering import consensus
from climgui.stats.decomposition import principal_plane

_STABLE = 0.8
_CONVINCING = 3  # with this many separate groups, no further description of the chunks is tried


class Clustering(NamedTuple):
    label: np.ndarray
    embedding: np.ndarray  # (chunk, 2)
    stability: float
    eps: float
    method: str  # or "assigned"
    features: str


def cluster(chunks: Regressions, scaling: Scaling, params: RegimeParams, progress: Progress) -> Clustering:
    """Regimes are numbered by the target's mean, from the lowest."""
    choices = list(WEIGHTS) if params.features == "full" else [params.features]
    features, points, natural = _clearest(chunks, scaling, choices, params.clusters, progress.part(0, 0.4))
    seeds, eps = [params.seed + run for run in range(params.runs)], np.nan
    if params.method == "kmeans":
        split = _settle(points, natural, params.clusters, progress.part(0.4, 0.7))
        runs, plane = kmeans_runs(points, split, seeds, progress.part(0.7, 1)), principal_plane(points, points)
    else:
        runs, plane, eps = density_runs(points, params, seeds, progress.part(0.4, 1))
        _tell_of_density(runs[0], params, progress)
    level = chunks.target_mean
    found = np.unique(runs[0][runs[0] >= 0])
    number = np.full(found.max() + 2, -1)
    number[found[np.argsort([level[runs[0] == label].mean() for label in found], kind="stable")]] = range(len(found))
    if (stability := consensus(runs)) < _STABLE:
        remedy = "Ask for fewer" if params.method == "kmeans" else "k-means is steadier on chunks with no clear groups"
        progress.note(f"Other seeds give other regimes (adjusted Rand index {stability:.2f}). {remedy}.")
    return Clustering(number[runs[0]], plane, stability, eps, params.method, features)


def _clearest(
    chunks: Regressions, scaling: Scaling, choices: list[str], clusters: int | None, progress: Progress
) -> tuple[str, np.ndarray, Split]:
    """The first description of the chunks that shows the most separate groups, its points, and those groups."""
    best = None
    for at, name in enumerate(choices):
        points = feature_space(chunks, scaling, name)(chunks)
        if best is None:
            _refuse_too_few(points, clusters)
        part = progress.part(at / len(choices), (at + 1) / len(choices))
        split = natural_split(points, WEIGHTS.get(name, WEIGHTS["full"]).explained, part)
        if best is None or split.groups > best[2].groups:
            best = name, points, split
        if split.groups >= _CONVINCING:
            break
    assert best is not None
    return best


def _settle(points: np.ndarray, natural: Split, clusters: int | None, progress: Progress) -> Split:
    if natural.groups > 1 and clusters in (None, natural.groups):
        joined = f" They join {natural.clusters} k-means clusters." * (natural.clusters > natural.groups)
        progress.note(f"The chunks fall into {natural.groups} separate groups, which are the regimes.{joined}")
        return natural
    if clusters:
        return Split(clusters, clusters)
    split = stable_split(points, progress)
    many = f"The chunks shade into each other, so the number of regimes, {split.groups}, was chosen by stability."
    progress.note(many if split.groups > 1 else "All chunks are alike, so there is one regime.")
    return split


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
