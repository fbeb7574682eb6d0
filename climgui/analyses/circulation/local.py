"""Variables beside the classified field, such as a station's rain: finding them, and reading them for its days."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from climgui.analyses.circulation.days import Days
from climgui.cf.calendars import format_time, to_dates
from climgui.cf.time_axis import TimeAxis, align
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable, rounded
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs, OpenInput
from climgui.data.selection import Selection

_FEWEST_SHARED = 30
_OWN_CLIMATE, _CLIMATE_YEARS = 3, 30  # a shared period of fewer years would be its own normal, and hide its anomaly


@dataclass(frozen=True, eq=False)
class LocalVariable:
    """On `([member,] time[, space])` with its own times, at the step of the types."""

    values: xr.DataArray
    anomalies: xr.DataArray

    @property
    def name(self) -> str:
        return str(self.values.name)

    def on(self, days: Days, lag: int = 0, anomalies: bool = True) -> np.ndarray:
        """(row, series), `lag` steps after each of the days, with NaN where it has none.

        The rows are the days' times, and each member's in turn only if this variable has members too.
        """
        variable = self.anomalies if anomalies else self.values
        axis = TimeAxis.of(variable)
        found = align(days.axis, axis)
        if lag:
            wanted = axis.positions[found] + lag
            moved = np.minimum(np.searchsorted(axis.positions, wanted), len(axis) - 1)
            found = np.where((found >= 0) & (axis.positions[moved] == wanted), moved, -1)
        values = variable.to_numpy().reshape(variable.sizes.get("member", 1), len(axis), -1)[:, found]
        values[:, found < 0] = np.nan
        return values.reshape(-1, values.shape[2])


def find_variables(
    names: Sequence[str], files: Sequence[OpenInput], elsewhere: Sequence[OpenInput], option: str
) -> list[tuple[OpenInput, str]]:
    """Each of `names` from the `files` that hold it, else from the first of `elsewhere` that does.

    A file in which none is named gives the variables that its selection names, or its only one.
    """
    found = []
    for given in files:
        own = [name for name in names if _holds(given, name)] or given.source.variables_of(given.selection)
        if len(own) > 1 and not given.selection.var and not set(own) <= set(names):
            if len(files) == 1 and names and not any(_holds(each, names[0]) for each in elsewhere):
                break  # the name is unknown, which is the better thing to say
            raise ClimguiError(
                f"{given.source.name} holds {listed(own)}. Name one or more as --{option.replace('_', '-')}.", option
            )
        found += [(given, name) for name in own]
    for name in dict.fromkeys(names):
        holders = [given for given in (*files, *elsewhere) if _holds(given, name)]
        if not holders:
            known = list(dict.fromkeys(known for given in (*files, *elsewhere) for known in given.source.all_variables))
            raise no_such_variable(name, known, option)
        if not any(holders[0] is given for given in files):
            found.append((holders[0], name))
    return found


def _holds(given: OpenInput, name: str) -> bool:
    return name in given.source.all_variables


def check_overlaps(inputs: Inputs) -> None:
    """Refuse a file of weather that shares too few dates with the selected days."""
    files = [(role, given) for role in ("composite_file", "guide_file") for given in inputs.roles.get(role, ())]
    if files:
        axis = inputs.source.axis_of(inputs.selection)
        for role, given in files:
            shared_dates(given.source.name, axis, given.source.axis, role)


def read_local(given: OpenInput, name: str, days: Days, option: str, progress: Progress) -> LocalVariable:
    """A variable over the dates that it shares with the days. An input's own selection stands, as for any input."""
    source, reading = given.source, progress.without_notes()
    info = source.all_variables[name]
    if info.quantity.is_direction or info.quantity.is_label:
        raise ClimguiError(
            f"{name} holds directions or labels, which have no anomalies. Choose another variable.", option
        )
    own = TimeAxis.from_times(source.times_of(name), source.calendar)
    selection = _on_steps_of(days.axis, own, name, option)
    if isinstance(given, Inputs):  # the classified data, whose selection was made for the field
        level = given.selection.level if info.levels else None
        selection = selection.replace(box=given.selection.box, level=level, member=given.selection.member)
        if level is not None:
            progress.note(
                f"{name} is taken at the level of the types, {rounded(level)} {info.level_units}".strip() + "."
            )
    else:
        if len(source.members) > 1 and not given.selection.member and source.members != days.members:
            selection = selection.replace(member=source.members[:1])
            progress.note(f"{name} has {len(source.members)} members, and the first is taken.")
        selection = selection.replace(**given.selection.changed())
    selection = selection.replace(var=(name,))
    try:
        anomalies = source.read(_as_anomalies(selection, days, own), reading)[name]
        values = source.read(selection.replace(anomaly=False, detrend=False), reading)[name]
    except ClimguiError as error:
        raise ClimguiError(f"{name}: {error}", option) from None
    if "member" in values.dims and tuple(map(str, values["member"].to_numpy())) != days.members:
        raise ClimguiError(
            f"{name} is selected with {values.sizes['member']} members, which are not those of the field. Choose one.",
            option,
        )
    for note in reading.notes:  # named, so that none is taken to be about the classified field
        progress.note(note if note.startswith(name) else f"{name}: {note}")
    shared = shared_dates(name, days.axis, TimeAxis.of(values), option)
    progress.note(
        f"{name} is taken as anomalies from its seasonal cycle, on {len(shared):,} of {len(days.axis):,} dates."
    )
    return LocalVariable(values, anomalies)


