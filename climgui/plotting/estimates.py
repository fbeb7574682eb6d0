"""The numbers in a table's cells, which may be written with their interval, as in "9.4 (9.0 to 9.9)*"."""

import math
import re
from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple

_NUMBER = r"[-+−]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?"
_ESTIMATE = re.compile(rf"({_NUMBER})(?: \(({_NUMBER}) to ({_NUMBER})\))?(\*?)")


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan
    mark: str = ""


def estimates_in(cells: Iterable[Any]) -> list[Estimate] | None:
    """One for each cell, with NaN for an empty one. `None` if any cell is other text, or all are empty."""
    found = []
    for cell in cells:
        if isinstance(cell, Real) and not isinstance(cell, bool):
            found.append(Estimate(float(cell)))
        elif cell is None or str(cell) in ("", "–", "missing"):
            found.append(Estimate(math.nan))
        elif match := _ESTIMATE.fullmatch(str(cell)):
            value, low, high = (
                float((text or "nan").replace("−", "-").replace(",", "")) for text in match.groups()[:3]
            )
            found.append(Estimate(value, low, high, match[4]))
        else:
            return None
    return None if all(math.isnan(each.value) for each in found) else found
