"""What a variable stands for at sea, judged by its name and attributes. It guides defaults and regime names."""

import re
from collections.abc import Mapping
from typing import Any

WAVE_HEIGHT, WIND, PERIOD, ICE = "wave height", "wind", "period", "ice"

# In order of precedence: the words that describe the role, and the codes that a name may start with.
_ROLES = {
    ICE: (
        r"\b(sea)?ice(\b|conc|cov|frac)(?!.*(thick|temp|veloc|drift|speed|\bage\b))",
        r"[as]ice|fice|sic|siconca?|ci|icec",
    ),
    PERIOD: (r"period", r"tp|tm|tz|te|tpk|dpd|apd|mwp|pp1d|vtpk|vtm|t0m|t0\d"),
    WAVE_HEIGHT: (
        r"(wave|swell).*(height|\bh[gs]?t?\b)|significant height|height of.*(wave|swell)",
        r"h_?s|hm[0o]|hsig|htsgw|swh|wvht|vhm0|shww|shts|hmax|phs|swvht|wwh",
    ),
    WIND: (r"wind ?speed|^wind\b(?! ([uvxy]\b|sea|wave|stress|chill|power))", r"ws|wspd|w|ff|wnd|sfcwind|si"),
}


def role_of(name: str, attrs: Mapping[str, Any]) -> str | None:
    if attrs.get("quantity") in ("direction", "precipitation", "label"):
        return None
    texts = (attrs.get("standard_name", ""), attrs.get("long_name", ""), name)
    for text in (re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(text)).lower() for text in texts):
        for role, (words, _) in _ROLES.items():
            if re.search(words, text):
                return role
    return next(
        (role for role, (_, codes) in _ROLES.items() if re.fullmatch(rf"({codes})([\d\W_].*)?", name.lower())), None
    )


def first_with_role(role: str, variables: Mapping[str, Mapping[str, Any]]) -> str | None:
    return next((name for name, attrs in variables.items() if role_of(name, attrs) == role), None)
