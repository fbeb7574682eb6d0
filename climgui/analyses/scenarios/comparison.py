"""Every pipeline run on one set of series, and its indices: how faithful its distances and how tight its clusters."""

import math
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.distances import Distances, block_sums, cancellably, measure, seconds_needed
from climgui.analyses.scenarios.params import KSHAPE_CENTROIDS, REFERENCES, SCORES, Pipeline, ScenarioParams
from climgui.core.durations import format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.io import cache
from climgui.stats.clustering import consensus, k_medoids
from climgui.stats.decomposition import z_scores

PERPLEXITY = 30
_FLOOR = 1e-12
_BLOCK_VALUES = 250_000
USUAL_CLUSTERS = 15
_BYTES_A_PAIR = 80
_COPIES_OF_THE_SERIES = 7
_SWEEP = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50)
_TIED = 1e-9  # the share by which totals may differ through rounding alone
_KSHAPE_STEPS = 180  # each centroid costs the cube of the length
_ONE_FIT_AT_A_TIME = threading.Lock()  # tslearn's parallel kernels abort when two threads run them
_LONG_NAMES = {
    "label": "cluster, in the best run",
    "medoid": "position of the cluster's medoid",
    "weight": "share that belongs to the cluster",
    **SCORES,
    "coefficients": "numbers that stand for one series",
    "run_index": "fidelity * (1 - within) of each run",
    "index_by_reference": "index under each reference distance",
    "sweep_index": "index for each number of clusters",
}


class Partition(NamedTuple):
    """A division into clusters, each with one member that stands for it."""

    medoids: np.ndarray  # (cluster,) positions
    labels: np.ndarray  # (item,) clusters

    def in_order_of(self, levels: np.ndarray) -> "Partition":
        """Numbered by the level of their medoids, lowest first."""
        order = np.lexsort((self.medoids, levels[self.medoids]))
        return Partition(self.medoids[order], np.argsort(order)[self.labels])

    def to_medoid(self, distances: np.ndarray) -> np.ndarray:
        """(item,) each one's distance to its medoid."""
        return distances[self.medoids[self.labels], np.arange(len(self.labels))]

    def weights(self) -> np.ndarray:
        """(cluster,) shares of the items, which sum to 1."""
        return np.bincount(self.labels, minlength=len(self.medoids)) / len(self.labels)


class Affinities(NamedTuple):
    probability: np.ndarray
    logarithm: np.ndarray


