"""The figures by which a choice of scenarios is judged: the duration curve, and peaks, spells and time in each tail."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from climgui.analyses.scenarios.duration_curves import DurationCurve
from climgui.core.durations import DAY
from climgui.stats.runs import run_bounds, running_means

TAIL_SHARE = 0.02
SIGNS = {"high": 1, "low": -1}
CURVE_ERROR = "duration curve"
# A peak or spell is the mean over the scenarios of each one's own. A record is the most extreme in any of them.
KINDS = ("peak", "spell", "time", "record peak", "record spell")
FIGURES = (CURVE_ERROR, *(f"{tail} {kind}" for tail in SIGNS for kind in KINDS))
IS_TIME = np.array([name.endswith("time") for name in FIGURES])
_CACHED_VALUES = 50_000  # a block of so many stays in the processor's cache
_SPELLS = (14 * DAY, 3 * DAY, DAY)


class Subset(NamedTuple):
    chosen: np.ndarray  # positions
    weights: np.ndarray  # they sum to 1

    @classmethod
    def equal(cls, chosen: np.ndarray) -> Self:
        return cls(chosen, np.full(len(chosen), 1 / len(chosen)))


def spell_steps(follows: np.ndarray, step: int) -> int:
    """The steps of a spell: a fortnight, or 3 days or 1 in shorter scenarios, or 3 steps of coarse data."""
    starts, stops = run_bounds(follows)
    longest = int((stops - starts).max())
    lengths = (round(spell / (step or DAY)) for spell in _SPELLS)
    return next((steps for steps in lengths if 2 <= steps <= longest), min(3, longest))


@dataclass(frozen=True)
class ScenarioSeries:
    """One variable at one place, in every scenario."""

    values: np.ndarray  # (scenario, step)
    weight: float
    extremes: np.ndarray  # (scenario, tail, span) the highest and lowest step, short spell and spell

    @classmethod
    def of(cls, values: np.ndarray, weight: float, follows: np.ndarray, spell: int) -> Self:
        def extremes(block: np.ndarray) -> np.ndarray:
            means = [block, *(running_means(block, follows, steps) for steps in (max(spell // 4, 1), spell))]
            found = [[extreme.reduce(each, axis=1) for each in means] for extreme in (np.fmax, np.fmin)]
            return np.array(found, float).transpose(2, 0, 1)

        blocks = np.array_split(values, min(values.size // _CACHED_VALUES + 1, len(values)))
        return cls(values, weight, np.concatenate([extremes(block) for block in blocks]))

    def take(self, scenarios: np.ndarray) -> Self:
        return replace(self, values=self.values[scenarios], extremes=self.extremes[scenarios])

    @cached_property
    def curve(self) -> DurationCurve:
        return DurationCurve(self.values, self.weight)

    def thresholds(self, share: float = TAIL_SHARE) -> np.ndarray:
        """(tail,) the values beyond which lies at most this share of the time."""
        pooled = self.curve.pooled
        rank = int(share * len(pooled))
        # Back in the values' own precision, so that a value is never beyond itself.
        return (pooled[[-1 - rank, rank]] + self.curve.mean).astype(self.values.dtype)

    def beyond(self, thresholds: np.ndarray) -> np.ndarray:
        """(tail, scenario, step) whether each value is above the first threshold, and below the second."""
        rounding = 1e-9 * np.sqrt(self.curve.variance)
        return np.array([self.values > thresholds[0] + rounding, self.values < thresholds[1] - rounding])

    def figures(self, subsets: list[Subset], thresholds: np.ndarray) -> np.ndarray:
        """(subset, figure) the `FIGURES` of weighted subsets, with 0 for the duration curve.

        Times are in % of all steps, and the rest in the variable's units.
        """
        extremes, signs = self.extremes[:, :, [0, -1]], np.array([[1], [-1]])
        times = 100 * (np.count_nonzero(self.beyond(thresholds), axis=2) / self.values.shape[1])
        own = np.concatenate([extremes, times.T[:, :, None]], axis=2).reshape(len(extremes), -1)
        chosen, weights = (np.concatenate(parts) for parts in zip(*subsets, strict=True))
        starts = np.cumsum([0, *(len(subset.chosen) for subset in subsets[:-1])])
        means = np.add.reduceat(weights[:, None] * own[chosen], starts).reshape(len(subsets), 2, -1)
        records = signs * np.maximum.reduceat(signs * extremes[chosen], starts)
        return np.column_stack([np.zeros(len(subsets)), np.dstack([means, records]).reshape(len(subsets), -1)])

    @cached_property
    def full_figures(self) -> np.ndarray:
        """(figure,) of all the scenarios."""
        return self.figures([Subset.equal(np.arange(len(self.values)))], self.thresholds())[0]

    def errors(self, subsets: list[Subset], truth: Self | None = None) -> np.ndarray:
        """(subset, figure) each figure less that of all scenarios, or of other scenarios in `truth`."""
        truth = truth or self
        errors = self.figures(subsets, truth.thresholds()) - truth.full_figures
        errors[:, 0] = [truth.curve.error(self.values[chosen], weights) for chosen, weights in subsets]
        rounding = np.where(IS_TIME, 1e-9, 1e-6 * np.sqrt(truth.curve.variance) + 1e-12 * abs(truth.curve.mean))
        return np.where(np.abs(errors) > rounding, errors, 0)
