"""Tables that follow a convention of their own, rewritten with one named column for each variable.

These are EnergyPlus and GHCN-Daily files, whose columns are fixed and unnamed, and tables with months or dates along
the first line.
"""

import csv
import io
import itertools
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from climgui.core.durations import MONTH_NAMES
from climgui.core.formatting import listed
from climgui.io.tables.cells import Findings, TableColumn, is_date, month_number, names_part
from climgui.io.tables.lines import split_line
from climgui.io.tables.noaa import ghcn_daily_rows

# From the seventh column of an EnergyPlus weather file, each with its code for missing.
_ENERGYPLUS = {
    "dry bulb temperature (°C)": 99.9,
    "dew point temperature (°C)": 99.9,
    "relative humidity (%)": 999,
    "station pressure (Pa)": 999999,
    "extraterrestrial horizontal radiation (Wh/m2)": 9999,
    "extraterrestrial direct normal radiation (Wh/m2)": 9999,
    "horizontal infrared radiation (Wh/m2)": 9999,
    "global horizontal radiation (Wh/m2)": 9999,
    "direct normal radiation (Wh/m2)": 9999,
    "diffuse horizontal radiation (Wh/m2)": 9999,
    "global horizontal illuminance (lux)": 999999,
    "direct normal illuminance (lux)": 999999,
    "diffuse horizontal illuminance (lux)": 999999,
    "zenith luminance (cd/m2)": 9999,
    "wind direction (degrees)": 999,
    "wind speed (m/s)": 999,
    "total sky cover (tenths)": 99,
    "opaque sky cover (tenths)": 99,
    "visibility (km)": 9999,
    "ceiling height (m)": 99999,
    "weather observation flag": 9,
    "weather codes flag": 999999999,
    "precipitable water (mm)": 999,
    "aerosol optical depth": 0.999,
    "snow depth (cm)": 999,
    "days since snowfall (d)": 99,
    "albedo": 999,
    "liquid precipitation (mm)": 999,
}
_DSSAT = {"SRAD": "MJ m-2 d-1", "TMAX": "°C", "TMIN": "°C", "RAIN": "mm", "DEWP": "°C", "WIND": "km/d", "RHUM": "%"}
_ENERGYPLUS_HEAD = re.compile(rb"LOCATION,.*,(.*),(.*),.*,.*\n(?:.*\n){6}DATA PERIODS,\d+,1,.*\n")  # of hourly data


def as_plain_table(text: bytes) -> bytes:
    """Other text comes back as it is."""
    if rows := ghcn_daily_rows(text):
        return rows
    if head := _ENERGYPLUS_HEAD.match(text):
        return _energyplus(head, text[head.end() :].decode())
    return text


def _energyplus(head: re.Match[bytes], rows: str) -> bytes:
    lines = [head.expand(rb"Latitude: \1, Longitude: \2").decode(), ",".join(["year,month,day,hour", *_ENERGYPLUS])]
    for line in rows.splitlines():
        cells = line.split(",")
        values = zip(cells[6:], _ENERGYPLUS.values(), strict=False)
        lines.append(",".join(cells[:4] + ["" if _is_code(cell, code) else cell for cell, code in values]))
    return "\n".join([*lines, ""] if rows.endswith("\n") else lines).encode()


def _is_code(cell: str, code: float) -> bool:
    return bool(re.fullmatch(r"\s*\d*\.?\d+\s*", cell)) and float(cell) == code


def with_dssat_units(columns: list[TableColumn]) -> list[TableColumn]:
    """The weather files of the DSSAT crop models start with these columns. Other tables come back as they are."""
    if [column.title.lstrip("@") for column in columns[:5]] != ["DATE", "SRAD", "TMAX", "TMIN", "RAIN"]:
        return columns
    if not columns[0].mostly(re.compile(r"\d{5}|\d{7}").fullmatch):
        return columns
    return [replace(column, units=column.units or _DSSAT.get(column.title, "")) for column in columns]


def with_dwd_units(columns: list[TableColumn]) -> list[TableColumn]:
    """The DWD's station files give precipitation in mm without saying so. Other tables come back as they are."""
    if not any(column.title.strip() == "MESS_DATUM" for column in columns[:3]):
        return columns
    return [
        replace(c, units=c.units or "mm") if c.title.strip() in ("R1", "RS", "RSK", "RWS_10") else c for c in columns
    ]


def months_down(columns: list[TableColumn], findings: Findings) -> list[TableColumn]:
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
    left_out = f" Left out: {listed(after, 8)}." if after else ""
    findings.notes.append(f"The twelve columns of months are read as one series, named value.{left_out}")
    repeated = [replace(c, title="year" if c is year else c.title, parsed=c.cells.take(order % rows)) for c in before]
    first = months[0]
    return [
        *repeated,
        TableColumn("month", "", first.number, numbers),
        TableColumn("value", first.units, first.number + 1, values),
    ]


def _counts_years(column: TableColumn) -> bool:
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
