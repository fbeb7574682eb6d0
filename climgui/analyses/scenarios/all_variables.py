"""The chosen scenarios as another model needs them: every variable of the source, at its own step."""

from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.cutting import Scenarios, values_at
from climgui.cf.calendars import is_leap_day
from climgui.cf.intervals import TIME_BOUNDS, with_time_bounds
from climgui.cf.seasons import Season
from climgui.cf.time_axis import TimeAxis
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection

EXPORTED_NAME = "exported_variable"  # the attribute that marks these variables in a result


def all_variables(inputs: Inputs, scenarios: Scenarios, chosen: np.ndarray, progress: Progress) -> xr.Dataset:
    """Each variable as (cluster, export_step[, export_site]), with their `export_time`. Missing values stay NaN.

    They are not resampled, detrended or made anomalies. Empty where the compared values are already all that.
    """
    given, source = inputs.selection, inputs.source
    selection = given.replace(resample=None, anomaly=False, base_period=None, detrend=False)
    selection = selection.replace(fill_gaps=given.fill_gaps or scenarios.filled_gaps)
    names = source.variables_of(given) if scenarios.origin == "columns" else tuple(scenarios.variables)
    if scenarios.origin != "columns":
        names = tuple(dict.fromkeys((*names, *source.variables_of(given), *source.variables)))
    is_complete = scenarios.origin == "columns" or len(names) == len(scenarios.variables)
    if is_complete and not (given.resample or given.anomaly or given.detrend):
        return xr.Dataset()
    typical, times = scenarios.take(chosen), None
    found: dict[str, xr.DataArray] = {}
    if typical.origin in ("years", "members") and all(typical.members):
        selection = selection.replace(member=tuple(dict.fromkeys(typical.members.tolist())))
    for data in _read(inputs, selection, names, progress):
        if times is None:
            times = _own_times(inputs, typical, TimeAxis.of(data)) if given.resample else typical.times
        found |= values_at(data, typical, times)
    if not found:
        return xr.Dataset()
    attrs = {**time_attrs(scenarios.calendar), "long_name": "time in the source"}
    exported = xr.Dataset({"export_time": (("cluster", "export_step"), times, attrs)})
    for position, (name, values) in enumerate(found.items()):
        attrs = {"units": "", **values.attrs, "long_name": values.attrs.get("long_name") or name, EXPORTED_NAME: name}
        if "site" in values.dims:
            if "export_site" not in exported.coords:
                exported.coords["export_site"] = values["site"].to_numpy().astype(str)
            values = values.reindex(site=exported["export_site"].to_numpy())
        dims = ("cluster", "export_step", "export_site")[: values.ndim]
        exported[f"export_{position}"] = (dims, values.to_numpy(), attrs)
    return exported


def read_variables(inputs: Inputs, selection: Selection, names: Sequence[str], progress: Progress) -> xr.Dataset:
    """Any of the source's variables. A conversion that none of them can take is passed over."""
    source, known, convert = inputs.source, inputs.source.all_variables, []
    for name in names if selection.convert else ():
        if name in known and (units := source.units_of(name, inputs.selection)) != known[name].units:
            convert.append(f"{name}={units}")
    selection = selection.replace(var=tuple(names), convert=tuple(convert))
    return source.read(selection, progress.without_notes())


def _read(inputs: Inputs, selection: Selection, names: Sequence[str], progress: Progress) -> Iterator[xr.Dataset]:
    """All at once, or else one at a time: a variable that nobody asked for must not stop the run."""
    try:
        yield read_variables(inputs, selection, names, progress)
    except ClimguiError:
        lacking = []
        for name in names:
            try:
                yield read_variables(inputs, selection, [name], progress.part(0, 0))
            except ClimguiError:
                lacking.append(name)
        if lacking:
            progress.note(f"The export of all variables lacks {listed(lacking)}, which this selection cannot read.")


def _own_times(inputs: Inputs, scenarios: Scenarios, axis: TimeAxis) -> np.ndarray:
    """(scenario, step) the times of `axis`, and of its gaps, that resampled scenarios were made from."""
    stamps, bounds = inputs.data["time"].to_numpy(), with_time_bounds(inputs.data).get(TIME_BOUNDS)
    if bounds is None:  # the step was already the one asked for
        return scenarios.times
    first, last = np.searchsorted(stamps, scenarios.times[:, [0, -1]]).T
    times = axis.times
    if not axis.frequency.months:
        times = np.arange(times[0], times[-1] + 1, axis.step or 1)
    if inputs.selection.season:
        times = times[Season.parse(inputs.selection.season).locate(times, axis.calendar)[0]]
    starts, ends = np.searchsorted(times, [bounds.to_numpy()[first, 0], bounds.to_numpy()[last, 1]])
    rows = [times[start:end] for start, end in zip(starts, ends, strict=True)]
    shortest = min(map(len, rows))
    rows = [row[~is_leap_day(row, axis.calendar)] if len(row) > shortest else row for row in rows]
    return np.array([row[: min(map(len, rows))] for row in rows])
