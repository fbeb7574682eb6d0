"""Tables that do not have one column for each variable."""

import csv
import io
import itertools
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from climgui.cf.calendars import MONTH_NAMES
from climgui.core.errors import ClimguiError
from climgui.io.tables.cells import Column
from climgui.io.tables.findings import Findings, listed
from climgui.io.tables.keys import Key
from climgui.io.tables.lines import split_line
from climgui.io.tables.vocabulary import is_date, is_number, month_number, names_part, plain_name


def months_down(columns: list[Column], findings: Findings) -> list[Column]:
    """A row for each year and a column for each month becomes one monthly series."""
    if len(columns) == 13 and not any(column.title for column in columns) and _counts_years(columns[0]):
        columns = [replace(c, title=title) for c, title in zip(columns, ("year", *MONTH_NAMES), strict=True)]
    months = [c for c in columns[:30] if re.fullmatch(r"[^\W\d]+\.?", c.title) and month_number(c.title)][:12]
    year = next((c for c in columns[:4] if names_part(c.title, "year") or not c.title), None)
    if year is None or [month_number(column.title) for column in months] != list(range(1, 13)):
        return columns
    before = [column for column in columns if column.number < months[0].number]
    rows = len(year.cells)
    order = np.arange(12 * rows).reshape(12, rows).T.ravel()
    values = pa.chunked_array([chunk for month in months for chunk in month.cells.chunks]).take(order)
    numbers = pa.chunked_array([pa.array(order // rows + 1).cast(pa.string())])
    after = [column.label for column in columns if column not in before + months]
    findings.notes.append(
        "The twelve columns of months are read as one series, named value."
        + f" Left out: {listed(after)}." * bool(after)
    )
    repeated = [replace(c, title="year" if c is year else c.title, parsed=c.cells.take(order % rows)) for c in before]
    first = months[0]
    return [
        *repeated,
        Column("month", "", first.number, numbers),
        Column("value", first.units, first.number + 1, values),
    ]


def _counts_years(column: Column) -> bool:
    years = [int(cell) for cell in column.sample if re.fullmatch(r"[12]\d{3}", cell)]
    return len(years) > 1 and bool((np.diff(years) == 1).all())


def has_time_across(lines: list[str], separator: str) -> bool:
    """Whether the first line holds the dates, and each further line a series."""
    rows = [split_line(line, separator) for line in lines[:2]]
    return (
        len(rows) == 2 and len(rows[0]) > 3 and all(map(is_date, rows[0][1:9])) and not any(map(is_date, rows[1][:9]))
    )


def transposed(text: bytes, separator: str, findings: Findings) -> bytes:
    findings.notes.append("Time runs along the first line, so each further line is read as a variable.")
    rows = [split_line(line, separator) for line in text.decode().split("\n") if line.strip()]
    rows[0][0] = "time"
    turned = io.StringIO()
    csv.writer(turned, delimiter=separator, lineterminator="\n").writerows(itertools.zip_longest(*rows, fillvalue=""))
    return turned.getvalue().encode()


def elements_across(columns: list[Column], element: Key, findings: Findings) -> list[Column]:
    """A column that names the variable, beside one of values, becomes a column for each variable."""
    numeric = [column for column in columns if column.mostly(is_number)]
    named = [column for column in numeric if re.search("value|wert|valeur|result", plain_name(column.title))]
    if len(named or numeric) != 1:
        raise ClimguiError(
            "a column names the variables, but which one holds their values is unclear. Name it 'value'."
        )
    (value,) = named or numeric
    units = next((column for column in columns if plain_name(column.title) in ("unit", "units")), None)
    findings.notes.append(f"{value.label} is read as one variable for each of {listed(element.labels)}.")
    spread = []
    for number, label in enumerate(element.labels):
        own = element.index == number
        stated = units.text[int(own.argmax())].as_py() if units else value.units
        spread.append(Column(str(label), stated, value.number, pc.if_else(own, value.cells, "")))
    return spread
