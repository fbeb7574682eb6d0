"""Two charts on one pair of axes, and the difference of their series."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.core.formatting import listed
from climgui.core.views import (
    Axis,
    Band,
    Bars,
    Chart,
    Lines,
    Points,
    Rule,
)
from climgui.plotting.comparison.matching import (
    Incomparable,
    Pairing,
    check_units,
    difference_label,
    in_degrees,
    keyed,
    less,
    without_figures,
)

_MOST_RECOLOURED = 3


def _on_one_axis(first: Chart, second: Chart, pairing: Pairing) -> tuple[Axis, list[Any], list[Any]]:
    """The x axis for both, and each one's marks on it. Categories are matched by name."""
    check_units(first.x, second.x)
    check_units(first.y, second.y)
    if first.x.calendar != second.x.calendar or bool(len(first.x.categories)) != bool(len(second.x.categories)):
        raise Incomparable("The two charts have different horizontal axes. Look at them side by side.")
    x = replace(first.x, limits=first.x.limits if first.x.limits == second.x.limits else None)
    ours, theirs = (keyed(chart.x.categories, str) for chart in (first, second))
    every = ours | theirs
    x = replace(x, suffixes=_suffixes([first.x, second.x], list(every), pairing))
    if list(ours) == list(theirs):
        return x, list(first.marks), list(second.marks)
    pairing.note_unpaired("Categories", ours, theirs)
    places = [np.array([list(every).index(key) for key in own]) for own in (ours, theirs)]
    one, two = (
        [_moved(mark, at, len(every)) for mark in c.marks] for c, at in zip((first, second), places, strict=True)
    )
    return replace(x, categories=list(every.values())), one, two


def _suffixes(axes: list[Axis], keys: list[Hashable], pairing: Pairing) -> list[str]:
    """For each category, whose star it has, as in " (A*)"."""
    own = [dict(zip(keyed(axis.categories, str), axis.suffixes, strict=False)) for axis in axes]
    found = ([name + ends[key] for name, ends in zip(pairing.names, own, strict=True) if ends.get(key)] for key in keys)
    return [f" ({', '.join(each)})" if each else "" for each in found]


def _moved(mark: Any, places: np.ndarray, count: int) -> Any:
    def spread(values: np.ndarray | None, empty: float = np.nan) -> Any:
        if values is None:
            return None
        wide = np.full(count, empty)
        wide[places[: len(values)]] = values
        return wide

    if isinstance(mark, Bars):
        heights, low, high = map(spread, (mark.heights, mark.low, mark.high))
        return replace(mark, heights=heights, low=low, high=high, clusters=spread(mark.clusters, -1))
    if isinstance(mark, Lines | Band | Points):
        return replace(mark, x=np.interp(mark.x, np.arange(len(places)), places))
    return mark


def _colour_of(mark: Any) -> Hashable:
    return mark.tone if mark.cluster is None else ("cluster", mark.cluster)


def charts_together(first: Chart, second: Chart, pairing: Pairing) -> Chart:
    """Each result has its own colour. Where colours already tell many series apart, the second is dashed."""
    x, *marks = _on_one_axis(first, second, pairing)
    names = pairing.names
    drawn = [mark for own in marks for mark in own if isinstance(mark, Lines | Bars) and _is_one_series(mark)]
    colours = list(dict.fromkeys(map(_colour_of, drawn)))
    dashes = len(colours) > _MOST_RECOLOURED and not any(isinstance(mark, Bars) for mark in drawn)
    if first.y.label != second.y.label:
        names = (f"{names[0]}, {first.y.label}", f"{names[1]}, {second.y.label}")
    together: list[Any] = []
    for side, (own, name) in enumerate(zip(marks, names, strict=True)):
        for mark in own:
            if isinstance(mark, Rule) and side and any(vars(mark) == vars(m) for m in marks[0] if isinstance(m, Rule)):
                continue
            if not isinstance(mark, Lines | Band | Points | Bars | Rule):
                pairing.note("Shaded spans are left out, since two sets would hide each other.")
                continue
            is_named = mark.label or (isinstance(mark, Lines | Bars | Points) and not any(m.label for m in own))
            changes: dict[str, Any] = {"label": ": ".join(filter(None, [name, mark.label])) if is_named else ""}
            if dashes and isinstance(mark, Lines):
                changes["style"] = "dashed" if side else "solid"
            elif not dashes and not isinstance(mark, Rule):
                rank = colours.index(_colour_of(mark)) if _colour_of(mark) in colours else 0
                changes |= {"tone": 2 * rank + side, "cluster": None}
                changes |= {} if isinstance(mark, Band) else {"clusters": None}
            if isinstance(mark, Band):
                changes["opacity"] = mark.opacity * 0.6
            together.append(replace(mark, **changes))
    together.sort(key=lambda mark: not isinstance(mark, Band))  # so that no band veils the other's curve
    label = " and ".join(dict.fromkeys([first.y.label, second.y.label]))
    y = replace(first.y, label=label, limits=first.y.limits if first.y.limits == second.y.limits else None)
    return Chart(without_figures(first.title), x, y, together)


