"""NOAA's station archives, GHCN-Daily and the Integrated Surface Database, whose units and flags no file explains."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from climgui.core.formatting import listed
from climgui.io.tables.cells import Findings, TableColumn, distinct, matches

_GHCN_MONTH = re.compile(rb"^([A-Z]{2}[\w-]{9})([12]\d{3}[01]\d)([A-Z]{2}[A-Z\d]{2})((?:[ \d-]{4}\d.{,3}){31})", re.M)
# GHCN-Daily's elements, each with its stored units and what it is.
_ELEMENTS = {
    "TMAX": ("0.1 °C", "maximum temperature"),
    "TMIN": ("0.1 °C", "minimum temperature"),
    "TAVG|TAXN": ("0.1 °C", "mean temperature"),
    "TOBS": ("0.1 °C", "temperature at the observation"),
    "ADPT": ("0.1 °C", "mean dew point"),
    "AWBT": ("0.1 °C", "mean wet-bulb temperature"),
    "MDTN": ("0.1 °C", "multiday minimum temperature"),
    "MDTX": ("0.1 °C", "multiday maximum temperature"),
    "MNPN": ("0.1 °C", "minimum pan temperature"),
    "MXPN": ("0.1 °C", "maximum pan temperature"),
    r"SN\d\d": ("0.1 °C", "minimum soil temperature"),
    r"SX\d\d": ("0.1 °C", "maximum soil temperature"),
    "PRCP": ("0.1 mm", "precipitation"),
    "MDPR": ("0.1 mm", "multiday precipitation"),
    "EVAP": ("0.1 mm", "pan evaporation"),
    "MDEV": ("0.1 mm", "multiday pan evaporation"),
    "WESD": ("0.1 mm", "water equivalent of lying snow"),
    "WESF": ("0.1 mm", "water equivalent of snowfall"),
    "THIC": ("0.1 mm", "thickness of ice on water"),
    "SNOW": ("mm", "new snow"),
    "MDSF": ("mm", "multiday new snow"),
    "SNWD": ("mm", "snow depth"),
    "AWND": ("0.1 m/s", "mean wind speed"),
    "WSF[125GIM]": ("0.1 m/s", "fastest wind or gust"),
    "AWDR": ("degrees", "mean wind direction"),
    "WDF[125GIM]": ("degrees", "direction of the fastest wind"),
    "WDMV|MDWM": ("km", "run of the wind"),
    "ASLP": ("0.1 hPa", "mean sea-level pressure"),
    "ASTP": ("0.1 hPa", "mean station pressure"),
    "RHAV|RHMN|RHMX": ("%", "relative humidity"),
    "AC[MS][CH]": ("%", "mean cloudiness"),
    "PSUN": ("%", "share of the possible sun"),
    "TSUN": ("min", "sunshine"),
    "FRGB|FRGT|FRTH": ("cm", "frozen ground layer"),
    "GAHT": ("cm", "river height above the gauge"),
    "DA(EV|PR|SF|TN|TX|WM)|DWPR": ("d", "days in a multiday value"),
}
_DAILY_TITLES = ("station", "date", "element", "value", "m_flag", "q_flag", "s_flag", "time of observation")
_FAILED_ATTRIBUTES = r"^[A-Z ]?,[A-Z],[\w ]?(,|,\d{4})?$"  # the flags of measurement, quality and source, and a time
# The Integrated Surface Database: the place of a value among its codes, its name, and its code for missing. The next
# code is its quality.
_PACKED = {
    "WND": ((0, "wind_direction (degrees)", "999"), (3, "wind_speed (0.1 m/s)", "9999")),
    "CIG": ((0, "CIG (m)", "99999"),),
    "VIS": ((0, "VIS (m)", "999999"),),
    "TMP": ((0, "TMP (0.1 °C)", "+9999"),),
    "DEW": ((0, "DEW (0.1 °C)", "+9999"),),
    "SLP": ((0, "SLP (0.1 hPa)", "99999"),),
}
_SUSPECT_OR_WRONG = "[2367]"


def ghcn_daily_rows(text: bytes) -> bytes | None:
    """A .dly file with a row for each value; `None` for other text. Its lines hold 31 places of 8 characters."""
    if not _GHCN_MONTH.match(text):
        return None
    return b"station,date,element,value,m_flag,q_flag,s_flag,status\n" + b"".join(
        b"%s,%s%02d,%s,%s,,%s,,\n" % (station, month, day + 1, element, value, days[8 * day + 6 : 8 * day + 7].strip())
        for station, month, element, days in _GHCN_MONTH.findall(text)
        for day in range(31)
        if (value := days[8 * day : 8 * day + 5].strip()) != b"-9999"
    )


def with_noaa_units(columns: list[TableColumn], findings: Findings) -> list[TableColumn]:
    """With true units, and failed values marked. Other tables come back as they are."""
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
            failed = matches(column.cells, rf"^(?:[^,]*,){{{place + 1}}}{_SUSPECT_OR_WRONG}")
            kept.append(
                replace(column, title=title, parsed=pc.if_else(pc.equal(cells, code), "", cells), failed=failed)
            )
    findings.notes.append(f"Of NOAA's coded groups, only {listed(column.title for column in packed)} are read.")
    return kept


def _element(code: str) -> tuple[str, str]:
    return next((found for codes, found in _ELEMENTS.items() if re.fullmatch(codes, code)), ("", ""))


def _daily_by_station(columns: list[TableColumn]) -> list[TableColumn]:
    """GHCN-Daily. The archive pads its tenths to five places; the ordering service converts them and does not."""
    by_title = {column.title: column for column in columns}
    flags = {c: by_title[title] for c in columns if (title := f"{c.title}_ATTRIBUTES") in by_title}
    is_archive = any(pc.any(pc.starts_with(column.cells, " ")).as_py() for column in flags)

    def explained(column: TableColumn) -> TableColumn:
        units, long_name = _element(column.title) if is_archive else ("", "")
        failed = matches(flags[column].cells, _FAILED_ATTRIBUTES)
        return replace(column, units=units or column.units, long_name=long_name, failed=failed)

    return [explained(column) if column in flags else column for column in columns]


def _daily_by_element(columns: list[TableColumn]) -> list[TableColumn]:
    """GHCN-Daily with one value in each row, often without a header. It gains columns that explain the elements."""
    patterns = (r"[A-Z]{2}[0-9A-Z][\w-]{8}", r"\d{8}", r"[A-Z]{2}[A-Z\d]{2}", r"-?\d+")
    is_like = (column.mostly(re.compile(pattern).fullmatch) for column, pattern in zip(columns, patterns, strict=False))
    if len(columns) != len(_DAILY_TITLES) or not all(is_like):
        return columns
    columns = [replace(column, title=title) for column, title in zip(columns, _DAILY_TITLES, strict=True)]
    columns[3] = replace(columns[3], failed=matches(columns[5].cells, "[A-Z]"))
    codes, which = distinct(columns[2].text)
    explanations = zip(*map(_element, codes.to_pylist()), strict=True)
    for title, texts in zip(("units", "long_name"), explanations, strict=True):
        columns.append(TableColumn(title, "", len(columns) + 1, pa.chunked_array([pa.array(texts).take(which)])))
    return columns
