"""The codes that publishers write for no value, and the words by which they mark one as having failed their checks."""

import re

from climgui.cf.units import SPEED, TEMPERATURE, parse_units

LOW_CODES = (
    *(-999, -999.9, -999.99, -999.999, -9999, -9999.9, -9999.99, -99999, -99999.9, -999999, -32767, -32768),
    *(-6999, -7999, -9900),  # of data loggers and typical years
)
ROUND_CODE = -1000  # also a likely depth or flow of power, so it is a code only where `is_never_so_low`
HUGE_FILL = 1e19  # fills such as 1e20 and 9.97e36 often go undeclared

_FAILED = re.compile(r"\b(bad|fail(ed|ure|s)?|suspect|suspicious|erroneous|invalid|reject(ed)?|wrong|incorrect)\b")
_DENIED = re.compile(r"\b(no|not|non|never|corrected|replaced)\b")


def is_never_so_low(quantity: str, units: str) -> bool:
    """Whether none of the low codes can be data: in a temperature, speed, direction, precipitation or label."""
    unit = parse_units(units, everyday=True)
    return quantity in ("direction", "precipitation", "label") or bool(unit and unit.powers in (TEMPERATURE, SPEED))


def means_failure(meaning: str) -> bool:
    """Whether the meaning of a quality flag, such as `bad_data` or `suspect`, rules its value out."""
    words = meaning.lower().replace("_", " ")
    failed = _FAILED.search(words)
    return bool(failed and not _DENIED.search(words[: failed.start()]))
