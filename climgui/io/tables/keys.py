"""The columns that tell apart rows of the same time: sites, members, grid cells and variables."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from climgui.core.formatting import counted
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import Column, column_named
from climgui.io.tables.findings import Findings
from climgui.io.tables.naming import distinct_labels
from climgui.io.tables.numerals import DecimalMark, distinct, read_numbers
from climgui.io.tables.preamble import LATITUDE, LONGITUDE
from climgui.io.tables.vocabulary import is_clock, is_date, is_number, plain_name

_SITE = re.compile(
    r"(station|site|location|buoy|gauge|estacion)s?|.*(station|site|location|buoy|gauge)s?(id|name|no|nr|number|code)|"
    r"stn|staid|stid|wmo(id)?|city|climateid|numposte|nomusuel"
)
_MAYBE_SITE = re.compile(r"id|name|code|point|region|zone|area|country|place|node")
_MEMBER = re.compile(r"reali[sz]ation|(ensemble)?member(id)?|ensemble|scenario|ssp|rcp|experiment|model|gcm|run|number")
_ELEMENT = re.compile(r"element|variable|parameter|param|datatype")


@dataclass(frozen=True)
class Key:
    labels: np.ndarray
    index: np.ndarray  # of each row's label


@dataclass
class Keys:
    dims: dict[str, Key] = field(default_factory=dict)  # any of member, site, lat, lon
    positions: dict[str, np.ndarray] = field(default_factory=dict)  # lat and lon, of each site or of the table
    element: Key | None = None  # names the variable, in a table with one column of values
    used: list[Column] = field(default_factory=list)
    spare: list[Column] = field(default_factory=list)  # further names for the site

    @property
    def series(self) -> np.ndarray | int:
        """One number for each combination of labels."""
        combined: np.ndarray | int = 0
        for key in [*self.dims.values(), *filter(None, [self.element])]:
            combined = combined * len(key.labels) + key.index.astype(np.int64)
        return combined


def find_keys(
    columns: list[Column], seconds: np.ndarray, decimal: DecimalMark, reading: ReadOptions, findings: Findings
) -> Keys:
    keys = Keys()

    def named(pattern: re.Pattern | str) -> list[Column]:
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
    keys.spare += [c for c in site_names + named("name|elevation|altitude") * ("site" in keys.dims) if c is not site]
    if (lat := named(LATITUDE)) and (lon := named(LONGITUDE)):
        _place(keys, {"lat": lat[0], "lon": lon[0]}, seconds, decimal)
    keys.spare = [column for column in dict.fromkeys(keys.spare) if column not in keys.used]
    return keys


def _key(column: Column) -> Key:
    spellings, which = distinct(column.text)
    labels, index = distinct_labels(spellings.to_pylist())
    return Key(np.array(labels), np.array(index)[which])


def _combined(first: Key, second: Key) -> Key:
    index, pairs = pd.factorize(first.index.astype(np.int64) * len(second.labels) + second.index)
    one, other = np.divmod(pairs, len(second.labels))
    return Key(np.array([f"{a} {b}" for a, b in zip(first.labels[one], second.labels[other], strict=True)]), index)


def _repeats(seconds: np.ndarray, *others: np.ndarray | int) -> int:
    """Rows whose time and labels an earlier row has too."""
    if (np.diff(seconds) > 0).all():
        return 0
    return int(pd.DataFrame(dict(enumerate((seconds, *others)))).duplicated().sum())


def _parts_repeats(key: Key, seconds: np.ndarray, keys: Keys) -> bool:
    """Whether a column accounts for many repeated times, as against an hour repeated in autumn."""
    before, after = (len(seconds) - _repeats(seconds, keys.series, *more) for more in ((), (key.index,)))
    return after >= 1.3 * before and len(key.labels) < len(seconds)


def _site_column(
    columns: list[Column],
    named: list[Column],
    maybe: list[Column],
    seconds: np.ndarray,
    keys: Keys,
    reading: ReadOptions,
) -> Column | None:
    if reading.site_column:
        return None if reading.site_column == "none" else column_named(columns, reading.site_column)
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


def _place(keys: Keys, columns: dict[str, Column], seconds: np.ndarray, decimal: DecimalMark) -> None:
    """Columns of latitude and longitude give the position, the sites or a grid. Those of a moving ship stay data."""
    values = {name: read_numbers(column, decimal).values for name, column in columns.items()}
    if not (np.abs(values["lat"]) <= 90).any() or np.isnan(values["lon"]).all():
        return
    if "site" not in keys.dims and 4 * _repeats(seconds, keys.series) > len(seconds):
        axes = {name: Key(*np.unique(angles, return_inverse=True)) for name, angles in values.items()}
        rows, across = (len(axis.labels) for axis in axes.values())
        index, cells = pd.factorize(axes["lat"].index * across + axes["lon"].index)
        if min(rows, across) > 1 and len(cells) == rows * across:
            keys.dims |= axes
            keys.used += columns.values()
            return
        if len(cells) > 1:
            labels = [f"{axes['lat'].labels[c // across]:g} {axes['lon'].labels[c % across]:g}" for c in cells]
            keys.dims["site"] = Key(np.array(labels), index)
    if "site" in keys.dims:
        keys.positions = {n: pd.Series(v).groupby(keys.dims["site"].index).last().to_numpy() for n, v in values.items()}
    elif all(np.nanmax(angles) - np.nanmin(angles) < 0.1 for angles in values.values()):
        keys.positions = {name: angles[np.isfinite(angles)][-1] for name, angles in values.items()}
    else:
        return
    keys.used += columns.values()
