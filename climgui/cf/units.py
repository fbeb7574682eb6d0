"""Units as climate files spell them, and conversions between them.

A spelling is split into words and powers. The everyday words are in a table, and pint is asked about any other. Its
registry is slow to build, which opening a file should not cost. A unit that neither knows is never taken as 1.
"""

from __future__ import annotations

import math
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from climgui.core.durations import DAY, HOUR, MINUTE
from climgui.core.errors import ClimguiError

if TYPE_CHECKING:
    import pint

Powers = tuple[int, ...]  # of metre, kilogram, second, kelvin and radian

LENGTH, _MASS, _TIME, TEMPERATURE = (1, 0, 0, 0, 0), (0, 1, 0, 0, 0), (0, 0, 1, 0, 0), (0, 0, 0, 1, 0)
PRESSURE, SPEED, _ENERGY, _POWER = (-1, 1, -2, 0, 0), (1, 0, -1, 0, 0), (2, 1, -2, 0, 0), (2, 1, -3, 0, 0)
_WATER, _WATER_FLUX, _GEOPOTENTIAL = (-2, 1, 0, 0, 0), (-2, 1, -1, 0, 0), (2, 0, -2, 0, 0)
_NUMBER, _ANGLE = (0, 0, 0, 0, 0), (0, 0, 0, 0, 1)
MEAN_MONTH = 365.25 * DAY / 12


class Unit(NamedTuple):
    """A value v in this unit is `v * size + zero` in SI units."""

    size: float
    powers: Powers
    zero: float = 0.0
    months: int = 0  # the power of a calendar month in it, which `size` counts at its mean length


class Conversion(NamedTuple):
    """new = old * scale * step ** step_power * (month / MEAN_MONTH) ** month_power + offset, with times in seconds."""

    scale: float
    offset: float
    step_power: int  # 1 from a rate to its amount over a time step, -1 back, otherwise 0
    month_power: int = 0  # -1 from mm/month to mm/d, 1 back: the factor depends on each month's length

    @property
    def changes_nothing(self) -> bool:
        return self == (1, 0, 0, 0)

    def apply(
        self, values: np.ndarray, step_seconds: np.ndarray | float = 1.0, month_seconds: np.ndarray | float = MEAN_MONTH
    ) -> np.ndarray:
        """`values` in the new units and their own type. The lengths of their steps and months broadcast to them."""
        factor = self.scale * np.float_power(step_seconds, self.step_power)
        if self.month_power:
            factor = factor * np.float_power(month_seconds / MEAN_MONTH, self.month_power)
        scaled = values * np.asarray(factor, values.dtype)
        scaled += values.dtype.type(self.offset)
        return scaled


