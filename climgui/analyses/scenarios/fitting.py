"""The default choice: the scenarios and weights whose statistics come closest to those of all scenarios.

A subset's mean of any figure is linear in its weights. So each scenario becomes a vector of its departures from the
mean of all, and the search makes the weighted sum of the chosen vectors short. Each group of figures is scaled by its
spread between scenarios, which is what a random subset would miss it by.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from climgui.analyses.scenarios.subset_search import best_subset
from climgui.analyses.scenarios.tails import ScenarioSeries, Subset
from climgui.core.progress import Progress
from climgui.stats.circular import on_circle

# How much each group of figures counts. Those of a tail count for either tail.
IMPORTANCE = {
    "duration curve": 6.0,
    "mean": 1.0,
    "block means": 0.5,
    "slow curve": 1.0,
    "peak": 1.0,
    "short spell": 0.3,
    "spell": 1.0,
    "time": 1.0,
    "record": 3.0,
    "joint tails": 2.0,
    "sectors": 2.0,
}
# A few days can follow the duration curve far more closely than random ones do, so there it needs more weight to count.
PERIOD_IMPORTANCE = IMPORTANCE | {"duration curve": 300.0, "block means": 3.0, "slow curve": 3.0}
_JOINT_SHARE = 0.15
_MOST_JOINT_SERIES = 12
_SECTORS = 8
_THRESHOLDS, _PERIOD_THRESHOLDS = 48, 160


@dataclass(frozen=True)
class FitTarget:
    """What the fit keeps."""

    series: Sequence[ScenarioSeries]
    directions: Sequence[tuple[np.ndarray, float]]  # (scenario, step) in degrees, and the weight
    blocks: np.ndarray  # (step,) the month of each, or in days and weeks the part of the day or week
    are_periods: bool  # days or weeks, and not seasons or members

    def __len__(self) -> int:
        return len(self.series[0].values if self.series else self.directions[0][0])

    def take(self, scenarios: np.ndarray) -> Self:
        directions = [(values[scenarios], weight) for values, weight in self.directions]
        return replace(self, series=[each.take(scenarios) for each in self.series], directions=directions)


class Fit:
    def __init__(self, target: FitTarget) -> None:
        importance = PERIOD_IMPORTANCE if target.are_periods else IMPORTANCE
        groups = [
            _standardised(values) * np.sqrt(importance[name] * weight) for name, weight, values in _groups(target)
        ]
        self.departures = np.hstack([np.zeros((len(target), 0)), *groups])
        shortfalls = [np.zeros((len(target), 0))]
        for each in target.series:
            for values in _varying(each, (each.extremes[:, :, [0, -1]] * [[1], [-1]]).reshape(len(target), -1).T):
                severity = _standardised(values) * np.sqrt(importance["record"] * each.weight)
                shortfalls.append((severity.max() - severity) ** 2)
        self.shortfalls = np.hstack(shortfalls)

    def choose(
        self, clusters: int, candidates: np.ndarray, pinned: np.ndarray, effort: float, seed: int, progress: Progress
    ) -> Subset:
        """`pinned` and others from `candidates`. Each stands for a whole number of scenarios."""
        count = len(self.departures)
        chance = max(1 / clusters - 1 / count, 1 / count**2)  # the variance of a random subset's mean
        vectors = self.departures / (count * np.sqrt(chance))
        random = np.random.default_rng([seed, clusters])
        chosen, counts = best_subset(vectors, self.shortfalls, clusters, candidates, pinned, effort, random, progress)
        return Subset(chosen, counts / count)


def _groups(target: FitTarget) -> Iterator[tuple[str, float, np.ndarray]]:
    """Each group's name, the weight of its variable, and its (scenario[, figure]) values."""
    blocks = np.equal.outer(target.blocks, np.unique(target.blocks))
    for each in target.series:
        if not each.curve.variance:
            continue
        means = each.values @ (blocks / blocks.sum(axis=0))
        slow = _slow_means(each.values, target.are_periods)
        yield (
            "duration curve",
            each.weight,
            each.curve.departures(_PERIOD_THRESHOLDS if target.are_periods else _THRESHOLDS),
        )
        yield "slow curve", each.weight, replace(each, values=slow).curve.departures(_THRESHOLDS // 4)
        levels: dict[str, Sequence[np.ndarray] | np.ndarray] = {
            "mean": [each.values.mean(axis=1, dtype=float)],
            "block means": [means],
            "peak": each.extremes[:, :, 0].T,
            "short spell": each.extremes[:, :, 1].T,
            "spell": each.extremes[:, :, 2].T,
        }
        for name, figures in levels.items():
            for values in _varying(each, figures):
                yield name, each.weight, values
        for times in each.beyond(each.thresholds()).sum(axis=2):
            yield "time", each.weight, times
    joint = sorted(target.series, key=lambda each: -each.weight)[:_MOST_JOINT_SERIES]
    tails = [(each.weight, each.beyond(each.thresholds(_JOINT_SHARE))) for each in joint if len(joint) > 1]
    for (weight, first), (other_weight, second) in combinations(tails, 2):
        together = [np.count_nonzero(one & other, axis=1) for one in first for other in second]
        # Where variables are opposed, some tails never meet. Each corner counts by itself.
        corners = np.hstack([_standardised(times) for times in together]) / 2
        yield "joint tails", np.sqrt(weight * other_weight) * 2 / (len(joint) - 1), corners
    for degrees, weight in target.directions:
        sector = (on_circle(degrees) * _SECTORS / 360 + 0.5).astype(int) % _SECTORS
        yield "sectors", weight, np.transpose([np.count_nonzero(sector == k, axis=1) for k in range(_SECTORS)])


def _slow_means(values: np.ndarray, are_periods: bool) -> np.ndarray:
    """(scenario, part) the mean of a whole day or week, or of each thirteenth of a season, which is about a week."""
    edges = np.unique(np.linspace(0, values.shape[1], 2 if are_periods else 14).astype(int))
    return np.add.reduceat(values, edges[:-1], axis=1, dtype=float) / np.diff(edges)


def _varying(series: ScenarioSeries, figures: Sequence[np.ndarray] | np.ndarray) -> list[np.ndarray]:
    """Those that differ between scenarios by more than rounding, as the lowest rainfall does not."""
    return [values for values in figures if np.ptp(values, axis=0).max() > 1e-4 * np.sqrt(series.curve.variance)]


def _standardised(values: np.ndarray) -> np.ndarray:
    """(scenario, figure) departures from the mean, whose squared length is 1 on average, or 0 if all are alike."""
    rows = np.reshape(values, (len(values), -1)).astype(float)
    departures = (rows - rows[0]) - (rows - rows[0]).mean(axis=0)
    return departures / (np.sqrt(np.square(departures).sum() / len(rows)) or 1)
