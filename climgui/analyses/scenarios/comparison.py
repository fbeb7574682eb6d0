"""Every pipeline run on one set of series, and scored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.scenarios import indices
from climgui.analyses.scenarios.clustering import Clustering
from climgui.analyses.scenarios.distances import Distances, measure, seconds_needed
from climgui.analyses.scenarios.pipelines import KSHAPE_CENTROIDS, REFERENCES, Pipeline
from climgui.core.progress import Progress
from climgui.io import cache
from climgui.stats.clustering import consensus, k_medoids

_LONG_NAMES = {
    "label": "cluster, in the best run",
    "medoid": "position of the cluster's medoid",
    "weight": "share that belongs to the cluster",
    "fidelity": "faithfulness to the reference distance",
    "within": "mean squared distance to the medoid, over that between pairs",
    "index": "fidelity * (1 - within), averaged over runs",
    "consensus": "mean adjusted Rand index between runs",
    "coefficients": "numbers that stand for one series",
}


@dataclass(frozen=True)
class Comparison:
    pipelines: tuple[str, ...]
    reference: str
    window: int | None
    clusters: int
    runs: int
    seed: int
    pinned: tuple[int, ...] = ()
    sweep: tuple[int, ...] = ()  # other numbers of clusters

    @property
    def references(self) -> list[str]:
        """The chosen one, and those that cost nothing more."""
        return [name for name in REFERENCES if name == self.reference or name in self.pipelines]

    def seconds(self, shape: tuple[int, ...]) -> dict[str, float]:
        """A rough time on one core for each distance, with its scoring."""
        scoring = 2e-3 + shape[0] ** 2 * (4e-8 + 6e-9 * self.runs * (1 + len(self.sweep)))
        names = dict.fromkeys((*self.references, *self.pipelines))
        return {name: seconds_needed(shape, Pipeline.parse(name), self.window) + scoring for name in names}

    def run(self, series: np.ndarray, progress: Progress, cached: bool = True) -> xr.Dataset:
        """`series` is (scenario, channel, step)."""
        distances_of = self._measuring(series, cached)
        seconds = self.seconds(series.shape)
        ends = np.cumsum([0, *seconds.values()]) / sum(seconds.values())
        references: dict[str, indices.Affinities] = {}
        scores = {}
        for name, start, end in zip(seconds, ends, ends[1:], strict=False):
            part = progress.part(start, end)
            measured = distances_of(Pipeline.parse(name), part.part(0, 0.8))
            affinities = indices.affinities(measured.matrix, part.part(0.8, 0.9))
            if name in self.references:
                references[name] = affinities
            if name in self.pipelines:
                scores[name] = self._cluster(name, series, measured, part.part(0.9, 1))
            if name not in self.references:  # the references came first, so all of them are at hand
                scores[name]["fidelities"] = [indices.fidelity(other, affinities) for other in references.values()]
        for name in references.keys() & scores.keys():
            scores[name]["fidelities"] = [indices.fidelity(other, references[name]) for other in references.values()]
        return self._as_dataset([scores[name] for name in self.pipelines])

    def _measuring(self, series: np.ndarray, cached: bool) -> Callable[[Pipeline, Progress], Distances]:
        data_key = cache.key_of(series) if cached else ""

        def distances_of(pipeline: Pipeline, progress: Progress) -> Distances:
            def make() -> cache.Arrays:
                matrix, coefficients = measure(series, pipeline, self.window, progress)
                return {"matrix": matrix, "coefficients": np.array(coefficients)}

            window = self.window if pipeline.family in ("dtw", "mlcc") else None
            found = cache.memoised(cache.key_of(data_key, pipeline, window), make) if cached else make()
            return Distances(found["matrix"], int(found["coefficients"]))

        return distances_of

    def _cluster(self, name: str, series: np.ndarray, measured: Distances, progress: Progress) -> dict[str, Any]:
        distances, spread = _without_ties(measured.matrix, series, progress), indices.mean_square(measured.matrix)

        def one_run(job: tuple[int, int]) -> Clustering:
            clusters, random = job[0], np.random.default_rng([self.seed, job[1]])
            if name == KSHAPE_CENTROIDS:
                from climgui.analyses.scenarios.kshape import k_shape

                return k_shape(series, distances, clusters, random, progress)
            return Clustering(*k_medoids(distances, clusters, np.array(self.pinned, np.int64), random, progress))

        found = progress.map(one_run, [(k, run) for k in (self.clusters, *self.sweep) for run in range(self.runs)])
        withins = np.reshape([indices.within(measured.matrix, one, spread) for one in found], (-1, self.runs))
        runs = found[: self.runs]
        best = min(runs, key=lambda one: one.to_medoid(distances).sum()).in_order_of(series[:, 0].mean(axis=1))
        return {
            "label": best.labels,
            "medoid": best.medoids,
            "weight": best.weights(),
            "withins": withins,
            "consensus": consensus([one.labels for one in runs]),
            "coefficients": measured.coefficients,
        }

    def _as_dataset(self, scores: list[dict[str, Any]]) -> xr.Dataset:
        stacked = {name: np.array([score[name] for score in scores]) for name in scores[0]}
        withins, fidelities = stacked["withins"], stacked["fidelities"].T
        fidelity, within = fidelities[self.references.index(self.reference)], withins[:, 0].mean(axis=1)
        variables = {
            "label": (("pipeline", "scenario"), stacked["label"]),
            "medoid": (("pipeline", "cluster"), stacked["medoid"]),
            "weight": (("pipeline", "cluster"), stacked["weight"]),
            "fidelity": ("pipeline", fidelity),
            "within": ("pipeline", within),
            "index": ("pipeline", fidelity * (1 - within)),
            "consensus": ("pipeline", stacked["consensus"]),
            "coefficients": ("pipeline", stacked["coefficients"]),
            "run_index": (("pipeline", "run"), fidelity[:, None] * (1 - withins[:, 0])),
            "index_by_reference": (("reference", "pipeline"), fidelities * (1 - within)),
        }
        coords: dict[str, Any] = {
            "pipeline": list(self.pipelines),
            "cluster": np.arange(self.clusters),
            "reference": self.references,
        }
        if self.sweep:
            variables["sweep_index"] = (("pipeline", "clusters"), fidelity[:, None] * (1 - withins[:, 1:].mean(axis=2)))
            coords["clusters"] = list(self.sweep)
        data = xr.Dataset(variables, coords, {"reference": self.reference})
        for name in variables:
            attrs = data.variables[name].attrs
            attrs.update({"units": "1"} if data.variables[name].dtype.kind == "f" else {})
            attrs.update({"long_name": _LONG_NAMES[name]} if name in _LONG_NAMES else {})
        return data


def _without_ties(distances: np.ndarray, series: np.ndarray, progress: Progress) -> np.ndarray:
    """Where a pipeline cannot tell different scenarios apart, a trace of their plain distance decides."""
    if np.count_nonzero(distances) == distances.size - len(distances):
        return distances
    plain = measure(series, Pipeline("l2"), None, progress.part(0, 0)).matrix
    return distances + plain * (1e-6 * (distances.max() or 1) / (plain.max() or 1))
