"""Two results' versions of one view as a single view: overlaid, or the second less the first.

Nothing is subtracted unless it is in the same units, at the same place on an axis, in the same cell or in the same row.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.core.figure_style import FigureStyle
from climgui.core.views import (
    Axis,
    Bars,
    Chart,
    Colours,
    Grid,
    HeatMap,
    Map,
    Rose,
    Table,
    View,
)
from climgui.plotting.comparison.charts import chart_difference, charts_together
from climgui.plotting.comparison.maps import on_shared_cells, takes_contours
from climgui.plotting.comparison.matching import (
    Incomparable,
    Names,
    check_units,
    difference_label,
    keyed,
    less,
    shared_title,
    without_figures,
)
from climgui.plotting.comparison.tables import table_difference, tables_together
from climgui.plotting.styling import finished


def overlay(first: View, second: View, names: Names) -> View:
    """Charts share their axes, a map gets the second field as contours, and a table each column twice.

    What cannot be drawn over its like, such as a heat map, stands beside it on one scale.
    """
    first, second = _plain(first, second)
    title = shared_title(first, second)
    if isinstance(first, Table):
        return tables_together(first, second, names)
    if not isinstance(first, Grid):
        panels = _overlaid(first, second, names)
        return replace(panels[0], title=title) if len(panels) == 1 else Grid(title, panels, 2)
    groups = [_overlaid(one, two, names) for one, two in _paired_panels(first, second)]
    columns = 2 if any(len(group) > 1 for group in groups) else first.columns
    return Grid(title, _one_scale([panel for group in groups for panel in group]), columns)


def difference(first: View, second: View, names: Names) -> View:
    """The second less the first, wherever both have a value. Intervals are left out: they do not subtract."""
    first, second = _plain(first, second)
    title = f"{shared_title(first, second)}: {names[1]} less {names[0]}"
    if any(re.fullmatch(r"([^\W\d]+ )?\d+", str(name)) for name in _cluster_names(first)):
        raise Incomparable(
            "Cluster 0 of one run need not be cluster 0 of the other. "
            "Give matching clusters the same name, and they are subtracted by name."
        )
    if isinstance(first, Table):
        return table_difference(first, second, title)
    if not isinstance(first, Grid):
        return replace(_subtracted(first, second), title=title)
    pairs = _paired_panels(first, second)
    panels = [replace(_subtracted(one, two), title=_panel_title(one, two, names)) for one, two in pairs]
    if _are_cluster_maps(first):
        title += " (clusters matched by pattern)"
    return Grid(title, _one_scale(panels), first.columns)


def _plain(first: View, second: View) -> tuple[Any, Any]:
    """With no user's style, which would not suit a difference, and with maps in their field's usual units."""
    if type(first) is not type(second):
        raise Incomparable("The two results show this in different kinds of figure. Look at them side by side.")
    return finished(replace(first, style=FigureStyle())), finished(replace(second, style=FigureStyle()))


def _panel_title(first: View, second: View, names: Names) -> str:
    if first.title == second.title:
        return first.title
    return f"{names[1]} {without_figures(second.title)} less {names[0]} {without_figures(first.title)}"


def _cluster_names(view: Any) -> list[str]:
    """Of those that label its series, bars or rows."""
    match view:
        case Grid():
            return [name for panel in view.views for name in _cluster_names(panel)]
        case Chart():
            by_bar = any(isinstance(mark, Bars) and mark.clusters is not None for mark in view.marks)
            labels = [mark.label for mark in view.marks if mark.cluster is not None and mark.label]
            return [*labels, *(view.x.categories if by_bar else ())]
        case HeatMap():
            axes = ((view.y, view.row_clusters), (view.x, view.column_clusters))
            return [name for axis, clusters in axes if clusters is not None for name in axis.categories]
        case Table() if view.clusters is not None:
            return list(map(str, next(iter(view.columns.values()))))
    return []


def _are_cluster_maps(grid: Grid) -> bool:
    return all(isinstance(panel, Map) and panel.cluster is not None for panel in grid.views)


def _paired_panels(first: Grid, second: Grid) -> list[tuple[Any, Any]]:
    """By what they show. Maps of clusters go by their patterns, as a cluster's number means nothing in another run."""
    if first.views and second.views and _are_cluster_maps(first) and _are_cluster_maps(second):
        from scipy.optimize import linear_sum_assignment

        likeness = np.array([[_correlation(one, two) for two in second.views] for one in first.views])
        rows, columns = linear_sum_assignment(likeness, maximize=True)
        return [(first.views[row], second.views[column]) for row, column in zip(rows, columns, strict=True)]
    ours, theirs = (keyed(grid.views, _subject_of(first, second)) for grid in (first, second))
    if pairs := [(panel, theirs[key]) for key, panel in ours.items() if key in theirs]:
        return pairs
    raise Incomparable("The two figures have no panel in common. Look at them side by side.")


