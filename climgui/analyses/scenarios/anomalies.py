"""The field behind the series: each scenario's mean at every place, as a departure from the mean of all."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from climgui.analyses.scenarios import places
from climgui.analyses.scenarios.clustering import Clustering
from climgui.analyses.scenarios.cutting import Scenarios
from climgui.cf.quantities import is_direction, units_of
from climgui.cf.seasons import Season
from climgui.core.distinct import sorted_distinct
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.io import cache

_CHEAP_VALUES = 60_000_000
_BLOCK_VALUES = 6_000_000
_STORED_VALUES = 4_000_000
_FEWEST_CELLS = 100
_UNPREPARED = {"season": None, "resample": None, "anomaly": False, "detrend": False, "fill_gaps": None}


def anomalies(inputs: Inputs, scenarios: Scenarios, chosen: Clustering, extent: str, progress: Progress) -> xr.Dataset:
    """`anomaly(scenario, space)`, NaN for scenarios that were not read. Empty where there is nothing to map."""
    source, count = inputs.source, len(scenarios.labels)
    name = next((name for name, values in scenarios.variables.items() if not is_direction(values)), None)
    cells = places.count_cells(source, inputs.selection)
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
        return _means(inputs, selection, name, scenarios, read, min(cells, room), places.without_notes(progress))

    files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in source.files if path.exists()]
    series = scenarios.variables[name].to_numpy()
    found = cache.memoised(
        cache.key_of(files, source.read_options, inputs.selection, selection, series, scenarios.times, read),
        means,
    )
    field = np.full((count, *found["means"].shape[1:]), np.nan, np.float32)
    weights = np.full(count, 1 / count) if everyone else chosen.weights()[chosen.labels[read]]
    field[read] = _departures(found["means"], weights, scenarios.times[read, 0] if inputs.selection.detrend else None)
    if not everyone and extent == "auto":
        progress.note("The field is large, so the anomaly map reads only the typical scenarios. See anomaly_map.")
    dims = tuple(map(str, found["dims"]))
    coords = {key: (key if key in dims else dims, found[key]) for key in ("lat", "lon", "place") if key in found}
    attrs = {"units": str(found["units"]), "variable": name, "long_name": "mean, less the mean of all scenarios"}
    return xr.Dataset({"anomaly": (("scenario", *dims), field, attrs)}, coords)


def _field_selection(inputs: Inputs, name: str, cells: int, progress: Progress) -> Selection:
    """Without the preparations that need the whole record, since it is read in pieces."""
    source, given = inputs.source, inputs.selection
    amounts = bool(given.deaccumulate or given.resample) and source.holds_running_totals(name, progress)
    selection = places.surroundings(source, given, cells).replace(deaccumulate=amounts, **_UNPREPARED)
    # A conversion may speak of the other variables.
    return selection if given.convert else selection.replace(var=(name,), wind=False)


def _departures(means: np.ndarray, weights: np.ndarray, trend_times: np.ndarray | None) -> np.ndarray:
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
            period=places.period_of(source.times[block], scenarios.calendar),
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
        "dims": np.array(places.map_dims(layout)),
        "units": np.array(units_of(field)),
        **{str(key): np.array(coord.to_numpy().tolist()) for key, coord in places.space_of(layout).coords.items()},
    }
