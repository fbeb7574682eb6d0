"""What each regime is like: its equation, its mean conditions, its densities and its name."""

from typing import Any

import numpy as np

from climgui.analyses.regimes.chunks import Chunks
from climgui.analyses.regimes.lasso import fit_covariance
from climgui.analyses.regimes.naming import Conditions, name_regimes
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Moments, moments_by_label
from climgui.analyses.regimes.terms import Design
from climgui.core.progress import Progress
from climgui.stats.circular import as_degrees, as_vectors
from climgui.stats.distributions import density

_BINS = 100
_DENSITY_SAMPLE = 300_000
_MIXED = {"units": ""}  # each entry is in the units of its own variable


def chunk_means(record: RegimeRecord, design: Design, chunks: Chunks, progress: Progress) -> dict[str, np.ndarray]:
    """Of each variable in each chunk. A direction gives its mean unit vector, as a complex number."""

    def means(name: str) -> np.ndarray:
        parts = []
        for track, rows in enumerate(design.rows):
            progress.check()
            values, own = record.values[name][track, rows], chunks.of_track(track)
            if record.is_direction(name):
                values = as_vectors(values, np.float32)
            known = np.isfinite(values)
            bounds = np.column_stack([chunks.first[own], chunks.stop[own]]).ravel()
            total, count = (np.add.reduceat(np.append(v, 0), bounds)[::2] for v in (np.where(known, values, 0), known))
            parts.append(total * (1 / np.where(count, count, np.nan)))
        return np.concatenate(parts)

    return dict(zip(record.values, progress.map(means, record.values), strict=True))


def as_value(mean: np.ndarray) -> np.ndarray:
    return as_degrees(mean, rounded=False) if np.iscomplexobj(mean) else mean


def profile_regimes(
    record: RegimeRecord,
    design: Design,
    means: dict[str, np.ndarray],
    spread: np.ndarray,
    label: np.ndarray,
    row_labels: list[np.ndarray],
    count: int,
    alpha: float,
    progress: Progress,
) -> tuple[dict[str, Any], list[str]]:
    """The result's variables along `regime`, and a name for each. `spread` is the target's, in each chunk."""
    moments = moments_by_label(design, row_labels, count, progress)
    # The few chunks on the edge of a constant regime, such as ice, must not lend it slopes. Alpha 1 keeps no term.
    constant = [2 * np.count_nonzero(spread[label == k]) < np.count_nonzero(label == k) for k in range(count)]
    fits = [equation(own, 1 if flat else alpha) for own, flat in zip(moments, constant, strict=True)]
    slope, intercept, r2, rmse = map(np.array, zip(*fits, strict=True))
    found = [k for k in range(count) if k in label]
    conditions, usual = [_conditions(means, spread, label, k) for k in found], np.full((count, len(means)), np.nan)
    usual[found] = np.reshape([list(regime.mean.values()) for regime in conditions], (len(found), len(means)))
    names = dict(zip(found, name_regimes(record, conditions), strict=True))
    grid, densities = _densities(record, design, row_labels, count, progress)
    in_target = {"units": record.units(record.target)}
    variables = {
        "variable": ("variable", np.array(list(record.values), str)),
        "variable_units": ("variable", np.array([record.units(name) for name in record.values], str)),
        "is_direction": ("variable", np.array([record.is_direction(name) for name in record.values])),
        "regime_mean": (("regime", "variable"), usual, _MIXED),
        "chunk_mean": (("chunk", "variable"), np.column_stack(list(map(as_value, means.values()))), _MIXED),
        "equation_coefficient": (("regime", "predictor"), slope, _MIXED),
        "equation_intercept": ("regime", intercept, in_target),
        "equation_r2": ("regime", r2, {"units": "1"}),
        "equation_rmse": ("regime", rmse, in_target),
        "density_value": (("variable", "bin"), grid, _MIXED),
        "density": (("variable", "regime", "bin"), densities, _MIXED),
    }
    return variables, [names.get(k, "absent") for k in range(count)]


def equation(moments: Moments, alpha: float) -> tuple[np.ndarray, float, float, float]:
    """Slopes, intercept, R² and RMSE. LASSO chooses the terms, and least squares then undoes its shrinkage."""
    slope = np.zeros(len(moments.mean) - 1)
    if not moments.size:
        return slope + np.nan, np.nan, np.nan, np.nan
    correlation, scale = moments.correlation, moments.scale
    kept = np.flatnonzero(fit_covariance(correlation, alpha))
    slope[kept] = np.linalg.lstsq(correlation[np.ix_(kept, kept)], correlation[kept, -1])[0]
    r2 = float(np.clip(slope @ correlation[:-1, -1], 0, 1))
    slope *= scale[-1] / scale[:-1]
    return slope, moments.mean[-1] - slope @ moments.mean[:-1], r2, np.sqrt((1 - r2) * moments.covariance[-1, -1])


def _conditions(means: dict[str, np.ndarray], spread: np.ndarray, label: np.ndarray, regime: int) -> Conditions:
    # Storm and calm are judged against the open sea, not against an average that ice has dragged down.
    own, usual = label == regime, spread > 0 if spread.any() else label >= 0

    def average(values: np.ndarray) -> np.ndarray:
        known = values[np.isfinite(values)]
        return known.mean() if len(known) else np.zeros((), values.dtype) * np.nan

    def score(values: np.ndarray) -> float:
        if np.iscomplexobj(values):
            return 0
        centre = average(values[usual])
        return float(
            np.nan_to_num((average(values[own]) - centre) / (average((values[usual] - centre) ** 2) or np.inf) ** 0.5)
        )

    mean = {name: average(values[own]) for name, values in means.items()}
    return Conditions(
        {name: float(as_value(value)) for name, value in mean.items()},
        {name: score(values) for name, values in means.items()},
        {name: complex(np.nan_to_num(value)) for name, value in mean.items() if np.iscomplexobj(value)},
        float(np.mean(spread[own] == 0)),
        score(spread),
    )


def _densities(
    record: RegimeRecord, design: Design, row_labels: list[np.ndarray], count: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    every = sum(map(len, row_labels)) // _DENSITY_SAMPLE + 1
    while np.gcd(every, 6) > 1:  # so that the sample does not favour some hours of the day
        every += 1
    labels = np.concatenate([own[::every] for own in row_labels])
    grids, curves = [], []
    for name, series in record.values.items():
        progress.check()
        values = np.concatenate([track[rows[::every]] for track, rows in zip(series, design.rows, strict=True)])
        circular = record.is_direction(name)
        values = values.astype(float) % 360 if circular else values.astype(float)
        low, high = (0, 360) if circular else _limits(values)
        values = _unrounded(values).clip(low, high)
        each = [density(values[labels == k], low, high, circular=circular, bins=_BINS) for k in range(count)]
        grids.append(each[0][0])
        curves.append([curve for _, curve in each])
    return np.array(grids), np.array(curves)


def _unrounded(values: np.ndarray) -> np.ndarray:
    """Values that were rounded, as to 0.1 m, spread over their interval. Otherwise they beat against the bins."""
    steps = np.diff(np.unique(values[np.isfinite(values)]))
    return values + np.random.default_rng(0).uniform(-0.5, 0.5, len(values)) * (steps.min() if len(steps) > 20 else 0)


def _limits(values: np.ndarray) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    return (known.min(), known.max()) if len(known) else (0, 1)
