"""Two results' versions of one view as a single view: overlaid, or the second less the first.

Nothing is subtracted unless it is in the same units, at the same place on an axis, in the same cell or in the same row.
Whatever finds no partner is named in the comparison's note.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from climgui.core.figure_style import FigureStyle
from climgui.core.formatting import listed
from climgui.core.views import (
    Axis,
    Bars,
    Chart,
    Colours,
    Grid,
    HeatMap,
    Map,
    Points,
    Rose,
    Table,
    View,
)
from climgui.plotting.comparison.charts import chart_difference, charts_together
from climgui.plotting.comparison.clusters import are_cluster_maps, is_numbered, paired_maps
from climgui.plotting.comparison.maps import on_shared_cells, takes_contours
from climgui.plotting.comparison.matching import (
    Incomparable,
    Names,
    Pairing,
    check_units,
    difference_label,
    keyed,
    less,
    shared_title,
    without_figures,
)
from climgui.plotting.comparison.tables import table_difference, tables_together
from climgui.plotting.styling import finished


class ComparedView(NamedTuple):
    view: View
    note: str  # what only one result has, or was left out


_UNNAMED = "Cluster 0 of one run need not be cluster 0 of the other. Give matching clusters the same name"


def overlay(first: View, second: View, names: Names, subject: str = "") -> ComparedView:
    """Charts share their axes, a map gets the second field as contours, and a table each column twice.

    What cannot be drawn over its like, such as a heat map, stands beside it on one scale. `subject` stands for the
    title of maps, whose own may speak of lines and dots that are no longer drawn.
    """
    (first, second), pairing = _plain(first, second), Pairing(names)
    title = shared_title(first, second)
    if _has_numbered_clusters(first, second):
        pairing.note(f"{_UNNAMED} to pair them.")
    if isinstance(first, Table):
        return _comparison(tables_together(first, second, pairing), first, pairing)
    pairs = _paired_panels(first, second, pairing) if isinstance(first, Grid) else [(first, second)]
    groups = [_overlaid(one, two, pairing) for one, two in pairs]
    panels = _one_scale([panel for group in groups for panel in group])
    if all(len(group) == 1 and isinstance(group[0], Map) for group in groups):
        title = _title(first, second, subject, pairing)
    if len(panels) == 1 and not isinstance(first, Grid):
        return _comparison(replace(panels[0], title=title), first, pairing)
    return _comparison(Grid(title, panels, 2 if len(panels) > len(groups) else first.columns), first, pairing)


def difference(first: View, second: View, names: Names, subject: str = "") -> ComparedView:
    """The second less the first, wherever both have a value. Intervals and stars are left out: they do not subtract.

    `subject` stands for the views' title, which may speak of those.
    """
    (first, second), pairing = _plain(first, second), Pairing(names)
    title = f"{_title(first, second, subject, pairing)}: {names[1]} less {names[0]}"
    if _has_numbered_clusters(first, second):
        raise Incomparable(f"{_UNNAMED}, and they are subtracted by name.")
    if isinstance(first, Table):
        return _comparison(table_difference(first, second, title, pairing), first, pairing)
    if not isinstance(first, Grid):
        return _comparison(replace(_subtracted(first, second, pairing), title=title), first, pairing)
    pairs = _paired_panels(first, second, pairing)
    panels = [replace(_subtracted(one, two, pairing), title=_panel_title(one, two, names)) for one, two in pairs]
    return _comparison(Grid(title, _one_scale(panels), first.columns), first, pairing)


def _title(first: View, second: View, subject: str, pairing: Pairing) -> str:
    """Titles that differ, as in a date or a limit, are never hidden by the `subject`."""
    if subject and first.title != second.title:
        pairing.note(f"{pairing.names[0]} is “{first.title}” and {pairing.names[1]} is “{second.title}”.")
    return subject or shared_title(first, second)


def _comparison(view: View, first: View, pairing: Pairing) -> ComparedView:
    return ComparedView(replace(view, cluster_colours=first.cluster_colours), " ".join(pairing.notes))


def _has_numbered_clusters(*views: View) -> bool:
    """Whether both have a cluster of one number, which would be paired by that alone."""
    ours, theirs = ({str(name) for name in _cluster_names(view)} for view in views)
    return any(map(is_numbered, ours & theirs))


def _plain(first: View, second: View) -> tuple[Any, Any]:
    """With no user's style, which would not suit a difference, and with maps in their field's usual units."""
    if type(first) is not type(second):
        raise Incomparable("The two results show this in different kinds of figure. Look at them side by side.")
    return finished(replace(first, style=FigureStyle())), finished(replace(second, style=FigureStyle()))


def _panel_title(first: View, second: View, names: Names) -> str:
    """Without a share, which is one result's alone."""
    one, two = without_figures(first.title), without_figures(second.title)
    return one if one == two else f"{names[0]} {one}, {names[1]} {two}"


