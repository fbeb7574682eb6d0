"""Scenarios that must be chosen, named by label, by a rule or by a condition."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.all_variables import read_variables
from climgui.analyses.scenarios.channels import SITE_WEIGHT, site_mean
from climgui.analyses.scenarios.cutting import Scenarios, values_at
from climgui.analyses.scenarios.tails import ScenarioSeries
from climgui.cf.calendars import to_dates
from climgui.cf.quantities import Quantity, is_direction, quantity_of, units_of
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formulas import as_written, parse_formula
from climgui.core.progress import Progress
from climgui.data.formulas import evaluate
from climgui.data.inputs import Inputs
from climgui.data.source import Source
from climgui.data.tracks import columns_as_members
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


def check_years(pins: Sequence[str], axis: TimeAxis) -> None:
    """Refuse a pinned season, such as 1986/87, that lies outside the selected times."""
    first, last = to_dates(axis.times[[0, -1]], axis.calendar).year
    for pin in pins:
        if (year := re.fullmatch(r"(\d{4})/\d\d", pin.strip())) and not first - 1 <= int(year[1]) <= last:
            raise ClimguiError(f"There is no scenario {pin}: the selection runs from {axis.span()}.", "pin")


def find_pins(pins: Sequence[str], scenarios: Scenarios, inputs: Inputs, progress: Progress) -> dict[int, str]:
    """The position of each pinned scenario, once, with all that pinned it."""
    reasons: dict[int, list[str]] = {}
    for pin in dict.fromkeys(pins):
        position, reason = scenarios.find(pin), "by hand"
        if position is None:
            position, reason = _by_rule(pin, scenarios, inputs, progress), pin
        reasons.setdefault(position, []).append(reason)
    return {position: ", ".join(dict.fromkeys(found)) for position, found in reasons.items()}


def _by_rule(pin: str, scenarios: Scenarios, inputs: Inputs, progress: Progress) -> int:
    """The position of the scenario that a rule such as coldest-day or lowest-5d:FORMULA, or a condition, picks."""
    match = re.fullmatch(rf"({'|'.join(_WORDS)})(?:[- ]([^:]+))?(?::(.+))?", pin.strip(), re.IGNORECASE)
    if not match and not re.search("[<>≤≥≠]|[=!]=", pin):
        raise ClimguiError(
            f"pin is {pin!r}, which is neither a rule nor a scenario in use. Give a label such as "
            f"{str(scenarios.labels[0])!r}, a rule such as coldest-day, highest-mean or lowest-5d:VAR, or a condition.",
            "pin",
        )
    word, span, name = match.groups() if match else ("highest", "mean", pin)
    sign, wanted = _WORDS[word.lower()]
    if not name or name in scenarios.variables:
        name = _variable(pin, name, wanted, scenarios, inputs.source)
    is_compared = name in scenarios.variables
    values = scenarios.variables[name] if is_compared else _formula_values(name, scenarios, inputs, progress)
    extremes = np.fmax.reduce(
        sign * _running_means(site_mean(values), (span or "mean").lower(), pin, scenarios), axis=1
    )
    if np.isnan(extremes).all() or (not match and not np.nanmax(extremes)):
        found = "holds in no scenario" if extremes.max() == 0 else "has gaps in every scenario"
        raise ClimguiError(f"The pin {pin!r} {found}. Check its variables, numbers and units.", "pin")
    position = int(np.nanargmax(extremes))
    value = f"{sign * extremes[position]:.5g} {units_of(values)}".strip()
    found = f"{name} averages {value}" if match else f"it holds {extremes[position]:.1%} of the time"
    progress.note(f"{pin} is {scenarios.labels[position]}, where {found}.")
    return position


def _formula_values(text: str, scenarios: Scenarios, inputs: Inputs, progress: Progress) -> xr.DataArray:
    """(scenario, step[, site]) of a formula over any of the source's variables, prepared as the selected ones are."""
    known, data = inputs.source.all_variables, inputs.data
    formula = parse_formula(as_written(text) if text in known else text, "pin")
    if scenarios.origin == "columns":
        data, scenarios = columns_as_members(data), replace(scenarios, origin="members")
    elif scenarios.filled_gaps or any(name in known and name not in data for name in formula.names):
        selection = inputs.selection.replace(fill_gaps=inputs.selection.fill_gaps or scenarios.filled_gaps)
        names = [*scenarios.variables, *(name for name in formula.names if name in known)]
        data = read_variables(inputs, selection, list(dict.fromkeys(names)), progress.part(0, 0))
    values = values_at(evaluate(formula, data, progress).to_dataset(name="pin"), scenarios, scenarios.times)["pin"]
    if "site" in values.dims and "site" in scenarios.first.dims:
        values = values.sel(site=scenarios.first["site"].to_numpy())
        if SITE_WEIGHT in scenarios.first.coords:
            values.coords[SITE_WEIGHT] = scenarios.first[SITE_WEIGHT].variable
    return values