@dataclass(frozen=True)
class Comparison:
    """The settings of a comparison. `plan` makes them from the options."""

    pipelines: tuple[str, ...]
    reference: str
    window: int | None  # in steps
    clusters: int
    runs: int
    seed: int
    pinned: tuple[int, ...] = ()
    sweep: tuple[int, ...] = ()  # other numbers of clusters

    @property
    def references(self) -> list[str]:
        """The chosen reference distance, and those that are measured anyway as pipelines."""
        return [name for name in REFERENCES if name == self.reference or name in self.pipelines]

    def seconds(self, shape: tuple[int, ...]) -> dict[str, float]:
        """A rough time on one core for each distance, with its scoring."""
        scoring = 2e-3 + shape[0] ** 2 * (4e-8 + 6e-9 * self.runs * (1 + len(self.sweep)))
        names = dict.fromkeys((*self.references, *self.pipelines))
        return {name: seconds_needed(shape, Pipeline.parse(name), self.window) + scoring for name in names}

    def run(self, series: np.ndarray, levels: np.ndarray, progress: Progress, cached: bool = True) -> xr.Dataset:
        """The variables of `_LONG_NAMES`, for (scenario, channel, step) `series`.

        Clusters are numbered by the (scenario,) `levels` of their medoids, lowest first.
        """
        series_key = cache.key_of(series) if cached else ""
        seconds = self.seconds(series.shape)
        ends = np.cumsum([0, *seconds.values()]) / sum(seconds.values())
        references: dict[str, Affinities] = {}
        scores = {}
        for name, start, end in zip(seconds, ends, ends[1:], strict=False):
            part = progress.part(start, end)
            measured = self._measure(series, Pipeline.parse(name), series_key, part.part(0, 0.8))
            own = affinities(measured.matrix, part.part(0.8, 0.9))
            if name in self.references:
                references[name] = own
            if name in self.pipelines:
                scores[name] = self._cluster(name, series, levels, measured, part.part(0.9, 1))
            if name not in self.references:  # the references came first, so all of them are at hand
                scores[name]["fidelities"] = [fidelity(other, own) for other in references.values()]
        for name in references.keys() & scores.keys():
            scores[name]["fidelities"] = [fidelity(other, references[name]) for other in references.values()]
        return self._as_dataset([scores[name] for name in self.pipelines])

    def _measure(self, series: np.ndarray, pipeline: Pipeline, series_key: str, progress: Progress) -> Distances:
        """Through the cache, unless `series_key` is empty."""

        def make() -> cache.Arrays:
            matrix, coefficients = measure(series, pipeline, self.window, progress)
            return {"matrix": matrix, "coefficients": np.array(coefficients)}

        window = self.window if pipeline.family in ("dtw", "mlcc") else None
        found = cache.memoised(cache.key_of(series_key, pipeline, window), make) if series_key else make()
        return Distances(found["matrix"], int(found["coefficients"]))

    def _cluster(
        self, name: str, series: np.ndarray, levels: np.ndarray, measured: Distances, progress: Progress
    ) -> dict[str, Any]:
        distances, spread = _without_ties(measured.matrix, series, progress), mean_square(measured.matrix)

        def one_run(job: tuple[int, int]) -> Partition:
            clusters, random = job[0], np.random.default_rng([self.seed, job[1]])
            if name == KSHAPE_CENTROIDS:
                return _k_shape(series, distances, clusters, random, progress)
            return Partition(*k_medoids(distances, clusters, np.array(self.pinned, np.int64), random, progress))

        found = progress.map(one_run, [(k, run) for k in (self.clusters, *self.sweep) for run in range(self.runs)])
        withins = np.reshape([within(measured.matrix, one, spread) for one in found], (-1, self.runs))
        runs = found[: self.runs]
        # Either of a pair may be its medoid. Rounding, which changes with the units, must not choose between such runs.
        best = runs[first_best([-one.to_medoid(distances).sum() for one in runs], _TIED)].in_order_of(levels)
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
        own_fidelity, mean_within = fidelities[self.references.index(self.reference)], withins[:, 0].mean(axis=1)
        variables = {
            "label": (("pipeline", "scenario"), stacked["label"]),
            "medoid": (("pipeline", "cluster"), stacked["medoid"]),
            "weight": (("pipeline", "cluster"), stacked["weight"]),
            "fidelity": ("pipeline", own_fidelity),
            "within": ("pipeline", mean_within),
            "index": ("pipeline", own_fidelity * (1 - mean_within)),
            "consensus": ("pipeline", stacked["consensus"]),
            "coefficients": ("pipeline", stacked["coefficients"]),
            "run_index": (("pipeline", "run"), own_fidelity[:, None] * (1 - withins[:, 0])),
            "index_by_reference": (("reference", "pipeline"), fidelities * (1 - mean_within)),
        }
        coords = {"pipeline": list(self.pipelines), "cluster": np.arange(self.clusters), "reference": self.references}
        if self.sweep:
            swept = own_fidelity[:, None] * (1 - withins[:, 1:].mean(axis=2))
            variables["sweep_index"] = (("pipeline", "clusters"), swept)
            coords["clusters"] = list(self.sweep)
        data = xr.Dataset(variables, coords, {"reference": self.reference})
        for name in variables:
            variable = data.variables[name]
            if variable.dtype.kind == "f":
                variable.attrs["units"] = "1"
            variable.attrs["long_name"] = _LONG_NAMES[name]
        return data


def first_best(scores: Sequence[float], tolerance: float) -> int:
    """The position of the first score that is within this share of the highest."""
    return int(np.isclose(scores, max(scores), tolerance, 0).argmax())


def affinities(distances: np.ndarray, progress: Progress) -> Affinities:
    """t-SNE's symmetric Gaussian affinities, from (item, item) distances. They sum to 1."""
    count = len(distances)
    entropy = np.log(np.clip((count - 1) / 3, 1, PERPLEXITY))
    step = _BLOCK_VALUES // count + 1
    conditional = np.concatenate(
        progress.map(lambda start: _conditional(distances[start : start + step], start, entropy), range(0, count, step))
    )
    joint = np.maximum((conditional + conditional.T) / (2 * count), _FLOOR)
    return Affinities(joint, np.log(joint))


