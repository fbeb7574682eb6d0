"""The reading of tables: delimited text, aligned text, spreadsheets and DataFrames.

A file becomes text (`text`, `workbooks`), and the text becomes columns (`lines`, `layout`, `rows`, `conventions`,
`noaa`); a DataFrame has them already (`frames`). The columns then give the times (`time_columns`, `times`,
`guessed_dates`, `zones`), the sites and members (`dimensions`, `positions`) and the variables (`variables`,
`descriptions`, `quality`). `assembly` lays those out, and the outcome is a `table_data.TableFile`. `batches` parses
many small files together.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from climgui.cf.calendars import NO_TIME, calendar_named, format_times
from climgui.cf.quantities import units_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.core.timestamps import calendar_of
from climgui.core.views import Axis
from climgui.io.layout.fields import meanings_of
from climgui.io.read_options import ReadOptions
from climgui.io.sidecars import read_sidecar, record_of_table, sidecar_path
from climgui.io.tables.assembly import assemble
from climgui.io.tables.cells import Findings, TableColumn, decimal_mark
from climgui.io.tables.conventions import (
    as_plain_table,
    has_time_across,
    months_down,
    transposed,
    with_dssat_units,
    with_dwd_units,
)
from climgui.io.tables.descriptions import Descriptions, split_description
from climgui.io.tables.dimensions import elements_across, find_dimensions
from climgui.io.tables.guessed_dates import question_guesses
from climgui.io.tables.intervals import with_stated_intervals
from climgui.io.tables.layout import TableLayout, find_layout
from climgui.io.tables.lines import head_lines
from climgui.io.tables.noaa import with_noaa_units
from climgui.io.tables.positions import locate
from climgui.io.tables.quality import with_failures_marked
from climgui.io.tables.rows import read_columns
from climgui.io.tables.table_data import TableData, TableFile, TableVariable
from climgui.io.tables.text import load_text
from climgui.io.tables.time_columns import NoTimeColumn, find_time_columns, without_untimed_rows
from climgui.io.tables.times import read_times
from climgui.io.tables.variables import VariableReader
from climgui.io.tables.workbooks import is_workbook, load_sheet
from climgui.io.tables.zones import in_utc, stated_zone

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_PREVIEW_BYTES = 2_000_000
_PREVIEW_LINES, _PREVIEW_ROWS, _PREVIEW_COLUMNS = 60, 20, 100


@dataclass(frozen=True)
class Preview:
    """For the import dialog. It is given even where reading fails, so that the user can correct it."""

    lines: tuple[str, ...]  # the file's first lines as they are
    columns: dict[str, list[str]]  # the first rows as understood
    assumed: dict[str, object]  # by field of `ReadOptions`
    notes: tuple[str, ...]
    error: ClimguiError | None
    variables: tuple[str, ...] = ()  # their names, which the columns' headings have units beside


def read_table(path: Path, reading: ReadOptions) -> TableFile:
    """The variables of a text file or workbook, in float64, with what was assumed in reading them."""
    findings = Findings()
    return _as_table(_read_data(Path(path), reading, findings), findings)


def table_from_frame(frame: pd.DataFrame | pd.Series, reading: ReadOptions) -> TableFile:
    """What `read_table` would give for the frame's file, except that float32 stays float32. The frame is not changed.

    The time is in the index, in a level of it or in columns. `frame.attrs["units"]` may give units by column.
    """
    from climgui.io.tables.frames import frame_columns

    findings = Findings()
    columns, reading = frame_columns(frame, reading, findings)
    try:
        return _as_table(_interpret(columns, [], ",", reading, findings), findings)
    except NoTimeColumn as error:
        remedy = "Or make its index a DatetimeIndex, as in frame.index = pandas.to_datetime(dates)."
        raise ClimguiError(f"its index has no dates, and {error} {remedy}", *error.options) from None


def _as_table(data: TableData, findings: Findings) -> TableFile:
    sole = [name for name, variable in data.variables.items() if len(meanings_of(variable.attrs)) == 1]
    if not sole:
        return TableFile(data, tuple(findings.notes))
    varying = data.only(name for name in data.variables if name not in sole)
    return TableFile(varying, tuple(findings.notes), data.only(sole))


def preview_table(path: Path, reading: ReadOptions) -> Preview:
    """Reads only the start of a large file."""
    findings, columns, names, error = Findings(), {}, [], None
    try:
        data = _as_table(_read_data(Path(path), reading, findings, _PREVIEW_BYTES), findings).data
        names = list(data.variables)[:_PREVIEW_COLUMNS]
        columns = _first_rows(data.only(names).to_dataset())
    except ClimguiError as refusal:
        error = refusal.with_traceback(None)
    if findings.partial:
        findings.notes.append("This preview and its counts cover only the start of the file.")
    lines = tuple(line[:2000] for line in findings.lines[:_PREVIEW_LINES])
    return Preview(lines, columns, findings.assumed, tuple(findings.notes), error, tuple(names))


def _first_rows(data: xr.Dataset) -> dict[str, list[str]]:
    shown = list(data.values())
    shape = shown[0].shape
    places = np.unravel_index(np.arange(min(_PREVIEW_ROWS, shown[0].size)), shape)
    columns = {}
    for dim, place in zip(shown[0].dims, places, strict=True):
        labels = data[dim].to_numpy()[place]
        columns[str(dim)] = list(map(str, format_times(labels, calendar_of(data)) if dim == "time" else labels))
    for variable in shown:
        meanings = variable.attrs.get("flag_meanings", "").split()
        columns[Axis(str(variable.name), units_of(variable)).title] = [
            "" if np.isnan(value) else meanings[int(value)] if meanings else f"{value:.10g}"
            for value in variable.to_numpy()[places]
        ]
    return columns


def _read_data(path: Path, reading: ReadOptions, findings: Findings, limit: int | None = None) -> TableData:
    """With `limit`, only about that many bytes are read."""
    try:
        reading = _with_sidecar(path, reading, findings)
        layout, columns = _load(path, reading, findings, limit)
        return _interpret(columns, layout.preamble, layout.separator, reading, findings)
    except ClimguiError as error:
        raise error.about(path.name) from None
    except OSError as error:
        raise ClimguiError(f"{path.name} cannot be read: {error.strerror}. Check its name and permissions.") from None


def _with_sidecar(path: Path, reading: ReadOptions, findings: Findings) -> ReadOptions:
    """A table saved by climgui has its calendar beside it, and no codes for missing values."""
    if not (record := record_of_table(path)):
        if read_sidecar(sidecar_path(path)):
            findings.notes.append(f"{path.name}.json is not used: it is of another table, or of this before an edit.")
        return reading
    calendar = calendar_named(str(record["calendar"])) if record.get("calendar") else None
    return reading.replace(calendar=reading.calendar or calendar, guess_missing=False)


def _load(
    path: Path, reading: ReadOptions, findings: Findings, limit: int | None
) -> tuple[TableLayout, list[TableColumn]]:
    if is_workbook(path):
        text = load_sheet(path, reading, findings, only_start=limit is not None)
        reading = reading.replace(separator="comma")
    else:
        text = as_plain_table(load_text(path, reading, findings, limit))
    findings.lines = head_lines(text)
    layout = find_layout(findings.lines, reading, findings)
    if has_time_across(findings.lines, layout.separator):
        text = transposed(text, layout.separator, findings)
        layout = find_layout(head_lines(text), reading.replace(header_row=1), findings)
    columns, remarks = read_columns(text, layout, reading.decimal == "comma", findings)
    layout = replace(layout, preamble=layout.preamble + remarks[:100])  # a footer may describe the columns too
    return layout, columns


def _interpret(
    columns: list[TableColumn], preamble: list[str], separator: str, reading: ReadOptions, findings: Findings
) -> TableData:
    """The steps that a file and a DataFrame share. `preamble` is the text above the table."""
    described = Descriptions(preamble, [column.title for column in columns])
    columns = with_dwd_units(with_dssat_units(with_noaa_units(months_down(columns, findings), findings)))
    columns = with_failures_marked(columns, described)
    columns = [_with_time_units(column, described) for column in columns]
    time, columns = without_untimed_rows(find_time_columns(columns, reading), columns, findings)
    findings.assumed["time_column"] = tuple(column.title or str(column.number) for column in time.roles.values())
    if len(time.roles) > 1:
        findings.notes.append(f"Time is read from {listed(f'{c.label} ({role})' for role, c in time.roles.items())}.")
    decimal = decimal_mark(columns, separator, reading.decimal)
    findings.assumed["decimal"] = "comma" if decimal.mark == "," else "point"
    times = read_times(time, decimal, reading, findings)
    question_guesses(times, columns, preamble, findings)
    keys = find_dimensions(columns, times.seconds, decimal, reading, findings)
    locate(keys, preamble, separator, reading, findings)
    columns = [column for column in columns if column not in keys.used + keys.spare]
    if keys.element:
        columns = elements_across(columns, keys.element, findings)
    columns = with_stated_intervals(columns, time, preamble, separator)
    variables = VariableReader(described, decimal, reading, findings).read(columns, keys.spare)
    seconds = in_utc(times, reading.time_zone, keys.series, partial(_filled_rows, variables), findings)
    if not reading.time_zone and times.offsets is None and (zone := stated_zone(preamble)):
        findings.notes.append(f"The file names the zone {zone}. Times stay as written unless a time zone is stated.")
    if not (kept := seconds != NO_TIME).all():
        findings.notes.append(f"Left out {counted(int((~kept).sum()), 'empty row')} at times that the clocks skipped.")
        variables = {name: replace(variable, values=variable.values[kept]) for name, variable in variables.items()}
        seconds, keys = seconds[kept], keys.rows(kept)
    return assemble(variables, seconds, times.calendar, keys, reading.site_column == "none", findings)


def _with_time_units(column: TableColumn, described: Descriptions) -> TableColumn:
    """A line such as `# time: days since 1950-01-01` settles what the column counts."""
    description = described.of(column.title)
    if " since " in description and " since " in (units := split_description(description)[1]):
        return replace(column, units=units)
    return column


def _filled_rows(variables: dict[str, TableVariable]) -> np.ndarray:
    numbers = (variable.values for variable in variables.values() if not meanings_of(variable.attrs))
    return np.logical_or.reduce([~np.isnan(values) for values in numbers])
