"""Smoothing a join: what still differs there is carried into the new stretch, and fades as anomalies do."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.columns import Column
from climgui.analyses.generate.record import GeneratorRecord
from climgui.core.durations import HOUR
from climgui.stats.jit import kernel

LONGEST_FADE = 40  # days
_CLUSTER_FADE = 4 * HOUR  # to either side
_SAMPLE = 50_000


def persistence(record: GeneratorRecord, anomalies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's correlation after a day, and the share of a difference that it keeps from step to step.

    That share is the fastest decay seen within a day: a slower one would add variance.
    """
    breaks = np.cumsum(~record.follows)
    lags = sorted({max(record.steps_per_day * quarter // 4, 1) for quarter in range(1, 5)})
    correlations = []
    for lag in lags:
        rows = np.flatnonzero(breaks[lag:] == breaks[:-lag])
        rows = rows[:: len(rows) // _SAMPLE + 1]
        before, after = anomalies[rows], anomalies[rows + lag]
        power = np.einsum("ij,ij->j", before, before) + np.einsum("ij,ij->j", after, after)
        correlations.append(2 * np.einsum("ij,ij->j", before, after) / np.maximum(power, 1e-300))
    keeping = np.min([np.clip(each, 0.01, 0.98) ** (1 / lag) for each, lag in zip(correlations, lags, strict=True)], 0)
    return correlations[-1], keeping


@dataclass(frozen=True, eq=False)
class Fade:
    shares: np.ndarray  # of the difference, added at each step round a join
    lead: int = 0  # how many of them come before it

    @classmethod
    def of(cls, record: GeneratorRecord, column: Column, keeping: float) -> Fade:
        if column.coded or column.kind == "precipitation":
            return cls(np.empty(0))
        if record.cluster is not None:
            # A cluster's days follow days of other clusters. Meeting half-way keeps the series from drifting to those.
            lead = _CLUSTER_FADE // record.step
            half = np.arange(lead, 0, -1) / (2 * lead + 1)
            return cls(np.concatenate([-half[::-1], half]), lead)
        steps = np.arange(1, LONGEST_FADE * record.steps_per_day + 1)
        shares = keeping**steps
        if column.is_direction or column.intermittent or (column.skewed and record.steps_per_day > 1):
            # A long fade would blur a skewed distribution.
            shares = np.minimum(shares, 1 - steps / record.steps_per_day)
        return cls(shares[shares > 0.005])

    def smooth(self, values: np.ndarray, column: Column, joins: np.ndarray, before: np.ndarray) -> None:
        """Change one column in place. `before` is what preceded, in the record, the stretch at each join."""
        bounds = (-np.inf, np.inf) if column.is_direction else (column.floor, column.ceiling)
        _carry(values, joins, before, self.shares, self.lead, *bounds, column.skewed, column.is_direction)


@kernel(fastmath={"contract", "reassoc"})
def _carry(
    values: np.ndarray,
    joins: np.ndarray,
    before: np.ndarray,
    shares: np.ndarray,
    lead: int,
    floor: float,
    ceiling: float,
    rooted: bool,
    circular: bool,
) -> None:
    """A skewed series is shifted in its square root. Values at a bound, such as calm under ice, stay there."""
    for join in range(len(joins)):
        start, stop = joins[join], joins[join + 1] if join + 1 < len(joins) else len(values)
        # Neither across a gap (NaN), nor from a bound: that could only ever push one way.
        if not (floor < before[join] < ceiling and floor < values[start - 1] < ceiling):
            continue
        difference = values[start - 1] - before[join]
        if rooted:
            difference = np.sqrt(max(values[start - 1] - floor, 0.0)) - np.sqrt(max(before[join] - floor, 0.0))
        elif circular:
            difference = (difference + 180) % 360 - 180
        for step in range(max(start - lead, 0), min(stop, start - lead + len(shares))):
            value, carried = values[step], difference * shares[step - start + lead]
            if floor < value < ceiling:
                if rooted:
                    root = np.sqrt(value - floor)
                    values[step] = floor + max(root + carried, root / 2) ** 2
                else:
                    values[step] = value + carried
