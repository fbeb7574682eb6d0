"""A source: opened files, or an object in memory. Format quirks and lazy arrays end here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf.intervals import Interval, interval_of
from climgui.cf.quantities import Quantity, quantity_of
from climgui.cf.time_axis import Frequency, TimeAxis
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.core.summaries import table_lines
from climgui.data.blocks import SUMMARY_VALUES, ValueSummary, summarise
from climgui.data.caching import FieldCache, build_series
from climgui.data.cells import DIMS
from climgui.data.plausibility import Doubt, doubts_about, stored_behind
from climgui.data.reader import Reader
from climgui.data.selection import Selection
from climgui.data.transforms.accumulation import as_running, increments_of
from climgui.data.transforms.base import defined
from climgui.data.transforms.conversion import Convert, converted
from climgui.data.transforms.wind import is_derived_wind
from climgui.io.formats.finding import data_files, expand_patterns
from climgui.io.formats.netcdf import OPEN_FILES
from climgui.io.formats.stored import Origin
from climgui.io.layout.fields import Field
from climgui.io.layout.grid import SpatialGrid
from climgui.io.opening import Opened, open_files, open_object
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    import xarray as xr

_SHOWN_VARIABLES = 30
_NO_DEFINITIONS: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())


@dataclass(frozen=True)
class VariableInfo:
    """What is known of a variable without reading it."""

    name: str
    units: str
    long_name: str
    quantity: Quantity
    dims: tuple[str, ...]  # in the normalised names of `Source.read`, with `level` where there are several
    levels: tuple[float, ...]
    attrs: dict[str, object]
    level_units: str = ""

    @property
    def interval(self) -> Interval:
        """What each value covers in time. `Source.interval_of` also looks for a running total."""
        return interval_of(self.attrs, self.name)


class Source:
    """Series or fields on one time axis, from which selections are read.

    Opening reads metadata only, and the attributes below are plain memory that any thread may look at.
    """

    name: str  # for titles and messages
    paths: tuple[Path, ...] = ()  # as given: files or folders
    files: tuple[Path, ...] = ()  # what they stand for
    origins: tuple[Origin, ...] = ()  # those files as they were on opening
    held: Any = None  # the xarray or pandas object, for a source in memory
    result: Result | None = None  # whose series this is
    formats: tuple[str, ...]  # each once, of "netcdf", "grib", "zarr", "table", "xarray" and "pandas"
    synthetic: bool  # its files hold generated weather
    credits: Mapping[str, str]  # what its files say of their institution, licence and so on
    read_options: ReadOptions
    notes: tuple[str, ...]  # what was assumed
    variables: dict[str, VariableInfo]
    derived: dict[str, VariableInfo]  # wind speeds and directions, which may be named wherever a variable may
    default_variables: tuple[str, ...]  # what an empty `Selection.var` stands for
    added: tuple[str, ...] = ()  # those of them that come from other files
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
        self.name, self.read_options, self.synthetic = name, read_options, opened.synthetic
        self.formats, self.notes, self.calendar = opened.formats, opened.notes, opened.calendar
        self.credits = opened.credits
        self._undefined, self._definitions = self, _NO_DEFINITIONS
        self._last_defined: Source | None = None
        self._take(Reader.of_stored(opened.fields, self.calendar, read_options.wind_components))

    def _take(self, reader: Reader) -> None:
        self._reader, fields = reader, reader.fields
        winds = [name for name, field in fields.items() if is_derived_wind(field)]
        self.derived = {name: _info(fields[name]) for name in winds}
        self.variables = {name: _info(field) for name, field in fields.items() if name not in self.derived}
        self.default_variables, self.grid = reader.default_variables, reader.grid
        self.lat, self.lon, self.sites = self.grid.lat, self.grid.lon, self.grid.sites
        self.times = next(iter(fields.values())).times
        self.members = reader.members
        self.axis = TimeAxis.from_times(self.times, self.calendar)

    @property
    def all_variables(self) -> dict[str, VariableInfo]:
        """Every variable that may be named: `variables`, then `derived`."""
        return self.variables | self.derived

    @classmethod
    def from_files(
        cls, paths: Sequence[str | Path], read_options: ReadOptions | None = None, progress: Progress | None = None
    ) -> Source:
        """Open data files, or folders of them, as one record."""
        if not paths:
            raise ClimguiError("No file is given. Name one or more data files or folders.")
        given, read_options = expand_patterns(paths), read_options or ReadOptions()
        files = tuple(data_files(given))
        name = given[0].name if len(given) == 1 else f"{given[0].name} and {len(given) - 1:,} more"
        origins = tuple(map(Origin.of, files))  # before reading, so that a change meanwhile shows too
        source = cls(open_files(files, read_options, progress or Progress()), read_options, name)
        source.paths, source.files, source.origins = given, files, origins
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

    def defining(self, selection: Selection) -> Source:
        """The source with the selection's renamed and derived variables among its own. No value is read.

        Methods that take a selection do this by themselves. One that defines nothing leaves the source as it is.
        """
        wanted, plain = (selection.rename, selection.derive), self._undefined
        if wanted in (_NO_DEFINITIONS, self._definitions):
            return self
        if (source := plain._last_defined) is None or source._definitions != wanted:
            source = copy(plain)
            source._definitions, source._last_defined = wanted, None
            source._take(Reader(defined(selection.definitions(plain._reader.fields), plain._reader.listing)))
            plain._last_defined = source
        return source

    def extended(self, fields: Mapping[str, Field]) -> Source:
        """The source with further variables on its own times, which are among its default ones."""
        source, own = copy(self._undefined), self._undefined._reader.listing
        source._undefined, source._last_defined = source, None
        source._take(Reader(own._replace(known={**own.known, **fields}, chosen=[*own.chosen, *fields])))
        source.added = (*self.added, *fields)
        return source

    def lengthened(self, later: np.ndarray) -> Source:
        """The source with `later` times after its own, at which its variables have no value."""
        times, known = np.concatenate([self.times, later]), self._undefined._reader.fields
        source, own = copy(self._undefined), self._undefined._reader.listing
        source._undefined, source._last_defined = source, None
        source._take(Reader(own._replace(known={name: replace(each, times=times) for name, each in known.items()})))
        return source

    def read(self, selection: Selection | None = None, progress: Progress | None = None) -> xr.Dataset:
        """The selected, prepared values, in memory.

        Each variable is floating point with NaN for missing, on `([member,] time[, space])`. Space is `site`,
        or `lat, lon` on a regular grid (both ascending), or `y, x` with two-dimensional `lat` and `lon`; a
        point, a single site or a box mean has none, and a single member has no `member`. `site` and `member`
        hold text. `time` is sorted, without repeats, and may have gaps.
        """
        selection, progress = selection or Selection(), progress or Progress()
        if selection.derive and selection.convert:
            progress.note("Formulas take each variable in the units of its file. Units are converted afterwards.")
        with OPEN_FILES.kept():
            return self.defining(selection)._reader.read(selection, progress)

    def check_unchanged(self) -> None:
        """Raise `FileChanged` if a file has changed since it was opened, and `ClimguiError` if one is gone."""
        for origin in self.origins:
            origin.check()

    def size_of(self, selection: Selection) -> dict[str, int]:
        """The sizes of the dimensions that `read` would give. No value is read."""
        return self.defining(selection)._reader.outline(selection).sizes()

    def axis_of(self, selection: Selection) -> TimeAxis:
        """The times that `read` would give. No value is read."""
        return self.defining(selection)._reader.outline(selection).axis

    def variables_of(self, selection: Selection) -> tuple[str, ...]:
        """The variables that `read` would give."""
        return tuple(field.name for field in self.defining(selection)._reader.chosen(selection)[0])

    def grid_of(self, variable: str) -> tuple[np.ndarray | None, np.ndarray | None]:
        """`lat` and `lon` for one variable, since a file may hold several grids."""
        grid = self._reader.field(variable).grid
        return grid.lat, grid.lon

    def times_of(self, variable: str) -> np.ndarray:
        """The times at which some file holds the variable."""
        return self.times[self._reader.field(variable).steps]

    def units_of(self, variable: str, selection: Selection) -> str:
        """The units of `frame`."""
        reader = self.defining(selection)._reader
        field, known = reader.field(variable), {**reader.listing.former, **reader.fields}
        return Convert(units=selection.convert).targets([field], known).get(field.name, field.units)

    def frame(self, variable: str, time: int, selection: Selection) -> np.ndarray:
        """The whole field at the step nearest `time`, laid out like `lat` and `lon`, for the map.

        Of the selection, the level, the first member and the units count.
        """
        reader = self.defining(selection)._reader
        field = reader.field(variable)
        member, level = reader.members_of(field, selection)[0], reader.level_of(field, selection, Progress())
        step, values = reader.cache.frame(field, time, int(member), level)
        if (units := self.units_of(variable, selection)) != field.units:
            now = TimeAxis(
                self.times[[step]], self.calendar, Frequency.of(self.times[field.steps[:1000]], self.calendar)
            )
            values = converted(variable, values[None], field.attrs, units, now, field.bounds)[0]
        return values if len(DIMS[field.grid.kind]) == 2 else values[0]

    def summarise(self, variable: str, progress: Progress, most_values: int = SUMMARY_VALUES) -> ValueSummary:
        """Over all levels and members; beyond `most_values`, over a sample of the steps."""
        with OPEN_FILES.kept():
            return summarise(self._reader.field(variable), progress, most_values)

    def doubts(self, variables: Sequence[str], progress: Progress, extremes: Sequence[float] = ()) -> list[Doubt]:
        """What looks wrong in these variables, or in those that they are derived from, judged by some values.

        `extremes` are further values of a sole variable, where they are known.
        """
        fields, known = [self._reader.field(name) for name in variables], self._reader.fields.values()
        with OPEN_FILES.kept():
            found = [
                doubts_about(field, known, progress, extremes if [field] == fields else ())
                for field in dict.fromkeys(stored_behind(fields))
            ]
        return list(dict.fromkeys(doubt for doubts in found for doubt in doubts))

    def interval_of(self, variable: str, progress: Progress) -> Interval:
        """What each value covers in time. Where the file is silent, some values are read to find a running total."""
        field = self._reader.field(variable)
        is_running = field.interval.is_amount and increments_of(field, 0, False, progress) is not None
        return as_running(field.interval) if is_running else field.interval

    def cache_series(self, variable: str, progress: Progress, level: float | None = None) -> None:
        """Copy a large variable to the cache, ordered by series, after which `read` gives a point at once."""
        field = self._reader.field(variable)
        with OPEN_FILES.kept():
            build_series(field, self._reader.level_of(field, Selection(level=level), Progress()), progress)

    def close(self) -> None:
        """Frees the values that are kept in memory. No file is held open between reads."""
        self._reader.cache, self._last_defined = FieldCache(), None

    def __repr__(self) -> str:
        facts, variables = self._outline()
        lines = [f"{label + ':':<11}{text}" for label, text in facts.items()]
        rows = table_lines(
            dict(zip(("name", "units", "quantity", "long name"), zip(*variables, strict=True), strict=True))
        )
        return "\n".join([f"<climgui.Source {self.name}>", *lines, *rows])

    def _repr_html_(self) -> str:
        facts, variables = self._outline()
        tables = [_html_table(list(facts.items())), _html_table(variables)]
        return f"<div><strong>climgui.Source {escape(self.name)}</strong>{''.join(tables)}</div>"

    def _outline(self) -> tuple[dict[str, str], list[tuple[str, ...]]]:
        """Facts by their label, and the first variables' names, units, quantities and long names."""
        axis, infos = self.axis, list(self.all_variables.values())
        facts = {
            "Period": f"{axis.span()}, {self.calendar} calendar",
            "Step": f"{axis.frequency}, {counted(len(axis), 'step')}" if axis.step else "a single step",
            "Place": str(self.grid),
        }
        if self.members:
            facts["Members"] = f"{len(self.members):,}"
        facts["Variables"] = f"{len(infos):,}"
        if len(infos) > _SHOWN_VARIABLES:
            facts["Variables"] += f", of which the first {_SHOWN_VARIABLES} are"
        return facts, [(i.name, i.units or "no units", i.quantity.label, i.long_name) for i in infos[:_SHOWN_VARIABLES]]


def _info(field: Field) -> VariableInfo:
    levels = field.levels if len(field.levels) > 1 else ()
    dims = ["member", "time"] if field.members else ["time"]
    if levels:
        dims.append("level")
    return VariableInfo(
        name=field.name,
        units=field.units,
        long_name=str(field.attrs.get("long_name", "")),
        quantity=quantity_of(field.attrs, field.name),
        dims=(*dims, *DIMS[field.grid.kind]),
        levels=levels,
        attrs=field.attrs,
        level_units=field.level_units,
    )


def _html_table(rows: Sequence[Sequence[str]]) -> str:
    cells = ("".join(f'<td style="text-align: left">{escape(text)}</td>' for text in row) for row in rows)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
