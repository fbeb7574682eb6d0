"""Numbers that stand for a missing value."""

import re

import numpy as np

from climgui.cf.quantities import identify
from climgui.io.tables.naming import Naming

_LOW_CODES = (
    *(-999, -999.9, -999.99, -999.999, -9999, -9999.9, -9999.99, -99999, -99999.9, -999999, -32767, -32768),
    *(-6999, -7999, -9900),  # of data loggers and typical years
)
_HIGH_CODES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 32767)
_NINETY_NINES = (99, 99.9, 99.99)
_CODES = np.array([*_LOW_CODES, *_HIGH_CODES, *_NINETY_NINES, *(-code for code in _NINETY_NINES)])
_FILL = 1e19  # NetCDF's fill values, and 1e20
_BUOY = re.compile(
    r"(?i)(wvht|wspd|gst|dpd|apd|tide|hs|hm0|hmax|swh|tp|tz|tm0?\d?|swp|wwh|wwp)(_.*)?|.*(wave.?(height|period)).*"
)
_MAY_REACH_99 = re.compile(r"(?i)hum|^r?h$|rh\b|feuchte|cloud|cover|pct|percent|snow|flow|discharge|dir")
_PRESSURE = re.compile(r"(?i)pres|slp|druck|baro|^ps?$")


def guessed_codes(values: np.ndarray, naming: Naming, file_declares: bool) -> list[float]:
    """Codes that lie far outside a column's other values. 999 hPa, 99 % and -99 tenths of a degree are data."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not ({low, high} & {*_CODES, 990} or max(-low, high) > _FILL):
        return []
    extreme = values[np.abs(values) >= 99]
    present = [float(code) for code in np.unique(extreme[np.isin(extreme, _CODES) | (np.abs(extreme) > _FILL)])]
    attrs = {"units": naming.units, "long_name": naming.long_name}
    quantity = identify(naming.name, attrs).key
    quantity = quantity if quantity in ("direction", "precipitation") else ""
    if (extreme == 990).any() and identify(naming.name, attrs, values[(values >= 0) & (values < 990)]).is_direction:
        present.append(990.0)  # a variable wind
    if not present:
        return []
    rest = values[np.isfinite(values) & ~np.isin(values, present)]
    low, high = (rest.min(), rest.max()) if rest.size else (0, 0)

    def is_code(code: float) -> bool:
        if abs(code) > _FILL:
            return True
        if code < -100:
            return low > 0.8 * code
        if code > 100:
            is_pressure = code < 1000 and (_PRESSURE.search(naming.name) or naming.units in ("hPa", "mb", "mbar"))
            return high < code / 2 and not is_pressure
        if file_declares or naming.factor != 1:
            return False
        if code < 0:
            return low > -60
        if _BUOY.fullmatch(naming.name) or naming.units == "nmi":
            return high < 80 and not quantity
        may_be_real = quantity or naming.units == "%" or _MAY_REACH_99.search(naming.name)
        if code == 99.99 and quantity == "precipitation":
            return high < 50
        return high < 50 and (values == code).sum() > (1 if rest.size else 9) and not may_be_real

    return [code for code in present if is_code(code)]
