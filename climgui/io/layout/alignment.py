"""Bringing files to one calendar, and to the same stamp for the same day, month or year."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from climgui.cf import calendars
from climgui.cf.calendars import NO_TIME
from climgui.cf.time_axis import step_of
from climgui.core.distinct import sorted_distinct
from climgui.core.durations import DAY
from climgui.core.timestamps import GREGORIAN
from climgui.io.layout.pieces import Piece

# The calendar with the fewest days comes first, so that joining leaves days out and opens no gaps.
_PREFERRED = ("360_day", "noleap", "standard", GREGORIAN, "julian", "all_leap")


def align(pieces: list[Piece], one_record: bool, notes: list[str]) -> list[Piece]:
    axes = {id(piece.times): piece for piece in pieces}  # the variables of a file share its times
    if len(axes) == 1:
        return pieces
    known = {key: np.sort(piece.times[piece.times != NO_TIME]) for key, piece in axes.items()}
    # The leads of a forecast, like files said to be one record, interleave: their step is that of all together.
    interleaved = defaultdict(set)
    for piece in pieces:
        interleaved[piece.name, one_record or piece.origin].add(id(piece.times))
    records = (
        sorted_distinct(np.concatenate([known[key] for key in keys]))
        for keys in set(map(frozenset, interleaved.values()))
    )
    units = {_unit(step_of(times)) for times in records if len(times) > 1}
    unit = units.pop() if len(units) == 1 else None
    used = {piece.calendar for piece in pieces}
    calendar = next(name for name in _PREFERRED if name in used)
    mixed = len(used) > 1 and used != {"standard", GREGORIAN}
    if mixed:
        notes.append(
            f"The files use the calendars {', '.join(sorted(used))}. All are put in {calendar}"
            + ("." if unit in ("month", "year") else ", leaving out the days that it lacks.")
        )
    floor = unit if unit and ((mixed and unit != "day") or _stamps_differ(axes, known, unit)) else None
    if floor:
        notes.append(
            f"The files stamp the same {floor} differently, so each time is moved to the start of its {floor}."
        )
    moved = {}
    for key, piece in axes.items():
        moved[key] = times = piece.times.copy()
        valid = times != NO_TIME
        if floor or (mixed and piece.calendar != calendar):
            times[valid] = _move(times[valid], piece.calendar, calendar, floor)
    return [replace(piece, times=moved[id(piece.times)], calendar=calendar) for piece in pieces]


def _unit(step: int) -> str | None:
    if step == DAY:
        return "day"
    return "month" if 28 * DAY <= step <= 31 * DAY else "year" if 360 * DAY <= step <= 366 * DAY else None


def _stamps_differ(axes: dict[int, Piece], known: dict[int, np.ndarray], unit: str) -> bool:
    if unit == "day":
        return len({int(times[0] % DAY) for times in known.values() if len(times)}) > 1
    times = sorted_distinct(np.concatenate(list(known.values())))
    calendar = next(iter(axes.values())).calendar
    starts = _move(times, calendar, calendar, unit)
    return bool((np.diff(starts) == 0).any() or np.ptp(times - starts) > 4 * DAY)


def _move(times: np.ndarray, old: str, new: str, floor: str | None) -> np.ndarray:
    year, month, day, second = calendars.to_dates(times, old)
    if floor in ("month", "year"):
        return calendars.to_time(year, month if floor == "month" else 1, 1, 0, new)
    second = second * (floor is None)
    if new == "360_day" and old != new:
        # Days are left out evenly over the year, since leaving out each 31st would give February a gap.
        start, end = calendars.to_time(year, 1, 1, 0, old), calendars.to_time(year + 1, 1, 1, 0, old)
        number, days = (times - start) // DAY, (end - start) // DAY
        kept = number * 360 // days != (number - 1) * 360 // days
        return np.where(kept, calendars.to_time(year, 1, 1 + number * 360 // days, second, new), NO_TIME)
    exists = day <= calendars.days_in_month(year, month, new)
    return np.where(exists, calendars.to_time(year, month, day, second, new), NO_TIME)
