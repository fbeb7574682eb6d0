"""Saving a view: as a figure, or its numbers as one long CSV table with a row for each point, bar or cell."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from climgui.cf.calendars import format_times
from climgui.core.errors import ClimguiError
from climgui.core.figure_style import FORMATS
from climgui.core.views import (
    Axis,
    Band,
    Bars,
    Chart,
    Grid,
    HeatMap,
    Lines,
    Map,
    Mark,
    NumberCell,
    Points,
    Rose,
    Rule,
    Spans,
    Table,
    View,
)
from climgui.io.csv_writer import write_csv
from climgui.io.saving import replacing
from climgui.plotting.estimates import estimate_columns, estimates_in
from climgui.plotting.styling import finished

Columns = dict[str, Any]


def save_view(view: View, path: str | Path, *, cluster: int | None = None, **style: Any) -> None:
    """In the format that the name ends in. The keywords of `FigureStyle` go over the view's own style."""
    view = replace(view, style=view.style.replace(**style))
    path = Path(path)
    format = path.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise ClimguiError(f"{path.name} names no figure format. End the name in .png, .svg, .pdf or .csv.")
    with replacing(path) as temporary:
        if format == "csv":
            write_numbers(finished(replace(view, long_names={})), temporary)  # columns keep the variables' names
        else:
            from climgui.plotting.paper import render_view  # matplotlib is slow to load

            temporary.write_bytes(render_view(view, format, cluster=cluster))


def write_numbers(view: View, path: Path) -> None:
    parts = [pd.DataFrame(part) for part in _parts(view)]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame({"value": []})
    # Dimensions are named with a line break, which no column is likely to hold.
    write_csv(xr.Dataset({name: ("\nrow", _writable(table[name])) for name in table}), path)


def _writable(column: pd.Series) -> np.ndarray:
    return column.to_numpy() if column.dtype.kind in "fiub" else column.astype(object).fillna("").to_numpy()


def _parts(view: View) -> Iterator[Columns]:
    match view:
        case Grid():
            yield from ({"panel": inner.title, **part} for inner in view.views for part in _parts(inner))
        case Table():
            yield {name: pd.Series(values) for name, values in _table_columns(view)}
        case Chart():
            for number, mark in enumerate(view.marks, 1):
                name = mark.label or f"{type(mark).__name__.lower()} {number}"
                yield ({"series": name} if len(view.marks) > 1 else {}) | _mark_columns(mark, view)
        case HeatMap():
            yield _heat_map_columns(view)
        case Map():
            yield _map_columns(view)
        case Rose():
            yield from _rose_parts(view)


def _table_columns(table: Table) -> Iterator[tuple[str, Any]]:
    """Written numbers become unrounded ones, and the ends of an interval get columns of their own."""
    for name, cells in table.columns.items():
        found = estimates_in(cells) if any(isinstance(cell, NumberCell) for cell in cells) else None
        yield from estimate_columns(name, found) if found else [(name, cells)]


def labels_along(axis: Axis, values: Any) -> np.ndarray:
    """Positions on an axis as they are labelled: dates, names or numbers."""
    values = np.ravel(values)
    if axis.calendar:
        known = np.isfinite(values)
        dates = format_times(np.where(known, values, 0), axis.calendar, clock=False if axis.yearless else None)
        return np.where(known, [date[5:] for date in dates] if axis.yearless else dates, "")
    if len(axis.categories) and np.isin(values, np.arange(len(axis.categories))).all():
        return np.array(list(map(str, axis.categories)))[values.astype(int)]
    return values


def cell_labels(axis: Axis, count: int) -> np.ndarray:
    """The names of a heat map's rows or columns, or their middles."""
    at: np.ndarray = np.arange(count)
    if axis.limits and not len(axis.categories):
        at = axis.limits[0] + (at + 0.5) / count * (axis.limits[1] - axis.limits[0])
    return labels_along(axis, at)


def _names(x: Axis, y: Axis, unnamed: tuple[str, str] = ("x", "y")) -> tuple[str, str]:
    across, up = x.title.strip() or ("time" if x.calendar else unnamed[0]), y.title.strip() or unnamed[1]
    return (f"{across} ({unnamed[0]})", f"{up} ({unnamed[1]})") if across == up else (across, up)


