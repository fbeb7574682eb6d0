"""The numbers in a table's cells, which may be written with their interval, as in "9.4 (9.0 to 9.9)*"."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from climgui.core.views import NumberCell

_NUMBER = r"[-+−]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?"
_ESTIMATE = re.compile(rf"({_NUMBER})(?: \(({_NUMBER}) to ({_NUMBER})\))?(\*?)")


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan
    mark: str = ""


def estimates_in(cells: Iterable[Any]) -> list[Estimate] | None:
    """One for each cell, with NaN for an empty one. `None` if any cell is other text, or all are empty.

    Those of a `NumberCell` are unrounded. Plain text gives only the digits that it shows.
    """
    found = []
    for cell in cells:
        if isinstance(cell, NumberCell):
            found.append(Estimate(cell.value, cell.low, cell.high, cell.mark))
        elif isinstance(cell, Real) and not isinstance(cell, bool):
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


def estimate_columns(name: str, estimates: Sequence[Estimate]) -> Iterator[tuple[str, np.ndarray]]:
    """The values, and then the ends of the intervals and the marks if there are any, each with its heading."""
    values, low, high, marks = map(np.array, zip(*estimates, strict=True))
    yield name, values
    if np.isfinite([low, high]).any():
        yield from ((f"{name}, from", low), (f"{name}, to", high))
    if any(marks):
        yield f"{name}, mark", marks