# pint's name for a unit, then how files spell it, in lower case. A test holds each size equal to pint's.
EVERYDAY_UNITS: dict[str, tuple[str, Unit]] = {
    "meter": ("m meter meters metre metres gpm", Unit(1, LENGTH)),
    "millimeter": ("mm millimeter millimeters millimetre millimetres", Unit(1e-3, LENGTH)),
    "centimeter": ("cm centimeter centimeters centimetre centimetres", Unit(1e-2, LENGTH)),
    "decameter": ("dam gpdam gpdm", Unit(10, LENGTH)),
    "kilometer": ("km kilometer kilometers kilometre kilometres", Unit(1e3, LENGTH)),
    "inch": ("in inch inches", Unit(0.0254, LENGTH)),
    "foot": ("ft foot feet", Unit(0.3048, LENGTH)),
    "nautical_mile": ("nmi", Unit(1852, LENGTH)),
    "kilogram": ("kg", Unit(1, _MASS)),
    "gram": ("g", Unit(1e-3, _MASS)),
    "second": ("s sec secs second seconds", Unit(1, _TIME)),
    "minute": ("min minute minutes", Unit(MINUTE, _TIME)),
    "hour": ("h hr hrs hour hours", Unit(HOUR, _TIME)),
    "day": ("d day days", Unit(DAY, _TIME)),
    "month": ("mo mon month months", Unit(MEAN_MONTH, _TIME, months=1)),
    "year": ("yr year years", Unit(12 * MEAN_MONTH, _TIME)),
    "hertz": ("hz", Unit(1, (0, 0, -1, 0, 0))),
    "meter_per_second": ("mps", Unit(1, SPEED)),
    "knot": ("kn kt kts knot knots", Unit(1852 / HOUR, SPEED)),
    "mile_per_hour": ("mph", Unit(1609.344 / HOUR, SPEED)),
    "kilometer_per_hour": ("kmh kph kmph", Unit(1e3 / HOUR, SPEED)),
    "pascal": ("pa pascal pascals", Unit(1, PRESSURE)),
    "hectopascal": ("hpa hectopascal hectopascals mb mbar millibar millibars", Unit(100, PRESSURE)),
    "kilopascal": ("kpa", Unit(1e3, PRESSURE)),
    "bar": ("bar", Unit(1e5, PRESSURE)),
    "inch_Hg": ("inhg", Unit(3386.389, PRESSURE)),
    "joule": ("j", Unit(1, _ENERGY)),
    "kilojoule": ("kj", Unit(1e3, _ENERGY)),
    "megajoule": ("mj", Unit(1e6, _ENERGY)),
    "watt_hour": ("wh", Unit(HOUR, _ENERGY)),
    "kilowatt_hour": ("kwh", Unit(1e3 * HOUR, _ENERGY)),
    "megawatt_hour": ("mwh", Unit(1e6 * HOUR, _ENERGY)),
    "gigawatt_hour": ("gwh", Unit(1e9 * HOUR, _ENERGY)),
    "watt": ("w watt watts", Unit(1, _POWER)),
    "kilowatt": ("kw", Unit(1e3, _POWER)),
    "megawatt": ("mw", Unit(1e6, _POWER)),
    "gigawatt": ("gw", Unit(1e9, _POWER)),
    "kelvin": ("k kelvin kelvins", Unit(1, TEMPERATURE)),
    "degree_Celsius": ("c celsius centigrade", Unit(1, TEMPERATURE, 273.15)),
    "degree_Fahrenheit": ("f fahrenheit", Unit(5 / 9, TEMPERATURE, 459.67 * 5 / 9)),
    "degree": ("deg degs degree degrees grad graden", Unit(math.pi / 180, _ANGLE)),
    "radian": ("rad radian radians", Unit(1, _ANGLE)),
    "percent": ("% percent pct", Unit(0.01, _NUMBER)),
    "dimensionless": ("fraction dimensionless", Unit(1, _NUMBER)),
}
_EVERYDAY = {word: unit for words, unit in EVERYDAY_UNITS.values() for word in words.split()}
_EVERYDAY |= dict.fromkeys(("okta", "oktas", "octa", "octas"), Unit(1 / 8, _NUMBER))  # of the sky; pint has none
# Units of measurement that have no size, or are too rare for the table.
_OTHER_WORDS = ("psu", "ppm", "ppb", "cfs", "µm", "um", "nm")
# Symbols whose capitals make them another unit than the table's: mW is not MW.
_CASE_MATTERS = re.compile(r"m[WJ]h?|Mm|kN")
_SIGNS = str.maketrans("²³¹⁻−·º", "231-- °")
_RESPELLINGS = {
    r"^(1|\(?0 ?- ?1\)?)$": "fraction",
    r"\*\*|\^| of water equivalent|^1 ?(?=/)": "",
    r"[ _]per[ _]": "/",
    "℃": "C",
    r"(°|\bo|\bdeg(rees?|s)?|\bgraden|\bgrad)[ _.]*(?=([cfk]|celsius|centigrade|fahrenheit|kelvin)(\b|-))": "",
    r"^(°|deg(rees?|s)?|grader)[ _.]*(t|n|(true|north|east|from|to|clockwise|cw|mag|azim|compass).*)?$": "degree",
    r"\b(kg|[km]?wh?|[km]?j)(?=m-\d)|(?<![a-z])([kcm]?m)(?=(s|hr?|d|day)-1)": r"\g<0> ",  # Wm-2, ms-1
    r"(?<=[a-z])-(?=[a-z])": " ",  # kW-hr
}
_TYPED = {
    r"c|º ?c|deg(rees?|s)?[ _]c(elsius)?|(degrees? |graden )?celsius": "°C",
    r"millimet(re|er)s": "mm",
    r"degrees|graden": "degrees",
}
_TERM = r"(/?)\s*(?:([^\W\d]+|%)|\(([^()]+)\))(-?\d)?[\s.*]*"

