"""Scenarios with gaps: filling stray ones, and leaving out the scenarios, variables and places that keep some."""

from collections import Counter
from dataclasses import replace

import numpy as np

from climgui.analyses.scenarios.cutting import Scenarios, cut, period_length
from climgui.analyses.scenarios.params import FIT, ScenarioParams
from climgui.cf.calendars import format_time, is_leap_day
from climgui.cf.quantities import quantity_of
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY, HOUR, format_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs

_MOST_NAMED = 60
_MOST_MEMBERS = 3
_MOST_LOST = 0.1  # of the scenarios, before a shorter common period is preferred
_STRAY_SHARE = 0.02  # of a scenario's values
_STRAY_SHARE_OF_A_DAY = 1 / 8


def read_scenarios(inputs: Inputs, params: ScenarioParams, progress: Progress) -> Scenarios:
    """The selection cut into scenarios, with stray gaps filled, and without side variables that would cost some."""
    selection, data = inputs.selection, inputs.data
    length = period_length(params.scenario_length, TimeAxis.of(data).frequency)
    found = cut(data, selection.season, params.scenarios_from, progress, length=length)
    if selection.var or len(found.variables) < 2:
        return _with_stray_gaps_filled(inputs, found, progress)
    derived = [name for name, values in found.variables.items() if "formula" in values.attrs]
    asked = [name for name in found.variables if name in (*derived, *params.numbers_by_name("var_weight"))]
    if params.method != FIT:  # the paper's methods compare all the variables, wherever they can
        filled = _with_stray_gaps_filled(inputs, found, progress)
        if _count_whole(filled) >= 2 and not _missing(filled).all():
            return filled
    found = _without_side_variables(found, asked, _stray_share(found), progress)
    return _without_side_variables(_with_stray_gaps_filled(inputs, found, progress), asked, 0, progress)


def _without_side_variables(scenarios: Scenarios, asked: list[str], lacking: float, progress: Progress) -> Scenarios:
    """Without the labels that nobody asked for, and the variables whose gaps would cost a scenario."""
    whole = {
        name: _are_whole(scenarios.keeping([name]), lacking) & bool(values.notnull().any())
        for name, values in scenarios.variables.items()
    }
    labels = [name for name, values in scenarios.variables.items() if quantity_of(values).key == "label"]
    weather = [
        name for name, values in scenarios.variables.items() if name not in labels and values.max() > values.min()
    ]
    leading = asked or [max(weather or whole, key=lambda name: whole[name].sum())]
    needed = np.logical_and.reduce([whole[name] for name in leading])
    if needed.sum() < 2:
        return scenarios
    costs = {name: int((needed & ~own).sum()) for name, own in whole.items() if (needed & ~own).any()}
    if costs:
        progress.note(
            f"Not used in choosing, as their gaps would cost so many of the {needed.sum():,} scenarios: "
            f"{listed(f'{name} ({cost:,})' for name, cost in costs.items())}. Name the variables to use them."
        )
    if labels := [name for name in labels if name not in (*leading, *costs)]:
        progress.note(f"Not used in choosing, being labels: {listed(labels)}.")
    return scenarios.keeping(name for name in whole if name not in (*costs, *labels))


def _stray_share(scenarios: Scenarios) -> float:
    return _STRAY_SHARE_OF_A_DAY if scenarios.length else _STRAY_SHARE


def _with_stray_gaps_filled(inputs: Inputs, found: Scenarios, progress: Progress) -> Scenarios:
    """Gaps of one step or up to three hours, such as the hour that clocks skip each spring, are interpolated.

    Among seasons, only if that more than doubles the whole ones. Days and weeks must make an unbroken sequence.
    """
    selection, whole = inputs.selection, _count_whole(found)
    enough = whole if found.length else 2 * whole
    if selection.fill_gaps or found.step > DAY or _count_whole(found, _stray_share(found)) <= enough:
        return found
    trial = progress.part(0, 0, "Filling short gaps").without_notes()
    longest = format_duration(max(found.step, 3 * HOUR))
    data = inputs.source.read(selection.replace(fill_gaps=longest), trial)
    filled = cut(data, selection.season, found.origin, trial, length=found.length).keeping(found.variables)
    if _count_whole(filled) <= enough:
        return found
    count = len(found.labels)
    progress.note(f"{count - whole:,} of the {count:,} scenarios have gaps, so the shortest gaps were filled.")
    for note in trial.notes:
        progress.note(note)
    return replace(filled, filled_gaps=longest)


def complete_scenarios(
    scenarios: Scenarios, progress: Progress, many_places: bool = False
) -> tuple[Scenarios, np.ndarray]:
    """The scenarios without gaps, and the labels of the others. Places that never have data are passed over."""
    missing = _missing(scenarios)
    empty = missing.all(axis=(0, 1))
    if empty.all():
        absent = [name for name, values in scenarios.variables.items() if values.isnull().all()]
        subject = f"no value of {listed(absent)}" if absent else f"no step with all of {', '.join(scenarios.variables)}"
        raise ClimguiError(f"The selection has {subject}. Choose other variables or places.", "var")
    # Among many places, one with gaps of its own is left out later, and costs no scenario.
    gaps = np.asarray(missing.all(axis=2) if many_places else missing[:, :, ~empty].any(axis=2))
    if not many_places and empty.any():
        progress.note(f"Left out, having no data: {listed(scenarios.first['site'].to_numpy()[empty].tolist())}.")
        variables = {name: values[:, :, ~empty] for name, values in scenarios.variables.items()}
        scenarios = replace(scenarios, variables=variables)
    steps = _shared_steps(scenarios, gaps, progress)
    whole = ~np.asarray(gaps[:, steps].any(axis=1))
    left_out = scenarios.labels[~whole]
    fewest = 1 if many_places else 2
    if len(scenarios.variables) > 1:
        progress.note(f"The {len(scenarios.variables)} variables are compared together. Choose variables to use fewer.")
    if whole.sum() < fewest:
        raise _too_few(scenarios, whole, gaps[:, steps], fewest)
    if len(left_out):
        names = _listed(scenarios.labels, whole)
        progress.note(f"Left out as partial or for gaps, {len(left_out):,} of {len(whole):,}: {names}.")
        if len(left_out) > _MOST_LOST * len(whole) and (advice := _gappiest_variable(scenarios)):
            progress.note(advice)
    return (scenarios if whole.all() and steps.all() else scenarios.take(whole, steps)), left_out