def _subject_of(*grids: Grid) -> Callable[[Any], Hashable]:
    """A chart is known by its axes' labels. Its title may hold numbers, so it counts only where those are alike."""

    def labels(panel: Any) -> tuple[str, ...]:
        return (panel.x.label, panel.y.label) if isinstance(panel, Chart) else (type(panel).__name__,)

    if all(len({*map(labels, grid.views)}) == len(grid.views) > 1 for grid in grids):
        return labels
    return lambda panel: (*labels(panel), without_figures(panel.title))


def _correlation(first: Any, second: Any) -> float:
    one, two = (each.values for each in on_shared_cells(first, second))
    known = np.isfinite(one) & np.isfinite(two)
    if known.sum() < 2 or not (np.ptp(one[known]) and np.ptp(two[known])):
        return 0.0
    return float(np.corrcoef(one[known], two[known])[0, 1])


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


def _overlaid(first: Any, second: Any, names: Names) -> list[Any]:
    if isinstance(first, Chart) and not (first.stacked or second.stacked):
        return [charts_together(first, second, names)]
    if isinstance(first, Map) and takes_contours(first, second):
        check_units(first.colours, second.colours)
        colours = replace(first.colours, label=f"{names[0]}: {first.colours.label}")
        lines = Axis(f"{names[1]}: {second.colours.label}", second.colours.units)
        one, two = without_figures(first.title), without_figures(second.title)
        title = one if one == two else f"{names[0]} {one}, {names[1]} {two}"
        shown = replace(first, title=title, colours=colours, stipple=None, arrows=None)
        return [replace(shown, contours=second.values, contour_axis=lines, contour_interval=None)]
    pair = zip((first, second), names, strict=True)
    return _one_scale([replace(view, title=": ".join(filter(None, [name, view.title]))) for view, name in pair])


def _subtracted(first: Any, second: Any) -> Any:
    if isinstance(first, Chart):
        return chart_difference(first, second)
    if isinstance(first, Rose):
        return _rose_difference(first, second)
    if {first.colours.scale, second.colours.scale} - {"sequential", "diverging", "cyclic"}:
        raise Incomparable("The colours are classes, which cannot be subtracted. Overlay them instead.")
    check_units(first.colours, second.colours)
    label, units = difference_label(first.colours.label), first.colours.units
    colours = Colours(label, units, "diverging", quantity=first.colours.quantity, keeps_units=True)
    if isinstance(first, Map):
        first, second = on_shared_cells(first, second)
        change = less(second.values, first.values, units)
        return Map(first.title, first.lat, first.lon, change, colours, site_names=first.site_names, smooth=first.smooth)
    y, *rows = _shared_positions(first.y, second.y, len(first.values), len(second.values))
    x, *columns = _shared_positions(first.x, second.x, first.values.shape[1], second.values.shape[1])
    one, two = first.values[np.ix_(rows[0], columns[0])], second.values[np.ix_(rows[1], columns[1])]
    return HeatMap(first.title, x, y, less(two, one, units), colours, first.annotate)


def _shared_positions(one: Axis, two: Axis, ours: int, theirs: int) -> tuple[Axis, list[int], list[int]]:
    """The rows or columns that two heat maps share, and their positions in each. `ours` and `theirs` count them."""
    names = [name for name in one.categories if name in list(two.categories)]
    if names and len(set(names)) == len(names):
        first, second = ([list(axis.categories).index(name) for name in names] for axis in (one, two))
        return replace(one, categories=names), first, second
    if (list(one.categories), one.limits, one.units, ours) != (list(two.categories), two.limits, two.units, theirs):
        raise Incomparable("The two results have different rows or columns here. Overlay them instead.")
    return one, [*range(ours)], [*range(ours)]


def _rose_difference(first: Rose, second: Rose) -> Chart:
    if (sectors := len(first.shares)) != len(second.shares):
        raise Incomparable("The two roses have different sectors. Overlay them instead.")
    x = Axis("Direction", categories=[f"{360 * sector / sectors:g}°" for sector in range(sectors)])
    change = second.shares.sum(axis=1) - first.shares.sum(axis=1)
    return Chart(first.title, x, Axis("Difference in share of the time", "%"), [Bars(change)])
