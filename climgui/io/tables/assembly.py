"""A table's rows laid out by time, site, member and cell. Rows that repeat one of those are merged."""

import math

import numpy as np

from climgui.cf.calendars import format_time
from climgui.cf.time_axis import sorted_distinct
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.core.machine import require_memory
from climgui.io.tables.cells import (
    Findings,
)
from climgui.io.tables.dimensions import Dimensions
from climgui.io.tables.table_data import TableData, TableVariable
from climgui.stats.circular import as_degrees, as_vectors


def assemble(
    variables: dict[str, TableVariable],
    seconds: np.ndarray,
    calendar: str,
    keys: Dimensions,
    may_average: bool,
    findings: Findings,
) -> TableData:
    if not keys.dims and (np.diff(seconds) > 0).all():
        times, dims = seconds, ["time"]
    else:
        times, index = np.unique(seconds, return_inverse=True)
        if not keys.dims and not keys.element and (np.diff(seconds) < 0).any():
            findings.notes.append("The rows are sorted by time.")
        axes = {"time": (index, len(times))} | {name: (key.index, len(key.labels)) for name, key in keys.dims.items()}
        dims = [name for name in ("member", "time", "site", "lat", "lon") if name in axes]
        shape = tuple(axes[name][1] for name in dims)
        size = 8 * math.prod(shape) * (len(variables) + 3)
        require_memory(
            size, f"laying it out by {' and '.join(dims)}", "Split the table, or check --site-column.", "site_column"
        )
        cells = np.ravel_multi_index([axes[name][0] for name in dims], shape)
        arrays, differing = _on_cells(variables, cells, math.prod(shape))
        arrays = {name: values.reshape(shape) for name, values in arrays.items()}
        _report_repeats(seconds, differing, calendar, may_average, findings)
        copies = len(cells) - int(np.count_nonzero(np.bincount(cells)))
        if copies and not differing.any() and not keys.element:
            findings.notes.append(f"Merged {counted(copies, 'repeated row')}.")
        variables = {name: TableVariable(arrays[name], variable.attrs) for name, variable in variables.items()}
    labels = {name: key.labels for name, key in keys.dims.items()}
    return TableData(variables, times, calendar, tuple(dims), labels, keys.positions)


def _on_cells(
    variables: dict[str, TableVariable], cells: np.ndarray, size: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The values in each cell, and which rows were averaged with one that differs."""
    shared = np.flatnonzero(np.bincount(cells, minlength=size)[cells] > 1)
    arrays, differing = {}, np.zeros(len(cells), bool)
    for name, variable in variables.items():
        laid = arrays[name] = np.full(size, np.nan, variable.values.dtype)
        laid[cells] = variable.values
        rows = shared[np.isfinite(variable.values[shared])]
        laid[cells[rows]] = variable.values[rows]
        unequal = np.isin(cells[rows], cells[rows][laid[cells[rows]] != variable.values[rows]])
        rows = rows[unequal]
        differing[rows] = True
        if rows.size and variable.attrs.get("quantity") != "label":
            targets, group = np.unique(cells[rows], return_inverse=True)
            laid[targets] = _means(variable.values[rows], group, variable.attrs.get("quantity") == "direction")
    return arrays, differing


def _means(values: np.ndarray, group: np.ndarray, is_direction: bool) -> np.ndarray:
    if not is_direction:
        return np.bincount(group, values) / np.bincount(group)
    vectors = as_vectors(values)
    return as_degrees(np.bincount(group, vectors.real) + 1j * np.bincount(group, vectors.imag))


def _report_repeats(
    seconds: np.ndarray, differing: np.ndarray, calendar: str, may_average: bool, findings: Findings
) -> None:
    averaged, times = sorted_distinct(seconds[differing]), len(sorted_distinct(seconds)) if differing.any() else 0
    examples = listed([format_time(time, calendar) for time in averaged[:6]])
    if len(averaged) > 6:
        examples += ", ..."
    if not may_average and differing.sum() > 2 and 4 * len(averaged) > times:
        raise ClimguiError(
            f"{len(averaged):,} of its {times:,} times have several rows with differing values ({examples}). Give the "
            "--site-column that tells them apart, or every --time-column. Times are kept to the second; "
            "--site-column none averages the rows that share one.",
            "site_column",
            "time_column",
        )
    if averaged.size:
        findings.notes.append(
            f"Rows that share a time are averaged at {counted(len(averaged), 'time')}: {examples}. "
            "If clocks went back then, state the time zone."
        )