def _as_anomalies(selection: Selection, days: Days, own: TimeAxis) -> Selection:
    """From the climate of the shared years or, where those are few, of the variable's nearest thirty."""
    found = align(days.axis, own)
    if selection.base_period or len(days.years.holding(found >= 0)) >= _OWN_CLIMATE:
        return selection.replace(anomaly=True)
    earliest, middle, latest = to_dates(
        [own.times[0], own.times[int(np.median(found[found >= 0]))], own.times[-1]], own.calendar
    ).year
    first = max(min(middle - _CLIMATE_YEARS // 2, latest - _CLIMATE_YEARS + 1), earliest)
    return selection.replace(anomaly=True, base_period=f"{first:04}/{first + _CLIMATE_YEARS - 1:04}")


def _on_steps_of(axis: TimeAxis, own: TimeAxis, name: str, option: str) -> Selection:
    frequency = axis.frequency
    if own.step > axis.step + frequency.slack:
        raise ClimguiError(
            f"{name} has a step of {own.frequency}, longer than the types' {frequency}. "
            "Give data with the same step or a shorter one.",
            option,
        )
    shared = shared_dates(name, axis, own, option)
    whole = {"month": 7, "year": 4}.get(frequency.period or "", 10)  # characters of a date that name its whole step
    longer = frequency.period if frequency.period in ("month", "year") else format_duration(axis.step)
    return Selection(
        period="/".join(format_time(time, own.calendar)[:whole] for time in shared[[0, -1]]),
        resample=longer if own.step < axis.step - frequency.slack else None,
    )


def shared_dates(name: str, axis: TimeAxis, own: TimeAxis, option: str) -> np.ndarray:
    """The times of `own` that go with those of the types' `axis`. Too few are refused."""
    matches = align(axis, own)
    if len(shared := own.times[matches[matches >= 0]]) < _FEWEST_SHARED:
        raise ClimguiError(
            f"{name} runs from {own.span()} and shares {len(shared)} dates with the types, which run from "
            f"{axis.span()}. Give a file that shares at least {_FEWEST_SHARED}.",
            option,
        )
    return shared


def only_series(given: OpenInput, option: str, resample: str | None = None) -> xr.DataArray:
    """The one series that an input must hold, at the step `resample` unless it names its own."""
    names = given.source.variables_of(given.selection)
    flag = f"--{option.removesuffix('_file')}"
    if len(names) > 1:
        raise ClimguiError(f"{given.source.name} holds {listed(names)}. Choose one with {flag}-var.", option)
    selection = given.selection.replace(resample=given.selection.resample or resample)
    series = given.source.read(selection, given.reading_progress.without_notes())[names[0]]
    if series.ndim > 1:
        sizes = ", ".join(f"{size} along {dim}" for dim, size in series.sizes.items() if dim != "time")
        raise ClimguiError(f"{names[0]} is not one series: it has {sizes}. Select one place and member.", option)
    return series
