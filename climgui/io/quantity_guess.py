"""Which variables are directions or precipitation, judged by their attributes, name and values."""

import re
from collections.abc import Mapping

import numpy as np

_DEGREES = re.compile(r"(°|º|deg(rees?|s)?)[ _.]*(t|n|(true|north|from|to|clockwise|cw|mag|azim|compass).*)?|grad(er)?")
_DIRECTION_WORDS = re.compile(r"direction|richtung|richting|retning|direcci[oó]n|bearing|heading")
_DIRECTION_CODES = re.compile(
    r"(w|wind|wnd|wave|swell|cur|curr|current|p|m|peak|mean|s|sw|ww|g|gust|v)?dir[pm]?|"
    r"wd[fr]?|gdr|[mp]wd|mdww|mdts|[sw]wd|thq|drct|ddvec|vmdr|vped"
)
# Codes that also stand for dew point, depth, diameter or the day of the month.
_DOUBTFUL_CODES = re.compile(r"d|dd|ddd|dp|dm|dpm|th|thm|thp|theta")
_NOT_A_DIRECTION = re.compile(
    r"spread|\bspr\b|width|\bstd|\bsd\b|deviation|sigma|\bflag|quality|octant|sector|\bdew|"
    r"radiation|irradiance|\b(sin|cos|sw|rad)\b|component|spectr|[xyuv] direction"
)
_PRECIPITATION_WORDS = re.compile(r"pr[eé]cip|\brain|snowfall|niederschlag|neerslag|pluie|lluvia|nedb[oø]r")
_PRECIPITATION_CODES = re.compile(r"pr|prc|prsn|tp|cp|lsp|rr|rsk|prcp|ppt|pcp|apcp|prate|prec|prectot(corr)?|mtpr")
_NOT_PRECIPITATION = re.compile(
    r"precipitable|probab|type|form\b|\bind\b|\bflag|quality|hours|duration|days|fraction|cover|number|count"
)
_WATER_AMOUNT = re.compile(r"(mm|cm|m|in|inch(es)?|kg)(\b|_|\d).*|millimet.*")


def guess_quantity(name: str, attrs: Mapping, values: np.ndarray | None = None) -> str | None:
    """Give "direction" (in degrees), "precipitation" or None."""
    units = str(attrs.get("units", "")).strip().lower()
    description = _words(f"{attrs.get('standard_name', '')} {attrs.get('long_name', '')} {name}")
    codes = re.findall(r"[^\W\d_]+", name.lower())
    if _is_direction(description, codes, units, values):
        return "direction"
    return "precipitation" if _is_precipitation(description, codes, units) else None


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.lower())


def _is_direction(description: str, codes: list[str], units: str, values: np.ndarray | None) -> bool:
    in_degrees = bool(_DEGREES.fullmatch(units))
    if (units not in ("", "-", "1") and not in_degrees) or _NOT_A_DIRECTION.search(description):
        return False
    named = bool(_DIRECTION_WORDS.search(description)) or any(map(_DIRECTION_CODES.fullmatch, codes))
    hinted = bool(codes and _DOUBTFUL_CODES.fullmatch(codes[0]))
    if not (named or hinted):
        return False
    known = np.empty(0) if values is None else values[np.isfinite(values)]
    if known.size == 0:
        return named or in_degrees
    low, high = known.min(), known.max()
    if low < -180 or high > 361:
        return False
    if in_degrees:
        return True
    # Without units, small numbers are octants, tens of degrees or radians.
    return bool(high > 36) if named else bool(low >= 0 and high > 180)


def _is_precipitation(description: str, codes: list[str], units: str) -> bool:
    if _NOT_PRECIPITATION.search(description) or (units and not _WATER_AMOUNT.fullmatch(units)):
        return False
    if _PRECIPITATION_WORDS.search(description) or re.search(r"\bp\d\d[im]\b", description):  # of airport reports
        return True
    if not codes or not _PRECIPITATION_CODES.fullmatch(codes[0]):
        return False
    # A bare `tp` is as often a wave's peak period, and `cp` a phase speed.
    return codes[0] not in ("tp", "cp") or (bool(units) and not re.search(r"m[ /]?s", units))