def _cluster_names(view: Any) -> list[str]:
    """Of those that label its series, bars or rows."""
    match view:
        case Grid():
            return [name for panel in view.views for name in _cluster_names(panel)]
        case Chart():
            by_bar = any(isinstance(mark, Bars | Points) and mark.clusters is not None for mark in view.marks)
            labels = [mark.label for mark in view.marks if mark.cluster is not None and mark.label]
            return [*labels, *(view.x.categories if by_bar else ())]
        case HeatMap():
            axes = ((view.y, view.row_clusters), (view.x, view.column_clusters))
            return [name for axis, clusters in axes if clusters is not None for name in axis.categories]
        case Table() if view.clusters is not None:
            return list(map(str, next(iter(view.columns.values()))))
    return []


def _paired_panels(first: Grid, second: Grid, pairing: Pairing) -> list[tuple[Any, Any]]:
    """By what they show."""
    if are_cluster_maps(first) and are_cluster_maps(second):
        pairs = paired_maps(first.views, second.views, pairing.names)
    else:
        ours, theirs = (keyed(grid.views, _subject_of(first, second)) for grid in (first, second))
        pairs = [(panel, theirs[key]) for key, panel in ours.items() if key in theirs]
    if not pairs:
        raise Incomparable("The two figures have no panel in common. Look at them side by side.")
    for side, grid in enumerate((first, second)):
        paired = [pair[side] for pair in pairs]
        if alone := [_panel_name(panel) for panel in grid.views if panel not in paired]:
            pairing.note(f"Panels that only {pairing.names[side]} has are left out: {listed(alone, 6)}.")
    return pairs


def _panel_name(panel: Any) -> str:
    return without_figures(panel.title) or (panel.y.title if isinstance(panel, Chart) else "") or "one without a title"


def _subject_of(*grids: Grid) -> Callable[[Any], Hashable]:
    """A chart is known by its axes' labels. Its title may hold numbers, so it counts only where those are alike."""

    def labels(panel: Any) -> tuple[str, ...]:
        return (panel.x.label, panel.y.label) if isinstance(panel, Chart) else (type(panel).__name__,)

    if all(len({*map(labels, grid.views)}) == len(grid.views) > 1 for grid in grids):
        return labels
    return lambda panel: (*labels(panel), without_figures(panel.title))


def _one_scale(panels: list[Any]) -> list[Any]:
    """Fields of one quantity get the same ends to their colours."""
    groups: dict[Colours, list[int]] = {}
    for at, panel in enumerate(panels):
        if isinstance(panel, HeatMap | Map) and panel.colours.scale in ("sequential", "diverging"):
            groups.setdefault(replace(panel.colours, limits=None), []).append(at)
    panels = list(panels)
    for colours, members in groups.items():
        values = np.concatenate([np.ravel(panels[at].colours.limits or panels[at].values) for at in members])
        if len(values := values[np.isfinite(values)]) and values.min() < values.max():
            low, high = float(values.min()), float(values.max())
            limits = (-max(-low, high), max(-low, high)) if colours.scale == "diverging" else (low, high)
            for at in members:
                panels[at] = replace(panels[at], colours=replace(colours, limits=limits))
    return panels


