"""Whether several files are stretches of one record, members of an ensemble, or sites."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from climgui.cf.calendars import NO_TIME
from climgui.cf.grids import great_circle_km
from climgui.io.layout.fields import Fragment, sample_positions
from climgui.io.layout.grid import SpatialGrid, StoredGrid

_DATES = re.compile(
    r"(?<!\d)(\d{6,12}-\d{6,12}|(1[89]|2[0-3])\d\d([-_]?\d\d){0,4})(?!\d)"  # 185001-200512, 2003, 2003-08-02
)
_SAME_PLACE_KM = 10


def label_files(fragments: list[Fragment], files_are: str, tables: set[Path], notes: list[str]) -> list[Fragment]:
    """Where files run side by side, their fragments become members or sites named after them."""
    if files_are == "record" or len({fragment.origin for fragment in fragments}) == 1:
        return fragments
    overlaps = list(_overlapping(fragments))
    points = all(fragment.space.grid.kind == "point" for fragment in fragments)
    if files_are == "auto":
        if points and _are_apart(fragments, 0.1 if overlaps else _SAME_PLACE_KM):
            files_are = "sites"
        elif overlaps := [pair for pair in overlaps if _differ(*pair)]:
            files_are = "sites" if points and overlaps[0][0].origin.path in tables else "members"
        else:
            return fragments
    as_sites = points and files_are == "sites"
    labels = _shortened(_label_stems(fragments, overlaps, as_sites))
    count = len({label for own in labels.values() for label in own})
    notes.append(f"The files are taken as {count} {'sites' if as_sites else 'members'}, named after them.")
    return [
        (_as_site if as_sites else _as_member)(fragment, label)
        for fragment in fragments
        for label in labels[fragment.path]
    ]


def _span(times: np.ndarray) -> tuple[int, int]:
    times = times[times != NO_TIME]
    return int(times.min()), int(times.max())


def _overlapping(fragments: list[Fragment]) -> Iterator[tuple[Fragment, Fragment]]:
    """Pairs from different files that hold the same thing for much of the same time."""
    groups = defaultdict(list)
    levels: dict[str, set[float]] = defaultdict(set)
    for fragment in fragments:
        levels[fragment.name].update(fragment.levels)
    # A sole level or member, which only some files may state, tells nothing apart.
    has_members = len({label for fragment in fragments for label in fragment.members}) > 1
    axes = {id(fragment.times): fragment.times for fragment in fragments}  # the variables of a file share its times
    spans = {key: _span(times) for key, times in axes.items()}
    for fragment in fragments:
        span = spans[id(fragment.times)]
        own_levels = fragment.levels if len(levels[fragment.name]) > 1 else ()
        members = fragment.members if has_members else ()
        groups[fragment.name, own_levels, members, fragment.space.grid.sites].append((span, fragment))
    for group in groups.values():
        group.sort(key=lambda entry: entry[0])
        for (span, first), (next_span, second) in itertools.pairwise(group):
            if next_span[0] > span[1] or first.origin == second.origin:
                continue
            shared = len(np.intersect1d(first.times, second.times))
            # Forecasts from successive days overlap too, but only dates tell their names apart.
            unrelated = _undated(first.path) != _undated(second.path)
            if span == next_span or (unrelated and shared > max(min(len(first.times), len(second.times)) / 2, 1)):
                yield first, second


def _are_apart(fragments: list[Fragment], kilometres: float) -> bool:
    positions = np.array(
        [fragment.space.grid.position(0, 0) for fragment in fragments if fragment.space.grid.lat is not None]
    )
    return len(positions) > 1 and bool(
        great_circle_km(positions[:, 0], positions[:, 1], positions[0]).max() > kilometres
    )


def _differ(first: Fragment, second: Fragment) -> bool:
    """Two downloads that overlap agree where they do; two members do not."""
    if not first.space.grid.matches(second.space.grid):
        return False  # refused when the files are joined
    rows, columns = map(np.arange, first.space.grid.shape)
    _, here, there = np.intersect1d(first.times, second.times, return_indices=True)
    if not len(here):
        return False
    sample = sample_positions(len(here), int(np.clip(1e6 / first.space.grid.size, 3, 2000)))
    one, other = (
        fragment.read(np.zeros(1, int), steps[sample], 0, rows, columns)
        for fragment, steps in ((first, here), (second, there))
    )
    packing = sum(abs(fragment.stored.number("scale_factor", 0)) for fragment in (first, second))
    return bool((np.abs(one - other) > packing + 1e-6 * np.abs(one)).any())


def _undated(path: Path) -> str:
    return _DATES.sub("", str(path.with_suffix("")))


def _label_stems(
    fragments: list[Fragment], overlaps: list[tuple[Fragment, Fragment]], placed: bool
) -> dict[Path, list[str]]:
    """What tells the files apart, other than their dates and their variables' names."""
    names = "|".join(re.escape(name) for name in {fragment.name for fragment in fragments})
    variable = re.compile(rf"(?<![^\W_])({names})(?![^\W_])", re.I)
    paths = list(dict.fromkeys(fragment.path for fragment in fragments))
    positions = {
        fragment.path: fragment.space.grid.position(0, 0)
        for fragment in fragments
        if fragment.space.grid.lat is not None and placed
    }
    for simplify in (lambda p: variable.sub("", _undated(p)), lambda p: variable.sub("", str(p.with_suffix(""))), str):
        keys = {path: simplify(path) for path in paths}
        places = {keys[path]: position for path, position in positions.items()}
        one_place = all(great_circle_km(*places[keys[path]], at) < _SAME_PLACE_KM for path, at in positions.items())
        distinct = all(keys[one.path] != keys[other.path] for one, other in overlaps)
        if one_place and distinct and len(set(keys.values())) > 1:
            break
    distinct_keys = list(dict.fromkeys(keys.values()))
    return {path: _continuations(key, distinct_keys) or [key] for path, key in keys.items()}


def _continuations(key: str, keys: list[str]) -> list[str]:
    """A historical run is the first part of each scenario that carries it on."""
    if "historical" not in key:
        return []
    pattern = re.escape(key).replace("historical", r"(ssp\d{3}|rcp\d\d)")
    return [other for other in keys if re.fullmatch(pattern, other)]


def _shortened(keys: dict[Path, list[str]]) -> dict[Path, list[str]]:
    """Without the words that all start or end with."""
    words = {key: re.split(r"(?<=[_./\\ ])", key) for own in keys.values() for key in own}
    head = _shared_start(list(words.values()))
    tail = _shared_start([parts[head:][::-1] for parts in words.values()])
    short = {key: "".join(parts[head : len(parts) - tail]).strip("_-. /\\") for key, parts in words.items()}
    if not all(short.values()) or len(set(short.values())) < len(short):
        shared = os.path.commonpath([path.parent for path in keys])
        short = {key: os.path.relpath(key, shared) for key in words}
    return {path: [short[key] for key in own] for path, own in keys.items()}


def _shared_start(names: list[list[str]]) -> int:
    return len(list(itertools.takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))


def _as_member(fragment: Fragment, label: str) -> Fragment:
    return replace(
        fragment, members=tuple(f"{label} {own}" for own in fragment.members) if fragment.member_dim else (label,)
    )


def _as_site(fragment: Fragment, label: str) -> Fragment:
    point = fragment.space.grid
    return replace(fragment, space=StoredGrid.in_order(SpatialGrid("sites", (1, 1), point.lat, point.lon, (label,))))
