"""Joining the fragments of all files into one field for each variable."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.cf import calendars, units
from climgui.cf.calendars import NO_TIME
from climgui.cf.time_axis import step_of
from climgui.core.distinct import sorted_distinct
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN
from climgui.io.layout.fields import Field, Fragment, Segment, shared_labels
from climgui.io.layout.grid import SpatialGrid


def join(fragments: list[Fragment], notes: list[str]) -> dict[str, Field]:
    """The fragments share a calendar."""
    ordered = {
        key: _in_order(times) for key, times in {id(fragment.times): fragment.times for fragment in fragments}.items()
    }
    axes = [times for times, _ in ordered.values()]
    times = axes[0] if len(axes) == 1 else sorted_distinct(np.concatenate(axes))
    places = {
        key: (np.arange(len(own)) if len(own) == len(times) else np.searchsorted(times, own), stored)
        for key, (own, stored) in ordered.items()
    }
    members = tuple(dict.fromkeys(label for fragment in fragments for label in fragment.members))
    grids = _shared_grids(fragments)
    by_name = defaultdict(list)
    for fragment in fragments:
        by_name[fragment.name].append(fragment)
    fields = {}
    for name, own in by_name.items():
        starts: dict[Any, int] = {}
        for fragment in own:
            starts.setdefault(fragment.origin, places[id(fragment.times)][0][0])
        # Where files overlap, the one that starts first counts, in whatever order they were given.
        own.sort(key=lambda fragment: (starts[fragment.origin], fragment.path))
        fields[name] = _field(own, grids[name], times, places, members if len(members) > 1 else (), notes)
    _note_repeats(fields, fragments[0].calendar, notes)
    return fields


def _in_order(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times, ascending, and where each is first stored."""
    if times[0] != NO_TIME and (times[1:] > times[:-1]).all():
        return times, np.arange(len(times))
    distinct, stored = np.unique(times, return_index=True)
    return distinct[distinct != NO_TIME], stored[distinct != NO_TIME]


def _shared_grids(fragments: list[Fragment]) -> dict[str, SpatialGrid]:
    """Each variable's grid, the same object where they are alike. Only one file or download may hold several."""
    is_scattered = len({fragment.origin for fragment in fragments}) > 1 or not any(
        fragment.space.dims[1] for fragment in fragments
    )
    if all(fragment.space.grid.kind == "sites" for fragment in fragments) and is_scattered:
        return dict.fromkeys(
            (fragment.name for fragment in fragments), _all_sites([fragment.space.grid for fragment in fragments])
        )
    if all(fragment.space.grid.kind == "point" for fragment in fragments):
        placed = next((fragment for fragment in fragments if fragment.space.grid.lat is not None), fragments[0])
        return dict.fromkeys((fragment.name for fragment in fragments), placed.space.grid)
    first_on: dict[SpatialGrid, Fragment] = {}
    alike: dict[SpatialGrid, SpatialGrid] = {}
    grids: dict[str, SpatialGrid] = {}
    for fragment in fragments:
        own = fragment.space.grid
        if own not in alike:
            alike[own] = next((known for known in first_on if known.matches(own)), own)
        grid = alike[own]
        expected = grids.setdefault(fragment.name, grid)
        apart = (fragment.archive or fragment.origin) != (fragments[0].archive or fragments[0].origin)
        if expected is not grid or (grid not in first_on and apart):
            other = first_on.get(expected, fragments[0])
            raise ClimguiError(
                f"{fragment.file} ({own}) and {other.file} ({other.space.grid}) are on different grids. "
                "Open them separately, or regrid one of them."
            )
        first_on.setdefault(grid, fragment)
    return grids


def _all_sites(grids: list[SpatialGrid]) -> SpatialGrid:
    positions: dict[str, tuple[float, float]] = {}
    for grid in dict.fromkeys(grids):
        lat, lon = (part.ravel() for part in grid.positions)
        for column, name in enumerate(grid.sites):
            if np.isnan(positions.get(name, (np.nan,))[0]):
                positions[name] = lat[column], lon[column]
    lat, lon = np.array(list(positions.values())).T
    placed = not np.isnan(lat).all()
    return SpatialGrid("sites", (1, len(positions)), lat if placed else None, lon if placed else None, tuple(positions))


