"""Messages are written for the command line. In the window they name fields instead of flags."""

import re
from functools import cache

from climgui.analyses import all_analyses
from climgui.core.options import options_of
from climgui.data.selection import Selection
from climgui.io.read_options import ReadOptions


def naming_fields(message: str) -> str:
    return re.sub(r"(?<!\S)--[a-z][a-z-]*", lambda flag: _fields().get(flag[0], flag[0]), message)


@cache
def _fields() -> dict[str, str]:
    owners = (ReadOptions, Selection, *(analysis.params for analysis in all_analyses().values()))
    return {option.flag: f"“{option.label}”" for owner in owners for option in options_of(owner)}
