"""Which variables are described, which direction goes with each, and the classes that their values are counted in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from climgui.analyses.statistics.params import StatisticsParams
from climgui.cf.intervals import interval_of
from climgui.cf.pairing import direction_for, wind_pairs
from climgui.cf.quantities import Attrs, Quantity, first_variable, quantity_of
from climgui.cf.units import amount_units
from climgui.core.durations import format_duration, parse_duration

MOST_BY_DEFAULT = 8
TAILS = ("high", "low")
_LEADING = ("wave_height", "precipitation", "temperature", "wind_speed", "current_speed", "water_level", "power")
_WITHOUT_EXTREMES = ("ice_cover", "cloud_cover", "relative_humidity", "sunshine", "wave_period")


@dataclass(frozen=True)
class DescribedVariable:
    """A variable of the data, or its running mean or sum."""

    name: str
    attrs: Attrs
    running: int = 0  # seconds
    direction: str | None = None

    @property
    def quantity(self) -> Quantity:
        return quantity_of(self.attrs, self.name)

    @property
    def is_amount(self) -> bool:
        return interval_of(self.attrs, self.name).is_amount

    @property
    def label(self) -> str:
        """Its name in the result, such as `rain 5d sum`."""
        if not self.running:
            return self.name
        return f"{self.name} {format_duration(self.running)} {'sum' if self.is_amount else 'mean'}"

    @property
    def title(self) -> str:
        known = "" if self.quantity.key in ("other", "difference") else self.quantity.label
        long_name = str(self.attrs.get("long_name") or known).removeprefix(f"{self.name}: ")
        if long_name.lower() in ("", self.name.lower()) or len(long_name) > 40:
            return self.label
        return f"{long_name[0].upper()}{long_name[1:]}, {self.label}"

    @property
    def units(self) -> str:
        units = str(self.attrs.get("units", ""))
        return amount_units(units) if self.running and self.is_amount else units

    @property
    def bounds(self) -> tuple[float, float]:
        """That no value can pass."""
        return self.quantity.bounds_in(self.units)

    @property
    def tails(self) -> tuple[str, ...]:
        """Those that matter, the chief one first. The others get return levels, but no diagnostics."""
        quantity = self.quantity
        if quantity.key in _WITHOUT_EXTREMES:
            return ()
        if quantity.key == "minimum_temperature" or quantity.family == "pressure":
            return TAILS[::-1]
        return TAILS if quantity.bounds[0] < 0 or (self.running and not self.is_amount) else TAILS[:1]


def suited_variables(variables: Mapping[str, Attrs]) -> list[str]:
    """What to describe when none are named: the likeliest to matter first, and of many only one of each quantity."""
    quantities = {name: quantity_of(attrs, name) for name, attrs in variables.items()}
    names = [name for name, quantity in quantities.items() if not (quantity.is_direction or quantity.is_label)]
    if first_variable(variables, "wind_speed"):
        names = [name for name in names if not any(name in pair for pair in wind_pairs(variables))]
    if len(names) > MOST_BY_DEFAULT:
        firsts = {first_variable(variables, quantities[name].key) for name in names}
        names = [name for name in names if name in firsts or quantities[name].key == "other"]

    def rank(name: str) -> tuple[bool, int]:
        quantity = quantities[name]
        family = _LEADING.index(quantity.family) if quantity.family in _LEADING else len(_LEADING)
        return name != first_variable({each: variables[each] for each in names}, quantity.family), family

    return sorted(names, key=rank)[:MOST_BY_DEFAULT]


def directions_of(names: Sequence[str], variables: Mapping[str, Attrs], params: StatisticsParams) -> dict[str, str]:
    """The direction of each of `names` that has one. A direction that is itself among them goes before the others."""
    given, named = dict(params.entries("rose")), {name: variables[name] for name in names}
    found = {name: given.get(name) or direction_for(name, named) or direction_for(name, variables) for name in names}
    return {name: direction for name, direction in found.items() if direction}


def described_variables(
    attrs: Mapping[str, Attrs], directions: Mapping[str, str], params: StatisticsParams
) -> list[DescribedVariable]:
    """The running means come first, since whoever asks for one wants its answer."""
    lengths = dict.fromkeys(map(parse_duration, params.running))
    running = [DescribedVariable(name, own, seconds) for name, own in attrs.items() for seconds in lengths]
    return running + [DescribedVariable(name, own, 0, directions.get(name)) for name, own in attrs.items()]


def scatter_pair(variables: Mapping[str, Attrs], params: StatisticsParams) -> tuple[str, ...]:
    """Wave height against period or else against wind, or else the first two of `variables`. It may be empty."""
    waves, other = (first_variable(variables, *keys) for keys in (["wave_height"], ["wave_period", "wind_speed"]))
    pair = params.scatter or ((waves, other) if waves and other else tuple(variables)[:2])
    return pair if len(pair) == 2 else ()
