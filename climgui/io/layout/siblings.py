"""Whether several files are stretches of one record, members of an ensemble, or sites."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from climgui.core.grids import great_circle_km
from climgui.io.layout.fields import spread
from climgui.io.layout.grid import Grid, StoredGrid
from climgui.io.layout.pieces import Piece
from climgui.io.layout.times import NO_TIME

_DATES = re.compile(
    r"(?<!\d)(\d{6,12}-\d{6,12}|(1[89]|2[0-3])\d\d([-_]?\d\d){0,4})(?!\d)"  # 185001-200512, 2003, 2003-08-02
)
_SAME_PLACE_KM = 10


def label_files(pieces: list[Piece], files_are: str, tables: set[Path], notes: list[str]) -> list[Piece]:
    """Where files run side by side, their pieces become members or sites named after them."""
    if files_are == "record" or len({piece.origin for piece in pieces}) == 1:
        return pieces
    rivals = list(_rivals(pieces))
    points = all(piece.space.grid.kind == "point" for piece in pieces)
    if files_are == "auto":
        if points and _are_apart(pieces, 0.1 if rivals else _SAME_PLACE_KM):
            files_are = "sites"
        elif rivals := [pair for pair in rivals if _differ(*pair)]:
            files_are = "sites" if points and rivals[0][0].origin.path in tables else "members"
        else:
            return pieces
    labels = _labels(pieces, rivals, points and files_are == "sites")
    kind = "sites" if files_are == "sites" and points else "members"
    notes.append(f"The files are taken as {len(set(labels.values()))} {kind}, named after them.")
    return [(_as_site if kind == "sites" else _as_member)(piece, labels[piece.origin.path]) for piece in pieces]


def _span(piece: Piece) -> tuple[int, int]:
    times = piece.times[piece.times != NO_TIME]
    return int(times.min()), int(times.max())


def _rivals(pieces: list[Piece]) -> Iterator[tuple[Piece, Piece]]:
    """Pairs from different files that hold the same thing for much of the same time."""
    groups = defaultdict(list)
    for piece in pieces:
        groups[piece.name, piece.levels, piece.members, piece.space.grid.sites].append((_span(piece), piece))
    for group in groups.values():
        group.sort(key=lambda entry: entry[0])
        for (span, first), (next_span, second) in itertools.pairwise(group):
            if next_span[0] > span[1] or first.origin == second.origin:
                continue
            shared = len(np.intersect1d(first.times, second.times))
            # Forecasts from successive days overlap too, but only dates tell their names apart.
            unrelated = _undated(first.origin.path) != _undated(second.origin.path)
            if span == next_span or (unrelated and shared > max(min(len(first.times), len(second.times)) / 2, 1)):
                yield first, second


def _are_apart(pieces: list[Piece], kilometres: float) -> bool:
    positions = np.array([piece.space.grid.position(0, 0) for piece in pieces if piece.space.grid.lat is not None])
    return len(positions) > 1 and great_circle_km(*positions.T, positions[0]).max() > kilometres


def _differ(first: Piece, second: Piece) -> bool:
    """Two downloads that overlap agree where they do; two members do not."""
    if not first.space.grid.matches(second.space.grid):
        return False  # refused when the files are joined
    rows, columns = map(np.arange, first.space.grid.shape)
    _, here, there = np.intersect1d(first.times, second.times, return_indices=True)
    if not len(here):
        return False
    sample = spread(len(here), int(np.clip(1e6 / first.space.grid.size, 3, 2000)))
    one, other = (
        piece.read(np.zeros(1, int), steps[sample], 0, rows, columns)
        for piece, steps in ((first, here), (second, there))
    )
    packing = sum(abs(piece.stored.number("scale_factor", 0)) for piece in (first, second))
    return bool((np.abs(one - other) > packing + 1e-6 * np.abs(one)).any())


def _undated(path: Path) -> str:
    return _DATES.sub("", str(path.with_suffix("")))


def _labels(pieces: list[Piece], rivals: list[tuple[Piece, Piece]], placed: bool) -> dict[Path, str]:
    """What tells the files apart, other than their dates and their variables' names."""
    names = "|".join(re.escape(name) for name in {piece.name for piece in pieces})
    variable = re.compile(rf"(?<![^\W_])({names})(?![^\W_])", re.I)
    paths = list(dict.fromkeys(piece.origin.path for piece in pieces))
    positions = {
        piece.origin.path: piece.space.grid.position(0, 0)
        for piece in pieces
        if piece.space.grid.lat is not None and placed
    }
    for simplify in (lambda p: variable.sub("", _undated(p)), lambda p: variable.sub("", str(p.with_suffix(""))), str):
        keys = {path: simplify(path) for path in paths}
        places = {keys[path]: position for path, position in positions.items()}
        one_place = all(great_circle_km(*places[keys[path]], at) < _SAME_PLACE_KM for path, at in positions.items())
        distinct = all(keys[one.origin.path] != keys[other.origin.path] for one, other in rivals)
        if one_place and distinct and len(set(keys.values())) > 1:
            break
    words = {path: re.split(r"(?<=[_./\\ ])", key) for path, key in keys.items()}
    head = _shared_start(list(words.values()))
    tail = _shared_start([parts[head:][::-1] for parts in words.values()])
    short = {path: "".join(parts[head : len(parts) - tail]).strip("_-. /\\") for path, parts in words.items()}
    if all(short.values()) and len(set(short.values())) == len(set(keys.values())):
        return short
    shared = os.path.commonpath([path.parent for path in paths])
    return {path: os.path.relpath(key, shared) for path, key in keys.items()}


def _shared_start(names: list[list[str]]) -> int:
    return len(list(itertools.takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))


def _as_member(piece: Piece, label: str) -> Piece:
    return replace(piece, members=tuple(f"{label} {own}" for own in piece.members) if piece.member_dim else (label,))


def _as_site(piece: Piece, label: str) -> Piece:
    point = piece.space.grid
    return replace(piece, space=StoredGrid.in_order(Grid("sites", (1, 1), point.lat, point.lon, (label,))))