def fidelity(reference: Affinities, other: Affinities) -> float:
    """1 - tanh(D / 2), where D is the mean of the two Kullback-Leibler divergences."""
    terms = (reference.probability - other.probability) * (reference.logarithm - other.logarithm)
    return float(1 - np.tanh(terms.sum(dtype=float) / 4))


def mean_square(distances: np.ndarray) -> float:
    """The mean squared distance over pairs of different items."""
    return float(np.vdot(distances, distances)) / (len(distances) * (len(distances) - 1))


def within(distances: np.ndarray, partition: Partition, spread: float) -> float:
    """The mean squared distance to the medoid, over `spread`, which is `mean_square(distances)`; 1 if that is 0."""
    return float(np.mean(partition.to_medoid(distances) ** 2)) / spread if spread else 1.0


def _conditional(distances: np.ndarray, first_row: int, entropy: float) -> np.ndarray:
    """For each row, a Gaussian over the other scenarios whose width gives this entropy."""
    rows = np.arange(len(distances))
    itself = rows, first_row + rows
    squares = distances**2
    squares[itself] = np.inf
    squares -= squares.min(axis=1, keepdims=True)
    squares[itself] = 0
    # In units of the distance to about the last neighbour that counts, the right precision is near 1.
    last = min(int(np.exp(entropy)) + 1, squares.shape[1] - 1)
    unit = np.partition(squares, last, axis=1)[:, last : last + 1]
    unit = np.where(unit > 0, unit, squares.max(axis=1, keepdims=True) * 1e-6 + 1e-300)
    scaled = np.minimum(squares / unit, 1e15).astype(np.float32)
    scaled[itself] = 1e18

    found = np.empty_like(scaled)
    log_precision, low, high = np.ones(len(rows)), np.full(len(rows), -30.0), np.full(len(rows), 30.0)
    for _ in range(60):
        # The cap keeps the exponential away from subnormal numbers, which are slow.
        energy = np.minimum(scaled * np.exp(log_precision).astype(np.float32)[:, None], np.float32(60))
        weights = np.exp(-energy)
        total = weights.sum(axis=1)
        found[rows] = weights / total[:, None]
        weights *= energy
        mean = weights.sum(axis=1) / total
        variance = np.einsum("rn,rn->r", weights, energy) / total - mean**2
        excess = np.log(total) + mean - entropy
        low, high = np.where(excess > 0, log_precision, low), np.where(excess > 0, high, log_precision)
        newton = log_precision + np.clip(excess / np.maximum(variance, 1e-9), -3, 3)
        log_precision = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
        going = (np.abs(excess) > 1e-5) & (high - low > 1e-3 * (high == 30) + 1e-7)
        if not going.any():
            break
        rows, scaled, log_precision, low, high = (part[going] for part in (rows, scaled, log_precision, low, high))
    return found


def _without_ties(distances: np.ndarray, series: np.ndarray, progress: Progress) -> np.ndarray:
    """Where a pipeline cannot tell different scenarios apart, a trace of their plain distance decides."""
    if np.count_nonzero(distances) == distances.size - len(distances):
        return distances
    plain = measure(series, Pipeline("l2"), None, progress.part(0, 0)).matrix
    return distances + plain * (1e-6 * (distances.max() or 1) / (plain.max() or 1))


