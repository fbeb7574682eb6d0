"""Smoothing a join: what still differs there is carried into the new stretch, and fades as anomalies do."""

import numpy as np

from climgui.analyses.generate.columns import Column
from climgui.analyses.generate.record import Record
from climgui.core.durations import HOUR
from climgui.numerics.jit import kernel

_QUICK_FADE = 4 * HOUR
_SAMPLE = 50_000


def persistence(record: Record, anomalies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
    # One cluster's days follow days of other clusters, and a long fade would pull the series towards those.
    quick = np.array([column.is_direction or record.cluster is not None for column in record.columns])
    return correlations[-1], np.where(quick, np.minimum(keeping, np.exp(-record.step / _QUICK_FADE)), keeping)


def smooth_joins(values: np.ndarray, column: Column, joins: np.ndarray, before: np.ndarray, keeping: float) -> None:
    """Change one column in place. `before` is what preceded, in the record, the stretch that begins at each join."""
    if column.coded or column.kind == "precipitation" or keeping < 0.02:
        return
    bounds = (-np.inf, np.inf) if column.is_direction else (column.floor, column.ceiling)
    _carry(values, joins, before, keeping, *bounds, column.skewed, column.is_direction)


@kernel(fastmath={"contract", "reassoc"})
def _carry(
    values: np.ndarray,
    joins: np.ndarray,
    before: np.ndarray,
    keeping: float,
    floor: float,
    ceiling: float,
    rooted: bool,
    circular: bool,
) -> None:
    """A skewed series is shifted in its square root. Values at a bound, such as calm under ice, stay there."""
    for join in range(len(joins)):
        start, stop = joins[join], joins[join + 1] if join + 1 < len(joins) else len(values)
        if np.isnan(before[join]):
            continue
        difference = values[start - 1] - before[join]
        if rooted:
            difference = np.sqrt(max(values[start - 1] - floor, 0.0)) - np.sqrt(max(before[join] - floor, 0.0))
        elif circular:
            difference = (difference + 180) % 360 - 180
        for step in range(start, stop):
            difference *= keeping
            if abs(difference) < 1e-12:
                break
            value = values[step]
            if floor < value < ceiling:
                if rooted:
                    root = np.sqrt(value - floor)
                    values[step] = floor + max(root + difference, root / 2) ** 2
                else:
                    values[step] = value + difference
