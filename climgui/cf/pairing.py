"""Which variables go together: a wind's two components, and a speed or a wave height with its direction."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from climgui.cf.quantities import Attrs, quantity_of, words_of

COMING_FROM, GOING_TO = "coming from", "going to"
_WAVE_DIRECTION = re.compile(
    r"wave|swell|wind ?sea|\bpeak\b|welle|"
    r"^([pms]|sw|ww|wv|mean ?)dir|^(dir ?[pm]|dirpw|[mpsw]wd|mdww|mdts|thq|vmdr|vped|dp|dm|dpm|th[mp]?|theta)\b"
)


def wind_pairs(variables: Mapping[Any, Any]) -> list[tuple[str, str]]:
    """The names of each wind's eastward and northward component, in a Dataset or among attributes by name."""
    keys = {str(name): quantity_of(variable, str(name)).key for name, variable in variables.items()}
    east, north = ([name for name in keys if keys[name] == key] for key in ("eastward_wind", "northward_wind"))
    other = {"u": "v", "U": "V", "x": "y", "X": "Y", "east": "north", "East": "North", "zonal": "meridional"}
    pairs = [
        (u, v)
        for u in east
        for match in re.finditer("|".join(other), u)
        if keys.get(v := u[: match.start()] + other[match[0]] + u[match.end() :]) == "northward_wind"
    ]
    if not pairs and len(east) == len(north) == 1 and re.findall(r"\d+", east[0]) == re.findall(r"\d+", north[0]):
        return [(east[0], north[0])]
    return pairs


def speed_of(name: str, attrs: Attrs, speeds: Mapping[str, Attrs]) -> str | None:
    """Which of these speeds of wind and current, as attributes by name, goes with a direction. Waves have none."""
    words = words_of(f"{name} {attrs.get('long_name', '')} {attrs.get('standard_name', '')}")
    if is_of_waves(name, attrs) or re.search(r"\bice\b|stokes|drift|ship|heading|\bsun|solar|gust|\bgdr", words):
        return None
    key = "current_speed" if re.search(r"\bcur|sea water", words) else "wind_speed"
    fitting = [other for other, own in speeds.items() if quantity_of(own, other).key == key]
    if (twin := name.replace("direction", "speed")) in fitting:
        return twin
    heights = re.findall(r"\d+", name)
    level = [other for other in fitting if re.findall(r"\d+", other) == heights]
    return level[0] if level else fitting[0] if len(fitting) == 1 else None


def is_of_waves(name: str, attrs: Attrs) -> bool:
    """Whether a variable is a height, period or direction of waves."""
    quantity = quantity_of(attrs, name)
    if not quantity.is_direction:
        return quantity.family in ("wave_height", "wave_period")
    return bool(
        _WAVE_DIRECTION.search(words_of(f"{name} {attrs.get('long_name', '')} {attrs.get('standard_name', '')}"))
    )


def direction_for(name: str, variables: Mapping[str, Attrs]) -> str | None:
    """The direction that goes with a wave height, wind or current, among attributes by name.

    Waves take the direction of their own part, as `hs_swell` takes `thq_swell`, and never that of the wind.
    """
    family = quantity_of(variables[name], name).family
    directions = {other: attrs for other, attrs in variables.items() if quantity_of(attrs, other).is_direction}
    if family != "wave_height":
        return next((other for other, attrs in directions.items() if speed_of(other, attrs, variables) == name), None)

    def part(text: str) -> list[str]:
        return re.findall(r"[1-9]\d*|swell|sea\b", text.lower())

    of_waves = [other for other, attrs in directions.items() if is_of_waves(other, attrs)]
    return next((other for other in of_waves if part(other) == part(name)), None)


def direction_convention(attrs: Attrs) -> str:
    """Words for whether a direction is the one that the flow comes from or goes to. Neither is ever assumed."""
    words = " ".join(str(attrs.get(key, "")) for key in ("standard_name", "long_name")).replace("_", " ").lower()
    if re.search(r"from direction|(coming|blowing|direction) \(?from\b(?! (true )?north)", words):
        return COMING_FROM
    if re.search(r"\bto direction|going to|towards?\b|direction \(?to\b", words):
        return GOING_TO
    return "from or to, as in the file"
