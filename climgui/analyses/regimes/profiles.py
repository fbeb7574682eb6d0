"""What each regime is like: its equation, its mean conditions, its densities, its name and its colour."""

from typing import Any

import numpy as np

from climgui.analyses.regimes.design import Chunks, Design
from climgui.analyses.regimes.finding import ChunkedRecord, FoundRegimes
from climgui.analyses.regimes.lasso import fit_covariance
from climgui.analyses.regimes.naming import Conditions, name_regimes, ordered_colours
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Moments, moments_by_label
from climgui.cf.units import quotient_units
from climgui.core.progress import Progress
from climgui.core.result import described, described_by_row
from climgui.stats.circular import as_degrees, as_vectors
from climgui.stats.climatology import group_sums
from climgui.stats.distributions import density

_BINS = 100
_DENSITY_SAMPLE = 300_000


def chunk_means(record: RegimeRecord, design: Design, chunks: Chunks, progress: Progress) -> dict[str, np.ndarray]:
    """(chunk,) means of each variable. A direction gives its mean unit vector, as a complex number."""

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


def _as_value(mean: np.ndarray) -> np.ndarray:
    return as_degrees(mean, rounded=False) if np.iscomplexobj(mean) else mean


def profile_regimes(
    data: ChunkedRecord, found: FoundRegimes, count: int, progress: Progress
) -> tuple[dict[str, Any], list[str]]:
    """The result's variables that describe the `count` regimes, and a name for each."""
    record, design, alpha = data.record, data.design, data.recipe.alpha
    spread, label, row_labels = data.fitted.target_std, found.clusters.label, design.by_track(found.rows)
    moments = moments_by_label(design, row_labels, count, progress)
    # The few chunks on the edge of a constant regime, such as ice, must not lend it slopes. Alpha 1 keeps no term.
    constant = [bool(2 * np.count_nonzero(spread[label == k]) < np.sum(label == k)) for k in range(count)]
    fits = [_equation(own, 1 if flat else alpha) for own, flat in zip(moments, constant, strict=True)]
    slope, intercept, r2, rmse = map(np.array, zip(*fits, strict=True))
    standard = slope * np.array([own.scale[:-1] for own in moments]) / data.scaling.scale[-1]
    conditions = _conditions(record, design, found.rows, constant, standard, progress)
    usual, scores = np.full((count, len(record.values)), np.nan), np.full(count, np.nan)
    for k, regime in conditions.items():
        usual[k], scores[k] = list(regime.mean.values()), regime.score[record.target]
    names = dict(zip(conditions, name_regimes(record, list(conditions.values())), strict=True))
    grid, densities = _densities(record, design, row_labels, count, progress)
    units = [record.units(name) for name in record.values]
    by_chunk = np.column_stack(list(map(_as_value, chunk_means(record, design, data.chunks, progress).values())))
    variables: dict[str, Any] = {
        "variable": ("variable", np.array(list(record.values), str)),
        "variable_units": ("variable", np.array(units, str)),
        "is_direction": (
            "variable",
            np.array(list(map(record.is_direction, record.values))),
            {"long_name": "whether it is a direction"},
        ),
        "regime_mean": (("regime", "variable"), usual, described_by_row("mean in the regime", "variable_units")),
        "chunk_mean": (("chunk", "variable"), by_chunk, described_by_row("mean in the chunk", "variable_units")),
        "equation_coefficient": (("regime", "predictor"), slope, described_by_row("equation's slope", "slope_units")),
        "equation_intercept": ("regime", intercept, described("equation's value where all terms are 0", units[0])),
        "equation_r2": ("regime", r2, described("share of the variance that the equation explains")),
        "equation_rmse": ("regime", rmse, described("equation's root mean squared error", units[0])),
        "density_value": (("variable", "bin"), grid, described_by_row("middle of the bin", "variable_units")),
        "density": (("variable", "regime", "bin"), densities, described_by_row("probability density", "density_units")),
        "density_units": ("variable", np.array([quotient_units("1", own) for own in units], str)),
    }
    if colours := ordered_colours(scores):
        variables["cluster_colour"] = ("episode_cluster", np.array(colours))
    return variables, [names.get(k, "absent") for k in range(count)]


def _equation(moments: Moments, alpha: float) -> tuple[np.ndarray, float, float, float]:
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


def _conditions(
    record: RegimeRecord,
    design: Design,
    rows: np.ndarray,
    constant: list[bool],
    slopes: np.ndarray,
    progress: Progress,
) -> dict[int, Conditions]:
    """Of each regime that the (row,) labels hold. `slopes` is (regime, term)."""
    terms, count = [term.name for term in design.terms], len(constant)
    regimes = {
        k: Conditions({}, {}, {}, constant[k], dict(zip(terms, slopes[k], strict=True)))
        for k in np.flatnonzero(np.bincount(rows + 1)[1:]).tolist()
    }
    # High and low are judged against the regimes that vary, not against an average that ice has dragged down.
    varying = np.append(~np.array(constant) | all(constant), True)[rows]
    for name, series in record.values.items():
        progress.check()
        values = np.concatenate([track[own] for track, own in zip(series, design.rows, strict=True)]).astype(float)
        circular = record.is_direction(name)
        parts = as_vectors(values, np.float32).view(np.float32).reshape(-1, 2) if circular else values[:, None]
        sums, counts = group_sums(rows + 1, parts, count + 1)
        means = (sums / np.where(counts, counts, np.nan))[1:]
        usual = values[varying & np.isfinite(values)]
        centre, deviation = (usual.mean(), usual.std() or np.inf) if len(usual) else (0, np.inf)
        for k, regime in regimes.items():
            if circular:
                regime.arrow[name] = complex(*np.nan_to_num(means[k]))
                regime.mean[name], regime.score[name] = float(_as_value(np.array(complex(*means[k])))), 0
            else:
                regime.mean[name] = float(means[k, 0])
                regime.score[name] = float(np.nan_to_num((means[k, 0] - centre) / deviation))
    return regimes


def _densities(
    record: RegimeRecord, design: Design, row_labels: list[np.ndarray], count: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The (variable, bin) values, and the (variable, regime, bin) probability densities at them."""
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
