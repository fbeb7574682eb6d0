"""From the input to the numbers of the modes typical, regions and space. The mode cells has its own file."""

import math
from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.all_variables import all_variables
from climgui.analyses.scenarios.cells import compare_at_cells
from climgui.analyses.scenarios.channels import as_channels, levels_of, site_mean, with_series, with_site_weights
from climgui.analyses.scenarios.choice import Choice
from climgui.analyses.scenarios.comparison import (
    Comparison,
    Partition,
    distinct_rows,
    first_best,
    plan,
    require_room,
    window_in_steps,
    with_estimate,
)
from climgui.analyses.scenarios.cutting import Scenarios, cut, most_periods, period_length
from climgui.analyses.scenarios.distances import measure
from climgui.analyses.scenarios.field import (
    anomalies,
    count_cells,
    map_dims,
    period_of,
    place_text,
    space_of,
    surroundings,
)
from climgui.analyses.scenarios.gaps import complete_cells, complete_scenarios, read_scenarios
from climgui.analyses.scenarios.leap_days import with_leap_day_extremes
from climgui.analyses.scenarios.params import FIT, Pipeline, ScenarioParams
from climgui.analyses.scenarios.pins import check_years, find_pins, peak_periods
from climgui.cf.quantities import units_of
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.core.timestamps import time_attrs
from climgui.data.episodes import Episodes
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.tracks import Tracks

_FIELD_VALUES = 50_000_000
_TIED_INDEX = 1e-6  # affinities are found in single precision


def select(source: Source, selection: Selection, params: ScenarioParams) -> Selection:
    """The selection as the mode needs it. For typical scenarios, a box or a whole grid is averaged."""
    many_places = count_cells(source, selection) > 1
    has_grid = many_places and not source.sites
    if params.mode != "typical" and not many_places:
        found = f"The mode {params.mode} compares places, but the data hold only one."
        raise ClimguiError(f"{found} Use the mode typical.", "mode")
    if params.mode in ("regions", "cells"):
        return selection.replace(point=None, box_mean=False, site=selection.site if len(selection.site) > 1 else ())
    if params.mode == "space":
        if not selection.point and len(selection.site) != 1:
            raise ClimguiError(
                "The mode space measures from one place. Choose a point or a single site.", "point", "site"
            )
        return selection.replace(box_mean=False)
    if not selection.resample and not selection.interpolate:
        period_length(params.scenario_length, source.axis.frequency)
    columns = len(source.variables_of(selection)) if params.scenarios_from in ("auto", "columns") else 0
    require_room(max(source.size_of(selection).get("member", 1), columns), 1, "scenarios")
    if params.scenarios_from != "sites" and (selection.box or (has_grid and not selection.point)):
        selection = selection.replace(box_mean=True)
    if params.pin and params.scenarios_from in ("auto", "years") and not source.members:
        check_years(params.pin, source.axis_of(selection))
    if params.clusters:
        _refuse_too_many(source, selection, params, params.clusters)
    return selection


def _refuse_too_many(source: Source, selection: Selection, params: ScenarioParams, clusters: int) -> None:
    """By the times and sizes alone. Where the values decide what a scenario is, the larger number is allowed."""
    sizes, origin, axis = source.size_of(selection), params.scenarios_from, source.axis_of(selection)
    most = periods = most_periods(axis, selection.season, period_length(params.scenario_length, axis.frequency))
    most *= sizes.get("member", 1)
    if origin in ("auto", "columns"):
        most *= len(source.variables_of(selection))
    if origin == "sites" or (origin == "auto" and (periods < 4 or axis.frequency.spans_a_year)):
        most *= sizes.get("site", 1)
    if clusters > most >= 2:
        found = f"The number to choose is {clusters}, but there are at most {most:,} scenarios."
        raise ClimguiError(f"{found} Ask for fewer.", "clusters")