def complete_cells(scenarios: Scenarios, progress: Progress) -> np.ndarray:
    """Whether each cell, flattened, has every value."""
    missing = _missing(scenarios)
    whole = ~np.asarray(missing.any(axis=(0, 1)))
    if gappy := int((~whole & ~missing.all(axis=(0, 1))).sum()):
        progress.note(f"Left out for gaps: {gappy:,} of {gappy + whole.sum():,} cells with data.")
    return whole


def _are_whole(scenarios: Scenarios, lacking: float = 0) -> np.ndarray:
    """(scenario,) whether each lacks at most this share of its steps, at the places that have any data."""
    missing = _missing(scenarios)
    return np.mean(missing[:, :, ~missing.all(axis=(0, 1))].any(axis=2), axis=1) <= lacking


def _count_whole(scenarios: Scenarios, lacking: float = 0) -> int:
    return int(np.count_nonzero(_are_whole(scenarios, lacking)))


def _too_few(scenarios: Scenarios, whole: np.ndarray, gaps: np.ndarray, fewest: int) -> ClimguiError:
    first, last = (format_time(time, scenarios.calendar) for time in (scenarios.times.min(), scenarios.times.max()))
    found = (
        f"The selection, {first} to {last}, gives {counted(int(whole.sum()), 'whole scenario')}, and {fewest} or more "
        "are needed."
    )
    if scenarios.length:
        remedy = f"Choose a scenario length under {format_duration(scenarios.length)}, or a longer period."
        return ClimguiError(f"{found} {remedy}", "scenario_length", "period")
    if whole.all():
        return ClimguiError(
            f"{found} A scenario is a year, a season, a member or a column: choose a longer period or more members, "
            "or days or weeks, as with --scenario-length 1d.",
            "period",
            "scenario_length",
        )
    remedy = (
        "Choose a longer period or a season that the data cover, or fill short gaps, as with --fill-gaps "
        f"{format_duration(3 * scenarios.step)}. {_gappiest_variable(scenarios)}"
    ).strip()
    return ClimguiError(
        f"{found} These are partial or have gaps: {_listed(scenarios.labels, whole)}. The fullest of them lacks "
        f"{gaps[~whole].sum(axis=1).min():,} of {gaps.shape[1]:,} steps. {remedy}",
        "fill_gaps",
    )


def _gappiest_variable(scenarios: Scenarios) -> str:
    """Advice, where some of several variables are what costs the scenarios."""
    whole = {name: _count_whole(scenarios.keeping([name])) for name in scenarios.variables}
    most = max(whole.values())
    poor = [name for name, count in whole.items() if count < (1 - _MOST_LOST) * most]
    return f"Gaps in {listed(poor)} cost the most: choose other variables to keep more scenarios." if poor else ""


def _listed(labels: np.ndarray, whole: np.ndarray) -> str:
    """The scenarios that are not whole. A period that many members lose is named once, with their number."""
    periods = np.array([label.rpartition(", ")[2] for label in labels])
    losses = Counter(periods[~whole])
    names = dict.fromkeys(
        f"{period} in {losses[period]:,} members" if losses[period] > _MOST_MEMBERS else label
        for label, period in zip(labels[~whole], periods[~whole], strict=True)
    )
    shown = "; ".join(list(names)[:_MOST_NAMED])
    return f"{shown} and others" if len(names) > _MOST_NAMED else shown


def _missing(scenarios: Scenarios) -> np.ndarray:
    """(scenario, step, place) whether any variable lacks its value."""
    finite = np.logical_and.reduce([np.isfinite(values.to_numpy()) for values in scenarios.variables.values()])
    return ~finite.reshape(*finite.shape[:2], -1)


def _shared_steps(scenarios: Scenarios, gaps: np.ndarray, progress: Progress) -> np.ndarray:
    """(step,) which to keep: not those that all scenarios lack, nor those outside a period that most share."""
    times, calendar = scenarios.times[0], scenarios.calendar
    # Members in other calendars lack the leap day.
    steps = ~gaps.all(axis=0) & ~(is_leap_day(times, calendar) & gaps.any(axis=0) & (not scenarios.length))
    if not steps.any():
        return ~steps
    if not steps.all():
        progress.note(f"{(~steps).sum():,} of the {len(steps):,} steps were left out of every scenario, lacking data.")
    common = np.flatnonzero(~gaps[~gaps.all(axis=1)].any(axis=0))
    same_times = (scenarios.times == times).all()
    if same_times and len(common) and gaps[:, steps].any(axis=1).mean() > _MOST_LOST:
        within = steps & (times >= times[common[0]]) & (times <= times[common[-1]])
        if steps.sum() > within.sum() == len(common) >= steps.sum() / 2:
            first, last = (format_time(times[end], calendar) for end in common[[0, -1]])
            progress.note(f"The scenarios cover different periods, so the one they share is used: {first} to {last}.")
            return within
    return steps
