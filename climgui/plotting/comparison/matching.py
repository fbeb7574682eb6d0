"""What every comparison shares: the checks that two things are alike, and the subtraction."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from climgui.cf.units import parse_units, same_units
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.views import (
    Axis,
    Colours,
    View,
)
from climgui.stats.circular import circular_difference

Names = tuple[str, str]  # of the two results, in a few letters
T = TypeVar("T")


class Incomparable(ClimguiError):
    """The two views have nothing in common to overlay or subtract."""


@dataclass
class Pairing:
    """The two results' names, and a sentence for each thing that found no partner."""

    names: Names
    notes: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def note_unpaired(self, kind: str, first: Mapping[Any, str], second: Mapping[Any, str]) -> None:
        """Each has the names of its things of one `kind`, such as "Rows", by the key that pairs them."""
        for result, own, other in zip(self.names, (first, second), (second, first), strict=True):
            if alone := [name for key, name in own.items() if key not in other]:
                self.note(f"{kind} that only {result} has: {listed(alone, 6)}.")


def shared_title(first: View, second: View) -> str:
    return first.title if first.title == second.title else f"{first.title} | {second.title}"


def without_figures(title: str) -> str:
    return re.sub(r"[:,]? \(?[\d.]+%\)?", "", title)


def difference_label(label: str) -> str:
    """A name such as Hs keeps its capital."""
    word = label.partition(" ")[0]
    lowered = label[0].lower() + label[1:] if len(word) > 3 and word[1:].islower() else label
    return f"Difference in {lowered}" if label else "Difference"


def check_units(one: Axis | Colours, two: Axis | Colours) -> None:
    if not same_units(one.units, two.units):
        raise Incomparable(
            f"One result is in {one.units or 'no stated units'} and the other in {two.units or 'no stated units'}. "
            "Convert one of them, and run it again."
        )


def in_degrees(units: str) -> bool:
    """However they are spelt. Any words in a heading's brackets come here, so pint is not built for them."""
    return parse_units(units, everyday=True) is not None and same_units(units, "degree")


def less(second: Any, first: Any, units: str) -> np.ndarray:
    """Directions differ by the shorter way round."""
    after, before = np.asarray(second, float), np.asarray(first, float)
    return circular_difference(after, before) if in_degrees(units) else after - before


def keyed(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Hashable, T]:
    """Items with one key are told apart by their order."""
    seen, found = Counter[Hashable](), dict[Hashable, T]()
    for item in items:
        seen[key(item)] += 1
        found[key(item), seen[key(item)]] = item
    return found
