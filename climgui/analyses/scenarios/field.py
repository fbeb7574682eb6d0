"""The field behind the series: naming its places, reading round one of them, and the map of anomalies."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.comparison import Partition
from climgui.analyses.scenarios.cutting import Scenarios
from climgui.cf.calendars import format_times
from climgui.cf.grids import format_position, wrap_longitudes
from climgui.cf.quantities import is_direction, units_of
from climgui.cf.seasons import Season
from climgui.cf.time_axis import sorted_distinct
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.io import cache
from climgui.io.formats.stored import Origin
from climgui.stats.circular import circular_difference

_CHEAP_VALUES = 60_000_000
_BLOCK_VALUES = 6_000_000
_STORED_VALUES = 4_000_000
_FEWEST_CELLS = 100
_UNPREPARED = {"season": None, "resample": None, "anomaly": False, "detrend": False, "fill_gaps": None}


def place_text(data: xr.Dataset, selection: Selection) -> str:
    """Where the series come from, for titles."""
    if selection.box_mean:
        if not selection.box:
            return "mean of the whole area"
        south, north, west, east = selection.box
        return f"mean of {format_position(south, west)} to {format_position(north, east)}"
    if "site" in data.coords:
        return f"{data.sizes['site']} sites" if "site" in data.dims else str(data["site"].item())
    if "lat" in data.coords and data["lat"].size == 1 and np.isfinite(data["lat"]).all():
        return format_position(data["lat"].item(), data["lon"].item())
    return ""


def space_of(values: xr.DataArray) -> xr.Dataset:
    """The coordinates of the places of (_, _, space). Sites lie along `place`, as `site` may hold other sites."""
    space = values.dims[2:]
    coords: dict[Any, Any] = {
        name: (values[name].dims, values[name].to_numpy())
        for name in ("lat", "lon", "site")
        if name in values.coords and values[name].dims
    }
    found = xr.Dataset(coords=coords)
    return found.rename(site="place") if space == ("site",) else found


def map_dims(values: xr.DataArray) -> tuple[str, ...]:
    return tuple("place" if dim == "site" else str(dim) for dim in values.dims[2:])


def _whole_field(selection: Selection) -> Selection:
    return selection.replace(point=None, box=None, site=(), box_mean=False)


def count_cells(source: Source, selection: Selection) -> int:
    """The number of cells or sites in the whole field that the selection is taken from."""
    sizes = source.size_of(_whole_field(selection))
    return math.prod(size for dim, size in sizes.items() if dim not in ("member", "time"))


def surroundings(source: Source, selection: Selection, cells: int) -> Selection:
    """The selection widened to the whole field, or to about this many cells round its place."""
    whole, (lat, lon) = _whole_field(selection), source.grid_of(source.variables_of(selection)[0])
    if lat is None or lon is None or source.sites or count_cells(source, selection) <= cells:
        return whole
    if "lat" in source.size_of(whole):
        lat, lon = np.broadcast_arrays(lat[:, None], lon)
    centre = selection.point or (float(lat.flat[lat.size // 2]), float(np.nanmedian(lon)))
    if selection.box:
        south, north, west, east = selection.box
        centre = (south + north) / 2, west + (east - west) % 360 / 2
    away = np.maximum(np.abs(lat - centre[0]), np.abs(circular_difference(lon, centre[1])))
    reach = min(float(np.partition(away, cells - 1, axis=None)[cells - 1]) + 1e-6, 179)
    west, east = wrap_longitudes([centre[1] - reach, centre[1] + reach]).tolist()
    return whole.replace(box=(max(centre[0] - reach, -90), min(centre[0] + reach, 90), west, east))


def period_of(times: np.ndarray, calendar: str) -> str:
    return "/".join(format_times(times[[0, -1]], calendar, clock=True))


def anomalies(inputs: Inputs, scenarios: Scenarios, chosen: Partition, extent: str, progress: Progress) -> xr.Dataset:
    """`anomaly(scenario, space)`: each one's mean less that of all, for the first variable that is no direction.

    `extent` is the option `anomaly_map`. Scenarios that were not read are NaN. Empty where there is nothing to map.
    """
    source, count = inputs.source, len(scenarios.labels)
    name = next((name for name, values in scenarios.variables.items() if not is_direction(values)), None)
    cells = count_cells(source, inputs.selection)
    if extent == "none" or name is None or scenarios.origin in ("columns", "sites"):
        return xr.Dataset()
    if cells < 2 or source.grid_of(name)[0] is None:
        return xr.Dataset()
    steps = int(_source_steps(inputs, scenarios, np.arange(1))[0].size)
    everyone = extent == "all" or (extent == "auto" and count * steps * cells <= _CHEAP_VALUES)
    read = np.arange(count) if everyone else np.sort(chosen.medoids)
    room = min(_STORED_VALUES // count, 2 * _CHEAP_VALUES // (len(read) * steps) if extent == "auto" else cells)
    selection = _field_selection(inputs, name, max(room, _FEWEST_CELLS), progress.part(0, 0))

    def means() -> cache.Arrays:
        return _means(inputs, selection, name, scenarios, read, min(cells, room), progress.without_notes())

    if files := _file_states(source):
        series = scenarios.variables[name].to_numpy()
        key = cache.key_of(files, source.read_options, inputs.selection, selection, name, series, scenarios.times, read)
        found = cache.memoised(key, means)
    else:  # nothing short of reading it all tells one object in memory from another
        found = means()
    field = np.full((count, *found["means"].shape[1:]), np.nan, np.float32)
    weights = np.full(count, 1 / count) if everyone else chosen.weights()[chosen.labels[read]]
    field[read] = _departures(found["means"], weights, scenarios.times[read, 0] if inputs.selection.detrend else None)
    if not everyone and extent == "auto":
        progress.note(
            'The field is large, so the map reads only the typical scenarios. "Anomaly map" can be set to all.'
        )
    dims = tuple(map(str, found["dims"]))
    coords = {key: (key if key in dims else dims, found[key]) for key in ("lat", "lon", "place") if key in found}
    attrs = {"units": str(found["units"]), "variable": name, "long_name": "mean, less the mean of all scenarios"}
    return xr.Dataset({"anomaly": (("scenario", *dims), field, attrs)}, coords)


def _file_states(source: Source) -> list[tuple[object, ...]]:
    """The state of each file, and of each part of a Zarr store."""
    parts = (part for path in source.files for part in (sorted(path.rglob("*")) if path.is_dir() else [path]))
    return [Origin.of(part).cache_key for part in parts if part.exists()]


def _field_selection(inputs: Inputs, name: str, cells: int, progress: Progress) -> Selection:
    """The selection of the field. It is read in pieces, so preparations that need the whole record are left out."""
    source, given = inputs.source, inputs.selection
    amounts = bool(given.deaccumulate or given.resample) and source.interval_of(name, progress).running
    selection = surroundings(source, given, cells).replace(deaccumulate=amounts, **_UNPREPARED)
    # A conversion may speak of the other variables.
    return selection if given.convert else selection.replace(var=(name,), wind=False)


def _departures(means: np.ndarray, weights: np.ndarray, trend_times: np.ndarray | None) -> np.ndarray:
    """(scenario, space) `means` less their weighted mean, and less their linear trend if times are given."""
    departures = means - np.tensordot(weights, means, 1)
    if trend_times is not None and np.ptp(trend_times):
        times = trend_times - weights @ trend_times
        slope = np.tensordot(weights * times, departures, 1) / (weights @ times**2)
        departures -= np.multiply.outer(times, slope)
    return departures


def _source_steps(inputs: Inputs, scenarios: Scenarios, wanted: np.ndarray) -> list[np.ndarray]:
    """For each scenario, the positions of the source's times that it was made from."""
    times, selection = inputs.source.times, inputs.selection
    if not selection.resample:
        return [sorted_distinct(np.searchsorted(times, own)) for own in scenarios.times[wanted]]
    starts = np.searchsorted(times, scenarios.times[wanted, 0])
    ends = np.searchsorted(times, scenarios.times[wanted, -1] + scenarios.step)
    inside = np.ones(len(times), bool)
    if selection.season:
        inside = Season.parse(selection.season).locate(times, scenarios.calendar)[0]
    return [start + np.flatnonzero(inside[start:end]) for start, end in zip(starts, ends, strict=True)]


