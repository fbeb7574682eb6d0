"""Opened files. Format quirks and lazy arrays end here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from climgui.cf.time_axis import TimeAxis, step_of
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.accumulation import is_amount
from climgui.data.conversion import converted, target_units
from climgui.data.keeping import Keeping
from climgui.data.looks import SUMMARY_VALUES, Frames, Summary, summarise
from climgui.data.place import DIMS
from climgui.data.reader import Reader
from climgui.data.selection import Selection
from climgui.data.series_cache import build_series
from climgui.data.timeline import Timeline
from climgui.io.formats.finding import data_files
from climgui.io.formats.netcdf import OPEN_FILES
from climgui.io.layout.fields import Field
from climgui.io.layout.grid import SpatialGrid
from climgui.io.opening import Opened, open_files, open_object
from climgui.io.read_options import ReadOptions

__all__ = ["Source", "Summary", "VariableInfo"]


@dataclass(frozen=True)
class VariableInfo:
    name: str
    units: str
    long_name: str
    dims: tuple[str, ...]  # in the normalised names of `Source.read`, with `level` where there are several
    levels: tuple[float, ...]
    attrs: dict[str, object]
    level_units: str = ""


class Source:
    """Opening reads metadata only, and the attributes below are plain memory that any thread may look at."""

    name: str  # for titles and messages
    paths: tuple[Path, ...] = ()  # as given: files or folders
    files: tuple[Path, ...] = ()  # what they stand for
    held: Any = None  # the xarray or pandas object, for a source in memory
    result: Result | None = None  # whose series this is
    formats: tuple[str, ...]  # each once, of "netcdf", "grib", "zarr" and "table"
    read_options: ReadOptions
    notes: tuple[str, ...]  # what was assumed
    variables: dict[str, VariableInfo]
    derived: dict[str, VariableInfo]  # wind speeds and directions, which may be named wherever a variable may
    default_variables: tuple[str, ...]  # what an empty `Selection.var` stands for
    axis: TimeAxis
    times: np.ndarray
    calendar: str
    grid: SpatialGrid  # of the default variables
    lat: np.ndarray | None  # as `views.Map` takes them; one value for a table with a position
    lon: np.ndarray | None
    sites: tuple[str, ...]
    members: tuple[str, ...]

    def __init__(self, opened: Opened, read_options: ReadOptions, name: str) -> None:
        """Use `from_files` or `from_memory`."""
        self.name, self.read_options = name, read_options
        self.formats, self.notes, self.calendar = tuple(dict.fromkeys(opened.formats)), opened.notes, opened.calendar
        self._reader, self._frames = Reader(opened.fields, self.calendar, read_options.wind_components), Frames()
        fields = self._reader.fields
        self.variables = {name: _info(field) for name, field in opened.fields.items()}
        self.derived = {name: _info(field) for name, field in fields.items() if name not in self.variables}
        self.default_variables, self.grid = self._reader.default_variables, self._reader.grid
        self.lat, self.lon, self.sites = self.grid.lat, self.grid.lon, self.grid.sites
        self.times = next(iter(fields.values())).times
        self.members = next((field.members for field in fields.values() if field.members), ())
        self.axis = TimeAxis.from_times(self.times, self.calendar)

    @classmethod
    def from_files(
        cls, paths: Sequence[str | Path], read_options: ReadOptions | None = None, progress: Progress | None = None
    ) -> Source:
        """Open data files, or folders of them, as one record."""
        if not paths:
            raise ClimguiError("No file is given. Name one or more data files or folders.")
        given, read_options = tuple(Path(path).expanduser().absolute() for path in paths), read_options or ReadOptions()
        files = tuple(data_files(given))
        name = given[0].name if len(given) == 1 else f"{given[0].name} and {len(given) - 1:,} more"
        source = cls(open_files(files, read_options, progress or Progress()), read_options, name)
        source.paths, source.files = given, files
        return source

    @classmethod
    def from_memory(
        cls, obj: Any, read_options: ReadOptions | None = None, name: str = "", progress: Progress | None = None
    ) -> Source:
        """Open an xarray Dataset or DataArray, or a pandas DataFrame or Series. It is never changed."""
        read_options = read_options or ReadOptions()
        source = cls(open_object(obj, read_options, name, progress), read_options, name or type(obj).__name__)
        source.held = obj
        return source

    def read(self, selection: Selection, progress: Progress) -> xr.Dataset:
        """The selected, prepared values, in memory.

        Each variable is floating point with NaN for missing, on `([member,] time[, space])`. Space is `site`,
        or `lat, lon` on a regular grid (both ascending), or `y, x` with two-dimensional `lat` and `lon`; a
        point, a single site or a box mean has none, and a single member has no `member`. `site` and `member`
        hold text. `time` is sorted, without repeats, and may have gaps.
        """
        with OPEN_FILES.kept():
            return self._reader.read(selection, progress)

    def size_of(self, selection: Selection) -> dict[str, int]:
        """The sizes of the dimensions that `read` would give. No value is read."""
        return self._reader.sizes(selection)

    def variables_of(self, selection: Selection) -> tuple[str, ...]:
        """The variables that `read` would give."""
        return tuple(field.name for field in self._reader.chosen(selection))

    def grid_of(self, variable: str) -> tuple[np.ndarray | None, np.ndarray | None]:
        """`lat` and `lon` for one variable, since a file may hold several grids."""
        grid = self._reader.field(variable).grid
        return grid.lat, grid.lon

    def times_of(self, variable: str) -> np.ndarray:
        """The times at which some file holds the variable."""
        return self.times[self._reader.field(variable).steps]

    def units_of(self, variable: str, selection: Selection) -> str:
        """The units of `frame`."""
        field = self._reader.field(variable)
        return target_units(selection.convert, [field], self._reader.fields).get(variable, field.units)

    def frame(self, variable: str, time: int, selection: Selection) -> np.ndarray:
        """The whole field at the step nearest `time`, laid out like `lat` and `lon`, for the map.

        Of the selection, the level, the first member and the units count.
        """
        field, planner = self._reader.field(variable), self._reader.planner
        member, level = planner.members_of(field, selection)[0], planner.level_of(field, selection, [])
        step, values = self._frames.at(field, time, int(member), level)
        if (units := self.units_of(variable, selection)) != field.units:
            start = self.times[field.steps[:1000]]
            now = Timeline(self.times[[step]], np.array([step]), step_of(start), self.calendar)
            values = converted(variable, values, field.attrs, units, now.step_seconds())
        return values if len(DIMS[field.grid.kind]) == 2 else values[0]

    def summarise(self, variable: str, progress: Progress, most_values: int = SUMMARY_VALUES) -> Summary:
        """Over all levels and members; beyond `most_values`, over a sample of the steps."""
        with OPEN_FILES.kept():
            return summarise(self._reader.field(variable), progress, most_values)

    def holds_running_totals(self, variable: str, progress: Progress) -> bool:
        """Judged by some of the values."""
        field = self._reader.field(variable)
        return is_amount(field) and self._reader.restarts_of(field, 0, False, progress) is not None

    def cache_series(self, variable: str, progress: Progress, level: float | None = None) -> None:
        """Copy a large variable to the cache, ordered by series, after which `read` gives a point at once."""
        field = self._reader.field(variable)
        with OPEN_FILES.kept():
            build_series(field, self._reader.planner.level_of(field, Selection(level=level), []), progress)

    def close(self) -> None:
        """Frees the values that are kept in memory. No file is held open between reads."""
        self._frames, self._reader.kept = Frames(), Keeping()


def _info(field: Field) -> VariableInfo:
    levels = field.levels if len(field.levels) > 1 else ()
    dims = (*["member"] * bool(field.members), "time", *["level"] * bool(levels), *DIMS[field.grid.kind])
    long_name = str(field.attrs.get("long_name", ""))
    return VariableInfo(field.name, field.units, long_name, dims, levels, field.attrs, field.level_units)
