"""Delimited text, aligned text and spreadsheets. `reader` holds the steps in order."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from climgui.cf.calendars import format_times
from climgui.cf.quantities import axis_of
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import calendar_of
from climgui.io.layout.fields import meanings_of
from climgui.io.read_options import ReadOptions
from climgui.io.tables.findings import Findings
from climgui.io.tables.reader import read_dataset

_PREVIEW_BYTES = 2_000_000
_PREVIEW_LINES, _PREVIEW_ROWS, _PREVIEW_COLUMNS = 60, 20, 100


@dataclass(frozen=True)
class TableFile:
    data: xr.Dataset  # as `Source.read` gives it: on `time`, with any of `member`, `site` or `lat, lon`
    notes: tuple[str, ...]  # what was assumed or left out, in words
    unchanging: xr.Dataset  # columns of one word throughout, which are labels only beside a file where they vary


@dataclass(frozen=True)
class Preview:
    """For the import dialog. It is given even where reading fails, so that the user can correct it."""

    lines: tuple[str, ...]  # the file's first lines as they are
    columns: dict[str, list[str]]  # the first rows as understood
    assumed: dict[str, object]  # by field of `ReadOptions`
    notes: tuple[str, ...]
    error: ClimguiError | None


def read_table(path: Path, reading: ReadOptions) -> TableFile:
    findings = Findings()
    data = read_dataset(Path(path), reading, findings)
    sole = _unchanging(data)
    return TableFile(data.drop_vars(sole), tuple(findings.notes), data[sole])


def _unchanging(data: xr.Dataset) -> list[str]:
    return [str(name) for name, variable in data.variables.items() if len(meanings_of(variable.attrs)) == 1]


def preview_table(path: Path, reading: ReadOptions) -> Preview:
    """Reads only the start of a large file."""
    findings, columns, error = Findings(), {}, None
    try:
        data = read_dataset(Path(path), reading, findings, _PREVIEW_BYTES)
        columns = _first_rows(data.drop_vars(_unchanging(data)))
    except ClimguiError as refusal:
        error = refusal.with_traceback(None)
    if findings.partial:
        findings.notes.append("This preview and its counts cover only the start of the file.")
    lines = tuple(line[:2000] for line in findings.lines[:_PREVIEW_LINES])
    return Preview(lines, columns, findings.assumed, tuple(findings.notes), error)


def _first_rows(data: xr.Dataset) -> dict[str, list[str]]:
    shown = [data[name] for name in list(data.data_vars)[:_PREVIEW_COLUMNS]]
    shape = shown[0].shape
    places = np.unravel_index(np.arange(min(_PREVIEW_ROWS, shown[0].size)), shape)
    columns = {}
    for dim, place in zip(shown[0].dims, places, strict=True):
        labels = data[dim].to_numpy()[place]
        columns[str(dim)] = list(map(str, format_times(labels, calendar_of(data)) if dim == "time" else labels))
    for variable in shown:
        meanings = variable.attrs.get("flag_meanings", "").split()
        columns[axis_of(variable).title] = [
            "" if np.isnan(value) else meanings[int(value)] if meanings else f"{value:.10g}"
            for value in variable.to_numpy()[places]
        ]
    return columns
