"""How well a weighted subset keeps the distribution of all values, and the subset that keeps it best."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.comparison import Partition
from climgui.analyses.scenarios.membership import closest_first, squared_distances
from climgui.core.progress import Progress
from climgui.stats.clustering import random_medoids
from climgui.stats.distributions import ecdf_quantiles, weighted_ecdf
from climgui.stats.jit import kernel

QUANTILES = {
    "minimum": 0,
    "1% quantile": 0.01,
    "5% quantile": 0.05,
    "95% quantile": 0.95,
    "99% quantile": 0.99,
    "maximum": 1,
}
STATISTICS = ("mean", "standard deviation", *QUANTILES, "duration-curve error")
_LEVELS = np.array(list(QUANTILES.values()))
_THRESHOLDS = 160
_STARTS = 12


class DurationCurve:
    """All the values of one variable at one place, as (scenario, step)."""

    def __init__(self, values: np.ndarray, weight: float = 1) -> None:
        self.mean = float(values.mean(dtype=float))
        self.rows = np.subtract(np.sort(values, axis=1), self.mean, dtype=float)
        self.pooled = np.subtract(np.sort(values, axis=None), self.mean, dtype=float)
        self.variance = float(self.pooled @ self.pooled) / self.pooled.size
        self.importance = weight / (self.variance or 1)
        self._integral = _running_sums(self.pooled)

    def statistics(self, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`STATISTICS` of the `chosen` scenarios under these weights, in the variable's units.

        The error is the root mean square difference between their sorted values and those of all scenarios.
        """
        values, shares = weighted_ecdf(self.rows[chosen], weights)
        mean, square, product = _curve_integrals(values, 0.0, shares, self.pooled, self._integral)
        quantiles = self.mean + ecdf_quantiles(values, shares, _LEVELS)
        return np.array([self.mean + mean, np.sqrt(max(square - mean**2, 0)), *quantiles, self._error(square, product)])

    def error(self, rows: np.ndarray, weights: np.ndarray) -> float:
        """The duration-curve error of any weighted (scenario, step) values."""
        values, shares = weighted_ecdf(rows, weights)
        return self._error(*_curve_integrals(values, self.mean, shares, self.pooled, self._integral)[1:])

    def _error(self, square: float, product: float) -> float:
        return math.sqrt(max(square + self.variance - 2 * product, 0))

    def full_statistics(self) -> np.ndarray:
        shares = np.arange(1, self.pooled.size + 1) / self.pooled.size
        quantiles = self.mean + ecdf_quantiles(self.pooled, shares, _LEVELS)
        return np.array([self.mean, np.sqrt(self.variance), *quantiles, 0])

    def departures(self, thresholds: int = _THRESHOLDS) -> np.ndarray:
        """Each scenario as a vector, such that the length of a weighted sum is that subset's error, to first order.

        A small error in the share of time below a threshold moves the curve by that error times the curve's slope.
        """
        angles = np.linspace(0, np.pi, thresholds + 1)
        ranks = np.unique(np.round((1 - np.cos(angles)) / 2 * (self.pooled.size - 1)).astype(np.int64))
        edges = self.pooled[ranks]
        middles = (edges[1:] + edges[:-1]) / 2
        below = _counts_below(self.rows, middles) / self.rows.shape[1]
        return (
            (below - below.mean(axis=0)) * np.diff(edges) * np.sqrt(self.importance * self.pooled.size / np.diff(ranks))
        )


@kernel
def _running_sums(values: np.ndarray) -> np.ndarray:
    """(value + 1,) the sum of the values before each position."""
    sums, total = np.zeros(len(values) + 1), 0.0
    for at in range(len(values)):
        total += values[at]
        sums[at + 1] = total
    return sums


