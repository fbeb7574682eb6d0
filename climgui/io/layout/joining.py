"""Joining the pieces of all files into one field for each variable."""

from collections import defaultdict
from typing import Any

import numpy as np

from climgui.cf import calendars, units
from climgui.cf.calendars import NO_TIME
from climgui.core.distinct import sorted_distinct
from climgui.core.errors import ClimguiError
from climgui.io.layout.fields import Field, Segment
from climgui.io.layout.grid import Grid
from climgui.io.layout.labels import shared_labels
from climgui.io.layout.pieces import Piece


def join(pieces: list[Piece], notes: list[str]) -> dict[str, Field]:
    """The pieces share a calendar."""
    ordered = {key: _in_order(times) for key, times in {id(piece.times): piece.times for piece in pieces}.items()}
    axes = [times for times, _ in ordered.values()]
    times = axes[0] if len(axes) == 1 else sorted_distinct(np.concatenate(axes))
    places = {
        key: (np.arange(len(own)) if len(own) == len(times) else np.searchsorted(times, own), stored)
        for key, (own, stored) in ordered.items()
    }
    members = tuple(dict.fromkeys(label for piece in pieces for label in piece.members))
    grids = _shared_grids(pieces)
    by_name = defaultdict(list)
    for piece in pieces:
        by_name[piece.name].append(piece)
    fields = {}
    for name, own in by_name.items():
        starts: dict[Any, int] = {}
        for piece in own:
            starts.setdefault(piece.origin, places[id(piece.times)][0][0])
        # Where files overlap, the one that starts first counts, in whatever order they were given.
        own.sort(key=lambda piece: (starts[piece.origin], piece.path))
        fields[name] = _field(own, grids[name], times, places, members if len(members) > 1 else (), notes)
    _note_repeats(fields, pieces[0].calendar, notes)
    return fields


def _in_order(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times, ascending, and where each is first stored."""
    if times[0] != NO_TIME and (times[1:] > times[:-1]).all():
        return times, np.arange(len(times))
    distinct, stored = np.unique(times, return_index=True)
    return distinct[distinct != NO_TIME], stored[distinct != NO_TIME]


def _shared_grids(pieces: list[Piece]) -> dict[str, Grid]:
    """Each variable's grid, the same object where they are alike. Only one file or download may hold several."""
    is_scattered = len({piece.origin for piece in pieces}) > 1 or not any(piece.space.dims[1] for piece in pieces)
    if all(piece.space.grid.kind == "sites" for piece in pieces) and is_scattered:
        return dict.fromkeys((piece.name for piece in pieces), _all_sites([piece.space.grid for piece in pieces]))
    if all(piece.space.grid.kind == "point" for piece in pieces):
        placed = next((piece for piece in pieces if piece.space.grid.lat is not None), pieces[0])
        return dict.fromkeys((piece.name for piece in pieces), placed.space.grid)
    first_on: dict[Grid, Piece] = {}
    alike: dict[Grid, Grid] = {}
    grids: dict[str, Grid] = {}
    for piece in pieces:
        own = piece.space.grid
        if own not in alike:
            alike[own] = next((known for known in first_on if known.matches(own)), own)
        grid = alike[own]
        expected = grids.setdefault(piece.name, grid)
        apart = (piece.archive or piece.origin) != (pieces[0].archive or pieces[0].origin)
        if expected is not grid or (grid not in first_on and apart):
            other = first_on.get(expected, pieces[0])
            raise ClimguiError(
                f"{piece.file} ({own}) and {other.file} ({other.space.grid}) are on different grids. "
                "Open them separately, or regrid one of them."
            )
        first_on.setdefault(grid, piece)
    return grids


def _all_sites(grids: list[Grid]) -> Grid:
    positions: dict[str, tuple[float, float]] = {}
    for grid in dict.fromkeys(grids):
        lat, lon = (part.ravel() for part in grid.positions)
        for column, name in enumerate(grid.sites):
            if np.isnan(positions.get(name, (np.nan,))[0]):
                positions[name] = lat[column], lon[column]
    lat, lon = np.array(list(positions.values())).T
    placed = not np.isnan(lat).all()
    return Grid("sites", (1, len(positions)), lat if placed else None, lon if placed else None, tuple(positions))


def _field(
    pieces: list[Piece],
    grid: Grid,
    times: np.ndarray,
    places: dict[int, tuple[np.ndarray, np.ndarray]],
    members: tuple[str, ...],
    notes: list[str],
) -> Field:
    first = pieces[0]
    attrs = {**first.attrs, "units": next((piece.attrs["units"] for piece in pieces if piece.attrs["units"]), "")}
    levels = tuple(dict.fromkeys(level for piece in pieces for level in _levels(piece, first.level_units)))
    members = members if any(piece.members for piece in pieces) else ()
    labels, codes = shared_labels(pieces)
    attrs |= labels
    segments = tuple(
        Segment(
            piece,
            *places[id(piece.times)],
            _positions(members, piece.members),
            _positions(levels, _levels(piece, first.level_units)),
            None if piece.space.grid.sites == grid.sites else _positions(grid.sites, piece.space.grid.sites),
            _to_units(piece, attrs["units"], first, notes),
            own_codes,
        )
        for piece, own_codes in zip(pieces, codes, strict=True)
    )
    dtype = np.result_type(*{piece.stored.float_type for piece in pieces})
    return Field(first.name, attrs, grid, dtype, members, levels, first.level_units, times, first.chunks, segments)


def _levels(piece: Piece, wanted: str) -> tuple[float, ...]:
    change = units.conversion(piece.level_units, wanted) if piece.level_units != wanted else None
    return tuple(float(f"{level * change.scale:.7g}") for level in piece.levels) if change else piece.levels


def _positions(labels: tuple[Any, ...], own: tuple[Any, ...]) -> np.ndarray:
    """Where a piece stores each label. One that has none stands for the first."""
    stored = {label: position for position, label in enumerate(own or labels[:1])}
    return np.array([stored.get(label, -1) for label in labels] or [0])


def _to_units(piece: Piece, wanted: str, first: Piece, notes: list[str]) -> units.Conversion | None:
    own = piece.attrs["units"]
    if own.casefold() in ("", wanted.casefold()) or piece.attrs.get("quantity") == "direction":
        return None
    change = units.conversion(own, wanted)
    if change is None or change.step_power:
        raise ClimguiError(
            f"{piece.name} is in {own} in {piece.file}, but in {wanted} in {first.file}. "
            f"Open them separately, or if they are the same, state it: --units '{piece.name}={wanted}'."
        )
    if change == (1, 0, 0):
        return None
    notes.append(f"{piece.name} is converted from {own} to {wanted} where the files differ.")
    return change


def _note_repeats(fields: dict[str, Field], calendar: str, notes: list[str]) -> None:
    for field in fields.values():
        stamps = defaultdict(list)
        for piece in (segment.piece for segment in field.segments):
            stamps[piece.members, piece.levels, piece.space.grid.sites, *piece.fixed.items()].append(piece.times)
        for parts in stamps.values():
            times = np.sort(np.concatenate(parts), kind="stable")
            repeats = times[1:][(times[1:] == times[:-1]) & (times[1:] != NO_TIME)]
            if len(repeats):
                notes.append(
                    f"Repeated time steps: {len(repeats):,}, the first on "
                    f"{calendars.format_time(repeats[0], calendar)}. Each is used once, as it first occurs."
                )
                return
