"""Leaving out what has missing values, and saying what that was."""

from dataclasses import replace

import numpy as np

from climgui.analyses.scenarios.cutting import Scenarios
from climgui.analyses.scenarios.seasons import is_leap_day
from climgui.core.calendars import format_time
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.io.wording import counted, listed

_MOST_NAMED = 60
_MOST_LOST = 0.1  # of the scenarios, before a shorter common period is preferred


def complete_scenarios(
    scenarios: Scenarios, progress: Progress, many_places: bool = False
) -> tuple[Scenarios, np.ndarray]:
    """Those without gaps, and the labels of the others. Places that never have data are passed over."""
    missing = _missing(scenarios)
    empty = missing.all(axis=(0, 1))
    if empty.all():
        names = ", ".join(scenarios.variables)
        raise ClimguiError(f"The selection has no step with a value of {names}. Choose other variables or places.")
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
        found = f"The selection gives {counted(int(whole.sum()), 'whole scenario')}, and {fewest} or more are needed."
        if whole.all():
            raise ClimguiError(f"{found} Choose a longer period or more members, or set scenarios_from.")
        raise ClimguiError(
            f"{found} These are partial or have gaps: {_listed(scenarios.labels, whole)}. The fullest of them lacks "
            f"{gaps[~whole][:, steps].sum(axis=1).min():,} of {steps.sum():,} steps. Choose a longer period or a "
            "season that the data cover, or fill short gaps, as with --fill-gaps 3h."
        )
    if len(left_out):
        names = _listed(scenarios.labels, whole)
        progress.note(f"Left out as partial or for gaps, {len(left_out):,} of {len(whole):,}: {names}.")
    return (scenarios if whole.all() and steps.all() else scenarios.take(whole, steps)), left_out


def complete_cells(scenarios: Scenarios, progress: Progress) -> np.ndarray:
    """Whether each cell, flattened, has every value."""
    missing = _missing(scenarios)
    whole = ~np.asarray(missing.any(axis=(0, 1)))
    if gappy := int((~whole & ~missing.all(axis=(0, 1))).sum()):
        progress.note(f"Left out for gaps: {gappy:,} of {gappy + whole.sum():,} cells with data.")
    return whole


def _listed(labels: np.ndarray, whole: np.ndarray) -> str:
    """Those that are not whole. A period that every member loses is named once."""
    periods = np.array([label.rpartition(", ")[2] for label in labels])
    everywhere = (periods != labels) & ~np.isin(periods, periods[whole])
    names = list(dict.fromkeys(np.where(everywhere, periods + " throughout", labels)[~whole]))
    return "; ".join(names[:_MOST_NAMED]) + " and others" * (len(names) > _MOST_NAMED)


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
