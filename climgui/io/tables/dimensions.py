"""The sites, members and grid cells that tell apart rows of one time, and the dataset that the rows then make."""

import math
import re
from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from climgui.cf.calendars import format_time
from climgui.cf.time_axis import sorted_distinct
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.core.machine import require_memory
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import (
    DecimalMark,
    Findings,
    TableColumn,
    column_named,
    distinct,
    distinct_labels,
    is_clock,
    is_date,
    is_number,
    plain_name,
    read_numbers,
)
from climgui.io.tables.layout import split_line
from climgui.io.tables.table_data import TableData, TableVariable
from climgui.stats.circular import as_degrees, as_vectors

_SITE = re.compile(
    r"(station|site|location|buoy|gauge|estacion)s?|.*(station|site|location|buoy|gauge)s?(id|name|no|nr|number|code)|"
    r"stn|staid|stid|wmo(id)?|city|climateid|numposte|nomusuel"
)
_MAYBE_SITE = re.compile(r"id|name|code|point|region|zone|area|country|place|node")
_MEMBER = re.compile(r"reali[sz]ation|(ensemble)?member(id)?|ensemble|scenario|ssp|rcp|experiment|model|gcm|run|number")
_ELEMENT = re.compile(r"element|variable|parameter|param|datatype")

_LATITUDE = r"(station|geo|site)?(lat|latitude?|breite|breitengrad)(dd|deg|degrees|n|north)?"
_LONGITUDE = r"(station|geo|site)?(lon|long|lng|longitude?|lange|laenge|langengrad)(dd|deg|degrees|e|east)?"
_ANGLE = (
    r"([-+]?\d+(?:[.,]\d+)?)(?:(?:[°:] ?| (?=\d\d?(?: \d\d?)? ?[NSEW]\b))"
    r"(\d\d?(?:\.\d+)?)['′:]? ?(?:(\d\d?(?:\.\d+)?)[\"″]?)?)?°? ?([NSEW]\b)?"
)
_TMY3_STATION = re.compile(r'\d{6},"[^"]*",[A-Z]{2},-?[\d.]+,(-?\d+\.\d+),(-?\d+\.\d+),-?\d')


@dataclass(frozen=True)
class RowLabels:
    labels: np.ndarray
    index: np.ndarray  # of each row's label


@dataclass
class Dimensions:
    dims: dict[str, RowLabels] = field(default_factory=dict)  # any of member, site, lat, lon
    positions: dict[str, np.ndarray] = field(default_factory=dict)  # lat and lon, of each site or of the table
    element: RowLabels | None = None  # names the variable, in a table with one column of values
    used: list[TableColumn] = field(default_factory=list)
    spare: list[TableColumn] = field(default_factory=list)  # further names for the site

    @property
    def series(self) -> np.ndarray | int:
        """One number for each combination of labels."""
        combined: np.ndarray | int = 0
        for key in [*self.dims.values(), *filter(None, [self.element])]:
            combined = combined * len(key.labels) + key.index.astype(np.int64)
        return combined

    def rows(self, kept: np.ndarray) -> "Dimensions":
        return replace(self, dims={name: replace(key, index=key.index[kept]) for name, key in self.dims.items()})


def find_dimensions(
    columns: list[TableColumn], seconds: np.ndarray, decimal: DecimalMark, reading: ReadOptions, findings: Findings
) -> Dimensions:
    keys = Dimensions()

    def named(pattern: re.Pattern | str) -> list[TableColumn]:
        return [c for c, name in names.items() if re.fullmatch(pattern, name) and c not in keys.used]

    names = {column: plain_name(column.title) for column in columns[:60] + columns[60:][-10:]}
    for column in named(_MEMBER):
        if _parts_repeats(key := _key(column), seconds, keys):
            keys.dims["member"] = _combined(keys.dims["member"], key) if "member" in keys.dims else key
            keys.used.append(column)
        elif len(distinct(column.cells)[0]) == 1:
            keys.spare.append(column)
    for column in named(_ELEMENT)[:1]:
        if not column.mostly(is_number):
            keys.element = _key(column)
            keys.used.append(column)
    site_names = [
        column for column in named(_SITE) if not column.mostly(lambda c: re.fullmatch(r"-?\d+[.,]\d*[1-9]", c))
    ]
    site = _site_column(columns, site_names, named(_MAYBE_SITE), seconds, keys, reading)
    if site is not None:
        keys.used.append(site)
        if len((key := _key(site)).labels) > 1:
            keys.dims["site"] = key
            findings.assumed["site_column"] = site.label
            findings.notes.append(f"{site.label} tells {counted(len(key.labels), 'site')} apart.")
    if "site" in keys.dims:
        site_names += named("name|elevation|altitude")
    keys.spare += [column for column in site_names if column is not site]
    if (lat := named(_LATITUDE)) and (lon := named(_LONGITUDE)):
        _place(keys, {"lat": lat[0], "lon": lon[0]}, seconds, decimal)
    keys.spare = [column for column in dict.fromkeys(keys.spare) if column not in keys.used]
    return keys


