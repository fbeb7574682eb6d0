"""The steps from a file to a dataset, in order."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import xarray as xr

from climgui.cf.calendars import calendar_named
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.io.read_options import ReadOptions
from climgui.io.tables import preamble, reshaping
from climgui.io.tables.assembly import assemble
from climgui.io.tables.cells import Column, read_columns
from climgui.io.tables.findings import Findings, listed
from climgui.io.tables.fixed_formats import as_plain_table
from climgui.io.tables.keys import Keys, find_keys
from climgui.io.tables.layout import Layout, find_layout
from climgui.io.tables.lines import head_lines
from climgui.io.tables.noaa import with_noaa_units
from climgui.io.tables.numerals import decimal_mark, matches
from climgui.io.tables.row_times import read_times, timed_rows
from climgui.io.tables.text import load_text
from climgui.io.tables.time_columns import TimeColumns, find_time_columns
from climgui.io.tables.variables import VariableReader
from climgui.io.tables.workbook import is_workbook, load_sheet
from climgui.io.tables.zones import in_utc


def read_dataset(path: Path, reading: ReadOptions, findings: Findings, limit: int | None = None) -> xr.Dataset:
    """With `limit`, only about that many bytes are read."""
    try:
        reading = _with_sidecar(path, reading)
        layout, columns = _load(path, reading, findings, limit)
        return _interpret(layout, columns, reading, findings)
    except ClimguiError as error:
        raise ClimguiError(f"{path.name}: {error}") from None
    except OSError as error:
        raise ClimguiError(f"{path.name} cannot be read: {error.strerror}. Check its name and permissions.") from None


def _with_sidecar(path: Path, reading: ReadOptions) -> ReadOptions:
    """A table saved by climgui has its calendar beside it, and no codes for missing values."""
    try:
        record = json.loads(path.with_name(path.name + ".json").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return reading
    if not isinstance(record, dict) or "provenance" not in record:
        return reading
    calendar = calendar_named(str(record["calendar"])) if record.get("calendar") else None
    return reading.replace(calendar=reading.calendar or calendar, guess_missing=False)


def _load(path: Path, reading: ReadOptions, findings: Findings, limit: int | None) -> tuple[Layout, list[Column]]:
    if is_workbook(path):
        text = load_sheet(path, reading, findings, only_start=limit is not None)
        reading = reading.replace(separator="comma")
    else:
        text = as_plain_table(load_text(path, reading, findings, limit))
    findings.lines = head_lines(text)
    layout = find_layout(findings.lines, reading, findings)
    if reshaping.has_time_across(findings.lines, layout.separator):
        text = reshaping.transposed(text, layout.separator, findings)
        layout = find_layout(head_lines(text), reading.replace(header_row=1), findings)
    columns, remarks = read_columns(text, layout, reading.decimal == "comma", findings)
    layout = replace(layout, preamble=layout.preamble + remarks[:100])  # a footer may describe the columns too
    return layout, with_noaa_units(reshaping.months_down(columns, findings), findings)


def _interpret(layout: Layout, columns: list[Column], reading: ReadOptions, findings: Findings) -> xr.Dataset:
    time, columns = _timed(find_time_columns(columns, reading), columns, findings)
    findings.assumed["time_column"] = tuple(column.title or str(column.number) for column in time.roles.values())
    if len(time.roles) > 1:
        findings.notes.append(f"Time is read from {listed(f'{c.label} ({role})' for role, c in time.roles.items())}.")
    decimal = decimal_mark(columns, layout.separator, reading.decimal)
    findings.assumed["decimal"] = "comma" if decimal.mark == "," else "point"
    times = read_times(time, decimal, reading, findings)
    keys = find_keys(columns, times.seconds, decimal, reading, findings)
    seconds = in_utc(times, reading.time_zone, keys.series, findings)
    if not reading.time_zone and times.offsets is None and (zone := preamble.stated_zone(layout.preamble)):
        findings.notes.append(f"The file names the zone {zone}. Times stay as written; --time-zone converts them.")
    _locate(keys, layout, reading, findings)
    columns = [column for column in columns if column not in keys.used + keys.spare]
    if keys.element:
        columns = reshaping.elements_across(columns, keys.element, findings)
    variables = VariableReader(layout.preamble, decimal, reading, findings).read(columns, keys.spare)
    return assemble(variables, seconds, times.calendar, keys, reading.site_column == "none", findings)


def _timed(time: TimeColumns, columns: list[Column], findings: Findings) -> tuple[TimeColumns, list[Column]]:
    """The time columns and the others, without the rows that have no time."""
    others = [column for column in columns if column not in time.roles.values()]
    kept = timed_rows(time, findings)
    if kept is None:
        return time, others
    _check_untimed(time.leading, others, ~kept, findings)
    roles = {role: column.rows(kept) for role, column in time.roles.items()}
    return replace(time, roles=roles), [column.rows(kept) for column in others]


def _check_untimed(time: Column, others: list[Column], untimed: np.ndarray, findings: Findings) -> None:
    stamps = time.text.filter(untimed)
    is_header = pc.equal(stamps, time.title).to_numpy() & bool(time.title)
    has_values = np.zeros(len(stamps), bool)
    for column in others:
        cells = column.rows(untimed).text
        has_values |= matches(cells, r"\d")
        if changed := {cell.lower() for cell in cells.filter(is_header).to_pylist()} - {column.title.lower()}:
            raise ClimguiError(
                f"a second header has {changed.pop()!r} in place of {column.label}. Save each table as its own file."
            )
    if lost := int((has_values & matches(stamps, "^$")).sum()):
        findings.notes.append(f"Left out {counted(lost, 'row')} with values but an empty {time.label}.")


def _locate(keys: Keys, layout: Layout, reading: ReadOptions, findings: Findings) -> None:
    if "site" in keys.dims and not keys.positions:
        listed_sites = preamble.location_table(layout.preamble, layout.separator)
        if all(label in listed_sites for label in keys.dims["site"].labels):
            lat, lon = np.array([listed_sites[label] for label in keys.dims["site"].labels]).T
            keys.positions = {"lat": lat, "lon": lon}
    if keys.dims.keys() & {"site", "lat"}:
        return
    position = reading.position or (None if keys.positions else preamble.position_in(layout.preamble, layout.separator))
    if position:
        keys.positions = {"lat": np.array(position[0]), "lon": np.array(position[1])}
    if keys.positions:
        findings.assumed["position"] = tuple(float(angle) for angle in keys.positions.values())