# Water by mass as a depth, and geopotential as a height.
_EQUIVALENTS: dict[Powers, tuple[float, Powers]] = {
    _WATER: (1e-3, LENGTH),
    _WATER_FLUX: (1e-3, SPEED),
    _GEOPOTENTIAL: (1 / 9.80665, LENGTH),
}
_USUAL: dict[Powers, tuple[str, ...]] = {
    TEMPERATURE: ("°C", "K", "°F"),
    PRESSURE: ("hPa", "Pa"),
    SPEED: ("m/s", "km/h", "kn"),
    _WATER_FLUX: ("mm/d", "mm/h"),
    _WATER: ("mm",),
    _GEOPOTENTIAL: ("m", "dam"),
    LENGTH: ("m", "mm"),
}


def conversion(old: str, new: str) -> Conversion | None:
    """How values in `old` units become values in `new` ones. `None` if either is unknown or they do not match.

    A mass of water per area counts as a depth, geopotential as a height, and a rate as its amount over a time step.
    """
    first, second = parse_units(old), parse_units(new)
    if first is None or second is None:
        return None
    if first.powers != second.powers:
        first, second = _as_length(first), _as_length(second)
    metre, kilogram, step_power, kelvin, radian = (b - a for a, b in zip(first.powers, second.powers, strict=True))
    if metre or kilogram or kelvin or radian or abs(step_power) > 1:
        return None
    offset = 0.0 if step_power else (first.zero - second.zero) / second.size
    return Conversion(first.size / second.size, offset, step_power, first.months - second.months)


def convert(value: float, old: str, new: str, subject: str) -> float:
    """`value`, such as a limit of 12 m/s, in the units `new` of the variable named `subject`."""
    change = conversion(old, new)
    if change is None or change.step_power:
        found = f"is in {new}" if new else "has no units"
        raise ClimguiError(
            f"{subject} {found}, so {value:g} {old} cannot be compared with it. "
            f"State its true units, as in --units '{subject}={old}'.",
            "units",
        )
    return value * change.scale + change.offset


def measures(units: str, like: str) -> bool:
    """Whether `units` are known and have the dimension of `like`, as knots have that of m/s."""
    first, second = parse_units(units), parse_units(like)
    return first is not None and second is not None and first.powers == second.powers


def same_units(first: str, second: str) -> bool:
    """Whether two spellings mean one unit. Unknown units are the same only if they are spelt alike."""
    if first.strip() == second.strip():
        return True
    change = conversion(first, second)
    if change is None:
        return first.strip().casefold() == second.strip().casefold()
    return math.isclose(change.scale, 1) and change._replace(scale=1).changes_nothing


def usual_units(units: str) -> tuple[str, ...]:
    """Units in which people like to see what is measured in `units`."""
    unit = parse_units(units, everyday=True)
    if unit is None:
        return ()
    return _USUAL.get(_WATER_FLUX if unit.powers == SPEED and unit.size < 1e-3 else unit.powers, ())


def product_units(first: str, second: str) -> str:
    """The units of a product, such as a variance. Empty if either is."""
    if not (first and second):
        return ""
    if "1" in (first, second):
        return second if first == "1" else first
    return f"{_bracketed(first)}2" if first == second else f"{_bracketed(first)} {_bracketed(second)}"


def quotient_units(numerator: str, denominator: str) -> str:
    """The units of a quotient, such as a slope. Empty if either is."""
    if not (numerator and denominator):
        return ""
    return numerator if denominator == "1" else f"{numerator}/{_bracketed(denominator)}"


def amount_units(units: str) -> str:
    """The units of a total of amounts that are labelled with their span: mm for mm/month or mm/3h."""
    return re.split(r"/| per | mon", units)[0]


def amount_span(units: str) -> int | None:
    """The seconds that an amount such as mm/3h is labelled with. `None` if its units give no number of them."""
    match = re.fullmatch(r".+(?:/| per ) ?(\d+) ?(min|hr?|hours|d|days)", units)
    return int(match[1]) * int(_EVERYDAY[match[2]].size) if match else None


