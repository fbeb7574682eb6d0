"""Maps of open data: the field at the time cursor, and the selection's mean, anomaly and differences."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.cf.calendars import format_time, format_times
from climgui.cf.field_conventions import colours_of, convention_for, in_shown_units
from climgui.cf.grids import bearing_of_y
from climgui.cf.seasons import Season, season_covered
from climgui.cf.titles import long_name_of
from climgui.cf.units import same_units
from climgui.core.errors import ClimguiError
from climgui.core.formatting import round_step
from climgui.core.progress import Progress
from climgui.core.views import Arrows, Axis, Colours, Map
from climgui.data.base_periods import matched_base
from climgui.data.prepared_field import PreparedField
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.timeline import SelectedTimes
from climgui.data.transforms.wind import follows_grid_axes
from climgui.gui.canvas import Drawing
from climgui.gui.source_views import FIRST_HALF, NONE, OTHER_YEARS
from climgui.plotting.colours import finite_range
from climgui.plotting.contours import default_interval
from climgui.stats.circular import circular_difference

Measure = Callable[[PreparedField], np.ndarray]  # takes one map from a field


class FieldMaps:
    """Each method takes the variable to contour and the label of the wind to show as arrows, or `NONE`."""

    def __init__(
        self, source: Source, variable: str, chosen: dict[str, Any], winds: dict[str, tuple[str, str]]
    ) -> None:
        self._source, self._variable, self._winds = source, variable, winds
        self._selection = Selection(**chosen)
        self._fields: dict[tuple[str, Selection], PreparedField] = {}
        self._stepping: dict[tuple[str, str], Map] = {}
        if source.grid_of(variable)[0] is None:
            raise ClimguiError(f"{variable} has no position.")

    def at(self, time: int | None, contours: str, arrows: str, progress: Progress) -> Drawing:
        """Colours, contour interval and arrow length are the same at all times, so that frames can be compared.

        Only a frame that lies well off the colour bar widens it, for all times.
        """
        selection, field = self._selection, self._field(self._variable, self._selection)
        if time is None:
            time = int((field.times(progress) if selection.period or selection.season else self._source.times)[0])
        if (contours, arrows) not in self._stepping:
            self._stepping[contours, arrows] = self._scaled(selection, lambda f: f.sample(progress), contours, arrows)
        model = self._stepping[contours, arrows]
        stamp = field.at(time, progress)[0]
        view = self._filled(model, selection, lambda f: f.at(time, progress)[1], contours, arrows)
        if (colours := _widened(model.colours, view.values, field.quantity.is_water)) is not model.colours:
            self._stepping[contours, arrows] = replace(model, colours=colours)
        return Drawing(
            replace(view, colours=colours, title=self._step_in_words(stamp) + self._layer), " ".join(field.notes)
        )

    def mean(self, contours: str, arrows: str, progress: Progress) -> Drawing:
        times = self._field(self._variable, self._selection).times(progress)
        title = f"Mean of {self._span(times)}"
        return self._once(title, self._selection, lambda field: field.mean(times, None, progress), contours, arrows)

    def anomaly(self, contours: str, arrows: str, progress: Progress) -> Drawing:
        """From the same calendar days and clock times of the base period, or else of the whole record."""
        record, times, chosen = self._in_record(progress)
        base = self._period(times, self._selection.base_period if self._selection.anomaly else None)
        if len(base) == len(chosen) and (base == chosen).all():
            raise ClimguiError("All the record is selected. Choose a shorter period, to see how it departs.")
        title = f"{self._span(chosen)}, less the same days of {self._years(base)}"
        return self._contrast(title, record, chosen, base, contours, arrows, progress)

    def difference(self, less: str, contours: str, arrows: str, progress: Progress) -> Drawing:
        if less == OTHER_YEARS:
            record, times, chosen = self._in_record(progress)
            if not len(others := times[~np.isin(times, chosen)]):
                raise ClimguiError("All the record is selected. Choose a shorter period.")
            title = f"{self._span(chosen)}, less the same days of the other years"
            return self._contrast(title, record, chosen, others, contours, arrows, progress)
        selection = self._selection.replace(anomaly=False)
        times = self._field(self._variable, selection).times(progress)
        if less != FIRST_HALF:
            return self._less_variable(less, selection, times, contours, arrows, progress)
        early, late = self._halves(times)
        title = f"{self._span(late)}, less {self._span(early)}"
        return self._contrast(title, selection, late, early, contours, arrows, progress)

    def _field(self, name: str, selection: Selection) -> PreparedField:
        if (name, selection) not in self._fields:
            self._fields = {key: field for key, field in self._fields.items() if key[1] == selection}
            self._fields[name, selection] = PreparedField(self._source, name, selection)
        return self._fields[name, selection]

    # Times

    def _in_record(self, progress: Progress) -> tuple[Selection, np.ndarray, np.ndarray]:
        """The selection without its period, the times of that, and those of them that are selected."""
        record = self._selection.replace(period=None, anomaly=False)
        field = self._field(self._variable, record)
        times = field.times(progress)
        return record, times, field.times_within(self._selection.period, progress)

    def _period(self, times: np.ndarray, period: str | None) -> np.ndarray:
        axis = SelectedTimes.of_steps(times, np.arange(len(times)), self._source.calendar)
        return axis.in_period(period, "base_period").times if period else times

    def _season(self, times: np.ndarray) -> Season:
        named = self._selection.season
        return Season.parse(named) if named else season_covered(times, self._source.calendar)

    def _halves(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Cut between two years or seasons, if there are several."""
        years = self._season(times).locate(times, self._source.calendar)[1]
        cut = int(np.searchsorted(years, (years[0] + years[-1] + 1) // 2)) or len(times) // 2
        if not cut:
            raise ClimguiError("A single time has no halves. Choose a longer period.")
        return times[:cut], times[cut:]

    def _span(self, times: np.ndarray) -> str:
        first, last = format_times(times[[0, -1]], self._source.calendar, clock=False).tolist()
        span = first if first == last else f"{first} to {last}"
        return f"{self._selection.season}, {span}" if self._selection.season else span

    def _years(self, times: np.ndarray) -> str:
        """Winters are named as such, since they hold only parts of their first and last years."""
        season = self._season(times)
        return "–".join(
            dict.fromkeys(map(season.label, season.locate(times, self._source.calendar)[1][[0, -1]].tolist()))
        )

    def _step_in_words(self, time: int) -> str:
        step, season, text = self._selection.resample, self._selection.season, format_time(time, self._source.calendar)
        date = text.partition(" ")[0]
        if step == "year" and season:
            return f"{season} {Season.parse(season).label(int(date[:-6]))}"
        if step in ("month", "year"):
            return date[:-3] if step == "month" else date[:-6]
        return f"{step} from {text}" if step else text

    @property
    def _layer(self) -> str:
        info, selection = self._source.all_variables[self._variable], self._selection
        member = f", member {(selection.member or self._source.members)[0]}" if "member" in info.dims else ""
        level = info.levels[0] if selection.level is None and info.levels else selection.level
        return member + (f", level {level:g} {info.level_units}".rstrip() if "level" in info.dims else "")

    # Differences

    def _contrast(
        self,
        title: str,
        selection: Selection,
        times: np.ndarray,
        base: np.ndarray,
        contours: str,
        arrows: str,
        progress: Progress,
    ) -> Drawing:
        if matched := matched_base(times, base, self._source.calendar):
            times, weights = matched
        else:
            weights, title = np.ones(len(base)), title.replace("the same days of ", "")
            progress.note("The two have few calendar days in common, so the difference holds the seasonal cycle.")

        def measure(field: PreparedField) -> np.ndarray:
            means = field.mean(times, None, progress), field.mean(base[weights > 0], weights[weights > 0], progress)
            return circular_difference(*means) if field.is_direction else means[0] - means[1]

        drawing = self._once(title, selection, measure, contours, arrows, is_difference=True)
        return drawing._replace(note=" ".join([*progress.notes, drawing.note]).strip())

    def _less_variable(
        self, other: str, selection: Selection, times: np.ndarray, contours: str, arrows: str, progress: Progress
    ) -> Drawing:
        """Over the times that both have. Contours and arrows show their own means."""
        own, second = self._field(self._variable, selection), self._field(other, selection)
        times = np.intersect1d(times, second.times(progress))
        if not len(times):
            raise ClimguiError(f"{self._variable} and {other} have no time in common.")
        view, note = self._once("", selection, lambda field: field.mean(times, None, progress), contours, arrows)
        values = own.mean(times, None, progress, less=second)
        colours = self._colours(own, values, is_difference=True)
        title = f"{self._variable} less {other}, mean of {self._span(times)}{self._layer}"
        assert isinstance(view, Map)
        return Drawing(replace(view, title=title, values=values, colours=colours), note)

    # Layers

    def _once(
        self,
        title: str,
        selection: Selection,
        measure: Measure,
        contours: str,
        arrows: str,
        is_difference: bool = False,
    ) -> Drawing:
        measured: dict[PreparedField, np.ndarray] = {}

        def kept(field: PreparedField) -> np.ndarray:
            if field not in measured:
                measured[field] = measure(field)
            return measured[field]

        model = self._scaled(selection, kept, contours, arrows, is_difference)
        view = replace(self._filled(model, selection, kept, contours, arrows, is_difference), title=title + self._layer)
        return Drawing(view, " ".join(self._field(self._variable, selection).notes))

    def _colours(self, field: PreparedField, sample: np.ndarray, is_difference: bool) -> Colours:
        colours = colours_of(field.attrs, field.name, sample, field.quantity.key, is_difference or field.is_anomaly)
        asked = any(same_units(colours.units, units) for _, units in self._selection.entries("convert"))
        label = f"{colours.label}, difference" if is_difference else colours.label
        return replace(colours, label=label, keeps_units=asked)

    def _scaled(
        self, selection: Selection, sample: Measure, contours: str, arrows: str, is_difference: bool = False
    ) -> Map:
        """A map without values, whose colours, contour interval and arrow length suit the `sample`."""
        field = self._field(self._variable, selection)
        values = sample(field)
        view = Map(
            "", field.lat, field.lon, values, self._colours(field, values, is_difference), site_names=self._source.sites
        )
        if contours != NONE:
            lines = self._field(contours, selection)
            values, units = _in_usual_units(lines, sample(lines), is_difference)
            interval = _contour_interval(lines, values, units, is_difference or lines.is_anomaly)
            label = "" if contours == self._variable else long_name_of(lines.attrs, contours)
            view = replace(view, contour_axis=Axis(label, units), contour_interval=interval)
        if arrows != NONE:
            u, v = (self._field(name, selection) for name in self._winds[arrows])
            speeds = np.hypot(sample(u), sample(v))
            fast = float(np.quantile(speeds[speeds > 0], 0.9)) if (speeds > 0).any() else 1.0
            view = replace(view, arrows=Arrows(speeds, speeds, "Wind", u.units, round_step(0.6 * fast)))
        return view

    def _filled(
        self,
        model: Map,
        selection: Selection,
        measure: Measure,
        contours: str,
        arrows: str,
        is_difference: bool = False,
    ) -> Map:
        field = self._field(self._variable, selection)
        view = replace(model, values=measure(field), lat=field.lat, lon=field.lon)
        if contours != NONE:
            lines = self._field(contours, selection)
            view = replace(view, contours=_in_usual_units(lines, measure(lines), is_difference)[0])
        if model.arrows:
            u, v = (self._field(name, selection) for name in self._winds[arrows])
            wind = measure(v) + 1j * measure(u)
            if follows_grid_axes(u.attrs, u.lat):
                wind = wind * np.exp(1j * np.radians(bearing_of_y(u.lat, u.lon)))
            view = replace(view, arrows=replace(model.arrows, east=wind.imag, north=wind.real))
        return view


def _widened(colours: Colours, values: np.ndarray, is_water: bool) -> Colours:
    """To hold a frame of which over a twentieth lies beyond an end. Downpours may, or all other rain would pale."""
    if not colours.limits or colours.scale == "cyclic":
        return colours
    some = values.ravel()[:: values.size // 5000 * 2 + 1]
    if not (some := some[np.isfinite(some)]).size:
        return colours
    (low, high), share = colours.limits, 50 if is_water else 5
    lower, upper = np.percentile(some, [share, 100 - share])
    if low <= lower and upper <= high:
        return colours
    low, high = float(some.min()) if lower < low else low, float(some.max()) if upper > high else high
    reach = max(-low, high)
    return replace(colours, limits=(-reach, reach) if colours.scale == "diverging" else (low, high))


def _in_usual_units(field: PreparedField, values: np.ndarray, is_difference: bool) -> tuple[np.ndarray, str]:
    return in_shown_units(values, field.quantity.key, field.units, is_difference or field.is_anomaly)


def _contour_interval(field: PreparedField, values: np.ndarray, units: str, is_difference: bool) -> float:
    """The quantity's usual one, unless that would draw almost none."""
    low, high = finite_range([values]) or (0, 0)
    usual = convention_for(field.quantity.key).contour_interval
    if usual and not is_difference and same_units(units, field.quantity.units) and 3 <= (high - low) / usual <= 60:
        return usual
    return default_interval(low, high)
