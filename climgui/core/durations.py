"""Durations such as `72h`, to and from seconds."""

import re

from climgui.core.errors import ClimguiError

MINUTE, HOUR, DAY = 60, 3600, 86400
MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * DAY),
}


def parse_duration(text: str) -> int:
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*", text.lower())
    if not match or match[2] not in _UNITS:
        raise ClimguiError(f"{text!r} is not a duration. Give a number and a unit, such as 30min, 72h or 3d.")
    return round(float(match[1]) * _UNITS[match[2]])


def parse_months(text: str) -> int | None:
    """The calendar months in `3 months`, `1y` or `year`; `None` for any other text."""
    match = re.fullmatch(r"\s*(\d*)\s*(?:(mo|months?)|y|yr|years?)\s*", text.lower())
    return int(match[1] or 1) * (1 if match[2] else 12) if match else None


def format_duration(seconds: float) -> str:
    """The largest unit that divides the duration."""
    for unit, size in (("d", DAY), ("h", HOUR), ("min", MINUTE)):
        if seconds >= size and seconds % size == 0:
            return f"{int(seconds // size)}{unit}"
    return f"{seconds:g}s"


def steps_in(duration: str, step: int, subject: str) -> int:
    """How many time steps a duration holds. `subject` names the option in a refusal."""
    steps, rest = divmod(parse_duration(duration), step)
    if rest:
        raise ClimguiError(
            f"{subject} is {duration}, but the data's time step is {format_duration(step)}. "
            f"Give a multiple of the step, such as {format_duration((steps + 1) * step)}.",
            subject,
        )
    return steps
