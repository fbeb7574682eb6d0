"""The variables, place, period and step of a selection, in words for captions. No value is read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf.calendars import format_times
from climgui.cf.grids import format_position
from climgui.cf.time_axis import Frequency
from climgui.cf.titles import long_name_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import latitude_text, listed, longitude_text
from climgui.core.progress import Progress
from climgui.data.timeline import SelectedTimes, select_times

if TYPE_CHECKING:
    from climgui.data.selection import Selection
    from climgui.data.source import Source

_MOST_VARIABLES, _MOST_SITES = 50, 4


def coverage(source: Source, selection: Selection) -> dict[str, Any]:
    """`place`, `period`, `step` and `long_names`, as an `InputRecord` holds them."""
    source = source.defining(selection)
    known = source.all_variables
    names = [name for name in source.variables_of(selection) if name in known][:_MOST_VARIABLES]
    return {
        "place": _place(source, selection),
        "period": _period(source, selection, names),
        "step": _step(source, names),
        "long_names": {name: long_name_of(known[name].attrs, name) for name in names},
    }


def chosen_place(selection: Mapping[str, Any]) -> str:
    """From a selection's options. Empty if they choose none."""
    if point := selection.get("point"):
        return f"nearest to {format_position(*point)}"
    if box := selection.get("box"):
        return ("mean over " if selection.get("box_mean") else "") + _box(*box)
    return listed(selection.get("site", ()), _MOST_SITES)


def _box(south: float, north: float, west: float, east: float) -> str:
    return f"{latitude_text(south)} to {latitude_text(north)}, {longitude_text(west)} to {longitude_text(east)}"


def _place(source: Source, selection: Selection) -> str:
    if selection.point or selection.box:
        return chosen_place(selection.values())
    by_position = {str(position): name for position, name in enumerate(source.sites)}
    chosen = [name if name in source.sites else by_position.get(name, name) for name in selection.site]
    mean = "mean over " if selection.box_mean else ""
    if sites := chosen or source.sites:
        return mean + listed(sites, _MOST_SITES)
    if source.lat is None or source.lon is None or not np.isfinite(source.lat).any():
        return ""
    south, north, west, east = (float(end(axis)) for axis in (source.lat, source.lon) for end in (np.nanmin, np.nanmax))
    if (south, west) == (north, east):
        return format_position(south, west)
    if east - west > 340:
        return f"{mean}{latitude_text(south)} to {latitude_text(north)}"
    return mean + _box(south, north, west, east)


def _step(source: Source, names: list[str]) -> str:
    """Variables from several files may each have their own."""
    axes = {len(times): times for times in map(source.times_of, names)} or {0: source.times}
    steps = {Frequency.of(times, source.calendar) for times in axes.values() if len(times) > 1}
    return " and ".join(dict.fromkeys(map(str, sorted(steps))))


def _period(source: Source, selection: Selection, names: list[str]) -> str:
    """From the first to the last selected time at which a file holds one of the variables."""
    held = [times for name in names if len(times := source.times_of(name))] or [source.times]
    is_held = (source.times >= min(times[0] for times in held)) & (source.times <= max(times[-1] for times in held))
    times = source.times[is_held]
    if selection.period or selection.season:
        record = SelectedTimes.of_steps(source.times, np.flatnonzero(is_held), source.calendar)
        try:
            times = select_times(record, selection, Progress()).times
        except ClimguiError:  # reading refuses it, under the input's name
            return ""
    if not len(times):
        return ""
    first, last = format_times(times[[0, -1]], source.calendar, clock=False)
    return f"{first} to {last}" + (f" ({selection.season})" if selection.season else "")
