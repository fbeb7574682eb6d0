"""Quantities of which one cannot exceed the other, as a wind cannot its gust."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from climgui.cf.quantities import quantity_of


class Order(NamedTuple):
    """In a sound record `lower` never exceeds `higher` by more than `margin`, in its usual units, but at a `share` of
    the steps."""

    lower: str
    higher: str
    margin: float
    share: float = 0


# Exchanging crossed values row after row sorts the three temperatures.
_ORDERS = (
    Order("minimum_temperature", "maximum_temperature", 1),
    Order("minimum_temperature", "temperature", 1),
    Order("temperature", "maximum_temperature", 1),
    Order("dew_point", "temperature", 1, 0.05),
    Order("wind_speed", "wind_gust", 1, 0.05),
    Order("wave_height", "maximum_wave_height", 0.1, 0.05),
)


def ordered_pairs(variables: Mapping[Any, Any]) -> list[tuple[str, str, Order]]:
    """The names of each lower and higher variable, in a Dataset or among attributes by name.

    A wind at 100 m may exceed the gust at 10 m, and one sensor's mean another's maximum. So a pair has the same
    numbers in its names, or else each is the only one of its quantity.
    """
    names: dict[str, list[str]] = {}
    for name, variable in variables.items():
        names.setdefault(quantity_of(variable, str(name)).key, []).append(str(name))
    pairs = []
    for order in _ORDERS:
        lowers, highers = names.get(order.lower, []), names.get(order.higher, [])
        numbers = {name: re.findall(r"\d+", name) for name in lowers + highers}
        for lower in lowers:
            for higher in highers:
                are_numbered = numbers[lower] and numbers[higher]
                if numbers[lower] == numbers[higher] if are_numbered else len(lowers) == len(highers) == 1:
                    pairs.append((lower, higher, order))
    return pairs
