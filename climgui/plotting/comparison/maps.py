"""The cells that two maps share."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from climgui.core.views import (
    Map,
)
from climgui.plotting.comparison.matching import (
    Incomparable,
)
from climgui.stats.circular import angle_between


def takes_contours(first: Map, second: Map) -> bool:
    is_field = np.ndim(first.values) == 2 and first.colours.scale in ("sequential", "diverging")
    return is_field and _same(first.lat, second.lat) and _same(first.lon, second.lon)


def _same(one: Any, two: Any) -> bool:
    return np.shape(one) == np.shape(two) and np.allclose(one, two, rtol=0, atol=1e-4, equal_nan=True)


def on_shared_cells(first: Map, second: Map) -> tuple[Map, Map]:
    if _same(first.lat, second.lat) and _same(first.lon, second.lon):
        return first, second
    if all(np.ndim(each.values) == 2 and np.ndim(each.lat) == 1 for each in (first, second)):
        rows = np.nonzero(np.abs(first.lat[:, None] - second.lat) < 1e-4)
        columns = np.nonzero(angle_between(first.lon[:, None], second.lon) < 1e-4)
        if len(rows[0]) > 1 and len(columns[0]) > 1:
            one, two = (
                replace(view, lat=view.lat[row], lon=view.lon[column], values=view.values[np.ix_(row, column)])
                for view, row, column in zip((first, second), rows, columns, strict=True)
            )
            return one, two
    raise Incomparable("The two maps have no cells in common. Look at them side by side.")
