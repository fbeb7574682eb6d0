"""The choices that are fitted to the scenarios' statistics, and the checks of whichever choice is taken."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import xarray as xr

from climgui.analyses.scenarios import checks
from climgui.analyses.scenarios.channels import as_channels, curve_values, levels_of, site_mean, weights_of
from climgui.analyses.scenarios.comparison import Partition, distinct_rows
from climgui.analyses.scenarios.cutting import Scenarios
from climgui.analyses.scenarios.duration_curves import fit_duration_curves, subset_statistics
from climgui.analyses.scenarios.fitting import Fit, FitTarget
from climgui.analyses.scenarios.membership import share_out
from climgui.analyses.scenarios.params import DURATION_CURVE, FIT, ScenarioParams
from climgui.analyses.scenarios.tails import ScenarioSeries, Subset, spell_steps
from climgui.cf.calendars import to_dates
from climgui.cf.quantities import is_direction
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

RANDOM_SUBSETS = 100
_PARTS_OF_A_PERIOD = 8
_HELD_OUT_TOGETHER = 14 * DAY


class Choice:
    """Whole scenarios in each form that choosing among them needs."""

    def __init__(self, scenarios: Scenarios, params: ScenarioParams) -> None:
        self._scenarios, self._params = scenarios, params
        variables, weights = scenarios.variables, weights_of(scenarios.variables, params)
        self.channels, self.levels = as_channels(variables, params), levels_of(variables, params)
        self.distinct = distinct_rows(self.channels)
        curves, follows = curve_values(variables), scenarios.follows
        if params.method == DURATION_CURVE and not curves:
            found = "A direction has no duration curve."
            raise ClimguiError(f"{found} Add another variable, or choose by {FIT} or index.", "choose_by")
        self._spell, self._units = spell_steps(follows, scenarios.step), {name: c.units for name, c in curves.items()}
        self.series = {
            name: ScenarioSeries.of(curve.values, weights[curve.variable] * curve.weight, follows, self._spell)
            for name, curve in curves.items()
        }
        directions = [(site_mean(values), weights[name]) for name, values in variables.items() if is_direction(values)]
        steps = len(follows)
        blocks = to_dates(scenarios.times[0], scenarios.calendar).month
        if scenarios.length:
            blocks = np.arange(steps) * _PARTS_OF_A_PERIOD // steps
        self._target = FitTarget(list(self.series.values()), directions, blocks, bool(scenarios.length))

    @cached_property
    def _fit(self) -> Fit:
        return Fit(self._target)

    def fitted(
        self, clusters: int, pins: list[int], pipelines: Mapping[str, Partition], progress: Progress
    ) -> dict[str, Partition]:
        """The choices by the duration curve alone and by the whole fit."""
        pinned, seed, found = np.array(pins, np.int64), self._params.seed, {}
        if self.series and (pipelines or self._params.method == DURATION_CURVE):
            curves, rivals = [each.curve for each in self.series.values()], list(pipelines.values())
            part = progress.part(0, 0.5)
            found[DURATION_CURVE] = fit_duration_curves(curves, clusters, rivals, self.distinct, pinned, seed, part)
        chosen, weights = self._fit.choose(clusters, self.distinct, pinned, 1, seed, progress)
        # A sequence of days should follow the record step by step. Seasons are alike by their statistics.
        points = self.channels.reshape(len(self.channels), -1) if self._scenarios.length else self._fit.departures
        counts = np.rint(weights * len(points)).astype(np.int64)
        found[FIT] = Partition(chosen, share_out(points, chosen, counts, progress))
        return {name: partition.in_order_of(self.levels) for name, partition in found.items()}

    def checked(
        self, partitions: Mapping[str, Partition], chosen_by: str, pins: list[int], progress: Progress
    ) -> xr.Dataset:
        """The statistics and errors of all `partitions`, and further checks where the fit is what was chosen."""
        if not self.series:
            return xr.Dataset()
        series, seed, count = list(self.series.values()), self._params.seed, len(self.channels)
        subsets = {name: Subset(partition.medoids, partition.weights()) for name, partition in partitions.items()}
        clusters = len(subsets[FIT].chosen)
        drawn = checks.random_subsets(count, clusters, RANDOM_SUBSETS, np.random.default_rng(seed))
        parts = [
            subset_statistics([each.curve for each in series], self._units, subsets, drawn, progress.part(0, 0.2)),
            checks.figure_errors(series, list(self._units.values()), subsets, drawn, progress.part(0.2, 0.4)),
            checks.trends(series, self._scenarios),
        ]
        if chosen_by == FIT:

            def choose(size: int, effort: float) -> Subset:
                return self._fit.choose(size, self.distinct, np.array(pins, np.int64), effort, seed, progress)

            allowed, part = range(len(pins), len(self.distinct)), progress.part(0.4, 0.7)
            parts.append(checks.errors_by_number(self._target, choose, allowed, subsets[FIT], seed, part))
            groups = self._held_out_groups()
            if checks.can_be_split(count, clusters) and len(np.unique(groups)) >= checks.FEWEST_TO_SPLIT:
                parts.append(checks.held_out_errors(self._target, clusters, groups, seed, progress.part(0.7, 1)))
        return xr.merge(parts, join="exact").assign_attrs(spell_steps=self._spell)

    def _held_out_groups(self) -> np.ndarray:
        """(scenario,) each season is a group of its own, and days and weeks go by fortnights."""
        length = self._scenarios.length
        return np.arange(len(self.channels)) // (max(_HELD_OUT_TOGETHER // length, 1) if length else 1)