def _blocks(steps: np.ndarray, cells: int) -> Iterator[np.ndarray]:
    """Runs of steps to read at once. A short way between scenarios is read through, as each read has its cost."""
    longest = max(_BLOCK_VALUES // cells, 2)
    for run in np.split(steps, np.flatnonzero(np.diff(steps) > longest // 20 + 1) + 1):
        yield from np.split(run, np.flatnonzero(np.diff((run - run[0]) // longest)) + 1)


def _means(
    inputs: Inputs,
    selection: Selection,
    name: str,
    scenarios: Scenarios,
    read: np.ndarray,
    cells: int,
    progress: Progress,
) -> cache.Arrays:
    """The (scenario, space) means in time of the scenarios in `read`, with their dimensions, units and places."""
    source, steps, members = inputs.source, _source_steps(inputs, scenarios, read), scenarios.members[read]
    reads = [
        (member, block)
        for member in dict.fromkeys(members)
        for block in _blocks(np.concatenate([steps[row] for row in np.flatnonzero(members == member)]), cells)
    ]
    sums: dict[int, np.ndarray] = {}
    for done, (member, block) in enumerate(reads):
        part = selection.replace(
            member=(member,) if member else selection.member,
            period=period_of(source.times[block], scenarios.calendar),
        )
        field = source.read(part, progress.part(done / len(reads), (done + 1) / len(reads)))[name]
        values, times = field.to_numpy(), field["time"].to_numpy()
        for row in np.flatnonzero(members == member).tolist():
            if steps[row][0] <= block[-1] and steps[row][-1] >= block[0]:
                own = values[np.isin(times, source.times[steps[row]])]
                present = np.isfinite(own)
                sums[row] = sums.get(row, 0) + np.array([own.sum(0, float, where=present), present.sum(axis=0)])
    total, counts = np.stack([sums[row] for row in range(len(read))], axis=1)
    layout = field.expand_dims("scenario")
    return {
        "means": total / np.where(counts > 0, counts, np.nan),
        "dims": np.array(map_dims(layout)),
        "units": np.array(units_of(field)),
        **{str(key): np.array(coord.to_numpy().tolist()) for key, coord in space_of(layout).coords.items()},
    }
