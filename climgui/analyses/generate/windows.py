"""Weather windows: stretches in which every limit is kept."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.core.durations import format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.stats.runs import holds_for, unbroken_for

_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_WORKABLE_WAVES, _WORKABLE_WIND = 1.5, 12.0
_PER_SI_UNIT = {"cm": 100, "ft": 3.281, "km/h": 3.6, "km h-1": 3.6, "kn": 1.944, "kt": 1.944, "knots": 1.944}


@dataclass(frozen=True)
class Limit:
    name: str
    columns: tuple[int, ...]  # two for a speed made from u and v
    comparison: str
    value: float


@dataclass(frozen=True)
class Window:
    """With several sites, the limits are those of the first."""

    limits: tuple[Limit, ...]
    steps: int
    step: int

    @classmethod
    def of(cls, record: GeneratorRecord, params: GenerateParams) -> Window:
        quantities = _quantities(record)
        limits = [_parse(text, quantities) for text in params.window_limit] or _usual_limits(record, quantities)
        return cls(tuple(limits), max(math.ceil(parse_duration(params.window_length) / record.step), 1), record.step)

    def starts(self, column: Callable[[int], np.ndarray], follows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each step, whether a window opens there, and whether enough unbroken steps follow to tell."""
        kept = np.ones(len(follows), bool)
        for limit in self.limits:
            values = np.hypot(*map(column, limit.columns)) if len(limit.columns) == 2 else column(limit.columns[0])
            kept &= _COMPARISONS[limit.comparison](values, limit.value)
        known = unbroken_for(follows, self.steps)
        return holds_for(kept, self.steps) & known, known

    def __str__(self) -> str:
        limits = " and ".join(f"{limit.name} {limit.comparison} {limit.value:.3g}" for limit in self.limits)
        return f"{limits} for {format_duration(self.steps * self.step)}"


def _quantities(record: GeneratorRecord) -> dict[str, tuple[int, ...]]:
    found: dict[str, tuple[int, ...]] = {}
    for position, column in enumerate(record.columns):
        found.setdefault(column.variable, (position,))
    kinds = [column.kind for column in record.columns]
    if "eastward wind" in kinds and "northward wind" in kinds:
        found.setdefault("wind", (kinds.index("eastward wind"), kinds.index("northward wind")))
    return found


def _parse(text: str, quantities: dict[str, tuple[int, ...]]) -> Limit:
    match = re.fullmatch(r"\s*(.+?)\s*(<=|>=|<|>)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*", text)
    if not match or match[1] not in quantities:
        raise ClimguiError(
            f"window_limit is {text!r}. Write one limit as NAME<NUMBER or NAME>NUMBER, in the variable's units, "
            f"with one of {', '.join(quantities)}."
        )
    return Limit(match[1], quantities[match[1]], match[2], float(match[3]))


def _usual_limits(record: GeneratorRecord, quantities: dict[str, tuple[int, ...]]) -> list[Limit]:
    def first(kinds: tuple[str, ...], value: float) -> list[Limit]:
        return [
            Limit(name, columns, "<", value * _PER_SI_UNIT.get(record.columns[columns[0]].units, 1))
            for name, columns in quantities.items()
            if record.columns[columns[0]].kind in kinds or (len(columns) == 2 and "wind speed" in kinds)
        ][:1]

    if waves := first(("wave height",), _WORKABLE_WAVES):
        return waves + first(("wind speed",), _WORKABLE_WIND)
    driver = int(record.drivers[0])
    low = record.state_threshold[0]
    if record.dry_threshold is None:
        low = float(f"{np.median(record.values[record.usable, driver]):.3g}")
    return [Limit(record.columns[driver].variable, (driver,), "<=", float(low))]
