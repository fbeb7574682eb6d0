"""The source's own views: its field at the time cursor, and the selection's series."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf.calendars import format_time
from climgui.cf.quantities import axis_of, is_direction
from climgui.cf.time_axis import follows_on
from climgui.core.figure_style import style_key
from climgui.core.progress import Progress
from climgui.core.views import Axis, Chart, Colours, Focus, Lines, Map, Points
from climgui.data.selection import Selection
from climgui.gui.canvas import Drawing, ViewChoice
from climgui.gui.workspace import DEFINING, OpenSource

if TYPE_CHECKING:
    import xarray as xr

    from climgui.data.source import Source

FIELD, SERIES = "data-field", "data-series"
_QUICK_VALUES = 30_000_000  # a pass over more than this waits until the user asks for it
_FRAMES_SAMPLED = 5
_NAMED_CURVES = 8
_MOST_DOTS = 20_000


def nearest_step(times: np.ndarray, time: int | None) -> int:
    if time is None:
        return 0
    after = min(int(np.searchsorted(times, time)), len(times) - 1)
    return after - int(after > 0 and time - times[after - 1] < times[after] - time)


def field_choices(opened: OpenSource) -> dict[str, Any]:
    """The part of the selection that the map follows."""
    return {
        name: opened.selection[name]
        for name in ("level", "member", "convert")
        if opened.selection.get(name) not in (None, ())
    }


def field_of(opened: OpenSource) -> ViewChoice | None:
    if opened.source.lat is None:
        return None
    key = style_key(FIELD, {"variable": opened.shown})
    return ViewChoice(FIELD, f"Map of {opened.shown}", _FieldMap(opened).draw, (), ["time"], opened, lambda _: key)


def series_of(opened: OpenSource) -> ViewChoice:
    source, variable, chosen, on_grid = opened.defined, opened.shown, dict(opened.selection), opened.on_grid
    for name in DEFINING:  # the source has those variables already, as they were when their formulas were last right
        chosen.pop(name, None)
    drawn: list[Drawing] = []  # kept, since the panel comes back to it between results

    def draw(_: Focus, progress: Progress) -> Drawing:
        if not drawn:
            drawn.append(_series(source, variable, chosen, on_grid, progress))
        return drawn[0]

    return ViewChoice(
        SERIES, f"Series of {variable}", draw, (), (), opened, lambda _: style_key(SERIES, {"variable": variable})
    )


class _FieldMap:
    def __init__(self, opened: OpenSource) -> None:
        self.source, self.variable, self.chosen = opened.defined, opened.shown, field_choices(opened)
        self.info = opened.variables[opened.shown]

    def draw(self, focus: Focus, progress: Progress) -> Drawing:
        source, (lat, lon) = self.source, self.source.grid_of(self.variable)
        if lat is None or lon is None:
            return Drawing(None, f"{self.variable} has no position.")
        time = int(source.times[nearest_step(source.times, focus.time)])
        title = format_time(time, source.calendar) + self._layer
        return Drawing(Map(title, lat, lon, self._frame(time), self._colours, site_names=source.sites))

    def _frame(self, time: int) -> np.ndarray:
        return np.atleast_1d(self.source.frame(self.variable, time, Selection(**self.chosen)))

    @cached_property
    def _layer(self) -> str:
        info, selection = self.info, Selection(**self.chosen)
        member = f", member {(selection.member or self.source.members)[0]}" if "member" in info.dims else ""
        level = info.levels[0] if selection.level is None and info.levels else selection.level
        return member + (f", level {level:g} {info.level_units}".rstrip() if "level" in info.dims else "")

    @cached_property
    def _colours(self) -> Colours:
        """One range for all times, so that the colours mean the same from frame to frame."""
        units, times = (
            self.source.units_of(self.variable, Selection(**self.chosen)),
            self.source.times_of(self.variable),
        )
        if self.info.quantity.is_direction:
            return Colours(self.variable, units, "cyclic", (0, 360))
        # Steps of the golden ratio fall in different seasons and hours, whatever the record's length.
        steps = np.unique((np.arange(_FRAMES_SAMPLED) * 0.618034 % 1 * len(times)).astype(int))
        values = np.concatenate([self._frame(int(times[step])).ravel() for step in steps])
        values = values[np.isfinite(values)]
        low, high = map(float, np.percentile(values, [0.1, 99.9])) if values.size else (0, 0)
        return Colours(self.variable, units, limits=(low, high) if low < high else None)


def _series(source: Source, variable: str, chosen: dict[str, Any], on_grid: bool, progress: Progress) -> Drawing:
    selection = Selection(**chosen)
    averaged = on_grid and not selection.point
    selection = selection.replace(var=(variable,), wind=False)  # a wind's speed and direction are variables too
    placed = selection.point or selection.box or selection.site or source.lat is None
    if not placed and math.prod(source.size_of(selection).values()) > _QUICK_VALUES:
        return Drawing(None, "Click the map to see the series there, or draw a box.")
    series = source.read(selection.replace(box_mean=averaged or selection.box_mean), progress)[variable]
    title = f"{series.attrs.get('long_name') or series.name}{_place(series, selection, averaged)}"
    time = Axis(calendar=source.calendar)
    return Drawing(Chart(title, time, axis_of(series), _curves(series)), " ".join(progress.notes))


def _place(series: xr.DataArray, selection: Selection, averaged: bool) -> str:
    if averaged:
        return ", mean over the box" if selection.box else ", mean over the grid"
    if "site" in series.coords and not series["site"].ndim:
        return f" at {series['site'].item()}"
    if "lat" in series.coords and not series["lat"].ndim:
        lat, lon = float(series["lat"]), (float(series["lon"]) + 180) % 360 - 180
        return f" at {abs(lat):.2f}°{'S' if lat < 0 else 'N'}, {abs(lon):.2f}°{'W' if lon < 0 else 'E'}"
    return ""


def _curves(series: xr.DataArray) -> list[Lines | Points]:
    times = series["time"].to_numpy()
    rows = series.transpose(..., "time").to_numpy().reshape(-1, len(times))
    joined = follows_on(times)
    if len(rows) == 1 and len(times) <= _MOST_DOTS and (is_direction(series) or not joined.any()):
        return [Points(times, rows[0], size=2 if joined.any() else 6)]
    gaps = np.flatnonzero(~joined)[1:]
    if gaps.size:
        times, rows = np.insert(times, gaps, times[gaps]), np.insert(rows, gaps, np.nan, axis=1)
    if len(rows) == 1:
        return [Lines(times, rows[0])]
    others = [str(dim) for dim in series.dims if dim != "time"]
    if len(others) == 1 and len(rows) <= _NAMED_CURVES:
        names = [f"member {name}" if others == ["member"] else name for name in series[others[0]].to_numpy()]
        return [Lines(times, rows[k], label=str(name), tone=k) for k, name in enumerate(names)]
    return [Lines(times, rows, style="faint", label=" × ".join(f"{series.sizes[dim]:,} {dim}s" for dim in others))]
