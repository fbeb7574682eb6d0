"""Units as climate files spell them, and conversions between them."""

import re
from typing import NamedTuple

import numpy as np

from climgui.core.durations import DAY, HOUR, MINUTE

Powers = tuple[int, int, int, int]  # of metre, kilogram, second and kelvin

LENGTH, _MASS, _TIME, TEMPERATURE = (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)
PRESSURE, SPEED, _ENERGY, _POWER = (-1, 1, -2, 0), (1, 0, -1, 0), (2, 1, -2, 0), (2, 1, -3, 0)
_NONE, _WATER, _WATER_FLUX, _GEOPOTENTIAL = (0, 0, 0, 0), (-2, 1, 0, 0), (-2, 1, -1, 0), (2, 0, -2, 0)


class Unit(NamedTuple):
    size: float  # in SI
    powers: Powers
    zero: float = 0.0


_SPELLINGS: dict[str, Unit] = {
    "m meter meters metre metres gpm": Unit(1, LENGTH),
    "mm millimeter millimeters millimetre millimetres": Unit(1e-3, LENGTH),
    "cm": Unit(1e-2, LENGTH),
    "dam": Unit(10, LENGTH),
    "km": Unit(1e3, LENGTH),
    "in inch inches": Unit(0.0254, LENGTH),
    "ft feet": Unit(0.3048, LENGTH),
    "kg": Unit(1, _MASS),
    "g": Unit(1e-3, _MASS),
    "s sec second seconds": Unit(1, _TIME),
    "min": Unit(MINUTE, _TIME),
    "h hr hour hours": Unit(HOUR, _TIME),
    "d day days": Unit(DAY, _TIME),
    "mps": Unit(1, SPEED),
    "kn kt kts knot knots": Unit(1852 / HOUR, SPEED),
    "mph": Unit(1609.344 / HOUR, SPEED),
    "kmh kph": Unit(1e3 / HOUR, SPEED),
    "pa pascal pascals": Unit(1, PRESSURE),
    "hpa mb mbar millibar millibars": Unit(100, PRESSURE),
    "kpa": Unit(1e3, PRESSURE),
    "bar": Unit(1e5, PRESSURE),
    "inhg": Unit(3386.389, PRESSURE),
    "j": Unit(1, _ENERGY),
    "kj": Unit(1e3, _ENERGY),
    "mj": Unit(1e6, _ENERGY),
    "wh": Unit(HOUR, _ENERGY),
    "kwh": Unit(1e3 * HOUR, _ENERGY),
    "mwh": Unit(1e6 * HOUR, _ENERGY),
    "w": Unit(1, _POWER),
    "kw": Unit(1e3, _POWER),
    "mw": Unit(1e6, _POWER),
    "gw": Unit(1e9, _POWER),
    "% percent": Unit(0.01, _NONE),
}
_UNITS = {name: unit for names, unit in _SPELLINGS.items() for name in names.split()}
_TEMPERATURES = {
    **dict.fromkeys(("k", "kelvin"), Unit(1, TEMPERATURE)),
    **dict.fromkeys(("c", "celsius", "℃"), Unit(1, TEMPERATURE, 273.15)),
    **dict.fromkeys(("f", "fahrenheit"), Unit(5 / 9, TEMPERATURE, 459.67 * 5 / 9)),
}
# Water by mass as a depth, and geopotential as a height.
_EQUIVALENTS = {_WATER: (1e-3, LENGTH), _WATER_FLUX: (1e-3, SPEED), _GEOPOTENTIAL: (1 / 9.80665, LENGTH)}
_USUAL = {
    TEMPERATURE: ("°C", "K", "°F"),
    PRESSURE: ("hPa", "Pa"),
    SPEED: ("m/s", "km/h", "kn"),
    _WATER_FLUX: ("mm/d", "mm/h"),
    _WATER: ("mm",),
    _GEOPOTENTIAL: ("m", "dam"),
    LENGTH: ("m", "mm"),
}


class Conversion(NamedTuple):
    scale: float
    offset: float
    step_power: int  # 1 from a rate to its amount over a time step, -1 back, otherwise 0

    def apply(self, values: np.ndarray, step_seconds: np.ndarray | float = 1.0) -> np.ndarray:
        factor = np.asarray(self.scale * np.float_power(step_seconds, self.step_power), values.dtype)
        return values * factor + values.dtype.type(self.offset)


def parse_units(text: str) -> Unit | None:
    """`None` for units that are not known."""
    text = text.strip().lower().translate(str.maketrans("²³¹⁻−·", "231-- "))
    if temperature := _TEMPERATURES.get(re.sub(r"^(°|º|degrees?|deg)[ _.]*", "", text)):
        return temperature
    if text in ("1", "(0 - 1)", "0-1", "fraction"):
        return Unit(1, _NONE)
    text = re.sub(r"\*\*|\^| of water equivalent", "", text).replace(" per ", "/").replace("ms-1", "m s-1")
    term = r"(/?)\s*([a-z%]+)(-?\d)?[\s.*]*"
    if not text or re.sub(term, "", text):
        return None
    size, powers = 1.0, np.zeros(4, int)
    for divide, name, exponent in re.findall(term, text):
        if name not in _UNITS:
            return None
        power = int(exponent or 1) * (-1 if divide else 1)
        size, powers = size * _UNITS[name].size ** power, powers + power * np.array(_UNITS[name].powers)
    return Unit(size, tuple(powers.tolist()))


def conversion(old: str, new: str) -> Conversion | None:
    """`None` where the units are unknown or measure different things."""
    first, second = parse_units(old), parse_units(new)
    if first is None or second is None:
        return None
    if first.powers != second.powers:
        first, second = _as_length(first), _as_length(second)
    metre, kilogram, step_power, kelvin = np.subtract(second.powers, first.powers)
    if metre or kilogram or kelvin or abs(step_power) > 1:
        return None
    return Conversion(first.size / second.size, (first.zero - second.zero) / second.size, int(step_power))


def _as_length(unit: Unit) -> Unit:
    factor, powers = _EQUIVALENTS.get(unit.powers, (1, unit.powers))
    return Unit(unit.size * factor, powers, unit.zero)


def usual_units(units: str) -> tuple[str, ...]:
    """Units in which people like to see such a quantity."""
    unit = parse_units(units)
    if unit is None:
        return ()
    return _USUAL.get(_WATER_FLUX if unit.powers == SPEED and unit.size < 1e-3 else unit.powers, ())