def _k_shape(
    series: np.ndarray, distances: np.ndarray, clusters: int, random: np.random.Generator, progress: Progress
) -> Partition:
    """The clusters of tslearn's k-Shape. Each one's medoid is its member nearest to the others."""
    if (length := series.shape[2]) > _KSHAPE_STEPS:
        progress.note(f"{KSHAPE_CENTROIDS} averaged the {length:,} steps into {_KSHAPE_STEPS} blocks.")
        series = block_sums(z_scores(series), _KSHAPE_STEPS)

    def fit() -> np.ndarray | None:
        with _ONE_FIT_AT_A_TIME:
            progress.check()
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "h5py")  # only saving its models needs that
                from tslearn.clustering import KShape
            model = KShape(clusters, max_iter=20, random_state=int(random.integers(2**31)))
            return model.fit_predict(series.transpose(0, 2, 1))

    labels = cancellably(fit, progress.part(0, 0, "k-Shape, which tslearn compiles on first use"))
    if labels is None or len(np.unique(labels)) < clusters:
        remedy = "Ask for fewer, or use the pipeline kshape."
        raise ClimguiError(f"{KSHAPE_CENTROIDS} could not fill {clusters} clusters. {remedy}", "clusters", "pipeline")
    groups = [np.flatnonzero(labels == cluster) for cluster in range(clusters)]
    return Partition(np.array([own[distances[np.ix_(own, own)].sum(axis=0).argmin()] for own in groups]), labels)


def plan(
    params: ScenarioParams,
    count: int,
    distinct: int,
    noun: str,
    step: int,
    progress: Progress,
    pinned: Sequence[int] = (),
) -> Comparison:
    """For `count` scenarios or cells, as `noun` says, of which `distinct` differ. `step` is in seconds."""
    clusters = params.clusters or max(min(USUAL_CLUSTERS, max(math.ceil(count / 3), 2), distinct), len(pinned))
    alike = " in shape" if params.z_normalise else ""
    if distinct == 1:
        raise ClimguiError(f"All {count} {noun} are identical{alike}. Choose another variable or place.", "var")
    if clusters > distinct:
        found = f"only {distinct} of the {count} {noun} differ{alike}"
        if clusters > count:
            found = f"there are only {count} {noun}"
        raise ClimguiError(f"The number to choose is {clusters}, but {found}. Ask for {distinct} or fewer.", "clusters")
    if clusters < len(pinned):
        found = f"{len(pinned)} {noun} are pinned, but the number to choose is {clusters}"
        raise ClimguiError(f"{found}. Ask for more, or pin fewer.", "clusters", "pin")
    if params.clusters is None and clusters != USUAL_CLUSTERS:
        progress.note(f"The number of clusters was set to {clusters}, for {count} {noun}.")
    tried = sorted(k for k in {*_SWEEP, clusters} if len(pinned) <= k <= max(distinct // 2, clusters))
    sweep = tuple(tried) if "clusters" in params.sweep and params.mode != "cells" else ()
    window = window_in_steps(params, step, progress)
    return Comparison(
        params.pipelines, params.reference, window, clusters, params.runs, params.seed, tuple(pinned), sweep
    )


def window_in_steps(params: ScenarioParams, step: int, progress: Progress) -> int | None:
    if params.window is None:
        return None
    steps, rest = divmod(parse_duration(params.window), step or 1)
    if (
        rest
        and params.compares_pipelines
        and (params.mode == "space" or {"dtw", "mlcc"} & {params.reference, *params.pipelines})
    ):
        effect = f"was rounded down to {counted(steps, 'step')}" if steps else "allows no shift, being under one step"
        progress.note(f"The window of {params.window} {effect} of {format_duration(step)}.")
    return steps


def require_room(count: int, values_each: int, noun: str) -> None:
    """Refuse a comparison of `count` series that would not fit in memory."""
    size = _BYTES_A_PAIR * count**2 + 8 * _COPIES_OF_THE_SERIES * count * values_each
    fewer = "a smaller box, a coarser grid" if noun == "cells" else "fewer members"
    remedy = f"Choose {fewer}, a shorter period or a longer time step."
    require_memory(size, f"Comparing {count:,} {noun}", remedy)


def distinct_rows(series: np.ndarray) -> np.ndarray:
    """The position of the first of each group of identical series."""
    first: dict[bytes, int] = {}
    for position, row in enumerate(series):
        first.setdefault((row + 0.0).tobytes(), position)  # adding zero makes -0 equal 0
    return np.array(list(first.values()))


def with_estimate(task: str, seconds: float) -> str:
    """The text for the progress bar. It is shown before the work starts."""
    if seconds < 5:
        return task
    unit, size = ("s", 1) if seconds < 90 else ("min", 60) if seconds < 5400 else ("h", 3600)
    return f"{task}: about {seconds / size:,.0f} {unit}"
