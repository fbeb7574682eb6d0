"""Climate changes by month, read from the options."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.cf.calendars import MONTH_NAMES
from climgui.cf.seasons import Season
from climgui.core.errors import ClimguiError


@dataclass(frozen=True, eq=False)
class ClimateChanges:
    shift: np.ndarray  # (month, column)
    mean_factor: np.ndarray  # (month, column)
    variability_factor: np.ndarray  # (month, column)
    dry_spell_factor: np.ndarray  # (month,)
    wet_spell_factor: np.ndarray  # (month,)

    @classmethod
    def of(cls, params: GenerateParams, record: GeneratorRecord) -> ClimateChanges:
        return cls(
            _by_column(params, "shift", record),
            _by_column(params, "mean_factor", record),
            _by_column(params, "variability_factor", record),
            _spell_factors(params, "dry_spell_factor"),
            _spell_factors(params, "wet_spell_factor"),
        )

    @property
    def changes_spells(self) -> bool:
        return bool((self.dry_spell_factor != 1).any() or (self.wet_spell_factor != 1).any())

    @property
    def changed_columns(self) -> np.ndarray:
        return ((self.shift != 0) | (self.mean_factor != 1) | (self.variability_factor != 1)).any(axis=0)


def _by_column(params: GenerateParams, option: str, record: GeneratorRecord) -> np.ndarray:
    table = np.full((12, len(record.columns)), 0.0 if option == "shift" else 1.0)
    names = [column.variable for column in record.columns]
    for entry, (name, numbers) in zip(getattr(params, option), params.entries(option), strict=True):
        months = ""
        if name not in names and ":" in name:
            name, months = (part.strip() for part in name.rsplit(":", 1))
        if name not in names:
            raise ClimguiError(
                f"{option} is {entry!r}, which names no generated variable. Write it as NAME=NUMBER or "
                f"NAME:JJA=NUMBER, with one of {', '.join(dict.fromkeys(names))}.",
                option,
            )
        column = record.columns[names.index(name)]
        if option == "shift" and column.kind == "precipitation":
            raise ClimguiError(f"shift is {entry!r}, which would leave no dry day. Give {name} a mean_factor.", option)
        if option != "shift" and column.is_direction:
            raise ClimguiError(f"{option} is {entry!r}, but {name} is a direction. Turn it with a shift.", option)
        chosen, values = _monthly(option, entry, months, numbers)
        table[np.ix_(chosen, np.equal(names, name))] = values[:, None]
    return table


def _spell_factors(params: GenerateParams, option: str) -> np.ndarray:
    factors = np.ones(12)
    for entry, (months, numbers) in zip(getattr(params, option), params.entries(option), strict=True):
        chosen, values = _monthly(option, entry, months, numbers)
        factors[chosen] = values
    return factors


def _monthly(option: str, entry: str, months: str, numbers: str) -> tuple[np.ndarray, np.ndarray]:
    """The months meant, from 0, and one value or one for each."""
    chosen = _months(option, entry, months)
    try:
        values = [float(number) for number in numbers.split(",")]
    except ValueError:
        values = []
    if len(values) not in (1, len(chosen)) or not all(map(math.isfinite, values)):
        raise ClimguiError(
            f"{option} is {entry!r}. Give one number, or one for each of the {len(chosen)} months with commas between.",
            option,
        )
    if option != "shift" and min(values) <= 0:
        raise ClimguiError(f"{option} is {entry!r}, but a factor must be above 0. Give 1.1 for 10% more.", option)
    return chosen, np.array(values)


def _months(option: str, entry: str, text: str) -> np.ndarray:
    if not text:
        return np.arange(12)
    if text.isdecimal() and 1 <= int(text) <= 12:
        return np.array([int(text) - 1])
    if text.title() in MONTH_NAMES:
        return np.array([MONTH_NAMES.index(text.title())])
    if text.isalpha():
        with suppress(ClimguiError):
            return (Season.parse(text).first[0] - 1 + np.arange(len(text))) % 12
    raise ClimguiError(f"{option} is {entry!r}, but {text!r} names no months. Write them as JJA, Jul or 7.", option)
