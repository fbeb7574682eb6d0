"""Joining the files' fragments into one field for each variable: one calendar, time axis, grid and unit."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from climgui.cf import calendars, units
from climgui.cf.calendars import NO_TIME
from climgui.cf.quantities import quantity_of
from climgui.cf.time_axis import Frequency, TimeAxis, period_starts, sorted_distinct, times_in
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN
from climgui.io.formats.stored import Origin
from climgui.io.layout.fields import Field, Fragment, Segment, label_attrs, meanings_of
from climgui.io.layout.grid import SpatialGrid

# The calendar with the fewest days comes first, so that joining leaves days out and opens no gaps.
_PREFERRED = ("360_day", "noleap", "standard", GREGORIAN, "julian", "all_leap")
_FIRST = np.zeros(1, int)


def harmonise_times(fragments: list[Fragment], one_record: bool, notes: list[str]) -> list[Fragment]:
    """The fragments in one calendar, and with the same stamp for the same day, month or year."""
    distinct = {id(fragment.times): fragment for fragment in fragments}  # the variables of a file share its times
    if len(distinct) == 1:
        return fragments
    known = {key: _in_order(fragment.times)[0] for key, fragment in distinct.items()}
    period = _shared_period(fragments, known, one_record)
    used = {fragment.calendar for fragment in fragments}
    calendar = next(name for name in _PREFERRED if name in used)
    mixed, is_long = len(used) > 1 and used != {"standard", GREGORIAN}, period in ("month", "year")
    if mixed:
        ending = "." if is_long else ", leaving out the days that it lacks."
        notes.append(f"The files use the calendars {', '.join(sorted(used))}. All are put in {calendar}{ending}")
    if period and ((mixed and is_long) or _stamps_differ(list(known.values()), fragments[0].calendar, period)):
        notes.append(
            f"The files stamp the same {period} differently, so each time is moved to the start of its {period}."
        )
    else:
        period = None
    if used == {calendar} and not period:
        return fragments
    moved = {key: _moved(each, calendar, period) if mixed or period else each.times for key, each in distinct.items()}
    if mixed or period:  # the bounds would no longer fit
        fragments = [replace(fragment, bounds=None) for fragment in fragments]
    return [replace(fragment, times=moved[id(fragment.times)], calendar=calendar) for fragment in fragments]


def _shared_period(fragments: list[Fragment], known: dict[int, np.ndarray], one_record: bool) -> str | None:
    """The `day`, `month` or `year` that is the step of every file, if there is one."""
    # The leads of a forecast, like files said to be one record, interleave: their step is that of all together.
    interleaved = defaultdict(set)
    for fragment in fragments:
        interleaved[fragment.name, one_record or fragment.origin].add((id(fragment.times), fragment.calendar))
    periods = set()
    for axes in set(map(frozenset, interleaved.values())):
        parts = [known[key] for key, _ in axes]
        times = parts[0] if len(parts) == 1 else sorted_distinct(np.concatenate(parts))
        if len(times) > 1:
            periods.add(Frequency.of(times, min(calendar for _, calendar in axes)).period)
    return periods.pop() if len(periods) == 1 else None


def _stamps_differ(axes: list[np.ndarray], calendar: str, period: str) -> bool:
    if period == "day":
        return len({int(times[0] % DAY) for times in axes if len(times)}) > 1
    times = sorted_distinct(np.concatenate(axes))
    starts = period_starts(times, calendar, period)
    return bool((np.diff(starts) == 0).any() or np.ptp(times - starts) > Frequency.parse(period).slack)


def _moved(fragment: Fragment, calendar: str, period: str | None) -> np.ndarray:
    """A fragment's times in `calendar`, each at the start of its period if one is given."""
    times = fragment.times.copy()
    valid = times != NO_TIME
    times[valid] = times_in(TimeAxis.from_times(times[valid], fragment.calendar), calendar, period)
    valid = times != NO_TIME
    times[valid] = period_starts(times[valid], calendar, period)
    return times


def join(fragments: list[Fragment], notes: list[str]) -> dict[str, Field]:
    """One field for each name, all on the union of the fragments' times, which are in one calendar."""
    ordered = {
        key: _in_order(times) for key, times in {id(fragment.times): fragment.times for fragment in fragments}.items()
    }
    axes = [times for times, _ in ordered.values()]
    times = axes[0] if len(axes) == 1 else sorted_distinct(np.concatenate(axes))
    places = {  # times that are stored in order, and are all there are, have the same positions in both
        key: (stored if id(own) == key and len(own) == len(times) else np.searchsorted(times, own), stored)
        for key, (own, stored) in ordered.items()
    }
    members = tuple(dict.fromkeys(label for fragment in fragments for label in fragment.members))
    grids = _shared_grids(fragments)
    by_name = defaultdict(list)
    for fragment in fragments:
        by_name[fragment.name].append(fragment)
    fields = {}
    for name, own in by_name.items():
        if len(own) > 1:
            _sort_by_start(own, places)
        fields[name] = _field(own, grids[name], times, places, members if len(members) > 1 else (), notes)
    _note_repeats(fields, fragments[0].calendar, notes)
    return fields