def _overlaid(first: Any, second: Any, pairing: Pairing) -> list[Any]:
    names = pairing.names
    if isinstance(first, Chart) and not (first.stacked or second.stacked):
        return [charts_together(first, second, pairing)]
    if isinstance(first, Map) and takes_contours(first, second):
        check_units(first.colours, second.colours)
        colours = replace(first.colours, label=f"{names[0]}: {first.colours.label}")
        lines = Axis(f"{names[1]}: {second.colours.label}", second.colours.units)
        if any(each.stipple is not None and np.any(each.stipple) for each in (first, second)):
            pairing.note("The dots of significance are left out. They show side by side.")
        shown = replace(first, title=_panel_title(first, second, names), colours=colours, stipple=None, arrows=None)
        return [replace(shown, contours=second.values, contour_axis=lines, contour_interval=None)]
    pair = zip((first, second), names, strict=True)
    return _one_scale([replace(view, title=": ".join(filter(None, [name, view.title]))) for view, name in pair])


def _subtracted(first: Any, second: Any, pairing: Pairing) -> Any:
    if isinstance(first, Chart):
        return chart_difference(first, second, pairing)
    if isinstance(first, Rose):
        return _rose_difference(first, second)
    if {first.colours.scale, second.colours.scale} - {"sequential", "diverging", "cyclic"}:
        raise Incomparable("The colours are classes, which cannot be subtracted. Overlay them instead.")
    check_units(first.colours, second.colours)
    label, units = difference_label(first.colours.label), first.colours.units
    colours = Colours(label, units, "diverging", quantity=first.colours.quantity, keeps_units=True)
    if isinstance(first, Map):
        one, two = on_shared_cells(first, second)
        if np.size(one.values) < max(np.size(first.values), np.size(second.values)):
            pairing.note("The maps are cut to the cells that both have.")
        change = less(two.values, one.values, units)
        return replace(one, values=change, colours=colours, contours=None, stipple=None, shares=None, arrows=None)
    for kind, axes in (("Rows", (first.y, second.y)), ("Columns", (first.x, second.x))):
        pairing.note_unpaired(kind, *({name: name for name in axis.categories} for axis in axes))
    y, *rows = _shared_positions(first.y, second.y, len(first.values), len(second.values))
    x, *columns = _shared_positions(first.x, second.x, first.values.shape[1], second.values.shape[1])
    one, two = first.values[np.ix_(rows[0], columns[0])], second.values[np.ix_(rows[1], columns[1])]
    return HeatMap(first.title, x, y, less(two, one, units), colours, first.annotate)


def _shared_positions(one: Axis, two: Axis, ours: int, theirs: int) -> tuple[Axis, list[int], list[int]]:
    """The rows or columns that two heat maps share, and their positions in each. `ours` and `theirs` count them."""
    names = [name for name in one.categories if name in list(two.categories)]
    if names and len(set(names)) == len(names):
        first, second = ([list(axis.categories).index(name) for name in names] for axis in (one, two))
        return replace(one, categories=names, suffixes=()), first, second
    if (list(one.categories), one.limits, one.units, ours) != (list(two.categories), two.limits, two.units, theirs):
        raise Incomparable("The two results have different rows or columns here. Overlay them instead.")
    return one, [*range(ours)], [*range(ours)]


def _rose_difference(first: Rose, second: Rose) -> Chart:
    if (sectors := len(first.shares)) != len(second.shares):
        raise Incomparable("The two roses have different sectors. Overlay them instead.")
    x = Axis("Direction", categories=[f"{360 * sector / sectors:g}°" for sector in range(sectors)])
    change = second.shares.sum(axis=1) - first.shares.sum(axis=1)
    return Chart(first.title, x, Axis("Difference in share of the time", "%"), [Bars(change)])
