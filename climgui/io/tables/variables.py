"""Columns to variables: each with its name, units and quantity, NaN for missing values, and labels as codes."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from climgui.cf.quality import HUGE_FILL, LOW_CODES, ROUND_CODE, is_never_so_low
from climgui.cf.quantities import QUANTITIES, Quantity, identify
from climgui.cf.units import looks_like_units, same_units, tidy_spelling, units_in_name
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.io.layout.fields import label_attrs, meanings_of
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import (
    TIME_PARTS,
    DecimalMark,
    Findings,
    Numbers,
    TableColumn,
    column_named,
    distinct,
    distinct_labels,
    is_clock,
    is_date,
    is_number,
    names_part,
    names_time,
    plain_name,
    read_numbers,
    unguarded,
)
from climgui.io.tables.descriptions import Descriptions, are_units, split_description, without_factor
from climgui.io.tables.table_data import TableVariable
from climgui.io.tables.time_columns import is_compact

_MOST_LABELS = 30
_COMPASS = ("N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW")
_TIME_PART = re.compile("|".join(names for part, names in TIME_PARTS.items() if part != "second"))
_BOOKKEEPING = re.compile(
    r"(?i)(.*[ _.-])?(id|flags?|qc|quality|attributes|qualit[eé]|kvalitet|status|source|cd)|"
    r"(qc|qn|flag|quality|qualitaets)([ _].*)?|"
    r"souid|staid|eor|ind|index|unnamed.*|row|record|recno|[mqs].?flag|product code|expver|report_type|call_sign|"
    r"decimal.?(date|year)|time.?decimal|weekday|day.?of.?week|week|time of .*"
)

_FLAG_OF_OTHER = re.compile(r"(?i)q_?(.+)|(.+?)_?(?:q|ind)")
_ABOUT_THE_SITE = re.compile(r"(?i:(station[ _]?)?(elevation|altitude))|\w*[a-z]I[Dd]")
_FROM_BRACKET = re.compile(r"\s*[(\[].*")
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")

_RESERVED = ("time", "site", "member", "lat", "lon")
_BRACKETS = re.compile(r"(.*?\S)[\s_]*(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])")
_QUALIFIER = re.compile(r"(?i)(?!1 ?\D)\d+ ?(c?m|hpa|mb)( [a-z ]+)?|from")  # a height is no unit

_HIGH_CODES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 32767)
_NINETY_NINES = (99, 99.9, 99.99)
_CODES = np.array([*LOW_CODES, *_HIGH_CODES, *_NINETY_NINES, *(-code for code in _NINETY_NINES)])
_VARIABLE_WIND = 990.0
_SUSPECT_EXTREMES = {*_CODES.tolist(), *_CODES.astype(np.float32).tolist(), _VARIABLE_WIND, ROUND_CODE}
_MEASURED_BY_BUOYS = ("wave_height", "wave_period", "water_level")
_MAY_REACH_99 = (
    "direction",
    "precipitation",
    "relative_humidity",
    "cloud_cover",
    "ice_cover",
    "snow_depth",
    "new_snow",
    "discharge",
)


class _Naming(NamedTuple):
    name: str
    units: str = ""
    long_name: str = ""
    factor: float = 1.0
    stated_quantity: str = ""  # by the user

    def quantity(self, values: np.ndarray | None = None) -> Quantity:
        if self.stated_quantity:
            return QUANTITIES[self.stated_quantity]
        return identify(self.name, {"units": self.units, "long_name": self.long_name}, values)


@dataclass
class VariableReader:
    described: Descriptions
    decimal: DecimalMark
    reading: ReadOptions
    findings: Findings
    _left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _codes: dict[float, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    _factors: list[str] = field(default_factory=list)

    def read(self, columns: list[TableColumn], spare: list[TableColumn]) -> dict[str, TableVariable]:
        """`spare` columns describe sites."""
        kept = [column_named(columns + spare, name, "keep_column") for name in self.reading.keep_column]
        names = {plain_name(column.title) for column in columns}
        wanted = []
        for column in sorted(columns + spare, key=lambda column: column.number):
            if column in kept or not (column in spare or _is_bookkeeping(column, names)):
                wanted.append(column)
            else:
                self._left_out["as flags, identifiers or dates"].append(column.label)
        namings = _name_columns(wanted, self.described)
        factors = self._given_factors(namings)
        units, quantities = dict(self.reading.entries("units")), self.reading.stated_quantities()
        declared = self.described.missing_codes()
        variables = {}
        for column, naming in namings.items():
            name, factor = naming.name, factors.get(column, naming.factor)
            if name in units or name in quantities:
                naming = naming._replace(units=units.get(name, naming.units), stated_quantity=quantities.get(name, ""))
            if variable := self._variable(column, naming, factor, declared, self.described.of(name)):
                variable.attrs.update(column.attrs or {})
                variables[name] = variable
        self._report()
        if not variables and self._left_out["as empty"]:
            raise ClimguiError("every value beside the time is missing or marked as failed. Choose another file.")
        if all(len(meanings_of(variable.attrs)) == 1 for variable in variables.values()):
            raise ClimguiError(
                "no column beside the time holds numbers. Check --separator, --decimal and --header-row.",
                "separator",
                "decimal",
                "header_row",
            )
        return variables

    def _given_factors(self, namings: dict[TableColumn, _Naming]) -> dict[TableColumn, float]:
        """A name that this file lacks may belong to another file of the record."""
        factors: dict[TableColumn, float] = {}
        for name, factor in self.reading.numbers_by_name("factor").items():
            found = {column: factor for column, naming in namings.items() if name in (naming.name, column.label)}
            if not found:
                self.findings.notes.append(f"There is no column {name} here to multiply.")
            factors |= found
        return factors

    def _variable(
        self, column: TableColumn, naming: _Naming, factor: float, declared: list[float], description: str
    ) -> TableVariable | None:
        given = self.reading.missing_codes(naming.name, column.label)
        may_hold_traces = pa.types.is_string(column.parsed.type) and naming.quantity().key == "precipitation"
        numbers = read_numbers(column, self.decimal, given, may_hold_traces)
        if numbers.is_text:
            return self._text_variable(column, naming, numbers)
        if numbers.unread:
            self.findings.notes.append(
                f"{naming.name}: {counted(numbers.unread_count, 'cell')} with text in place of a number, "
                f"such as {numbers.unread[0][:40]!r}, taken as missing."
            )
        codes = declared + self.reading.missing_numbers(naming.name, column.label)
        if self.reading.guess_missing and may_hold_codes(*numbers.extremes):
            codes += _guessed_codes(numbers.values, naming, bool(declared))
        values = self._without_failed(self._without_codes(numbers.values, naming, codes), column, naming.name)
        if math.isnan(numbers.extremes[0] if values is numbers.values else np.fmin.reduce(values)):
            self._left_out["as empty"] += [naming.name] if column.title else []
            return None
        if description and re.search(r"-1 (for|voor) <", description):  # less than can be measured
            values = np.where(values == -1, 0, values)
        if factor != 1:
            # Dividing gives the nearest double to 12.3, where multiplying by 0.1 may not.
            values = values / round(1 / factor) if factor in (0.1, 0.01, 0.001) else values * factor
            self.findings.notes.append(f"{naming.name} is multiplied by {factor:g}.")
            self._factors.append(f"{naming.name}={factor:g}")
        if numbers.units and not naming.units:
            naming = naming._replace(units=numbers.units)
        attrs = {"units": naming.units, "long_name": naming.long_name, "quantity": naming.quantity(values).key}
        return TableVariable(values, {key: value for key, value in attrs.items() if value})

    def _without_codes(self, values: np.ndarray, naming: _Naming, codes: list[float]) -> np.ndarray:
        for code in codes:
            if (is_code := values == code).any():
                self._codes[code][naming.name] = int(is_code.sum())
                values = np.where(is_code, np.nan, values)
        return values

    def _without_failed(self, values: np.ndarray, column: TableColumn, name: str) -> np.ndarray:
        if column.failed is None or not (count := int((column.failed & ~np.isnan(values)).sum())):
            return values
        outcome = "kept" if self.reading.keep_flagged else "taken as missing"
        self.findings.notes.append(f"{name}: {counted(count, 'value')} marked as failed, {outcome}.")
        return values if self.reading.keep_flagged else np.where(column.failed, np.nan, values)

    def _text_variable(self, column: TableColumn, naming: _Naming, numbers: Numbers) -> TableVariable | None:
        spellings, which = distinct(column.text)
        cells = spellings[: 4 * _MOST_LABELS].to_pylist()
        unread = set(numbers.unread)
        filled = [place for place, cell in enumerate(cells) if cell in unread or is_number(cell)]
        labels, index = distinct_labels([cells[place] for place in filled])
        if len(spellings) > len(cells) or len(labels) > _MOST_LABELS:
            self._left_out["as text"].append(naming.name)
            return None
        points = [label.upper() for label in labels]
        is_compass = set(points) - {"CALM", "VAR", "VRB"} <= set(_COMPASS)
        if is_compass and (len(labels) > 2 or naming._replace(units="").quantity().is_direction):
            self.findings.notes.append(f"{naming.name}: points of the compass are read as degrees.")
            codes = [22.5 * _COMPASS.index(point) if point in _COMPASS else np.nan for point in points]
            attrs: dict[str, object] = {"units": "degrees", "quantity": "direction"}
        else:
            ordered = sorted(labels, key=str.casefold)
            codes = [ordered.index(label) for label in labels]
            attrs = label_attrs(ordered)
        values = np.full(len(cells), np.nan)
        values[filled] = np.array(codes)[index]
        return TableVariable(values[which], attrs)

    def _report(self) -> None:
        for code, counts in self._codes.items():
            self.findings.notes.append(
                f"{code:g} is taken as missing in {listed(counts, 8)} ({counted(sum(counts.values()), 'value')})."
            )
        if self._factors:
            self.findings.assumed["factor"] = tuple(self._factors)
        if self._codes:
            self.findings.assumed["missing"] = tuple(
                f"{name}={code:.15g}" for code in self._codes for name in self._codes[code]
            )
        self.findings.notes += [
            f"Left out {why}: {listed(names, 8)}." for why, names in self._left_out.items() if names
        ]


def may_be_bookkeeping(title: str, names: set[str]) -> bool:
    """Whether a column of numbers under this title could be flags, identifiers or times, depending on its values."""
    title = _FROM_BRACKET.sub("", title)
    is_time = names_time(title) or any(names_part(title, part) for part in TIME_PARTS)
    return is_time or not title or bool(_flagged_by(title, names) or _ABOUT_THE_SITE.fullmatch(title))


def _flagged_by(title: str, names: set[str]) -> str:
    """The `RR` of `Q_RR`, if it is among the plain names of the columns."""
    match = _FLAG_OF_OTHER.fullmatch(title)
    return flagged if match and plain_name(flagged := match[1] or match[2]) in names else ""


def _is_bookkeeping(column: TableColumn, names: set[str]) -> bool:
    title = _FROM_BRACKET.sub("", column.title)
    if not title:  # row numbers
        return column.number == 1 and column.mostly(str.isdigit) and any(names)
    if (flagged := _flagged_by(title, names)) and column.mostly(lambda c: re.fullmatch(r"-?\w+", c)):
        return len(flagged) > 1
    if _ABOUT_THE_SITE.fullmatch(title):
        return len(set(column.sample)) <= 1 and len(distinct(column.cells)[0]) <= 1
    is_part = (
        len(title) > 2 and title.lower() not in ("min", "ddd", "hours") and _TIME_PART.fullmatch(plain_name(title))
    )
    is_time = not pa.types.is_floating(column.parsed.type) and any(
        is_date(cell.strip()) or is_clock(cell.strip()) for cell in column.head(2).to_pylist()
    )
    is_time = is_time or (names_time(title) and column.mostly(is_compact))
    return bool(is_part or is_time or _BOOKKEEPING.fullmatch(title))


def _name_columns(columns: list[TableColumn], described: Descriptions) -> dict[TableColumn, _Naming]:
    """Names are distinct: `T (max)` and `T (min)` keep their brackets, and a second `HS` is `HS_2`."""
    namings = {column: _naming(column, described) for column in columns}
    spellings = Counter(name for name, _ in {(naming.name, column.label) for column, naming in namings.items()})
    taken, wanted = set(_RESERVED), {naming.name for naming in namings.values()}
    for column, naming in namings.items():
        if spellings[naming.name] > 1:
            naming = naming._replace(name=_title(column), units=naming.units if looks_like_units(naming.units) else "")
        name, copy = naming.name, 1
        while name in taken or (copy > 1 and name in wanted):
            copy += 1
            name = f"{naming.name}_{copy}"
        taken.add(name)
        namings[column] = naming if name == naming.name else naming._replace(name=name)
    return namings


def _title(column: TableColumn) -> str:
    if column.title.isascii() and column.title.isalnum():
        return column.title
    title = unicodedata.normalize("NFC", unguarded(column.label))
    return " ".join(title.translate(_WIDE_BRACKETS).split())


def _naming(column: TableColumn, described: Descriptions) -> _Naming:
    name, units = _title(column), column.units.strip("-")
    if name.isalnum() and not units and not described.of(name):  # nothing to look for units in
        return _Naming(name, long_name=column.long_name)
    is_described = split_description(described.of(name))[1]  # G(h) is a name if a line gives its units
    match = None if units or is_described else _BRACKETS.fullmatch(name)
    if match and not _QUALIFIER.fullmatch(match[2] or match[3] or ""):
        name, units = match[1], (match[2] or match[3] or "").strip()
    long_name, described_units = split_description(described.of(name))
    units, factor = without_factor(units or described_units or units_in_name(name) or _units_within(name))
    return _Naming(name, tidy_spelling(units), column.long_name or long_name, factor)


def _units_within(name: str) -> str:
    """Those of a name such as `Load [MW] - zone`. `G(h) daily` has none."""
    bracketed = (square or round_ for square, round_ in re.findall(r"\[([^\[\]]+)\]|(?<= )\(([^()]+)\)", name))
    return next((text for text in bracketed if are_units(text) and not _QUALIFIER.fullmatch(text)), "")


def may_hold_codes(low: float, high: float) -> bool:
    """Whether a column with these extremes must be searched for codes that stand for no value."""
    return low in _SUSPECT_EXTREMES or high in _SUSPECT_EXTREMES or max(-low, high) > HUGE_FILL


def _guessed_codes(values: np.ndarray, naming: _Naming, file_declares: bool) -> list[float]:
    """Codes that lie far outside a column's other values. 999 hPa, 99 % and -99 tenths of a degree are data."""
    codes = _CODES.astype(values.dtype)
    extreme = np.unique(values[np.abs(values) >= 99])
    present = sorted([*_CODES[np.isin(codes, extreme)].tolist(), *extreme[np.abs(extreme) > HUGE_FILL].tolist()])
    if _VARIABLE_WIND in extreme and naming.quantity(values[(values >= 0) & (values < _VARIABLE_WIND)]).is_direction:
        present.append(_VARIABLE_WIND)
    quantity = naming.quantity()
    if ROUND_CODE in extreme and is_never_so_low(quantity.key, naming.units):
        present.append(ROUND_CODE)
    rest = values[np.isfinite(values) & ~np.isin(values, np.array(present, values.dtype))]
    low, high = (rest.min(), rest.max()) if rest.size else (0, 0)

    def is_code(code: float) -> bool:
        if abs(code) > HUGE_FILL:
            return True
        if code < -100:
            return low > 0.8 * code
        if code > 100:
            return high < code / 2 and not (code < 1000 and quantity.family == "pressure")
        if file_declares or naming.factor != 1:
            return False
        if code < 0:
            return low > -60
        return high < _highest_beside_99(code, naming.units, quantity, (values == code).sum() > (1 if rest.size else 9))

    return [code for code in present if is_code(code)]


def _highest_beside_99(code: float, units: str, quantity: Quantity, repeats: bool) -> float:
    """99, 99.9 or 99.99 stands for a missing value only if every other value is below this."""
    if (quantity.family in _MEASURED_BY_BUOYS and not same_units(units, "cm")) or units == "nmi":
        return 80
    if quantity.family == "wind_speed":
        return 80 if same_units(units, "m/s") else 50  # 99 km/h is a common gust
    if code == 99.99 and quantity.key == "precipitation":
        return 50
    return 50 if repeats and quantity.key not in _MAY_REACH_99 and units != "%" else -np.inf
