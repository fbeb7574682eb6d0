"""Numbers as people write them."""

import math
import re
from collections.abc import Collection, Iterable

from climgui.core.errors import ClimguiError, did_you_mean

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_POWER = re.compile(r"\b([a-z]+|K|W|h?Pa|Hz)(?:\^|\*\*)?(-?[1-4])(?=[ /]|$)")


def fixed(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}".replace("-", "−")


def scientific(value: float, digits: int = 3) -> str:
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    power = "10" + str(int(exponent)).translate(_RAISED)
    return power if float(mantissa) == 1 else f"{float(mantissa):.{digits}g}×{power}".replace("-", "−")


def decimals_for(size: float, digits: int = 3) -> int:
    """The decimals that show a number of this size to so many significant digits."""
    return max(0, digits - 1 - math.floor(math.log10(size))) if 0 < size < math.inf else 0


def rounded(value: float, digits: int = 4) -> str:
    """One number on its own, without trailing zeros."""
    if math.isnan(value):
        return "missing"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if not 1e-4 <= abs(value) < 1e7:
        return scientific(value, digits)
    text = fixed(value, decimals_for(abs(value), digits))
    return text.rstrip("0").removesuffix(".") if "." in text else text


def value_text(value: object) -> str:
    """A setting or a label as text: 0.5 and 3 for floats, where `str` would give 3.0."""
    return f"{value:g}" if isinstance(value, float) else str(value)


def round_step(size: float, nearest: bool = False) -> float:
    """The first of 1, 2 and 5 times a power of ten that is at least `size`, or the `nearest` by ratio. 1 for zero."""
    if not size > 0:
        return 1.0
    power = 10.0 ** math.floor(math.log10(size))
    steps = [factor * power for factor in (1, 2, 5, 10)]
    if nearest:
        return min(steps, key=lambda step: abs(math.log(step / size)))
    return next(step for step in steps if step >= size * (1 - 1e-9))


def typeset_units(units: str) -> str:
    """`m s-1` as m s⁻¹ and `degC` as °C. Anything else stays as it is."""
    units = re.sub(r"\bdeg(?:rees?)?_?([CF])(?:elsius)?\b", r"°\1", units)
    units = "°C" if units.lower() == "celsius" else units
    return _POWER.sub(lambda match: match[1] + match[2].translate(_RAISED), units)


def quantity_title(label: str, units: str) -> str:
    return f"{label} ({typeset_units(units)})".strip() if units not in ("", "1") else label.strip()


def units_suffix(units: str) -> str:
    """What follows a number in these units, with its space. A per cent sign has none."""
    if units in ("", "1"):
        return ""
    return units if units == "%" else f" {typeset_units(units)}"


def with_units(value: float, units: str) -> str:
    return rounded(value) + units_suffix(units if math.isfinite(value) else "")


def latitude_text(lat: float, decimals: int = 3) -> str:
    lat = round(lat, decimals)
    return f"{abs(lat):g}°{'N' if lat > 0 else 'S' if lat < 0 else ''}"


def longitude_text(lon: float, decimals: int = 3) -> str:
    lon = round((lon + 180) % 360 - 180, decimals)
    return f"{abs(lon):g}°{'' if abs(lon) in (0, 180) else 'E' if lon > 0 else 'W'}"


def no_such_variable(name: str, known: Collection[str], *options: str, most: int = 30) -> ClimguiError:
    """The refusal of a `name` given in `options`. It offers the nearest of the `known` names, and lists the `most`."""
    return ClimguiError(
        f"There is no variable {name}.{did_you_mean(name, known)} Choose from {listed(known, most)}.", *options
    )


def listed(items: Iterable[object], most: int = 30) -> str:
    names = list(items)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
