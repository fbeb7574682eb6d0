"""The mode `cells`: the whole comparison at every cell, here or on a dask cluster, resuming what was interrupted."""

from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.cell_work import latitude_bands, workers_at
from climgui.analyses.scenarios.channels import as_channels
from climgui.analyses.scenarios.comparison import Comparison, distinct_rows, plan, require_room, with_estimate
from climgui.analyses.scenarios.cutting import Scenarios, cut
from climgui.analyses.scenarios.field import map_dims, space_of
from climgui.analyses.scenarios.gaps import complete_cells, complete_scenarios
from climgui.analyses.scenarios.params import SCORES, ScenarioParams
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.data.inputs import Inputs
from climgui.io import cache

Cell = dict[str, xr.DataArray]  # each variable on (scenario, step)

BLOCK_SECONDS = 0.5
_RESUME = "Run again to resume: the finished cells are kept."


def compare_at_cells(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    """Each of `SCORES` as (pipeline, space), and the best pipeline. A cell that cannot be scored is NaN."""
    bands = latitude_bands(inputs.source, inputs.selection)
    maps, resumed = [], 0
    with workers_at(params.scheduler, progress, _RESUME) as (executor, spread):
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
        raise ClimguiError(
            "No cell has enough different scenarios without gaps. Choose another box or fewer clusters.",
            "box",
            "clusters",
        )
    if resumed:
        progress.note(f"{resumed:,} of {scored.sum():,} cells were taken from an earlier run.")
    dims = result["index"].dims[1:]
    best = np.where(scored, np.nan_to_num(index).argmax(axis=0), -1)
    result["best_pipeline"] = (dims, best, {"long_name": "position along pipeline, or -1 for none"})
    result["best_index"] = (dims, index.max(axis=0), described("index of the best pipeline"))
    return result.assign_coords(pipeline=list(params.pipelines)).assign_attrs(reference=params.reference)


def score_cells(
    comparison: Comparison, params: ScenarioParams, cells: list[Cell], progress: Progress | None = None
) -> np.ndarray:
    """The scores as (cell, score, pipeline). This is what a cluster's workers run."""
    scores = np.full((len(cells), len(SCORES), len(comparison.pipelines)), np.nan)
    for position, cell in enumerate(cells):
        series = as_channels(cell, params)
        if len(distinct_rows(series)) >= max(comparison.clusters, 2):
            found = comparison.run(series, np.zeros(len(series)), progress or Progress(workers=1), cached=False)
            scores[position] = [found.variables[name].to_numpy() for name in SCORES]
    return scores


class _BlockProgress(Progress):
    """Keeps a block on one core, and lets cancelling reach into it, since a single cell can take long."""

    def __init__(self, job: Progress) -> None:
        super().__init__(workers=1)
        self._job = job

    def check(self) -> None:
        self._job.check()


def _score_band(
    record: Scenarios, params: ScenarioParams, executor: Executor | None, progress: Progress, bands_left: int
) -> tuple[xr.Dataset, int]:
    """The maps of the scores, and how many cells an earlier run had finished."""
    if record.first.ndim < 3:
        raise ClimguiError("The mode cells needs several cells or sites. Choose a larger box.", "box")
    shape, attrs, resumed = record.first.shape[2:], {}, 0
    scores = np.full((int(np.prod(shape)), len(SCORES), len(params.pipelines)), np.nan)
    if np.isfinite(record.first.to_numpy()).any():
        record, _ = complete_scenarios(record, progress, many_places=True)
        count, cells = len(record.labels), np.flatnonzero(complete_cells(record, progress))
        require_room(count, record.times.shape[1] * len(record.variables), "scenarios")
        if count < 2:
            raise ClimguiError(
                "Each cell has only one whole scenario. Choose a longer period or more members.", "period"
            )
        comparison = plan(params, count, count, "scenarios", record.step, progress)
        attrs["clusters"] = comparison.clusters
        for block, found, earlier in _score(record, cells, params, comparison, executor, progress, bands_left):
            scores[block] = found
            resumed += earlier * int(np.isfinite(found[:, 0, 0]).sum())
        if alike := int(np.isnan(scores[cells, 0, 0]).sum()):
            progress.note(f"Left out, as too few of their scenarios differ: {alike:,} of {len(cells):,} cells.")
    dims = ("pipeline", *map_dims(record.first))
    variables = {
        name: (dims, scores[:, k].T.reshape(-1, *shape), described(SCORES[name])) for k, name in enumerate(SCORES)
    }
    return xr.Dataset(variables, space_of(record.first).coords, attrs), resumed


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
    part = progress.part(0, 1, with_estimate("Comparing at each cell", left))
    work = partial(score_cells, comparison, params, progress=None if executor else _BlockProgress(progress))
    outcomes = part.stream(work, [block for *_, block in waiting], executor)
    for (positions, key, _), found in zip(waiting, outcomes, strict=True):
        cache.save_checkpoint(key, {"scores": found})
        yield positions, found, False


def _cell(record: Scenarios, position: int) -> Cell:
    """A view, so that nothing is copied until the cell's turn comes."""
    where: Any = (..., *np.unravel_index(position, record.first.shape[2:]))
    return {name: xr.DataArray(v.to_numpy()[where], attrs=v.attrs) for name, v in record.variables.items()}