def compute(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    """The variables that `ScenarioResult` lists."""
    modes = {"typical": _typical, "regions": _regions, "cells": compare_at_cells, "space": _space}
    return modes[params.mode](inputs, params, progress).assign_attrs(mode=params.mode)


def _typical(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    """A few scenarios with weights, and how well they stand for the rest."""
    scenarios, left_out = complete_scenarios(read_scenarios(inputs, params, progress), progress)
    scenarios = replace(scenarios, variables=with_site_weights(scenarios.variables, params))
    if params.method == FIT:  # the paper's methods compare scenarios date by date
        scenarios = with_leap_day_extremes(scenarios, inputs.data, progress)
    count, variables = len(scenarios.labels), scenarios.variables
    if params.compares_pipelines:
        require_room(count, sum(values[0].size for values in variables.values()), "scenarios")
    choice = Choice(scenarios, params)
    pins = find_pins(params.pin, scenarios, inputs, progress)
    comparison = plan(params, count, len(choice.distinct), "scenarios", scenarios.step, progress, list(pins))
    if scenarios.length and params.method == FIT:
        pins = peak_periods(choice.series, pins, comparison.clusters // 3)
    if params.z_normalise and params.method == FIT:
        progress.note("Z-normalising acts only on the pipelines. Choose by their index to choose by shape.")

    scores, subsets = xr.Dataset(coords={"cluster": np.arange(comparison.clusters)}), dict[str, Partition]()
    if params.compares_pipelines:
        part = progress.part(0, 0.6)
        scores, subsets = _compare(comparison, choice.channels, choice.levels, "Comparing pipelines", part)
    subsets |= choice.fitted(comparison.clusters, list(pins), subsets, progress.part(0.6, 0.7, "Choosing"))
    data, chosen = _with_choice(scores, subsets, params)
    parts = [
        choice.checked(subsets, data.attrs["chosen_by"], list(pins), progress.part(0.7, 0.8, "Checking the choice")),
        all_variables(inputs, scenarios, chosen.medoids, progress.part(0.8, 0.9, "Reading the other variables")),
        anomalies(inputs, scenarios, chosen, params.anomaly_map, progress.part(0.9, 1, "Reading the field")),
    ]
    data["pinned"] = ("cluster", np.array([pins.get(int(one), "") for one in chosen.medoids]))
    data["source_time"] = _source_time(scenarios)
    data = xr.merge([data, *parts], compat="override", join="override", combine_attrs="no_conflicts")
    data = data.assign_coords(scenario=scenarios.labels)
    if len(left_out):
        data["left_out"] = ("omission", left_out)
    data = _with_episodes(data, scenarios, scenarios.times, scenarios.members)
    place = "" if scenarios.origin == "sites" else place_text(inputs.data, inputs.selection)
    return with_series(data, variables).assign_attrs(place=place, scenarios_from=scenarios.origin)


def _regions(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    """The same pipelines, with cells in the place of scenarios."""
    record = cut(inputs.data, inputs.selection.season, params.scenarios_from, progress, places=True)
    record, _ = complete_scenarios(record, progress, many_places=True)
    whole = complete_cells(record, progress)
    count = int(whole.sum())
    if count < 2:
        raise ClimguiError(
            f"Regions need two or more cells without gaps, and there are {count}. Choose a larger box.", "box"
        )
    require_room(count, record.times.size * len(record.variables), "cells")
    # Each season is a channel of its own, so that nothing is warped across the gap between two.
    by_cell = {
        name: xr.DataArray(values.to_numpy().reshape(*values.shape[:2], -1)[:, :, whole].T, attrs=values.attrs)
        for name, values in record.variables.items()
    }
    series = as_channels(by_cell, params)
    comparison = plan(params, count, len(distinct_rows(series)), "cells", record.step, progress)
    scores, subsets = _compare(comparison, series, levels_of(by_cell, params), f"Comparing {count:,} cells", progress)
    data, chosen = _with_choice(scores, subsets, params)

    tracks = Tracks(record.first)
    labels = np.array(tracks.place_labels)[whole]
    data = data.rename(scenario="cell").assign_coords(space_of(record.first).coords).assign_coords(cell=labels)
    region = np.full(record.first.shape[2:], np.nan, np.float32)
    region.flat[whole] = chosen.labels
    data["region"] = (map_dims(record.first), region, described("cluster of the cell"))
    data["source_time"] = _source_time(record)
    span = np.tile([record.times.min(), record.times.max()], (count, 1))
    data = _with_episodes(data, record, span, tracks.names[whole])
    means = {
        name: xr.DataArray(site_mean(values).astype(np.float32), dims=("cell", "step"), attrs=values.attrs)
        for name, values in by_cell.items()
    }
    return with_series(data, means).assign_attrs(place="")


def _compare(
    comparison: Comparison, series: np.ndarray, levels: np.ndarray, task: str, progress: Progress
) -> tuple[xr.Dataset, dict[str, Partition]]:
    """The scores, and each pipeline's clusters by its name."""
    seconds = sum(comparison.seconds(series.shape).values()) / progress.workers
    scores = comparison.run(series, levels, progress.part(0, 1, with_estimate(task, seconds)))
    partitions = map(Partition, scores["medoid"].to_numpy(), scores["label"].to_numpy())
    return scores, dict(zip(comparison.pipelines, partitions, strict=True))


def _with_choice(
    scores: xr.Dataset, subsets: dict[str, Partition], params: ScenarioParams
) -> tuple[xr.Dataset, Partition]:
    """The scores with the clusters that `choose_by` asks for, and those clusters."""
    chosen_by = params.method
    if chosen_by not in subsets:
        chosen_by = params.pipelines[first_best(scores["index"].to_numpy().tolist(), _TIED_INDEX)]
    chosen = subsets[chosen_by]
    data = scores.assign(
        typical=("cluster", chosen.medoids, {"long_name": "position of the one chosen for the cluster"}),
        typical_weight=("cluster", chosen.weights(), described("share that it stands for")),
        membership=("scenario", chosen.labels, {"long_name": "cluster in the chosen clustering"}),
    )
    return data.assign_attrs(chosen_by=chosen_by), chosen


def _source_time(record: Scenarios) -> xr.Variable:
    attrs = {**time_attrs(record.calendar), "long_name": "time in the source"}
    return xr.Variable(("scenario", "step"), record.times, attrs)


def _with_episodes(data: xr.Dataset, record: Scenarios, times: np.ndarray, tracks: np.ndarray) -> xr.Dataset:
    """The chosen clusters as dated stretches, which the generator takes. `times` is (scenario or cell, step)."""
    kind, labels = ("Region", data["cell"]) if "cell" in data.dims else ("Cluster", data["scenario"])
    names = tuple(f"{kind} {k} ({label})" for k, label in enumerate(labels.to_numpy()[data["typical"].to_numpy()]))
    start, end, clusters = times[:, 0], times[:, -1] + (record.step or 1), data["membership"].to_numpy()
    episodes = Episodes(start, end, clusters, names, record.calendar, tracks if any(tracks) else None)
    return data.assign(episodes.to_variables())


def _space(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    """Is a series nearer to other scenarios at its place (A), or to other places in its scenario (B)?"""
    record = cut(inputs.data, inputs.selection.season, params.scenarios_from, progress, places=True)
    record, _ = complete_scenarios(record, progress)
    count = len(record.labels)
    own = record.find(params.reference_scenario) if params.reference_scenario else 0
    if own is None:
        raise ClimguiError(
            f"reference_scenario is {params.reference_scenario!r}, which is no scenario in use. "
            f"Give a label such as {str(record.labels[0])!r}.",
            "reference_scenario",
        )
    elsewhere, names = _other_places(inputs, record, own, params.seed, progress.part(0, 0.5, "Reading the field"))
    order = np.r_[own, np.delete(np.arange(count), own)]
    variables = {
        name: xr.DataArray(np.concatenate([values.to_numpy()[order], elsewhere[name]]), attrs=values.attrs)
        for name, values in record.variables.items()
    }
    series, window = as_channels(variables, params), window_in_steps(params, record.step, progress)
    distances = _distances_from_first(series, window, progress.part(0.5, 1))
    a, b = np.split(np.array(list(distances.values())), [count - 1], axis=1)
    nearer = np.array([np.mean(np.sign(one[:, None] - other) + 1) / 2 for one, other in zip(a, b, strict=True)])

    name, first = next(iter(variables.items()))
    units = units_of(first) if series.shape[1] == 1 and not params.z_normalise else "1"
    apart = {"units": units, "units_in": "distance_units"}
    shown, attrs = site_mean(first), {"units": units_of(first), "variable": name}
    return xr.Dataset(
        {
            "distance_a": (("distance", "scenario"), a, {**apart, "long_name": "distance to other scenarios"}),
            "distance_b": (("distance", "cell"), b, {**apart, "long_name": "distance to other places"}),
            "distance_units": ("distance", ["1" if metric == "mlcc" else units for metric in distances]),
            "b_nearer": ("distance", nearer, described("share of pairs in which B is the nearer")),
            "reference_series": ("step", shown[0], {**attrs, "long_name": "the series measured from"}),
            "series_a": (("scenario", "step"), shown[1:count], {**attrs, "long_name": "series of other scenarios"}),
            "series_b": (("cell", "step"), shown[count:], {**attrs, "long_name": "series of other places"}),
            "source_time": _source_time(record)[own],
        },
        {"distance": list(distances), "scenario": record.labels[order[1:]], "cell": names},
        {"place": place_text(inputs.data, inputs.selection), "reference_scenario": str(record.labels[own])},
    )


def _distances_from_first(series: np.ndarray, window: int | None, progress: Progress) -> dict[str, np.ndarray]:
    """From the first series to each other, by every distance from the mean to correlation."""
    length = series.shape[2]
    levels = [f"haar-level{level}" for level in range(1, math.ceil(math.log2(length)))]
    names, distances = ["mean", *levels, "l2", "dtw", "mlcc"], {}
    for done, name in enumerate(names):
        part = progress.part(done / len(names), (done + 1) / len(names))
        # Distances become root mean squares, which can stand side by side in the variable's units.
        scale = 1 if name in ("mean", "mlcc") else math.sqrt(length)
        distances[name] = measure(series, Pipeline.parse(name), window, part, rows=1).matrix[0, 1:] / scale
    return distances


def _other_places(
    inputs: Inputs, record: Scenarios, own: int, seed: int, progress: Progress
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The reference scenario at as many random places as there are other scenarios, and the places' names."""
    given, times, member = inputs.selection, record.times[own], record.members[own]
    # These preparations depend on the whole period.
    whole_period = given.anomaly or given.detrend or given.resample
    steps = len(inputs.source.times) if whole_period else len(times)
    selection = surroundings(inputs.source, given, max(_FIELD_VALUES // steps, 2 * len(record.labels)))
    if not whole_period:
        selection = selection.replace(season=None, period=period_of(times, record.calendar))
    field = inputs.source.read(
        selection.replace(member=(member,) if member else given.member), progress.without_notes()
    )
    field = field.reindex(time=times)
    tracks = Tracks(field[next(iter(record.variables))])
    values = {name: tracks.values(field[name]) for name in record.variables}
    whole = np.logical_and.reduce([np.isfinite(rows).all(axis=1) for rows in values.values()])
    itself = np.logical_and.reduce(
        [np.isclose(rows, record.variables[name].to_numpy()[own], 1e-6, 0).all(axis=1) for name, rows in values.items()]
    )
    if not (usable := np.flatnonzero(whole & ~itself)).size:
        raise ClimguiError(
            f"No other place has {record.labels[own]} without gaps. Choose another reference_scenario.",
            "reference_scenario",
        )
    drawn = np.sort(np.random.default_rng(seed).permutation(usable)[: len(record.labels) - 1])
    return {name: rows[drawn] for name, rows in values.items()}, np.array(tracks.place_labels)[drawn]
