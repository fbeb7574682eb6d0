"""CF's names and cell methods, kept true when a variable's units or time step change."""

import re
from collections.abc import Mapping
from typing import Any

from climgui.cf.units import measures

_FALLING = ("precipitation", "snowfall", "convective_precipitation", "convective_snowfall", "stratiform_precipitation")
_FLUXES = (
    *(f"surface_downwelling_{band}wave_flux_in_air" for band in ("short", "long")),
    *(f"surface_net_downward_{band}wave_flux" for band in ("short", "long")),
    *(f"surface_downward_{form}_heat_flux" for form in ("latent", "sensible")),
    *("toa_net_downward_shortwave_flux", "toa_outgoing_longwave_flux"),
)
# The names of one thing, by the units in which each is measured.
_ALIKE: tuple[dict[str, str], ...] = (
    *(
        {"m": f"lwe_thickness_of_{x}_amount", "m/s": f"lwe_{x}_rate", "kg/m2": f"{x}_amount", "kg/m2/s": f"{x}_flux"}
        for x in (*_FALLING, "water_evaporation")
    ),
    {
        "m": "thickness_of_rainfall_amount",
        "m/s": "rainfall_rate",
        "kg/m2": "rainfall_amount",
        "kg/m2/s": "rainfall_flux",
    },
    *({"kg/m2": f"{x}_amount", "kg/m2/s": f"{x}_flux"} for x in ("runoff", "surface_runoff", "subsurface_runoff")),
    *({"W/m2": flux, "J/m2": f"integral_wrt_time_of_{flux}"} for flux in _FLUXES),
    {"m": "lwe_thickness_of_surface_snow_amount", "kg/m2": "surface_snow_amount"},
    {"m": "geopotential_height", "m2/s2": "geopotential"},
    {"m": "surface_altitude", "m2/s2": "surface_geopotential"},
)
_TIME_METHOD = re.compile(r"\b(?:valid_)?time\w*: ((?:\w+: )*)(\w+)( (?:within|over) \w+)?(?: \([^)]*\))?")


def in_units(attrs: Mapping[str, Any], new: str) -> dict[str, Any]:
    """The attributes for the `new` units. A standard name that they do not fit is replaced, or else left out."""
    changed = {key: value for key, value in attrs.items() if key != "GRIB_units"} | {"units": new}
    name = changed.get("standard_name")
    alike = next((names for names in _ALIKE if name in names.values()), {})
    if fitting := next((other for like, other in alike.items() if measures(new, like)), None):
        changed["standard_name"] = fitting
    elif not measures(new, str(attrs.get("units", ""))):
        changed.pop("standard_name", None)
    if "GRIB_cfName" in changed and changed.get("standard_name") != name:
        del changed["GRIB_cfName"]
    return changed


def time_methods(attrs: Mapping[str, Any]) -> list[str]:
    """What `cell_methods` says was done along time, in order, such as `["sum within days", "mean over days"]`."""
    return [method + span for _, method, span in _TIME_METHOD.findall(str(attrs.get("cell_methods", "")))]


def with_time_method(attrs: Mapping[str, Any], method: str, replacing: tuple[str, ...] = ()) -> dict[str, Any]:
    """With `time: method` last in `cell_methods`. It takes the place of its like, of `point`, and of `replacing`."""
    text = str(attrs.get("cell_methods", ""))
    last = next(reversed(list(_TIME_METHOD.finditer(text))), None)
    if last and last[2] == method and not last[3]:
        return dict(attrs)
    if last and not last[3] and last[2] in ("point", *replacing):
        is_shared = last[1] or text[: last.start()].endswith(": ")  # as in `area: time: mean`
        text = text[: last.start()] + (last[1] + last[2] if is_shared else "") + text[last.end() :]
    return {**attrs, "cell_methods": " ".join(f"{text} time: {method}".split())}
