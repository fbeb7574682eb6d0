"""Scenarios that must be chosen, named by label or by a rule."""

import re
from collections.abc import Sequence

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.channels import site_mean
from climgui.analyses.scenarios.cutting import Scenarios
from climgui.cf.calendars import is_leap_day
from climgui.cf.quantities import is_direction, is_precipitation, units_of
from climgui.cf.time_axis import follows_on
from climgui.core.durations import DAY, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.runs import running_means, unbroken_for

# Each word's sign, and the kind of variable that it speaks of.
_WORDS = {
    "lowest": (-1, ""),
    "highest": (1, ""),
    "coldest": (-1, "temperature"),
    "warmest": (1, "temperature"),
    "hottest": (1, "temperature"),
    "calmest": (-1, "wind"),
    "windiest": (1, "wind"),
    "driest": (-1, "precipitation"),
    "wettest": (1, "precipitation"),
}
_SPANS = {"hour": "1h", "day": "1d", "week": "7d", "fortnight": "14d", "month": "30d"}
_SIGNS = {
    "temperature": r"temp|^t(as|2m|[gnx]\b|min|max|mean)|^k$|°|deg_?[cfk]",
    "wind": r"wind|wspd|^ws|^m ?/?s(-1)?$",
}


def find_pins(pins: Sequence[str], scenarios: Scenarios, progress: Progress) -> dict[int, str]:
    """The position of each pinned scenario, once, with all that pinned it."""
    reasons: dict[int, list[str]] = {}
    for pin in dict.fromkeys(pins):
        position, reason = scenarios.find(pin), "by hand"
        if position is None:
            position, reason = _by_rule(pin, scenarios, progress), pin
        reasons.setdefault(position, []).append(reason)
    return {position: ", ".join(dict.fromkeys(found)) for position, found in reasons.items()}


def _by_rule(pin: str, scenarios: Scenarios, progress: Progress) -> int:
    match = re.fullmatch(rf"({'|'.join(_WORDS)})(?:[- ]([^:]+))?(?::(.+))?", pin.strip(), re.IGNORECASE)
    if not match:
        raise ClimguiError(
            f"pin is {pin!r}, which is neither a rule nor a scenario in use. Give a label such as "
            f"{str(scenarios.labels[0])!r}, or a rule such as coldest-day, highest-mean or lowest-5d:VAR."
        )
    sign, kind = _WORDS[match[1].lower()]
    name = _variable(pin, match[3], kind, scenarios)
    means = _running_means(site_mean(scenarios.variables[name]), (match[2] or "mean").lower(), pin, scenarios)
    extremes = np.nanmax(sign * means, axis=1)
    position = int(extremes.argmax())
    value = f"{sign * extremes[position]:.5g} {units_of(scenarios.variables[name])}".strip()
    progress.note(f"{pin} is {scenarios.labels[position]}, where {name} averages {value}.")
    return position


def _variable(pin: str, named: str | None, kind: str, scenarios: Scenarios) -> str:
    usable = {name: values for name, values in scenarios.variables.items() if not is_direction(values)}
    kinds = {name: _kind_of(name, values) for name, values in usable.items()}
    fitting = [name for name in usable if (name == named if named else kind in ("", kinds[name]))]
    if not (fitting or named) and list(kinds.values()) == [""]:
        fitting = list(usable)
    if len(fitting) != 1:
        choices = f"one of {', '.join(fitting or usable)}" if usable else "one that is no direction"
        raise ClimguiError(
            f"pin is {pin!r}, but which variable it means is unclear. End it in :VAR, where VAR is {choices}."
        )
    return fitting[0]


def _kind_of(name: str, values: xr.DataArray) -> str:
    if is_precipitation(values):
        return "precipitation"
    texts = name.lower(), units_of(values).lower()
    return next((kind for text in texts for kind, signs in _SIGNS.items() if re.search(signs, text)), "")


def _running_means(values: np.ndarray, span: str, pin: str, scenarios: Scenarios) -> np.ndarray:
    """NaN where the span would cross a gap in time."""
    if span in ("mean", "year", "season", "winter", "summer"):
        return values.mean(axis=1, keepdims=True, dtype=float)
    times, step = scenarios.times[0], scenarios.step
    steps = 1 if span == "step" else round(parse_duration(_SPANS.get(span, span)) / (step or DAY))
    # The leap day that was left out is no gap.
    joined = follows_on(times, step) | (
        (np.diff(times, prepend=0) == step + DAY) & is_leap_day(times - DAY, scenarios.calendar)
    )
    if steps < 1 or not unbroken_for(joined, steps).any():
        raise ClimguiError(
            f"pin is {pin!r}, but the scenarios have {len(times):,} steps of {format_duration(step)}. "
            "Give a span from one step to one unbroken stretch, or use mean."
        )
    return running_means(values, joined, steps)