def _sort_by_start(fragments: list[Fragment], places: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
    """Where files overlap, the one that starts first counts, in whatever order they were given."""
    starts: dict[Origin, int] = {}
    for fragment in fragments:
        starts.setdefault(fragment.origin, int(places[id(fragment.times)][0][0]))
    fragments.sort(key=lambda fragment: (starts[fragment.origin], fragment.path))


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
    with_units = next((fragment for fragment in fragments if fragment.attrs["units"]), first)
    attrs = first.attrs | {key: with_units.attrs[key] for key in ("units", "quantity")}
    own_levels = [_levels(fragment, first.level_units) for fragment in fragments]
    levels = tuple(dict.fromkeys(chain.from_iterable(own_levels)))
    members = members if members and any(fragment.members for fragment in fragments) else ()
    labels, codes = _shared_labels(fragments)
    attrs |= labels
    segments = tuple(
        Segment(
            fragment,
            *places[id(fragment.times)],
            _positions(members, fragment.members),
            _positions(levels, own),
            None if fragment.space.grid.sites == grid.sites else _positions(grid.sites, fragment.space.grid.sites),
            _to_units(fragment, with_units, notes),
            own_codes,
        )
        for fragment, own, own_codes in zip(fragments, own_levels, codes, strict=True)
    )
    dtype = np.result_type(*{fragment.stored.float_type for fragment in fragments})
    return Field(first.name, attrs, grid, dtype, members, levels, first.level_units, times, first.chunks, segments)


def _shared_labels(fragments: list[Fragment]) -> tuple[dict[str, Any], list[dict[float, int]]]:
    """The attributes of a variable's labels over all its files, and each file's codes as the shared ones.

    Each table numbers its own words.
    """
    own = [meanings_of(fragment.attrs) for fragment in fragments]
    if own.count(own[0]) == len(own):
        return {}, [{}] * len(fragments)
    if not all(own):
        labelled, numeric = fragments[own.index(next(filter(None, own)))], fragments[own.index({})]
        word = labelled.attrs["flag_meanings"].split()[0]
        raise ClimguiError(
            f"{labelled.name} holds words in {labelled.file}, such as {word!r}, "
            f"but numbers in {numeric.file}. If a word stands for no value, give it as --missing.",
            "missing",
        )
    spellings = {word.casefold(): word for meanings in reversed(own) for word in meanings.values()}
    places = {key: place for place, key in enumerate(sorted(spellings))}
    codes = [{code: places[word.casefold()] for code, word in meanings.items()} for meanings in own]
    return label_attrs([spellings[key] for key in places]), codes


def _levels(fragment: Fragment, wanted: str) -> tuple[float, ...]:
    change = units.conversion(fragment.level_units, wanted) if fragment.level_units != wanted else None
    return tuple(float(f"{level * change.scale:.7g}") for level in fragment.levels) if change else fragment.levels


def _positions(labels: tuple[Any, ...], own: tuple[Any, ...]) -> np.ndarray:
    """Where a fragment stores each label. One that has none stands for the first."""
    if not labels:
        return _FIRST
    stored = {label: position for position, label in enumerate(own or labels[:1])}
    return np.array([stored.get(label, -1) for label in labels])


def _to_units(fragment: Fragment, first: Fragment, notes: list[str]) -> units.Conversion | None:
    """To those of the `first` fragment that states any. Either of the two may say that the values are differences."""
    own, wanted = fragment.attrs["units"], first.attrs["units"]
    if own in ("", wanted):
        return None
    change = quantity_of(first.attrs).conversion(own, wanted, of_differences=quantity_of(fragment.attrs).is_difference)
    if change is None and (own.casefold() == wanted.casefold() or fragment.attrs["quantity"] == "direction"):
        return None
    if change is None or change.step_power:
        raise ClimguiError(
            f"{fragment.name} is in {own} in {fragment.file}, but in {wanted} in {first.file}. "
            f"Open them separately, or if they are the same, state it: --units '{fragment.name}={wanted}'.",
            "units",
        )
    if change.changes_nothing:
        return None
    notes.append(f"{fragment.name} is converted from {own} to {wanted} where the files differ.")
    return change


def _note_repeats(fields: dict[str, Field], calendar: str, notes: list[str]) -> None:
    checked = set()  # the variables of a file share their times
    for field in fields.values():
        stamps = defaultdict(list)
        for fragment in (segment.fragment for segment in field.segments):
            series = fragment.members, fragment.levels, fragment.space.grid.sites, *fragment.fixed.items()
            stamps[series].append(fragment.times)
        for parts in stamps.values():
            if (key := tuple(map(id, parts))) in checked:
                continue
            checked.add(key)
            if len(parts) == 1 and (parts[0][1:] > parts[0][:-1]).all():
                continue
            times = np.sort(np.concatenate(parts), kind="stable")
            repeats = times[1:][(times[1:] == times[:-1]) & (times[1:] != NO_TIME)]
            if len(repeats):
                notes.append(
                    f"Repeated time steps: {len(repeats):,}, the first on "
                    f"{calendars.format_time(repeats[0], calendar)}. Each is used once, as it first occurs."
                )
                return