def may_tell_rows_apart(title: str) -> bool:
    """Whether a column of numbers under this title could be sites, members or positions, depending on its values."""
    return any(re.fullmatch(pattern, plain_name(title)) for pattern in (_MEMBER, _SITE, _LATITUDE, _LONGITUDE))


def _key(column: TableColumn) -> RowLabels:
    spellings, which = distinct(column.text)
    labels, index = distinct_labels(spellings.to_pylist())
    return RowLabels(np.array(labels), np.array(index)[which])


def _combined(first: RowLabels, second: RowLabels) -> RowLabels:
    index, pairs = pd.factorize(first.index.astype(np.int64) * len(second.labels) + second.index)
    one, other = np.divmod(pairs, len(second.labels))
    return RowLabels(
        np.array([f"{a} {b}" for a, b in zip(first.labels[one], second.labels[other], strict=True)]), index
    )


def _repeats(seconds: np.ndarray, *others: np.ndarray | int) -> int:
    """Rows whose time and labels an earlier row has too."""
    if (np.diff(seconds) > 0).all():
        return 0
    return int(pd.DataFrame(dict(enumerate((seconds, *others)))).duplicated().sum())


def _parts_repeats(key: RowLabels, seconds: np.ndarray, keys: Dimensions) -> bool:
    """Whether a column accounts for many repeated times, as against an hour repeated in autumn."""
    before, after = (len(seconds) - _repeats(seconds, keys.series, *more) for more in ((), (key.index,)))
    return after >= 1.3 * before and len(key.labels) < len(seconds)


def _site_column(
    columns: list[TableColumn],
    named: list[TableColumn],
    maybe: list[TableColumn],
    seconds: np.ndarray,
    keys: Dimensions,
    reading: ReadOptions,
) -> TableColumn | None:
    if reading.site_column:
        return None if reading.site_column == "none" else column_named(columns, reading.site_column, "site_column")
    if named:
        return max(named, key=lambda column: len(distinct(column.text)[0]))
    if not (repeats := _repeats(seconds, keys.series)):
        return None
    text = [c for c in columns[:60] if c.sample and not c.mostly(lambda x: is_number(x) or is_date(x) or is_clock(x))]
    for column in maybe + [c for c in text if c not in keys.used]:
        key = _key(column)
        left = _repeats(seconds, keys.series, key.index)
        is_widespread = 4 * repeats > len(seconds) or (column in maybe and not left)
        if is_widespread and 10 * left <= repeats and len(key.labels) < len(seconds):
            return column
    return None


def _place(keys: Dimensions, columns: dict[str, TableColumn], seconds: np.ndarray, decimal: DecimalMark) -> None:
    """Columns of latitude and longitude give the position, the sites or a grid. Those of a moving ship stay data."""
    values = {name: read_numbers(column, decimal).values for name, column in columns.items()}
    if not (np.abs(values["lat"]) <= 90).any() or np.isnan(values["lon"]).all():
        return
    if "site" not in keys.dims and 4 * _repeats(seconds, keys.series) > len(seconds):
        axes = {name: RowLabels(*np.unique(angles, return_inverse=True)) for name, angles in values.items()}
        rows, across = (len(axis.labels) for axis in axes.values())
        index, cells = pd.factorize(axes["lat"].index * across + axes["lon"].index)
        if min(rows, across) > 1 and len(cells) == rows * across:
            keys.dims |= axes
            keys.used += columns.values()
            return
        if len(cells) > 1:
            labels = [f"{axes['lat'].labels[c // across]:g} {axes['lon'].labels[c % across]:g}" for c in cells]
            keys.dims["site"] = RowLabels(np.array(labels), index)
    if "site" in keys.dims:
        keys.positions = {n: pd.Series(v).groupby(keys.dims["site"].index).last().to_numpy() for n, v in values.items()}
    elif all(np.nanmax(angles) - np.nanmin(angles) < 0.1 for angles in values.values()):
        keys.positions = {name: angles[np.isfinite(angles)][-1] for name, angles in values.items()}
    else:
        return
    keys.used += columns.values()


def elements_across(columns: list[TableColumn], element: RowLabels, findings: Findings) -> list[TableColumn]:
    """A column that names the variable, beside one of values, becomes a column for each variable."""
    numeric = [column for column in columns if column.mostly(is_number)]
    named = [column for column in numeric if re.search("value|wert|valeur|result", plain_name(column.title))]
    if len(named or numeric) != 1:
        raise ClimguiError(
            "a column names the variables, but which one holds their values is unclear. Name it 'value'."
        )
    (value,) = named or numeric
    units = next((column for column in columns if plain_name(column.title) in ("unit", "units")), None)
    long_names = next((column for column in columns if plain_name(column.title) == "longname"), None)
    findings.notes.append(f"{value.label} is read as one variable for each of {listed(element.labels, 8)}.")
    spread, blank = [], "" if value.parsed.type == pa.string() else None
    for number, label in enumerate(element.labels):
        own = element.index == number
        stated = units.text[int(own.argmax())].as_py() if units else value.units
        long_name = long_names.text[int(own.argmax())].as_py() if long_names else ""
        cells = pc.if_else(own, value.parsed, blank)
        spread.append(replace(value, title=str(label), units=stated, parsed=cells, long_name=long_name))
    return spread


