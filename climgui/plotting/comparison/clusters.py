"""Which cluster of one result is which of another. A cluster's number means nothing in another run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from climgui.core.formatting import fixed
from climgui.core.result import Result
from climgui.core.views import Focus, Grid, Map
from climgui.plotting.comparison.maps import on_shared_cells
from climgui.plotting.comparison.matching import Incomparable, Names, without_figures

_LEAST_CORRELATION = 0.5  # of two maps that are taken for one pattern


def is_numbered(name: str) -> bool:
    """Whether a cluster has no name but its number, as "3" or "Type 3"."""
    return bool(re.fullmatch(r"((?i:type|cluster|regime) )?\d+", name))


def are_cluster_maps(view: Any) -> bool:
    panels = view.views if isinstance(view, Grid) else []
    return bool(panels) and all(isinstance(panel, Map) and panel.cluster is not None for panel in panels)


def paired_maps(first: Sequence[Any], second: Sequence[Any], names: Names) -> list[tuple[Any, Any]]:
    """Maps of one name, and then the others by pattern, as far as they are alike."""
    from scipy.optimize import linear_sum_assignment

    named = {name: panel for panel in second if not is_numbered(name := without_figures(panel.title))}
    partners = {one: named.pop(name) for one in first if (name := without_figures(one.title)) in named}
    ours = [one for one in first if one not in partners and not _is_unpaired(one, names[0])]
    theirs = [two for two in second if two not in partners.values() and not _is_unpaired(two, names[1])]
    likeness = np.reshape([_correlation(one, two) for one in ours for two in theirs], (len(ours), len(theirs)))
    for row, column in zip(*linear_sum_assignment(likeness, maximize=True), strict=True):
        if likeness[row, column] >= _LEAST_CORRELATION:
            partners[ours[row]] = theirs[column]
    return [(one, partners[one]) for one in first if one in partners]


def _only_in(result: str) -> str:
    """What follows the name of a cluster that has no partner."""
    return f", {result} only"


def _is_unpaired(panel: Map, result: str) -> bool:
    """By `named_alike`, whose finding holds for the maps of other variables too."""
    return without_figures(panel.title).endswith(_only_in(result))


def _correlation(first: Map, second: Map) -> float:
    one, two = (each.values for each in on_shared_cells(first, second))
    known = np.isfinite(one) & np.isfinite(two)
    if known.sum() < 2 or not (np.ptp(one[known]) and np.ptp(two[known])):
        return 0.0
    return float(np.corrcoef(one[known], two[known])[0, 1])


def named_alike(first: Result, second: Result, names: Names) -> tuple[Result, Result, str]:
    """The results with one name for each pair of clusters, so that all their views pair alike; and a note of it.

    Results without maps of their clusters stay as they are.
    """
    ours, theirs = _own_maps(first), _own_maps(second)
    if not (ours and theirs):
        return first, second, ""
    try:
        pairs = paired_maps(ours, theirs, names)
    except Incomparable:  # they have no cells in common
        return first, second, ""
    old = first.cluster_names, second.cluster_names
    short = [[name.split()[-1] if is_numbered(name) else name[:14] for name in own] for own in old]
    new = [{k: name + _only_in(result) for k, name in enumerate(own)} for own, result in zip(short, names, strict=True)]
    found = []
    for one, two in pairs:
        j, k = one.cluster, two.cluster
        own = [name for name in (old[0][j], old[1][k]) if not is_numbered(name)]
        new[0][j] = new[1][k] = own[0] if own else f"{names[0]} {short[0][j]}, {names[1]} {short[1][k]}"
        if old[0][j] != old[1][k] or not own:
            found.append(f"{short[0][j]} with {short[1][k]} ({fixed(_correlation(one, two), 2)})")
    note = f"Paired by their maps' correlation, {names[0]}'s with {names[1]}'s: {', '.join(found)}." if found else ""
    return first.renamed(new[0]), second.renamed(new[1]), note


def _own_maps(result: Result) -> Sequence[Any]:
    """One for each of its clusters, of the field that they were found in."""
    offer = next((offer for offer in result.offers() if offer.name == result.cluster_maps), None)
    view = offer.build(Focus()) if offer else None
    is_whole = isinstance(view, Grid) and are_cluster_maps(view) and len(view.views) == len(result.cluster_names)
    return view.views if isinstance(view, Grid) and is_whole else ()
