"""Standard formats whose columns are fixed and unnamed, rewritten as a plain table."""

import re

# From the seventh column of an EnergyPlus weather file, each with its code for missing.
_ENERGYPLUS = {
    "dry bulb temperature (°C)": 99.9,
    "dew point temperature (°C)": 99.9,
    "relative humidity (%)": 999,
    "station pressure (Pa)": 999999,
    "extraterrestrial horizontal radiation (Wh/m2)": 9999,
    "extraterrestrial direct normal radiation (Wh/m2)": 9999,
    "horizontal infrared radiation (Wh/m2)": 9999,
    "global horizontal radiation (Wh/m2)": 9999,
    "direct normal radiation (Wh/m2)": 9999,
    "diffuse horizontal radiation (Wh/m2)": 9999,
    "global horizontal illuminance (lux)": 999999,
    "direct normal illuminance (lux)": 999999,
    "diffuse horizontal illuminance (lux)": 999999,
    "zenith luminance (cd/m2)": 9999,
    "wind direction (degrees)": 999,
    "wind speed (m/s)": 999,
    "total sky cover (tenths)": 99,
    "opaque sky cover (tenths)": 99,
    "visibility (km)": 9999,
    "ceiling height (m)": 99999,
    "weather observation flag": 9,
    "weather codes flag": 999999999,
    "precipitable water (mm)": 999,
    "aerosol optical depth": 0.999,
    "snow depth (cm)": 999,
    "days since snowfall (d)": 99,
    "albedo": 999,
    "liquid precipitation (mm)": 999,
}
_ENERGYPLUS_HEAD = re.compile(rb"LOCATION,.*,(.*),(.*),.*,.*\n(?:.*\n){6}DATA PERIODS,\d+,1,.*\n")  # of hourly data
_GHCN_MONTH = re.compile(rb"^([A-Z]{2}[\w-]{9})([12]\d{3}[01]\d)([A-Z]{2}[A-Z\d]{2})((?:[ \d-]{4}\d.{,3}){31})", re.M)


def as_plain_table(text: bytes) -> bytes:
    """Other text comes back as it is."""
    if _GHCN_MONTH.match(text):
        return _ghcn_daily(text)
    if head := _ENERGYPLUS_HEAD.match(text):
        return _energyplus(head, text[head.end() :].decode())
    return text


def _ghcn_daily(text: bytes) -> bytes:
    """A line of a .dly file is one month of one element, in 31 places of 8 characters."""
    return b"station,date,element,value,m_flag,q_flag,s_flag,status\n" + b"".join(
        b"%s,%s%02d,%s,%s,,,,\n" % (station, month, day + 1, element, value)
        for station, month, element, days in _GHCN_MONTH.findall(text)
        for day in range(31)
        if (value := days[8 * day : 8 * day + 5].strip()) != b"-9999"
    )


def _energyplus(head: re.Match[bytes], rows: str) -> bytes:
    lines = [head.expand(rb"Latitude: \1, Longitude: \2").decode(), ",".join(["year,month,day,hour", *_ENERGYPLUS])]
    for line in rows.splitlines():
        cells = line.split(",")
        values = zip(cells[6:], _ENERGYPLUS.values(), strict=False)
        lines.append(",".join(cells[:4] + ["" if _is_code(cell, code) else cell for cell, code in values]))
    return "\n".join(lines).encode() + b"\n" * rows.endswith("\n")


def _is_code(cell: str, code: float) -> bool:
    return bool(re.fullmatch(r"\s*\d*\.?\d+\s*", cell)) and float(cell) == code