def locate(keys: Dimensions, preamble: list[str], separator: str, reading: ReadOptions, findings: Findings) -> None:
    """Add the positions that the user or the lines above the table give, where no column does."""
    if "site" in keys.dims and not keys.positions:
        listed_sites = _location_table(preamble, separator)
        if all(label in listed_sites for label in keys.dims["site"].labels):
            lat, lon = np.array([listed_sites[label] for label in keys.dims["site"].labels]).T
            keys.positions = {"lat": lat, "lon": lon}
    if keys.dims.keys() & {"site", "lat"}:
        return
    position = reading.position or (None if keys.positions else _position_in(preamble, separator))
    if position:
        keys.positions = {"lat": np.array(position[0]), "lon": np.array(position[1])}
    if keys.positions:
        findings.assumed["position"] = tuple(float(angle) for angle in keys.positions.values())


def _position_in(lines: list[str], separator: str) -> tuple[float, float] | None:
    """From `Latitude: 45.4` and the like, or from a small table of one location."""
    text = "\n".join(lines)
    gap = r"(?: ?\([^)\n]*\))?[\"':=,;\t ]+"
    found = [re.search(rf"(?i)\b(?:{name})\b\.?{gap}{_ANGLE}", text) for name in (_LATITUDE, _LONGITUDE)]
    if found[0] and found[1]:
        lat, lon = (_degrees(*match.groups()[-4:]) * _sign_in(match[0]) for match in (found[0], found[1]))
        return _on_earth(lat, lon)
    if station := _TMY3_STATION.match(text):
        return _on_earth(float(station[1]), float(station[2]))
    places = _location_table(lines, separator)  # by name, or by the date on which the station moved
    sites = list(places.values())
    is_one_place = len(sites) == 1 or (sites and all(map(is_date, places)) and np.ptp(sites, axis=0).max() < 0.1)
    return _on_earth(*sites[0]) if is_one_place else None


def _location_table(lines: list[str], separator: str) -> dict[str, list[float]]:
    """Latitude and longitude by each row's first cell, from a small table with columns of those names."""
    for mark in dict.fromkeys((separator, ",", " ")):
        rows = [split_line(line.lstrip("#@ "), mark) for line in lines]
        for number, names in enumerate(rows):
            places = [_place_of(names, pattern) for pattern in (_LATITUDE, _LONGITUDE)]
            below = ((row, _angles(names, row, places, mark)) for row in rows[number + 1 :])
            if sites := {row[0].rstrip(":"): angles for row, angles in takewhile(lambda pair: pair[1], below)}:
                return sites
    return {}


def _place_of(names: list[str], pattern: str) -> int:
    return next((i for i, name in enumerate(names) if re.fullmatch(pattern, plain_name(name))), len(names) + 999)


def _angles(names: list[str], row: list[str], places: list[int], mark: str) -> list[float]:
    if max(places) >= len(names):
        return []
    signs = [_sign_in(names[place]) for place in places]
    if mark == " ":  # each further word of a station's name pushes the numbers to the right
        words = [at for at, cell in enumerate(row) if not is_number(cell) and not re.fullmatch(_ANGLE, cell)]
        pushed = sum(at - 1 in words for at in words if at <= min(places) + len(row) - len(names))
        places = [place + max(min(pushed, len(row) - len(names)), 0) for place in places]
    found = [re.fullmatch(_ANGLE, row[place]) if place < len(row) else None for place in places]
    return [sign * _degrees(*m.groups()) for m, sign in zip(found, signs, strict=True) if m] if all(found) else []


def _sign_in(label: str) -> int:
    """-1 after `Longitude (°W)` or `(positive west)`, where the angle has no side of its own."""
    counts_back = re.search(r"(?i)\((°|deg\w* |positive |\+)?(w|west|s|south)( positive)?\)", label)
    return -1 if counts_back and not re.search(r"[NSEW]$", label) else 1


def _degrees(whole: str, minutes: str | None, seconds: str | None, side: str | None) -> float:
    size = abs(float(whole.replace(",", "."))) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return -size if whole.startswith("-") or (side or "").upper() in ("S", "W") else size


def _on_earth(lat: float, lon: float) -> tuple[float, float] | None:
    """`None` for metres or a missing code under these names."""
    if 90 < abs(lat) <= 180 and abs(lon) <= 90 and lat != lon and abs(lat) not in (99, 99.9, 99.99):
        raise ClimguiError(
            f"its latitude is given as {lat:g} and its longitude as {lon:g}, which is no place. "
            f"If they are swapped, give --position {lon:g},{lat:g}.",
            "position",
        )
    return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 360 else None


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