def peak_periods(series: Mapping[str, ScenarioSeries], pins: Mapping[int, str], room: int) -> dict[int, str]:
    """`pins`, and the day or week with each series' highest value, as far as that makes at most `room`."""
    found = dict(pins)
    for name, each in sorted(series.items(), key=lambda item: -item[1].weight):
        position, reason = int(each.extremes[:, 0, 0].argmax()), f"peak of {name}"
        if each.weight and each.curve.variance and (position in found or len(found) < room):
            found[position] = ", ".join(filter(None, [found.get(position), reason]))
    return found


def _quantities(scenarios: Scenarios, source: Source) -> dict[str, Quantity]:
    """Of the variables that are no direction. The source still knows what an anomaly is the anomaly of."""
    known = {} if scenarios.origin == "columns" else source.all_variables
    return {
        name: known[name].quantity if name in known else quantity_of(values)
        for name, values in scenarios.variables.items()
        if not is_direction(values)
    }


def _variable(pin: str, named: str | None, wanted: str, scenarios: Scenarios, source: Source) -> str:
    """The variable that is named, or else the only one of the wanted quantity: among those compared, or else any."""
    quantities = _quantities(scenarios, source)
    if named or not wanted:
        fitting = [name for name in quantities if named in (None, name)]
    else:
        known = {} if scenarios.origin == "columns" else source.all_variables
        others = {name: info.quantity for name, info in known.items() if "time" in info.dims}
        waves = _of_quantity(quantities, "wave_height") if pin.strip().lower().startswith("calmest") else []
        fitting = _of_quantity(quantities, wanted) or waves or _of_quantity(others, wanted)
        if not fitting:
            raise ClimguiError(
                f"pin is {pin!r}, but the data hold no {wanted.replace('_', ' ')}. Say which variable is meant and "
                f"which end, as in lowest-day:{next(iter(quantities), 'VAR')}.",
                "pin",
            )
    if len(fitting) != 1:
        choices = f"one of {', '.join(fitting or quantities)}" if quantities else "one that is no direction"
        raise ClimguiError(
            f"pin is {pin!r}, but which variable it means is unclear. End it in :VAR, where VAR is {choices}.", "pin"
        )
    return fitting[0]


def _of_quantity(quantities: Mapping[str, Quantity], wanted: str) -> list[str]:
    """The names that are of the wanted quantity, or else of its family."""
    families = {
        name: "temperature" if q.key == "temperature_difference" else q.family for name, q in quantities.items()
    }
    exact = [name for name, quantity in quantities.items() if quantity.key == wanted]
    return exact or [name for name, family in families.items() if family == wanted]


def _running_means(values: np.ndarray, span: str, pin: str, scenarios: Scenarios) -> np.ndarray:
    """Running means of (scenario, step) values over a span such as week or 5d. NaN where it would cross a gap."""
    if span in ("mean", "year", "season", "winter", "summer"):
        return values.mean(axis=1, keepdims=True, dtype=float)
    times, step, joined = scenarios.times[0], scenarios.step, scenarios.follows
    steps = 1 if span == "step" else round(parse_duration(_SPANS.get(span, span)) / (step or DAY))
    if steps < 1 or not unbroken_for(joined, steps).any():
        raise ClimguiError(
            f"pin is {pin!r}, but the scenarios have {len(times):,} steps of {format_duration(step)}. "
            "Give a span from one step to one unbroken stretch, or use mean.",
            "pin",
        )
    return running_means(values, joined, steps)
