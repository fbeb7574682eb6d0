"""Tables that follow a convention of their own, rewritten with one named column for each variable.

These are EnergyPlus and GHCN-Daily files, whose columns are fixed and unnamed; NOAA's station tables, which hold
tenths without saying so; and tables with months or dates along the first line.
"""

import csv
import io
import itertools
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from climgui.cf.calendars import MONTH_NAMES
from climgui.core.formatting import listed
from climgui.io.tables.cells import Findings, TableColumn, is_date, month_number, names_part
from climgui.io.tables.layout import split_line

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
_ENERGYPLUS_HEAD = re.compile(rb"LOCATION,.*,(.*),(.*),.*,.*\n(?:.*\n){6}DATA PERIODS,\d+,1,.*\n")  # of hourly data
_GHCN_MONTH = re.compile(rb"^([A-Z]{2}[\w-]{9})([12]\d{3}[01]\d)([A-Z]{2}[A-Z\d]{2})((?:[ \d-]{4}\d.{,3}){31})", re.M)

_DAILY_UNITS = {"TMAX|TMIN|TAVG|TOBS": "0.1 °C", "PRCP|EVAP": "0.1 mm", "SNOW|SNWD": "mm", "AWND|WSF[125G]": "0.1 m/s"}
_DAILY_TITLES = ("station", "date", "element", "value", "m_flag", "q_flag", "s_flag", "time of observation")
# The Integrated Surface Database: the place of a value among its codes, its name, and its code for missing.
_PACKED = {
    "WND": ((0, "wind_direction (degrees)", "999"), (3, "wind_speed (0.1 m/s)", "9999")),
    "CIG": ((0, "CIG (m)", "99999"),),
    "VIS": ((0, "VIS (m)", "999999"),),
    "TMP": ((0, "TMP (0.1 °C)", "+9999"),),
    "DEW": ((0, "DEW (0.1 °C)", "+9999"),),
    "SLP": ((0, "SLP (0.1 hPa)", "99999"),),
}


def as_plain_table(text: bytes) -> bytes:
    """Other text comes back as it is."""
    if _GHCN_MONTH.match(text):
        return _ghcn_daily(text)
    if head := _ENERGYPLUS_HEAD.match(text):
        return _energyplus(head, text[head.end() :].decode())
    return text


def _ghcn_daily(text: bytes) -> bytes:
    """A line of a .dly file is one month of one element, in 31 places of 8 characters."""
    return b"station,date,element,value,m_flag,q_flag,s_flag,status\n" + b"".join(
        b"%s,%s%02d,%s,%s,,,,\n" % (station, month, day + 1, element, value)
        for station, month, element, days in _GHCN_MONTH.findall(text)
        for day in range(31)
        if (value := days[8 * day : 8 * day + 5].strip()) != b"-9999"
    )


def _energyplus(head: re.Match[bytes], rows: str) -> bytes:
    lines = [head.expand(rb"Latitude: \1, Longitude: \2").decode(), ",".join(["year,month,day,hour", *_ENERGYPLUS])]
    for line in rows.splitlines():
        cells = line.split(",")
        values = zip(cells[6:], _ENERGYPLUS.values(), strict=False)
        lines.append(",".join(cells[:4] + ["" if _is_code(cell, code) else cell for cell, code in values]))
    return "\n".join([*lines, ""] if rows.endswith("\n") else lines).encode()


def _is_code(cell: str, code: float) -> bool:
    return bool(re.fullmatch(r"\s*\d*\.?\d+\s*", cell)) and float(cell) == code


def with_noaa_units(columns: list[TableColumn], findings: Findings) -> list[TableColumn]:
    """Other tables come back as they are."""
    return _daily_by_element(_daily_by_station(_unpacked(columns, findings)))


def _unpacked(columns: list[TableColumn], findings: Findings) -> list[TableColumn]:
    """Cells such as `+0123,1` hold a value and its quality code, and must not be taken for a decimal comma."""
    packed = [column for column in columns if column.title in _PACKED]
    if not any(c.title == "TMP" and c.mostly(lambda cell: re.fullmatch(r"[-+]\d{4},\w", cell)) for c in packed):
        return columns
    kept = [column for column in columns if column.number < packed[0].number]
    for column in packed:
        for place, title, code in _PACKED[column.title]:
            cells = pc.replace_substring_regex(column.cells, rf"^(?:[^,]*,){{{place}}}([^,]*).*", r"\1")
            kept.append(replace(column, title=title, parsed=pc.if_else(pc.equal(cells, code), "", cells)))
    findings.notes.append(f"Of NOAA's coded groups, only {listed(column.title for column in packed)} are read.")
    return kept


def _daily_by_station(columns: list[TableColumn]) -> list[TableColumn]:
    """GHCN-Daily. The archive pads its tenths to five places; the ordering service converts them and does not."""
    titles = {column.title for column in columns}

    def titled(column: TableColumn) -> TableColumn:
        if f"{column.title}_ATTRIBUTES" not in titles or not pc.any(pc.starts_with(column.cells, " ")).as_py():
            return column
        units = next((units for names, units in _DAILY_UNITS.items() if re.fullmatch(names, column.title)), "")
        return replace(column, units=units)

    return [titled(column) for column in columns]


def _daily_by_element(columns: list[TableColumn]) -> list[TableColumn]:
    """GHCN-Daily with one value in each row, often without a header."""
    patterns = (r"[A-Z]{2}[0-9A-Z][\w-]{8}", r"\d{8}", r"[A-Z]{2}[A-Z\d]{2}", r"-?\d+")
    is_like = (column.mostly(re.compile(pattern).fullmatch) for column, pattern in zip(columns, patterns, strict=False))
    if len(columns) != len(_DAILY_TITLES) or not all(is_like):
        return columns
    elements = columns[2].cells
    for names, units in _DAILY_UNITS.items():
        elements = pc.replace_substring_regex(elements, f"^({names})$", rf"\1 ({units})")
    columns = [*columns[:2], replace(columns[2], parsed=elements), *columns[3:]]
    return [replace(column, title=title) for column, title in zip(columns, _DAILY_TITLES, strict=True)]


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
