"""Leaving out what has missing values, and saying what that was."""

from collections import Counter
from dataclasses import replace

import numpy as np

from climgui.analyses.scenarios.cutting import Scenarios
from climgui.cf.calendars import format_time, is_leap_day
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.core.progress import Progress

_MOST_NAMED = 60
_MOST_MEMBERS = 3
_MOST_LOST = 0.1  # of the scenarios, before a shorter common period is preferred


def complete_scenarios(
    scenarios: Scenarios, progress: Progress, many_places: bool = False
) -> tuple[Scenarios, np.ndarray]:
    """Those without gaps, and the labels of the others. Places that never have data are passed over."""
    missing = _missing(scenarios)
    empty = missing.all(axis=(0, 1))
    if empty.all():
        absent = [name for name, values in scenarios.variables.items() if values.isnull().all()]
        subject = f"no value of {listed(absent)}" if absent else f"no step with all of {', '.join(scenarios.variables)}"
        raise ClimguiError(f"The selection has {subject}. Choose other variables or places.")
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
    if whole.sum() < fewest:
        raise ClimguiError(_too_few(scenarios, whole, gaps[:, steps], fewest))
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


def count_whole(scenarios: Scenarios, lacking: float = 0) -> int:
    """Those that lack at most this share of their steps, at the places that have any data."""
    missing = _missing(scenarios)
    gaps = missing[:, :, ~missing.all(axis=(0, 1))].any(axis=2)
    return int(np.count_nonzero(np.mean(gaps, axis=1) <= lacking))


def _too_few(scenarios: Scenarios, whole: np.ndarray, gaps: np.ndarray, fewest: int) -> str:
    first, last = (format_time(time, scenarios.calendar) for time in (scenarios.times.min(), scenarios.times.max()))
    found = (
        f"The selection, {first} to {last}, gives {counted(int(whole.sum()), 'whole scenario')}, and {fewest} or more "
        "are needed."
    )
    if whole.all():
        return f"{found} A scenario is a year, a season, a member or a column: choose a longer period or more members."
    remedy = (
        "Choose a longer period or a season that the data cover, or fill short gaps, as with --fill-gaps "
        f"{format_duration(3 * scenarios.step)}. {_gappiest_variable(scenarios)}"
    ).strip()
    return (
        f"{found} These are partial or have gaps: {_listed(scenarios.labels, whole)}. The fullest of them lacks "
        f"{gaps[~whole].sum(axis=1).min():,} of {gaps.shape[1]:,} steps. {remedy}"
    )


def _gappiest_variable(scenarios: Scenarios) -> str:
    """Advice, where some of several variables are what costs the scenarios."""
    whole = {
        name: count_whole(replace(scenarios, variables={name: values})) for name, values in scenarios.variables.items()
    }
    most = max(whole.values())
    poor = [name for name, count in whole.items() if count < (1 - _MOST_LOST) * most]
    return f"Gaps in {listed(poor)} cost the most: choose other variables to keep more scenarios." if poor else ""


def _listed(labels: np.ndarray, whole: np.ndarray) -> str:
    """Those that are not whole. A period that many members lose is named once, with their number."""
    periods = np.array([label.rpartition(", ")[2] for label in labels])
    losses = Counter(periods[~whole])
    names = dict.fromkeys(
        f"{period} in {losses[period]:,} members" if losses[period] > _MOST_MEMBERS else label
        for label, period in zip(labels[~whole], periods[~whole], strict=True)
    )
    return "; ".join(list(names)[:_MOST_NAMED]) + " and others" * (len(names) > _MOST_NAMED)


def _missing(scenarios: Scenarios) -> np.ndarray:
    """(scenario, step, place)"""
    finite = np.logical_and.reduce([np.isfinite(values.to_numpy()) for values in scenarios.variables.values()])
    return ~finite.reshape(*finite.shape[:2], -1)


def _shared_steps(scenarios: Scenarios, gaps: np.ndarray, progress: Progress) -> np.ndarray:
    times, calendar = scenarios.times[0], scenarios.calendar
    # Members in other calendars lack the leap day.
    steps = ~gaps.all(axis=0) & ~(is_leap_day(times, calendar) & gaps.any(axis=0))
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
