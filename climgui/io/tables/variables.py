"""Columns to variables: values in true units with NaN for missing, and labels as codes."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from climgui.cf.quantities import identify
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.io.layout.fields import label_attrs, meanings_of
from climgui.io.read_options import ReadOptions
from climgui.io.tables import preamble
from climgui.io.tables.cells import Column, column_named
from climgui.io.tables.findings import Findings, listed
from climgui.io.tables.missing import guessed_codes
from climgui.io.tables.naming import Naming, distinct_labels, name_columns
from climgui.io.tables.numerals import DecimalMark, Numbers, distinct, read_numbers
from climgui.io.tables.time_columns import is_compact
from climgui.io.tables.vocabulary import TIME_PARTS, is_clock, is_date, is_number, names_time, plain_name

_MOST_LABELS = 30
_COMPASS = ("N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW")
_TIME_PART = re.compile("|".join(names for part, names in TIME_PARTS.items() if part != "second"))
_BOOKKEEPING = re.compile(
    r"(?i)(.*[ _.-])?(id|flags?|qc|quality|attributes|qualit[eé]|status|source)|"
    r"(qc|qn|flag|quality|qualitaets)([ _].*)?|"
    r"souid|staid|eor|index|unnamed.*|row|record|recno|[mqs].?flag|product code|expver|report_type|call_sign|"
    r"decimal.?(date|year)|weekday|day.?of.?week|week|time of .*"
)


@dataclass(frozen=True)
class Variable:
    values: np.ndarray  # one for each row
    attrs: dict[str, object]


@dataclass
class VariableReader:
    lines: list[str]  # above the header
    decimal: DecimalMark
    reading: ReadOptions
    findings: Findings
    _left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _codes: dict[float, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    _factors: list[str] = field(default_factory=list)

    def read(self, columns: list[Column], spare: list[Column]) -> dict[str, Variable]:
        """`spare` columns describe sites."""
        kept = [column_named(columns + spare, name) for name in self.reading.keep_column]
        names = {plain_name(column.title) for column in columns}
        wanted = []
        for column in sorted(columns + spare, key=lambda column: column.number):
            if column in kept or not (column in spare or _is_bookkeeping(column, names)):
                wanted.append(column)
            else:
                self._left_out["as flags, identifiers or dates (--keep-column keeps one)"].append(column.label)
        described = preamble.descriptions(self.lines)
        namings = name_columns(wanted, described)
        factors = self._given_factors(namings)
        declared = preamble.declared_codes(self.lines)
        variables = {}
        for column, naming in namings.items():
            description = described.get(naming.name.lower(), "")
            if variable := self._variable(column, naming, factors.get(column, naming.factor), declared, description):
                variables[naming.name] = variable
        self._report()
        if all(len(meanings_of(variable.attrs)) == 1 for variable in variables.values()):
            raise ClimguiError(
                "no column beside the time holds numbers. Check --separator, --decimal and --header-row."
            )
        return variables

    def _given_factors(self, namings: dict[Column, Naming]) -> dict[Column, float]:
        """A name that this file lacks may belong to another file of the record."""
        factors: dict[Column, float] = {}
        for entry in self.reading.factor:
            name, _, size = entry.rpartition("=")
            if not name or not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", size):
                raise ClimguiError(f"the factor {entry!r} must be written as NAME=0.1.")
            found = {column: float(size) for column, naming in namings.items() if name in (naming.name, column.label)}
            if not found:
                self.findings.notes.append(f"There is no column {name} here for --factor.")
            factors |= found
        return factors

    def _variable(
        self, column: Column, naming: Naming, factor: float, declared: list[float], description: str
    ) -> Variable | None:
        attrs: dict[str, object] = {"units": naming.units, "long_name": naming.long_name}
        given = self.reading.missing_codes(naming.name, column.label)
        numbers = read_numbers(column, self.decimal, given, identify(naming.name, attrs).key == "precipitation")
        if numbers.is_text:
            return self._text_variable(column, naming, numbers)
        if numbers.unread:
            self.findings.notes.append(
                f"{naming.name}: {counted(numbers.unread_count, 'cell')} with text in place of a number, "
                f"such as {numbers.unread[0][:40]!r}, taken as missing."
            )
        stated = self.reading.missing_numbers(naming.name, column.label)
        values = self._without_codes(numbers.values, naming, declared + stated, bool(declared))
        if np.isnan(values).all():
            self._left_out["as empty"] += [naming.name] if column.title else []
            return None
        if re.search(r"-1 (for|voor) <", description):  # less than can be measured
            values = np.where(values == -1, 0, values)
        if factor != 1:
            # Dividing gives the nearest double to 12.3, where multiplying by 0.1 may not.
            values = values / round(1 / factor) if factor in (0.1, 0.01, 0.001) else values * factor
            self.findings.notes.append(f"{naming.name} is multiplied by {factor:g}.")
            self._factors.append(f"{naming.name}={factor:g}")
        attrs["units"] = naming.units or numbers.units
        attrs["quantity"] = identify(naming.name, attrs, values).key
        return Variable(values, {key: value for key, value in attrs.items() if value})

    def _without_codes(self, values: np.ndarray, naming: Naming, codes: list[float], declared: bool) -> np.ndarray:
        if self.reading.guess_missing:
            codes = codes + guessed_codes(values, naming, declared)
        for code in codes:
            if (is_code := values == code).any():
                self._codes[code][naming.name] = int(is_code.sum())
                values = np.where(is_code, np.nan, values)
        return values

    def _text_variable(self, column: Column, naming: Naming, numbers: Numbers) -> Variable | None:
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
        if is_compass and (len(labels) > 2 or identify(naming.name, {}).is_direction):
            self.findings.notes.append(f"{naming.name}: points of the compass are read as degrees.")
            codes = [22.5 * _COMPASS.index(point) if point in _COMPASS else np.nan for point in points]
            attrs: dict[str, object] = {"units": "degrees", "quantity": "direction"}
        else:
            ordered = sorted(labels, key=str.casefold)
            codes = [ordered.index(label) for label in labels]
            attrs = label_attrs(ordered)
        values = np.full(len(cells), np.nan)
        values[filled] = np.array(codes)[index]
        return Variable(values[which], attrs)

    def _report(self) -> None:
        for code, counts in self._codes.items():
            self.findings.notes.append(
                f"{code:g} is taken as missing in {listed(counts)} ({counted(sum(counts.values()), 'value')})."
            )
        if self._factors:
            self.findings.assumed["factor"] = tuple(self._factors)
        if self._codes:
            self.findings.assumed["missing"] = tuple(
                f"{name}={code:.15g}" for code in self._codes for name in self._codes[code]
            )
        self.findings.notes += [f"Left out {why}: {listed(names)}." for why, names in self._left_out.items() if names]


def _is_bookkeeping(column: Column, names: set[str]) -> bool:
    title = re.sub(r"\s*[(\[].*", "", column.title)
    if not title:  # row numbers
        return column.number == 1 and column.mostly(str.isdigit) and any(names)
    flagged = re.fullmatch(r"(?i)q_?(.+)|(.+?)_?(?:q|ind)", title)
    if flagged and plain_name(flagged[1] or flagged[2]) in names and column.mostly(lambda c: re.fullmatch(r"-?\w+", c)):
        return len(flagged[1] or flagged[2]) > 1
    if re.fullmatch(r"(?i)(station[ _]?)?(elevation|altitude)", title):
        return len(set(column.sample)) <= 1 and len(distinct(column.cells)[0]) <= 1
    is_part = (
        len(title) > 2 and title.lower() not in ("min", "ddd", "hours") and _TIME_PART.fullmatch(plain_name(title))
    )
    is_time = any(is_date(cell.strip()) or is_clock(cell.strip()) for cell in column.head(2).to_pylist())
    is_time = is_time or (names_time(title) and column.mostly(is_compact))
    return bool(is_part or is_time or _BOOKKEEPING.fullmatch(title))