def looks_like_units(text: str) -> bool:
    """Whether a cell or a bracket in a table's header is a unit and no name or remark. pint would take too much."""
    text = re.sub(r"^(10\^\d+ )?(sq )?", "", text)
    is_other = text.lower() in _OTHER_WORDS or re.fullmatch(r"(?i)-|deg(rees?)?[ _]?east|[µun]m(\b|/).*", text)
    if is_other:
        return True
    # These head columns of dates, or hold a remark, more often than they are units.
    is_word = text.lower() in ("mo", "mon", "month", "yr", "year", "minute", "fraction", "pct") or "(" in text[:1]
    return not is_word and parse_units(text, everyday=True) is not None


def units_in_name(name: str) -> str:
    """Those that end a name such as `WS50m_m/s`, if any. `_m`, `_s` and `_min` mean too many other things."""
    ending = re.split(r"[_ ]", name)[-1]
    if ending != name and ending.lower() in ("mm", "%"):
        return ending.lower()
    is_clear = re.fullmatch(r"(?i)deg\w*|[hk]?pa|mbar|[kmg]wh?|knots|kts|mph|cm|.*[/°%].*", ending)
    return ending if ending != name and is_clear and looks_like_units(ending) else ""


@lru_cache(maxsize=256)
def tidy_spelling(units: str) -> str:
    """Units typed in words, such as `degrees Celsius`, as their symbol. Any others come back as they are."""
    return next((usual for spelling, usual in _TYPED.items() if re.fullmatch(spelling, units, re.IGNORECASE)), units)


def parse_units(text: str, everyday: bool = False) -> Unit | None:
    """`None` for units that are not known. With `everyday`, only the table is asked, and pint is never loaded."""
    return _parsed(text.strip(), everyday)


@lru_cache(maxsize=4096)
def _parsed(text: str, everyday: bool) -> Unit | None:
    terms = unit_terms(text, everyday)
    return None if terms is None else _product([(unit, power) for _, unit, power in terms])


def unit_terms(text: str, everyday: bool = False) -> list[tuple[str, Unit, int]] | None:
    """Each factor as it is written, with its unit and its power. `None` if one is not known."""
    text = text.translate(_SIGNS)
    for spelling, usual in _RESPELLINGS.items():
        text = re.sub(spelling, usual, text, flags=re.IGNORECASE)
    if not text or re.sub(_TERM, "", text):
        return None
    terms = []
    for divide, word, bracketed, exponent in re.findall(_TERM, text):
        unit = _parsed(bracketed, everyday) if bracketed else _unit_named(word, everyday)
        if unit is None:
            return None
        terms.append((word or bracketed, unit, int(exponent or 1) * (-1 if divide else 1)))
    return terms


def _product(terms: list[tuple[Unit, int]]) -> Unit:
    """In a product, such as °C per day, a degree is a difference and has no zero point."""
    if len(terms) == 1 and terms[0][1] == 1:
        return terms[0][0]
    return Unit(
        math.prod(unit.size**power for unit, power in terms),
        tuple(sum(unit.powers[base] * power for unit, power in terms) for base in range(len(_NUMBER))),
        months=sum(unit.months * power for unit, power in terms),
    )


def _unit_named(word: str, everyday: bool) -> Unit | None:
    if word.lower() in _EVERYDAY and not _CASE_MATTERS.fullmatch(word):
        return _EVERYDAY[word.lower()]
    return None if everyday or word.lower() == "psu" else unit_from_pint(word)


def unit_from_pint(name: str) -> Unit | None:
    """`None` for what pint does not know, or knows as electrical, chemical or a count."""
    import pint

    try:
        zero, one = (_registry().Quantity(number, name).to_base_units() for number in (0.0, 1.0))
    except (pint.PintError, ValueError):
        return None
    found: dict[str, Any] = dict(one.unit_items())
    powers = tuple(int(found.pop(base, 0)) for base in ("meter", "kilogram", "second", "kelvin", "radian"))
    if found or (zero.magnitude and powers != TEMPERATURE):  # decibels have no scale
        return None
    return Unit(one.magnitude - zero.magnitude, powers, zero.magnitude)


@cache
def _registry() -> pint.UnitRegistry:
    import pint

    return pint.UnitRegistry()


def _as_length(unit: Unit) -> Unit:
    factor, powers = _EQUIVALENTS.get(unit.powers, (1, unit.powers))
    return unit._replace(size=unit.size * factor, powers=powers)


def _bracketed(units: str) -> str:
    return f"({units})" if re.search(r"[/\s\d]", units) else units
