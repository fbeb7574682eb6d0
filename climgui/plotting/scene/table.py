"""A table's cells as text, with each column's numbers rounded alike."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from climgui.core.formatting import decimals_for, fixed, rounded, typeset_units
from climgui.core.views import Table
from climgui.plotting.scene.text import printable


class Column:
    """Cells are formatted when asked for, so a long table costs nothing until it is scrolled."""

    def __init__(self, name: str, values: Sequence[Any] | np.ndarray) -> None:
        self.name, self.values = printable(name), values
        self.title = re.sub(r"(?<=\()[^()]*(?=\)$)", lambda units: typeset_units(units[0]), self.name)
        sample = list(values[:: len(values) // 500 + 1])
        numbers = np.array([value for value in sample if _is_number(value)], float)
        self.is_numeric = len(numbers) > 0 and len(numbers) == sum(value not in (None, "") for value in sample)
        numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
        # Sizes too far apart for one number of decimals are rounded one by one.
        self._decimals: int | None = 0
        if (numbers % 1 != 0).any():
            typical, largest = float(np.median(np.abs(numbers))), float(np.abs(numbers).max())
            alike = typical >= 1e-3 and largest < min(1e7, 40 * typical) and self.is_numeric
            needed = next((places for places in range(1, 7) if np.allclose(numbers.round(places), numbers, 1e-7, 0)), 9)
            smallest = float(np.abs(numbers).min(where=np.abs(numbers) > largest / 1000, initial=largest))
            finest = min(smallest, float(np.ptp(numbers)) or largest)
            wanted = max(decimals_for(typical, 3), decimals_for(finest, 2))
            self._decimals = min(needed, wanted, decimals_for(largest, 4), 5) if alike else None

    def value(self, row: int) -> Any:
        return self.values[row] if row < len(self.values) else None

    def number(self, row: int) -> float:
        return float(self.value(row)) if _is_number(self.value(row)) else math.nan

    def text(self, row: int) -> str:
        value = self.value(row)
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if not _is_number(value):
            return "" if value is None else printable(value)
        if math.isnan(value):
            return "–"
        if self._decimals is None or math.isinf(value):
            return (
                fixed(int(value), 0)
                if isinstance(value, int | np.integer)
                else rounded(float(value), 3 + (abs(value) >= 10))
            )
        text = fixed(value, self._decimals)
        # A small number, such as a p-value, must not read as zero.
        return rounded(float(value), 2) if value and not text.strip("0.") else text


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)


def columns_of(table: Table) -> list[Column]:
    return [Column(name, values) for name, values in table.columns.items()]


def row_count(table: Table) -> int:
    return max((len(values) for values in table.columns.values()), default=0)


def row_tone(table: Table, row: int) -> str | int:
    return table.tones[row] if row < len(table.tones) else "ink"
