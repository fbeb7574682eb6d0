"""What the lines above a table say of its position, missing values and columns."""

import html
import re
from itertools import pairwise, takewhile

from climgui.io.tables.lines import split_line
from climgui.io.tables.vocabulary import plain_name

LATITUDE = r"(station|geo|site)?(lat|latitude?|breite|breitengrad)(dd|deg|degrees|n|north)?"
LONGITUDE = r"(station|geo|site)?(lon|long|lng|longitude?|lange|laenge|langengrad)(dd|deg|degrees|e|east)?"
_ANGLE = r"([-+]?\d+(?:[.,]\d+)?)(?:[°:] ?(\d\d?(?:\.\d+)?)['′:]? ?(?:(\d\d?(?:\.\d+)?)[\"″]?)?)?°? ?([NSEW]\b)?"
_TMY3_STATION = re.compile(r'\d{6},"[^"]*",[A-Z]{2},-?[\d.]+,(-?\d+\.\d+),(-?\d+\.\d+),-?\d')


def position_in(lines: list[str], separator: str) -> tuple[float, float] | None:
    """From `Latitude: 45.4` and the like, or from a small table of one location."""
    text = "\n".join(lines)
    gap = r"(?: ?\([^)\n]*\))?[\"':=,;\t ]+"
    found = [re.search(rf"(?i)\b(?:{name})\b\.?{gap}{_ANGLE}", text) for name in (LATITUDE, LONGITUDE)]
    if found[0] and found[1]:
        return _on_earth(_degrees(*found[0].groups()[-4:]), _degrees(*found[1].groups()[-4:]))
    if station := _TMY3_STATION.match(text):
        return _on_earth(float(station[1]), float(station[2]))
    sites = list(location_table(lines, separator).values())
    return _on_earth(*sites[0]) if len(sites) == 1 else None


def location_table(lines: list[str], separator: str) -> dict[str, list[float]]:
    """Latitude and longitude by each row's first cell, from a small table with columns of those names."""
    for mark in dict.fromkeys((separator, ",", " ")):
        rows = [split_line(line.lstrip("# "), mark) for line in lines]
        for number, names in enumerate(rows):
            places = [_place_of(names, pattern) for pattern in (LATITUDE, LONGITUDE)]
            below = ((row, _angles(row, places)) for row in rows[number + 1 :])
            if sites := {row[0].rstrip(":"): angles for row, angles in takewhile(lambda pair: pair[1], below)}:
                return sites
    return {}


def _place_of(names: list[str], pattern: str) -> int:
    return next((i for i, name in enumerate(names) if re.fullmatch(pattern, plain_name(name))), len(names) + 999)


def _angles(row: list[str], places: list[int]) -> list[float]:
    found = [re.fullmatch(_ANGLE, row[place]) if place < len(row) else None for place in places]
    return [_degrees(*match.groups()) for match in found if match] if all(found) else []


def _degrees(whole: str, minutes: str | None, seconds: str | None, side: str | None) -> float:
    size = abs(float(whole.replace(",", "."))) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return -size if whole.startswith("-") or (side or "").upper() in ("S", "W") else size


def _on_earth(lat: float, lon: float) -> tuple[float, float] | None:
    return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 360 else None


def declared_codes(lines: list[str]) -> list[float]:
    """Numbers that the text calls missing. Only runs of nines and negative numbers are believed."""
    about = (line for line in lines if re.search(r"(?i)missing|fill.?value|no.?data|fehlwert|fehlkenn", line))
    pattern = r"(?<![\w.'-])(-\d{2,}(?:\.\d+)?|-9\.9+|9{2,}(?:\.\d+)?)(?![\w%-])"
    return sorted({float(code) for line in about for code in re.findall(pattern, line)})


def descriptions(lines: list[str]) -> dict[str, str]:
    """By column name in lower case, from lines such as `17-21 RR : amount in 0.1 mm` or `T2M  Temperature (C)`."""
    found = {}
    for line in re.sub(r"/\s*\n[#%]?\s+", " / ", "\n".join(lines)).split("\n"):  # a translation may run on
        if match := re.match(r"[#%\s]*(?:\d+ ?- ?\d+\s+)?([^\s:=,;]+)(?:\s*[:=]\s+|\s{2,})(?:- +)?(\S.*)", line):
            found[match[1].lower()] = html.unescape(match[2]).strip(' ,;"\t')
    for names, values in pairwise(line.split(",") for line in lines):  # a small table with a column `GHI Units`
        stated = ((name.lower(), value) for name, value in zip(names, values, strict=False) if name.endswith(" Units"))
        found |= {name.removesuffix(" units"): f"({value})" for name, value in stated}
    return found


def stated_zone(lines: list[str]) -> str | None:
    match = re.search(r"\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[A-Z]\w+", "\n".join(lines))
    return match[0] if match else None
