"""The mode `cells`: the whole comparison at every cell, here or on a cluster, resuming what was interrupted."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.scenarios import places, planning
from climgui.analyses.scenarios.channels import as_channels
from climgui.analyses.scenarios.comparison import Comparison
from climgui.analyses.scenarios.cutting import Scenarios, cut
from climgui.analyses.scenarios.gaps import complete_cells, complete_scenarios
from climgui.analyses.scenarios.params import ScenarioParams
from climgui.analyses.scenarios.pipelines import SCORES
from climgui.analyses.scenarios.scheduler import workers_at
from climgui.cf.grids import within_latitudes
from climgui.core.errors import ClimguiError
from climgui.core.memory import memory_limit
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.io import cache

Cell = dict[str, xr.DataArray]  # each variable on (scenario, step)

BLOCK_SECONDS = 0.5
_BAND_BYTES = 1e9


def compute(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    bands = _bands(inputs)
    maps, resumed = [], 0
    with workers_at(params.scheduler, progress) as (executor, spread):
        for done, selection in enumerate(bands):
            part = spread.part(done / len(bands), (done + 1) / len(bands))
            data = inputs.source.read(selection, part.part(0, 0.05, "Reading"))
            record = cut(data, selection.season, params.scenarios_from, part, places=True)
            del data
            found, taken = _score_band(record, params, executor, part.part(0.05, 1), len(bands) - done)
            params = params.replace(clusters=found.attrs.get("clusters", params.clusters))
            maps.append(found)
            resumed += taken
    cache.prune_checkpoints()
    result = xr.concat(maps, "lat", combine_attrs="no_conflicts") if len(maps) > 1 else maps[0]
    index = result["index"].to_numpy()
    scored = np.isfinite(index[0])
    if not scored.any():
        raise ClimguiError("No cell has enough different scenarios without gaps. Choose another box or fewer clusters.")
    if resumed:
        progress.note(f"{resumed:,} of {scored.sum():,} cells were taken from an earlier run.")
    dims = result["index"].dims[1:]
    best = np.where(scored, np.nan_to_num(index).argmax(axis=0), -1)
    result["best_pipeline"] = (dims, best, {"long_name": "position along pipeline, or -1 for none"})
    result["best_index"] = (dims, index.max(axis=0), {"units": "1"})
    return result.assign_coords(pipeline=list(params.pipelines)).assign_attrs(reference=params.reference)


def score_cells(
    comparison: Comparison, params: ScenarioParams, cells: list[Cell], progress: Progress | None = None
) -> np.ndarray:
    """(cell, score, pipeline). This is what a cluster's workers run."""
    scores = np.full((len(cells), len(SCORES), len(comparison.pipelines)), np.nan)
    for position, cell in enumerate(cells):
        series = as_channels(cell, params)
        if len(planning.distinct_rows(series)) >= max(comparison.clusters, 2):
            found = comparison.run(series, progress or Progress(workers=1), cached=False)
            scores[position] = [found.variables[name].to_numpy() for name in SCORES]
    return scores


class _BlockProgress(Progress):
    """Keeps a block on one core, and lets cancelling reach into it, since a single cell can take long."""

    def __init__(self, job: Progress) -> None:
        super().__init__(workers=1)
        self._job = job

    def check(self) -> None:
        self._job.check()


def _bands(inputs: Inputs) -> list[Selection]:
    """The selection in bands of latitude that fit in memory. Few and large, as each may decompress the whole file."""
    source, selection = inputs.source, inputs.selection
    sizes, names = source.size_of(selection), source.variables_of(selection)
    count = math.ceil(4 * len(names) * math.prod(sizes.values()) / min(_BAND_BYTES, memory_limit() / 8))
    lat = source.grid_of(names[0])[0]
    if count <= 1 or "lat" not in sizes or lat is None or selection.coarsen:
        return [selection]
    south, north, west, east = selection.box or (-90, 90, -180, 180)
    rows = np.sort(lat[within_latitudes(lat, south, north)])
    parts = np.array_split(rows.astype(float), min(count, len(rows)))
    return [selection.replace(box=(part[0], part[-1], west, east)) for part in parts]


def _score_band(
    record: Scenarios, params: ScenarioParams, executor: Executor | None, progress: Progress, bands_left: int
) -> tuple[xr.Dataset, int]:
    """The maps of the scores, and how many cells an earlier run had finished."""
    if record.first.ndim < 3:
        raise ClimguiError("The mode cells needs several cells or sites. Choose a larger box.")
    shape, attrs, resumed = record.first.shape[2:], {}, 0
    scores = np.full((int(np.prod(shape)), len(SCORES), len(params.pipelines)), np.nan)
    if np.isfinite(record.first.to_numpy()).any():
        record, _ = complete_scenarios(record, progress, many_places=True)
        count, cells = len(record.labels), np.flatnonzero(complete_cells(record, progress))
        planning.require_room(count, record.times.shape[1] * len(record.variables), "scenarios")
        if count < 2:
            raise ClimguiError("Each cell has only one whole scenario. Choose a longer period or more members.")
        comparison = planning.plan(params, count, count, "scenarios", record.step, progress)
        attrs["clusters"] = comparison.clusters
        for block, found, earlier in _score(record, cells, params, comparison, executor, progress, bands_left):
            scores[block] = found
            resumed += earlier * int(np.isfinite(found[:, 0, 0]).sum())
        if alike := int(np.isnan(scores[cells, 0, 0]).sum()):
            progress.note(f"Left out, as too few of their scenarios differ: {alike:,} of {len(cells):,} cells.")
    dims = ("pipeline", *places.map_dims(record.first))
    variables = {name: (dims, scores[:, k].T.reshape(-1, *shape), {"units": "1"}) for k, name in enumerate(SCORES)}
    return xr.Dataset(variables, places.space_of(record.first).coords, attrs), resumed


def _score(
    record: Scenarios,
    cells: np.ndarray,
    params: ScenarioParams,
    comparison: Comparison,
    executor: Executor | None,
    progress: Progress,
    bands_left: int,
) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """Blocks of cells with their scores, and whether an earlier run had made them."""
    seconds = sum(comparison.seconds((len(record.labels), len(record.variables), record.times.shape[1])).values())
    size = int(BLOCK_SECONDS / seconds) + 1
    waiting = []
    for start in range(0, len(cells), size):
        progress.check()
        positions = cells[start : start + size]
        block = [_cell(record, position) for position in positions]
        key = cache.key_of(comparison, *(as_channels(cell, params) for cell in block))
        if (earlier := cache.load_checkpoint(key)) is None:
            waiting.append((positions, key, block))
        else:
            yield positions, earlier["scores"], True
    left = len(waiting) * size * bands_left * seconds / progress.workers
    part = progress.part(0, 1, planning.with_estimate("Comparing at each cell", left))
    work = partial(score_cells, comparison, params, progress=None if executor else _BlockProgress(progress))
    outcomes = part.stream(work, [block for *_, block in waiting], executor)
    for (positions, key, _), found in zip(waiting, outcomes, strict=True):
        cache.save_checkpoint(key, {"scores": found})
        yield positions, found, False


def _cell(record: Scenarios, position: int) -> Cell:
    """A view, so that nothing is copied until the cell's turn comes."""
    where: Any = (..., *np.unravel_index(position, record.first.shape[2:]))
    return {name: xr.DataArray(v.to_numpy()[where], attrs=v.attrs) for name, v in record.variables.items()}
