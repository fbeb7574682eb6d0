"""How far a choice can be trusted: beside random subsets, on held-out scenarios, by their number, and under a trend."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.cutting import Scenarios
from climgui.analyses.scenarios.fitting import Fit, FitTarget
from climgui.analyses.scenarios.tails import FIGURES, IS_TIME, ScenarioSeries, Subset
from climgui.cf.seasons import nearly_whole
from climgui.core.progress import Progress
from climgui.core.result import described, described_by_row
from climgui.stats.trends import decadal_trends

FEWEST_TO_SPLIT = 8
_SPLITS = 3  # each is used both ways
_DRAWS = 12
_NUMBERS = (1, 2, 3, 4, 6, 8, 12, 15, 20, 30, 50)
_EFFORT = 1 / 8  # of the search that the choice itself gets
_NONE = np.array([], np.int64)


def random_subsets(count: int, size: int, draws: int, random: np.random.Generator) -> list[Subset]:
    return [Subset.equal(random.choice(count, size, replace=False)) for _ in range(draws)]


def figure_errors(
    series: Sequence[ScenarioSeries],
    units: Sequence[str],
    subsets: Mapping[str, Subset],
    drawn: list[Subset],
    progress: Progress,
) -> xr.Dataset:
    """The `FIGURES` of all scenarios, and the signed errors of `subsets` and of the random ones in `drawn`."""
    errors = np.array(progress.map(lambda each: each.errors([*subsets.values(), *drawn]), series))
    chosen, by_chance = np.split(errors, [len(subsets)], axis=1)
    variables = {
        "full_figure": (("curve", "figure"), [each.full_figures for each in series], _in_units("of all scenarios")),
        "subset_error": (("curve", "subset", "figure"), chosen, _in_units("each subset's figure less that of all")),
        "random_error": (("curve", "draw", "figure"), by_chance, _in_units("the same for random subsets")),
        "figure_units": (("curve", "figure"), np.where(IS_TIME, "%", np.array(units)[:, None])),
        "threshold": (
            ("curve", "tail"),
            np.array([each.thresholds() for each in series], float),
            described_by_row("98th and 2nd percentile of all scenarios", "curve_units"),
        ),
    }
    return xr.Dataset(variables, {"figure": list(FIGURES), "tail": ["high", "low"]})


def can_be_split(count: int, clusters: int) -> bool:
    """Whether half of the scenarios leave a choice."""
    return count >= FEWEST_TO_SPLIT and count // 2 > clusters


def held_out_errors(target: FitTarget, clusters: int, groups: np.ndarray, seed: int, progress: Progress) -> xr.Dataset:
    """Choose among a random half of the scenarios, and compare with the other half, of which the choice saw nothing.

    The scenarios of one of the (scenario,) `groups` stay together, as neighbouring days share their weather. Of each
    two groups in a row either half gets one, so that both have all seasons.
    """

    def one_way(seen: FitTarget, unseen: FitTarget, random: np.random.Generator) -> np.ndarray:
        everyone, size = np.arange(len(seen)), min(clusters, len(seen))
        subsets = [Fit(seen).choose(size, everyone, _NONE, _EFFORT, seed, progress), Subset.equal(everyone)]
        subsets += random_subsets(len(seen), size, _DRAWS, random)
        return np.array([own.errors(subsets, other) for own, other in zip(seen.series, unseen.series, strict=True)])

    def both_ways(split: int) -> list[np.ndarray]:
        tosses = np.random.default_rng([seed, split]).integers(2, size=groups.max() // 2 + 1)
        halves = [target.take((groups + tosses[groups // 2]) % 2 == way) for way in (0, 1)]
        return [one_way(halves[way], halves[1 - way], np.random.default_rng([seed, split, way])) for way in (0, 1)]

    errors = np.concatenate(progress.map(both_ways, range(_SPLITS))).swapaxes(0, 1)
    dims = ("curve", "split", "figure")
    return xr.Dataset(
        {
            "held_out_error": (dims, errors[:, :, 0], _in_units("of the choice among one half, less the other half")),
            "held_out_half_error": (dims, errors[:, :, 1], _in_units("of one whole half, less the other half")),
            "held_out_random_error": (dims, np.abs(errors[:, :, 2:]).mean(axis=2), _in_units("mean size at random")),
        }
    )


def errors_by_number(
    target: FitTarget,
    choose: Callable[[int, float], Subset],
    allowed: range,
    own: Subset,
    seed: int,
    progress: Progress,
) -> xr.Dataset:
    """The errors for other `allowed` numbers of scenarios. `choose` takes a number and the effort of the search."""
    clusters = len(own.chosen)
    numbers = sorted({clusters, *(size for size in _NUMBERS if size in allowed and size <= max(3 * clusters, 12))})

    def with_number(size: int) -> np.ndarray:
        subsets = [own if size == clusters else choose(size, _EFFORT)]
        subsets += random_subsets(len(target), size, _DRAWS, np.random.default_rng([seed, size]))
        return np.array([each.errors(subsets) for each in target.series])

    errors, dims = np.stack(progress.map(with_number, numbers), axis=1), ("curve", "number", "figure")
    variables = {
        "error_by_number": (dims, errors[:, :, 0], _in_units("of the choice of this many, less that of all")),
        "random_error_by_number": (dims, np.abs(errors[:, :, 1:]).mean(axis=2), _in_units("mean size at random")),
    }
    return xr.Dataset(variables, {"number": numbers})


def trends(series: Sequence[ScenarioSeries], scenarios: Scenarios) -> xr.Dataset:
    """The linear trend of each year's mean over its scenarios. Empty with too few years."""
    years, positions, counts = np.unique(scenarios.years, return_inverse=True, return_counts=True)
    whole = nearly_whole(counts, None if scenarios.length else 0)  # part of a year's days has its season's level
    means = [np.bincount(positions, each.values.mean(axis=1, dtype=float)) / counts for each in series]
    if not (found := decadal_trends(years[whole], np.transpose(means)[whole])):
        return xr.Dataset()
    variables = {
        "trend": ("curve", found.slope, described_by_row("change of the mean in ten years", "curve_units")),
        "trend_p": ("curve", found.p_value, described("p-value of the trend")),
    }
    return xr.Dataset(variables)


def _in_units(long_name: str) -> dict[str, str]:
    return described_by_row(long_name, "figure_units")
