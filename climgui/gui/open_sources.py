"""Data as the window holds them, with their selection and the values of their forms."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from climgui.analyses import all_analyses
from climgui.analyses.extract import EXTRACT
from climgui.core.errors import ClimguiError
from climgui.core.figure_style import Styles
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.provenance import InputRecord
from climgui.core.result import Result
from climgui.data.inputs import Input
from climgui.data.selection import Selection
from climgui.gui.open_results import OpenResult
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    from climgui.data.source import Source, VariableInfo

_PLACES = ("point", "box", "site")
DEFINING = ("derive", "rename")
ADDED = "with_"  # the option that adds other files' variables

SourceOrigin = tuple[Path, ...] | OpenResult  # files or folders, or the result whose series a source is


def name_of(origin: SourceOrigin) -> str:
    if isinstance(origin, OpenResult):
        return f"Series of {origin.name}"
    return origin[0].name + (f" and {len(origin) - 1} more" if len(origin) > 1 else "")


def data_of(origin: SourceOrigin) -> tuple[str, ...] | Result:
    """As options and the layers below the window take it."""
    return origin.result if isinstance(origin, OpenResult) else tuple(map(str, origin))


def files_of(paths: Sequence[Path]) -> tuple[Path, ...]:
    """The data files that files and folders stand for, as far as they are still there. This lists the folders."""
    from climgui.io.formats.finding import data_files

    files: list[Path] = []
    for path in paths:
        with suppress(ClimguiError, OSError):
            files += data_files([path])
    return tuple(files)


def units_by_name(source: Source) -> dict[str, str]:
    return {name: info.units for name, info in source.all_variables.items()}


@dataclass(eq=False)
class OpenSource:
    """A source with what the user has set for it. Options are held as typed, and only where they are not defaults."""

    source: Source
    origin: SourceOrigin
    shown: str  # the variable on the map and in the series
    selection: dict[str, Any] = field(default_factory=dict)
    params: dict[str, dict[str, Any]] = field(default_factory=dict)  # by analysis
    styles: Styles = field(default_factory=dict)  # of its own views
    defined: Source = field(init=False)  # with the variables that the selection adds, as last checked

    def __post_init__(self) -> None:
        self.defined = self.source
        self.merging_notes: Sequence[str] = ()  # what was assumed in adding other files
        self.awaited_variable = ""  # to be shown once it is defined

    @property
    def name(self) -> str:
        return name_of(self.origin)

    @property
    def paths(self) -> tuple[Path, ...]:
        return () if isinstance(self.origin, OpenResult) else self.origin

    @property
    def files(self) -> tuple[Path, ...]:
        """The file of a saved result counts too, where it was opened as data."""
        return self.source.files or self.paths

    @property
    def variables(self) -> dict[str, VariableInfo]:
        return self.defined.all_variables

    @property
    def added(self) -> tuple[Input, ...]:
        """They go with every analysis, and are held as the options of an extract."""
        return self.params.get(EXTRACT.name, {}).get(ADDED, ())

    @added.setter
    def added(self, inputs: Sequence[Input]) -> None:
        self.params[EXTRACT.name] = {ADDED: tuple(inputs)}

    def ask_for(self, variable: str) -> None:
        """Show it now if it is there, and in any case once the selection's own variables are known."""
        self.awaited_variable = variable
        if variable in self.variables:
            self.shown = variable

    def select(self, changes: Mapping[str, Any]) -> None:
        """A new place replaces the one before, of whatever kind."""
        changes = dict(changes)
        self.added = changes.pop(ADDED, self.added)
        moved = any(changes.get(place) for place in _PLACES)
        kept = {name: value for name, value in self.selection.items() if not (moved and name in _PLACES)}
        self.selection = kept | changes

    def set_params(self, analysis: str, values: Mapping[str, Any]) -> None:
        """A carried option that this changes, such as a window's limits, changes in every form that has it."""
        before, self.params[analysis] = self.params.get(analysis, {}), dict(values)
        changed = [name for name in _carried_by(analysis) if values.get(name) != before.get(name)]
        for other in all_analyses():
            for name in _carried_by(other).intersection(changed):
                self.params[other] = {key: value for key, value in self.params.get(other, {}).items() if key != name}
                if name in values:
                    self.params[other][name] = values[name]

    def carried(self, analysis: str) -> dict[str, Any]:
        """The values of that form's carried options."""
        return {name: value for name, value in self.params.get(analysis, {}).items() if name in _carried_by(analysis)}

    def carry_from(self, other: OpenSource) -> None:
        """For the series of a result of `other`. A value that names a variable which they lack stays behind."""
        lacking = [re.escape(name) for name in other.variables.keys() - self.variables.keys()]
        named = re.compile(rf"(?<!\w)({'|'.join(lacking)})(?![\w(])")
        for analysis in other.params:
            suited = {name: v for name, v in other.carried(analysis).items() if not (lacking and named.search(str(v)))}
            if suited:
                self.params[analysis] = suited | self.params.get(analysis, {})

    def replace_result(self, before: Result, after: Result) -> None:
        """In the forms that build on it."""
        for values in self.params.values():
            values |= {name: _with_result(value, before, after) for name, value in values.items()}

    def options_for(self, analysis: str) -> dict[str, Any]:
        """What a run is given. A field that the form has hidden must not act unseen."""
        declared = options_of(all_analyses()[analysis].params)
        values = {option.name: option.default for option in declared} | self.params.get(analysis, {})
        values[ADDED] = self.added
        return self.selection | {option.name: values[option.name] for option in declared if option.applies(values)}

    @property
    def on_grid(self) -> bool:
        """Cells that lie in no rows, as on a reduced grid, come as sites without names."""
        dims = self.variables[self.shown].dims
        return "lat" in dims or "y" in dims or ("site" in dims and not self.source.sites)

    @cached_property
    def site_positions(self) -> dict[str, tuple[float, float]]:
        lat, lon = self.source.lat, self.source.lon
        if lat is None or lon is None or lat.shape != (len(self.source.sites),):
            return {}
        return dict(zip(self.source.sites, zip(lat.tolist(), lon.tolist(), strict=True), strict=True))

    def made(self, result: Result) -> bool:
        """Whether these are the result's data, read in the same way."""
        record, source = result.provenance.data, self.source
        if source.result:
            same_data = source.result.provenance.fingerprint == record.fingerprint
        else:
            same_data = paths_of(record) == source.files
        # A result of format 1 keeps flagged values, and still belongs to the source that its project opens.
        reading = ReadOptions(**record.reading).replace(keep_flagged=source.read_options.keep_flagged)
        return same_data and reading == source.read_options


def open_source(origin: SourceOrigin, reading: ReadOptions, progress: Progress) -> OpenSource:
    from climgui.analyses import run

    if not isinstance(origin, OpenResult):
        origin = tuple(path.expanduser().absolute() for path in origin)
    source = run.open_source(data_of(origin), reading, progress)
    return OpenSource(source, origin, source.default_variables[0])


def paths_of(record: InputRecord) -> tuple[Path, ...]:
    return tuple(Path(file.path) for file in record.files)


def _carried_by(analysis: str) -> set[str]:
    known = all_analyses()
    return (
        {option.name for option in options_of(known[analysis].params) if option.carried} if analysis in known else set()
    )


def _with_result(value: Any, before: Result, after: Result) -> Any:
    """An option's value with one result in the place of another."""
    if isinstance(value, tuple):
        return tuple(_with_result(each, before, after) for each in value)
    if isinstance(value, Input) and value.data is before:
        return Input(after, **value.options)
    return after if value is before else value


def as_tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    """Options that have been through JSON, as the forms hold them."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """An analysis's parameters, and the selection."""
    options = as_tuples(options)
    selection = {o.name: options[o.name] for o in options_of(Selection) if o.name in options}
    return {name: value for name, value in options.items() if name not in selection}, selection
