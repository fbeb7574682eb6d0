"""What `compute` is given."""

from dataclasses import dataclass
from functools import cached_property

import xarray as xr

from climgui.core.progress import Progress
from climgui.data.selection import Selection
from climgui.data.source import Source


@dataclass
class Inputs:
    source: Source  # for further reads, such as the field behind a point's series
    selection: Selection
    reading_progress: Progress

    @cached_property
    def data(self) -> xr.Dataset:
        """The selection, read on first use, so that an analysis can refuse sooner or read in its own blocks."""
        return self.source.read(self.selection, self.reading_progress)
