"""NOAA's station tables, which hold tenths without saying so."""

import re
from dataclasses import replace

import pyarrow.compute as pc

from climgui.io.tables.cells import Column
from climgui.io.tables.findings import Findings, listed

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


def with_noaa_units(columns: list[Column], findings: Findings) -> list[Column]:
    """Other tables come back as they are."""
    return _daily_by_element(_daily_by_station(_unpacked(columns, findings)))


def _unpacked(columns: list[Column], findings: Findings) -> list[Column]:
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


def _daily_by_station(columns: list[Column]) -> list[Column]:
    """GHCN-Daily. The archive pads its tenths to five places; the ordering service converts them and does not."""
    titles = {column.title for column in columns}

    def titled(column: Column) -> Column:
        if f"{column.title}_ATTRIBUTES" not in titles or not pc.any(pc.starts_with(column.cells, " ")).as_py():
            return column
        units = next((units for names, units in _DAILY_UNITS.items() if re.fullmatch(names, column.title)), "")
        return replace(column, units=units)

    return [titled(column) for column in columns]


def _daily_by_element(columns: list[Column]) -> list[Column]:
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
