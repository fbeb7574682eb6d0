"""What each regime is like: its equation, its mean conditions, its densities, and a name in physical words."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from climgui.analyses.regimes.design import Chunks, Design
from climgui.analyses.regimes.lasso import fit_covariance
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Moments, moments_by_label
from climgui.cf.quantities import as_fraction, first_variable
from climgui.cf.units import quotient_units
from climgui.core.progress import Progress
from climgui.core.result import described, described_by_row
from climgui.stats.circular import as_degrees, as_vectors
from climgui.stats.distributions import density

_BINS = 100
_DENSITY_SAMPLE = 300_000
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_CONTRASTS = {
    "wave_height": ("lower waves", "higher waves"),
    "wind_speed": ("lighter wind", "stronger wind"),
    "wave_period": ("shorter period", "longer period"),
    "ice_cover": ("less ice", "more ice"),
}
_ICY = ("ice", "freeze-melt", "no waves")


class Conditions(NamedTuple):
    """One regime's mean conditions, by variable."""

    mean: dict[str, float]
    score: dict[str, float]  # in standard deviations of chunk means, from the mean chunk; 0 for directions
    arrow: dict[str, complex]  # of directions: the mean unit vector
    constant: float  # the share of its chunks in which the target never changes
    variability: float  # of the target within chunks, as a score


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
    """The result's variables that describe the `count` regimes, and a name for each.

    `means` come from `chunk_means`, and `row_labels` from `Chunks.label_rows`. `spread`, the target's standard
    deviation, and `label` are (chunk,).
    """
    moments = moments_by_label(design, row_labels, count, progress)
    # The few chunks on the edge of a constant regime, such as ice, must not lend it slopes. Alpha 1 keeps no term.
    constant = [2 * np.count_nonzero(spread[label == k]) < np.count_nonzero(label == k) for k in range(count)]
    fits = [_equation(own, 1 if flat else alpha) for own, flat in zip(moments, constant, strict=True)]
    slope, intercept, r2, rmse = map(np.array, zip(*fits, strict=True))
    found = [k for k in range(count) if k in label]
    conditions, usual = [_conditions(means, spread, label, k) for k in found], np.full((count, len(means)), np.nan)
    usual[found] = np.reshape([list(regime.mean.values()) for regime in conditions], (len(found), len(means)))
    names = dict(zip(found, _name_regimes(record, conditions), strict=True))
    grid, densities = _densities(record, design, row_labels, count, progress)
    units = [record.units(name) for name in record.values]
    by_chunk = np.column_stack(list(map(_as_value, means.values())))
    variables = {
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
        {name: float(_as_value(value)) for name, value in mean.items()},
        {name: score(values) for name, values in means.items()},
        {name: complex(np.nan_to_num(value)) for name, value in mean.items() if np.iscomplexobj(value)},
        float(np.mean(spread[own] == 0)),
        score(spread),
    )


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


def _name_regimes(record: RegimeRecord, regimes: list[Conditions]) -> list[str]:
    """Sea states for waves, and otherwise the target's level. Regimes that would share a name gain a trait."""
    names = _sea_states(record, regimes) if record.is_of_waves else [_level_name(record, regime) for regime in regimes]
    for shared in [name for name, count in Counter(names).items() if count > 1]:
        alike = [k for k, name in enumerate(names) if name == shared]
        for k, trait in zip(alike, _tell_apart(record, [regimes[k] for k in alike]), strict=True):
            names[k] = f"{shared}, {trait}"
    return names


def _sea_states(record: RegimeRecord, regimes: list[Conditions]) -> list[str]:
    ice, wind, period = (first_variable(record.attrs, key) for key in ("ice_cover", "wind_speed", "wave_period"))
    covers = np.zeros(len(regimes))
    if ice:  # where it has no units, the highest cover shows its scale
        means = [*(regime.mean[ice] for regime in regimes), np.nanmax(record.values[ice])]
        covers = as_fraction(np.array(means), record.units(ice))[:-1]

    def state(regime: Conditions, cover: float) -> str:
        if regime.constant > 0.5 and not regime.mean[record.target] > 0.1 * np.nanmean(record.values[record.target]):
            return "ice" if cover > 0.15 else "no waves"
        if cover > 0.15:
            return "ice" if cover > 0.8 else "freeze-melt"
        height, windy, long = (regime.score.get(name or "", 0) for name in (record.target, wind, period))
        if height > 1:
            return "heavy swell" if wind and period and windy < 0.2 else "storm"
        if height < -0.55:
            return "calm"
        if period and long > 0.25 and long - windy > 0.4:
            return "swell"
        if wind and windy - long > 0.3:
            return "wind sea"
        return "rough sea" if height > 0.3 else "moderate sea"

    states = list(map(state, regimes, covers))
    free = [k for k, name in enumerate(states) if name not in _ICY]
    if len(free) == 1 and (len(states) > 1 or ice):
        states[free[0]] = "open water"
    return states


def _level_name(record: RegimeRecord, regime: Conditions) -> str:
    if regime.constant > 0.5:
        near_zero = abs(regime.mean[record.target]) < 0.1 * np.nanmean(record.values[record.target])
        none = near_zero and record.quantity(record.target).family != "temperature"
        return f"{'no' if none else 'constant'} {record.target}"
    score = regime.score[record.target]
    words = ("very low", "low", "moderate", "high", "very high")
    return f"{words[int(np.searchsorted([-1.3, -0.4, 0.4, 1.3], score))]} {record.target}"


def _tell_apart(record: RegimeRecord, regimes: list[Conditions]) -> list[str]:
    """For each of several regimes, what sets it furthest from the others."""
    scores = np.array([[*(regime.score[name] for name in record.values), regime.variability] for regime in regimes])
    words = [
        _CONTRASTS.get(record.quantity(name).family, (f"lower {name}", f"higher {name}")) for name in record.values
    ]
    words.append(("steady", "changeable"))
    if not record.is_of_waves:
        scores[:, 0] = 0  # the name states the target's level already
    departures = scores - scores.mean(axis=0)
    traits = []
    for departure in departures:
        ranked = [words[at][int(departure[at] > 0)] for at in np.argsort(-np.abs(departure).round(6), kind="stable")]
        traits.append(next((trait for trait in ranked if trait not in traits), ranked[0]))
    for name in filter(record.is_direction, record.values):
        arrows = np.array([regime.arrow[name] for regime in regimes])
        points = [_COMPASS[round(angle / 45) % 8] for angle in np.angle(arrows, deg=True)]
        if len(set(points)) == len(points) and 2 * np.abs(arrows - arrows.mean()).min() > np.abs(departures).max():
            return [f"{name} {point}" for point in points]
    return traits
