"""How well a weighted subset keeps the distribution of all values, and the subset that keeps it best."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.comparison import Partition
from climgui.analyses.scenarios.membership import closest_first, squared_distances
from climgui.core.progress import Progress
from climgui.stats.clustering import random_medoids
from climgui.stats.distributions import ecdf_quantiles, weighted_ecdf

QUANTILES = {
    "minimum": 0,
    "1% quantile": 0.01,
    "5% quantile": 0.05,
    "95% quantile": 0.95,
    "99% quantile": 0.99,
    "maximum": 1,
}
STATISTICS = ("mean", "standard deviation", *QUANTILES, "duration-curve error")
_THRESHOLDS = 160
_STARTS = 12


class DurationCurve:
    """All the values of one variable at one place, as (scenario, step)."""

    def __init__(self, values: np.ndarray, weight: float = 1) -> None:
        self.mean = float(values.mean(dtype=float))
        self.rows = np.sort(values, axis=1).astype(float) - self.mean
        self.pooled = np.sort(self.rows, axis=None)
        self.variance = float(self.pooled @ self.pooled) / self.pooled.size
        self.importance = weight / (self.variance or 1)
        self._integral = np.concatenate([[0], np.cumsum(self.pooled)])

    def statistics(self, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`STATISTICS` of the `chosen` scenarios under these weights, in the variable's units.

        The error is the root mean square difference between their sorted values and those of all scenarios.
        """
        values, shares = weighted_ecdf(self.rows[chosen], weights)
        widths = np.diff(shares, prepend=0)
        mean = widths @ values
        spread = np.sqrt(max(widths @ values**2 - mean**2, 0))
        quantiles = self.mean + ecdf_quantiles(values, shares, np.array(list(QUANTILES.values())))
        return np.array([self.mean + mean, spread, *quantiles, self._error(values, shares)])

    def error(self, rows: np.ndarray, weights: np.ndarray) -> float:
        """The duration-curve error of any weighted (scenario, step) values."""
        values, shares = weighted_ecdf(rows, weights)
        return self._error(values.astype(float) - self.mean, shares)

    def _error(self, values: np.ndarray, shares: np.ndarray) -> float:
        # The full curve's integral over each of the subset's steps gives the error without touching all values.
        edges = np.concatenate([[0], shares])
        position = edges * self.pooled.size
        whole = np.minimum(position.astype(np.int64), self.pooled.size - 1)
        integrals = np.diff(self._integral[whole] + (position - whole) * self.pooled[whole])
        square = np.diff(edges) @ values**2 + self.variance - 2 * (integrals @ values) / self.pooled.size
        return float(np.sqrt(max(square, 0)))

    def full_statistics(self) -> np.ndarray:
        shares = np.arange(1, self.pooled.size + 1) / self.pooled.size
        quantiles = self.mean + ecdf_quantiles(self.pooled, shares, np.array(list(QUANTILES.values())))
        return np.array([self.mean, np.sqrt(self.variance), *quantiles, 0])

    def departures(self, thresholds: int = _THRESHOLDS) -> np.ndarray:
        """Each scenario as a vector, such that the length of a weighted sum is that subset's error, to first order.

        A small error in the share of time below a threshold moves the curve by that error times the curve's slope.
        """
        angles = np.linspace(0, np.pi, thresholds + 1)
        ranks = np.unique(np.round((1 - np.cos(angles)) / 2 * (self.pooled.size - 1)).astype(np.int64))
        edges = self.pooled[ranks]
        middles = (edges[1:] + edges[:-1]) / 2
        below = np.array([row.searchsorted(middles) for row in self.rows]) / self.rows.shape[1]
        return (
            (below - below.mean(axis=0)) * np.diff(edges) * np.sqrt(self.importance * self.pooled.size / np.diff(ranks))
        )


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
    products = departures @ departures[chosen].T
    barred = ~np.isin(np.arange(len(departures)), candidates)
    while True:
        progress.check()
        pull = products @ counts
        slope = pull[:, None] - pull[chosen]
        curvature = np.maximum(norms[:, None] + norms[chosen] - 2 * products, 1e-12 * norms.max() + 1e-300)
        moved = np.tile(counts.astype(float), (len(departures), 1))
        moved[:, :pinned] = moved[barred] = 0
        moved[chosen] = np.clip(np.round(-slope[chosen] / curvature[chosen]), 0, counts - 1)
        change = moved * (2 * slope + moved * curvature)
        taker, giver = np.unravel_index(change.argmin(), change.shape)
        if change[taker, giver] >= -1e-9 * norms.max():
            return chosen, counts
        if taker in chosen:
            counts[chosen == taker] += int(moved[taker, giver])
            counts[giver] -= int(moved[taker, giver])
        else:
            chosen[giver], products[:, giver] = taker, departures @ departures[taker]