def _mark_columns(mark: Mark, chart: Chart) -> Columns:
    columns, clusters = _position_columns(mark, chart), getattr(mark, "clusters", None)
    if isinstance(mark, Lines) and clusters is not None:
        clusters = np.tile(clusters, len(np.atleast_2d(mark.y)))
    if columns and (clusters is not None or mark.cluster is not None):
        columns.setdefault("cluster", mark.cluster if clusters is None else clusters)
    if any(chart.x.suffixes) and isinstance(mark, Bars | Points):
        places = mark.x if isinstance(mark, Points) else np.arange(len(mark.heights))
        columns["mark"] = np.char.strip(labels_along(Axis(categories=chart.x.suffixes), places).astype(str))
    return columns


def _position_columns(mark: Mark, chart: Chart) -> Columns:
    x, y = _names(chart.x, chart.y)
    match mark:
        case Lines():
            curves = np.atleast_2d(mark.y)
            numbers = {"curve": np.repeat(np.arange(len(curves)), curves.shape[1])} if len(curves) > 1 else {}
            return numbers | {
                x: labels_along(chart.x, np.broadcast_to(mark.x, curves.shape)),
                y: labels_along(chart.y, curves),
            }
        case Band():
            return {x: labels_along(chart.x, mark.x), f"low {y}": mark.low, f"high {y}": mark.high}
        case Points():
            texts = {"text": list(mark.texts)} if len(mark.texts) else {}
            return {x: labels_along(chart.x, mark.x), y: labels_along(chart.y, mark.y), **texts}
        case Bars():
            whiskers = {f"{end} {y}": at for end, at in (("low", mark.low), ("high", mark.high)) if at is not None}
            return {x: labels_along(chart.x, np.arange(len(mark.heights))), y: mark.heights, **whiskers}
        case Spans():
            return {x: labels_along(chart.x, mark.start), f"end {x}": labels_along(chart.x, mark.end)}
    assert isinstance(mark, Rule)
    places = ((x, chart.x, mark.x), (y, chart.y, mark.y))
    return {name: labels_along(axis, at) for name, axis, at in places if at is not None}


def _value_name(view: HeatMap | Map, taken: Columns) -> str:
    name = Axis(view.colours.label or "value", view.colours.units).title
    return f"{name} (value)" if name in taken else name


def _heat_map_columns(view: HeatMap) -> Columns:
    values, (x, y) = np.atleast_2d(view.values), _names(view.x, view.y, ("column", "row"))
    columns: Columns = {}
    sides = ((y, view.y, view.row_clusters), (x, view.x, view.column_clusters))
    for (name, axis, clusters), cells, count in zip(sides, np.indices(values.shape), values.shape, strict=True):
        columns[name] = cell_labels(axis, count)[cells.ravel()]
        if clusters is not None:
            columns[f"cluster of {name}"] = np.asarray(clusters)[cells.ravel()]
    return columns | {_value_name(view, columns): values.ravel()}


def _map_columns(view: Map) -> Columns:
    lat, lon = np.atleast_1d(view.lat), np.atleast_1d(view.lon)
    if np.ndim(view.values) == 2 and lat.ndim == 1:
        lon, lat = np.meshgrid(lon, lat)
    columns: Columns = {"site": list(view.site_names)} if len(view.site_names) == lat.size else {}
    columns |= {"lat (degrees_north)": lat.ravel(), "lon (degrees_east)": lon.ravel()}
    columns[_value_name(view, columns)] = np.ravel(view.values)
    if view.contours is not None:
        columns["contours"] = np.ravel(view.contours)
    if arrows := view.arrows:
        columns[Axis("eastward", arrows.units).title] = np.ravel(arrows.east)
        columns[Axis("northward", arrows.units).title] = np.ravel(arrows.north)
    if view.stipple is not None:
        columns["stippled"] = (np.ravel(view.stipple) > 0).astype(int)
    if view.shares is not None:
        shares = np.reshape(view.shares, (lat.size, -1))
        columns |= {f"share of cluster {cluster}": share for cluster, share in enumerate(shares.T)}
    return columns


def _rose_parts(view: Rose) -> Iterator[Columns]:
    sector, strength = (cells.ravel() for cells in np.indices(view.shares.shape))
    name = Axis(view.colours.label or "class", view.colours.units).title
    classes = np.array(view.colours.names)[strength]
    yield {"direction (degree)": sector * 360 / len(view.shares), name: classes, "share (%)": view.shares.ravel()}
    if view.calm is not None:
        yield {name: ["calm"], "share (%)": [view.calm]}
