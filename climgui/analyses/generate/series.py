"""The synthetic series: the segments that an engine makes, and their storage in memory or on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike

from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import SyntheticTimeline, season_of
from climgui.core.machine import memory_limit
from climgui.core.timestamps import time_attrs
from climgui.io.disk_array import DiskArray, require_disk

SOURCE_VARIABLES = ("source_time", "source_member", "source_cluster")
IN_MEMORY = 200e6  # bytes
MOST_WORKERS = 6  # each holds a few blocks of the series, so more would cost memory and wait for the disk
# Takes (step, column) values of whole days, the record's row behind each step, and the days in the timeline.
Finish = Callable[[np.ndarray, np.ndarray, slice], None]
_DIMS = ("realisation", "time", "site")


def check_disk(record: GeneratorRecord, params: GenerateParams) -> None:
    """Before the dates are made: each step takes at least four bytes a column, and eight for its source's time."""
    steps = params.years * params.realisations * season_of(record).length * record.steps_per_day
    if (least := steps * (4 * len(record.columns) + 8)) > IN_MEMORY:
        require_disk(least, "These series", "Generate fewer years, realisations or variables.")


@dataclass(frozen=True, eq=False)
class SeriesSegment:
    """Consecutive steps of one realisation: all of it, or a part so that a long run need not fit in memory."""

    realisation: int
    start: int  # the first step's position in the timeline, at the start of a day
    positions: np.ndarray  # (step,) the row of `GeneratorRecord.values` that each step was drawn from
    values: np.ndarray  # (step, column) float64, before shifts and factors; the caller may change it


class SyntheticSeries:
    """Each variable on (realisation, time[, site]), and the `SOURCE_VARIABLES` that say where each step is from."""

    def __init__(
        self, record: GeneratorRecord, timeline: SyntheticTimeline, realisations: int, data: xr.Dataset
    ) -> None:
        self.record, self.timeline, self.realisations, self.data = record, timeline, realisations, data
        self.names = list(dict.fromkeys(column.variable for column in record.columns))
        self.sources = {"source_time": record.times}
        if "member" in data.dims:
            self.sources["source_member"] = record.member.astype(np.int32)
        if record.labels is not None:
            self.sources["source_cluster"] = record.labels.astype(np.int16)
        layout: dict[str, tuple[tuple[int, ...], DTypeLike]] = {
            name: ((data.sizes["site"],) if "site" in data[name].dims else (), self._dtype(name)) for name in self.names
        }
        layout |= {name: ((), values.dtype) for name, values in self.sources.items()}
        shape = (realisations, timeline.steps)
        size = sum(np.prod(shape + sites, dtype=float) * np.dtype(dtype).itemsize for sites, dtype in layout.values())
        on_disk = size > min(IN_MEMORY, memory_limit() / 4)
        if on_disk:
            require_disk(size, "These series", "Generate fewer years, realisations or variables.")
        create: Any = DiskArray if on_disk else np.empty
        self._arrays = {name: create(shape + sites, dtype) for name, (sites, dtype) in layout.items()}

    def _dtype(self, name: str) -> DTypeLike:
        return np.float32 if self.data[name].dtype == np.float32 else np.float64

    def fill(self, segments: Iterable[SeriesSegment], finish: Finish) -> None:
        """Store an engine's segments, after `finish` has changed their values in place."""
        columns = self.record.columns
        for segment in segments:
            first, count = (steps // self.timeline.steps_per_day for steps in (segment.start, len(segment.values)))
            finish(segment.values, segment.positions, slice(first, first + count))
            for name, values in self.sources.items():
                self.write(name, segment.realisation, segment.start, values[segment.positions])
            for name in self.names:
                own = [position for position, column in enumerate(columns) if column.variable == name]
                values = segment.values[:, own[0]]
                if "site" in self.data[name].dims:
                    values = np.full((len(values), self.data.sizes["site"]), np.nan, self._dtype(name))
                    values[:, [columns[position].site for position in own]] = segment.values[:, own[0] : own[-1] + 1]
                self.write(name, segment.realisation, segment.start, values)

    def write(self, name: str, realisation: int, start: int, values: np.ndarray) -> None:
        """(step[, site]) `values` from the step `start`."""
        array = self._arrays[name]
        if isinstance(array, DiskArray):
            array.write((realisation, start, 0)[: len(array.shape)], values)
        else:
            array[realisation, start : start + len(values)] = values

    def variable(self, name: str) -> xr.Variable:
        array = self._arrays[name]
        return xr.Variable(_DIMS[: len(array.shape)], array.lazily() if isinstance(array, DiskArray) else array)

    def read(self, name: str, realisation: int, days: slice, site: int | slice = 0) -> np.ndarray:
        steps = slice(days.start * self.timeline.steps_per_day, days.stop * self.timeline.steps_per_day)
        variable = self.variable(name)
        return variable[(realisation, steps, site)[: variable.ndim]].to_numpy()

    def to_dataset(self) -> xr.Dataset:
        data, times = self.data, time_attrs(self.record.calendar)
        attrs = {name: {"units": "", "long_name": name, **data[name].attrs} for name in self.names}
        attrs["source_time"] = {**times, "long_name": "time in the record that the step was drawn from"}
        attrs["source_member"] = {"long_name": "position in member_name of the series that the step was drawn from"}
        attrs["source_cluster"] = {"long_name": "cluster of the step that was drawn; -1 is none"}
        variables = {name: self.variable(name) for name in self._arrays}
        for name, variable in variables.items():
            variable.attrs = attrs[name]
        if "source_member" in variables:
            variables["member_name"] = xr.Variable("member", data["member"].to_numpy().astype(str))
        places = {name: data[name].variable for name in ("site", "lat", "lon") if name in data.coords}
        axes = {"realisation": np.arange(self.realisations), "time": ("time", self.timeline.times, times)}
        return xr.Dataset(variables, {**axes, **places})