@kernel
def _counts_below(rows: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """(row, threshold) how many values lie below each. The (row, step) `rows` and the `thresholds` both rise."""
    counts = np.empty((len(rows), len(thresholds)))
    for row in range(len(rows)):
        below = 0
        for at in range(len(thresholds)):
            while below < rows.shape[1] and rows[row, below] < thresholds[at]:
                below += 1
            counts[row, at] = below
    return counts


@kernel
def _curve_integrals(
    values: np.ndarray, centre: float, shares: np.ndarray, pooled: np.ndarray, integral: np.ndarray
) -> tuple[float, float, float]:
    """The means of q, q² and q × Q. q is the curve of `weighted_ecdf` less `centre`, and Q that of `pooled`.

    Q's `integral` over each of q's steps gives the last without touching all of its values.
    """
    mean = square = product = edge = before = 0.0
    for at in range(len(values)):
        value, position = values[at] - centre, shares[at] * len(pooled)
        whole = min(int(position), len(pooled) - 1)
        reached = integral[whole] + (position - whole) * pooled[whole]
        mean += (shares[at] - edge) * value
        square += (shares[at] - edge) * value * value
        product += (reached - before) * value
        edge, before = shares[at], reached
    return mean, square, product / len(pooled)


def subset_statistics(
    curves: list[DurationCurve],
    units: dict[str, str],
    subsets: Mapping[str, tuple[np.ndarray, np.ndarray]],
    drawn: Sequence[tuple[np.ndarray, np.ndarray]],
    progress: Progress,
) -> xr.Dataset:
    """`STATISTICS` of the full set, of `subsets` and of the random ones in `drawn`, each as positions and weights.

    `units` gives each curve's name and units, in the order of `curves`.
    """
    weighted = [*subsets.values(), *drawn]
    found = np.stack(progress.map(lambda subset: [curve.statistics(*subset) for curve in curves], weighted), axis=1)
    shared = set(units.values())
    attrs = {"units": shared.pop() if len(shared) == 1 else "", "units_in": "curve_units"}
    full = [curve.full_statistics() for curve in curves]
    chosen, by_chance = np.split(found, [len(subsets)], axis=1)
    return xr.Dataset(
        {
            "full_statistic": (("curve", "statistic"), full, {**attrs, "long_name": "of all scenarios"}),
            "subset_statistic": (
                ("curve", "subset", "statistic"),
                chosen,
                {**attrs, "long_name": "of each weighted subset"},
            ),
            "random_statistic": (
                ("curve", "draw", "statistic"),
                by_chance,
                {**attrs, "long_name": "of random subsets"},
            ),
            "curve_units": ("curve", list(units.values())),
        },
        {"curve": list(units), "subset": list(subsets), "statistic": list(STATISTICS)},
    )


def fit_duration_curves(
    curves: Sequence[DurationCurve],
    clusters: int,
    rivals: Sequence[Partition],
    candidates: np.ndarray,
    pinned: np.ndarray,
    seed: int,
    progress: Progress,
) -> Partition:
    """The subset with the least error that a local search finds, and never a worse one than `rivals`.

    Each chosen scenario stands for a whole number of scenarios, so that weights still count members.
    """
    departures = np.concatenate([curve.departures() for curve in curves], axis=1)
    count = len(departures)

    def error(subset: tuple[np.ndarray, np.ndarray]) -> float:
        progress.check()
        return sum(curve.importance * curve.statistics(*subset)[-1] ** 2 for curve in curves)

    def search(start: int) -> tuple[np.ndarray, np.ndarray]:
        chosen = random_medoids(candidates, clusters, pinned, np.random.default_rng([seed, start]))
        counts = np.diff(np.arange(clusters + 1) * count // clusters)
        return _descend(departures, candidates, chosen, counts, len(pinned), progress)

    found = progress.map(search, range(_STARTS))
    chosen, counts = min([*found, *((rival.medoids, np.bincount(rival.labels)) for rival in rivals)], key=error)
    return Partition(chosen, closest_first(squared_distances(departures, chosen), chosen, counts))


def _descend(
    departures: np.ndarray,
    candidates: np.ndarray,
    chosen: np.ndarray,
    counts: np.ndarray,
    pinned: int,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray]:
    """Make the best move until none helps: some weight to another chosen scenario, or all of it to a new one."""
    norms = np.einsum("nm,nm->n", departures, departures)
    products = departures[chosen] @ departures.T
    takers = np.union1d(candidates, chosen)
    while True:
        progress.check()
        change, taker, giver, moved = _best_move(products, counts @ products, norms, takers, chosen, counts, pinned)
        if change >= -1e-9 * norms.max():
            return chosen, counts
        if taker in chosen:
            counts[chosen == taker] += moved
            counts[giver] -= moved
        else:
            chosen[giver], products[giver] = taker, departures @ departures[taker]


@kernel
def _best_move(
    products: np.ndarray,
    pull: np.ndarray,
    norms: np.ndarray,
    takers: np.ndarray,
    chosen: np.ndarray,
    counts: np.ndarray,
    pinned: int,
) -> tuple[float, int, int, int]:
    """The change in the squared error, the scenario that takes, the place in `chosen` that gives, and how many."""
    best, flattest = (0.0, 0, 0, 0), 1e-12 * norms.max() + 1e-300
    for taker in takers:
        is_chosen = False
        for each in chosen:
            is_chosen |= each == taker
        for giver in range(0 if is_chosen else pinned, len(chosen)):
            slope = pull[taker] - pull[chosen[giver]]
            curvature = max(norms[taker] + norms[chosen[giver]] - 2 * products[giver, taker], flattest)
            moved = min(max(np.rint(-slope / curvature), 0), counts[giver] - 1) if is_chosen else counts[giver]
            change = moved * (2 * slope + moved * curvature)
            if change < best[0]:
                best = (change, taker, giver, int(moved))
    return best
