"""The sites, members and grid cells that tell apart rows of one time."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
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

_SITE = re.compile(
    r"(station|site|location|buoy|gauge|estacion)s?|.*(station|site|location|buoy|gauge)s?(id|name|no|nr|number|code)|"
    r"stn|staid|stid|wmo(id)?|city|climateid|numposte|nomusuel"
)
_MAYBE_SITE = re.compile(r"id|name|code|point|region|zone|area|country|place|node")
_MEMBER = re.compile(r"reali[sz]ation|(ensemble)?member(id)?|ensemble|scenario|ssp|rcp|experiment|model|gcm|run|number")
_ELEMENT = re.compile(r"element|variable|parameter|param|datatype")

LATITUDE = r"(station|geo|site)?(lat|latitude?|breite|breitengrad)(dd|deg|degrees|n|north)?"
LONGITUDE = r"(station|geo|site)?(lon|long|lng|longitude?|lange|laenge|langengrad)(dd|deg|degrees|e|east)?"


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
    if (lat := named(LATITUDE)) and (lon := named(LONGITUDE)):
        _place(keys, {"lat": lat[0], "lon": lon[0]}, seconds, decimal)
    keys.spare = [column for column in dict.fromkeys(keys.spare) if column not in keys.used]
    return keys


def may_tell_rows_apart(title: str) -> bool:
    """Whether a column of numbers under this title could be sites, members or positions, depending on its values."""
    return any(re.fullmatch(pattern, plain_name(title)) for pattern in (_MEMBER, _SITE, LATITUDE, LONGITUDE))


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
