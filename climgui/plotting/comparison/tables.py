"""Two tables row by row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from climgui.core.views import (
    Axis,
    Table,
)
from climgui.plotting.comparison.matching import (
    Incomparable,
    Names,
    check_units,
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


def tables_together(first: Table, second: Table, names: Names) -> Table:
    keys, rows = _matched_rows(first, second)
    every = list(rows[0] | rows[1])
    places = [[own.get(key) for key in every] for own in rows]
    columns: dict[str, list[Any]] = {}
    for key in keys:
        pairs = zip(_cells(first, key, places[0]), _cells(second, key, places[1]), strict=True)
        columns[key] = [two if one is None else one for one, two in pairs]
    for heading in dict.fromkeys(column.name for table in (first, second) for column in columns_of(table)):
        for table, at, name in zip((first, second), places, names, strict=True):
            if heading not in keys and any(column.name == heading for column in columns_of(table)):
                columns[f"{name}: {heading}"] = _cells(table, heading, at)
    return Table(shared_title(first, second), columns)


def table_difference(first: Table, second: Table, title: str) -> Table:
    keys, (ours, theirs) = _matched_rows(first, second)
    shared = [key for key in ours if key in theirs]
    one, two = [ours[key] for key in shared], [theirs[key] for key in shared]
    headings = [[column.name for column in columns_of(table)] for table in (first, second)]
    columns, count = {key: _cells(first, key, one) for key in keys}, 0
    for heading in (name for name in headings[0] if name in headings[1] and name not in keys):
        cells = _cells(first, heading, one), _cells(second, heading, two)
        before, after = map(estimates_in, cells)
        if heading == "Units":
            for units in zip(*cells, strict=True):
                check_units(*(Axis(units=str(each)) for each in units))
            columns[heading] = cells[0]
        elif before and after:
            columns[heading] = [float(f"{b.value - a.value:.10g}") for a, b in zip(before, after, strict=True)]
            count += 1
    if not count:
        raise Incomparable("The two tables have no numbers in common. Overlay them instead.")
    return Table(f"{title}, values only", columns)
