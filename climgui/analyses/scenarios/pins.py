"""Scenarios that must be chosen, named by label or by a rule."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from climgui.analyses.scenarios.channels import site_mean
from climgui.analyses.scenarios.cutting import Scenarios
from climgui.cf.calendars import is_leap_day
from climgui.cf.quantities import Quantity, is_direction, quantity_of, units_of
from climgui.cf.time_axis import follows_on
from climgui.core.durations import DAY, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.source import Source
from climgui.stats.runs import running_means, unbroken_for

# Each word's sign, and the quantity that it speaks of.
_WORDS = {
    "lowest": (-1, ""),
    "highest": (1, ""),
    "coldest": (-1, "temperature"),
    "warmest": (1, "temperature"),
    "hottest": (1, "temperature"),
    "calmest": (-1, "wind_speed"),
    "windiest": (1, "wind_speed"),
    "driest": (-1, "precipitation"),
    "wettest": (1, "precipitation"),
}
_SPANS = {"hour": "1h", "day": "1d", "week": "7d", "fortnight": "14d", "month": "30d"}
# No word stands in for another of these, and the lowest value of a wind's component is no calm.
_NAMED_QUANTITIES = ("temperature", "wind_speed", "precipitation", "eastward_wind", "northward_wind")


def find_pins(pins: Sequence[str], scenarios: Scenarios, source: Source, progress: Progress) -> dict[int, str]:
    """The position of each pinned scenario, once, with all that pinned it."""
    reasons: dict[int, list[str]] = {}
    for pin in dict.fromkeys(pins):
        position, reason = scenarios.find(pin), "by hand"
        if position is None:
            position, reason = _by_rule(pin, scenarios, source, progress), pin
        reasons.setdefault(position, []).append(reason)
    return {position: ", ".join(dict.fromkeys(found)) for position, found in reasons.items()}


def _by_rule(pin: str, scenarios: Scenarios, source: Source, progress: Progress) -> int:
    """The position of the scenario that a rule such as coldest-day or lowest-5d:VAR picks."""
    match = re.fullmatch(rf"({'|'.join(_WORDS)})(?:[- ]([^:]+))?(?::(.+))?", pin.strip(), re.IGNORECASE)
    if not match:
        raise ClimguiError(
            f"pin is {pin!r}, which is neither a rule nor a scenario in use. Give a label such as "
            f"{str(scenarios.labels[0])!r}, or a rule such as coldest-day, highest-mean or lowest-5d:VAR.",
            "pin",
        )
    sign, wanted = _WORDS[match[1].lower()]
    name = _variable(pin, match[3], wanted, _quantities(scenarios, source))
    means = _running_means(site_mean(scenarios.variables[name]), (match[2] or "mean").lower(), pin, scenarios)
    extremes = np.nanmax(sign * means, axis=1)
    position = int(extremes.argmax())
    value = f"{sign * extremes[position]:.5g} {units_of(scenarios.variables[name])}".strip()
    progress.note(f"{pin} is {scenarios.labels[position]}, where {name} averages {value}.")
    return position


def _quantities(scenarios: Scenarios, source: Source) -> dict[str, Quantity]:
    """Of the variables that are no direction. The source still knows what an anomaly is the anomaly of."""
    known = {} if scenarios.origin == "columns" else source.variables | source.derived
    return {
        name: known[name].quantity if name in known else quantity_of(values)
        for name, values in scenarios.variables.items()
        if not is_direction(values)
    }


def _variable(pin: str, named: str | None, wanted: str, quantities: Mapping[str, Quantity]) -> str:
    """The variable that is named, or else the only one of the wanted quantity, or else of its family."""
    families = {
        name: "temperature" if q.key == "temperature_difference" else q.family for name, q in quantities.items()
    }
    if named or not wanted:
        fitting = [name for name in quantities if named in (None, name)]
    elif len(families) == 1 and set(families.values()).isdisjoint(_NAMED_QUANTITIES):
        fitting = list(families)  # as calmest may be said of waves
    else:
        exact = [name for name, quantity in quantities.items() if quantity.key == wanted]
        fitting = exact or [name for name, family in families.items() if family == wanted]
    if len(fitting) != 1:
        choices = f"one of {', '.join(fitting or quantities)}" if quantities else "one that is no direction"
        raise ClimguiError(
            f"pin is {pin!r}, but which variable it means is unclear. End it in :VAR, where VAR is {choices}.", "pin"
        )
    return fitting[0]


def _running_means(values: np.ndarray, span: str, pin: str, scenarios: Scenarios) -> np.ndarray:
    """Running means of (scenario, step) values over a span such as week or 5d. NaN where it would cross a gap."""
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
            "Give a span from one step to one unbroken stretch, or use mean.",
            "pin",
        )
    return running_means(values, joined, steps)
