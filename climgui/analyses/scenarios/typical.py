"""The mode `typical`: a few scenarios with weights, and how well they stand for the rest."""

import numpy as np
import xarray as xr

from climgui.analyses.scenarios import planning, stored
from climgui.analyses.scenarios.anomalies import anomalies
from climgui.analyses.scenarios.channels import as_channels, curve_values, weights_of
from climgui.analyses.scenarios.clustering import Clustering
from climgui.analyses.scenarios.duration_curves import STATISTICS, DurationCurve, fit_duration_curves
from climgui.analyses.scenarios.gaps import complete_scenarios
from climgui.analyses.scenarios.params import DURATION_CURVE, ScenarioParams
from climgui.analyses.scenarios.pins import find_pins
from climgui.analyses.scenarios.places import place_text
from climgui.analyses.scenarios.stray_gaps import read_scenarios
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.data.inputs import Inputs

RANDOM_SUBSETS = 100


def compute(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    scenarios, left_out = complete_scenarios(read_scenarios(inputs, params.scenarios_from, progress), progress)
    count = len(scenarios.labels)
    planning.require_room(count, sum(values[0].size for values in scenarios.variables.values()), "scenarios")
    series, pins = as_channels(scenarios.variables, params), find_pins(params.pin, scenarios, progress)
    distinct = planning.distinct_rows(series)
    comparison = planning.plan(params, count, len(distinct), "scenarios", scenarios.step, progress, list(pins))
    weights, by_name = weights_of(scenarios.variables, params), curve_values(scenarios.variables)
    if params.choose_by == DURATION_CURVE and not by_name:
        raise ClimguiError("A direction has no duration curve. Select another variable too, or choose by index.")

    seconds = sum(comparison.seconds(series.shape).values()) / progress.workers
    scores = comparison.run(series, progress.part(0, 0.75, planning.with_estimate("Comparing pipelines", seconds)))
    subsets = {name: stored.clustering_of(scores, position) for position, name in enumerate(params.pipelines)}
    parts = []
    if by_name:
        part = progress.part(0.75, 0.8, "Fitting the duration curve")
        curves = part.map(lambda found: DurationCurve(found.values, weights[found.variable]), by_name.values())
        pinned = np.array(list(pins), np.int64)
        fitted = fit_duration_curves(curves, list(subsets.values()), distinct, pinned, params.seed, part)
        subsets[DURATION_CURVE] = fitted.in_order_of(series[:, 0].mean(axis=1))
        units = {name: found.units for name, found in by_name.items()}
        parts.append(_statistics(curves, units, subsets, params.seed, progress.part(0.8, 0.85, "Checking the subset")))
    chosen_by = params.pipelines[stored.chosen_pipeline(scores, params)]
    chosen_by = DURATION_CURVE if params.choose_by == DURATION_CURVE else chosen_by
    chosen = subsets[chosen_by]
    parts.append(anomalies(inputs, scenarios, chosen, params.anomaly_map, progress.part(0.85, 1, "Reading the field")))

    data = stored.with_choice(scores, chosen, chosen_by).assign(
        pinned=("cluster", np.array([pins.get(int(one), "") for one in chosen.medoids])),
        source_time=(("scenario", "step"), scenarios.times, time_attrs(scenarios.calendar)),
    )
    data = xr.merge([data, *parts], compat="override", join="override").assign_coords(scenario=scenarios.labels)
    if len(left_out):
        data["left_out"] = ("omission", left_out)
    data = stored.with_episodes(data, scenarios.times, scenarios.step, scenarios.calendar, scenarios.members)
    place = "" if scenarios.origin == "sites" else place_text(inputs.data, inputs.selection)
    return stored.with_series(data, scenarios.variables).assign_attrs(place=place, scenarios_from=scenarios.origin)


def _statistics(
    curves: list[DurationCurve], units: dict[str, str], subsets: dict[str, Clustering], seed: int, progress: Progress
) -> xr.Dataset:
    """Of the full set, of each way of choosing, and of random subsets with equal weights."""
    count, clusters = len(curves[0].rows), len(subsets[DURATION_CURVE].medoids)
    random = np.random.default_rng(seed)
    weighted = [(subset.medoids, subset.weights()) for subset in subsets.values()]
    weighted += [(random.choice(count, clusters, replace=False), np.ones(clusters)) for _ in range(RANDOM_SUBSETS)]
    found = np.stack(progress.map(lambda subset: [curve.statistics(*subset) for curve in curves], weighted), axis=1)
    shared = set(units.values())
    attrs = {"units": shared.pop() if len(shared) == 1 else ""}
    return xr.Dataset(
        {
            "full_statistic": (("curve", "statistic"), [curve.full_statistics() for curve in curves], attrs),
            "subset_statistic": (("curve", "subset", "statistic"), found[:, : len(subsets)], attrs),
            "random_statistic": (("curve", "draw", "statistic"), found[:, len(subsets) :], attrs),
            "curve_units": ("curve", list(units.values())),
        },
        {"curve": list(units), "subset": list(subsets), "statistic": list(STATISTICS)},
    )
