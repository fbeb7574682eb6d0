"""The positions that the lines above a table give."""

import re
from itertools import takewhile

import numpy as np

from climgui.core.errors import ClimguiError
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import (
    Findings,
    is_date,
    is_number,
    plain_name,
)
from climgui.io.tables.dimensions import LATITUDE, LONGITUDE, Dimensions
from climgui.io.tables.lines import split_line

_ANGLE = (
    r"([-+]?\d+(?:[.,]\d+)?)(?:(?:[°:] ?| (?=\d\d?(?: \d\d?)? ?[NSEW]\b))"
    r"(\d\d?(?:\.\d+)?)['′:]? ?(?:(\d\d?(?:\.\d+)?)[\"″]?)?)?°? ?([NSEW]\b)?"
)
_TMY3_STATION = re.compile(r'\d{6},"[^"]*",[A-Z]{2},-?[\d.]+,(-?\d+\.\d+),(-?\d+\.\d+),-?\d')


def locate(keys: Dimensions, preamble: list[str], separator: str, reading: ReadOptions, findings: Findings) -> None:
    """Add the positions that the user or the lines above the table give, where no column does."""
    if "site" in keys.dims and not keys.positions:
        listed_sites = _location_table(preamble, separator)
        if all(label in listed_sites for label in keys.dims["site"].labels):
            lat, lon = np.array([listed_sites[label] for label in keys.dims["site"].labels]).T
            keys.positions = {"lat": lat, "lon": lon}
    if keys.dims.keys() & {"site", "lat"}:
        return
    position = reading.position or (None if keys.positions else _position_in(preamble, separator))
    if position:
        keys.positions = {"lat": np.array(position[0]), "lon": np.array(position[1])}
    if keys.positions:
        findings.assumed["position"] = tuple(float(angle) for angle in keys.positions.values())


def _position_in(lines: list[str], separator: str) -> tuple[float, float] | None:
    """From `Latitude: 45.4` and the like, or from a small table of one location."""
    text = "\n".join(lines)
    gap = r"(?: ?\([^)\n]*\))?[\"':=,;\t ]+"
    found = [re.search(rf"(?i)\b(?:{name})\b\.?{gap}{_ANGLE}", text) for name in (LATITUDE, LONGITUDE)]
    if found[0] and found[1]:
        lat, lon = (_degrees(*match.groups()[-4:]) * _sign_in(match[0]) for match in (found[0], found[1]))
        return _on_earth(lat, lon)
    if station := _TMY3_STATION.match(text):
        return _on_earth(float(station[1]), float(station[2]))
    places = _location_table(lines, separator)  # by name, or by the date on which the station moved
    sites = list(places.values())
    is_one_place = len(sites) == 1 or (sites and all(map(is_date, places)) and np.ptp(sites, axis=0).max() < 0.1)
    return _on_earth(*sites[0]) if is_one_place else None


def _location_table(lines: list[str], separator: str) -> dict[str, list[float]]:
    """Latitude and longitude by each row's first cell, from a small table with columns of those names."""
    for mark in dict.fromkeys((separator, ",", " ")):
        rows = [split_line(line.lstrip("#@ "), mark) for line in lines]
        for number, names in enumerate(rows):
            places = [_place_of(names, pattern) for pattern in (LATITUDE, LONGITUDE)]
            below = ((row, _angles(names, row, places, mark)) for row in rows[number + 1 :])
            if sites := {row[0].rstrip(":"): angles for row, angles in takewhile(lambda pair: pair[1], below)}:
                return sites
    return {}


def _place_of(names: list[str], pattern: str) -> int:
    return next((i for i, name in enumerate(names) if re.fullmatch(pattern, plain_name(name))), len(names) + 999)


def _angles(names: list[str], row: list[str], places: list[int], mark: str) -> list[float]:
    if max(places) >= len(names):
        return []
    signs = [_sign_in(names[place]) for place in places]
    if mark == " ":  # each further word of a station's name pushes the numbers to the right
        words = [at for at, cell in enumerate(row) if not is_number(cell) and not re.fullmatch(_ANGLE, cell)]
        pushed = sum(at - 1 in words for at in words if at <= min(places) + len(row) - len(names))
        places = [place + max(min(pushed, len(row) - len(names)), 0) for place in places]
    found = [re.fullmatch(_ANGLE, row[place]) if place < len(row) else None for place in places]
    return [sign * _degrees(*m.groups()) for m, sign in zip(found, signs, strict=True) if m] if all(found) else []


def _sign_in(label: str) -> int:
    """-1 after `Longitude (°W)` or `(positive west)`, where the angle has no side of its own."""
    counts_back = re.search(r"(?i)\((°|deg\w* |positive |\+)?(w|west|s|south)( positive)?\)", label)
    return -1 if counts_back and not re.search(r"[NSEW]$", label) else 1


def _degrees(whole: str, minutes: str | None, seconds: str | None, side: str | None) -> float:
    size = abs(float(whole.replace(",", "."))) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return -size if whole.startswith("-") or (side or "").upper() in ("S", "W") else size


def _on_earth(lat: float, lon: float) -> tuple[float, float] | None:
    """`None` for metres or a missing code under these names."""
    if 90 < abs(lat) <= 180 and abs(lon) <= 90 and lat != lon and abs(lat) not in (99, 99.9, 99.99):
        raise ClimguiError(
            f"its latitude is given as {lat:g} and its longitude as {lon:g}, which is no place. "
            f"If they are swapped, give --position {lon:g},{lat:g}.",
            "position",
        )
    return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 360 else None
