"""Charts of the selection's series: in time, against each other, year by year and by direction."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.cf.field_conventions import colours_of, shown_conversion
from climgui.cf.grids import format_position
from climgui.cf.pairing import direction_convention
from climgui.cf.quantities import is_direction, quantity_of, units_of
from climgui.cf.seasons import Season, season_covered
from climgui.cf.time_axis import Frequency, TimeAxis, follows_on
from climgui.cf.titles import axis_of, long_name_of
from climgui.cf.units import same_units
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, fixed, typeset_units
from climgui.core.progress import Progress
from climgui.core.views import Axis, Chart, Colours, Grid, HeatMap, Lines, Points, Rose, View
from climgui.data.roses import rose_shares
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.year_table import YearTable
from climgui.gui.canvas import Drawing
from climgui.gui.source_views import LATEST
from climgui.stats.circular import suitable_sectors

_QUICK_VALUES = 30_000_000  # a pass over more than this waits until the user asks for it
_NAMED_CURVES, _MOST_VARIABLES = 8, 8
_MOST_DOTS = 20_000
_SECTORS = 16


class SeriesCharts:
    """Of one variable at the selected place. On a grid with no point chosen, that is the mean over the box."""

    def __init__(self, source: Source, variable: str, chosen: dict[str, Any], on_grid: bool) -> None:
        self._source, self._variable, self._on_grid = source, variable, on_grid
        selection = Selection(**chosen)
        self._averaged = on_grid and not selection.point
        self._is_placed = selection.point or selection.box or selection.site or selection.box_mean or source.lat is None
        # A wind's speed and direction are variables too.
        self._selection = selection.replace(wind=False, box_mean=self._averaged or selection.box_mean)

    def series(self, progress: Progress) -> Drawing:
        series = self._read([self._variable], progress)[self._variable]
        title = f"{long_name_of(series)}{self._place(series)}"
        return _drawing(Chart(title, self._time_axis, _value_axis(series), _curves(series)), progress)

    def together(self, names: Sequence[str], progress: Progress) -> Drawing:
        """Single curves of one kind and unit share a panel. Of too many variables, the first of each kind are taken."""
        infos = self._source.all_variables
        kinds = [infos[name].quantity.family for name in names]
        taken = sorted(sorted(range(len(names)), key=lambda at: kinds[:at].count(kinds[at]))[:_MOST_VARIABLES])
        data, panels = self._read([names[at] for at in taken], progress), dict[object, list[xr.DataArray]]()
        for series in data.data_vars.values():
            family = quantity_of(series).family
            shares = series.ndim == 1 and (family != "other" or units_of(series))
            panels.setdefault((family, units_of(series)) if shares else series.name, []).append(series)
        if len(names) > _MOST_VARIABLES:
            progress.note(f"These are {_MOST_VARIABLES} of the variables. Tick those that you want.")
        first, last = data["time"].to_numpy()[[0, -1]].tolist()
        time = replace(self._time_axis, limits=(first, last) if last > first else None)
        title = f"Variables{self._place(data[names[0]])}"
        return _drawing(Grid(title, [_panel(alike, time) for alike in panels.values()], 1), progress)

    def scatter(self, other: str, progress: Progress) -> Drawing:
        data, which = _first_series(self._read([self._variable, other], progress))
        x, y = data[other], data[self._variable]
        both = np.isfinite(x.to_numpy() + y.to_numpy())
        across, up = x.to_numpy()[both], y.to_numpy()[both]
        spans = np.column_stack(TimeAxis.from_times(data["time"].to_numpy(), self._source.calendar).intervals())[both]
        title = f"{counted(len(up), 'pair')} of values{self._place(y)}{which}"
        if len(up) > 2 and np.ptp(across) and np.ptp(up) and not (is_direction(x) or is_direction(y)):
            title += f": r = {fixed(np.corrcoef(across, up)[0, 1], 2)}"
        points = Points(across, up, spans=spans, size=2.5 if len(up) > 2000 else 5)
        return _drawing(Chart(title, _value_axis(x), _value_axis(y), [points]), progress)

    def years(self, year: int | str, progress: Progress) -> Drawing:
        table, title = self._by_year(progress)
        values, mark = table.values, Points if is_direction(table.series) else Lines
        marks: list[Lines | Points] = []
        for row in range(len(values)):
            x, y = table.row(row)
            label = f"{table.names[0]} to {table.names[-1]}"
            faint = Lines(x, y, "faint", label=label, tone="muted")
            marks.append(faint if mark is Lines else Points(x, y, size=2, label=label, tone="muted"))
        if len(values) > 1:
            x, y = table.mean()
            marks.append(mark(x, y, label="Mean", tone="ink"))
        held = [int(each) for each, own in zip(table.years, values, strict=True) if np.isfinite(own).any()]
        if (year := held[-1] if year == LATEST and held else year) in held:
            row = int(year) - int(table.years[0])
            marks.append(mark(*table.row(row), label=table.names[row], tone="bad"))
        return _drawing(Chart(title, table.axis, _value_axis(table.series), marks), progress)

    def calendar(self, progress: Progress) -> Drawing:
        table, title = self._by_year(progress)
        first, last = table.years[[0, -1]].tolist()
        named = table.season.crosses_new_year or len(table.years) < 20
        rows = Axis(categories=table.names) if named else Axis(limits=(first - 0.5, last + 0.5))
        colours = colours_of(table.series.attrs, self._variable, table.values)
        return _drawing(HeatMap(title, table.axis, rows, table.values, colours), progress)

    def rose(self, strength: str, direction: str, sectors: int | str, progress: Progress) -> Drawing:
        """An anomaly has no strength, so none is taken."""
        data, which = _first_series(self._read([strength, direction], progress, anomaly=False, detrend=False))
        values, degrees = data[strength].to_numpy().astype(float), data[direction].to_numpy()
        count = sectors if isinstance(sectors, int) else suitable_sectors(degrees, _SECTORS)
        if (better := suitable_sectors(degrees, count)) != count:
            progress.note(f"{direction} comes in steps that make false spikes in {count} sectors. {better} suit it.")
        axis = TimeAxis.from_times(data["time"].to_numpy(), self._source.calendar)
        if not (rose := rose_shares(values, data[strength].attrs, degrees, axis, count)):
            raise ClimguiError(f"No time has both {strength} and {direction}. Choose another place or period.")
        colours = Colours(long_name_of(data[strength]), rose.classes.units, names=tuple(rose.classes.names))
        name = f"{long_name_of(data[direction])} ({direction_convention(data[direction].attrs)})"
        title = f"{name}: share of the time{self._place(data[strength])}{which}"
        return _drawing(Rose(title, rose.shares, colours, rose.calm), progress)

    @property
    def _time_axis(self) -> Axis:
        return Axis(calendar=self._source.calendar)

    def _read(self, names: Sequence[str], progress: Progress, **changes: Any) -> xr.Dataset:
        source, selection = self._source, self._selection.replace(var=tuple(names), **changes)
        if not self._is_placed:
            whole = selection.replace(box_mean=False, resample=None)
            if math.prod(source.size_of(whole).values()) > _QUICK_VALUES:
                raise ClimguiError("Click the map to see the series there, or draw a box.")
        data = source.read(selection, progress)
        return (
            data.assign({name: self._in_map_units(data[name], progress) for name in data.data_vars})
            if self._on_grid
            else data
        )

    def _in_map_units(self, series: xr.DataArray, progress: Progress) -> xr.DataArray:
        """So that the series under a map can be read against its colour bar."""
        own, info = units_of(series), self._source.all_variables.get(str(series.name))
        if info is None or any(same_units(own, asked) for _, asked in self._selection.entries("convert")):
            return series
        change, units = shown_conversion(info.quantity.key, own, quantity_of(series).is_difference)
        if not change:
            return series
        progress.note(f"Formulas and limits take {series.name} in {typeset_units(own)}.")
        return series.copy(data=change.apply(series.to_numpy())).assign_attrs(units=units)

    def _place(self, series: xr.DataArray) -> str:
        if self._averaged:
            return ", mean over the box" if self._selection.box else ", mean over the grid"
        if "site" in series.coords and not series["site"].ndim:
            return f" at {series['site'].item()}"
        if "lat" in series.coords and not series["lat"].ndim:
            return f" at {format_position(float(series['lat']), float(series['lon']))}"
        return ""

    def _by_year(self, progress: Progress) -> tuple[YearTable, str]:
        """By days, or by months where the step is longer than a day."""
        selection, calendar = self._selection, self._source.calendar
        new_step = selection.resample or selection.interpolate
        frequency = Frequency.parse(new_step) if new_step else self._source.axis.frequency
        if frequency.months > 1:
            raise ClimguiError("This view needs a value each month at least. Choose a shorter time step.")
        step = "1d" if frequency.seconds <= DAY else "month"
        changes = {} if frequency.period else {"resample": step, "interpolate": None}
        data, which = _first_series(self._read([self._variable], progress, **changes))
        series = data[self._variable]
        times = series["time"].to_numpy()
        season = Season.parse(selection.season) if selection.season else season_covered(times, calendar)
        title = f"{long_name_of(series)} by {'day' if step == '1d' else 'month'}{self._place(series)}{which}"
        return YearTable.of(series, season, calendar, monthly=step == "month"), title


def _drawing(view: View, progress: Progress) -> Drawing:
    return Drawing(view, " ".join(progress.notes))


def _value_axis(series: xr.DataArray) -> Axis:
    return (
        replace(axis_of(series), limits=(0, 360))
        if is_direction(series) and not (series < 0).any()
        else axis_of(series)
    )


def _first_series(data: xr.Dataset) -> tuple[xr.Dataset, str]:
    """The first member and site, and words for a title if there were several members."""
    first = data.isel({dim: 0 for dim in data.dims if dim != "time"})
    return first, f", member {first['member'].item()}" if "member" in data.dims else ""


def _panel(alike: list[xr.DataArray], time: Axis) -> Chart:
    first = alike[0]
    y = replace(_value_axis(first), label="")
    if first.ndim > 1:
        return Chart(long_name_of(first), time, y, _curves(first))
    labels = [long_name_of(series) for series in alike]
    labels = labels if len(set(labels)) == len(labels) else [str(series.name) for series in alike]
    marks = [
        replace(_curves(series)[0], label=labels[k], tone=k if alike[1:] else "accent")
        for k, series in enumerate(alike)
    ]
    return Chart("", time, y, marks)


def _curves(series: xr.DataArray) -> list[Lines | Points]:
    times = series["time"].to_numpy()
    rows = series.transpose(..., "time").to_numpy().reshape(-1, len(times))
    joined = follows_on(times)
    if len(rows) == 1 and (is_direction(series) or (len(times) <= _MOST_DOTS and not joined.any())):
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
