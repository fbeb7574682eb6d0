"""Sources, variables and results in words."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf.calendars import format_times
from climgui.cf.time_axis import follows_on, step_of
from climgui.core.durations import DAY, format_duration
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.core.timestamps import GREGORIAN
from climgui.gui.items import OpenSource

if TYPE_CHECKING:
    from climgui.data.source import Source

_SUMMARISED_VALUES = 10_000_000


def variable_facts(opened: OpenSource, variable: str, progress: Progress) -> dict[str, str]:
    source, info = opened.source, opened.variables[variable]
    times = source.times_of(variable)
    step, gaps = step_of(times), int(np.count_nonzero(~follows_on(times)[1:]))
    every = "1 year" if 360 <= step / DAY <= 366 else "1 month" if 28 <= step / DAY <= 31 else format_duration(step)
    calendar = "" if source.calendar in (GREGORIAN, "standard") else f" ({source.calendar})"
    facts = {
        "Name": info.long_name if info.long_name != variable else "",
        "Period": " to ".join(format_times(times[[0, -1]], source.calendar, clock=False)) + calendar,
        "Steps": f"{len(times):,} of {every}, {gaps or 'no'} gap{'s' * (gaps != 1)}" if step else "one",
    }
    found = source.summarise(variable, progress, _SUMMARISED_VALUES)
    sampled = " in a sample" * found.sampled
    if found.missing < found.count:
        facts["Range"] = f"{_short(found.minimum)} to {_short(found.maximum)} {info.units or '(no units)'}{sampled}"
    if found.missing:
        facts["Missing"] = f"{100 * found.missing / found.count:.3g} % of the values{sampled}"
    return {name: text for name, text in facts.items() if text}


def source_details(source: Source, progress: Progress) -> str:
    from climgui.data.describe import describe, describe_in_words

    lines = [describe_in_words(describe(source, progress))]
    for name, info in source.variables.items():
        if info.attrs:
            lines += ["", f"Attributes of {name}", *(f"  {key}: {value}" for key, value in info.attrs.items())]
    return "\n".join(lines)


def settings_of(result: Result) -> dict[str, str]:
    made = result.provenance
    values = {
        "files": [Path(entry.path).name for entry in made.inputs],
        **made.reading,
        **made.selection,
        **made.params,
    }
    return {"analysis": made.analysis} | {name: _setting(value) for name, value in values.items()}


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return f"{value['provenance']['analysis']} of {value['provenance']['created']}"
    return ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e9 else f"{number:.4g}"
