"""Reading a record once. A very long one waits on disk, and comes into memory a variable at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from climgui.cf.calendars import format_times
from climgui.cf.time_axis import Frequency
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of, time_attrs
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.io.disk_array import DiskArray

HELD_VALUES = 20_000_000
_PIECES = 10  # to those values
# Under these options a value does not depend on the period, so the record can be read in pieces.
_STEP_BY_STEP = {"var", "point", "box", "box_mean", "site", "level", "member", "derive", "rename", "convert"}


@dataclass
class SiteReader:
    source: Source
    selection: Selection
    progress: Progress

    def read(self, names: Sequence[str]) -> xr.Dataset:
        """Some of the selection's variables, as `Source.read` gives them."""
        return self._all[list(names)].compute()

    @cached_property
    def _all(self) -> xr.Dataset:
        sizes = self.source.size_of(self.selection)
        values = math.prod(sizes.values()) * len(self.selection.var)
        is_whole = sizes["time"] == len(self.source.times) and self.selection.changed().keys() <= _STEP_BY_STEP
        if values <= HELD_VALUES or not is_whole:
            return self.source.read(self.selection, self.progress.part(0, 0))
        return self._on_disk(math.ceil(sizes["time"] * HELD_VALUES / _PIECES / values))

    def _on_disk(self, length: int) -> xr.Dataset:
        """In single precision, from pieces of `length` steps."""
        source, arrays, quiet = self.source, {}, self.progress.without_notes().part(0, 0, "Reading")
        for start in range(0, len(source.times), length):
            ends = format_times(source.times[start : start + length][[0, -1]], source.calendar, clock=True)
            piece = source.read(self.selection.replace(period="/".join(ends)), quiet)
            source.close()  # or it would keep each variable whole, on being asked for it again
            for name, variable in piece.items():
                if name not in arrays:
                    sizes = {**variable.sizes, "time": len(source.times)}
                    arrays[name] = DiskArray(tuple(sizes.values()), np.float32)
                members = enumerate(variable.to_numpy()) if "member" in variable.dims else [(None, variable.to_numpy())]
                for member, values in members:
                    corner = (start, 0) if member is None else (member, start, 0)
                    arrays[name].write(corner[: variable.ndim], values)
        variables = {name: xr.Variable(each.dims, arrays[name].lazily(), each.attrs) for name, each in piece.items()}
        coords = {name: each.variable.to_base_variable() for name, each in piece.coords.items()}
        coords["time"] = xr.Variable("time", source.times, time_attrs(source.calendar))
        return xr.Dataset(variables, xr.Coordinates(coords, indexes={}))  # an index would copy the times


def frequency_of(data: xr.Dataset) -> Frequency:
    """Of a very long record, from its start."""
    return Frequency.of(data["time"].to_numpy()[:1_000_000], calendar_of(data))
