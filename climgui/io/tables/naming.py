"""A column's name, units and declared factor."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace

from climgui.io.tables.cells import Column
from climgui.io.tables.vocabulary import is_units

_RESERVED = ("time", "site", "member", "lat", "lon")
_BRACKETS = re.compile(r"(.*?\S)[\s_]*(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])")
_QUALIFIER = re.compile(r"(?i)(?!1 ?\D)\d+ ?(c?m|hpa|mb)( [a-z ]+)?|from")  # a height is no unit
_FACTOR = re.compile(r"(?i)(0[.,]0*1|1/10+|tenths?\b|hundredths?\b|10'?s)(?: of)?(?: an?)?\s*([^\d\s].*)")
_FACTOR_WORDS = {"ten": 0.1, "hun": 0.01, "10s": 10.0, "10'": 10.0}
_SPELLINGS = {
    r"(?i)c|º ?c|deg(rees?|s)?[ _]c(elsius)?|(degrees? |graden )?celsius": "°C",
    r"(?i)millimet(re|er)s": "mm",
    r"(?i)degrees|graden": "degrees",
}


@dataclass(frozen=True)
class Naming:
    name: str
    units: str = ""
    long_name: str = ""
    factor: float = 1.0


def name_columns(columns: list[Column], described: dict[str, str]) -> dict[Column, Naming]:
    """Names are distinct: `T (max)` and `T (min)` keep their brackets, and a second `HS` is `HS_2`."""
    namings = {column: _naming(column, described) for column in columns}
    spellings = Counter(name for name, _ in {(naming.name, column.label) for column, naming in namings.items()})
    taken, wanted = set(_RESERVED), {naming.name for naming in namings.values()}
    for column, naming in namings.items():
        if spellings[naming.name] > 1:
            naming = replace(naming, name=_title(column), units=naming.units if is_units(naming.units) else "")
        name, copy = naming.name, 1
        while name in taken or (copy > 1 and name in wanted):
            copy += 1
            name = f"{naming.name}_{copy}"
        taken.add(name)
        namings[column] = replace(naming, name=name)
    return namings


def distinct_labels(words: list[str]) -> tuple[list[str], list[int]]:
    """Each label as it is first spelled, and which of them each word is. Letter case and spacing do not count."""
    tidy = [unicodedata.normalize("NFKC", " ".join(_unguarded(word).split())) for word in words]
    places: dict[str, int] = {}
    index = [places.setdefault(word.casefold().rstrip("."), len(places)) for word in tidy]
    spellings = dict(zip(reversed(index), reversed(tidy), strict=True))
    return [spellings[place] for place in range(len(places))], index


def _unguarded(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?=\s*[=+@-])", "", text)


def _title(column: Column) -> str:
    title = unicodedata.normalize("NFC", _unguarded(column.label))
    return " ".join(title.translate(str.maketrans("（）［］", "()[]")).split())


def _naming(column: Column, described: dict[str, str]) -> Naming:
    name, units = _title(column), column.units.strip("-")
    is_described = _split_description(described.get(name.lower(), ""))[1]  # G(h) is a name if a line gives its units
    match = None if units or is_described else _BRACKETS.fullmatch(name)
    if match and not _QUALIFIER.fullmatch(match[2] or match[3] or ""):
        name, units = match[1], (match[2] or match[3] or "").strip()
    description = described.get(name.lower(), "")
    long_name, described_units = _split_description(description)
    units = units or described_units or _suffix_units(name)
    factor = 1.0
    if match := _FACTOR.fullmatch(units.removeprefix("in ")):
        size, units = match[1].lower().replace(",", "."), match[2]
        factor = _FACTOR_WORDS.get(size[:3]) or (1 / float(size[2:]) if "/" in size else float(size))
    units = next((usual for spelling, usual in _SPELLINGS.items() if re.fullmatch(spelling, units)), units)
    return Naming(name, units, long_name, factor)


def _split_description(text: str) -> tuple[str, str]:
    """The words before the units, and the units."""
    text = text.split(" / ")[-1]  # the English half of a bilingual line
    for match in re.finditer(r"[(\[](?:in )?([^()\[\]]+)[)\]]|\bin (\S+(?: [^\s(;]+){0,3})", text):
        units = (match[1] or match[2]).strip(" .,;")
        if scaled := _FACTOR.fullmatch(units):
            first = scaled[2].split()[0]  # of `0.1 mm over the day`
            units = f"{scaled[1]} {first}" if is_units(first) and not is_units(scaled[2]) else units
        if scaled or is_units(units):
            return text[: match.start()].strip(" ,"), units
    return text, ""


def _suffix_units(name: str) -> str:
    """Of `WS50m_m/s`. Endings such as `_m`, `_s` and `_min` mean too many other things."""
    ending = re.split(r"[_ ]", name)[-1]
    if ending != name and ending.lower() in ("mm", "%"):
        return ending.lower()
    is_known = re.fullmatch(r"(?i)deg\w*|[hk]?pa|mbar|[kmg]wh?|knots|kts|mph|cm|.*[/°%].*", ending)
    return ending if ending != name and is_known and is_units(ending) else ""