def _field(
    fragments: list[Fragment],
    grid: SpatialGrid,
    times: np.ndarray,
    places: dict[int, tuple[np.ndarray, np.ndarray]],
    members: tuple[str, ...],
    notes: list[str],
) -> Field:
    first = fragments[0]
    attrs = {
        **first.attrs,
        "units": next((fragment.attrs["units"] for fragment in fragments if fragment.attrs["units"]), ""),
    }
    levels = tuple(dict.fromkeys(level for fragment in fragments for level in _levels(fragment, first.level_units)))
    members = members if any(fragment.members for fragment in fragments) else ()
    labels, codes = shared_labels(fragments)
    attrs |= labels
    segments = tuple(
        Segment(
            fragment,
            *places[id(fragment.times)],
            _positions(members, fragment.members),
            _positions(levels, _levels(fragment, first.level_units)),
            None if fragment.space.grid.sites == grid.sites else _positions(grid.sites, fragment.space.grid.sites),
            _to_units(fragment, attrs["units"], first, notes),
            own_codes,
        )
        for fragment, own_codes in zip(fragments, codes, strict=True)
    )
    dtype = np.result_type(*{fragment.stored.float_type for fragment in fragments})
    return Field(first.name, attrs, grid, dtype, members, levels, first.level_units, times, first.chunks, segments)


def _levels(fragment: Fragment, wanted: str) -> tuple[float, ...]:
    change = units.conversion(fragment.level_units, wanted) if fragment.level_units != wanted else None
    return tuple(float(f"{level * change.scale:.7g}") for level in fragment.levels) if change else fragment.levels


def _positions(labels: tuple[Any, ...], own: tuple[Any, ...]) -> np.ndarray:
    """Where a fragment stores each label. One that has none stands for the first."""
    stored = {label: position for position, label in enumerate(own or labels[:1])}
    return np.array([stored.get(label, -1) for label in labels] or [0])


def _to_units(fragment: Fragment, wanted: str, first: Fragment, notes: list[str]) -> units.Conversion | None:
    own = fragment.attrs["units"]
    if own.casefold() in ("", wanted.casefold()) or fragment.attrs.get("quantity") == "direction":
        return None
    change = units.conversion(own, wanted)
    if change is None or change.step_power:
        raise ClimguiError(
            f"{fragment.name} is in {own} in {fragment.file}, but in {wanted} in {first.file}. "
            f"Open them separately, or if they are the same, state it: --units '{fragment.name}={wanted}'."
        )
    if change.changes_nothing:
        return None
    notes.append(f"{fragment.name} is converted from {own} to {wanted} where the files differ.")
    return change


def _note_repeats(fields: dict[str, Field], calendar: str, notes: list[str]) -> None:
    for field in fields.values():
        stamps = defaultdict(list)
        for fragment in (segment.fragment for segment in field.segments):
            stamps[fragment.members, fragment.levels, fragment.space.grid.sites, *fragment.fixed.items()].append(
                fragment.times
            )
        for parts in stamps.values():
            times = np.sort(np.concatenate(parts), kind="stable")
            repeats = times[1:][(times[1:] == times[:-1]) & (times[1:] != NO_TIME)]
            if len(repeats):
                notes.append(
                    f"Repeated time steps: {len(repeats):,}, the first on "
                    f"{calendars.format_time(repeats[0], calendar)}. Each is used once, as it first occurs."
                )
                return


# The calendar with the fewest days comes first, so that joining leaves days out and opens no gaps.
_PREFERRED = ("360_day", "noleap", "standard", GREGORIAN, "julian", "all_leap")


def align(fragments: list[Fragment], one_record: bool, notes: list[str]) -> list[Fragment]:
    axes = {id(fragment.times): fragment for fragment in fragments}  # the variables of a file share its times
    if len(axes) == 1:
        return fragments
    known = {key: np.sort(fragment.times[fragment.times != NO_TIME]) for key, fragment in axes.items()}
    # The leads of a forecast, like files said to be one record, interleave: their step is that of all together.
    interleaved = defaultdict(set)
    for fragment in fragments:
        interleaved[fragment.name, one_record or fragment.origin].add(id(fragment.times))
    records = (
        sorted_distinct(np.concatenate([known[key] for key in keys]))
        for keys in set(map(frozenset, interleaved.values()))
    )
    units = {_unit(step_of(times)) for times in records if len(times) > 1}
    unit = units.pop() if len(units) == 1 else None
    used = {fragment.calendar for fragment in fragments}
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
    for key, fragment in axes.items():
        moved[key] = times = fragment.times.copy()
        valid = times != NO_TIME
        if floor or (mixed and fragment.calendar != calendar):
            times[valid] = _move(times[valid], fragment.calendar, calendar, floor)
    return [replace(fragment, times=moved[id(fragment.times)], calendar=calendar) for fragment in fragments]


def _unit(step: int) -> str | None:
    if step == DAY:
        return "day"
    return "month" if 28 * DAY <= step <= 31 * DAY else "year" if 360 * DAY <= step <= 366 * DAY else None


def _stamps_differ(axes: dict[int, Fragment], known: dict[int, np.ndarray], unit: str) -> bool:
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
