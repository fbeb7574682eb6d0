"""The record moved to another climate, from which either engine then draws."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from climgui.analyses.generate.limits import PhysicalLimits
from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.season import GeneratedSeason

_MORE_DECIMALS = 2  # or a small change would be rounded away


def can_change(column: RecordColumn) -> bool:
    """Whether it has a level of its own. One with a formula follows its ingredients."""
    return column.has_level and "formula" not in column.attrs


def changed_days(record: GeneratorRecord, position: int, change: np.ndarray, ratio: bool) -> np.ndarray:
    """(day, step) a column plus or times each day's `change`. That is linear between noons, so no midnight jumps."""
    days, change = record.by_day(record.values[:, position]), change[:, None]
    if record.steps_per_day > 1 and record.columns[position].is_continuous:
        rise = np.nan_to_num(np.diff(change, axis=0, prepend=0)) * record.by_day(record.follows)[:, :1]
        from_noon = (np.arange(record.steps_per_day) + 0.5) / record.steps_per_day - 0.5
        change = change + from_noon * np.where(from_noon < 0, rise, np.roll(rise, -1, axis=0))
    moved = days * change if ratio else days + change
    return np.where(np.isnan(moved), days, moved)


def with_changed_days(record: GeneratorRecord, changed: dict[int, np.ndarray]) -> GeneratorRecord:
    """The record with other (day, step) values in some columns, held within the limits that it had."""
    if not changed:
        return record
    limits = PhysicalLimits.of(record, np.isin(np.arange(len(record.columns)), list(changed)))
    values, columns = record.values.copy(), list(record.columns)
    year_day = GeneratedSeason.whole(record.calendar).locate(record.days)[1]
    for position, moved in changed.items():
        days, column = record.by_day(record.values[:, position]), columns[position]
        above_floor = bool(column.skewed and not (moved < column.floor).any())
        width = float(np.nanstd(days)) / 2
        values[:, position] = limits.softened(position, days, moved, year_day, width, above_floor).ravel()
        if column.decimals is not None:
            columns[position] = replace(column, decimals=column.decimals + _MORE_DECIMALS)
    limits.enforce(values, np.arange(len(values)), year_day)
    return replace(record, values=np.where(np.isnan(record.values), np.nan, values), columns=tuple(columns))
