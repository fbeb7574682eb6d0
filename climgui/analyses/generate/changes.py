"""Climate changes by month, read from the options."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.params import CHANGE_OPTIONS, GenerateParams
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
        return cls(*(_table(params, option, record) for option in CHANGE_OPTIONS))

    @property
    def changes_spells(self) -> bool:
        return bool((self.dry_spell_factor != 1).any() or (self.wet_spell_factor != 1).any())

    @property
    def changed_columns(self) -> np.ndarray:
        return ((self.shift != 0) | (self.mean_factor != 1) | (self.variability_factor != 1)).any(axis=0)


def _table(params: GenerateParams, option: str, record: GeneratorRecord) -> np.ndarray:
    """One option's entries as (month, column), or for spells as (month,). A later entry wins."""
    of_spells = option.endswith("_spell_factor")
    table = np.full((12, 1 if of_spells else len(record.columns)), 0.0 if option == "shift" else 1.0)
    for entry, (subject, numbers) in zip(getattr(params, option), params.entries(option), strict=True):
        try:
            columns, text = ([0], subject) if of_spells else _columns_and_months(subject, option, record)
            months = _months(text)
            table[months[:, None], columns] = _numbers(numbers, len(months), option)[:, None]
        except ClimguiError as error:
            raise ClimguiError(f"{option} is {entry!r}, {error}", option) from None
    return table[:, 0] if of_spells else table


def _columns_and_months(subject: str, option: str, record: GeneratorRecord) -> tuple[list[int], str]:
    """From NAME or NAME:MONTHS."""
    names, name, months = [column.variable for column in record.columns], subject, ""
    if name not in names and ":" in name:
        name, months = (part.strip() for part in name.rsplit(":", 1))
    if name not in names:
        form = f"NAME=NUMBER or NAME:JJA=NUMBER, with one of {', '.join(dict.fromkeys(names))}"
        raise ClimguiError(f"which names no generated variable. Write it as {form}.")
    column = record.columns[names.index(name)]
    if option == "shift" and column.kind == "precipitation":
        raise ClimguiError(f"which would leave no dry day. Give {name} a mean_factor.")
    if option != "shift" and column.is_direction:
        raise ClimguiError(f"but {name} is a direction. Turn it with a shift.")
    return [position for position, each in enumerate(names) if each == name], months


def _months(text: str) -> np.ndarray:
    """From 0."""
    if not text:
        return np.arange(12)
    if text.isdecimal() and 1 <= int(text) <= 12:
        return np.array([int(text) - 1])
    if text.title() in MONTH_NAMES:
        return np.array([MONTH_NAMES.index(text.title())])
    if text.isalpha():
        with suppress(ClimguiError):
            return (Season.parse(text).first[0] - 1 + np.arange(len(text))) % 12
    raise ClimguiError(f"but {text!r} names no months. Write them as JJA, Jul or 7.")


def _numbers(text: str, months: int, option: str) -> np.ndarray:
    values = np.empty(0)
    with suppress(ValueError):
        values = np.array(text.split(","), float)
    if len(values) not in (1, months) or not np.isfinite(values).all():
        raise ClimguiError(f"but needs one number, or one for each of the {months} months with commas between.")
    if option != "shift" and values.min() <= 0:
        raise ClimguiError("but a factor must be above 0. Give 1.1 for 10% more.")
    return values