def _is_one_series(mark: Lines | Bars) -> bool:
    return isinstance(mark, Bars) or np.ndim(mark.y) == 1


def chart_difference(first: Chart, second: Chart, pairing: Pairing) -> Chart:
    """Without stars, since no difference was tested."""
    x, *marks = _on_one_axis(first, second, pairing)
    x = replace(x, suffixes=())
    if first.y.calendar or len(first.y.categories) or first.y.hidden:
        raise Incomparable("The chart's heights are no numbers to subtract. Overlay it instead.")
    ours, theirs = (
        keyed(
            (m for m in own if isinstance(m, Lines | Bars | Points) and not _is_whiskers(m)),
            lambda mark: (type(mark).__name__, mark.label),
        )
        for own in marks
    )
    labels = [
        {key: mark.label or f"unnamed {type(mark).__name__.lower()}" for key, mark in own.items()}
        for own in (ours, theirs)
    ]
    pairing.note_unpaired("Series", *labels)
    found = {key: _mark_difference(mark, theirs[key], x, first.y.units) for key, mark in ours.items() if key in theirs}
    if apart := [labels[0][key] for key, mark in found.items() if not mark]:
        pairing.note(f"Series with no points in common are left out: {listed(dict.fromkeys(apart), 6)}.")
    if not (changes := [mark for mark in found.values() if mark]):
        raise Incomparable("The two charts have no series in common over the same range. Overlay them instead.")
    same = first.y.label == second.y.label
    label = difference_label(first.y.label) if same else f"{second.y.label} less {first.y.label}"
    return Chart(first.title, x, Axis(label, first.y.units), [Rule(y=0, tone="muted"), *changes])


def _is_whiskers(mark: Any) -> bool:
    """Upright lines, each from one end of an interval to the other."""
    if not isinstance(mark, Lines) or np.ndim(mark.y) != 1 or len(mark.x) % 3:
        return False
    return np.array_equal(mark.x[::3], mark.x[1::3]) and bool(np.isnan(mark.y[2::3]).all())


def _mark_difference(one: Any, two: Any, axis: Axis, units: str) -> Any:
    """A curve is interpolated at the first's points, but never in time, between categories or beyond its ends."""
    if isinstance(one, Bars):
        if len(one.heights) != len(two.heights):
            return None
        change = less(two.heights, one.heights, units)
        return replace(one, heights=change, low=None, high=None) if np.isfinite(change).any() else None
    if np.ndim(one.y) != 1 or np.ndim(two.y) != 1 or not len(two.x):
        return None
    x, other = np.asarray(one.x, float), np.asarray(two.x, float)
    if np.array_equal(x, other, equal_nan=True):
        change = less(two.y, one.y, units)
    elif isinstance(one, Points) or not (np.all(np.diff(other) >= 0) or np.all(np.diff(other) <= 0)):
        return None
    else:
        order, scale = np.argsort(other, kind="stable"), np.log if axis.log else np.asarray
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.interp(scale(x), scale(other[order]), np.asarray(two.y, float)[order], np.nan, np.nan)
        if axis.calendar or len(axis.categories) or in_degrees(units):
            values[~np.isin(x, other)] = np.nan
        change = less(values, one.y, units)
    plain: dict[str, Any] = {"texts": (), "spans": None} if isinstance(one, Points) else {}
    return replace(one, y=change, clusters=None, **plain) if np.isfinite(change).any() else None
