"""Units as CF files must spell them. To UDUNITS, `C` is a coulomb and `deg` or `MWh` is nothing."""

import re

from climgui.cf.units import EVERYDAY_UNITS, amount_span, amount_units, parse_units, unit_terms

# By pint's name, where the first of the table's spellings will not do.
_SYMBOLS = {
    **{"nautical_mile": "nautical_mile", "month": "month", "hertz": "Hz", "meter_per_second": "m s-1", "knot": "knot"},
    **{"mile_per_hour": "mile h-1", "kilometer_per_hour": "km h-1", "inch_Hg": "inch_Hg", "degree": "degree"},
    **{"pascal": "Pa", "hectopascal": "hPa", "kilopascal": "kPa", "joule": "J", "kilojoule": "kJ", "megajoule": "MJ"},
    **{"watt": "W", "kilowatt": "kW", "megawatt": "MW", "gigawatt": "GW", "watt_hour": "W h", "kilowatt_hour": "kW h"},
    **{"megawatt_hour": "MW h", "gigawatt_hour": "GW h", "dimensionless": "1"},
    **{"kelvin": "K", "degree_Celsius": "degC", "degree_Fahrenheit": "degF"},
}
_BY_UNIT = {unit: _SYMBOLS.get(name, words.split()[0]) for name, (words, unit) in EVERYDAY_UNITS.items()}
_READ_RIGHTLY = {
    *_BY_UNIT.values(),
    "°C",
    "°F",
    "day",
    "days",
    "hr",
    "hour",
    "hours",
    "degrees",
    "knots",
    "mbar",
    "year",
}


def udunits_spelling(units: str) -> str | None:
    """The same units, as they are if UDUNITS reads them rightly. `None` for what climgui does not know."""
    units = amount_units(units) if amount_span(units) else units
    words = [word for word in re.split(r"(?:\*\*|\^)?-?\d+|[ /]", units) if word]
    if units in ("degrees_north", "degrees_east") or re.fullmatch(r"\d+(\.\d+)?(e-?\d+)?", units):
        return units
    if parse_units(units) is None:
        return None
    if set(words) <= _READ_RIGHTLY and not re.search(r"/.* ", units):
        return units
    symbols = []
    for word, unit, power in unit_terms(units) or ():
        symbol = _BY_UNIT.get(unit) or ("0.125" if word.lower().startswith("o") and unit.size == 1 / 8 else None)
        symbol = symbol or (word if word.isalpha() else udunits_spelling(word))
        symbols.append(f"{f'({symbol})' if ' ' in str(symbol) else symbol}{power}" if power != 1 else str(symbol))
    return " ".join(symbols)
