"""Scenarios have one length, so a leap year gives up a day. That is 29 February, unless it holds an extreme."""

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.channels import site_mean
from climgui.analyses.scenarios.cutting import Scenarios, values_at
from climgui.cf.calendars import is_leap_day
from climgui.cf.quantities import quantity_of
from climgui.core.durations import DAY
from climgui.core.formatting import listed
from climgui.core.progress import Progress


def with_leap_day_extremes(scenarios: Scenarios, data: xr.Dataset, progress: Progress) -> Scenarios:
    """Where 29 February holds a scenario's highest or lowest value, it is kept in place of the first or last day.

    `scenarios` have no gaps, and were cut from `data`.
    """
    rows, leap_times = _left_out(scenarios)
    if not len(rows):
        return scenarios
    own, day = scenarios.take(rows), leap_times.shape[1]
    times = np.hstack([own.times, leap_times])
    order, leap = np.argsort(times, axis=1), values_at(data, own, leap_times)
    longer, extreme, is_whole = {}, np.zeros(times.shape, bool), np.ones(len(rows), bool)
    for name, values in own.variables.items():
        added = leap[name].sel(site=values["site"].to_numpy()) if "site" in values.dims else leap[name]
        longer[name] = np.concatenate([values.to_numpy(), added.to_numpy()], axis=1)
        is_whole &= np.isfinite(added.to_numpy()).reshape(len(rows), -1).all(axis=1)
        if not (quantity_of(values).is_direction or quantity_of(values).is_label):
            means = site_mean(xr.DataArray(longer[name], values.coords, values.dims, attrs=values.attrs))
            # Of equal values the first is taken, and the leap day comes last here.
            extreme[np.arange(len(rows)), [means.argmax(axis=1), means.argmin(axis=1)]] = True
    changed = np.flatnonzero(is_whole & extreme[:, -day:].any(axis=1))
    if not len(changed):
        return scenarios
    variables, all_times = {name: values.copy() for name, values in scenarios.variables.items()}, scenarios.times.copy()
    for at in changed:
        starts_mildly, ends_mildly = (not extreme[at, end].any() for end in (order[at, :day], order[at, -day:]))
        kept = order[at, :-day] if ends_mildly and not starts_mildly else order[at, day:]
        all_times[rows[at]] = times[at, kept]
        for name, values in variables.items():
            values.data[rows[at]] = longer[name][at, kept]
    progress.note(
        f"29 February holds the highest or lowest value of {listed(own.labels[changed].tolist())}. There it was kept, "
        "and the first or last day was left out instead."
    )
    return replace(scenarios, variables=variables, times=all_times)


def _left_out(scenarios: Scenarios) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the scenarios that lack only a leap day, within or at their end, and its (row, step) times."""
    step, times = scenarios.step, scenarios.times
    if scenarios.length or not step or DAY % step or times.shape[1] % (DAY // step):
        return np.empty(0, int), np.empty((0, 0), int)
    days = times[:, :: DAY // step]
    is_before = is_leap_day(days + DAY, scenarios.calendar)
    is_unbroken = (np.diff(days) == DAY * (1 + is_before[:, :-1])).all(axis=1)
    rows = np.flatnonzero(is_unbroken & (is_before.sum(axis=1) == 1))
    return rows, days[rows, is_before[rows].argmax(axis=1)][:, None] + np.arange(DAY, 2 * DAY, step)
