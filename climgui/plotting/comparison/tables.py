"""Two tables row by row."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from climgui.core.formatting import listed
from climgui.core.views import (
    Axis,
    Table,
)
from climgui.plotting.comparison.matching import (
    Incomparable,
    Pairing,
    check_units,
    less,
    shared_title,
)
from climgui.plotting.estimates import estimates_in
from climgui.plotting.table import columns_of, row_count


def _matched_rows(first: Table, second: Table) -> tuple[list[str], list[dict[tuple[str, ...], int]]]:
    """The leading columns that name a row, and each table's rows by those names."""
    tables = [{column.name: column for column in columns_of(table)} for table in (first, second)]
    keys: list[str] = []
    for name, column in tables[0].items():
        if name not in tables[1] or (keys and estimates_in(column.values)):
            break
        keys.append(name)
        rows = [
            {tuple(str(columns[key].value(row)) for key in keys): row for row in range(row_count(table))}
            for columns, table in zip(tables, (first, second), strict=True)
        ]
        if [len(own) for own in rows] == [row_count(first), row_count(second)]:
            return keys, rows
    raise Incomparable("The rows of the two tables cannot be matched. Look at them side by side.")


def _cells(table: Table, name: str, rows: Sequence[int | None]) -> list[Any]:
    values = next(column for column in columns_of(table) if column.name == name)
    return [None if row is None else values.value(row) for row in rows]


def _either(first: list[Any], second: list[Any]) -> list[Any]:
    return [two if one is None else one for one, two in zip(first, second, strict=True)]


def _every_row(first: Table, second: Table, pairing: Pairing) -> tuple[dict[str, list[Any]], list[list[int | None]]]:
    """The columns that name the rows of both tables, and where each table has those rows."""
    keys, rows = _matched_rows(first, second)
    pairing.note_unpaired("Rows", *({key: ", ".join(key) for key in own} for own in rows))
    places = [[own.get(key) for key in rows[0] | rows[1]] for own in rows]
    return {key: _either(_cells(first, key, places[0]), _cells(second, key, places[1])) for key in keys}, places


def tables_together(first: Table, second: Table, pairing: Pairing) -> Table:
    columns, places = _every_row(first, second, pairing)
    keys = list(columns)
    for heading in dict.fromkeys(column.name for table in (first, second) for column in columns_of(table)):
        for table, at, name in zip((first, second), places, pairing.names, strict=True):
            if heading not in keys and any(column.name == heading for column in columns_of(table)):
                columns[f"{name}: {heading}"] = _cells(table, heading, at)
    return Table(shared_title(first, second), columns)


def table_difference(first: Table, second: Table, title: str, pairing: Pairing) -> Table:
    """A row that only one table has stays, without numbers."""
    columns, places = _every_row(first, second, pairing)
    ours, theirs = ({each.name: each.name for each in columns_of(table)} for table in (first, second))
    pairing.note_unpaired("Columns", ours, theirs)
    worded, has_numbers = [], False
    for heading in [name for name in ours if name in theirs and name not in columns]:
        cells = _cells(first, heading, places[0]), _cells(second, heading, places[1])
        before, after = map(_values, cells)
        if heading == "Units":
            for units in (pair for pair in zip(*cells, strict=True) if None not in pair):
                check_units(*(Axis(units=str(each)) for each in units))
            columns[heading] = _either(*cells)
        elif np.isfinite(change := less(after, before, _units_in(heading))).any():
            columns[heading], has_numbers = [float(f"{value:.10g}") for value in change], True
            if any(
                cell and not estimates_in([cell]) and cell != "–" for cell in _either(*cells) if isinstance(cell, str)
            ):
                worded.append(heading)
        else:
            worded.append(heading)
    if not has_numbers:
        raise Incomparable("The two tables have no numbers in common. Overlay them instead.")
    if worded:
        pairing.note(f"Words and empty cells cannot be subtracted, in: {listed(worded, 6)}.")
    return Table(title, columns)


def _values(cells: list[Any]) -> list[float]:
    """NaN for words, such as why a figure was refused."""
    return [found[0].value if (found := estimates_in([cell])) else np.nan for cell in cells]


def _units_in(heading: str) -> str:
    found = re.search(r"\(([^()]*)\)$", heading)
    return found[1] if found else ""
