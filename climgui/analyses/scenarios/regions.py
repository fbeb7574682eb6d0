"""The mode `regions`: the same pipelines, with cells in the place of scenarios."""

import numpy as np
import xarray as xr

from climgui.analyses.scenarios import places, planning, stored
from climgui.analyses.scenarios.channels import as_channels, site_mean
from climgui.analyses.scenarios.cutting import cut
from climgui.analyses.scenarios.gaps import complete_cells, complete_scenarios
from climgui.analyses.scenarios.params import ScenarioParams
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.data.inputs import Inputs
from climgui.data.tracks import Tracks


def compute(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    record = cut(inputs.data, inputs.selection.season, params.scenarios_from, progress, places=True)
    record, _ = complete_scenarios(record, progress, many_places=True)
    whole = complete_cells(record, progress)
    count = int(whole.sum())
    if count < 2:
        raise ClimguiError(f"Regions need two or more cells without gaps, and there are {count}. Choose a larger box.")
    planning.require_room(count, record.times.size * len(record.variables), "cells")
    # Each season is a channel of its own, so that nothing is warped across the gap between two.
    by_cell = {
        name: xr.DataArray(values.to_numpy().reshape(*values.shape[:2], -1)[:, :, whole].T, attrs=values.attrs)
        for name, values in record.variables.items()
    }
    series = as_channels(by_cell, params)
    comparison = planning.plan(params, count, len(planning.distinct_rows(series)), "cells", record.step, progress)
    seconds = sum(comparison.seconds(series.shape).values()) / progress.workers
    scores = comparison.run(series, progress.part(0, 1, planning.with_estimate(f"Comparing {count:,} cells", seconds)))

    position = stored.chosen_pipeline(scores, params)
    chosen = stored.clustering_of(scores, position)
    region = np.full(len(whole), np.nan, np.float32)
    region[whole] = chosen.labels
    data = stored.with_choice(scores, chosen, params.pipelines[position]).rename(scenario="cell")
    tracks = Tracks(record.first)
    data = data.assign_coords(places.space_of(record.first).coords)
    data = data.assign_coords(cell=np.array(tracks.place_labels)[whole])
    data["region"] = (places.map_dims(record.first), region.reshape(record.first.shape[2:]), {"units": "1"})
    data["source_time"] = (("scenario", "step"), record.times, time_attrs(record.calendar))
    means = {
        name: xr.DataArray(site_mean(values).astype(np.float32), dims=("cell", "step"), attrs=values.attrs)
        for name, values in by_cell.items()
    }
    span = np.tile([record.times.min(), record.times.max()], (count, 1))
    data = stored.with_episodes(data, span, record.step, record.calendar, tracks.names[whole])
    return stored.with_series(data, means).assign_attrs(place="")
