"""A run's inputs: each a source with its own read options and selection, under a role."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from climgui.core.errors import ClimguiError
from climgui.core.options import share_out
from climgui.core.progress import Progress
from climgui.core.provenance import InputRecord
from climgui.core.result import EDITED, Result
from climgui.data.selection import Selection
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from climgui.data.source import Source

FilePath: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = (
    "FilePath | Sequence[FilePath] | Source | Result | xr.Dataset | xr.DataArray | pd.DataFrame | pd.Series"
)


class Input:
    """Data for an option such as `composite_file`, with read options and a selection of their own.

    Args:
        data: Files or folders, an open source, an xarray or pandas object, or a result that has series.
        **options: Any read options and selection, as in `Input("rain.csv", time_zone="+01:00", var="rr")`.
    """

    def __init__(self, data: Data, /, **options: Any) -> None:
        reading, selection = share_out(options, "An input", ReadOptions, Selection)
        self.data: Any = as_paths(data) or data
        self.read_options, self.selection = ReadOptions(**reading), Selection(**selection)

    @property
    def options(self) -> dict[str, Any]:
        """Those that are not defaults."""
        return self.read_options.changed() | self.selection.changed()

    def __repr__(self) -> str:
        given = ", ".join(map(repr, as_paths(self.data))) or f"<{type(self.data).__name__}>"
        return f"Input({', '.join([given, *(f'{name}={value!r}' for name, value in self.options.items())])})"


@dataclass
class OpenInput:
    source: Source  # for further reads, such as the field behind a point's series
    selection: Selection
    reading_progress: Progress

    @cached_property
    def data(self) -> xr.Dataset:
        """The selection, read on first use, so that an analysis can refuse sooner or read in its own blocks."""
        return self.source.read(self.selection, self.reading_progress)


@dataclass
class Inputs(OpenInput):
    """What `compute` is given: the data, and under `roles` the inputs of each option of the kind "input"."""

    roles: Mapping[str, Sequence[OpenInput]] = field(default_factory=dict)


class Forecasting(NamedTuple):
    """What a forecast asks of added files: no value before it is known, but all of those whose future is."""

    target: str | None = None  # left out, the data's first variable
    known: tuple[str, ...] = ()
    predictors: tuple[str, ...] = ()  # of other variables nothing is noted


def as_paths(data: object) -> tuple[str, ...]:
    """Empty if `data` is anything but one or several paths."""
    items = data if isinstance(data, list | tuple) else (data,)
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return ()
    return tuple(map(os.fspath, items))


def open_source(data: Data, read_options: ReadOptions, progress: Progress) -> Source:
    from climgui.data.source import Source

    if isinstance(data, Source):
        if read_options.changed() and read_options != data.read_options:
            given = ", ".join(read_options.changed())
            raise ClimguiError(f"{data.name} is already open, so {given} comes too late. Give it on opening.")
        return data
    if isinstance(data, Result):
        return _series_of(data.as_seen(), read_options, progress)
    if (paths := as_paths(data)) or (isinstance(data, list | tuple) and not data):
        return Source.from_files(paths, read_options, progress)
    return Source.from_memory(data, read_options, progress=progress)


def _series_of(result: Result, read_options: ReadOptions, progress: Progress) -> Source:
    from climgui.data.source import Source

    if (series := result.series()) is None:
        raise no_series(result.path.name if result.path else "That", result.analysis)
    name = result.path.name if result.path else result.series_name()
    source = Source.from_memory(series, read_options, name, progress)
    # The provenance of an edited result would not give these numbers again.
    source.result = None if EDITED in result.notes else result
    return source


def no_series(subject: str, analysis: str) -> ClimguiError:
    return ClimguiError(
        f"{subject} is a result of {analysis}, which holds no series to take as data. Give the data that it was "
        "made from, and the result under the option that takes one."
    )


def record_source(role: str, source: Source, selection: Selection) -> InputRecord:
    """A source as provenance keeps it. This reads files or values to take their fingerprint."""
    from climgui.data.coverage import coverage
    from climgui.io.fingerprints import file_fingerprint, object_fingerprint

    options: dict[str, Any] = {"reading": source.read_options.to_json(), "selection": selection.to_json()}
    options |= coverage(source, selection) | {"credits": dict(source.credits)}
    if source.result:
        return record_result(role, source.result, **options)
    if source.held is not None:
        return InputRecord(role, source.name, object_fingerprint(source.held), **options)
    files = tuple(map(file_fingerprint, source.files))
    source.check_unchanged()  # a table is held in memory, and its old numbers must not get the new fingerprint
    return InputRecord.of_files(role, files, synthetic=source.synthetic, **options)


def record_result(role: str, result: Result, **options: Any) -> InputRecord:
    return InputRecord.of_result(role, result.provenance, str(result.path) if result.path else None, **options)
