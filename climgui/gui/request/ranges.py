"""The range of a variable's selected values, and the conditions that lie outside it. For workers."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from climgui.core.errors import ClimguiError
from climgui.core.formatting import typeset_units
from climgui.core.formulas import FormulaNode, parse_formula
from climgui.core.progress import Progress
from climgui.core.rows import COMPARISON
from climgui.data.selection import Selection

if TYPE_CHECKING:
    from climgui.data.source import Source

_MOST_VALUES = 2_000_000  # that are read for one range
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class ValueRange(NamedTuple):
    low: float
    high: float
    units: str

    def __str__(self) -> str:
        return f"{_short(self.low)} to {_short(self.high)} {typeset_units(self.units)}".rstrip()


def selected_range(source: Source, variable: str, selection: Selection, progress: Progress) -> ValueRange | None:
    """As selected and prepared. `None` where there are no values, or too many to read in passing."""
    one = selection.replace(var=(variable,))
    try:
        if math.prod(source.size_of(one.replace(box_mean=False, coarsen=None, resample=None)).values()) > _MOST_VALUES:
            return None
        values = source.read(one, progress).get(variable)
    except ClimguiError:  # the check says why
        return None
    if values is None or values.isnull().all():
        return None
    return ValueRange(float(np.nanmin(values)), float(np.nanmax(values)), values.attrs.get("units", ""))


def idle_comparisons(formula: str, range_of: Callable[[str], ValueRange | None]) -> Iterator[str]:
    """A sentence for each comparison of a variable with a number that comes out the same for all its values."""
    for node in parse_formula(formula).tree.walk():
        if node.kind != "operator" or node.word not in _COMPARE or node.parts[0].kind != "name":
            continue
        name, limit = node.parts[0].word, _number(node.parts[1])
        if limit is None or not (found := range_of(name)):
            continue
        holds = {_COMPARE[node.word](end, limit) for end in (found.low, found.high)}
        if len(holds) == 1:
            how_often = "always" if holds.pop() else "never"
            yield f"{name} is {how_often} {COMPARISON.choices[node.word]} {limit:g}: it runs from {found}."


def _number(node: FormulaNode) -> float | None:
    if node.word == "-" and [part.kind for part in node.parts] == ["number"]:
        return -node.parts[0].number
    return node.number if node.kind == "number" else None


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e9 else f"{number:.4g}"
