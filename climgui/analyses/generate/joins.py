"""What is done where two stretches of the record meet: the difference fades out, and no step is implausibly large."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.soft_range import UNBOUNDED, SoftRange, carry
from climgui.core.durations import HOUR
from climgui.stats.jit import kernel
from climgui.stats.runs import unbroken_for

LONGEST_FADE = 40  # days
_CLUSTER_FADE = 4 * HOUR  # to either side
_OF_MEMORY = 1 / 15  # of the steps in which an anomaly decays to 1/e, where that is longer
_EARLIER = 0.4  # the share of a cluster's fade that comes before the join
_APPROACH = 12 * HOUR
_SAMPLE = 50_000

LARGEST_STEP = 1.25  # times the record's
_FEWEST_STEPS = 300  # within a cluster, for its largest to stand in place of the whole record's
_LIMITED_SPAN = 3 * HOUR  # changes over this are limited too, where the step is shorter


def persistence(record: GeneratorRecord, anomalies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's correlation after a day, and the share of a difference that it keeps from step to step.

    That share is the fastest decay seen within a day: a slower one would add variance.
    """
    lags = sorted({max(record.steps_per_day * quarter // 4, 1) for quarter in range(1, 5)})
    correlations = []
    for lag in lags:
        rows = np.flatnonzero(unbroken_for(record.follows, lag + 1))
        rows = rows[:: len(rows) // _SAMPLE + 1]
        before, after = anomalies[rows], anomalies[rows + lag]
        power = np.einsum("ij,ij->j", before, before) + np.einsum("ij,ij->j", after, after)
        correlations.append(2 * np.einsum("ij,ij->j", before, after) / np.maximum(power, 1e-300))
    keeping = np.min([np.clip(each, 0.01, 0.98) ** (1 / lag) for each, lag in zip(correlations, lags, strict=True)], 0)
    return correlations[-1], keeping


@dataclass(frozen=True, eq=False)
class JoinFade:
    """Smoothing at a join: what still differs there is carried into the new stretch, and fades as anomalies do."""

    shares: np.ndarray  # of the difference, added at each step round a join
    lead: int = 0  # how many of them come before it
    approach: int = 0  # the steps before a join that move towards a peak after it

    @classmethod
    def of(cls, record: GeneratorRecord, column: RecordColumn, keeping: float) -> JoinFade:
        if not column.is_continuous:
            return cls(np.empty(0))
        if record.cluster is not None:
            # Both stretches give way, which keeps the cluster's distribution. A slow variable, such as ice cover, takes
            # longer over it. Had they met just half-way, rounding would put every odd last digit on the join itself.
            reach = max(_CLUSTER_FADE // record.step, min(int(_OF_MEMORY / (1 - keeping)), record.steps_per_day - 1))
            ramp, lead = np.arange(1, 2 * reach + 1) / (2 * reach + 1), round(_EARLIER * 2 * reach)
            return cls(np.concatenate([-ramp[:lead], 1 - ramp[lead:]]), lead)
        steps = np.arange(1, LONGEST_FADE * record.steps_per_day + 1)
        shares = keeping**steps
        if column.is_direction or column.intermittent or (column.skewed and record.steps_per_day > 1):
            # A long fade would blur a skewed distribution.
            shares = np.minimum(shares, 1 - steps / record.steps_per_day)
        return cls(shares[shares > 0.005], 0, 0 if column.is_direction else max(_APPROACH // record.step, 1))

    def smooth(
        self, values: np.ndarray, column: RecordColumn, soft: SoftRange, joins: np.ndarray, before: np.ndarray
    ) -> None:
        """Change one column in place. `before` is what preceded, in the record, the stretch at each join."""
        if not len(self.shares):
            return
        floor, ceiling = column.floor, column.ceiling
        if column.is_direction:
            floor, ceiling, soft = -np.inf, np.inf, UNBOUNDED
        traits = column.skewed, column.is_direction
        carry(values, joins, before, self.shares, self.lead, self.approach, floor, ceiling, *traits, soft)


@dataclass(frozen=True, eq=False)
class StepLimit:
    """The largest changes that one column may make."""

    largest: dict[int, float]  # by the number of steps that they take
    centre: float

    @classmethod
    def of(cls, record: GeneratorRecord, position: int) -> StepLimit:
        column, values, largest = record.columns[position], record.values[:, position], {}
        if column.is_continuous and not column.is_direction:
            follows = record.usable_follows
            if np.count_nonzero(follows) < _FEWEST_STEPS:
                follows = record.follows
            for lag in {1, max(_LIMITED_SPAN // record.step, 1)}:
                changes = np.abs(values[lag:] - values[:-lag])[unbroken_for(follows, lag + 1)[:-lag]]
                most = LARGEST_STEP * float(changes.max(initial=0))
                if column.decimals is not None:  # or rounding the values would enlarge it
                    most = np.floor(most * 10**column.decimals) / 10**column.decimals
                largest[lag] = most or np.inf
        return cls(largest, float(np.nanmean(values)))

    def enforce(self, values: np.ndarray, run_starts: np.ndarray) -> None:
        """Spread a larger change over more steps, in place. Nothing is limited across `run_starts`."""
        if self.largest:
            lags, largest = np.array(list(self.largest)), np.array(list(self.largest.values()))
            _limit_steps(values, np.append(run_starts, len(values)), lags, largest, self.centre)


@kernel
def _limit_steps(values: np.ndarray, edges: np.ndarray, lags: np.ndarray, largest: np.ndarray, centre: float) -> None:
    """Of two values that lie too far apart, the one nearer the `centre` gives way, so that peaks stay."""
    for run in range(len(edges) - 1):
        own = values[edges[run] : edges[run + 1]]
        for lag, most in zip(lags, largest):  # noqa: B905, as numba has no `strict`
            for step in range(len(own) - 1, lag - 1, -1):
                change = own[step] - own[step - lag]
                if abs(change) > most and abs(own[step] - centre) > abs(own[step - lag] - centre):
                    own[step - lag] = own[step] - np.sign(change) * most
        for step in range(len(own)):
            for lag, most in zip(lags, largest):  # noqa: B905
                if step >= lag and abs(own[step] - own[step - lag]) > most:
                    own[step] = own[step - lag] + np.sign(own[step] - own[step - lag]) * most
